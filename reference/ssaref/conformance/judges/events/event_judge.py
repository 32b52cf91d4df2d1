"""The judge of event logs. It needs no master equation, so a model may be of any size."""

from dataclasses import replace

import numpy as np

from ssaref.conformance import causes
from ssaref.conformance.judges.alpha import Share, significant
from ssaref.conformance.judges.events.event_legality import (
    ChannelGroups,
    event_symptom,
    legal_steps,
)
from ssaref.conformance.judges.events.logged_steps import LoggedSteps
from ssaref.conformance.judges.events.rate_tests import RateTests
from ssaref.conformance.judges.events.step_rates import RatePlan
from ssaref.conformance.judges.events.wait_tests import IndependenceTests, ShapeTest
from ssaref.conformance.judges.events.waits import Waits
from ssaref.conformance.judges.states import IllegalError, require_moderate_rate
from ssaref.conformance.judges.statistics.event_counts import EventCounts, stated_sensitivity
from ssaref.conformance.judges.statistics.evidence import Signal
from ssaref.conformance.results import Sensitivity
from ssaref.conformance.symptoms import Symptom
from ssaref.core.model import Model

# Steps are judged a few at a time, so that their table of rates fits in the processor's cache.
_CELLS_AT_ONCE = 2**18
_MORE_IF_FACTORED = 8  # Factored rates have a large cost for each batch, and little for each step.


class EventJudge:
    """Give it steps in any number of batches, then ask for its symptoms.

    If some runs end before the horizon at a set time, `watched_until` is the earliest of those.
    """

    def __init__(self, model: Model, horizon: float, watched_until: float | None = None) -> None:
        self.model, self.horizon = model, horizon
        self.watched_until = horizon if watched_until is None else watched_until
        self.plan = RatePlan(model, horizon)
        self.illegal: Symptom | None = None  # the first impossible step, after which judging stops
        self.tie: Symptom | None = None  # the first event at exactly T
        # Batches that name their channels (True) are tested apart from those that do not (False).
        self.rate_tests: dict[bool, RateTests] = {}
        self.blurred: set[int] = set()  # the channels whose events the log does not tell apart
        self.shape, self.independence = ShapeTest(), IndependenceTests()

    def add(self, steps: LoggedSteps, first_run: int = 0) -> None:
        """If each batch numbers its runs from 0, `first_run` is the number of runs before it."""
        is_named = not np.isnan(steps.channel[steps.is_event]).any()
        if not steps.is_event.any() and self.rate_tests:
            is_named = next(iter(self.rate_tests))
        if is_named not in self.rate_tests:
            self.rate_tests[is_named] = RateTests(ChannelGroups(self.model, is_named))
        size = max(256, _CELLS_AT_ONCE // (len(self.plan.columns) + len(self.model.species)))
        size *= _MORE_IF_FACTORED if self.plan.blocks else 1
        try:
            for start in range(0, 0 if self.illegal else len(steps.run), size):
                rows = steps.rows(slice(start, start + size))
                self._add(rows, self.rate_tests[is_named], first_run)
        except IllegalError as error:
            self.illegal = error.symptom

    def _add(self, steps: LoggedSteps, tests: RateTests, first_run: int) -> None:
        group, group_rate, rates = legal_steps(tests.groups, self.plan, steps, self.horizon)
        is_tie = steps.is_event & (steps.end == self.horizon) & (steps.end_error == 0)
        if self.tie is None and is_tie.any():
            texts = "the time of", f"below T = {self.horizon!r}", "exactly T"
            self.tie = event_symptom(steps, int(np.argmax(is_tie)), causes.TIE_AT_HORIZON, *texts)

        require_moderate_rate(self.model, rates.total.max(), self.horizon)
        if not (live := rates.total > 0).all():
            steps, rates = steps.rows(live), rates.rows(live)
            group, group_rate = group[live], group_rate[live]
        if len(group):
            steps = replace(steps, run=steps.run + first_run)
            waits = Waits(steps, group, group_rate, rates, self.watched_until)
            tests.add(waits)
            self.shape.add(waits)
            self.independence.add(waits)

    def symptoms(self, share: Share, *other_signals: Signal) -> list[Symptom]:
        """What is wrong, strongest first."""
        if self.illegal:
            return [self.illegal]
        signals = [signal for tests in self.rate_tests.values() for signal in tests.signals()]
        signals += [*self.shape.signals(), *self.independence.signals(), *other_signals]
        return significant(signals, "events", share) + ([self.tie] if self.tie else [])

    def event_counts(self) -> EventCounts:
        return self._main_tests().event_counts()

    def sensitivity(self, share: Share, unseen_runs: float = 0) -> Sensitivity:
        """The errors in the clock, and in any one channel, that these steps rule out.

        The number of runs without an event may be off by `unseen_runs`.
        """
        unseen_time = unseen_runs * self.horizon
        clock, *channels = self._main_tests().excluded_errors(share.level, unseen_time)
        channels = [None if n in self.blurred else e for n, e in enumerate(channels, start=1)]
        return stated_sensitivity("events", self.model, clock, channels)

    def _main_tests(self) -> RateTests:
        """Those of the named batches or of the unnamed ones, whichever expect more events."""
        tests = self.rate_tests.values() or [RateTests(ChannelGroups(self.model, False))]
        return max(tests, key=lambda each: each.event_counts().table[0, 1])
