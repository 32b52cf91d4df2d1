"""Trying variants of a failed case, each with about as many runs as its fault needs to show."""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial
from math import inf, log
from typing import Any

from ssaref.analysis.structure import constant_rate_part
from ssaref.conformance import causes
from ssaref.conformance.attempts import Attempt
from ssaref.conformance.cases.case import Case
from ssaref.conformance.cases.experiments import MOST_RUNS, Experiment
from ssaref.conformance.cases.own_model import mean_events
from ssaref.conformance.cases.replay.replay_tasks import Walks
from ssaref.conformance.cases.replay.witness_cases import SeededPaths
from ssaref.conformance.explain.retesting import LEVEL, Retester
from ssaref.conformance.explain.simplifications import Specimen, is_coupled
from ssaref.conformance.symptoms import Cause, Symptom
from ssaref.conformance.transport.failures import HangError
from ssaref.core.errors import LimitError, SsarefError
from ssaref.core.model import Model

# The work of a trial, in all its runs, is counted in events.
_LEAST_WORK, _LEAST_SLOW_WORK, _MOST_WORK = 40_000, 800, 8_000_000
# A simulator is slow if it takes so long over the least work, or over a trial this much smaller.
_SLOW_SECONDS, _SLOW_SHARE = 1, 0.25
_MARGIN = 4  # A trial gets this many times the work at which the fault would only just show.
# A crash or a hang that shows twice in so few runs gets this many times their work in a trial.
_FEW_RUNS, _CRASH_MARGIN = 2, 8
_FEW_POINTS = 32
_FEWER = 8  # Each try at avoiding a crash divides the runs by this.
_CONTROL_POWER = 3  # A pass counts as evidence only after this many times a trial's work.


