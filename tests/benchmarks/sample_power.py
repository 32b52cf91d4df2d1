"""The power, false alarms and truth of `ssaref audit --samples`, over many seeds.

python -m tests.benchmarks.sample_power [queue | repressilator | alarms | claims] [SEEDS]
"""

import re
import sys
import tempfile
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np

import ssaref
from tests.audit import generated
from tests.support import SHARED, build

QUEUE = build({"X": 5}, ("-> X", 5), ("X ->", 1))


def summary(name, reports):
    weakest = max((each.p_value or 0 for r in reports for each in r.findings[:1]), default=None)
    verdicts = dict(Counter(report.verdict for report in reports))
    print(f"{name}: {verdicts}; largest p {weakest}; {reports[0].rules_out}", flush=True)


def queue(seeds=20):
    """One run to T = 20,000 in steps of 0.1, from 100 or 0, with an error of 5% in one rate."""
    for start, rates in product((100, 0), [(5, 1), (5.25, 1), (4.75, 1), (5, 1.05), (5, 0.95)]):
        times = np.arange(10 * start, 200_001) / 10
        tables = (generated.queue(times, seed, *rates) for seed in range(seeds))
        summary((start, rates), [ssaref.audit(QUEUE, samples=table) for table in tables])


def repressilator_table(half_life, factor, seed, horizon=1000):
    """20 runs at 100 times of BioModels 12, with a factor on the half-life of mRNA or protein."""
    text = (SHARED / "wrong" / "repressilator.xml").read_text()
    pattern = rf'(<parameter [^>]*\bid="{half_life}"[^>]*value=")([\d.]+)'
    text, count = re.subn(pattern, lambda found: f"{found[1]}{float(found[2]) * factor}", text)
    assert count == 1
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "model.xml")).write_text(text)
        runs = ssaref.ensemble(path, horizon=horizon, runs=20, points=100, seed=seed, jobs=1)
    return runs.to_dataset("species")


def repressilator(seeds=10):
    model = ssaref.load(SHARED / "wrong" / "repressilator.xml")
    for half_life in ("tau_mRNA", "tau_prot"):
        for factor in (0.7, 1.3):
            tables = (repressilator_table(half_life, factor, seed) for seed in range(seeds))
            summary((half_life, factor), [ssaref.audit(model, samples=each) for each in tables])
    summary("right", [ssaref.audit(model, samples=repressilator_table("tau_mRNA", 1, 0))])


def alarms(seeds=200):
    """At α = 0.05, at most that fraction of right tables may fail."""
    summary("right", [generated.audit_right_output(seed, 0.05) for seed in range(seeds)])


def claims(seeds=30):
    for beyond in (1.02, 3):
        outcomes = (generated.planted_outcomes(seed, beyond) for seed in range(seeds))
        counts = Counter(outcome for each in outcomes for outcome in each)
        print(f"errors of {beyond} times the figure: {dict(counts)}", flush=True)


if __name__ == "__main__":
    for measure in (queue, repressilator, alarms, claims):
        if sys.argv[1:2] in ([], [measure.__name__]):
            measure(*map(int, sys.argv[2:]))
