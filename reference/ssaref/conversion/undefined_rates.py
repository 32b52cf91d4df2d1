"""Keeping formulas defined at counts that an ODE's solution never reaches, such as 0."""

from dataclasses import replace
from fractions import Fraction
from functools import partial

from ssaref.conversion.products import Product
from ssaref.conversion.scheme import Scheme, names_needed, with_formulas
from ssaref.conversion.signs import POSITIVE, ZERO, Signs
from ssaref.core.exact.rationals import Rational
from ssaref.core.model.expressions import Apply, Count, Expression, Symbol, apply
from ssaref.formats.models.rewriting import rewritten

_DIVISOR = "where a divisor or a logarithm's argument would be 0, a count of 0 is read as 1/2"
_ROOT = "a negative number under a fractional power is read as 0"


def keep_defined(scheme: Scheme, signs: Signs) -> None:
    """Mend each formula that a reaction or an intervention needs."""

    def mended(subject: str, formula: Expression) -> Expression:
        repairs: set[str] = set()
        formula = _mended(formula, signs, repairs)
        for text in sorted(repairs):
            scheme.record("defined", subject, text)
        return formula

    formulas = [part for each in scheme.interventions for part in each.formulas]
    needed = names_needed([*formulas, *(each.law for each in scheme.reactions)], scheme.quantities)
    scheme.reactions = [replace(x, law=mended(x.name, x.law)) for x in scheme.reactions]
    for index, each in enumerate(scheme.interventions):
        scheme.interventions[index] = with_formulas(each, partial(mended, each.name))
    for name, quantity in scheme.quantities.items():
        if quantity.has_rule and name in needed:
            scheme.quantities[name] = replace(quantity, formula=mended(name, quantity.formula))


def _mended(formula: Expression, signs: Signs, repairs: set[str]) -> Expression:
    if not isinstance(formula, Apply):
        return formula
    operator, operands = formula.operator, [_mended(x, signs, repairs) for x in formula.operands]
    if operator == "power":
        exponent = signs.in_numbers(operands[1])
        is_whole = isinstance(exponent, Rational) and exponent.denominator == 1
        if not is_whole and not signs.is_never_negative(operands[0]):
            operands[0] = apply("max", operands[0], 0)
            repairs.add(_ROOT)
    place = {"divide": 1, "ln": 0, "log": 0}.get(operator)
    if operator == "power" and -1 in signs.of(operands[1]):
        place = 0
    if place is not None:
        product = Product().include(operands[place])
        factors = {_off_zero(factor, signs): power for factor, power in product.powers.items()}
        if factors != product.powers:
            operands[place] = Product(product.number, factors).formula()
            repairs.add(_DIVISOR)
    return apply(operator, *operands)


def _off_zero(factor: Expression, signs: Signs) -> Expression:
    """The factor, with another value wherever it is 0 because a count is."""
    counts = [name for name in signs.changing_in(factor) if name in signs.counts]
    counts = [name for name in counts if signs.quantities[name].low == 0]
    if not counts or 0 not in signs.of(factor):
        return factor
    needs_counts = 0 not in signs.of(factor, dict.fromkeys(counts, POSITIVE))
    if not needs_counts and signs.of(factor, dict.fromkeys(counts, 0)) != ZERO:
        return factor

    def at_least_half(symbol: Count | Symbol) -> Expression:
        is_count = isinstance(symbol, Symbol) and symbol.name in counts
        return apply("max", symbol, Fraction(1, 2)) if is_count else symbol

    other = rewritten(signs.without_rules(factor), at_least_half)
    if len(counts) == 1 and signs.of(factor, {counts[0]: 0}) == ZERO:
        return other
    return apply("piecewise", factor, apply("!=", factor, 0), other)
