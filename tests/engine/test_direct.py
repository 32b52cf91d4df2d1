"""The direct method on worked examples, and against a naive oracle at every kind of tie."""

from fractions import Fraction as F
from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

import ssaref
from ssaref.core.direct import select_channel
from ssaref.core.exact.times import Time
from ssaref.core.path import Event, Status, Step
from tests.engine import oracle
from tests.engine.oracle import HAIR, near, networks, quick
from tests.support import build

INFECTION = ssaref.load("example:infection")
ARRIVALS = build({"X": 0}, ("-> X", 1))
DECAY = build({"X": 1}, ("X ->", 1))


def test_the_infection_example():
    """The rates at (4, 1, 0) are 4/5 and 1, and at (3, 2, 0) 6/5 and 2. [STEP-0] [STEP-5]"""
    path = ssaref.simulate(INFECTION, 2, draws=[("1/2", "1/4"), (1, "3/8"), (9, 0)])
    first, second = F(1, 2) / F(9, 5), 1 / F(16, 5)
    assert path.events == [(first, 1, (3, 2, 0)), (first + second, 2, (3, 1, 1))]
    assert (path.status, path.end_time, path.final_state) == ("horizon", 2, (3, 1, 1))


@pytest.mark.parametrize(
    ("u", "channel"), [(0, 1), (F(4, 9) - HAIR, 1), (F(4, 9), 2), (F(4, 5), 2), (1, 2)]
)
def test_the_shares_are_four_ninths_and_five_ninths(u, channel):
    """The wait is over the total rate, whichever channel fires. [STEP-3] [STEP-4] [PICK-1]"""
    [event] = ssaref.simulate(INFECTION, 2, draws=[(1, u)], budget=1).events
    assert (event.time, event.channel) == (F(5, 9), channel)


@pytest.mark.parametrize(
    ("weights", "u", "channel"),
    [
        ([0, 0, 1, 0, 1, 0], 0, 3),
        ([0, 0, 1, 0, 1, 0], F(1, 2), 5),
        ([0, 0, 1, 0, 1, 0], 1, 5),
        ([1, 0, 0], 1, 1),
        ([1, 1, 1], 1, 3),
        ([1, HAIR, 0], 1, 2),
        ([1, HAIR, 1], F(1, 2), 2),
    ],
)
def test_zero_rates_and_the_ends(weights, u, channel):
    """[PICK-2] [PICK-3]"""
    assert select_channel(weights, sum(weights), F(u)) == channel


def test_the_scan_keeps_the_given_order():
    """A sorting method would move the common channel forward. [PICK-4] [IN-2]"""
    model = build({"X": 0}, ("-> X", 1), ("-> 2 X", 1000), ("-> 3 X", 10))
    path = ssaref.simulate(model, 1, draws=[(0, "1/2")] * 200 + [(0, 0), (0, 0.999)], budget=202)
    assert [event.channel for event in path.events] == [2] * 200 + [1, 3]
    assert path.final_state == (404,)


@pytest.mark.parametrize(("e", "events"), [(F(1, 5) - HAIR, 2), (F(1, 5), 1), (F(1, 5) + HAIR, 1)])
def test_the_tie_at_the_horizon(e, events):
    """[STOP-2] [STATUS-3]"""
    path = ssaref.simulate(ARRIVALS, 0.3, draws=[(0.1, 0), (e, 0), (1, 0)])
    assert (len(path.events), path.status) == (events, "horizon")


def test_the_order_of_the_stops():
    """[STOP-1] [STEP-1] [STEP-2] [STATUS-1] [STATUS-2] [IN-7]"""
    absorbed = ssaref.simulate(DECAY, 5, draws=[(1, 0)], budget=1)
    assert (absorbed.status, absorbed.end_time, absorbed.state_at(5)) == ("absorbed", 5, (0,))
    spent = ssaref.simulate(ARRIVALS, 5, draws=[(1, 0), (100, 0)], budget=1)
    assert (spent.status, spent.end_time) == ("budget-exhausted", 1)
    unstarted = ssaref.simulate(ARRIVALS, 5, draws=[], budget=0)
    assert (unstarted.status, unstarted.end_time, unstarted.events) == ("budget-exhausted", 0, [])
    with pytest.raises(ssaref.IllPosedError):
        ssaref.simulate(build({"X": 1}, ("X ->", "1")), 5, draws=[(1, 0)], budget=1)


