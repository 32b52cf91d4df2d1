"""How fast a formula can grow with the counts, where an interval would say only "without limit".

An envelope is a sum of monomials in the sizes |x| of the counts, each with an interval for its
coefficient. At any state of the box where the formula is defined, some coefficients in those
intervals give its value. So X/(5 + X) has the envelope [0, 1], and 3X − X² has itself.
"""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import partial, reduce
from math import ceil, inf
from typing import NamedTuple

from ssaref.analysis.domains import intervals
from ssaref.analysis.domains.box_intervals import (
    Box,
    End,
    Interval,
    add,
    enclose,
    multiply,
    reciprocal,
)
from ssaref.analysis.interpreter import Domain, interpret
from ssaref.core.errors import LimitError
from ssaref.core.exact import irrationals
from ssaref.core.exact.rationals import Rational, simplest
from ssaref.core.model.expressions import Apply, Expression, apply

# Each species with its exponent, which is above 0, in order of species.
Monomial = tuple[tuple[int, Rational], ...]
Envelope = dict[Monomial, Interval]

MAX_PRODUCTS = 2000
MAX_EXPONENT = 64
# Covers the rounding of an irrational function, by EXACT-4, both in the formula and here.
_ROUNDED = (1 - Fraction(1, 2**64), 1 + Fraction(1, 2**64))
_ONE: Envelope = {(): (1, 1)}
_ANY: Envelope = {(): (-inf, inf)}


class _Ratio(NamedTuple):
    """Division is put off, so that X · (1/(1 + X)) is seen to be bounded."""

    top: Envelope
    bottom: Envelope = _ONE


def envelope(formula: Expression, box: Box) -> Envelope:
    """A formula's envelope over a box. A coefficient is infinite if none better is found."""

    def count(index: int) -> _Ratio:
        low, high = box[index]
        if low == high:
            return _Ratio(_constant(box[index]))
        return _Ratio({((index, 1),): (1 if low >= 0 else -1, -1 if high <= 0 else 1)})

    domain = Domain(
        lambda number: _Ratio(_constant((number, number))), partial(_apply, box), _truth
    )
    try:
        return _quotient(*interpret(formula, domain, count))
    except LimitError:
        return _constant(enclose(formula, box))


def degree(monomial: Monomial) -> Rational:
    return sum(exponent for _, exponent in monomial)


def above_exp(exponent: End) -> End:
    """A number that is at least 1 and at least e^exponent, however that is rounded."""
    if not 0 < exponent <= 700:
        return 1 if exponent <= 0 else inf
    whole, rest = divmod(Fraction(ceil(64 * exponent), 64), 1)
    return Fraction(11, 4) ** whole * (1 + rest + rest * rest)


def _truth(value: _Ratio) -> bool | None:
    found = _quotient(*value)
    return None if any(found) else intervals.decide(found.get((), (0, 0)))


def _apply(box: Box, formula: Apply, operands: Iterator[_Ratio]) -> _Ratio:
    operator, ratios = formula.operator, list(operands)
    if operator == "divide":
        ratios[1] = _Ratio(ratios[1].bottom, ratios[1].top)
    if operator in ("multiply", "divide"):
        return _Ratio(*(reduce(_product, side) for side in zip(*ratios, strict=True)))
    parts = [_quotient(*ratio) for ratio in ratios]
    match operator:
        case "add":
            return _Ratio(_sum(term for part in parts for term in part.items()))
        case "subtract":
            return _Ratio(_sum([*parts[0].items(), *_negated(parts[1]).items()]))
        case "negate":
            return _Ratio(_negated(ratios[0].top), ratios[0].bottom)
        case "choose" if (picks := _number(parts[1])) is not None and picks <= MAX_EXPONENT:
            factors = (
                _product(
                    _sum([*parts[0].items(), ((), (-taken, -taken))]),
                    {(): reciprocal((taken + 1, taken + 1))},
                )
                for taken in range(int(picks))
            )
            return _Ratio(reduce(_product, factors, _ONE))
        case "power" if (exponent := _number(parts[1])) and (
            size := max(exponent, -exponent)
        ) <= MAX_EXPONENT:
            top, bottom = (_power(side, size) for side in ratios[0])
            if exponent.denominator > 1:
                top = _product(top, {(): _ROUNDED})
            return _Ratio(top, bottom) if exponent > 0 else _Ratio(bottom, top)
        case "exp" if _is_never_negative(decay := _negated(parts[0])):
            # e^z is at least 1 + z.
            terms = [(monomial, (low, inf)) for monomial, (low, _) in decay.items()]
            return _Ratio({(): _ROUNDED}, _sum([((), (1, inf)), *terms]))
        case "exp" if exponents := enclose(formula.operands[0], box):
            return _Ratio({(): (0, above_exp(exponents[1]))})
        case "piecewise" if parts:
            return _Ratio(_hull(parts))
    return _Ratio(_other(box, formula, parts))


