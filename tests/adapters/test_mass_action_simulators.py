"""The adapters of simulators that take only mass action, against closed forms."""

from math import exp

import numpy as np
import pytest

import ssaref
from tests.adapters.talking import adapter, ask, events, is_binomial, message, run_script, samples

RUNS = 600
PAIR = message({"X": 2, "t": 1, "Idle": 7}, ("2 X ->", 1), ("t ->", 2))


@pytest.mark.parametrize("name", ["ecell4", "stochastic-arrow"])
def test_conventions_are_translated_and_limits_are_declined(name, tmp_path):
    """[IN-9]"""
    request = samples(PAIR, [0, 0.5, 1], RUNS)
    grid, again, script, logs, *declined = ask(
        adapter(name),
        request,
        request,
        {"op": "script", "request": request},
        events(message({"X": 1}, ("X ->", 1)), 1, RUNS),
        samples(message({"X": 1}, ("X ->", "X / (1 + X)")), [0, 1], 1),
        samples(message({"X": 3}, ("3 X -> X", 1)), [0, 1], 1),
        samples(message({"X": -3}, ("-> X", 1), bounds={"X": "[-inf, inf]"}), [0, 1], 1),
    )
    counts = np.array(grid["samples"])
    assert (counts[:, 0] == PAIR["initial"]).all()
    assert is_binomial(sum(counts[:, 2, 0] == 2), RUNS, exp(-1))
    assert is_binomial(sum(counts[:, 1, 1]), RUNS, exp(-1))
    assert again == grid
    assert (
        run_script(script["script"], tmp_path, "print(reply['samples'])") == f"{grid['samples']}\n"
    )
    rows = [row for path in logs["paths"] for row in path["events"]]
    assert is_binomial(len(rows), RUNS, 1 - exp(-1))
    assert all(0 < time < 1 and state == [0] for time, _, state in rows)
    assert all("unsupported" in reply for reply in declined)


def test_ecell4_never_fires_a_pair_whose_product_passes_64_bits(tmp_path):
    adapter("ecell4")
    cases = ["infection", "absorbed", "wide-ways", "samples/widest-pairs"]
    report = ssaref.check("ecell4", effort="quick", cases=cases)
    assert [case.id for case in report.cases if case.outcome != "passed"] == cases[-1:]
    [finding] = report.findings
    assert finding.clause in ("IN-8", "IN-9", "IN-10")
    assert "Observed: 0" in run_script(finding.script, tmp_path)


def test_arrow_crashes_if_no_channel_has_a_reactant(tmp_path):
    adapter("stochastic-arrow")
    cases = ["infection", "absorbed", "low-orders", "samples/short-runs"]
    report = ssaref.check("stochastic-arrow", effort="quick", cases=cases)
    assert [case.id for case in report.cases if case.outcome != "passed"] == cases[-1:]
    [finding] = report.findings
    with pytest.raises(AssertionError, match=r"(?s)stochastic_arrow.*Buffer dtype mismatch"):
        run_script(finding.script, tmp_path)
