"""JUnit XML, read back with a parser."""

from xml.etree.ElementTree import fromstring

import pytest
from msgspec.structs import replace

from ssaref.report.junit import junit_xml
from tests.reports.samples import FAILING, MARKUP, PASSING, hostile_report


def outcomes(report):
    tests = fromstring(junit_xml(report).encode()).iter("testcase")
    marks = ("failure", "error", "skipped")
    return {t.get("name"): next((c.tag for c in t if c.tag in marks), "passed") for t in tests}


def test_each_case_is_a_test_with_its_outcome():
    assert outcomes(FAILING) == {
        "samples/decay": "passed",
        "samples/half": "failure",
        "samples/wide": "skipped",
        "events/half": "failure",
        "events/budget": "skipped",
        "events/stiff": "error",
        "replay/tie": "passed",
    }
    assert outcomes(PASSING) == {"samples/decay": "passed"}


def test_a_suite_has_its_totals_its_run_and_its_findings():
    (suite,) = fromstring(junit_xml(FAILING))
    assert [suite.get(key) for key in ("tests", "failures", "errors", "skipped")] == list("7212")
    record = {one.get("name"): one.get("value") for one in suite.iter("property")}
    assert (record["seed"], record["alpha"], record["ssaref version"]) == ("7", "0.001", "0.1.0")
    failure = suite.find("testcase[@name='events/half']/failure")
    assert failure.get("message") == "IN-8: A division in a rate is truncated"
    assert "at most 1.3e-200" in failure.text


def test_a_convention_fails_only_when_strict():
    assert outcomes(replace(FAILING, strict=True))["replay/tie"] == "failure"
    assert "An event at exactly T is applied" in junit_xml(FAILING)


@pytest.mark.parametrize("cases", [[], PASSING.cases, FAILING.cases[2:3]])
@pytest.mark.parametrize(("verdict", "mark"), [("inconclusive", "error"), ("fails", "failure")])
def test_a_run_that_did_not_pass_is_never_green(cases, verdict, mark):
    assert outcomes(replace(PASSING, verdict=verdict, cases=cases))["verdict"] == mark


def test_an_interrupted_run_is_never_green():
    assert outcomes(replace(PASSING, status="interrupted"))["verdict"] == "error"


def test_a_finding_without_a_listed_case_still_fails():
    assert outcomes(replace(FAILING, cases=[]))["samples/half"] == "failure"


def test_whatever_a_simulator_says_stays_text():
    root = fromstring(junit_xml(hostile_report()).encode())
    assert root[0].get("name").startswith(f"example{MARKUP}\\x00\\x1b[31m\\u202e\\ud800\\uffff")
    assert root.find(".//script") is None
