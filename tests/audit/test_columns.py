"""Wide tables, concentrations, names, sums and missing columns give the counts that were saved."""

import numpy as np
import pandas as pd
import pytest

import ssaref
from ssaref.core.errors import InputError
from ssaref.formats.tables.table import open_table
from tests.audit import simulator
from tests.audit.simulator import table_text
from tests.engine.sbml_drafts import Draft
from tests.support import build, command

MODEL = ssaref.loads(simulator.MODEL)
TIMES, RUNS = [0, 0.5, 1, 1.5], 12
ROWS = np.array(simulator.sample_rows(simulator.paths(RUNS), TIMES))
COUNTS = ROWS[:, 2:].reshape(RUNS, len(TIMES), 2)


def opened(source, model=MODEL, **options):
    """The table, and its rows as (run in order of arrival, time, counts...)."""
    with open_table(model, source, for_events=False, **options) as table:
        batches = list(table.batches)
    rows = sum(batches[1:], batches[0])
    run = np.append(0, np.cumsum(rows.key[1:] != rows.key[:-1]))
    return table, np.column_stack([run, rows.time, rows.state])


def wide(name, by_species=False):
    cells = [(run, index) for run in range(RUNS) for index in range(2)]
    cells.sort(key=lambda cell: cell[by_species])
    frame = pd.DataFrame(np.column_stack([TIMES, *(COUNTS[run, :, x] for run, x in cells)]))
    frame.columns = ["time", *(name(run, "XY"[x]) for run, x in cells)]
    return frame


@pytest.mark.parametrize("by_species", [False, True])
@pytest.mark.parametrize(
    "name",
    [
        lambda run, x: x,
        lambda run, x: f"{x}.{run}" if run else x,
        lambda run, x: f"{x}...{2 * run + 2 + (x == 'Y')}",
        lambda run, x: f"{x}_{run + 1}",
        lambda run, x: f"{x}{run}",
        lambda run, x: f"{x.lower()}_{run}",
        lambda run, x: f"{x} (run {run})",
        lambda run, x: f"[{x}]_rep{run}",
        lambda run, x: f"Run{run}.{x}",
    ],
)
def test_a_table_may_have_columns_for_each_run(write, small_blocks, name, by_species):
    frame = wide(name, by_species)
    for source in (frame, write(frame.to_csv(index=False))):
        table, rows = opened(source)
        assert (rows == ROWS).all()
        assert table.unread == []


def test_tables_may_be_joined_side_by_side(write):
    runs = [pd.DataFrame({"time": TIMES, "X": run[:, 0], "Y": run[:, 1]}) for run in COUNTS]
    text = pd.concat(runs, axis=1).to_csv(index=False)
    indexed = pd.concat([run.set_index("time") for run in runs], axis=1, keys=range(RUNS))
    for source in (write(text), pd.read_csv(write(text)), indexed):
        assert (opened(source)[1] == ROWS).all()


@pytest.mark.parametrize("name", ["X.{}", "{}", "run {}", "V{}"])
@pytest.mark.parametrize(("rate", "verdict"), [(1, "conforms"), (1.1, "fails")])
def test_every_run_of_a_wide_table_is_judged(write, name, rate, verdict):
    random, counts = np.random.default_rng(1), [np.full(200, 100)]
    counts += [random.binomial(counts[0], np.exp(-rate))]
    header = ",".join(["time", *map(name.format, range(200))])
    path = write(table_text(header, [(time, *row) for time, row in enumerate(counts)]))
    report = ssaref.audit(build({"X": 100}, ("X ->", 1)), samples=path)
    assert (report.verdict, report.cases[0].title[:8]) == (verdict, "200 runs")


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ("time,X_1,X_2,Y_1,Y_3", "not for the same runs"),
        ("time,X,X.1,Y,z", "not for the same runs"),
        ("run,time,X,X.1,Y", "seem to hold the same thing"),
    ],
)
def test_an_irregular_wide_table_is_refused(write, header, message):
    with pytest.raises(InputError, match=f"line 1: .*{message}"):
        opened(write(f"{header}\n0,0,3,3,0\n"))


