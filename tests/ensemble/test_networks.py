"""Large networks, and the hand-overs, against the exact engine. [ENS-1] [ENS-2]"""

import itertools
import random
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

import ssaref
from ssaref.fast import blocks, hand_overs, loaded_kernel, sample_block
from ssaref.fast.blocks import Job, RunBlock
from ssaref.fast.compiler import planner, shapes
from ssaref.fast.compiler.kernel_tables import CompiledJob
from ssaref.fast.engine import FastEngine, fill_block
from ssaref.fast.kernel.margins import FORMULA_MARGIN, fine_error
from ssaref.fast.kernel.plan import CARRY, TIME
from ssaref.fast.sampling import StepSampler
from tests.benchmarks import ensemble_models as models
from tests.ensemble.oracle import compare, exact_run, grid, ignore, runs_of
from tests.support import build, model_of, outside

FORMS = (
    "{hub} + {0} -> {1}",
    "{hub} + {0} -> {hub} + {1}",
    "{0} -> {hub} + {1}",
    "{0} -> {1}",
    "{0} + {1} -> 2 {2}",
    "2 {0} -> {1} + {2}",
    "{hub} + {0} + {1} -> {2}",
    "-> {0}",
)


def hub_network(seed, channels=150, count=30):
    """Most species start at 0, and most channels read one of three hubs."""
    generator, names = random.Random(seed), [f"X{index}" for index in range(40)]
    species = dict.fromkeys(names, 0) | dict.fromkeys(["X0", "X1", "H0", "H1", "H2"], count)
    reactions = []
    for form in generator.choices(FORMS, (9, 9, 9, 9, 2, 1, 1, 0.3), k=channels):
        picked = generator.sample(names, 3)
        rate = generator.choice((0, 1, 1, 0.3, 2.5, 0.02, 1e-7, generator.random()))
        if generator.random() < 0.03 and form == "{0} -> {1}":
            rate = f"{picked[0]} / (1 + exp(H0 / 40))"
        reactions.append((form.format(*picked, hub=f"H{generator.randrange(3)}"), rate))
    return build(species, ("X0 -> X1", 1), ("X1 -> X0", 1), *reactions)


def engine_of(model, times, budget=None):
    return FastEngine(CompiledJob(Job(model, times, 1, budget)))


@pytest.mark.parametrize("seed", range(12))
def test_every_shape_of_plan_gives_the_exact_paths(seed, monkeypatch):
    """Costs drawn at random lead to all kinds of hubs, bundles and groups, which keep changing."""
    generator = random.Random(seed)
    for name in ("TERM", "LONE_TERM", "PASS", "SHARE", "GROUP", "STALE_GROUP", "LEVEL"):
        monkeypatch.setattr(shapes, f"{name}_COST", 10 ** generator.uniform(-2, 2))
    monkeypatch.setattr(planner, "ALLOWANCE", generator.choice((0, 10**5, 10**9)))
    monkeypatch.setattr(planner, "PATIENCE", generator.choice((1e-3, 32)))
    monkeypatch.setattr(loaded_kernel, "COST_OF_A_CALL", 10**4)
    assert compare(hub_network(seed), grid(2, 5), 18 if seed < 2 else 2, seed, budget=250) == {}


def test_absent_species_sleep_and_hubs_are_pooled(monkeypatch):
    monkeypatch.setattr(planner, "FEWEST_PLANS", 0)
    idle = [(f"H + Y{index} -> Y{index + 1}", 1) for index in range(2000)]
    busy = [(f"H + X{index} -> H + X{(index + 1) % 200}", 0.5) for index in range(200)]
    species = {f"Y{index}": 0 for index in range(2001)} | {f"X{index}": 9 for index in range(200)}
    engine = engine_of(build(species | {"H": 3}, *idle, *busy), grid(1, 2))
    engine.run(0, 1, ignore)
    assert len(engine.kernel.plan.rates) == 200
    assert len(engine.kernel.plan.terms) < 50


