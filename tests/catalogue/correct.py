"""Simulators with the right law, which use their randomness or report their paths differently."""

import math

import numpy as np

from tests.catalogue import interpreted as i
from tests.catalogue.entries import LOGS, REPLAY, SAMPLES, STATISTICAL, Entry, by_name, entry
from tests.catalogue.mistakes import renamed
from tests.catalogue.quirks import Quirk


def _other(name, description, *quirk, **design):
    """One that does not follow the procedure draw for draw, and so cannot offer replay."""
    return entry(name, description, "", *quirk, modes=STATISTICAL, **design)


def _interpreted(name, description, *clauses, **parts):
    return Entry(name, description, i.Direct(**parts), REPLAY, clauses)


def _random_seeds(seed, runs):
    return np.random.default_rng(seed).integers(1, 2**32, len(runs)), 0


# Ways to write the procedure that differ only in their rounding, or in what they report.
ROUNDINGS = by_name(
    _interpreted("plain", "The direct method, in plain Python"),
    _interpreted(
        "subtracting",
        "Subtracts rates from U·λ, with a compensated total and clock",
        pick=i.subtracting,
        total=lambda s, rates: math.fsum(rates),
        advance=i.compensated,
    ),
    _interpreted(
        "shares",
        "Multiplies by 1/λ, and builds mass action factor by factor",
        pick=i.by_shares,
        total=lambda s, rates: float(np.sum(rates)),
        wait=lambda s, e, u, rates, total: e * (1 / total),
        mass_action=i.factor_by_factor,
    ),
    _interpreted(
        "formulas",
        "Evaluates every rate as a formula, sums backwards and has an exact clock",
        is_within=lambda s, u, partial, total: u < partial / total,
        total=lambda s, rates: sum(reversed(rates)),
        mass_action=lambda s, channel, x: s.formula(
            channel, dict(zip(s.model.species, map(float, x), strict=True))
        ),
        advance=i.exact_clock,
    ),
    _interpreted(
        "terse",
        "Null channels and statuses, and counts as floats",
        row=lambda s, time, channel, x: (time, None, [float(n) for n in x]),
        status=lambda s, stop: None,
        has_budget=False,
    ),
)

_OTHERS = by_name(
    entry("direct", "The direct method"),
    entry("literal-rates", "Ignores `constant`", rate=lambda channel, *_: channel.propensity),
    entry("float-counts", "Counts are floats", count_type=float),
    entry("bare-log", "Null channels and statuses", names_channels=False, status=lambda _: None),
    _other("first-reaction", "The first-reaction method", Quirk.FIRST_REACTION),
    _other("next-reaction", "The next-reaction method", Quirk.NEXT_REACTION),
    _other("thinning", "Twice the rate, and half the events rejected", Quirk.THINNING),
    _other("backward-scan", "Scans from the last channel", Quirk.BACKWARD_SCAN),
    _other("channel-first", "Draws the channel before the wait", Quirk.CHANNEL_FIRST),
    _other("seed-plus-run", "Seeds run i with seed + i", streams=lambda s, runs: (s + runs, 0)),
    _other("random-seeds", "A random 32-bit seed for each run", streams=_random_seeds),
    _other("32-bit-uniforms", "Uniforms have 32 bits", Quirk.FEW_BITS, 32),
    entry("fresh-at-grid", "Draws afresh at grid times", "", Quirk.FRESH_AT_GRID, modes=SAMPLES),
)

# These differ from the procedure by a convention, on the clause given.
CONVENTIONS = by_name(
    entry(
        "applies-tie", "Applies an event at exactly T", "STOP-2", Quirk.APPLIES_TIE, modes=REPLAY
    ),
    entry(
        "budget-first",
        "Tests the budget before absorption",
        "STOP-1",
        Quirk.BUDGET_FIRST,
        modes=LOGS,
    ),
    entry(
        "absorbed-as-horizon",
        "Calls absorption `horizon`",
        "STOP-1",
        modes=LOGS,
        status=renamed(absorbed="horizon"),
    ),
    entry(
        "earlier-channel",
        "Gives a boundary draw to the earlier positive channel",
        "PICK-1",
        Quirk.CLOSED_POSITIVE_BOUNDARY,
        modes=REPLAY,
    ),
    _interpreted(
        "horizon-second",
        "Tests the horizon before the budget",
        "STOP-1",
        stops=("absorbed", "horizon", "budget-exhausted"),
    ),
    _interpreted(
        "horizon-first",
        "Tests the horizon before absorption",
        "STOP-1",
        stops=("horizon", "absorbed", "budget-exhausted"),
    ),
)

CORRECT = by_name(*_OTHERS.values(), *ROUNDINGS.values(), *CONVENTIONS.values())
