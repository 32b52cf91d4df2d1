"""Turning what searches saw into witnesses, each with its state and path."""

from collections import Counter
from typing import get_args

from ssaref.analysis.domains.machine_integers import too_wide
from ssaref.core.exact.rationals import brief_text
from ssaref.core.model import Model, State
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
        for (kind, number), place in main.hazards.items():
            self._add(main, kind, number, *place)

    def add_problems(self, search: Search) -> None:
        for (kind, number), place in search.problems.items():
            if (kind, number) not in self.ill_posed:
                self.ill_posed.add((kind, number))
                self._add(search, kind, number, *place)

    def add_wide_counts(self, index: int, seen: tuple[int, int]) -> None:
        """Name the nearest states at which a count is past 2^31, and past 2^53. [checks IN-10]"""
        kinds: dict[int, Hazard] = {31: "count-past-2^31", 53: "count-past-2^53"}
        for bits, kind in kinds.items():
            if any(too_wide(end, bits) for end in seen):
                counts = enumerate(state[index] for state in self._main.states)
                position, count = next((k, n) for k, n in counts if too_wide(n, bits))
                message = f"{self._model.names[index]} has the count {brief_text(count)}"
                self._add(self._main, kind, None, position, message)

    def listed(self, kinds: tuple[str, ...]) -> list[Witness]:
        chosen = [witness for witness in self._listed if witness.kind in kinds]
        return sorted(chosen, key=lambda witness: (witness.hidden, _ORDER.index(witness.kind)))

    def unlisted(self) -> dict[str, int]:
        return {kind: n - MAX_LISTED for kind, n in self._counts.items() if n > MAX_LISTED}

    def _add(
        self, search: Search, kind: Problem | Hazard, number: int | None, position: int, text: str
    ) -> None:
        self._counts[kind] += 1
        if self._counts[kind] > MAX_LISTED:
            return
        state, path = search.states[position], search.path(position)
        is_shortest = search.is_breadth_first or _is_direct(self._model, state, len(path))
        hidden = search.is_hidden(position)
        message = f"{self._model.channel_text(number)} {text}" if number else text
        self._listed.append(Witness(kind, number, message, state, path, is_shortest, hidden))


def _is_direct(model: Model, state: State, events: int) -> bool:
    """Whether no path is shorter, because some count needs this many events to move so far."""
    moves = [end - start for start, end in zip(model.initial, state, strict=True)]
    longest = [0] * len(moves)
    for channel in model.channels:
        for index, amount in channel.change:
            if amount * moves[index] > 0:
                longest[index] = max(longest[index], abs(amount))
    return any(abs(move) > step * (events - 1) for move, step in zip(moves, longest, strict=True))
