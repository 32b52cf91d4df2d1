"""Draws. The generator is SplitMix64, whose stream is a key and a position."""

import math

import numpy as np

from tests.catalogue.formulas import compiled
from tests.catalogue.quirks import Quirk

KEY, POSITION, RUN = range(3)
_GAMMA = np.uint64(0x9E3779B97F4A7C15)


@compiled
def _mix(word):
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@compiled
def uniform(stream, quirk, amount):
    """The next number of a stream, strictly between 0 and 1."""
    if quirk == Quirk.LEHMER:
        stream[KEY] = stream[KEY] * int(amount) % (2**31 - 1)
        return stream[KEY] / (2**31 - 1)
    if quirk == Quirk.RANDU:
        stream[KEY] = (stream[KEY] | 1) * 65539 % 2**31
        return stream[KEY] / 2**31
    stream[POSITION] += 1
    if quirk == Quirk.SHORT_PERIOD:
        stream[POSITION] %= int(amount)
    word = _mix(_mix(np.uint64(stream[KEY])) + np.uint64(stream[POSITION]) * _GAMMA)
    value = (np.int64(word >> np.uint64(12)) + 0.5) * 2.0**-52
    if quirk == Quirk.FEW_BITS:
        return _coarse(value, amount)
    return 1 - value if quirk == Quirk.ANTITHETIC and stream[RUN] % 2 else value


@compiled
def _coarse(value, bits):
    """The middle of the value's cell, which hides the coarseness best."""
    cells = float(1 << int(bits))
    return (math.floor(value * cells) + 0.5) / cells


@compiled
def draw_pair(stream, quirk, amount):
    first, second = uniform(stream, quirk, amount), uniform(stream, quirk, amount)
    if quirk == Quirk.CHANNEL_FIRST:
        first, second = second, first
    elif quirk == Quirk.ZERO_DRAW and first < amount:
        return math.inf, second
    return -math.log(first), second


@compiled
def misuse(e, u, last_e, last_u, stream, quirk, amount):
    """The pair that a design really uses, given this step's and the one before (or NaN)."""
    if quirk == Quirk.FEW_CHANNEL_BITS:
        return e, _coarse(u, amount)
    if Quirk.ONE_DRAW <= quirk <= Quirk.REPEATED_U and uniform(stream, quirk, 0.0) < amount:
        if quirk == Quirk.ONE_DRAW:
            return e, math.exp(-e)
        if math.isnan(last_e):
            return e, u
        if quirk == Quirk.U_BECOMES_V:
            return -math.log(max(last_u, 2.0**-53)), u
        return (last_e, u) if quirk == Quirk.REPEATED_E else (e, last_u)
    return e, u