def _other(box: Box, formula: Apply, parts: list[Envelope]) -> Envelope:
    """An operator that is bounded over the box, or else is no larger than its operands."""
    operator, operands = formula.operator, formula.operands
    if operator == "abs":
        operator, operands = "max", (operands[0], apply("negate", operands[0]))
        parts = [parts[0], _negated(parts[0])]
    if operator in ("min", "max"):
        ranges = [enclose(operand, box) or (-inf, inf) for operand in operands]
        ranges = ranges if operator == "max" else list(map(intervals.negate, ranges))
        best = max(range(len(parts)), key=ranges.__getitem__)
        parts = [p for k, p in enumerate(parts) if k == best or ranges[k][1] > ranges[best][0]]
        if len(parts) == 1:
            return parts[0]
    whole = enclose(formula, box)
    if whole and not any(isinstance(end, float) for end in whole):
        return _constant(whole)
    match operator:
        case "min" | "max":
            return _hull(parts)
        case "floor" | "ceil":
            return _sum([*parts[0].items(), ((), (-1, 1))])
        case "quotient":
            return _sum([*_quotient(*parts).items(), ((), (-1, 1))])
        case "remainder":
            return _product(parts[1], {(): (-1, 1)})
        case "ln" if whole and whole[0] >= 0:
            return _product(parts[0], {(): (0, 1)})
    return _constant(whole)


def _constant(value: Interval | None) -> Envelope:
    return _sum([((), value)]) if value else _ANY


def _number(value: Envelope) -> Rational | None:
    low, high = value.get((), (0, 0))
    return None if any(value) or low != high or isinstance(low, float) else low


def _is_never_negative(value: Envelope) -> bool:
    return all(low >= 0 for low, _ in value.values())


def _sum(terms: Iterable[tuple[Monomial, Interval]]) -> Envelope:
    total: Envelope = {}
    for monomial, coefficient in terms:
        total[monomial] = add(total[monomial], coefficient) if monomial in total else coefficient
    return {monomial: value for monomial, value in total.items() if value != (0, 0)}


def _negated(value: Envelope) -> Envelope:
    return {monomial: intervals.negate(ends) for monomial, ends in value.items()}


def _hull(parts: list[Envelope]) -> Envelope:
    """An envelope for a formula that takes the value of any one of these."""
    hull = intervals.OPERATORS["piecewise"]
    if len(monomials := set().union(*parts)) * len(parts) > 100 * MAX_PRODUCTS:
        raise LimitError("the formula has too many pieces")
    return {key: hull(*(part.get(key, (0, 0)) for part in parts)) for key in sorted(monomials)}


def _product(first: Envelope, second: Envelope) -> Envelope:
    if first is _ONE or second is _ONE:
        return second if first is _ONE else first
    if len(first) * len(second) > MAX_PRODUCTS + len(first) + len(second):
        raise LimitError("the formula has too many terms")
    return _sum(
        (_combined(left, right, 1), multiply(first[left], second[right]))
        for left in first
        for right in second
    )


def _combined(first: Monomial, second: Monomial, sign: int) -> Monomial:
    """The product of two monomials, or their quotient without any negative exponents."""
    exponents = dict(first)
    for index, exponent in second:
        exponents[index] = exponents.get(index, 0) + sign * exponent
    return tuple(sorted((index, simplest(e)) for index, e in exponents.items() if e > 0))


def _quotient(top: Envelope, bottom: Envelope) -> Envelope:
    """Each term is divided by one term of the bottom, chosen to leave it the least degree.

    That term may read only counts that the first reads, so both are 0 or each count is at least 1.
    """
    if bottom is _ONE:
        return top
    if not _is_never_negative(bottom):
        top, bottom = _negated(top), _negated(bottom)
    if not _is_never_negative(bottom):
        return _ANY
    if bottom.keys() == {()} and bottom[()][0] > 0:
        return _product(top, {(): reciprocal(bottom[()])})
    if len(top) * len(bottom) > 100 * MAX_PRODUCTS:
        raise LimitError("the formula has too many terms")
    terms = []
    for monomial, coefficient in top.items():
        options = [
            (degree(rest := _combined(monomial, divisor, -1)), -low, rest)
            for divisor, (low, _) in bottom.items()
            if low > 0 and dict(divisor).keys() <= dict(monomial).keys()
        ]
        # Where the formula is defined, some term of the bottom is at least its own coefficient.
        options = options or [(0, -min((low for low, _ in bottom.values()), default=0), monomial)]
        _, least, rest = min(options)
        if not least:
            return _ANY
        terms.append((rest, multiply(coefficient, reciprocal((-least, inf)))))
    return _sum(terms)


def _power(base: Envelope, exponent: Rational) -> Envelope:
    """A positive power, before any rounding."""
    if exponent.denominator == 1 or base is _ONE:
        return reduce(_product, [base] * int(exponent), _ONE)
    if not base or not _is_never_negative(base):
        return _ANY if base else base

    def raised(end: End) -> End:
        return end if isinstance(end, float) else irrationals.power(end, exponent)

    # A sum of n terms is between its largest term and n times that.
    slack = multiply((Fraction(1, len(base)), len(base) ** ceil(exponent)), _ROUNDED)
    return {
        tuple((index, simplest(e * exponent)) for index, e in monomial): multiply(
            (raised(low), raised(high)), slack
        )
        for monomial, (low, high) in base.items()
    }