def test_whatever_is_not_read_is_named(write):
    text = table_text("run,time,X,Y,X_0,X2,,seed", ROWS.tolist(), "{},{},{},{},3,9,1,7")
    table, rows = opened(write(text + "# 11,2,3,0,3,9,1,7\n# the end\n"))
    assert (rows == ROWS).all()
    assert "'X_0', 'X2', '#7', 'seed'" in table.unread[0]
    assert "1 row behind a comment mark" in table.unread[1]
    assert table.unread[1].endswith(f"line {len(ROWS) + 2}.")


@pytest.mark.parametrize(
    ("header", "template"),
    [
        ("run,time,X,Y", "#{:.0f},{},{},{}"),
        ("run time X Y\n# a remark", "#run{:.0f} {} {} {}"),
        ('"node","time","X","Y"', '"#{:.0f}",{},{},{}'),
        ("node,time,X,Y", "{},{},{},{}"),
    ],
)
def test_runs_may_have_other_labels(write, small_blocks, header, template):
    by_time = sorted(ROWS.tolist(), key=lambda row: row[1])
    assert (opened(write(table_text(header, by_time, template)))[1] == ROWS).all()


def test_a_first_row_without_a_time_is_not_taken_for_a_title(write):
    with pytest.raises(InputError, match="line 1: the time is missing"):
        opened(write("#N/A,3\n1,4\n"), header=["time", "X"])


def test_times_may_be_given_in_place_of_a_column(write, small_blocks):
    times, by_time = np.array(TIMES), sorted(ROWS.tolist(), key=lambda row: row[1])
    assert (
        opened(write(table_text("run,X,Y", by_time, "{0},{2},{3}")), times=times)[1] == ROWS
    ).all()
    assert (opened(wide(lambda _, x: x).drop(columns="time"), times=times)[1] == ROWS).all()
    alone = write(table_text("X", ROWS.tolist(), "{2}"))
    assert (opened(alone, times=times)[1][:, 1:3] == ROWS[:, 1:3]).all()
    with pytest.raises(InputError, match="line 49: a run ends here after 3 rows, but 5 times"):
        opened(alone, times=np.arange(5.0))
    with pytest.raises(InputError, match="times were given, but there is a column 'time'"):
        opened(wide(lambda _, x: x), times=times)


def test_the_command_takes_times(write):
    rows = simulator.sample_rows(simulator.paths(300), TIMES)
    model, path = write(simulator.MODEL, "m.toml"), write(table_text("X Y", rows, "{2} {3}"))
    assert command("audit", model, "--samples", path, "--times", "0,0.5,...,1.5").returncode == 0
    assert ssaref.audit(MODEL, samples=path, times=[0, 1, 2, 3]).verdict == "fails"
    with pytest.raises(InputError, match=r"no column for the time \(or give --times"):
        ssaref.audit(MODEL, samples=path)


def test_species_that_follow_from_the_others_are_filled_in():
    species = {"E": 5, "S": 9, "C": 0, "P": 0, "Idle": 7, "W": 2}
    model = build(species, ("E + S -> C", 1), ("C -> E + 2 P", 1), ("-> W", 1))
    table, rows = opened({"time": [0, 1], "C": [0, 3], "P": [0, 4]}, model)
    assert table.observed == (0, 1, 2, 3, 4)
    assert rows[1, 2:].tolist() == [2, 4, 3, 4, 7, 2]
    assert "counts of W," in table.unread[0]
    assert opened({"time": [0], "C": [0]}, model)[0].observed == (0, 2, 4)


def test_all_tables_need_the_same_species():
    with pytest.raises(InputError, match="table 2: has no column for Y, but table 1 has one"):
        opened([{"time": [0], "X": [3], "Y": [0]}, {"time": [0], "X": [3]}])


def chain(size, start=3):
    """The model of `simulator`, as SBML in a compartment of this size."""
    draft = Draft(3, 1)
    draft.cell.setSize(size)
    draft.x.setInitialAmount(start)
    draft.species("Y", InitialAmount=0)
    draft.reaction("10")
    draft.reaction("X", [("X", 1)], [("Y", 1)])
    draft.reaction("0.5 * Y", [("Y", 1)], [])
    return draft


