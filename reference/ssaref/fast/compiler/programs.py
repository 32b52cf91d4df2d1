"""Translating a formula into interval instructions. They are data: no code is generated.

Constants stay outside the intervals, as an exact scale, for as long as possible. So 0.1 X − 0.3 Y
becomes (X − 3 Y)/10, which binary64 computes exactly, and which can cancel to exactly 0.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import partial, reduce
from typing import NamedTuple

from ssaref.analysis.domains.doubles import finite_double
from ssaref.analysis.domains.sizes import SizeBounds, fitting_sizes
from ssaref.analysis.interpreter import Domain, interpret
from ssaref.analysis.structure import rational_gcd
from ssaref.core.exact.rationals import Rational
from ssaref.core.model.expressions import Apply, Expression
from ssaref.fast.kernel.pack_intervals import Operation

RowPair = tuple[int, int]  # The rows of memory that hold the two ends of an interval.
INPUT_BITS = 600  # In the numerator or the denominator of an input's exact value.
_KEEPING_WHOLE = Operation.ADD, Operation.SUBTRACT, Operation.MULTIPLY


class Scaled(NamedTuple):
    """An exact scale, which is not 0, times an interval."""

    scale: Fraction
    rows: RowPair


def doubles_around(number: Rational) -> tuple[float, float]:
    """The nearest doubles on each side of a number, or the number twice if it is a double."""
    near = finite_double(number)
    low = near if near <= number else math.nextafter(near, -math.inf)
    return low, near if near >= number else math.nextafter(near, math.inf)


class Program:
    """Instructions, and the rows of the kernel's memory that they use."""

    def __init__(
        self, first_count: int, bases: Sequence[int], inputs: int = 0, truths: int = 0
    ) -> None:
        """Each count has a row. Then come two for each input, and one for each trigger's truth."""
        self.first_count, self.bases = first_count, bases
        self._sizes = [((abs(base) + 2**53).bit_length(), 0) for base in bases]
        self._sizes += [(INPUT_BITS, INPUT_BITS)] * inputs
        self.state_end = first_count + len(bases) + 2 * inputs + truths
        self.rows = [0.0] * self.state_end  # What each row holds at the start.
        # The same for the fine clock's rows. An input's ball is infinite, so it is never used.
        self.rests = [0.0] * (first_count + len(bases)) + [math.inf] * (2 * inputs + truths)
        self.instructions: list[tuple[int, ...]] = []
        self._constants: dict[Rational, RowPair] = {}
        self._results: dict[tuple[int, ...], RowPair] = {}
        self._ratios: dict[RowPair, tuple[RowPair, RowPair]] = {}  # The two sides of each division.
        self._whole: set[RowPair] = set()  # The intervals around whole numbers.
        self.one = Scaled(Fraction(1), self._constant(1))
        self.zero = Scaled(Fraction(1), self._constant(0))

    def reserve(self, count: int) -> int:
        """Add so many rows, and return the first."""
        self.rows += [0.0] * count
        self.rests += [0.0] * count
        return len(self.rows) - count

    def forget_results(self) -> None:
        """Begin a group, whose instructions must not use the results of other groups."""
        self._results.clear()

    def size_bounds(self, formula: Expression) -> SizeBounds | None:
        return fitting_sizes(formula, self._sizes)

    def compile(self, formula: Expression) -> Scaled:
        """A formula's exact value, or NaN where the exact engine might object. [implements IN-8]"""
        if (sizes := self.size_bounds(formula)) is None:
            return self._undefined()
        domain = Domain[Scaled](self._number, partial(self._apply, sizes))
        return interpret(formula, domain, self._count)

    def _count(self, index: int) -> Scaled:
        if index >= len(self.bases):
            row = self.first_count + 2 * index - len(self.bases)
            return Scaled(Fraction(1), (row, row + 1))
        row, base = self.first_count + index, self.bases[index]
        self._whole.add((row, row))
        offset = Scaled(Fraction(1), (row, row))
        return self._sum(offset, self._number(base)) if base else offset

    def _apply(self, sizes: SizeBounds, formula: Apply, operands: Iterable[Scaled]) -> Scaled:
        parts = list(operands)
        match formula.operator, formula.operands[-1]:
            case "choose", int() as amount:
                return self._choose(parts[0], amount)
            case "power", int() as degree:
                return self._whole_power(parts[0], degree)
            case "power", Fraction():
                return self._on(Operation.POWER, *parts)
            case "power", _:
                limit = self._number(sizes.max_exponent(formula))
                room = self._subtract(limit, self._abs(parts[1]))
                return self._provided(self._on(Operation.POWER, *parts), room)
            case "exp", _:
                return self._on(Operation.EXP, parts[0], self._number(sizes.max_exponent(formula)))
        # An operator that is not listed is left to the exact engine.
        return _OPERATORS.get(formula.operator, Program._undefined)(self, *parts)

    def _undefined(self, *_: Scaled) -> Scaled:
        return self._on(Operation.PROVIDED, self.one, _times(self.one, -1))

    def unscaled(self, value: Scaled) -> RowPair:
        """The value with its scale multiplied in."""
        if value.scale == 1:
            return value.rows
        if value.rows == self.one.rows:
            return self._constant(value.scale)
        if value.scale < 0:  # Products are quickest where no sign needs care.
            rows = self.unscaled(_times(value, -1))
            return self._emit(Operation.NEGATE, rows, rows)
        return self._emit(Operation.MULTIPLY, self._constant(value.scale), value.rows)

    def _constant(self, number: Rational) -> RowPair:
        if number not in self._constants:
            low, high = doubles_around(number)
            rows = self._constants[number] = self.reserve(1 + (low != high)), len(self.rows) - 1
            self.rows[rows[0]], self.rows[rows[1]] = low, high
            if low != high:
                rest = float(number - Fraction(low)) if math.isfinite(high - low) else math.inf
                self.rests[rows[0]], self.rests[rows[1]] = rest, math.ulp(rest)
            elif number.denominator == 1:
                self._whole.add(rows)
        return self._constants[number]

    def _number(self, number: Rational) -> Scaled:
        return _times(self.one, number) if number else self.zero

    def _emit(self, operation: Operation, a: RowPair, b: RowPair) -> RowPair:
        key = (operation, *a, *b)
        if key not in self._results:
            row = self.reserve(2)
            self._results[key] = row, row + 1
            if is_whole := operation in _KEEPING_WHOLE and {a, b} <= self._whole:
                self._whole.add((row, row + 1))
            self.instructions.append((operation, row, *a, *b, is_whole))
        return self._results[key]

    def _on(self, operation: Operation, *parts: Scaled) -> Scaled:
        a, b = self.unscaled(parts[0]), self.unscaled(parts[-1])
        return Scaled(Fraction(1), self._emit(operation, a, b))

    def _fold(self, operation: Operation, parts: Sequence[Scaled]) -> Scaled:
        """A sum, minimum or maximum. Taking out the common factor leaves whole scales."""
        scales = [part.scale for part in parts if part.rows != self.zero.rows] or [Fraction(1)]
        common = rational_gcd(scales)
        if max(map(abs, scales)) > common * 2**53:
            common = max(map(abs, scales))
        total = _times(parts[0], 1 / common)
        for part in parts[1:]:
            if operation is Operation.ADD and part.scale < 0:
                total = self._on(Operation.SUBTRACT, total, _times(part, -1 / common))
            else:
                total = self._on(operation, total, _times(part, 1 / common))
        return _times(total, common)

    def _sum(self, *parts: Scaled) -> Scaled:
        return self._fold(Operation.ADD, sorted(parts, key=lambda part: part.scale < 0))

    def _subtract(self, first: Scaled, second: Scaled) -> Scaled:
        """Ratios are put over one denominator, so that X/(X + Y) − 0.1 can cancel exactly."""
        if second == self.zero:
            return first
        (a, b), (c, d) = self._as_ratio(first), self._as_ratio(second)
        top = self._sum(self._product(a, d), _times(self._product(c, b), -1))
        return self._ratio(top, self._product(b, d))

    def _as_ratio(self, value: Scaled) -> tuple[Scaled, Scaled]:
        top, bottom = self._ratios.get(value.rows, (value.rows, self.one.rows))
        return Scaled(value.scale, top), Scaled(Fraction(1), bottom)

    def _product(self, first: Scaled, second: Scaled) -> Scaled:
        if self.one.rows in (first.rows, second.rows):
            rows = second.rows if first.rows == self.one.rows else first.rows
        else:
            rows = self._emit(Operation.MULTIPLY, first.rows, second.rows)
        return Scaled(first.scale * second.scale, rows)

    def _ratio(self, first: Scaled, second: Scaled) -> Scaled:
        rows = first.rows
        if second.rows != self.one.rows:
            rows = self._emit(Operation.DIVIDE, first.rows, second.rows)
            self._ratios[rows] = first.rows, second.rows
        return Scaled(first.scale / second.scale, rows)

    def _whole_power(self, base: Scaled, degree: int) -> Scaled:
        if degree < 0:
            return self._ratio(self.one, self._whole_power(base, -degree))
        if degree < 2:
            return base if degree else self._provided(self.one, self._abs(base))
        half = self._whole_power(base, degree // 2)
        square = self._product(half, half)
        return self._product(square, base) if degree % 2 else square

    def _choose(self, count: Scaled, amount: int) -> Scaled:
        """A falling factorial, which is 0 if any factor is negative. [implements IN-9]"""
        falling = (self._subtract(count, self._number(offset)) for offset in range(amount))
        ways = _times(reduce(self._product, falling, self.one), Fraction(1, math.factorial(amount)))
        return self._provided(ways, count)

    def _abs(self, value: Scaled) -> Scaled:
        return self._fold(Operation.MAX, (value, _times(value, -1)))

    def _floor(self, value: Scaled) -> Scaled:
        """The scale's denominator divides last, so that a whole result is exact."""
        top, bottom = value.scale.as_integer_ratio()
        if 1 < bottom <= 2**53:
            whole = Scaled(Fraction(top), value.rows)
            value = self._on(Operation.DIVIDE, whole, self._number(bottom))
        return self._on(Operation.FLOOR, value)

    def _quotient(self, first: Scaled, second: Scaled) -> Scaled:
        top, bottom = (first.scale / second.scale).as_integer_ratio()
        whole = Scaled(Fraction(top), first.rows), Scaled(Fraction(bottom), second.rows)
        ratio = self._on(Operation.DIVIDE, *whole)
        above, below = (self._on(Operation.MAX, _times(ratio, sign), self.zero) for sign in (1, -1))
        return self._subtract(self._floor(above), self._floor(below))

    def _provided(self, value: Scaled, not_negative: Scaled) -> Scaled:
        sign = self.unscaled(_sign_only(not_negative))
        return Scaled(value.scale, self._emit(Operation.PROVIDED, value.rows, sign))

    def _greater(self, first: Scaled, second: Scaled) -> Scaled:
        return self._on(Operation.POSITIVE, _sign_only(self._subtract(first, second)))

    def _truth(self, value: Scaled) -> Scaled:
        return self._greater(self._abs(value), self.zero)

    def _unequal(self, first: Scaled, second: Scaled) -> Scaled:
        return self._truth(self._subtract(first, second))

    def _not(self, truth: Scaled) -> Scaled:
        return self._subtract(self.one, truth)

    def _choice(self, truth: Scaled, chosen: Scaled, other: Scaled) -> Scaled:
        """Only the branch that is taken need be defined."""
        branches = [
            Scaled(value.scale, self._emit(Operation.WHEN, value.rows, self.unscaled(condition)))
            for value, condition in ((chosen, truth), (other, self._not(truth)))
        ]
        return self._sum(*branches)

    def _piecewise(self, *parts: Scaled) -> Scaled:
        rest = parts[-1] if len(parts) % 2 else self._undefined()
        for index in reversed(range(1, len(parts), 2)):
            rest = self._choice(self._truth(parts[index]), parts[index - 1], rest)
        return rest


def _times(value: Scaled, factor: Rational) -> Scaled:
    return Scaled(value.scale * factor, value.rows)


def _sign_only(value: Scaled) -> Scaled:
    return _times(value, 1 / abs(value.scale))


_OPERATORS: dict[str, Callable[..., Scaled]] = {
    "add": Program._sum,
    "subtract": Program._subtract,
    "negate": lambda p, a: _times(a, -1),
    "multiply": lambda p, *parts: reduce(p._product, parts),
    "divide": Program._ratio,
    "min": lambda p, *parts: p._fold(Operation.MIN, parts),
    "max": lambda p, *parts: p._fold(Operation.MAX, parts),
    "abs": Program._abs,
    "floor": Program._floor,
    "ceil": lambda p, a: _times(p._floor(_times(a, -1)), -1),
    "quotient": Program._quotient,
    "remainder": lambda p, a, b: p._subtract(a, p._product(b, p._quotient(a, b))),
    "factorial": lambda p, a: p._on(Operation.FACTORIAL, a),
    "ln": lambda p, a: p._on(Operation.LN, a),
    "log": lambda p, a, b: p._ratio(p._on(Operation.LN, a), p._on(Operation.LN, b)),
    ">": Program._greater,
    "<": lambda p, a, b: p._greater(b, a),
    "<=": lambda p, a, b: p._not(p._greater(a, b)),
    ">=": lambda p, a, b: p._not(p._greater(b, a)),
    "!=": Program._unequal,
    "==": lambda p, a, b: p._not(p._unequal(a, b)),
    "not": lambda p, a: p._not(p._truth(a)),
    "and": lambda p, *parts: reduce(lambda a, b: p._choice(a, b, p.zero), map(p._truth, parts)),
    "or": lambda p, *parts: reduce(lambda a, b: p._choice(a, p.one, b), map(p._truth, parts)),
    "xor": lambda p, *parts: reduce(p._unequal, map(p._truth, parts)),
    "piecewise": Program._piecewise,
}
