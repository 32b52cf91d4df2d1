"""The ways of reading and judging that only a large network takes, against the plain ways."""

import random
from fractions import Fraction
from tempfile import TemporaryFile

import numpy as np
import pytest

import ssaref
from ssaref.conformance.cases.own_model import choose_horizons, own_cases
from ssaref.conformance.judges.events import step_rates
from ssaref.conformance.judges.events.jumps import Jumps
from ssaref.conformance.judges.events.step_rates import RatePlan
from ssaref.formats.tables import repeated_cells, rows, text_reader
from ssaref.formats.tables.rows import Rows, RowStore
from tests.support import build

SIZE = 70


def network():
    """Two hubs with many partners, dimers of a few species, and rates that are no such product."""
    names = [f"X{k}" for k in range(SIZE)]
    channels = [
        (f"{x} -> {y}", Fraction(k + 1, 9))
        for k, (x, y) in enumerate(zip(names, names[1:] + names[:1], strict=True))
    ]
    channels += [
        (f"X{k % 2} + {x} -> X{k % 2} + X5", Fraction(1, 9 + k)) for k, x in enumerate(names)
    ]
    channels += [
        (f"X{a} + X{b} -> X8 + X9", Fraction(a, 50)) for a in range(2, 6) for b in range(a, 6)
    ]
    channels += [
        ("-> X3", 2),
        ("X4 ->", "X4 / (1 + X6)"),
        ("X7 -> X8", 0),
        ("X2 -> X3", "X2 * X2 / 9"),
    ]
    channels += [("3 X9 -> X1", Fraction(1, 90)), ("X1 -> X2", 1)]
    return build(dict.fromkeys(names, 2), *channels)


def every_channel(rates, sums):
    whole = np.zeros((*sums.shape[:-1], len(rates.plan.model.channels)))
    whole[..., rates.channels] = sums
    return whole


@pytest.mark.parametrize("still", [[], [0, 2, 3, *range(20, 60)], [1, 4, 5], range(SIZE)])
def test_sums_of_factored_rates_are_those_of_the_exact_rates(still):
    model, generator = network(), np.random.default_rng(1)
    plan = RatePlan(model, 1.0)
    assert len(plan.blocks) == 2
    assert len(plan.columns) == 3
    states = generator.integers(0, 4, (12, SIZE))
    states[:, still] = np.arange(len(still)) % 4
    exact = np.array([model.propensities(state) for state in states], float)
    rates, weights = plan.at(states.astype(float)), generator.random((2, 12))
    assert rates.total == pytest.approx(exact.sum(axis=1), rel=1e-13)
    steps, channels = np.indices(exact.shape).reshape(2, -1)
    assert np.allclose(rates.of(steps, channels), exact.ravel(), rtol=1e-13, atol=0)
    assert every_channel(rates, rates.sums(weights)) == pytest.approx(weights @ exact, rel=1e-13)
    strata = generator.choice([1, 4, 5], 12)
    sums = every_channel(rates, rates.sums_by(strata, weights))
    for stratum in range(6):
        assert sums[:, stratum] == pytest.approx(weights * (strata == stratum) @ exact, rel=1e-13)
    moved = weights[0, 1:] @ np.abs(np.diff(exact, axis=0))
    assert (every_channel(rates, rates.variation(weights[0, 1:])) >= moved * (1 - 1e-13)).all()

    states[1:] = states[0]
    states[1::2, 0] += 1  # If one count moves at a time, the bound is the variation itself.
    exact = np.array([model.propensities(state) for state in states], float)
    moved = weights[0, 1:] @ np.abs(np.diff(exact, axis=0))
    rates = plan.at(states.astype(float))
    assert every_channel(rates, rates.variation(weights[0, 1:])) == pytest.approx(moved)


@pytest.mark.parametrize(
    ("channel", "bounds"),
    [
        (("A ->", "B"), {}),
        (("2 B ->", "B"), {}),
        (("2 B ->", "B * B"), {}),
        (("-> B", "B * (A - 1)"), {}),
        (("-> B", "-B"), {}),
        (("-> B", "B"), {"B": [0, 1]}),
        (("B ->", "B"), {"B": [1, 9]}),
    ],
)
def test_a_product_that_may_be_ill_posed_is_still_checked(channel, bounds):
    model = build({"A": 0, "B": 1, "C": 1}, *[("C ->", 1)] * 64, channel, bounds=bounds)
    plan = RatePlan(model, 1.0)
    assert plan.blocks
    with pytest.raises(ssaref.IllPosedError, match="channel 65"):
        plan.at(np.array([model.initial], float))


def test_jumps_are_found_only_if_they_are_equal():
    known = Jumps.of([((0, -1), (2, 1)), (), ((0, 1), (2, -1)), ((1, 2),)], 3)
    after = [[4, 5, 6], [5, 5, 5], [6, 5, 4], [5, 7, 5], [7, 5, 5], [4, 5, 5], [5, np.nan, 5]]
    seen = Jumps.between(np.full(3, 5.0), np.array(after))
    assert known.find(seen).tolist() == [0, 1, 2, 3, -1, -1, -1]
    assert known.equal(np.array([2, 1, 0, 3, 3, 0, 3]), seen).tolist() == [0, 1, 0, 1, 0, 0, 0]


