"""Operators at the edges of their domains, and each limit on size at its very boundary."""

import operator
from fractions import Fraction as F
from itertools import product
from math import comb

import pytest

import ssaref
from ssaref.core.model import Channel, Model, Species
from ssaref.core.model.expressions import Count, apply, evaluator, terms_in
from ssaref.core.model.operators import BINARY, FOLDED
from ssaref.core.model.polynomials import linear_form
from tests.support import build

X, Y = Count(0), Count(1)
LARGEST = 2**131072 - 1


def at_a_state(name, *values):
    """An operator on values that a state supplies, so that nothing is evaluated in advance."""
    return evaluator(apply(name, *map(Count, range(len(values)))))(values)


TRUTHS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "and": lambda x, y: x * y != 0,
    "or": lambda x, y: x + y != 0,
    "xor": lambda x, y: (x != 0) + (y != 0) == 1,
}


@pytest.mark.parametrize("name", TRUTHS)
def test_truth_tables(name):
    """[IN-8]"""
    for x, y in product((0, 1, 2), repeat=2):
        assert at_a_state(name, x, y) == TRUTHS[name](x, y)


def test_a_piecewise_formula_ends_in_its_default():
    """[IN-8]"""
    assert at_a_state("piecewise", 5, 0, 6, 0, 7) == 7


def test_the_tables_of_operators_are_whole():
    """Other interpreters of formulas read these entries, which `evaluator` does not."""
    assert (FOLDED["multiply"](2, 3), BINARY["choose"](5, 2)) == (6, 10)


@pytest.mark.parametrize(
    ("name", "values", "cause"),
    [
        ("factorial", [-1], "the factorial of"),
        ("factorial", [F(1, 2)], "the factorial of"),
        ("log", [2, 1], "base 1"),
        ("log", [2, 0], "not positive"),
        ("power", [-1, F(1, 2)], "a fractional power"),
    ],
)
def test_undefined_values(name, values, cause):
    """[IN-8]"""
    with pytest.raises(ArithmeticError, match=cause):
        at_a_state(name, *values)


def test_whole_values_are_ints():
    """They are several times quicker to compute with than Fractions."""
    cases = [("power", 3, 2), ("power", 3, 0), ("exp", 0), ("factorial", 0), ("multiply", 2, 3)]
    values = [at_a_state(*case) for case in cases]
    values += [evaluator(apply("divide", X, 2))((0,)), apply("divide", 4, 2), evaluator(F(3))(())]
    assert [(value, type(value)) for value in values] == [
        (n, int) for n in (9, 1, 1, 1, 6, 0, 2, 3)
    ]


@pytest.mark.parametrize(
    ("name", "within", "past"),
    [
        ("add", [LARGEST, 0], [LARGEST, 1]),
        ("divide", [1, LARGEST], [F(1, 2), LARGEST]),
        ("multiply", [LARGEST, 1], [LARGEST, 2]),
        ("power", [2, 131071], [2, 10**12]),
        ("power", [2, -131071], [2, -(10**12)]),
        ("power", [3, 82697], [3, 82698]),
        ("power", [3, F(-131073, 2)], [3, F(-131075, 2)]),
        ("exp", [87381], [87382]),
        ("exp", [-87381], [-87382]),
        ("factorial", [10944], [10945]),
        ("factorial", [0], [10**6]),
    ],
    ids=range(11),
)
def test_the_limit_on_a_value(name, within, past):
    """[EXACT-5]"""
    assert at_a_state(name, *within) > 0
    with pytest.raises(ssaref.LimitError, match="131072 bits"):
        at_a_state(name, *past)


def test_a_power_is_checked_outside_a_formula_too():
    """[EXACT-5]"""
    with pytest.raises(ssaref.LimitError):
        BINARY["power"](3, 82698)


@pytest.mark.parametrize("name", ["multiply", "divide"])
def test_the_limit_on_a_product_of_constants(name):
    """Even where the product is 0. [EXACT-5]"""
    with pytest.raises(ssaref.LimitError):
        evaluator(apply(name, apply(name, X, LARGEST), LARGEST))


def test_the_limit_on_the_ways_to_pick():
    """[EXACT-5] [IN-9]"""
    assert evaluator(apply("choose", X, 10**9 - 2))((10**9,)) == comb(10**9, 2)
    assert evaluator(apply("choose", X, 1))((2 * LARGEST,)) == 2 * LARGEST
    with pytest.raises(ssaref.LimitError):
        evaluator(apply("choose", X, 200))((2**1000,))


