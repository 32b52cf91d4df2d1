"""The direct method in binary64, with a run in each lane. [implements ENS-1, ENS-2]

It takes a decision only where the error bound in docs/ensemble.md settles it. Otherwise it notes
a doubt for the exact engine and returns, so it needs no rule for a tie. One compiled kernel serves
every model. Sets of lanes, and sets of groups of channels, are bit masks.
"""

from ssaref.fast.kernel import decisions, firing, packs
from ssaref.fast.kernel.elementary import log
from ssaref.fast.kernel.fine_clock import add_fine_waits
from ssaref.fast.kernel.jit import cached, inlined, inlined_early
from ssaref.fast.kernel.lanes import IDLE, Doubt, Workspace, check_lane, start
from ssaref.fast.kernel.memos import WANTED, Memo
from ssaref.fast.kernel.packs import LANES, Pack, flags_of, lanes_of, load, store, where
from ssaref.fast.kernel.plan import (
    BIAS,
    CARRY,
    DRAW_U,
    DRAW_V,
    EVENTS,
    NEXT_BIAS,
    NEXT_TIME,
    TIME,
    TOTAL,
    KernelPlan,
)
from ssaref.fast.kernel.propensities import fill_pools, update_rates
from ssaref.fast.kernel.settlements import settle_lanes, unsettled_lanes
from ssaref.fast.kernel.speculation import speculate
from ssaref.fast.kernel.streams import next_pair

# These tune the speed, and no result depends on them.
FEW_RUNS = LANES // 3
BATCHES_IN_A_ROW = 256
REST_AFTER_LOSS = 16  # Ordinary steps to take for each one that speculation has wasted.


@inlined
def _doubt(work: Workspace, lanes: int, doubt: Doubt) -> None:
    while lanes:
        work.doubts[packs.lowest_bit(lanes)] = doubt
        lanes &= lanes - 1


@inlined_early
def _fire(
    plan: KernelPlan, work: Workspace, lanes: int, u: Pack, total: Pack, width: Pack
) -> tuple[int, int]:
    """Pick and jump. Return the groups now out of date, and the lanes that need Python."""
    low, high = decisions.threshold(plan, u, total, width)
    if plan.is_small:
        channel, close = firing.scan(plan, work.memory, low, high)
        stale, close, paused = 1, close & lanes, 0
        if close:
            lanes ^= close
        firing.jump_together(plan, work.memory, where(flags_of(lanes), channel, -1.0))
    else:
        stale, close, paused = firing.fire_apart(plan, work, lanes, low, high)
    if close | paused:
        store(work.memory, DRAW_U, u)
        _doubt(work, close, Doubt.CHANNEL)
        _doubt(work, paused, Doubt.JUMP)
    return stale, close | paused


@inlined
def _check_lanes(
    plan: KernelPlan, work: Workspace, lanes: int, suspects: int
) -> tuple[int, int, int]:
    """Return the lanes that have no event, those that start afresh, and how many have doubts."""
    held, restarted, doubts = 0, 0, 0
    while lanes:
        lane = packs.lowest_bit(lanes)
        lanes &= lanes - 1
        if not check_lane(plan, work, lane, suspects >> lane & 1):
            held |= 1 << lane
            if work.runs[lane] == IDLE:
                restarted |= start(plan, work, lane)
            elif work.doubts[lane]:
                doubts += 1
            else:  # It is at an instant.
                restarted |= 1 << lane
    return held, restarted, doubts


@inlined_early
def _step(
    plan: KernelPlan, work: Workspace, memo: Memo, active: int, stale: int
) -> tuple[int, int]:
    """One step in each active lane. Return the lanes that go on (0 to pause) and stale groups."""
    memory, unsettled = work.memory, 0
    if len(plan.settlement_rows):
        unsettled = active & unsettled_lanes(plan, memory)
    if unsettled:
        if not settle_lanes(plan, memory, work.settlements, unsettled):
            return 0, stale
        fill_pools(plan.shares, plan.pools, plan.sums, memory)
        stale = plan.every_group
    total, width, suspects = update_rates(plan, memory, memo, stale, active, work.rests)
    if suspects and memo.notes[WANTED] >= 0:
        return 0, stale
    v, u = next_pair(work.streams)
    wait, bias = decisions.wait_of(log(v), total, width)
    clock = decisions.clock_after(memory, wait, bias)

    usual = decisions.in_range(total) & (load(memory, EVENTS) < plan.budget)
    unusual = active & (suspects | ~lanes_of(usual & decisions.is_early(plan, memory, clock)))
    moving, restarted, doubts = active, 0, 0
    if unusual:
        store(memory, TOTAL, total)
        store(memory, NEXT_TIME, clock[0])
        store(memory, NEXT_BIAS, clock[2])
        held, restarted, doubts = _check_lanes(plan, work, unusual, suspects)
        if held:
            store(memory, DRAW_V, v)
            store(memory, DRAW_U, u)
            moving, stays = active ^ held, flags_of(held)
            clock = (
                where(stays, load(memory, TIME), clock[0]),
                where(stays, load(memory, CARRY), clock[1]),
                where(stays, load(memory, BIAS), clock[2]),
            )
    decisions.set_clock(memory, clock)
    if len(work.rests):
        add_fine_waits(plan, memory, work.rests, stale, v, moving)

    events = load(memory, EVENTS)
    store(memory, EVENTS, where(flags_of(moving), events + 1.0, events))
    stale, close = _fire(plan, work, moving, u, total, width)
    if doubts or close:
        return 0, stale
    if restarted:
        fill_pools(plan.shares, plan.pools, plan.sums, memory)
        return moving | restarted, plan.every_group
    return moving, stale


@inlined_early
def _speculate_all(
    plan: KernelPlan, work: Workspace, memo: Memo, active: int, steps: int
) -> tuple[int, int]:
    """Speculate in each active lane. Return the cost, and how many ordinary steps should follow."""
    runs, batches, cost, taken, rest = (
        packs.bit_count(active),
        min(steps, BATCHES_IN_A_ROW),
        0,
        0,
        0,
    )
    while active:
        done, spent = speculate(plan, work, memo, packs.lowest_bit(active), batches)
        cost, taken, rest = cost + spent, taken + done * LANES, LANES if done < batches else rest
        active &= active - 1
    return cost, max(rest, REST_AFTER_LOSS * (cost - taken // runs))


@cached
def advance(plan: KernelPlan, work: Workspace, memo: Memo, steps: int) -> int:
    """Take about so many steps, or fewer if every run is done or Python is needed.

    Return how many are left. No run has more than LANES events for each step.
    """
    active, stale, rest = 0, plan.every_group, LANES
    for lane in range(LANES):
        active |= start(plan, work, lane) if work.runs[lane] == IDLE else 1 << lane
    fill_pools(plan.shares, plan.pools, plan.sums, work.memory)
    while active and steps > 0:
        if rest <= 0 and plan.is_small and packs.bit_count(active) <= FEW_RUNS:
            cost, rest = _speculate_all(plan, work, memo, active, steps)
            steps -= cost
        else:
            active, stale = _step(plan, work, memo, active, stale)
            steps, rest = steps - 1, rest - 1
    return steps
