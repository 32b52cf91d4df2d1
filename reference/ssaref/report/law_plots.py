"""A law as a figure: means and deviations through time, and the marginals at the end."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ssaref.exact.rationals import rounded_text
from ssaref.master import Law

MAX_NAMES = 10  # As many as there are colours.
FAINT = 1e-4  # Tails under this share of the peak are not drawn.


def draw_law(figure: Figure, law: Law) -> None:
    course, final = figure.subplots(1, 2)
    times = [float(rounded_text(time)) for time in law.times]
    names, lines = law.names[:MAX_NAMES], []
    for number, name in enumerate(names):
        colour = f"C{number}"
        mean, sd = law.mean[name].astype(float), law.sd[name].astype(float)
        lines += course.plot(times, mean, color=colour)
        course.fill_between(times, mean - sd, mean + sd, color=colour, alpha=0.2, linewidth=0)
        pairs = [
            (float(rounded_text(value)), float(chance))
            for value, chance in law.marginal(name).items()
            if value is not None
        ]
        values, chances = np.array(pairs).reshape(-1, 2).T
        shown = chances >= FAINT * chances.max(initial=0)
        marker = "o" if shown.sum() <= 60 else ""
        final.plot(values[shown], chances[shown], color=colour, marker=marker, markersize=3)
    course.set(xlabel="time", ylabel="count", title="Mean ± standard deviation")
    final.set(xlabel="count", ylabel="probability", ylim=(0, None))
    final.set_title(f"Marginals at time {rounded_text(law.times[-1], 6)}")
    final.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    title = f"first {len(names)} of {len(law.names)}" if names != law.names else None
    figure.legend(lines, names, loc="outside right upper", title=title)
