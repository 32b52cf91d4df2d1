"""A check's or an audit's report as text for a terminal."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from textwrap import TextWrapper, indent, shorten

from ssaref.conformance.results import Finding, Report, Sensitivity
from ssaref.core.exact.rationals import rounded_text
from ssaref.formats.wording import abridged
from ssaref.report.text import printable
from ssaref.report.verdict_parts import (
    VERDICTS,
    baseline_groups,
    baseline_text,
    bound_text,
    boundary_text,
    coverage_text,
    found_right_text,
    grouped_warnings,
)

_WIDTH = 100
_LONG_FRACTION = re.compile(r"(?<![\w.])\d{1,400}/\d{20,400}(?![\w.])")  # such as ln 2, to 256 bits
_MOST_MODEL_LINES = 14
_MOST_CASES_NAMED = 4
_MOST_WARNINGS = 3


def verdict_text(report: Report) -> str:
    return printable("\n".join(_lines(report)))


def _lines(report: Report) -> Iterator[str]:
    name = _one_line(f"{report.simulator.name} {report.simulator.version}")
    headline = f"{VERDICTS[report.verdict].upper()}: {name}"
    if gap := coverage_text(report):
        headline += f" ({_one_line(gap)})"
    yield headline if report.status == "complete" else f"{headline} (interrupted)"
    if right := found_right_text(report):
        yield _hanging("", right)
    yield from section("The verdict holds with these options", report.simulator.options)
    for finding in report.findings:
        yield f"\n{finding_text(finding)}"
    yield from section("Problems", report.problems)
    yield from section("Rules out", [line for e in report.rules_out if (line := _rules_out(e))])
    if report.verdict == "conforms":
        yield from section("Not tested", report.not_tested)
    warnings = list(grouped_warnings(report.cases))
    more = ["more are in the --json and --html reports"] * (len(warnings) > _MOST_WARNINGS)
    yield from section("The simulator's warnings", warnings[:_MOST_WARNINGS] + more)
    outcomes = Counter(case.outcome for case in report.cases)
    tally = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common())
    if restated := sum(bool(case.restated) for case in report.cases):
        tally += f"; {restated} in a restated form"
    effort = f"effort {report.effort}, " if report.effort else ""
    yield f"\nCases: {tally or 'none'}. Settings: {effort}seed {report.seed}, α = {report.alpha:g}."
    if report.baseline:
        yield f"\n{baseline_text(report)}"
    for title, entries in baseline_groups(report).items():
        yield from section(title, entries)


def case_list_text(report: Report) -> str:
    """A line for each case: its id, about how many events it asks for, and its title."""
    width = max((len(case.id) for case in report.cases), default=0)
    lines = (f"{case.id:<{width}}  {case.events:>10,}  {case.title}" for case in report.cases)
    return printable("\n".join(lines))


def finding_text(finding: Finding) -> str:
    # The stored format has one field for both of these.
    title, _, subject = finding.summary.partition(": ")
    others = finding.other_cases
    named = ", ".join(others[:_MOST_CASES_NAMED]) + ", ..." * (len(others) > _MOST_CASES_NAMED)
    rows = {
        "Measured": subject,
        "Expected": finding.expected,
        "Observed": finding.observed
        + ("" if finding.p_value is None else f"; p ≤ {bound_text(finding.p_value)}"),
        "Diagnosis": " ".join(finding.details),
        "Boundary": finding.boundary and boundary_text(finding.boundary),
        "Likely cause": finding.likely_cause,
        "Case": ": ".join(filter(None, (finding.case, finding.setting))),
        "Also seen in": others and f"{len(others)} more: {named}",
    }
    lines = [
        f"{finding.severity.capitalize()} [{finding.clause}] {title}"
        + " (known)" * finding.is_known
    ]
    lines += [_hanging(f"  {label:<13} ", text) for label, text in rows.items() if text]
    lines.append(f"  {'Model':<13} " + indent(_model_summary(finding.model), " " * 16).lstrip())
    lines += [f"  {'Repeat':<13} {finding.command}"] if finding.command else []
    return "\n".join(lines)


def _model_summary(toml: str) -> str:
    """A line for the start, each channel and each intervention. Other reports have the file."""
    document = tomllib.loads(toml)
    start = _assignments(document["species"] | document.get("parameters", {}))
    lines = [shorten(start, _WIDTH - 16, placeholder=" ...")]
    for channel in document.get("channels", []):
        kind = "constant" if "constant" in channel else "propensity"
        rate = _LONG_FRACTION.sub(lambda long: rounded_text(Fraction(long[0])), str(channel[kind]))
        lines.append(f"{channel['reaction']}   {kind} {rate}")
    if len(lines) > _MOST_MODEL_LINES:
        lines[_MOST_MODEL_LINES - 1 :] = [f"... {len(lines) - 1} channels in all"]
    interventions = document.get("interventions", [])
    for number, entry in enumerate(interventions[:_MOST_MODEL_LINES], start=1):
        new = _assignments(entry.pop("set")) or "nothing"
        keys = (
            f"{key} {str(value).lower() if isinstance(value, bool) else value}"
            for key, value in entry.items()
            if key != "name"
        )
        lines.append(f"intervention {number}: {', '.join(keys)}: set {new}")
    if len(interventions) > _MOST_MODEL_LINES:
        lines.append(f"... {len(interventions)} interventions in all")
    return "\n".join(lines)


def _assignments(values: dict[str, object]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in values.items())


def _rules_out(entry: Sensitivity) -> str:
    sizes = {"the clock": entry.clock, "one channel": entry.channel}
    parts = [f"{bound_text(size, 100)}% in {what}" for what, size in sizes.items() if size]
    uncovered = f". That figure leaves out {abridged(entry.uncovered, 6)}" * bool(entry.uncovered)
    return f"by {entry.mode}: an error of {', or of '.join(parts)}{uncovered}" if parts else ""


def section(title: str, entries: list[str]) -> Iterator[str]:
    if entries:
        yield f"\n{title}:"
        yield from (_hanging("  - ", entry) for entry in entries)


def _hanging(label: str, text: str) -> str:
    wrapper = TextWrapper(_WIDTH, label, " " * len(label), break_on_hyphens=False)
    return wrapper.fill(_one_line(text))


def _one_line(text: str) -> str:
    return " ".join(text.split())
