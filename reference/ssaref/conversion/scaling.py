"""Turning amounts into numbers of molecules."""

from dataclasses import replace
from fractions import Fraction
from math import ceil, floor
from typing import NamedTuple

from ssaref.conversion.products import tidy, times
from ssaref.conversion.scheme import Scheme, names_needed, target_of
from ssaref.conversion.signs import Signs
from ssaref.core.errors import InputError
from ssaref.core.exact.rationals import Rational, rounded_text, simplest
from ssaref.core.model import Assignment
from ssaref.core.model.expressions import Count, Expression, Symbol, apply
from ssaref.formats.models.counts import is_whole, snapped
from ssaref.formats.models.rewriting import rewritten

# A scale that is chosen aims at these counts. Past MOST_RUNNABLE, a path takes too many events.
LEAST_SMALLEST, LEAST_LARGEST, MOST_LARGEST, MOST_RUNNABLE = 10, 1000, 10**7, 10**9
COUNTS_ALREADY = "the amounts are counts already"
HALF = Fraction(1, 2)
# A solver may leave an amount this far below 0, as a share of the largest. It is taken as 0.
NEGLIGIBLE = Fraction(1, 10**9)


class Scale(NamedTuple):
    molecules: Rational  # For each unit of amount.
    reason: str


def choose_scale(scheme: Scheme) -> Scale:
    """The model's own units if they give counts that can be run, and otherwise a power of 10."""
    reacting = scheme.reacting()
    species = [each for name, each in scheme.species().items() if name in reacting or not reacting]
    units, sizes = {each.unit for each in species}, _typical_amounts(scheme)
    initial = scheme.initial_values()
    fractional = [x for name in reacting if (x := snapped(initial[name])).denominator > 1]
    is_unstated = not any(each.unit.is_stated or each.is_concentration for each in species)
    is_in_items = all(unit.molecules == 1 for unit in units)
    if (is_unstated or is_in_items) and all(amount >= LEAST_SMALLEST for amount in fractional):
        return Scale(1, COUNTS_ALREADY)
    smallest, largest = min(sizes, default=1), max(sizes, default=1)
    if len({unit.molecules for unit in units}) > 1:
        why = "the species have different units"
    elif is_in_items and is_unstated:
        why = "some amounts are small and fractional"
    elif (unit := min(units)).molecules is None:
        why = f"the unit is {unit.text}" if unit.text else "the amounts have no unit"
    else:
        least, most = smallest * unit.molecules, largest * unit.molecules
        if 1 <= most <= MOST_RUNNABLE and (least >= HALF or most >= 100):
            return Scale(simplest(unit.molecules), f"the unit is {unit.text}")
        why = f"the unit, {unit.text}, would give counts from {_short(least)} to {_short(most)}"
    return Scale(_power_of_ten(smallest, largest), f"chosen, since {why}")


def _typical_amounts(scheme: Scheme) -> list[Rational]:
    """The initial and assigned amounts. If all are 0, those that the first unit of time makes."""
    at_start, reacting = scheme.expansion(lambda _: True, lambda _: 0), scheme.reacting()
    doses = [formula for name, formula in scheme.assignments() if name in reacting]
    for formulas in ([*map(Symbol, reacting), *doses], [each.law for each in scheme.reactions]):
        values = map(at_start, formulas)
        if sizes := [max(x, -x) for x in values if isinstance(x, Rational) and x]:
            return sizes
    return []


def _power_of_ten(smallest: Rational, largest: Rational) -> Rational:
    def reaching(count: int, amount: Rational) -> Fraction:
        """The least power of 10 that takes the amount to the count."""
        ratio = Fraction(count, amount)
        power = Fraction(10) ** (
            (ratio.numerator.bit_length() - ratio.denominator.bit_length()) * 3 // 10
        )
        while power >= ratio:
            power /= 10
        while power < ratio:
            power *= 10
        return power

    wanted = max(reaching(LEAST_SMALLEST, smallest), reaching(LEAST_LARGEST, largest), Fraction(1))
    cap, last_cap = (reaching(most, largest) / 10 for most in (MOST_LARGEST, MOST_RUNNABLE))
    # Larger counts are worth their cost where they save a rare species, or leave the amounts alone.
    needed = max(x for x in (cap, reaching(1, smallest), Fraction(1)) if x <= last_cap)
    return simplest(min(wanted, needed))


