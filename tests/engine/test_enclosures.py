"""Enclosures and rounded functions, against Arb, whose ball arithmetic is rigorous."""

from fractions import Fraction as F
from itertools import product
from random import Random

import pytest
from flint import arb, ctx, fmpq

import ssaref
from ssaref.core.exact import enclosures, irrationals, transcendentals
from tests.support import build

TINY = F(1, 10**200)
HARD_V = [
    *(1 - TINY, 1 - F(1, 2**53), F(1, 2), F(1, 2) + TINY, F(1, 2) - TINY, F(1, 4), F(1, 4) + TINY),
    *(F(1, 4) + F(1, 2**130), F(1, 3), F(1, 2**53), TINY, F(1, 10**5000), F(256, 257), F(256, 511)),
]


@pytest.fixture(autouse=True)
def arb_precision():
    with ctx.workprec(6000):
        yield


def ball(value):
    return arb(fmpq(*value.as_integer_ratio()))


def centre(value):
    mantissa, exponent = map(int, value.mid().man_exp())
    return mantissa * F(2) ** exponent


def holds(enclosure, value):
    """A comparison of balls is true only if it is true of every point in them."""
    low, high, exponent = enclosure
    return arb((low, exponent)) <= value <= arb((high, exponent))


def is_narrow(enclosure, bits):
    low, high, _ = enclosure
    return (high - low) << bits < abs(low)


def unit_of(value):
    """The spacing of the numbers with 256 significant bits, at a value."""
    exponent = value.numerator.bit_length() - value.denominator.bit_length()
    return F(2) ** (exponent - 255 - (abs(value) < F(2) ** exponent))


def nearest(value):
    """A ball rounded to 256 bits. All of it must round alike."""
    ends = centre(value.lower()), centre(value.upper())
    [rounded] = {round(end / unit_of(end)) * unit_of(end) for end in ends}
    return rounded


def ratios(seed, count):
    """Positive rationals: short and long, near 1 and far from it."""
    random = Random(seed)
    for _ in range(count):
        top, bottom = (1 + random.getrandbits(random.choice((3, 9, 53, 64, 700))) for _ in "ab")
        ratio = F(top, bottom) * F(2) ** random.choice((0, 0, top.bit_length() % 7))
        yield random.choice((ratio, 1 + ratio, 1 / (1 + ratio)))


def moderate(seed, count):
    """Rationals of either sign, from 2^−300 to 2^12 in size."""
    random = Random(seed)
    for _ in range(count):
        size = F(2) ** random.choice((-300, -40, -3, -1, 0, 1, 2, 5, 12))
        yield size * F(random.randint(1, 10**20), 10**20) * random.choice((-1, 1))


@pytest.fixture(params=[transcendentals.GUARD_BITS, 0], ids=["guarded", "unguarded"])
def guard(request, monkeypatch):
    """The error bounds must hold with no guard bits too, where nothing hides a wrong one."""
    monkeypatch.setattr(transcendentals, "GUARD_BITS", request.param)
    return request.param


def test_logarithms_are_enclosed(guard):
    """[EXACT-1]"""
    seeded = [F(2 * Random(seed).getrandbits(52) + 1, 2**53) for seed in range(200)]
    for v in [*HARD_V, *seeded, *(min(x, 1 / x) for x in ratios(1, 300) if x != 1)]:
        value = -ball(v).log()
        for bits in (1, 2, 5, 11, 112, 448):
            enclosure = transcendentals.enclose_negative_log(*v.as_integer_ratio(), bits)
            assert holds(enclosure, value), (v, bits)
            assert is_narrow(enclosure, bits) or not guard


def test_exponentials_are_enclosed(guard):
    """[EXACT-4]"""
    for x, bits in product([*moderate(2, 200), F(0), F(1, 2), F(-1, 2)], (9, 12, 40, 320)):
        low, _, exponent = enclosures.enclose_ratio(*x.as_integer_ratio(), bits + 20)
        for high in (low, low + 1, 0 if low < 0 else low * 9):
            enclosure = transcendentals.enclose_exp((low, high, exponent), bits)
            assert all(holds(enclosure, arb((end, exponent)).exp()) for end in (low, high))
            assert is_narrow(enclosure, bits) or high > low + 1 or not (guard and x)


