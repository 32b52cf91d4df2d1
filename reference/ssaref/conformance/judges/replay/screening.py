"""Checking a long path as arrays, where its rates never change, to spare the exact engine."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from operator import itemgetter

import numpy as np

from ssaref.analysis.allowances import Allowance
from ssaref.analysis.domains.rounding_intervals import ZERO
from ssaref.analysis.structure import constant_rate_part
from ssaref.array_types import Floats, Integers
from ssaref.conformance.cases.replay.replay_tasks import EDGE
from ssaref.conformance.judges.replay.replay_judge import ReplayJudge

FEWEST_TO_SCREEN = 100


def steps_to_judge(judge: ReplayJudge, in_any_order: bool = False) -> Iterable[int]:
    """Every step, except those of a long path at constant rates that are clearly right.

    `in_any_order` lets any channel with a positive rate pass, whatever U is.
    """
    replay, count = judge.replay, min(len(judge.events), len(judge.replay.draws))
    allowance = judge.allowances.at(judge.model.initial)
    if count < FEWEST_TO_SCREEN or allowance is None or allowance.total == ZERO:
        return range(count + 1)
    if constant_rate_part(judge.model, judge.model.initial) is None:
        return range(count + 1)
    e, u = _table(replay.draws, count, 2).T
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
    fits &= (earliest <= times) & (times <= latest) & (times < replay.horizon)
    fits[count if replay.budget is None else replay.budget :] = False
    return chain(map(int, np.flatnonzero(~fits)), [count])


def _plain_picks(allowance: Allowance, u: Floats) -> Integers:
    """The index of the channel that each U picks, or −1 where U is close to a boundary."""
    sums = np.cumsum([rate.high for rate in allowance.rates])
    below, above = (np.searchsorted(sums / sums[-1], u + side * EDGE / 2) for side in (-1, 1))
    return np.where((below == above) & (u > EDGE / 2) & (above < len(sums)), below, -1)


def _table(rows: Iterable[Sequence[float]], count: int, width: int) -> Floats:
    return np.fromiter(chain.from_iterable(rows), float, count * width).reshape(count, width)
