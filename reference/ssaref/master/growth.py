"""Adding to a region the states that probability is about to reach.

These choices decide the speed and never the answer: whatever leaves a region is counted as error.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ssaref.analysis.rate_tables import estimate_rates, settle
from ssaref.array_types import Floats, Integers
from ssaref.master.limits import CALL_WORK, MAX_COUNT, Meter, TooLargeError, require_memory
from ssaref.master.regions import Box, Keys, Region, locate

# A flow this many times the threshold has one point more of score.
POINT = math.log(1e4)
BEAM = 5  # The score of the best jump in each round of a beam search.
RAY_STATES = 4096  # Rays are cut to about this many states in all.
MAX_ROUNDS = 2000


def grow(
    region: Region,
    scores: Floats,
    reach: Floats,
    duration: float | None,
    room: int,
    meter: Meter,
    rounds: int = MAX_ROUNDS,
) -> Region:
    """The region and the states that its exits lead to, until `room` or more have been added.

    Each exit starts with a score, and pays 1 / reach[channel] for each jump, and more for a jump
    that is unlikely within `duration`. A narrow front moves many jumps in one round, along a ray of
    one channel, as a round for each layer of a long chain would be slow.

    Without a duration the search is a beam, for regions in which every state is dear. A jump pays
    for how seldom it is the one taken, and each round keeps those that are near the best.
    """
    model, changes, box = region.model, region.changes, region.box
    moves, longest = changes.any(axis=1), int(np.abs(changes).max(initial=1))
    state_bytes = 32 * len(model.species) + 24 * len(model.channels) + 64
    known, states, rates = region.keys, [region.states], [region.rates]
    shifts, exits = box.keys(changes), region.exits
    # The front: jumps from the newest states to states that may not be known.
    origins, keys, sources, channels = region.states, region.keys, exits.sources, exits.channels
    for turn in range(rounds):
        targets = keys[sources] + shifts[channels]
        new = locate(known, targets) < 0
        if duration is None and new.any():
            scores = scores + BEAM - scores[new].max()
        lengths = scores * reach[channels]
        chosen = np.flatnonzero((lengths >= 1) & new)
        chosen = chosen[_best(targets[chosen], scores[chosen])]
        if not len(chosen) or len(known) >= len(region) + room:
            break
        if len(chosen) > room:
            chosen = chosen[np.argsort(-scores[chosen], kind="stable")[:room]]
        most = max(
            1, min(4 << min(turn, 20), min(room, RAY_STATES) // len(chosen), MAX_COUNT // longest)
        )
        counts = np.minimum(lengths[chosen], most if duration else 1).astype(np.int64)
        require_memory((len(known) + counts.sum()) * state_bytes, f"over {len(known):,} states")
        rays = np.repeat(chosen, counts)
        firsts = np.repeat(np.cumsum(counts) - counts, counts)
        steps, along = np.arange(1, len(rays) + 1) - firsts, channels[rays]
        found = origins[sources[rays]] + steps[:, None] * changes[along]
        table = estimate_rates(model, found)
        meter.spent += 150 * CALL_WORK + 3 * len(found) * state_bytes + 2 * len(known)
        meter.spent += 4 * box.search_work * len(targets)
        onward = (table[np.arange(len(found)), along] > 0) & ~np.isnan(table).any(axis=1)
        kept = np.flatnonzero(_reached(onward, firsts))
        if np.abs(found[kept]).max() >= MAX_COUNT:
            raise TooLargeError("a count may reach 2^62, which is the limit for a law")
        if not box.holds(found[kept], changes):
            box = Box.around(np.concatenate([*states, found[kept]]), changes)
            known, shifts = np.sort(box.keys(np.concatenate(states))), box.keys(changes)
        keys, scores = box.keys(found[kept]), (scores[rays] - steps / reach[along])[kept]
        best = _best(keys, scores)
        best = best[locate(known, keys[best]) < 0]
        keys, origins = keys[best], found[kept[best]]
        table = settle(model, origins, table[kept[best]]) * moves
        states.append(origins)
        rates.append(table)
        known = np.sort(np.concatenate([known, keys]), kind="stable")
        channels, sources = np.nonzero(table.T)
        wait = math.log(duration) if duration else -np.log(table.max(axis=1)[sources])
        chance = np.log(table[sources, channels]) + wait
        scores = scores[best][sources] + np.minimum(chance, 0) / POINT
    if len(states) == 1:
        return region
    everything = np.concatenate(states)
    order = np.argsort(box.keys(everything), kind="stable")
    return Region(model, changes, box, known, everything[order], np.concatenate(rates)[order])


def survey(region: Region, room: int, meter: Meter, rounds: int) -> Region:
    """The states nearest to a region, however unlikely they are."""
    scores = np.full(len(region.exits.sources), 1e9)
    return grow(region, scores, np.ones(len(region.changes)), 1.0, room, meter, rounds)


def _best(keys: Keys, scores: Floats) -> Integers:
    """The place of the highest score for each distinct key, in order of key."""
    order = np.lexsort((-scores, keys))
    ordered = keys[order]
    first = np.ones(len(keys), dtype=np.bool_)
    first[1:] = ordered[1:] != ordered[:-1]
    return order[first]


def _reached(onward: NDArray[np.bool_], firsts: Integers) -> NDArray[np.bool_]:
    """A point of a ray is reachable if each before it is surely well-posed and leads on."""
    stops = ~onward
    before: Integers = np.cumsum(stops) - stops
    return np.asarray(before == before[firsts])
