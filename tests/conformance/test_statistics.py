"""The bounds behind every test, checked against exact distributions. [KIT-4]"""

from math import exp, log

import mpmath
import numpy as np
import pytest
from scipy import stats
from scipy.special import pdtr
from scipy.stats import binom, poisson

from ssaref.conformance.judges.alpha import Share
from ssaref.conformance.judges.samples.leaps import LeapTest
from ssaref.conformance.judges.samples.oracle import Runs
from ssaref.conformance.judges.samples.poisson_oracle import LARGEST_TABLED_MEAN, POISSON_ERROR
from ssaref.conformance.judges.samples.rounding import despite_rounding
from ssaref.conformance.judges.statistics.evidence import Signal, count_evidence, excluded_error
from ssaref.conformance.judges.statistics.histograms import score_evidence
from ssaref.conformance.judges.statistics.independence import (
    MOST_KEPT,
    fingerprints,
    lag_signal,
    repeat_signal,
)
from ssaref.conformance.judges.statistics.standings import Standings
from ssaref.conformance.symptoms import Symptom
from tests.support import build


@pytest.mark.parametrize("mean", [1e-6, 0.3, 4, 150])
def test_a_poisson_count_has_mean_e_value_at_most_one(mean):
    counts = np.arange(int(20 * mean) + 60)
    logs = [count_evidence(count, mean) for count in counts] + stats.poisson.logpmf(counts, mean)
    assert 0.5 < np.exp(logs).sum() <= 1 + 1e-9


@pytest.mark.parametrize(("trials", "chance"), [(1, 0.5), (30, 0.01), (200, 0.5), (50, 0.999)])
def test_a_binomial_count_has_mean_e_value_one(trials, chance):
    counts = np.arange(trials + 1)
    evidence = [count_evidence(count, trials * chance, trials) for count in counts]
    assert np.exp(evidence + stats.binom.logpmf(counts, trials, chance)).sum() == pytest.approx(1)


def test_unequal_probabilities_keep_the_bound():
    chances = [0.01, 0.9, 0.5, 0.3, 0.99, 0.02]
    law = stats.poisson_binom(chances).pmf(range(7))
    assert law @ np.exp([count_evidence(k, sum(chances), 6) for k in range(7)]) <= 1


@pytest.mark.parametrize("truth", [0.25, 0.3, 0.35])
def test_the_bound_holds_for_any_law_within_the_slack(truth):
    evidence = [count_evidence(count, 30, 100, expected_slack=5) for count in range(101)]
    assert np.exp(evidence + stats.binom.logpmf(range(101), 100, truth)).sum() <= 1


def test_the_bound_survives_stopping_at_the_first_alarm():
    """The chance of ever passing 1/α in 300 tosses, by exact recursion over the counts."""
    alive, alarm = np.array([1.0]), 0.0
    for trials in range(1, 301):
        alive = np.convolve(alive, [0.8, 0.2])
        for count in np.flatnonzero(alive > 1e-12):
            if count_evidence(count, 0.2 * trials, trials) >= log(20):
                alarm, alive[count] = alarm + alive[count], 0
    assert 0.001 < alarm <= 0.05


def test_a_score_has_mean_e_value_at_most_one():
    scores, chances, size = np.array([-1.0, 0.0, 4.0]), np.array([0.3, 0.65, 0.05]), 40
    cells = [(a, b, size - a - b) for a in range(size + 1) for b in range(size + 1 - a)]
    evidence = [score_evidence(scores, chances, np.array(cell, float), 0) for cell in cells]
    assert max(evidence) > 20
    assert np.exp(evidence + stats.multinomial.logpmf(cells, size, chances)).sum() <= 1


def test_the_excluded_error_is_near_the_best_possible():
    best = stats.norm.isf(1e-6) / 2000
    assert best < excluded_error(np.array([4e6, 4e6, 0]), 1e-6) < 1.3 * best
    assert excluded_error(np.array([3.0, 3.0, 0]), 1e-6) is None


