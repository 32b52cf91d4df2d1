"""Formulas in the counts of a state, as trees, and their exact evaluation."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from operator import itemgetter

from ssaref.core.errors import InputError, LimitError
from ssaref.core.exact.rationals import Rational, rounded_text, simplest, sized
from ssaref.core.model.operators import BINARY, FOLDED, LAZY, UNARY, choose

MAX_DEPTH = 100
MAX_TERMS = 100_000


@dataclass(frozen=True, slots=True)
class Count:
    """The count of the species at this index of the state."""

    index: int


@dataclass(frozen=True, slots=True)
class Symbol:
    """The time, or a parameter that an intervention assigns. `substitute` gives it a value."""

    name: str


TIME = Symbol("the time")  # No name in a model has a space.
_NO_SYMBOLS: frozenset[Symbol] = frozenset()


@dataclass(frozen=True, slots=True)
class Apply:
    """An operator on its operands. Build one with `apply`."""

    operator: str
    operands: tuple[Expression, ...]
    depth: int = field(compare=False, repr=False)
    terms: int = field(compare=False, repr=False)
    symbols: frozenset[Symbol] = field(default=_NO_SYMBOLS, compare=False, repr=False)


Expression = int | Fraction | Count | Symbol | Apply
Evaluator = Callable[[Sequence[Rational]], Rational]


def apply(operator: str, *operands: Expression) -> Expression:
    """Build a formula and check its size. A constant is evaluated now. [implements EXACT-5]"""
    if len(operands) == 1 and operator in ("add", "multiply", "min", "max"):
        return operands[0]
    depth, terms, symbols, is_constant = 1, 1 + len(operands), _NO_SYMBOLS, True
    for operand in operands:
        if type(operand) is Apply:
            depth, terms = max(depth, operand.depth + 1), terms + operand.terms - 1
            symbols = symbols | operand.symbols if operand.symbols else symbols
        elif type(operand) is Symbol:
            symbols |= {operand}
        is_constant = is_constant and type(operand) not in (Apply, Count, Symbol)
    if depth > MAX_DEPTH:
        raise LimitError(f"a formula is nested deeper than the limit of {MAX_DEPTH} levels")
    if terms > MAX_TERMS:
        raise LimitError(f"a formula, written out in full, passes the limit of {MAX_TERMS} terms")
    formula = Apply(operator, operands, depth, terms, symbols)
    if not is_constant:
        return formula
    try:
        return simplest(evaluator(formula)(()))
    except ArithmeticError:
        return formula  # Not an error yet: a piecewise formula may never use this part.


def terms_in(formula: Expression) -> int:
    """The number of nodes in a formula. A part that is used twice counts twice."""
    return formula.terms if isinstance(formula, Apply) else 1


def species_in(formula: Expression) -> set[int]:
    """The indices of the species that a formula reads."""
    if isinstance(formula, Apply):
        return set().union(*map(species_in, formula.operands))
    return {formula.index} if isinstance(formula, Count) else set()


def symbols_in(formula: Expression) -> frozenset[Symbol]:
    """The symbols that a formula reads."""
    if isinstance(formula, Apply):
        return formula.symbols
    return frozenset([formula]) if isinstance(formula, Symbol) else _NO_SYMBOLS


def read_by(*formulas: Expression) -> set[Count | Symbol]:
    """The counts, parameters and time that some formulas read."""
    read: set[Count | Symbol] = {Count(index) for each in formulas for index in species_in(each)}
    return read.union(*map(symbols_in, formulas))


def substitute(formula: Expression, meanings: Mapping[Symbol, Expression]) -> Expression:
    """The formula with each symbol replaced by its meaning."""
    if isinstance(formula, Apply) and formula.symbols:
        return apply(formula.operator, *(substitute(part, meanings) for part in formula.operands))
    return meanings[formula] if isinstance(formula, Symbol) else formula


def evaluator(formula: Expression) -> Evaluator:
    """A function from a state to the formula's exact value there. [implements IN-8]"""
    if isinstance(formula, Count):
        return itemgetter(formula.index)
    assert not isinstance(formula, Symbol)
    if not isinstance(formula, Apply):
        constant = simplest(formula)
        return lambda state: constant
    operator, operands = formula.operator, formula.operands
    if operator == "choose":
        count, amount = evaluator(operands[0]), constant_value(operands[1])
        return lambda state: choose(count(state), amount)
    if operator in LAZY:
        return _lazy(operator, [evaluator(operand) for operand in operands])
    if operator in UNARY:
        function, operand = UNARY[operator], evaluator(operands[0])
        return lambda state: function(operand(state))
    if operator == "multiply" or _is_scaled(formula):
        constant, factors = split_product(formula)
        return _product(constant, [evaluator(factor) for factor in factors])
    indices = [operand.index for operand in operands if isinstance(operand, Count)]
    if operator == "add" and len(indices) == len(operands):  # A group may have thousands.
        counts = itemgetter(*indices)
        return lambda state: sized(sum(counts(state)))
    combine = FOLDED[operator] if operator in FOLDED else BINARY[operator]
    return _fold(combine, [evaluator(operand) for operand in operands])