class Trials:
    """`history` holds ever simpler attempts that failed. Each variant is made from the last."""

    def __init__(self, attempt: Attempt, retester: Retester) -> None:
        self.source, self.retester = attempt, retester
        self.history = [replace(attempt, case=_reshapable(attempt))]
        self.known: dict[tuple[Any, ...], tuple[float, Attempt]] = {}  # with the work of each
        work = _work(self.best.case)
        self.least_work: float = _LEAST_SLOW_WORK
        self.most_work = min(10 * max(work, _LEAST_WORK), _MOST_WORK)
        self.most_runs = max(MOST_RUNS, getattr(self.task, "runs", 0))
        self.work = max(work, self._wanted_work())
        self.needed_work = _needed_work(self.best)  # in the clearest form so far

    def reproduce(self) -> bool:
        """Whether the case fails again. That also shows if larger trials are affordable."""
        retester, is_prompt = self.retester, self._breaks_at_once()
        before = retester.simulator_seconds
        if not is_prompt:
            if not (self.accepts(self.specimen) or self._shows_with_more_work()):
                return self._shows_before_it_breaks()
            del self.history[0]
        seconds = retester.simulator_seconds - before
        is_quick = seconds < _SLOW_SECONDS * max(_SLOW_SHARE, self.work / _LEAST_WORK)
        if is_quick and (not self.is_statistical or retester.are_runs_cheap(self.task.mode)):
            self.least_work = _LEAST_WORK
        if is_prompt:
            enough = _CRASH_MARGIN * _work(self.best.case)
            self.work, self.least_work = min(self.work, enough), min(self.least_work, enough)
        return True

    def _breaks_at_once(self) -> bool:
        """Whether a few runs are enough for a crash or a hang. If so, shrinking starts there."""
        if not (self.source.failure and self.is_statistical):
            return False
        runs = min(_FEW_RUNS, self.task.runs)
        few = partial(self.attempt, self.specimen, is_fresh=True, runs=runs, fewest_requests=1)
        if (first := few()) and self.fails(first) and self.fails(few()):
            self.history = [first]
            return True
        return False

    def _shows_with_more_work(self) -> bool:
        """A case that only just failed may have been lucky, and so may need more than it seemed."""
        attempt = self.attempt(self.specimen)
        if not (attempt and attempt.outcome == "passed" and self.is_borderline):
            return False
        self.work = min(_MARGIN * self.work, self.most_work)
        return self.accepts(self.specimen)

    def _shows_before_it_breaks(self) -> bool:
        """A wrong path may go on to crash or hang. With fewer runs, the trials can avoid that."""
        attempt = self.attempt(self.specimen)
        while self.is_statistical and attempt and attempt.failure and not self.source.failure:
            if getattr(attempt.case.task, "runs", 1) == 1:
                break
            self.work = self.least_work = self.most_work = self.work / _FEWER
            attempt = self.attempt(self.specimen, is_fresh=True)
            if attempt and self.fails(attempt):
                self.history = [attempt]
                return True
        return False

    @property
    def best(self) -> Attempt:
        return self.history[-1]

    @property
    def task(self) -> Any:
        return self.best.case.task

    @property
    def is_statistical(self) -> bool:
        return isinstance(self.task, Experiment)

    @property
    def specimen(self) -> Specimen:
        return Specimen(self.best.case.model, Fraction(repr(float(self.task.horizon))))

    @property
    def events(self) -> float:
        return float(self.task.events_per_run if self.is_statistical else self.task.length)

    @property
    def is_faint(self) -> bool:
        """Whether the fault needs more than the least work."""
        return self._wanted_work() > self.least_work

    @property
    def is_borderline(self) -> bool:
        return 2 * _needed_work(self.best) > _work(self.best.case)

    def fails(self, attempt: Attempt | None) -> bool:
        """A crash must stay a crash, a hang a hang, and runs that repeat must still repeat."""
        if attempt is None:
            return False
        if are_runs_shared(self.source):
            return are_runs_shared(attempt)
        if not attempt.case.model.is_plain and first_cause(attempt) != first_cause(self.source):
            return False  # The judges name the mistake with interventions, and that must stay.
        is_fault = bool(attempt.failure or attempt.judgement.faults)
        return is_fault and type(attempt.failure) is type(self.source.failure)

    def accepts(self, specimen: Specimen, fading: float = inf, **changes: Any) -> bool:
        """Whether a specimen shows the fault clearly enough. If so, shrinking goes on from it."""
        attempt = self.attempt(specimen, **changes)
        if attempt is None or not (self.fails(attempt) and self.is_clear(attempt, fading)):
            return False
        if attempt is not self.best:
            self.history.append(attempt)
        return True

    def is_clear(self, attempt: Attempt, fading: float) -> bool:
        """Whether a failure needs at most `fading` times the work of the clearest one."""
        free = self.least_work / _MARGIN if fading >= 1 else 0  # So much costs nothing more.
        return fading == inf or _needed_work(attempt) <= max(fading * self.needed_work, free)

    def forget_clearer_forms(self) -> None:
        """Judge later changes by the present form, and not by one that has been given up."""
        self.needed_work = _needed_work(self.best)

    def fit_work(self) -> None:
        """Give later trials the work that the fault now needs. Any saving is tried first."""
        while self.is_statistical and (wanted := self._wanted_work()) < self.work / 2:
            old, self.work = self.work, max(wanted, self.work / 16)
            attempt = self.attempt(self.specimen, is_fresh=True)
            if attempt is None or not self.fails(attempt):  # It needs many runs as such.
                self.work = self.least_work = old
                return
            self.history[-1] = attempt
        self.work = max(self.work, self._wanted_work())
        self.needed_work = min(self.needed_work, _needed_work(self.best))

    def _wanted_work(self) -> float:
        return max(self.least_work, min(_MARGIN * _needed_work(self.best), self.most_work))

    @property
    def request_seconds(self) -> float:
        """Bounds what the simulator takes for a request of a few runs."""
        attempts = [self.best, *(attempt for _, attempt in self.known.values())]
        return min(each.transcript.seconds for each in attempts if each.transcript.last)

    def control(self, specimen: Specimen, **changes: Any) -> str:
        """The outcome for a variant, with enough runs that the fault could not hide in it."""
        attempt = self.attempt(specimen, **changes)
        if attempt and attempt.outcome == "passed" and self.is_statistical:
            attempt = self.attempt(specimen, power=_CONTROL_POWER, **changes)
        return "skipped" if attempt is None else attempt.outcome

    def attempt(
        self, specimen: Specimen, power: float = 1, is_fresh: bool = False, **changes: Any
    ) -> Attempt | None:
        """None if time is up, or the specimen is ill posed or has far more events than the last.

        An earlier result is used again, unless it passed with too little work, or `is_fresh`.
        """
        with suppress(SsarefError, OverflowError):
            is_asked_twice = bool(getattr(self.task, "first_horizon", None))
            key = *specimen, is_asked_twice, getattr(self.task, "points", 0), *changes.items()
            work, attempt = self.known.get(key, (0, None))
            if attempt and not is_fresh and (attempt.went_wrong or 2 * work > power * self.work):
                return attempt
            if not self.retester.is_out_of_time:
                case = self._case(specimen, power, **changes)
                attempt = self.retester.attempt(case, self._timeout(case))
                self.known[key] = power * self.work, attempt
                return attempt
        return None

    def _timeout(self, case: Case) -> float:
        """A variant that hangs must not use up the time of the others."""
        source, patience = self.source, self.retester.patience
        if isinstance(source.failure, HangError):
            return patience
        size = max(1, _work(case) / max(1, _work(source.case)))
        return 3 * patience + 20 * size * source.transcript.seconds

    def _case(self, specimen: Specimen, power: float, **changes: Any) -> Case:
        case, (model, horizon) = self.best.case, specimen
        if not self.is_statistical:
            return replace(case, model=model, task=replace(self.task, horizon=float(horizon)))
        task: Experiment = replace(
            self.task, horizon=horizon, reports_sensitivity=False, is_hurried=True
        )
        if task.first_horizon:
            task = replace(task, first_horizon=task.first_horizon * horizon / self.task.horizon)
        if model != case.model:
            task = replace(task, settled=None)
        most = 4 * self.events + 1000
        is_steady = model.is_plain and constant_rate_part(model, model.initial) is not None
        if is_steady:
            events = float(sum(model.propensities(model.initial)) * horizon)
        else:
            events = mean_events(model, horizon, 1 + int(10_000 // most), 10_000 + most)
        if events > 2 * most:
            raise LimitError("a smaller model must not have far more events")
        # A shorter path keeps as many grid times for each event, or at least 5.
        fewer = max(5, round(task.points * (events + 1) / (self.events + 1)))
        # A fault may need this very grid, so it is kept where fewer would save little.
        is_kept = not model.is_plain or (
            horizon == self.task.horizon and task.points <= _FEW_POINTS
        )
        points = changes.get("points", task.points if is_kept else min(task.points, fewer))
        runs = min(self.most_runs, self.work / _run_work(model, events, points))
        runs = changes.get("runs", round(power * max(1, runs)))
        is_safe = model.is_plain and all(each.constant is not None for each in model.channels)
        if not (is_steady or is_safe):
            # Exact runs go first, so that an ill-posed state is not blamed on the simulator.
            mean_events(model, horizon, 2 * runs, 4 * runs * most)
        task = replace(replace(task, runs=runs, events_per_run=events, points=points), **changes)
        return replace(case, model=model, task=task, events=round(task.runs * events))


def _reshapable(attempt: Attempt) -> Case:
    """The case, with a task that fits any model: draws that were listed become walks."""
    case, request = replace(attempt.case, substitutes=()), attempt.transcript.last
    if isinstance(case.task, Experiment | Walks | SeededPaths):
        return case
    return replace(case, task=Walks(getattr(request, "horizon", 1), 30, 4, has_endpoints=False))


def _run_work(model: Model, events: float, points: int) -> float:
    """A row of samples costs the kit more than an event costs a simulator."""
    return events + points * max(3, len(model.species) / 8)


def _work(case: Case) -> float:
    if not isinstance(task := case.task, Experiment):
        return 0
    return task.runs * _run_work(case.model, task.events_per_run, task.points)


def _needed_work(attempt: Attempt) -> float:
    """About the work at which a fault would only just show. 0 if there is no telling."""
    for fault in attempt.judgement.faults[:1]:
        if isinstance(fault, Symptom) and fault.cause is not causes.EVENT_CAP:
            if fault.position:  # So many runs came before the first impossible one.
                share = 3 * (fault.position.run + 1) / getattr(attempt.case.task, "runs", 1)
                return min(1, share) * _work(attempt.case)
            if fault.p_value is not None:  # Its logarithm grows in step with the work.
                share = log(LEVEL) / log(min(max(fault.p_value, 1e-300), LEVEL))
                return share * _work(attempt.case)
    return 0


def are_runs_shared(attempt: Attempt) -> bool:
    """Wrong rates that follow the state can make runs look related, but constant ones cannot."""
    return first_cause(attempt) is causes.SHARED_RUNS and not is_coupled(attempt.case.model)


def first_cause(attempt: Attempt) -> Cause | None:
    return next((fault.cause for fault in attempt.judgement.faults), None)
