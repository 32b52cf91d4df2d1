"""Visiting states and checking each, with a record of how it was reached."""

from collections import deque
from collections.abc import Callable, Hashable, Iterator
from fractions import Fraction
from heapq import heappop, heappush
from math import log2
from typing import NamedTuple

from ssaref.core.errors import LimitError
from ssaref.core.exact.rationals import Rational, rounded_text
from ssaref.core.model import Model, State
from ssaref.core.settling import InterventionProblem
from ssaref.inspection.rate_cache import RateCache
from ssaref.inspection.records import Hazard, InterventionFault, Move, Problem

_RARE: dict[int, Hazard] = {32: "probability-under-2^-32", 53: "probability-under-2^-53"}
_SLACK = 1e-6  # Far above a logarithm's rounding error, so no rare channel escapes the check.


class SearchLimits(NamedTuple):
    """When a search stops. Operations are counted, and are of roughly equal cost."""

    states: float
    operations: float
    megabytes: int


class Examined(NamedTuple):
    """A state's position in the search, and what was found there, by channel."""

    position: int
    logarithms: dict[int, float]  # Of the positive rates that are well posed.
    problems: dict[int, tuple[Problem, str]]


class Failure(NamedTuple):
    """An intervention that is ill-posed on a move from the state at a position."""

    position: int
    move: Move
    problem: InterventionProblem
    parameters: dict[str, str]


