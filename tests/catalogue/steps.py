"""One step: the wait and the channel."""

import math

import numpy as np

from tests.catalogue.formulas import compiled
from tests.catalogue.quirks import Quirk
from tests.catalogue.randomness import uniform


@compiled
def wait_for(e, total, quirk, amount):
    """E/λ, or what a design has in its place."""
    if not Quirk.CLOCK <= quirk <= Quirk.PADDED_TOTAL:
        return e / total
    if quirk == Quirk.CLOCK:
        e /= amount
    elif quirk == Quirk.MEAN_WAIT:
        e = 1.0
    elif quirk == Quirk.LATTICE:
        e = amount * np.ceil(e / -math.log1p(-amount))
    elif quirk == Quirk.UNIFORM_WAIT:
        e = -2 * math.expm1(-e)
    elif quirk == Quirk.WAIT_SHAPE:
        e = e ** (1 / amount) / math.gamma(1 + 1 / amount)
    elif quirk == Quirk.SHORT_TAIL:
        e = min(e, amount)
    elif quirk == Quirk.NO_SHORT_WAITS:
        e = max(e, amount)
    elif quirk == Quirk.PADDED_TOTAL:
        total += amount
    elif quirk == Quirk.FIXED_STEP:
        return amount
    elif quirk == Quirk.LEAST_WAIT:
        return max(e / total, amount)
    elif quirk == Quirk.LONGEST_WAIT:
        return min(e / total, amount)
    return e / total


@compiled
def scan(u, rates, total, quirk, amount):
    """The channel, from 0, or −1 where the scan runs off the end."""
    count, threshold = len(rates), u * total
    if quirk == Quirk.UNSCALED:
        threshold = u
    elif quirk == Quirk.SCAN_TOLERANCE:
        threshold -= amount
    elif quirk == Quirk.LARGEST_RATE:
        return np.argmax(rates)
    elif quirk == Quirk.EQUAL_CHANCES:
        threshold = 0.0
        for rate in rates:
            threshold += u * (rate > 0)
    least = amount * total if quirk == Quirk.RARE_IGNORED else 0.0
    is_closed = quirk in (Quirk.CLOSED_BOUNDARY, Quirk.CLOSED_POSITIVE_BOUNDARY)
    partial_sum, last = 0.0, 0
    for place in range(count):
        channel = count - 1 - place if quirk == Quirk.BACKWARD_SCAN else place
        rate = rates[channel]
        partial_sum += 1.0 if quirk == Quirk.EQUAL_CHANCES and rate > 0 else rate
        if rate > least or quirk == Quirk.CLOSED_BOUNDARY:
            last = channel
            if threshold < partial_sum or (is_closed and threshold == partial_sum):
                return channel % int(amount) if quirk == Quirk.NARROW_INDEX else channel
    if quirk == Quirk.RUNS_OFF:
        return -1
    return count - 1 if quirk == Quirk.FALLS_TO_LAST else last


@compiled
def race(rates, clocks, stream, quirk):
    """The wait and the channel, where each channel has an exponential clock of its own.

    A clock holds what is left of its E, or NaN if it needs a new one. The first-reaction method
    keeps none. The design that does not rescale keeps what is left of the time instead.
    """
    wait, winner = math.inf, 0
    for channel, rate in enumerate(rates):
        if rate > 0:
            speed = 1.0 if quirk == Quirk.NOT_RESCALED else rate
            if quirk == Quirk.FIRST_REACTION or math.isnan(clocks[channel]):
                clocks[channel] = -math.log(uniform(stream, quirk, 0.0)) * (speed / rate)
            if clocks[channel] / speed < wait:
                wait, winner = clocks[channel] / speed, channel
    for channel, rate in enumerate(rates):
        speed = 1.0 if quirk == Quirk.NOT_RESCALED else rate
        is_kept = rate > 0 and channel != winner
        clocks[channel] = max(clocks[channel] - speed * wait, 0.0) if is_kept else math.nan
    return wait, winner
