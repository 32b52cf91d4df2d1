"""A model rewritten for a simulator that takes only some kinds of channel.

The law is kept where it can be. Where it cannot, the result is still well posed and cannot
explode, so a right simulator can always run it.
"""

from collections import Counter
from dataclasses import dataclass, replace
from enum import Enum
from fractions import Fraction
from itertools import combinations

from ssaref.core.errors import LimitError
from ssaref.core.model import Amounts, Channel, Model, Species, State, mass_action
from ssaref.core.model.expressions import evaluator, species_in
from ssaref.core.model.polynomials import mass_action_constant
from ssaref.core.model.system import ways

_LEAST_CONSTANT, _GREATEST_CONSTANT = 1e-300, 1e300


class Restriction(Enum):
    """A limit of a simulator, with the words for a case that is restated within it."""

    MASS_ACTION = "mass action only"
    SECOND_ORDER = "order 2 at most"
    NO_CATALYSTS = "no catalysts"

    def allows(self, channel: Channel) -> bool:
        if self is Restriction.MASS_ACTION:
            return channel.constant is not None
        if self is Restriction.SECOND_ORDER:
            return _order(channel) <= 2
        return not _catalysts(channel)


Restrictions = tuple[Restriction, ...]
# A simulator does not say what its limits are, so the loosest are tried first.
RESTRICTIONS = [each for size in (1, 2, 3) for each in combinations(Restriction, size)]


@dataclass(frozen=True)
class Restatement:
    model: Model
    is_whole: bool  # No channel was left out.
    has_same_rates: bool  # Each channel that is left has its old change and its old rate.


def is_within(model: Model, restrictions: Restrictions) -> bool:
    return all(_fits(channel, restrictions) for channel in model.channels)


def restate(model: Model, restrictions: Restrictions, as_written: bool) -> Restatement | None:
    """The model within the restrictions, less the channels that cannot be brought within them.

    With `as_written`, a formula stays that formula, and mass action stays that mass action.
    """
    if any(species.low != 0 for species in model.species):
        return None  # Mass action means nothing at a negative count.
    moving = {index for channel in model.channels for index, _ in channel.change}
    channels = [
        _equivalent(channel, model.initial, moving, restrictions, as_written)
        for channel in model.channels
    ]
    if all(channels):
        return Restatement(replace(model, channels=tuple(filter(None, channels))), True, True)
    if any(species.high is not None for species in model.species):
        return None  # Another law might cross the bound.

    rebuilt = [_rebuilt(each, model.initial, restrictions, as_written) for each in model.channels]
    has_same_rates = not any(new and not old for old, new in zip(channels, rebuilt, strict=True))
    # Only mass action is sure to be well posed at the states that other rates lead to.
    kept = tuple(filter(None, channels if has_same_rates else rebuilt))
    other = _without_explosions(replace(model, channels=kept))
    is_whole = len(other.channels) == len(model.channels)
    if not has_same_rates and Restriction.NO_CATALYSTS in restrictions:
        other = _consuming_catalysts(other)
    return Restatement(other, is_whole, has_same_rates) if other.channels else None


def _equivalent(
    channel: Channel, state: State, moving: set[int], restrictions: Restrictions, as_written: bool
) -> Channel | None:
    """A channel that fits, and has the same change and rate wherever a path from `state` goes."""
    if _fits(channel, restrictions):
        return channel
    if not channel.change:
        return None
    net = _without(channel, _catalysts(channel))
    forms = [net] if channel.constant is None or not as_written else []
    if not as_written and (law := _as_mass_action(channel, state)):
        if moving.isdisjoint(species_in(law.propensity)):
            is_same = _rate(law, state) == _rate(channel, state)
        else:
            literal = replace(law, propensity=channel.propensity, constant=None)
            is_same = law is channel or mass_action_constant(literal) is not None
        forms = [law, _without_steady_catalysts(law, state, moving)] * is_same + forms
    return next((form for form in forms if _fits(form, restrictions)), None)


