"""The replay cases against simulators that are correct, follow a convention or are faulty."""

from operator import mul

import pytest

from ssaref.conformance import causes
from ssaref.conformance.attempts import Attempt
from ssaref.conformance.cases.planning import suite_cases
from ssaref.conformance.sensitivity import replay_sensitivity
from ssaref.conformance.transport.failures import NonsenseError
from ssaref.protocol.messages import HelloReply
from tests.catalogue.correct import CONVENTIONS, ROUNDINGS
from tests.catalogue.faults import FAULTS
from tests.catalogue.interpreted import Direct
from tests.catalogue.interpreted_mistakes import event_cap, rates_changed, waits
from tests.replay.harness import LocalClient, cases_for, first_fault, symptoms


def short_cases(simulator, effort="quick", seed=0):
    cases = cases_for(simulator, effort, seed=seed)
    return [case for case in cases if case.id != "replay/long-path"]


def named(simulator, name):
    return [case for case in cases_for(simulator) if name in case.id]


@pytest.mark.parametrize("name", ROUNDINGS)
@pytest.mark.thorough
def test_rounding_is_neither_a_fault_nor_a_convention(name):
    """[KIT-3]"""
    simulator = ROUNDINGS[name].design
    assert list(symptoms(simulator, short_cases(simulator, "standard", len(name)))) == []


@pytest.mark.parametrize("name", CONVENTIONS)
def test_a_convention_is_reported_as_one_and_nothing_else(name):
    """[KIT-2] [STOP-1] [STOP-2] [PICK-1]"""
    simulator, [clause] = CONVENTIONS[name].design, CONVENTIONS[name].clauses
    found = symptoms(simulator, short_cases(simulator))
    assert {(symptom.severity, symptom.cause.clause) for _, symptom in found} == {
        ("convention", clause)
    }


@pytest.mark.parametrize("name", ["closed-boundary", "lost-event", "running-total"])
def test_a_fault_at_an_extreme_is_not_blamed_on_other_things(name):
    simulator, cause = FAULTS[name].design, FAULTS[name].cause
    # A generated network has no aim, so its cause is known only after shrinking.
    found = symptoms(simulator, [c for c in short_cases(simulator) if "generated" not in c.id])
    assert {symptom.cause for _, symptom in found if symptom.severity == "fault"} == {cause}


def test_a_finding_gives_the_step_and_both_outcomes():
    simulator = FAULTS["chosen-rate"].design
    case, symptom = first_fault(simulator, cases_for(simulator))
    assert case.id == "replay/v003-total-rate"
    assert symptom.subject.endswith("with rates 1, 3, λ = 4, E = 1.25 and U = 0.125")
    assert symptom.expected == "channel 1 at t = 0.3125, taking A from 0 to 1"
    assert symptom.observed.endswith("the wait is E over the chosen channel's rate")
    assert symptom.chart.expected.x[:2] == [0, 1.25 / 4]
    assert symptom.chart.observed.x[:2] == [0, 1.25]
    assert symptom.chart.observed.y == [0, 1, 1]


def test_a_late_fault_is_cut_down_to_one_step():
    simulator = Direct(stored=lambda s, count: count % 256)
    _, symptom = first_fault(simulator, named(simulator, "climb"))
    assert symptom.model.initial == (255,)
    assert symptom.subject.startswith("step 1, ")


def test_a_fault_that_needs_its_history_keeps_it():
    simulator = Direct(wait=lambda s, e, u, rates, total: e / total * (1 + 1e-9 * (s.n > 50_000)))
    _, symptom = first_fault(simulator, named(simulator, "budget-70000"))
    assert symptom.subject.startswith("step 50,002, ")


@pytest.mark.parametrize(
    "row",
    [
        lambda s, t, j, x: (t, 3 - j if s.n == 222 else j, x),
        lambda s, t, j, x: (t, None, [x[0] + (s.n == 222)]),
        lambda s, t, j, x: (t * (1 + 1e-14 * (s.n == 222)), j, x),
        lambda s, t, j, x: (float("nan") if s.n == 222 else t, j, x),
    ],
)
def test_the_screen_of_a_long_path_passes_no_wrong_row(row):
    simulator = Direct(row=row)
    _, symptom = first_fault(simulator, named(simulator, "budget-300"))
    assert symptom.subject.startswith("step 223, ")


def test_a_silent_cap_past_a_million_events_is_caught():
    simulator = Direct(**event_cap(2**20))
    # Its rates are steady, so it may as well be quick.
    simulator.rates = lambda x: [3.0, 1.0]
    _, symptom = first_fault(simulator, named(simulator, "long-path"))
    assert symptom.cause == causes.EVENT_CAP
    assert symptom.subject.startswith("step 1,048,577, ")


def test_a_cap_is_caught_without_a_status():
    simulator = Direct(**event_cap(65_536))
    simulator.status = lambda stop: None
    _, symptom = first_fault(simulator, named(simulator, "budget-70000"))
    assert symptom.observed == "the end of the path"


def test_a_row_at_the_horizon_is_explained():
    class Closing(Direct):
        def replay(self, model, horizon, budget, draws):
            events = super().replay(model, horizon, budget, draws)["events"]
            return {"events": [*events, (horizon, None, events[-1][2])]}

    _, symptom = first_fault(Closing(), cases_for(Closing()))
    assert symptom.cause == causes.ILLEGAL_JUMP
    assert "no row for time 0 or T" in symptom.observed


def test_a_state_of_the_wrong_length_is_nonsense():
    simulator = Direct(row=lambda s, time, channel, x: (time, channel, [*x, 0]))
    with pytest.raises(NonsenseError, match="each state must have 1 counts"):
        first_fault(simulator, cases_for(simulator))


def test_budgets_go_only_to_a_simulator_that_offers_them():
    client = LocalClient(ROUNDINGS["terse"].design)
    for case in short_cases(client.design):
        client.symptoms(case)
    assert {request.budget for request in client.requests} == {None}


@pytest.mark.parametrize(("modes", "most"), [([], 1_200_000), (["samples"], 100_000)])
def test_the_quick_effort_keeps_to_its_events(modes, most):
    planned = suite_cases(HelloReply(modes=["replay", *modes], budget=True), "quick")
    cases = [case for case in planned if case.mode == "replay"]
    assert len({case.id for case in cases}) == len(cases)
    assert sum(case.events for case in cases) <= most


def test_a_simulator_without_these_modes_gets_no_cases():
    assert {case.mode for case in suite_cases(HelloReply(modes=["samples"]), "quick")} == {
        "samples"
    }


@pytest.mark.parametrize("sign", [-1, 1])
def test_the_errors_that_a_pass_rules_out_are_caught(sign):
    cases = named(Direct(), "v001") + named(Direct(), "uneven-sums")
    assert replay_sensitivity([Attempt(case, declined="") for case in cases]) is None
    bounds = replay_sensitivity([Attempt(case) for case in cases])
    assert bounds.clock < 1e-14
    assert bounds.channel < 1e-12
    wrong_clock = waits(lambda e, total: e / total * (1 + sign * bounds.clock))
    assert first_fault(Direct(**wrong_clock), cases)
    for position in range(8):
        factors = [1 + sign * bounds.channel * (j == position) for j in range(10)]
        wrong_rate = rates_changed(lambda rates, factors=factors: list(map(mul, rates, factors)))
        assert first_fault(Direct(**wrong_rate), cases[1:])
