"""The faulty simulators. Each names the clauses that it breaks, and a finding must cite one."""

import ast

import numpy as np

from tests.catalogue import mistakes as m
from tests.catalogue.entries import LOGS, REPLAY, SAMPLES, STATISTICAL, by_name, entry
from tests.catalogue.quirks import Quirk as Q
from tests.catalogue.simulator import Simulator

WAIT = "LAW-1 STEP-3"
CHANNEL = "LAW-2 STEP-4"
JOINT = "LAW-3 RAND-1 RAND-4"
STALE = "STEP-1"
RUNS = "RAND-6"
GRID = "PATH-1"
COUNTS = "IN-10"
CHANGE = "IN-2 IN-10 STEP-5 PATH-2"
APPROXIMATE = "LAW-4 LAW-1 STEP-1 PATH-2"

# fmt: off
_WAITS = by_name(
    entry("clock", "Every rate is 0.5% too high", WAIT, Q.CLOCK, 1.005),
    entry("log10", "The wait uses log₁₀", WAIT, Q.CLOCK, np.log(10)),
    entry("late-clock", "Waits are 5% short after 100,000 events", WAIT, Q.LATE_CLOCK, 1e5),
    entry("chosen-rate", "The wait uses the chosen channel's rate", WAIT, Q.CHOSEN_RATE),
    entry("rate-after", "The wait uses the total after the jump", f"{WAIT} {STALE}", Q.RATE_AFTER),
    entry("rate-before", "The wait uses the last step's total", f"{WAIT} {STALE}", Q.RATE_BEFORE),
    entry("mean-wait", "Each wait is its mean", WAIT, Q.MEAN_WAIT),
    entry("fixed-step", "Each wait is 0.1", WAIT, Q.FIXED_STEP, 0.1),
    entry("lattice", "Bernoulli trials with λ·dt = 0.05", WAIT, Q.LATTICE, 0.05),
    entry("uniform-wait", "Waits are uniform, with the right mean", WAIT, Q.UNIFORM_WAIT),
    entry("wait-shape", "Weibull waits of shape 1.05, with the right mean", WAIT,
          Q.WAIT_SHAPE, 1.05),
    entry("short-tail", "E is cut off at 8", WAIT, Q.SHORT_TAIL, 8),
    entry("no-short-waits", "E is at least 0.01", WAIT, Q.NO_SHORT_WAITS, 0.01),
    entry("least-wait", "A wait is at least 10⁻¹²", f"{WAIT} IN-3", Q.LEAST_WAIT, 1e-12),
    entry("longest-wait", "A wait is at most 10¹⁰", f"{WAIT} IN-3", Q.LONGEST_WAIT, 1e10),
    entry("padded-total", "The wait is E/(λ + 10⁻¹⁵)", f"{WAIT} IN-3 STEP-1",
          Q.PADDED_TOTAL, 1e-15),
    entry("single-time", "The time is a binary32 number", f"{WAIT} STEP-5", Q.SINGLE_TIME),
    entry("zero-draw", "One V in 2¹⁸ is 0, and the wait is infinite", "RAND-3 STATUS-3",
          Q.ZERO_DRAW, 2**-18, modes=STATISTICAL),
    entry("early-event", "An event comes before its wait", f"{WAIT} STEP-5 PATH-1", Q.EARLY_EVENT),
)

_CHANNELS = by_name(
    entry("one-channel", "Channel 5 is 2% too fast", CHANNEL, rate=m.one_channel(5, 1.02)),
    entry("far-channel", "Channel 100 is twice too fast", CHANNEL, rate=m.one_channel(100, 2)),
    entry("unscaled", "Rates are used as probabilities", f"{CHANNEL} IN-3", Q.UNSCALED),
    entry("equal-chances", "All positive channels are equally likely", CHANNEL, Q.EQUAL_CHANCES),
    entry("largest-rate", "The fastest channel always fires", CHANNEL, Q.LARGEST_RATE),
    entry("closed-boundary", "U = 0 fires an empty first channel", "PICK-2",
          Q.CLOSED_BOUNDARY, modes=REPLAY),
    entry("falls-to-last", "U = 1 fires an empty last channel", "PICK-2 PICK-3",
          Q.FALLS_TO_LAST, modes=REPLAY),
    entry("runs-off", "U = 1 runs off the end of the scan", "PICK-3", Q.RUNS_OFF, modes=REPLAY),
    entry("other-scan", "Offers replay, but scans backwards", "PICK-4 STEP-4",
          Q.BACKWARD_SCAN, modes=REPLAY),
    entry("scan-tolerance", "Partial sums within 10⁻¹² count as equal", f"{CHANNEL} IN-3 STEP-1",
          Q.SCAN_TOLERANCE, 1e-12),
    entry("rare-ignored", "A channel with under 10⁻⁴ of the total never fires", CHANNEL,
          Q.RARE_IGNORED, 1e-4),
    entry("narrow-index", "The channel's index has 8 bits", f"{CHANNEL} PICK-2",
          Q.NARROW_INDEX, 256),
    entry("short-scan", "Only the first 64 channels count", f"{CHANNEL} STEP-1", Q.SHORT_SCAN, 64),
)

