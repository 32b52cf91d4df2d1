"""The parts of the error bound, each against exact or high-precision values. [ENS-2]"""

import math
import random
from fractions import Fraction

import mpmath
import numba
import numpy as np
import pytest

import ssaref
from ssaref.analysis.domains.doubles import HIGHER_ORDER
from ssaref.core.model.expressions import Count, evaluator
from ssaref.fast.compiler.programs import Program, doubles_around
from ssaref.fast.kernel import elementary, margins
from ssaref.fast.kernel.fine_clock import fine_log
from ssaref.fast.kernel.fine_formulas import refine
from ssaref.fast.kernel.jit import OPTIONS
from ssaref.fast.kernel.pack_intervals import TINY, execute
from ssaref.fast.kernel.packs import LANES, load, store
from ssaref.fast.kernel.plan import INSTRUCTION
from ssaref.formats.models.formula_parser import parse_formula
from tests.ensemble.formulas import FORMS, formula


@numba.njit(**OPTIONS)
def apply_functions(logs, exps):
    for row in range(len(logs)):
        store(logs, row, elementary.log(load(logs, row)))
        store(exps, row, elementary.exp(load(exps, row)))


@numba.njit(**OPTIONS)
def apply_fine_log(highs, lows):
    for row in range(len(highs)):
        high, low = fine_log(load(highs, row))
        store(highs, row, high)
        store(lows, row, low)


@numba.njit(**OPTIONS)
def run_program(instructions, memory, rests):
    execute(instructions, 0, len(instructions), memory)
    refine(instructions, 0, len(instructions), memory, rests)


