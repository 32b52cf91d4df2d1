"""The random-sequential method on worked examples, and against a naive oracle."""

from fractions import Fraction as F
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

import ssaref
from ssaref.core.model.polynomials import mass_action_constant
from ssaref.core.path import Event, Status, Trial
from tests.engine import oracle
from tests.engine.oracle import CONSTANTS, HAIR, near, networks, quick
from tests.support import build

simulate = partial(ssaref.simulate, method="sequential")
trace = partial(ssaref.trace, method="sequential")
BIRTH_DEATH = build({"A": 2}, ("A ->", 1), ("A -> 2 A", F(1, 2)))


def test_the_birth_death_example():
    """M is 2A, taken before the trial; a rejected trial takes time too. [SEQ-3] [SEQ-4] [SEQ-5]"""
    draws = [(F(1, 2), F(1, 4)), (F(1, 2), F(1, 4) - HAIR), (0, F(1, 4))]
    born, died = F(1, 4), F(1, 4) + F(1, 12)
    assert list(trace(BIRTH_DEATH, died + F(1, 8), dt="1/2", draws=draws)) == [
        Trial(None, 0, (2,), [2, 2], F(1, 8), draws[0], 2, F(1, 4)),
        Trial(Event(born, 2, (3,)), F(1, 8), (2,), [2, 2], born, draws[1], 2, F(1, 4)),
        Trial(Event(died, 1, (2,)), born, (3,), [3, 3], died, draws[2], 1, F(1, 2)),
        Trial(Status.HORIZON, died, (2,), [2, 2], died + F(1, 8)),
    ]


def test_the_stops():
    """The budget counts events, absorption is by rate and not ways, and no stop draws. [SEQ-6]"""
    *_, last = trace(BIRTH_DEATH, "0.6", dt=1, draws=[(1, 1), (0, 0)], budget=1)
    assert last == Trial(Status.BUDGET_EXHAUSTED, F(1, 2), (1,), ())
    idle = build({"A": 1}, ("A ->", 1), ("-> A", 0))
    *_, last = trace(idle, "0.6", dt=1, draws=[(0, 0)], budget=1)
    assert last == Trial(Status.ABSORBED, F(1, 2), (0,), ())


def test_a_step_that_is_too_long_is_refused():
    """[SEQ-1]"""
    model = build({"A": 1}, ("A ->", 1), ("A -> 2 A", 4))
    assert simulate(model, 1, dt="1/4", draws=[(1, 0.99)], budget=1).final_state == (2,)
    with pytest.raises(ssaref.InputError) as refusal:
        trace(model, 1, dt="0.3", seed=1)
    assert str(refusal.value) == (
        "the model: channel 2 has constant × dt = 6/5, which is above 1; it needs dt ≤ 1/4"
    )
    with pytest.raises(ssaref.InputError, match="dt must be above 0"):
        trace(model, 1, dt=0, seed=1)


@pytest.mark.parametrize(
    "law", ["A*(A-1)/4", "(A^2 - A) * 0.25", "-A/4 + A*A/4", "A*(A - A^0)/4 + 0", "(A^2 - A^1)/4"]
)
def test_a_formula_may_be_mass_action(law):
    """[SEQ-1]"""
    first = next(trace(build({"A": 5}, ("2 A ->", law)), 1, dt=1, seed=1))
    assert (first.ways, first.acceptance) == ([10], F(1, 2))


@pytest.mark.parametrize("law", ["A*A", "A", "A*(A-1)/(A+1)", "max(A*(A-1), 1)", "A*(A-1) + 1"])
def test_other_formulas_are_refused(law):
    """[SEQ-1]"""
    with pytest.raises(ssaref.InputError, match=r"^the model: channel 1 is not mass action"):
        trace(build({"A": 5}, ("2 A ->", law)), 1, dt="0.01", seed=1)


