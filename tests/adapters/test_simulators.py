"""Every adapter of an outside simulator, against closed forms. One process answers all requests."""

import json
import os
import sys
from math import exp, log
from types import SimpleNamespace

import numpy as np
import pytest

from tests.adapters.talking import (
    WITH_FORMULAS,
    adapter,
    ask,
    events,
    is_binomial,
    is_poisson,
    message,
    run_script,
    samples,
)

RUNS = 600
# Independent parts, so that GillesPy2 compiles once. Simulators reserve names like `t` and `vol`.
MIXED = message(
    {"X": 2, "T": 3, "t": 0, "vol": 4, "Idle": 7},
    ("2 X ->", 1),
    ("3 T ->", 2),
    ("-> t", "-(0.25 * vol) + 0.5 * 2^(0.5 * vol)"),
)
MIXED["channels"][0]["name"] = "'''\"\"\"\nraise SystemExit(1)"
MIXED["sbml"] += "<!-- '''\"\"\"\\\nraise SystemExit(1) -->"
ARRIVALS = message({"A": 0, "B": 0}, ("-> A", 1), ("-> B", 3))
WITNESS = {"op": "witness", "model": ARRIVALS, "horizon": 300, "seed": 16807, "count": 1500}
REQUESTS = {
    "hello": {"op": "hello", "protocol": 1},
    "samples": samples(MIXED, [0, 0.5, 1], RUNS),
    "again": samples(MIXED, [0, 0.5, 1], RUNS),
    "other_seed": samples(MIXED, [0, 0.5, 1], 50, seed=2**31 - 1),
    "script": {"op": "script", "request": samples(MIXED, [0, 0.5, 1], RUNS)},
    "events": events(message({"X": 1}, ("X ->", 1)), 1, RUNS),
    "budget": events(ARRIVALS, 1, 1, budget=1),
    "witness": WITNESS,
    "witness_script": {"op": "script", "request": WITNESS},
}
WITH_LOGS = ["roadrunner", "copasi", "rebop", "stochpy"]
WITH_WITNESS = ["roadrunner", "stochpy"]
_replies = {}


@pytest.fixture
def replies(name, tmp_path_factory):
    if name not in _replies:
        folder = tmp_path_factory.mktemp(name)
        environment = os.environ | {"TMPDIR": str(folder)}
        answers = ask(adapter(name), *REQUESTS.values(), cwd=folder, env=environment)
        _replies[name] = SimpleNamespace(folder=folder, **dict(zip(REQUESTS, answers, strict=True)))
    return _replies[name]


def script_reply(script, folder):
    printed = run_script(script, folder, "import json; print(json.dumps(reply))")
    return json.loads(printed.splitlines()[-1])


@pytest.mark.parametrize("name", WITH_FORMULAS)
class TestEveryAdapter:
    def test_hello(self, name, replies):
        modes = (
            ["samples"] + ["events"] * (name in WITH_LOGS) + ["witness"] * (name in WITH_WITNESS)
        )
        assert (replies.hello["name"], replies.hello["modes"]) == (name, modes)
        assert replies.hello["version"][0].isdigit()
        assert ("model type = stochastic" in replies.hello.get("options", [])) == (name == "copasi")

    def test_conventions_are_translated(self, replies):
        """[IN-8] [IN-9]"""
        counts = np.array(replies.samples["samples"])
        assert counts.shape == (RUNS, 3, 5)
        assert (counts[:, 0] == MIXED["initial"]).all()
        pair, triple, arrivals, modifier, idle = counts[:, -1].T
        assert is_binomial(sum(pair == 2), RUNS, exp(-1))
        assert is_binomial(sum(triple == 3), RUNS, exp(-2))
        assert is_poisson(sum(arrivals), RUNS)
        assert (set(modifier), set(idle)) == ({4}, {7})

    def test_the_seed_decides_the_runs(self, replies):
        assert replies.again["samples"] == replies.samples["samples"]
        assert replies.other_seed["samples"] != replies.samples["samples"][:50]

    def test_the_script_gives_the_same_reply(self, replies, tmp_path):
        reply = script_reply(replies.script["script"], tmp_path)
        assert reply == {"samples": replies.samples["samples"]}

    def test_a_budget_is_declined(self, replies):
        assert "unsupported" in replies.budget

    def test_no_file_is_left(self, replies):
        assert list(replies.folder.iterdir()) == []


@pytest.mark.parametrize("name", WITH_LOGS)
def test_a_log_holds_just_the_events(replies):
    logs = [path["events"] for path in replies.events["paths"] if path["events"]]
    assert is_binomial(len(logs), RUNS, 1 - exp(-1))
    for [(time, channel, state)] in logs:
        assert 0 < time < 1
        assert channel in (1, None)
        assert state == [0]


