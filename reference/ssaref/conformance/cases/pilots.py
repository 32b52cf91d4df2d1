"""Short, rough paths of a model, which show what its paths are like. They decide no verdict."""

import random
from collections.abc import Iterator
from typing import NamedTuple

from ssaref.core.model import Model, State


class Visit(NamedTuple):
    time: float  # of arrival
    state: State
    rates: list[float]


def pilot_path(model: Model, generator: random.Random) -> Iterator[Visit]:
    """The states of one path, in which each wait takes its mean. It ends only on absorption."""
    time, state = 0.0, model.initial
    while True:
        rates = list(map(float, model.propensities(state)))
        yield Visit(time, state, rates)
        if not any(rates):
            return
        [number] = generator.choices(range(1, len(rates) + 1), rates)
        time, state = time + 1 / sum(rates), model.jump(state, number)
