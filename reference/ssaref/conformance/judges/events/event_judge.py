"""The judge of event logs. It needs no master equation, so a model may be of any size."""

from dataclasses import fields, replace

import numpy as np

from ssaref.array_types import Flags
from ssaref.conformance import causes
from ssaref.conformance.judges.alpha import Share, significant
from ssaref.conformance.judges.events import rate_tests, wait_tests
from ssaref.conformance.judges.events.event_legality import Kinds, event_symptom, legal_steps
from ssaref.conformance.judges.events.steps import Steps
from ssaref.conformance.judges.events.waits import Waits
from ssaref.conformance.judges.states import IllegalError
from ssaref.conformance.judges.statistics.evidence import Signal
from ssaref.conformance.judges.statistics.exposure import Exposure, sensitivity
from ssaref.conformance.results import Sensitivity
from ssaref.conformance.symptoms import Symptom
from ssaref.core.model import Model

# Rows are taken a few at a time so that the tables of rates stay in the processor's cache.
_CELLS_AT_ONCE = 2**18


class EventJudge:
    """Give it steps in any number of batches, then ask for its symptoms."""

    def __init__(self, model: Model, horizon: float) -> None:
        self.model, self.horizon = model, horizon
        self.illegal: Symptom | None = None
        self.tie: Symptom | None = None
        # By whether the log names the channels.
        self.rate_tests: dict[bool, rate_tests.RateTests] = {}
        self.shape, self.independence = wait_tests.ShapeTest(), wait_tests.IndependenceTests()

    def add(self, steps: Steps, first_run: int = 0) -> None:
        """`first_run` tells apart the runs of batches that each number theirs from 0."""
        is_named = not np.isnan(steps.channel[steps.is_event]).any()
        if not steps.is_event.any() and self.rate_tests:
            is_named = next(iter(self.rate_tests))
        if is_named not in self.rate_tests:
            self.rate_tests[is_named] = rate_tests.RateTests(Kinds(self.model, is_named))
        size = max(256, _CELLS_AT_ONCE // (len(self.model.channels) + len(self.model.species)))
        for start in range(0, len(steps.run), size):
            if self.illegal:
                return
            try:
                rows = _rows(steps, slice(start, start + size))
                self._add(rows, self.rate_tests[is_named], first_run)
            except IllegalError as error:
                self.illegal = error.symptom

    def _add(self, steps: Steps, tests: rate_tests.RateTests, first_run: int) -> None:
        kind, rates = legal_steps(tests.kinds, steps, self.horizon)
        is_tie = steps.is_event & (steps.end == self.horizon) & (steps.end_error == 0)
        if self.tie is None and is_tie.any():
            texts = "the time of", f"below T = {self.horizon!r}", "exactly T"
            tie = event_symptom(steps, int(np.argmax(is_tie)), causes.TIE_AT_HORIZON, *texts)
            self.tie = replace(tie, severity="convention")

        total = rates @ np.ones(rates.shape[1])
        if not (is_live := total > 0).all():
            steps, kind, rates, total = (
                _rows(steps, is_live),
                kind[is_live],
                rates[is_live],
                total[is_live],
            )
        if len(kind):
            waits = Waits(
                replace(steps, run=steps.run + first_run), kind, rates, total, self.horizon
            )
            for test in (tests, self.shape, self.independence):
                test.add(waits)

    def symptoms(self, share: Share, *other_signals: Signal) -> list[Symptom]:
        """What is wrong, strongest first."""
        if self.illegal:
            return [self.illegal]
        signals = [signal for tests in self.rate_tests.values() for signal in tests.signals()]
        signals += [*self.shape.signals(), *self.independence.signals(), *other_signals]
        return significant(signals, "events", share) + ([self.tie] if self.tie else [])

    def exposure(self) -> Exposure:
        exposures = [tests.exposure() for tests in self.rate_tests.values()]
        return max(exposures, key=lambda entry: entry.table[0, 1], default=Exposure())

    def sensitivity(self, share: Share) -> Sensitivity:
        """The errors in the clock, and in any one channel, that these steps rule out."""
        totals = self.exposure()
        return sensitivity("events", totals.table[0], totals.by_channel, share.level)


def _rows(steps: Steps, chosen: slice | Flags) -> Steps:
    return Steps(*(getattr(steps, field.name)[chosen] for field in fields(Steps)))
