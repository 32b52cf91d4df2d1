"""Speculation: with few runs left, the lanes take successive steps of one run. [implements ENS-2]

The draws are known in advance, but not the states. So guess every step's channel, work out the
states that the guesses lead to, pick again at those states, and repeat until no pick changes. The
first lane's state is right, so its pick is, so the second lane's state is, and so on. Nothing is
kept unless every one of those steps is free of doubt; otherwise ordinary steps take over.
"""

import numpy as np

from ssaref.array_types import Floats
from ssaref.fast.kernel import decisions, firing, packs
from ssaref.fast.kernel.elementary import TWO_52_BITS, log
from ssaref.fast.kernel.fine_clock import add_fine_waits
from ssaref.fast.kernel.forecasts import forecast, forecast_channels, learn
from ssaref.fast.kernel.jit import inlined, inlined_early
from ssaref.fast.kernel.lanes import Workspace
from ssaref.fast.kernel.memos import WANTED, Memo
from ssaref.fast.kernel.packs import (
    LANES,
    Pack,
    cell,
    everywhere,
    flags_of,
    lanes_of,
    load,
    set_cell,
    store,
    where,
)
from ssaref.fast.kernel.plan import AT_INSTANT, EVENTS, LOG_V, KernelPlan
from ssaref.fast.kernel.propensities import update_rates
from ssaref.fast.kernel.settlements import unsettled_lanes
from ssaref.fast.kernel.streams import fill_words, get_stream, pairs_in, set_stream

EVERY_LANE = (1 << LANES) - 1
# Until forecasts prove right, they learn only early in a run and in the first batches of a series.
LEARNING_EVENTS, LEARNING_BATCHES = 2**17, 4


@inlined
def _guess_changes(plan: KernelPlan, scratch: Floats, low: Pack) -> bool:
    """Each step's change, by the sums in the scratch. Return whether any state is then new."""
    same = EVERY_LANE
    for word in range(len(plan.words) - 1):
        change = everywhere(plan.words[word].first)
        for index in range(plan.words[word].switches, plan.words[word + 1].switches):
            switch = plan.switches[index]
            change = where(load(scratch, switch.sum) < low, switch.value, change)
        same &= lanes_of(change == load(scratch, plan.guesses + 2 * word))
        store(scratch, plan.guesses + 2 * word, change)
    return same | 1 << LANES - 1 != EVERY_LANE  # No state follows the last step.


@inlined
def _guess_states(plan: KernelPlan, work: Workspace, lane: int) -> None:
    """The state before each step. One running sum of a word serves all the counts in its digits."""
    mask, bias = (1 << plan.digit_bits) - 1, 2.0**52 + (1 << plan.digit_bits - 1)
    for word in range(len(plan.words) - 1):
        change = load(work.scratch, plan.guesses + 2 * word)
        earlier = packs.running_sums(change) + (plan.digit_bias - change)
        store(work.scratch, plan.guesses + 2 * word + 1, earlier)
        for index in range(plan.words[word].digits, plan.words[word + 1].digits):
            digit = plan.digits[index]
            bits = packs.as_words(earlier) >> digit.shift & mask
            moved = packs.as_floats(bits | TWO_52_BITS) - bias
            count = moved + cell(work.memory, digit.count, lane)
            # Only a wrong guess goes below the least count, and its rates would mislead the next.
            store(work.scratch, digit.count, where(count > digit.least, count, digit.least))


@inlined
def _keep_guess(plan: KernelPlan, work: Workspace, lane: int) -> None:
    """Make all the guessed changes to the lane's own state. [implements STEP-5]"""
    mask, bias = (1 << plan.digit_bits) - 1, 1 << plan.digit_bits - 1
    for word in range(len(plan.words) - 1):
        row = plan.guesses + 2 * word
        last = int(cell(work.scratch, row, LANES - 1) + plan.digit_bias)
        earlier = int(cell(work.scratch, row + 1, LANES - 1))
        for index in range(plan.words[word].digits, plan.words[word + 1].digits):
            digit = plan.digits[index]
            moved = (earlier >> digit.shift & mask) + (last >> digit.shift & mask) - 2 * bias
            set_cell(work.memory, digit.count, lane, cell(work.memory, digit.count, lane) + moved)