@pytest.mark.parametrize("size", [2.3, 2, 0.5, 0.95, 10, 1000, 1e-15, 1 / 3])
@pytest.mark.parametrize("header", ["X,Y", "[X],[Y]"])
@pytest.mark.parametrize("digits", ["", "g", ".4g"])
@pytest.mark.parametrize("first", [0, 1])
def test_counts_and_concentrations_are_told_apart(write, size, header, digits, first):
    model, kept = chain(size).load(), ROWS[ROWS[:, 1] >= first]
    template = "{},{}" + f",{{:{digits}}}" * 2
    # Without the start, a column that says concentration is believed wherever it can be.
    for scale in (size, 1) if header == "X,Y" or not first else (size,):
        text = table_text(f"run,time,{header}", (kept / [1, 1, scale, scale]).tolist(), template)
        table, rows = opened(write(text), model)
        assert (rows == kept).all()
        assert any("concentration" in note for note in table.unread) == (scale == size)


def test_a_concentration_that_is_no_count_is_a_fault(write):
    path = write("time,[X],[Y]\n0,1.30435,0\n1,1.52174,0\n")
    (finding,) = ssaref.audit(chain(2.3).load(), samples=path).findings
    assert finding.clause == "IN-10"


def test_a_concentration_that_lost_its_count_is_refused(write):
    counts = 1234567 + np.arange(40) * 7
    text = table_text("time,[X],[Y]", enumerate(counts / 2.3), "{},{:g},0")
    with pytest.raises(InputError, match="line 2: the concentration of X, 536768, has too few"):
        opened(write(text), chain(2.3, 1234567).load())


def test_a_concentration_in_a_compartment_that_varies_is_refused(write):
    draft = chain(1)
    draft.cell.setConstant(False)
    draft.rule("cell", "1 + X")
    assert opened(write("time,X,Y\n0,3,0\n"), draft.load())[1].tolist() == [[0, 0, 3, 0]]
    with pytest.raises(InputError, match="line 2: X seems to be a concentration"):
        opened(write("time,X,Y\n0,0.75,0\n"), draft.load())


@pytest.mark.parametrize(
    ("labels", "header"),
    [
        (["free, active", "B(r!1)"], "Time\tfree, active\tB(r!1)"),
        (["P (bound)", ""], 'Time\t[P (bound)]\t"Y.ParticleNumber"'),
        (["Y", "X"], "Time\tY\tX"),
        (["Y", "X"], "time\t[X]\t[Y]"),
        (["Y", "Z"], "t\tY\tZ"),
        (["", ""], "# time S1 S2"),
        (["", ""], "# time 1 2"),
    ],
)
def test_columns_may_have_sbml_names_or_numbers(write, labels, header):
    draft = chain(1)
    for name, label in zip("XY", labels, strict=True):
        draft.model.getSpecies(name).setName(label)
    path = write(table_text(header, ROWS.tolist(), "{1}\t{2}\t{3}"))
    assert (opened(path, draft.load())[1][:, 1:] == ROWS[:, 1:]).all()


def test_sums_of_species_are_read_where_the_species_are_missing():
    draft = chain(1)
    for name, formula in (("total", "X + Y"), ("twice", "2 * Y"), ("square", "X * X")):
        draft.parameter(name)
        draft.rule(name, formula)
    _, time, x, y = ROWS.T
    table, rows = opened(
        {"time": time, "total": x + y, "twice": 2 * y, "square": x * x}, draft.load()
    )
    assert (rows[:, 2:4] == ROWS[:, 2:]).all()
    assert table.unread == ["1 column that went unread: 'square'."]
    table, rows = opened({"time": time, "total": x + y}, draft.load())
    assert [table.model.names[index] for index in table.observed] == ["total"]
    assert [channel.change for channel in table.model.channels] == [
        ((0, 1), (2, 1)),
        ((0, -1), (1, 1)),
        ((1, -1), (2, -1)),
    ]


@pytest.mark.parametrize(("speed", "verdict"), [(1, "conforms"), (1.3, "fails")])
def test_a_sum_of_species_alone_is_judged(speed, verdict):
    draft = chain(1)
    draft.parameter("total")
    draft.rule("total", "X + Y")
    run, time, x, y = np.transpose(simulator.sample_rows(simulator.paths(300, speed), TIMES))
    report = ssaref.audit(draft.load(), samples={"run": run, "time": time, "total": x + y})
    assert report.verdict == verdict


def test_our_own_ensemble_is_a_table():
    array = ssaref.ensemble(MODEL, 1, points=3, runs=4, seed=1, jobs=1)
    table, rows = opened(array)
    assert (rows[:, 2:] == array.values.reshape(-1, 2)).all()
    assert table.unread == []
