"""Rationals and times, against Python's decimal module."""

import pickle
from decimal import Context, Decimal, localcontext
from fractions import Fraction as F
from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

import ssaref
from ssaref.core.exact import times
from ssaref.core.exact.rationals import as_rational, brief_text, parse_rational, rounded_text
from ssaref.core.exact.times import NegativeLog, Time
from tests.engine.oracle import quick
from tests.support import build

TINY = F(1, 10**200)


def decimal(value):
    return Decimal(value.numerator) / value.denominator


def minus_log(v, digits=520):
    with localcontext(prec=digits):
        return F(-decimal(v).ln())


sizes = st.builds(
    lambda top, bottom, scale: F(top, bottom) * F(2) ** scale,
    st.integers(1, 2**70),
    st.integers(1, 2**70),
    st.integers(-150, 150),
)
uniforms = sizes.map(lambda size: size / (1 + size))


@quick
@given(st.lists(st.tuples(uniforms, sizes), min_size=1, max_size=3), sizes, st.integers(1, 60))
def test_irrational_sums_compare_and_round_correctly(terms, start, digits):
    """[EXACT-1] [EXACT-2]"""
    time = sum((NegativeLog(v) / rate for v, rate in terms), Time() + start)
    logarithms = sum(minus_log(v, 200) / rate for v, rate in terms)
    value, margin = start + logarithms, logarithms / 10**100
    assert value - margin < time < value + margin
    assert time.rounded(digits) == Context(prec=digits).divide(*value.as_integer_ratio())
    assert float(time) == float(value)


@quick
@given(st.lists(sizes, max_size=6))
def test_rational_sums_tie_exactly(waits):
    """[EXACT-1]"""
    time, total = sum(waits, Time()), sum(waits)
    signs = [time.compare(total + nudge) for nudge in (-(TINY**8), 0, TINY**8)]
    assert (signs, time.fraction()) == ([1, 0, -1], total)


@pytest.mark.parametrize(("nudge", "events"), [(TINY, 3), (-TINY, 2)])
def test_a_horizon_very_near_an_irrational_time(nudge, events):
    """The rates are 1, 2 and 3. [EXACT-1] [RAND-2]"""
    uniform = [F(1, 2), F(1, 4) + TINY, F(9, 10), F(1, 2)]
    third = sum(minus_log(uniform[k]) / (k + 1) for k in range(3))
    model = build({"X": 1}, ("X -> 2 X", 1))
    path = ssaref.simulate(model, third + nudge, draws={"V": uniform, "U": [0] * 4})
    assert (len(path.events), path.status) == (events, "horizon")


@pytest.mark.parametrize(
    ("waits", "digits", "text"),
    [
        ([], 17, "0"),
        ([F(1, 3), F(2, 3)], 17, "1"),
        ([F(5, 18)], 17, "0.27777777777777778"),
        ([F(1, 12), F(1, 24)], 2, "0.12"),
        ([F(1, 3), F(1, 24)], 2, "0.38"),
        ([F(1, 8), TINY**9], 2, "0.13"),
        ([F(1, 8), NegativeLog(1 - TINY)], 2, "0.13"),
        ([F(995, 100)], 2, "10"),
        ([F(123456)], 2, "120000"),
        ([F(1, 3 * 10**400)], 3, "3.33e-401"),
        ([F(10**400)], 3, "1e+400"),
        ([F(1, 10**6)], 3, "0.000001"),
        ([F(1, 10**7)], 3, "1e-7"),
        ([F(10**20)], 3, "100000000000000000000"),
        ([F(10**21)], 3, "1e+21"),
    ],
)
def test_printed_times(waits, digits, text):
    """[EXACT-2]"""
    assert sum(waits, Time()).text(digits) == text


def test_times_that_branch_keep_their_own_terms():
    start = Time() + F(1, 3)
    first, second = start + F(1, 7), start + F(1, 11)
    assert [time.fraction() for time in (second, first, start)] == [F(14, 33), F(10, 21), F(1, 3)]


