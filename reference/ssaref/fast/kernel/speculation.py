"""With few runs to take, the lanes take successive steps of one run instead. [implements ENS-2]

The draws are known in advance, but not the states. So guess every step's channel, work out the
states that the guesses lead to, pick again at those states, and repeat until no pick changes. The
first lane's state is right, so its pick is, so the second lane's state is, and so on. Nothing is
kept unless every one of those steps is free of doubt; otherwise ordinary steps take over.
"""

from ssaref.fast.compiler.kernel_tables import COUNTS, EVENTS, Plan
from ssaref.fast.kernel.decisions import (
    clock_after,
    in_range,
    is_early,
    jump,
    jump_together,
    scan,
    set_clock,
    threshold,
    wait_of,
)
from ssaref.fast.kernel.jit import inlined, merged
from ssaref.fast.kernel.lanes import Work
from ssaref.fast.kernel.packs import (
    LANES,
    Pack,
    everywhere,
    flags_of,
    lanes_of,
    last_lane,
    load,
    running_sums,
    store,
    where,
)
from ssaref.fast.kernel.propensities import Memo, update_rates
from ssaref.fast.kernel.streams import peek_pairs, set_stream

EVERY_LANE = (1 << LANES) - 1


@inlined
def _draft_states(plan: Plan, work: Work, lane: int, channel: Pack) -> None:
    """The state before each step, if the steps take these channels."""
    draft, rows = work.draft, range(COUNTS, COUNTS + len(plan.initial))
    for row in rows:
        store(draft, row, everywhere(0.0))
    jump_together(plan, draft, channel)
    for row in rows:
        change = load(draft, row)
        store(draft, row, running_sums(change) - change + work.sheet[row, lane])


@merged
def leap(plan: Plan, work: Work, memo: Memo, lane: int) -> tuple[bool, int]:
    """Take LANES steps of one run, or none. Return which, and the rounds of guessing."""
    sheet, draft = work.sheet, work.draft
    if sheet[EVENTS, lane] + LANES > plan.event_limit:
        return False, 0
    v, u, after = peek_pairs(work.streams, lane, work.words)
    # Any first guess leads to the same end. The rates left from the last leap give a good one.
    total, spread = load(draft, plan.sums + plan.group_size - 1), everywhere(0.0)
    guess, suspects, rounds = everywhere(-1.0), 0, 0
    while True:
        low, high = threshold(plan, u, total, spread)
        channel, close = scan(draft, plan.sums, plan.group_size, low, high)
        if lanes_of(channel == guess) == EVERY_LANE:
            break
        guess, rounds = channel, rounds + 1
        _draft_states(plan, work, lane, guess)
        total, spread, suspects = update_rates(plan, draft, memo, 1, EVERY_LANE)
    memo.missing[0] = -1  # The exact engine is not asked about a state that may never be visited.

    waits, drifts = wait_of(v, total, spread)
    own = flags_of(1 << lane)
    wait, drift = last_lane(running_sums(waits)), last_lane(running_sums(drifts))
    clock = clock_after(sheet, where(own, wait, 0.0), where(own, drift, 0.0))
    doubts = suspects | close | lanes_of(~in_range(total))
    if doubts or not lanes_of(own & is_early(plan, sheet, clock)):
        return False, rounds

    set_clock(sheet, clock)
    set_stream(work.streams, lane, after)
    sheet[EVENTS, lane] += LANES
    for row in range(COUNTS, COUNTS + len(plan.initial)):
        sheet[row, lane] = draft[row, LANES - 1]
    jump(plan, sheet, lane, int(last_lane(channel)))
    return True, rounds
