"""Exact steps of a model in which everything but the counts follows a fixed timetable.

The counts at a time then say all about the future, so each step can be compared with exact ones.
"""

from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple, Self

import numpy as np

from ssaref.array_types import Floats
from ssaref.conformance.judges.interventions.snapshots import DoubtError, Settler, Snapshot
from ssaref.core.errors import IllPosedError, LimitError
from ssaref.core.model import Intervention, Model
from ssaref.core.model.expressions import Count, species_in
from ssaref.fast.sampling import StepSampler

_MOST_INSTANTS = 2000


class _Stretch(NamedTuple):
    """From one instant to the next, with the snapshot of a path that has no events."""

    start: Fraction
    now: Snapshot
    rates: Model


class Timetable:
    def __init__(self, settler: Settler, stretches: list[_Stretch]) -> None:
        self._settler, self._stretches = settler, stretches
        self._edges = np.array([*(float(each.start) for each in stretches), np.inf])
        self._samplers: dict[Model, StepSampler] = {}

    @classmethod
    def of(cls, model: Model, horizon: float) -> Self | None:
        """None if the counts can change the timetable, or a lot can, or it is too long."""
        settler = Settler(model)
        priorities = [each.priority for each in model.interventions if each.priority is not None]
        distinct = {each for each in priorities if isinstance(each, int | Fraction)}
        is_timed = not settler.phases.timing_species and all(map(_is_timed, model.interventions))
        if len(distinct) < len(priorities) or not is_timed:
            return None
        with suppress(IllPosedError, DoubtError):
            time, end, stretches = Fraction(0), settler.at_start()[0], list[_Stretch]()
            while len(stretches) < _MOST_INSTANTS:
                stretches.append(_Stretch(time, end.now, end.phase.model))
                if (instant := end.now.instant) is None or instant > horizon:
                    return cls(settler, stretches)
                time, end = instant, settler.at_instant(end.now, instant)[0]
        return None

    def ends(self, starts: Floats, since: Floats, until: Floats, stream: int, most: int) -> Floats:
        """The last state of each step, as `StepSampler.ends` gives it. [implements INT-6]"""
        states, edges = starts.copy(), self._edges
        states[since == 0] = self._stretches[0].now.state
        first, last = np.searchsorted(edges, [since.min(), until.max()], "right")
        for index in range(first - 1, last):
            _, now, rates = self._stretches[index]
            durations = np.minimum(until, edges[index + 1]) - np.maximum(since, edges[index])
            if len(rows := np.flatnonzero(durations > 0)):
                if rates not in self._samplers:
                    self._samplers[rates] = StepSampler(rates)
                states[rows] = self._samplers[rates].ends(
                    states[rows], durations[rows], stream, most
                )
                stream += len(rows)
            if len(rows := rows[until[rows] >= edges[index + 1]]):
                states[rows] = self._executed(states[rows], now, self._stretches[index + 1].start)
        return states

    def _executed(self, states: Floats, now: Snapshot, time: Fraction) -> Floats:
        distinct, places = np.unique(states.astype(np.int64), axis=0, return_inverse=True)
        snapshots = (now._replace(state=tuple(state)) for state in distinct.tolist())
        try:
            after = [self._settler.at_instant(each, time)[0].now.state for each in snapshots]
        except DoubtError as doubt:
            raise LimitError(str(doubt)) from None
        return np.array(after, np.float64)[places.ravel()]


def _is_timed(each: Intervention) -> bool:
    """Whether it reads counts only to set counts, and only when it is executed."""
    is_held = each.delay != 0 and each.uses_trigger_values
    held = (a for a in each.assignments if is_held or not isinstance(a.target, Count))
    formulas = [each.trigger, each.delay, *(a.value for a in held)]
    return not any(map(species_in, formulas))