@pytest.fixture(scope="module")
def log():
    """The model, and the cells of three runs to T = 1/2."""
    model = network()
    lines = [["run", "time", "channel", *model.names]]
    for run in range(3):
        lines.append([run, 0, "", *model.initial])
        path = ssaref.simulate(model, "1/2", seed=1, run=run)
        lines += [[run, time.text(9), channel, *state] for time, channel, state in path.events]
    return model, [list(map(str, line)) for line in lines]


@pytest.fixture
def uncompiled(monkeypatch):
    """Every table is taken to be long. In Python, a read past the end of the text is an error."""
    monkeypatch.setattr(text_reader, "_FEWEST_WIDE_BYTES", 0)
    monkeypatch.setattr(repeated_cells, "_STRIDE", 3)
    for name in ("_same_strides", "_new_cells", "_fill_down"):
        monkeypatch.setattr(repeated_cells, name, getattr(repeated_cells, name).py_func)


def audited(model, lines, folder):
    (folder / "log.csv").write_text("".join(",".join(line) + "\n" for line in lines))
    try:
        report = ssaref.audit(model, events=folder / "log.csv", horizon=0.5)
    except ssaref.InputError as error:
        return str(error)
    figures = [(each.clock, each.channel, each.uncovered) for each in report.rules_out]
    return report.verdict, figures, [finding.observed for finding in report.findings]


@pytest.mark.thorough
@pytest.mark.parametrize("has_channels", [True, False])
@pytest.mark.parametrize("cell", [None, "1000", "2.5", "-1", "x", "3,4", '"2"', "1e3"])
def test_a_wide_log_gets_the_same_report_either_way(log, tmp_path, monkeypatch, cell, has_channels):
    model, lines = log
    lines = [line[:2] + line[3 - has_channels :] for line in lines]
    lines[500][9] = cell or lines[500][9]
    monkeypatch.setattr(text_reader, "_FEWEST_WIDE_BYTES", 0)
    quick = audited(model, lines, tmp_path)
    monkeypatch.setattr(text_reader, "_FEWEST_WIDE_BYTES", 10**9)
    monkeypatch.setattr(rows, "_FEWEST_COMPRESSED", 1000)
    monkeypatch.setattr(step_rates, "FEWEST_FACTORED", 1000)
    assert quick == audited(model, lines, tmp_path)
    assert cell or quick[0] == "conforms"


def test_a_wrong_rate_is_found_among_factored_ones(log, tmp_path):
    model, lines = log
    assert audited(model, lines, tmp_path)[0] == "conforms"
    channels = list(model.channels)
    slow = channels[60]
    channels[60] = ssaref.core.model.mass_action("", slow.reactants, slow.products, Fraction(1, 9))
    assert audited(type(model)(model.species, tuple(channels)), lines, tmp_path)[0] == "fails"


@pytest.mark.usefixtures("uncompiled")
def test_repeated_cells_are_those_of_a_plain_split():
    generator, splits = random.Random(1), 0
    for _ in range(300):
        width, table = generator.randint(2, 5), []
        for _ in range(generator.randint(1, 5)):
            row = list(table[-1]) if table else ["1"] * width
            for _ in range(generator.randint(0, 3)):
                row[generator.randrange(width)] = generator.choice(
                    ["1", "11", "12", "-1", "1.0", "21"]
                )
            table.append(row)
        spoilt = generator.choice(table)
        change = generator.choice(
            [None] * 7 + ["longer", "shorter", "", "1.5", "1e1", '"1"', "1,0"]
        )
        if change is not None:
            spoilt[-1:] = {"longer": ["1", "1"], "shorter": []}.get(change, [change])
        text = "".join(";".join(row) + "\n" for row in table).encode()
        split = repeated_cells.split_repeating(text, ";", (len(table), width), range(1, width), [0])
        assert (split is None) == (change is not None)
        if split:
            splits += 1
            assert split[0].tolist() == [list(map(float, row[1:])) for row in table]
            assert split[1][0].to_pylist() == [row[0] for row in table]
    assert splits > 100


def test_wide_rows_are_sorted_by_run_in_a_small_file(monkeypatch):
    monkeypatch.setattr(rows, "BATCH_NUMBERS", 2**14)
    monkeypatch.setattr(rows, "_BLOCK_NUMBERS", 2**11)
    whole = Rows.blank(3000, 100)
    whole.label[:], whole.line[:] = np.random.default_rng(1).integers(40, size=3000), range(3000)
    whole.state[:, 7] = whole.line // 3
    with TemporaryFile() as scratch:
        store = RowStore(scratch, 100)
        for start in range(0, 3000, 700):
            store.add(whole[start : start + 700])
        store.sort(lambda labels: labels)
        read = np.concatenate([batch.matrix for batch in store])
        assert scratch.seek(0, 2) < whole.matrix.nbytes / 5
    assert (read == whole.matrix[np.argsort(whole.label, kind="stable")]).all()


@pytest.mark.thorough
@pytest.mark.parametrize(("mode", "least"), [("events", 180_000), ("samples", 900_000)])
def test_a_check_of_many_channels_plans_the_events_to_measure_the_clock(mode, least):
    model = build({"X": 50}, *[("-> X", 1), ("X ->", Fraction(1, 50))] * 300)
    task = own_cases(model, choose_horizons(model, None), mode, "quick")[-1].task
    assert task.runs * task.events_per_run > least
