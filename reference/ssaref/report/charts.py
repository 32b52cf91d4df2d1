"""The geometry of a chart of expected against observed, for a template to draw as SVG.

Positions are percentages of the plot, so that marks stretch with the page and text does not. They
are worked out in rationals, which neither overflow nor lose a small difference of large numbers.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby, pairwise
from math import ceil, floor, isfinite

from ssaref.conformance.results import Chart, Series
from ssaref.core.exact.rationals import Rational, round_ratio

Point = tuple[float, float]

COLUMNS = 400  # A longer series keeps its extremes in each of this many columns.
MAX_MARKED = 30  # points that get markers
MAX_PAIRS = 80  # of bars side by side
MAX_LABEL = 7  # characters
NARROW = 22  # characters across a plot on a phone
MAX_TABLE_ROWS = 100


@dataclass(frozen=True)
class Axis:
    """A linear scale. Ticks are positions with labels, and `note` says how to read those."""

    low: Fraction
    high: Fraction
    ticks: list[tuple[float, str]]
    note: str = ""

    @property
    def is_crowded(self) -> bool:
        """Whether the labels need two rows on a narrow screen."""
        pairs = pairwise(self.ticks)
        return any(
            len(a + b) / 2 > (right - left) / 100 * NARROW for (left, a), (right, b) in pairs
        )

    def place(self, value: float | Fraction) -> float:
        return float(100 * (Fraction(value) - self.low) / (self.high - self.low))


@dataclass(frozen=True)
class Drawing:
    """A chart's axes, and an SVG path and markers for each of "expected" and "observed"."""

    x: Axis
    y: Axis
    paths: dict[str, str]
    marks: dict[str, list[Point]]
    notes: list[str]


def drawing(chart: Chart) -> Drawing | None:
    """Lay a chart out, unless it has no points."""
    series = {"expected": _points(chart.expected), "observed": _points(chart.observed)}
    points = [*series["expected"], *series["observed"]]
    if not points:
        return None
    notes = [f"Nothing is {name} in this range." for name, some in series.items() if not some]
    if len(points) < len(chart.expected.x) + len(chart.observed.x):
        notes.append("Points that are not finite are left out.")
    xs, ys = sorted({x for x, _ in points}), [y for _, y in points]
    is_bars = chart.kind == "bars"
    y_axis = _axis([*ys, 0] if is_bars else ys, 5)
    if is_bars and len(xs) <= MAX_PAIRS:
        x_axis, paths = _paired_bars(series, xs, y_axis)
        return Drawing(x_axis, y_axis, paths, {}, notes)
    if any(len(some) > 4 * COLUMNS for some in series.values()):
        notes.append("Where points crowd together, the highest and lowest are drawn.")
    x_axis = _axis(xs, 4)
    paths, marks = {}, {}
    for name, some in series.items():
        placed = [(x_axis.place(x), 100 - y_axis.place(y)) for x, y in _thinned(some)]
        if is_bars:
            base = 100 - y_axis.place(0)
            paths[name] = "".join(f"M{x:.2f} {base:.2f}V{y:.2f}" for x, y in placed)
        else:
            paths[name] = _line(placed, chart.kind == "steps")
            marks[name] = placed if len(placed) <= MAX_MARKED else []
    return Drawing(x_axis, y_axis, paths, marks, notes)


def value_rows(chart: Chart) -> list[tuple[str, str, str]]:
    """The chart as rows of x, expected and observed, if there are few enough to read."""
    both = [_points(chart.expected), _points(chart.observed)]
    xs = sorted({x for points in both for x, _ in points})
    if max(len(xs), *map(len, both)) > MAX_TABLE_ROWS:
        return []

    def cell(points: list[Point], at: float) -> str:
        return ", ".join(_in_full(y) for x, y in points if x == at)

    return [(_in_full(x), cell(both[0], x), cell(both[1], x)) for x in xs]


def _points(series: Series) -> list[Point]:
    return [(x, y) for x, y in zip(series.x, series.y, strict=False) if isfinite(x) and isfinite(y)]


