"""Every way of saving a table gives the rows that were saved."""

import io
from collections import UserDict, UserList

import numpy as np
import pandas as pd
import pytest

import ssaref
from ssaref.core.errors import InputError, LimitError
from ssaref.formats.tables.columns import ColumnFinder
from ssaref.formats.tables.table import open_table
from tests.audit import simulator
from tests.audit.simulator import table_text
from tests.support import build

MODEL = ssaref.loads(simulator.MODEL)
ROWS = simulator.sample_rows(simulator.paths(12), [0.0, 0.25, 0.5, 1.75])
FRAME = pd.DataFrame(ROWS, columns=["run", "time", "X", "Y"])
CLEAN = table_text("run,time,X,Y", ROWS)
NUMBERED = [(number, *row) for number, row in enumerate(ROWS, start=1)]


def read(source, model=MODEL, **options):
    """Rows of (run in order of arrival, time, counts...)."""
    with open_table(model, source, for_events=True, **options) as table:
        batches = list(table.batches)
    rows = sum(batches[1:], batches[0])
    run = np.append(0, np.cumsum(rows.key[1:] != rows.key[:-1]))
    return list(map(tuple, np.column_stack([run, rows.time, rows.state]).tolist()))


def columns_of(species, header):
    model = build(dict.fromkeys(species.split(), 0), *((f"-> {x}", 1) for x in species.split()))
    return ColumnFinder(model, for_events=False).find(tuple(header.split()))


def savetxt(**options):
    np.savetxt(text := io.StringIO(), ROWS, **options)
    return text.getvalue()