@pytest.mark.parametrize("name", WITH_WITNESS)
def test_a_witness_has_the_draws_that_its_path_used(replies, tmp_path):
    time, state, expected = 0, [0, 0], []
    for v, u in replies.witness["draws"]:
        time -= log(v) / 4
        state = [state[0] + (u < 0.25), state[1] + (u >= 0.25)]
        if time < 300:
            expected.append((pytest.approx(time, rel=1e-12), state))
    assert len(replies.witness["draws"]) == 1500
    assert 1000 < len(expected) < 1500  # Past StochPy's first block of draws.
    assert [(time, state) for time, _, state in replies.witness["events"]] == expected
    repeated = script_reply(replies.witness_script["script"], tmp_path)
    assert repeated == {key: replies.witness[key] for key in ("events", "draws")}


@pytest.mark.parametrize("name", ["roadrunner"])
def test_endpoint_seeds_reach_every_endpoint(name, replies):
    seeds = replies.hello["endpoint_seeds"]
    assert {entry["note"] for entry in seeds} == {"V = 0", "V = 1", "U = 0", "U = 1"}
    requests = [WITNESS | {"seed": entry["seed"], "count": entry["step"]} for entry in seeds]
    for entry, reply in zip(seeds, ask(adapter(name), *requests), strict=True):
        letter, value = entry["note"].split(" = ")
        assert reply["draws"][-1]["VU".index(letter)] == int(value)


@pytest.mark.parametrize(("name", "count"), [("roadrunner", 150_000), ("copasi", 1_100_000)])
def test_default_caps_on_events_are_lifted(name, count):
    model = message({"X": 0}, ("-> X", count))
    if name == "roadrunner":
        [reply] = ask(adapter(name), events(model, 1, 1))
        assert is_poisson(len(reply["paths"][0]["events"]), count)
    else:
        [reply] = ask(adapter(name), samples(model, [0, 1], 1))
        assert is_poisson(reply["samples"][0][1][0], count)


@pytest.mark.parametrize("name", ["gillespy2-cpp", "rebop", "stochpy"])
def test_an_open_refusal_is_unsupported(name):
    least = message({"X": 1}, ("X ->", "min(X, 2)"))
    beyond_formulas = message({"X": 1}, ("X ->", "X * exp(X)"))
    for reply in ask(adapter(name), *(samples(m, [0, 1], 1) for m in (least, beyond_formulas))):
        assert "unsupported" in reply


@pytest.mark.parametrize(
    ("name", "count", "rate"),
    [
        ("copasi", 7, "10 * (X > 3)"),
        ("rebop", -3, "1"),
        ("stochpy", -3, "1"),
        ("bionetgen", -3, "1"),
        ("nfsim", -3, "1"),
    ],
)
def test_a_model_that_the_simulator_says_it_cannot_do_is_unsupported(name, count, rate):
    model = message({"X": count}, ("-> X", rate), bounds={"X": "[-inf, inf]"})
    requests = (samples(each, [0, 1], 1) for each in (model, model, ARRIVALS))
    *declined, answered = ask(adapter(name), *requests)
    assert all("unsupported" in reply for reply in declined)
    assert "samples" in answered


@pytest.mark.parametrize("name", ["rebop"])
def test_rebops_runs_are_those_of_its_public_interface(replies):
    import rebop

    system, generator = rebop.Gillespie(), np.random.default_rng(48271)
    system.add_reaction(1.0, ["X"], [])
    for path in replies.events["paths"][:20]:
        times = system.run({"X": 1}, 1, 0, rng=generator)["time"].values
        assert [row[0] for row in path["events"]] == [time for time in times if 0 < time < 1]


def test_stochpy_leaves_the_home_directory_alone(tmp_path):
    kept = tmp_path / "Stochpy" / "temp" / "results.txt"
    kept.parent.mkdir(parents=True)
    kept.touch()
    environment = os.environ | {"HOME": str(tmp_path)}
    [reply] = ask(adapter("stochpy"), samples(ARRIVALS, [0, 1], 1), env=environment)
    assert "samples" in reply
    assert sorted((tmp_path / "Stochpy").rglob("*")) == [kept.parent, kept]


def test_stochpy_is_given_another_home_on_windows_too(monkeypatch):
    adapter("stochpy")
    from ssaref.adapters import stochpy

    monkeypatch.setattr(os, "environ", {"HOMEDRIVE": "C:"})
    monkeypatch.setitem(sys.modules, "stochpy", None)  # This stops it at the import.
    with pytest.raises(ImportError):
        stochpy.load({}, [], [], 1)
    assert os.environ["HOMEDRIVE"] == stochpy.scratch().name
