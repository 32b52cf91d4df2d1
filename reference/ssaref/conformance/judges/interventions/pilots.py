"""A few exact paths, to show what a model that is not plain does between the rows of a table."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from ssaref.conformance.judges.samples.oracle import exact_time
from ssaref.core.draws import seeded, seeded_lots
from ssaref.core.errors import SsarefError
from ssaref.core.interventions import exact_method
from ssaref.core.model import Model
from ssaref.core.path import Step


def pilot_steps(model: Model, run: int, horizon: float, most: int) -> Iterator[Step]:
    """The first steps of a path, as far as it is well posed."""
    with suppress(SsarefError):
        steps = exact_method(model, seeded(0, run), seeded_lots(0, run), exact_time(horizon))
        yield from islice(steps, most)
