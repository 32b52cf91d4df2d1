"""The suite's own promises: its size, its seeds and the messages that it sends."""

import json
import math
from fractions import Fraction

import jsonschema
import libsbml
import msgspec
import numpy as np
import pytest

import ssaref
from ssaref.conformance.cases.experiments import MOST_RUNS
from ssaref.conformance.cases.planning import seed_stream, suite_cases, with_seeds
from ssaref.conformance.cases.probes import PROBES
from ssaref.protocol.export import model_message
from ssaref.protocol.messages import HelloReply, SamplesRequest
from ssaref.protocol.schemas import schema_files
from tests.support import ROOT, build

SCHEMAS = ROOT / "spec" / "schemas"


def cases(effort, *modes):
    hello = HelloReply(modes=list(modes), budget=True, interventions=True)
    return list(suite_cases(hello, effort))


@pytest.mark.parametrize(
    ("effort", "modes", "most"),
    [
        ("quick", ["samples"], 4e6),
        ("quick", ["events", "replay"], 4e6),
        ("quick", ["samples", "events", "replay"], 4e6),
        ("standard", ["samples"], 2e7),
        ("standard", ["events"], 4e6),
        ("deep", ["samples", "events", "replay"], 2e8),
    ],
)
def test_each_effort_keeps_to_its_events(effort, modes, most):
    assert sum(case.events for case in cases(effort, *modes)) < 0.98 * most


def test_every_effort_has_every_case():
    quick, deep = ([case.id for case in cases(e, "samples", "events")] for e in ("quick", "deep"))
    assert [name for name in deep if name not in quick and "generated" not in name] == [
        f"samples/{name}" for name in ("creeping-rate", "creeping-wait", "70000-species")
    ]
    assert set(quick) < set(deep)
    assert len(set(quick)) == len(quick)


def test_seeds_are_in_range_and_far_apart():
    """[KIT-7]"""
    planned = with_seeds(cases("deep", "samples", "events", "replay"), seed_stream(5))
    everything = [each for case in planned for each in (case, *case.substitutes) if each.task]
    assert all(len(case.seeds) == case.task.seed_count(case.model) for case in everything)
    seeds = np.sort([seed for case in everything for seed in case.seeds])
    assert seeds[0] >= 1
    assert seeds[-1] + MOST_RUNS < 2**31
    assert np.diff(seeds).min() > MOST_RUNS


@pytest.mark.parametrize("probe", PROBES, ids=lambda probe: probe.name)
def test_a_probe_says_the_same_in_every_form(probe):
    """The formula, the constant and the SBML agree, and stay within binary64. [KIT-3]"""
    model, message = probe.model, model_message(probe.model)
    path = ssaref.simulate(model, probe.horizon, seed=1, budget=20)
    from_sbml = ssaref.loads(message.sbml)
    for state in {model.initial, path.final_state}:
        exact = [float(rate) for rate in model.propensities(state)]
        assert list(map(float, from_sbml.propensities(state))) == pytest.approx(exact, 1e-15, 0)
        names = dict(zip(message.species, map(float, state), strict=True))
        for channel, rate in zip(message.channels, exact, strict=True):
            assert eval(channel.propensity, names) == pytest.approx(rate, 1e-14, 0)
            if channel.constant is not None:
                ways = math.prod(map(math.comb, state, channel.reactants))
                assert channel.constant * ways == pytest.approx(rate, 1e-14, 0)
        assert max(state) < 2**53
    for event in path.events:
        assert sum(model.propensities(event.state)) * Fraction(float(event.time)) < 2**40


def test_exported_sbml_is_valid_and_keeps_every_operator():
    formula = (
        "piecewise(exp(-X/3) + log2(X + 1), X < 2, abs(floor(X/2) - ceil(lambda/3)) + sqrt(X))"
    )
    model = build({"X": 1, "lambda": 5, "k1": 1}, ("-> X", formula), ("2 X + k1 -> lambda", 0.1))
    message = model_message(model)
    document = libsbml.readSBMLFromString(message.sbml)
    document.checkConsistency()
    assert document.getNumErrors(libsbml.LIBSBML_SEV_ERROR) == 0
    assert message.species == ["X", "species2", "k1"]
    assert message.channels[0].propensity is None
    for state in ((1, 5, 1), (7, 2, 3)):
        assert ssaref.loads(message.sbml).propensities(state) == model.propensities(state)


def test_the_committed_schemas_are_current():
    """Regenerate them with: python -m ssaref.protocol.schemas spec/schemas"""
    committed = {path.name: path.read_text(encoding="utf-8") for path in SCHEMAS.iterdir()}
    assert committed == schema_files()


@pytest.mark.parametrize(
    ("name", "message", "is_valid"),
    [
        ("request", {"op": "hello", "protocol": 1}, True),
        ("request", SamplesRequest(model_message(PROBES[0].model), [0, 1], 5, 7), True),
        ("request", {"op": "samples"}, False),
        ("hello-reply", {"name": "mine", "modes": ["samples"], "new": 1}, True),
        ("events-reply", {"paths": [{"status": None, "events": [[0.2, None, [3.0]]]}]}, True),
        ("events-reply", {"paths": [{"status": "done", "events": []}]}, False),
        ("samples-reply", {"unsupported": "why"}, True),
        ("samples-reply", {}, False),
    ],
)
def test_the_schemas_describe_the_messages(name, message, is_valid):
    schema = json.loads((SCHEMAS / f"{name}.schema.json").read_text(encoding="utf-8"))
    document = msgspec.json.decode(msgspec.json.encode(message))
    assert jsonschema.Draft202012Validator(schema).is_valid(document) == is_valid