def test_times_compare_with_each_other():
    half, third = NegativeLog(F(1, 2)), NegativeLog(F(1, 3))
    start = Time() + half
    assert start == start + F(0) == pickle.loads(pickle.dumps(start))
    assert start + third == Time() + third + half
    assert start < start + TINY < start + NegativeLog(1 - 2 * TINY) < start + third
    assert Time() + F(1, 3) + F(1, 6) == Time() + F(1, 2) == 0.5
    assert start != "a word"
    assert Time() + 0.1 == F(1, 10)
    assert (start.compare(-float("inf")), start.compare(float("inf"))) == (1, -1)
    assert (start + TINY).compare(start) == 1
    assert [start <= other for other in (0, start, 1)] == [False, True, True]


def test_equal_terms_are_stored_alike(terms_read):
    """Whether or not an integer is one object that is used twice."""
    tiny = F(1, 10**30)
    first, second = (Time() + NegativeLog(tiny, rate) for rate in (tiny, F("1e-30")))
    assert (first == second, terms_read) == (True, [])


def test_an_irrational_time_has_digits_but_no_fraction():
    time = Time() + NegativeLog(F(1, 2))
    assert time.rounded() == Decimal("0.69314718055994531")
    with pytest.raises(ValueError, match="irrational"):
        time.fraction()


def test_how_a_wait_prints():
    wait = NegativeLog(F(1, 3))
    printed = list(map(str, [wait, wait / 2, wait / 2 / F(5, 7)]))
    assert printed == ["−ln(1/3)", "−ln(1/3)/2", "−ln(1/3)/(10/7)"]


@pytest.fixture
def terms_read(monkeypatch):
    """The stored terms that are read back, which is the cost of any question about a time."""
    read, unpacked = [], times._unpacked

    def counted(packed):
        found = list(unpacked(packed))
        read.extend(found)
        return found

    monkeypatch.setattr(times, "_unpacked", counted)
    return read


@pytest.mark.parametrize("size", [F(1), F(10**400), F(1, 10**400)], ids=range(3))
def test_easy_questions_read_no_terms(terms_read, size):
    first = Time() + NegativeLog(F(1, 2)) / size
    second = first + NegativeLog(F(1, 3)) / size
    assert first < second < 2 / size
    assert second == second
    assert second.text(5).startswith("1.7918")
    assert terms_read == []


@pytest.mark.parametrize("question", [Time.fraction, lambda time: time.text(900)], ids=range(2))
def test_asking_about_every_time_in_turn_reads_each_term_once(terms_read, question):
    path = list(accumulate([F(1, 3)] * 20, initial=Time()))
    for time in path:
        assert question(time) == question(time)
    assert len(terms_read) == 20


def time_of(*waits):
    """A rational is a wait, and (v, rate) is the wait −ln(v)/rate."""
    return sum(
        (NegativeLog(F(x[0])) / x[1] if isinstance(x, tuple) else F(x) for x in waits), Time()
    )


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ([("1/2", 1)], [("1/4", 2)]),
        ([("1/6", 1), ("2/5", 1)], [("1/15", 1)]),
        ([("4/9", 2), ("3/10", 1)], [("1/125", 3)]),
        ([("1/2", 1), "1/3", "1/3", "1/3"], ["9/10", ("1/2", 1), "1/10"]),
    ],
)
def test_different_terms_can_make_equal_times(first, second, monkeypatch):
    """[EXACT-1]"""
    monkeypatch.setattr(times, "LAST_RATIONAL_BITS", 200)
    assert time_of(*first) == time_of(*second)
    tiny = F(1, 2**1000)  # Far below the precision at which a tie is suspected.
    for more in (tiny, (1 - tiny, 1)):
        assert time_of(*first) < time_of(*second, more)
        assert time_of(*first, more) > time_of(*second)


