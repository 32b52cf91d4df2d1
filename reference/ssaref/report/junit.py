"""Results as JUnit XML, which CI systems show as a list of tests."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ssaref.conformance.results import EXIT_STATUS, CaseResult, Finding, Report
from ssaref.report.verdict_parts import (
    VERDICTS,
    bound_text,
    boundary_text,
    case_findings,
    run_record,
    visible,
)

_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def junit_xml(*reports: Report) -> str:
    """A suite for each report, with a test for each case."""
    root = Element("testsuites", name="ssaref")
    for report in reports:
        _add_suite(root, report)
    for parent in (root, *root):
        for attribute, tag in _COUNTED.items():
            parent.set(attribute, str(len(parent.findall(f".//{tag}"))))
    del root.attrib["skipped"]  # Jenkins's schema allows it only on a suite.
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _add(parent: Element, tag: str, text: str = "", /, **attributes: str) -> Element:
    """ElementTree escapes markup, but would write the control characters that XML forbids."""
    element = SubElement(parent, tag, {key: visible(value) for key, value in attributes.items()})
    element.text = visible(text)
    return element


def _add_suite(root: Element, report: Report) -> None:
    name = report.simulator.name
    suite = _add(root, "testsuite", name=name)
    record = {"verdict": report.verdict, "status": report.status, **run_record(report)}
    properties = _add(suite, "properties")
    for key, value in record.items():
        _add(properties, "property", name=key, value=value)
    findings = case_findings(report)
    for case in report.cases:
        test = _add(suite, "testcase", classname=f"{name}.{case.mode}", name=case.id)
        if case.seconds is not None:
            test.set("time", f"{case.seconds:.3f}")
        _add_outcome(test, findings.pop(case.id, {}).values(), report, case)
    suite.set("time", f"{sum(case.seconds or 0 for case in report.cases):.3f}")
    for case_id, unlisted in findings.items():
        test = _add(suite, "testcase", classname=name, name=case_id)
        _add_outcome(test, unlisted.values(), report)
    # Cases that all passed or were skipped must not hide a failed or missing verdict.
    if report.exit_status == EXIT_STATUS["inconclusive"] or report.status == "interrupted":
        test = _add(suite, "testcase", classname=name, name="verdict")
        message = "Interrupted" if report.status == "interrupted" else VERDICTS["inconclusive"]
        _add(test, "error", "\n".join(report.problems), message=message, type="inconclusive")
    elif report.exit_status == EXIT_STATUS["fails"] and suite.find(".//failure") is None:
        test = _add(suite, "testcase", classname=name, name="verdict")
        _add(test, "failure", message=VERDICTS["fails"], type="fault")


def _add_outcome(
    test: Element, findings: Iterable[Finding], report: Report, case: CaseResult | None = None
) -> None:
    findings = sorted(findings, key=lambda finding: finding.severity != "fault")
    text = "\n\n".join(map(_finding_text, findings))
    if case and case.restated:
        text = f"Restated: {case.restated}\n\n{text}".strip()
    outcome, detail = (case.outcome, case.detail) if case else ("passed", "")
    kinds = {outcome, *(finding.severity for finding in findings)}
    is_fault = bool(kinds & {"failed", "fault"})
    is_failure = is_fault or (report.strict and "convention" in kinds)
    message = "; ".join(f"{found.clause}: {found.summary}" for found in findings) or detail
    is_new = report.baseline and not all(finding.is_known for finding in findings)
    if is_failure and report.baseline and findings and not is_new:
        _add(test, "skipped", text, message=f"known: {message}")
    elif is_failure or is_new:
        _add(test, "failure", text, message=message, type="fault" if is_fault else "convention")
    else:
        # A broken case that the baseline has too does not spoil the exit status either.
        if outcome == "broken" and report.exit_status != EXIT_STATUS["conforms"]:
            _add(test, "error", detail, message=detail, type="broken")
        elif outcome in ("broken", "unsupported", "skipped"):
            _add(test, "skipped", message=f"{outcome}: {detail}")
        if text:
            _add(test, "system-out", text)
    if case and case.warnings:
        _add(test, "system-err", "\n".join(case.warnings))


def _finding_text(finding: Finding) -> str:
    lines = {
        f"{finding.clause} ({finding.severity})": finding.summary,
        "Case": ", ".join(filter(None, (finding.case, finding.setting))),
        "Expected": finding.expected,
        "Observed": finding.observed,
        "p-value": "" if finding.p_value is None else f"at most {bound_text(finding.p_value)}",
        "Diagnosis": " ".join(finding.details),
        "Boundary": finding.boundary and boundary_text(finding.boundary),
        "Likely cause": finding.likely_cause,
        "Repeat with": finding.command,
    }
    return "\n".join(f"{label}: {value}" for label, value in lines.items() if value)
