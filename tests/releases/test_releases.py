"""What users stored with a release must keep its meaning in every later one.

The folder 0.1.0 holds files exactly as that release read or wrote them. Never edit or regenerate
one. Fields may be added to a format, so a test asks only that today's data holds all of the old.
"""

import json
import sys
from fractions import Fraction
from itertools import islice
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import ssaref
from ssaref import adapters, cli
from ssaref.conformance.cases.replay.vector_files import VectorSet
from ssaref.conformance.stored import load_report
from ssaref.core.draws import seeded_pairs
from ssaref.protocol import messages
from ssaref.protocol.export import model_message
from ssaref.report.pages import report_page
from tests.adapters.talking import ask

FOLDER = Path(__file__).with_name("0.1.0")
ENSEMBLE = "ensemble example:infection --horizon 2 --points 3 --runs 4 --seed 7"
LAW = "law example:infection --from S=1 --horizon 2 --points 2 --json"
SEQUENTIAL = "run example:birth-death --horizon 1 --method sequential --dt 1 --budget 2 --json"
# Each file, with the command that printed it.
PRINTED = {
    "run-e.json": "run model.toml --horizon 3 --draws draws-e.csv --json",
    "run-v.json": "run model.toml --horizon 3 --draws draws-v.csv --json",
    "run-trials.json": f"{SEQUENTIAL} --draws draws-trials.csv",
    "run-seeded.json": "run model.toml --horizon 9 --seed 7 --run 2 --json",
    "run-seeded-trials.json": f"{SEQUENTIAL} --seed 7",
    "ensemble.json": f"{ENSEMBLE} --json",
}
LAWS = {
    "law.json": f"{LAW} --marginal --joint --all-times",
    "law-digits.json": f"{LAW} --joint --digits 20",
}
ENSEMBLES = {
    f"{name}.{ending}": f"{ENSEMBLE} {option}"
    for name, option in (("ensemble", ""), ("ensemble-budget", "--budget 2"))
    for ending in ("csv", "parquet", "npy", "npz")
}


def stored(name):
    return json.loads((FOLDER / name).read_bytes())


def plain(value):
    return json.loads(msgspec.json.encode(value))


def assert_holds(new, old, same=lambda new, old: new == old, place="$"):
    """Assert that `new` is `old`, apart from any fields that were added."""
    if isinstance(old, dict):
        for key in old:
            assert_holds(new[key], old[key], same, f"{place}.{key}")
    elif isinstance(old, list):
        for index, pair in enumerate(zip(new, old, strict=True)):
            assert_holds(*pair, same, f"{place}[{index}]")
    else:
        assert same(new, old), f"{place} is {new!r}, and was {old!r}"


@pytest.fixture
def run(monkeypatch, capsys):
    """Run a command in this process, among the stored files, and return what it printed."""
    monkeypatch.chdir(FOLDER)
    monkeypatch.setattr(sys, "set_int_max_str_digits", lambda digits: None)

    def call(line, *more):
        monkeypatch.setattr(sys, "argv", ["ssaref", *line.split(), *map(str, more)])
        with pytest.raises(SystemExit, match=r"^0$"):
            cli.main()
        return capsys.readouterr().out

    return call


@pytest.mark.parametrize("name", ["model.toml", "model-written.toml"])
def test_a_model_opens_whole(name):
    """The second file is the first as the release wrote it out, as it does in a finding."""
    model = ssaref.load(FOLDER / name)
    species = [(each.name, each.initial, each.low, each.high) for each in model.species]
    assert species == [("X", 2, 0, 3), ("μ", -1, None, None)]
    assert [(each.name, each.reactants, each.products) for each in model.channels] == [
        ("arrive", (), ((0, 1),)),
        ("", ((0, 2),), ((1, 1),)),
    ]
    for x in range(4):
        assert model.propensities((x, 0)) == [Fraction(9 - 3 * x, 10), Fraction(x * (x - 1), 4)]


@pytest.mark.parametrize("name", PRINTED)
def test_the_same_draws_or_seed_give_the_same_result(run, name):
    assert_holds(json.loads(run(PRINTED[name])), stored(name))


