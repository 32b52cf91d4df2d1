"""The law with interventions, against closed forms, a dense solver and the exact engine."""

import json
import math
from collections import Counter
from dataclasses import replace
from fractions import Fraction as F
from itertools import product

import numpy as np
import pytest
from scipy.linalg import expm
from scipy.stats import binom

import ssaref
from ssaref.core.model.expressions import TIME, Count, apply
from ssaref.master import solve, transitions
from ssaref.master.drift import ORDER
from ssaref.master.tails import bound_tails
from tests.law.oracles import assert_bound_holds, binomial, mp, poisson, real
from tests.random_interventions import random_model
from tests.support import build, command, model_of, text_of

BIRTH = [("-> X", "k")]
FLOW = [("-> X", 1), ("X ->", "0.1 * X")]
BOTH = pytest.mark.parametrize("digits", [None, 25])


def tolerance_of(digits):
    return mp.mpf(10) ** -(digits or 9)


def assert_moments(law, name, truth_at):
    """`truth_at` gives the mean and the variance."""
    assert name not in law.withheld
    for index, time in enumerate(law.times):
        mean, variance = truth_at(real(time))
        assert abs(mp.mpf(law.mean[name][index]) - mean) <= law.mean_error[name][index] + 1e-70
        assert abs(mp.mpf(law.sd[name][index]) - variance**0.5) <= law.sd_error[name][index] + 1e-38


@pytest.mark.parametrize("reset", ["22.5", "25", "0", "50"])
def test_a_reset_of_immigration_and_death(reset):
    """[CME-9, CME-8] Survivors of the reset are binomial, and later arrivals Poisson."""
    law = ssaref.law(model_of(f"at = {reset}; set = {{X = 20}}", channels=FLOW), 50, 5)

    def parts(time):
        size, since = (20, time - real(reset)) if time >= real(reset) else (0, time)
        return size, mp.exp(-since / 10), 10 * (1 - mp.exp(-since / 10))

    def truth_at(time):
        size, chance, mean = parts(time)
        old, new = [*map(binomial(size, chance), range(size + 1))], poisson(mean)
        return lambda x: sum(weight * new(x - kept) for kept, weight in enumerate(old))

    def moments_at(time):
        size, chance, mean = parts(time)
        return size * chance + mean, size * chance * (1 - chance) + mean

    assert_bound_holds(law, truth_at)
    assert_moments(law, "X", moments_at)


@BOTH
def test_a_periodic_rate(digits):
    """[CME-9, CME-6] The count is Poisson, and its mean is the integral of the rate."""
    model = build({"X": 0}, ("-> X", "piecewise(2, remainder(time, 1) < 0.25, 0)"))
    law = ssaref.law(model, "2.2", 5, digits=digits)

    def mean(time):
        return 2 * (mp.floor(time) / 4 + min(time % 1, 0.25))

    assert_bound_holds(law, lambda time: poisson(mean(time)), tolerance_of(digits))
    assert_moments(law, "X", lambda time: (mean(time), mean(time)))


def test_doses_that_move_their_own_time_and_double_a_rate():
    """[CME-8] The parameters are the same on every path, so they have bounds."""
    entry = 'at = "next"; set = {X = "X + 100", next = "next + 1", k = "2 * k"}'
    law = ssaref.law(model_of(entry, channels=BIRTH, k=1, next=1), 4, 5)
    assert_moments(law, "X", lambda time: (100 * time + 2**time - 1, 2**time - 1))
    assert_moments(law, "k", lambda time: (2**time, 0))
    assert law.marginal("next") == pytest.approx({5: 1})


@BOTH
def test_a_trigger_on_the_state(digits):
    """[CME-10] The count is that of a Poisson process, modulo 3."""
    model = model_of('when = "X > 2"; set = {X = 0}', channels=BIRTH, k=2)
    law = ssaref.law(model, 2, 3, digits=digits)

    def truth_at(time):
        return lambda x: sum(map(poisson(2 * time), range(x, 150, 3))) * (x < 3)

    assert_bound_holds(law, truth_at, tolerance_of(digits))
    assert list(law.marginal("X")) == [0, 1, 2]


@BOTH
def test_a_jump_that_an_intervention_undoes(digits):
    model = model_of('when = "X > 1"; set = {X = 1}', channels=BIRTH, k=1)
    law = ssaref.law(model, 1, digits=digits)
    assert_bound_holds(law, lambda t: lambda x: [mp.exp(-t), 1 - mp.exp(-t)][x], 1e-9)


