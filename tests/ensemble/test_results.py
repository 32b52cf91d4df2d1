"""The Python function, and the files and summaries of the command."""

import csv
import json
import statistics
import sys
from fractions import Fraction

import numpy as np
import pyarrow.parquet as pq
import pytest

import ssaref
from ssaref import cli
from ssaref.fast import workers
from ssaref.fast.output import summaries, writers
from tests.ensemble.oracle import exact_run, grid
from tests.support import build, model_text

WALK = {"X": 3, "Q": 0}, ("X ->", 1), ("X -> X + Q", 0.5), ("12345 Q ->", "X")
BOUNDS = {"Q": "[-inf, inf]"}
MODEL = build(*WALK, bounds=BOUNDS)
TIMES = grid("7/3", 4)
RUNS, SEED = 70, 5
FORMATS = ("csv", "npy", "npz", "parquet")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """The command, in this process and in a scratch folder. Later options win."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "set_int_max_str_digits", lambda _: None)

    def run(*options, model=WALK, status=0):
        (tmp_path / "model.toml").write_text(
            model_text(*model, bounds=BOUNDS if model is WALK else None),
            encoding="utf-8",
        )
        usual = "--horizon", TIMES[-1], "--points", len(TIMES), "--runs", RUNS, "--seed", SEED
        line = "ssaref", "ensemble", "model.toml", *usual, *options
        monkeypatch.setattr(sys, "argv", list(map(str, line)))
        with pytest.raises(SystemExit) as caught:
            cli.main()
        printed = capsys.readouterr()
        assert (caught.value.code or 0) == status, printed.err
        return printed.err if status else printed.out

    return run


def expected(budget=None, model=MODEL):
    """Each run's counts, with None where it did not get to, its status and its events."""
    runs = [exact_run(model, TIMES, SEED, run, budget) for run in range(RUNS)]
    gap = [None] * len(model.species)
    counts = [states + [gap] * (len(TIMES) - len(states)) for states, _, _ in runs]
    return counts, [run[1] for run in runs], [run[2] for run in runs]


def with_none(array):
    return np.where(array != array, None, array).tolist()


