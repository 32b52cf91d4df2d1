"""Enclosures: intervals that are certain to hold a real number, and arithmetic on them."""

# (low, high, exponent): the number lies in [low × 2^exponent, high × 2^exponent].
Enclosure = tuple[int, int, int]

ZERO: Enclosure = (0, 0, 0)


def shifted(numerator: int, denominator: int, shift: int) -> tuple[int, int]:
    """A ratio times 2^shift, exactly."""
    return (numerator << shift, denominator) if shift > 0 else (numerator, denominator << -shift)


def enclose_ratio(numerator: int, denominator: int, bits: int) -> Enclosure:
    """A ratio with a positive denominator, to about `bits` significant bits."""
    if numerator == 0:
        return ZERO
    exponent = numerator.bit_length() - denominator.bit_length() - bits
    numerator, denominator = shifted(numerator, denominator, -exponent)
    low, remainder = divmod(numerator, denominator)
    return low, low + (remainder > 0), exponent


def negate(enclosure: Enclosure) -> Enclosure:
    low, high, exponent = enclosure
    return -high, -low, exponent


def scale(enclosure: Enclosure, numerator: int, denominator: int) -> Enclosure:
    """The product with a positive ratio, rounded outwards."""
    low, high, exponent = enclosure
    shift = denominator.bit_length() - numerator.bit_length()  # Keeps the ends the same length.
    numerator, denominator = shifted(numerator, denominator, shift)
    return low * numerator // denominator, high * numerator // denominator + 1, exponent - shift


def add(first: Enclosure, second: Enclosure) -> Enclosure:
    """The sum, rounded outwards to the coarser unit so that a long sum does not gain bits."""
    if first == ZERO or second == ZERO:
        return second if first == ZERO else first
    if first[2] < second[2]:
        first, second = second, first
    low, high, exponent = first
    shift = exponent - second[2]
    return low + (second[0] >> shift), high - (-second[1] >> shift), exponent


def divide(dividend: Enclosure, divisor: Enclosure, bits: int) -> Enclosure:
    """The divisor's ends have one sign, so the extremes are among the four quotients of ends."""
    (*tops, top_exponent), (*bottoms, exponent) = dividend, divisor
    shift = bits + bottoms[0].bit_length()
    quotients = [(top << shift) // bottom for top in tops for bottom in bottoms]
    return min(quotients), max(quotients) + 1, top_exponent - exponent - shift


def compare(enclosure: Enclosure, numerator: int, denominator: int) -> int | None:
    """The sign of the enclosed number minus a ratio, or None if the enclosure cannot tell."""
    low, high, exponent = enclosure
    numerator, denominator = shifted(numerator, denominator, -exponent)
    if high * denominator < numerator:
        return -1
    if low * denominator > numerator:
        return 1
    return 0 if low == high else None


def compare_two(first: Enclosure, second: Enclosure) -> int | None:
    """The sign of one enclosed number minus another, or None if the enclosures cannot tell."""
    return compare(add(first, negate(second)), 0, 1)
