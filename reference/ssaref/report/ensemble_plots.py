"""A plot of an ensemble, with a panel for each species or variable.

Shading shows the whole distribution at each time. A mean and bands would hide that runs fall into
two modes, and would be darkest where no run is.
"""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from ssaref.array_types import Floats
from ssaref.fast.blocks import Job
from ssaref.fast.output.summaries import EnsembleSummary, Statistics
from ssaref.report.ensemble_text import budget_note
from ssaref.report.figures import axis_origin

MAX_PANELS = 12
MAX_TIMES = 201
MAX_BINS = 60


def panels(job: Job, columns: Sequence[int]) -> list[int]:
    """The columns that get a panel. Where not all can, variables come first."""
    return sorted(sorted(columns, key=lambda index: index < len(job.model.species))[:MAX_PANELS])


def plotted_points(points: int) -> list[int]:
    """The indices of evenly spread times, including the first and the last."""
    spread = np.linspace(0, points - 1, min(points, MAX_TIMES))
    return [round(point) for point in spread]


def draw(figure: Figure, job: Job, summary: EnsembleSummary, species: Sequence[int]) -> None:
    """The curves stop at the last time that every run reached. [implements ENS-4]"""
    shown = panels(job, species)
    points = [point for point in plotted_points(len(job.times)) if point < summary.known]
    times = job.float_times()
    columns = max(1, math.ceil(len(shown) / 3))
    rows = max(1, math.ceil(len(shown) / columns))
    figure.set_size_inches(max(7, 3.4 * columns), 2 + 2 * rows)
    for place, index in enumerate(shown, start=1):
        axes = figure.add_subplot(rows, columns, place)
        course = {times[point]: at for point in points if (at := summary.at(point, index))}
        axes.set(xlim=(0, times[-1]), ylabel=job.names[index])
        if course:
            _draw_course(axes, course, job.names[index])
        if place > len(shown) - columns:
            axes.set_xlabel("time")
        if course and not figure.legends:
            figure.legend(loc="outside lower center", ncols=3, title="darker shading: more runs")
    title = f"{job.runs:,} runs, seed {job.seed}"
    if len(shown) < len(species):
        title += f"; {len(shown)} of {len(species)} are shown"
    if note := budget_note(job, summary):
        title += f"\n{note}: drawn only as far as every run is known"
    figure.suptitle(title)


def _draw_course(axes: Axes, course: dict[float, Statistics], name: str) -> None:
    times, ends = list(course), (int(at.quantiles[q]) for at in course.values() for q in "01")
    origin, label = axis_origin(name, ends)
    axes.set_ylabel(label)
    values = [np.array([x - origin for x, _ in at.histogram], float) for at in course.values()]
    edges = _bin_edges(np.unique(np.concatenate(values)))
    runs = np.array(
        [
            np.histogram(each, edges, weights=[float(runs) for _, runs in at.histogram])[0]
            for each, at in zip(values, course.values(), strict=True)
        ]
    )
    # Each time has its own scale, and the root keeps a mode with few runs visible.
    shades = (runs / runs.max(axis=1, keepdims=True)).T
    borders = [times[0], *np.convolve(times, [0.5, 0.5])[1:-1], times[-1]]
    axes.pcolormesh(
        borders, edges, shades, cmap="Blues", norm=PowerNorm(0.5, 0, 1.3), rasterized=True
    )
    for share, style, key in (
        ("0.05", ":", "5% and 95%"),
        ("0.5", "--", "median"),
        ("0.95", ":", None),
    ):
        curve = [float(Fraction(at.quantiles[share]) - origin) for at in course.values()]
        axes.plot(times, curve, color="C1", linestyle=style, linewidth=1.2, label=key)
    axes.plot(times, [float(at.mean - origin) for at in course.values()], "k", label="mean")
    side = axes.inset_axes((1.01, 0, 0.12, 1), sharey=axes)  # The histogram at the last time.
    side.stairs(runs[-1], edges, orientation="horizontal", fill=True)
    side.set_axis_off()


def _bin_edges(values: Floats) -> Floats:
    """Equal bins over sorted values. For counts, each bin covers equally many possible values."""
    span = values[-1] - values[0]
    spacing = np.diff(values).min() if span else 1 + abs(values[0]) / 2**40
    spacing = max(spacing, span / 2**20)
    width = spacing * math.ceil((span / spacing + 1) / MAX_BINS)
    return np.asarray(
        values[0] - spacing / 2 + width * np.arange((span + spacing / 2) // width + 2)
    )