LAYOUTS = {
    "clean": CLEAN,
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "no last newline": CLEAN.strip(),
    "NumPy": savetxt(header="run time X Y"),
    "NumPy, commas in the header alone": savetxt(header="run,time,X,Y"),
    "NumPy, commas in the rows alone": savetxt(header="run time X Y", delimiter=",", footer="end"),
    "pandas": FRAME.astype(float).to_csv(),
    "pandas, aligned": FRAME.to_string(index=False),
    "pandas, German": FRAME.to_csv(sep=";", decimal=",", float_format="%.3f"),
    "pandas, quoted decimal commas": FRAME.to_csv(decimal=","),
    "pandas, all quoted": FRAME.to_csv(quoting=1, sep="\t"),
    "write.csv": table_text('"","run","time","X","Y","z"', NUMBERED, '"{}",{},{},{},{},NA'),
    "write.table": table_text('"run" "time" "X" "Y"', NUMBERED, '"{}" "run {}" {} {} {}'),
    "write.table, unquoted": table_text("run\ttime\tX\tY", NUMBERED, "{}\t{}\t{}\t{}\t{}"),
    "concentration names": table_text("Run,time,[X],[Y]", ROWS),
    "COPASI": table_text("# Run\tTime\tX.ParticleNumber\t[Y]\t", ROWS, "{}\t{}\t{}\t{}\t"),
    "gdat": table_text("#      run     time     X     Y", ROWS, " {:8} {:19.12e} {:19.12e} {:9} "),
    "other names": table_text("Trajectory, t (s), x, y", ROWS, "{}, {}, {}, {}"),
    "other order": table_text("Y,note,time,X,run_id", ROWS, '{3},"a, b",{1},+{2},r{0}'),
    "titles": "Time course of X and Y by run\nruns: 12, points: 4\n\n" + CLEAN + "\n,,,\n",
    "joined": "".join(f"Results\n{table_text('run,time,X,Y', [row])}\n" for row in ROWS),
    "ragged ends": CLEAN.replace("0\n", "0,\n"),
    "by time": table_text("run,time,X,Y", sorted(ROWS, key=lambda row: (row[1], -row[0]))),
    "by time, text labels": table_text(
        "run,time,X,Y", sorted(ROWS, key=lambda row: (row[1], -row[0])), "s{},{},{},{}"
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_layout_gives_the_rows_that_were_saved(write, name):
    assert read(write(LAYOUTS[name])) == ROWS


@pytest.mark.parametrize("name", ["clean", "gdat", "joined", "by time", "by time, text labels"])
def test_block_boundaries_do_not_matter(write, small_blocks, name):
    assert read(write(LAYOUTS[name])) == ROWS


def test_files_of_one_run_may_each_have_a_layout(write, tmp_path):
    layouts = [("time,X,Y", "{1},{2},{3}")] * 2 + [("# Y X t", "{3} {2} {1}")]
    for run in range(12):
        header, template = layouts[run % 3]
        write(table_text(header, ROWS[4 * run : 4 * run + 4], template), f"run{run}.txt")
    assert read(tmp_path) == ROWS


def test_a_table_may_be_in_memory():
    assert read(FRAME) == ROWS
    assert read(FRAME.assign(run=FRAME.run.map("r{}".format).astype("category"))) == ROWS
    assert read({name: list(FRAME[name]) for name in FRAME}) == ROWS
    assert read(FRAME.to_records()) == ROWS
    assert read([run[["time", "X", "Y"]] for _, run in FRAME.groupby("run")]) == ROWS
    assert read(np.array(ROWS), header=list(FRAME)) == ROWS
    runs = [run[["time", "X", "Y"]] for _, run in FRAME.groupby("run")]
    assert read(UserList(UserDict(run.to_dict("list")) for run in runs)) == ROWS
    stack = np.array([[(0, 3, 0), (1, 4, 0)], [(0, 3, 0), (1, 2, 1)]])
    assert read(stack, header=["time", "X", "Y"]) == [
        (run, *row) for run, rows in enumerate(stack.tolist()) for row in rows
    ]
    for time in (pd.to_timedelta([1], unit="s"), [[1]], [b"\xff"]):
        with pytest.raises(InputError, match="table 1: the column 'time' holds"):
            read(pd.DataFrame({"time": time, "X": [3], "Y": [0]}))
    with pytest.raises(InputError, match="table 1: is not a table"):
        read(np.array(ROWS))
    with pytest.raises(InputError, match="table 1: row 2: X is missing"):
        read({"time": [0, 1], "X": [1, None], "Y": [0, 0]})


def test_columns_can_be_named_for_a_file_without_a_header(write):
    assert read(write(savetxt()), header=list(FRAME)) == ROWS
    assert read(write(table_text("a,b,c,d", ROWS)), header=list(FRAME)) == ROWS


@pytest.mark.parametrize(
    ("species", "header", "time", "columns"),
    [
        ("a A", "time A a", 0, (2, 1)),
        ("t T", "T t time", 2, (1, 0)),
        ("T", "t T", 0, (1,)),
        ("time run", "run time time run", 1, (2, 3)),
        ("time", "run time_ time", 1, (2,)),
        ("X", "time [X] X", 0, (2,)),
        ("X x", "Time [x] [X]", 0, (2, 1)),
    ],
)
def test_species_keep_their_names(species, header, time, columns):
    assert columns_of(species, header).runs == ((time, columns),)


def test_letter_case_is_not_guessed_between_two_species():
    with pytest.raises(InputError, match="no column for a species such as ab"):
        columns_of("ab Ab", "time AB")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,3,0\n", "has no header line that names the time, a species such as X"),
        ("title\ntime,Z\n0,3\n", "line 2: the header has no column for a species"),
        ("time,X,Y_count\n0,3,0\n", "line 1: the column 'Y_count' may be meant for Y"),
        ("time,X,Y,time\n0,3,0,0\n", "line 1: the columns 'time' and 'time' seem to hold the"),
        ("time,X,Y\n0,3,0\n#N/A,4,0\n", "line 3: the time is missing"),
        ("time,X,Y\n#DIV/0!,4,0\n1,3,0\n", "line 2: the time is '#DIV/0!'"),
        ("time;X;Y\n0;3;0\n#WERT!;#WERT!;0\n", "line 3: the time is '#WERT!'"),
        ("time X Y\n0 3 0\n###### 4 0\n", "line 3: the time is '######'"),
        ("time,X,Y,X\n0,3,0,3\n", "line 1: the columns 'X' and 'X' seem to hold the same"),
        ("time,X,Y\n0,3,0\n\n# so\n1,three,0\n", "line 5: X is 'three', not a number"),
        ("time,X,Y\n0,3,0\n1,NA,0\n", "line 3: X is missing"),
        ("time,X,Y\n0,3,0\nnan,3,0\n", "line 3: the time is missing"),
        ("run,time,X,Y\n1,0,3,0\n,1,3,0\n", "line 3: the run is missing"),
        ("time,X,Y\n0,3,0\n1,3", "line 3: has 2 cells, but the table has 3"),
        ("time,X,Y\n0,3,0\n0,5,3,0\n", "line 3: has 4 cells.*decimal commas"),
        ("time,X,Y\n0,3,0,\n0,5,3,0\n", "line 3: has 4 cells.*decimal commas"),
        ("time,X,Y\n0,3,0\ntime,Y,X\n0,0,3\n", "line 3: the time is 'time'"),
        ('time,X,Y\n0.5,"1,250",0\n', "line 2: the ',' in '1,250' may separate thousands"),
        ("time;X;Y\n0,5;1.250;0\n", "line 2: the '.' in '1.250' may separate thousands"),
        ("time;X;Y\n0;3;0\n500;3;0\n1.000;3;0\n", "line 4: the '.' in '1.000' may separate"),
        ('time,X,Y\n"1,000.5",3,0\n', "line 2: the time is '1,000.5'.*thousands"),
        (CLEAN.encode("utf-16"), "is not UTF-8"),
    ],
)
def test_a_bad_table_is_refused_with_its_place_and_cause(write, text, message):
    with pytest.raises(InputError, match=f"table.csv: .*{message}"):
        read(write(text))


def test_counts_may_be_round_or_a_last_digit_off(write):
    assert read(write("time,X,Y\n1,1e+05,2.9999999999999996\n2,99999,3.000001\n")) == [
        (0, 1, 100000, 3),
        (0, 2, 99999, 3.000001),
    ]


def test_a_line_number_is_right_far_down_a_file(write, small_blocks):
    with pytest.raises(InputError, match=f"line {len(ROWS) + 3}: Y is"):
        read(write(CLEAN + "\n1,2,3,x\n"))


def test_a_file_that_is_missing_or_given_twice_is_refused(write, tmp_path):
    with pytest.raises(InputError, match="absent: cannot be read"):
        read(tmp_path / "absent")
    with pytest.raises(InputError, match="is given more than once"):
        read([write(CLEAN)] * 2)


def test_an_endless_line_is_refused(write):
    """[EXACT-5]"""
    with pytest.raises(LimitError, match="line past the limit"):
        read(write("1," * 2**21))
