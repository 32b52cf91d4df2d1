"""Faults of the rejection method."""

from functools import partial

from tests.catalogue.methods.faults.record import (
    COUNTS,
    FORMULA,
    HANG,
    KEPT,
    LAW,
    STALE,
    WAIT,
    Boundary,
    Fault,
)
from tests.catalogue.methods.witnesses import (
    ASSEMBLY,
    FILLING,
    INSTANT_RELAY,
    MANY_SPECIES,
    MODIFIER,
    REPRESSED,
    decay,
    steady,
)

METHOD = "rejection"
fault = partial(Fault, METHOD)

FAULTS = (
    fault(
        "bounds-from-two-corners",
        "A rate is bounded by its values with all counts low and with all counts high.",
        FORMULA,
        REPRESSED,
    ),
    fault(
        "difference-of-like-ends",
        "The bounds of a difference are low minus low and high minus high.",
        FORMULA,
        FILLING,
    ),
    fault(
        "square-bounded-by-its-ends",
        "The lower bound of an even power comes from its ends, even if the base can be 0.",
        FORMULA,
        steady("1 + pow(X - 10, 2)", 10, 1),
    ),
    fault(
        "rejections-take-no-time",
        "Only the wait of the accepted candidate is added to the time.",
        WAIT,
        decay(20),
    ),
    fault(
        "second-test-draws-again",
        "A candidate that fails the test against the lower bound gets a new uniform for the exact"
        " test.",
        LAW,
        decay(100),
    ),
    fault(
        "exact-rate-is-cached",
        "The exact test uses the rate from when the bounds were last computed.",
        STALE,
        decay(20, lifetimes=2),
    ),
    fault(
        "only-rises-leave-a-bracket",
        "A count that falls below its bracket goes unnoticed.",
        STALE,
        decay(100),
    ),
    fault(
        "bracket-left-one-late",
        "A count must be two below its bracket to be noticed.",
        STALE,
        decay(5, lifetimes=4),
    ),
    fault(
        "one-bracket-renewed-per-event",
        "The check of an event's species stops at the first that has left its bracket.",
        STALE,
        ASSEMBLY,
    ),
    fault(
        "brackets-kept-between-runs",
        "A new run resets the counts, but keeps the last run's brackets and bounds.",
        KEPT,
        decay(1),
    ),
    fault(
        "brackets-of-32-bits",
        "The top of a bracket is a 32-bit integer, and wraps when the count is within 10% of 2^31.",
        COUNTS,
        steady("1e-9 * X", 2 * 10**9, 2),
        Boundary("count", 2**31 / 1.1),
    ),
    fault(
        "loose-bound-never-tightened",
        "A fast channel whose rate is 0 inside its bracket is proposed and rejected all but for "
        "ever.",
        HANG,
        INSTANT_RELAY,
        Boundary("rate times time", 1e9),
    ),
    fault(
        "first-species-is-no-modifier",
        "The index 0 is taken for none, so the first species is not watched as a modifier.",
        STALE,
        MODIFIER,
    ),
    fault(
        "species-index-of-16-bits",
        "The table of changes holds a species' index in 16 signed bits.",
        ("IN-1", "IN-2", "STEP-5"),
        MANY_SPECIES,
        Boundary("species", 2**15),
    ),
)
