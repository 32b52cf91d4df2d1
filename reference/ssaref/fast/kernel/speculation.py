"""Speculation: with few runs left, the lanes take successive steps of one run. [implements ENS-2]

The draws are known in advance, but not the states. So guess every step's channel, work out the
states that the guesses lead to, pick again at those states, and repeat until no pick changes. The
first lane's state is right, so its pick is, so the second lane's state is, and so on. Nothing is
kept unless every one of those steps is free of doubt; otherwise ordinary steps take over.
"""

from ssaref.fast.kernel import decisions, packs
from ssaref.fast.kernel.jit import inlined, inlined_early
from ssaref.fast.kernel.lanes import Workspace
from ssaref.fast.kernel.packs import LANES, Pack, flags_of, lanes_of, load, store, where
from ssaref.fast.kernel.plan import COUNTS, EVENTS, KernelPlan
from ssaref.fast.kernel.propensities import Memo, update_rates
from ssaref.fast.kernel.streams import peek_pairs, set_stream

EVERY_LANE = (1 << LANES) - 1


@inlined
def _guess_states(plan: KernelPlan, work: Workspace, lane: int, channel: Pack) -> None:
    """The state before each step, if the steps take these channels."""
    scratch, rows = work.scratch, range(COUNTS, COUNTS + len(plan.initial))
    for row in rows:
        store(scratch, row, packs.everywhere(0.0))
    decisions.jump_together(plan, scratch, channel)
    for row in rows:
        change = load(scratch, row)
        store(scratch, row, packs.running_sums(change) - change + work.memory[row, lane])


@inlined_early
def speculate(plan: KernelPlan, work: Workspace, memo: Memo, lane: int) -> tuple[bool, int]:
    """Take LANES steps of one run, or none. Return whether it did, and the rounds of guessing."""
    memory, scratch = work.memory, work.scratch
    if memory[EVENTS, lane] + LANES > plan.event_limit:
        return False, 0
    v, u, after = peek_pairs(work.streams, lane, work.words)
    # Any first guess gives the same result. The rates left by the last call give a good one.
    total, width = load(scratch, plan.sums + plan.group_size - 1), packs.everywhere(0.0)
    guess, suspects, rounds = packs.everywhere(-1.0), 0, 0
    while True:
        low, high = decisions.threshold(plan, u, total, width)
        channel, close = decisions.scan(scratch, plan.sums, plan.group_size, low, high)
        if lanes_of(channel == guess) == EVERY_LANE:
            break
        guess, rounds = channel, rounds + 1
        _guess_states(plan, work, lane, guess)
        total, width, suspects = update_rates(plan, scratch, memo, 1, EVERY_LANE)
    memo.missing[0] = -1  # The exact engine is not asked about a state that may never be visited.

    waits, biases = decisions.wait_of(v, total, width)
    own = flags_of(1 << lane)
    wait = where(own, packs.last_lane(packs.running_sums(waits)), 0.0)
    bias = where(own, packs.last_lane(packs.running_sums(biases)), 0.0)
    clock = decisions.clock_after(memory, wait, bias)
    doubts = suspects | close | lanes_of(~decisions.in_range(total))
    if doubts or not lanes_of(own & decisions.is_early(plan, memory, clock)):
        return False, rounds

    decisions.set_clock(memory, clock)
    set_stream(work.streams, lane, after)
    memory[EVENTS, lane] += LANES
    for row in range(COUNTS, COUNTS + len(plan.initial)):
        memory[row, lane] = scratch[row, LANES - 1]
    decisions.jump(plan, memory, lane, int(packs.last_lane(channel)))
    return True, rounds
