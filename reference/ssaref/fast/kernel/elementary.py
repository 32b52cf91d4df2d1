"""The logarithm and the exponential of a pack, with errors that docs/ensemble.md derives.

They use only correctly rounded operations, so the bounds hold whatever the maths library.
"""

import math

from ssaref.fast.kernel.jit import inlined
from ssaref.fast.kernel.packs import Pack, as_floats, as_words, everywhere, fma, where

EXP_LIMIT = 700.0

LN2 = float.fromhex("0x1.62e42fefa39efp-1")
LN2_REST = float.fromhex("0x1.abc9e3b39803fp-56")
SQRT2 = math.sqrt(2)
ONE_BITS, FRACTION_BITS = 1023 << 52, (1 << 52) - 1
TWO_52_BITS = (1023 + 52) << 52

# Highest power first: 2 atanh(s)/s as a series in s², and e^r as a series in r.
ATANH_SERIES = tuple(2 / (2 * power + 1) for power in range(9, -1, -1))
EXP_SERIES = tuple(1 / math.factorial(power) for power in range(13, -1, -1))


@inlined
def _horner(coefficients: tuple[float, ...], x: Pack) -> Pack:
    value = everywhere(coefficients[0])
    for index in range(1, len(coefficients)):
        value = fma(value, x, coefficients[index])
    return value


@inlined
def split_power(x: Pack) -> tuple[Pack, Pack]:
    """k and f such that a positive normal x is exactly 2^k f, with 1/√2 ≤ f ≤ √2."""
    bits = as_words(x)
    k = as_floats(bits >> 52 | TWO_52_BITS) - (2.0**52 + 1023)
    f = as_floats(bits & FRACTION_BITS | ONE_BITS)
    large = f > SQRT2
    return where(large, k + 1.0, k), where(large, f * 0.5, f)


@inlined
def log(x: Pack) -> Pack:
    """ln x for a positive normal x, as k ln 2 + ln f. [implements ENS-2]"""
    k, f = split_power(x)
    s = (f - 1.0) / (f + 1.0)
    return fma(k, LN2, s * _horner(ATANH_SERIES, s * s))


@inlined
def exp(x: Pack) -> Pack:
    """e^x for |x| up to EXP_LIMIT, as 2^k e^r where r = x − k ln 2. [implements ENS-2]"""
    shift = 2.0**52 + 1023  # Adding this rounds to a whole k, and leaves k + 1023 in the low bits.
    shifted = fma(x, 1 / LN2, shift)
    k = shifted - shift
    r = fma(k, -LN2_REST, fma(k, -LN2, x))
    return _horner(EXP_SERIES, r) * as_floats(as_words(shifted) << 52)
