"""A progress bar on standard error, shown only on a terminal and after a short delay."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

DELAY_SECONDS = 0.5
LOG_SECONDS = 5

# Called with the share of the work that is done, from 0 to 1, and a few words to show beside it.
Advance = Callable[[float, str], None]


@contextmanager
def progress_bar(enabled: bool = True, is_logged: bool = False) -> Iterator[Advance]:
    """Yield the function that moves the bar. The bar is erased at the end.

    With `is_logged`, where there is no terminal, a plain line is printed now and then instead.
    """
    start = time.monotonic()
    due, next_line = start + DELAY_SECONDS, start + LOG_SECONDS
    visible = enabled and sys.stderr.isatty()
    with ExitStack() as stack:
        move: Advance | None = None

        def advance(share: float, words: str) -> None:
            nonlocal move, next_line
            if visible and time.monotonic() >= due:
                move = move or stack.enter_context(_drawn_bar())
                move(share, words)
            elif is_logged and not visible and (now := time.monotonic()) >= next_line:
                print(f"[{now - start:.0f} s, {share:.0%}] {words}", file=sys.stderr, flush=True)
                next_line = now + max(LOG_SECONDS, (now - start) / 20)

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