@inlined_early
def _take_batch(
    plan: KernelPlan, work: Workspace, memo: Memo, lane: int, v: Pack, u: Pack
) -> tuple[bool, Pack, int]:
    """Take LANES steps of one run, or none, starting from the guess in the scratch.

    Return whether it did, their channels, and the rounds of guessing.
    """
    memory, scratch = work.memory, work.scratch
    rounds = 0
    while True:
        _guess_states(plan, work, lane)
        total, width, suspects = update_rates(plan, scratch, memo, 1, EVERY_LANE, work.rests)
        low, high = decisions.threshold(plan, u, total, width)
        rounds += 1
        if not _guess_changes(plan, scratch, low):
            break
    channels, close = firing.scan(plan, scratch, low, high)
    memo.notes[WANTED] = -1  # Python is not asked about a state that may never be visited.

    waits, biases = decisions.wait_of(load(scratch, LOG_V), total, width)
    own = flags_of(1 << lane)
    wait = where(own, packs.last_lane(packs.running_sums(waits)), 0.0)
    bias = where(own, packs.last_lane(packs.running_sums(biases)), 0.0)
    clock = decisions.clock_after(memory, wait, bias)
    doubts = suspects | close | lanes_of(~decisions.in_range(total))
    if len(plan.settlement_rows):
        doubts |= unsettled_lanes(plan, scratch)
    if doubts or not lanes_of(own & decisions.is_early(plan, memory, clock)):
        return False, channels, rounds

    decisions.set_clock(memory, clock)
    if len(work.rests):
        add_fine_waits(plan, scratch, work.rests, 1, v, EVERY_LANE)
    set_cell(memory, EVENTS, lane, cell(memory, EVENTS, lane) + LANES)
    _keep_guess(plan, work, lane)
    return True, channels, rounds


@inlined_early
def speculate(
    plan: KernelPlan, work: Workspace, memo: Memo, lane: int, batches: int
) -> tuple[int, int]:
    """Take up to so many batches of steps. Return how many, and their cost in ordinary steps."""
    for row in range(AT_INSTANT, plan.state_end):  # Only the counts that change have a digit.
        store(work.scratch, row, everywhere(cell(work.memory, row, lane)))
    done, cost, after = 0, 0, fill_words(get_stream(work.streams, lane), work.words)
    is_forecast, slot = False, np.uint64(0)
    while done < batches and cell(work.memory, EVENTS, lane) + LANES <= plan.budget:
        v, u = pairs_in(work.words)
        store(work.scratch, LOG_V, log(v))  # It needs no state, so it can overlap with what does.
        # Any first guess gives the same result. The sums left by the last batch give a good one.
        guess = u * load(work.scratch, plan.group_sums - 1)
        if is_forecast:  # With these sums, a channel's number is a threshold that picks it.
            guess = forecast_channels(work)
            for channel in range(1, len(plan.rates)):
                store(work.scratch, plan.sums + channel, everywhere(channel - 0.5))
        _guess_changes(plan, work.scratch, guess)
        later = fill_words(after, work.words)  # A batch ahead, so that the two jobs overlap.
        if is_forecast:
            slot = forecast(work, slot)
        is_taken, channels, rounds = _take_batch(plan, work, memo, lane, v, u)
        cost += 1 + rounds
        if not is_taken:
            break
        set_stream(work.streams, lane, after)
        done, after = done + 1, later
        if is_forecast and lanes_of(channels == guess) == EVERY_LANE:
            continue
        may_learn = done < LEARNING_BATCHES or cell(work.memory, EVENTS, lane) < LEARNING_EVENTS
        if is_forecast or (rounds > 3 and may_learn):
            known, slot = learn(plan, work, lane, channels, u)
            is_forecast = known >= LANES - LANES // 8
            if is_forecast:
                slot = forecast(work, slot)
        if rounds > 2:  # The rates move quickly, so guess from the latest alone.
            for row in range(plan.sums + 1, plan.group_sums):
                store(work.scratch, row, everywhere(cell(work.scratch, row, LANES - 1)))
    return done, cost
