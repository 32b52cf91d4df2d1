"""What is wrong in one failed case, judged from its smallest form and not from its aim."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import log10
from typing import Any

from ssaref.conformance import causes
from ssaref.conformance.attempts import Attempt
from ssaref.conformance.cases.case import Case
from ssaref.conformance.cases.experiments import Experiment
from ssaref.conformance.cases.replay.replay_tasks import FixedDraws
from ssaref.conformance.explain import contrasts
from ssaref.conformance.explain.corrections import Correction
from ssaref.conformance.explain.divergence_text import divergence_symptom
from ssaref.conformance.explain.naming import NAMED_BY_PATTERN, in_words, likely_cause, needs_of
from ssaref.conformance.explain.patterns import measure
from ssaref.conformance.explain.restarts import restarted
from ssaref.conformance.explain.retesting import Retester
from ssaref.conformance.explain.shrinking import UNREPEATED, Shrunk, shrink
from ssaref.conformance.explain.simplifications import is_coupled
from ssaref.conformance.explain.trials import Trials, are_runs_shared
from ssaref.conformance.explain.triggers import TRIGGERS
from ssaref.conformance.judges.replay.replay_judge import Difference, Divergence
from ssaref.conformance.results import Boundary
from ssaref.conformance.symptoms import Cause, Symptom

_OF_THE_WAITS = (causes.WAIT_LAW, causes.MEMORY, causes.EVENT_CAP)
# A case with nearly as much of a trigger as the smallest case is taken to have it.
_NEARLY = 0.9


@dataclass
class Diagnosis:
    source: Attempt  # as it failed in the check
    symptom: Symptom  # on the smallest case, with its cause put in words
    kind: Cause  # Diagnoses of the same kind are taken for one bug.
    # How much of each trigger it needs. Empty if the plainest model shows it; None if not known.
    needs: dict[str, float] | None = None
    boundary: Boundary | None = None
    details: list[str] = field(default_factory=list)
    correction: Correction | None = None
    exchange: tuple[Any, Any] = None, None  # the request and the reply that show it
    spoilt_by: list[str] = field(default_factory=list)  # the cases that must come before it
    is_smallest: bool = True  # False if shrinking was begun, and did not finish

    @property
    def is_at_single_precision(self) -> bool:
        return _is_at_single_precision(self.boundary)

    def is_triggered_by(self, case: Case) -> bool:
        return self.needs is not None and all(
            TRIGGERS[name].level(case) >= _NEARLY * level for name, level in self.needs.items()
        )

    def is_unlike(self, case: Case) -> bool:
        """Whether a case lacks what this one was built to test, where nothing more is known."""
        levels = [each.level for each in TRIGGERS.values() if each.cause is self.kind]
        is_lacking = (level(case) < _NEARLY * level(self.source.case) for level in levels)
        return self.needs is None and bool(levels) and all(is_lacking)


def _is_at_single_precision(boundary: Boundary | None) -> bool:
    """Whether a fault begins at a rate where binary32 overflows, or runs out of digits."""
    if boundary is None or boundary.quantity != "rate":
        return False
    return all(37 <= abs(log10(rate)) <= 47 for rate in (boundary.passes, boundary.fails))


def symptoms_of(attempt: Attempt, aim: Cause | None) -> list[Symptom]:
    """As the judges name them, with any fault first. An `aim` helps to read a divergence."""
    if attempt.failure:
        cause = Cause(
            "KIT-1", f"The simulator {attempt.failure.verb} on a valid case", causes.NOT_KNOWN
        )
        expected, request = "a result, or the reply `unsupported`", attempt.transcript.last
        subject, model = "its answer, asked for twice", attempt.case.model
        return [
            Symptom(cause, subject, expected, str(attempt.failure), request=request, model=model)
        ]
    symptoms = [
        divergence_symptom(each, aim)
        if isinstance(each, Divergence)
        else replace(
            each, request=each.request or attempt.transcript.last, model=attempt.case.model
        )
        for each in attempt.judgement.deviations
    ]
    return sorted(symptoms, key=lambda symptom: symptom.severity != "fault")


def diagnose(attempt: Attempt, retester: Retester | None) -> Diagnosis:
    """Shrink a failed case, measure what goes wrong on it, and name the likely cause."""
    case = attempt.case
    if retester is None or case.task is None:
        [symptom, *_] = symptoms_of(attempt, case.aim)
        return Diagnosis(attempt, symptom, symptom.cause)
    # A case with a budget is already as small as it can be.
    if getattr(attempt.transcript.last, "budget", None) is not None:
        return _unshrunk(attempt, Shrunk(attempt, UNREPEATED), retester, has_budget=True)
    trials = Trials(attempt, retester)
    shrunk = shrink(trials)
    if shrunk.obstacle == UNREPEATED and (earlier := contrasts.spoiling_cases(trials)):
        return _after_others(attempt, earlier)
    if shrunk.exchange is None or (shrunk.obstacle and not needs_of(trials, shrunk)):
        return _unshrunk(attempt, shrunk, retester)
    return _of_smallest(trials, shrunk, shrunk.exchange)


def _of_smallest(trials: Trials, shrunk: Shrunk, exchange: tuple[Any, Any]) -> Diagnosis:
    attempt, case, small, retester = (
        trials.source,
        trials.source.case,
        shrunk.attempt,
        trials.retester,
    )
    # On a tiny model several tests may fail at once. Keep to the one that failed first.
    first, others = symptoms_of(attempt, None)[0], symptoms_of(small, None)
    named = next((each for each in others if each.cause == first.cause), others[0])
    is_plain, is_shared = small.case.model.is_plain, are_runs_shared(attempt)
    if is_shared and shrunk.boundaries.keys() - {"events"}:
        # Seeds do not depend on a model's sizes, so these runs repeat because their law is wrong.
        named = next((each for each in others if each.cause is not causes.SHARED_RUNS), named)
        is_shared = named.cause is causes.SHARED_RUNS
    if not (is_shared or shrunk.boundaries) and (between := contrasts.between_runs(trials)):
        kind = named.cause if named.cause is causes.START else between.cause
        symptom = replace(
            named, cause=in_words(kind, named, None, small) if small.failure else kind
        )
        return Diagnosis(attempt, symptom, kind, {}, details=[between.words], exchange=exchange)

    needs = needs_of(trials, shrunk)
    # Runs that repeat would make every rate look wrong, and so would odd waits on a fine grid.
    has_odd_waits = named.cause is causes.WAIT_LAW and len(small.case.model.channels) > 1
    is_measurable = is_plain and not (small.failure or is_shared)
    is_measurable &= is_coupled(small.case.model) or not has_odd_waits
    pattern = measure(small.case, retester, needs) if is_measurable else None
    may_be_last_row = case.mode == "samples" and is_measurable and not shrunk.boundaries
    may_be_last_row &= not pattern or named.cause is causes.PAST_HORIZON
    if may_be_last_row and needs and contrasts.is_right_before_last_row(trials):
        # Other models may have passed only because their grids were different.
        symptom, words = replace(named, cause=causes.PAST_HORIZON), "Only the last row is wrong"
        return Diagnosis(attempt, symptom, symptom.cause, details=[words], exchange=exchange)
    kind = likely_cause(needs, pattern, named, trials)
    if not needs and not pattern and first.cause in _OF_THE_WAITS:
        kind = first.cause  # The mean is right on the plainest model, so the waits must be wrong.
    details = [pattern.words] if pattern and kind not in NAMED_BY_PATTERN else []
    if kind is causes.UPDATED_RATES and (change := contrasts.kind_of_change(trials)):
        kind, details = change.cause, [*details, change.words]
    if needs:
        details.append(f"It shows only with {', and '.join(TRIGGERS[n].words for n in needs)}")
    if shrunk.obstacle:
        details.append(f"A smaller model may show it too, since {shrunk.obstacle}")
    elif needs and trials.is_statistical and not shrunk.boundaries:
        orders = contrasts.orders_that_pass(trials)
        details += [f"It does not show with the {noun} in the opposite order" for noun in orders]
    boundary, count = next(iter(shrunk.boundaries.values()), None), len(small.case.model.channels)
    if needs[:1] == ["several"] and count > len(needs) + 1:
        boundary = Boundary("channels", count - 1, count)
    if _is_at_single_precision(boundary):
        details.append("It begins where single precision ends, for a rate or for its wait")

    if isinstance(case.task, Experiment) or small.failure:
        symptom = replace(named, cause=in_words(kind, named, pattern, small))
    else:
        # A published vector is smaller than any walk, and can tell finer causes apart.
        is_vector = isinstance(case.task, FixedDraws) and not boundary
        shown, aim = (attempt, case.aim) if is_vector else (small, kind if needs else None)
        symptom = symptoms_of(restarted(shown, retester.attempt), aim)[0]
        kind, exchange = symptom.cause, (symptom.request, None)
    levels = {name: TRIGGERS[name].level(small.case) for name in needs}
    correction = pattern.correction if pattern and not needs else None
    if case.mode == "events" and kind is causes.PAST_HORIZON and not needs:
        correction = Correction(spare_row=-1)
    if case.mode == "samples" and kind is causes.PAST_HORIZON and not (needs or pattern):
        # The measurement on another grid did not show it, so it cannot account for every case.
        return Diagnosis(attempt, symptom, kind, details=details, exchange=exchange)
    diagnosis = Diagnosis(attempt, symptom, kind, levels, boundary, details, correction, exchange)
    return replace(diagnosis, is_smallest=not shrunk.obstacle)


def _after_others(attempt: Attempt, earlier: Sequence[Attempt]) -> Diagnosis:
    kind, names = causes.KEPT_BETWEEN_REQUESTS, [each.case.id for each in earlier]
    symptom = replace(symptoms_of(attempt, None)[0], cause=kind)
    after = f"one run of {names[0]}" if len(names) == 1 else f"the first {len(names)} cases"
    details = [f"It is right in a fresh process, and wrong after {after}"]
    ours, theirs = (each.case.model.channels for each in (attempt, earlier[0]))
    if len(names) == 1 and [each.change for each in ours] == [each.change for each in theirs]:
        details.append("The channels of the two models make the same changes")
    exchange = symptom.request, None
    return Diagnosis(attempt, symptom, kind, {}, None, details, None, exchange, names)


def _unshrunk(
    attempt: Attempt, shrunk: Shrunk, retester: Retester, has_budget: bool = False
) -> Diagnosis:
    """Where shrinking did not finish, the case's aim is offered only as a hint."""
    case = attempt.case
    if not isinstance(case.task, Experiment) and not attempt.failure:
        return _unshrunk_replay(restarted(attempt, retester.attempt), attempt)
    symptom, *others = symptoms_of(shrunk.attempt, None)
    if has_budget and not attempt.failure:
        return Diagnosis(attempt, symptom, symptom.cause, {"budget": 1})
    if symptom.cause is causes.SHARED_RUNS and _has_distinct_runs(case.mode, retester):
        symptom = next((each for each in others if each.cause is not causes.SHARED_RUNS), symptom)
    aim = None if symptom.is_slight else case.aim  # A slight error can show on any case.
    if attempt.failure and not case.model.is_plain:
        aim = None  # Those cases aim at a wrong result, which says nothing of a crash or a hang.
    hint = f" This case was built to catch the following. {aim.likely}" if aim else ""
    # Wrong rates that follow the state can also make runs look alike.
    is_doubtful = symptom.cause is causes.SHARED_RUNS and is_coupled(shrunk.attempt.case.model)
    seen = causes.STATE_LAW if is_doubtful else symptom.cause
    cause = Cause((aim or seen).clause, seen.title, f"Not known, since {shrunk.obstacle}.{hint}")
    diagnosis = Diagnosis(attempt, replace(symptom, cause=cause), aim or causes.UNKNOWN)
    return replace(
        diagnosis, exchange=shrunk.exchange or (symptom.request, None), is_smallest=False
    )


def _has_distinct_runs(mode: str, retester: Retester) -> bool:
    """Whether the cases built to catch shared seeds passed. Then a wrong law made runs repeat."""
    answered = (each for each in retester.answered if each.case.mode == mode)
    return {each.outcome for each in answered if each.case.aim is causes.SHARED_RUNS} == {"passed"}


def _unshrunk_replay(shown: Attempt, source: Attempt) -> Diagnosis:
    symptom, fault = symptoms_of(shown, source.case.aim)[0], shown.judgement.faults[0]
    exchange = symptom.request, None
    if isinstance(fault, Divergence) and symptom.cause is causes.EVENT_CAP and fault.index > 1000:
        # Every earlier step was right, and so is this one on a path that starts just before it.
        kind = causes.EVENT_CAP if fault.kind is Difference.EARLY_STOP else causes.LONG_PATH
        symptom, edge = (
            replace(symptom, cause=kind),
            Boundary("events", fault.index, fault.index + 1),
        )
        return Diagnosis(source, symptom, kind, {"events": fault.index}, edge, exchange=exchange)
    # A basic cause spoils the walks too, since they put each U close to a boundary.
    return Diagnosis(
        source, symptom, symptom.cause, {} if symptom.cause.is_basic else None, exchange=exchange
    )
