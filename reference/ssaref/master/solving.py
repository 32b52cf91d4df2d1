"""The solver's entry points: `ssaref.law`, `solve` and `transitions`."""

import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from ssaref import arguments
from ssaref.analysis.domains.doubles import finite_double
from ssaref.analysis.work import WorkMeter
from ssaref.arguments import Number, positive_number, whole_number
from ssaref.array_types import Integers
from ssaref.core.errors import InputError, LimitError
from ssaref.core.model import Model
from ssaref.formats.models.loading import ModelSource, Settings, as_model
from ssaref.formats.wording import unknown
from ssaref.master.digits import ToDigits
from ssaref.master.distributions import Law, Segment, Transitions, merge_segments
from ssaref.master.limits import MAX_COUNT, MAX_WORK, TooLargeError, one_thread, require_memory
from ssaref.master.moments import find_moments
from ssaref.master.projections import distinct_states
from ssaref.master.stepping import Stepper

TOLERANCE = 1e-9
MIN_TOLERANCE, MAX_TOLERANCE = Fraction(1, 10**13), Fraction(1, 1000)
GROUP_STARTS = 128
MOMENT_TOLERANCE = 1000  # Moments are refined to this many times the tolerance of the law.
# Refining them may take this many times the work of the law, or this share of the limit.
REFINEMENT_FACTOR, REFINEMENT_SHARE = 30, 0.1

# Every count in order, or some of them by name.
Start = Sequence[int] | Mapping[str, int]
Progress = Callable[[float, str], None]  # Gets the share of the time solved, and a note.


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
    set: Settings = None,
) -> Law:
    """The state's distribution at equally spaced times from 0 to the horizon. [implements LAW-4]

    Its error is at most `tolerance`, by default 1e-9. With `digits` it is at most 10^−digits, and
    the results are mpmath numbers. `initial` gives the law from another state than the model's own.
    """
    model, times = as_model(model, set), arguments.time_grid(horizon, points)
    if digits is None:
        wanted = TOLERANCE if tolerance is None else tolerance
        return solve(
            model, times, initial=initial, tolerance=wanted, max_work=max_work, progress=progress
        )
    if tolerance is not None:
        raise InputError("give either a tolerance or digits, and not both")
    digits, meter = whole_number("digits", digits, 1, arguments.MAX_DIGITS), _meter(max_work)
    start = _start_states(model, [initial])
    segments = _to_digits(model, start, times, digits, meter)
    refine = partial(_more_digits, model, start, times, _spare_work(meter))
    aim = Fraction(1, 10**digits)
    moments = partial(find_moments, model, start[0], times, segments, aim, refine)
    return Law(model, times, segments, moments, digits)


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
    exact = [arguments.exact_number("a time", time) for time in _listed("the times", times)]
    if not exact or exact[0] < 0 or any(a >= b for a, b in pairwise(exact)):
        raise InputError("the times must be one or more increasing numbers, none below 0")
    start, meter, bound = _start_states(model, [initial]), _meter(max_work), _tolerance(tolerance)
    segments = _segments(model, [start], exact, bound, meter, progress)
    refine = partial(_less_leak, model, start, exact, bound, _spare_work(meter))
    aim = Fraction(MOMENT_TOLERANCE * bound)
    moments = partial(find_moments, model, start[0], exact, segments, aim, refine)
    return Law(model, exact, segments, moments)