def test_lags_find_a_period_and_not_fair_tosses():
    tosses = np.random.default_rng(1).choice([-1.0, 1.0], 5000)
    assert lag_signal(tosses, None).evidence < log(MOST_KEPT)
    signal = lag_signal(np.concatenate([tosses, tosses[:200]]), lambda lag: Symptom(None, lag))
    assert signal.evidence > 100
    assert (signal.describe().subject, signal.describe().observed) == (5000, "1.0000 of 200 pairs")


def test_repeats_are_weighed_against_their_probability():
    rows = np.random.default_rng(1).integers(1000, size=(2000, 1)).astype(float)
    prints, moved = fingerprints(rows), rows[:, 0] >= 500
    assert repeat_signal(prints, np.full(2000, log(1e-3)), moved, "").evidence < 0
    assert repeat_signal(prints, np.full(2000, log(1e-4)), moved, "").evidence > 100


def test_fingerprints_tell_small_states_apart():
    grid = np.stack(np.meshgrid(*[np.arange(-20.0, 60)] * 3), axis=-1).reshape(-1, 3)
    assert len(np.unique(fingerprints(grid))) == 80**3
    pairs = fingerprints(np.array([[[0.0, 1], [1, 2]], [[0, 2], [1, 1]]]).reshape(4, 2))
    assert pairs[:2].sum() != pairs[2:].sum()
    assert fingerprints(np.array([[-0.0]])) == fingerprints(np.array([[0.0]]))


@pytest.mark.parametrize("mean", [1e-8, 0.026, 1.3, 40, 8000, LARGEST_TABLED_MEAN])
def test_scipy_poisson_is_as_accurate_as_assumed(mean):
    reach = 7 * mean**0.5 + 8
    for count in np.linspace(max(mean - reach, 0), mean + reach, 15).round():
        with mpmath.workdps(30):
            exact = mpmath.gammainc(count + 1, mean, mpmath.inf, regularized=True)
        # A table has at most 200 cells, each the difference of two values.
        assert abs(pdtr(count, mean) - exact) < POISSON_ERROR / 400
    assert pdtr(0, mean) == pytest.approx(exp(-mean))


@pytest.mark.parametrize("rivals", [1, 4, 50])
def test_standings_keep_their_level_on_skewed_and_tied_values(rivals):
    """[KIT-4]"""
    generator, alarms = np.random.default_rng(1), 0
    for _ in range(300):
        standings = Standings(1, 1)
        standings.add(generator.poisson(0.3, (rivals + 1, 200, 1)) ** 3.0, np.ones((1, 200)))
        alarms += any(map(Share(0.2).split(2).rejects, standings.signals(None, None)))
    assert alarms <= 0.2 * 300


@pytest.mark.parametrize("duration", [0.01, 0.3, 5])
@pytest.mark.parametrize("start", [0, 20, 400])
def test_a_leap_s_bound_is_above_its_true_probability(start, duration):
    """Arrivals at 50 and departures at 1 each have a binomial and Poisson law. [KIT-4]"""
    model, kept = build({"X": start}, ("-> X", 50), ("X ->", 1)), np.exp(-duration)
    counts, rejected = np.arange(1500), 0
    law = np.convolve(binom.pmf(counts, start, kept), poisson.pmf(counts, 50 * (1 - kept)))
    for end in range(0, 1500, 13):
        test = LeapTest(model, has_hidden=False)
        test.add(Runs(np.array([[start], [end]], float), np.array([0, duration])))
        evidence = test.signal(0.5, lambda *_: 0).evidence
        assert (law[end:] if end > start else law[: end + 1]).sum() <= np.exp(-evidence) + 1e-9
        rejected += evidence > 0
    assert rejected > 60


@pytest.mark.parametrize("error", [0.01, 0.3])
def test_what_rounding_leaves_of_evidence_bounds_the_probability_at_the_rounded_rate(error):
    """[KIT-4]"""
    for count in range(1000, 2200, 50):
        signal = Signal(-poisson.logsf(count, 1000), 1, None)
        left = despite_rounding(signal, np.array([1000.0]), np.array([error]))
        assert poisson.logsf(count, 1000 * (1 + error)) <= -left.evidence
    assert left.evidence > 100
