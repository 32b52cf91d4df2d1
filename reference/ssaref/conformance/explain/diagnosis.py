"""What is wrong in one failed case, judged from its smallest form and not from its aim."""

from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

from ssaref.conformance import causes
from ssaref.conformance.attempts import Attempt
from ssaref.conformance.cases.case import Case
from ssaref.conformance.cases.experiments import Experiment
from ssaref.conformance.cases.probes.probe import text_model
from ssaref.conformance.cases.replay.replay_tasks import FixedDraws
from ssaref.conformance.explain.corrections import Correction
from ssaref.conformance.explain.divergence_text import divergence_symptom
from ssaref.conformance.explain.patterns import Pattern, measure
from ssaref.conformance.explain.restarts import restarted
from ssaref.conformance.explain.retesting import Retester
from ssaref.conformance.explain.shrinking import Shrunk, are_runs_shared, shrink
from ssaref.conformance.explain.simplifications import is_coupled
from ssaref.conformance.explain.triggers import FEATURES, TRIGGERS, total_rates
from ssaref.conformance.judges.replay.replay_judge import Divergence
from ssaref.conformance.results import Boundary
from ssaref.conformance.symptoms import Cause, Symptom

_IMPOSSIBLE = (causes.OUT_OF_BOUNDS, causes.ILLEGAL_JUMP, causes.ZERO_RATE, causes.WRAPPED_COUNTS)
_OF_UPDATING = (causes.STALE_RATES, causes.UPDATED_RATES)
_OF_ONE_FACTOR = (causes.CLOCK, causes.CHANNEL)
_NAMED_BY_PATTERN = (causes.GRID, causes.PAST_HORIZON)
_OF_THE_WAITS = (causes.WAIT_LAW, causes.MEMORY, causes.EVENT_CAP)
_FORMULAS = ("function", "arithmetic", "formula")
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

    def is_triggered_by(self, case: Case) -> bool:
        return self.needs is not None and all(
            TRIGGERS[name].level(case) >= _NEARLY * level for name, level in self.needs.items()
        )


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
    has_budget = getattr(attempt.transcript.last, "budget", None) is not None
    shrunk = Shrunk(attempt) if has_budget else shrink(attempt, retester)
    if not shrunk.is_minimal:
        return _unshrunk(attempt, shrunk, retester, has_budget)

    small, exchange = shrunk.attempt, retester.exchange
    # On a tiny model several tests may fail at once. Keep to the one that failed first.
    first, others = symptoms_of(attempt, None)[0], symptoms_of(small, None)
    named = next((each for each in others if each.cause == first.cause), others[0])
    # Runs that repeat would make every rate look wrong, and so would odd waits on a fine grid.
    has_odd_waits = named.cause is causes.WAIT_LAW and len(small.case.model.channels) > 1
    is_measurable = not (small.failure or are_runs_shared(attempt))
    is_measurable &= is_coupled(small.case.model) or not has_odd_waits
    pattern = measure(small.case, retester) if is_measurable else None
    needs = _needed_features(small.case, pattern)
    if shrunk.boundaries:  # Beside a size, the lesser features are only by-products.
        needs = [*shrunk.boundaries, *(n for n in needs if n in (*_FORMULAS, "pairs", "coupled"))]
    if small.failure and not needs and _answers_with_a_reactant(small.case, retester):
        needs = ["no reactant"]
    kind = _likely_cause(needs, pattern, named, small)
    if not needs and not pattern and first.cause in _OF_THE_WAITS:
        kind = first.cause  # The mean is right on the plainest model, so the waits must be wrong.
    details = [pattern.words] if pattern and kind not in _NAMED_BY_PATTERN else []
    details += [f"It shows only with {', and '.join(TRIGGERS[n].words for n in needs)}"] * bool(
        needs
    )
    boundary = next(iter(shrunk.boundaries.values()), None)
    if needs == ["several"] and (count := len(small.case.model.channels)) > 2:
        boundary = Boundary("channels", count - 1, count)

    if isinstance(case.task, Experiment) or small.failure:
        symptom = replace(named, cause=_in_words(kind, named, pattern, small))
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
    return Diagnosis(attempt, symptom, kind, levels, boundary, details, correction, exchange)