def test_only_zero_is_absorbing():
    """[STEP-1]"""
    faint = build({"X": 0}, ("-> X", "1e-5000"))
    assert ssaref.simulate(faint, 1, draws=[(0, 0), (1, 0)]).final_state == (1,)
    assert ssaref.simulate(build({"X": 3}), 1, draws=[]).status == "absorbed"


def test_the_use_of_draws():
    """[RAND-4]"""
    draws = iter([(1, 0), (2, 0), (3, 0)])
    assert ssaref.simulate(ARRIVALS, 9, draws=draws, budget=1).end_time == 1
    assert ssaref.simulate(DECAY, 9, draws=draws).events[0].time == 2
    assert list(draws) == [(3, 0)]
    with pytest.raises(ssaref.InputError, match=r"^draws: too few draws: .* more than the 1 "):
        ssaref.simulate(ARRIVALS, 9, draws=[(1, 0)])


def test_each_step_records_what_it_computed():
    draw, rates, start = (F(1, 2), F(1, 4)), [F(4, 5), 1], (4, 1, 0)
    wait, after, later_rates = F(5, 18), (3, 2, 0), [F(6, 5), 2]
    assert list(ssaref.trace(INFECTION, 2, draws=[draw], budget=1)) == [
        Step(Event(wait, 1, after), Time(), start, rates, draw, wait, wait),
        Step(Status.BUDGET_EXHAUSTED, wait, after, later_rates),
    ]
    assert list(ssaref.trace(INFECTION, wait, draws=[draw])) == [
        Step(Status.HORIZON, Time(), start, rates, draw, wait, wait)
    ]
    assert list(ssaref.trace(DECAY, 2, draws=[(1, 0)]))[1:] == [Step(Status.ABSORBED, 1, (0,), [0])]


def test_the_state_at_a_time():
    """[PATH-1] [STATUS-2]"""
    path = ssaref.simulate(ARRIVALS, 1, draws=[(0, 0), (0.1, 0), (0, 0), (0.2, 0)], budget=4)
    times = [0, F(1, 10) - HAIR, 0.1, "1/10", "0.29", 0.3, path.end_time]
    assert [path.state_at(time)[0] for time in times] == [1, 1, 3, 3, 3, 4, 4]
    for outside in (-1, F(3, 10) + HAIR):
        with pytest.raises(ssaref.InputError, match=r"covers the times 0 to 0\.3,"):
            path.state_at(outside)


def test_the_state_at_an_irrational_event_time():
    """[PATH-1]"""
    path = ssaref.simulate(ARRIVALS, 99, seed=1, budget=9)
    assert [path.state_at(event.time)[0] for event in path.events] == [*range(1, 10)]


def test_a_budget_contains_an_explosion():
    """With every E = 1 the times are the partial sums of 1/k², all below π²/6. [PATH-4]"""
    steps = list(
        islice(ssaref.trace("example:explosion", 2, draws=[(1, 0)] * 900, budget=500), 900)
    )
    assert (len(steps), steps[-1].outcome) == (501, "budget-exhausted")
    assert steps[-1].time == sum(F(1, k * k) for k in range(1, 501))


@quick
@given(networks, st.sampled_from([F(1), F(7, 3), F(1, 10)]), st.integers(0, 7), st.data())
def test_ties_against_the_oracle(network, horizon, budget, data):
    """[STEP-3] [STEP-4] [STOP-1] [STOP-2] [PICK-1] [PICK-2] [PICK-3] [PATH-2] [EXACT-1]"""
    draws = []

    def aim(t, rates):
        gap = (horizon - t) * sum(rates)
        draws.append(data.draw(st.tuples(near([gap / 3, 0, gap]), near(oracle.edges(rates), 1))))
        return draws[-1]

    expected = oracle.direct(network, aim, horizon, budget)
    path = ssaref.simulate(network.model(), horizon, draws=draws, budget=budget)
    assert (path.events, path.status) == expected


@pytest.mark.parametrize("seed", range(5))
def test_a_smaller_budget_gives_a_prefix(seed):
    """[PATH-3]"""
    whole = ssaref.simulate("example:birth-death", 1, seed=seed).events
    assert whole
    for budget in range(0, len(whole) + 5, 3):
        part = ssaref.simulate("example:birth-death", 1, seed=seed, budget=budget)
        assert part.events == whole[:budget]
