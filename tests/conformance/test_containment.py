"""Simulators that crash, hang, flood or lie."""

import json
import shlex
import signal
import subprocess
import sys
import time
from dataclasses import replace
from fractions import Fraction
from types import SimpleNamespace

import psutil
import pytest

import ssaref
from ssaref.conformance.asking import Transcript
from ssaref.conformance.attempts import Attempt
from ssaref.conformance.cases.experiments import Experiment
from ssaref.conformance.cases.statistical_cases import experiment_case
from ssaref.conformance.containment import reason_to_end
from ssaref.conformance.pacing import with_affordable_runs
from ssaref.conformance.transport.failures import HangError
from ssaref.protocol.messages import SamplesReply
from tests.conformance.simulators import altered, outcomes
from tests.support import build, command

CASES = [f"samples/{name}" for name in ("one-run", "short-runs", "absorbed", "decay", "race")]
ON_ABSORBED = 'if op == "samples" and request["runs"] == 5:'
ALWAYS = 'if op != "hello":'
MISDEEDS = {
    "exit": "sys.exit('it broke')",
    "signal": "os.kill(os.getpid(), 11)",
    "error": "raise ZeroDivisionError",
    "hang": "time.sleep(1000)",
    "chatter": "print('debugging')",
    "flood": "\n    while True: sys.stdout.write('[' * 65536)",
    "shape": "return {'samples': [[[0, 0]] * 3] * 5}",
    "extra runs": "return {'samples': [[[0]] * 3] * 6}",
    "few runs": "return {'samples': [[[0]] * 3] * 4}",
    "few rows": "return {'samples': [[[0]] * 3] * 4 + [[[0]]]}",
    "type": "return {'samples': 'none'}",
    "not a number": "return {'samples': [[[float('nan')]]]}",
    "nesting": "print('{\"samples\":' + '[' * 200000, flush=True); time.sleep(1000)",
    "empty": "return {}",
}


def check(command, **options):
    return ssaref.check(command, **{"effort": "quick", "cases": CASES, "timeout": 3} | options)


def is_gone(pid):
    try:
        psutil.Process(pid).wait(10)
    except psutil.NoSuchProcess:
        pass
    except psutil.TimeoutExpired:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.parametrize("misdeed", MISDEEDS)
@pytest.mark.thorough
def test_the_next_case_gets_a_fresh_process(tmp_path, misdeed):
    """A crash or hang that repeats is a fault; nonsense leaves no verdict. [KIT-1] [KIT-6]"""
    report = check(altered(tmp_path, f"{ON_ABSORBED} {MISDEEDS[misdeed]}"))
    is_fault = misdeed in ("exit", "signal", "error", "hang", "few runs", "few rows")
    assert report.verdict == ("fails" if is_fault else "inconclusive")
    assert [finding.clause for finding in report.findings] == ["STEP-1"] * is_fault
    others = outcomes(report)
    assert others.pop("samples/absorbed") == ("failed" if is_fault else "broken")
    assert set(others.values()) == {"passed"}


def test_the_command_of_a_crash_brings_a_case_that_succeeds(tmp_path):
    [finding] = check(altered(tmp_path, f"{ON_ABSORBED} sys.exit(1)")).findings
    assert command(*shlex.split(finding.command)[1:]).returncode == 1


def test_three_broken_cases_in_a_row_end_the_run(tmp_path):
    """[KIT-6]"""
    report = check(altered(tmp_path, f"{ALWAYS} sys.exit('it broke')"))
    assert (report.verdict, report.findings) == ("inconclusive", [])
    assert list(outcomes(report).values()) == ["broken"] * 3 + ["skipped"] * 2
    assert "status 1: it broke" in report.problems[0]


def test_five_timeouts_end_the_run_even_if_they_are_not_in_a_row():
    """[KIT-6]"""
    answered = Attempt(None, transcript=Transcript(last="a request"))
    hung = replace(answered, failure=HangError())
    assert reason_to_end(None, [hung, answered] * 4) == []
    assert "5 cases with no reply" in reason_to_end(None, [hung, answered] * 5)[0]


def test_a_crash_that_does_not_repeat_never_passes(tmp_path):
    """[KIT-5]"""
    flag = repr(str(tmp_path / "crashed"))
    once = f"{ON_ABSORBED}\n    if not os.path.exists({flag}): os.mkdir({flag}); sys.exit(1)"
    report = check(altered(tmp_path, once))
    assert (report.verdict, report.findings) == ("inconclusive", [])


@pytest.mark.thorough
def test_time_spent_on_each_molecule_is_no_fault(tmp_path):
    made = "max(max(each['products']) for each in request['model']['channels'])"
    slow = altered(tmp_path, f"{ALWAYS} time.sleep({made} / 1000)")
    report = check(slow, cases=["samples/short-runs", "samples/bursts"])
    assert (report.verdict, report.findings) == ("inconclusive", [])


def test_a_large_case_that_is_only_slow_is_no_fault(tmp_path):
    slow = altered(tmp_path, f"{ALWAYS} time.sleep(0.1 + request['times'][-1] / 1000)")
    report = check(slow, cases=["samples/short-runs", "samples/long-path"])
    assert (report.verdict, report.findings) == ("inconclusive", [])
    assert "raise --timeout" in report.problems[0]


def test_an_adapter_may_have_fields_of_its_own(tmp_path):
    extra = '{"version": 2, "warnings": "none", "scripts": [1], "mood": "fine"}'
    report = check(altered(tmp_path, "", ("json.dumps(reply)", f"json.dumps(reply | {extra})")))
    assert report.verdict == "conforms"


