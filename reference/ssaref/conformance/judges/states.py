"""States as a simulator reports them: rows of floats, which need not be valid counts."""

from collections.abc import Callable, Collection

import numpy as np

from ssaref.analysis.structure import any_in_row
from ssaref.array_types import Floats, Integers
from ssaref.conformance import causes
from ssaref.conformance.judges.statistics.independence import fingerprints
from ssaref.conformance.symptoms import Cause, Symptom
from ssaref.core.errors import InputError, LimitError
from ssaref.core.exact.rationals import Rational
from ssaref.core.model import Model

EXACT_COUNTS = 2**53
_MOST_RATE = 1e295
_MOST_SPECIES_SHOWN = 12


class IllegalError(Exception):
    """The output is certainly wrong, so statistical tests of it are pointless."""

    def __init__(self, symptom: Symptom) -> None:
        self.symptom = symptom


class StateIndex:
    """Numbers some states in lexicographic order. Any other state gets the next number."""

    def __init__(self, states: Floats) -> None:
        self.order = np.lexsort(states.T[::-1])
        self.states = states[self.order]
        hashes = fingerprints(self.states)
        self.by_hash = np.argsort(hashes)
        self.hashes = hashes[self.by_hash]

    def gather(self, states: Floats, probabilities: Floats) -> Floats:
        """Laws over any states, as rows with a column for each number."""
        cells, width = self.find(states), len(self.states) + 1
        return np.array([np.bincount(cells, row, width) for row in probabilities])

    def find(self, states: Floats) -> Integers:
        hashes = fingerprints(states)
        places = np.searchsorted(self.hashes[:-1], hashes)
        return np.where(self.hashes[places] == hashes, self.by_hash[places], len(self.states))


def state_text(model: Model, state: Floats, hidden: Collection[int] = ()) -> str:
    """A state in words. With many species, only counts that differ from the initial ones."""
    shown = sorted(set(range(len(state))).difference(hidden))
    if len(shown) > _MOST_SPECIES_SHOWN:
        shown = [i for i in shown if state[i] != model.initial[i]][:_MOST_SPECIES_SHOWN] or [0]
    parts = [f"{model.names[i]}={float(state[i]) + 0.0}".removesuffix(".0") for i in shown]
    return "(" + ", ".join(parts + ["..."] * (len(shown) < len(state))) + ")"


def require_species(model: Model) -> None:
    if not model.species:
        raise InputError(
            f"{model.source}: has no species, so there are no counts to judge; compare the "
            "simulator's values with those of `ssaref run`"
        )


def require_moderate_rate(model: Model, total: Rational | float, horizon: float) -> None:
    """Sums of rates, and of their products with times, must stay within the range of a double."""
    if total > _MOST_RATE / max(horizon, 1):
        problem = f"the total rate, or that times the horizon, is past the limit of {_MOST_RATE}"
        raise LimitError(f"{model.source}: {problem}")


def require_whole(
    model: Model, states: Floats, symptom: Callable[[int, Cause, str, str, str], Symptom]
) -> None:
    """Raise IllegalError unless each count is a whole number below 2^53. [checks IN-10]"""
    for row in np.flatnonzero(any_in_row(states != np.rint(states)))[:1]:
        seen = state_text(model, states[row])
        raise IllegalError(symptom(row, causes.FRACTIONAL, "the state at", "whole counts", seen))
    for row in np.flatnonzero(any_in_row(np.abs(states) >= EXACT_COUNTS))[:1]:
        # No run has 2^35 events. If that many could not reach such a count, it is a fault.
        amounts = [abs(amount) for each in model.channels for _, amount in each.change]
        reach = max(map(abs, model.initial)) + 2**35 * max(amounts, default=0)
        if reach >= EXACT_COUNTS:
            raise LimitError(f"{model.source}: counts of 2^53 or more cannot be judged")
        seen = state_text(model, states[row])
        expected = "within reach of the initial state"
        raise IllegalError(symptom(row, causes.WRAPPED_COUNTS, "the state at", expected, seen))
