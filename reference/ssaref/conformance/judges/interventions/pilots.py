"""A few exact paths, to show what a model that is not plain does between the rows of a table."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from ssaref.conformance.judges.interventions.snapshots import effective
from ssaref.conformance.judges.samples.oracle import exact_time
from ssaref.core.draws import seeded, seeded_lots
from ssaref.core.errors import SsarefError
from ssaref.core.interventions import exact_method
from ssaref.core.model import Model
from ssaref.core.path import Step

_MOST_RUNS, _MOST_STEPS = 100, 3000


def unexecuted(model: Model, runs: int, horizon: float) -> tuple[set[int], int]:
    """The interventions that change nothing on some whole paths, and how many paths those are."""
    numbers, left, count = set(range(1, len(model.interventions) + 1)), _MOST_STEPS, 0
    while numbers and left and count < min(runs, _MOST_RUNS):
        steps = list(pilot_steps(model, count, horizon, left))
        numbers.difference_update(effective(steps, model.initial_values))
        left -= len(steps)
        count += left > 0
    return numbers, count


def pilot_steps(model: Model, run: int, horizon: float, most: int) -> Iterator[Step]:
    """The first steps of a path, as far as it is well posed."""
    with suppress(SsarefError):
        steps = exact_method(model, seeded(0, run), seeded_lots(0, run), exact_time(horizon))
        yield from islice(steps, most)
