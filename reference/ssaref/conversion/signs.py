"""The signs that a scheme's formulas can have, at any counts."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import reduce

from ssaref.conversion.products import Product
from ssaref.conversion.scheme import Scheme, names_read
from ssaref.core.errors import LimitError
from ssaref.core.exact.rationals import Rational
from ssaref.core.model.expressions import TIME, Apply, Count, Expression, Symbol, apply
from ssaref.core.model.operators import COMPARISONS
from ssaref.core.model.polynomials import linear_form
from ssaref.formats.models.rewriting import rewritten

SignSet = frozenset[int]
ZERO, POSITIVE, NEGATIVE = frozenset([0]), frozenset([1]), frozenset([-1])
NOT_NEGATIVE, NOT_POSITIVE, ANY = ZERO | POSITIVE, ZERO | NEGATIVE, ZERO | POSITIVE | NEGATIVE
# What is known of a value: the number itself, or only its possible signs.
Known = Rational | SignSet

MAX_COUNTS_TRIED = 20
_SIGN_KEEPING = ("sinh", "tanh", "arcsin", "arctan", "arcsinh", "arctanh")


class Signs:
    """A divisor is taken not to be 0. Parameters have their values in the scheme.

    A constant that is 0 counts as 0 or more, so that what is proved survives switching it on.
    """

    def __init__(self, scheme: Scheme) -> None:
        self.quantities, self.initial = scheme.quantities, scheme.initial_values()
        changing, self.counts = scheme.changing(), scheme.reacting()
        self.places = {name: Count(index) for index, name in enumerate(sorted(changing))}
        self.without_rules = scheme.expansion(lambda name: self.quantities[name].has_rule)
        self._known: dict[str, Known] = {TIME.name: NOT_NEGATIVE}
        for name in changing - {TIME.name}:
            self._known[name] = _signs(self.initial[name])
        for name in self.counts:
            low = self.quantities[name].low
            self._known[name] = ANY if low is None or low < 0 else NOT_NEGATIVE
        self._widen([x for x in scheme.assignments() if x[0] not in self.counts])

    def _widen(self, assignments: list[tuple[str, Expression]]) -> None:
        """Add the signs that interventions give, until they give no more."""
        before = None
        while before != (before := dict(self._known)):
            for name, formula in assignments:
                self._known[name] = _signs(self._known[name]) | self.of(formula)

    def rule_of(self, name: str) -> Expression | None:
        quantity = self.quantities.get(name)
        return quantity.formula if quantity and quantity.has_rule else None

    def changing_in(self, formula: Expression) -> list[str]:
        return [name for name in names_read(self.without_rules(formula)) if name in self.places]

    def in_numbers(self, formula: Expression) -> Expression:
        """A formula with the constants' values, and with a `Count` for each name that changes."""

        def meaning(symbol: Count | Symbol) -> Expression:
            assert isinstance(symbol, Symbol)
            return self.places.get(symbol.name) or self.initial[symbol.name]

        return rewritten(self.without_rules(formula), meaning)

    def of(self, formula: Expression, given: Mapping[str, Known] | None = None) -> SignSet:
        """The signs that a formula can have. `given` says more about some of its names."""
        return _signs(self._value(self.without_rules(formula), given or {}))

    def is_never_negative(self, formula: Expression) -> bool:
        """This also sees through falling factorials, such as X(X − 1)."""
        if self.of(formula) <= NOT_NEGATIVE:
            return True
        rest = Product().include(formula, 1, self.rule_of)
        for factor in list(rest.powers):
            if -1 in self.of(factor) and (root := self._whole_root(factor)):
                name, count = root
                if all(self.of(formula, {name: n}) <= NOT_NEGATIVE for n in range(count)):
                    del rest.powers[factor]
        return self.of(rest.formula()) <= NOT_NEGATIVE

    def _whole_root(self, factor: Expression) -> tuple[str, int] | None:
        """X and n, if a factor is a positive multiple of X − n and X is a count."""
        names, terms = self.changing_in(factor), linear_form(self.in_numbers(factor))
        if len(names) != 1 or not terms or not self._is_count(names[0]):
            return None
        slope, level = terms.get((self.places[names[0]].index,), 0), -terms.get((), 0)
        is_small = 0 < level <= MAX_COUNTS_TRIED * slope
        return (names[0], level // slope) if is_small and level % slope == 0 else None

    def _is_count(self, name: str) -> bool:
        return name in self.counts and self._known[name] == NOT_NEGATIVE

    def _value(self, formula: Expression, given: Mapping[str, Known]) -> Known:
        if isinstance(formula, Rational):
            return formula
        if isinstance(formula, Symbol) and formula.name in self._known:
            return given.get(formula.name, self._known[formula.name])
        if not any(name in self._known for name in names_read(formula)):
            constant = self.in_numbers(formula)
            return (constant or NOT_NEGATIVE) if isinstance(constant, Rational) else ANY
        assert isinstance(formula, Apply)
        values = [self._value(operand, given) for operand in formula.operands]
        if len(numbers := [x for x in values if isinstance(x, Rational)]) == len(values):
            with suppress(LimitError):
                if isinstance(value := apply(formula.operator, *numbers), Rational):
                    return value
        signs = _operate(formula.operator, values)
        return 0 if signs == ZERO else signs


def _signs(value: Known) -> SignSet:
    return value if isinstance(value, frozenset) else frozenset([(value > 0) - (value < 0)])


def _operate(operator: str, values: list[Known]) -> SignSet:
    signs = list(map(_signs, values))
    first, last = signs[0], signs[-1]
    match operator:
        case "add":
            return reduce(_sum, signs)
        case "subtract":
            return _sum(first, _product(last, NEGATIVE))
        case "negate":
            return _product(first, NEGATIVE)
        case "multiply":
            return reduce(_product, signs)
        case "divide":
            return _product(first, last - ZERO or POSITIVE)
        case "min" | "max":
            return reduce(lambda a, b: _pairs(min if operator == "min" else max, a, b), signs)
        case "abs":
            return frozenset(map(abs, first))
        case "power":
            return _power(first, values[1])
        case "exp" | "cosh" | "sech" | "factorial":
            return POSITIVE
        case "floor" | "ceil":
            return first | ZERO
        case "piecewise":
            return _pieces(signs)
        case "not" | "and" | "or" | "xor":
            return NOT_NEGATIVE
    if operator in COMPARISONS:
        difference = _sum(first, _product(last, NEGATIVE))
        return frozenset(int(apply(operator, sign, 0) == 1) for sign in difference)
    return first if operator in _SIGN_KEEPING else ANY


def _pairs(function: Callable[[int, int], int], first: SignSet, second: Iterable[int]) -> SignSet:
    return frozenset(function(a, b) for b in second for a in first)


def _product(first: SignSet, second: SignSet) -> SignSet:
    return _pairs(int.__mul__, first, second)


def _sum(first: SignSet, second: SignSet) -> SignSet:
    return ANY if -1 in _product(first, second) else _pairs(lambda a, b: a or b, first, second)


def _power(base: SignSet, exponent: Known) -> SignSet:
    """A negative base is taken to have a whole exponent, or else to have been raised to 0."""
    signs = base & POSITIVE
    if 0 in base:
        signs |= _pairs(lambda _, sign: int(sign <= 0), ZERO, _signs(exponent))
    if -1 in base:
        if not isinstance(exponent, Rational):
            return ANY
        signs |= ZERO if exponent.denominator > 1 else NEGATIVE if exponent % 2 else POSITIVE
    return signs


def _pieces(operands: list[SignSet]) -> SignSet:
    signs = frozenset[int]()
    for value, condition in zip(operands[::2], [*operands[1::2], POSITIVE], strict=False):
        signs |= value if condition != ZERO else frozenset()
        if 0 not in condition:
            break
    return signs or ANY
