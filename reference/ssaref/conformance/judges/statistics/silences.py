"""Runs that fall silent, as after a cap or an infinite wait."""

from dataclasses import replace
from math import exp
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssaref.array_types import Floats
from ssaref.conformance import causes
from ssaref.conformance.judges.statistics.evidence import Signal, at_most, figure, strongest
from ssaref.conformance.symptoms import Symptom

_LEAST_EVENTS = 100
_SILENCE = 60  # in mean waits


class Silences:
    """Any one wait, or grid step, starts a silence so long with probability e^−60.
    [checks STATUS-3]"""

    def __init__(self) -> None:
        self.chances, self.count = 0, 0
        self.example = (0.0, 0.0)  # The most events that a silent run had, and when it stopped.

    def add(self, chances: int, events: NDArray[Any], times: Floats, silences: Floats) -> None:
        """For each run: its events, when it was last seen to move, and the mean waits since."""
        rows = np.flatnonzero(silences > _SILENCE)
        self.chances, self.count = self.chances + chances, self.count + len(rows)
        self.example = max([self.example, *zip(events[rows], times[rows], strict=True)])

    def signal(self) -> Signal:
        events, time = self.example

        def describe(_: int, count: float, __: float) -> Symptom:
            subject = f"the runs with no event in their last {_SILENCE} mean waits"
            example = f"one stops after {figure(events)} events, by t = {time:.6g}"
            return Symptom(causes.EVENT_CAP, subject, "none", f"{figure(count)}; {example}")

        # A run that hardly got going may only have a wrong rate, which other tests describe better.
        is_under_way = events >= _LEAST_EVENTS
        tally = at_most(self.count, 2 * self.chances * exp(-_SILENCE))
        return replace(strongest(tally, describe), precedence=1 if is_under_way else -1)
