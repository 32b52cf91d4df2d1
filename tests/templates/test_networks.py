"""The writer of .net files, and BioNetGen's own program on what it writes."""

import re
import shlex

import pytest

import ssaref
from ssaref.adapters.bionetgen_programs import bionetgen_file
from ssaref.formats.models.net_writer import net_text
from tests.adapters.talking import adapter
from tests.conformance.simulators import outcomes
from tests.support import ROOT, build, no_shrinking


def test_a_constant_holds_the_statistical_factor():
    """[IN-9]"""
    text = net_text(build({"A": 5, "B": 4}, ("2 A + 3 B -> A", 6), ("-> 2 B", 7)))
    assert "1 _rate1 0.5\n    2 _rate2 7\n" in text
    assert "1 1,1,2,2,2 1 _rate1\n    2 0 2,2 _rate2\n" in text


def test_a_species_is_not_named_as_a_function():
    text = net_text(build({"A": 5, "sum": 4}, ("-> A", "sum / 2")))
    assert "_rate1() (S2/2)" in text


@pytest.mark.parametrize(
    ("channel", "cause"),
    [
        (("-> A", "floor(A / 2)"), "uses floor"),
        (("5 A ->", "A"), "consumes more than 4"),
        (("200 A ->", 1), "outside the range"),
        (("-> 1000000 A", 1), "molecules on a side"),
    ],
)
def test_what_cannot_be_exact_is_refused(channel, cause):
    with pytest.raises(ssaref.LimitError, match=cause):
        net_text(build({"A": 200}, channel))


def test_run_network_is_checked_with_the_line_in_the_readme():
    """[IN-8] [IN-9]"""
    adapter("bionetgen")
    program = shlex.quote(str(bionetgen_file("bin/run_network")))
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    template = program + re.search("--template 'run_network(.*)'", readme)[1]
    sound = ["high-orders", "literal-products", "powers", "min-max"]
    with no_shrinking():
        cases = [*sound, "large-rates", "huge-counts"]
        report = ssaref.check(template=template, effort="quick", cases=cases)
    assert report.verdict == "fails"
    assert outcomes(report) == {f"samples/{name}": "passed" for name in sound} | {
        "samples/large-rates": "failed",
        "samples/huge-counts": "unsupported",
    }