def test_a_rule_between_two_families_of_species_takes_few_terms(monkeypatch):
    """Its 900 channels have the total rate (Σ A)(Σ B)/10."""
    monkeypatch.setattr(shapes, "MEAN_SIZES", (256,))
    pairs = [(f"A{first}", f"B{second}") for first in range(30) for second in range(30)]
    channels = [(f"{a} + {b} -> A{(n * 7) % 30} + {b}", 0.1) for n, (a, b) in enumerate(pairs)]
    model = build(dict.fromkeys(itertools.chain(*pairs), 2), *channels)
    assert compare(model, grid(1, 3), runs=1, budget=200) == {}
    engine = engine_of(model, grid(1, 2))
    engine.run(0, 1, ignore)
    plan = engine.kernel.plan
    assert (plan.terms["a"] >= plan.pools)[plan.terms["b"] >= plan.pools].any()
    assert len(plan.terms) < 60


def test_steps_may_start_with_species_that_the_model_starts_without(monkeypatch):
    monkeypatch.setattr(planner, "ALLOWANCE", 10**9)
    model = hub_network(3, channels=300)
    starts = np.array([[run % 3] * len(model.species) for run in range(4)], float)
    ends = StepSampler(model).ends(starts, np.full(4, 0.25), 0, 10**6)
    for run, start in enumerate(starts.astype(int).tolist()):
        species = (replace(x, initial=n) for x, n in zip(model.species, start, strict=True))
        moved = replace(model, species=tuple(species))
        assert ends[run].tolist() == exact_run(moved, grid("1/4", 2), 0, run)[0][1]


@pytest.mark.parametrize(
    "name", ["multistate", "egfr_net", pytest.param("BCR", marks=pytest.mark.thorough)]
)
def test_published_networks(name):
    model = ssaref.load(outside("networks") / f"{name}.net")
    horizon = {"multistate": "1/100", "egfr_net": "1/1000", "BCR": "1/20000"}[name]
    assert compare(model, grid(horizon, 4), runs=2) == {}


@pytest.fixture
def no_exact_paths(monkeypatch):
    """A function after which it is an error to follow a path in the exact engine."""

    def forbid():
        for module in (blocks, hand_overs):
            monkeypatch.setattr(module, "exact_method", None)

    return forbid


@pytest.mark.parametrize("side", [-1, 1])
def test_a_doubt_in_a_long_run_of_a_large_network_is_settled_in_the_kernel(side, no_exact_paths):
    """[ENS-2]"""
    model, horizon = build(*models.network(500)), Fraction(50)
    events = ssaref.simulate(model, horizon, seed=1, budget=300).events
    near = [
        Fraction(events[n].time.rounded(60)) * (1 + side * Fraction(1, 10**20)) for n in (99, 299)
    ]
    no_exact_paths()
    engine = engine_of(model, [Fraction(0), *near, horizon])
    block = engine.run(0, 2, ignore)
    assert engine.fallbacks["time"] >= 1
    assert block.counts[0, 1:3].tolist() == [list(events[n - (side < 0)].state) for n in (99, 299)]
    assert block.events[0] > 10**5
    assert (block.counts[:, -1] == sample_block(model, grid(horizon, 2), 2, 1).counts[:, -1]).all()


@pytest.mark.parametrize(
    "model",
    [
        lambda: build(*models.OSCILLATOR),
        lambda: build(*models.TOGGLE),
        lambda: build(*models.REPRESSILATOR),
        lambda: build({"X": 10**7 + 1, "Y": 3}, ("3 X -> Y", 1e-19), ("X + 2 Y -> 3 Y", 1e-9)),
        lambda: hub_network(5),
    ],
)
def test_the_fine_clock_keeps_within_its_bound(model):
    """[ENS-2]"""
    model, horizon, events = model(), Fraction(700, 3), 400
    engine = engine_of(model, grid(horizon, 2), events)
    kernel = engine.kernel
    kernel.begin(RunBlock.empty(engine.compiled.job, 0, 1), None, is_fine=True)
    fill_block(hand_overs.HandOvers(kernel, engine.fallbacks, ignore, True))
    path = ssaref.simulate(model, horizon, seed=1, budget=events)
    true = path.events[events - 1].time.rounded_down(200) / horizon
    fine = sum(map(Fraction, kernel.work.rests[[TIME, CARRY]].flat))
    error = kernel.plan.error
    bound = fine_error(error, events) + FORMULA_MARGIN * error * bool(len(kernel.plan.formulas))
    assert abs(fine - true) <= true * Fraction(bound)


