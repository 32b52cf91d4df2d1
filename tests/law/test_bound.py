"""The stated bound against true laws."""

import random
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from scipy import sparse

import ssaref
from ssaref.master import elimination, solve, transitions
from ssaref.master.dynamics import Dynamics
from ssaref.master.integer_generator import IntegerGenerator
from ssaref.master.laguerre import Laguerre
from ssaref.master.modes import find_modes
from ssaref.master.projections import project
from ssaref.master.squaring import Squaring
from ssaref.master.uniformisation import sum_series
from tests.law.oracles import (
    assert_bound_holds,
    binomial,
    birth_death,
    by_matrix_exponential,
    cycle_channels,
    distance,
    driven_cycle,
    in_balance,
    mp,
    multinomial,
    poisson,
    real,
)
from tests.support import build


def immigration_death(arrival, departure):
    model = build({"X": 0}, ("-> X", arrival), ("X ->", departure))
    ratio, rate = real(str(arrival)) / real(str(departure)), real(str(departure))
    return model, lambda time: poisson(ratio * -mp.expm1(-rate * time))


@pytest.mark.parametrize("tolerance", [1e-3, 1e-6, 1e-9, 1e-12])
def test_poisson(tolerance):
    """[CME-1] [LAW-4]"""
    model, truth = immigration_death(10, 0.1)
    assert_bound_holds(ssaref.law(model, 50, 6, tolerance=tolerance), truth, tolerance)


@pytest.mark.parametrize(
    ("arrival", "departure", "horizon"),
    [
        (1000, 0.1, 50),  # The law moves by many times its width.
        (1e300, 1e299, "1e-299"),
        (1e-299, 1e-300, "1e301"),
        (100, 1, 300),  # It comes to rest.
        (100, 1, "1e12"),  # Too long for a series, and the state set is infinite.
    ],
)
def test_poisson_at_any_scale(arrival, departure, horizon):
    model, truth = immigration_death(arrival, departure)
    assert_bound_holds(ssaref.law(model, horizon, 4), truth)


def test_binomial_and_its_extinction():
    """[CME-1]"""
    law = solve(build({"X": 3000}, ("X ->", 1)), [0, "1/7", 1, 5, "1e30"])
    assert_bound_holds(law, lambda time: binomial(3000, mp.exp(-time)))


@pytest.mark.parametrize(("birth", "death"), [(1, 1.1), (0.3, 0.2)])
def test_linear_birth_and_death(birth, death):
    """[CME-1] [CME-3]"""
    model = build({"X": 5}, ("X -> 2 X", birth), ("X ->", death))
    rates = real(str(birth)), real(str(death))
    assert_bound_holds(ssaref.law(model, 20, 3), lambda time: birth_death(5, *rates, time))


@pytest.mark.parametrize("speed", [1, 1e5, 1e9, 1e200])
def test_two_states(speed):
    """[CME-1]"""
    model = build({"A": 1, "B": 0}, ("A -> B", 2 * speed), ("B -> A", speed))

    def truth(time):
        moved = -mp.expm1(-3 * real(str(speed)) * time) * 2 / 3
        return lambda a, b: moved if b else 1 - moved

    assert_bound_holds(solve(model, [0, "1e-201", "1e-9", "1/3", 1]), truth)


def test_two_unbounded_species():
    """[CME-3]"""
    model = build({"X": 0, "Y": 0}, ("-> X", 3), ("X -> Y", 1))

    def truth(time):
        first, second = poisson(-3 * mp.expm1(-time)), poisson(3 * (time + mp.expm1(-time)))
        return lambda x, y: first(x) * second(y)

    assert_bound_holds(ssaref.law(model, 8, 3), truth)


@pytest.mark.parametrize("size", [1, 200])
def test_a_fast_decay_beside_a_slow_one(size):
    model = build({"A": size, "B": size}, ("A ->", 1e17), ("B ->", 1))

    def truth(time):
        fast, slow = binomial(size, mp.exp(-(10**17) * time)), binomial(size, mp.exp(-time))
        return lambda a, b: fast(a) * slow(b)

    assert_bound_holds(solve(model, ["1e-17", "1/2", 1]), truth)


