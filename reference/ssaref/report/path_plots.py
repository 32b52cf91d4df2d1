"""A plot of one path, in memory that does not grow with the path."""

from collections.abc import Iterator
from contextlib import suppress

from matplotlib.figure import Figure

from ssaref.core.errors import LimitError
from ssaref.core.exact.times import Time
from ssaref.core.model import Model, State
from ssaref.core.path import Event, Execution, Status, Step, Trial
from ssaref.report.text import printable

MAX_SLICES = 8000
MAX_LEGEND = 20

# A stretch of the path: when it starts, and the least, greatest and last count of each species.
Slice = tuple[float, State, State, State]


class Outline:
    """A path's events. When there are many, those less than a pixel apart are merged."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.slices: list[Slice] = [(0.0, model.initial, model.initial, model.initial)]
        self.width = 0.0

    def following(self, steps: Iterator[Step | Trial]) -> Iterator[Step | Trial]:
        """Pass the steps on, and add each change."""
        for step in steps:
            if isinstance(step.outcome, Event | Execution):
                self.add(step.outcome.time, step.outcome.state)
            yield step

    def add(self, time: Time, state: State) -> None:
        self._append((_drawable(time), state, state, state))
        if len(self.slices) > MAX_SLICES:
            self.width = 2 * self.slices[-1][0] / MAX_SLICES
            self.slices, others = self.slices[:1], self.slices[1:]
            for piece in others:
                self._append(piece)

    def _append(self, piece: Slice) -> None:
        start, low, high, _ = self.slices[-1]
        if piece[0] - start > self.width:
            self.slices.append(piece)
        else:
            low, high = tuple(map(min, low, piece[1])), tuple(map(max, high, piece[2]))
            self.slices[-1] = (start, low, high, piece[3])

    def draw(self, figure: Figure, status: str, end: Time, caveat: str = "") -> None:
        """Draw as far as the path goes, and say if that is short of T. [implements STATUS-2]"""
        axes, names = figure.add_subplot(), self.model.names
        times = [piece[0] for piece in self.slices for _ in range(3)] + [_drawable(end)]
        lines = []
        for index in range(len(names)):
            counts = [_drawable(state[index]) for piece in self.slices for state in piece[1:]]
            lines += axes.step(times, [*counts, counts[-1]], where="post", linewidth=1)
        if len(names) <= MAX_LEGEND:
            figure.legend(lines, names, loc="outside right upper")
        ending = status if status in (Status.ABSORBED, Status.HORIZON) else f"{status}, incomplete"
        title = f"{printable(self.model.source)} ({ending})\n{caveat}".strip()
        axes.set_title(title, fontsize="medium")
        axes.set(xlabel="time", ylabel="count")
        axes.margins(x=0)
        axes.locator_params(axis="y", integer=True)


def _drawable(value: Time | int) -> float:
    with suppress(OverflowError):
        if abs(number := float(value)) <= 1e300:
            return number
    raise LimitError("a time or a count past the limit of 1e300 cannot be plotted")
