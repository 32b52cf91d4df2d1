"""A chart must be true when it is read against its own axes."""

import math
import re
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ssaref.report.charts import drawing, value_rows
from tests.reports.samples import EXTREME_CHARTS, chart

FINITE = st.floats(allow_nan=False, allow_infinity=False)


def reading(axis, place):
    """The value at a position, from the labels alone, and the length of the axis."""

    def number(text):
        return Fraction(text.replace("−", "-"))

    (start, first), (end, last) = axis.ticks[0], axis.ticks[-1]
    span = (number(last) - number(first)) / Fraction(end - start) * 100
    offset = number(axis.note.removeprefix("add ") or "0")
    return offset + number(first) + span * Fraction(place - start) / 100, span


def check_marks(plotted):
    plot = drawing(plotted)
    for name, marks in plot.marks.items():
        series = getattr(plotted, name)
        for (across, down), x, y in zip(marks, series.x, series.y, strict=True):
            for axis, place, value in ((plot.x, across, x), (plot.y, 100 - down, y)):
                shown, span = reading(axis, place)
                assert -0.01 <= place <= 100.01
                assert abs(shown - Fraction(value)) <= span / 1000
                assert all(len(label) <= 10 for _, label in axis.ticks)


@pytest.mark.parametrize("plotted", [one for one in EXTREME_CHARTS if one.kind != "bars"])
def test_extreme_points_are_where_the_labels_say(plotted):
    check_marks(plotted)


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(FINITE, FINITE, st.integers(0, 3000))
def test_any_points_are_where_the_labels_say(first, second, apart):
    near = first - math.copysign(apart * math.ulp(first), first)
    check_marks(chart("lines", [first, near], [first, second], [second, second]))
    assert drawing(chart("bars", [first, near, second], [1, 2, 3], [first, 0, second])).paths


def test_bars_start_at_zero_and_stand_at_their_values():
    plot = drawing(chart("bars", [10, 11, 14], [0.8, 0.9, 1.0], [0.8, 0.9, 1.0]))
    bars = re.findall(r"M(\S+) (\S+?)V(\S+?)h", plot.paths["observed"])
    assert [(base, top) for _, base, top in bars] == [("100.00", f"{y}.00") for y in (20, 10, 0)]
    assert [round(reading(plot.x, float(x))[0], 2) for x, _, _ in bars] == [10, 11, 14]


def test_bars_too_far_apart_for_a_scale_say_so():
    plot = drawing(chart("bars", [-(2**31), 2**31 - 1, 2**31], [0, 1, 1], [1, 1, 0]))
    assert plot.x.note == "in order, not to scale"
    assert [label for _, label in plot.x.ticks] == ["−2147483648", "2147483647", "2147483648"]


def test_a_long_series_is_thinned_but_keeps_a_single_spike():
    flat = [0.0] * 50_000
    spiked = [*flat[:31_337], 1.0, *flat[31_338:]]
    long = chart("steps", list(range(50_000)), flat, spiked)
    path = drawing(long).paths["observed"]
    assert path.count("V0.00") == 1
    assert len(path) < 20_000
    assert value_rows(long) == []


def test_points_that_cannot_be_drawn_are_not_dropped_in_silence():
    assert drawing(chart("lines", [], [], [])) is None
    plot = drawing(chart("lines", [0, 1], [1, 2], [1, math.inf]))
    assert plot.notes == ["Points that are not finite are left out."]
