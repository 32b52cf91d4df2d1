"""The judges on data drawn straight from closed forms."""

from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from statistics import fmean, pstdev

import numpy as np
import pytest

from ssaref import IllPosedError
from ssaref.conformance.judges.alpha import Share
from ssaref.conformance.judges.events.event_judge import EventJudge
from ssaref.conformance.judges.events.logged_steps import path_steps
from ssaref.conformance.judges.events.statuses import StatusJudge
from ssaref.conformance.judges.samples import sample_judge as sample_judge
from ssaref.conformance.judges.samples.sample_judge import SampleJudge
from ssaref.protocol.messages import PathReply
from tests.support import build

TIMES = [Fraction(n, 2) for n in range(5)]
ARRIVALS = build({"X": 0}, ("-> X", 3))
DECAY = build({"X": 30}, ("X ->", 1))


def arrivals(runs, rate=3.0, seed=1):
    gains = np.random.default_rng(seed).poisson(rate / 2, (runs, 5, 1))
    gains[:, 0] = 0
    return gains.cumsum(axis=1).astype(float)


def decays(runs, rate=1.0):
    lives = np.random.default_rng(1).exponential(1 / rate, (runs, 1, 30))
    return (lives > np.array(TIMES, float)[:, None]).sum(axis=2, keepdims=True).astype(float)


def judged(model, samples, alpha=1e-6):
    judge = SampleJudge(model, TIMES, seed=1)
    for batch in np.array_split(samples, 3):
        judge.add(batch)
    return judge.symptoms(Share(alpha))


@pytest.fixture(params=["master equation", "ranks"])
def oracle(request, monkeypatch):
    if request.param == "ranks":
        monkeypatch.setattr(sample_judge, "MAX_LAW_WORK", 1)


def test_samples_of_the_right_law_pass(oracle):
    """[LAW-4] [KIT-4]"""
    assert judged(DECAY, decays(3000), alpha=0.01) == []


def test_samples_of_a_faster_decay_fail(oracle):
    """[LAW-4]"""
    assert judged(DECAY, decays(3000, rate=1.1))[0].cause.clause == "LAW-4"


def test_right_marginals_with_wrong_increments_fail(oracle):
    """Each time gets the right law, but only by pairing ranks across runs. [LAW-4]"""
    samples = np.sort(decays(3000), axis=0)[np.random.default_rng(2).permutation(3000)]
    assert judged(DECAY, samples)


def test_runs_that_copy_earlier_ones_fail(oracle):
    """[RAND-6]"""
    found = judged(DECAY, np.tile(decays(1500), (2, 1, 1)))
    assert "RAND-6" in {symptom.cause.clause for symptom in found}


@pytest.mark.parametrize("species", ["XY", "XYZW"], ids=["master equation", "ranks"])
def test_a_wrong_clock_shows_near_a_steady_state(species):
    """Each species has arrivals and departures, whose transition law is binomial plus Poisson."""
    channels = [pair for name in species for pair in ((f"-> {name}", 300), (f"{name} ->", 1))]
    model, times = (
        build(dict.fromkeys(species, 300), *channels),
        [Fraction(n, 2) for n in range(21)],
    )

    def symptoms(speed):
        generator, stay = np.random.default_rng(1), np.exp(-speed / 2)
        states = [np.full((300, len(species)), 300)]
        for _ in times[1:]:
            arrivals = generator.poisson(300 * (1 - stay), states[-1].shape)
            states.append(generator.binomial(states[-1], stay) + arrivals)
        judge = SampleJudge(model, times, seed=1)
        judge.add(np.stack(states, axis=1))
        return judge.symptoms(Share(1e-6))

    assert symptoms(1) == []
    assert symptoms(1.4)


def test_false_alarms_stay_under_alpha():
    """[KIT-4]"""
    assert sum(bool(judged(ARRIVALS, arrivals(60, seed=seed), 0.1)) for seed in range(200)) <= 20


@pytest.mark.parametrize(
    ("model", "samples"), [(ARRIVALS, arrivals(500, rate=4)), (DECAY, decays(500, rate=1.5))]
)
def test_each_measure_gives_the_observed_figure(model, samples):
    names = {"reply": {"samples": samples.tolist()}, "pairwise": pairwise}
    measured = [symptom for symptom in judged(model, samples) if symptom.measure]
    assert len(measured) >= 3
    for symptom in measured:
        value = eval(symptom.measure, names | {"mean": fmean, "pstdev": pstdev})
        shown = float(symptom.observed.split()[0].replace(",", ""))
        assert value == pytest.approx(shown, rel=1e-4), symptom.subject


@pytest.mark.parametrize(
    ("run", "clause"),
    [
        ([[4, 0], [4, 0], [2.5, 1], [2, 1], [2, 1]], "IN-10"),
        ([[2, 1], [2, 1], [2, 1], [2, 1], [2, 1]], "STEP-0"),
        ([[4, 0], [2, 1], [0, 2], [-2, 3], [-2, 3]], "PATH-2"),
        ([[4, 0], [2, 1], [4, 0], [4, 0], [4, 0]], "STEP-5"),
        ([[4, 0], [2, 2], [2, 2], [2, 2], [2, 2]], "STEP-5"),
    ],
)
def test_one_impossible_run_is_enough(run, clause):
    """[PATH-2]"""
    [symptom] = judged(build({"A": 4, "B": 0}, ("2 A -> B", 1)), np.array([run], dtype=float))
    assert (symptom.cause.clause, symptom.p_value) == (clause, None)


