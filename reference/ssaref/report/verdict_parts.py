"""The parts of a report that its text, its page and its JUnit XML share."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import ROUND_CEILING, Context, Decimal
from textwrap import shorten

from ssaref.conformance.results import Boundary, CaseResult, Finding, Outcome, Report
from ssaref.core.exact.rationals import decimal_text
from ssaref.report.text import printable

VERDICTS = {"conforms": "Conforms", "fails": "Does not conform", "inconclusive": "No verdict"}


@dataclass
class ClauseTally:
    """For one clause: the findings that name it, by number, and the outcomes of its cases."""

    findings: dict[int, Finding] = field(default_factory=dict)
    outcomes: Counter[Outcome] = field(default_factory=Counter)

    @property
    def standing(self) -> str:
        """Only a finding counts against a clause, and only a passed case counts for it."""
        if self.findings:
            is_fault = any(finding.severity == "fault" for finding in self.findings.values())
            return "fault" if is_fault else "convention"
        if self.outcomes["passed"]:
            return "partial" if self.outcomes["failed"] or self.outcomes["broken"] else "passed"
        return "unknown" if self.outcomes else "untested"


def clause_tallies(report: Report) -> dict[str, ClauseTally]:
    """The tally for each clause that the report mentions."""
    clauses: defaultdict[str, ClauseTally] = defaultdict(ClauseTally)
    for number, finding in enumerate(report.findings, start=1):
        clauses[finding.clause].findings[number] = finding
    for case in report.cases:
        for clause in case.clauses:
            clauses[clause].outcomes[case.outcome] += 1
    return dict(clauses)


def case_findings(report: Report) -> dict[str, dict[int, Finding]]:
    """The findings that each case shows, by their numbers."""
    cases: defaultdict[str, dict[int, Finding]] = defaultdict(dict)
    for number, finding in enumerate(report.findings, start=1):
        for case in finding.cases:
            cases[case][number] = finding
    return dict(cases)


def baseline_text(report: Report) -> str:
    """How many findings are new, known and gone, or nothing if there is no baseline."""
    known = sum(finding.is_known for finding in report.findings)
    counts = f"{len(report.findings) - known} new, {known} known, {len(report.gone)} gone"
    return f"Findings against {report.baseline}: {counts}." if report.baseline else ""


def baseline_groups(report: Report) -> dict[str, list[str]]:
    """A line for each finding of a report or its baseline, under the headings that have any."""
    findings = report.findings if report.baseline else []
    failed = {case.id for case in report.cases if case.outcome == "failed"}
    groups = {
        "New": [each for each in findings if not each.is_known],
        "Known": [each for each in findings if each.is_known],
        "Gone": report.gone,
        "Not seen, but its cases still fail": [
            each for each in report.unsettled if failed.intersection(each.cases)
        ],
        "Not tested again in full": [
            each for each in report.unsettled if failed.isdisjoint(each.cases)
        ],
    }
    lines = {title: list(map(_finding_line, group)) for title, group in groups.items()}
    lines["New problems"] = report.new_problems
    return {title: entries for title, entries in lines.items() if entries}


def _finding_line(finding: Finding) -> str:
    line = f"{finding.severity.capitalize()} [{finding.clause}] {finding.title} ({finding.case})"
    return line + f". Worse than before: {finding.worse}" * bool(finding.worse)


def grouped_warnings(cases: Iterable[CaseResult]) -> dict[str, list[str]]:
    """Each different warning, with the cases that gave it."""
    groups = defaultdict(list)
    for case in cases:
        for warning in dict.fromkeys(case.warnings):
            groups[warning].append(case.id)
    return dict(groups)


def run_record(report: Report) -> dict[str, str]:
    """The settings and versions that are needed to repeat a run, without any empty ones."""
    record = {
        "simulator": f"{report.simulator.name} {report.simulator.version}".strip(),
        "modes": ", ".join(report.simulator.modes),
        "options": "; ".join(report.simulator.options),
        "seed": str(report.seed),
        "alpha": repr(report.alpha),
        "effort": report.effort,
        "strict": "yes" if report.strict else "no",
        "baseline": report.baseline,
        **{f"{name} version": version for name, version in report.versions.items()},
        "command": report.command,
    }
    return {name: value for name, value in record.items() if value}


def bound_text(bound: float, scale: int = 1) -> str:
    """An upper bound times `scale`, rounded up to two digits so that it is still a bound."""
    context = Context(prec=2, rounding=ROUND_CEILING)
    # A bound of 0 has underflowed.
    return decimal_text(context.normalize(Decimal(repr(bound or 1e-300)) * scale))


def visible(text: str) -> str:
    """The text with only characters that HTML and XML allow. A script needs its tabs kept."""
    return "\t".join(map(printable, text.replace("\r\n", "\n").split("\t")))


_QUANTITIES = {
    "rate": "a rate of {}",
    "count": "a count of {}",
    "amount": "a change of {} in one event",
    "order": "order {}",
    "species": "{} species",
    "channels": "{} channels",
    "events": "{} events on a path",
    "horizon": "a horizon of {}",
}
_RANGES = {
    "rate": "initial total rates from {least} to {greatest}",
    "count": "initial counts up to {greatest}",
    "amount": "changes up to {greatest}",
    "order": "orders up to {greatest}",
    "species": "up to {greatest} species",
    "channels": "up to {greatest} channels",
    "events": "up to {greatest} events on a path",
    "horizon": "horizons from {least} to {greatest}",
}


def boundary_text(boundary: Boundary) -> str:
    words = _QUANTITIES.get(boundary.quantity, f"{boundary.quantity} {{}}")
    passes, fails = (words.replace("{}", _size(end)) for end in (boundary.passes, boundary.fails))
    return f"right at {passes}, wrong at {fails}"


def found_right_text(report: Report) -> str:
    """The range that the passed cases span, or nothing if no case passed."""
    spans = [
        _RANGES[entry.quantity].format(least=_size(entry.least), greatest=_size(entry.greatest))
        for entry in report.found_right
        if entry.quantity in _RANGES
        and (entry.greatest > 1 or entry.quantity in ("rate", "horizon"))
    ]
    is_faulty = any(each.severity == "fault" and not each.boundary for each in report.findings)
    opening = "Apart from the faults below, found right with" if is_faulty else "Found right with"
    return f"{opening} {', '.join(spans)}." if spans else ""


def _size(value: float) -> str:
    if 1 <= value < 1e7 and float(value).is_integer():
        return f"{value:,.0f}"
    return re.sub(r"e\+?(-?)0*", r"e\1", f"{value:.3g}")


def coverage_text(report: Report) -> str:
    """For a pass on under nine tenths of its cases: how little was tested, and the main reason."""
    left_out = [case for case in report.cases if case.outcome in ("unsupported", "skipped")]
    if report.verdict != "conforms" or 10 * len(left_out) <= len(report.cases):
        return ""
    [((outcome, detail), count)] = Counter((c.outcome, c.detail) for c in left_out).most_common(1)
    what = "declined" if outcome == "unsupported" else "not run"
    tested = f"only {len(report.cases) - len(left_out):,} of {len(report.cases):,} cases tested"
    return f"{tested}; {count:,} {what}" + f": {shorten(detail, 80)}" * bool(detail)
