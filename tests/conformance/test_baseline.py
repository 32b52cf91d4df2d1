"""A baseline: known faults pass under any seed, and hide no new one."""

from dataclasses import replace
from functools import cache, partial
from xml.etree import ElementTree

import msgspec
import pytest
from msgspec import structs

import ssaref
from ssaref.conformance.baseline import Baseline
from ssaref.conformance.results import Boundary, CaseResult, Finding, Report, Simulator
from ssaref.conformance.stored import load_report
from ssaref.report.junit import junit_xml
from tests.catalogue import mistakes, running
from tests.catalogue.faults import FAULTS
from tests.catalogue.quirks import Quirk
from tests.catalogue.simulator import Design
from tests.conformance.simulators import direct
from tests.conformance.test_ways_in import run_pytest
from tests.support import ROOT, command

RELEASED = ROOT / "tests/releases/0.1.0/check.json"
CASES = ["decay", "dimer", "division", "generated-1"]
LOST_HALF = FAULTS["lost-half"].design
FAST = Design(Quirk.CLOCK, 2)


def check(design, **options):
    return running.check(design, ["samples"], **{"effort": "quick", "cases": CASES} | options)


earlier = cache(check)


def new_clauses(report):
    return [finding.clause for finding in report.findings if not finding.is_known]


def save(report, path):
    path.write_bytes(msgspec.json.encode(report))
    return path


@pytest.mark.parametrize(
    "seed", [2, *(pytest.param(n, marks=pytest.mark.thorough) for n in (3, 4))]
)
@pytest.mark.thorough
def test_a_known_fault_passes_under_another_seed(seed):
    report = check(LOST_HALF, seed=seed, baseline=earlier(LOST_HALF))
    assert (report.verdict, report.exit_status, report.gone) == ("fails", 0, [])
    assert "0 new, 1 known, 0 gone" in repr(report)
    suite = ElementTree.fromstring(junit_xml(report))[0]
    assert suite.get("failures") == suite.get("errors") == "0"
    assert suite.find(".//skipped").get("message").startswith("known: ")


def test_a_second_fault_on_a_case_that_passed_is_new():
    division = FAULTS["integer-division"].design.rate

    def rate(channel, *rest):
        return (division if channel.constant is None else LOST_HALF.rate)(channel, *rest)

    report = check(Design(rate=rate), seed=2, baseline=earlier(LOST_HALF))
    assert (report.exit_status, new_clauses(report), len(report.findings)) == (1, ["IN-8"], 2)
    assert "IN-8" in ElementTree.fromstring(junit_xml(report)).find(".//failure").get("message")


@pytest.mark.thorough
def test_a_second_fault_on_cases_that_already_failed_is_new():
    assert "samples/dimer" in earlier(FAST).findings[0].cases
    report = check(replace(FAST, rate=LOST_HALF.rate), seed=2, baseline=earlier(FAST))
    assert (report.exit_status, new_clauses(report)) == (1, ["IN-9"])


@pytest.mark.thorough
def test_a_crash_is_not_taken_for_a_known_wrong_answer():
    design = replace(FAST, on_absorption=mistakes.crash)
    report = check(design, baseline=earlier(FAST))
    assert report.exit_status == 1
    assert any("crashes" in each.title and not each.is_known for each in report.findings)


def test_a_fault_is_gone_only_if_its_cases_ran_and_passed():
    fixed = check(Design(), seed=2, baseline=earlier(LOST_HALF))
    assert (fixed.exit_status, fixed.gone) == (0, earlier(LOST_HALF).findings)
    unseen = check(LOST_HALF, cases="decay", baseline=earlier(LOST_HALF))
    assert (unseen.gone, unseen.unsettled) == ([], earlier(LOST_HALF).findings)
    assert "Not tested again" in repr(unseen)


@pytest.mark.thorough
def test_a_released_result_is_matched_through_its_cases():
    design = FAULTS["guessed-mass-action"].design
    report = check(design, cases=["literal-products", "absorbed"], seed=2, baseline=RELEASED)
    assert (report.verdict, report.exit_status) == ("fails", 0)
    assert check(LOST_HALF, cases="dimer", baseline=RELEASED).exit_status == 1


