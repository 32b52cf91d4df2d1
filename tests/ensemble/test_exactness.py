"""Whole runs against the exact engine. [ENS-1] [ENS-2]"""

import random
from fractions import Fraction
from itertools import islice

import numpy as np
import pytest

import ssaref
from ssaref.core.draws import seeded_pairs
from ssaref.core.model.operators import TRIGONOMETRIC
from ssaref.fast import engine, sample_block
from ssaref.fast.blocks import Job
from ssaref.fast.compiler.kernel_tables import CompiledJob
from ssaref.fast.kernel import memos
from ssaref.fast.sampling import StepSampler
from tests.benchmarks import ensemble_models as models
from tests.ensemble.formulas import formula
from tests.ensemble.oracle import compare, exact_run, grid, ignore, runs_of
from tests.support import build

BIRTH_DEATH = build(*models.BIRTH_DEATH)
# Most keep a random formula from being negative. The last cancels where no interval can tell.
WRAPPERS = ("min(abs({}), 50)",) * 3 + ("max(0, {})", "{}", "abs({}) * (exp(X) > exp(Y))")


@pytest.mark.parametrize(
    ("definition", "horizon"),
    [
        (models.BIRTH_DEATH, 30),
        (models.SIR, 60),
        (models.OSCILLATOR, "1/4"),
        (models.REPRESSILATOR, 2),
        (models.TOGGLE, 1),
        (models.CROWDING, 40),
        (models.ring(50), "1/10"),
        (models.ring(130), "1/20"),
        (models.network(200), "1/100"),
    ],
)
def test_ordinary_models_need_no_fallback(definition, horizon):
    assert compare(build(*definition), grid(horizon, 4), seed=2**64 - 1) == {}


def random_reaction(generator, names):
    def side():
        picked = generator.sample(names, generator.choice((0, 1, 1, 2)))
        return " + ".join(f"{generator.choice((1, 1, 1, 2, 3))} {name}" for name in picked)

    while (text := f"{side()} -> {side()}") == " -> ":
        pass
    return text


@pytest.mark.parametrize("seed", range(40))
def test_generated_mass_action_models(seed):
    generator, names = random.Random(seed), ["A", "B", "C", "D"]
    species = {name: generator.choice((0, 1, 2, 5, 40, 10**6)) for name in names}
    channels = [
        (random_reaction(generator, names), generator.choice((0, 1, 0.1, 2.5, 1e-6, 30)))
        for _ in range(generator.choice((1, 3, 6, 12, 110)))
    ]
    budget, runs = generator.choice((0, 1, 17, 70)), 18 if len(channels) < 100 else 3
    compare(build(species, *channels), grid("1/3", 5), runs, seed, budget)


def test_generated_models_with_every_operator():
    outcomes = []
    for seed in range(250):
        generator = random.Random(seed)
        wrapper = generator.choice(WRAPPERS)
        channels = [
            (reaction, wrapper.format(formula(generator, ("X", "Y"), generator.randint(1, 3))))
            for reaction in generator.sample(("-> X", "X -> Y", "Y ->", "2 Y -> X"), 2)
        ]
        bounds = {"X": "[-inf, inf]", "Y": generator.choice(("[-inf, inf]", "[-2, 9]"))}
        try:
            model = build({"X": 3, "Y": 4}, *channels, ("-> X", 1), bounds=bounds)
        except ssaref.SsarefError:  # A constant that is undefined or too large.
            continue
        outcomes.append(compare(model, grid(4, 6), runs=3, seed=seed, budget=40))
    assert sum("error" in outcome for outcome in outcomes) > 30
    assert sum(outcome == {} for outcome in outcomes) > 60
    assert sum("rate" in outcome for outcome in outcomes) > 5


@pytest.mark.parametrize("side", [-1, 1])
@pytest.mark.parametrize("digits", [15, 16, 17, 26, 40])
@pytest.mark.parametrize("at_horizon", [False, True])
def test_an_event_beside_a_grid_time_needs_a_finer_clock(side, digits, at_horizon):
    """[ENS-2]"""
    event = ssaref.simulate(BIRTH_DEATH, 20, seed=1).events[150]
    near = Fraction(event.time.rounded(60)) * (1 + side * Fraction(1, 10**digits))
    times = [Fraction(0), near] if at_horizon else [Fraction(0), near, Fraction(20)]
    exact = {"exact time": 1} if digits == 40 else {}
    assert compare(BIRTH_DEATH, times, runs=2) == {"step": 2, "time": 1, **exact}


