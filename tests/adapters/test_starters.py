"""The starter adapters and ssaref's own two, as a user gets and runs them."""

import shutil
import subprocess
import sys

import pytest

import ssaref
from tests.adapters.talking import ask, events, is_poisson, message, samples
from tests.support import command, require

INFECTION = message({"S": 4, "I": 1, "R": 0}, ("S + I -> 2 I", "0.25 * S * I"), ("I -> R", 1))


def printed(language, path):
    path.write_text(command("starter", language).stdout, encoding="utf-8")
    return str(path)


@pytest.fixture(scope="module", params=["python", "javascript", "cpp", "r"])
def starter(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("starter")
    if request.param == "python":  # -S hides every installed package.
        return [sys.executable, "-S", printed("python", folder / "adapter.py")]
    if request.param == "javascript":
        require(shutil.which("node"), "Node.js is not installed")
        return ["node", printed("javascript", folder / "adapter.js")]
    if request.param == "r":
        has_r = shutil.which("Rscript") and not subprocess.call(
            ["Rscript", "-e", "library(jsonlite)"]
        )
        require(has_r, "R with jsonlite is not installed")
        return ["Rscript", printed("r", folder / "adapter.R")]
    require(shutil.which("g++"), "g++ is not installed")
    source, program = printed("cpp", folder / "adapter.cpp"), str(folder / "adapter")
    flags = ["-std=c++17", "-O2", "-Wall", "-Wextra", "-Werror"]
    subprocess.run(["g++", *flags, "-o", program, source], check=True)
    return [program]


@pytest.mark.thorough
def test_a_starter_conforms_strictly(starter):
    # R is quick only across runs, so it is spared `long-path`, which would take half a minute.
    cases = ["*/[!l]*", "*/l[!o]*", "*/lo[!n]*", "*/lone*", "*/long-waits"] * ("Rscript" in starter)
    report = ssaref.check(starter, effort="quick", strict=True, cases=cases)
    assert (report.verdict, report.findings) == ("conforms", [])
    assert {case.mode for case in report.cases} == {"samples", "events", "replay"}
    assert {case.outcome for case in report.cases} == {"passed"}


def test_a_starter_survives_what_it_cannot_answer(starter):
    replay = {"op": "replay", "model": INFECTION, "horizon": 2, "budget": 1}
    unknown, opaque, short, answered = ask(
        starter,
        {"op": "later", "flag": True},
        samples(message({"X": 1}, ("X ->", "X * exp(X)")), [0, 1], 1),
        replay | {"draws": []},
        replay | {"draws": [[0.5, 0.5]], "note": 'a "field" that is new \\'},
    )
    assert "unsupported" in unknown
    assert "unsupported" in opaque
    assert "error" in short
    assert answered == {"events": [[0.25, 2, [4, 0, 1]]], "status": "absorbed"}


def test_a_starter_takes_a_rate_that_rounds_below_zero_as_zero(starter):
    [reply] = ask(starter, events(message({"X": 0}, ("-> X", "0.3 - 0.1 * X")), 1e6, 1))
    [path] = reply["paths"]
    assert ([row[2] for row in path["events"]], path["status"]) == ([[1], [2], [3]], "absorbed")


def test_species_may_have_the_names_of_a_language(starter):
    names = {"new": 1, "Math": 2, "x": 4, "e": 8, "math": 16, "power": 0}
    model = message(names, ("-> power", "new + Math + x + e + math^1.0 + 1e-30 * e"))
    [reply] = ask(starter, samples(model, [0, 100], 1))
    assert is_poisson(reply["samples"][0][1][-1], 3100)


def test_an_unknown_language_is_refused():
    result = command("starter", "cobol")
    assert (result.returncode, result.stdout) == (2, "")
    assert "python, javascript, cpp, r" in result.stderr


@pytest.mark.thorough
def test_our_own_adapter_gives_the_same_paths_in_both_modes():
    own = ssaref.adapters.command("ssaref")
    grid, logs = ask(own, samples(INFECTION, [0, 2], 50), events(INFECTION, 2, 50))
    ends = [path["events"][-1][2] if path["events"] else [4, 1, 0] for path in logs["paths"]]
    assert [run[-1] for run in grid["samples"]] == ends
    assert len(set(map(tuple, ends))) > 3


def test_the_sequential_adapter_declines_what_it_cannot_run():
    sequential = [sys.executable, "-m", "ssaref.adapters.sequential", "--dt", "1/4"]
    lattice, literal, too_fast, too_long = ask(
        sequential,
        events(message({"X": 0}, ("-> X", 4)), 1, 1),
        events(message({"X": 1}, ("X ->", "X / (1 + X)")), 1, 1),
        events(message({"X": 0}, ("-> X", 5)), 1, 1),
        events(message({"X": 0}, ("-> X", 1)), 1e9, 1000),
    )
    assert lattice["paths"][0]["events"] == [[0.25, 1, [1]], [0.5, 1, [2]], [0.75, 1, [3]]]
    assert "not mass action" in literal["unsupported"]
    assert "above 1" in too_fast["unsupported"]
    assert "trials" in too_long["unsupported"]