def scale_amounts(scheme: Scheme, molecules: Rational) -> None:
    """Make each species' symbol stand for molecules, and each law for events in a unit of time."""
    species = scheme.species()

    def old_value(symbol: Count | Symbol) -> Expression:
        is_amount = isinstance(symbol, Symbol) and symbol.name in species
        return apply("divide", symbol, molecules) if is_amount else symbol

    def scaled(each: Assignment) -> Assignment:
        factor = molecules if target_of(each) in species else 1
        return replace(each, formula=times(factor, each.formula))

    scheme.rewrite(lambda formula: tidy(rewritten(formula, old_value)))
    scheme.reactions = [replace(each, law=times(molecules, each.law)) for each in scheme.reactions]
    scheme.reassign(scaled)
    for name, each in scheme.species().items():
        scheme.quantities[name] = replace(
            each,
            formula=times(molecules, each.formula),
            low=None if each.low is None else ceil(each.low * molecules),
            high=None if each.high is None else floor(each.high * molecules),
        )


def round_counts(scheme: Scheme, is_scaled: bool) -> None:
    """Round the initial and assigned amounts of each species that reacts. A half goes up."""
    reacting, amounts = scheme.reacting(), scheme.initial_values()
    rounded = {name for name in reacting if amounts[name].denominator > 1}
    largest = max((amounts[name] for name in reacting), default=0)
    _use_unrounded(scheme, rounded)
    for name, quantity in scheme.species().items():
        if name not in reacting:
            continue
        amount, count = amounts[name], floor(amounts[name] + HALF)
        if quantity.low == 0 and count < 0 and -amount > NEGLIGIBLE * largest:
            raise InputError(f"the initial amount of {name} is negative, so it is not a count")
        count = min(count, count if quantity.high is None else int(quantity.high))
        count = max(count, count if quantity.low is None else int(quantity.low))
        if count != snapped(amount):
            scheme.record("rounded", name, f"starts at {count}, rounded from {_short(amount, 9)}")
        if name in rounded or is_scaled:  # After `--set`, a formula must still give a count.
            formula = _nearest(quantity.formula) if count == floor(amount + HALF) else count
            scheme.quantities[name] = replace(quantity, formula=formula)


def _use_unrounded(scheme: Scheme, rounded: set[str]) -> None:
    """An initial value that is worked out from an amount must not be moved by its rounding."""

    def is_open(name: str) -> bool:
        return name in rounded or scheme.quantities[name].has_rule

    written_out, replacements = scheme.expansion(is_open), {}
    for name, each in scheme.quantities.items():
        if not each.has_rule and not rounded.isdisjoint(
            names_needed([each.formula], scheme.quantities)
        ):
            replacements[name] = replace(each, formula=tidy(written_out(each.formula)))
            scheme.record("initial", name, "starts from the amounts before they were rounded")
    scheme.quantities |= replacements


def round_assignments(scheme: Scheme, signs: Signs) -> None:
    """Make each value that an intervention gives to a reacting species a count in its bounds."""

    def count(each: Assignment) -> Assignment:
        if (name := target_of(each)) not in signs.counts:
            return each
        low, high = scheme.quantities[name].low, scheme.quantities[name].high
        formula = each.formula if is_whole(each.formula, signs.counts) else _nearest(each.formula)
        if low is not None and not (low <= 0 and signs.is_never_negative(each.formula)):
            formula = apply("max", formula, low)
        formula = formula if high is None else apply("min", formula, high)
        if formula != each.formula:
            scheme.record("assignment", name, "an intervention gives it the nearest possible count")
        return replace(each, formula=formula)

    scheme.reassign(count)


def _nearest(formula: Expression) -> Expression:
    return apply("floor", apply("add", formula, HALF))


def _short(number: Rational, digits: int = 2) -> str:
    return rounded_text(number, digits)
