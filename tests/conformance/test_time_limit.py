"""Limits of time, on a simulated clock, and the selection of cases."""

import time

import pytest

import ssaref
from ssaref.conformance import check as checking
from ssaref.conformance.check_options import Options
from ssaref.conformance.transport.failures import OutOfTimeError
from ssaref.protocol.function_adapter import FunctionAdapter
from ssaref.protocol.messages import HelloRequest
from tests.catalogue.simulator import Design, Simulator
from tests.conformance.simulators import altered, on_grid, outcomes
from tests.support import command, no_shrinking


class SlowClient:
    """A quick simulator, with a clock that moves as if each run and each event were costly."""

    def __init__(self, monkeypatch, design, per_run, per_event):
        self.simulator, self.prices = Simulator(design), (per_run, per_event)
        self.adapter = FunctionAdapter([self.simulator.samples])
        self.now, self.deadline, self.timeout, self.warnings = 0.0, float("inf"), None, []
        monkeypatch.setattr(time, "monotonic", lambda: self.now)

    def hello(self):
        return self.adapter.answer(HelloRequest())

    def ask(self, request, *limits):
        before, reply = self.simulator.executed, self.adapter.answer(request)
        events = self.simulator.executed - before
        end = self.now + 0.01 + self.prices[0] * request.runs + self.prices[1] * events
        self.now = min(end, max(self.deadline, self.now))
        if end > self.deadline:
            raise OutOfTimeError("the time ran out")
        return reply

    def stop(self, politely=False):
        pass


def timed(client, **options):
    with checking.Check(on_grid, Options(effort="quick", **options)) as check:
        check.client = client
        check.run_all()
        return check.report()


@pytest.mark.parametrize("prices", [(0.01, 1e-7), (0, 1e-4)], ids=["slow runs", "slow events"])
@pytest.mark.thorough
def test_a_slow_simulator_gets_a_useful_verdict_in_a_minute(monkeypatch, prices):
    """[KIT-5]"""
    client = SlowClient(monkeypatch, Design(), *prices)
    report = timed(client, time=60)
    assert (report.verdict, client.now <= 60) == ("conforms", True)
    assert sum(case.outcome == "passed" for case in report.cases) > 0.9 * len(report.cases)
    assert report.rules_out[0].clock < 0.03
    assert any("cut to fit the time" in note for note in report.not_tested)


def test_cases_without_events_are_cut_to_fit_too(monkeypatch):
    client = SlowClient(monkeypatch, Design(), 1, 0)
    report = timed(client, time=30, cases=["absorbed", "decay", "race", "chain"])
    assert outcomes(report)["samples/absorbed"] == "passed"


@pytest.mark.thorough
def test_a_long_case_that_overruns_does_not_take_the_time_of_the_short_ones(monkeypatch):
    class Tiring(SlowClient):
        def ask(self, request, *limits):
            self.prices = (0.002 if request.runs > 5000 else 0.001, 0)
            return super().ask(request, *limits)

    cases = ["many-runs", "decay", "dimer", "low-orders", "difference", "inhibitor", "absorbed"]
    report = timed(Tiring(monkeypatch, Design(), 0, 0), time=30, cases=cases)
    assert {case.id for case in report.cases if case.outcome != "passed"} <= {"samples/many-runs"}


@pytest.mark.thorough
def test_spare_time_goes_to_fresh_networks_which_can_be_asked_for_by_name(monkeypatch):
    report = timed(SlowClient(monkeypatch, Design(), 0, 2e-5), time=6, cases="generated-*")
    assert outcomes(report)["samples/generated-30"] == "passed"
    monkeypatch.undo()
    alone = ssaref.check(on_grid, effort="quick", cases="samples/generated-30")
    assert [case.title for case in alone.cases] == [
        c.title for c in report.cases if c.id == "samples/generated-30"
    ]


def test_list_and_skip():
    result = command(
        "check",
        "ssaref",
        "--list",
        "--case",
        "samples/*-rate",
        "--skip",
        "*rising*",
        "--skip",
        "intervention-*",
    )
    names = [line.split()[0] for line in result.stdout.splitlines()]
    assert (result.returncode, names) == (0, ["samples/falling-rate", "samples/creeping-rate"])
    report = ssaref.check(on_grid, effort="quick", cases=["decay", "race"], skip="race")
    assert list(outcomes(report)) == ["samples/decay"]
    with pytest.raises(ssaref.InputError, match="no case"):
        ssaref.check(on_grid, skip="nonesuch")


def test_crashes_on_the_first_cases_lead_to_other_kinds_and_so_to_a_finding():
    """[KIT-1] [KIT-6]"""

    def needs_a_reactant(model, times, seed):
        assert any(any(channel.reactants) for channel in model.channels)
        return on_grid(model, times, seed)

    cases = ["one-run", "short-runs", "two-channels", "four-channels", "decay"]
    [finding] = ssaref.check(needs_a_reactant, effort="quick", cases=cases).findings
    assert "crashes" in finding.summary
    assert finding.details == ["It shows only with no channel that has a reactant."]


@pytest.mark.thorough
def test_hangs_on_the_first_cases_lead_to_another_kind_too():
    """[KIT-1] [KIT-6]"""

    def needs_a_reactant(model, times, seed):
        time.sleep(0 if any(model.channels[0].reactants) else 1000)
        return on_grid(model, times, seed)

    cases = ["one-run", "two-channels", "four-channels", "absorbed"]
    with no_shrinking():
        report = ssaref.check(needs_a_reactant, effort="quick", cases=cases, timeout=3)
    assert outcomes(report)["samples/absorbed"] == "passed"


@pytest.mark.parametrize(
    ("code", "words"), [("time.sleep(100)", "blocked"), ("\n    while True: pass", "computing")]
)
@pytest.mark.thorough
def test_a_blocked_simulator_is_told_from_a_busy_one(tmp_path, code, words):
    report = ssaref.check(
        altered(tmp_path, f'if op != "hello": {code}'), cases="samples/decay", timeout=3
    )
    assert words in report.problems[0]


def test_a_pass_on_few_cases_says_so_in_its_headline(tmp_path):
    """[KIT-5]"""
    decline = (
        "if op != 'hello' and request['model']['channels'][1:]: return {'unsupported': 'one only'}"
    )
    flags = ["--effort", "quick", "--case", "samples/short-runs", "--case", "samples/chain"]
    headline = command("check", *flags, "--", *altered(tmp_path, decline)).stdout.splitlines()[0]
    assert headline == "CONFORMS: Python starter (only 1 of 2 cases tested; 1 declined: one only)"


def test_a_pass_names_the_channels_that_its_figure_does_not_cover():
    def ninth_is_fast(model, times, runs, rng):
        rates = model.propensities(model.initial)
        rates[8:9] = [1.15 * rate for rate in rates[8:9]]
        steps = [b - a for a, b in zip([0, *times], times, strict=False)]
        gains = rng.poisson(
            [[step * rate for rate in rates] for step in steps], (runs, len(times), len(rates))
        )
        return model.initial + gains.cumsum(axis=1) @ model.changes

    [entry] = ssaref.check(ninth_is_fast, cases=["precision", "long-path"]).rules_out
    assert entry.channel < 0.02
    assert "after the 8th" in entry.uncovered[-1]
    with no_shrinking():
        assert ssaref.check(ninth_is_fast, cases="20-channels").verdict == "fails"
