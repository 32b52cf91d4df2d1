"""Floating-point rates against the exact evaluator."""

import itertools
import random
from fractions import Fraction

import numpy as np
import pytest

from ssaref.analysis.domains.estimates import RELATIVE_ERROR, estimate
from ssaref.analysis.rate_tables import rate_table
from ssaref.core.errors import IllPosedError, LimitError
from ssaref.core.model import operators
from ssaref.core.model.expressions import Apply, Count, apply, evaluator
from tests.support import build

OPERATORS = [*operators.FOLDED, *operators.UNARY, *operators.BINARY, *operators.LAZY]
OPERATORS = [name for name in OPERATORS if name not in operators.TRIGONOMETRIC]  # Never estimated.
CONSTANTS = [
    0,
    1,
    2,
    3,
    -1,
    10,
    2**53 + 1,
    *map(Fraction, ["1/3", "0.1", "2.5", "1e300", "1e-300"]),
]


def close(value, exact):
    return abs(Fraction(value) - exact) <= Fraction(RELATIVE_ERROR) * abs(exact)


def random_formula(source, depth, operator=None):
    if operator is None and (depth == 0 or source.random() < 0.2):
        return Count(source.randrange(2)) if source.random() < 0.6 else source.choice(CONSTANTS)
    operator = operator or source.choice(OPERATORS + ["add", "subtract", "multiply", "divide"] * 3)
    if operator == "choose":
        return apply(operator, Count(source.randrange(2)), source.randrange(5))
    count = 1 if operator in operators.UNARY else 2
    if operator in operators.FOLDED or operator in operators.LAZY:
        count = source.choice([2, 3])
    return Apply(operator, tuple(random_formula(source, depth - 1) for _ in range(count)), 0, 0)


@pytest.mark.parametrize("operator", OPERATORS)
def test_an_estimate_is_close_or_declines(operator):
    source = random.Random(operator)
    states = list(itertools.product([-3, 0, 1, 10, 30], [0, 1, 3, 2**53 + 1]))
    settled = 0
    for _ in range(60):
        formula = random_formula(source, source.choice([1, 2, 3]), operator)
        exact = evaluator(formula)
        for state, value in zip(states, estimate(formula, np.array(states).T), strict=True):
            if not np.isnan(value):
                try:
                    assert close(value, exact(state)), (formula, state)
                except LimitError:  # Such as 1^1e300 × ..., which only exact numbers find long.
                    continue
                settled += 1
    assert settled > 300


def test_a_table_matches_the_exact_rates_and_their_zeros():
    """[CME-2]"""
    model = build(
        {"A": 0, "B": 0},
        ("->A", 0.1),
        ("2 A + B -> ", 1e-300),
        ("40 A -> B", 3),
        ("-> B", "abs(0.1 * A - 0.3)"),
        ("-> B", "(A + 1e17) - 1e17"),
        ("-> B", "A^2.5 / (1 + exp(-30 * B))"),
    )
    states = np.array(list(itertools.product([0, 1, 2, 3, 39, 40, 500], [0, 1, 50])))
    table = rate_table(model, states)
    for state, row in zip(states.tolist(), table, strict=True):
        assert all(map(close, row, model.propensities(tuple(state))))
    assert not np.signbit(table).any()
    assert rate_table(model, states[:0]).shape == (0, 6)


@pytest.mark.parametrize(
    ("channel", "count"),
    [(("-> X", "2 - X"), 3), (("-> X", "1 / X"), 0), (("X ->", "1"), 0), (("-> 2 X", 1), 8)],
)
def test_an_ill_posed_state_is_the_usual_error(channel, count):
    model = build({"X": 1}, channel, bounds={"X": [0, 9]})
    with pytest.raises(IllPosedError) as expected:
        model.propensities((count,))
    with pytest.raises(IllPosedError) as found:
        rate_table(model, np.array([[1], [count]]))
    assert str(found.value) == str(expected.value)


@pytest.mark.parametrize("rate", ["1e308 * X", "1e-308 / X", "1e-400 * X"])
def test_a_rate_outside_the_range_of_a_double_is_refused(rate):
    """[CME-2]"""
    model = build({"X": 1}, ("-> X", rate))
    with pytest.raises(LimitError, match="range of a double"):
        rate_table(model, np.array([[5]]))
