"""A fixed sample of published models, against RoadRunner. tests/benchmarks/biomodels.py has all."""

from importlib.util import find_spec

import pytest

from tests.conversion import corpus
from tests.support import outside, require

# Among them are events, rules, units, net rates and divisors that are 0.
SAMPLE = ("0001", "0003", "0005", "0017", "0071")


@pytest.fixture(scope="module")
def texts():
    found = {}
    for name, text in corpus.published(outside("biomodels.tar.xz")):
        found[name[-4:]] = text
        if found.keys() >= set(SAMPLE):
            break
    return found


@pytest.mark.parametrize(
    "number",
    [SAMPLE[1], *(pytest.param(n, marks=pytest.mark.thorough) for n in SAMPLE if n != SAMPLE[1])],
)
def test_a_conversion_runs_and_has_the_published_ode_as_its_limit(texts, number, tmp_path):
    (file := tmp_path / "model.xml").write_text(texts[number], encoding="utf-8")
    conversion = corpus.converted(file)
    assert corpus.events_run(conversion.model) == corpus.EVENTS
    require(find_spec("roadrunner") and find_spec("COPASI"), "RoadRunner or COPASI is missing")
    expected = corpus.ode_answers(texts[number])
    assert corpus.limit_verdict(file, expected) == "agree"
    assert corpus.path_verdict(file, conversion, expected) == "agree"
    assert corpus.copasi_verdict(conversion) == "loads"
    doubled = {
        "rates": {name: 2 * rate for name, rate in expected["rates"].items()},
        "path": {name: [2 * x for x in path] for name, path in expected["path"].items()},
    }
    assert corpus.limit_verdict(file, doubled).startswith("DISAGREE")
    assert corpus.path_verdict(file, conversion, doubled).startswith("DIFFER")
