"""Models made from other models: with fewer species, other counts, or a channel changed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from math import comb, prod

from ssaref.analysis.interpreter import Domain, interpret
from ssaref.core.exact.rationals import Rational, rounded_text
from ssaref.core.model import Amounts, Channel, Model, Species, mass_action
from ssaref.core.model.expressions import Apply, Count, Expression, apply, species_in

_REBUILD: Domain[Expression] = Domain(
    constant=lambda number: number, apply=lambda formula, parts: apply(formula.operator, *parts)
)


def species_used(channels: Sequence[Channel]) -> set[int]:
    """The species that any of these channels reads, consumes or makes."""
    sides = (dict(channel.reactants + channel.products).keys() for channel in channels)
    return set().union(*sides, *(species_in(channel.propensity) for channel in channels))


def with_species(model: Model, kept: Sequence[int | Species]) -> Model:
    """A model with these old indices and new species. One left out keeps its initial count."""
    places = {old: new for new, old in enumerate(kept) if isinstance(old, int)}

    def moved(amounts: Amounts) -> Amounts:
        return tuple(sorted((places[index], n) for index, n in amounts if index in places))

    def count(index: int) -> Expression:
        return Count(places[index]) if index in places else model.initial[index]

    def rebuilt(channel: Channel) -> Channel:
        sides = channel.name, moved(channel.reactants), moved(channel.products)
        if channel.constant is None:
            return Channel(*sides, interpret(channel.propensity, _REBUILD, count))
        fixed = [(index, n) for index, n in channel.reactants if index not in places]
        return mass_action(*sides, channel.constant * _ways(model, fixed))

    species = (model.species[each] if isinstance(each, int) else each for each in kept)
    return Model(tuple(species), tuple(map(rebuilt, model.channels)), source=model.source)


def with_counts(model: Model, counts: Mapping[int, int]) -> Model:
    species = (
        replace(each, initial=counts[index]) if index in counts else each
        for index, each in enumerate(model.species)
    )
    return replace(model, species=tuple(species))


def with_channel(model: Model, index: int, channel: Channel) -> Model:
    return replace(model, channels=(*model.channels[:index], channel, *model.channels[index + 1 :]))


def scaled(channel: Channel, factor: Rational) -> Channel:
    """The channel at a multiple of its rate."""
    if channel.constant is not None:
        return mass_action(
            channel.name, channel.reactants, channel.products, channel.constant * factor
        )
    return replace(channel, propensity=_times(channel.propensity, factor))


def _times(formula: Expression, factor: Rational) -> Expression:
    """A multiple of a formula. It alters a constant that is there, so as to keep the spelling."""
    if isinstance(formula, Apply) and formula.operator in ("multiply", "divide"):
        first, *others = formula.operands
        if formula.operator == "multiply" and isinstance(others[-1], int | Fraction):
            return apply("multiply", first, *others[:-1], others[-1] * factor)
        return apply(formula.operator, _times(first, factor), *others)
    return formula if factor == 1 else apply("multiply", factor, formula)


def usual_rate(model: Model, channel: Channel) -> Rational:
    """The rate at the initial state, once each count is at least 1 and enough for the reactants."""
    needed = dict.fromkeys(species_in(channel.propensity), 1) | dict(channel.reactants)
    counts = {index: max(model.initial[index], least) for index, least in needed.items()}
    try:
        return Fraction(interpret(channel.propensity, _REBUILD, counts.__getitem__))  # type: ignore[arg-type]
    except TypeError:  # The formula is undefined there, so it was left as a formula.
        return 0


def at_rate(model: Model, channel: Channel, rate: Rational) -> Channel:
    """The channel, scaled so that its usual rate is about this. A rate of 0 leaves it alone."""
    usual = usual_rate(model, channel)
    if usual <= 0 or rate <= 0:
        return channel
    old = channel.constant or 1
    return scaled(channel, Fraction(rounded_text(Fraction(old * rate, usual), 2)) / old)


def simpler_formulas(formula: Expression) -> Iterator[Expression]:
    """Each formula that has one operation replaced by one of its operands, or one term fewer."""
    if not isinstance(formula, Apply) or formula.operator == "choose":
        return
    operator, operands = formula.operator, formula.operands
    yield from operands
    for index, operand in enumerate(operands):
        before, after = operands[:index], operands[index + 1 :]
        if operator in ("add", "multiply") and len(operands) > 2:
            yield apply(operator, *before, *after)
        yield from (apply(operator, *before, each, *after) for each in simpler_formulas(operand))


def _ways(model: Model, reactants: Sequence[tuple[int, int]]) -> int:
    """A species that is too scarce to react counts as just enough."""
    return prod(comb(max(model.initial[index], n), n) for index, n in reactants)
