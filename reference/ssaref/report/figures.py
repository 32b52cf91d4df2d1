"""What every plot shares: its style, and how it reaches a file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from ssaref.core.errors import InputError
from ssaref.formats.files import FilePath, replacing

FORMATS = ("png", "svg", "pdf")


@contextmanager
def styled_figure(width: float = 7.0, height: float = 4.2) -> Iterator[Figure]:
    """A figure that needs no display, on which a `$` in a user's name is not mathematics."""
    with rc_context(
        {
            "text.parse_math": False,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "legend.frameon": False,
        }
    ):
        yield Figure(figsize=(width, height), dpi=140, layout="constrained")


@contextmanager
def figure_file(path: FilePath, width: float = 7.0, height: float = 4.2) -> Iterator[Figure]:
    """A figure that is saved when the block succeeds. Enter it before any long work."""
    kind = Path(path).suffix.lower().lstrip(".")
    if kind not in FORMATS:
        raise InputError(f"{path}: a plot's name must end in .png, .svg or .pdf")
    with replacing(path) as scratch, styled_figure(width, height) as figure:
        yield figure
        figure.savefig(scratch, format=kind)
