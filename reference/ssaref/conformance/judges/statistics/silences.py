"""Runs that stop having events for good, as after a cap on steps or an infinite wait."""

from dataclasses import replace
from math import exp
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssaref.array_types import Floats
from ssaref.conformance import causes
from ssaref.conformance.judges.statistics.evidence import Signal, at_most, strongest
from ssaref.conformance.symptoms import Symptom

_LEAST_EVENTS = 100
_SILENCE = 60  # in mean waits


class Silences:
    """Counts the runs that end with no event for 60 mean waits. [checks STATUS-3]

    Each wait or grid step is an opportunity to start such a silence, with probability e^−60.
    """

    def __init__(self) -> None:
        self.opportunities, self.count = 0, 0
        self.example = (0.0, 0.0)  # the most events that a silent run had, and when it stopped

    def add(self, steps: int, events: NDArray[Any], times: Floats, silences: Floats) -> None:
        """For each run, give its events, the time of the last, and the mean waits since then."""
        rows = np.flatnonzero(silences > _SILENCE)
        self.opportunities, self.count = self.opportunities + steps, self.count + len(rows)
        self.example = max([self.example, *zip(events[rows], times[rows], strict=True)])

    def signal(self) -> Signal:
        events, time = self.example
        subject = f"the runs with no event in their last {_SILENCE} mean waits"
        observed = f"{self.count:,}; one stops after {events:,.0f} events, by t = {time:.6g}"
        found = Symptom(causes.EVENT_CAP, subject, "none", observed)
        tally = at_most(self.count, 2 * self.opportunities * exp(-_SILENCE))
        # A run that stops very early may only have a wrong rate, which other tests describe better.
        precedence = 1 if events >= _LEAST_EVENTS else -1
        return replace(strongest(tally, lambda _: found), precedence=precedence)
