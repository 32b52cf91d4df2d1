"""Faults of the sorting-direct method."""

from functools import partial

from tests.catalogue.methods.faults.record import COUNTS, DRIFT, KEPT, SMALL, STALE, Boundary, Fault
from tests.catalogue.methods.witnesses import (
    CATALYST,
    CHAIN,
    IDLE_FIRST,
    INSTANT_RELAY,
    PAST_32_BITS,
    decay,
    driven,
    fleeting,
    sources,
)

METHOD = "sorting-direct"
fault = partial(Fault, METHOD)

FAULTS = (
    fault(
        "swap-leaves-the-rates",
        "Two channels swap places in the order, but their rates do not.",
        STALE,
        sources(1, 3),
    ),
    fault(
        "demoted-channel-keeps-its-place",
        "After a swap, the index still has the old place of the channel that moved back.",
        STALE,
        CHAIN._replace(runs=4000),
    ),
    fault(
        "channel-read-after-the-swap",
        "The channel to fire is read from its place after the swap, so its neighbour fires.",
        STALE,
        sources(1, 3),
    ),
    fault(
        "order-kept-between-runs",
        "A new run keeps the sorted order, but writes the rates in the model's order.",
        KEPT,
        sources(1, 3),
    ),
    fault(
        "total-never-added-up-again",
        "The running total is never recomputed, so it loses a slow rate beside a fast one.",
        DRIFT,
        INSTANT_RELAY,
        Boundary("ratio of rates", 2**53),
    ),
    fault(
        "total-in-single-precision",
        "The running total is kept in single precision, and never recomputed.",
        DRIFT,
        fleeting(1e8),
        Boundary("ratio of rates", 2**24),
    ),
    fault(
        "small-total-taken-for-drift",
        "A total of 1e-10 or less is taken for rounding error, and ends the run.",
        SMALL,
        decay(5, 1e-11),
        Boundary("total rate", 1e-10),
    ),
    fault(
        "periodic-sum-misses-the-last",
        "Every 100,000 events the total is recomputed, without the last channel in the order.",
        DRIFT,
        sources(9, 1, watched=1, events=150_000, runs=10),
        Boundary("events in a run", 100_000),
    ),
    fault(
        "stops-when-time-stands-still",
        "A wait that rounds to nothing is taken for a stall, and ends the run.",
        (*SMALL, "STEP-3", "STEP-5"),
        INSTANT_RELAY,
        Boundary("rate times time", 1e16),
    ),
    fault(
        "products-notify-nobody",
        "Only the species that a channel uses up make it refresh other rates.",
        STALE,
        CATALYST,
    ),
    fault(
        "graph-built-in-one-pass",
        "The graph is built as channels are added, so no channel refreshes a later one.",
        STALE,
        CATALYST,
    ),
    fault(
        "second-arguments-not-searched",
        "The search of a formula for species skips the second argument of pow, min and max.",
        STALE,
        driven("-> P @ 3 * max(0, A)"),
    ),
    fault(
        "counts-of-32-bits",
        "Counts are 32-bit integers.",
        COUNTS,
        PAST_32_BITS,
        Boundary("count", 2**31),
    ),
    fault(
        "idle-channel-shifts-the-changes",
        "A channel that changes nothing is left out of the table of changes, but not of the rates.",
        (*STALE, "IN-2", "STEP-5"),
        IDLE_FIRST,
    ),
)
