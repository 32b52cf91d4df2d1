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
_CURVES = {"0.05": (":", "5% and 95%"), "0.5": ("--", "median"), "0.95": (":", None)}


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
        course = [summary.at(point, index) for point in points]
        axes.set(xlim=(0, times[-1]), ylabel=job.names[index])
        if any(course):
            _draw_course(axes, times[points], course, job.names[index])
        if place > len(shown) - columns:
            axes.set_xlabel("time")
        if any(course) and not figure.legends:
            figure.legend(loc="outside lower center", ncols=3, title="darker shading: more runs")
    title = f"{job.runs:,} runs, seed {job.seed}"
    if len(shown) < len(species):
        title += f"; {len(shown)} of {len(species)} are shown"
    if note := budget_note(job, summary):
        title += f"\n{note}: drawn only as far as every run is known"
    figure.suptitle(title)


def _draw_course(axes: Axes, times: Floats, course: list[Statistics | None], name: str) -> None:
    """A time without statistics is left blank."""
    known = {point: at for point, at in enumerate(course) if at}
    origin, label = axis_origin(name, (int(at.quantiles[q]) for at in known.values() for q in "01"))
    axes.set_ylabel(label)
    values = {p: np.array([x - origin for x, _ in at.histogram], float) for p, at in known.items()}
    edges = _bin_edges(np.unique(np.concatenate(list(values.values()))))
    runs = np.full((len(times), len(edges) - 1), math.nan)
    for point, at in known.items():
        runs[point] = np.histogram(values[point], edges, weights=[n for _, n in at.histogram])[0]
    # Each time has its own scale, and the root keeps a mode with few runs visible.
    shades, norm = (runs / runs.max(axis=1, keepdims=True)).T, PowerNorm(0.5, 0, 1.3)
    borders = [times[0], *(times[:-1] + times[1:]) / 2, times[-1]]
    axes.pcolormesh(borders, edges, shades, cmap="Blues", norm=norm, rasterized=True)
    for share, (style, key) in _CURVES.items():
        curve = [float(Fraction(at.quantiles[share]) - origin) if at else math.nan for at in course]
        axes.plot(times, curve, color="C1", linestyle=style, linewidth=1.2, label=key)
    means = [float(at.mean - origin) if at else math.nan for at in course]
    axes.plot(times, means, color="black", label="mean")
    if len(edges) <= 3:  # One value would fill the whole panel.
        axes.set_ylim(edges[0] - 3 * np.ptp(edges), edges[-1] + 3 * np.ptp(edges))
    side = axes.inset_axes((1.01, 0, 0.12, 1), sharey=axes)  # The histogram at the last time.
    side.stairs(np.nan_to_num(runs[-1]), edges, orientation="horizontal", fill=True)
    side.set_axis_off()


def _bin_edges(values: Floats) -> Floats:
    """Equal bins over sorted values. For counts, each bin covers equally many possible values."""
    span = values[-1] - values[0]
    spacing = np.diff(values).min() if span else 1 + abs(values[0]) / 2**40
    if (values % 1).any():  # Fractions need not lie on a lattice, so their bins are narrow.
        spacing = (span or abs(values[0])) / MAX_BINS
    spacing = max(spacing, span / 2**20)
    width = spacing * max(1, math.ceil(round(span / spacing) / MAX_BINS))
    return np.asarray(
        values[0] - spacing / 2 + width * np.arange((span + spacing / 2) // width + 2)
    )
