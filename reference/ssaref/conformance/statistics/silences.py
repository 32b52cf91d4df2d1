"""Runs that were well under way and then fell silent, as after a cap or an infinite wait."""

from dataclasses import replace
from math import exp
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssaref.conformance import causes
from ssaref.conformance.cases import Symptom
from ssaref.conformance.statistics.evidence import Floats, Signal, at_most, figure, strongest

_LEAST_EVENTS = 100
_SILENCE = 60  # in mean waits


class Silences:
    """Any one wait, or grid step, starts a silence so long with probability e^−60. [STATUS-3]"""

    def __init__(self) -> None:
        self.chances, self.count, self.example = 0, 0, ""

    def add(self, chances: int, events: NDArray[Any], times: Floats, silences: Floats) -> None:
        """For each run: its events, when it was last seen to move, and the mean waits since."""
        rows = np.flatnonzero((events >= _LEAST_EVENTS) & (silences > _SILENCE))
        self.chances, self.count = self.chances + chances, self.count + len(rows)
        for row in rows[: not self.example]:
            self.example = f"one stops after {figure(events[row])} events, by t = {times[row]:.6g}"

    def signal(self) -> Signal:
        def describe(_: int, observed: float, __: float) -> Symptom:
            subject = f"the runs with no event in their last {_SILENCE} mean waits"
            return Symptom(causes.EVENT_CAP, subject, "none", f"{figure(observed)}; {self.example}")

        tally = at_most(self.count, 2 * self.chances * exp(-_SILENCE))
        return replace(strongest(tally, describe), precedence=1)