def test_the_seeded_source_never_changes():
    """[RAND-5]"""
    for stream in stored("seeded-source.json"):
        pairs = islice(seeded_pairs(stream["seed"], stream["run"]), len(stream["pairs"]))
        assert [list(map(str, pair)) for pair in pairs] == stream["pairs"]


@pytest.mark.parametrize(("name", "tolerance"), [("law.json", 2e-9), ("law-digits.json", 2e-20)])
def test_a_law_keeps_its_fields(run, name, tolerance):
    """Its numbers, which are strings with --digits, may move within the two error bounds."""

    def is_close(new, old):
        if type(new) is not type(old):
            return False
        return new == old or abs(Fraction(new) - Fraction(old)) <= tolerance

    assert_holds(json.loads(run(LAWS[name])), stored(name), is_close)


def ensemble_contents(path):
    """Each array or column of a file, with its type, and the settings."""
    if path.suffix == ".csv":
        return pd.read_csv(path, dtype=str, keep_default_na=False).to_dict("list")
    if path.suffix == ".parquet":
        table = pq.read_table(path)
        columns = {key: [table[key].type, table[key].to_pylist()] for key in table.column_names}
        return columns | {"ssaref": json.loads(table.schema.metadata[b"ssaref"])}
    arrays = {"counts": np.load(path)} if path.suffix == ".npy" else dict(np.load(path))
    settings = {"ssaref": json.loads(arrays.pop("ssaref").item())} if "ssaref" in arrays else {}
    return settings | {key: [a.dtype.kind, a.astype(str).tolist()] for key, a in arrays.items()}


@pytest.mark.parametrize("name", ENSEMBLES)
def test_an_ensemble_file_keeps_its_contents(run, tmp_path, name):
    run(ENSEMBLES[name], "--out", tmp_path / name)
    assert_holds(ensemble_contents(tmp_path / name), ensemble_contents(FOLDER / name))


@pytest.mark.parametrize("name", ["check.json", "audit.json", "report-made-up.json"])
def test_a_report_opens_whole(name):
    """The made-up report has every kind of outcome and finding."""
    report = load_report(FOLDER / name)
    assert_holds(plain(report), stored(name))
    assert f"Finding {len(stored(name)['findings'])} " in report_page(report)


def test_a_folder_of_vectors_opens_whole_and_gives_its_paths():
    folder = FOLDER / "vectors"
    index = msgspec.json.decode((folder / "vectors.json").read_bytes(), type=VectorSet)
    assert_holds(plain(index), stored("vectors/vectors.json"))
    for vector in index.vectors:
        model, draws = folder / vector.model_file, folder / vector.draws_file
        path = ssaref.simulate(model, vector.exact.horizon, draws=draws, budget=vector.budget)
        events = [(float(time), channel, list(state)) for time, channel, state in path.events]
        assert (events, path.status) == (vector.expected.events, vector.expected.status)


def exchanges(adapter=None):
    """The stored requests with their replies, from one built-in adapter or from all."""
    lines = map(json.loads, (FOLDER / "protocol.jsonl").read_bytes().splitlines())
    return [(e["request"], e["reply"]) for e in lines if adapter in (None, e["adapter"])]


def test_requests_and_replies_open_whole():
    for request, reply in exchanges():
        decoded = msgspec.convert(request, messages.Request)
        is_refusal = reply.keys() & {"unsupported", "error"}
        kind = messages.Refusal if is_refusal else messages.REPLY_TYPES[type(decoded)]
        assert_holds(plain(decoded), request)
        assert_holds(plain(msgspec.convert(reply, kind)), reply)


def test_an_old_adapter_is_still_sent_the_model_that_it_expects():
    old = exchanges("ssaref")[1][0]["model"]
    new = plain(model_message(ssaref.load("example:infection")))
    assert ssaref.loads(new.pop("sbml")) == ssaref.loads(old.pop("sbml"))
    assert_holds(new, old)


def test_our_adapter_answers_old_requests_as_it_did():
    _hello, *simulations, _refused = exchanges("ssaref")
    requests, replies = zip(*simulations, strict=True)
    assert_holds(ask(adapters.command("ssaref"), *requests), list(replies))