def _rebuilt(
    channel: Channel, state: State, restrictions: Restrictions, as_written: bool
) -> Channel | None:
    """Mass action like the channel, which fits once its catalysts are consumed."""
    if not channel.change or (as_written and channel.constant is None):
        return None
    law = _as_mass_action(channel, state)
    others = tuple(each for each in restrictions if each is not Restriction.NO_CATALYSTS)
    return law if law and _fits(law, others) else None


def _as_mass_action(channel: Channel, state: State) -> Channel | None:
    """The channel with all that its rate reads as reactants, and the same rate near `state`."""
    if channel.constant is not None:
        return channel
    read = Counter(species_in(channel.propensity) - dict(channel.reactants).keys())
    reactants, products = (
        _amounts(Counter(dict(side)) + read) for side in (channel.reactants, channel.products)
    )
    unit, needed = mass_action(channel.name, reactants, products, 1), dict(reactants)
    nearest = tuple(max(count, needed.get(index, 0)) for index, count in enumerate(state))
    try:
        constant = _rate(channel, nearest) / _rate(unit, nearest)
    except (ArithmeticError, LimitError):
        return None
    is_usable = _LEAST_CONSTANT < constant < _GREATEST_CONSTANT
    return mass_action(channel.name, reactants, products, constant) if is_usable else None


def _without_steady_catalysts(channel: Channel, state: State, moving: set[int]) -> Channel:
    """Mass action with the counts that never change folded into its constant."""
    assert channel.constant is not None
    steady = Counter({index: n for index, n in channel.reactants if index not in moving})
    rest, factor = _without(channel, steady), evaluator(ways(_amounts(steady)))(state)
    return mass_action(rest.name, rest.reactants, rest.products, channel.constant * factor)


def _consuming_catalysts(model: Model) -> Model:
    """Mass action in which no channel gives back its own reactants.

    A channel that multiplied one, as X → 2X does, makes a twin that then turns into it.
    """
    species, channels = list(model.species), []
    twins: dict[int, int] = {}
    for channel in model.channels:
        used, made = dict(channel.reactants), Counter(dict(channel.products))
        for index in _catalysts(channel):
            amount = made.pop(index)
            if amount > used[index]:
                if index not in twins:
                    twins[index], name = len(species), f"{model.names[index]}_new"
                    species.append(Species(name + "_" * len(species) * (name in model.names), 0))
                    # It turns as fast as the channel goes with the fewest molecules it needs.
                    sides = ((twins[index], 1),), ((index, 1),)
                    channels.append(mass_action("", *sides, channel.constant or 0))
                made[twins[index]] = amount
        channels.append(replace(channel, products=_amounts(made)))
    return replace(model, species=tuple(species), channels=tuple(channels))


def _without_explosions(model: Model) -> Model:
    """Only rates that are at most linear may add to the species that rates read."""
    read = set[int]().union(*(species_in(channel.propensity) for channel in model.channels))

    def is_tame(channel: Channel) -> bool:
        is_linear = channel.constant is not None and _order(channel) <= 1
        gain = sum(amount for index, amount in channel.change if index in read)
        return gain <= 0 or is_linear or not species_in(channel.propensity)

    return replace(model, channels=tuple(filter(is_tame, model.channels)))


def _fits(channel: Channel, restrictions: Restrictions) -> bool:
    return all(restriction.allows(channel) for restriction in restrictions)


def _order(channel: Channel) -> int:
    return sum(amount for _, amount in channel.reactants)


def _catalysts(channel: Channel) -> Counter[int]:
    """What a channel uses and gives back."""
    return Counter(dict(channel.reactants)) & Counter(dict(channel.products))


def _without(channel: Channel, catalysts: Counter[int]) -> Channel:
    """The channel with these taken off both sides, and its rate as a formula."""
    sides = (channel.reactants, channel.products)
    reactants, products = (_amounts(Counter(dict(side)) - catalysts) for side in sides)
    return Channel(channel.name, reactants, products, channel.propensity)


def _amounts(counts: Counter[int]) -> Amounts:
    return tuple(sorted(counts.items()))


def _rate(channel: Channel, state: State) -> Fraction:
    return Fraction(evaluator(channel.propensity)(state))
