"""Rows a CPU second, and peak memory, of the whole `ssaref audit` command.

python -m tests.benchmarks.audit [ROWS [NAME...]]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tests.benchmarks.timing import command_cost
from tests.support import model_text

MODEL = model_text({"X": 10}, ("-> X", 10), ("X ->", 1))
HORIZON = 10


def events(rows):
    """Columns of about so many events, in order of step, from runs that advance together."""
    generator = np.random.default_rng(0)
    run = np.arange(rows // 200)
    time, count, steps = np.zeros(len(run)), np.full(len(run), 10), []
    while len(run):
        time = time + generator.exponential(1 / (10 + count))
        is_death = generator.random(len(run)) * (10 + count) < count
        count = count + 1 - 2 * is_death
        steps.append([column[time < HORIZON] for column in (run, time, 1 + is_death, count)])
        run, time, _, count = steps[-1]
    return dict(
        zip(
            ("run", "time", "channel", "X"),
            map(np.concatenate, zip(*steps, strict=True)),
            strict=True,
        )
    )


def samples(rows, points=101):
    """Columns of samples, from the process's binomial and Poisson transition law."""
    generator, kept = np.random.default_rng(0), np.exp(-HORIZON / (points - 1))
    counts = [np.full(rows // points, 10)]
    for _ in range(points - 1):
        arrivals = generator.poisson(10 * (1 - kept), len(counts[0]))
        counts.append(generator.binomial(counts[-1], kept) + arrivals)
    run, point = np.divmod(np.arange(len(counts[0]) * points), points)
    return {"run": run, "time": point * HORIZON / (points - 1), "X": np.ravel(counts, order="F")}


def ordered(columns, name):
    order = np.argsort(columns[name], kind="stable")
    return {key: column[order] for key, column in columns.items()}


def lines(columns, separator=",", width=0, mark="."):
    cells = (pa.array(column).cast(pa.large_string()) for column in columns.values())
    cells = (pc.ascii_lpad(pc.replace_substring(cell, ".", mark), width) for cell in cells)
    return pc.binary_join_element_wise(*cells, pa.scalar(separator, pa.large_string()))


def save(path, header, rows):
    with open(path, "w") as file:
        print(header, file=file)
        for start in range(0, len(rows), 10**5):
            print("\n".join(rows[start : start + 10**5].to_pylist()), file=file)


def write(name, rows, folder):
    columns = samples(rows) if name.startswith("samples") else events(rows)
    columns = ordered(columns, "time" if name.endswith("by-time") else "run")
    separator, *style = {"events-aligned": (" ", 20), "events-german": (";", 0, ",")}.get(
        name, (",",)
    )
    if name.endswith("files"):
        starts = np.flatnonzero(np.diff(columns.pop("run"), prepend=-1, append=-1))
        text = lines(columns)
        for run in range(len(starts) - 1):
            save(folder / f"{run}.csv", ",".join(columns), text[starts[run] : starts[run + 1]])
    else:
        save(folder / "all.csv", separator.join(columns), lines(columns, separator, *style))
    return len(columns["time"])


NAMES = [
    *("events", "events-by-time", "events-aligned", "events-german", "events-files"),
    *("samples", "samples-by-time", "samples-files"),
]


def main(rows="10000000", *names):
    print(f"{'table':18}{'rows':>12}{'CPU s':>8}{'rows/s':>12}{'peak MB':>9}")
    for name in names or NAMES:
        with tempfile.TemporaryDirectory() as scratch:
            model, folder = Path(scratch, "model.toml"), Path(scratch, "tables")
            model.write_text(MODEL)
            folder.mkdir()
            count, mode = write(name, int(rows), folder), f"--{name.partition('-')[0]}"
            seconds, megabytes = command_cost("audit", model, mode, folder, "--horizon", HORIZON)
        print(
            f"{name:18}{count:12,}{seconds:8.1f}{count / seconds:12,.0f}{megabytes:9.0f}",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
