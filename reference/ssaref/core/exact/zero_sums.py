"""Whether two sums of rationals and logarithms are equal. [implements EXACT-1]"""

from fractions import Fraction
from math import gcd

# (p, q) stands for p/q, and (p, q, r, s) for p/q × −ln(r/s).
Term = tuple[int, ...]


def are_equal_sums(first: list[Term], second: list[Term]) -> bool:
    """By Lindemann's theorem, only if the rationals cancel, and the logarithms do too."""
    rational, logarithms = Fraction(0), []
    for sign, terms in ((1, first), (-1, second)):
        for top, bottom, *ratio in terms:
            weight = Fraction(sign * top, bottom)
            if ratio:
                logarithms += [(ratio[0], -weight), (ratio[1], weight)]
            else:
                rational += weight
    return rational == 0 and _cancel(logarithms)


def _cancel(logarithms: list[tuple[int, Fraction]]) -> bool:
    """Whether the sum of weight × ln(number) is 0.

    Common factors are split off until the numbers are coprime. The logarithms of coprime numbers
    above 1 never cancel, so the sum is 0 only if none is left.
    """
    coprime: dict[int, Fraction] = {}
    while logarithms:
        number, weight = logarithms.pop()
        if number == 1 or weight == 0:
            continue
        other = next((other for other in coprime if gcd(other, number) > 1), None)
        if other is None:
            coprime[number] = weight
        else:
            factor, other_weight = gcd(other, number), coprime.pop(other)
            logarithms += [(number // factor, weight), (other // factor, other_weight)]
            logarithms.append((factor, weight + other_weight))
    return not coprime