def test_a_pass_states_the_clock_error_that_it_rules_out():
    judge = SampleJudge(DECAY, TIMES, seed=1)
    judge.add(decays(3000))
    # 90,000 molecules, most of which decay, can show about 6/√60000 = 2.4%.
    assert judge.sensitivity(Share(1e-6)).clock == 0.03


def poisson_paths(runs, horizon, rate=3.0):
    generator = np.random.default_rng(1)
    return [
        PathReply([(time, 1, [count]) for count, time in enumerate(times, start=1)])
        for size in generator.poisson(rate * horizon, runs)
        for times in [np.sort(generator.uniform(0, horizon, size))]
    ]


def judged_paths(model, paths, horizon, alter=lambda steps: steps):
    judge = EventJudge(model, horizon)
    for steps in path_steps(model, paths, horizon, None):
        judge.add(alter(steps))
    return judge.symptoms(Share(1e-6))


def test_short_runs_are_not_biased_by_the_last_wait():
    """Most of these waits are cut short by the horizon. [LAW-1] [KIT-4]"""
    assert judged_paths(ARRIVALS, poisson_paths(40_000, 0.2), 0.2) == []
    assert judged_paths(ARRIVALS, poisson_paths(40_000, 0.2, 3.3), 0.2)[0].cause.clause == "STEP-3"


def test_one_run_that_stops_early_is_named_as_such():
    """[STATUS-3]"""
    paths = poisson_paths(50, 100.0)
    del paths[7].events[120:]
    [symptom, *_] = judged_paths(ARRIVALS, paths, 100.0)
    assert (symptom.cause.clause, "after 120 events" in symptom.observed) == ("STATUS-3", True)


def test_rounded_times_pass_only_if_the_rounding_is_declared():
    """[KIT-3]"""
    paths = poisson_paths(20_000, 0.5)

    def rounded(error):
        def alter(steps):
            start, end = steps.start.round(1), steps.end.round(1)
            errors = {"start_error": error * (steps.index > 0), "end_error": error * steps.is_event}
            return replace(steps, start=start, end=end, **errors)

        return judged_paths(ARRIVALS, paths, 0.5, alter)

    assert rounded(0.05) == []
    assert rounded(0.0)


@pytest.mark.parametrize(
    ("events", "clause", "severity"),
    [
        ([(0.5, 1, [0, 1]), (0.4, 2, [0, 0])], "PATH-2", "fault"),
        ([(np.nan, 1, [0, 1])], "PATH-2", "fault"),
        ([(0.5, 1, [np.nan, 1])], "IN-10", "fault"),
        ([(1.5, 1, [0, 1])], "STEP-3", "fault"),
        ([(0.5, 0, [0, 1])], "STEP-5", "fault"),
        ([(0.5, None, [0, 0])], "STEP-5", "fault"),
        ([(0.5, 2, [1, -1]), (0.6, 1, [0, 0])], "PICK-2", "fault"),
        ([(1.0, 1, [0, 1])], "STOP-2", "convention"),
    ],
)
def test_one_wrong_event_is_enough(events, clause, severity):
    """[KIT-1] [KIT-2]"""
    model = build({"A": 1, "B": 0}, ("A -> B", 1), ("B ->", 1))
    [symptom] = judged_paths(model, [PathReply(events)], 1.0)
    assert (symptom.cause.clause, symptom.severity) == (clause, severity)


def test_a_legal_path_to_an_ill_posed_state_blames_the_model():
    model = build({"X": 1}, ("X ->", "1"))
    with pytest.raises(IllPosedError, match="X=0"):
        judged_paths(model, [PathReply([(0.5, 1, [0])])], 1.0)


@pytest.mark.parametrize(
    ("count", "status", "budget", "found"),
    [
        (2, "absorbed", 2, []),
        (1, "budget-exhausted", 1, []),
        (1, None, 1, []),
        (2, "budget-exhausted", 2, [("STOP-1", "convention")]),
        (2, "horizon", None, [("STOP-1", "convention")]),
        (1, "horizon", 1, [("STOP-1", "convention")]),
        (1, "absorbed", None, [("STATUS-1", "fault")]),
        (1, "budget-exhausted", 2, [("STATUS-2", "fault")]),
        (1, None, 0, [("STEP-2", "fault")]),
    ],
)
def test_statuses(count, status, budget, found):
    """[KIT-1] [KIT-2]"""
    judge = StatusJudge(build({"X": 2}, ("X ->", 1)), 1.0, budget)
    symptoms = judge.add([PathReply([(0.1, 1, [1]), (0.2, 1, [0])][:count], status)])
    assert [(symptom.cause.clause, symptom.severity) for symptom in symptoms] == found
