"""From symptoms to findings, and from findings to a verdict. `check` and `audit` share this."""

import platform
from importlib.metadata import version

from ssaref import __version__
from ssaref.conformance.results import CaseResult, Finding, Verdict
from ssaref.conformance.symptoms import Symptom
from ssaref.core.errors import InputError
from ssaref.core.model import Model
from ssaref.formats.models.toml_writer import toml_text

DEFAULT_ALPHA = 1e-6
DEFAULT_SEED = 1
_LEAST_ALPHA = 1e-100


def false_alarm_rate(alpha: float) -> float:
    if not isinstance(alpha, int | float) or not _LEAST_ALPHA <= alpha < 1:
        raise InputError(f"alpha must be at least {_LEAST_ALPHA} and below 1, not {alpha!r}")
    return float(alpha)


def finding(symptom: Symptom, case: str, model: Model, setting: str, command: str) -> Finding:
    cause = symptom.cause
    return Finding(
        severity=symptom.severity,
        clause=cause.clause,
        summary=f"{cause.title}: {symptom.subject}",
        expected=symptom.expected,
        observed=symptom.observed,
        likely_cause=cause.likely,
        case=case,
        model=toml_text(symptom.model or model),
        setting=setting,
        # Too small a bound to hold in a double is still bounded by this.
        p_value=None if symptom.p_value is None else max(symptom.p_value, 1e-300),
        command=command,
        chart=symptom.chart,
    )


def decide(
    findings: list[Finding], cases: list[CaseResult], problems: list[str], strict: bool
) -> tuple[Verdict, list[str]]:
    """The verdict, with the problems that stand in the way of a pass.
    [implements KIT-1, KIT-2, KIT-5]"""
    if not problems and not any(
        case.events and case.outcome in ("passed", "convention", "failed") for case in cases
    ):
        problems = ["nothing could be tested: no case with events in it was answered"]
        reasons = dict.fromkeys(case.detail for case in cases if case.outcome == "unsupported")
        problems += [f"declined: {reason}" for reason in list(reasons)[:3]]
    if any(strict or entry.severity == "fault" for entry in findings):
        return "fails", problems
    return "inconclusive" if problems else "conforms", problems


def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "scipy", "mpmath")}
    return {"ssaref": __version__, "python": platform.python_version(), **libraries}
