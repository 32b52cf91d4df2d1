"""A plot of a law: for each species or variable, its mean and sd in time, and its marginal at T."""

from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ssaref.core.errors import LimitError
from ssaref.core.exact.rationals import rounded_text
from ssaref.master import Law
from ssaref.report.figures import LARGEST, axis_origin
from ssaref.report.law_text import rounded_up

MAX_NAMES = 10
FAINT = 1e-4  # Tails under this share of the peak are not drawn.
MAX_MARKERS = 60


def draw_law(figure: Figure, law: Law) -> None:
    """Each name has a row of its own, since counts can differ by orders of magnitude."""
    if not 1 / LARGEST < law.times[-1] < LARGEST:
        raise LimitError("the times cannot be plotted as doubles; change the unit of time")
    names, times = law.names[:MAX_NAMES], [float(time) for time in law.times]
    figure.set_figheight(2 + 1.8 * len(names))
    rows = figure.subplots(len(names), 2, squeeze=False)
    for name, (course, final) in zip(names, rows, strict=True):
        _draw_marginal(final, law, name)
        mean, sd = law.mean[name].astype(float), law.sd[name].astype(float)
        course.plot(times, mean)
        course.fill_between(times, mean - sd, mean + sd, alpha=0.2, linewidth=0)
        _note_bounds(course, law, name)
        course.set(xlabel="time", ylabel=name, xlim=(0, times[-1]))
    rows[0, 0].set_title("Mean ± standard deviation")
    rows[0, 1].set_title(f"Marginals at time {rounded_text(law.times[-1], 6)}")
    if names != law.names:
        figure.suptitle(f"The first {len(names)} of {len(law.names)} species and variables")


def _note_bounds(axes: Axes, law: Law, name: str) -> None:
    """Say how far the curves can be from the truth, or why they have a gap."""
    if name in law.withheld:
        note = fill(f"Withheld: {law.withheld[name]}.", 60)
    else:
        worst = max(law.mean_error[name].max(), law.sd_error[name].max())
        note = f"Both within {rounded_up(worst)}"
    axes.text(0.99, 0.97, note, transform=axes.transAxes, ha="right", va="top", size="x-small")


def _draw_marginal(axes: Axes, law: Law, name: str) -> None:
    defined = {value: float(p) for value, p in law.marginal(name).items() if value is not None}
    least = FAINT * max(defined.values(), default=0)
    shown = {value: chance for value, chance in defined.items() if chance >= least}
    origin, label = axis_origin(name, shown)
    values, chances = np.array([value - origin for value in shown], float), list(shown.values())
    # The points are not joined, since the values between them have no probability.
    axes.vlines(values, 0, chances, alpha=0.4, snap=False)
    if len(shown) <= MAX_MARKERS:
        axes.plot(values, chances, "o", markersize=3)
    axes.set(xlabel=label, ylabel="probability", ylim=(0, None))
    if name in law.model.names:
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