def test_log_and_exp_keep_within_their_bound():
    """[ENS-2]"""
    generator, size = np.random.default_rng(1), 2048
    nudges = 1 + np.arange(-size // 2, size // 2) * 2.0**-52
    positives = np.concatenate(
        [
            generator.random(size),
            np.exp(generator.uniform(-700, 700, size)),
            *(point * nudges for point in (1, 0.5**0.5, 2**0.5, 0.5)),
        ]
    )
    reals = np.concatenate(
        [
            generator.uniform(-700, 700, 2 * size),
            generator.uniform(-1, 1, size),
            *(
                point * nudges
                for point in (math.log(2) / 2, -math.log(2) / 2, 1009.5 * math.log(2))
            ),
        ]
    )
    logs, exps = positives.copy(), reals.copy()
    apply_functions(logs.reshape(-1, LANES), exps.reshape(-1, LANES))
    with mpmath.workprec(120):
        for function, arguments, results in (
            (mpmath.log, positives, logs),
            (mpmath.exp, reals, exps),
        ):
            for argument, result in zip(arguments.tolist(), results.tolist(), strict=True):
                true = function(argument)
                assert abs(result - true) <= margins.FUNCTION_ERROR * abs(true), argument


def test_the_fine_logarithm_keeps_within_its_bound():
    """[ENS-2]"""
    nudges = 1 + np.arange(-128, 128) * 2.0**-52
    points = [np.random.default_rng(1).random(1024) ** 9, *(x * nudges for x in (1, 0.5**0.5, 0.5))]
    arguments = np.concatenate(points)
    highs, lows = arguments.copy(), arguments.copy()
    apply_fine_log(highs.reshape(-1, LANES), lows.reshape(-1, LANES))
    with mpmath.workprec(200):
        for argument, high, low in zip(arguments, highs, lows, strict=True):
            true = mpmath.log(argument)
            assert abs(true - high - low) <= 200 * margins.UNIT**2 * abs(true), argument


def test_the_constants_that_the_derivation_uses():
    with mpmath.workprec(200):
        unit, ln2 = mpmath.mpf(margins.UNIT), mpmath.log(2)
        assert abs(elementary.LN2 - ln2) < 0.31 * unit * ln2
        assert abs(ln2 - elementary.LN2 - elementary.LN2_REST) < 2.0**-108
        s = (mpmath.sqrt(2) - 1) / (mpmath.sqrt(2) + 1)
        assert s**2 < 0.0295
        terms = len(elementary.ATANH_SERIES)
        assert 0.0295**terms / (2 * terms + 1) / (1 - 0.0295) < 0.23 * unit
        terms = len(elementary.EXP_SERIES)
        assert 0.347**terms / math.factorial(terms) * math.exp(0.347) < 0.06 * unit


def intervals_of(text, states):
    """Each state's exact value, or None if it has none, with its interval and then its ball."""
    expression = parse_formula(text, {"X": Count(0), "Y": Count(1)})
    program = Program(0, [0, 0])
    low, high = program.unscaled(program.compile(expression))
    memory, rests = (np.repeat(x, LANES).reshape(-1, LANES) for x in (program.rows, program.rests))
    memory[:2] = np.resize(states, (LANES, 2)).T
    run_program(np.array(program.instructions, INSTRUCTION), memory, rests)
    for lane, state in enumerate(states):
        try:
            exact = evaluator(expression)(state)
        except (ArithmeticError, ssaref.LimitError):
            exact = None
        yield exact, *memory[[low, high], lane].tolist(), *rests[[low, high], lane].tolist()


@pytest.mark.parametrize("form", FORMS)
def test_an_interval_holds_the_exact_value_or_is_unknown(form):
    """[ENS-2]"""
    generator, known = random.Random(form), 0
    counts = (*range(-3, 11), 0, 1, 30, 171, 800, -800, 10**5, 2**52)
    for trial in range(60):
        text = formula(generator, ("X", "Y"), 1 + trial % 3, form)
        states = [tuple(generator.choices(counts, k=2)) for _ in range(8)]
        try:
            results = list(intervals_of(text, states))
        except ssaref.LimitError:  # A constant that is too large to read.
            continue
        for state, (exact, low, high, offset, radius) in zip(states, results, strict=True):
            if not (math.isnan(low) and math.isnan(high)):
                assert exact is not None, (text, state)
                assert low <= exact <= high, (text, state)
                known += 1
                if radius < (high - low) * HIGHER_ORDER:
                    error = abs(Fraction(low) + Fraction(offset) - exact)
                    assert error <= radius + TINY, (text, state)  # As the kernel reads a ball.
    assert known > 60


@pytest.mark.parametrize(
    "text",
    [
        "0.1 * X - 0.3 * Y",
        "1 - X / 30",
        "3 * X - 0.1 * X * X",
        "X / 3 - Y",
        "max(0, 0.7 * Y - 0.3 * X)",
        "0.1 * X > 3",
        "Y / (X + 70) > 0.1",
        "floor(0.1 * X) - 3",
        "remainder(X, 0.3)",
        "ln(X - 29)",
        "pow(X - 30, 2.5)",
        "piecewise(1 / (X - 30), X != 30, 0)",
    ],
)
def test_common_cancellations_are_a_certain_zero(text):
    assert next(intervals_of(text, [(30, 10)]))[:3] == (0, 0, 0)


@pytest.mark.parametrize(
    "text",
    [
        "X / (0.37 + X) - Y / 1e9",
        "1 / (1 + pow(X / 10.3, 2.5))",
        "exp(-X / 15) + ln(Y + 0.1) + sqrt(X)",
        "min(X / (Y + 7), 0.3 / Y) + max(1 / X, 1 / Y)",
        "piecewise(X / (Y + 3), X > 20, -(1 / X - 1.1))",
    ],
)
def test_the_balls_of_usual_formulas_are_fine_enough(text):
    """[ENS-2]"""
    for exact, low, _, offset, radius in intervals_of(text, [(7, 11), (30, 10), (991, 10**4)]):
        assert abs(Fraction(low) + Fraction(offset) - exact) <= radius < margins.FINE_RADIUS * exact


def test_numbers_outside_the_doubles_are_enclosed():
    assert doubles_around(Fraction(1, 10**400)) == (0, 5e-324)
    assert doubles_around(10**400) == (1.7976931348623157e308, math.inf)
    assert doubles_around(2**53 + 1) == (2**53, 2**53 + 2)
