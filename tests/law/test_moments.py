"""The bounds on means and deviations, against closed forms and independent solutions."""

import itertools
import math
import pickle
import random
from collections import Counter
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.linalg import expm_multiply

import ssaref
from ssaref.analysis.domains.envelopes import envelope
from ssaref.core.model.expressions import evaluator
from ssaref.master import solve
from ssaref.master.drift import ORDER
from ssaref.master.tails import bound_tails
from tests.law.oracles import binomial, by_matrix_exponential, linear_moments, mp, poisson, real
from tests.support import build

SIGNED = {"X": "[-inf, inf]"}
MUTANT = ("-> X", 1e-12), ("X -> 2 X", 1)


def formula(text, names="X"):
    return build(dict.fromkeys(names, 0), ("-> X", text)).channels[0].propensity


def with_variable(model, text):
    return replace(model, variables=(("V", formula(text, model.names)),))


def assert_within(law, name, mean, variance, index=-1, slack=1e-70, small=1e-6):
    """The true moments are within the bounds, and the bounds are small."""
    for kind, truth in (("mean", mean), ("sd", mp.sqrt(abs(variance)))):
        value, bound = (mp.mpf(getattr(law, key)[name][index]) for key in (kind, f"{kind}_error"))
        assert abs(value - truth) <= bound + slack, (name, kind)
        assert bound <= small * max(1, abs(truth), mp.sqrt(abs(variance)))


def moments(pairs):
    """The mean and variance, from pairs of a value and its probability."""
    pairs = list(pairs)
    mean = sum(value * chance for value, chance in pairs)
    return mean, sum((value - mean) ** 2 * chance for value, chance in pairs)


@pytest.mark.parametrize(
    ("model", "horizon"),
    [
        (ssaref.load("example:birth-death"), 30),
        (ssaref.load("example:immigration-death"), 3000),  # It comes to rest.
        (build({"X": 1}, ("X -> 2 X", 1)), 4),
        (build({"X": 3000}, ("X ->", 1)), 100),  # The deviation falls to 0.
        (build({"X": 0}, *MUTANT), 5),
        (build({"X": 0}, ("-> X", 1), ("-> 1000000000 X", 1e-15)), 1),
        (build({"X": 2**52}, ("-> X", 3)), 1),
        (build({"X": 0}, ("-> X", 3), ("X ->", "3"), bounds=SIGNED), 50),
        (build({"X": 2, "Y": 0}, ("X -> Y", 1e9), ("Y -> X", 1e9), ("X ->", 1)), 1),
        (build({"X": 3, "Y": 0}, ("X -> Y", 1), ("Y -> 2 X", 1), ("Y ->", 3)), 100),
    ],
)
def test_linear_models(model, horizon):
    """[CME-8]"""
    law = ssaref.law(model, horizon, 3)
    for index, time in enumerate(law.times):
        for name, truth in zip(model.names, linear_moments(model, time), strict=True):
            assert_within(law, name, *truth, index, slack=1e-30)


def rare_but_huge(seed):
    source = random.Random(seed)
    reactions = ["-> X", "X -> 2 X", "X -> Y", "Y -> X", "Y ->", "X ->", "X -> X + Y", "Y -> 2 X"]
    channels = [(text, source.choice([0.1, 0.3, 1])) for text in source.sample(reactions, 3)]
    rare = source.choice(["-> Z", "X -> X + Z", f"-> {10 ** source.randint(1, 12)} Z"])
    channels += [(rare, 10.0 ** -source.randint(8, 30)), ("Z -> 2 Z", source.choice([0, 1, 30]))]
    return build({"X": source.randint(1, 5), "Y": 1, "Z": 0}, *channels)


def test_generated_linear_models_with_rare_and_huge_jumps():
    """The law may be refused, and Z's moments withheld, but what is given is within its bound."""
    given = Counter()
    for seed in range(30):
        model = rare_but_huge(seed)
        try:
            law = ssaref.law(model, 1, tolerance=[1e-4, 1e-9][seed % 2], max_work=1e9)
        except ssaref.LimitError:
            continue
        assert law.withheld.keys() <= {"Z"}
        for name, (mean, variance) in zip(model.names, linear_moments(model, 1), strict=True):
            for kind, truth in (("mean", mean), ("sd", mp.sqrt(variance))):
                value, bound = (getattr(law, key)[name][-1] for key in (kind, f"{kind}_error"))
                assert name in law.withheld if math.isnan(value) else abs(value - truth) <= bound
            given[name] += name not in law.withheld
    assert given["X"] >= 25
    assert 10 <= given["Z"] < given["X"]