@pytest.mark.parametrize("side", [-1, 1])
def test_an_event_just_clear_of_a_grid_time_does_not(side):
    event = ssaref.simulate(BIRTH_DEATH, 20, seed=1).events[150]
    near = Fraction(event.time.rounded(60)) * (1 + side * Fraction(1, 10**14))
    assert compare(BIRTH_DEATH, [Fraction(0), near], runs=2) == {}


@pytest.mark.parametrize("side", [-1, 1])
def test_the_margin_of_a_time_counts_the_widths_of_the_rates(side):
    """The rate's interval is some 10⁻¹² wide, and the kernel uses its top."""
    model = build({"X": 0, "Y": 1}, ("-> X", "exp(Y) - 2.716"))
    event = ssaref.simulate(model, 10**5, seed=1).events[60]
    near = Fraction(event.time.rounded(60)) * (1 + side * Fraction(1, 10**13))
    assert compare(model, [Fraction(0), near], runs=1) == {"step": 2, "time": 1}


@pytest.mark.parametrize("nudge", [-1, 0, 1])
@pytest.mark.parametrize("padding", [(0, 0), (3, 120), (7, 120)])
@pytest.mark.parametrize("step", [0, 40])
def test_a_draw_on_or_beside_a_boundary_goes_to_the_exact_engine(nudge, padding, step):
    """The padding puts the boundary inside a bundle, or between two. [PICK-1] [ENS-2]"""
    _, u = next(islice(seeded_pairs(1, 0), step, None))
    share, before, after = u + Fraction(nudge, 10**30), *([("-> A", 1e-40)] * n for n in padding)
    pair = ("-> A", share), ("-> B", 1 - share)
    model = build({"A": 0, "B": 0}, *before, *pair, *after)
    assert compare(model, grid(80, 2), runs=2) == {"channel": 1}


@pytest.mark.parametrize("start", [2**50, 2**53 - 3, 2**63 - 9, -(2**63) + 2, 10**30, 10**400])
def test_large_counts(start):
    """[IN-10]"""
    channels = ("-> X", f"3 * X / {start}"), ("X ->", f"max(0, X - ({start}) + 20) / 10")
    model = build({"X": start}, *channels, bounds={"X": "[-inf, inf]"})
    assert "path" not in compare(model, grid(9, 4), runs=4)


@pytest.mark.parametrize("amount", [10**14 + 1, 2**53 + 1, 10**30])
def test_large_changes(amount):
    model = build({"X": 1}, (f"-> {amount} X", 10), ("-> X", 3))
    fallbacks = compare(model, grid(12, 4), runs=3)
    assert fallbacks == {"range": 3} | ({"path": 3} if amount > 2**52 else {})


@pytest.mark.parametrize("power", [-400, -320, -100, 100, 305, 400])
def test_the_unit_of_time_does_not_matter(power):
    model = build({"X": 3}, ("-> X", f"1e{power} * 5 / (1 + X)"), ("X ->", f"1e{power} * X"))
    assert compare(model, grid(Fraction(10) ** (1 - power), 3)) == {}


@pytest.mark.parametrize(
    "channels",
    [
        [("X ->", "1e-400 * X")],  # Not absorbed, though the rate is 0 in binary64.
        [("X ->", "X"), ("-> Y", "exp(-800 - X)")],
        [("X ->", "1e400 * X")],
        [("X ->", "1e308 * X"), ("X -> Y", "1e308 * X")],
        [("X ->", "X * (1e30 + Y + 0.7 - 1e30)"), ("-> Y", 1)],
        [("-> X", "piecewise(1, X < 9, sqrt(X) * sqrt(X) - X + 1e-70)")],
        [("3 X -> Y", 1), ("-> X", 9), ("9 X -> Y", 1)],
    ],
)
def test_underflow_overflow_and_cancellation(channels):
    """[STEP-1] [IN-8]"""
    assert "error" not in compare(build({"X": 4, "Y": 0}, *channels), grid(12, 4), runs=4)


