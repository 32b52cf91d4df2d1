"""The DSMTS's own criterion, applied to a design. Its files stay outside the project."""

from dataclasses import replace
from functools import cache

import numpy as np

import ssaref
from ssaref.protocol.export import model_message
from tests.catalogue.simulator import Design, Simulator
from tests.support import DSMTS

_WITH_SBML_EVENTS = {"00028", "00033"}
# These two have nine tenths of the suite's events.
_HEAVY = {"00005", "00023"}
_RUNS_AT_ONCE = 100


@cache
def models():
    """Each model's name, message and table of published means and deviations."""
    found = []
    for results in sorted(DSMTS.glob("*/*-results.csv")):
        name = results.parent.name
        if name not in _WITH_SBML_EVENTS:
            message = model_message(ssaref.load(results.with_name(f"{name}-sbml-l3v2.xml")))
            published = np.genfromtxt(results, delimiter=",", names=True, deletechars="")
            found.append((name, message, published))
    return found


def _give_up():
    raise RuntimeError("no answer at an absorbing state")


def excursions(design, runs, heavy_runs, seed):
    """How many means and how many variances are out of range, or None if a model cannot be run."""
    if design.on_absorption is not Design().on_absorption:
        design = replace(design, on_absorption=_give_up)
    simulator, generator, counts = Simulator(design, 2 * 10**7), np.random.default_rng(seed), [0, 0]
    for name, message, published in models():
        n, times = heavy_runs if name in _HEAVY else runs, published["time"].copy()
        size = min(n, _RUNS_AT_ONCE) if name in _HEAVY else n
        seeds = generator.integers(1, 2**31 - n, n // size).tolist()
        try:
            batches = [design.samples(simulator, message, times, size, each) for each in seeds]
        except RuntimeError:
            return None
        samples = np.concatenate(batches)
        for index, species in enumerate(message.species):
            if f"{species}-mean" in published.dtype.names:
                mean, deviation = published[f"{species}-mean"], published[f"{species}-sd"]
                varies = deviation > 0
                errors = (samples[:, varies, index] - mean[varies]) / deviation[varies]
                z = np.sqrt(len(errors)) * errors.mean(axis=0)
                y = np.sqrt(len(errors) / 2) * ((errors**2).mean(axis=0) - 1)
                counts[0] += int((abs(z) >= 3).sum())
                counts[1] += int((abs(y) >= 5).sum())
    return counts
