"""The circular and hyperbolic functions and their inverses, against Arb."""

from fractions import Fraction as F
from itertools import product
from math import inf
from random import Random

import numpy as np
import pytest
from flint import arb, ctx

import ssaref
from ssaref.analysis.domains.box_intervals import enclose
from ssaref.analysis.domains.estimates import estimate
from ssaref.analysis.domains.rounding_intervals import span_of
from ssaref.core.exact import transcendentals, trigonometry
from ssaref.core.exact.trigonometry import TRIGONOMETRIC
from ssaref.core.model.expressions import Count, apply, evaluator
from ssaref.formats.models.sbml_writer import sbml_text
from ssaref.formats.models.toml_writer import toml_text
from tests.engine.test_enclosures import ball, centre, holds, is_narrow, nearest
from tests.support import build

RECIPROCALS = {"sec": "cos", "csc": "sin", "cot": "tan"}
TINY = F(1, 10**120)
RATIONAL_POINTS = {
    **{(name, 0): 0 for name in ("sin", "tan", "sinh", "tanh")},
    **{(name, 0): 0 for name in ("arcsin", "arctan", "arcsinh", "arctanh")},
    **{(name, 0): 1 for name in ("cos", "sec", "cosh", "sech")},
    **{(name, 1): 0 for name in ("arccos", "arcsec", "arccosh", "arcsech")},
}


@pytest.fixture(autouse=True)
def arb_precision():
    with ctx.workprec(3000):
        yield


def in_arb(name, x):
    if not name.startswith("arc"):
        return getattr(x, name)()
    if name[3:6] in RECIPROCALS:
        return getattr(1 / x, f"a{RECIPROCALS[name[3:6]]}{name[6:]}")()
    return getattr(x, f"a{name[3:]}")()


@pytest.mark.parametrize("name", TRIGONOMETRIC)
def test_each_is_rounded_once_or_is_rational_or_is_undefined(name):
    """[EXACT-4]"""
    random = Random(name)
    near_pi = F(round(centre(arb.pi()) * 2**500), 2**500)
    sizes = [0, 1, 2, F(1, 2), TINY, 1 - TINY, 1 + TINY, near_pi, near_pi / 2, 88, 90, 101, 5000]
    sizes += [F(random.randint(1, 999), random.randint(1, 999)) for _ in range(6)]
    for x in (sign * size for sign, size in product((1, -1), sizes)):
        true = arb.pi() / 2 if (name, x) == ("arccot", 0) else in_arb(name, ball(x))
        if (name, x) in RATIONAL_POINTS:
            assert TRIGONOMETRIC[name](x) == RATIONAL_POINTS[name, x]
        elif true.is_finite():
            assert TRIGONOMETRIC[name](x) == nearest(true), x
        else:
            with pytest.raises(ArithmeticError, match=r"division by zero|outside its domain"):
                TRIGONOMETRIC[name](x)


@pytest.mark.parametrize("name", TRIGONOMETRIC)
def test_values_a_hair_from_a_midpoint_round_to_their_own_side(name):
    """[EXACT-4]"""
    inverse = name[3:] if name.startswith("arc") else f"arc{name}"
    start = F(5, 4) if name in ("sec", "csc", "cosh", "coth") else F(3, 4)
    midpoint = start + F(1, 2 ** (256 if start > 1 else 257))
    for closeness in (310, 322, 335, 700):
        argument = round(centre(in_arb(inverse, ball(midpoint))) * 2**closeness)
        pair = [F(argument + side, 2**closeness) for side in (-1, 1)]
        expected = [nearest(in_arb(name, ball(x))) for x in pair]
        assert sum(expected) == 2 * midpoint
        assert [TRIGONOMETRIC[name](x) for x in pair] == expected


def test_the_enclosures_hold_at_any_precision(monkeypatch):
    """Without guard bits, a bound on an error that is too small shows. [EXACT-4]"""
    monkeypatch.setattr(transcendentals, "GUARD_BITS", 0)
    random = Random(1)
    for bits, _ in product((8, 12, 40), range(60)):
        x = F(random.randint(-(10**6), 10**6), random.choice([1, 999, 10**6]))
        for turns in (0, 1):
            sine = transcendentals.enclose_sine(*x.as_integer_ratio(), turns, bits)
            assert holds(sine, (ball(x) + turns * arb.pi() / 2).sin())
            assert (sine[1] - sine[0]) * F(2) ** sine[2] < F(400, 2**bits)
        y = F(random.randint(1, 500), 1000 ** random.randint(1, 4))
        angle = transcendentals.enclose_angle(*y.as_integer_ratio(), bits)
        assert holds(angle, ball(y).sqrt().asin())
        assert bits < 40 or is_narrow(angle, 30)
        assert holds(trigonometry._log_of_sum(y, y * y + 1, bits), ball(y).asinh())


def test_the_error_in_a_series_argument_is_added_to_that_of_its_sum(monkeypatch):
    """The sum's own bounds have slack that would hide it: one unit in an angle, two in a root."""
    monkeypatch.setattr(transcendentals, "_sum_series", lambda first, _: (first, first))
    low, high, _ = transcendentals.enclose_sine(1, 3, 0, 8)
    assert high - low == 2
    low, high, _ = transcendentals.enclose_angle(1, 3, 8)
    assert high - low == 2


def test_a_divisor_is_narrowed_until_it_has_a_sign():
    def one(x, bits):
        return 1, 1, 0

    for wide in [(-1, 2, 0), (0, 2, 0)]:
        enclosures = iter([wide, (1, 1, 0)])
        quotient = trigonometry._enclose_quotient(one, lambda *_, e=enclosures: next(e), 1, 8)
        assert holds(quotient, arb(1))
        assert is_narrow(quotient, 4)


def test_large_arguments():
    """[EXACT-4, EXACT-5]"""
    assert TRIGONOMETRIC["sin"](10**300) == nearest(arb(10**300).sin())
    assert [TRIGONOMETRIC[name](-(10**300)) for name in ("tanh", "coth")] == [-1, -1]
    with pytest.raises(ssaref.LimitError):
        TRIGONOMETRIC["cosh"](10**6)


@pytest.mark.parametrize("name", TRIGONOMETRIC)
def test_the_formats_and_the_domains(name):
    inside = "1 + X" if not in_arb(name, ball(F(1, 3))).is_finite() else "1 / (1 + X)"
    model = build({"X": 2}, ("-> X", f"abs({name.replace('arc', 'a')}({inside}))"))
    expected = abs(nearest(in_arb(name, ball(F(3) if inside == "1 + X" else F(1, 3)))))
    for text in (toml_text(model), sbml_text(model, ["X"])):
        assert ssaref.loads(text).propensities((2,)) == [expected]
    formula = apply(name, Count(0))
    assert np.isnan(estimate(formula, np.array([[2]]))).all()
    with pytest.raises(ArithmeticError):
        span_of(formula, (2,))
    for low, high in [(-3, -1), (-3, 0), (0, 3), (-inf, inf)]:
        if bounds := enclose(formula, {0: (low, high)}):
            values = [evaluator(formula)((x,)) for x in range(-3, 4) if low <= x <= high]
            assert bounds[0] <= min(values) <= max(values) <= bounds[1]


def test_an_ensemble_follows_the_exact_path():
    model = build({"X": 0}, ("-> X", "2 + sin(X)"), ("X ->", "tanh(X)"))
    states = ssaref.ensemble(model, 5, runs=3, points=2, seed=1).values
    for run in range(3):
        assert tuple(states[run, -1]) == ssaref.simulate(model, 5, seed=1, run=run).state_at(5)