class Search:
    """The states visited so far. A path ends at an ill-posed state, unless `past_errors`.

    This search is for a plain model, where a move is the number of a channel.
    """

    def __init__(self, rates: RateCache, limits: SearchLimits, past_errors: bool = False) -> None:
        self._rates, self._limits, self._past_errors = rates, limits, past_errors
        self.model = model = rates.model
        self.states: list[State] = []
        self._seen: set[Hashable] = set()
        self._ill_posed: set[int] = set()
        self._links: list[tuple[int, int]] = []  # Each state's parent, and the move from it.
        # By kind and channel: the position of the first state to show it, and the words for it.
        self.problems: dict[tuple[Problem, int], tuple[int, str]] = {}
        self.hazards: dict[tuple[Hazard, int], tuple[int, str]] = {}
        self.fired: dict[int, int] = {}  # The position of the first state where each can fire.
        self.absorbing: list[State] = []
        self._may_absorb = True  # Whether nothing is scheduled for the state being examined.
        # What interventions did: which were executed, which failed, and the states that they left.
        self.executed: set[int] = set()
        self.failures: dict[tuple[InterventionFault, int], Failure] = {}
        self.passed: set[State] = set()
        self.stopped_by: str | None = None
        self.stopped_at: State | None = None
        self.is_breadth_first = False  # If so, every path is a shortest one.
        self.depth = self.operations = self._bytes = 0
        changes = [amount for channel in model.channels for _, amount in channel.change]
        widest = max(map(int.bit_length, [0, *model.initial, *changes]))
        most = max((len(channel.change) for channel in model.channels), default=0)
        self._state_bytes = 250 + 8 * len(model.species) + most * (32 + widest // 7)
        self._jump_cost = 2 + len(model.species) // 40 + most // 8 + widest // 256
        # For each channel, n such that a probability under 2^−n is the next hazard to look for.
        self._rarity = dict.fromkeys(self._rates.channels, 32)

    def path(self, position: int) -> list[int]:
        """The channels that lead from the initial state to the one at a position."""
        return [channel for _, channel in self._links_back(position)][::-1]

    def moves(self, position: int) -> list[Move]:
        """The same path with its waits and executions, if the model is not plain."""
        return []

    def parameters(self, position: int) -> dict[str, str]:
        return {}

    def distinct_states(self) -> list[State]:
        return self.states

    def is_shortest(self, position: int) -> bool:
        """Whether it is proved that no path to the state at a position has fewer events."""
        state, events = self.states[position], self._distance(position)
        return self.is_breadth_first or _is_direct(self.model, state, events)

    def is_ill_posed(self, position: int) -> bool:
        return position in self._ill_posed

    def is_hidden(self, position: int) -> bool:
        """Whether the path to the state at a position goes through an ill-posed one."""
        return any(parent in self._ill_posed for parent, _ in self._links_back(position))

    def breadth_first(self, advance: Callable[[int], None] | None = None) -> None:
        """Visit states in order of distance, so the first path to each is a shortest one."""
        self.is_breadth_first = True
        start = self._step(Examined(0, {}, {}), 0)
        queue = deque([start] if start else [])
        while queue:
            parent = queue.popleft()
            for move in self._moves_from(parent):
                if visit := self._step(parent, move):
                    queue.append(visit)
                elif self.stopped_by:
                    break
            if self.stopped_by:
                self.depth = self._distance(parent.position)
                return
            self._bytes -= _rate_bytes(parent)
            if advance and parent.position % 256 == 0:
                advance(len(self.states))
        self.depth = self._distance(len(self.states) - 1) if self.states else -1

    def greedy(self, species: int, direction: int) -> None:
        """Always take the step that moves one count furthest up (1) or down (−1)."""
        reach = self._reach(species)
        steps: list[tuple[Rational, int, int, Examined]] = []
        visit = self._step(Examined(0, {}, {}), 0)
        while not self.stopped_by:
            if visit:
                for move in self._moves_from(visit):
                    heappush(steps, (-direction * reach(visit, move), visit.position, move, visit))
                self.operations += len(visit.logarithms)
            if not steps or self.stopped_by:
                return
            *_, move, parent = heappop(steps)
            visit = self._step(parent, move)

    def _reach(self, species: int) -> Callable[[Examined, int], Rational]:
        """A function that gives one count after a move."""
        changes = [dict(channel.change).get(species, 0) for channel in self.model.channels]
        return lambda visit, move: self.states[visit.position][species] + changes[move - 1]

    def _distance(self, position: int) -> int:
        return sum(1 for _ in self._links_back(position))

    def _links_back(self, position: int) -> Iterator[tuple[int, int]]:
        while position:
            yield self._links[position]
            position = self._links[position][0]

    def _moves_from(self, visit: Examined) -> list[int]:
        return [] if visit.problems and not self._past_errors else sorted(visit.logarithms)

    def _step(self, parent: Examined, fired: int) -> Examined | None:
        """Examine the state after a channel fires, unless it is known or a limit is reached."""
        model = self.model
        state = model.jump(self.states[parent.position], fired) if fired else model.initial
        self.operations += self._jump_cost
        # Jumps to known states may use twice the limit, since they may complete the search.
        if state in self._seen and self.operations < 2 * self._limits.operations:
            return None
        return self._enter(state, state, parent, fired, fired)

    def _enter(
        self, state: State, key: Hashable, parent: Examined, move: int, fired: int
    ) -> Examined | None:
        """`fired` is the channel that alone has changed the parent's rates, or else 0."""
        self.stopped_by = self._limit_reached()
        if not self.stopped_by:
            try:
                visit = self._examine(state, parent, fired)
            except LimitError as error:
                problem = error.args[0]
                self.stopped_by = f"{self.model.channel_text(problem.number)} {problem.text}"
            else:
                self.states.append(state)
                self._seen.add(key)
                self._links.append((parent.position, move))
                self._bytes += self._state_bytes + _rate_bytes(visit)
                return visit
        self.stopped_at = state
        return None

    def _limit_reached(self) -> str | None:
        if len(self._seen) >= self._limits.states:
            return f"the limit of {self._limits.states} states"
        if self.operations >= self._limits.operations and self._seen:
            return "the default limit on effort"
        if self._bytes >= self._limits.megabytes * 10**6:
            return f"the limit of {self._limits.megabytes} MB of memory"
        return None

    def _examine(self, state: State, parent: Examined, fired: int) -> Examined:
        """Update the rates that the event may have changed. [checks IN-3, IN-4]"""
        position, rates = len(self.states), self._rates
        logarithms, problems = parent.logarithms.copy(), parent.problems.copy()
        dependents, hazards = rates.dependents(fired), {}
        for number in dependents:
            channel = rates.channels[number]
            try:
                rate = channel.cached[channel.key(state)]
            except KeyError:
                rate, found, cost = channel.evaluate(state)
                rates.store(channel, state, rate)
                self.operations += cost
                for kind, message in found.items():
                    hazards[kind, number] = position, message
            if problems:
                problems.pop(number, None)
            if isinstance(rate, float):
                logarithms[number] = rate
            else:
                logarithms.pop(number, None)
                if rate:
                    problems[number] = rate
        self.operations += 4 + (len(dependents) + len(logarithms)) // 3 + self._jump_cost
        if hazards:
            self.hazards |= {key: at for key, at in hazards.items() if key not in self.hazards}
        if problems:
            for number, (problem, message) in problems.items():
                self.problems.setdefault((problem, number), (position, message))
            self.operations += len(problems)
            self._ill_posed.add(position)
        else:
            self._note_rates(state, position, logarithms)
        return Examined(position, logarithms, problems)

    def _note_rates(self, state: State, position: int, logarithms: dict[int, float]) -> None:
        if not logarithms:
            if self._may_absorb:
                self.absorbing.append(state)  # [checks STEP-1, INT-7]
            return
        if not logarithms.keys() <= self.fired.keys():
            self.fired.update(dict.fromkeys(logarithms.keys() - self.fired.keys(), position))
        largest = max(logarithms.values())
        if largest - min(logarithms.values()) + log2(len(logarithms)) < 32 - _SLACK:
            return
        total = largest + log2(sum(2 ** (value - largest) for value in logarithms.values()))
        suspects = [
            number
            for number, value in logarithms.items()
            if number in self._rarity and total - value > self._rarity[number] - _SLACK
        ]
        self.operations += 2 + len(logarithms) // 4
        if suspects:
            self._note_rare(state, position, suspects)

    def _note_rare(self, state: State, position: int, suspects: list[int]) -> None:
        """Find exactly which channels are too rare for a 32- or 53-bit uniform. [checks LAW-5]"""
        rates = self._rates.model.propensities(state)
        self.operations += 10 * len(rates)
        total = sum(rates)
        for number in suspects:
            share = Fraction(rates[number - 1], total)
            for bits, kind in _RARE.items():
                if share * 2**bits < 1:
                    message = f"has the probability {rounded_text(share, 4)}"
                    self.hazards.setdefault((kind, number), (position, message))
                    self._rarity[number] = 53
            if share * 2**53 < 1:
                del self._rarity[number]


def _is_direct(model: Model, state: State, events: int) -> bool:
    """Whether no path is shorter, because some count needs this many events to move so far."""
    moves = [end - start for start, end in zip(model.initial, state, strict=True)]
    longest = [0] * len(moves)
    for channel in model.channels:
        for index, amount in channel.change:
            if amount * moves[index] > 0:
                longest[index] = max(longest[index], abs(amount))
    return any(abs(move) > step * (events - 1) for move, step in zip(moves, longest, strict=True))


def _rate_bytes(visit: Examined) -> int:
    return 400 + 70 * (len(visit.logarithms) + len(visit.problems))
