"""Scaling the rates to whole numbers changes no step of the direct method."""

from fractions import Fraction
from itertools import count
from unittest.mock import patch

import pytest

import ssaref
from ssaref.core import whole_rates
from ssaref.core.direct import direct_method
from ssaref.core.draws import seeded
from ssaref.core.model import Model
from ssaref.core.whole_rates import scaled_direct_method
from tests.support import build, outside

FAR = Fraction(1000)
PRODUCTS = [
    ("A + B -> C", Fraction(1, 3)),
    ("C -> A + B", "2 * C / 7"),
    ("-> A", Fraction(3, 10)),
    ("A ->", 1),
    ("B -> B + 2 C", "B * B / 11"),
    ("C -> C", "C"),
    ("B -> A", 0),
    ("C -> B", "C * A / 5"),
]
FORMULAS = [
    ("2 A -> B", Fraction(1, 13)),
    ("-> C", "5 / (1 + A^2)"),
    ("A + B + C -> A", Fraction(1, 17)),
    ("-> B", "max(1, 2)/3 + 0 * exp(C)"),
    ("->", "piecewise(1/19, 1, 1/0)"),
]
COUNTS = {"A": 6, "B": 4, "C": 0, **dict.fromkeys("DEFGH", 0)}


def outcome(method, model, draws, horizon=FAR, budget=40):
    """Every step, and then the error if there is one."""
    steps = []
    try:
        steps.extend(method(model, draws, horizon, budget))
    except ssaref.SsarefError as error:
        steps.append((type(error), str(error)))
    return steps


def same_steps(model, source=lambda: seeded(1), **limits):
    steps = outcome(scaled_direct_method, model, source(), **limits)
    assert steps == outcome(direct_method, model, source(), **limits)
    return steps


def given():
    return ((Fraction(k % 5, 3), Fraction(k % 7, 6)) for k in count())


@pytest.mark.parametrize("channels", [PRODUCTS, PRODUCTS + FORMULAS, FORMULAS * 2])
def test_every_step_is_the_same(channels):
    """[STEP-1] [STEP-3] [STEP-4]"""
    model = build(COUNTS, *channels)
    assert same_steps(model)[-1].outcome == "budget-exhausted"
    assert same_steps(model, given, horizon=Fraction(1))[-1].outcome == "horizon"


def test_an_absorbed_path_is_the_same():
    assert same_steps(build({"A": 3}, *[("A ->", Fraction(1, 3))] * 8))[-1].outcome == "absorbed"


@pytest.mark.parametrize(
    ("channels", "bounds"),
    [
        ([("X ->", "A")], {}),
        ([("X ->", "9")], {}),
        ([("2 X ->", "9 * X")], {}),
        ([("X ->", 9)], {"X": [1, "inf"]}),
        ([("-> X", 9)], {"X": [0, 5]}),
        ([("-> X", "-X")], {}),
        ([("X ->", "9 * max(X, 1)"), ("-> A", "X")], {"X": ["-inf", "inf"]}),
        ([("-> X", 9), ("-> A", "1 / (5 - X)"), ("-> A", "4 - X")], {}),
        ([("-> X", "2^100000 * X * 2^100000")], {}),
        ([("-> X", "1 / 0")], {}),
        ([("-> A", "X - 9"), *[("->", 0)] * 7, ("-> A", "X - 8")], {}),
    ],
)
def test_an_ill_posed_state_gets_the_same_error(channels, bounds):
    """[IN-3] [IN-4]"""
    before = PRODUCTS[:7] if len(channels) > 3 else PRODUCTS
    model = build(COUNTS | {"X": 3}, *before, *channels, bounds=bounds)
    kind, _ = same_steps(model, budget=200)[-1]
    assert issubclass(kind, ssaref.SsarefError)


def weights(model):
    """The rates that the direct method is given at the first step."""
    with patch("ssaref.core.direct.select_channel", return_value=3) as select:
        next(scaled_direct_method(model, seeded(1), Fraction(2) ** 3000))
    return select.call_args.args[0]


def test_the_procedure_gets_whole_numbers_unless_they_would_be_too_long_or_too_few():
    assert {type(weight) for weight in weights(build(COUNTS, *PRODUCTS))} == {int}
    assert {type(weight) for weight in weights(build(COUNTS, *PRODUCTS, *FORMULAS))} == {int}
    assert weights(build(COUNTS, *[("-> A", "(A + 1) / 2")] * 8)) == [7] * 8
    seven = dict.fromkeys("ABCDEFG", 6)
    assert weights(build(seven, *[("-> A", "(A + 1) / 2")] * 8)) == [Fraction(7, 2)] * 8
    assert weights(build(seven, *[("-> A", "A / 4")] * 8)) == [6] * 8
    few = build(COUNTS, *PRODUCTS[:7])
    assert weights(few) == few.propensities(few.initial)
    for rate in ("2^-{}", "2^-{} + 0 * A"):
        assert weights(build(COUNTS, *[("-> A", rate.format(2048))] * 8)) == [1] * 8
        long = build(COUNTS, *[("-> A", rate.format(2049))] * 8)
        assert weights(long) == long.propensities(long.initial)
        same_steps(long, budget=2)


def test_only_formulas_whose_counts_changed_are_evaluated():
    model = build(COUNTS | {"X": 3}, *PRODUCTS, ("X -> X", "X^2"))
    with patch.object(Model, "propensity", autospec=True, side_effect=Model.propensity) as spy:
        outcome(scaled_direct_method, model, seeded(1))
    assert [call.args[2] for call in spy.call_args_list] == [9]


def test_a_step_shows_the_rates_of_the_model():
    model = build(COUNTS, *PRODUCTS)
    rates = next(ssaref.trace(model, 1, seed=1)).rates
    assert repr(rates) == "[8, 0, Fraction(3, 10), 6, Fraction(16, 11), 0, 0, 0]"
    assert (len(rates), rates[2], rates[3:5]) == (8, Fraction(3, 10), [6, Fraction(16, 11)])
    assert rates != [0] * 8


def test_a_published_network_has_the_same_steps():
    model = ssaref.load(outside("networks") / "multistate.net")
    assert len(model.channels) >= whole_rates.FEWEST
    same_steps(model, budget=100)
