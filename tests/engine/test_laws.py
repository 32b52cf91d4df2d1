"""Seeded paths against closed forms. Each test has the level 1e-6, and its seed is fixed."""

import csv
from collections import Counter
from fractions import Fraction
from math import exp

import numpy as np
import pytest
from scipy import stats

import ssaref
from tests.support import DSMTS_CASES, build, outside

LEVEL = 1e-6


@pytest.fixture(scope="module")
def first_events():
    model = ssaref.load("example:infection")
    events = [next(ssaref.trace(model, 10**6, seed=1, run=run)).outcome for run in range(10_000)]
    return np.array([float(e.time) for e in events]), np.array([e.channel for e in events])


def test_waits_are_exponential(first_events):
    """[LAW-1] [RAND-2]"""
    waits, _ = first_events
    assert stats.kstest(waits, stats.expon(scale=5 / 9).cdf).pvalue > LEVEL
    assert stats.kstest(waits, stats.expon(scale=0.5).cdf).pvalue < LEVEL


def test_channels_have_their_shares(first_events):
    """[LAW-2]"""
    _, channels = first_events
    assert stats.binomtest(int(sum(channels == 1)), len(channels), 4 / 9).pvalue > LEVEL


def test_the_wait_is_independent_of_the_channel(first_events):
    """[LAW-3]"""
    waits, channels = first_events
    assert stats.ks_2samp(waits[channels == 1], waits[channels == 2]).pvalue > LEVEL


def test_runs_are_independent(first_events):
    """[RAND-6]"""
    waits, _ = first_events
    assert len(set(waits)) == len(waits)
    assert stats.spearmanr(waits[::2], waits[1::2]).pvalue > LEVEL


def test_steps_are_independent_of_the_past():
    """Along one path, λ × wait is a sequence of independent Exp(1). [LAW-1] [LAW-3]"""
    path = ssaref.simulate("example:immigration-death", 10**6, seed=2, budget=10_000)
    scaled = np.diff(path.times) * (10 + 0.1 * np.array(path.states)[:-1, 0])
    assert stats.kstest(scaled, "expon").pvalue > LEVEL
    assert stats.spearmanr(scaled[::2], scaled[1::2]).pvalue > LEVEL


def fits(values, law, last):
    """A chi-square test, with the values from `last` up pooled."""
    counts = Counter(min(value, last) for value in values)
    shares = np.append(law.pmf(range(last)), law.sf(last - 1))
    return (
        stats.chisquare([counts[k] for k in range(last + 1)], shares * len(values)).pvalue > LEVEL
    )


@pytest.mark.parametrize(
    ("model", "law"),
    [
        (build({"X": 0}, ("-> X", 4), ("X ->", 1)), stats.poisson(4 * (1 - exp(-1)))),
        (build({"X": 8}, ("X ->", 1)), stats.binom(8, exp(-1))),
        (build({"X": 0}, ("-> X", "X + 1")), stats.geom(exp(-1), loc=-1)),
    ],
    ids=["Poisson", "binomial", "geometric"],
)
def test_the_state_solves_the_master_equation(model, law):
    """[LAW-4]"""
    finals = [ssaref.simulate(model, 1, seed=3, run=run).final_state[0] for run in range(3000)]
    assert fits(finals, law, 6)


def test_the_sequential_method_has_the_right_jumps_and_geometric_waits():
    """M = 4 and λ = 3, so a trial of 1/8 is accepted with probability 3/8. [SEQ-7]"""
    model = build({"A": 2}, ("A -> A", 1), ("A -> A", Fraction(1, 2)))
    path = ssaref.simulate(model, 10**6, method="sequential", dt=0.5, seed=4, budget=4000)
    assert fits(list(np.diff(path.times) * 8 - 1), stats.geom(3 / 8, loc=-1), 8)
    firsts = sum(event.channel == 1 for event in path.events)
    assert stats.binomtest(firsts, 4000, 2 / 3).pvalue > LEVEL


@pytest.mark.parametrize("case", DSMTS_CASES)
def test_dsmts(case):
    """Both levels give one path, and the mean at t = 1 is within 6 published standard errors."""
    folder = outside("dsmts") / case
    files = [folder / f"{case}-sbml-{level}.xml" for level in ("l2v4", "l3v2")]
    old, new = map(ssaref.load, files)
    paths = [ssaref.simulate(model, 50, seed=5, budget=200) for model in (old, new)]
    assert paths[0].events == paths[1].events

    with open(folder / f"{case}-results.csv") as file:
        published = list(csv.DictReader(file))[1]
    finals, events = [], 0
    while len(finals) < 200 and events < 6000:
        path = ssaref.simulate(new, 1, seed=6, run=len(finals))
        finals.append([*path.final_state, *new.variable_values(path.final_state)])
        events += len(path.events)
    names = [*new.names, *dict(new.variables)]
    means = dict(zip(names, np.mean(np.array(finals, float), axis=0), strict=True))
    for name in (column.removesuffix("-mean") for column in published if "-mean" in column):
        error = float(published[f"{name}-sd"]) / len(finals) ** 0.5
        assert abs(means[name] - float(published[f"{name}-mean"])) <= 6 * error
