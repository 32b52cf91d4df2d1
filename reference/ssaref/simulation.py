"""One exact path from a user's arguments: `ssaref.simulate` and `ssaref.trace`."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sized
from itertools import chain, zip_longest
from typing import Any

from ssaref.arguments import Number, event_budget, exact_number, positive_number, stream_index
from ssaref.core import draws as sources
from ssaref.core.errors import InputError, LimitError, located
from ssaref.core.interventions import exact_method
from ssaref.core.path import Event, Execution, Path, Step, Trial, collect
from ssaref.core.sequential import sequential_method
from ssaref.formats.files import FilePath
from ssaref.formats.models.loading import ModelSource, Settings, as_model

Draws = FilePath | Iterable[tuple[Number, Number]] | Mapping[str, Iterable[Number]]

# What `simulate` holds of a path that has no budget. Each is under 1 GB.
MAX_HELD_EVENTS = 10**6
MAX_HELD_COUNTS = 10**8


def simulate(
    model: ModelSource,
    horizon: Number,
    *,
    seed: int | None = None,
    run: int = 0,
    draws: Draws | None = None,
    budget: int | None = None,
    method: str = "direct",
    dt: Number | None = None,
    set: Settings = None,
) -> Path:
    """One exact path, from a `seed` and `run` or from given `draws`.

    The draws are a file, (E, U) pairs, or columns such as `{"V": [...], "U": [...]}`.

    >>> simulate("example:infection", horizon=2, draws=[("1/2", "1/4")], budget=1).events
    [Event(time=Time(0.27777777777777778), channel=1, state=(3, 2, 0))]
    """
    model = as_model(model, set)
    steps = trace(
        model, horizon, seed=seed, run=run, draws=draws, budget=budget, method=method, dt=dt
    )
    if budget is None:
        steps = _limited(steps, min(MAX_HELD_EVENTS, MAX_HELD_COUNTS // (len(model.species) or 1)))
    step = None if dt is None else positive_number("dt", dt)
    return collect(model, positive_number("horizon", horizon), steps, step)


def _limited(steps: Iterator[Step | Trial], most: int) -> Iterator[Step | Trial]:
    """The steps of a path that may have no more than so many events. [implements EXACT-5]"""
    events = 0
    for step in steps:
        events += isinstance(step.outcome, Event | Execution)
        if events > most:
            raise LimitError(
                f"the path passes the limit of {most:,} events in memory, at t = "
                f"{step.time.text(6)}. The model may explode. Give a budget, which replaces this "
                "limit, or loop over ssaref.trace"
            )
        yield step


def trace(
    model: ModelSource,
    horizon: Number,
    *,
    seed: int | None = None,
    run: int = 0,
    draws: Draws | None = None,
    budget: int | None = None,
    method: str = "direct",
    dt: Number | None = None,
    set: Settings = None,
) -> Iterator[Step | Trial]:
    """The steps of `simulate`, one at a time, each with its rates, draws and outcome."""
    model, end, budget = (
        as_model(model, set),
        positive_number("horizon", horizon),
        event_budget(budget),
    )
    if method not in sources.FORMS:
        raise InputError(f"the method is 'direct' or 'sequential', not {method!r}")
    if method == "sequential" and dt is None:
        raise InputError("dt is needed by the sequential method")
    if method == "direct" and dt is not None:
        raise InputError("dt goes with the method 'sequential'; the direct method has no step")
    pairs = _source(seed, run, draws, method)
    if dt is None:
        lots = sources.seeded_lots(int(seed or 0), int(run))
        return _started(exact_method(model, pairs, lots, end, budget))
    return _started(sequential_method(model, pairs, end, positive_number("dt", dt), budget))


def _started(steps: Iterator[Step | Trial]) -> Iterator[Step | Trial]:
    """Take the first step now, so that a model that cannot start is refused by the call itself."""
    return chain([next(steps)], steps)


def _source(seed: int | None, run: int, draws: Draws | None, method: str) -> Iterator[Any]:
    if seed is not None and draws is None:
        stream = sources.seeded if method == "direct" else sources.seeded_pairs
        return stream(stream_index("seed", seed), stream_index("run", run))
    if draws is None:
        raise InputError("give either a seed or draws; a seed is any whole number from 0")
    if seed is not None:
        raise InputError("give either a seed or draws, and not both")
    if run != 0:
        raise InputError("a run number picks one of a seed's streams, so it cannot go with draws")
    if isinstance(draws, str | os.PathLike):
        from ssaref.formats.tables.draw_files import read_draws

        return sources.given(read_draws(draws, method), os.fspath(draws))
    if not isinstance(draws, Iterable):
        raise InputError(f"draws must be a file, pairs or named columns, not {draws!r}")
    pairs = _checked(draws, method)
    # A collection is checked whole now. An iterator may never end, so it is checked as it is used.
    return sources.given(list(pairs) if isinstance(draws, Sized) else pairs)


def _checked(draws: Any, method: str) -> Iterator[Any]:
    forms = sources.FORMS[method]
    names = next(iter(forms))
    if hasattr(draws, "keys"):  # A dict or a data frame.
        from ssaref.formats.tables.draw_files import draw_columns

        titles = list(draws)
        names, columns = draw_columns(titles, method)
        draws = zip_longest(*(draws[titles[column]] for column in columns))
    for number, pair in enumerate(draws, start=1):
        with located(f"draw {number}"):
            if isinstance(pair, str) or not isinstance(pair, Collection) or len(pair) != 2:
                raise InputError(f"must be a pair ({', '.join(names)}), not {pair!r}")
            if any(cell is None for cell in pair):
                raise InputError(f"needs both {' and '.join(names)}")
            checked = forms[names](*map(exact_number, names, pair))
        yield checked