def _unshrunk(attempt: Attempt, shrunk: Shrunk, retester: Retester, has_budget: bool) -> Diagnosis:
    """Where shrinking did not finish, the case's aim is offered only as a hint."""
    case = attempt.case
    if not isinstance(case.task, Experiment) and not attempt.failure:
        symptom = symptoms_of(restarted(attempt, retester.attempt), case.aim)[0]
        # Such a cause spoils the walks too, since they put each U close to a boundary.
        needs: dict[str, float] | None = {} if symptom.cause.is_basic else None
        return Diagnosis(attempt, symptom, symptom.cause, needs, exchange=(symptom.request, None))
    symptom = symptoms_of(shrunk.attempt, None)[0]
    if has_budget and not attempt.failure:
        return Diagnosis(attempt, symptom, symptom.cause, {"budget": 1})
    why = "there was no time to shrink it" if retester.is_out_of_time else shrunk.obstacle
    aim = None if symptom.is_slight else case.aim  # A slight error can show on any case.
    hint = f" This case was built to catch the following. {aim.likely}" if aim else ""
    # Wrong rates that follow the state can also make runs look alike.
    is_doubtful = symptom.cause is causes.SHARED_RUNS and is_coupled(shrunk.attempt.case.model)
    seen = causes.STATE_LAW if is_doubtful else symptom.cause
    cause = Cause((aim or seen).clause, seen.title, f"Not known, since {why}.{hint}")
    diagnosis = Diagnosis(attempt, replace(symptom, cause=cause), aim or causes.UNKNOWN)
    return replace(diagnosis, exchange=(symptom.request, None))


def _needed_features(case: Case, pattern: Pattern | None) -> list[str]:
    """The most telling feature of a smallest case, and whether its rates must also change."""
    present = [name for name, trigger in FEATURES.items() if trigger.level(case)]
    seen = pattern and pattern.cause
    if seen is causes.ALL_ZERO or seen is causes.STALE_RATES:
        return ["all zero" if seen is causes.ALL_ZERO else "coupled"]
    if len(case.model.channels) > 2:  # A wrong rate law would show on one channel and its driver.
        return ["several"]
    if isinstance(case.task, Experiment) and any(case.model.initial):
        # A stop at all-zero counts would have been measured, and returned above.
        present = [name for name in present if name != "all zero"]
    horizon = Fraction(getattr(case.task, "horizon", 1))
    # Rates that change only by falling to 0 are no sign of a fault in updating them.
    if "absorbing" in present and len(set(total_rates(case.model, horizon))) < 2:
        present = [name for name in present if name != "coupled" or seen in _OF_UPDATING]
    must_change = "coupled" in present[1:] and seen not in _OF_ONE_FACTOR
    return present[:1] + ["coupled"] * (must_change and present[0] in (*_FORMULAS, "pairs"))


def _likely_cause(
    needs: list[str], pattern: Pattern | None, named: Symptom, small: Attempt
) -> Cause:
    measured = pattern.cause if pattern else named.cause
    if not needs or (named.cause is causes.SHARED_RUNS and needs == ["several"] and not pattern):
        return measured
    first = needs[0]
    if first == "count" and "coupled" in needs and named.p_value is not None:
        return causes.APPROXIMATION
    if first == "count" and {*needs} & {*_FORMULAS, "pairs"}:
        return causes.LARGE_PRODUCT
    if first == "events" and causes.EVENT_CAP in (named.cause, measured):
        return causes.EVENT_CAP
    if first == "several":
        is_specific = pattern or named.cause in (causes.ONE_DRAW, causes.CHANNEL)
        return measured if is_specific else causes.JOINT_CHANNELS
    if first in FEATURES and "coupled" in needs:
        if measured is causes.STALE_RATES:
            return measured
        return causes.CHANGING_FORMULA if first in _FORMULAS else causes.UPDATED_RATES
    if small.failure and first in (*_FORMULAS, "pairs", "twins", "reactant"):
        return named.cause
    return TRIGGERS[first].cause or measured


def _in_words(kind: Cause, named: Symptom, pattern: Pattern | None, small: Attempt) -> Cause:
    """A crash, a hang or an impossible state is called that, whatever its likely cause."""
    if small.failure:
        return replace(kind, title=named.cause.title)
    if named.cause in _IMPOSSIBLE and kind is not named.cause:
        return replace(kind, title="A path reaches an impossible state")
    if pattern and kind in _NAMED_BY_PATTERN:
        return replace(kind, title=pattern.words)
    return replace(kind, likely=causes.NOT_KNOWN) if kind is causes.STATE_LAW else kind


def _answers_with_a_reactant(case: Case, retester: Retester) -> bool:
    decay = text_model("decay", {"X": 1000}, [("X ->", 0.001)])
    return retester.attempt(replace(case, model=decay)).outcome == "passed"