def test_times_that_branch_share_their_terms(terms_read):
    """Each delay branches from the path. Its sum is −ln(1/2) times the number of waits."""
    path, delayed = [Time() + NegativeLog(F(1, 2))], []
    for _ in range(2000):
        delayed.append(path[-1] + F(1, 3))
        path.append(path[-1] + NegativeLog(F(1, 2)))
    assert sum(len(time._ledger.packed) for time in path) < 50 * len(path)
    assert path[-1].text(60) == (Time() + NegativeLog(F(1, 2)) / F(1, 2001)).text(60)
    assert [time.text(60) for time in path] == [time.text(60) for time in path]
    assert len(terms_read) < 3 * len(path)
    assert delayed[-1] + NegativeLog(F(1, 2)) == path[-1] + F(1, 6) + F(1, 6)
    assert delayed[5] + NegativeLog(F(1, 4)) == path[7] + F(1, 3)
    assert path[3] + F(1, 2**300) > path[3] == path[2] + NegativeLog(F(1, 2))


def test_a_close_comparison_reads_only_the_terms_that_it_must(terms_read):
    start = time_of(*[("1/2", 1)] * 20)
    assert start + F(1, 2**200) > start
    assert len(terms_read) == 1
    near = Time() + (20 * minus_log(F(1, 2)) + F(1, 2**200))
    assert start < near
    terms_read.clear()
    assert (start < near, terms_read) == (True, [])


def test_a_path_and_its_branches_have_a_limit_of_2_gigabytes():
    """[EXACT-5] A term takes 5 bytes, and 5 more for each of its small integers."""
    start = Time()
    start._ledger.earlier += 2 * 10**9 - 25
    first = start + NegativeLog(F(1, 2))
    for last in (first + F(1), first + F(2)):
        with pytest.raises(ssaref.LimitError, match="limit of 2 GB"):
            last + F(1)


def test_a_time_rounded_down():
    """[INT-8] ln 2 is 0.1011000101110... in binary."""
    assert time_of(("1/2", 1)).rounded_down(8) == F(0b10110001, 2**8)
    assert time_of(("1/2", 1)).rounded_down(9) == F(0b101100010, 2**9)
    assert time_of(("1/2", F(1, 2**200))).rounded_down(4) == 0b1011 << 196
    assert time_of(1, ("1/2", 2**248)).rounded_down(256) == 1 + F(0b1011000, 2**255)
    assert time_of("1/3").rounded_down(4) == F(1, 3)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0.1", F(1, 10)),
        ("7/3", F(7, 3)),
        (" -2.5E-1 ", F(-1, 4)),
        ("0x1.8p-1", F(3, 4)),
        ("0x1.08", F(33, 32)),
        ("1.", 1),
    ],
)
def test_numbers_mean_what_they_say(text, value):
    """[EXACT-3]"""
    assert parse_rational(text) == value


@pytest.mark.parametrize("text", ["", "1/0", "1/2/3", "nan", "inf", "1,5", "1e", "0x", "1 2", "٣"])
def test_what_is_no_number(text):
    with pytest.raises(ssaref.InputError, match="is not a number"):
        parse_rational(text)


@pytest.mark.parametrize(
    ("within", "past"),
    [("1" * 4000, "1" * 4001), ("1e9999", "1e10000"), ("0x1p-9999", "0x1p-10000")],
    ids=range(3),
)
def test_the_limits_on_a_written_number(within, past):
    """[EXACT-5]"""
    assert parse_rational(within) > 0
    with pytest.raises(ssaref.LimitError):
        parse_rational(past)


def test_a_fraction_is_not_a_written_number():
    assert as_rational(F(1, 10**4100)) == F(1, 10**4100)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (2**128 - 1, "340282366920938463463374607431768211455"),
        (2**128, "about 3.4028236692093846e+38"),
        (F(1, 2**32 - 1), "1/4294967295"),
        (F(1, 2**32), "about 2.3283064365386963e-10"),
    ],
)
def test_a_number_in_a_message_is_short(value, text):
    assert brief_text(value) == text


def test_a_rational_is_rounded_to_17_digits():
    assert rounded_text(F(2, 3)) == "0.66666666666666667"
