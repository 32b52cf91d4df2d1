"""Telling bugs apart: one bug is one finding, however many cases it spoils, and two are two."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from ssaref.conformance import causes
from ssaref.conformance.attempts import Attempt
from ssaref.conformance.cases.experiments import Experiment
from ssaref.conformance.cases.replay.replay_tasks import FixedDraws
from ssaref.conformance.explain.corrections import Correction
from ssaref.conformance.explain.diagnosis import Diagnosis, diagnose, symptoms_of
from ssaref.conformance.explain.intervention_names import (
    fault_between_runs,
    in_first_runs,
    is_named,
    named_fault,
    outcome_between_counts,
)
from ssaref.conformance.explain.retesting import Retester
from ssaref.conformance.explain.simplifications import FEW, is_coupled, without_interventions
from ssaref.conformance.explain.trials import first_cause
from ssaref.conformance.explain.triggers import OF_INTERVENTIONS
from ssaref.conformance.symptoms import Symptom
from ssaref.conformance.transport.failures import HangError

_MOST_RETESTED_EVENTS = 200_000
_FIRST_RUNS = 100
_SMALL_MODEL = 2  # channels; among such cases, the order of the plan decides
_OF_FORMULAS = (causes.FORMULA, causes.ARITHMETIC, causes.REWRITTEN)
_OF_ONE_MODE = (causes.GRID, causes.FINE_GRID)


@dataclass(eq=False)
class Bug:
    """Diagnoses that are taken to have one cause. The first is the one that is shown."""

    diagnoses: list[Diagnosis]
    cases: list[str] = field(default_factory=list)  # all that it accounts for
    # The cases whose bugs had to be undone before this one could be seen.
    after: list[str] = field(default_factory=list)

    def explains(self, attempt: Attempt) -> bool:
        return any(_explains(diagnosis, attempt) for diagnosis in self.diagnoses)


def find_bugs(
    attempts: Sequence[Attempt], retester: Retester | None, suspects: Collection[str] = ()
) -> list[Bug]:
    """The faults, and then the conventions. Give the attempts in the order of the plan.

    `suspects` are the cases that have got worse since a baseline. Only a retest or a diagnosis can
    put one of them down to a bug that was found on other cases.
    """
    bugs: list[Bug] = []
    failed = [attempt for attempt in attempts if attempt.outcome == "failed"]
    for attempt in sorted((each for each in failed if each.case.model.is_plain), key=_difficulty):
        _account_for(attempt, bugs, retester, suspects).cases.append(attempt.case.id)
    _absorb_doubtful(bugs, suspects)
    for attempt in (each for each in failed if not each.case.model.is_plain):
        _account_for_intervened(attempt, bugs, retester, suspects).cases.append(attempt.case.id)

    conventions: dict[str, Bug] = {}
    for attempt in attempts:
        # In a statistical case, what looks like a convention beside a fault is usually part of it.
        if attempt.outcome == "convention" or (attempt.case.mode == "replay" and attempt in failed):
            for symptom in symptoms_of(attempt, attempt.case.aim):
                if symptom.severity == "convention":
                    diagnosis = Diagnosis(
                        attempt, symptom, symptom.cause, exchange=(symptom.request, None)
                    )
                    bug = conventions.setdefault(symptom.cause.title, Bug([diagnosis]))
                    bug.cases.append(attempt.case.id)
    return [*bugs, *conventions.values()]


def _difficulty(attempt: Attempt) -> tuple[int, ...]:
    """A gross fault on a small model is quickest to shrink, and may account for the others.

    One that shows at constant rates could pass for a fault in updating them, so those go first.
    """
    case = attempt.case
    size = 0 if isinstance(case.task, FixedDraws) else len(case.model.channels)
    is_changing = isinstance(case.task, Experiment) and is_coupled(case.model)
    return case.task is None, _is_slight(attempt), size > FEW, is_changing, max(size, _SMALL_MODEL)


def _absorb_doubtful(bugs: list[Bug], suspects: Collection[str]) -> None:
    """Give each bug that may be a mere symptom to a later one that would have accounted for it."""
    for bug in list(bugs):
        is_statistical = isinstance(bug.diagnoses[0].source.case.task, Experiment)
        if is_statistical and not any(name in suspects for name in bug.cases):
            others = (other for other in bugs if other is not bug)
            owners = (b for b in others if all(_may_be_part_of(each, b) for each in bug.diagnoses))
            if owner := next(owners, None):
                owner.cases += bug.cases
                bugs.remove(bug)


def _may_be_part_of(diagnosis: Diagnosis, bug: Bug) -> bool:
    # Any faint error in changing rates may need large counts to show.
    is_doubtful = diagnosis.needs is None or diagnosis.kind is causes.SMALL_STEPS
    # If every rate that reads a count is wrong, then so is every kind of formula.
    is_narrower = diagnosis.kind in _OF_FORMULAS and bug.diagnoses[0].kind is causes.READ_COUNT
    return (is_doubtful or is_narrower) and bug.explains(diagnosis.source)


def _account_for_intervened(
    attempt: Attempt, bugs: list[Bug], retester: Retester | None, suspects: Collection[str]
) -> Bug:
    """The suite's own cases are small already, so one whose mistake has a name is not shrunk."""
    # The bug behind the same case in the other mode is the likeliest.
    likeliest = sorted(bugs, key=lambda bug: f"events/{attempt.case.name}" not in bug.cases)
    known = {bug.diagnoses[0].kind: bug for bug in likeliest if is_named(bug.diagnoses[0].symptom)}
    # Such a fault can look like any other, so only an experiment tells it.
    at_threshold = known.pop(causes.AT_THRESHOLD, None)
    control = outcome_between_counts(attempt, retester) if retester else ""
    if at_threshold and control not in ("", "failed"):
        return at_threshold
    if control == "passed":
        symptom = replace(symptoms_of(attempt, None)[0], cause=causes.AT_THRESHOLD, naming=None)
        words = "It is right with each threshold moved by a half, which leaves the law the same"
        exchange = symptom.request, None
        shown = Diagnosis(attempt, symptom, symptom.cause, details=[words], exchange=exchange)
        bugs.append(Bug([shown]))
        return bugs[-1]
    symptom = named_fault(attempt, list(known))
    is_explained = any(bug.explains(attempt) for bug in bugs)
    # So can a trigger that is kept from the run before, and it blurs any other mistake too.
    kept = next((bug for bug in bugs if bug.diagnoses[0].kind is causes.KEPT_BETWEEN_RUNS), None)
    own_name = named_fault(attempt, []).cause if kept else symptom.cause
    if retester and not is_explained and own_name not in known:
        if not kept and (between := fault_between_runs(attempt, retester)):
            bugs.append(Bug([between]))
            return bugs[-1]
        if kept or not is_named(symptom):
            alone = in_first_runs(attempt, retester)
            if kept and alone.outcome == "passed":
                return kept
            if alone.judgement.faults and is_named(clearer := named_fault(alone, list(known))):
                symptom = replace(symptoms_of(attempt, None)[0], cause=clearer.cause, naming=None)
    if symptom.cause in known:
        return known[symptom.cause]
    if not retester or (attempt.case.aim and is_named(symptom) and not is_explained):
        exchange = symptom.request, None
        bugs.append(Bug([Diagnosis(attempt, symptom, symptom.cause, exchange=exchange)]))
        return bugs[-1]
    bug = _account_for(attempt, bugs, retester, suspects)
    first = bug.diagnoses[0]
    is_still_intervened = not (first.symptom.model or attempt.case.model).is_plain
    if first.source is attempt and is_named(symptom) and is_still_intervened:
        first.kind, first.symptom = symptom.cause, replace(first.symptom, cause=symptom.cause)
    elif (
        first.source is attempt
        and is_still_intervened
        and first.symptom.cause is causes.ILLEGAL_JUMP
    ):
        # Any mistake with interventions makes an impossible row, so that alone names no cause.
        first.symptom = replace(first.symptom, cause=symptom.cause)
    return bug


