"""Finding the smallest model that still shows a fault, and the size at which the fault begins.

This comes after the verdict and cannot change it.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

from ssaref.analysis.structure import constant_rate_part
from ssaref.conformance import causes
from ssaref.conformance.attempts import Attempt
from ssaref.conformance.cases.case import Case
from ssaref.conformance.cases.experiments import Experiment
from ssaref.conformance.cases.own_model import mean_events
from ssaref.conformance.cases.replay.replay_tasks import Walks
from ssaref.conformance.cases.replay.witness_cases import SeededPaths
from ssaref.conformance.explain import dimensions as sizes
from ssaref.conformance.explain import simplifications as moves
from ssaref.conformance.explain.dimensions import Dimension, Specimen
from ssaref.conformance.explain.retesting import Retester
from ssaref.conformance.results import Boundary
from ssaref.conformance.symptoms import Symptom
from ssaref.conformance.transport.failures import HangError, NonsenseError
from ssaref.core.errors import LimitError, SsarefError
from ssaref.core.exact.rationals import rounded_text
from ssaref.core.model import Model

_ROUNDS = 3
_LEAST_WORK, _MOST_WORK = 40_000, 8_000_000  # in all the runs of a case, counted in events
_MOST_RUNS = 20_000
_WEAK, _OVERWHELMING = 1e-20, 1e-200  # p-values


@dataclass
class Shrunk:
    attempt: Attempt  # on the smallest case
    boundaries: dict[str, Boundary] = field(default_factory=dict)  # by the name of a trigger
    is_minimal: bool = False  # whether every move was tried, and the result failed again
    obstacle: str = "it did not repeat alone"  # why not, if there was time


def shrink(attempt: Attempt, retester: Retester) -> Shrunk:
    """The same kind of fault on a smaller case, confirmed on fresh seeds and in a fresh process."""
    search = _Search(attempt, retester)
    if isinstance(attempt.failure, HangError):
        retester.timeout = retester.patience
    if not search.reproduce():
        return Shrunk(attempt)
    if not search.answers_other_models():
        return Shrunk(attempt, obstacle="the simulator's reply on another model made no sense")
    search.minimise()
    is_minimal = not retester.is_out_of_time
    # The smallest case may have failed by luck, or only after earlier requests. Then go back.
    for candidate in reversed(search.history[-3:]):
        retester.stop()
        if search.fails(again := retester.attempt(candidate.case)):
            is_last = candidate is search.history[-1]
            return Shrunk(again, search.boundaries if is_last else {}, is_minimal and is_last)
    return Shrunk(attempt)


class _Search:
    def __init__(self, attempt: Attempt, retester: Retester) -> None:
        self.retester, self.failure = retester, type(attempt.failure)
        self.must_repeat = are_runs_shared(attempt)
        self.history = [replace(attempt, case=_reshapable(attempt))]
        self.boundaries: dict[str, Boundary] = {}
        self.known: dict[tuple[Model, Any], Attempt] = {}
        task = self.task
        self.work = (
            task.runs * _run_work(task.events_per_run, task.points) if self.is_statistical else 0
        )
        self.most_work = min(10 * max(self.work, _LEAST_WORK), _MOST_WORK)
        self.most_runs = max(_MOST_RUNS, getattr(task, "runs", 0))

    @property
    def task(self) -> Any:
        return self.history[-1].case.task

    @property
    def is_statistical(self) -> bool:
        return isinstance(self.task, Experiment)

    @property
    def specimen(self) -> Specimen:
        return Specimen(self.history[-1].case.model, Fraction(repr(float(self.task.horizon))))

    @property
    def events(self) -> float:
        return float(self.task.events_per_run if self.is_statistical else self.task.length)

    def fails(self, attempt: Attempt) -> bool:
        """A crash must stay a crash, a hang a hang, and runs that repeat must still repeat."""
        if self.must_repeat:
            return are_runs_shared(attempt)
        is_fault = bool(attempt.failure or attempt.judgement.faults)
        return is_fault and type(attempt.failure) is self.failure

    def reproduce(self) -> bool:
        """Whether the case fails again, with enough runs that a smaller one cannot pass by luck."""
        self._keep_power(self.history[0])
        if not self.accepts(self.specimen):
            return False
        del self.history[0]
        return True

    def answers_other_models(self) -> bool:
        """A simulator that is written for one model cannot be asked about others."""
        other = moves.plainest(2 if len(self.specimen.model.species) == 1 else 1)
        answer = self._attempt(Specimen(other, Fraction(4)), runs=10)
        return not (answer and isinstance(answer.failure, NonsenseError))

    def _keep_power(self, attempt: Attempt) -> None:
        if _p_value(attempt) > _WEAK and self.work < self.most_work / 2:
            self.work, self.most_runs = min(3 * self.work, self.most_work), 3 * self.most_runs

    def minimise(self) -> None:
        while self.work > _LEAST_WORK and _p_value(self.history[-1]) < _OVERWHELMING:
            self.work /= 4
            if not self.accepts(self.specimen):
                self.work *= 4
                break
        if getattr(self.task, "points", 0) > 5:
            self.accepts(self.specimen, points=5)
        if getattr(self.task, "first_horizon", None):
            self.retester.stop()  # It must forget that it has seen this model.
            self.accepts(self.specimen, first_horizon=None)
        for model in (moves.plainest(1), moves.plainest(2)):
            if moves.complexity(model) <= moves.complexity(self.specimen.model):
                self.accepts(Specimen(model, Fraction(4)), points=5)
        if len(self.specimen.model.channels) > moves.FEW:
            self._bisect(sizes.many_channels(self.specimen))
            self.boundaries.clear()  # Other channels may yet be removed.
        for _ in range(_ROUNDS):
            before = len(self.history)
            self._simplify(moves.fewer_channels)
            for move in (moves.fewer_species, moves.simpler_channels, moves.fewer_species):
                self._simplify(move)
            self._plain_sizes()
            if len(self.history) == before:
                break
        self._tidy()
        self._find_boundaries()
        for digits in (1, 2):
            horizon = Fraction(rounded_text(self.specimen.horizon, digits))
            if self.accepts(self.specimen._replace(horizon=horizon)):
                break

    def _simplify(self, move: Callable[[Model], Iterator[Model]]) -> None:
        def simpler() -> Iterator[Specimen]:
            model, horizon = self.specimen
            limit = moves.complexity(model)
            return (Specimen(m, horizon) for m in move(model) if moves.complexity(m) < limit)

        while not self.retester.is_out_of_time and any(map(self.accepts, simpler())):
            pass

    def _plain_sizes(self) -> None:
        """Try the plainest value of each size. Rates come first, in case it is T that matters."""
        if (factor := sizes.plain_unit(self.specimen)) != 1:
            self.accepts(self.specimen._replace(model=sizes.faster(self.specimen.model, factor)))
        for make in sizes.dimensions(self.specimen, self.events):
            if (dimension := make(self.specimen)) and len(dimension.values) > 1:
                self.accepts(dimension.at(0))

    def _tidy(self) -> None:
        self.accepts(self.specimen._replace(model=moves.with_plain_names(self.specimen.model)))
        for index in range(min(len(self.specimen.model.channels), moves.FEW)):
            plain = moves.with_plain_constant(self.specimen.model, index)
            tidier = (self.specimen._replace(model=model) for model in plain)
            any(self._stays_gross(each) and self.accepts(each) for each in tidier)

    def _stays_gross(self, specimen: Specimen) -> bool:
        """Plain numbers are not worth an error that is too slight to measure."""
        attempt = self._attempt(specimen)
        return attempt is not None and is_slight(attempt) <= is_slight(self.history[-1])

    def _find_boundaries(self) -> None:
        if len(self.specimen.model.channels) > moves.FEW:
            self._bisect(sizes.many_channels(self.specimen))
        if len(self.specimen.model.species) > moves.FEW:
            self._bisect(sizes.many_species(self.specimen))
        for make in sizes.dimensions(self.specimen, self.events):
            if dimension := make(self.specimen):
                self._bisect(dimension)

    def _bisect(self, dimension: Dimension) -> None:
        """Move to the least failing value, and note the boundary if a value before it passed."""

        def outcome(index: int) -> str:
            attempt = self._attempt(dimension.at(index))
            return attempt.outcome if attempt else "skipped"

        values, quantity = dimension.values, dimension.quantity
        first = bisect_left(
            range(len(values) - 1), True, key=lambda i: self.accepts(dimension.at(i))
        )
        if first and outcome(first - 1) in ("failed", "broken"):
            # The fault begins earlier, in another form: as a wrong law before a crash, say.
            first = bisect_left(
                range(first), True, key=lambda i: outcome(i) in ("failed", "broken")
            )
        below = next((i for i in range(first)[::-1][:3] if outcome(i) == "passed"), None)
        if below is not None and not sizes.is_ordinary(dimension, first):
            passes, fails = values[below], values[first] + dimension.margin
            if quantity in ("rate", "horizon"):
                passes, fails = float(f"{passes:.3g}"), float(f"{fails:.3g}")
            self.boundaries[dimension.trigger] = Boundary(quantity, passes, fails)

    def accepts(self, specimen: Specimen, **changes: Any) -> bool:
        """Whether a specimen shows the fault. If so, it is the one to shrink further."""
        attempt = self._attempt(specimen, **changes)
        if attempt is None or not self.fails(attempt):
            return False
        if attempt is not self.history[-1]:
            self.history.append(attempt)
            self._keep_power(attempt)
        return True

    def _attempt(self, specimen: Specimen, **changes: Any) -> Attempt | None:
        """None if time is up, or the specimen is ill posed or has far more events than the last."""
        with suppress(SsarefError, OverflowError):
            is_asked_twice = bool(getattr(self.task, "first_horizon", None))
            form = is_asked_twice, getattr(self.task, "points", 0), *changes.items()
            key = specimen.model, (specimen.horizon, self.work, *form)
            if key not in self.known and not self.retester.is_out_of_time:
                self.known[key] = self.retester.attempt(self._case(specimen, **changes))
            return self.known.get(key)
        return None

    def _case(self, specimen: Specimen, **changes: Any) -> Case:
        case, (model, horizon) = self.history[-1].case, specimen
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
        is_steady = constant_rate_part(model, model.initial) is not None
        if is_steady:
            events = float(sum(model.propensities(model.initial)) * horizon)
        else:
            events = mean_events(model, horizon, 1 + int(10_000 // most), 10_000 + most)
        if events > 2 * most:
            raise LimitError("a smaller model must not have far more events")
        # A shorter path keeps as many grid times for each event, or at least 5.
        fewer = max(5, round(task.points * (events + 1) / (self.events + 1)))
        points = changes.get("points", min(task.points, fewer))
        runs = max(1, min(self.most_runs, round(self.work / _run_work(events, points))))
        if not is_steady and any(channel.constant is None for channel in model.channels):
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


def _run_work(events: float, points: int) -> float:
    """A row of samples costs the kit more than an event costs a simulator."""
    return events + 3 * points


def are_runs_shared(attempt: Attempt) -> bool:
    """Wrong rates that follow the state can make runs look related, but constant ones cannot."""
    named = [fault.cause for fault in attempt.judgement.faults[:1]]
    return named == [causes.SHARED_RUNS] and not moves.is_coupled(attempt.case.model)


def is_slight(attempt: Attempt) -> bool:
    return any(
        isinstance(each, Symptom) and each.is_slight for each in attempt.judgement.faults[:1]
    )


def _p_value(attempt: Attempt) -> float:
    """0 for a fault that is certain, or as good as certain."""
    for fault in attempt.judgement.faults[:1]:
        if isinstance(fault, Symptom) and fault.cause is not causes.EVENT_CAP:
            return fault.p_value or 0
    return 0
