"""The simulators that the ensemble benchmark times beside ours. Their set-up is not timed."""

import math
import subprocess
import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from ssaref.formats.models.sbml_writer import sbml_text
from tests.benchmarks.timing import timed
from tests.support import SHARED


def rebop_runs(model, horizon, points, runs, definition=None):
    """A function that makes the runs with rebop's inner binding, in the better of its two modes.

    Rates that are not mass action come from the model's definition.
    """
    import rebop

    solver = rebop.Gillespie().gillespie
    for number, channel in enumerate(model.channels, start=1):
        if channel.constant is None:
            rate = definition[number][1]
        else:  # rebop counts ordered picks of the reactants.
            rate = float(channel.constant) / math.prod(
                math.factorial(n) for _, n in channel.reactants
            )
        sides = channel.reactants, channel.products
        names = ([model.names[i] for i, amount in side for _ in range(amount)] for side in sides)
        solver.add_reaction(rate, *names, None)
    solver.set_init(dict(zip(model.names, model.initial, strict=True)))

    def simulate(sparse, share=1):
        for run in range(math.ceil(runs * share)):
            end = float(horizon) * min(1, runs * share)
            solver.run(end, points - 1, params={}, seed=run, sparse=sparse, var_names=None)

    modes = [True] if len(model.channels) > 100 else [False, True]
    return partial(simulate, min(modes, key=lambda sparse: timed(simulate, sparse, 0.2)[0]))


def bngsim_run(model, horizon, path=None):
    """A function that makes one run with bngsim, of a `.net` file if there is one."""
    import bngsim

    if path:
        theirs = bngsim.Model.from_net(str(path))
    else:
        theirs = bngsim.Model.from_sbml_string(sbml_text(model, model.names))
    simulator = bngsim.Simulator(theirs, method="ssa")

    def simulate():
        theirs.reset()
        simulator.run((0, float(horizon)), 11, seed=1)

    return simulate


@contextmanager
def rejection_program():
    """The path of `rssacr.cpp`, compiled for this processor."""
    with tempfile.TemporaryDirectory() as folder:
        source, program = SHARED / "networks" / "rssacr.cpp", Path(folder, "rssacr")
        subprocess.run(
            ["g++", "-O3", "-march=native", "-std=c++20", "-o", program, source], check=True
        )
        yield program


def rejection_rate(program, model, horizon):
    """The million events per CPU second of that program, by its own clock, over two runs."""
    lines = [(len(model.species), len(model.channels)), model.initial]
    for channel in model.channels:
        reactants = [index for index, amount in channel.reactants for _ in range(amount)]
        changes = [number for pair in channel.change for number in pair]
        lines.append(
            (float(channel.constant), *[*reactants, -1, -1][:2], len(changes) // 2, *changes)
        )
    text = "\n".join(" ".join(map(str, line)) for line in lines)
    output = subprocess.check_output([program, str(float(horizon)), "2"], input=text, text=True)
    events, seconds = map(float, output.split())
    return events / seconds / 1e6
