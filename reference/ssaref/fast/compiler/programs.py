"""Translating a formula into interval instructions. They are data: no code is generated.

Constants are kept out of the intervals, as an exact scale, for as long as they can be. So
0.1 X − 0.3 Y becomes (X − 3 Y)/10, which binary64 computes exactly, and cancels to a certain 0.
"""

import math
import sys
from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from ssaref.analysis.domains.sizes import Sizes
from ssaref.core.exact.rationals import Rational
from ssaref.core.model.expressions import Apply, Count, Expression
from ssaref.fast.kernel.pack_intervals import Operation

Rows = tuple[int, int]  # Where the sheet keeps the two ends of an interval.


class Value(NamedTuple):
    """An exact scale, which is not 0, times an interval."""

    scale: Fraction
    rows: Rows


def enclose(number: Rational) -> tuple[float, float]:
    """The nearest doubles on each side of a number, or the number twice if it is a double."""
    largest = int(sys.float_info.max)
    near = float(max(-largest, min(number, largest)))
    low = near if near <= number else math.nextafter(near, -math.inf)
    return low, near if near >= number else math.nextafter(near, math.inf)


class Program:
    """Instructions, and the rows of the sheet that they use."""

    def __init__(self, first_count: int, bases: Sequence[int]) -> None:
        self.first_count, self.bases = first_count, bases
        self.rows = [0.0] * (first_count + len(bases))  # What each row holds at the start.
        self.instructions: list[tuple[int, ...]] = []
        self._constants: dict[float, int] = {}
        self._results: dict[tuple[int, ...], Rows] = {}
        self._ratios: dict[Rows, tuple[Rows, Rows]] = {}  # The two sides of each division.
        self.one = Value(Fraction(1), self._constant(1))
        self.zero = Value(Fraction(1), self._constant(0))

    def reserve(self, count: int) -> int:
        """The first of so many new rows."""
        self.rows += [0.0] * count
        return len(self.rows) - count

    def forget_results(self) -> None:
        """Start instructions that must not rely on the earlier ones having run."""
        self._results.clear()

    def undefined(self) -> Value:
        return self._on(Operation.PROVIDED, self.one, _times(self.one, -1))

    def value(self, formula: Expression, sizes: Sizes) -> Value:
        """A formula's exact value, or NaN where the exact engine might object. [implements IN-8]"""
        if isinstance(formula, Count):
            row, base = self.first_count + formula.index, self.bases[formula.index]
            offset = Value(Fraction(1), (row, row))
            return self._sum(offset, self._number(base)) if base else offset
        if not isinstance(formula, Apply):
            return self._number(formula)
        parts = [self.value(operand, sizes) for operand in formula.operands]
        match formula.operator, formula.operands[-1]:
            case "choose", int() as amount:
                return self._choose(parts[0], amount)
            case "power", int() as degree:
                return self._whole_power(parts[0], degree)
            case "power", Fraction():
                return self._on(Operation.POWER, *parts)
            case "power", _:
                room = self._difference(self._number(sizes.reach(formula)), self._abs(parts[1]))
                return self._provided(self._on(Operation.POWER, *parts), room)
            case "exp", _:
                return self._on(Operation.EXP, parts[0], self._number(sizes.reach(formula)))
        return self._applied(formula.operator, parts)

    def _applied(self, operator: str, parts: list[Value]) -> Value:
        first, last = parts[0], parts[-1]
        match operator:
            case "add":
                return self._sum(*parts)
            case "subtract":
                return self._difference(first, last)
            case "negate":
                return _times(first, -1)
            case "multiply":
                return reduce(self._product, parts)
            case "divide":
                return self._ratio(first, last)
            case "min" | "max":
                return self._fold(Operation[operator.upper()], parts)
            case "abs":
                return self._abs(first)
            case "floor":
                return self._floor(first)
            case "ceil":
                return _times(self._floor(_times(first, -1)), -1)
            case "quotient":
                return self._quotient(first, last)
            case "remainder":
                return self._difference(first, self._product(last, self._quotient(first, last)))
            case "factorial":
                return self._on(Operation.FACTORIAL, first)
            case "ln":
                return self._on(Operation.LN, first)
            case "log":
                return self._ratio(self._on(Operation.LN, first), self._on(Operation.LN, last))
            case "piecewise":
                rest = last if len(parts) % 2 else self.undefined()
                for index in reversed(range(1, len(parts), 2)):
                    rest = self._choice(self._truth(parts[index]), parts[index - 1], rest)
                return rest
        return self._condition(operator, parts)

    def _condition(self, operator: str, parts: list[Value]) -> Value:
        match operator:
            case ">" | "<":
                larger, smaller = parts if operator == ">" else parts[::-1]
                return self._positive(self._difference(larger, smaller))
            case "!=":
                return self._truth(self._difference(*parts))
            case "<=" | ">=" | "==":
                opposite = {"<=": ">", ">=": "<", "==": "!="}[operator]
                return self._not(self._condition(opposite, parts))
            case "not":
                return self._not(self._truth(parts[0]))
            case "and":
                return reduce(lambda a, b: self._choice(a, b, self.zero), map(self._truth, parts))
            case "or":
                return reduce(lambda a, b: self._choice(a, self.one, b), map(self._truth, parts))
            case "xor":
                truths = map(self._truth, parts)
                return reduce(lambda a, b: self._truth(self._difference(a, b)), truths)
        return self.undefined()  # An operator that only the exact engine knows.

    def unscaled(self, value: Value) -> Rows:
        """The value with its scale multiplied in."""
        if value.scale == 1:
            return value.rows
        if value.rows == self.one.rows:
            return self._constant(value.scale)
        if value.scale < 0:  # Products are quickest where no sign needs care.
            rows = self.unscaled(_times(value, -1))
            return self._emit(Operation.NEGATE, rows, rows)
        return self._emit(Operation.MULTIPLY, self._constant(value.scale), value.rows)

    def _constant(self, number: Rational) -> Rows:
        low, high = enclose(number)
        for end in (low, high):
            if end not in self._constants:
                self._constants[end] = len(self.rows)
                self.rows.append(end)
        return self._constants[low], self._constants[high]

    def _number(self, number: Rational) -> Value:
        return _times(self.one, number) if number else self.zero

    def _emit(self, operation: Operation, a: Rows, b: Rows) -> Rows:
        key = (operation, *a, *b)
        if key not in self._results:
            row = self.reserve(2)
            self._results[key] = row, row + 1
            self.instructions.append((operation, row, *a, *b))
        return self._results[key]

    def _on(self, operation: Operation, *parts: Value) -> Value:
        a, b = self.unscaled(parts[0]), self.unscaled(parts[-1])
        return Value(Fraction(1), self._emit(operation, a, b))

    def _fold(self, operation: Operation, parts: Sequence[Value]) -> Value:
        """A sum, a least or a greatest, with a scale taken out that leaves whole multiples."""
        scales = [part.scale for part in parts if part.rows != self.zero.rows] or [Fraction(1)]
        common = Fraction(
            math.gcd(*(scale.numerator for scale in scales)),
            math.lcm(*(scale.denominator for scale in scales)),
        )
        if max(map(abs, scales)) > common * 2**53:
            common = max(map(abs, scales))
        total = _times(parts[0], 1 / common)
        for part in parts[1:]:
            if operation is Operation.ADD and part.scale < 0:
                total = self._on(Operation.SUBTRACT, total, _times(part, -1 / common))
            else:
                total = self._on(operation, total, _times(part, 1 / common))
        return _times(total, common)

    def _sum(self, *parts: Value) -> Value:
        return self._fold(Operation.ADD, sorted(parts, key=lambda part: part.scale < 0))

    def _difference(self, first: Value, second: Value) -> Value:
        """Ratios are put over one denominator, so that X/(X + Y) − 0.1 can cancel exactly."""
        if second == self.zero:
            return first
        (a, b), (c, d) = self._over(first), self._over(second)
        top = self._sum(self._product(a, d), _times(self._product(c, b), -1))
        return self._ratio(top, self._product(b, d))

    def _over(self, value: Value) -> tuple[Value, Value]:
        top, bottom = self._ratios.get(value.rows, (value.rows, self.one.rows))
        return Value(value.scale, top), Value(Fraction(1), bottom)

    def _product(self, first: Value, second: Value) -> Value:
        if self.one.rows in (first.rows, second.rows):
            rows = second.rows if first.rows == self.one.rows else first.rows
        else:
            rows = self._emit(Operation.MULTIPLY, first.rows, second.rows)
        return Value(first.scale * second.scale, rows)

    def _ratio(self, first: Value, second: Value) -> Value:
        rows = first.rows
        if second.rows != self.one.rows:
            rows = self._emit(Operation.DIVIDE, first.rows, second.rows)
            self._ratios[rows] = first.rows, second.rows
        return Value(first.scale / second.scale, rows)

    def _whole_power(self, base: Value, degree: int) -> Value:
        if degree < 0:
            return self._ratio(self.one, self._whole_power(base, -degree))
        if degree < 2:
            return base if degree else self._provided(self.one, self._abs(base))
        half = self._whole_power(base, degree // 2)
        square = self._product(half, half)
        return self._product(square, base) if degree % 2 else square

    def _choose(self, count: Value, amount: int) -> Value:
        """A falling product, which has the factor 0 wherever it has a negative one.
        [implements IN-9]"""
        falling = (self._difference(count, self._number(less)) for less in range(amount))
        ways = _times(reduce(self._product, falling, self.one), Fraction(1, math.factorial(amount)))
        return self._provided(ways, count)

    def _abs(self, value: Value) -> Value:
        return self._fold(Operation.MAX, (value, _times(value, -1)))

    def _floor(self, value: Value) -> Value:
        """The scale's denominator divides last, so that a whole result is exact."""
        top, bottom = value.scale.as_integer_ratio()
        if 1 < bottom <= 2**53:
            value = self._on(
                Operation.DIVIDE, Value(Fraction(top), value.rows), self._number(bottom)
            )
        return self._on(Operation.FLOOR, value)

    def _quotient(self, first: Value, second: Value) -> Value:
        top, bottom = (first.scale / second.scale).as_integer_ratio()
        whole = Value(Fraction(top), first.rows), Value(Fraction(bottom), second.rows)
        ratio = self._on(Operation.DIVIDE, *whole)
        above, below = (self._on(Operation.MAX, _times(ratio, sign), self.zero) for sign in (1, -1))
        return self._difference(self._floor(above), self._floor(below))

    def _provided(self, value: Value, not_negative: Value) -> Value:
        sign = self.unscaled(_sign_only(not_negative))
        return Value(value.scale, self._emit(Operation.PROVIDED, value.rows, sign))

    def _positive(self, value: Value) -> Value:
        return self._on(Operation.POSITIVE, _sign_only(value))

    def _truth(self, value: Value) -> Value:
        return self._positive(self._abs(value))

    def _not(self, truth: Value) -> Value:
        return self._difference(self.one, truth)

    def _choice(self, truth: Value, chosen: Value, other: Value) -> Value:
        """Only the branch that is taken need be defined."""
        branches = [
            Value(value.scale, self._emit(Operation.WHEN, value.rows, self.unscaled(condition)))
            for value, condition in ((chosen, truth), (other, self._not(truth)))
        ]
        return self._sum(*branches)


def _times(value: Value, factor: Rational) -> Value:
    return Value(value.scale * factor, value.rows)


def _sign_only(value: Value) -> Value:
    return _times(value, 1 / abs(value.scale))
