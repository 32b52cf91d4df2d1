"""Variables in an ensemble's arrays, files, summaries and plots."""

import csv
import json
import math
import statistics
from fractions import Fraction

import numpy as np
import pyarrow.parquet as pq
import pytest
from matplotlib.figure import Figure

import ssaref
from ssaref.fast.blocks import Job, RunBlock
from ssaref.fast.output.summaries import EnsembleSummary, excerpt
from ssaref.report.ensemble_plots import draw
from tests.engine.test_net import network
from tests.ensemble.test_results import run  # noqa: F401
from tests.support import build

TEXT = """
species = {X = 3, Y = "start"}
parameters = {k = 1, start = 0}
channels = [{reaction = "X -> Y", constant = "k"}, {reaction = "-> X", constant = 1}]
interventions = [{when = "X == 0", set = {k = "k / 3"}}]
[variables]
total = "X + 2 * Y + 1"
third = "Y / 3"
ratio = "1 / X"
mixed = "k * time + X * Y"
"""
NAMES = ["X", "Y", "total", "third", "ratio", "mixed", "k"]
GRID = {"points": 4, "runs": 20, "seed": 5}


def expected(start=0, budget=None):
    """By run, time and name, from the formulas as written here. NaN is undefined or not reached."""
    model, table = ssaref.loads(TEXT, set={"start": start}), []
    for index in range(20):
        path = ssaref.simulate(model, 3, seed=5, run=index, budget=budget)
        for time in range(4):
            if path.end_time < time:
                table.append([math.nan] * len(NAMES))
                continue
            (x, y), k = (
                path.state_at(time),
                Fraction(1, 3 ** sum(e.time <= time for e in path.executions)),
            )
            values = x + 2 * y + 1, Fraction(y, 3), 1 / x if x else math.nan, k * time + x * y, k
            table.append([x, y, *map(float, values)])
    return np.array(table, object).reshape(20, 4, -1)


def same(found, wanted):
    return [repr(x if x != x else Fraction(x)) for x in np.ravel(found).tolist()] == [
        repr(x if x != x else Fraction(x)) for x in wanted.ravel()
    ]


@pytest.mark.parametrize(("start", "budget"), [(0, None), (0, 4), (2**53 + 1, None), (10**30, 4)])
def test_the_array_has_each_variable_rounded_once(start, budget):
    """[ENS-4]"""
    array = ssaref.ensemble(
        ssaref.loads(TEXT), 3, **GRID, budget=budget, variables=True, set={"start": start}
    )
    assert list(array.species) == NAMES
    assert same(array.values, expected(start, budget))


@pytest.fixture
def command(run, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.setattr("tests.ensemble.test_results.model_text", lambda *_, bounds: TEXT)
    return lambda *options: run("--horizon", 3, "--runs", 20, *options)


@pytest.mark.parametrize("budget", [None, 4])
def test_every_format_holds_the_variables(command, budget):
    for ending in ("csv", "npy", "npz", "parquet"):
        command("--variables", "--out", f"a.{ending}", *(["--budget", budget] if budget else []))
    with open("a.csv") as file:
        rows = [[float(row[name] or "nan") for name in NAMES] for row in csv.DictReader(file)]
    table = pq.read_table("a.parquet")
    assert [str(table[name].type) for name in ("Y", "total")] == ["int64", "double"]
    assert list(np.load("a.npz")["species"]) == NAMES
    columns = np.array([table[name].to_numpy() for name in NAMES]).T
    for found in (rows, np.load("a.npy"), np.load("a.npz")["counts"], columns):
        assert same(found, expected(budget=budget))


def test_a_variable_is_summarised_without_being_written(command):
    printed = command(
        "--show", "third", "--show", "ratio", "--out", "a.csv", "--plot", "a.svg", "--json"
    )
    final, thirds = json.loads(printed)["final"], expected()[:, -1, 3]
    assert final["third"]["mean"] == pytest.approx(statistics.mean(thirds), rel=1e-15)
    assert final["third"]["quantiles"]["1"] == max(thirds)
    assert final["ratio"] is None
    with open("a.csv") as file:
        assert file.readline() == "run,time,X,Y\n"
    assert "undefined in some runs" in command("--variables")


def test_a_model_with_no_species_gives_its_variables():
    model = ssaref.loads("parameters = {p = 1}\ninterventions = [{at = 2, set = {p = 0.5}}]")
    assert ssaref.ensemble(model, 3, **GRID)[7, :, 0].values.tolist() == [1, 1, 0.5, 0.5]


def test_a_plot_shades_both_modes_and_not_the_gap():
    job = Job(build({"X": 250}), [Fraction(0), Fraction(1)], 1, runs=1000)
    block = RunBlock.empty(job, 0, 1000)
    block.known[:], block.counts[:, 0] = 2, 250
    block.counts[:, 1, 0] = [(90 if n < 950 else 560) + n % 20 for n in range(1000)]
    summary, figure = EnsembleSummary([(0, 0), (1, 0)], 2), Figure()
    summary.add(excerpt(block, [(0, 0), (1, 0)]))
    draw(figure, job, summary, [0])
    [mesh] = figure.axes[0].collections
    edges, shades = mesh.get_coordinates()[:, 0, 1], mesh.norm(mesh.get_array()[:, 1])
    low, gap, high = (shades[np.searchsorted(edges, count) - 1] for count in (100, 300, 570))
    assert low > high > 0.15
    assert gap == 0


def test_a_plot_is_blank_where_a_variable_is_undefined():
    job = Job(build({"X": 1}), list(map(Fraction, range(3))), 1)
    block, places = RunBlock.empty(job, 0, 1), [(point, 0) for point in range(3)]
    block.known[:], block.counts = 3, np.array([[[0.1], [math.nan], [0.5]]])
    summary, figure = EnsembleSummary(places, 3), Figure()
    summary.add(excerpt(block, places))
    draw(figure, job, summary, [0])
    assert np.isnan(figure.axes[0].lines[-1].get_ydata()).tolist() == [False, True, False]
    assert figure.axes[0].collections[0].get_array().mask.all(axis=0).tolist() == [
        False,
        True,
        False,
    ]


@pytest.mark.parametrize(("flags", "header"), [((), "S1,S2,S3"), (("--variables",), "S1,S2,S3,G")])
def test_a_networks_function_can_be_shown(run, monkeypatch, flags, header):  # noqa: F811
    """Nothing fires, so G stays at 5 + 2 × 3. A function that cannot be read does no harm."""
    text = network("3 1 k", functions=["f() G*time()/K", "odd() mratio(1,2,3)"])
    monkeypatch.setattr("tests.ensemble.test_results.model_text", lambda *_, **__: text)
    printed = run("--horizon", 3, "--show", "f", "--set", "K=4", "--json", "--out", "a.csv", *flags)
    assert json.loads(printed)["final"]["f"]["mean"] == 11 * 3 / 4
    with open("a.csv") as file:
        assert file.readline() == f"run,time,{header}\n"
