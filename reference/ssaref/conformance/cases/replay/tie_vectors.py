"""Vectors for the ties of a user's own model, at states near its initial one."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import accumulate, count, pairwise
from math import floor, nextafter

from ssaref.analysis.allowances import allowances_of
from ssaref.conformance.cases.replay.given_draws import Vector
from ssaref.core.errors import IllPosedError
from ssaref.core.exact.rationals import Rational, brief_text
from ssaref.core.model import Model, State

MOST_SEARCHED, MOST_RATES = 200, 20_000  # limits on the search: states, and rates evaluated
MOST_OF_A_KIND = 5  # of the states that are chosen for one reason
MOST_BOUNDARIES = 12  # at one state
MOST_STATE_TEXT = 60  # characters, in a title


@dataclass(frozen=True)
class _ReachedState:
    """A state, with draws that reach it by a shortest route and meet no tie on the way."""

    state: State
    rates: list[Rational]
    route: tuple[tuple[Fraction, Fraction], ...] = ()
    time: Fraction = Fraction(0)

    @property
    def total(self) -> Fraction:
        return Fraction(sum(self.rates))

    def intervals(self) -> list[tuple[int, Fraction, Fraction]]:
        """Each channel with a positive rate, with the ends of the interval of U that picks it."""
        total = self.total
        sums = zip(self.rates, accumulate(self.rates), strict=True)
        return [
            (channel, (partial - rate) / total, partial / total)
            for channel, (rate, partial) in enumerate(sums, start=1)
            if rate
        ]


def tie_vectors(model: Model) -> list[Vector]:
    """The vectors, except any with a number outside the range of a double."""
    vectors = []
    for number, place in enumerate(_chosen_places(model), start=1):
        where = f"at {model.state_text(place.state)}"
        if len(where) > MOST_STATE_TEXT:
            where = f"at step {len(place.route) + 1}"
        for vector in _vectors_at(model, place):
            numbers = [vector.horizon, *(e for e, _ in vector.given if e)]
            if all(sys.float_info.min < number < sys.float_info.max for number in numbers):
                title = f"{vector.title}, {where}"
                vectors.append(replace(vector, id=f"s{number:02}-{vector.id}", title=title))
    return vectors


def _chosen_places(model: Model) -> list[_ReachedState]:
    """The first few states that differ in which rates are 0, absorb, or have exact ties."""
    patterns: dict[tuple[bool, ...], _ReachedState] = {}
    absorbing, exact, allowances = [], [], allowances_of(model)
    for place in _places(model):
        allowance = allowances.at(place.state)
        if not any(place.rates):
            absorbing.append(place)
        elif allowance and allowance.is_exact:
            exact.append(place)
        patterns.setdefault(tuple(map(bool, place.rates)), place)
    chosen = [*list(patterns.values())[:MOST_OF_A_KIND], *absorbing[:1], *exact[:MOST_OF_A_KIND]]
    return list({place.state: place for place in chosen}.values())


def _places(model: Model) -> list[_ReachedState]:
    """States in breadth-first order. An ill-posed one is an error only if a vector leads to it."""
    places = [_ReachedState(model.initial, model.propensities(model.initial))]
    seen, most = {model.initial}, min(MOST_SEARCHED, MOST_RATES // max(len(model.channels), 1))
    for place in places:
        for channel, low, high in place.intervals():
            state = model.jump(place.state, channel)
            if len(seen) > most:
                return places
            if state not in seen and (rates := _rates(model, state)) is not None:
                route = (*place.route, (Fraction(1), _inside(low, high)))
                places.append(_ReachedState(state, rates, route, place.time + 1 / place.total))
            seen.add(state)
    return places


def _rates(model: Model, state: State) -> list[Rational] | None:
    try:
        return model.propensities(state)
    except IllPosedError:
        return None


def _inside(low: Fraction, high: Fraction) -> Fraction:
    """A number with few binary digits, in the middle half of an interval."""
    low, high = (3 * low + high) / 4, (low + 3 * high) / 4
    candidates = (Fraction(floor(high * 2**bits), 2**bits) for bits in count())
    return next(candidate for candidate in candidates if candidate >= low)


def _power_of_two_above(value: Rational) -> Fraction:
    return Fraction(2) ** (value.numerator.bit_length() - value.denominator.bit_length() + 1)


def _vectors_at(model: Model, place: _ReachedState) -> Iterator[Vector]:
    route, steps = list(place.route), len(place.route)
    if not place.total:
        horizon = _power_of_two_above(place.time) if place.time else Fraction(1)
        route.append((Fraction(1), Fraction(1, 2)))
        bug = "A crash, a hang or a wrong status on absorption"
        yield Vector("absorbed", "STATUS-1", "Every rate is 0", bug, model, horizon, route)
        title, bug = "The budget runs out on absorption", "The budget tested before absorption"
        yield Vector("budget-absorbed", "STOP-1", title, bug, model, horizon, route, steps)
        return
    horizon = _power_of_two_above(2 * (place.time + 1 / place.total))
    to_horizon = (horizon - place.time) * place.total
    intervals = place.intervals()
    first, plain = intervals[0][0], _inside(*intervals[0][1:])

    def step(words: tuple[str, str, str, str], e: Rational, u: Rational, *channels: int) -> Vector:
        """The route, this draw, and a last one that passes T whichever of `channels` has fired."""
        successors = (model.jump(place.state, channel) for channel in channels)
        fastest = max(sum(model.propensities(state)) for state in successors)
        last = (_power_of_two_above(max(horizon * fastest, Fraction(1))), Fraction(1, 2))
        return Vector(*words, model, horizon, [*route, (e, u), last])

    yield step(("u-zero", "PICK-2", "U = 0", "A first channel of rate 0 fires"), 1, 0, first)
    words = ("u-one", "PICK-3", "U = 1", "The scan runs off the end")
    yield step(words, 1, 1, intervals[-1][0])
    stride = -(-len(intervals) // MOST_BOUNDARIES)
    for (before, low, tie), (after, _, _) in list(pairwise(intervals))[::stride]:
        title = f"the boundary {brief_text(tie)} between channels {before} and {after}"
        words = (f"on-boundary-{before}", "PICK-1", f"U on {title}", "A scan with <= for <")
        yield step(words, 1, tie, before, after)
        below = Fraction(float(tie) if float(tie) < tie else nextafter(float(tie), 0))
        if below > low:
            words = (f"below-boundary-{before}", "PICK-1", f"U just below {title}", "A tolerance")
            yield step(words, 1, below, before, after)
    yield step(("e-zero", "RAND-1", "E = 0", "A wait of 0 is dropped"), 0, plain, first)
    words = ("before-horizon", "STEP-3", "An event just before T", "A tolerance at the horizon")
    yield step(words, Fraction(float(to_horizon * (1 - Fraction(1, 2**36)))), plain, first)
    words = ("at-horizon", "STOP-2", "An event exactly at T", "A test of t + τ > T for ≥")
    yield step(words, to_horizon, plain, first)
    words = ("budget", "STEP-2", "The budget runs out", "A budget that is off by one")
    yield replace(step(words, 1, plain, first), budget=steps)
    words = ("budget-horizon", "STOP-1", "The budget meets T", "The horizon tested first")
    late = _power_of_two_above(to_horizon)
    yield replace(step(words, late, plain, first), budget=steps)
