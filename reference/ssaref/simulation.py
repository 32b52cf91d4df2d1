"""One exact path from a user's arguments: `ssaref.simulate` and `ssaref.trace`."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

from ssaref import draws as sources
from ssaref.arguments import Number, event_budget, exact_number, positive_number, stream_index
from ssaref.direct import direct_method
from ssaref.errors import InputError, located
from ssaref.formats.files import FilePath
from ssaref.formats.models import ModelSource, as_model
from ssaref.path import Path, Step, Trial, collect
from ssaref.sequential import sequential_method

Draws = FilePath | Iterable[tuple[Number, Number]]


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
) -> Path:
    """One exact path, from a `seed` and `run` or from given `draws`."""
    model = as_model(model)
    steps = trace(
        model, horizon, seed=seed, run=run, draws=draws, budget=budget, method=method, dt=dt
    )
    return collect(model, positive_number("horizon", horizon), steps)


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
) -> Iterator[Step] | Iterator[Trial]:
    """The steps of `simulate`, one at a time, each with its rates, draws and outcome."""
    model, end, budget = as_model(model), positive_number("horizon", horizon), event_budget(budget)
    if (seed is None) == (draws is None):
        raise InputError("give either a seed or draws, and not both")
    if method not in ("direct", "sequential"):
        raise InputError(f"the method is 'direct' or 'sequential', not {method!r}")
    if (dt is None) != (method == "direct"):
        raise InputError("dt is needed by the sequential method, and by no other")
    pairs: Iterator[Any]
    if draws is not None:
        pairs = _given(draws, method)
    else:
        assert seed is not None
        stream = sources.seeded if method == "direct" else sources.seeded_pairs
        pairs = stream(stream_index("seed", seed), stream_index("run", run))
    if dt is None:
        return direct_method(model, pairs, end, budget)
    return sequential_method(model, pairs, end, positive_number("dt", dt), budget)


def _given(draws: Draws, method: str) -> Iterator[Any]:
    if isinstance(draws, str | os.PathLike):
        from ssaref.formats.draw_files import read_draws

        return sources.given(read_draws(draws, method), os.fspath(draws))
    check = sources.from_exponential if method == "direct" else sources.for_trial
    pairs = []
    for number, (first, second) in enumerate(draws, start=1):
        with located(f"draw {number}"):
            pairs.append(check(exact_number("first", first), exact_number("second", second)))
    return sources.given(pairs)
