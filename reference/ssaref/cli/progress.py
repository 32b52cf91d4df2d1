"""A progress bar on standard error, shown only on a terminal and after a short delay."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

DELAY_SECONDS = 0.5

# Called with the share of the work that is done, from 0 to 1, and a few words to show beside it.
Advance = Callable[[float, str], None]


@contextmanager
def progress_bar(enabled: bool = True) -> Iterator[Advance]:
    """Yield the function that moves the bar. The bar is erased at the end."""
    due = time.monotonic() + DELAY_SECONDS
    visible = enabled and sys.stderr.isatty()
    with ExitStack() as stack:
        move: Advance | None = None

        def advance(share: float, words: str) -> None:
            nonlocal move
            if visible and time.monotonic() >= due:
                move = move or stack.enter_context(_drawn_bar())
                move(share, words)

        yield advance
        visible = False  # A late call must not draw the bar again.


@contextmanager
def _drawn_bar() -> Iterator[Advance]:
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task("", total=1)
        yield lambda share, words: bar.update(task, completed=share, description=words)
