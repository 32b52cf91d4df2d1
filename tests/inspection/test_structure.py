"""The facts that are found from how a model is built, and the walk over a formula."""

import pickle
from fractions import Fraction

import pytest

from ssaref.analysis.interpreter import Domain, interpret
from ssaref.analysis.structure import as_product, bound_guards, constant_rate_part
from ssaref.core.errors import IllPosedError
from ssaref.core.model.expressions import Count, apply
from tests.support import build


@pytest.mark.parametrize(
    ("channel", "product"),
    [
        (("2 X + Y ->", 3), (Fraction(3, 2), [(0, 0), (0, 1), (1, 0)])),
        (("X ->", "X * (X - 1) / 4"), (Fraction(1, 4), [(0, 0), (0, 1)])),
        (("X ->", "(3 * X)^2"), (9, [(0, 0), (0, 0)])),
        (("X ->", "X^5 * Y^4"), None),
        (("X ->", "X / Y"), None),
        (("Z ->", 1), None),  # Z may be negative, where its ways are undefined.
    ],
)
def test_a_product_is_recognised(channel, product):
    model = build({"X": 1, "Y": 1, "Z": 1}, channel, bounds={"Z": [-1, 9]})
    assert as_product(model, model.channels[0].propensity) == product


def test_a_guard_marks_the_counts_from_which_a_jump_leaves_the_bounds():
    model = build({"X": 5, "Y": 0, "Z": 0}, ("2 X -> 3 Y + Z", 1), bounds={"Y": [0, 9]})
    # It leaves if X < 2, or if Y > 6.
    assert bound_guards(model, model.channels[0]) == [(0, -1, -2), (1, 1, 6)]


def test_rates_are_constant_only_if_nothing_read_or_bounded_moves():
    model = build({"X": 0, "Y": 0}, ("-> X", 2), ("Y ->", 1))
    assert constant_rate_part(model, (0, 0)).channels == model.channels[:1]
    assert constant_rate_part(model, (0, 1)) is None
    assert constant_rate_part(build({"X": 0}, ("-> X", 2), bounds={"X": [0, 9]}), (0,)) is None


@pytest.mark.parametrize(
    ("conditions", "otherwise", "pieces"),
    [
        ((False, True), [30], [20]),
        ((None, False), [30], [10, 30]),
        ((None, True), [], [10, 20]),
        ((None, False), [], []),
    ],
)
def test_a_domain_gets_only_the_pieces_that_may_be_chosen(conditions, otherwise, pieces):
    formula = apply("piecewise", 10, Count(0), 20, Count(1), *otherwise)
    domain = Domain(int, lambda _, operands: list(operands), lambda condition: condition)
    assert interpret(formula, domain, conditions.__getitem__) == pieces


def test_an_error_carries_the_problem_as_data_even_between_processes():
    with pytest.raises(IllPosedError) as caught:
        build({"X": 3}, ("-> X", "2 - X")).propensities((3,))
    error = pickle.loads(pickle.dumps(caught.value))
    problem = error.args[0]
    assert (problem.kind, problem.number, problem.state) == ("negative-rate", 1, (3,))
    assert problem.text == "has the negative propensity -1"
    assert str(error) == str(caught.value)
