"""`ssaref run` and `ssaref examples`."""

import csv
import json
import os
import signal
import subprocess
import sys
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import pytest

import ssaref
from ssaref import cli
from ssaref.core.exact.times import Time
from ssaref.report.path_plots import MAX_SLICES, Outline
from tests.engine.sbml_drafts import Draft
from tests.support import command, model_text

WORKED = "example:infection --horizon 2 --draws draws.csv"
ENDLESS = ["run", "example:immigration-death", "--horizon", "1e9", "--seed", "1"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and pipes")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run the command in this process, in a scratch folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "set_int_max_str_digits", lambda digits: None)
    Path("draws.csv").write_text("E,U\n1/2,1/4\n1,3/8\n9,0\n")

    def call(line, model=None, status=0):
        if model:
            Path("m.toml").write_text(model, encoding="utf-8")
        monkeypatch.setattr(sys, "argv", ["ssaref", "run", *line.split()])
        with pytest.raises(SystemExit) as ending:
            cli.main()
        out, err = capsys.readouterr()
        assert ending.value.code == status, err
        return SimpleNamespace(out=out, err=err)

    return call


def test_json(run):
    """5/18, and 5/18 + 5/16 = 85/144. [EXACT-2]"""
    result = json.loads(run(f"{WORKED} --json").out)
    assert (result["status"], result["end_time"], result["version"]) == ("horizon", "2", 1)
    assert result["events"] == [
        {"time": "0.27777777777777778", "channel": 1, "state": [3, 2, 0]},
        {"time": "0.59027777777777778", "channel": 2, "state": [3, 1, 1]},
    ]


@pytest.mark.parametrize(("budget", "end"), [(0, "0"), (1, "0.278")])
def test_a_spent_budget_never_looks_complete(run, budget, end):
    """[STATUS-2]"""
    line = f"{WORKED} --digits 3 --budget {budget}"
    result = json.loads(run(f"{line} --json").out)
    assert (result["status"], result["end_time"]) == ("budget-exhausted", end)
    *_, last = csv.DictReader(run(f"{line} --csv").out.splitlines())
    assert (last["status"], last["time"]) == ("budget-exhausted", end)
    assert f"incomplete: it stops at {end}," in run(line).out


def test_csv_and_table(run):
    assert run(f"{WORKED} --csv --digits 3").out.splitlines() == [
        "run,time,channel,S,I,R,status",
        "0,0,,4,1,0,",
        "0,0.278,1,3,2,0,",
        "0,0.59,2,3,1,1,",
        "0,2,,3,1,1,horizon",
    ]
    assert [" ".join(line.split()) for line in run(f"{WORKED} --digits 3").out.splitlines()] == [
        "event time channel S I R",
        "0 0 4 1 0",
        "1 0.278 1 infection 3 2 0",
        "2 0.59 2 recovery 3 1 1",
        "Status: horizon, after 2 events. The last state holds through T = 2.",
    ]


def test_a_species_keeps_its_column_name(run):
    model = model_text({"time": 1, "time_": 2, "status": 3})
    header, first, _ = run("m.toml --horizon 1 --seed 1 --run 5 --csv", model).out.splitlines()
    assert (header, first) == ("run,time__,channel,time,time_,status,status_", "5,0,,1,2,3,")


def test_a_name_cannot_drive_the_terminal(run):
    model = model_text({"X": 1}, ("X ->", 1)) + 'name = "a\\u001b[2J{0}$\\\\bad$"'
    for option in ("", "--explain", "--json", "--plot p.svg"):
        printed = run(f"m.toml --horizon 99 --seed 1 {option}", model).out
        assert "[2J{0}" in printed
        assert "\x1b" not in printed


def test_variables_are_shown(run):
    sbml = Draft(3, 2)
    sbml.parameter("y")
    sbml.rule("y", "1 / (11 - X) / 3")
    sbml.reaction("1")
    line = "m.toml --horizon 9 --draws draws.csv --budget 1 --digits 2"
    result = json.loads(run(f"{line} --json", sbml.text()).out)
    assert result["initial_variables"] == {"y": "0.33"}
    assert result["events"][0]["variables"] == {"y": None}
    assert run(f"{line} --csv").out.startswith("run,time,channel,X,status,y\n0,0,,10,,0.33\n")
    assert [row.split()[-1] for row in run(line).out.splitlines()[:3]] == ["y", "0.33", "undefined"]


def clauses(step):
    return " ".join(decision["clause"] for decision in step["decisions"])


def test_explain_gives_exact_values(run):
    result = json.loads(run(f"{WORKED} --json --explain").out)
    first, second, last = result["steps"]
    assert (first["propensities"], first["total"], first["wait"]) == (["4/5", "1"], "9/5", "5/18")
    assert first["intervals"] == [["0", "4/9"], ["4/9", "1"]]
    assert (second["exact_end"], second["draw"]) == ("85/144", {"E": "1", "U": "3/8"})
    assert clauses(first) == "STEP-1 STEP-3 STEP-3 STEP-4 STEP-5"
    assert (last["outcome"], len(result["events"])) == ("horizon", 2)
    text = run(f"{WORKED} --explain").out
    assert "[4/9, 1)" in text
    assert all(decision["text"] in text for decision in second["decisions"])


def test_explain_names_the_clause_at_each_tie(run):
    Path("draws.csv").write_text("E,U\n0,1/2\n0,1\n2,0\n")
    model = model_text({"X": 0}, ("-> X", 1), ("-> X", 0), ("-> X", 1), ("-> X", 0))
    result = run("m.toml --horizon 1 --draws draws.csv --json --explain", model)
    assert [
        clauses(step).removeprefix("STEP-1 STEP-3 ") for step in json.loads(result.out)["steps"]
    ] == [
        "STEP-3 STEP-4 PICK-1 PICK-2 STEP-5",
        "STEP-3 PICK-3 PICK-2 STEP-5",
        "STOP-2",
    ]


def test_the_sequential_method_says_that_it_is_approximate(run):
    """[SEQ-7]"""
    Path("draws.csv").write_text("U1,U2\n1,0.95\n0,0\n")
    line = "example:birth-death --horizon 1 --draws draws.csv --method sequential --dt 1 --budget 1"
    for option in ("", "--json", "--explain"):
        assert "approximate" in run(f"{line} {option}").out
    assert "approximate" in run(f"{line} --csv").err
    steps = json.loads(run(f"{line} --json --explain").out)["steps"]
    assert [step["outcome"] for step in steps] == ["rejected", "event", "budget-exhausted"]
    assert clauses(steps[1]) == "SEQ-6 SEQ-6 SEQ-5 SEQ-6 SEQ-3 SEQ-4"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("example:infection --horizon 99 --draws draws.csv", "draws.csv: too few draws"),
        ("example:infection --horizon 99 --draws draws.csv --json --explain", "too few draws"),
        ("m.toml --horizon 99 --seed 1 --json", "m.toml: channel 1 has the"),
        ("m.toml --horizon 99 --seed 1 --csv --plot p.png", "negative propensity"),
        ("m.toml --horizon 99 --seed 1 --out kept.json", "negative propensity"),
        ("absent.toml --horizon 1 --seed 1", "absent.toml: cannot be read"),
        ("m.toml --horizon 1", "either a seed or draws"),
        (f"{WORKED} --digits 0", "digits must be at least 1"),
        (f"{WORKED} --json --csv", "either --json or --csv"),
        (f"{WORKED} --explain --csv", "no CSV form"),
        (f"{WORKED} --plot p.bmp", "must end in .png"),
        (f"{WORKED} --plot absent/p.png", "cannot be written"),
        (f"{WORKED} --out draws.csv", "another name"),
    ],
)
def test_bad_input_prints_only_its_cause(run, line, cause):
    Path("kept.json").write_text("old")
    result = run(line, model_text({"X": 0}, ("-> X", "2.5 - X")), status=2)
    assert (result.out, Path("kept.json").read_text()) == ("", "old")
    assert cause in result.err
    assert sorted(os.listdir()) == ["draws.csv", "kept.json", "m.toml"]


