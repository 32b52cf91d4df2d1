"""The shipped selection and stop rules meet the specification for all real inputs, by z3."""

from types import SimpleNamespace

import pytest
import z3

from ssaref.core import direct
from ssaref.core.path import Event, Status
from tests.proofs.mutants import EDITS, edited_engine
from tests.proofs.symbolic import UndecidedError, counterexample, solve, term

MOST_CHANNELS = 16
T, HORIZON, E, U = z3.Reals("t T E U")
# Real, and so more general than the integers that the engine gives.
N, BUDGET = z3.Reals("n B")


def rates_of(channels):
    return [z3.Real(f"a{j}") for j in range(1, channels + 1)]


def total_of(rates):
    return sum(rates, z3.RealVal(0))


def picks(rates, channel):
    """The formula for "U picks this channel", as the specification and Selection.v state it."""
    if not 1 <= channel <= len(rates):
        return z3.BoolVal(False)
    low, high = (total_of(rates[:j]) / total_of(rates) for j in (channel - 1, channel))
    is_last = z3.And([rate == 0 for rate in rates[channel:]])
    return z3.And(rates[channel - 1] > 0, z3.If(U < 1, z3.And(low <= U, high > U), is_last))


def selection_counterexample(engine, channels):
    rates = rates_of(channels)
    total = total_of(rates)

    def claim(wrap):
        return picks(rates, engine.select_channel(list(map(wrap, rates)), wrap(total), wrap(U)))

    return counterexample([*(rate >= 0 for rate in rates), total > 0, U >= 0, U <= 1], claim)


def step_counterexample(engine, channels, limited):
    rates = rates_of(channels)
    total = total_of(rates)
    arrival = T + E / total
    spent = z3.And(limited, N == BUDGET)
    takes_a_pair = z3.And(total > 0, z3.Not(spent))
    stops = {
        Status.ABSORBED: z3.And([rate == 0 for rate in rates]),
        Status.BUDGET_EXHAUSTED: z3.And(total > 0, spent),
        Status.HORIZON: z3.And(takes_a_pair, arrival >= HORIZON),
    }

    def claim(wrap):
        model = SimpleNamespace(
            propensities={"x": list(map(wrap, rates))}.get, jump=lambda x, channel: (x, channel)
        )
        draws = iter([(wrap(E), wrap(U))] * 2)
        budget = wrap(BUDGET) if limited else None
        step = engine.take_step(model, draws, wrap(HORIZON), budget, wrap(T), "x", wrap(N))
        right_draws = z3.If(takes_a_pair, 1, 0) == 2 - len(list(draws))
        if not isinstance(step.outcome, Event):
            return z3.And(right_draws, stops[step.outcome])
        time, channel, state = step.outcome
        fires = z3.And(takes_a_pair, arrival < HORIZON, term(time) == arrival)
        return z3.And(right_draws, fires, picks(rates, channel), state == ("x", channel))

    ranges = [T >= 0, T < HORIZON, E >= 0, U >= 0, U <= 1, N >= 0, N <= BUDGET]
    return counterexample([*(rate >= 0 for rate in rates), *ranges], claim)


@pytest.mark.parametrize("channels", range(1, MOST_CHANNELS + 1))
def test_selection_for_all_real_inputs(channels):
    """[STEP-4] [PICK-1] [PICK-2] [PICK-3]"""
    assert selection_counterexample(direct, channels) is None


@pytest.mark.parametrize("limited", [True, False], ids=["budget", "unlimited"])
@pytest.mark.parametrize("channels", range(MOST_CHANNELS + 1))
def test_step_for_all_real_inputs(channels, limited):
    """[STEP-1] [STEP-2] [STEP-3] [STEP-5] [STOP-1] [STOP-2] [RAND-4]"""
    assert step_counterexample(direct, channels, limited) is None


@pytest.mark.parametrize("fault", EDITS)
def test_z3_catches_the_mutant(fault):
    assert step_counterexample(edited_engine(EDITS[fault]), 3, limited=True) is not None


def test_an_empty_edit_is_not_caught():
    assert step_counterexample(edited_engine(lambda tree: None), 3, limited=True) is None


def test_unknown_is_a_failure():
    with pytest.raises(UndecidedError):
        solve(E * E * E + U * U * T == 3, E * U * T > 7, effort=1)


def test_too_many_branches_is_a_failure():
    def claim(wrap):
        return z3.BoolVal(sum(wrap(rate) > 0 for rate in rates_of(MOST_CHANNELS)) >= 0)

    with pytest.raises(UndecidedError, match="branches"):
        counterexample([], claim)


def test_a_branch_that_one_input_reaches_is_found():
    inputs = counterexample([], lambda wrap: z3.BoolVal(wrap(U) * 3 != 1))
    assert inputs[U].as_string() == "1/3"


def test_contradictory_assumptions_prove_nothing():
    with pytest.raises(AssertionError, match="contradict"):
        counterexample([U < 0, U > 0], lambda wrap: z3.BoolVal(False))


@pytest.mark.parametrize("rounding", [float, lambda number: number + 1e-12])
def test_code_that_rounds_is_refused(rounding):
    with pytest.raises(TypeError):
        counterexample([], lambda wrap: rounding(wrap(U)))