def test_declining_everything_is_no_pass(tmp_path):
    """[KIT-5]"""
    report = check(altered(tmp_path, f"{ALWAYS} return {{'unsupported': 'no'}}"))
    assert report.verdict == "inconclusive"
    assert set(outcomes(report).values()) == {"unsupported"}


def test_a_declined_case_is_listed_and_its_parts_are_still_tested(tmp_path):
    decline = (
        f"{ALWAYS}\n    if len(request['model']['channels']) > 1: return {{'unsupported': 'x'}}"
    )
    selection = ["samples/short-runs", "samples/division"]
    report = check(altered(tmp_path, decline), cases=selection)
    assert report.verdict == "conforms"
    assert "samples/division" in report.not_tested[-1]
    truncating = altered(tmp_path, decline, ("[{formulas}]", "[{formulas.replace('/', '//')}]"))
    assert [finding.clause for finding in check(truncating, cases=selection).findings] == ["IN-8"]


@pytest.mark.parametrize("program", ["pass", "print('{}')", 'print(\'{"modes": ["ode"]}\')'])
def test_no_hello_is_no_verdict(program):
    report = ssaref.check([sys.executable, "-c", f"input(); {program}"], timeout=10)
    assert report.verdict == "inconclusive"
    assert report.problems


def spawning(folder, then):
    """An adapter that starts a child in a session of its own, and notes both process ids."""
    sleeper = "[sys.executable, '-c', 'import time; time.sleep(1000)']"
    return altered(
        folder,
        f"{ALWAYS}\n    child = subprocess.Popen({sleeper}, start_new_session=True)\n"
        f"    open({str(folder / 'pids')!r}, 'w').write(f'{{os.getpid()}} {{child.pid}}')\n"
        f"    {then}",
    )


@pytest.mark.parametrize("then", ["time.sleep(1000)", "os._exit(1)", "pass"])
@pytest.mark.thorough
def test_children_are_stopped_too(tmp_path, then):
    """[KIT-6]"""
    check(spawning(tmp_path, then), cases="samples/decay")
    assert all(is_gone(int(pid)) for pid in (tmp_path / "pids").read_text().split())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_check_says_so_and_leaves_nothing_running(tmp_path, number):
    line = [sys.executable, "-m", "ssaref", "check", "--json", "--"]
    process = subprocess.Popen(
        line + spawning(tmp_path, "time.sleep(1000)"),
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    pids = tmp_path / "pids"
    while not (pids.exists() and pids.read_text()):
        assert process.poll() is None
        time.sleep(0.05)
    process.send_signal(number)
    report = json.loads(process.communicate()[0])
    assert process.returncode == 130
    assert (report["verdict"], report["status"]) == ("inconclusive", "interrupted")
    assert all(is_gone(int(pid)) for pid in pids.read_text().split())


@pytest.mark.parametrize("mode", ["samples", "events", "replay"])
def test_a_crash_on_a_rate_that_rounds_below_zero_is_no_fault(tmp_path, mode):
    """[KIT-3]"""
    refusing = ("        if total == 0:", "        assert total >= 0\n        if total == 0:")
    unclipped = altered(tmp_path, "", (", 0.0)", ", -1.0)"), refusing)
    model = build({"X": 0}, ("-> X", "0.3 - 0.1 * X"))
    report = check(unclipped, model=model, cases=mode, timeout=None)
    assert report.findings == []
    assert report.verdict != "fails"
    assert mode == "replay" or "the rate of channel 1 may come out" in report.problems[0]


def test_time_spent_on_starting_each_run_is_no_hang(tmp_path):
    """[KIT-1]"""
    slow = altered(tmp_path, f"{ALWAYS} time.sleep(0.05 * request['runs'])")
    report = check(slow, cases=["samples/one-run", "samples/short-runs"])
    assert (report.verdict, outcomes(report)["samples/short-runs"]) == ("inconclusive", "broken")


@pytest.mark.parametrize(
    ("loading", "each_run", "timeout", "runs"),
    [(3, 2, None, 15), (3, 2, 4000, 570), (0.1, 0.001, None, 570), (40, 0.001, None, 570)],
)
def test_a_case_is_cut_only_if_its_many_channels_make_each_run_slow(
    loading, each_run, timeout, runs, monkeypatch
):
    """At 2 s a run, 15 runs take the 30 s that are allowed. Fewer runs would save no loading."""
    client = SimpleNamespace(timeout=timeout, warnings=[], now=0)

    def answer(request, *_):
        client.now += loading + each_run * request.runs
        return SamplesReply([[[1]] * 2] * request.runs)

    client.ask = answer
    monkeypatch.setattr(
        "ssaref.conformance.asking.time", SimpleNamespace(monotonic=lambda: client.now)
    )
    model = build({"X": 1}, *[("X ->", 1)] * 300)
    case = experiment_case("wide", "", model, Experiment("samples", Fraction(1), 570, 1))
    assert with_affordable_runs(client, case).task.runs == runs


@pytest.mark.thorough
def test_a_report_names_a_case_that_was_cut_for_its_slow_runs(tmp_path):
    wide = 'if op != "hello" and len(request["model"]["channels"]) > 500:'
    slow = altered(tmp_path, f"{wide} time.sleep(0.3 * request['runs'])")
    report = check(slow, cases=["samples/one-run", "samples/generated-26"], timeout=12)
    assert report.verdict == "conforms"
    assert any("cut to fit the time: samples/generated-26" in note for note in report.not_tested)
