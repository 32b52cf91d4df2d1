"""The tasks of the replay mode: the ways in which a case chooses its draws."""

import random
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from operator import itemgetter

import numpy as np

from ssaref.analysis.allowances import Allowance, allowances_of
from ssaref.conformance.cases.replay.given_draws import SPARE_DRAWS, DoubleDraw, Replay, Vector
from ssaref.conformance.cases.replay.tie_vectors import tie_vectors
from ssaref.conformance.cases.replay.walks import initial_allowance, is_safe, walk
from ssaref.core.model import Model
from ssaref.protocol.messages import ReplayRequest, UnsupportedError

EDGE = 2.0**-36  # how far inside its interval a sweep puts each U
PERIOD = 1009  # of a long path's draws; a prime, so that a lost or repeated block shows
# Each request grows with channels × species, so a large model gets fewer ties.
TIE_ENTRIES, FEWEST_TIES = 1_000_000, 12


class ReplayTask(ABC):
    def seed_count(self, model: Model) -> int:
        return 1

    def requests(self, model: Model, seeds: Sequence[int]) -> Iterator[ReplayRequest]:
        return map(Replay.request, self.replays(model, random.Random(seeds[0])))

    @abstractmethod
    def replays(self, model: Model, generator: random.Random) -> Iterable[Replay]:
        """Raises UnsupportedError if rounding leaves nothing that can be judged."""


@dataclass(frozen=True)
class FixedDraws(ReplayTask):
    """Draws that are fixed in advance."""

    entries: Sequence[Replay]

    def replays(self, model: Model, generator: random.Random) -> Iterable[Replay]:
        return self.entries


@dataclass(frozen=True)
class Walks(ReplayTask):
    """`count` walks through the model, which are steered and ordinary in turn."""

    horizon: float
    length: int
    count: int
    has_endpoints: bool

    def replays(self, model: Model, generator: random.Random) -> Iterator[Replay]:
        for number in range(self.count):
            is_steered = number % 2 == 0
            path = walk(model, self.horizon, self.length, generator, is_steered, self.has_endpoints)
            if number == 0 and 0 < path.horizon * _start(model).total.high < path.draws[0][0]:
                raise UnsupportedError("every first event leads to unbounded rounding in binary64")
            yield path


@dataclass(frozen=True)
class Ties(ReplayTask):
    """The model's own tie vectors: either those with a budget, or those without."""

    has_budget: bool

    def replays(self, model: Model, generator: random.Random) -> list[Replay]:
        _start(model)
        vectors = (v for v in tie_vectors(model) if (v.budget is not None) == self.has_budget)
        most = max(FEWEST_TIES, TIE_ENTRIES // max(len(model.channels) * len(model.species), 1))
        if safe := [vector.replay() for vector in islice(filter(_stays_safe, vectors), most)]:
            return safe
        raise UnsupportedError("every tie leads to unbounded rounding in binary64")


@dataclass(frozen=True)
class Sweep(ReplayTask):
    """At constant rates: a U just inside each end of these channels' intervals, then 0 and 1."""

    channels: Sequence[int]

    def replays(self, model: Model, generator: random.Random) -> Iterator[Replay]:
        rates = np.array([rate.high for rate in _start(model).rates])
        ends = np.cumsum(rates) / rates.sum()
        inside = np.stack([ends - rates / rates.sum() + EDGE, ends - EDGE], axis=1).tolist()
        picks = [u for channel in self.channels for u in inside[channel - 1]]
        yield _all_before_horizon(model, [(1.25, u) for u in (*picks, 0.0, 1.0)], None)


@dataclass(frozen=True)
class LongPath(ReplayTask):
    """At constant rates: `length` events. The draws have few digits, to keep the request small."""

    length: int
    budget: int | None

    def replays(self, model: Model, generator: random.Random) -> Iterator[Replay]:
        choose = generator.randrange
        block = [(choose(1, 128) / 64, choose(1, 128, 2) / 128) for _ in range(PERIOD)]
        yield _all_before_horizon(model, list(islice(cycle(block), self.length)), self.budget)


def _start(model: Model) -> Allowance:
    return initial_allowance(allowances_of(model))


def _all_before_horizon(model: Model, draws: list[DoubleDraw], budget: int | None) -> Replay:
    horizon = (sum(map(itemgetter(0), draws)) + 0.5) / _start(model).total.high
    return Replay(model, horizon, draws + SPARE_DRAWS, budget)


def _stays_safe(vector: Vector) -> bool:
    """Whether every path that rounding allows stays in states that a simulator must accept."""
    allowances, states = allowances_of(vector.model), {vector.model.initial}
    for _, u in vector.replay().draws[: len(vector.given)]:
        reached = {state: allowances.at(state) for state in states}
        if not all(is_safe(allowances, allowance) for allowance in reached.values()):
            return False
        states = {
            vector.model.jump(state, channel)
            for state, allowance in reached.items()
            if allowance and allowance.total.high
            for channel in allowance.picks(u)
        } or states
    return True
