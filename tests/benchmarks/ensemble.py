"""Times `ssaref ensemble` beside rebop 0.9.2: `python -m tests.benchmarks.ensemble [TABLE...]`.

The tables are speed, few, cores, start and files. rebop is called through its inner binding, in
the better of its dense and sparse modes, and its results are dropped. Ours come from the public
function. Each figure is the best of a few rounds, and the two take turns.
"""

import math
import os
import statistics
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import rebop

import ssaref
from tests.benchmarks import ensemble_models as models
from tests.benchmarks.timing import command_cost, print_header, print_row, timed
from tests.support import build, model_text

ROUNDS = 3
# Name, model, horizon, points, runs.
MANY = (
    ("Birth and death", models.BIRTH_DEATH, 1000, 11, 1000),
    ("SIR", models.SIR, 250, 11, 10_000),
    ("Oscillator, 16 channels", models.OSCILLATOR, 200, 11, 16),
    ("Ring, 50 channels", models.ring(50), 100, 11, 48),
    ("Hill rates", models.REPRESSILATOR, 100, 11, 200),
    ("Fractional power and exp", models.TOGGLE, 100, 11, 400),
    ("Cancellation to zero", models.CROWDING, 1000, 11, 1000),
    ("Random network, 500 channels", models.network(500), 2, 11, 48),
    ("Many short paths", models.BIRTH_DEATH, 1, 2, 200_000),
    ("1,000-point grid", models.SIR, 250, 1000, 5000),
)
FEW = (
    ("Birth and death", models.BIRTH_DEATH, 500_000),
    ("Oscillator, 16 channels", models.OSCILLATOR, 500),
    ("Hill rates", models.REPRESSILATOR, 10_000),
    ("Random network, 500 channels", models.network(500), 20),
)


def show(title, header, rows):
    print(f"\n### {title}")
    print_header(*header)
    for row in rows:
        print_row(*row)


def rebop_runs(definition, horizon, points, runs, sparse):
    model, solver = build(*definition), rebop.Gillespie().gillespie
    for channel, (_, rate) in zip(model.channels, definition[1:], strict=True):
        if not isinstance(rate, str):  # rebop counts ordered picks of the reactants.
            rate /= math.prod(math.factorial(amount) for _, amount in channel.reactants)
        sides = channel.reactants, channel.products
        names = ([model.names[i] for i, amount in side for _ in range(amount)] for side in sides)
        solver.add_reaction(rate, *names, None)
    solver.set_init(definition[0])

    def simulate():
        for run in range(runs):
            solver.run(horizon, points - 1, params={}, seed=run, sparse=sparse, var_names=None)

    return simulate


def race(definition, horizon, points, runs):
    """Events per CPU second, ours and rebop's. Both sample one law, so we count events once."""
    model = build(*definition)

    def ours():
        return ssaref.ensemble(model, horizon, points=points, runs=runs, seed=1, jobs=1)

    millions = int(ours().events.sum()) / 1e6
    rivals = [rebop_runs(definition, horizon, points, runs, sparse) for sparse in (False, True)]
    first = [timed(rival)[0] for rival in rivals]
    rival = rivals[first.index(min(first))]
    rounds = [(timed(ours)[0], timed(rival)[0]) for _ in range(ROUNDS)]
    return [millions / min(times) for times in zip(*rounds, strict=True)]


def speed():
    def rows():
        ratios = []
        for name, definition, horizon, points, runs in MANY:
            ours, theirs = race(definition, horizon, points, runs)
            ratios.append(ours / theirs)
            yield name, f"{runs:,}", f"{ours:.1f}", f"{theirs:.1f}", f"{ratios[-1]:.1f}"
        yield "Geometric mean", "", "", "", f"{statistics.geometric_mean(ratios):.1f}"

    header = "Model", "Runs", "ssaref", "rebop", "Ratio"
    show("One core, million events per CPU second", header, rows())


def few():
    def rows():
        for name, definition, horizon in FEW:
            rates = (race(definition, horizon // runs, 11, runs) for runs in (1, 2, 4))
            yield name, *(f"{ours / theirs:.1f}" for ours, theirs in rates)

    show("A few long runs, ratio to rebop", ("Model", "1 run", "2 runs", "4 runs"), rows())


def cores():
    def wall(definition, horizon, points, runs, jobs):
        model, settings = build(*definition), {"points": points, "runs": runs, "jobs": jobs}
        work = partial(ssaref.ensemble, model, horizon, seed=1, **settings)
        return timed(work, clock=time.monotonic)[0]

    def rows():
        for name, definition, horizon, points, runs in (MANY[0], MANY[2], MANY[4], MANY[7]):
            job = definition, horizon, points, 16 * runs
            rounds = [(wall(*job, 1), wall(*job, 2)) for _ in range(ROUNDS)]
            one, two = map(min, zip(*rounds, strict=True))
            yield name, f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}"

    show("Wall seconds", ("Model", "One job", "Two jobs", "Speed-up"), rows())


def command(folder, definition, out, *arguments, cache=None):
    """The CPU seconds and the peak megabytes of one command."""
    (path := Path(folder, "model.toml")).write_text(model_text(*definition))
    environment = os.environ | ({"NUMBA_CACHE_DIR": cache} if cache else {})
    usual = "--seed", 1, "--jobs", 1, "--out", Path(folder, out)
    return command_cost("ensemble", path, *usual, *arguments, env=environment)


def start():
    tiny = "out.csv", "--horizon", 0.01, "--points", 2, "--runs", 1
    cases = (
        ("The first ever, which compiles", models.SIR),
        ("The same again", models.SIR),
        ("A new model with Hill rates", models.REPRESSILATOR),
        ("A new model with 500 channels", models.network(500)),
    )
    with tempfile.TemporaryDirectory() as folder:
        rows = ((name, f"{command(folder, m, *tiny, cache=folder)[0]:.2f}") for name, m in cases)
        show("Start-up of the command", ("Run", "CPU seconds"), rows)


def files():
    def row(folder, suffix, runs):
        settings = "--horizon", 1, "--points", 2, "--runs", runs
        cpu, peak = command(folder, models.BIRTH_DEATH, f"out{suffix}", *settings)
        return suffix, f"{runs:,}", f"{cpu:.2f}", f"{peak:.0f}"

    with tempfile.TemporaryDirectory() as folder:
        kinds = ".csv", ".npy", ".parquet"
        rows = (row(folder, suffix, runs) for suffix in kinds for runs in (10**6, 10**7))
        show("Short paths to a file", ("Format", "Runs", "CPU seconds", "Peak MB"), rows)


if __name__ == "__main__":
    tables = {table.__name__: table for table in (speed, few, cores, start, files)}
    for name in sys.argv[1:] or tables:
        tables[name]()
