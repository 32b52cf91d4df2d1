"""Faults of the composition-rejection method."""

from functools import partial

from tests.catalogue.methods.faults.record import (
    DRIFT,
    HANG,
    KEPT,
    LAW,
    PICK,
    SMALL,
    STALE,
    Boundary,
    Fault,
)
from tests.catalogue.methods.witnesses import (
    CATALYST,
    CHAIN,
    FAST_START,
    PARALLEL,
    decay,
    driven,
    sources,
)

METHOD = "composition-rejection"
fault = partial(Fault, METHOD)

FAULTS = (
    fault(
        "group-bound-is-its-floor",
        "Rejection uses a group's lower edge as the bound, so its members are equally likely.",
        PICK,
        sources(1, 1.9),
    ),
    fault(
        "group-exponent-rounded",
        "The group comes from the nearest power of 2, so a rate can be above its group's bound.",
        PICK,
        sources(1, 1.2),
    ),
    fault(
        "rejection-picks-a-new-group",
        "After a rejection the group is picked again, which favours groups that are close to "
        "their bounds.",
        PICK,
        sources(1, 3.9),
    ),
    fault(
        "one-draw-picks-and-accepts",
        "One uniform both picks a member of the group and accepts it.",
        PICK,
        sources(1, 1.9),
    ),
    fault(
        "last-member-never-picked",
        "The member's index is scaled by one less than the size of the group.",
        PICK,
        sources(1, 1.9),
    ),
    fault(
        "top-group-takes-all-above",
        "Rates above 2^30 share the top group, and are above its bound.",
        PICK,
        sources(2e9, 8e9),
        Boundary("rate", 2**30),
    ),
    fault(
        "bottom-group-takes-all-below",
        "Rates below 2^-65 share the bottom group, where trials grow as 1 / rate: a million an "
        "event at 5e-26.",
        HANG,
        decay(5, 1e-40),
        Boundary("rate", 2**-65),
    ),
    fault(
        "rates-below-the-groups-dropped",
        "A rate below the lowest group, 2^-40, is taken as 0.",
        SMALL,
        decay(5, 1e-13),
        Boundary("rate", 2**-40),
    ),
    fault(
        "moved-member-keeps-its-slot",
        "The member that fills a gap in a group keeps its old slot in the index.",
        STALE,
        CHAIN,
    ),
    fault(
        "sum-changes-only-on-a-move",
        "A group's sum is not updated when a member's rate changes within the group.",
        STALE,
        decay(60, lifetimes=0.5),
    ),
    fault(
        "empty-group-keeps-its-residue",
        "An emptied group keeps the rounding residue of its sum, which can outweigh the slow "
        "channels.",
        DRIFT,
        FAST_START,
        Boundary("ratio of rates", 1e16),
    ),
    fault(
        "group-sums-kept-between-runs",
        "A new run empties the groups but keeps their sums.",
        KEPT,
        sources(1),
    ),
    fault(
        "catalysts-not-watched",
        "The dependency graph is built from net changes, so a catalyst is not seen as a reactant.",
        STALE,
        CATALYST,
    ),
    fault(
        "at-most-32-dependents",
        "A channel's list of dependents has room for 32, and the rest are dropped.",
        STALE,
        driven("A -> A + P @ 3", copies=40),
        Boundary("dependents of a channel", 32),
    ),
    fault(
        "names-split-at-underscores",
        "The search of a formula for species splits names at underscores.",
        STALE,
        driven("-> P @ 3 * A_free", "A_free"),
    ),
    fault(
        "parallel-channels-overwrite",
        "Channels are keyed by reactants and products, so the last of two alike replaces the "
        "first.",
        (*LAW, "IN-2"),
        PARALLEL,
    ),
    fault(
        "rates-cached-by-structure",
        "Compiled rates are cached by species and changes, so a model with new constants gets the"
        " old ones.",
        KEPT,
        sources(2)._replace(earlier=sources(1)),
    ),
)