@pytest.mark.parametrize(
    ("reaction", "law", "constant"),
    [
        ("->", "0", 0),
        ("->", "A - A + 3", 3),
        ("A ->", "A - A", 0),
        ("A + B ->", "B * 3 * A", 3),
        ("3 A + B ->", "B * A * (A - 1) * (A - 2)", 6),
        ("A ->", "A / 0", None),
        ("A ->", "A^2 * A^-1", None),
        ("A ->", "A + A^100 - A^100", 1),
        ("A ->", "A + A^101 - A^101", None),
        ("A ->", "A + 0 * (A^100 * A)", 1),
        ("A ->", "A + 0 * (A^100 * A * A)", None),
        ("100 A ->", "0", 0),
        ("101 A ->", "0", None),
    ],
)
def test_the_constant_of_a_formula(reaction, law, constant):
    """A formula that is too large to expand is not recognised. [SEQ-1]"""
    [channel] = build({"A": 5, "B": 5}, (reaction, law)).channels
    assert mass_action_constant(channel) == constant


def test_a_declared_constant_needs_no_expansion():
    """[SEQ-1]"""
    assert mass_action_constant(build({"A": 5}, ("101 A ->", 3)).channels[0]) == 3


@pytest.mark.parametrize(("first", "second", "constant"), [(100, 100, 0), (73, 137, None)])
def test_an_expansion_stops_past_ten_thousand_products(first, second, constant):
    names = [f"X{k}" for k in range(137)]
    product = f"({' + '.join(names[:first])}) * ({' + '.join(names[:second])})"
    [channel] = build(dict.fromkeys(names, 1), ("->", f"0 * ({product})")).channels
    assert mass_action_constant(channel) == constant


@pytest.mark.parametrize("law", ["(A + 2^70000)^2", "A / (2^70000 + 1) + A / (2^70000 + 3)"])
def test_expanding_a_formula_keeps_to_the_limit_on_size(law):
    """[EXACT-5]"""
    with pytest.raises(ssaref.LimitError):
        mass_action_constant(build({"A": 5}, ("->", law)).channels[0])


def test_the_draws():
    """The seeded pairs are those of the direct method. [SEQ-2]"""
    e, u = next(ssaref.trace(BIRTH_DEATH, 9, seed=3, run=2)).draw
    assert next(trace(BIRTH_DEATH, 9, dt=1, seed=3, run=2)).draw == (e.v, u)
    with pytest.raises(ssaref.InputError, match="draw 1: U2 is 2, but must be from 0 to 1"):
        trace(BIRTH_DEATH, 9, dt=1, draws=[(0, 2)])
    with pytest.raises(ssaref.InputError, match="draw 1: U1 is 2"):
        trace(BIRTH_DEATH, 9, dt=1, draws={"U2": [0], "U1": [2]})


def test_a_path_says_that_its_law_is_approximate():
    """[SEQ-7]"""
    assert "approximate" in repr(simulate(BIRTH_DEATH, 1, dt=1, seed=1))
    assert "approximate" not in repr(ssaref.simulate(BIRTH_DEATH, 1, seed=1))


@quick
@given(networks, st.integers(1, 8), st.sampled_from([0, HAIR]), st.integers(0, 4), st.data())
def test_ties_against_the_oracle(network, trials, nudge, budget, data):
    """[SEQ-3] [SEQ-4] [SEQ-5] [SEQ-6]"""
    dt, draws = F(1, 2), []
    horizon = trials * dt / max(sum(network.ways(network.initial)), 1) + nudge

    def aim(ways):
        seconds = near([constant * dt for constant in CONSTANTS], 1)
        draws.append(data.draw(st.tuples(near(oracle.edges(ways), 1), seconds)))
        return draws[-1]

    expected = oracle.sequential(network, aim, horizon, budget, dt)
    path = simulate(network.model(), horizon, dt=dt, draws=draws, budget=budget)
    assert (path.events, path.status) == expected
