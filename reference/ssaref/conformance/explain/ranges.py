"""The range of rates and sizes in which a simulator was found right."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ssaref.conformance.attempts import Attempt
from ssaref.conformance.cases.case import Case
from ssaref.conformance.results import Boundary, RightRange
from ssaref.conformance.verdict import is_tested


def right_ranges(attempts: Sequence[Attempt], boundaries: Sequence[Boundary]) -> list[RightRange]:
    """What the cases that passed span, extended or cut to each boundary that was found."""
    values = defaultdict[str, list[float]](list)
    for attempt in attempts:
        if is_tested(attempt) and attempt.outcome != "failed":
            for quantity, value in _sizes(attempt.case):
                values[quantity] += [value] * (value > 0)
    for quantity, passes, fails in ((b.quantity, b.passes, b.fails) for b in boundaries):
        inside = [v for v in values[quantity] if (v < fails if passes < fails else v > fails)]
        values[quantity] = [*inside, passes]
    return [RightRange(quantity, min(seen), max(seen)) for quantity, seen in values.items() if seen]


def _sizes(case: Case) -> Iterator[tuple[str, float]]:
    model, channels = case.model, case.model.channels
    # A case that ends after an event or two says little about its rate.
    events = case.events / getattr(case.task, "runs", 1)
    yield "rate", float(sum(model.propensities(model.initial))) * (events > 3)
    yield "count", max(model.initial)
    yield "amount", max((abs(n) for channel in channels for _, n in channel.change), default=0)
    yield "order", max((sum(n for _, n in channel.reactants) for channel in channels), default=0)
    yield "species", len(model.species)
    yield "channels", len(channels)
    yield "events", round(events)
