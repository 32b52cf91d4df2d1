"""The judge of event logs, for a model that is not plain. [checks INT-3, INT-4, INT-5, INT-6]"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ssaref.analysis.structure import any_in_row
from ssaref.conformance import causes
from ssaref.conformance.judges.alpha import Share
from ssaref.conformance.judges.events.event_judge import EventJudge
from ssaref.conformance.judges.interventions.close_calls import close_call
from ssaref.conformance.judges.interventions.following import Follower, LoggedRun, StrayError
from ssaref.conformance.judges.interventions.snapshots import executions_text
from ssaref.conformance.judges.interventions.strays import suggested_cause
from ssaref.conformance.judges.interventions.variants import best_fit, in_words, variants
from ssaref.conformance.judges.states import IllegalError, require_whole, state_text
from ssaref.conformance.judges.statistics.evidence import Signal
from ssaref.conformance.randomness import kit_generator
from ssaref.conformance.symptoms import Cause, Position, Symptom
from ssaref.core.errors import SsarefError
from ssaref.core.model import Model
from ssaref.formats.wording import counted

_NUMBERS_AT_ONCE = 2**18
_KEPT_RUNS, _KEPT_ROWS = 50, 5000  # to try the variants on


class FollowingJudge(EventJudge):
    """Give it whole runs. A symptom's position counts a run's rows, but for one at time 0."""

    def __init__(self, model: Model, horizon: float, seed: int) -> None:
        self.follower = Follower(model, horizon, kit_generator(seed))
        super().__init__(self.follower.model, horizon)
        self.blurred = self.follower.blurred
        self.first_run = 0  # If runs are numbered from 0 again, this is how many came before.
        self.stray: StrayError | None = None
        self._kept: list[LoggedRun] = []
        self._states = np.zeros((0, len(model.species)))  # of the last steps that were judged

    def add_run(self, run: LoggedRun) -> bool:
        """Return whether more runs are wanted. A few more help to name an impossible row."""
        try:
            run = self._legal_part(run)
        except IllegalError as error:
            self.illegal = self.illegal or error.symptom
            return False
        rows = len(run.times) + sum(len(each.times) for each in self._kept[: _KEPT_RUNS - 1])
        is_kept = len(self._kept) < _KEPT_RUNS and rows <= _KEPT_ROWS
        self._kept += [run] * is_kept
        if self.stray:
            return is_kept
        try:
            for _ in self.follower.follow(run):
                if len(self.follower.steps) * (10 + len(self.model.species)) > _NUMBERS_AT_ONCE:
                    self._flush()
        except StrayError as stray:
            self.stray = stray
        except SsarefError:  # A jump at a rate of 0 may be what led to an ill-posed state.
            self._flush()
            if not self.illegal:
                raise
        return not self.illegal

    def finish(self) -> None:
        self._flush()
        if self.stray and not self.illegal:
            self.illegal = self._named(self.stray)

    def symptoms(self, share: Share, *other_signals: Signal) -> list[Symptom]:
        self.finish()
        found, count = super().symptoms(share, *other_signals), self.follower.idle_rows
        if found and found[0].p_value is not None and count > self.follower.events / 10:
            # An event that is followed by the same execution again leaves such a row.
            rows = f"; {counted(count, 'row')} while a trigger is true change nothing"
            found[0] = replace(found[0], cause=causes.REPEATED, observed=found[0].observed + rows)
        return found

    def excuse(self) -> str:
        """Why its faults give no verdict, or else ""."""
        if self.illegal and self.illegal.cause in (causes.TIME_ORDER, causes.PAST_HORIZON):
            return ""
        tables, moments = [self._states], []
        if stray := self.stray:
            tables = [stray.run.states[: stray.index], np.array([stray.reading.now.state], float)]
            moments = [(stray.reading.now.values, min(stray.row.time, self.horizon))]
        return close_call(self.model, self.horizon, tables, moments)

    def not_tested(self) -> list[str]:
        follower = self.follower
        notes = [
            f"The rest of {counted(count, 'run')}, in which {reason}."
            for reason, count in follower.doubts.items()
        ]
        if numbers := follower.unshown & follower.executed:
            notes.append(
                f"{executions_text(self.model, numbers)}, which no row shows. Add a closing row "
                f"to each run, with its state at T = {self.horizon:g} after any execution then."
            )
        if numbers := follower.unshown - follower.executed:
            notes.append(
                f"{executions_text(self.model, numbers)}, since no run has one that changes "
                "anything. Add runs or species, or use a later horizon."
            )
        if follower.unjudged:
            events = counted(follower.unjudged, "event")
            notes.append(f"The waits of {events} that an intervention or a rounded time obscures.")
        if any(each.priority is not None for each in self.model.interventions):
            notes.append("Whether ties between priorities are broken fairly: samples show that.")
        return notes

    def _flush(self) -> None:
        if self.follower.steps:
            steps = self.follower.take_steps()
            self._states = steps.before
            self.add(steps, self.first_run)

    def _legal_part(self, run: LoggedRun) -> LoggedRun:
        """The rows up to the horizon. Raises IllegalError unless they are whole and in order."""

        def symptom(row: int, cause: Cause, what: str, expected: str, observed: str) -> Symptom:
            return _at_row(run, int(row), Symptom(cause, what, expected, observed))

        require_whole(self.model, run.states, symptom)
        times, errors = run.times, run.errors
        before = np.arange(len(times)) - 1
        waits = times - np.where(before < 0, 0, times[before])
        is_back = ~(waits + np.maximum(errors, errors[before]) >= 0)
        for row in np.flatnonzero(is_back)[:1]:
            texts = "the time of", "no earlier than the last", repr(float(times[row]))
            raise IllegalError(symptom(row, causes.TIME_ORDER, *texts))
        count = int(np.sum(times - errors <= self.horizon * (1 + 1e-13)))
        if count == len(times):
            return run
        last = run.states[count - 1] if count else np.array(self.model.initial)
        for row in count + np.flatnonzero(any_in_row(run.states[count:] != last))[:1]:
            texts = "the time of", f"below T = {self.horizon!r}", repr(float(times[row]))
            raise IllegalError(symptom(row, causes.PAST_HORIZON, *texts))
        names = "times", "errors", "channels", "states"
        return replace(run, **{name: getattr(run, name)[:count] for name in names})

    def _named(self, stray: StrayError) -> Symptom:
        model, row, reading = self.model, stray.row, stray.reading
        now, seen = (state_text(model, np.array(s)) for s in (reading.now.state, row.state))
        expected = f"the result of one event from {now}"
        if reading.last and reading.now.state != stray.shown:
            number, time = reading.last
            expected += f", which {model.intervention_text(number)} left at t = {time:.6g}"
        observed = f"{seen} at t = {row.time:.6g}, after {state_text(model, np.array(stray.shown))}"
        if not row.time and not stray.index:
            expected = now
        symptom = Symptom(
            causes.ILLEGAL_JUMP, "the state at", expected, observed, naming=self._naming
        )
        return _at_row(stray.run, stray.index, symptom)

    def _naming(self, likely: Sequence[Cause]) -> tuple[Cause, str]:
        """By a variant that all the kept runs fit, or else by what their impossible rows share."""
        follower = Follower(self.model, self.horizon, self.follower.random)
        cause, words = suggested_cause(follower, list(self._strays(follower)))
        fitting = best_fit(variants(self.model), likely, lambda each: self._fits(each.model))
        if cause is causes.MISSED_WHEN_IDLE:  # No variant can tell that from other misses.
            order = [*likely, *(e.cause for e in fitting if e.cause is not causes.MISSED), cause]
            fitting = [each for each in fitting if each.cause in order[: order.index(cause)]]
        if fitting:
            return fitting[0].cause, f"; the log fits the model if {in_words(fitting)}"
        return cause, words

    def _strays(self, follower: Follower) -> Iterator[StrayError]:
        """Of the run that failed, and then of the kept ones."""
        assert self.stray
        for run in (self.stray.run, *self._kept):
            try:
                for _ in follower.follow(run):
                    follower.steps.clear()
            except StrayError as stray:
                yield stray
            except SsarefError:
                follower.doubts["the model is ill posed"] += 1

    def _fits(self, variant: Model) -> bool:
        follower = Follower(variant, self.horizon, self.follower.random)
        return not any(self._strays(follower)) and not follower.doubts


def _at_row(run: LoggedRun, index: int, symptom: Symptom) -> Symptom:
    position = Position(run.number, index + int(run.times[0] > 0))
    measure = f'reply["paths"][{run.number}]["events"][{max(index - 1, 0)}:{index + 1}]'
    return replace(symptom, position=position, measure=measure)