@pytest.mark.parametrize("side", [-1, 1])
def test_a_doubt_is_settled_in_the_kernel_although_no_rate_repeats(side, no_exact_paths):
    """[ENS-2]"""
    rates = "90 * X / (0.3 + X + Y)", "50 * exp(-Y / X) + pow(X, 0.3)"
    model = build({"X": 1, "Y": 1}, ("-> X", rates[0]), ("-> Y", rates[1]))
    events = ssaref.simulate(model, 900, seed=1, budget=200).events
    near = Fraction(events[199].time.rounded(60)) * (1 + side * Fraction(1, 10**21))
    no_exact_paths()
    engine = engine_of(model, [Fraction(0), near, Fraction(900)])
    block = engine.run(0, 1, ignore)
    assert engine.fallbacks.keys() <= {"time", "step"}
    assert engine.fallbacks["time"] == 1
    assert block.counts[0, 1].tolist() == list(events[199 - (side < 0)].state)


def test_the_fine_clock_gives_way_if_it_needs_a_new_exact_rate_at_each_step(monkeypatch):
    """The kernel holds a parameter as a plain interval, which is too wide for the fine clock."""
    monkeypatch.setattr(hand_overs, "FREE_RATES", 10)
    channels = [("-> X", "X / (k + X) * 100")]
    model = model_of("at = 2.9; set = {k = 1}", channels=channels, species={"X": 1}, k=0.3)
    near = Fraction(ssaref.simulate(model, 3, seed=1).events[99].time.rounded(20))
    fallbacks = compare(model, [Fraction(0), near, Fraction(3)], runs=1)
    assert fallbacks["exact time"] == 1
    assert fallbacks["rate"] < 20


def test_counts_that_leave_the_range_get_new_bases(no_exact_paths):
    """[IN-10]"""
    channels = (f"-> {2**60 + 1} X", 0.3), (f"-> {2**44} X", 40), ("-> Y", 9), ("Y ->", 1)
    model = build({"X": 1, "Y": 0}, *channels, ("X ->", "X / 1e18"))
    expected = [exact_run(model, grid(16, 9), 1, run) for run in range(2)]
    no_exact_paths()
    engine = engine_of(model, grid(16, 9))
    assert runs_of(engine.run(0, 2, ignore)) == expected
    assert engine.fallbacks["range"] == 2


def test_pools_are_made_smaller_as_counts_grow(monkeypatch):
    monkeypatch.setattr(planner, "ROOM_FOR_EVENTS", 64)
    decays = [
        (f"X{index % 3} ->", f"{1 + 1000 * index}e-19 * X{index % 3}") for index in range(120)
    ]
    bursts = [(f"-> {2**30 + 1} X0", 200), (f"-> {2**29 + 1} X1", 200)]
    model = build({"X0": 1, "X1": 1, "X2": 1}, *bursts, *decays)
    assert compare(model, grid(2, 3), runs=1) == {}


def test_an_extreme_rate_hands_over_only_its_own_steps(no_exact_paths):
    model = build({"X": 3, "Y": 0}, ("X ->", "1e300 * X"), ("-> Y", 50), ("Y ->", 1))
    expected = exact_run(model, grid(4, 5), 1, 0)
    no_exact_paths()
    engine = engine_of(model, grid(4, 5))
    assert runs_of(engine.run(0, 1, ignore)) == [expected]
    assert engine.fallbacks["step"] == 3