@BOTH
@pytest.mark.parametrize("trigger", ["at = 1", 'when = "Y > 0"'])
def test_equal_priorities_give_a_mixture(trigger, digits):
    """[CME-9, CME-10] The last of the three to be executed decides X."""
    entries = [f"{trigger}; priority = 1; set = {{X = {x}}}" for x in (1, 2, 2)]
    model = model_of(*entries, channels=[("-> Y", "1 - Y")], species={"X": 0, "Y": 0})
    law = ssaref.law(model, 1, digits=digits)
    done = 1 if trigger == "at = 1" else 1 - mp.exp(-1)
    found = law.marginal("X")
    truth = [1 - done, done / mp.mpf(3), 2 * done / mp.mpf(3)]
    assert sum(abs(mp.mpf(found[x]) - truth[x]) for x in range(3)) <= law.error[-1]
    assert law.error[-1] <= tolerance_of(digits)


def test_a_delay_keeps_the_values_from_its_trigger():
    """[CME-9] Y gets the count at time 1, and X has gone on since."""
    entry = 'at = 1; delay = 1; set = {Y = "X"}'
    law = ssaref.law(model_of(entry, channels=BIRTH, species={"X": 0, "Y": 0}, k=1), 3, 7)

    def truth_at(time):
        if time < 2:
            return lambda x, y: poisson(time)(x) * (y == 0)
        return lambda x, y: poisson(mp.mpf(1))(y) * poisson(time - 1)(x - y)

    assert_bound_holds(law, truth_at)
    assert law.probabilities[3] @ law.states[:, 0] == pytest.approx(1.5)
    assert_moments(law, "Y", lambda time: (int(time >= 2), int(time >= 2)))


