"""The ties between proofs/filter/ and the fast kernel."""

import random
from fractions import Fraction
from itertools import accumulate
from typing import NamedTuple

import numba
import numpy as np
import pytest

from ssaref.analysis.domains.doubles import UNIT
from ssaref.fast.blocks import Job
from ssaref.fast.compiler.kernel_tables import CompiledJob
from ssaref.fast.compiler.planner import Planner
from ssaref.fast.compiler.programs import doubles_around
from ssaref.fast.kernel import decisions, elementary, fine_clock, margins
from ssaref.fast.kernel.jit import OPTIONS
from ssaref.fast.kernel.packs import LANES, load, store
from tests.proofs import coq
from tests.proofs.mutants import generated_after_edit
from tests.proofs.shipped_kernel import generate
from tests.proofs.traced_pairs import fine_total
from tests.proofs.traced_sums import Summed, Trace
from tests.support import build

# An edit, the file of proofs that it breaks, and the lemma at which it does.
EDITS = [
    (margins, "STEP_ROUNDINGS = 24", "STEP_ROUNDINGS = 12", "Margins", "relative_error_covers"),
    (margins, "PICK_MARGIN = 2.0", "PICK_MARGIN = 1.0", "Threshold", "threshold_decides"),
    (margins, "WIDTH_MARGIN = 4.0", "WIDTH_MARGIN = 2.0", "Threshold", "threshold_decides"),
    (margins, "BIAS_MARGIN = 2.0", "BIAS_MARGIN = 1.0", "Wait", "wait_error"),
    (margins, "FINE_MARGIN = 8.0", "FINE_MARGIN = 4.0", "Margins", "fine_error_covers"),
    # The coefficient 2/3 changes in its 15th digit.
    (elementary, "power + 1)", "power + 1 + 1e-14 * (power == 1))", "Logarithm", "horner_is_near"),
]


@pytest.mark.thorough
@pytest.mark.parametrize(("module", "old", "new", "file", "lemma"), EDITS)
def test_an_unsound_edit_breaks_a_proof(module, old, new, file, lemma, build_folder):
    text = generated_after_edit(generate, module, old, new)
    broken = coq.broken_proof(build_folder, "filter/ShippedKernel.v", text, f"filter/{file}.v")
    assert broken == lemma


class ErrorOnly(NamedTuple):
    """As much of a plan as a threshold needs."""

    error: float


@numba.njit(**OPTIONS)
def compiled_step(plan, memory):
    """Rows 0 to 2 hold a clock, and rows 3 to 6 hold V, U, a total and a width."""
    total, width = load(memory, 5), load(memory, 6)
    wait, bias = decisions.wait_of(elementary.log(load(memory, 3)), total, width)
    low, high = decisions.threshold(plan, load(memory, 4), total, width)
    decisions.set_clock(memory, decisions.clock_after(memory, wait, bias))
    store(memory, 3, low)
    store(memory, 4, high)


TRANSLATED_STEP = """
  let memory row := as_floats (nth (Z.to_nat row) {words} 0) in
  let '(wait, bias) := wait_of (log (memory 3)) (memory 5) (memory 6) in
  let plan := Build_KernelPlan (relative_error 9) 0 0 in
  let '(low, high) := threshold plan (memory 4) (memory 5) (memory 6) in
  let '(time, carry, bias) := clock_after memory wait bias in
  map as_words [time; carry; bias; low; high]
"""


