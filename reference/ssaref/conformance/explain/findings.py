"""Turning failed attempts into findings: one for each cause, shown on its simplest case."""

from collections.abc import Callable, Sequence

from ssaref.conformance.attempts import Attempt
from ssaref.conformance.explain.blame import blamed_symptoms
from ssaref.conformance.explain.grouping import SharedCause, group
from ssaref.conformance.results import Finding
from ssaref.formats.models.toml_writer import toml_text
from ssaref.formats.wording import counted
from ssaref.protocol.messages import SamplesRequest, SimulationRequest


def explain(
    attempts: Sequence[Attempt],
    command: Callable[[list[str]], str] = lambda patterns: "",
    script: Callable[[SharedCause], str] = lambda entry: "",
) -> list[Finding]:
    """Give the attempts in the order of the plan. `command` makes a command that repeats cases."""
    groups = group([(each, symptom) for each in attempts for symptom in blamed_symptoms(each)])
    return [_finding(entry, command(_patterns(entry.attempt)), script(entry)) for entry in groups]


def _patterns(attempt: Attempt) -> list[str]:
    case = attempt.case
    return [case.id if case.task else f"{case.mode}/*", *filter(None, [attempt.control])]


def _finding(entry: SharedCause, command: str, script: str) -> Finding:
    case, symptom = entry.attempt.case, entry.symptom
    return Finding(
        severity=symptom.severity,
        clause=symptom.cause.clause,
        summary=f"{symptom.cause.title}: {symptom.located_subject}",
        expected=symptom.expected,
        observed=symptom.observed,
        likely_cause=symptom.cause.likely,
        case=case.id,
        model=toml_text(symptom.model or case.model),
        setting=_setting(entry.request) if entry.request else case.title,
        # A bound that underflows to 0 would look like a certainty.
        p_value=None if symptom.p_value is None else max(symptom.p_value, 1e-300),
        command=command,
        script=script,
        chart=symptom.chart,
        other_cases=entry.others,
    )


def _setting(request: SimulationRequest) -> str:
    runs, budget = getattr(request, "runs", 1), getattr(request, "budget", None)
    horizon = request.times[-1] if isinstance(request, SamplesRequest) else request.horizon
    parts = [f"{counted(runs, 'run')} to T = {horizon:.15g}"]
    parts += [f"{len(request.times):,} grid times"] if isinstance(request, SamplesRequest) else []
    parts += [] if budget is None else [f"budget {budget}"]
    parts += [f"simulator's seed {request.seed}"] if hasattr(request, "seed") else []
    return ", ".join(parts)
