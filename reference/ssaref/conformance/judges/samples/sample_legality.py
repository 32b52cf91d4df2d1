"""Whether any path at all could pass through the sampled states. This needs no statistics."""

from collections.abc import Sequence
from contextlib import suppress
from math import gcd

import numpy as np

from ssaref.analysis.conservation import conservation_laws
from ssaref.analysis.structure import any_in_row, out_of_bounds, possible_changes
from ssaref.array_types import Flags
from ssaref.conformance import causes
from ssaref.conformance.judges.samples.oracle import Runs, time_text
from ssaref.conformance.judges.states import IllegalError, require_whole, state_text
from ssaref.conformance.symptoms import Cause, Position, Symptom
from ssaref.core.errors import LimitError
from ssaref.core.model import Amounts, Model


class SampleLegality:
    """Necessary conditions on each change between grid times. [checks STEP-0, PATH-2, IN-10]"""

    def __init__(self, model: Model, hidden: Sequence[int]) -> None:
        self.model, self.hidden = (model := possible_changes(model)), hidden
        self.can_rise, self.can_fall = np.zeros((2, len(model.species)), bool)
        self.strides = np.zeros(len(model.species), np.int64)
        for channel in model.channels:
            for index, amount in channel.change:
                (self.can_rise if amount > 0 else self.can_fall)[index] = True
                self.strides[index] = gcd(self.strides[index], amount)
        self.laws: list[Amounts] = []
        with suppress(LimitError):  # Without them, the statistical tests still see a wrong state.
            laws = (law for law in conservation_laws(model) if len(law) > 1)
            self.laws = [law for law in laws if dict(law).keys().isdisjoint(hidden)]

    def require(self, runs: Runs) -> None:
        """Raise IllegalError if a state, or a change between two grid times, is impossible."""
        model, states, is_first = self.model, runs.states, runs.times == 0

        def symptom(row: int, cause: Cause, what: str, expected: str, observed: str) -> Symptom:
            firsts = np.flatnonzero(is_first[: row + 1])
            run, point = len(firsts) - 1, row - firsts[-1]
            subject = f"{what} t = {time_text(runs.times[row])}"
            measure, position = f'reply["samples"][{run}][{point}]', Position(run)
            return Symptom(cause, subject, expected, observed, measure=measure, position=position)

        def refuse(is_wrong: Flags, cause: Cause, expected: str = "") -> None:
            for row in np.flatnonzero(is_wrong)[:1]:
                earlier, seen = (
                    state_text(model, states[at], self.hidden) for at in (row - 1, row)
                )
                expected = expected or f"one that the channels can reach from {earlier}"
                raise IllegalError(symptom(row, cause, "the state at", expected, seen))

        require_whole(model, states, symptom)
        initial = np.array(model.initial, dtype=np.float64)
        refuse(is_first & any_in_row(states != initial), causes.START, state_text(model, initial))
        refuse(out_of_bounds(model, states), causes.OUT_OF_BOUNDS, "one within the bounds")

        change = np.diff(states, axis=0, prepend=states[:1])
        change[is_first] = 0
        is_against = ((change > 0) & ~self.can_rise) | ((change < 0) & ~self.can_fall)
        refuse(any_in_row(is_against), causes.ILLEGAL_JUMP)
        for index in np.flatnonzero(self.strides > 1):
            refuse(change[:, index] % self.strides[index] != 0, causes.ILLEGAL_JUMP)
        for law in self.laws:
            # The sum may overflow, but a sum that is not 0 modulo 2^64 is certainly not 0.
            weights = np.array([weight % 2**64 for _, weight in law], dtype=np.uint64)
            moved = change[:, [index for index, _ in law]].astype(np.int64).view(np.uint64)
            refuse(moved @ weights != 0, causes.ILLEGAL_JUMP)
