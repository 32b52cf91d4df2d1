"""Phases, against formulas in the time that Python itself evaluates on a fine grid."""

import math
import random
from fractions import Fraction as F
from itertools import pairwise

import pytest

from ssaref.core.exact.times import Time
from ssaref.core.model.expressions import TIME, apply
from ssaref.core.model.phases import Phases
from ssaref.core.model.timing import CONSTANT, CURVED, LINEAR, as_condition, time_degree
from ssaref.formats.models.formula_parser import parse_formula
from tests.support import build

# Each form, in TOML and in Python. k is a number, c and d are stepped, and the others are lines.
LINES = [
    ("({l} + {m})", lambda c, d, k, m, n: m + n),
    ("({l} - {m})", lambda c, d, k, m, n: m - n),
    ("(-{l})", lambda c, d, k, m, n: -m),
    ("({k} * {l})", lambda c, d, k, m, n: k * m),
    ("({l} / {k})", lambda c, d, k, m, n: m / k),
    ("({l} + {c})", lambda c, d, k, m, n: m + c),
    ("abs({l})", lambda c, d, k, m, n: abs(m)),
    ("min({l}, {m})", lambda c, d, k, m, n: min(m, n)),
    ("max({k}, {l}, {m})", lambda c, d, k, m, n: max(k, m, n)),
    ("remainder({l}, {k})", lambda c, d, k, m, n: m - k * math.trunc(m / k)),
    ("piecewise({k}, {c}, {l}, {d}, {m})", lambda c, d, k, m, n: k if c else m if d else n),
]
STEPS = [
    ("({l} < {m})", lambda c, d, k, m, n: m < n),
    ("({l} >= {k})", lambda c, d, k, m, n: m >= k),
    ("floor({l})", lambda c, d, k, m, n: math.floor(m)),
    ("ceil({l})", lambda c, d, k, m, n: math.ceil(m)),
    ("quotient({l}, {k})", lambda c, d, k, m, n: math.trunc(m / k)),
    ("and({l}, {c})", lambda c, d, k, m, n: bool(m and c)),
    ("or({l}, {c})", lambda c, d, k, m, n: bool(m or c)),
    ("xor({l}, {c})", lambda c, d, k, m, n: bool(m) != bool(c)),
]


def formula(source, forms, depth):
    """A formula's text, and its function."""
    k = F(source.choice([-3, -2, 2, 3, 5]), 2)
    if depth == 0 and forms is LINES:
        slope = source.choice([-1, 1, F(1, 3)])
        return f"({slope} * time + {k})", lambda t: slope * t + k
    if depth == 0:
        return f"(time > {k})", lambda t: t > k
    text, combine = source.choice(forms)
    (c, first), (d, second) = (formula(source, STEPS, depth // 2) for _ in range(2))
    (line, third), (m, fourth) = (formula(source, LINES, depth - 1) for _ in range(2))
    text = text.format(c=c, d=d, k=f"({k})", l=line, m=m)
    return text, lambda t: combine(first(t), second(t), k, third(t), fourth(t))


def phases_of(rate, horizon):
    phases, found = Phases(build({"X": 0}, ("-> X", rate))), []
    start = F(0)
    while start is not None and start < horizon:
        found.append(phases.at(Time() + start, (0,), ()))
        start = found[-1].end
    return found


@pytest.mark.parametrize("seed", range(40))
def test_a_rate_is_constant_throughout_each_phase(seed):
    """[INT-2]"""
    text, function = formula(random.Random(seed), STEPS, 1 + seed % 3)
    found = phases_of(f"abs({text})", 4)
    assert found[0].start == 0
    assert all(first.end == second.start for first, second in pairwise(found))
    for phase in found:
        length = (phase.end or phase.start + 20) - phase.start
        [rate] = phase.model.propensities((0,))
        shares = F(1, 1009), F(100, 307), F(200, 307), F(1008, 1009)
        assert [abs(function(phase.start + length * share)) for share in shares] == [rate] * 4


@pytest.mark.parametrize(
    ("rate", "ends"),
    [
        ("floor(time / 2)", [2, 4, 6]),
        ("floor(5.5 - time) > 0", [F(1, 2), F(3, 2), F(5, 2), F(7, 2), F(9, 2), F(11, 2)]),
        ("abs(time - 1) > 2", [1, 3, None]),
        ("max(time, 2) > 3", [2, 3, None]),
        ("min(time, 2) > 3", [2, None]),
        ("piecewise(time - 1, time - 2, 0, time - 3, 0) > 9", [2, 3, 10]),
        ("piecewise(0, 0, 1, 0, time) + time > 4", [2, None]),
        ("abs(time - 0.1) > 0.1", [F(1, 10), F(1, 5), None]),
        ("time / 100 > 0.001", [F(1, 10), None]),
    ],
)
def test_where_phases_end(rate, ends):
    """[INT-2] Each end drops a pair, so a seeded path depends on there being no others."""
    assert [phase.end for phase in phases_of(rate, 5)] == ends


def test_phases_may_be_asked_for_in_any_order():
    phases = Phases(build({"X": 0}, ("-> X", "floor(time)")))
    rates = [phases.at(Time() + F(t), (0,), ()).model.propensities((0,)) for t in (3, 3.5, 1, 4)]
    assert rates == [[3], [3], [1], [4]]


def test_a_phase_is_found_at_once_and_remembered():
    phases = Phases(build({"X": 0, "Y": 0}, ("-> X", "floor(time - Y - X)")))
    phase = phases.at(Time() + F(10**12), (0, 0), ())
    assert (phase.end, phases.timing_species) == (10**12 + 1, [0, 1])
    for later in (0, F(1, 2)):
        assert phases.at(Time() + (10**12 + later), (0, 0), ()) is phase


def test_without_thresholds_there_is_one_phase():
    phases = Phases(build({"X": 0}, ("-> X", 1)))
    phase = phases.at(Time() + F(5), (0,), ())
    assert (phase.start, phase.end, phase.model) == (0, None, phases.model)


@pytest.mark.parametrize(
    ("text", "degree"),
    [
        ("piecewise(1, time, 2, time, 3)", CONSTANT),
        ("piecewise(1, 0, time, 0, 3)", LINEAR),
        ("time * (time > 1) / floor(time)", LINEAR),
        ("time * time", CURVED),
        ("time * time * time", CURVED),
        ("remainder(time, time)", CURVED),
    ],
)
def test_the_form_of_a_formula_in_the_time(text, degree):
    """[INT-2] Only a line needs to be spelt out as a truth value."""
    parsed = parse_formula(text, {"time": TIME})
    assert time_degree(parsed) == degree
    assert as_condition(parsed) == (apply("!=", parsed, 0) if degree == LINEAR else parsed)
