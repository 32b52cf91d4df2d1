"""Runs whose logs stop before the horizon. That fault must not spoil the other tests."""

from collections.abc import Iterable, Iterator
from math import log

import numpy as np

from ssaref.conformance import causes
from ssaref.conformance.audit.event_logs import EventLog
from ssaref.conformance.judges.events.event_legality import event_symptom
from ssaref.conformance.judges.events.logged_steps import LoggedSteps
from ssaref.conformance.symptoms import Symptom

# A wait passes −ln α and this many more of its means with probability α·e^−40. Over even 10^15
# waits, that is less than the share of α which an audit leaves unused, as it has no statuses.
_SILENCE_MARGIN = 40


class EarlyStops:
    """Finds the first run that stops early, and leaves out the time after each such stop."""

    def __init__(self, event_log: EventLog, alpha: float) -> None:
        self._log, self._silence = event_log, _SILENCE_MARGIN - log(alpha)
        self.symptom: Symptom | None = None
        self.earliest = event_log.horizon  # Every wait that is kept was watched until then.

    def trimmed(self, batches: Iterable[LoggedSteps]) -> Iterator[LoggedSteps]:
        """[checks STATUS-3]"""
        horizon = self._log.horizon
        for steps in batches:
            last = np.flatnonzero(~steps.is_event)
            total = self._log.total_rates(steps.before[last])
            is_closed = (steps.end[last] < horizon) & (total > 0)
            with np.errstate(over="ignore"):
                means = total * (horizon - steps.start[last] - steps.start_error[last])
            # A run with no event at all may only have a wrong rate, which other tests describe.
            is_silent = ~is_closed & (means > self._silence) & (steps.index[last] > 0)

            for row in last[is_closed][:1]:
                self._note(steps, row, f"an unchanged row closes it at t = {steps.end[row]:g}")
            for row, mean in zip(last[is_silent][:1], means[is_silent], strict=False):
                stop = f"no event follows t = {steps.start[row]:g}, where {mean:.3g} were due"
                self._note(steps, row, stop)
            ends = (steps.end - steps.end_error)[last[is_closed]]
            self.earliest = float(ends.min(initial=self.earliest))
            if is_silent.any():
                steps = steps.rows(~np.isin(np.arange(len(steps.run)), last[is_silent]))
            yield steps

    def _note(self, steps: LoggedSteps, row: int, observed: str) -> None:
        expected = f"a path to the horizon, T = {self._log.horizon:g}, since a rate is positive"
        texts = "the run that ends with", expected, observed
        self.symptom = self.symptom or event_symptom(steps, row, causes.EVENT_CAP, *texts)
