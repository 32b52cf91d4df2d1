"""`ssaref.law` beside SciPy's `expm_multiply`, in CPU seconds, on models of the DSMTS.

SciPy is given the states that the law turned out to need and a finished matrix, and neither is in
its time. Both run on one BLAS thread, to time 50 with 51 points. Name cases to run only those,
or `interventions` for models with those.
"""

import sys

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import expm_multiply

import ssaref
from ssaref.analysis.rate_tables import rate_table
from ssaref.master.dynamics import Dynamics
from ssaref.master.limits import one_thread
from ssaref.master.projections import project
from ssaref.report.text import table
from tests.benchmarks.timing import command_cost, timed
from tests.support import DSMTS, model_of

CASES = ("00001", "00003", "00005", "00023", "00039", "00007")
WITH_EVENTS = ("00028", "00033")


def solved(model):
    law = ssaref.law(model, 50, 51)
    assert law.mean
    return law


def scipy_seconds(model, law):
    states = law.states
    if states.shape[1] == 1:  # A law that moves fast passes through others between the times.
        states = np.arange(states.min(), states.max() + 1)[:, None]
    space = project(Dynamics(model), states)
    jumps, places = space.jumps.where(space.jumps.targets >= 0), space.places(law.states)
    inflow = sparse.csr_array((jumps.rates, (jumps.targets, jumps.sources)), (len(space),) * 2)
    generator, initial = inflow - sparse.diags_array(space.totals), np.zeros(len(space))
    initial[places] = law.probabilities[0]
    with one_thread():
        seconds, laws = timed(lambda: expm_multiply(generator, initial, start=0, stop=50, num=51))
    return seconds, np.abs(laws[:, places] - law.probabilities).sum(axis=1).max()


def intervened():
    """Models with interventions, which SciPy cannot take as one matrix."""
    daily = [("-> X", "piecewise(10, remainder(time, 1) < 0.5, 1)"), ("X ->", 0.1)]
    gene = {"channels": [("-> M", 5), ("M ->", 1), ("M -> M + P", 10)], "species": {"M": 0, "P": 0}}
    halve = 'set = {M = "floor(M / 2)", P = "floor(P / 2)"}'
    models = {case: ssaref.load(DSMTS / case / f"{case}-sbml-l3v2.xml") for case in WITH_EVENTS}
    models["day and night"] = model_of(channels=daily)
    models["division by size"] = model_of(f'when = "P > 60"; {halve}', **gene)
    models["division by time"] = model_of(f'when = "remainder(time, 12) > 10"; {halve}', **gene)
    for name, model in models.items():
        seconds, law = timed(solved, model)
        yield [name, f"{len(law.states):,}", f"{seconds:.2f}", f"{law.error.max():.1e}"]


def main():
    if sys.argv[1:] == ["interventions"]:
        print(table(["model", "states", "law", "bound"], list(intervened())))
        return
    rows = []
    for case in sys.argv[1:] or CASES:
        path = DSMTS / case / f"{case}-sbml-l3v2.xml"
        whole, megabytes = command_cost("law", path, "--horizon", 50, "--points", 51, "--json")
        model = ssaref.load(path)
        ours, law = timed(solved, model)
        theirs, gap = scipy_seconds(model, law)
        assert gap < 1e-6, "the two solvers disagree"
        seconds = [f"{value:.2f}" for value in (ours, whole, theirs)]
        errors = [f"{value:.1e}" for value in (law.error.max(), gap)]
        rows.append([case, f"{len(law.states):,}", *seconds, f"{theirs / ours:.0f}", *errors])
        rows[-1].append(f"{megabytes:.0f}")
    print(table(["case", "states", "law", "command", "SciPy", "ratio", "bound", "gap", "MB"], rows))
    model, states = ssaref.load("example:infection"), np.ones((2_000_000, 3), dtype=np.int64)
    seconds, rates = timed(lambda: rate_table(model, states))
    print(f"\nrate_table: {rates.size / seconds / 1e6:.0f} million mass-action rates a second")


if __name__ == "__main__":
    main()
