"""A report in Python and in a notebook, with its times and the simulator's options."""

from xml.etree.ElementTree import fromstring

import msgspec
from msgspec.structs import replace

import ssaref
from ssaref.conformance.results import Simulator
from ssaref.report.junit import junit_xml
from ssaref.report.pages import report_page
from ssaref.report.verdict_text import verdict_text
from tests.conformance.simulators import on_grid
from tests.reports.samples import FAILING, PASSING, hostile_report
from tests.support import model_of


def test_a_report_prints_as_its_text():
    assert str(FAILING) == repr(FAILING) == verdict_text(FAILING)


def test_a_notebook_gets_the_page_in_a_frame():
    report = hostile_report()
    frame = fromstring(report._repr_html_().replace(" sandbox ", ' sandbox="" ', 1))
    assert (frame.tag, len(frame), frame.get("sandbox")) == ("iframe", 0, "")
    page = frame.get("srcdoc").replace('<base href="about:srcdoc">', "")
    assert page.split() == report_page(report).split()


def test_a_case_has_a_time_that_equality_ignores():
    report = ssaref.check(on_grid, effort="quick", cases=["decay"])
    [case] = report.cases
    assert case.seconds is not None
    slower = replace(report, cases=[replace(case, seconds=61.25)])
    assert slower == report
    assert not slower.cases[0] != case  # noqa: SIM202
    assert replace(report, cases=[replace(case, events=1)]) != report
    [suite] = fromstring(junit_xml(slower))
    assert suite.get("time") == suite.find("testcase").get("time") == "61.250"


def test_the_simulators_options_are_in_every_form():
    report = replace(PASSING, simulator=Simulator("mine", options=["type = stochastic"]))
    for text in (str(report), report_page(report), junit_xml(report), msgspec.json.encode(report)):
        assert "type = stochastic" in str(text)


def test_a_finding_shows_the_parameters_and_interventions_of_its_model(tmp_path):
    model = model_of(
        'when = "X > 1"; persistent = false; set = {k = 0}', channels=[("-> X", "k")], k=2
    )
    (log := tmp_path / "log.csv").write_text("time,X\n0,0\n0.25,7\n")
    text = str(ssaref.audit(model, events=log, horizon=1))
    assert "X = 0, k = 2\n" in text
    assert "intervention 1: when X > 1, persistent false: set k = 0\n" in text
