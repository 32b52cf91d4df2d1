"""Sample tables of every shape: wrong ones fail, right ones never do, and a pass says the truth."""

import tracemalloc
from collections import Counter

import numpy as np
import pytest

import ssaref
from ssaref.conformance.judges.samples import rival_oracle
from tests.audit import generated
from tests.benchmarks.sample_power import QUEUE, repressilator_table
from tests.support import build, outside

DECAY = build({"X": 1000}, ("X ->", 1))
CHAIN = build(dict.fromkeys("ABC", 1000), ("-> A", 1000), ("A -> B", 1), ("B -> C", 1), ("C ->", 1))


def table(times, **counts):
    """From an array by run and time for each species."""
    runs = len(next(iter(counts.values())))
    columns = {name: np.ravel(values) for name, values in counts.items()}
    return {"run": np.arange(runs).repeat(len(times)), "time": np.tile(times, runs), **columns}


def decays(times, runs, rate=1.0):
    generator, counts = np.random.default_rng(1), [np.full(runs, 1000)]
    for step in np.diff(times):
        counts.append(generator.binomial(counts[-1], np.exp(-rate * step)))
    return np.transpose(counts)


def arrivals(times, runs, rate):
    gains = np.random.default_rng(1).poisson(rate * np.diff(times, prepend=0), (runs, len(times)))
    return gains.cumsum(axis=1)


def chain(times, runs, inflow=1000):
    """Each molecule enters a stage, and then stays in each for a time of its own."""
    generator, counts = np.random.default_rng(1), []
    for _ in range(runs):
        born = generator.uniform(0, times[-1], generator.poisson(inflow * times[-1]))
        stage = np.append(np.arange(3000) % 3, np.zeros(len(born)))
        stays = generator.exponential(size=(len(stage), 3)) * (np.arange(3) >= stage[:, None])
        edges = np.append(np.zeros(3000), born)[:, None] + np.pad(stays.cumsum(1), ((0, 0), (1, 0)))
        counts.append([-np.diff((edges <= time).sum(axis=0)) for time in times])
    return dict(zip("ABC", np.transpose(counts, (2, 0, 1)), strict=True))


def clause(model, samples, **options):
    report = ssaref.audit(model, samples=samples, **options)
    return report.findings[0].clause if report.findings else report.verdict


@pytest.mark.parametrize("rates", [(5, 1), (5.25, 1), (5, 0.95), (10, 1)])
def test_one_long_run_without_its_burn_in_shows_five_percent(rates):
    """[LAW-4]"""
    samples = generated.queue(np.arange(1000, 200_001) / 10, 1, *rates)
    assert clause(QUEUE, samples) == ("conforms" if rates == (5, 1) else "LAW-4")


def test_twenty_runs_of_the_repressilator_show_a_half_life():
    model = ssaref.load(outside("wrong") / "repressilator.xml")
    assert clause(model, repressilator_table("tau_mRNA", 1.3, seed=1)) == "LAW-4"


@pytest.mark.parametrize("times", [[0, 1], [0, 20], np.arange(101) / 10])
def test_counts_that_all_drop_to_zero_fail(times):
    counts = [[1000] + [0] * (len(times) - 1)]
    assert clause(CHAIN, table(times, A=counts, B=counts, C=counts)) == "LAW-4"


@pytest.mark.parametrize("times", [[0, 0.1], [0, 5], [0, 1, 2]])
def test_three_runs_with_ten_times_the_inflow_fail(times):
    assert clause(CHAIN, table(times, **chain(times, 3, 10_000))) == "LAW-4"
    assert clause(CHAIN, table(times, **chain(times, 3))) in ("conforms", "inconclusive")


@pytest.mark.parametrize("start", [0, 100])
def test_one_wild_row_among_many_fails(start):
    samples = generated.queue(start + np.arange(20_000) / 10, 1)
    samples["X"][777] = 60
    [finding] = ssaref.audit(QUEUE, samples=samples).findings
    assert finding.clause == "LAW-4"


@pytest.mark.parametrize("times", [[0, 0.2, 0.5, 2], [0, 1, 2, 3]])
@pytest.mark.parametrize("rate", [100, 1e8])
def test_arrivals_without_noise_fail(times, rate):
    counts = np.tile(np.multiply(times, rate).round(), (200, 1))
    counts[:, 1:] += np.random.default_rng(1).integers(3, size=(200, 3))
    assert clause(build({"X": 0}, ("-> X", rate)), table(times, X=counts)) in ("LAW-1", "RAND-6")


