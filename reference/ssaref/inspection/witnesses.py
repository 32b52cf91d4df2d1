"""Turning what searches saw into witnesses, each with its state and path."""

from collections import Counter
from dataclasses import replace
from typing import get_args

from ssaref.analysis.domains.machine_integers import too_wide
from ssaref.core.exact.rationals import brief_text
from ssaref.inspection.records import Hazard, InterventionFault, Move, Problem, Witness
from ssaref.inspection.search import Failure, Search

MAX_LISTED = 20

_ORDER = [*get_args(Problem), *get_args(InterventionFault), *get_args(Hazard)]


class Witnesses:
    """The first witness of each kind for each channel or species, up to a limit for each kind."""

    def __init__(self, main: Search) -> None:
        self._main, self._model = main, main.model
        self._counts: Counter[str] = Counter()
        self._listed: list[Witness] = []
        self.ill_posed: set[tuple[Problem, int]] = set()
        self.failed: set[tuple[InterventionFault, int]] = set()
        self.add_problems(main)
        for (kind, number), place in main.hazards.items():
            self._add(main, kind, number, *place)

    def add_problems(self, search: Search) -> None:
        for (kind, number), place in search.problems.items():
            if (kind, number) not in self.ill_posed:
                self.ill_posed.add((kind, number))
                self._add(search, kind, number, *place)
        for (fault, number), failure in search.failures.items():
            if (fault, number) not in self.failed:
                self.failed.add((fault, number))
                if self._is_listed(fault):
                    self._add_failure(search, fault, failure)

    def add_wide_counts(self, index: int, seen: tuple[int, int]) -> None:
        """Name the nearest states at which a count is past 2^31, and past 2^53. [checks IN-10]"""
        kinds: dict[int, Hazard] = {31: "count-past-2^31", 53: "count-past-2^53"}
        for bits, kind in kinds.items():
            if any(too_wide(end, bits) for end in seen):
                counts = enumerate(state[index] for state in self._main.states)
                position, count = next(((k, n) for k, n in counts if too_wide(n, bits)), (0, 0))
                if not count:
                    continue  # It is so only in passing, between executions.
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
        if self._is_listed(kind):
            message = f"{self._model.channel_text(number)} {text}" if number else text
            self._listed.append(_witness(search, position, kind, number, message))

    def _add_failure(self, search: Search, kind: InterventionFault, failure: Failure) -> None:
        """Its path is that to the last state examined, and then the move that fails."""
        position, move, problem, parameters = failure
        message = f"{self._model.intervention_text(problem.number)} {problem.text}"
        before = _witness(search, position, kind, None, message)
        path = [*before.path, move.channel] if move.channel else before.path
        witness = replace(
            before,
            state=problem.state,
            path=path,
            shortest=not path or search.is_shortest(position + 1),
            hidden=before.hidden or search.is_ill_posed(position),
            intervention=problem.number,
            moves=before.moves if move == Move() else [*before.moves, move],
            parameters=parameters,
        )
        self._listed.append(witness)

    def _is_listed(self, kind: str) -> bool:
        self._counts[kind] += 1
        return self._counts[kind] <= MAX_LISTED


def _witness(
    search: Search,
    position: int,
    kind: Problem | InterventionFault | Hazard,
    channel: int | None,
    message: str,
) -> Witness:
    state, path = search.states[position], search.path(position)
    is_shortest, hidden = not path or search.is_shortest(position), search.is_hidden(position)
    moves, parameters = search.moves(position), search.parameters(position)
    return Witness(
        kind, channel, message, state, path, is_shortest, hidden, None, moves, parameters
    )
