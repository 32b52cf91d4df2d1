"""Screening a long path at constant rates with NumPy, since the exact engine would be too slow."""

from collections.abc import Iterable
from itertools import chain

import numpy as np

from ssaref.analysis.allowances import Allowance
from ssaref.analysis.domains.rounding_intervals import ZERO
from ssaref.analysis.structure import change_matrix, constant_rate_part
from ssaref.array_types import Floats, Integers
from ssaref.conformance.cases.replay.replay_tasks import EDGE
from ssaref.conformance.judges.events.logged_steps import event_columns
from ssaref.conformance.judges.replay.replay_judge import ReplayedPath

_FEWEST_TO_SCREEN = 100


def steps_to_judge(path: ReplayedPath, in_any_order: bool = False) -> Iterable[int]:
    """The steps that need the exact engine: all of them, except any that are clearly right.

    `in_any_order` lets any channel with a positive rate pass, whatever U is.
    """
    replay, model = path.replay, path.replay.model
    count, allowance = min(len(path.events), len(replay.draws)), path.allowances.at(model.initial)
    can_screen = count >= _FEWEST_TO_SCREEN and constant_rate_part(model, model.initial)
    if not can_screen or allowance is None or allowance.total == ZERO:
        return range(count + 1)
    e, u = np.fromiter(chain.from_iterable(replay.draws), float, 2 * count).reshape(count, 2).T
    times, named, states = event_columns(model, path.events[:count])
    with np.errstate(all="ignore"):
        earliest, latest = allowance.arrival(np.append(0.0, times[:-1]), e, path.e_error)
        jumps = np.diff(states, axis=0, prepend=[model.initial])

    fits, changes = np.zeros(count, bool), change_matrix(model)
    active = (np.full(count, j) for j, rate in enumerate(allowance.rates) if rate != ZERO)
    for pick in active if in_any_order else [_clear_picks(allowance, u)]:
        is_named_right = np.isnan(named) | (named == pick + 1)
        fits |= (pick >= 0) & is_named_right & (jumps == changes[pick]).all(axis=1)
    fits &= (earliest <= times) & (times <= latest) & (times < replay.horizon)
    fits[count if replay.budget is None else replay.budget :] = False
    return chain(map(int, np.flatnonzero(~fits)), [count])


def _clear_picks(allowance: Allowance, u: Floats) -> Integers:
    """The index of the channel that each U picks, or −1 if U is close to a boundary."""
    sums = np.cumsum([rate.high for rate in allowance.rates])
    below, above = (np.searchsorted(sums / sums[-1], u + side * EDGE / 2) for side in (-1, 1))
    return np.where((below == above) & (u > EDGE / 2) & (above < len(sums)), below, -1)
