"""Rounding that a log's digits do not show, and that could explain a failure. [implements KIT-3]"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ssaref.analysis.domains.rounding_intervals import span_of
from ssaref.analysis.rate_tables import estimate_rates
from ssaref.array_types import Flags
from ssaref.conformance.audit.event_logs import EventLog
from ssaref.conformance.judges.events.logged_steps import LoggedSteps
from ssaref.conformance.judges.interventions.close_calls import EVENTS_IN_DOUBT, SHARE_IN_DOUBT
from ssaref.core.model import State
from ssaref.core.model.expressions import species_in
from ssaref.formats.models.toml_writer import without_choose
from ssaref.formats.tables.printed_times import rounding_errors

_MOST_TIMES = 2**20
_EVEN_GAPS = 8  # So many equal gaps in a row, between times that recur, are no accident.
_FEWEST_REPEATS = 3
_MOST_STATES = 2**14


def time_step(log: EventLog) -> float:
    """The step that times were rounded to, such as 1/60, if it is above their last digit, or 0."""
    parts = [np.zeros(0)]
    for marked in log.marked():
        parts.append(marked.rows.time[marked.is_event & (marked.rows.time >= 0)])
        if sum(map(len, parts)) >= _MOST_TIMES:
            break
    times, counts = np.unique(np.concatenate(parts), return_counts=True)
    if len(times) <= _FEWEST_REPEATS or counts.max() == 1:  # Rounding makes times coincide.
        return 0
    # A unit in the last digit, and a little more. All the files together show that best.
    errors = 2.02 * rounding_errors(times, np.zeros(len(times), np.int64))

    is_common = counts >= _FEWEST_REPEATS
    if np.count_nonzero(is_common) > _EVEN_GAPS:
        gaps = sliding_window_view(np.diff(times[is_common]), _EVEN_GAPS)
        digit = errors[is_common][_EVEN_GAPS:]
        if (is_even := np.ptp(gaps, axis=1) <= digit).any():
            steps, digit = gaps[is_even].mean(axis=1), digit[is_even]
            least = int(steps.argmin())
            return float(steps[least]) if steps[least] > 1.2 * digit[least] else 0
    gaps = np.diff(times)
    least = int(gaps.argmin())
    recurs = (
        np.count_nonzero(gaps - errors[1:] <= gaps[least] + errors[least + 1]) >= _FEWEST_REPEATS
    )
    return float(gaps[least]) if recurs and gaps[least] > 1.2 * errors[least + 1] else 0


class RatesInDoubt:
    """Finds states where binary64 may give a rate far from the exact one, as at a threshold."""

    def __init__(self, log: EventLog) -> None:
        self._log = log
        self._formula = lru_cache(lambda n: without_choose(log.model.channels[n].propensity))
        self._known: dict[tuple[int, State], bool] = {}
        self.example = ""

    def left_out(self, batches: Iterable[LoggedSteps]) -> Iterator[LoggedSteps]:
        """The other waits. The state is known before its wait, so this biases no test."""
        for steps in batches:
            yield steps.rows(~self.flags(steps))

    def flags(self, steps: LoggedSteps) -> Flags:
        is_in_doubt = np.zeros(len(steps.run), bool)
        rows = np.flatnonzero(
            self._log.are_states(steps.before) & self._log.are_states(steps.after)
        )
        states = steps.before[rows].astype(np.int64)
        # A rate that has a close estimate in doubles needs no second look.
        is_unsure = np.isnan(estimate_rates(self._log.model, states))
        for channel in np.flatnonzero(is_unsure.any(axis=0)).tolist():
            chosen = is_unsure[:, channel]
            distinct, which = np.unique(states[chosen], axis=0, return_inverse=True)
            doubts = [self._is_in_doubt(channel, tuple(state)) for state in distinct.tolist()]
            is_in_doubt[rows[chosen]] |= np.array(doubts)[which.ravel()]
        return is_in_doubt

    def _is_in_doubt(self, channel: int, state: State) -> bool:
        model, key = self._log.model, (channel, state)
        if key not in self._known:
            if len(self._known) >= _MOST_STATES:
                self._known.clear()
            self._known[key] = False
            with suppress(ArithmeticError):
                span = span_of(self._formula(channel), state)
                least = max(SHARE_IN_DOUBT * span.size, EVENTS_IN_DOUBT / self._log.horizon)
                self._known[key] = span.high - span.low > least
            if self._known[key] and not self.example:
                where = model.state_text(state, species_in(model.channels[channel].propensity))
                self.example = f"{model.channel_text(channel + 1)} at {where}"
        return self._known[key]