def test_a_fast_pair_beside_slow_arrivals():
    model = build({"A": 2, "B": 0, "C": 0}, ("A -> B", 1e9), ("B -> A", 1e9), ("-> C", 5))
    law = solve(model, ["1/2", 1])
    assert_bound_holds(
        law, lambda t: lambda a, b, c: binomial(2, real("1/2"))(a) * poisson(5 * t)(c)
    )


def test_slow_arrivals_that_pass_on_at_once():
    law = solve(build({"X": 0, "Y": 0}, ("-> X", 5), ("X -> Y", 1e8)), [1])
    waiting = 5 / mp.mpf(10**8)
    assert_bound_holds(law, lambda _: lambda x, y: poisson(waiting)(x) * poisson(5 - waiting)(y))


@pytest.mark.parametrize("start", [2**31 - 2, 2**32 - 2, 2**52 + 1, -(2**61)])
@pytest.mark.parametrize("batch", [1, 10**12])
def test_large_counts_and_changes(start, batch):
    model = build({"X": start}, (f"-> {batch} X", 3), bounds={"X": "[-inf, inf]"})
    law = ssaref.law(model, 1, 2)
    assert_bound_holds(law, lambda time: lambda x: poisson(3 * time)((x - start) // batch))
    assert law.sd["X"][-1] == pytest.approx(batch * 3**0.5, rel=1e-8)


def test_a_walk_through_negative_counts():
    model = build({"X": 0}, ("-> X", 3), ("X ->", "3"), bounds={"X": "[-inf, inf]"})
    law = solve(model, [10])
    assert_bound_holds(law, lambda time: lambda x: mp.exp(-6 * time) * mp.besseli(abs(x), 6 * time))


def test_hundreds_of_species():
    species = {f"S{k}": int(k == 0) for k in range(200)}
    model = build(species, *[(f"S{k} -> S{k + 1}", 20) for k in range(199)])
    law = solve(model, [3])
    assert_bound_holds(law, lambda time: lambda *state: poisson(20 * time)(state.index(1)))


@pytest.mark.parametrize("seed", range(12))
def test_random_finite_models(seed):
    source = random.Random(seed)
    rates = ["{0}", "{0}^2 / 3", "{0} / (1 + {1})", "{0} * exp(-{1})", "min({0}, 1)"]
    pairs = [source.sample("ABC", 2) for _ in range(4)] + [["A", "B"]]
    channels = [
        (
            f"{a} -> {b}",
            f"1e{source.choice([-3, 0, 0, 1, 3, 8])} * " + source.choice(rates).format(a, b),
        )
        for a, b in pairs
    ]
    model = build({"A": 2, "B": 1, "C": 0}, *channels, ("A -> A", 7))
    law = solve(model, sorted({Fraction(source.random()) for _ in range(2)}))
    assert_bound_holds(law, lambda time: by_matrix_exponential(model, time))


@pytest.mark.parametrize("duration", ["1/10", 3, 1000])
def test_transitions_from_many_states(duration):
    model, truth = immigration_death(4, 1)
    starts, arrived = [0, 7, 7, 30], truth(real(duration))
    found = transitions(model, np.array(starts)[:, None], duration)
    for start, chances, error in zip(starts, found.probabilities, found.error, strict=True):
        left = binomial(start, mp.exp(-real(duration)))
        computed = dict(zip(map(tuple, found.states.tolist()), chances.tolist(), strict=True))
        true = [sum(left(k) * arrived(x - k) for k in range(start + 1)) for x in range(150)]
        assert distance(computed, true.__getitem__) <= error <= 1e-9


def test_transitions_from_more_states_than_go_in_a_group():
    starts = np.random.default_rng(1).integers(0, 1000, (600, 1))
    found = transitions(build({"X": 0}, ("X ->", 1)), starts, 1)
    assert found.probabilities @ found.states == pytest.approx(starts / np.e)


@pytest.mark.parametrize("method", ["double", "extended", "strides", "squaring", "Laguerre"])
def test_a_projection_that_is_far_too_small_reports_what_it_loses(method):
    model, truth = immigration_death(2000, 100)
    space = project(Dynamics(model), np.arange(42)[:, None])
    initial = (space.states == 0).astype(float)
    if method == "squaring":
        step = Squaring(space, [Fraction(1)], 50).step(initial)
    elif method == "Laguerre":
        step = Laguerre(space, [Fraction(1)], 1e-12).step(initial, np.ones(1), 1e10)
    else:
        precision = np.longdouble if method == "extended" else np.float64
        step = sum_series(space, initial, [Fraction(1)], 1, method == "strides", precision)
    computed = dict(
        zip(map(tuple, space.states.tolist()), step.laws[0, :, 0].tolist(), strict=True)
    )
    found, bound = distance(computed, truth(1)), step.leaks[0, 0] + step.rounding[0]
    assert 1e-4 < found <= bound <= 1.1 * found


def assert_step_within(step, space, truths, most):
    for truth, law, leak, rounding in zip(
        truths, step.laws, step.leaks, step.rounding, strict=True
    ):
        computed = dict(zip(map(tuple, space.states.tolist()), law[:, 0].tolist(), strict=True))
        assert distance(computed, truth) <= leak[0] + rounding <= most


@pytest.mark.parametrize("error", [1e-2, 1e-6, 1e-12, 1e-30])
@pytest.mark.parametrize("speed", [1, 1e6, 1e11])
def test_a_laguerre_series_is_within_its_bound(speed, error):
    """A cycle makes the law oscillate, and a fast pair makes it stiff. [CME-1]"""
    channels = ("A -> B", 5), ("B -> C", 7), ("C -> A", 6), ("C -> D", speed), ("D -> C", speed)
    model = build({"A": 1, "B": 0, "C": 0, "D": 0}, *channels)
    space = project(Dynamics(model), np.eye(4, dtype=np.int64))
    times = [Fraction(1, 10**9), Fraction(1, 7), Fraction(1), Fraction(10**9)]
    plan = Laguerre(space, times, error)
    step = plan.step(space.states[:, :1].astype(float), np.ones(4), 1e10)
    truths = [by_matrix_exponential(model, time) for time in times]
    assert_step_within(step, space, truths, 10 * error + 1e-15)


@pytest.mark.parametrize("speed", [10**15, 10**20, 10**26])
def test_rates_may_be_very_far_apart(speed):
    """Ordinary elimination would lose the slow rates. [CME-1]"""
    channels = ("A -> B", speed), ("B -> A", 3 * speed), ("B -> C", 4), ("C -> A", 1)
    model = build({"A": 4, "B": 0, "C": 0}, *channels)
    space = project(
        Dynamics(model), np.array([(a, b, 4 - a - b) for a in range(5) for b in range(5 - a)])
    )
    step = Laguerre(space, [Fraction(1)], 1e-12).step(
        space.states[:, :1] // 4 * 1.0, np.ones(1), 1e10
    )
    assert_step_within(step, space, [multinomial(model, 1)], 1e-11)


def test_elimination_keeps_every_entry_of_a_stiff_solution(monkeypatch):
    monkeypatch.setattr(elimination, "FEWEST_APART", 2)
    generator = np.random.default_rng(1)
    rates = 10.0 ** generator.integers(-5, 30, (24, 24)) * (generator.random((24, 24)) < 0.08)
    losses, given = generator.random((2, 24))
    matrix = -mp.matrix(rates)
    for state in range(24):
        matrix[state, state] += losses[state] - sum(matrix[:, state])
    exact = np.array(list(mp.lu_solve(matrix, mp.matrix(given))), float)
    found = elimination.chain_solver(sparse.csr_array(rates), losses)[0](given)
    assert found == pytest.approx(exact, rel=1e-13, abs=0)


@pytest.mark.parametrize("error", [1e-5, 1e-25])
@pytest.mark.parametrize("speed", [1, 10**6])
def test_a_sum_of_modes_is_within_its_bound(speed, error):
    """The distance is taken in fixed point, where no rounding to doubles can hide it. [CME-1]"""
    channels = *cycle_channels(12, "1 + A"), ("A -> B", speed), ("B -> A", 3 * speed)
    model, one = build({"X": 0, "A": 1, "B": 0}, *channels), 2**200
    space = project(Dynamics(model), np.array([(x, a, 1 - a) for x in range(12) for a in (0, 1)]))
    states, start = space.states.tolist(), driven_cycle(12, 1, speed, 1)
    law = np.array([int(start(*state) * one) for state in states], object)
    modes = find_modes(IntegerGenerator(space, Fraction(50), 200), law, 1 / 50, error, 1e10)
    for share in (Fraction(0), Fraction(1, 70), Fraction(1, 3), Fraction(1)):
        computed = dict(zip(map(tuple, states), modes.at(share) / mp.mpf(one), strict=True))
        truth = driven_cycle(12, 1, speed, 1 + 50 * real(share))
        assert distance(computed, truth) <= modes.error <= 1.01 * error


def test_a_law_that_is_no_sum_of_modes_gets_none():
    """Equal rates along a line give terms like t²e^−t."""
    space = project(Dynamics(build({"X": 0}, ("-> X", 1))), np.arange(30)[:, None])
    law = np.array([2**100] + [0] * 29, object)
    assert find_modes(IntegerGenerator(space, Fraction(10), 100), law, 0.1, 1e-12, 1e10) is None


@pytest.mark.thorough
def test_a_stiff_law_that_oscillates_for_hundreds_of_periods():
    """[CME-1]"""
    channels = *cycle_channels(300, "1 + A"), ("A -> B", 10**6), ("B -> A", 3 * 10**6)
    law = solve(build({"X": 0, "A": 1, "B": 0}, *channels), [3000, 50_000, 10**9], max_work=2e10)
    assert_bound_holds(law, partial(driven_cycle, 300, 1, 10**6))


@pytest.mark.thorough
def test_a_projection_grows_past_fast_channels_to_the_slow_ones():
    """X is made at the mean rate, to within 10⁻¹⁸. [CME-1]"""
    channels = ("A -> B", 1e12), ("B -> A", 3e12), ("-> X", "1e-7 * A"), ("X ->", 1e-8)
    law = ssaref.law(build({"A": 4, "B": 0, "X": 0}, *channels), 10**9)
    made, on = poisson(-30 * mp.expm1(-10)), binomial(4, mp.mpf(0.75))
    assert_bound_holds(law, lambda _: lambda a, _, x: on(a) * made(x), indices=[1])


def test_a_small_law_whose_fast_states_are_found_late():
    """The top rate then jumps by 10⁷, as it would in an explosion. [CME-1]"""
    rates = {"A -> B": 1800, "B -> C": 0.00089, "C -> D": 0.00025, "D -> E": 0.45, "E -> B": 1.6e6}
    model = build({"A": 12, "B": 0, "C": 0, "D": 0, "E": 0}, *rates.items())
    law = ssaref.law(model, 10**5, points=11)
    assert_bound_holds(law, partial(multinomial, model), indices=[1, 10])


def test_schlogl_long_after_its_slowest_switch():
    """The law is then the stationary one, which detailed balance gives. [CME-1]"""
    channels = ("2 X -> 3 X", 0.03), ("3 X -> 2 X", 1e-4), ("-> X", 200), ("X ->", 3.5)
    model = build({"X": 250}, *channels)
    law, truth = ssaref.law(model, "1e7"), in_balance(model, 2000)
    assert_bound_holds(law, lambda _: truth, indices=[1])
    assert round(sum(p for x, p in law.marginal("X").items() if x > 250), 4) == 0.7797
    mean = sum(x * truth(x) for x in range(2000))
    assert abs(law.mean["X"][1] - mean) <= law.mean_error["X"][1]


def test_a_fast_pair_beside_a_slow_decay_on_a_thousand_states():
    model = build({"A": 31, "B": 0, "C": 31}, ("A -> B", 1e10), ("B -> A", 1e10), ("C ->", 1))
    half = binomial(31, real("1/2"))
    assert_bound_holds(
        solve(model, [1, 2]), lambda t: lambda a, b, c: half(a) * binomial(31, mp.exp(-t))(c)
    )


@pytest.mark.parametrize("digits", [1, 20, 60])
def test_any_number_of_digits(digits):
    """[CME-6]"""
    tolerance = mp.mpf(10) ** -digits
    model = ssaref.load("example:infection")
    law = ssaref.law(model, "7/3", 2, digits=digits)
    assert_bound_holds(law, lambda time: by_matrix_exponential(model, time), tolerance, [1])
    model, truth = immigration_death(2, 1)
    law = ssaref.law(model, 1, 3, digits=digits)
    assert_bound_holds(law, truth, tolerance)
    assert abs(mp.mpf(law.sd["X"][-1]) ** 2 + 2 * mp.expm1(-1)) < 1e4 * tolerance
