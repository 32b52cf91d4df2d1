"""Enclosures of logarithms, exponentials, π, sines and angles. [implements EXACT-1, EXACT-4]

A series is summed in units of 2^−places, and every division rounds down. The comments bound the
error in those units. The bounds hold at any precision, so guard bits only make a result narrower.
"""

from collections.abc import Callable
from functools import lru_cache
from math import isqrt

from ssaref.core.exact.enclosures import Enclosure

GUARD_BITS = 16


def enclose_negative_log(numerator: int, denominator: int, bits: int) -> Enclosure:
    """−ln of a ratio strictly between 0 and 1, to about `bits` significant bits."""
    # A ratio near 1 has a logarithm near 0, whose leading zeros take up places.
    zeros = denominator.bit_length() - (denominator - numerator).bit_length()
    places = bits + zeros + GUARD_BITS
    # We want ln(top/bottom). Take out factors of at least 1, and add up their logarithms.
    # The first is a power of 2, which leaves top/bottom in [1, 2).
    doublings = (denominator // numerator).bit_length() - 1
    top, bottom = denominator, numerator << doublings
    low, error = _cached_log_series(2, 1, places) if doublings else (0, 0)
    low, error = low * doublings, error * doublings
    # Each later factor is top/bottom cut to a few binary places. What is left is nearer to 1, so
    # its series is shorter. A seeded V needs one such factor, and there are only 256 to cache.
    cut = 8
    while bottom.bit_length() > cut:
        factor = (top << cut) // bottom
        part, part_error = _cached_log_series(factor, 1 << cut, places)
        low, error = low + part, error + part_error
        top, bottom, cut = top << cut, bottom * factor, 8 * cut
    part, part_error = _log_series(top, bottom, places)
    return low + part, low + part + error + part_error, -places


def _log_series(top: int, bottom: int, places: int) -> tuple[int, int]:
    """ln(top/bottom) for a ratio in [1, 2]: a lower bound, and the most that it falls short."""
    # The logarithm is 2z + 2z³/3 + 2z⁵/5 + ..., with z = (top − bottom)/(top + bottom) ≤ 1/3.
    # Each power falls short by under 1 + 1/9 + 1/81 + ... = 9/8, and so each term by under 2.
    # The first power that rounds to 0 is under 9/8, so the terms left out sum to under 2.
    difference, total = top - bottom, top + bottom
    power = (2 * difference << places) // total
    difference_squared, total_squared = difference * difference, total * total
    low, odd = 0, 1
    while power:
        low += power // odd
        power = power * difference_squared // total_squared
        odd += 2
    return low, odd + 1  # After n terms, this is 2n + 2.


_cached_log_series = lru_cache(maxsize=2048)(_log_series)


def enclose_exp(argument: Enclosure, bits: int) -> Enclosure:
    """e to the power of an enclosed number. The result is as precise as that and `bits` allow."""
    # Halve the argument until it is within ±1/2, and further to shorten the series.
    low, high, exponent = argument
    halvings = max(0, max(-low, high).bit_length() + exponent) + isqrt(bits)
    places = bits + halvings + GUARD_BITS
    shift, exponent = halvings - exponent, -places
    # e^r = 1 + r + r²/2 + r³/6 + ..., where r is each end of the argument over 2^shift.
    low, _ = _sum_series(1 << places, lambda term, k: (term * argument[0] >> shift) // k)
    _, high = _sum_series(1 << places, lambda term, k: (term * argument[1] >> shift) // k)
    for _ in range(halvings):  # Squaring undoes a halving. Both ends are positive.
        dropped = 2 * high.bit_length() - places
        low, high, exponent = low**2 >> dropped, (high**2 >> dropped) + 1, 2 * exponent + dropped
    return low, high, exponent


def enclose_pi(bits: int) -> Enclosure:
    """π = 2 + 2·(1/3) + 2·(1/3)(2/5) + 2·(1/3)(2/5)(3/7) + ..., to about `bits` bits."""
    return *_sum_series(2 << bits, lambda term, k: term * k // (2 * k + 1)), -bits


def enclose_sine(numerator: int, denominator: int, quarter_turns: int, bits: int) -> Enclosure:
    """The sine of a ratio plus so many times π/2, to about `bits` binary places."""
    places = bits + (numerator // denominator).bit_length() + GUARD_BITS
    # Take out the nearest multiple of π/2. The angle that is left is within ±1.
    quarter, above, _ = enclose_pi(places - 1)
    turns, angle = divmod((numerator << places) // denominator + quarter // 2, quarter)
    angle -= quarter // 2
    error = abs(turns) * (above - quarter) + 1  # In the angle, and so at most that in its sine.
    # sin r = r − r³/3! + ..., and a quarter turn later comes cos r = 1 − r²/2! + ...
    half_turns, is_cosine = divmod(turns + quarter_turns, 2)
    first, square = 1 << places if is_cosine else angle, angle * angle
    low, high = _sum_series(
        -first if half_turns % 2 else first,
        lambda term, k: (-term * square >> 2 * places) // (2 * k * (2 * k + 1 - 2 * is_cosine)),
    )
    return low - error, high + error, -places


def enclose_angle(top: int, bottom: int, bits: int) -> Enclosure:
    """The acute angle whose sine squared is y = top/bottom ≤ 1/2, to about `bits` bits."""
    # By Euler, it is √(y(1 − y)) × (1 + (2/3)y + (2/3)(4/5)y² + ...).
    places = bits + (bottom.bit_length() - top.bit_length()) // 2
    root = isqrt((top * (bottom - top) << 2 * places) // bottom**2)
    low, high = _sum_series(root, lambda term, k: term * 2 * k * top // ((2 * k + 1) * bottom))
    return low, high + 2, -places  # The root is short by under 1, and is multiplied by under 2.


def _sum_series(term: int, next_term: Callable[[int, int], int]) -> tuple[int, int]:
    """Bounds on a series whose k-th term is the one before times a ratio within ±1/2."""
    # The first term is exact. Each later one is off by under 1 + 1/2 + 1/4 + ... = 2.
    # So the first term that rounds to 0 is within ±2, and the terms left out sum to within ±4.
    total, count = 0, 0
    while term:
        total, count = total + term, count + 1
        term = next_term(term, count)
    return total - 2 * count - 4, total + 2 * count + 4
