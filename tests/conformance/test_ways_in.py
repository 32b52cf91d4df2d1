"""The command, the Python function, the pytest plugin and a user's own model."""

import json
import pickle
import shlex
import subprocess
import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import ssaref
from ssaref.conformance.check import Check
from ssaref.conformance.check_options import Options
from tests.catalogue.faults import FAULTS
from tests.conformance.simulators import altered, direct, on_grid, outcomes, slightly_fast
from tests.support import ROOT, build, command, model_text

FEW = ["one-run", "short-runs", "two-channels", "absorbed", "falling-rate", "infection", "pooled"]
BULK = ["long-waits", "rare-channels", "precision", "long-path", "pooled"]
FAST_CLOCK = ("exponential / total", "exponential / total / 1.5")


def flags(*patterns):
    return ["--effort", "quick", *(word for pattern in patterns for word in ("--case", pattern))]


@pytest.mark.thorough
def test_one_bug_is_one_finding_whose_command_repeats_it(tmp_path):
    """[KIT-1] [KIT-7]"""
    adapter = altered(tmp_path, "", FAST_CLOCK)
    patterns = [f"{mode}/{name}" for mode in ("samples", "events") for name in FEW]
    result = command("check", "--json", *flags(*patterns), "--", *adapter)
    [finding] = json.loads(result.stdout)["findings"]
    assert (result.returncode, finding["clause"], finding["severity"]) == (1, "STEP-3", "fault")
    assert "samples/falling-rate" in finding["other_cases"]
    assert ssaref.loads(finding["model"]).names == ("X",)
    again = command(*shlex.split(finding["command"])[1:])
    assert again.returncode == 1
    assert f"Observed      {finding['observed']};" in again.stdout


def test_a_convention_fails_only_a_strict_check(tmp_path):
    """[KIT-2]"""
    adapter = altered(tmp_path, "", ("if total == 0:", "if total == 0 and events != budget:"))
    selection = flags("events/budget-at-absorption")
    lenient = command("check", *selection, "--", *adapter)
    assert (lenient.returncode, "Convention [STOP-1]" in lenient.stdout) == (0, True)
    assert command("check", "--strict", *selection, "--", *adapter).returncode == 1


