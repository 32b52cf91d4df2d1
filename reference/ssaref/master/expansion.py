"""Expanding a projection with the states that probability is about to reach.

These choices affect the speed but not the bound, since whatever leaks is counted as error.
"""

import math

import numpy as np

from ssaref.analysis.structure import dependencies
from ssaref.analysis.work import WorkMeter
from ssaref.array_types import Flags, Floats, Integers
from ssaref.core.model import Model
from ssaref.core.model.expressions import Apply, Expression
from ssaref.core.model.operators import UNARY
from ssaref.master.limits import CALL_WORK, MAX_COUNT, TooLargeError
from ssaref.master.projections import (
    KeyGrid,
    Projection,
    StateKeys,
    locate,
    require_room,
    row_kinds,
)

# A jump's score measures its flow of probability. One point of score is a factor of 10⁴.
POINT = math.log(1e4)
BEAM = 5  # The score of the best jump in each round of a beam search.
RAY_STATES = 4096  # Rays are cut to about this many states in all.
MAX_ROUNDS = 2000
ROUNDED_WORK = 60_000  # One exact exp, logarithm, root or the like.
_UNROUNDED = ("negate", "abs", "floor", "ceil", "factorial", "not")


def expand(
    space: Projection,
    scores: Floats,
    reach: Floats,
    duration: float | None,
    room: int,
    meter: WorkMeter,
    rounds: int = MAX_ROUNDS,
) -> Projection:
    """The projection and the states that its exits lead to, until `room` or more have been added.

    Each exit starts with a score. A jump lowers it by 1 / reach[channel], and by more if the jump
    is unlikely within `duration`. A round follows each channel for many jumps, along a ray, since
    one round for each jump would be slow on a long chain of states.

    With no duration this is a beam search, which adds fewer states. A jump lowers the score by how
    rarely it is the one taken, and each round keeps only the jumps that score near the best.
    """
    model, dynamics, changes, grid = space.model, space.dynamics, space.changes, space.grid
    # The changes are scanned just once, since a wide model has millions of entries in them.
    extremes = np.array([changes.min(axis=0, initial=0), changes.max(axis=0, initial=0)])
    nonzero, moves, longest = (
        changes.nonzero(),
        changes.any(axis=1),
        int(abs(extremes).max(initial=0)),
    )
    state_work = 96 * len(model.species) + 72 * len(model.channels) + 192
    known, states, rates = space.keys, [space.states], [space.rates]
    shifts, exits = grid.shifts(changes, nonzero), space.exits
    # The frontier: jumps from the newest states to states that may not be known.
    origins, keys, sources, channels = space.states, space.keys, exits.sources, exits.channels
    jumps, landings = len(space.jumps.sources), origins[:0]
    if space.detours:
        landings = space.detours.landings.states
        landings = landings[space.jumps.targets[jumps - len(landings) :] < 0]

    def hold(more: Integers) -> None:
        """Make the grid large enough for more states."""
        nonlocal grid, known, shifts
        if not grid.holds(more, extremes):
            grid = KeyGrid.around(np.concatenate([*states, more]), extremes)
            known = np.sort(grid.keys(np.concatenate(states)))
            shifts = grid.shifts(changes, nonzero)

    for turn in range(rounds):
        if len(landings):
            # The last jumps are detours. Each is followed as a plain jump to where it lands.
            hold(landings)
            direct = len(sources) - len(landings)
            sources = np.append(sources[:direct], len(origins) + np.arange(len(landings)))
            origins = np.concatenate([origins, landings - changes[channels[direct:]]])
            keys = grid.keys(origins)
        targets = keys[sources] + shifts[channels]
        new = locate(known, targets) < 0
        if duration is None and new.any():
            scores = scores + BEAM - scores[new].max()
        lengths = scores * reach[channels]
        chosen = np.flatnonzero((lengths >= 1) & new)
        chosen = chosen[_best(targets[chosen], scores[chosen])]
        if not len(chosen) or len(known) >= len(space) + room:
            break
        if len(chosen) > room:
            chosen = chosen[np.argsort(-scores[chosen], kind="stable")[:room]]
        most = min(
            4 << min(turn, 20), min(room, RAY_STATES) // len(chosen), MAX_COUNT // max(longest, 1)
        )
        counts = np.minimum(lengths[chosen], max(most, 1) if duration else 1).astype(np.int64)
        require_room(model, grid, len(known) + counts.sum(), jumps)
        rays = np.repeat(chosen, counts)
        firsts = np.repeat(np.cumsum(counts) - counts, counts)
        steps, along = np.arange(1, len(rays) + 1) - firsts, channels[rays]
        found = origins[sources[rays]] + steps[:, None] * changes[along]
        table = dynamics.estimate_rates(found)
        meter.spent += 150 * CALL_WORK + len(found) * state_work + 2 * len(known)
        meter.spent += 4 * grid.search_work * len(targets)
        onward = (table[np.arange(len(found)), along] > 0) & ~np.isnan(table).any(axis=1)
        kept = np.flatnonzero(_reached(onward & ~dynamics.may_detour(found, along), firsts))
        if np.abs(found[kept]).max() >= MAX_COUNT:
            raise TooLargeError("a count may reach 2^62, which is the limit for a law")
        hold(found[kept])
        keys, scores = grid.keys(found[kept]), (scores[rays] - steps / reach[along])[kept]
        best = _best(keys, scores)
        best = best[locate(known, keys[best]) < 0]
        keys, origins = keys[best], found[kept[best]]
        table = table[kept[best]]
        meter.spent += (work := _exact_work(model, origins, table))
        dynamics.exact_work += work
        if work and not meter.affords(0):
            raise exact_refusal(meter)
        table = dynamics.fill_rates(origins, table) * moves
        states.append(origins)
        rates.append(table)
        known = np.sort(np.concatenate([known, keys]), kind="stable")
        jumps += int(np.count_nonzero(table))
        require_room(model, grid, len(known), jumps)
        detours = dynamics.detours(origins, table)
        channels, sources = np.nonzero((detours.direct if detours else table).T)
        flows, landings = table[sources, channels], origins[:0]
        if detours:
            sources, landings = (
                np.append(sources, detours.landings.sources),
                detours.landings.states,
            )
            channels, flows = np.append(channels, detours.channels), np.append(flows, detours.rates)
        wait = math.log(duration) if duration else -np.log(table.max(axis=1)[sources])
        chance = np.log(flows) + wait
        scores = scores[best][sources] + np.minimum(chance, 0) / POINT
    if len(states) == 1:
        return space
    everything = np.concatenate(states)
    order = np.argsort(grid.keys(everything), kind="stable")
    table = np.concatenate(rates)[order]
    return Projection(dynamics, changes, grid, known, everything[order], table)