@pytest.mark.parametrize("rate", ["exp(-100 * X)", "1 / (1 + exp(100 * X))", "0.5 ^ (100 * X)"])
def test_a_rate_that_underflows_beside_others_stays_in_the_kernel(rate):
    model = build({"X": 12}, ("-> X", rate), ("-> X", 12), ("X ->", 1))
    assert compare(model, grid(2, 3), runs=2) == {}


def test_an_irrational_cancellation_falls_back_once():
    model = build({"X": 20}, ("-> X", "40 * (5 - sqrt(X))"), ("X ->", 0.2))
    assert compare(model, grid(30, 3)) == {"rate": 1}


@pytest.mark.parametrize("name", TRIGONOMETRIC)
def test_trigonometry_is_left_to_the_exact_engine(name):
    argument = "2 + X" if name in ("arcsec", "arccsc", "arccosh", "arccoth") else "1 / (2 + X)"
    model = build({"X": 0}, ("-> X", f"5 + 2 * {name}({argument})"), ("X ->", 1))
    assert set(compare(model, grid(3, 3), runs=1)) == {"rate"}


def test_a_full_memo_starts_again(monkeypatch):
    monkeypatch.setattr(memos, "MEMO_CELLS", 1)
    model = build({"X": 0}, ("-> X", "1 + (sqrt(X * X) == X)"))
    assert compare(model, grid(120, 3), runs=3)["rate"] > 240


@pytest.mark.parametrize(
    ("channel", "bounds", "words"),
    [
        (("X ->", "1"), "[0, inf]", "outside its bounds"),
        (("X ->", "exp(-900 - X)"), "[0, inf]", "outside its bounds"),
        (("2 X ->", "X"), "[0, inf]", "outside its bounds"),
        (("-> X", 1e-9), "[0, 7]", "outside its bounds"),
        (("-> X", "0.65 - 0.1 * X"), "[0, inf]", "negative"),
        (("-> X", "0.7 - 0.1 * X - 1e-400"), "[0, inf]", "negative"),
        (("-> X", "X * (X - 2)"), "[0, inf]", "negative"),
        (("-> X", "0 * (1 / X)"), "[0, inf]", "division by zero"),
        (("-> X", "min(1, 1 / (1 / X))"), "[0, inf]", "division by zero"),
        (("-> X", "exp(-1e6 * X)"), "[0, inf]", "is refused"),
        (("-> X", "min(1, X ^ 100000)"), "[0, inf]", "is refused"),
    ],
)
@pytest.mark.parametrize("padding", [0, 120])
def test_an_ill_posed_state_gives_the_error_of_the_lowest_run(channel, bounds, words, padding):
    """[IN-3] [IN-4] [ENS-3]"""
    walk = ("-> X", "2 * (X < 7)"), ("X ->", "2 * (X > 0)"), *[("X -> X", 1e-9)] * padding
    model = build({"X": 3}, *walk, channel, bounds={"X": bounds})
    assert words in compare(model, grid(4, 3), runs=40, budget=30)["error"]


def test_a_channel_that_is_switched_off_may_sit_at_a_bound():
    model = build({"X": 0, "Y": 0}, ("X ->", "0"), ("X ->", "0 * exp(Y)"), ("-> Y", 1))
    assert compare(model, grid(9, 2)) == {}


def test_mass_action_can_cross_a_lower_bound():
    """[IN-4]"""
    model = build({"X": 4}, ("X ->", 1), bounds={"X": "[2, inf]"})
    assert "outside its bounds" in compare(model, grid(9, 2))["error"]


def test_mass_action_on_a_negative_count_is_an_error():
    """[IN-9]"""
    model = build({"X": 1}, ("X ->", "1"), ("2 X -> X", 1), bounds={"X": "[-inf, inf]"})
    assert "negative count" in compare(model, grid(9, 2))["error"]


@pytest.mark.parametrize("budget", [0, 4, 5, 6, 2**70])
def test_absorption_comes_before_the_budget(budget):
    """[STOP-1]"""
    assert compare(build({"X": 5}, ("X ->", 1)), grid(3, 7), budget=budget) == {}


@pytest.mark.parametrize("budget", range(62, 67))
def test_a_lone_run_stops_at_its_budget(budget):
    assert compare(BIRTH_DEATH, grid(7, 2), runs=1, budget=budget) == {}