@pytest.mark.thorough
def test_the_translation_gives_the_compiled_kernels_bits(build_folder):
    """[ENS-2]"""
    rng, terms, expected = np.random.default_rng(1), [], []
    for _ in range(96 // LANES):
        memory, size = rng.random((7, LANES)), 2.0 ** rng.integers(-400, 800, LANES)
        memory[:3] *= np.array([[1], [UNIT], [1e-12]]) / size
        memory[5:] *= np.array([[1], [1e-12]]) * size
        for words in memory.view(np.uint64).T.tolist():
            terms.append(TRANSLATED_STEP.format(words=coq.literal(words)))
        compiled_step(ErrorOnly(margins.relative_error(9)), memory)
        expected += memory[:5].view(np.uint64).T.tolist()
    assert coq.evaluate(terms, build_folder, "filter.Doubles filter.ShippedKernel") == expected


@numba.njit(**OPTIONS)
def compiled_fine_step(memory):
    """Rows 0 to 3 hold two pairs, a clock and a total, and row 4 holds V."""
    wait = fine_clock._fine_wait(load(memory, 4), (load(memory, 2), load(memory, 3)))
    high, low = fine_clock.add_pairs((load(memory, 0), load(memory, 1)), wait)
    store(memory, 0, high)
    store(memory, 1, low)


TRANSLATED_FINE_STEP = """
  let row index := as_floats (nth index {words} 0) in
  let wait := fine_wait (row 4%nat) (row 2%nat, row 3%nat) in
  let '(high, low) := add_pairs (row 0%nat, row 1%nat) wait in
  map as_words [high; low]
"""


@pytest.mark.thorough
def test_the_translation_gives_the_compiled_fine_clocks_bits(build_folder):
    """[ENS-2]"""
    rng = np.random.default_rng(1)
    memory, size = rng.random((5, LANES)), 2.0 ** rng.integers(-400, 800, LANES)
    memory[:4] *= np.array([1 / size, UNIT / size, size, UNIT * size])
    columns = memory.view(np.uint64).T.tolist()
    terms = [TRANSLATED_FINE_STEP.format(words=coq.literal(words)) for words in columns]
    compiled_fine_step(memory)
    expected = memory[:2].view(np.uint64).T.tolist()
    assert coq.evaluate(terms, build_folder, "filter.Doubles filter.ShippedKernel") == expected


def test_the_lanes_add_their_waits_in_at_most_the_four_levels_that_the_clock_allows():
    assert LANES <= 2**4


def network(channels, species, hubs, absent):
    """Mass action of up to order 4, and some formulas. Every channel reads one of the hubs."""
    rng, names = random.Random(channels), [f"X{index}" for index in range(species)]

    def channel():
        hub, others = rng.choice(names[:hubs]), rng.choices(names, k=rng.choice([0, 1, 1, 1, 3]))
        if rng.random() < 0.05:
            return f"-> {hub}", f"{hub} / (7 + {rng.choice(names)})"
        return f"{' + '.join([hub, *others])} -> {hub}", rng.choice([1, 3, 0.1, 0.7])

    counts = [rng.choice([2, 5, 11, 991]) for _ in range(species - absent)] + [0] * absent
    return build(dict(zip(names, counts, strict=True)), *(channel() for _ in range(channels)))


# A network, the number of busy lanes, and what the plan must be like.
PLANS = {
    "small": ((40, 9, 3, 1), 8, lambda plan: plan.is_small),
    "pooled": ((400, 30, 3, 3), 8, lambda plan: len(plan.shares) > 100),
    "in groups": ((600, 900, 900, 0), 1, lambda plan: len(plan.groups) > 4),
    "mostly asleep": ((600, 60, 60, 30), 8, lambda plan: 100 < len(plan.rates) < 300),
}


@pytest.mark.parametrize("kind", PLANS)
def test_the_kernels_sums_meet_the_theorems_hypotheses(kind, monkeypatch):
    """[ENS-2]"""
    monkeypatch.setattr("ssaref.fast.compiler.planner.FEWEST_PLANS", 0)
    sizes, lanes, is_of_kind = PLANS[kind]
    model = network(*sizes)
    compiled = CompiledJob(Job(model, [Fraction(0), Fraction(1)], seed=1))
    layout = Planner(compiled).layout(compiled.initial, lanes, 0)
    assert is_of_kind(layout.plan)
    rates = model.propensities(model.initial)
    tops, intervals, gaps = list(rates), {}, 0
    for channel, unit in compiled.units.items():
        low, high = intervals[channel] = doubles_around(tops[channel] / unit)
        tops[channel], gaps = Fraction(high) * unit, gaps + Fraction(high - low) * unit
    sums = [0, *accumulate(tops)]
    trace = Trace(compiled, layout.plan, model.initial, intervals, 2**lanes - 1)

    found = [(trace.total, sums[-1])]
    for channel in np.flatnonzero(tops):
        if tops[channel] > sums[-1] * 1e-12:
            place, before, after = trace.search(float(sums[channel] + tops[channel] / 2))
            assert layout.channels[place] == channel
            found += [(before, sums[channel]), (after, sums[channel + 1])]
    for number, exact in [*found, (trace.width, gaps)]:
        assert isinstance(number, Summed)
        assert abs(number.exact - exact) <= Fraction(UNIT) * exact  # Each constant is rounded once.
    roundings = max(number.roundings for number, _ in found)
    assert margins.relative_error(roundings) <= layout.plan.error
    # The count is nearly reached, so a plan that halved it would fail.
    assert margins.relative_error(2 * roundings) > layout.plan.error

    fine = fine_total(trace, {each: rates[each] / unit for each, unit in compiled.units.items()})
    assert fine.kind == "tidy sum"
    assert abs(fine.exact - sum(rates)) <= Fraction(UNIT) ** 2 * sum(rates)
    assert margins.relative_error(fine.depth) <= layout.plan.error
