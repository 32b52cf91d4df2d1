"""Intervals with integer ends that are certain to hold a real number."""

from mpmath import libmp

# (low, high, exponent): the number lies in [low × 2^exponent, high × 2^exponent].
Enclosure = tuple[int, int, int]

ZERO: Enclosure = (0, 0, 0)

# mpmath aims at the last bit. We ask for this many more than we rely on.
GUARD_BITS = 12


def enclose_ratio(numerator: int, denominator: int, bits: int) -> Enclosure:
    """A ratio that is not negative, to about so many significant bits."""
    if numerator == 0:
        return ZERO
    exponent = numerator.bit_length() - denominator.bit_length() - bits
    if exponent < 0:
        low, remainder = divmod(numerator << -exponent, denominator)
    else:
        low, remainder = divmod(numerator, denominator << exponent)
    return low, low + (remainder > 0), exponent


def enclose_negative_log(numerator: int, denominator: int, bits: int) -> Enclosure:
    """−ln of a ratio strictly between 0 and 1, to about so many significant bits."""
    # Near 1 the logarithm is about 1 − v, so v is needed to as many more bits as that has zeros.
    zeros = denominator.bit_length() - (denominator - numerator).bit_length()
    # Cutting v is also needed: mpmath is wrong just above 1/4 on an input far longer than asked.
    mantissa, _, scale = enclose_ratio(numerator, denominator, bits + zeros + GUARD_BITS)
    # An odd mantissa is within a unit as well, and spares mpmath a search for trailing zeros.
    logarithm = libmp.mpf_log(libmp.from_man_exp(mantissa | 1, scale), bits + GUARD_BITS)
    _, mantissa, exponent, length = logarithm
    # Cut to `bits` bits. That loses under one unit, and the two errors above are far under one.
    middle = (int(mantissa) << bits) >> length
    return middle - 1, middle + 2, exponent + length - bits


def scale(enclosure: Enclosure, numerator: int, denominator: int) -> Enclosure:
    """The product with a positive ratio, rounded outwards."""
    low, high, exponent = enclosure
    shift = denominator.bit_length() - numerator.bit_length()
    if shift > 0:
        numerator <<= shift
    else:
        denominator <<= -shift
    return low * numerator // denominator, high * numerator // denominator + 1, exponent - shift


def add(first: Enclosure, second: Enclosure) -> Enclosure:
    """The sum, rounded outwards to the coarser of the two units so that its size stays level."""
    if first == ZERO or second == ZERO:
        return second if first == ZERO else first
    if first[2] < second[2]:
        first, second = second, first
    low, high, exponent = first
    shift = exponent - second[2]
    return low + (second[0] >> shift), high - (-second[1] >> shift), exponent


def compare(enclosure: Enclosure, numerator: int, denominator: int) -> int | None:
    """The sign of the enclosed number less a ratio, or None if the enclosure leaves it open."""
    low, high, exponent = enclosure
    if exponent < 0:
        numerator <<= -exponent
    else:
        denominator <<= exponent
    if high * denominator < numerator:
        return -1
    if low * denominator > numerator:
        return 1
    return 0 if low == high else None


def compare_two(first: Enclosure, second: Enclosure) -> int | None:
    """The sign of one enclosed number less another, or None if the enclosures leave it open."""
    low, high, exponent = second
    return compare(add(first, (-high, -low, exponent)), 0, 1)
