"""States as a simulator reports them: rows of floats, which may be anything."""

from collections.abc import Callable

import numpy as np

from ssaref.analysis.structure import any_in_row, change_matrix
from ssaref.array_types import Floats
from ssaref.conformance import causes
from ssaref.conformance.symptoms import Cause, Symptom
from ssaref.core.errors import LimitError
from ssaref.core.model import Model

EXACT_COUNTS = 2**53
_MOST_SPECIES_SHOWN = 12


class IllegalError(Exception):
    """The output is certainly wrong, so there is no point in statistics on it."""

    def __init__(self, symptom: Symptom) -> None:
        self.symptom = symptom


def count_text(count: float) -> str:
    return (
        str(int(count)) if float(count).is_integer() and abs(count) < 1e20 else repr(float(count))
    )


def state_text(model: Model, state: Floats) -> str:
    """A state. Of a wide one, just the counts that differ from the initial state's."""
    shown = list(range(len(state)))
    if len(shown) > _MOST_SPECIES_SHOWN:
        shown = [i for i in shown if state[i] != model.initial[i]][:_MOST_SPECIES_SHOWN] or [0]
    parts = [f"{model.names[index]}={count_text(state[index])}" for index in shown]
    return "(" + ", ".join(parts + ["..."] * (len(shown) < len(state))) + ")"


def require_whole(
    model: Model, states: Floats, symptom: Callable[[int, Cause, str, str, str], Symptom]
) -> None:
    """Every count is a whole number that a double holds exactly. [checks IN-10]"""
    for row in np.flatnonzero(any_in_row(states != np.rint(states)))[:1]:
        seen = state_text(model, states[row])
        raise IllegalError(symptom(row, causes.FRACTIONAL, "the state at", "whole counts", seen))
    for row in np.flatnonzero(any_in_row(np.abs(states) >= EXACT_COUNTS))[:1]:
        # No run has 2^35 events, so such a count is either out of reach or the model's own doing.
        reach = max(map(abs, model.initial)) + 2**35 * np.abs(change_matrix(model)).max(initial=0)
        if reach >= EXACT_COUNTS:
            raise LimitError(f"{model.source}: counts of 2^53 or more cannot be judged")
        seen = state_text(model, states[row])
        expected = "within reach of the initial state"
        raise IllegalError(symptom(row, causes.WRAPPED_COUNTS, "the state at", expected, seen))
