"""Finding the smallest model that still shows a fault, and the size at which the fault begins.

This comes after the verdict and cannot change it.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from math import inf
from typing import Any

from ssaref.conformance.attempts import Attempt
from ssaref.conformance.explain import dimensions as sizes
from ssaref.conformance.explain import simplifications as moves
from ssaref.conformance.explain.dimensions import Dimension
from ssaref.conformance.explain.simplifications import Specimen
from ssaref.conformance.explain.trials import Trials
from ssaref.conformance.explain.triggers import visits
from ssaref.conformance.results import Boundary
from ssaref.conformance.transport.failures import NonsenseError
from ssaref.core.exact.rationals import rounded_text
from ssaref.core.model import Model

_ROUNDS = 4
# Limits on how many times more work a fault may need after a change: for one that is only meant to
# strengthen it, and for one that is only meant to make it plainer.
_STRONGER, _NO_FAINTER = 0.6, 3
_FROZEN_STATES = 8
_EDGE_POWER = 8  # times a trial's work, to confirm the pass beside a boundary
UNREPEATED = "it did not repeat alone"


@dataclass
class Shrunk:
    attempt: Attempt  # on the smallest case
    obstacle: str  # why it may not be the smallest; "" if every move was tried
    boundaries: dict[str, Boundary] = field(default_factory=dict)  # by the name of a trigger
    exchange: tuple[Any, Any] | None = None  # if it failed again in a fresh process


def shrink(trials: Trials) -> Shrunk:
    """The same kind of fault on a smaller case, confirmed on fresh seeds and in a fresh process."""
    retester, source, no_time = trials.retester, trials.source, "there was no time to shrink it"
    if not trials.reproduce():
        return Shrunk(source, no_time if retester.is_out_of_time else UNREPEATED)
    # A simulator that is written for one model cannot be asked about others.
    other = moves.plainest(2 if len(source.case.model.species) == 1 else 1)
    answer = trials.attempt(Specimen(other, Fraction(4)), runs=10)
    if answer and isinstance(answer.failure, NonsenseError):
        return Shrunk(source, "the simulator's reply on another model made no sense")
    is_minimal, boundaries = _minimise(trials)
    obstacle = no_time * (retester.is_out_of_time or not is_minimal)
    retester.take_half()
    # The smallest case may have failed by luck, or only after earlier requests. Then go back.
    for _ in trials.history[-3:]:
        for power in (1, 4):
            retester.restart()
            again = trials.attempt(trials.specimen, power, is_fresh=True)
            if again and trials.fails(again):
                return Shrunk(again, obstacle, boundaries, retester.exchange)
        if len(trials.history) > 1:
            last = trials.history.pop().case.model
            if boundaries or moves.complexity(last) != moves.complexity(trials.specimen.model):
                obstacle, boundaries = obstacle or "its smallest form did not repeat", {}
    return Shrunk(source, no_time if retester.is_out_of_time else UNREPEATED)


def _minimise(trials: Trials) -> tuple[bool, dict[str, Boundary]]:
    """Whether every move was tried, and the boundaries."""
    trials.fit_work()
    if getattr(trials.task, "first_horizon", None):
        trials.retester.restart()  # It must forget that it has seen this model.
        trials.accepts(trials.specimen, first_horizon=None)
    for move in (moves.simpler_interventions, moves.fewer_channels, moves.simpler_interventions):
        if not trials.specimen.model.is_plain:
            _simplify(trials, move, inf)
    if not trials.specimen.model.is_plain:  # Its times and thresholds are tied to its sizes.
        return True, {}
    for model in (moves.plainest(1), moves.plainest(2)):
        if moves.complexity(model) <= moves.complexity(trials.specimen.model):
            trials.accepts(Specimen(model, Fraction(4)), points=5)
    if getattr(trials.task, "points", 0) > 5:
        trials.accepts(trials.specimen, _NO_FAINTER, points=5)
    if wide := sizes.many_channels(trials.specimen):
        _least_failing(trials, wide, len(wide.values) - 1, _NO_FAINTER)
    for _ in range(2):  # A boundary is worth more than a smaller model, so time is kept for it.
        with trials.retester.for_half_the_time():
            _simplest_structure(trials)
            is_minimal = not trials.retester.is_out_of_time
            _tidy(trials)
        if (boundaries := _find_boundaries(trials)) or is_minimal:
            break
    for digits in (1, 2):
        horizon = Fraction(rounded_text(trials.specimen.horizon, digits))
        if trials.accepts(trials.specimen._replace(horizon=horizon), _NO_FAINTER):
            break
    return is_minimal, boundaries


def _simplest_structure(trials: Trials) -> None:
    """The first round keeps the fault clear, so that each trial stays cheap."""
    for number in range(_ROUNDS):
        before, fading = moves.complexity(trials.specimen.model), inf if number else _NO_FAINTER
        _simplify(trials, moves.fewer_channels, fading)
        _simplify(trials, moves.fewer_species, fading)
        model = trials.specimen.model
        if max(len(model.channels), len(model.species)) > moves.FEW:  # Each trial is costly.
            if number:
                return
            continue
        _strengthen(trials)
        for move in (moves.simpler_channels, _frozen, moves.fewer_species):
            _simplify(trials, move, fading)
        _plain_sizes(trials)
        if number and moves.complexity(trials.specimen.model) == before:
            return


def _simplify(trials: Trials, move: Callable[[Model], Iterator[Model]], fading: float) -> None:
    def is_simplified() -> bool:
        trials.fit_work()
        model, horizon = trials.specimen
        simpler = (each for each in move(model) if moves.complexity(each) < moves.complexity(model))
        return any(trials.accepts(Specimen(each, horizon), fading) for each in simpler)

    while not trials.retester.is_out_of_time and is_simplified():
        pass


def _frozen(model: Model) -> Iterator[Model]:
    """The model held at states that its paths reach. If all pass, only a change goes wrong."""
    if moves.is_coupled(model) and len(model.channels) + len(model.species) <= moves.FEW:
        states = dict.fromkeys(visit.state for visit in visits(model, Fraction(10**300)))
        yield from (moves.frozen_at(model, state) for state in [*states][:_FROZEN_STATES])


def _strengthen(trials: Trials) -> None:
    """Change ordinary numbers so that a faint fault shows in fewer runs."""
    for index in range(moves.FEW) if len(trials.specimen.model.channels) <= moves.FEW // 2 else ():
        for specimen in sizes.nearby(trials.specimen, index) if trials.is_faint else ():
            if trials.accepts(specimen, _STRONGER):
                trials.fit_work()
                break


def _plain_sizes(trials: Trials) -> None:
    """Try the plainest value of each size. Rates come first, in case it is T that matters."""
    if (factor := sizes.plain_unit(trials.specimen)) != 1:
        model = sizes.faster(trials.specimen.model, factor)
        trials.accepts(trials.specimen._replace(model=model), _NO_FAINTER)
    for make in sizes.dimensions(trials.specimen):
        if (dimension := make(trials.specimen, trials.events)) and len(dimension.values) > 1:
            trials.accepts(dimension.at(0), _NO_FAINTER)


def _tidy(trials: Trials) -> None:
    trials.forget_clearer_forms()
    trials.accepts(trials.specimen._replace(model=moves.with_plain_names(trials.specimen.model)))
    count, width = len(trials.specimen.model.channels), len(trials.specimen.model.species)
    for index in range(count if max(count, width) <= moves.FEW else 0):
        plain = moves.with_plain_constant(trials.specimen.model, index)
        any(trials.accepts(trials.specimen._replace(model=each), _NO_FAINTER) for each in plain)


def _find_boundaries(trials: Trials) -> dict[str, Boundary]:
    boundaries: dict[str, Boundary] = {}
    for make in (sizes.many_channels, sizes.many_species, *sizes.dimensions(trials.specimen)):
        trials.fit_work()
        dimension, work, start = make(trials.specimen, trials.events), trials.work, trials.best
        # Where some other size has a boundary, a path may be long only to reach it.
        if dimension is None or (boundaries and dimension.quantity == "events"):
            continue
        if boundary := _boundary(trials, dimension):
            boundaries.setdefault(dimension.trigger, boundary)
        # A fault that fades towards its boundary is shown, and studied, where it is still clear.
        while trials.best is not start and not trials.is_clear(trials.best, _NO_FAINTER):
            trials.history.pop()
        trials.work = work
        if boundary and dimension.quantity in ("channels", "species"):
            break
    return boundaries


def _least_failing(trials: Trials, dimension: Dimension, last: int, fading: float = inf) -> int:
    """Move to the least value up to `last` that fails. An ordinary one must fail clearly."""

    def accepts(index: int) -> bool:
        is_ordinary = sizes.is_ordinary(dimension, index)
        return trials.accepts(dimension.at(index), _NO_FAINTER if is_ordinary else fading)

    return bisect_left(range(last), True, key=accepts)


def _boundary(trials: Trials, dimension: Dimension) -> Boundary | None:
    """The least failing value, if it is an unusual one and a value before it passes."""

    def outcome(index: int) -> str:
        attempt = trials.attempt(dimension.at(index))
        return attempt.outcome if attempt else "skipped"

    values, quantity = dimension.values, dimension.quantity
    first = _least_failing(trials, dimension, len(values) - 1)
    power = min(_EDGE_POWER, trials.most_work / max(trials.work, 1))
    is_open = power >= 2 and not sizes.is_ordinary(dimension, first)
    if is_open and trials.fails(trials.attempt(dimension.at(first - 1), power)):
        trials.work *= power  # The fault fades gradually, and more runs follow it further.
        first = _least_failing(trials, dimension, first)
    if sizes.is_ordinary(dimension, first):
        return None
    if quantity == "channels" and trials.is_borderline:
        return None  # Each channel only adds a little evidence.
    if outcome(first - 1) in ("failed", "broken"):
        # The fault begins earlier, in another form: as a wrong law before a crash, say.
        first = bisect_left(range(first), True, key=lambda i: outcome(i) in ("failed", "broken"))
    # If the time ran out, the nearest unusual value that had passed gives a rougher boundary.
    rough = (i for i in range(first) if not sizes.is_ordinary(dimension, i))
    lesser = [*rough] if trials.retester.is_out_of_time else range(first)[-3:]
    below = next((i for i in reversed(lesser) if outcome(i) == "passed"), None)
    if below is None or sizes.is_ordinary(dimension, first):
        return None
    passes, fails = values[below], values[first] + dimension.gain * round(2 * trials.events + 10)
    if quantity in ("rate", "horizon"):
        passes, fails = float(f"{passes:.3g}"), float(f"{fails:.3g}")
    return Boundary(quantity, passes, fails)