def test_a_cascade_in_which_counts_feed_each_other():
    """[CME-9] Z gets half of X, but only if Y was odd. W is halved whatever they are."""
    entries = [
        'at = 1; set = {X = "floor(X / 2)", V = "remainder(Y, 2)", W = "floor(W / 2)"}',
        'when = "V > 0"; set = {Z = "X"}',
    ]
    channels = [(f"{name} ->", 1) for name in "XYW"]
    species = {"X": 4, "Y": 2, "W": 3, "V": 0, "Z": 9}
    law = ssaref.law(model_of(*entries, channels=channels, species=species), 1)
    truth, laws = Counter(), [binomial(species[name], mp.exp(-1)) for name in "XYW"]
    for x, y, w in product(range(5), range(3), range(4)):
        chance = laws[0](x) * laws[1](y) * laws[2](w)
        truth[x // 2, y, w // 2, y % 2, x // 2 if y % 2 else 9] += chance
    assert_bound_holds(law, lambda _: lambda *state: truth[state], indices=[1])


def test_a_threshold_that_depends_on_a_count():
    """[CME-9] The epoch must be cut short when a state with an earlier threshold is found."""
    channels = [("-> X", "1 - X"), ("-> Y", "piecewise(1, time > 3 - 2 * X, 0)")]
    law = ssaref.law(build({"X": 0, "Y": 0}, *channels), 2)
    assert abs(law.mean["Y"][-1] - (1 - math.exp(-1) + math.exp(-2))) <= law.mean_error["Y"][-1]


def test_hysteresis_and_a_division_against_a_dense_solver():
    """[CME-9, CME-10] The rate k is part of the state. Here the rules are written out again."""
    model = model_of(
        'when = "X > 5"; set = {k = 0}',
        'when = "X < 2"; set = {k = 7}',
        'when = "remainder(time, 1) > 0.75"; set = {X = "floor(X / 2)"}',
        channels=[*BIRTH, ("X ->", "X")],
        k=7,
    )
    states = list(product(range(7), (0, 7)))
    generator, division = np.zeros((2, 14, 14))

    def place(x, k):
        return states.index((min(x, 6), 0 if x > 5 else 7 if x < 2 else k))

    for source, (x, k) in enumerate(states):
        for target, rate in [(place(x + 1, k), k), (place(max(x - 1, 0), k), x)]:
            generator[source, target] += rate
            generator[source, source] -= rate
        division[source, place(x // 2, k)] = 1
    law, truth = ssaref.law(model, 3, 13), np.eye(14)[place(0, 7)]
    counts, rates = np.array(states).T
    for index in range(1, 13):
        truth = truth @ expm(generator / 4) @ (division if index % 4 == 3 else np.eye(14))
        by_count = np.bincount(counts, truth)
        assert abs(law.probabilities[index] - by_count).sum() <= law.error[index] + 1e-14
        assert law.marginal("k", index)[7] == pytest.approx(truth @ (rates == 7), abs=1e-9)
        for name, values in [("X", counts), ("k", rates)]:
            assert (
                abs(law.mean[name][index] - truth @ values) <= law.mean_error[name][index] + 1e-14
            )


def assert_engine_agrees(seed, runs):
    """Each test below fails by chance with a probability under 10⁻⁹, and the seeds are fixed."""
    model, times = random_model(seed), [0, F(3, 4), 1, 2]
    law = solve(model, times)
    paths = [ssaref.simulate(model, 2, seed=run) for run in range(runs)]
    for index, time in enumerate(times):
        tables = [(law.joint(index), Counter(path.state_at(time) for path in paths))]
        if model.variables:
            seen = Counter(path.variables_at(time)["k"] for path in paths)
            tables.append((law.marginal("k", index), seen))
        for chances, seen in tables:
            keys = list({*chances, *seen})
            counts, null = [seen[key] for key in keys], [min(chances[key], 1) for key in keys]
            assert binom.cdf(counts, runs, null).min() > 5e-10
            assert binom.sf(np.array(counts) - 1, runs, null).min() > 5e-10
    assert not law.withheld


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_random_models_against_the_exact_engine(seed):
    """[CME-9, CME-10]"""
    assert_engine_agrees(seed, 40)


@pytest.mark.thorough
@pytest.mark.parametrize("seed", [0, *range(4, 12)])
def test_more_random_models_against_the_exact_engine(seed):
    assert_engine_agrees(seed, 200)


@pytest.mark.parametrize(
    ("entry", "channels"),
    [
        ('when = "X < 1"; set = {X = 500}', [("-> X", 1), ("X ->", "50 * X")]),
        ('when = "remainder(time, 0.5) > 0.25"; set = {X = "3 * X + 40"}', FLOW),
        ('when = "remainder(time, 0.5) > 0.25"; set = {X = "X + 300"}', FLOW),
        ('at = 1; delay = 0.5; set = {X = "X * 200"}', FLOW),
        ('when = "X == 3"; set = {X = "floor(X / 2) + 900"}', FLOW),
    ],
)
def test_the_norm_of_a_count_allows_for_interventions(entry, channels):
    """[CME-8] Each intervention takes the norm far above the bound that would hold without it."""
    model, times = model_of(entry, channels=channels, species={"X": 1}), [F(k, 4) for k in range(9)]
    law = solve(model, times)
    ((tail,),) = bound_tails(model, times, np.array([[0]]), 1)
    norm = (law.probabilities @ law.states[:, 0].astype(float) ** ORDER).max() ** (1 / ORDER)
    assert 400 < norm <= tail.norm < math.inf
    assert not law.withheld


def test_a_swap_of_two_unbounded_counts():
    """[CME-8] Neither count has a bound alone, and their sum has."""
    entry = 'at = 1; set = {X = "Y", Y = "X"}'
    law = ssaref.law(model_of(entry, channels=BIRTH, species={"X": 0, "Y": 0}, k=1), 3, 4)
    assert_moments(law, "X", lambda time: (max(time - 1, 0),) * 2)
    assert_moments(law, "Y", lambda time: (min(time, 1),) * 2)


def test_a_rare_trigger_with_a_huge_effect_does_not_pass_unseen():
    """[CME-8] Y arises by time 1 with the chance 10⁻³⁰, so the mean of X is about 10⁻³⁰ k."""
    channels = [("-> Y", "1e-30"), *BIRTH]
    entry = 'when = "Y > 0"; set = {k = 1e40}'
    law = ssaref.law(
        model_of(entry, channels=channels, species={"X": 0, "Y": 0}, k=0), 1, max_work=1e9
    )
    assert law.joint()[0, 0] == pytest.approx(1)
    assert math.isnan(law.mean["X"][-1])
    assert math.isnan(law.mean["k"][-1]) or law.mean["k"][-1] == pytest.approx(1e10)


def test_a_count_that_a_trigger_keeps_raising_has_no_bound():
    entry = 'when = "X > 1"; set = {X = 0, N = "N + 1"}'
    law = ssaref.law(model_of(entry, channels=BIRTH, species={"X": 0, "N": 0}, k=1), 1)
    assert law.marginal("N")[0] == pytest.approx(2 / math.e)
    assert list(law.withheld) == ["N"]


@BOTH
def test_variables_that_read_the_time_in_a_plain_model(digits):
    """[CME-4] The second is undefined at time 0 alone."""
    variables = [(name, apply(name, Count(0), TIME)) for name in ("multiply", "divide")]
    model = replace(build({"X": 0}, ("-> X", 1)), variables=tuple(variables))
    law = ssaref.law(model, 2, 3, digits=digits and 12)
    assert_moments(law, "multiply", lambda time: (time**2, time**3))
    assert [float(mean) for mean in law.mean["divide"]] == pytest.approx(
        [math.nan, 1, 1], nan_ok=True
    )
    assert float(law.marginal("divide")[F(1, 2)]) == pytest.approx(2 * math.exp(-2))


@BOTH
@pytest.mark.parametrize("entries", [[], ['at = 1; set = {k = "k + time"}']])
def test_a_model_with_no_species(entries, digits):
    model = model_of('at = 1; set = {k = "k + time"}', species={}, k=1)
    law = ssaref.law(model if entries else replace(model, interventions=()), 2, 3, digits=digits)
    assert law.joint() == pytest.approx({(): 1})
    assert [float(mean) for mean in law.mean["k"]] == ([1, 2, 2] if entries else [1, 1, 1])
    assert law.states.shape == (1, 0)


def test_each_start_begins_a_run_at_time_0():
    entry = 'when = "X > 2"; initial_value = false; set = {X = 0}'
    model = model_of(entry, channels=[("X ->", "X")])
    kernel = transitions(model, [[5], [2], [1]], 1)
    assert kernel.probabilities @ kernel.states[:, 0] == pytest.approx([0, 2 / math.e, 1 / math.e])
    assert solve(model, [0], initial=[3]).joint() == {(0,): 1}


@pytest.mark.parametrize(
    ("entry", "error", "words"),
    [
        ('when = "X > 1"; delay = 1; set = {X = 0}', ssaref.LimitError, "has a delay, so"),
        (
            'when = "X > 1"; set = {k = "time"}',
            ssaref.LimitError,
            "reads the time, which is random",
        ),
        ('when = "X > 1"; set = {X = "X - 5"}', ssaref.IllPosedError, "would set X to -3"),
        ('at = 1; set = {X = "X / 2"}', ssaref.IllPosedError, "not a count"),
        ("at = 2; set = {k = -1}", ssaref.IllPosedError, "negative propensity"),
        ("at = 1; set = {X = 1e19}", ssaref.LimitError, "2\\^62"),
        ('when = "remainder(time, 1e-9) > 0"; set = {X = 0}', ssaref.LimitError, "many scheduled"),
    ],
)
def test_refusals(entry, error, words):
    """[CME-10, CME-7, CME-5]"""
    with pytest.raises(error, match=words):
        ssaref.law(model_of(entry, channels=BIRTH, k=1), 2, max_work=5e9)


@pytest.mark.parametrize("work", [1e6, 2e7, 1e8])
def test_a_refusal_for_work_names_the_model(work):
    """[CME-5] The work may run out while the jumps of a projection are being found."""
    channels, species = [("-> X", 50), ("-> Y", 50)], {"X": 0, "Y": 0}
    model = model_of(
        'when = "X > 3"; set = {X = 0, Y = "Y + 1"}', channels=channels, species=species
    )
    with pytest.raises(ssaref.LimitError, match=r"^the model: .* operations"):
        ssaref.law(model, 10, max_work=work)


@pytest.mark.thorough
def test_the_command(tmp_path):
    file = tmp_path / "model.toml"
    file.write_text(text_of('when = "X > 0"; set = {k = 0}', channels=BIRTH, k=1))
    plot = tmp_path / "law.svg"
    result = command("law", file, "--horizon", 1, "--joint", "--json", "--plot", plot)
    document = json.loads(result.stdout)
    assert document["joint"]["states"] == [[0], [1]]
    assert document["marginal"]["k"] == pytest.approx({"0": 1 - 1 / math.e, "1": 1 / math.e})
    assert plot.stat().st_size