def _account_for(
    attempt: Attempt, bugs: list[Bug], retester: Retester | None, suspects: Collection[str]
) -> Bug:
    """The bug that a failed case is put down to. Any new bug that it shows is added to `bugs`."""
    case = attempt.case
    is_suspect = case.id in suspects
    likely = [bug for bug in bugs if not is_suspect or bug.diagnoses[0].source.case.id in suspects]
    likely.sort(key=lambda bug: type(bug.diagnoses[0].source.failure) is not type(attempt.failure))
    if bug := next((each for each in likely if each.explains(attempt)), None):
        return bug
    undone = [
        (bug, each)
        for bug in bugs
        for each in bug.diagnoses
        if each.correction and each.source.case.mode == case.mode
    ]
    corrections: list[Correction] = [each.correction for _, each in undone if each.correction]
    if retester:
        retester.begin(case, corrections)
        kept = (bug for bug in likely if bug.diagnoses[0].kind is causes.KEPT_BETWEEN_RUNS)
        if (bug := next(kept, None)) and _is_milder_in_first_runs(attempt, retester):
            return bug
    is_costly = case.task is None or case.events > _MOST_RETESTED_EVENTS
    if retester and undone and not (is_suspect and is_costly):
        # Does the case still fail with those bugs undone? A measured speed leaves a slight error.
        # And undoing a fault in the clock or the grid would move the times of interventions.
        if is_costly or retester.is_out_of_time or not case.model.is_plain:
            return undone[0][0]
        again = retester.attempt(case)
        is_fault = again.judgement.faults or (again.failure and attempt.failure)
        if not is_fault or _is_slight(again):
            return undone[0][0]
        attempt = replace(again, control=attempt.control)

    diagnosis = diagnose(attempt, retester)
    alike = (b for b in bugs if any(old.kind == diagnosis.kind for old in b.diagnoses))
    likely.sort(key=lambda bug: bug.diagnoses[0].is_unlike(case))
    bug = next(chain((b for b in likely if _is_same_bug(diagnosis, b)), alike), None)
    if bug is None:
        bugs.append(bug := Bug([], after=[each.source.case.id for _, each in undone]))
    is_first_in_mode = all(each.source.case.mode != case.mode for each in bug.diagnoses)
    bug.diagnoses.append(diagnosis if is_first_in_mode else replace(diagnosis, correction=None))
    if diagnosis.correction and is_first_in_mode:
        # Shrinking may have slid from the case's own bug to this one.
        other = _account_for(attempt, bugs, retester, suspects)
        other.cases += [case.id] * (other is not bug)
    return bug


