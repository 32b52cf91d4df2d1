"""The span of a formula holds its exact value, and what binary64 makes of it in any order."""

import math
import operator
from fractions import Fraction
from functools import reduce

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ssaref.analysis.allowances import Allowances, cancelling_channel
from ssaref.analysis.domains.rounding_intervals import span_of
from ssaref.core.errors import LimitError
from ssaref.core.model.expressions import Apply, Count, apply, evaluator
from ssaref.formats.models.formula_parser import parse_formula
from tests.support import build

BINARY = {
    "add": operator.add,
    "multiply": operator.mul,
    "min": min,
    "max": max,
    "subtract": operator.sub,
    "power": math.pow,
    "<": operator.lt,
    "==": operator.eq,
}
UNARY = {"negate": operator.neg, "abs": abs, "floor": math.floor, "exp": math.exp, "ln": math.log}


def unfolded(name, *operands):
    return Apply(name, operands, 1, 1)


numbers = st.sampled_from([1, 3, 2**26 + 1, *map(Fraction, ("0.1", "0.3", "1/3", "0.5", "1e-9"))])
formulas = st.recursive(
    numbers | st.builds(Count, st.integers(0, 1)),
    lambda parts: st.one_of(
        st.builds(unfolded, st.sampled_from([*BINARY, "divide"]), parts, parts),
        st.builds(unfolded, st.sampled_from(["add", "multiply"]), parts, parts, parts, parts),
        st.builds(unfolded, st.sampled_from(list(UNARY)), parts),
    ),
    max_leaves=10,
)


def in_binary64(formula, state, generator):
    if not isinstance(formula, Apply):
        return float(state[formula.index] if isinstance(formula, Count) else formula)
    values = [in_binary64(operand, state, generator) for operand in formula.operands]
    if formula.operator == "divide":
        return generator.choice([values[0] / values[1], values[0] * (1 / values[1])])
    if formula.operator in UNARY:
        return float(UNARY[formula.operator](*values))
    if formula.operator in ("add", "multiply"):
        generator.shuffle(values)
    return float(reduce(BINARY[formula.operator], values))


@settings(max_examples=600, derandomize=True, deadline=None, database=None)
@given(formulas, st.tuples(st.integers(0, 12), st.integers(-3, 2**30)), st.randoms())
def test_a_span_holds_the_exact_and_the_rounded_value(formula, state, generator):
    """[KIT-3]"""
    try:
        low, high = span_of(formula, state)
        exact = evaluator(formula)(state)
    except (ArithmeticError, LimitError):
        return
    assert low <= exact <= high
    assert low <= in_binary64(formula, state, generator) <= high


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0.25 * X * (X - 1) / 2", 0.75),
        ("0.1 * X * (X - 3)", 0),
        ("(X - 4)^2 + (X - 3)^3 + max(X, 0.5)", 4),
        ("2^52 + X", 2**52 + 3),
    ],
)
def test_a_span_is_a_point_where_nothing_can_round(text, value):
    assert span_of(parse_formula(text, {"X": Count(0)}), (3,)) == (value, value)


@pytest.mark.parametrize("text", ["0.1 * X", "X / 3", "2^53 + X", "X^0.5", "exp(X)", "ln(X)"])
def test_a_span_is_narrow_where_something_can(text):
    low, high = span_of(parse_formula(text, {"X": Count(0)}), (3,))
    assert 0 < high - low < 1e-14 * high


X = Count(0)
ROUNDED = apply("multiply", Fraction(1, 10), X)  # 0.3 exactly, and more than that in binary64
UNSURE = apply("<=", ROUNDED, Fraction(3, 10))


@pytest.mark.parametrize(
    ("formula", "span"),
    [
        (apply("piecewise", 2, UNSURE, 5), (2, 5)),
        (apply("piecewise", 2, apply(">", ROUNDED, 1), 5), (5, 5)),
        (apply("piecewise", 2, apply("or", UNSURE, X), apply("ln", apply("negate", X))), (2, 2)),
        (apply("and", UNSURE, X), (0, 1)),
        (apply("xor", X, X, X), (1, 1)),
        (apply("not", X), (0, 0)),
        (apply("ceil", apply("multiply", 10, ROUNDED)), (3, 4)),
        (apply("factorial", X), (6, 6)),
        (apply("remainder", 8, X), (2, 2)),
        (apply("quotient", 8, X), (2, 2)),
    ],
)
def test_a_condition_that_rounding_can_turn_allows_both_results(formula, span):
    assert span_of(formula, (3,)) == span


@pytest.mark.parametrize(
    "rate", ["1e300 * X^20", "1e-300 / X^20", "1 / (0.1 * X - 0.3 + 1e-30)", "abs(0.1 * X - 0.3)"]
)
def test_there_is_no_allowance_where_rounding_has_no_bound(rate):
    assert Allowances(build({"X": 3}, ("-> X", rate))).at((3,)) is None


@pytest.mark.parametrize(
    ("rates", "is_exact"), [((1, 3), True), ((3, 3), False), ((0.1, 0.9), False)]
)
def test_ties_are_exact_only_where_the_total_is_a_power_of_two(rates, is_exact):
    allowance = Allowances(build({"X": 0}, *(("-> X", rate) for rate in rates))).at((0,))
    assert allowance.is_exact == is_exact
    tie = rates[0] / sum(rates)
    assert allowance.picks(tie) == [1, 2]
    assert allowance.picks(math.nextafter(tie, 0)) == ([1] if is_exact else [1, 2])
    assert allowance.picks(tie * (1 + 1e-14)) == [2]


@pytest.mark.parametrize("degree", [-64, -3, 1, 2, 3, 20, 64, 65])
def test_a_whole_power_may_be_taken_through_its_logarithm(degree):
    """[KIT-3]"""
    for count in (*range(-40, 0), *range(1, 5001, 7), 5000):
        if count > 0 or abs(degree) <= 64:
            low, high = span_of(unfolded("power", X, degree), (count,))
            size = math.exp(degree * math.log(abs(count)))
            assert low <= (-size if count < 0 and degree % 2 else size) <= high
            assert high - low < 1e-11 * size


@pytest.mark.parametrize(
    ("rate", "may_cancel"),
    [
        ("0.3 - 0.1 * X", True),
        ("2 * X * (1 - X / 49)", True),
        ("sqrt(0.3 - 0.1 * X)", True),
        ("ln(0.1 * X)", True),
        ("0.1 * X * (X - 1) / 2", False),
        ("0.1 * (30 - X)", False),
        ("X^2 / (0.3^2 + X^2)", False),
        ("max(0, 0.3 - 0.1 * X)", False),
        ("2 / (1 + 4 * (X / 6 - 1)^2)", False),
        ("(X / 6 - 1)^3", True),
        ("sqrt(0.3 - 0.1 * X)^2", True),
    ],
)
def test_which_rates_can_round_below_zero(rate, may_cancel):
    model = build({"X": 3}, ("X ->", 0.1), ("-> X", rate))
    assert cancelling_channel(model) == (2 if may_cancel else None)


@pytest.mark.parametrize(("count", "channel"), [(2, None), (3, 1)])
def test_a_rate_that_never_changes_is_judged_by_its_one_span(count, channel):
    assert cancelling_channel(build({"A": count, "X": 0}, ("-> X", "0.3 - 0.1 * A"))) == channel