def by_truncation(model, horizon, ranges):
    """The law on a box that holds nearly all of it, by SciPy."""
    states = {state: place for place, state in enumerate(itertools.product(*ranges))}
    generator = sparse.dok_array((len(states),) * 2)
    for state, source in states.items():
        for number, rate in enumerate(model.propensities(state), start=1):
            generator[source, source] -= float(rate)
            if (target := model.jump(state, number)) in states:
                generator[states[target], source] += float(rate)
    start = np.array([state == model.initial for state in states], float)
    chances = expm_multiply(generator.tocsr() * horizon, start)
    assert abs(chances.sum() - 1) < 1e-11
    return np.array(list(states)), chances / chances.sum()


EVERYDAY = {
    "dimerisation": (("-> X", 2), ("2 X -> Y", 0.1), ("Y -> 2 X", 1), ("X ->", 1)),
    "Michaelis-Menten": (("-> X", 1), ("X -> Y", "5 * X / (2 + X)"), ("Y ->", 1)),
    "Hill": (
        ("-> X", "5 * Y^2.5 / (9 + Y^2.5)"),
        ("-> Y", "4 / (1 + X^2)"),
        ("X ->", 1),
        ("Y ->", 1),
    ),
    "Schlögl": (("2 X -> 3 X", 0.6), ("3 X -> 2 X", 0.3), ("-> X", 1), ("X ->", 2), ("Y ->", 1)),
    "predation": (("X -> 2 X", 1), ("2 X -> X", 0.5), ("X + Y -> 2 Y", 0.1), ("Y ->", 1)),
    "Ricker": (("-> X", "9 * X * exp(-X / 2)"), ("X ->", 1), ("Y ->", 1)),
    "catalysis": (("-> X", 2), ("X ->", 1), ("2 X -> 2 X + Y", 0.1), ("Y ->", 2)),
    "threshold": (("-> X", "piecewise(9 * X, X < 12, 0)"), ("X ->", 1), ("-> Y", 2), ("Y ->", 1)),
}


@pytest.mark.parametrize("name", EVERYDAY)
def test_nonlinear_models_on_infinite_state_sets(name):
    """[CME-8]"""
    model = build({"X": 3, "Y": 2}, *EVERYDAY[name])
    law, (states, chances) = ssaref.law(model, 6), by_truncation(model, 6, [range(42)] * 2)
    for column, species in enumerate(model.names):
        assert_within(
            law, species, *moments(zip(states[:, column], chances, strict=True)), slack=1e-9
        )
    assert not ssaref.law(model, 60).withheld


def test_a_count_of_either_sign_that_is_pulled_towards_0():
    model = build({"X": -9}, ("-> X", "2 + max(0, -X)"), ("X ->", "1 + max(0, X)"), bounds=SIGNED)
    states, chances = by_truncation(model, 200, [range(-30, 30)])
    truth = moments(zip(states[:, 0], chances, strict=True))
    assert_within(ssaref.law(model, 200), "X", *truth, slack=1e-9)


@pytest.mark.parametrize(
    ("model", "horizon"),
    [
        (ssaref.load("example:dimerisation"), 100),
        (ssaref.load("example:gene-expression"), 100),
        (ssaref.load("example:infection"), 1000),
        (ssaref.load("example:vilar"), "0.01"),
        (build({"X": 20, "Y": 9}, ("X -> 2 X", 1), ("X + Y -> 2 Y", 0.05), ("Y ->", 1)), 1),
    ],
)
def test_models_that_must_keep_their_moments(model, horizon):
    assert not ssaref.law(model, horizon, 6).withheld


