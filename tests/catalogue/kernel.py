"""The direct method's loop, with a branch for each quirk."""

import math
from typing import NamedTuple

import numpy as np

from tests.catalogue.formulas import compiled, evaluate, signed
from tests.catalogue.quirks import Quirk
from tests.catalogue.randomness import KEY, POSITION, RUN, draw_pair, misuse, uniform
from tests.catalogue.steps import race, scan, wait_for

HORIZON, ABSORBED, BUDGET, OUT_OF_DRAWS, OFF_THE_END, RUNAWAY = range(6)


class Network(NamedTuple):
    initial: np.ndarray
    changes: np.ndarray  # rows of species and change
    change_starts: np.ndarray  # each channel's first row
    dependents: np.ndarray  # the channels whose rates must be computed again after each channel
    dependent_starts: np.ndarray


class Job(NamedTuple):
    horizon: float
    budget: int  # or −1
    most_events: int  # over all the runs
    times: np.ndarray  # empty unless samples are wanted
    draws: np.ndarray  # empty unless they are given
    streams: np.ndarray  # each run's key and position; a key of 0 carries on with the last stream


class Output(NamedTuple):
    samples: np.ndarray
    log: np.ndarray  # rows of time, channel and counts, for one run after another
    lengths: np.ndarray  # each run's number of events
    stops: np.ndarray


class Scratch(NamedTuple):
    rates: np.ndarray
    clocks: np.ndarray
    stream: np.ndarray


@compiled
def run_all(network, program, job, output, scratch, quirk, amount):
    done = 0
    for run in range(len(job.streams)):
        if job.streams[run, KEY]:
            scratch.stream[KEY], scratch.stream[POSITION] = job.streams[run]
        scratch.stream[RUN] = run
        if run == 0 or quirk != Quirk.CARRIED_STATE:
            for species, count in enumerate(network.initial):
                program.registers[species] = _stored(count, quirk, amount)
        if run == 0 or quirk != Quirk.CARRIED_RATES:
            _refresh_all(program, scratch.rates)
        scratch.clocks.fill(math.nan)
        stop, events = _run(network, program, job, output, scratch, quirk, amount, run, done)
        output.stops[run], output.lengths[run] = stop, events
        done += events
        if stop > BUDGET:
            return


@compiled
def _run(network, program, job, output, scratch, quirk, amount, run, done):
    """One path. Gives how it stopped and its number of events."""
    state, (rates, clocks, stream) = program.registers[: len(network.initial)], scratch
    times, samples = job.times, output.samples[run]
    time, events, filled, held_until, held_events = 0.0, 0, 0, 0.0, 0
    e = u = math.nan
    total = _total(rates, quirk, amount)
    earlier_total = total
    while True:
        if quirk == Quirk.LEAP and time >= held_until:
            _refresh_all(program, rates)
            total, held_until = _total(rates, quirk, amount), time + amount * job.horizon
        stop = _stop(state, rates, total, events, job.budget, quirk, amount)
        if stop < 0 and done + events == job.most_events:
            stop = RUNAWAY
        if stop < 0 and 0 < len(job.draws) == events:
            stop = OUT_OF_DRAWS
        if stop >= 0:
            break

        if quirk in (Quirk.FIRST_REACTION, Quirk.NEXT_REACTION, Quirk.NOT_RESCALED):
            wait, channel = race(rates, clocks, stream, quirk)
        else:
            if len(job.draws):
                new_e, new_u = job.draws[events, 0], job.draws[events, 1]
            else:
                new_e, new_u = draw_pair(stream, quirk, amount)
            e, u = misuse(new_e, new_u, e, u, stream, quirk, amount)
            wait, channel = wait_for(e, total, quirk, amount), scan(u, rates, total, quirk, amount)
        repeats = 1
        if quirk == Quirk.CHOSEN_RATE:
            wait = e / rates[channel]
        elif quirk == Quirk.RATE_BEFORE:
            wait = e / earlier_total
        elif quirk == Quirk.RATE_AFTER:
            wait = e / (_total_after(network, program, state, rates, channel) or total)
        elif quirk == Quirk.LATE_CLOCK and events >= amount:
            wait *= 0.95
        elif quirk == Quirk.THINNING:
            wait /= 2
            while uniform(stream, quirk, amount) < 0.5:
                wait -= math.log(uniform(stream, quirk, amount)) / (2 * total)
        elif quirk == Quirk.DOUBLE_WHEN_HIGH and _scarcest(network, state) >= amount:
            wait, repeats = 2 * wait, 2
        arrival = float(np.float32(time + wait)) if quirk == Quirk.SINGLE_TIME else time + wait

        if quirk == Quirk.LEAP and held_until < min(arrival, job.horizon):
            time = held_until
            continue
        if filled < len(times) and times[filled] < arrival:
            if quirk in (Quirk.FRESH_AT_GRID, Quirk.WAITS_FOR_GRID) and filled < len(times) - 1:
                _copy(state, samples[filled])
                arrival, filled = times[filled], filled + 1
                if quirk == Quirk.FRESH_AT_GRID or filled == 1:
                    time = arrival
                    continue
            elif quirk == Quirk.ONE_POINT_PER_EVENT:
                filled = _fill(samples, times[: filled + 1], filled, arrival, state)
        is_over = arrival > job.horizon if quirk == Quirk.APPLIES_TIE else arrival >= job.horizon
        if is_over:
            stop = HORIZON
            if quirk not in (Quirk.PAST_HORIZON, Quirk.NEXT_STATE, Quirk.EARLY_EVENT):
                break
        if channel < 0:
            stop = OFF_THE_END
            break

        stamp = time if quirk == Quirk.EARLY_EVENT else arrival
        if quirk == Quirk.NEXT_STATE:
            filled = _fill(samples, times[:1], filled, stamp, state)
        elif quirk != Quirk.ONE_POINT_PER_EVENT:
            filled = _fill(samples, times[: len(times) - is_over], filled, stamp, state)
        _jump(network, state, channel, repeats, quirk, amount)
        if quirk == Quirk.NEXT_STATE:
            filled = _fill(samples, times, filled, stamp, state)
        if len(output.log):
            row = output.log[done + events]
            row[0], row[1] = stamp, channel + 1
            _copy(state, row[2:])
        time, events, earlier_total = arrival, events + 1, total
        if is_over:
            break

        if quirk == Quirk.LEAP_WHEN_HIGH:
            held_events -= 1
            if held_events <= 0:
                _refresh_all(program, rates)
                scarcest = _scarcest(network, state)
                held_events = int(0.03 * scarcest) if scarcest >= amount else 0
        elif quirk != Quirk.LEAP:
            starts = network.dependent_starts
            for other in network.dependents[starts[channel] : starts[channel + 1]]:
                rate = evaluate(program, other)
                total += rate - rates[other]
                rates[other] = rate
        if quirk != Quirk.RUNNING_TOTAL:
            total = _total(rates, quirk, amount)
    if not (quirk == Quirk.FILLS_WITH_ZEROS and stop == ABSORBED):
        _fill(samples, times, filled, math.inf, state)
    return stop, events