def transitions(
    model: ModelSource,
    starts: Iterable[Start] | Integers,
    duration: Number,
    *,
    tolerance: Number = TOLERANCE,
    max_work: Number | None = None,
) -> Transitions:
    """The law after a duration, from each of many states at once. Each starts a run at time 0."""
    model, meter = as_model(model), _meter(max_work)
    times = [positive_number("duration", duration)]
    with _refusing(model):
        distinct, places = distinct_states(
            _start_states(model, _listed("the start states", starts))
        )
    # Nearby starts are solved together, since a group needs every state that any member needs.
    groups = np.array_split(distinct, -(-len(distinct) // GROUP_STARTS))
    segments = _segments(model, groups, times, _tolerance(tolerance), meter, None)
    with _refusing(model):
        states, table = merge_segments(segments, [segment.laws[0].T for segment in segments])
        require_memory(8 * (len(places) + len(table)) * len(states), "every start by every state")
    errors = np.concatenate([segment.errors[0] for segment in segments])
    return Transitions(states, table[places], errors[places])


@contextmanager
def _refusing(model: Model, stepper: Stepper | None = None) -> Iterator[None]:
    """Say in a refusal which model it is about, and how far the solution got."""
    try:
        yield
    except MemoryError:
        raise LimitError(f"{model.source}: the machine ran out of memory for the law") from None
    except TooLargeError as error:
        where = f"; {text}" if stepper and (text := stepper.progress_text()) else ""
        advice = f". {error.advice}" if error.advice else ""
        raise LimitError(f"{model.source}: {error}{where}{advice}") from None


def _meter(max_work: Number | None) -> WorkMeter:
    limit = MAX_WORK if max_work is None else finite_double(positive_number("max_work", max_work))
    return WorkMeter(limit)


def _spare_work(meter: WorkMeter) -> WorkMeter:
    """The work that may go on refining the moments of a law that has been solved."""
    wanted = max(REFINEMENT_FACTOR * meter.spent, REFINEMENT_SHARE * meter.limit)
    return WorkMeter(min(wanted, meter.limit - meter.spent))


def _tolerance(tolerance: Number) -> float:
    bound = positive_number("tolerance", tolerance)
    if bound < MIN_TOLERANCE:
        raise InputError(
            f"the tolerance must be at least 1e-13, not {float(bound):g}; ask for digits instead"
        )
    return float(min(bound, MAX_TOLERANCE))


def _listed(what: str, values: Iterable[Any]) -> list[Any]:
    """Text, a set and a mapping can be iterated too, but not as the caller meant."""
    if isinstance(values, str | bytes | Set | Mapping) or not np.iterable(values):
        raise InputError(f"{what} must be a list, not {reprlib.repr(values)}")
    return values.tolist() if isinstance(values, np.ndarray) and values.ndim == 1 else list(values)


def _start_states(model: Model, starts: Sequence[Start | None]) -> Integers:
    require_memory(64 * len(starts) * len(model.species), f"{len(starts):,} start states")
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
            if type(count) is int and abs(count) < MAX_COUNT and species.allows(count):
                continue
            what = f"{model.source}: the initial count of {species.name}"
            if isinstance(count, int | np.integer) and abs(int(count)) >= MAX_COUNT:
                raise LimitError(f"{what} is past 2^62, which is the limit for a law")
            if not species.allows(whole_number(what, count, -MAX_COUNT)):
                raise InputError(f"{what}, {count}, is outside its bounds {species.bounds_text()}")
        rows.append(start)
    if not rows:
        raise InputError("there are no start states")
    return np.array(rows, dtype=np.int64)


def _segments(
    model: Model,
    groups: Sequence[Integers],
    times: Sequence[Fraction],
    tolerance: float,
    meter: WorkMeter,
    progress: Progress | None,
) -> list[Segment]:
    """The solution from each group of start states in turn."""
    segments, size = [], 0
    for starts in groups:
        stepper = Stepper(starts, times[-1], meter, tolerance)
        with _refusing(model, stepper), one_thread():
            for segment in stepper.through(model, times):
                if len(segment.laws):
                    stepper.require_tolerance(segment.errors)  # With any sums over regimes.
                    segments.append(segment)
                    size += segment.laws.nbytes + segment.states.nbytes
                    require_memory(size, "the laws asked for")
                if progress and times[-1]:
                    progress(float(stepper.time / times[-1]), f"{len(segment.states):,} states")
    return segments


def _less_leak(
    model: Model,
    start: Integers,
    times: Sequence[Fraction],
    tolerance: float,
    meter: WorkMeter,
    leak: float,
) -> Iterator[Segment]:
    with one_thread():
        yield from Stepper(start, times[-1], meter, tolerance, leak).through(model, times)


def _to_digits(
    model: Model, start: Integers, times: Sequence[Fraction], digits: int, meter: WorkMeter
) -> list[Segment]:
    with _refusing(model), one_thread():
        segments = ToDigits(start, times[-1], meter, digits).through(model, times)
        return [segment for segment in segments if len(segment.laws)]


def _more_digits(
    model: Model, start: Integers, times: Sequence[Fraction], meter: WorkMeter, leak: Any
) -> list[Segment]:
    return _to_digits(model, start, times, 1 - int(leak.context.log10(leak)), meter)
