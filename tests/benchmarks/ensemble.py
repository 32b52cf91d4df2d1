"""Times `ssaref ensemble` beside its peers: `python -m tests.benchmarks.ensemble [TABLE...]`.

The tables are speed, avx2, lone, few, networks, prepare, doubts, interventions, cores, start and
files. Ours come from the public function, with its preparation. Most figures are the best of a
few rounds.

The networks are the `.net` files in the outside data's folder `networks`, and in any folder that
SSAREF_NETWORKS names. The baseline `rssacr.cpp` is in the first, and needs g++.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from fractions import Fraction
from functools import partial
from pathlib import Path

import ssaref
from ssaref.fast.blocks import Job
from ssaref.fast.compiler.kernel_tables import CompiledJob
from ssaref.fast.engine import FastEngine
from ssaref.fast.hand_overs import Need, RestartError
from tests.benchmarks import ensemble_models as models
from tests.benchmarks.ensemble_peers import (
    bngsim_run,
    rebop_runs,
    rejection_program,
    rejection_rate,
)
from tests.benchmarks.timing import command_cost, print_header, print_row, timed
from tests.ensemble.oracle import ignore
from tests.support import SHARED, build, model_of, model_text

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
# Name, model, and a horizon for one long run.
LONE = (
    ("Birth and death", models.BIRTH_DEATH, 1_000_000),
    ("Oscillator, 16 channels", models.OSCILLATOR, 2000),
    ("Ring, 50 channels", models.ring(50), 3000),
    ("Hill rates", models.REPRESSILATOR, 20_000),
    ("Fractional power and exp", models.TOGGLE, 40_000),
    ("Cancellation to zero", models.CROWDING, 500_000),
    ("One ion channel", models.ION_CHANNEL, 2_000_000),
    ("A gene that switches", models.TELEGRAPH, 500_000),
    ("Random network, 500 channels", models.network(500), 100),
)
# For each network: a horizon, and a shorter one that rebop and bngsim reach in a few seconds.
HORIZONS = {
    "multistate": (3000, 3000),
    "multisite2": (30, 20),
    "egfr_net": (3, 1),
    "BCR": (1, "0.004"),
    "fceri_gamma2": (100, 10),
}
AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+bmi,+bmi2,+popcnt"}


def show(title, header, rows):
    print(f"\n### {title}")
    print_header(*header)
    for row in rows:
        print_row(*row)


def ours(model, horizon, runs, points=11):
    """Run an ensemble, and return its millions of events."""
    result = ssaref.ensemble(model, horizon, points=points, runs=runs, seed=1, jobs=1)
    return int(result.events.sum()) / 1e6


def best_times(*works):
    """The least CPU time of each, when they take turns."""
    return [
        *map(min, zip(*([timed(work)[0] for work in works] for _ in range(ROUNDS)), strict=True))
    ]


def race(definition, horizon, points, runs):
    """Events per CPU second, ours and rebop's. Both sample one law, so we count events once."""
    model = build(*definition)
    work = partial(ours, model, horizon, runs, points)
    millions, rival = work(), rebop_runs(model, horizon, points, runs, definition)
    return [millions / seconds for seconds in best_times(work, rival)]


def speed():
    def rows():
        ratios = []
        for name, definition, horizon, points, runs in MANY:
            mine, theirs = race(definition, horizon, points, runs)
            ratios.append(mine / theirs)
            yield name, f"{runs:,}", f"{mine:.1f}", f"{theirs:.1f}", f"{ratios[-1]:.1f}"
        yield "Geometric mean", "", "", "", f"{statistics.geometric_mean(ratios):.1f}"

    header = "Model", "Runs", "ssaref", "rebop", "Ratio"
    show("One core, million events per CPU second", header, rows())


def avx2():
    print("\nWith AVX2 alone:", flush=True)
    line = [sys.executable, "-m", "tests.benchmarks.ensemble", "speed"]
    subprocess.run(line, env=os.environ | AVX2, check=True)


def network_files():
    """Each network's name, path and two horizons, smallest first."""
    folders = SHARED / "networks", *filter(None, [os.environ.get("SSAREF_NETWORKS")])
    found = {path.stem: path for folder in folders for path in Path(folder).glob("*.net")}
    return [
        (name, found[name], *map(Fraction, HORIZONS[name])) for name in HORIZONS if name in found
    ]


def lone():
    def row(name, model, horizon, short, definition=None, path=None):
        work = partial(ours, model, horizon, 1)
        rivals = [rebop_runs(model, short, 11, 1, definition)]
        if name != "BCR":  # bngsim does not finish on it.
            rivals.append(bngsim_run(model, short, path))
        sizes = work(), *[ours(model, short, 1)] * len(rivals)
        rates = [size / cost for size, cost in zip(sizes, best_times(work, *rivals), strict=True)]
        cells = [f"{rate:.3g}" for rate in rates] + ["did not finish"]
        return name, *cells[:3], f"{rates[0] / max(rates[1:]):.1f}"

    def rows():
        for name, definition, horizon in LONE:
            yield row(name, build(*definition), horizon, horizon, definition)
        for name, path, horizon, short in network_files():
            yield row(name, ssaref.load(path), horizon, short, path=path)

    header = "Model", "ssaref", "rebop", "bngsim", "Ratio to the faster"
    show("One run, million events per CPU second", header, rows())