@compiled
def _stop(state, rates, total, events, budget, quirk, amount):
    """The stop that comes before a draw, or −1."""
    if quirk == Quirk.BUDGET_FIRST and events == budget:
        return BUDGET
    if not total > (amount if quirk == Quirk.TINY_TOTAL else 0):
        return ABSORBED
    if quirk == Quirk.EMPTY_STOPS and events and not state.any():
        return ABSORBED
    if quirk == Quirk.NEGATIVE_ZERO:
        for rate in rates:
            if math.copysign(1, rate) < 0:
                return ABSORBED
    if events == budget:
        return BUDGET
    return HORIZON if quirk == Quirk.EVENT_CAP and events == amount else -1


@compiled
def _total(rates, quirk, amount):
    total = 0.0
    for channel in range(min(len(rates), int(amount)) if quirk == Quirk.SHORT_SCAN else len(rates)):
        total += rates[channel]
    return total


@compiled
def _total_after(network, program, state, rates, channel):
    _jump(network, state, channel, 1, Quirk.NONE, 0.0)
    total = 0.0
    for other in range(len(rates)):
        total += evaluate(program, other)
    _jump(network, state, channel, -1, Quirk.NONE, 0.0)
    return total


@compiled
def _refresh_all(program, rates):
    for channel in range(len(rates)):
        rates[channel] = evaluate(program, channel)


@compiled
def _scarcest(network, state):
    """The least count among the species that change."""
    least = math.inf
    for row in range(len(network.changes)):
        least = min(least, state[network.changes[row, 0]])
    return least if len(network.changes) else 0.0


@compiled
def _jump(network, state, channel, repeats, quirk, amount):
    for row in range(network.change_starts[channel], network.change_starts[channel + 1]):
        species, change = network.changes[row, 0], network.changes[row, 1]
        state[species] = _stored(state[species] + repeats * change, quirk, amount)


@compiled
def _stored(count, quirk, amount):
    if quirk == Quirk.SIGNED_COUNTS:
        return signed(count, amount)
    if quirk == Quirk.UNSIGNED_COUNTS:
        return count % 2.0**amount
    return float(np.float32(count)) if quirk == Quirk.SINGLE_COUNTS else count


@compiled
def _fill(samples, times, filled, until, state):
    """Give the state to the grid times before `until`. Returns how many now have one."""
    while filled < len(times) and times[filled] < until:
        _copy(state, samples[filled])
        filled += 1
    return filled


@compiled
def _copy(source, target):
    for index in range(len(source)):
        target[index] = source[index]


@compiled
def follow_rate_equations(network, program, times, samples, rates):
    """One deterministic path, by Euler's method, with its counts rounded."""
    state, steps = program.registers[: len(network.initial)], 1 + 10_000 // len(times)
    _copy(network.initial, state)
    for point in range(len(times)):
        for species, count in enumerate(state):
            samples[point, species] = np.rint(count) if 0 < count < 2.0**53 else 0.0
        for _ in range(steps):
            _refresh_all(program, rates)
            for channel, rate in enumerate(rates):
                _jump(network, state, channel, rate * times[1] / steps, Quirk.NONE, 0.0)