def test_a_wrong_rate_is_not_taken_for_shared_seeds():
    """[RAND-6]"""
    report = ssaref.audit(DECAY, samples=table([0, 1], X=decays([0, 1], 300, 1.2)))
    assert [finding.clause for finding in report.findings] == ["LAW-4"]


@pytest.mark.parametrize("shown", ["A", "C", "AC"])
@pytest.mark.parametrize(("inflow", "expected"), [(1000, "conforms"), (1200, "LAW-4")])
def test_some_species_are_judged_by_themselves(shown, inflow, expected):
    counts = chain(times := [0, 1, 2, 3], 40, inflow)
    assert clause(CHAIN, table(times, **{name: counts[name] for name in shown})) == expected


def test_one_run_of_a_species_that_nothing_hidden_drives_is_judged_by_its_steps():
    model = build({"X": 5, "Y": 0}, ("-> X", 5), ("X -> Y", 1), ("Y ->", 1))
    times = np.arange(5000) / 2
    [claim] = ssaref.audit(model, samples=generated.queue(times, 1)).rules_out
    assert claim.channel <= 0.15
    assert claim.uncovered == ["channel 3"]
    assert clause(model, generated.queue(times, 1, inflow=6)) == "LAW-4"


@pytest.mark.parametrize("inflow", [5, 8])
def test_runs_with_times_of_their_own_fail_only_if_those_were_fixed_beforehand(inflow):
    generator = np.random.default_rng(1)
    runs = [
        generated.queue(generator.exponential(size=50 + run).cumsum(), run, inflow)
        for run in range(20)
    ]
    assert clause(QUEUE, runs) == ("conforms" if inflow == 5 else "inconclusive")
    assert clause(QUEUE, runs, exact_times=True) == ("conforms" if inflow == 5 else "LAW-4")


def test_an_event_log_that_is_given_as_samples_is_refused():
    log = {"time": np.random.default_rng(1).exponential(size=2000).cumsum(), "X": range(1, 2001)}
    with pytest.raises(ssaref.InputError, match="like an event log"):
        ssaref.audit(build({"X": 0}, ("-> X", 1)), samples=log)


@pytest.mark.parametrize(("rate", "expected"), [(1, "inconclusive"), (1.5, "LAW-4")])
def test_a_failure_that_rounded_times_could_explain_is_no_verdict(rate, expected):
    """[KIT-4]"""
    hours = np.array([0, 5, 10, 20, 40, 60, 120]) / 60
    samples = table(hours.round(2), X=decays(hours, 1000, rate))
    assert clause(DECAY, samples) == expected
    if rate == 1:
        assert "rounding of the printed times" in ssaref.audit(DECAY, samples=samples).problems[0]
        assert clause(DECAY, samples, exact_times=True) == "LAW-4"


@pytest.mark.parametrize(("digits", "inflow"), [(1, 5), (1, 10), (3, 5.5)])
def test_coarse_times_in_a_long_run_neither_fail_it_nor_hide_a_fault(digits, inflow):
    times = np.random.default_rng(1).uniform(0.11, 0.3, 50_000).cumsum()
    samples = generated.queue(times, 1, inflow) | {"time": times.round(digits)}
    assert (clause(QUEUE, samples) == "LAW-4") == (inflow != 5)


def test_equal_steps_that_print_as_round_ones_are_not_failed():
    times = np.linspace(0, 1.5743, 10)
    samples = table(times.round(1), X=arrivals(times, 200, 1e4))
    assert clause(build({"X": 0}, ("-> X", 1e4)), samples) == "inconclusive"


def test_times_too_small_for_float32_are_read():
    times = np.array([0, 1, 2, 5])
    samples = table(times * 1e-200, X=decays(times, 50))
    assert clause(build({"X": 1000}, ("X ->", 1e200)), samples) == "conforms"


def test_a_time_that_only_prints_as_zero_is_no_wrong_start():
    times = np.array([0, 0.004, 0.04, 0.44, 4])
    assert clause(DECAY, table(times[1:].round(2), X=decays(times, 9)[:, 1:])) == "inconclusive"


@pytest.mark.parametrize("times", [[0, 0.3333, 0.6667, 1], [0, 1 / 3, 2 / 3, 1]])
def test_times_may_be_thirds_or_as_printed_at_any_rate(times):
    samples = table(np.round(times, 4), X=arrivals(times, 1000, 1e8))
    assert clause(build({"X": 0}, ("-> X", 1e8)), samples) == "conforms"


