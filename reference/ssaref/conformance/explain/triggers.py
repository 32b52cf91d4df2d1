"""What a fault needs in order to show, read off its smallest case, and what that suggests."""

import random
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache, partial
from itertools import islice, takewhile
from math import inf, log10
from typing import NamedTuple

from ssaref.analysis.interpreter import Domain, interpret
from ssaref.analysis.structure import constant_rate_part, species_read
from ssaref.conformance import causes
from ssaref.conformance.cases.case import Case
from ssaref.conformance.cases.pilots import Visit, pilot_path
from ssaref.conformance.explain.simplifications import (
    Specimen,
    is_coupled,
    with_counters,
    with_plain_names,
    with_spare_species,
)
from ssaref.conformance.symptoms import Cause
from ssaref.core.model import Channel, Intervention, Model, mass_action
from ssaref.core.model.expressions import symbols_in

_PILOTS, _PILOT_RATES = 6, 2000
_OPERATORS: Domain[set[str]] = Domain(
    constant=lambda _: set(), apply=lambda formula, parts: {formula.operator}.union(*parts)
)


class Trigger(NamedTuple):
    words: str  # completes "It shows only with"
    level: Callable[[Case], float]  # how much of it a case has; 0 for none
    cause: Cause | None = None
    # Ways to remove it that shrinking does not try, since they make a model no simpler.
    removals: tuple[Callable[[Specimen], Specimen], ...] = ()


