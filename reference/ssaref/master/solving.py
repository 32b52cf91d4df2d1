"""The ways in to the solver: `ssaref.law`, `solve` and `transitions`."""

import itertools
import operator
import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager, suppress
from fractions import Fraction
from typing import Any

import numpy as np

from ssaref.arguments import (
    MAX_DIGITS,
    Number,
    exact_number,
    positive_number,
    time_grid,
    whole_number,
)
from ssaref.array_types import Integers
from ssaref.core.errors import InputError, LimitError
from ssaref.core.model import Model
from ssaref.formats.models.loading import ModelSource, as_model
from ssaref.formats.wording import unknown
from ssaref.master.distributions import Law, Transitions, merged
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
from ssaref.master.regions import Region, distinct_states, first_region
from ssaref.master.stepping import Piece, Stepper

TOLERANCE = 1e-9
LEAST_TOLERANCE, GREATEST_TOLERANCE = Fraction(1, 10**13), Fraction(1, 1000)
SURVEY_STATES, SURVEY_ROUNDS = 1000, 40
GROUP_STARTS = 128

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
    """The distribution of the state at equally spaced times from 0 to the horizon.
    [implements LAW-4]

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
    with _refusing(model), one_thread():
        return Law(model, times, [precise_piece(region, start, times, digits, meter)], digits)


def solve(
    model: ModelSource,
    times: Iterable[Number],
    *,
    initial: Start | None = None,
    tolerance: Number = TOLERANCE,
    max_work: Number | None = None,
    progress: Progress | None = None,
) -> Law:
    """The law at any increasing times from 0 on. A job past `max_work` is refused early."""
    model = as_model(model)
    exact = [exact_number("a time", time) for time in _listed("the times", times)]
    if not exact or exact[0] < 0 or any(itertools.starmap(operator.ge, itertools.pairwise(exact))):
        raise InputError("the times must be one or more increasing numbers, none below 0")
    starts = _start_states(model, [initial])
    return Law(model, exact, _pieces(model, [starts], exact, tolerance, _meter(max_work), progress))


def transitions(
    model: ModelSource,
    starts: Iterable[Start] | Integers,
    duration: Number,
    *,
    tolerance: Number = TOLERANCE,
    max_work: Number | None = None,
) -> Transitions:
    """The law after a duration, from each of many states at once."""
    model, meter = as_model(model), _meter(max_work)
    times = [positive_number("duration", duration)]
    distinct, places = distinct_states(_start_states(model, _listed("the start states", starts)))
    # Neighbours go together, since a group needs every state that any of its members does.
    groups = np.array_split(distinct, -(-len(distinct) // GROUP_STARTS))
    pieces = _pieces(model, groups, times, tolerance, meter, None)
    with _refusing(model):
        states, table = merged(pieces, [piece.laws[0].T for piece in pieces])
        require_memory(8 * len(places) * len(states), "every start by every state")
    errors = np.concatenate([piece.errors[0] for piece in pieces])
    return Transitions(states, table[places], errors[places])


@contextmanager
def _refusing(model: Model, stepper: Stepper | None = None) -> Iterator[None]:
    """Say in a refusal which model it is about, and how far the solution got."""
    try:
        yield
    except TooLargeError as error:
        where = f"; {stepper.progress_text()}" if stepper else ""
        advice = f". {error.advice}" if error.advice else ""
        raise LimitError(f"{model.source}: {error}{where}{advice}") from None


def _meter(max_work: Number | None) -> Meter:
    return Meter(MAX_WORK if max_work is None else rough(positive_number("max_work", max_work)))


def _listed(what: str, values: Iterable[Any]) -> list[Any]:
    """Text, a set and a mapping can be iterated too, but not as the caller meant."""
    if isinstance(values, str | bytes | Set | Mapping) or not np.iterable(values):
        raise InputError(f"{what} must be a list, not {reprlib.repr(values)}")
    return list(values)


def _start_states(model: Model, starts: Iterable[Start | None]) -> Integers:
    rows = []
    for start in starts:
        if start is None or isinstance(start, Mapping):
            for name in start or ():
                if name not in model.names:
                    raise unknown("species", name, model.names)
            start = [(start or {}).get(species.name, species.initial) for species in model.species]
        start = _listed("the counts of a state", start)
        if len(start) != len(model.species):
            raise InputError(
                f"a state needs a count for each of the {len(model.species)} species, "
                f"and this has {len(start)}"
            )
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
    """Check the states nearest the start, and begin with all of them if they are few.
    [implements CME-7]"""
    region = first_region(model, starts)
    with suppress(LimitError):  # It comes again if the law gets as far as that state.
        near = survey(region, SURVEY_STATES, meter, SURVEY_ROUNDS)
        quick = len(near) <= 64 or near.top_rate * rough(horizon) < 2000
        if quick and not len(near.exits.sources):
            return near
    return region


def _pieces(
    model: Model,
    groups: Sequence[Integers],
    times: Sequence[Fraction],
    tolerance: Number,
    meter: Meter,
    progress: Progress | None,
) -> list[Piece]:
    """The solution from each group of start states in turn."""
    bound = positive_number("tolerance", tolerance)
    if bound < LEAST_TOLERANCE:
        raise InputError(
            f"the tolerance must be at least 1e-13, not {float(bound):g}; ask for digits instead"
        )
    pieces, size = [], 0
    for starts in groups:
        region = _opening(model, starts, times[-1], meter)
        stepper = Stepper(region, starts, times, float(min(bound, GREATEST_TOLERANCE)), meter)
        with _refusing(model, stepper), one_thread():
            for piece in stepper.pieces():
                if len(piece.laws):
                    pieces.append(piece)
                    size += piece.laws.nbytes + piece.states.nbytes
                    require_memory(size, "the laws asked for")
                if progress and times[-1]:
                    progress(float(stepper.time / times[-1]), f"{len(piece.states):,} states")
    return pieces
