"""Faults of the next-reaction method."""

from functools import partial

from tests.catalogue.methods.faults.record import (
    HANG,
    LAW,
    ORDER,
    PICK,
    RUNS,
    STALE,
    Boundary,
    Fault,
)
from tests.catalogue.methods.witnesses import (
    CATALYST,
    CHAIN,
    ENZYME,
    RIVALS,
    chain,
    decay,
    driven,
    fleeting,
    growth,
    sources,
    switched,
)

METHOD = "next-reaction"
fault = partial(Fault, METHOD)

FAULTS = (
    fault(
        "heap-never-sifts-up",
        "A channel whose time moves earlier is not moved up the heap.",
        ORDER,
        driven("A -> A + P @ 3", idle=4),
    ),
    fault(
        "heap-ignores-last-right-child",
        "Sifting down overlooks a right child in the heap's last place, which an odd number of "
        "channels has.",
        ORDER,
        sources(1, 1, 1, watched=2),
    ),
    fault(
        "heap-parent-counted-from-one",
        "Sifting up takes the parent of place p to be p / 2 in a heap that counts from 0.",
        ORDER,
        chain(12, count=3, horizon=10)._replace(runs=20_000),
    ),
    fault(
        "heap-swap-updates-one-place",
        "A swap in the heap leaves the displaced channel's place as it was in the index.",
        ORDER,
        CHAIN,
    ),
    fault(
        "heapify-skips-a-lone-child",
        "Building the heap skips the last parent if it has one child, as with an even number of "
        "channels.",
        ORDER,
        sources(1, 3, watched=1, events=1),
    ),
    fault(
        "heap-places-of-8-bits",
        "The index of places in the heap holds 8 bits.",
        ORDER,
        driven("A -> A + P @ 3", idle=300),
        Boundary("channels", 256),
    ),
    fault(
        "rescaled-upside-down",
        "The time left is multiplied by the new rate over the old, and not the old over the new.",
        LAW,
        CATALYST,
    ),
    fault(
        "rescaled-from-time-zero",
        "The whole firing time is rescaled, and not the part that is left.",
        ORDER,
        CATALYST,
    ),
    fault(
        "rescaled-twice",
        "A channel that reads two changed species is listed twice as a dependent, and rescaled "
        "twice.",
        LAW,
        ENZYME,
    ),
    fault(
        "small-change-not-rescaled",
        "A firing time is not rescaled if its rate changes by less than 1 part in 10,000.",
        LAW,
        growth(10_000, 10, "M", runs=100),
        Boundary("relative change in a rate", 1e-4),
    ),
    fault(
        "switched-off-stays-due",
        "A channel whose rate falls to 0 keeps its firing time.",
        STALE,
        RIVALS,
    ),
    fault(
        "switched-on-stays-parked",
        "A channel whose rate rises from 0 keeps its infinite firing time until the next change.",
        LAW,
        switched(1),
    ),
    fault(
        "no-new-draw-when-switched-off",
        "A channel that switches itself off gets no new draw, so it fires as soon as it is on "
        "again.",
        LAW,
        switched(5),
    ),
    fault(
        "pause-forgets-time-served",
        "A channel that is switched off and on again starts the same wait from its beginning.",
        LAW,
        switched(1),
    ),
    fault(
        "never-is-a-billion",
        "A channel with a rate of 0 is parked 1e9 ahead, and fires if the run lasts that long.",
        STALE,
        decay(1, 1e-9, lifetimes=5),
        Boundary("horizon", 1e9),
    ),
    fault(
        "short-waits-tie",
        "Firing times are absolute, so waits that round to nothing tie and the heap's order picks"
        " the channel.",
        PICK,
        fleeting(1e20),
        Boundary("rate times time", 1e16),
    ),
    fault(
        "firing-times-in-single-precision",
        "The heap keeps firing times in single precision, so short waits tie.",
        ORDER,
        fleeting(1e9),
        Boundary("rate times time", 1e7),
    ),
    fault(
        "own-rate-not-refreshed",
        "The channel that fired draws its next wait at its old rate.",
        STALE,
        decay(20),
    ),
    fault(
        "only-dependents-are-redrawn",
        "A channel that does not change its own rate gets no new time, and fires for ever.",
        HANG,
        sources(1),
    ),
    fault(
        "first-waits-shared-by-runs",
        "The first wait of each channel is drawn once for a request, and not for each run.",
        RUNS,
        decay(1),
    ),
    fault(
        "names-matched-by-prefix",
        "The dependency graph takes a name in a formula for the first species that it starts with.",
        STALE,
        driven("-> P @ 3 * S10", "S10", others=["S1"]),
    ),
)
