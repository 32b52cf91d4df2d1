"""The direct method in binary64, with a run in each lane. [implements ENS-1, ENS-2]

It takes a decision only where the error bound in docs/ensemble.md settles it. Otherwise it notes
a doubt and returns, so it needs no rule for a tie. One compiled kernel serves every model. Sets of
lanes, and sets of groups of channels, are the bits of integers.
"""

from ssaref.fast.compiler.kernel_tables import EVENTS, TOTAL, UNIFORM, Plan
from ssaref.fast.kernel.decisions import (
    clock_after,
    fire_by_groups,
    in_range,
    is_early,
    jump_together,
    scan,
    set_clock,
    threshold,
    wait_of,
)
from ssaref.fast.kernel.jit import cached, inlined, merged
from ssaref.fast.kernel.lanes import IDLE, Doubt, Work, attend, start
from ssaref.fast.kernel.packs import (
    LANES,
    Pack,
    bit_count,
    flags_of,
    lanes_of,
    load,
    lowest_bit,
    store,
    where,
)
from ssaref.fast.kernel.propensities import Memo, update_rates
from ssaref.fast.kernel.speculation import leap
from ssaref.fast.kernel.streams import next_pair

# These tune the speed, and no result depends on them.
FEW_RUNS = LANES // 3
LEAPS_IN_A_ROW = 64
LEAP_COST = 1  # In ordinary steps, besides one for each round of guessing.
REST_AFTER_LOSS = 16  # Ordinary steps, for each one that leaping has wasted.


@inlined
def _doubt_channel(work: Work, lanes: int, u: Pack) -> None:
    store(work.sheet, UNIFORM, u)
    while lanes:
        work.doubts[lowest_bit(lanes)] = Doubt.CHANNEL
        lanes &= lanes - 1


@merged
def _fire(
    plan: Plan, work: Work, lanes: int, u: Pack, total: Pack, spread: Pack
) -> tuple[int, int]:
    """Pick and jump. Return the groups now out of date, and the lanes in doubt."""
    low, high = threshold(plan, u, total, spread)
    if len(plan.groups) - 1 > 1:
        stale, close = fire_by_groups(plan, work.sheet, lanes, low, high)
        _doubt_channel(work, close, u)
        return stale, close
    channel, close = scan(work.sheet, plan.sums, plan.group_size, low, high)
    if close & lanes:
        _doubt_channel(work, close & lanes, u)
        channel = where(flags_of(close), -1.0, channel)
    jump_together(plan, work.sheet, where(flags_of(lanes), channel, -1.0))
    return 1, close & lanes


@merged
def _step(plan: Plan, work: Work, memo: Memo, active: int, stale: int) -> tuple[int, int]:
    """One step in each active lane. Return the next lanes (none, to leave) and stale groups."""
    sheet = work.sheet
    total, spread, suspects = update_rates(plan, sheet, memo, stale, active)
    if suspects and memo.missing[0] >= 0:
        return 0, stale
    v, u = next_pair(work.streams)
    wait, drift = wait_of(v, total, spread)
    clock = clock_after(sheet, wait, drift)
    set_clock(sheet, clock)
    store(sheet, TOTAL, total)

    usual = in_range(total) & (load(sheet, EVENTS) < plan.event_limit)
    unusual = active & (suspects | ~lanes_of(usual & is_early(plan, sheet, clock)))
    moving, restarted, doubts = active, 0, 0
    while unusual:
        lane = lowest_bit(unusual)
        unusual &= unusual - 1
        if not attend(plan, work, lane, suspects >> lane & 1):
            moving ^= 1 << lane
            if work.runs[lane] == IDLE:
                restarted |= start(plan, work, lane)
            else:
                doubts += 1

    events = load(sheet, EVENTS)
    store(sheet, EVENTS, where(flags_of(moving), events + 1.0, events))
    stale, close = _fire(plan, work, moving, u, total, spread)
    if doubts or close:
        return 0, stale
    return moving | restarted, plan.every_group if restarted else stale


@merged
def _leap_all(plan: Plan, work: Work, memo: Memo, active: int) -> tuple[int, int]:
    """Leap in each active lane. Return the cost, and how many ordinary steps should follow."""
    runs, cost, taken, rest = bit_count(active), 0, 0, 0
    while active:
        for _ in range(LEAPS_IN_A_ROW):
            is_taken, rounds = leap(plan, work, memo, lowest_bit(active))
            cost += LEAP_COST + rounds
            if not is_taken:
                rest = LANES
                break
            taken += LANES
        active &= active - 1
    return cost, max(rest, REST_AFTER_LOSS * (cost - taken // runs))


@cached
def advance(plan: Plan, work: Work, memo: Memo, steps: int) -> None:
    """Take about so many steps, or fewer if every run is done or the exact engine is needed."""
    active, stale, rest = 0, plan.every_group, LANES
    for lane in range(LANES):
        active |= start(plan, work, lane) if work.runs[lane] == IDLE else 1 << lane
    while active and steps > 0:
        if rest <= 0 and plan.every_group == 1 and bit_count(active) <= FEW_RUNS:
            cost, rest = _leap_all(plan, work, memo, active)
            steps -= cost
        else:
            active, stale = _step(plan, work, memo, active, stale)
            steps, rest = steps - 1, rest - 1
