"""Turning failed attempts into findings: one for each cause, shown on its simplest case."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import msgspec
import numpy as np

from ssaref.conformance.attempts import Attempt
from ssaref.conformance.explain.grouping import Bug, find_bugs
from ssaref.conformance.explain.retesting import Retester
from ssaref.conformance.results import Finding
from ssaref.conformance.symptoms import Symptom
from ssaref.formats.models.toml_writer import toml_text
from ssaref.formats.wording import counted
from ssaref.protocol.messages import SamplesRequest, SimulationRequest

_MOST_SAVED_BYTES = 2**20


def explain(
    attempts: Sequence[Attempt],
    retester: Retester | None = None,
    command: Callable[[list[str]], str] = lambda patterns: "",
    script: Callable[[Symptom], str] = lambda symptom: "",
    suspects: Collection[str] = (),
) -> list[Finding]:
    """Give the attempts in the order of the plan. `command` makes a command that repeats cases."""
    bugs = find_bugs(attempts, retester, suspects)
    return [
        _finding(bug, command(_patterns(bug)), script(bug.diagnoses[0].symptom)) for bug in bugs
    ]


def _patterns(bug: Bug) -> list[str]:
    attempt = bug.diagnoses[0].source
    own = attempt.case.id if attempt.case.task else f"{attempt.case.mode}/*"
    return list(
        dict.fromkeys(filter(None, [own, attempt.control, *bug.after, *bug.diagnoses[0].spoilt_by]))
    )


def _finding(bug: Bug, command: str, script: str) -> Finding:
    diagnosis = bug.diagnoses[0]
    case, symptom = diagnosis.source.case, diagnosis.symptom
    undone = ["This was measured with the earlier faults undone"] * bool(bug.after)
    request, reply = map(_saved, diagnosis.exchange)
    return Finding(
        severity=symptom.severity,
        clause=symptom.cause.clause,
        summary=f"{symptom.cause.title}: {symptom.located_subject}",
        expected=symptom.expected,
        observed=symptom.observed,
        likely_cause=symptom.cause.likely,
        case=case.id,
        model=toml_text(symptom.model or case.model),
        setting=_setting(symptom.request) if symptom.request else case.title,
        # A bound that underflows to 0 would look like a certainty.
        p_value=None if symptom.p_value is None else max(symptom.p_value, 1e-300),
        command=command,
        script=script,
        chart=symptom.chart,
        other_cases=[name for name in dict.fromkeys(bug.cases) if name != case.id],
        details=[f"{sentence}." for sentence in (*diagnosis.details, *undone)],
        boundary=next((each.boundary for each in bug.diagnoses if each.boundary), None),
        request=request,
        reply=reply,
        is_diagnosed=diagnosis.needs is not None,
        is_behind_others=bool(bug.after),
    )


def _saved(message: Any) -> str:
    """A message as JSON, unless it is too large to keep in a report."""
    line = b"" if message is None else msgspec.json.encode(message, enc_hook=_as_lists)
    return line.decode() if len(line) <= _MOST_SAVED_BYTES else ""


def _as_lists(table: Any) -> Any:
    return table.tolist() if isinstance(table, np.ndarray) else list(table)


def _setting(request: SimulationRequest) -> str:
    runs, budget = getattr(request, "runs", 1), getattr(request, "budget", None)
    horizon = request.times[-1] if isinstance(request, SamplesRequest) else request.horizon
    parts = [f"{counted(runs, 'run')} to T = {horizon:.15g}"]
    parts += [f"{len(request.times):,} grid times"] if isinstance(request, SamplesRequest) else []
    parts += [] if budget is None else [f"budget {budget}"]
    parts += [f"simulator's seed {request.seed}"] if hasattr(request, "seed") else []
    return ", ".join(parts)
