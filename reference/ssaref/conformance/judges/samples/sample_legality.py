"""Whether any path at all could pass through the sampled states. This needs no statistics."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction

import numpy as np

from ssaref.analysis.conservation import conservation_laws
from ssaref.analysis.structure import any_in_row, change_matrix, out_of_bounds
from ssaref.array_types import Flags, Floats
from ssaref.conformance import causes
from ssaref.conformance.judges.states import IllegalError, require_whole, state_text
from ssaref.conformance.symptoms import Cause, Position, Symptom
from ssaref.core.errors import LimitError
from ssaref.core.exact.rationals import rounded_text
from ssaref.core.model import Amounts, Model


class SampleLegality:
    """Necessary conditions on each change between grid times. [checks STEP-0, PATH-2, IN-10]"""

    def __init__(self, model: Model, times: Sequence[Fraction]) -> None:
        self.model, self.times = model, times
        changes = change_matrix(model)
        self.can_rise, self.can_fall = (changes > 0).any(axis=0), (changes < 0).any(axis=0)
        self.strides = np.gcd.reduce(changes.astype(np.int64), axis=0)
        self.laws: list[Amounts] = []
        with suppress(LimitError):  # Without them, the statistical tests still see a wrong state.
            self.laws = [law for law in conservation_laws(model) if len(law) > 1]

    def require(self, samples: Floats) -> None:
        """Raise IllegalError if a state, or a change between two grid times, is impossible."""
        model, points = self.model, len(self.times)
        states = samples.reshape(-1, samples.shape[2])

        def symptom(row: int, cause: Cause, what: str, expected: str, observed: str) -> Symptom:
            run, point = divmod(int(row), points)
            subject = f"{what} t = {rounded_text(self.times[point], 6)}"
            measure, position = f'reply["samples"][{run}][{point}]', Position(run)
            return Symptom(cause, subject, expected, observed, measure=measure, position=position)

        def refuse(is_wrong: Flags, cause: Cause, expected: str = "") -> None:
            for row in np.flatnonzero(is_wrong)[:1]:
                earlier, seen = (state_text(model, states[at]) for at in (row - 1, row))
                expected = expected or f"one that the channels can reach from {earlier}"
                raise IllegalError(symptom(row, cause, "the state at", expected, seen))

        require_whole(model, states, symptom)
        initial = np.array(model.initial, dtype=np.float64)
        is_first = np.arange(len(states)) % points == 0
        refuse(is_first & any_in_row(states != initial), causes.START, state_text(model, initial))
        refuse(out_of_bounds(model, states), causes.OUT_OF_BOUNDS, "one within the bounds")

        change = np.diff(samples, axis=1, prepend=samples[:, :1]).reshape(states.shape)
        is_against = ((change > 0) & ~self.can_rise) | ((change < 0) & ~self.can_fall)
        refuse(any_in_row(is_against), causes.ILLEGAL_JUMP)
        for index in np.flatnonzero(self.strides > 1):
            refuse(change[:, index] % self.strides[index] != 0, causes.ILLEGAL_JUMP)
        for law in self.laws:
            # The sum may overflow, but a sum that is not 0 modulo 2^64 is certainly not 0.
            weights = np.array([weight % 2**64 for _, weight in law], dtype=np.uint64)
            moved = change[:, [index for index, _ in law]].astype(np.int64).view(np.uint64)
            refuse(moved @ weights != 0, causes.ILLEGAL_JUMP)