_RANDOMNESS = by_name(
    entry("one-draw", "One draw gives the wait and the channel", JOINT, Q.ONE_DRAW, 1),
    entry("one-draw-at-times", "The same, at one step in ten", JOINT, Q.ONE_DRAW, 0.1),
    entry("u-becomes-v", "A step's U is the next step's V", JOINT, Q.U_BECOMES_V, 1),
    entry("repeated-e", "One E in 20 is used again", f"{JOINT} {WAIT}", Q.REPEATED_E, 0.05),
    entry("repeated-u", "One U in 20 is used again", f"{JOINT} {CHANNEL}", Q.REPEATED_U, 0.05),
    entry("15-bit-uniforms", "Uniforms have 15 bits", f"RAND-1 {WAIT} {CHANNEL}",
          Q.FEW_BITS, 15, modes=STATISTICAL),
    entry("15-bit-channel", "Only U has 15 bits", f"RAND-1 {CHANNEL}", Q.FEW_CHANNEL_BITS, 15),
    entry("short-period", "The generator repeats after 2¹⁶ draws", f"{RUNS} {JOINT}",
          Q.SHORT_PERIOD, 2**16, modes=STATISTICAL),
    entry("randu", "The generator is RANDU", f"{RUNS} {JOINT}", Q.RANDU, modes=STATISTICAL),
    entry("lehmer-seeds", "A Lehmer generator starts run i at seed + i", f"{RUNS} RAND-1",
          Q.LEHMER, 16807, modes=STATISTICAL, streams=lambda seed, runs: (seed + runs, 0)),
    entry("same-seed", "Every run has the same seed", RUNS,
          modes=STATISTICAL, streams=lambda seed, runs: (seed, 0)),
    entry("paired-seeds", "Runs share a seed in pairs", RUNS,
          modes=STATISTICAL, streams=lambda seed, runs: (seed + runs // 2, 0)),
    entry("wrapping-seeds", "Seeds wrap after 256 runs", RUNS,
          modes=STATISTICAL, streams=lambda seed, runs: (seed + runs % 256, 0)),
    entry("late-wrapping-seeds", "Seeds wrap after 32,768 runs", RUNS,
          modes=STATISTICAL, streams=lambda seed, runs: (seed + runs % 2**15, 0)),
    entry("forked-workers", "Two workers, with half the runs each, share a seed", RUNS,
          modes=STATISTICAL,
          streams=lambda seed, runs: (seed * (runs % ((len(runs) + 1) // 2) == 0), 0)),
    entry("shifted-streams", "Run i starts at pair i of one stream", RUNS,
          modes=STATISTICAL, streams=lambda seed, runs: (seed, 2 * runs)),
    entry("antithetic", "Odd runs use 1 − the draws of the run before", RUNS, Q.ANTITHETIC,
          modes=STATISTICAL, streams=lambda seed, runs: (seed + runs // 2, 0)),
    entry("sorted-runs", "Runs come back sorted by their last state", RUNS,
          modes=SAMPLES, samples=m.afterwards(m.sorted_runs)),
    entry("carried-state", "A run starts where the last one ended", f"{RUNS} STEP-0",
          Q.CARRIED_STATE, modes=STATISTICAL),
    entry("carried-rates", "A run starts with the last one's rates", f"{RUNS} STEP-0 {STALE}",
          Q.CARRIED_RATES, modes=STATISTICAL),
)

_RATES = by_name(
    entry("never-recomputed", "Rates are computed once", STALE, watched=lambda *_: ()),
    entry("stale-modifier", "Only a reactant's change renews a rate", STALE,
          watched=m.reactants_only),
    entry("stale-far-channels", "Rates past channel 64 are computed once", STALE,
          watched=lambda reads, channel, number: reads if number <= 64 else ()),
    entry("stale-far-species", "Species past the 32nd renew no rate", STALE,
          watched=lambda reads, *_: {species for species in reads if species < 32}),
    entry("stale-third-species", "Only two species of a formula renew it", STALE,
          watched=lambda reads, *_: sorted(reads)[:2]),
    entry("not-rescaled", "Next reaction, keeping pending times as rates change",
          f"{STALE} {WAIT} {JOINT}", Q.NOT_RESCALED, modes=STATISTICAL),
    entry("running-total", "The total is updated by differences", "STEP-1 PICK-4", Q.RUNNING_TOTAL),
    entry("power", "Xⁿ/n! for the ways to pick n", "IN-9",
          rate=m.wrong_ways("pow({name}, {amount}) / {factorial}")),
    entry("lost-half", "The ways are not divided by n!", "IN-9",
          rate=m.wrong_ways("choose({name}, {amount}) * {factorial}")),
    entry("doubled-half", "The ways are divided by n! twice", "IN-9",
          rate=m.wrong_ways("choose({name}, {amount}) / {factorial}")),
    entry("third-order", "Divides by n and not n!", "IN-9",
          rate=m.wrong_ways("choose({name}, {amount}) * {factorial} / {amount}", least=3)),
    entry("fifth-order", "Five or more of a species count as four", "IN-9",
          rate=m.wrong_ways("choose({name}, 4) * ({amount} - 1 < {name})", least=5)),
    entry("bimolecular", "Channels with two or more reactants are 5% slow", "IN-9 IN-8 LAW-2",
          rate=m.of_order(2, "0.95 * {0}")),
    entry("rewritten-square", "`k*A*A` becomes `k*A*(A-1)`", "IN-8",
          rate=m.literal(m.square_as_falling)),
    entry("guessed-mass-action", "A product is rebuilt from the reactants", "IN-8",
          rate=m.literal(m.guessed_mass_action)),
    entry("integer-division", "`X/2` is rounded down", "IN-8",
          rate=m.in_integers(ast.Div, "({} // {})")),
    entry("unsigned-difference", "`A-B` is unsigned", "IN-8",
          rate=m.in_integers(ast.Sub, "unsigned({} - {}, 32)")),
    entry("32-bit-product", "`A*B` has 32 bits in a formula", "IN-8 IN-10",
          rate=m.counts_first(32, is_literal=True)),
    entry("32-bit-ways", "`A*B` has 32 bits in mass action", "IN-9 IN-8 IN-10",
          rate=m.counts_first(32, is_literal=False)),
    entry("64-bit-ways", "`A*B` has 64 bits in mass action", "IN-9 IN-8 IN-10",
          rate=m.counts_first(64, is_literal=False)),
    entry("whole-exponent", "`pow` rounds its exponent down", "IN-8",
          rate=m.literal(m.whole_exponents)),
    entry("min-for-max", "`max` is taken for `min`", "IN-8",
          rate=m.literal(lambda formula, *_: formula.replace("max(", "min("))),
    entry("six-decimals", "Constants are cut to six decimals", "IN-3 IN-8 IN-9",
          rate=m.six_decimals),
    entry("single-rates", "Rates are binary32 numbers", "IN-3 IN-8 STEP-1",
          rate=m.rewritten("single({0})")),
    entry("tiny-rates", "A rate under 10⁻¹⁵ counts as 0", "IN-3 STEP-1",
          rate=m.rewritten("{0} * (1e-15 < {0})")),
    entry("capped-rates", "A rate is at most 10¹⁵", "IN-3", rate=m.rewritten("min({0}, 1e15)")),
    entry("floored-rates", "A rate is at least 10⁻³⁰", "IN-3 PICK-2 STEP-1 STATUS-1",
          rate=m.rewritten("max({0}, 1e-30)")),
)

_STOPS = by_name(
    entry("past-horizon", "The event after T is applied", "STEP-3 PATH-2 PATH-1", Q.PAST_HORIZON),
    entry("tiny-total", "A total under 10⁻¹² counts as 0", "STEP-1 IN-3", Q.TINY_TOTAL, 1e-12),
    entry("negative-zero", "A rate of −0.0 ends the run", "STEP-1 IN-3", Q.NEGATIVE_ZERO),
    entry("empty-stops", "A run ends when all counts reach 0", "STEP-1 STATUS-1", Q.EMPTY_STOPS),
    entry("absorption-crashes", "Crashes at an absorbing state", "STEP-1 STATUS-1",
          on_absorption=m.crash),
    entry("absorption-hangs", "Hangs at an absorbing state", "STEP-1 STATUS-1",
          on_absorption=m.hang),
    entry("event-cap", "Stops in silence after 10⁶ events", "STATUS-3",
          Q.EVENT_CAP, 1e6, modes=STATISTICAL),
    entry("low-event-cap", "Stops in silence after 10,000 events", "STATUS-3", Q.EVENT_CAP, 1e4),
    entry("budget-over", "One event more than the budget", "STEP-2 PATH-2",
          modes=LOGS, budget=lambda budget: budget + 1),
    entry("budget-under", "One event fewer than the budget", "STEP-2 STATUS-2",
          modes=LOGS, budget=lambda budget: max(budget - 1, 0)),
    entry("budget-zero", "A budget of 0 means none", "STEP-2 IN-7",
          modes=LOGS, budget=lambda budget: budget or -1),
    entry("budget-as-horizon", "A spent budget is called `horizon`", "STATUS-2 STATUS-3 STEP-2",
          modes=LOGS, status=m.renamed(budget="horizon")),
    entry("horizon-as-absorbed", "The horizon is called `absorbed`", "STATUS-1 STATUS-3",
          modes=LOGS, status=m.renamed(horizon="absorbed")),
)

_STATES = by_name(
    entry("signed-counts", "Counts wrap at 2³¹", COUNTS, Q.SIGNED_COUNTS, 32),
    entry("unsigned-counts", "Counts wrap at 2³²", COUNTS, Q.UNSIGNED_COUNTS, 32),
    entry("single-counts", "Counts are binary32 numbers", COUNTS, Q.SINGLE_COUNTS),
    entry("unit-changes", "Every change is ±1", CHANGE,
          change=lambda used, made: np.sign(made - used)),
    entry("narrow-changes", "A change has 8 bits", CHANGE,
          change=lambda used, made: (made - used).astype(np.int8).astype(np.int64)),
    entry("catalyst-gained", "A product's change overwrites a reactant's", CHANGE,
          change=lambda used, made: np.where(made, made, -used)),
    entry("ode", "The rate equations, rounded", APPROXIMATE,
          modes=SAMPLES, samples=Simulator.solve_rate_equations),
    entry("leap", "Rates are held for T/100", APPROXIMATE, Q.LEAP, 0.01, modes=STATISTICAL),
    entry("leap-when-high", "Leaps by 3% where all counts are 100 or more", APPROXIMATE,
          Q.LEAP_WHEN_HIGH, 100),
    entry("pairs-when-high", "Fires in pairs where all counts are 10,000 or more",
          f"{APPROXIMATE} {CHANGE}", Q.DOUBLE_WHEN_HIGH, 1e4),
)

_GRIDS = by_name(
    entry("next-state", "A grid time gets the state after the next event", GRID,
          Q.NEXT_STATE, modes=SAMPLES),
    entry("one-point-per-event", "An event fills one grid time at most", GRID,
          Q.ONE_POINT_PER_EVENT, modes=SAMPLES),
    entry("waits-for-grid", "An event past a grid time is moved back to it", f"{GRID} {WAIT}",
          Q.WAITS_FOR_GRID, modes=SAMPLES),
    entry("fills-with-zeros", "Grid times after absorption hold 0", f"{GRID} STATUS-1",
          Q.FILLS_WITH_ZEROS, modes=SAMPLES),
    entry("lagging-grid", "Each grid time gets the state of the one before", GRID,
          modes=SAMPLES, samples=m.on_times(lambda times: np.append(0, times[:-1]))),
    entry("stretched-grid", "The grid's step is T/K and not T/(K − 1)", f"{GRID} {WAIT}",
          modes=SAMPLES, samples=m.on_times(lambda times: times * (1 - 1 / len(times)))),
    entry("interpolated-grid", "Grids of over 101 times are interpolated", f"{GRID} LAW-4",
          modes=SAMPLES, samples=m.interpolated(101)),
    entry("separate-runs", "Each grid time comes from a run of its own", f"{GRID} LAW-4 PATH-2",
          modes=SAMPLES, samples=m.separate_runs),
    entry("no-idle-runs", "Runs without an event are drawn again", f"{GRID} LAW-4 {WAIT}",
          modes=SAMPLES, samples=m.afterwards(m.without_idle_runs)),
)
# fmt: on

GROUPS = {
    "Waits": _WAITS,
    "Channels": _CHANNELS,
    "Randomness": _RANDOMNESS,
    "Rates": _RATES,
    "Stops": _STOPS,
    "States": _STATES,
    "Grids": _GRIDS,
}
FAULTS = by_name(*(fault for group in GROUPS.values() for fault in group.values()))