def read_csv(name):
    with open(name, encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("budget", [None, 4])
def test_the_array_has_labelled_axes(budget):
    """[ENS-1] [ENS-4]"""
    result = ssaref.ensemble(MODEL, horizon="7/3", points=4, runs=RUNS, seed=SEED, budget=budget)
    counts, statuses, events = expected(budget)
    assert result.dims == ("run", "time", "species")
    assert result.dtype == (np.int64 if budget is None else np.float64)
    assert with_none(result.values) == counts
    assert result.status.values.tolist() == statuses
    assert result.events.values.tolist() == events
    assert result.time.values.tolist() == [0, 7 / 9, 14 / 9, 7 / 3]
    assert result.sel(run=2, time=0, species="X") == 3
    assert budget is None or len(set(statuses)) == 3


@pytest.mark.parametrize("budget", [None, 2])
@pytest.mark.parametrize("start", [2**53 + 1, 2**63 - 3])
def test_large_counts_are_never_rounded(run, monkeypatch, start, budget):
    """[IN-10]"""
    monkeypatch.setattr(workers, "LARGE_BLOCK_CELLS", 1)  # Some runs fit 64 bits, and some do not.
    monkeypatch.setattr(workers, "BLOCK_CELLS", 1)
    definition, options = ({"X": start}, ("-> X", 1)), ("--budget", budget) if budget else ()
    counts = expected(budget, build(*definition))[0]
    result = ssaref.ensemble(build(*definition), "7/3", points=4, runs=RUNS, seed=5, budget=budget)
    assert with_none(result.values) == counts
    run("--out", "a.csv", *options, model=definition)
    cells = [int(row[2]) if row[2] else None for row in read_csv("a.csv")[1:]]
    assert cells == [state[0] for states in counts for state in states]
    if budget or start > 2**62:
        assert "write .csv" in run("--out", "a.npy", *options, model=definition, status=2)


@pytest.mark.parametrize("budget", [None, 4])
def test_every_format_holds_the_exact_runs(run, budget):
    """[ENS-1] [ENS-4]"""
    for suffix in FORMATS:
        run("--out", f"a.{suffix}", *(("--budget", budget) if budget else ()))
    counts, statuses, events = expected(budget)
    header = ["run", "time", "X", "Q"] + ["status"] * bool(budget)
    rows = [
        [index, float(time), *state] + [statuses[index]] * bool(budget)
        for index, states in enumerate(counts)
        for time, state in zip(TIMES, states, strict=True)
    ]
    assert any(row[3] and row[3] < -9999 for row in rows)

    table = pq.read_table("a.parquet")
    assert table.to_pylist() == [dict(zip(header, row, strict=True)) for row in rows]
    first, *lines = read_csv("a.csv")
    assert first == header
    assert lines[1][1] == "0.77777777777777778"
    for line, row in zip(lines, rows, strict=True):
        line[1] = repr(float(line[1]))
        assert line == ["" if cell is None else str(cell) for cell in row]
    assert with_none(np.load("a.npy")) == counts
    with np.load("a.npz") as archive:
        assert with_none(archive["counts"]) == counts
        assert (archive["status"].tolist(), archive["events"].tolist()) == (statuses, events)
        assert archive["species"].tolist() == ["X", "Q"]
        assert archive["time"].tolist() == list(map(float, TIMES))
        description = json.loads(str(archive["ssaref"]))
    assert description == json.loads(table.schema.metadata[b"ssaref"])
    assert description == {"format": 1, "horizon": "7/3", "seed": 5, "runs": 70, "budget": budget}


@pytest.mark.parametrize("suffix", FORMATS)
def test_the_bytes_do_not_depend_on_the_jobs(run, tmp_path, monkeypatch, suffix):
    """[ENS-3]"""
    monkeypatch.setattr(writers, "ROW_GROUP_CELLS", 1)
    results = set()
    for jobs in (1, 2, 7):
        summary = run("--out", f"a.{suffix}", "--jobs", jobs, "--runs", 5000, "--budget", 9)
        results.add((summary, (tmp_path / f"a.{suffix}").read_bytes()))
    assert len(results) == 1


def test_the_summary_is_exact(run, monkeypatch):
    monkeypatch.setattr(summaries, "HELD_CELLS", 20)
    document, (counts, statuses, events) = json.loads(run("--json")), expected()
    assert document["events"] == sum(events)
    assert document["statuses"]["absorbed"] == statuses.count("absorbed")
    for index, name in enumerate(MODEL.names):
        final, shown = [states[-1][index] for states in counts], document["final"][name]
        assert shown["mean"] == float(Fraction(sum(final), RUNS))
        assert shown["sd"] == pytest.approx(statistics.stdev(final), rel=1e-15)
        for share, count in shown["quantiles"].items():
            assert count == np.quantile(final, float(share), method="inverted_cdf")
    text = run("--show", "X", "--runs", 1)
    assert text.splitlines()[-1].split() == [
        "X",
        str(counts[0][-1][0]),
        "-",
        *[str(counts[0][-1][0])] * 5,
    ]


def test_exhausted_runs_give_no_statistics(run, tmp_path):
    """[ENS-4]"""
    note = f"{expected(4)[1].count('budget-exhausted')} of 70 runs exhausted the budget"
    text = run("--budget", 4, "--plot", "a.svg")
    assert note in text
    assert "median" not in text
    assert note in (tmp_path / "a.svg").read_text(encoding="utf-8")
    assert json.loads(run("--budget", 4, "--json"))["final"] == {"X": None, "Q": None}


def test_a_small_change_in_a_large_count_shows(run, tmp_path):
    definition = {"X": 10**30}, ("-> X", "piecewise(1000, X < 10^30 + 3, 0)")
    mean = run("--plot", "a.svg", model=definition).splitlines()[-1].split()[1]
    assert Fraction(mean) == 10**30 + 3
    assert f"<!-- {10**30} -->" in (tmp_path / "a.svg").read_text(encoding="utf-8")


def test_the_plot_names_its_species_and_curves(run, tmp_path):
    run("--plot", "a.svg", "--points", 500)
    drawing = (tmp_path / "a.svg").read_text(encoding="utf-8")
    assert all(f"<!-- {label} -->" in drawing for label in ("X", "Q", "mean", "5% and 95%"))


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("jobs", [1, 3])
def test_an_error_is_the_lowest_runs_and_keeps_the_old_file(run, tmp_path, suffix, jobs):
    """[ENS-3] [ENS-5]"""
    definition = {"X": 0, "Y": 0}, ("-> X", "6.5 - X"), ("-> Y", 3), ("X ->", 1)
    (old := tmp_path / f"a.{suffix}").write_text("old")
    options = "--out", old, "--plot", "a.png", "--jobs", jobs, "--runs", 9000
    message, model = run(*options, model=definition, status=2), ssaref.load("model.toml")
    with pytest.raises(ssaref.IllPosedError) as caught:
        [ssaref.simulate(model, TIMES[-1], seed=SEED, run=index) for index in range(9000)]
    assert message == f"error: {caught.value}\n"
    assert old.read_text() == "old"
    assert {path.name for path in tmp_path.iterdir()} == {old.name, "model.toml"}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--runs", 0), "runs must be at least 1"),
        (("--jobs", 0), "jobs must be at least 1"),
        (("--points", 1), "points must be at least 2"),
        (("--seed", -1), "seed must be at least 0"),
        (("--budget", -1), "budget must be at least 0"),
        (("--out", "a.txt"), "must end in .csv"),
        (("--out", "missing/a.csv"), "cannot be written"),
        (("--plot", "a.txt"), "must end in .png"),
        (("--show", "x"), "did you mean 'X'"),
        (("--horizon", "1e400", "--out", "a.parquet"), "do not fit doubles"),
    ],
)
def test_bad_arguments(run, options, words):
    assert words in run(*options, status=2)


def test_a_species_cannot_take_the_name_of_a_column(run):
    assert "own column run" in run("--out", "a.csv", model=({"run": 1}, ("run ->", 1)), status=2)


def test_an_array_past_the_memory_is_refused():
    with pytest.raises(ssaref.LimitError, match="streams it to a file"):
        ssaref.ensemble(MODEL, 1, points=100, runs=10**13, seed=1)