def _is_milder_in_first_runs(attempt: Attempt, retester: Retester) -> bool:
    """Whether a crash, a hang or an impossible path goes once each run has a request to itself."""
    case = attempt.case
    if not isinstance(case.task, Experiment):
        return False
    runs = min(case.task.runs, _FIRST_RUNS)
    again = retester.attempt(
        replace(case, task=replace(case.task, runs=runs, fewest_requests=runs))
    )
    return _gravity(again) < _gravity(attempt)


def _explains(diagnosis: Diagnosis, attempt: Attempt) -> bool:
    """Whether a case has all that a known bug needs, so that it is no surprise that it fails."""
    source, case = diagnosis.source, attempt.case
    is_same_mode = source.case.mode == case.mode
    if case.task is None:
        return is_same_mode and not source.failure
    if diagnosis.needs == {}:
        # A bug in every case, with no correction, explains only failures no graver than its own.
        return is_same_mode and not diagnosis.correction and _gravity(attempt) <= _gravity(source)
    if diagnosis.needs and diagnosis.needs.keys() & OF_INTERVENTIONS.keys():
        return first_cause(attempt) == first_cause(source)
    return diagnosis.is_triggered_by(replace(case, model=without_interventions(case.model)))


def _is_same_bug(new: Diagnosis, bug: Bug) -> bool:
    for old in bug.diagnoses:
        if new.kind == old.kind or (new.is_at_single_precision and old.is_at_single_precision):
            return True
        is_hang = all(isinstance(each.source.failure, HangError) for each in (new, old))
        if is_hang and not new.is_smallest:  # Each trial of a hang is slow, so little is known.
            return True
        # A bug with a boundary cannot be behind a case that lies on its right side.
        is_no_graver = _gravity(new.source) <= _gravity(old.source)
        if new.kind is causes.UNKNOWN and is_no_graver and not old.boundary:
            return True
        if old.source.case.mode != new.source.case.mode and old.needs == new.needs == {}:
            return new.kind not in _OF_ONE_MODE and old.kind not in _OF_ONE_MODE
        # The new case shows that the old bug needs less than its own smallest case suggested.
        if new.needs and old.needs and not old.boundary and new.needs.keys() <= old.needs.keys():
            return True
    return False


def _is_slight(attempt: Attempt) -> bool:
    faults = attempt.judgement.faults[:1]
    return any(isinstance(each, Symptom) and each.is_slight for each in faults)


def _gravity(attempt: Attempt) -> int:
    """2 for a crash or a hang, 1 for an impossible path, and 0 for a wrong law."""
    is_impossible = any(getattr(each, "position", None) for each in attempt.judgement.faults)
    return 2 if attempt.failure else int(is_impossible)
