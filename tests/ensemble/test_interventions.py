"""Interventions in the kernel, against the exact engine. [ENS-1] [INT-6] [INT-7]"""

import random
from collections import Counter
from dataclasses import replace
from fractions import Fraction

import pytest

import ssaref
from ssaref.core import settling
from ssaref.fast import loaded_kernel, sample_block
from ssaref.fast.compiler import planner
from tests.ensemble.oracle import compare, exact_run, grid, runs_of
from tests.proofs.intervened_cases import intervened_case
from tests.support import model_of

QUEUE = [("-> X", "k"), ("X ->", 0.5)]
RESET = 'when = "X > 9"; set = {X = 0}'


def queue(*interventions, channels=QUEUE, **options):
    return model_of(*interventions, channels=channels, k=8, **options)


@pytest.mark.parametrize(
    "interventions",
    [
        ["at = 2; set = {X = 50}"],
        ["at = 2.3; set = {k = 0.1}"],
        ["at = 0; set = {X = 7}", 'at = 4; set = {X = "2 * X"}', "at = 5; set = {X = 1}"],
        ['at = 1; delay = 1.5; set = {X = "X + 10", k = "1 + X / 3"}'],
        ['when = "remainder(time, 0.7) < 0.2"; set = {X = "floor(X / 2)"}'],
        [RESET],
        ['when = "X > 6"; set = {k = 0}', 'when = "X < 3"; set = {k = "exp(3)"}'],
        ['when = "and(X > 4, time > 1)"; set = {X = "X - 3"}', 'when = "X == 2"; set = {k = 20}'],
        ['when = "sqrt(X) >= 2"; set = {X = 1}'],  # At 4, no interval can tell.
        ['when = "time > 1"; delay = 2; persistent = false; set = {k = 1}', RESET],
        [f"{RESET}; priority = 1", 'when = "X > 9"; priority = 1; set = {X = 3}'],
        ['when = "X > 5"; set = {k = 0}', "at = 3; set = {k = 30}", "at = 9; set = {k = 1}"],
        ['at = 1; set = {k = "1e-200 + 1e-250"}'],
    ],
)
def test_common_interventions_stay_in_the_kernel(interventions):
    """[INT-3] [INT-4] [INT-5]"""
    assert set(compare(queue(*interventions), grid(4, 5))) <= {"settlement", "rate", "step"}


@pytest.mark.parametrize(
    "rate",
    ["piecewise(9, time < 1.5, 0, time < 3, 2)", "10 * (remainder(time, 1) < 0.5) / (1 + X)"],
)
def test_rates_that_are_piecewise_constant_in_the_time(rate):
    """With no rate, no draw is taken on the way to the next instant. [INT-2]"""
    model = model_of(channels=[("-> X", rate), ("X ->", 4)])
    assert set(compare(model, grid(4, 5))) == {"settlement"}


def test_settlements_are_remembered():
    assert compare(queue(RESET), grid(40, 3), runs=3) == {"settlement": 2}


@pytest.mark.parametrize(
    "interventions",
    [
        [f"{RESET}; delay = 0.5"],
        ['when = "X > 9"; set = {X = 0, k = "5 + time"}'],
        ['when = "X > 5"; set = {k = 3}', 'when = "time > k"; set = {X = 20}'],
    ],
)
def test_what_needs_the_time_of_an_event_goes_to_the_exact_engine(interventions):
    """[INT-8]"""
    assert compare(queue(*interventions), grid(6, 4), runs=2)["path"] == 2


def test_a_threshold_that_reads_a_count_goes_to_the_exact_engine():
    model, times = queue('when = "time > X"; set = {X = "X + 9"}'), grid(4, 3)
    assert runs_of(sample_block(model, times, 1, 1)) == [exact_run(model, times, 1, 0)]


@pytest.mark.parametrize("side", [-1, 1])
@pytest.mark.parametrize("digits", [17, 40])
def test_an_event_beside_an_instant(side, digits):
    """[ENS-2]"""
    first = 'at = "1/3"; set = {k = 30}'
    event = ssaref.simulate(queue(first), 4, seed=1).events[50]
    near = Fraction(event.time.rounded(60)) * (1 + side * Fraction(1, 10**digits))
    fallbacks = compare(queue(first, f'at = "{near}"; set = {{X = 0}}'), grid(4, 3), runs=2)
    assert (fallbacks["time"], fallbacks.get("exact time", 0)) == (1, digits == 40)


def test_waits_too_short_to_tell_from_an_instant_on_the_grid():
    channels = [("X ->", "1e40 * X")]
    model = model_of("at = 1; set = {X = 2}", "at = 2; set = {X = 3}", channels=channels)
    assert "path" not in compare(model, grid(2, 3), runs=2)


@pytest.mark.parametrize("budget", [0, 2, 3, 4])
def test_the_budget(budget):
    model = model_of("at = 0; set = {X = 3}", "at = 3; set = {X = 4}", channels=[("X ->", 9)])
    assert ("path" in compare(model, grid(4, 5), runs=2, budget=budget)) == (budget == 3)


def test_a_count_may_be_set_far_out_of_range():
    """[IN-10]"""
    model = queue(f"at = 1; set = {{Y = {10**30}}}", RESET, species={"X": 0, "Y": 0})
    assert compare(model, grid(4, 5), runs=2)["range"] == 2


@pytest.mark.parametrize(
    ("intervention", "words"),
    [
        ('when = "X > 6"; set = {X = "X / 2"}', "not a count"),
        ('when = "1 / (X - 5) > 9"; set = {X = 0}', "undefined trigger"),
        ('at = 1; set = {X = "-1 - X"}', "outside its bounds"),
        ('when = "X > 6"; set = {k = -1}', "negative propensity"),
        ('when = "X > 6"; set = {X = "X / 2 + time"}', "not a count"),
    ],
)
def test_errors_are_the_exact_engines(intervention, words):
    """[ENS-3]"""
    assert words in compare(queue(intervention), grid(4, 3))["error"]


def test_assignments_wake_species_and_refill_pools(monkeypatch):
    monkeypatch.setattr(loaded_kernel, "MAX_EPISODES", 0)
    monkeypatch.setattr(planner, "ALLOWANCE", 10**9)
    ring = [(f"H + X{index} -> H + X{(index + 1) % 150}", 1 + index % 3) for index in range(150)]
    species = {f"X{index}": 0 for index in range(150)} | {"H": 0}
    doses = "at = 1; set = {H = 2, X0 = 9, X70 = 5}", 'when = "X2 > 1"; set = {X2 = 0, X99 = 3}'
    model = model_of(*doses, channels=ring, species=species)
    assert set(compare(model, grid(3, 4), runs=3)) == {"settlement"}


def test_generated_models(monkeypatch):
    """Times are in quarters, so that instants often tie with each other and with the grid."""
    monkeypatch.setattr(settling, "MAX_EXECUTIONS_AT_ONCE", 30)
    outcomes = Counter()
    for seed in range(120):
        case = intervened_case(random.Random(seed))
        model = case.model()
        if seed % 2:
            model = replace(
                model, interventions=tuple(replace(x, delay=0) for x in model.interventions)
            )
        fallbacks = compare(model, grid(2, 5), 3, seed, 40 if case.budget is None else case.budget)
        outcomes[next((kind for kind in ("error", "path") if kind in fallbacks), "kernel")] += 1
    assert outcomes["kernel"] > 60
    assert outcomes["error"] > 5
