"""Choosing the hubs, bundles and groups that make a plan quick. No result depends on them."""

import math
from typing import NamedTuple

import numpy as np

from ssaref.array_types import Floats, Integers
from ssaref.fast.compiler.kernel_tables import MAX_GROUPS, CompiledJob, Pairs
from ssaref.fast.compiler.pools import Pooling, Terms, Units
from ssaref.fast.kernel.plan import COUNTS

MAX_BUNDLE = 2048
MEAN_SIZES = (4, 8, 16, 32, 64, 128, 256)

# Rough costs in nanoseconds: first those of a step, for all the lanes together.
STEP_COST, INSTRUCTION_COST, GROUP_COST, STALE_GROUP_COST = 30, 4, 1, 5
TERM_COST, LONE_TERM_COST = 1.2, 0.55
# Then those of one lane: a level of its search, a channel that it passes, and a pool's update.
LEVEL_COST, PASS_COST, SHARE_COST, EVENT_COST = 0.7, 0.6, 0.8, 10


class Shape(NamedTuple):
    """How some channels are arranged. They are numbered from 0 among themselves."""

    pooling: Pooling
    bundle: Integers  # Each channel's.
    group_starts: Integers  # A last entry is the number of channels.
    chunks: Integers  # Each group's first chunk of the model.
    step_cost: float


def small_shape(compiled: CompiledJob, channels: Integers, units: Units) -> Shape:
    """One group, with a bundle for each channel."""
    size, rows = len(channels), (compiled.first[channels], compiled.second[channels])
    pooling = Pooling(
        Terms(np.arange(size), *rows, compiled.scale[channels]), units, np.zeros(0, bool)
    )
    cost = STEP_COST + 2 * TERM_COST * size + INSTRUCTION_COST * len(compiled.instructions)
    return Shape(pooling, np.arange(size), np.array([0, size]), np.array([0]), cost)


def best_shape(
    compiled: CompiledJob,
    channels: Integers,
    changes: Pairs,
    reads: Pairs,
    weights: Floats,
    lanes: int,
    units: Units,
) -> Shape:
    """The cheapest of a few shapes, if `weights` are the channels' shares of the events."""
    term_cost = TERM_COST if lanes > 1 else LONE_TERM_COST
    rows = len(compiled.program.rows)
    activity = np.bincount(COUNTS + changes.species, weights[changes.channels], rows).astype(float)
    dependents = float(activity[COUNTS + reads.species].sum())  # The rates that an event changes.
    pooling = _pooling(compiled, channels, units, activity * SHARE_COST * lanes / term_cost)

    # A bundle costs its terms at every step, and its length when it is picked. The best balance
    # gives every bundle the same sum of √weight. A busy channel then comes first in its own.
    numbers, roots = np.arange(len(channels)), np.cumsum(np.sqrt(weights))
    options = []
    for size in (1, *(MEAN_SIZES if units.may_pool else ())):
        steps = numbers if size == 1 else (roots * (len(roots) / size / roots[-1])).astype(int)
        opens = (np.diff(steps, prepend=-1) > 0) | (numbers % MAX_BUNDLE == 0)
        bundle = np.cumsum(opens) - 1
        terms, shares = pooling.effort(bundle, activity)
        passed = weights @ (numbers - np.flatnonzero(opens)[bundle])
        event = EVENT_COST * (1 + (size > 1)) + PASS_COST * passed + SHARE_COST * shares
        update = term_cost * terms + INSTRUCTION_COST * len(compiled.instructions)
        for groups in (1, 4, 16, MAX_GROUPS):
            if groups <= bundle[-1] + 1:
                stale = 1 - math.exp(-lanes * dependents / groups)
                step = (
                    STEP_COST + GROUP_COST * groups + stale * (update + STALE_GROUP_COST * groups)
                )
                search = LEVEL_COST * math.log2((bundle[-1] + 1) / groups)
                options.append((step + lanes * (event + search), groups, opens))
    cost, groups, opens = min(options, key=lambda option: option[0])

    starts = np.searchsorted(channels, np.arange(0, len(compiled.scale), compiled.chunk))
    share = starts * groups // len(channels)
    chunks = np.flatnonzero((np.diff(share, prepend=-1) > 0) & (share < groups))
    opens[starts[chunks]] = True
    return Shape(pooling, np.cumsum(opens) - 1, np.r_[starts[chunks], len(channels)], chunks, cost)


def _pooling(compiled: CompiledJob, channels: Integers, units: Units, upkeep: Floats) -> Pooling:
    """Choose each rate's hub. `upkeep` is what it costs, in terms, to have a row in a pool."""
    first, second = compiled.first[channels], compiled.second[channels]
    partners = np.bincount(np.r_[first, second], minlength=len(upkeep))
    term_share = 1 / np.sqrt(np.maximum(partners, 1))  # A hub's term serves several partners.
    is_swapped = term_share[second] + upkeep[first] < term_share[first] + upkeep[second]
    is_swapped &= first < COUNTS + len(compiled.bases)  # Only a count can join a pool.
    hub, count = np.where(is_swapped, second, first), np.where(is_swapped, first, second)
    pooled_hubs = upkeep < 1
    pooled_hubs[COUNTS + len(compiled.bases) :] = False
    rates = Terms(np.arange(len(channels)), hub, count, compiled.scale[channels])
    return Pooling(rates, units, pooled_hubs)