def test_squaring_rounds_outwards(monkeypatch):
    """With a series that has no error, nothing else widens the enclosure of e^0."""
    monkeypatch.setattr(transcendentals, "_sum_series", lambda term, _: (term + 1, term + 1))
    squarings, places = 3, 9 + 3 + transcendentals.GUARD_BITS
    value = (1 + F(1, 2**places)) ** 2**squarings
    assert holds(transcendentals.enclose_exp(enclosures.ZERO, 9), ball(value))


@pytest.mark.parametrize("sign", [-1, 1])
def test_a_series_that_loses_all_it_can_at_each_term(sign):
    """Halving 2^60 − 1 drops a half each time. The error may go either way, so allow for both."""
    first = sign * (2**60 - 1)
    low, high = transcendentals._sum_series(first, lambda term, _: sign * (abs(term) // 2))
    assert low <= 2 * first <= high
    assert low + high == 2 * (2 * first - sign * 60)


def test_quotients_of_logarithms_are_enclosed(guard):
    """[EXACT-4]"""
    for x, base in product([F(1, 10**9), F(2, 3), F(3, 2), F(10**9)], repeat=2):
        enclosure = irrationals._enclose_log(x, base * F(8, 7), 12)
        assert holds(enclosure, ball(x).log() / ball(base * F(8, 7)).log())


def test_pi_is_enclosed():
    """[EXACT-4]"""
    assert all(holds(transcendentals.enclose_pi(bits), arb.pi()) for bits in range(400))
    assert irrationals.pi() == nearest(arb.pi())


def test_arithmetic_on_enclosures_rounds_outwards():
    """[EXACT-1]"""

    def ends(enclosure):
        return [end * F(2) ** enclosure[2] for end in enclosure[:2]]

    def spans(enclosure, least, most):
        """It holds both, and wastes no more than a unit on either side."""
        low, high, exponent = enclosure
        inner_low, inner_high = ends((low + 1, high - 1, exponent))
        return ends(enclosure)[0] <= least < inner_low and inner_high <= most <= ends(enclosure)[1]

    for x, y, factor in zip(moderate(3, 200), moderate(4, 200), ratios(5, 200), strict=True):
        first, second = (enclosures.enclose_ratio(*z.as_integer_ratio(), 6) for z in (x, y))
        assert spans(first, x, x)
        assert is_narrow(first, 4)
        (low, high), (other_low, other_high) = ends(first), ends(second)
        assert spans(enclosures.add(first, second), low + other_low, high + other_high)
        scaled = enclosures.scale(first, *factor.as_integer_ratio())
        assert spans(scaled, low * factor, high * factor)
        assert abs(scaled[0].bit_length() - first[0].bit_length()) <= 1
        assert ends(enclosures.negate(first)) == [-high, -low]
        for z, sign in ((low - TINY, 1), (low, None), (high, None), (high + TINY, -1)):
            assert enclosures.compare(first, *z.as_integer_ratio()) == sign


def test_a_ratio_that_fits_is_enclosed_exactly():
    assert enclosures.enclose_ratio(3, 8, 4) == (24, 24, -6)
    assert enclosures.compare((24, 24, -6), 3, 8) == 0
    assert enclosures.enclose_ratio(0, 7, 4) == (0, 0, 0)


def test_irrational_functions_are_rounded_once():
    """[EXACT-4]"""
    hard = [F(2), F(1, 3), F(1001, 7), 1 + TINY, 1 - TINY, F(1, 4) + TINY, F(10**301)]
    values = [*hard, *(x + TINY for x in ratios(6, 60))]
    for x, y, base in zip(values, moderate(7, 99), reversed(values), strict=False):
        base, y = base * F(7, 11), y + TINY
        assert irrationals.exp(y) == nearest(ball(y).exp())
        assert irrationals.ln(x) == nearest(ball(x).log())
        assert irrationals.log(x, base) == nearest(ball(x).log() / ball(base).log())
        for exponent in (y / 128, F(1, 2), F(-5, 3)):
            assert irrationals.power(x, exponent) == nearest(ball(x) ** ball(exponent))


# Each function, the same in Arb, and its inverse in Arb.
FUNCTIONS = {
    "exp": (irrationals.exp, arb.exp, arb.log),
    "ln": (irrationals.ln, arb.log, arb.exp),
    "-ln": (lambda x: -irrationals.ln(x), lambda x: -x.log(), lambda y: (-y).exp()),
    "log": (lambda x: irrationals.log(x, 3), lambda x: x.log_base(3), lambda y: 3**y),
    "base": (lambda x: irrationals.log(3, x), lambda x: 1 / x.log_base(3), lambda y: 3 ** (1 / y)),
    "root": (lambda x: irrationals.power(x, F(1, 2)), arb.sqrt, lambda y: y * y),
    "power": (lambda x: irrationals.power(x, F(-1, 3)), lambda x: 1 / x.root(3), lambda y: y**-3),
    "2^x": (lambda x: irrationals.power(2, x), lambda x: 2**x, lambda y: y.log_base(2)),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_values_a_hair_from_a_midpoint_round_to_their_own_side(name):
    """A midpoint is halfway between two results. Two are next to a power of 2. [EXACT-4]"""
    ours, function, inverse = FUNCTIONS[name]
    random = Random(name)
    odd = [2**256 + 1, 2**257 - 1, *(2**256 | random.getrandbits(256) | 1 for _ in range(3))]
    for numerator, closeness in product(odd, (300, 319, 322, 335, 642, 1500)):
        midpoint = F(numerator, 2 ** random.randint(254, 258))
        scale = 2 ** (closeness + 300)
        argument = round(centre(inverse(ball(midpoint))) * scale)
        pair = [F(argument + side * 2**300, scale) for side in (-1, 1)]
        expected = [nearest(function(ball(x))) for x in pair]
        assert sum(expected) == 2 * midpoint
        assert [ours(x) for x in pair] == expected


def test_a_series_whose_first_terms_are_a_midpoint():
    """e^x is just above 1 + x, which for x = 2^−256 is halfway between two results. [EXACT-4]"""
    for k, sign in product(range(253, 261), (-1, 1)):
        x = sign * F(1, 2**k)
        assert irrationals.exp(x) == nearest(ball(x).exp())
        assert irrationals.ln(1 + x) == nearest(ball(1 + x).log())
        assert irrationals.power(1 + x, F(1, 2)) == nearest(ball(1 + x).sqrt())
    model = build({"X": 0}, ("-> X", "(exp(2^-256) - 1) * 2^255"))
    assert model.propensities(model.initial) == [1]


def test_times_a_hair_from_the_horizon_or_from_a_printed_tie():
    """[EXACT-1] [EXACT-2]"""
    model = build({"X": 1}, ("X ->", 1))
    edge = centre((-ball(F(1, 8))).exp())  # The V whose wait is 0.125, to 6000 bits.
    for closeness, side in product((60, 110, 113, 128, 225, 1000, 5000), (-1, 1)):
        draws = {"V": [F(round(edge * 2**closeness) + side, 2**closeness)], "U": [0]}
        assert len(ssaref.simulate(model, F(1, 8), draws=draws).events) == (side > 0)
        [event] = ssaref.simulate(model, 1, draws=draws).events
        assert event.time.text(2) == ("0.12" if side > 0 else "0.13")


def test_rational_values_are_not_rounded():
    """[EXACT-4]"""
    for root, degree in product(
        [*ratios(8, 12), F(2), F(3), F(1, 2), F(4), F(7, 4)], (2, 3, 7, 60)
    ):
        assert irrationals.power(root**degree, F(-1, degree)) == 1 / root
        if root != 1:
            assert irrationals.log(root**-11, root**degree) == F(-11, degree)
    assert (irrationals.exp(0), irrationals.ln(1), irrationals.log(1, 7)) == (1, 0, 0)
    assert [irrationals.power(x, y) for x in (0, 1) for y in (0, F(1, 9))] == [1, 0, 1, 1]


@pytest.mark.parametrize("x", [F(2), F(1, 2)])
def test_a_base_near_1_is_not_raised_to_a_huge_power(x):
    """The logarithm is within 2^−90 of a whole number near ±2^60."""
    base = centre(arb(2) ** (arb(2) ** -60)).limit_denominator(2**110)
    assert irrationals.log(x, base) == nearest(ball(x).log() / ball(base).log())


@pytest.mark.parametrize("degree", [2, 3, 5])
def test_the_neighbours_of_a_whole_power_are_rounded(degree):
    """Their roots are within a hair of a rational that needs more than 256 bits. [EXACT-4]"""
    whole = 3 ** (200 * degree)
    for x in (F(whole + 1), F(whole - 1), F(1, whole + 1), F(whole, 2)):
        assert irrationals.power(x, F(1, degree)) == nearest(ball(x).root(degree))
        assert irrationals.log(x, 27) == nearest(ball(x).log_base(27))