def test_a_simulator_cannot_drive_the_terminal(tmp_path):
    adapter = altered(tmp_path, "", ("Python starter", "\\x1b[2J[bold]"))
    printed = command("check", *flags("events/decay"), "--", *adapter).stdout
    assert printed.startswith("CONFORMS: \\x1b[2J[bold]")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nonesuch"], "no built-in adapter"),
        (["python", "adapter.py"], "put -- before"),
        (["--", "no-such-program"], "cannot start no-such-program"),
        (["ssaref", "--alpha", "2"], "alpha"),
        (["ssaref", "--effort", "hard"], "effort"),
        (["ssaref", "--timeout", "0"], "timeout"),
        (["ssaref", "--case", "nothing"], "no case"),
        (["ssaref", "--model", "missing.toml"], "missing.toml"),
        (["ssaref", "--html", "no/such/folder.html"], "cannot be written"),
    ],
)
def test_bad_usage_exits_2(arguments, cause):
    result = command("check", "--json", *arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr


@pytest.mark.parametrize("function", [direct, on_grid])
def test_a_plain_function(function):
    assert ssaref.check(function, effort="quick", cases=FEW).verdict == "conforms"
    report = ssaref.check(partial(function, speed=1.5), effort="quick", cases=FEW)
    assert [finding.clause for finding in report.findings] == ["STEP-3"]


def in_place(model, horizon, seed):
    shared = np.array(model.initial)
    for time, state in direct(model, horizon, seed):
        shared[:] = state
        yield time, shared


def as_columns(model, horizon, seed):
    rows = [(0.0, model.initial), *direct(model, horizon, seed)]
    return np.array([time for time, _ in rows]), np.array([state for _, state in rows])


def as_matrix(model, horizon, seed):
    rows = np.column_stack(as_columns(model, horizon, seed))
    return np.vstack([rows, [horizon, *rows[-1, 1:]]])


@pytest.mark.parametrize("function", [in_place, as_columns, as_matrix])
def test_a_path_may_come_in_any_usual_form(function):
    assert ssaref.check(function, effort="quick", cases=FEW).verdict == "conforms"


def test_a_function_may_do_all_its_runs_at_once_and_decline():
    def counts(model, times, runs, rng):
        if len(model.channels) > 1 or any(model.channels[0].reactants):
            raise NotImplementedError("only arrivals")
        gains = rng.poisson(
            np.diff(times, prepend=0) * model["channels"][0]["constant"], (runs, len(times))
        )
        return gains.cumsum(axis=1)[:, :, None]

    found = outcomes(ssaref.check(counts, effort="quick", cases=FEW))
    assert (found["samples/short-runs"], found["samples/infection"]) == ("passed", "unsupported")


def test_a_function_that_raises_on_absorption_has_a_fault():
    def careless(model, horizon, seed):
        return direct(model, horizon, seed)[: round(1e9 / sum(model.propensities(model.initial)))]

    [finding] = ssaref.check(careless, effort="quick", cases=FEW).findings
    assert (finding.clause, "ZeroDivisionError" in finding.observed) == ("STEP-1", True)


def test_a_function_with_other_parameters_is_refused():
    with pytest.raises(ssaref.InputError, match="f\\(model, times, seed\\)"):
        ssaref.check(lambda model, tmax: [])


def test_an_error_too_fine_for_one_case_shows_in_the_pool():
    [finding] = ssaref.check(slightly_fast, cases=BULK).findings
    assert (finding.clause, finding.case) == ("STEP-3", "samples/pooled")


def run_pytest(folder, source, *arguments):
    (folder / "test_mine.py").write_text(
        f"import functools, sys, ssaref\nsys.path.append({str(ROOT)!r})\n"
        f"from tests.conformance.simulators import *\n{source}\n"
    )
    line = [sys.executable, "-m", "pytest", "-v", *arguments]
    return subprocess.run(line, cwd=folder, capture_output=True, text=True)


def test_each_case_is_a_pytest_test(tmp_path):
    source = (
        "test_right = ssaref.conformance_tests(direct, cases=['decay', 'race'])\n"
        "test_wrong = ssaref.conformance_tests(functools.partial(direct, speed=2), cases='decay')"
    )
    printed = run_pytest(tmp_path, source, "--ssaref-effort", "quick").stdout
    assert "test_right::events/race PASSED" in printed
    assert "1 failed, 2 passed" in printed
    assert "Fault [STEP-3]" in printed


def test_pytest_is_not_green_when_every_case_is_declined(tmp_path):
    """[KIT-5]"""
    result = run_pytest(
        tmp_path,
        "def never(model, times, seed): raise NotImplementedError('no models')\n"
        "def picky(model, times, seed):\n"
        "    return (never if model.channels[1:] else on_grid)(model, times, seed)\n"
        "test_never = ssaref.conformance_tests(never, cases=['decay', 'race'])\n"
        "test_picky = ssaref.conformance_tests(picky, cases=['decay', 'race'], effort='quick')",
    )
    assert "2 failed, 1 passed, 1 skipped" in result.stdout
    assert "declined: no models" in result.stdout


def test_the_pooled_test_alone_still_adds_up_the_other_cases(tmp_path):
    source = f"test_fast = ssaref.conformance_tests(slightly_fast, cases={BULK})"
    result = run_pytest(tmp_path, source, "-k", "pooled")
    assert "1 failed, 4 deselected" in result.stdout


def test_no_result_depends_on_the_order_of_the_cases():
    def report(arrange):
        options = Options(effort="quick", cases=FEW)
        with Check(partial(on_grid, speed=1.1), options) as checking:
            checking.plan()
            for case in arrange(checking.cases):
                checking.decide_case(case)
            return checking.report()

    assert report(list).verdict == "fails"
    assert report(list) == report(reversed)


def test_the_pooled_case_is_not_judged_once_the_run_has_ended(tmp_path):
    def tires(model, times, seed):
        if len(times) != 2001:  # Only one-run is answered, and only until the first crash.
            (tmp_path / "tired").touch()
        if (tmp_path / "tired").exists():
            raise ZeroDivisionError
        return on_grid(model, times, seed)

    with Check(tires, Options(effort="quick", cases=FEW)) as checking:
        checking.plan()
        attempt, verdict, problems = checking.decide_case(checking.cases[-1])
    assert (attempt.case.id, attempt.outcome) == ("samples/pooled", "skipped")
    assert (verdict, problems) == ("inconclusive", ["the run ended after 3 broken cases in a row"])


def test_attempts_are_plain_data_that_can_be_explained_elsewhere():
    functions = [FAULTS["rate-as-mean"].design.replay, partial(direct, speed=2)]
    with Check(functions, Options(effort="quick", cases=["v001-*", "decay"])) as checking:
        checking.run_all()
        attempts = list(checking.attempts.values())
        findings = checking.findings(attempts, may_ask=False)
        assert {attempt.outcome for attempt in attempts} == {"failed"}
        assert checking.findings(pickle.loads(pickle.dumps(attempts)), may_ask=False) == findings


def test_a_convention_keeps_the_request_of_the_run_that_it_names():
    def absorbs_as_horizon(model, horizon, seed):
        return {"events": [], "status": "horizon" if seed == 1000 else None}

    with Check(absorbs_as_horizon, Options(effort="quick", cases="absorbed")) as checking:
        checking.plan()
        attempt = checking.attempt(replace(checking.cases[0], seeds=(1000, 2000)))
    [symptom] = attempt.judgement.deviations
    assert (symptom.subject, symptom.request.seed) == ("the end of run 0", 1000)


def test_a_warning_at_hello_is_reported_once_whatever_restarts(tmp_path):
    warn = ("json.dumps(reply)", "json.dumps(reply | {'warnings': ['old'] * ('modes' in reply)})")
    adapter = altered(tmp_path, 'if request.get("runs") == 5: sys.exit(1)', warn)
    selection = ["samples/short-runs", "samples/absorbed", "samples/decay"]
    report = ssaref.check(adapter, effort="quick", cases=selection)
    assert [case.warnings for case in report.cases] == [["old"], [], []]


@pytest.mark.thorough
@pytest.mark.parametrize("function", [direct, on_grid])
def test_a_model_of_ones_own(function):
    options = {"effort": "quick", "cases": "short"}
    model = build({"lambda": 3, "in": 0}, ("lambda -> in", "lambda^2 / 2"), ("in ->", 1))
    report = ssaref.check(function, model=model, **options)
    assert report.verdict == "conforms"
    assert 0 < report.rules_out[0].clock <= 0.05
    assert ssaref.check(partial(function, speed=1.1), model=model, **options).verdict == "fails"


@pytest.mark.parametrize(
    ("channel", "cause"),
    [(("X ->", "1"), "outside its bounds"), (("X -> 2 X", "X^2"), "explode")],
)
def test_a_bad_model_is_not_blamed_on_the_simulator(tmp_path, channel, cause):
    (tmp_path / "model.toml").write_text(model_text({"X": 2}, channel))
    arguments = ["--model", tmp_path / "model.toml", "--horizon", 50, "--effort", "quick"]
    result = command("check", *arguments, "--", *altered(tmp_path, ""))
    assert (result.returncode, cause in result.stderr) == (2, True)