def test_an_error_after_output_has_begun_is_marked(run, monkeypatch):
    line = "example:infection --horizon 99 --draws draws.csv"
    assert "Status: error, after 3 events" in run(f"{line} --explain", status=2).out
    monkeypatch.setattr("ssaref.cli.streaming.HELD_CHARACTERS", 10)
    assert json.loads(run(f"{line} --json", status=2).out)["status"] == "error"
    assert run(f"{line} --csv", status=2).out.endswith(",error\n")


def test_files_out(run):
    assert run(f"{WORKED} --out path.JSON --plot path.png").out == ""
    assert Path("path.JSON").read_text() == run(f"{WORKED} --json").out
    assert Path("path.png").read_bytes().startswith(b"\x89PNG")


def test_a_long_plot_stays_small_and_keeps_its_peaks():
    outline, time = Outline(ssaref.load("example:immigration-death")), Time()
    for number in range(3 * MAX_SLICES):
        time += Fraction(1, 7)
        outline.add(time, (99 if number == 777 else number % 5,))
    assert len(outline.slices) <= MAX_SLICES
    [peak] = [start for start, _, high, _ in outline.slices if high == (99,)]
    assert peak == pytest.approx(778 / 7, abs=1)


def started(*options):
    """An endless run, once its output has begun."""
    line = [sys.executable, "-m", "ssaref", *ENDLESS, *options]
    environment = os.environ | {"PYTHONUNBUFFERED": "1"}  # The harder case, as in containers.
    process = subprocess.Popen(
        line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=environment
    )
    return process, os.read(process.stdout.fileno(), 100)


@posix
@pytest.mark.parametrize("option", ["--json", "--csv", "--digits=17"])
def test_an_interrupted_run_leaves_a_marked_prefix(option):
    """[EXACT-6]"""
    process, start = started(option)
    process.send_signal(signal.SIGINT)
    rest, errors = process.communicate()
    lines = (start + rest).decode().splitlines()
    assert (process.returncode, errors) == (130, b"")
    assert "interrupted" in lines[-1]
    if option == "--json":
        result = json.loads(start + rest)
        path = ssaref.simulate(ENDLESS[1], 10**9, seed=1, budget=len(result["events"]))
        assert [tuple(event["state"]) for event in result["events"]] == path.states[1:]
        assert (result["status"], result["end_time"]) == ("interrupted", path.end_time.text())
    elif option == "--csv":
        assert {line.count(",") for line in lines} == {4}


@posix
def test_a_closed_pipe_is_quiet():
    process, _ = started()
    with process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_examples():
    assert "birth-death " in command("examples").stdout
    assert ssaref.loads(command("examples", "infection").stdout).initial == (4, 1, 0)
    assert command("examples", "../cli/run").returncode == 2


def test_explain_gives_a_long_fraction_as_a_decimal_too(tmp_path):
    draws = tmp_path / "long.csv"
    draws.write_text("E,U\n99/100,1/1024\n")
    options = ("--horizon", 2, "--budget", 1, "--draws", draws, "--explain")
    assert (
        "U = 1/1024 (≈ 0.0009765625) is in" in command("run", "example:infection", *options).stdout
    )