@pytest.mark.parametrize("amount", [1, 3, 2**40])
def test_speculation_when_every_step_makes_the_largest_change(amount):
    """Neighbouring digits of a word are then at opposite ends of their range."""
    names = [f"X{index}" for index in range(14)]
    sides = (" + ".join(f"{amount} {name}" for name in names[side::2]) for side in (0, 1))
    model = build(dict.fromkeys(names, 99 * amount), (" -> ".join(sides), "50"))
    assert compare(model, grid(1, 2), runs=1) == {}


@pytest.mark.parametrize("definition", [models.ION_CHANNEL, models.TELEGRAPH, models.CROWDING])
def test_forecasts_change_no_path_even_if_they_are_nonsense(definition):
    """Sixteen runs together take no guesses, so they show what a lone run must be."""
    model, times = build(*definition), grid(20_000, 101)
    expected = sample_block(model, times, 16, 1).counts
    maker = engine.FastEngine(CompiledJob(Job(model, times, 1)))
    assert np.array_equal(maker.run(0, 1, ignore).counts[0], expected[0])
    table = maker.kernel.forecasts
    learnt = np.flatnonzero(table)
    assert len(learnt) > 256
    table[learnt[::9]] = np.random.default_rng(1).integers(2**32, size=len(learnt[::9]))
    assert np.array_equal(maker.run(1, 2, ignore).counts, expected[1:3])


def test_a_long_run_alone_and_among_others_is_the_exact_one():
    times = grid(1500, 7)
    assert compare(BIRTH_DEATH, times, runs=1, first_run=2**64 - 1) == {}
    many = sample_block(BIRTH_DEATH, grid(50_000, 101), 20, 1).counts
    alone = [
        sample_block(BIRTH_DEATH, grid(50_000, 101), 1, 1, first_run=run).counts[0]
        for run in range(20)
    ]
    assert np.array_equal(many, alone)


@pytest.mark.parametrize(("definition", "horizon"), [(models.CROWDING, 2e6), (models.TOGGLE, 2e5)])
def test_ten_million_events_need_no_fallback(definition, horizon):
    maker = engine.FastEngine(CompiledJob(Job(build(*definition), grid(horizon, 1001), 1)))
    assert maker.run(0, 1, ignore).events[0] > 10**7
    assert not maker.fallbacks


def test_samples_on_an_uneven_grid():
    times = [Fraction(0), Fraction(1, 10**400), Fraction(1, 3), Fraction(2)]
    block = sample_block(BIRTH_DEATH, times, 3, 9, first_run=5)
    assert runs_of(block) == [exact_run(BIRTH_DEATH, times, 9, run) for run in (5, 6, 7)]


def test_samples_are_refused_past_their_limits():
    with pytest.raises(ssaref.LimitError, match="1000 events"):
        sample_block(build({"X": 2}, ("2 X -> 3 X", 1)), grid(100, 2), 5, 1, max_events=1000)
    with pytest.raises(ssaref.LimitError, match="64 bits"):
        sample_block(build({"X": 2**63}, ("-> X", 1)), grid(1, 2), 5, 1)
    with pytest.raises(ssaref.InputError, match="increase from 0"):
        sample_block(BIRTH_DEATH, [Fraction(1), Fraction(2)], 5, 1)


@pytest.mark.parametrize("last", ["1", "1e300"], ids=["kernel", "exact steps"])
def test_steps_from_any_state_are_those_of_runs_that_start_there(last):
    """The kernel hands over each step at which Y's rate is 1e300. [ENS-1]"""
    channels = ("-> X", 5), ("X ->", 1), ("Y ->", f"{last} * Y")
    starts, durations = np.array([[0.0, 1], [7, 0], [30, 2]] * 9), np.repeat([1, 1.5, 3.25], 9)
    ends = StepSampler(build({"X": 3, "Y": 0}, *channels)).ends(starts, durations, 5, 10**6)
    for run, (start, duration) in enumerate(zip(starts, durations, strict=True)):
        model = build(dict(zip("XY", map(int, start), strict=True)), *channels)
        block = sample_block(model, [Fraction(0), Fraction(duration)], 1, 0, first_run=5 + run)
        assert ends[run].tolist() == block.counts[0, 1].tolist()
