"""Trying a template's program on a plain model, to learn its habits or say why it cannot work."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from ssaref.adapters.parallel import run_seed
from ssaref.adapters.template.calls import Calls
from ssaref.adapters.template.command import Template
from ssaref.adapters.template.reading import RunReader
from ssaref.array_types import Floats
from ssaref.core.errors import InputError, SsarefError
from ssaref.formats.models.loading import loads
from ssaref.formats.tables.rows import Rows
from ssaref.protocol.export import model_message
from ssaref.protocol.messages import SamplesRequest, UnsupportedError
from ssaref.protocol.serving import ReportedError

# One failure may be a fault for the check to find, so there are models of several kinds. Each has
# so many events that two independent runs are all but never alike.
_REACTIONS: list[dict[str, float]] = [
    {"B -> A": 0.1, "A ->": 0.2},
    {"-> B": 20, "-> A": 30},
    {"B + A -> 2 A": 0.0005, "A -> B": 0.1},
]
_TIMES = [float(time) for time in range(11)]  # Some programs take only whole numbers.
_RUNS = 2


class Habits(NamedTuple):
    place: str  # where a call leaves its table
    reader: RunReader  # for the plain model
    shares_files: bool  # Then two calls at once could spoil each other's work.


@contextmanager
def prepared(template: Template, request: SamplesRequest) -> Iterator[Calls]:
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        yield Calls(template, request, Path(folder))


def learn_habits(template: Template) -> Habits:
    """Raises InputError with the first model's trouble if no model gives a readable table."""
    troubles = []
    for reactions in _REACTIONS:
        channels = (f'{{reaction = "{r}", constant = {c}}}' for r, c in reactions.items())
        model = loads(f"species = {{B = 300, A = 200}}\nchannels = [{', '.join(channels)}]")
        request = SamplesRequest(model_message(model), _TIMES, _RUNS, 1)
        with prepared(template, request) as calls:
            try:
                return _habits(calls)
            except (SsarefError, ReportedError, UnsupportedError) as error:
                declined = "it declined a plain model: " * isinstance(error, UnsupportedError)
                troubles.append(declined + calls.without_paths(str(error)))
    raise InputError(troubles[0])


def _habits(calls: Calls) -> Habits:
    template = calls.template
    numbers = range(_RUNS if template.starts_for_each_run else 1)
    before = _state_of(os.curdir, calls.model_folder)
    for number in numbers:
        calls.call(number, run_seed(1, number))
    shares_files = calls.is_table_shared or before != _state_of(os.curdir, calls.model_folder)

    readable, errors = {}, []
    for place in calls.places(0):
        try:
            readable[place] = _read(calls, [calls.files(number, place) for number in numbers])
        except InputError as error:
            errors.append(error)
    if not readable:
        raise errors[0] if errors else _no_table(calls)
    (place, (reader, samples)), *others = readable.items()
    for other, (_, different) in others:
        if not _are_alike(samples, different):
            both = " and ".join(calls.files(0, each)[0] for each in (place, other))
            raise InputError(f"it wrote the different tables {both}; name one with --table")
    is_unseeded = template.starts_for_each_run and "seed" not in template.used
    if is_unseeded and len(samples[0]) > 2 and _are_alike(samples[:1], samples[1:]):
        raise InputError(
            "two calls gave the same run, as a fixed seed or one from the clock does; add {seed}"
        )
    return Habits(place, reader, shares_files)


def _read(calls: Calls, files: list[list[str]]) -> tuple[RunReader, list[Floats]]:
    """A reader that fits the tables, and their runs."""
    template, every = calls.template, [name for names in files for name in names]
    if not all(files):
        raise _no_table(calls)
    reader, rows = _first_reading(RunReader(template, calls.model, np.array(_TIMES)), every)
    if not len(rows):
        raise _no_table(calls)
    one, other = (Rows(half) for half in np.array_split(rows.matrix, _RUNS))
    has_start = not rows.time.all()
    if template.logs_events:
        # Two runs with the same times, but other states, are on a grid of the program's own.
        if np.array_equal(one.time, other.time) and not np.array_equal(one.state, other.state):
            raise InputError("its table is no log of events; add {points}, {intervals} or {step}")
        has_start = has_start and tuple(rows.state[0]) == calls.model.initial
    reader = replace(reader, has_start=has_start)
    try:
        return reader, reader.samples(files, _RUNS // len(files))
    except UnsupportedError:  # Rounded times may fall on this grid, and on few others.
        return reader, [one.state, other.state]
    except InputError as error:
        grid = "; it was asked for 11 points, 10 intervals and step 1" * (not template.logs_events)
        raise InputError(f"{error}{grid}") from None


def _first_reading(reader: RunReader, files: list[str]) -> tuple[RunReader, Rows]:
    """Read the tables with a time column or, failing that, without one."""
    try:
        return reader, reader.rows(files)
    except InputError as error:
        if not reader.template.logs_events:
            with suppress(InputError):
                timeless = replace(reader, has_times=False)
                return timeless, timeless.rows(files)
        advice = "; if it has no header, use --columns" * ("no header" in str(error))
        # The flag --times is audit's alone.
        raise InputError(f"{error}{advice}".replace(" (or give --times)", "")) from None


def _no_table(calls: Calls) -> InputError:
    template, words = calls.template, calls.last_words(0)
    place = template.table or ("{out}" if "out" in template.used else "standard output")
    advice = "if it writes another file, name that with --table"
    return InputError(
        f"it wrote no rows to {place}; {advice}" + f". It said: {words}" * bool(words)
    )


def _are_alike(runs: list[Floats], others: list[Floats]) -> bool:
    return len(runs) == len(others) and all(map(np.array_equal, runs, others))


def _state_of(*folders: str | Path) -> list[object]:
    """It changes when a file in one of the folders is made, removed or written."""
    state: list[object] = []
    for folder in folders:
        with suppress(OSError):  # A file may go while the folder is read.
            state.append(os.stat(folder).st_mtime_ns)
            state += (entry.stat(follow_symlinks=False).st_mtime_ns for entry in os.scandir(folder))
    return state