def made_up(p_values, boundary=None, seed=1, problems=()):
    """A result with one finding, on the cases that have a p-value. The others passed."""
    cases = [
        CaseResult(
            id=f"samples/{name}",
            mode="samples",
            title="",
            clauses=[],
            outcome="passed" if p_value is None else "failed",
            p_value=p_value,
        )
        for name, p_value in p_values.items()
    ]
    first, *others = (case.id for case in cases if case.outcome == "failed")
    texts = dict.fromkeys(("summary", "expected", "observed", "likely_cause", "model"), "")
    finding = Finding(
        severity="fault", clause="IN-3", case=first, other_cases=others, boundary=boundary, **texts
    )
    return Report(
        verdict="fails",
        findings=[finding],
        simulator=Simulator("made up"),
        versions={},
        seed=seed,
        alpha=1e-6,
        cases=cases,
        problems=list(problems),
    )


OLD = made_up({"a": 1e-20, "b": None}, Boundary("rate", 1e-9, 1e-10))


@pytest.mark.parametrize(
    ("report", "status"),
    [
        (made_up({"a": None, "b": 1e-12}, seed=2), 0),
        (made_up({"a": 1e-20, "b": 1e-200}, seed=2), 1),
        (made_up({"a": 1e-200, "b": None}, seed=2), 1),
        (made_up({"a": 1e-20, "b": 0.0}, seed=2), 0),
        (made_up({"a": 1e-20, "b": 0.0}), 1),
        (made_up({"a": 1e-20}, Boundary("rate", 1e-8, 1e-9)), 0),
        (made_up({"a": 1e-20}, Boundary("rate", 1e-14, 1e-15)), 0),
        (made_up({"a": 1e-20}, Boundary("rate", 1e-4, 1e-5)), 1),
        (made_up({"a": 1e-20, "b": None}, problems=["samples/b: it hung"]), 3),
        (made_up({"a": 1e-20}, problems=["the check was ended"]), 3),
    ],
)
def test_chance_is_told_from_a_change_for_the_worse(report, status):
    assert Baseline(OLD, "old").compare(report).exit_status == status


def test_a_new_fault_is_not_known_just_because_an_old_case_was_put_down_to_it():
    report = made_up({"untried": 1e-90, "a": 1e-20}, seed=2)
    words = {"clause": "IN-10", "summary": "Counts wrap: X", "is_diagnosed": True}
    report.findings[0] = structs.replace(report.findings[0], **words)
    assert Baseline(OLD, "old").compare(report).exit_status == 1


def test_no_verdict_stays_no_verdict():
    report = structs.replace(OLD, verdict="inconclusive", findings=[])
    assert Baseline(OLD, "old").compare(report).exit_status == 3


@pytest.mark.parametrize(
    ("name", "cause"),
    [("missing.json", "cannot be read"), ("law.json", "not a result"), ("audit.json", "an audit")],
)
def test_a_wrong_file_is_refused_before_the_simulator_starts(name, cause):
    with pytest.raises(ssaref.InputError, match=f"{name}: .*{cause}"):
        ssaref.check(["no-such-program"], baseline=RELEASED.with_name(name))


def test_report_prints_the_difference(tmp_path):
    old = save(earlier(LOST_HALF), tmp_path / "old.json")
    new = save(earlier(Design()), tmp_path / "new.json")
    done = command("report", old, new, "--html", tmp_path / "page.html")
    assert done.returncode == 0
    assert "failed → passed: samples/dimer" in done.stdout
    assert "0 new, 0 known, 1 gone" in done.stdout
    assert "0 new, 0 known, 1 gone" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_a_compared_result_is_stored_whole(tmp_path):
    report = Baseline(earlier(LOST_HALF), "old").compare(earlier(FAST))
    assert report.exit_status == 1
    assert load_report(save(report, tmp_path / "new.json")) == report


@pytest.mark.thorough
def test_pytest_expects_known_failures_only(tmp_path):
    old = ssaref.check(partial(direct, speed=2), effort="quick", cases="decay")
    save(old, tmp_path / "old.json")
    tests = "ssaref.conformance_tests(functools.partial(direct, speed=2), effort='quick', seed=2"
    source = (
        f"test_known = {tests}, cases='decay', baseline='old.json')\n"
        f"test_new = {tests}, cases='decay', baseline={str(RELEASED)!r})"
    )
    assert "1 failed, 1 xfailed" in run_pytest(tmp_path, source).stdout