@pytest.mark.parametrize(("error", "verdict"), [(4e-6, "inconclusive"), (1e-4, "fails")])
def test_a_constant_with_six_digits_is_not_failed(error, verdict):
    samples = table([0, 1], X=arrivals([0, 1], 1000, 1e11 * (1 + error)))
    report = ssaref.audit(build({"X": 0}, ("-> X", 1e11)), samples=samples)
    assert report.verdict == verdict
    assert all("rounded to six digits" in problem for problem in report.problems)


@pytest.mark.parametrize("seed", [0, 1])
def test_no_seed_of_a_simulator_meets_the_audit_s_own(seed):
    """[RAND-6]"""
    alive = np.random.default_rng(seed).random((20_000, 1)) < [1, np.exp(-1)]
    lone = build({"X": 1}, ("X ->", 1))
    assert clause(lone, table([0, 1], X=1 * alive), seed=seed) == "conforms"
    runs = ssaref.ensemble(CHAIN, "0.1", points=2, runs=300, seed=seed, jobs=1)
    assert clause(CHAIN, runs.to_dataset("species"), seed=seed) == "conforms"


def test_right_output_is_never_failed():
    """Over generated models, grids, print formats and layouts. [KIT-4]"""
    reports = [generated.audit_right_output(seed, 0.001, rows=1000) for seed in range(15)]
    verdicts = Counter(report.verdict for report in reports)
    assert verdicts["fails"] == 0
    assert verdicts["conforms"] >= 12


def test_an_error_just_outside_the_stated_size_is_not_passed_with_that_claim():
    outcomes = Counter(
        outcome for seed in range(5) for outcome in generated.planted_outcomes(seed, rows=1000)
    )
    assert outcomes["false claim"] == 0
    assert outcomes["fails"] >= 10


@pytest.mark.parametrize("rare", [("-> X", 0.001), ("-> Y", "1e-5 * min(1, max(0, X - 40))")])
def test_a_channel_that_hardly_fires_is_named_as_uncovered(rare):
    model, times = build({"X": 0, "Y": 0}, ("-> X", 1), rare), [0, 5, 10]
    counts = arrivals(times, 2000, 1)
    [claim] = ssaref.audit(model, samples=table(times, X=counts, Y=0 * counts)).rules_out
    assert claim.uncovered == ["channel 2"]
    assert 0.03 <= claim.channel <= 0.07  # 20,000 events show about 6/√20000.


def test_too_few_samples_get_advice_that_works():
    report = ssaref.audit(QUEUE, samples=generated.queue(np.arange(6.0), 1))
    assert report.verdict == "inconclusive"
    factor = int(report.problems[0].partition("about ")[2].split()[0])
    assert clause(QUEUE, [generated.queue(np.arange(6.0), n) for n in range(factor)]) == "conforms"


def test_steps_that_a_limit_leaves_out_are_counted(monkeypatch):
    monkeypatch.setattr(rival_oracle, "MOST_WORK", 10**6)
    report = ssaref.audit(QUEUE, samples=generated.queue(100 + np.arange(50_000) / 10, 1))
    assert any("of 50,000 steps against exact steps" in note for note in report.not_tested)


def test_a_fast_ring_of_thousands_fails_in_little_memory():
    size, generator = 2000, np.random.default_rng(1)
    names = [f"S{site}" for site in range(size)]
    ring = build(
        dict.fromkeys(names, 10), *((f"S{n} -> S{(n + 1) % size}", 1) for n in range(size))
    )
    times = np.arange(41) / 100
    hops = generator.poisson(1.5 * np.diff(times, prepend=0), (10 * size, 41)).cumsum(axis=1).T
    counts = [np.bincount(row % size, minlength=size) for row in np.arange(10 * size) + hops]
    tracemalloc.start()
    try:
        matrix = np.column_stack([times, counts])
        assert clause(ring, matrix, columns=["time", *names]) == "LAW-4"
        assert tracemalloc.get_traced_memory()[1] < 200e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("species", "channel"),
    [
        (10**400, ("X ->", 1)),
        (1, ("-> X", "1e400")),
        (1, ("X -> 2 X", "1e400 * X")),
        (1, (f"-> {10**23} X", 1)),
        (1, ("X -> 2 X", 1e6)),
    ],
)
def test_a_huge_count_or_rate_is_refused_or_judged(species, channel):
    try:
        verdict = clause(build({"X": species}, channel), table([0, 1], X=[[1, 1]]))
    except ssaref.SsarefError:
        return
    assert verdict != "conforms"
