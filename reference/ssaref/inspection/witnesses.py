"""Turning what searches saw into witnesses, each with its state and path."""

from collections import Counter
from typing import get_args

from ssaref.core.errors import IllPosedError
from ssaref.core.exact.rationals import brief_text
from ssaref.core.model import Model, State
from ssaref.inspection.machine_integers import too_wide
from ssaref.inspection.rate_cache import complaint
from ssaref.inspection.records import Hazard, Problem, Witness
from ssaref.inspection.search import Search

MAX_LISTED = 20

_ORDER = [*get_args(Problem), *get_args(Hazard)]


class Witnesses:
    """The first witness of each kind for each channel or species, up to a limit for each kind."""

    def __init__(self, main: Search) -> None:
        self._main, self._model = main, main.model
        self._counts: Counter[str] = Counter()
        self._listed: list[Witness] = []
        self.ill_posed: set[tuple[Problem, int]] = set()
        self.add_problems(main)
        for (kind, number), (position, message) in main.hazards.items():
            text = f"{self._model.channel_text(number)} {message}"
            self._add(main, position, kind, number, text)

    def add_problems(self, search: Search, is_nearest: bool = True) -> None:
        for (kind, number), position in search.problems.items():
            if (kind, number) not in self.ill_posed:
                self.ill_posed.add((kind, number))
                self._add(search, position, kind, number, None, is_nearest)

    def add_wide_counts(self, index: int, seen: tuple[int, int]) -> None:
        """Name the nearest states at which a count is past 2^31, and past 2^53. [checks IN-10]"""
        kinds: dict[int, Hazard] = {31: "count-past-2^31", 53: "count-past-2^53"}
        for bits, kind in kinds.items():
            if any(too_wide(end, bits) for end in seen):
                counts = enumerate(state[index] for state in self._main.states)
                position, count = next((k, n) for k, n in counts if too_wide(n, bits))
                message = f"{self._model.names[index]} has the count {brief_text(count)}"
                self._add(self._main, position, kind, None, message)

    def listed(self, kinds: tuple[str, ...]) -> list[Witness]:
        chosen = [witness for witness in self._listed if witness.kind in kinds]
        return sorted(chosen, key=lambda witness: (witness.hidden, _ORDER.index(witness.kind)))

    def unlisted(self) -> dict[str, int]:
        return {kind: n - MAX_LISTED for kind, n in self._counts.items() if n > MAX_LISTED}

    def _add(
        self,
        search: Search,
        position: int,
        kind: Problem | Hazard,
        number: int | None,
        message: str | None,
        is_nearest: bool = True,
    ) -> None:
        self._counts[kind] += 1
        if self._counts[kind] > MAX_LISTED:
            return
        state, path = search.states[position], search.path(position)
        is_shortest = is_nearest or _is_direct(self._model, state, len(path))
        hidden = search.is_hidden(position)
        message = message or _complaint(self._model, state, number or 0)
        self._listed.append(Witness(kind, number, message, state, path, is_shortest, hidden))


def _complaint(model: Model, state: State, number: int) -> str:
    """What a run would say of a channel at a state, without the state."""
    try:
        model.propensity(state, number)
    except IllPosedError as error:
        return complaint(error)
    raise AssertionError("the channel was ill-posed at this state")


def _is_direct(model: Model, state: State, events: int) -> bool:
    """Whether some count is too far from its start for fewer events to get it there."""
    moves = [end - start for start, end in zip(model.initial, state, strict=True)]
    longest = [0] * len(moves)
    for channel in model.channels:
        for index, amount in channel.change:
            if amount * moves[index] > 0:
                longest[index] = max(longest[index], abs(amount))
    return any(abs(move) > step * (events - 1) for move, step in zip(moves, longest, strict=True))
