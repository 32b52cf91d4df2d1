"""`ssaref law` as a user runs it."""

import csv
import json
import math
import subprocess
import sys
from fractions import Fraction

import pytest

import ssaref
from ssaref.report.figures import figure_file
from ssaref.report.law_plots import draw_law
from tests.law.oracles import mp
from tests.support import build, command, model_text

P = math.exp(-1)


@pytest.fixture
def law(tmp_path):
    path = tmp_path / "decay.toml"
    path.write_text(model_text({"A": 1, "B": 0}, ("A -> B", 1)))
    return lambda *options: command("law", path, "--horizon", 1, "--points", 3, *options)


def test_json(law):
    document = json.loads(law("--json", "--marginal", "--joint", "--all-times").stdout)
    assert document["times"] == [0, 0.5, 1]
    assert document["mean"]["A"] == pytest.approx([1, P**0.5, P])
    assert document["sd"]["B"][-1] == pytest.approx(math.sqrt(P - P * P))
    assert 0 < document["error"][-1] <= 1e-9
    assert document["marginal"]["A"] == pytest.approx({"0": 1 - P, "1": P})
    assert document["marginals"][0] == {"A": {"1": 1}, "B": {"0": 1}}
    assert document["joint"] == document["joints"][-1]
    assert document["joint"]["states"] == [[0, 1], [1, 0]]


def test_digits(law):
    document = json.loads(law("--json", "--digits", 50).stdout)
    assert abs(mp.mpf(document["marginal"]["A"]["1"]) - mp.exp(-1)) < 1e-50
    assert Fraction(document["error"][-1]) == Fraction(1, 10**50)


def test_csv(law):
    rows = list(csv.DictReader(law("--csv", "--from", "A=3, B=1").stdout.splitlines()))
    moments = ["A-mean", "B-mean", "A-sd", "B-sd"]
    assert list(rows[0]) == [
        "time",
        *moments,
        "error",
        *(f"{m}-error" for m in moments),
        "withheld",
    ]
    assert float(rows[-1]["B-mean"]) == pytest.approx(4 - 3 * P)
    rows = list(csv.reader(law("--csv", "--joint").stdout.splitlines()))
    assert [row[:3] for row in rows] == [["time", "A", "B"], ["1", "0", "1"], ["1", "1", "0"]]


def test_tables_and_a_plot(law, tmp_path):
    result = law("--marginal", "--plot", tmp_path / "law.svg")
    assert ["1", "A", "1", "0.3678794412"] in [line.split() for line in result.stdout.splitlines()]
    assert "Both within" in (tmp_path / "law.svg").read_text()
    assert "Marginals at time 1" in (tmp_path / "law.svg").read_text()


@pytest.mark.parametrize("options", [[], ["--digits", 25]])
def test_the_printed_moments_are_within_the_printed_bounds(law, options):
    """[CME-8]"""
    truth = {"mean": mp.exp(-1), "sd": mp.sqrt(mp.exp(-1) - mp.exp(-2))}
    document = json.loads(law("--json", *options).stdout, parse_float=str)
    row = list(csv.DictReader(law("--csv", *options).stdout.splitlines()))[-1]
    lines = {line.split()[0]: line.split() for line in law(*options).stdout.splitlines() if line}
    for column, kind in enumerate(truth):
        for value, bound in [
            (document[kind]["A"][-1], document[f"{kind}_error"]["A"][-1]),
            (row[f"A-{kind}"], row[f"A-{kind}-error"]),
            (lines["1"][1 + 2 * column], lines["A"][1 + column]),
        ]:
            assert abs(mp.mpf(value) - truth[kind]) <= mp.mpf(bound) < (1e-24 if options else 1e-9)
    assert (document["withheld"], row["withheld"]) == ({}, "")


def test_every_format_withholds_a_mean_that_a_rare_mutant_decides(tmp_path):
    """The true mean is 235,385. [CME-8]"""
    path, reason = tmp_path / "mutant.toml", "rare large values may decide"
    path.write_text(model_text({"M": 0}, ("-> M", 1e-12), ("M -> 2 M", 1)))

    def printed(*options):
        return command("law", path, "--horizon", 40, "--points", 2, *options).stdout

    text = printed("--plot", tmp_path / "law.svg")
    assert text.splitlines()[2].split()[:3] == ["40", "withheld", "withheld"]
    assert f"Withheld for M: {reason}" in text
    assert f"Withheld: {reason}" in (tmp_path / "law.svg").read_text()
    row = list(csv.DictReader(printed("--csv").splitlines()))[-1]
    assert row["M-mean"] == row["M-sd"] == row["M-mean-error"] == ""
    assert reason in row["withheld"]
    document = json.loads(printed("--json"))
    assert document["mean"] == document["sd"] == document["mean_error"] == {"M": [0, None]}
    assert reason in document["withheld"]["M"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--json", "--csv"], "not both"),
        (["--all-times"], "needs --marginal or --joint"),
        (["--from", "A"], "like A=3"),
        (["--from", "A=1.5"], "not a whole number"),
        (["--from", "A=1", "--from", "A=2"], "twice"),
        (["--json", "--max-work", "1"], "decay.toml: the model is too large"),
    ],
)
def test_errors(law, options, message):
    result = law(*options)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.parametrize("name", ["time", "probability"])
def test_no_column_of_a_csv_file_is_named_twice(tmp_path, name):
    (path := tmp_path / "model.toml").write_text(model_text({name: 1}, (f"{name} ->", 1)))
    result = command("law", path, "--horizon", 1, "--joint", "--csv")
    assert (result.returncode, result.stdout) == (2, "")
    assert f"its own column {name}" in result.stderr


def test_a_plot_gives_each_species_its_own_scale(tmp_path):
    model = build({"X": 10**18, "Y": 0}, ("X -> Y", "piecewise(1, Y < 2, 0)"))
    with figure_file(tmp_path / "law.svg") as figure:
        draw_law(figure, ssaref.law(model, 1))
        with pytest.raises(ssaref.LimitError, match="unit of time"):
            draw_law(figure, ssaref.law(build({"X": 1}), "1e400"))
    large, small = figure.axes[1::2]
    assert large.get_xlabel().endswith(str(10**18 - 2))
    assert large.lines[0].get_xdata().tolist() == small.lines[0].get_xdata().tolist() == [0, 1, 2]
    assert large.lines[0].get_ydata() == pytest.approx([1 - 2 * P, P, P])


def test_a_small_model_loads_neither_scipy_nor_a_compiler():
    script = "import ssaref, sys; ssaref.law('example:infection', 1).mean; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numba", "scipy"} & set(modules)
