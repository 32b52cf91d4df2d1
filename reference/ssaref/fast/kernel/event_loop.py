"""The direct method in binary64, with a run in each lane. [implements ENS-1, ENS-2]

It takes a decision only where the error bound in docs/ensemble.md settles it. Otherwise it notes
a doubt for the exact engine and returns, so it needs no rule for a tie. One compiled kernel serves
every model. Sets of lanes, and sets of groups of channels, are bit masks.
"""

from ssaref.fast.kernel import decisions, packs
from ssaref.fast.kernel.jit import cached, inlined, inlined_early
from ssaref.fast.kernel.lanes import IDLE, Doubt, Workspace, check_lane, start
from ssaref.fast.kernel.packs import LANES, Pack, flags_of, lanes_of, load, store, where
from ssaref.fast.kernel.plan import EVENTS, TOTAL, UNIFORM, KernelPlan
from ssaref.fast.kernel.propensities import Memo, update_rates
from ssaref.fast.kernel.speculation import speculate
from ssaref.fast.kernel.streams import next_pair

# These tune the speed, and no result depends on them.
FEW_RUNS = LANES // 3
BATCHES_IN_A_ROW = 64
BATCH_COST = 1  # Of a speculative batch, in ordinary steps. Each round of guessing adds 1.
REST_AFTER_LOSS = 16  # Ordinary steps to take for each one that speculation has wasted.


@inlined
def _doubt_channel(work: Workspace, lanes: int, u: Pack) -> None:
    store(work.memory, UNIFORM, u)
    while lanes:
        work.doubts[packs.lowest_bit(lanes)] = Doubt.CHANNEL
        lanes &= lanes - 1


@inlined_early
def _fire(
    plan: KernelPlan, work: Workspace, lanes: int, u: Pack, total: Pack, width: Pack
) -> tuple[int, int]:
    """Pick and jump. Return the groups now out of date, and the lanes in doubt."""
    low, high = decisions.threshold(plan, u, total, width)
    if len(plan.groups) - 1 > 1:
        stale, close = decisions.fire_by_groups(plan, work.memory, lanes, low, high)
        _doubt_channel(work, close, u)
        return stale, close
    channel, close = decisions.scan(work.memory, plan.sums, plan.group_size, low, high)
    if close & lanes:
        _doubt_channel(work, close & lanes, u)
        channel = where(flags_of(close), -1.0, channel)
    decisions.jump_together(plan, work.memory, where(flags_of(lanes), channel, -1.0))
    return 1, close & lanes


@inlined_early
def _step(
    plan: KernelPlan, work: Workspace, memo: Memo, active: int, stale: int
) -> tuple[int, int]:
    """One step in each active lane. Return the lanes that go on (0 to pause) and stale groups."""
    memory = work.memory
    total, width, suspects = update_rates(plan, memory, memo, stale, active)
    if suspects and memo.missing[0] >= 0:
        return 0, stale
    v, u = next_pair(work.streams)
    wait, bias = decisions.wait_of(v, total, width)
    clock = decisions.clock_after(memory, wait, bias)
    decisions.set_clock(memory, clock)
    store(memory, TOTAL, total)

    usual = decisions.in_range(total) & (load(memory, EVENTS) < plan.event_limit)
    unusual = active & (suspects | ~lanes_of(usual & decisions.is_early(plan, memory, clock)))
    moving, restarted, doubts = active, 0, 0
    while unusual:
        lane = packs.lowest_bit(unusual)
        unusual &= unusual - 1
        if not check_lane(plan, work, lane, suspects >> lane & 1):
            moving ^= 1 << lane
            if work.runs[lane] == IDLE:
                restarted |= start(plan, work, lane)
            else:
                doubts += 1

    events = load(memory, EVENTS)
    store(memory, EVENTS, where(flags_of(moving), events + 1.0, events))
    stale, close = _fire(plan, work, moving, u, total, width)
    if doubts or close:
        return 0, stale
    return moving | restarted, plan.every_group if restarted else stale


@inlined_early
def _speculate_all(plan: KernelPlan, work: Workspace, memo: Memo, active: int) -> tuple[int, int]:
    """Speculate in each active lane. Return the cost, and how many ordinary steps should follow."""
    runs, cost, taken, rest = packs.bit_count(active), 0, 0, 0
    while active:
        for _ in range(BATCHES_IN_A_ROW):
            is_taken, rounds = speculate(plan, work, memo, packs.lowest_bit(active))
            cost += BATCH_COST + rounds
            if not is_taken:
                rest = LANES
                break
            taken += LANES
        active &= active - 1
    return cost, max(rest, REST_AFTER_LOSS * (cost - taken // runs))


@cached
def advance(plan: KernelPlan, work: Workspace, memo: Memo, steps: int) -> None:
    """Take about so many steps, or fewer if every run is done or the exact engine is needed."""
    active, stale, rest = 0, plan.every_group, LANES
    for lane in range(LANES):
        active |= start(plan, work, lane) if work.runs[lane] == IDLE else 1 << lane
    while active and steps > 0:
        if rest <= 0 and plan.every_group == 1 and packs.bit_count(active) <= FEW_RUNS:
            cost, rest = _speculate_all(plan, work, memo, active)
            steps -= cost
        else:
            active, stale = _step(plan, work, memo, active, stale)
            steps, rest = steps - 1, rest - 1