@pytest.mark.parametrize("digits", [None, 30])
@pytest.mark.parametrize("text", ["exp(X)", "X / (X + Y)", "1e20 + X", "1e-30 * X", "2^X", "X > 2"])
def test_variables_of_a_finite_model(text, digits):
    """[CME-6] [CME-8]"""
    model = with_variable(build({"X": 3, "Y": 1}, ("X -> Y", "X^2"), ("Y -> X", 1)), text)
    law, chance = ssaref.law(model, 1, digits=digits), by_matrix_exponential(model, 1)
    states = [(x, 4 - x) for x in range(5)]
    truth = moments((real(model.variable_values(state)[0]), chance(*state)) for state in states)
    assert_within(law, "V", *truth, slack=1e-50, small=1e-30 if digits else 1e-6)


@pytest.mark.parametrize("digits", [None, 20])
@pytest.mark.parametrize("text", ["X^3", "1 / (1 + X)", "exp(-X)", "X / (2 + X)", "ln(1 + X)"])
def test_variables_of_a_poisson_count(text, digits):
    model = with_variable(build({"X": 0}, ("-> X", 3)), text)
    truth = moments((real(model.variable_values((x,))[0]), poisson(real(3))(x)) for x in range(99))
    assert_within(ssaref.law(model, 1, digits=digits), "V", *truth, small=1e-20 if digits else 1e-6)


def test_a_share_of_a_conserved_total():
    model = with_variable(build({"X": 10**5, "Y": 0}, ("X -> Y", 1)), "X / (X + Y)")
    chance = mp.exp(-real("0.001"))
    assert_within(ssaref.law(model, "0.001"), "V", chance, chance * (1 - chance) / 10**5)


def test_an_inverse_where_the_count_cannot_reach_0():
    model = build({"X": 3}, ("-> X", 2), ("2 X -> X", 1))
    states, chances = by_truncation(model, 2, [range(1, 30)])
    truth = moments(zip(1 / states[:, 0], chances, strict=True))
    assert_within(ssaref.law(with_variable(model, "1 / X"), 2), "V", *truth, slack=1e-9)


@pytest.mark.parametrize(
    ("model", "horizon", "reason"),
    [
        (build({"X": 0}, *MUTANT), 40, "past the limits"),
        (build({"X": 0}, ("-> X", 1e-12), ("-> X", "X * (X < 1e15)")), 40, "past the limits"),
        (build({"X": 0}, *MUTANT, bounds={"X": [0, 10**18]}), 40, "past the limits"),
        (build({"X": 0}, ("X ->", "1e-12"), ("X ->", "abs(X)"), bounds=SIGNED), 40, "past the"),
        (ssaref.load("example:explosion"), "0.01", "no bound on their growth"),
        (build({"X": 2}, ("2 X -> 3 X", 1), ("2 X -> X", 1)), "0.01", "no bound on their growth"),
        (with_variable(build({"X": 0}, ("-> X", 1)), "exp(X^2)"), "0.01", "no bound on their"),
        (with_variable(build({"X": 9000}, ("X ->", 1)), "1 / X"), 1, "not proved to be defined"),
        (with_variable(build({"X": 0}, ("-> X", 1)), "1 / (X - 99)"), 1, "not proved to be"),
        (with_variable(build({"X": 0}, *MUTANT), "1e-20 * X"), 40, "past the limits"),
    ],
)
def test_what_is_withheld(model, horizon, reason):
    """[CME-8]"""
    law = ssaref.law(model, horizon, max_work=1e9)
    name = law.names[-1]
    assert reason in law.withheld[name]
    for table in (law.mean, law.sd, law.mean_error, law.sd_error):
        assert np.isnan(table[name]).tolist() == [False, True]


def test_digits_withhold_too_and_one_name_spoils_no_other():
    model = build({"X": 0, "Y": 2}, ("-> X", 1e-30), ("X -> 2 X", 100), ("Y ->", 1))
    for digits in (None, 10):
        law = ssaref.law(model, 1, digits=digits, max_work=1e9)
        assert list(law.withheld) == ["X"]
        assert math.isnan(law.mean["X"][-1])
        assert_within(law, "Y", *moments((k, binomial(2, mp.exp(-1))(k)) for k in range(3)))