def _is_scaled(formula: Apply) -> bool:
    """Whether a formula is a division by a constant other than 0."""
    divisor = formula.operands[-1]
    return formula.operator == "divide" and isinstance(divisor, int | Fraction) and divisor != 0


def split_product(formula: Expression) -> tuple[Rational, list[Expression]]:
    """A product as one constant and its other factors. Exact products allow any order."""
    if not isinstance(formula, Apply):
        return (1, [formula]) if isinstance(formula, Count | Symbol) else (formula, [])
    if _is_scaled(formula):
        (constant, parts), (divisor, _) = map(split_product, formula.operands)
        return sized(Fraction(constant, divisor)), parts
    if formula.operator != "multiply":
        return 1, [formula]
    constant, parts = 1, []
    for factor, more in map(split_product, formula.operands):
        if factor != 1:  # Multiplying a Fraction is slow, even by 1.
            constant = sized(factor if constant == 1 else constant * factor)
        parts += more
    return constant, parts


def _product(constant: Rational, parts: list[Evaluator]) -> Evaluator:
    """Most rates are products. Dividing last keeps the work in ints, which are much quicker."""
    numerator, denominator = constant.as_integer_ratio()

    def evaluate(state: Sequence[Rational]) -> Rational:
        value: Rational = numerator
        for part in parts:
            value = sized(value * part(state))
        return Fraction(value, denominator) if value and denominator > 1 else value

    return evaluate


def _fold(combine: Callable[[Rational, Rational], Rational], parts: list[Evaluator]) -> Evaluator:
    first, *others = parts

    def evaluate(state: Sequence[Rational]) -> Rational:
        value = first(state)
        for other in others:
            value = sized(combine(value, other(state)))
        return value

    return evaluate


def _lazy(operator: str, parts: list[Evaluator]) -> Evaluator:
    if operator != "piecewise":
        test = all if operator == "and" else any
        return lambda state: int(test(part(state) for part in parts))

    def evaluate(state: Sequence[Rational]) -> Rational:
        for value, condition in zip(parts[::2], parts[1::2], strict=False):
            if condition(state):
                return value(state)
        if len(parts) % 2 == 0:
            raise ArithmeticError("no piece of a piecewise formula applies")
        return parts[-1](state)

    return evaluate


def constant_value(formula: Expression) -> Rational:
    """The value of a formula that must read no species and no symbol."""
    if type(formula) is int:  # Readers ask this of every amount, so the usual case comes first.
        return formula
    if species_in(formula):
        raise InputError("must be a constant, but depends on a species")
    if symbols := symbols_in(formula):
        changing = min(symbol.name for symbol in symbols)
        raise InputError(f"must be a constant, but depends on {changing}, which changes in a run")
    try:
        return evaluator(formula)(())
    except ArithmeticError as error:
        raise InputError(f"is undefined: {error}") from None


def whole_value(formula: Expression) -> int:
    """The value of a formula that must be a whole constant, such as a count. [implements IN-10]"""
    value = constant_value(formula)
    if value.denominator > 1:
        raise InputError(f"is {rounded_text(value)}; fractional counts are not supported")
    return int(value)