def _in_full(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def _label(value: Rational, digits: int = 20) -> str:
    """The shorter of positional and scientific notation, unless the first is short anyway."""
    number = round_ratio(value.numerator, value.denominator, digits)
    plain, scientific = format(number, "f"), format(number, "e").replace("+", "")
    text = plain if len(plain.lstrip("-")) < MAX_LABEL else min(plain, scientific, key=len)
    return text.replace("-", "−")


def _axis(values: list[float], most_steps: int) -> Axis:
    """An axis from one round number to another that holds all the values."""
    low, high = Fraction(min(values)), Fraction(max(values))
    is_whole = all(value == floor(value) for value in values)
    if low == high:
        margin = 1 if is_whole and abs(low) < 2**53 else abs(low) / 2
        low, high = low - (margin if low else 0), high + margin
    # The double 0.1 is a little over 1/10, which should not cost a whole step.
    slack = (high - low) / 10**6
    low, high = low + slack, high - slack
    least = max((high - low) / most_steps, Fraction(is_whole))
    decade = Fraction(10) ** round_ratio(least.numerator, least.denominator, 20).adjusted()
    step = next(decade * factor for factor in (1, 2, 5, 10) if decade * factor >= least)
    ticks = [index * step for index in range(floor(low / step), ceil(high / step) + 1)]
    is_long = max(len(_label(tick).lstrip("−")) for tick in ticks) > MAX_LABEL + 1
    offset = ticks[0] if is_long else 0
    labelled = [
        (100 * index / (len(ticks) - 1), "+" * is_long + _label(tick - offset))
        for index, tick in enumerate(ticks)
    ]
    return Axis(ticks[0], ticks[-1], labelled, f"add {_label(offset)}" if is_long else "")


def _paired_bars(
    series: dict[str, list[Point]], xs: list[float], y_axis: Axis
) -> tuple[Axis, dict[str, str]]:
    """Two bars side by side at each value: to scale if they stay wide enough, else in order."""
    exact = [Fraction(x) for x in xs]
    gap = min((right - left for left, right in pairwise(exact)), default=Fraction(1))
    scale = _axis(xs, 4)
    if len(xs) > 1 and exact[-1] - exact[0] <= gap * MAX_PAIRS:
        axis = Axis(exact[0] - gap * 3 / 5, exact[-1] + gap * 3 / 5, [], scale.note)
        step = (scale.high - scale.low) / (len(scale.ticks) - 1)
        ticks = [(axis.place(scale.low + k * step), t) for k, (_, t) in enumerate(scale.ticks)]
        axis.ticks.extend(tick for tick in ticks if 0 <= tick[0] <= 100)
        centres, width = [axis.place(x) for x in xs], axis.place(axis.low + gap)
    else:
        width = 100 / len(xs)
        centres = [width * (index + 0.5) for index in range(len(xs))]
        shown = sorted({0, len(xs) // 2, len(xs) - 1})
        ticks = [(centres[index], _label(Fraction(repr(xs[index])), 10)) for index in shown]
        axis = Axis(Fraction(0), Fraction(1), ticks, "in order, not to scale" * (len(xs) > 1))
    places, half = dict(zip(xs, centres, strict=True)), min(width * 0.4, 10)
    base = 100 - y_axis.place(0)
    return axis, {
        name: "".join(
            f"M{places[x]:.2f} {base:.2f}V{100 - y_axis.place(y):.2f}h{side:.2f}V{base:.2f}Z"
            for x, y in series[name]
            if y
        )
        for name, side in (("expected", -half), ("observed", half))
    }


def _thinned(points: list[Point]) -> Iterable[Point]:
    """The first, last, lowest and highest points in each column, which draw the same picture."""
    if len(points) <= 4 * COLUMNS:
        return points
    low, high = min(points)[0] / 2, max(points)[0] / 2  # Halved, so that the span is finite.

    def column(index: int) -> int:
        return int((points[index][0] / 2 - low) / (high - low or 1) * COLUMNS)

    kept = set()
    for _, group in groupby(range(len(points)), column):
        indices = list(group)
        lowest, highest = (pick(indices, key=lambda k: points[k][1]) for pick in (min, max))
        kept |= {indices[0], lowest, highest, indices[-1]}
    return [points[index] for index in sorted(kept)]


def _line(points: list[Point], is_steps: bool) -> str:
    move = "H{:.2f}V{:.2f}" if is_steps else "L{:.2f} {:.2f}"
    start = "".join(f"M{x:.2f} {y:.2f}" for x, y in points[:1])
    return start + "".join(move.format(*point) for point in points[1:])