def test_the_proofs_start_from_the_state_given():
    model = build({"X": 0}, ("X -> 2 X", 1), ("-> X", 0))
    assert_within(ssaref.law(model, 40), "X", 0, 0)
    law = pickle.loads(pickle.dumps(solve(model, [1], initial=[1])))
    assert_within(law, "X", mp.e, mp.e * (mp.e - 1))


@pytest.mark.parametrize("horizon", [1, 50, 3000, 10**6])
def test_each_probability_is_within_the_relative_bound(horizon):
    """The claim that the bounds on moments rest on, for the series, rest and squaring."""
    segment = solve(build({"X": 0}, ("-> X", 5), ("X ->", 1)), [horizon]).segments[-1]
    truth, (share, stray) = poisson(-5 * mp.expm1(-horizon)), segment.slack[-1, :, 0]
    pairs = [
        (mp.mpf(p), truth(int(x)))
        for p, (x,) in zip(segment.laws[-1, :, 0], segment.states, strict=True)
    ]
    outside = 1 - sum(true for _, true in pairs)
    assert outside + sum(max(true - p - share * p, 0) for p, true in pairs) <= stray
    assert sum(max(p - true - share * p, 0) for p, true in pairs) <= stray


def geometric(chance):
    return lambda k: chance * (1 - chance) ** (k - 1) if k else 0


@pytest.mark.parametrize(
    ("model", "horizon", "truth", "last"),
    [
        (build({"X": 1}, ("X -> 2 X", 1)), 3, geometric(mp.exp(-3)), 4000),
        (build({"X": 0}, ("-> X", 500), ("X ->", 1)), 999, poisson(real(500)), 1000),
        (build({"X": 0}, ("-> X", 0.001)), 1, poisson(real("0.001")), 99),
    ],
)
def test_the_norms_hold_and_are_not_far_off(model, horizon, truth, last):
    ((tail,),) = bound_tails(model, [Fraction(horizon)], np.array([[0]]), 1)
    norm = mp.root(sum(truth(k) * k**ORDER for k in range(last)), ORDER)
    assert norm <= tail.norm <= ORDER * (norm + ORDER)


@pytest.mark.parametrize("seed", range(5))
def test_a_formula_is_inside_its_envelope(seed):
    source = random.Random(seed)
    shapes = ["({} + {})", "({} - {})", "({} * {})", "({} / {})", "({} / (1 + {}))", "({})^2"]
    shapes += ["({})^1.5", "({})^(-1)", "exp(-({}))", "abs({})", "min({}, {})", "max({}, {})"]
    shapes += ["floor({})", "ln({})", "piecewise({}, {} > 2, {})", "exp(min({}, 9))"]

    def text(depth):
        if not depth or source.random() < 0.15:
            return source.choice(["X", "X", "Y", "Z", "3", "0.25"])
        return source.choice(shapes).format(*(text(depth - 1) for _ in range(3)))

    box, finite = {0: (0, math.inf), 1: (-math.inf, math.inf), 2: (1, 7)}, 0
    for _ in range(150):
        tree = formula(text(3), "XYZ")
        terms = envelope(tree, box)
        for _ in range(6):
            state = source.choice([0, 1, 2, 30]), source.randint(-9, 9), source.randint(1, 7)
            try:
                value = real(evaluator(tree)(state))
            except (ArithmeticError, ssaref.LimitError):
                continue
            low = high = 0
            for monomial, ends in terms.items():
                if size := math.prod(mp.mpf(abs(state[i])) ** real(e) for i, e in monomial):
                    least, most = (end if isinstance(end, float) else real(end) for end in ends)
                    low, high = low + size * least, high + size * most
            slack = 1e-60 * (1 + abs(value))
            assert low - slack <= value <= high + slack, (tree, state)
            finite += mp.isfinite(high - low)
    assert finite > 300


def test_fast_binding_does_not_loosen_the_tail_of_the_free_count():
    """A + C grows at the rate 1 at most, although A gains 10¹² molecules by the horizon."""
    channels = ("A + B -> C", 1e6), ("C -> A + B", 1e9), ("-> A", 1), ("A ->", 0.1)
    model = build({"A": 0, "B": 2, "C": 0}, *channels)
    extremes = np.array([[0, 0, 0], [40, 2, 2]])
    assert 10 < bound_tails(model, [Fraction(1000)], extremes, 120)[0][0].norm < 2000