@lru_cache(maxsize=16)
def visits(model: Model, horizon: Fraction) -> list[Visit]:
    generator, length = random.Random(0), max(3, min(40, _PILOT_RATES // (len(model.channels) + 1)))
    paths = (islice(pilot_path(model, generator), length) for _ in range(_PILOTS))
    # A pilot's waits all take their mean, and a real path may be a few times quicker.
    return [visit for path in paths for visit in takewhile(lambda v: v.time <= 8 * horizon, path)]


def total_rates(model: Model, horizon: Fraction) -> list[float]:
    """The positive total rates that a few short paths meet."""
    return [total for visit in visits(model, horizon) if (total := sum(visit.rates))]


def _horizon(case: Case) -> Fraction:
    return Fraction(getattr(case.task, "horizon", 10**300))


def _most(measure: Callable[[Visit], float]) -> Callable[[Case], float]:
    return lambda case: max(map(measure, visits(case.model, _horizon(case))))


def _spread(case: Case) -> float:
    rates = [rate for visit in visits(case.model, _horizon(case)) for rate in visit.rates if rate]
    return max(rates) / min(rates) if rates else 0


def _operators(case: Case) -> set[str]:
    """Those of the literal formulas. A formula with none still counts as a product."""
    formulas = (each.propensity for each in case.model.channels if each.constant is None)
    return set().union(
        *(interpret(f, _OPERATORS, lambda _: set()) | {"multiply"} for f in formulas)
    )


def _order(case: Case) -> int:
    return max((sum(n for _, n in channel.reactants) for channel in case.model.channels), default=0)


def _amount(case: Case) -> int:
    return max((abs(n) for channel in case.model.channels for _, n in channel.change), default=0)


def _has_twins(case: Case) -> bool:
    return len({channel.change for channel in case.model.channels}) < len(case.model.channels)


def _has_catalyst(case: Case) -> bool:
    return any(dict(c.reactants).keys() & dict(c.products).keys() for c in case.model.channels)


def _has_changing_rate(case: Case) -> bool:
    return constant_rate_part(case.model, case.model.initial) is None


def _with_bystander(specimen: Specimen) -> Specimen:
    return specimen._replace(model=with_spare_species(specimen.model))


def _with_arrivals(events: Fraction, specimen: Specimen) -> Specimen:
    """With one more channel, which fires about so often in a run."""
    model, horizon = specimen
    arrivals = mass_action("", (), ((len(model.species), 1),), events / horizon)
    channels = *model.channels, arrivals
    return Specimen(replace(with_spare_species(model), channels=channels), horizon)


def _with_own_changes(specimen: Specimen) -> Specimen:
    changes = [channel.change for channel in specimen.model.channels]
    alike = (index for index, each in enumerate(changes) if not each or each in changes[:index])
    return specimen._replace(model=with_counters(specimen.model, alike))


def _rewritten(rewrite: Callable[[Channel], Channel]) -> Callable[[Specimen], Specimen]:
    def remove(specimen: Specimen) -> Specimen:
        channels = tuple(map(rewrite, specimen.model.channels))
        return specimen._replace(model=replace(specimen.model, channels=channels))

    return remove


@_rewritten
def _as_formulas(channel: Channel) -> Channel:
    """The same rate and change, with no more reactants than the change needs."""
    used = tuple((index, -amount) for index, amount in channel.change if amount < 0)
    made = tuple((index, amount) for index, amount in channel.change if amount > 0)
    return Channel(channel.name, used, made, channel.propensity) if channel.reactants else channel


@_rewritten
def _consuming(channel: Channel) -> Channel:
    made = tuple(each for each in channel.products if each[0] not in dict(channel.reactants))
    return replace(channel, products=made)


def _odd_horizon(case: Case) -> float:
    """The decades between the horizon and the longest mean wait."""
    slowest = min(total_rates(case.model, _horizon(case)), default=1)
    return abs(log10(_horizon(case)) + log10(slowest))


def _has_empty_pair(case: Case) -> bool:
    reactants = (entry for channel in case.model.channels for entry in channel.reactants)
    return any(amount > 1 and case.model.initial[index] == 0 for index, amount in reactants)


def _several(case: Case) -> int:
    return count if (count := len(case.model.channels)) > 1 else 0


def _any_intervention(test: Callable[[Intervention], object]) -> Callable[[Case], float]:
    return lambda case: any(map(test, case.model.interventions))


def _task(name: str) -> Callable[[Case], float]:
    return lambda case: float(getattr(case.task, name, None) or 0)


def _uses_more_than(*operators: str) -> Callable[[Case], float]:
    return lambda case: bool(_operators(case) - {*operators})


def _length(case: Case) -> float:
    return case.events / (_task("runs")(case) or 1)


# fmt: off
# A fault has one of these only if bisection has found its boundary.
SIZES = {
    "channels": Trigger("many channels", lambda case: len(case.model.channels), causes.WIDE),
    "species": Trigger("many species", lambda case: len(case.model.species), causes.MANY_SPECIES),
    "tiny rates": Trigger("small rates",
                          _most(lambda visit: 1 / (sum(visit.rates) or inf)), causes.TINY_RATES),
    "huge rates": Trigger("large rates", _most(lambda visit: sum(visit.rates)), causes.HUGE_RATES),
    "fast channel": Trigger("one channel far faster than another", _spread, causes.DRIFT),
    "rare channel": Trigger("one channel far slower than another", _spread, causes.RARE_CHANNEL),
    "horizon": Trigger("a horizon far from the mean wait", _odd_horizon, causes.ODD_HORIZON),
    "order": Trigger("a reaction of high order", _order, causes.MASS_ACTION),
    "amount": Trigger("a large change in one event", _amount, causes.CHANGE_VECTOR),
    "count": Trigger("a large count", _most(lambda visit: max(visit.state)), causes.WRAPPED_COUNTS),
    "events": Trigger("a long path", _length, causes.LONG_PATH),
}
# Shrinking or a removal is tried on each of these, so any that is left is needed. The most telling
# come first, since the later ones are often only their by-products.
FEATURES = {
    "asked again": Trigger("a model that is asked for again with another horizon",
                           lambda case: bool(_task("first_horizon")(case)), causes.REUSED_MODEL),
    "names": Trigger("these names of species",
                     lambda case: with_plain_names(case.model) != case.model, causes.NAMES),
    "empty pair": Trigger("a reaction of two molecules of a species that has none",
                          _has_empty_pair, causes.NEGATIVE_ZERO),
    "no change": Trigger("a channel that changes no count",
                         lambda case: not all(each.change for each in case.model.channels),
                         causes.NULL_CHANNEL, (_with_own_changes,)),
    "all zero": Trigger("a state whose counts are all 0",
                        _most(lambda visit: any(visit.rates) > any(visit.state)),
                        causes.ALL_ZERO, (_with_bystander,)),
    "function": Trigger("a formula with a power or a function",
                        _uses_more_than("add", "subtract", "negate", "multiply", "divide"),
                        causes.FORMULA),
    "arithmetic": Trigger("a formula with a sum, a difference or a quotient",
                          _uses_more_than("multiply"), causes.ARITHMETIC),
    "formula": Trigger("a rate given as a formula", _uses_more_than(), causes.REWRITTEN),
    "absorbing": Trigger("an absorbing state", _most(lambda visit: not any(visit.rates)),
                         causes.ABSORBING,
                         tuple(partial(_with_arrivals, Fraction(n, 50)) for n in (1, 100))),
    "catalyst": Trigger("a species on both sides of a reaction", _has_catalyst,
                        causes.CATALYST, (_as_formulas, _consuming)),
    "coupled": Trigger("a rate that changes during the run",
                       _has_changing_rate, causes.UPDATED_RATES),
    "pairs": Trigger("a reaction with two or more reactants",
                     lambda case: _order(case) > 1, causes.MASS_ACTION, (_as_formulas,)),
    "idle": Trigger("a channel whose rate is 0",
                    _most(lambda visit: not all(visit.rates)), causes.IDLE_CHANNEL),
    "twins": Trigger("two channels with the same change", _has_twins,
                     causes.CHANGE_VECTOR, (_with_own_changes,)),
    "reactant": Trigger("a channel with a reactant",
                        lambda case: _order(case) > 0, causes.MASS_ACTION, (_as_formulas,)),
    "reader": Trigger("a rate that reads a count, whether as mass action or as a formula",
                      lambda case: bool(species_read(case.model)), causes.READ_COUNT),
    "several": Trigger("several channels", _several),
}
# What shrinking tries to remove from a model that is not plain.
OF_INTERVENTIONS = {
    "intervention": Trigger("an intervention", lambda case: bool(case.model.interventions)),
    "interventions": Trigger("another beside it", lambda case: len(case.model.interventions) > 1),
    "assignments": Trigger("several assignments", _any_intervention(lambda e: e.assignments[1:])),
    "delay": Trigger("a delay", _any_intervention(lambda each: each.delay)),
    "priority": Trigger("a priority", _any_intervention(lambda each: each.priority is not None)),
    "switch": Trigger("a rate that reads the time or an assigned parameter",
                      lambda case: any(symbols_in(c.propensity) for c in case.model.channels)),
}
# fmt: on
# Shrinking cannot find these, so a diagnosis looks for them by itself.
_OTHERS = {
    "budget": Trigger("a budget", lambda case: getattr(case.task, "budget", None) is not None),
    "no reactant": Trigger("no channel that has a reactant", lambda case: _order(case) == 0),
    "steady": Trigger(
        "a channel whose event leaves its own rate as it was",
        lambda case: (
            not all(is_coupled(replace(case.model, channels=(c,))) for c in case.model.channels)
        ),
        causes.NOT_REDRAWN,
    ),
}
TRIGGERS = SIZES | FEATURES | OF_INTERVENTIONS | _OTHERS
