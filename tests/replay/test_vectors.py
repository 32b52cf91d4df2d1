"""The published vectors, and those for a user's model."""

import json
import math
from fractions import Fraction
from pathlib import Path

import jsonschema
import msgspec
import pytest

import ssaref
from ssaref.conformance.cases.replay.vector_files import VectorSet
from ssaref.core.errors import IllPosedError, InputError
from tests.catalogue.correct import CONVENTIONS, ROUNDINGS
from tests.catalogue.interpreted import Direct
from tests.replay.test_own_models import AWKWARD, EVEN, INFECTION
from tests.support import ROOT, build, command

FOLDER = ROOT / "spec" / "vectors"
PUBLISHED = msgspec.json.decode((FOLDER / "vectors.json").read_bytes(), type=VectorSet)


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and path.name != "README.md")
    return {path.relative_to(folder): path.read_text(encoding="utf-8") for path in paths}


def reply_of(design, vectors, vector):
    model = vectors.models[vector.model]
    return design.build().replay(model, vector.horizon, vector.budget, vector.draws)


def agrees(reply, path, tolerance):
    return (
        reply["status"] == path.status
        and [event[1:] for event in reply["events"]] == [event[1:] for event in path.events]
        and all(
            math.isclose(seen[0], wanted[0], rel_tol=tolerance)
            for seen, wanted in zip(reply["events"], path.events, strict=True)
        )
    )


def test_the_published_files_are_current(tmp_path):
    ssaref.vectors(out=tmp_path)
    assert files_in(tmp_path) == files_in(FOLDER), "run: ssaref vectors --out spec/vectors"


def test_the_index_follows_its_schema():
    index, schema = (
        json.loads((FOLDER / name).read_bytes()) for name in ("vectors.json", "vectors.schema.json")
    )
    jsonschema.validate(index, schema)
    del index["vectors"][0]["expected"]
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(index, schema)


@pytest.mark.parametrize("vector", PUBLISHED.vectors, ids=lambda vector: vector.id)
def test_plain_binary64_gives_each_published_path_to_the_last_bit(vector):
    """The numbers are exact in binary64, so a simulator that shares no code must match them."""
    assert vector.decisive
    assert agrees(reply_of(Direct(), PUBLISHED, vector), vector.expected, 0)
    assert [tuple(map(Fraction, pair)) for pair in vector.exact.draws] == vector.draws
    assert f"### {vector.clause} " in (ROOT / "spec" / "direct-method.md").read_text("utf-8")


@pytest.mark.parametrize("model", [None, *AWKWARD.values()], ids=["published", *AWKWARD])
def test_the_files_give_the_expected_paths_and_decisive_ones_survive_rounding(model, tmp_path):
    vectors = ssaref.vectors(model, tmp_path)
    assert vectors.vectors
    for vector in vectors.vectors:
        path = ssaref.simulate(
            tmp_path / vector.model_file,
            vector.exact.horizon,
            draws=tmp_path / vector.draws_file,
            budget=vector.budget,
        )
        events = [(float(time), channel, list(state)) for time, channel, state in path.events]
        assert agrees({"events": events, "status": path.status}, vector.expected, 0)
        for name in ROUNDINGS.keys() - {"terse"} if vector.decisive else ():
            reply = reply_of(ROUNDINGS[name].design, vectors, vector)
            assert agrees(reply, vector.expected, vector.time_tolerance), (vector.id, name)


@pytest.mark.parametrize("model", [None, EVEN])
def test_the_listed_conventions_are_what_conventional_simulators_give(model):
    vectors = ssaref.vectors(model)
    for vector in (vector for vector in vectors.vectors if vector.decisive):
        seen = []
        for entry in CONVENTIONS.values():
            reply = reply_of(entry.design, vectors, vector)
            if not agrees(reply, vector.expected, 1e-14):
                [match] = [path for path in vector.conventions if agrees(reply, path, 1e-14)]
                assert (match.clause,) == entry.clauses
                seen.append(match)
        assert all(path in seen for path in vector.conventions), vector.id


def test_a_models_ties_are_exact_fractions():
    """At S = 4 and I = 1 the rates are 4/5 and 1, so the boundary is 4/9 and λ is 9/5."""
    named = {vector.id: vector for vector in ssaref.vectors(INFECTION).vectors}
    boundary, horizon = named["s01-on-boundary-1"], named["s01-at-horizon"]
    assert boundary.exact.draws[0] == ("1", "4/9")
    assert boundary.expected.events == [(5 / 9, 2, [4, 0, 1])]
    assert [path.events for path in boundary.conventions if path.clause == "PICK-1"] == [
        [(5 / 9, 1, [3, 2, 0])]
    ]
    assert Fraction(horizon.exact.draws[0][0]) == Fraction(horizon.exact.horizon) * Fraction(9, 5)
    assert (horizon.expected.status, horizon.expected.events) == ("horizon", [])
    assert [boundary.decisive, horizon.decisive, named["s01-u-one"].decisive] == [
        False,
        False,
        True,
    ]


def test_a_models_dyadic_ties_are_decisive():
    named = {vector.id: vector for vector in ssaref.vectors(EVEN).vectors}
    assert named["s01-on-boundary-1"].draws[0] == (1, 0.5)
    assert all(named[f"s01-{name}"].decisive for name in ("on-boundary-1", "at-horizon"))


def test_a_model_that_is_ill_posed_near_its_start_is_refused(tmp_path):
    with pytest.raises(IllPosedError, match=r"channel 1 .* \(X=0\)"):
        ssaref.vectors(build({"X": 1}, ("X ->", "1")), tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_earlier_vectors_are_replaced_and_other_files_are_not(tmp_path):
    for model in (None, INFECTION, EVEN):
        ssaref.vectors(model, tmp_path / "ours")
        (tmp_path / "ours/draws/mine.csv").touch()
    ssaref.vectors(EVEN, tmp_path / "fresh")
    assert files_in(tmp_path / "ours") == files_in(tmp_path / "fresh") | {
        Path("draws/mine.csv"): ""
    }

    (tmp_path / "theirs/models").mkdir(parents=True)
    (tmp_path / "theirs/models/model.toml").write_text("precious")
    with pytest.raises(InputError, match=r"model\.toml: is in the way"):
        ssaref.vectors(EVEN, tmp_path / "theirs")
    assert files_in(tmp_path / "theirs") == {Path("models/model.toml"): "precious"}


def test_the_command_writes_prints_and_refuses(tmp_path):
    done = command("vectors", "example:infection", "--out", tmp_path, "--json")
    assert json.loads(done.stdout) == json.loads((tmp_path / "vectors.json").read_bytes())
    refused = command("vectors", "--out", tmp_path / "vectors.json")
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "cannot be used as a folder" in refused.stderr
