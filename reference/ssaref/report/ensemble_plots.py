"""A plot of an ensemble's mean and quantiles, with a panel for each species."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from ssaref.fast.blocks import Job
from ssaref.fast.output.summaries import EnsembleSummary
from ssaref.report.ensemble_text import budget_note
from ssaref.report.figures import axis_origin

MAX_PANELS = 12
MAX_TIMES = 201
BANDS = (("0.05", "0.95", "5% to 95%", 0.15), ("0.25", "0.75", "25% to 75%", 0.3))


def plotted_points(points: int) -> list[int]:
    """The indices of evenly spread times, including the first and the last."""
    spread = np.linspace(0, points - 1, min(points, MAX_TIMES))
    return [round(point) for point in spread]


def draw(figure: Figure, job: Job, summary: EnsembleSummary, species: Sequence[int]) -> None:
    """The curves stop at the last time that every run reached. [implements ENS-4]"""
    shown = species[:MAX_PANELS]
    points = [point for point in plotted_points(len(job.times)) if point < summary.known]
    times = job.float_times()
    columns = max(1, math.ceil(len(shown) / 3))
    rows = max(1, math.ceil(len(shown) / columns))
    figure.set_size_inches(max(7, 3.4 * columns), 2 + 2 * rows)
    for place, index in enumerate(shown, start=1):
        axes = figure.add_subplot(rows, columns, place)
        course = [at for point in points if (at := summary.at(point, index))]
        counts = (count for at in course for count in at.quantiles.values())
        origin, name = axis_origin(job.model.names[index], counts)
        curves = {
            q: [float(at.quantiles[q] - origin) for at in course] for q in course[0].quantiles
        }
        means = [float(at.mean - origin) for at in course]
        for low, high, label, alpha in BANDS:
            axes.fill_between(
                times[points], curves[low], curves[high], color="C0", alpha=alpha, lw=0, label=label
            )
        axes.plot(times[points], curves["0.5"], color="C0", linestyle="--", label="median")
        axes.plot(times[points], means, color="black", label="mean")
        axes.set(xlim=(0, times[-1]), ylabel=name)
        if place > len(shown) - columns:
            axes.set_xlabel("time")
        if place == 1:
            figure.legend(loc="outside lower center", ncols=4)
    title = f"{job.runs:,} runs, seed {job.seed}"
    if len(shown) < len(species):
        title += f"; the first {len(shown)} of {len(species)} species"
    if note := budget_note(job, summary):
        title += f"\n{note}: drawn only as far as every run is known"
    figure.suptitle(title)