def explore(space: Projection, room: int, meter: WorkMeter, rounds: int) -> Projection:
    """The states nearest to a projection, however unlikely they are."""
    scores = np.full(len(space.exits.sources), 1e9)
    return expand(space, scores, np.ones(len(space.changes)), 1.0, room, meter, rounds)


def exact_refusal(meter: WorkMeter) -> TooLargeError:
    return TooLargeError(
        "the model is too large for rates that need exact arithmetic: it would take more than the "
        f"limit of {meter.limit:.3g} operations",
        "Write them so that they subtract no nearly equal numbers, or raise the limit",
    )


def _exact_work(model: Model, states: Integers, table: Floats) -> float:
    """The work of the rates that are in doubt. Each is evaluated once for the counts it reads."""
    work, is_in_doubt = 0.0, np.isnan(table)
    for column in np.flatnonzero(is_in_doubt.any(axis=0)).tolist():
        channel, rows = model.channels[column], states[is_in_doubt[:, column]]
        distinct, _ = row_kinds(rows[:, sorted(dependencies(model, channel))])
        work += len(distinct) * _formula_work(channel.propensity) + CALL_WORK * len(rows)
    return work


def _formula_work(formula: Expression) -> float:
    if not isinstance(formula, Apply):
        return 0
    operator, operands = formula.operator, formula.operands
    is_root = operator == "power" and not isinstance(operands[1], int)
    is_rounded = is_root or operator == "log" or (operator in UNARY and operator not in _UNROUNDED)
    return (ROUNDED_WORK if is_rounded else CALL_WORK) + sum(map(_formula_work, operands))


def _best(keys: StateKeys, scores: Floats) -> Integers:
    """The place of the highest score for each distinct key, in order of key."""
    order = np.lexsort((-scores, keys))
    ordered = keys[order]
    first = np.ones(len(keys), dtype=np.bool_)
    first[1:] = ordered[1:] != ordered[:-1]
    return order[first]


def _reached(onward: Flags, firsts: Integers) -> Flags:
    """A state on a ray is reachable if each one before it is well posed and leads on."""
    stops = ~onward
    before: Integers = np.cumsum(stops) - stops
    return np.asarray(before == before[firsts])
