"""What every plot shares: its style, its file, and the scaling of exact numbers to doubles."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ssaref.core.errors import InputError, LimitError
from ssaref.core.exact.rationals import Rational, brief_text
from ssaref.formats.files import replacing

LARGEST = 10**300
NARROW = 10**9  # Values larger than this many times their range are drawn from a shifted origin.


@contextmanager
def figure_file(
    path: Path | None, width: float = 7.0, instead: Callable[[], Path | None] = lambda: None
) -> Iterator[Any]:
    """A Matplotlib figure that is saved if the block succeeds, or None if there is no path.

    Enter it before any long work, so that a bad path is refused at once.
    """
    if path is None:
        yield None
        return
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    kind = path.suffix.lower().lstrip(".")
    if kind not in ("png", "svg", "pdf"):
        raise InputError(f"{path}: a plot's name must end in .png, .svg or .pdf")
    # With parse_math, a $ in a user's name would start a formula.
    switches: Any = ("text.parse_math", "axes.spines.top", "axes.spines.right", "legend.frameon")
    with replacing(path, instead) as scratch, rc_context(dict.fromkeys(switches, False)):
        figure = Figure(figsize=(width, 4.2), dpi=140, layout="constrained")
        yield figure
        figure.savefig(scratch, format=kind)


def axis_origin(name: str, values: Iterable[Rational]) -> tuple[int, str]:
    """What to subtract from the values so that doubles keep their spread, and the axis's label."""
    ordered = sorted(values) or [0]
    low, high = ordered[0], ordered[-1]
    if low < -LARGEST or high > LARGEST:
        raise LimitError(f"the values of {name} are too large to plot")
    if abs(int(low)) <= NARROW * (int(high - low) + 1):
        return 0, name
    return int(low), f"{name} {'−' if low > 0 else '+'}\n{brief_text(abs(int(low)))}"