def test_the_limits_on_a_formula():
    """[EXACT-5]"""
    deep = X
    for _ in range(100):
        deep = apply("add", deep, apply("abs", X) if deep != X else 1)
    with pytest.raises(ssaref.LimitError, match="100 levels"):
        apply("add", deep, apply("abs", X))
    third = apply("add", *[X] * 33_332)
    assert terms_in(apply("add", third, third, third)) == 100_000
    with pytest.raises(ssaref.LimitError, match="100000 terms"):
        apply("add", third, third, third, X)


def test_the_limit_on_a_model():
    """A part that is used twice counts twice. [EXACT-5]"""
    assert terms_in(X) == 1
    large = apply("add", *[apply("add", *[X] * 99)] * 499, *[X] * 99)
    variables = tuple((f"v{k}", large) for k in range(40))
    assert len(Model((), (), variables).variables) == 40
    Model((), (Channel("", (), (), apply("add", *[X] * 19)),), variables)  # It brings 20 more.
    with pytest.raises(ssaref.LimitError, match="2000020 terms"):
        Model((), (Channel("", (), (), apply("add", *[X] * 20)),), variables)


@pytest.mark.parametrize("name", ["add", "multiply", "min", "max"])
def test_an_operator_of_many_operands_given_one_is_that_operand(name):
    assert apply(name, X) == X


def test_a_formula_prints_without_its_sizes():
    assert repr(apply("abs", X)) == "Apply(operator='abs', operands=(Count(index=0),))"


def test_variables():
    species = tuple(Species(f"X{k}", 0) for k in range(9))
    model = Model(species, (), (("ratio", apply("divide", X, Y)), ("tower", apply("exp", Y))))
    assert model.variable_values((3, *[0] * 8)) == [None, 1]
    with pytest.raises(ssaref.LimitError, match=r"tower is refused: .* \(X1=99999, 8 other"):
        model.variable_values((3, *[99999] * 8))


@pytest.mark.parametrize(
    ("reaction", "rate", "error", "kind"),
    [
        ("->", "1 / X", ssaref.IllPosedError, "undefined-rate"),
        ("->", "X - 1", ssaref.IllPosedError, "negative-rate"),
        ("X ->", "1", ssaref.IllPosedError, "leaves-bounds"),
        ("->", "9^9^(X + 9)", ssaref.LimitError, "too-large"),
    ],
)
def test_an_error_carries_its_kind(reaction, rate, error, kind):
    with pytest.raises(error) as raised:
        build({"X": 0}, (reaction, rate)).propensities((0,))
    assert raised.value.args[0].kind == kind
    assert str(raised.value).endswith("(X=0)" if kind == "too-large" else "`ssaref convert`")


def test_a_message_is_about_the_channel_at_fault():
    channels = [Channel(f"c{k}", (), ((k, 1),), 1 - k) for k in range(4)]
    model = Model(tuple(Species(f"X{k}", 0) for k in range(9)), tuple(channels))
    with pytest.raises(ssaref.IllPosedError, match=r"channel 3 \(c2\) .* \(X2=0, 8 other"):
        model.propensities(model.initial)


def test_a_change_is_in_order_of_species():
    """[IN-2]"""
    assert Channel("", ((0, 1), (1, 1)), ((1, 1), (2, 1)), 1).change == ((0, -1), (2, 1))


def test_the_ways_of_a_negative_count_are_an_error():
    """[IN-9]"""
    model = build({"X": -1}, ("->", 1), ("X ->", "X * X"), bounds={"X": "[-inf, inf]"})
    with pytest.raises(ssaref.IllPosedError, match="channel 2 needs the number") as raised:
        model.ways((-1,))
    assert raised.value.args[0].kind == "undefined-rate"


def test_how_bounds_and_states_print():
    bounds = [Species("X", 0), Species("X", 0, None, 5)]
    assert [species.bounds_text() for species in bounds] == ["[0, inf]", "[-inf, 5]"]
    eight, nine = (build({f"X{k}": 0 for k in range(size)}) for size in (8, 9))
    assert eight.state_text(eight.initial, [0]).count("=") == 8
    assert nine.state_text(nine.initial).count("=") == 9


@pytest.mark.parametrize(
    ("formula", "terms"),
    [
        (
            apply("subtract", apply("multiply", 2, X), apply("add", Y, 3)),
            {(0,): 2, (1,): -1, (): -3},
        ),
        (apply("add", X, apply("multiply", X, Y)), None),
        (apply("abs", X), None),
    ],
)
def test_a_weighted_sum_of_counts(formula, terms):
    assert linear_form(formula) == terms


def test_how_a_species_is_shown_is_no_part_of_the_model():
    bare = Species("X", 1)
    assert (bare.label, bare.compartment, bare.size) == ("", "", 1)
    assert bare == Species("X", 1, label="Ex", compartment="cell", size=4)
