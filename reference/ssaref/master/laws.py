"""The ways in to the solver: `ssaref.law`, `solve` and `transitions`."""

import itertools
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction

import numpy as np

from ssaref.arguments import (
    MAX_DIGITS,
    Number,
    exact_number,
    positive_number,
    time_grid,
    whole_number,
)
from ssaref.errors import InputError, LimitError, located
from ssaref.exact.rationals import brief_text
from ssaref.floating.estimates import Integers
from ssaref.formats.formulas import unknown
from ssaref.formats.models import ModelSource, as_model
from ssaref.master.growth import survey
from ssaref.master.limits import (
    MAX_COUNT,
    MAX_WORK,
    Meter,
    TooLargeError,
    one_thread,
    require_memory,
    rough,
)
from ssaref.master.precise import precise_piece
from ssaref.master.regions import Region, first_region
from ssaref.master.results import Law, Transitions
from ssaref.master.stepping import Piece, Stepper
from ssaref.model import Model

TOLERANCE = 1e-9
LEAST_TOLERANCE, GREATEST_TOLERANCE = Fraction(1, 10**13), Fraction(1, 1000)
SURVEY_STATES, SURVEY_ROUNDS = 1000, 40

# Every count in order, or some of them by name.
Start = Sequence[int] | Mapping[str, int]
Progress = Callable[[float, str], None]


def law(
    model: ModelSource,
    horizon: Number,
    points: int = 2,
    *,
    initial: Start | None = None,
    tolerance: Number | None = None,
    digits: int | None = None,
    max_work: Number | None = None,
    progress: Progress | None = None,
) -> Law:
    """The distribution of the state at equally spaced times from 0 to the horizon. [LAW-4]

    Its error is at most `tolerance`, by default 1e-9. With `digits` it is at most 10^−digits, and
    the results are mpmath numbers. `initial` gives the law from another state than the model's own.
    """
    model, times = as_model(model), time_grid(horizon, points)
    if digits is None:
        wanted = TOLERANCE if tolerance is None else tolerance
        return solve(
            model, times, initial=initial, tolerance=wanted, max_work=max_work, progress=progress
        )
    if tolerance is not None:
        raise InputError("give either a tolerance or digits, and not both")
    digits, meter = whole_number("digits", digits, 1, MAX_DIGITS), _meter(max_work)
    start = _start_states(model, [initial])
    region = _opening(model, start, times[-1], meter)
    try:
        with one_thread():
            return Law(model, times, [precise_piece(region, start, times, digits, meter)], digits)
    except TooLargeError as error:
        raise LimitError(f"{model.source}: {error}") from None


def solve(
    model: Model,
    times: Iterable[Number],
    *,
    initial: Start | None = None,
    tolerance: Number = TOLERANCE,
    max_work: Number | None = None,
    progress: Progress | None = None,
) -> Law:
    """The law at any increasing times from 0 on. A job past `max_work` is refused early."""
    exact = [exact_number("a time", time) for time in times]
    if not exact or exact[0] < 0 or any(itertools.starmap(operator.ge, itertools.pairwise(exact))):
        raise InputError("the times must be one or more increasing numbers, none below 0")
    starts = _start_states(model, [initial])
    return Law(model, exact, _pieces(model, starts, exact, tolerance, max_work, progress))


def transitions(
    model: Model,
    starts: Iterable[Start] | Integers,
    duration: Number,
    *,
    tolerance: Number = TOLERANCE,
    max_work: Number | None = None,
) -> Transitions:
    """The law after a duration, from each of many states at once."""
    times = [positive_number("duration", duration)]
    (piece,) = _pieces(model, _start_states(model, starts), times, tolerance, max_work, None)
    return Transitions(piece.states, np.ascontiguousarray(piece.laws[0].T), piece.errors[0])


def _meter(max_work: Number | None) -> Meter:
    return Meter(MAX_WORK if max_work is None else rough(positive_number("max_work", max_work)))


def _start_states(model: Model, starts: Iterable[Start | None] | Integers) -> Integers:
    rows = []
    for start in starts:
        if start is None or isinstance(start, Mapping):
            for name in start or ():
                if name not in model.names:
                    raise unknown("species", name, model.names)
            start = [(start or {}).get(species.name, species.initial) for species in model.species]
        if len(start) != len(model.species):
            raise InputError(f"a state has {len(model.species)} counts, not {len(start)}")
        for species, count in zip(model.species, start, strict=True):
            what = f"{model.source}: the initial count of {species.name}"
            if isinstance(count, int | np.integer) and abs(int(count)) >= MAX_COUNT:
                raise LimitError(f"{what} is past 2^62, which is the limit for a law")
            if not species.allows(whole_number(what, count, -MAX_COUNT)):
                raise InputError(f"{what}, {count}, is outside its bounds {species.bounds_text()}")
        rows.append(start)
    if not rows:
        raise InputError("there are no start states")
    return np.array(rows, dtype=np.int64)


def _opening(model: Model, starts: Integers, horizon: Fraction, meter: Meter) -> Region:
    """Check the states nearest the start, and begin with all of them if they are few. [CME-7]"""
    region = first_region(model, starts)
    with suppress(LimitError):  # It comes again if the law gets as far as that state.
        near = survey(region, SURVEY_STATES, meter, SURVEY_ROUNDS)
        quick = len(near) <= 64 or near.top_rate * rough(horizon) < 2000
        if quick and not len(near.exits.sources):
            return near
    return region


def _pieces(
    model: Model,
    starts: Integers,
    times: Sequence[Fraction],
    tolerance: Number,
    max_work: Number | None,
    progress: Progress | None,
) -> list[Piece]:
    bound, meter = positive_number("tolerance", tolerance), _meter(max_work)
    if bound < LEAST_TOLERANCE:
        raise InputError(
            f"the tolerance must be at least 1e-13, not {brief_text(bound)}; ask for digits instead"
        )
    region = _opening(model, starts, times[-1], meter)
    with located(model.source):
        require_memory(8 * len(region) * len(starts), f"{len(starts):,} start states")
    stepper = Stepper(region, starts, times, float(min(bound, GREATEST_TOLERANCE)), meter)
    pieces, size = [], 0
    try:
        with one_thread():
            for piece in stepper.pieces():
                if len(piece.laws):
                    pieces.append(piece)
                    size += piece.laws.nbytes + piece.states.nbytes
                    require_memory(size, f"the laws at {len(times):,} times")
                if progress and times[-1]:
                    progress(float(stepper.time / times[-1]), f"{len(piece.states):,} states")
    except TooLargeError as error:
        raise LimitError(f"{model.source}: {error}; {stepper.progress_text()}") from None
    return pieces
