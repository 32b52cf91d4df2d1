"""Faults of the sum-tree method."""

from functools import partial

from tests.catalogue.methods.faults.record import (
    COUNTS,
    DRIFT,
    KEPT,
    LAW,
    PICK,
    STALE,
    Boundary,
    Fault,
)
from tests.catalogue.methods.witnesses import (
    BURST,
    CATALYST,
    INSTANT_RELAY,
    MODIFIER,
    decay,
    driven,
    growth,
    sources,
)

METHOD = "sum-tree"
fault = partial(Fault, METHOD)

FAULTS = (
    fault(
        "tree-size-rounded-down",
        "The number of leaves is rounded down to a power of 2, so the last channels are outside "
        "the tree.",
        (*LAW, "IN-2"),
        sources(1, 1, 1, watched=2),
    ),
    fault(
        "descent-keeps-the-left-sum",
        "A step to the right does not subtract the left sum from the target.",
        PICK,
        sources(1, 1, 1, 1, watched=2),
        Boundary("channels", 3),
    ),
    fault(
        "descent-draw-of-15-bits",
        "The descent uses a uniform of 15 bits, as rand() gives on some systems.",
        (*PICK, "RAND-1"),
        sources(1, 3e-5, watched=1, events=20_000, runs=100),
        Boundary("share of the total rate", 2**-15),
    ),
    fault(
        "update-climbs-8-levels",
        "An update climbs at most 8 levels, so it does not reach the root of a larger tree.",
        STALE,
        driven("A -> A + P @ 3", idle=300),
        Boundary("channels", 256),
    ),
    fault(
        "sibling-taken-as-done",
        "The climb is skipped for a leaf whose sibling has just climbed, though it has changed "
        "since.",
        STALE,
        driven("A -> A + P @ 3", copies=2, idle=1),
    ),
    fault(
        "zero-rate-not-written",
        "A rate that falls to 0 is not written to its leaf.",
        STALE,
        decay(3, lifetimes=3),
    ),
    fault(
        "leaves-kept-between-runs",
        "A new run writes only the positive rates, so the other leaves keep the last run's.",
        (*KEPT, "PICK-2", "PATH-2"),
        CATALYST,
    ),
    fault(
        "tree-updated-by-differences",
        "Inner nodes are updated by differences, so they lose a slow rate beside a fast one.",
        DRIFT,
        INSTANT_RELAY,
        Boundary("ratio of rates", 2**53),
    ),
    fault(
        "tree-in-single-precision",
        "The tree is in single precision, so it overflows at 3.4e38, and loses rates below 1e-45.",
        (*LAW, "IN-3", "STATUS-1"),
        decay(5, 1e40),
        Boundary("total rate", 3.4e38),
    ),
    fault(
        "tiny-change-ignored",
        "A leaf is not rewritten if its rate is within 1 part in 100,000 of the one last computed.",
        LAW,
        growth(200_000, 1, "N", runs=5),
        Boundary("relative change in a rate", 1e-5),
    ),
    fault(
        "first-horizon-kept",
        "A model that is asked for again keeps its first horizon.",
        (*KEPT, "IN-6", "STEP-3", "STATUS-3", "PATH-1", "PATH-2"),
        decay(20, lifetimes=5)._replace(earlier=decay(20)),
    ),
    fault(
        "modifiers-not-watched",
        "The dependency graph is built from reactants, and misses the other species in a formula.",
        STALE,
        MODIFIER,
    ),
    fault(
        "dependents-in-a-64-bit-mask",
        "Dependents are bits in a 64-bit word, so the shift wraps for later channels.",
        STALE,
        driven("A -> A + P @ 3", idle=70),
        Boundary("channels", 64),
    ),
    fault(
        "names-matched-without-case",
        "The dependency graph looks up a formula's names without regard to letter case.",
        STALE,
        driven("-> P @ 3 * p", "p"),
    ),
    fault(
        "amounts-of-8-bits",
        "The table of changes holds amounts in 8 signed bits.",
        (*COUNTS, "IN-2"),
        BURST,
        Boundary("amount", 127),
    ),
)