def few():
    def rows():
        for name, definition, horizon in LONE:
            rates = (race(definition, horizon // (4 * runs), 11, runs) for runs in (2, 4, 8))
            yield name, *(f"{mine / theirs:.1f}" for mine, theirs in rates)

    show("A few long runs, ratio to rebop", ("Model", "2 runs", "4 runs", "8 runs"), rows())


def networks():
    def rows(program):
        ratios = []
        for name, path, horizon, _ in network_files():
            model = ssaref.load(path)
            ours(model, horizon / 1000, 1)  # This loads the kernel.
            seconds, millions = timed(ours, model, horizon, 16)
            mine, theirs = millions / seconds, rejection_rate(program, model, horizon)
            ratios.append(mine / theirs)
            rates = (f"{rate:.3g}" for rate in (mine, theirs, ratios[-1]))
            yield name, f"{len(model.channels):,}", horizon, *rates
        yield "Geometric mean", "", "", "", "", f"{statistics.geometric_mean(ratios):.2g}"

    header = "Network", "Channels", "T", "ssaref", "rssacr.cpp", "Ratio"
    with rejection_program() as program:
        show("16 runs, million events per CPU second", header, rows(program))


def prepare():
    def row(name, path):
        loading, model = timed(ssaref.load, path)
        return name, f"{loading:.3f}", f"{timed(ours, model, Fraction(1, 10**9), 16)[0]:.3f}"

    ours(build(*models.SIR), 1, 1)
    rows = (row(name, path) for name, path, _, _ in network_files())
    show("CPU seconds before the first event", ("Network", "Loading", "Preparing"), rows)


def doubts():
    """The worst case of a doubt about a time: a run, and then all of it with the fine clock."""

    def row(name, model, horizon):
        compiled = CompiledJob(Job(model, [Fraction(0), Fraction(horizon)], 1))
        engine, late = FastEngine(compiled), RestartError(Need.FINE_CLOCK, 2**60)
        usual, fine = best_times(
            partial(engine.run, 0, 1, ignore), partial(engine.run_alone, compiled, 0, late, ignore)
        )
        return name, f"{(usual + fine) / usual:.1f}"

    def rows():
        for name, definition, horizon in LONE:
            yield row(name, build(*definition), horizon // 4)
        for name, path, horizon, _ in network_files():
            yield row(name, ssaref.load(path), horizon / 4)

    show("A run with a doubt at its end", ("Model", "Times its usual cost"), rows())


def interventions():
    """The first four are the DSMTS's cases 00028, 00029, 00032 and 00033."""
    queue = {"channels": [("-> X", "k"), ("X ->", 0.1)], "k": 1}
    dimers = {
        "channels": [("2 P -> P2", 0.001), ("P2 -> 2 P", 0.01)],
        "species": {"P": 100, "P2": 0},
    }
    cells = {"channels": [("-> X", 10), ("-> Y", 10)], "species": {"X": 0, "Y": 0}}
    cases = (
        ("Immigration and death, set at 25", queue, 50, "at = 25; set = {X = 50}"),
        ("The same, set at 22.5", queue, 50, "at = 22.5; set = {X = 20}"),
        ("Dimers, reset at 25", dimers, 50, "at = 25; set = {P = 100, P2 = 0}"),
        ("Dimers, reset past 30", dimers, 50, 'when = "P2 > 30"; set = {P = 100, P2 = 0}'),
        (
            "Immigration, switched off and on",
            queue,
            2000,
            'when = "X > 12"; set = {k = 0}',
            'when = "X < 4"; set = {k = 3}',
        ),
        (
            "Two counts, halved every 40 events",
            cells,
            100,
            'when = "X >= 40"; set = {X = "floor(X / 2)", Y = "floor(Y / 2)"}',
        ),
    )

    def row(name, parts, horizon, *entries):
        model, runs = model_of(*entries, **parts), 10_000
        works = [partial(ours, each, horizon, runs, 51) for each in (model, model_of(**parts))]
        millions, (seconds, plain) = works[0](), best_times(*works)
        exactly = partial(ssaref.simulate, model, horizon, seed=1)
        path, [exact] = exactly(), best_times(exactly)
        gain = millions * 1e6 / seconds / (len(path.events) / exact)
        return name, f"{seconds:.3f}", f"{plain:.3f}", f"{gain:,.0f}"

    header = "Model", "CPU seconds", "Without interventions", "Times the exact engine's speed"
    show("10,000 runs at 51 times", header, (row(*case) for case in cases))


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
    tables = {
        table.__name__: table
        for table in (
            speed,
            avx2,
            lone,
            few,
            networks,
            prepare,
            doubts,
            interventions,
            cores,
            start,
            files,
        )
    }
    for name in sys.argv[1:] or tables:
        tables[name]()
