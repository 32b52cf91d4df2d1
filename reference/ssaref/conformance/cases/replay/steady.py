"""Paths of a model whose rates never change: long ones are built and screened as arrays."""

import random
from collections.abc import Iterable, Sequence
from itertools import chain, cycle, islice
from operator import itemgetter

import numpy as np

from ssaref.analysis.domains.rounding_intervals import ZERO
from ssaref.array_types import Floats, Integers
from ssaref.conformance.judges.replay.allowance import Allowance
from ssaref.conformance.judges.replay.given_draws import SPARE_DRAWS, Pair, Script, Subject
from ssaref.conformance.judges.replay.replay_judge import Judge
from ssaref.core.model import Model
from ssaref.core.model.expressions import species_in

FEWEST_TO_SCREEN = 100
PERIOD = 1009  # A prime, so that a block of draws that is lost or repeated does not go unseen.
EDGE = 2.0**-36


def long_script(subject: Subject, events: int, budget: int | None = None) -> Script:
    """So many events before the horizon. The draws are short in decimal, to keep requests small."""
    generator = random.Random(0)
    block = [
        (generator.randrange(1, 128) / 64, generator.randrange(1, 128, 2) / 128)
        for _ in range(PERIOD)
    ]
    return _through(subject, list(islice(cycle(block), events)), budget)


def sweep_script(subject: Subject, channels: list[int]) -> Script:
    """Each of these channels twice, with a U just inside each end of its interval; then 0 and 1."""
    rates = np.array([rate.high for rate in _allowance(subject).rates])
    ends = np.cumsum(rates) / rates.sum()
    inside = np.stack([ends - rates / rates.sum() + EDGE, ends - EDGE], axis=1).tolist()
    picks = [u for channel in channels for u in inside[channel - 1]]
    return _through(subject, [(1.25, u) for u in (*picks, 0.0, 1.0)], None)


def _through(subject: Subject, draws: list[Pair], budget: int | None) -> Script:
    horizon = (sum(map(itemgetter(0), draws)) + 0.5) / _allowance(subject).total.high
    return Script(subject, horizon, draws + SPARE_DRAWS, budget)


def _allowance(subject: Subject) -> Allowance:
    allowance = subject.allowances.at(subject.model.initial)
    assert allowance is not None
    return allowance


def steps_to_judge(judge: Judge, in_any_order: bool = False) -> Iterable[int]:
    """Every step, less those of a long steady path that are plainly right.

    `in_any_order` lets any channel with a positive rate pass, whatever U is.
    """
    script, count = judge.script, min(len(judge.events), len(judge.script.draws))
    allowance = judge.allowances.at(judge.model.initial)
    if count < FEWEST_TO_SCREEN or allowance is None or not _is_steady(judge.model):
        return range(count + 1)
    e, u = _table(script.draws, count, 2).T
    times = np.fromiter(map(itemgetter(0), judge.events), float, count)
    named = np.array(list(map(itemgetter(1), islice(judge.events, count))), float)  # None is NaN
    states = _table(map(itemgetter(2), judge.events), count, len(judge.model.species))
    with np.errstate(all="ignore"):
        earliest, latest = allowance.arrival(np.append(0.0, times[:-1]), e, judge.e_error)
        jumps = np.diff(states, axis=0, prepend=[judge.model.initial])
    origin, channels = (0,) * states.shape[1], range(len(allowance.rates))
    changes = np.array([judge.model.jump(origin, j + 1) for j in channels])

    fits = np.zeros(count, bool)
    if in_any_order:
        picks = [np.full(count, j) for j in channels if allowance.rates[j] != ZERO]
    else:
        picks = [_plain_picks(allowance, u)]
    for pick in picks:
        is_named = np.isnan(named) | (named == pick + 1)
        fits |= (pick >= 0) & is_named & (jumps == changes[pick]).all(axis=1)
    fits &= (earliest <= times) & (times <= latest) & (times < script.horizon)
    fits[count if script.budget is None else script.budget :] = False
    return chain(map(int, np.flatnonzero(~fits)), [count])


def _plain_picks(allowance: Allowance, u: Floats) -> Integers:
    """The index of the channel that each U picks, or −1 where U is close to a boundary."""
    sums = np.cumsum([rate.high for rate in allowance.rates])
    below, above = (np.searchsorted(sums / sums[-1], u + side * EDGE / 2) for side in (-1, 1))
    return np.where((below == above) & (u > EDGE / 2) & (above < len(sums)), below, -1)


def _table(rows: Iterable[Sequence[float]], count: int, width: int) -> Floats:
    return np.fromiter(chain.from_iterable(rows), float, count * width).reshape(count, width)


def _is_steady(model: Model) -> bool:
    """Whether some channel can fire, and none that can changes a count that a rate reads."""
    read = set().union(*(species_in(channel.propensity) for channel in model.channels))
    rates = zip(model.channels, model.propensities(model.initial), strict=True)
    live = [channel for channel, rate in rates if rate]
    return bool(live) and not any(index in read for channel in live for index, _ in channel.change)
