"""What is certain about an event log: whether each step is one that the model allows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ssaref.analysis.rate_tables import rate_table
from ssaref.analysis.structure import any_in_row, change_matrix, out_of_bounds
from ssaref.array_types import Flags, Floats, Integers
from ssaref.conformance import causes
from ssaref.conformance.judges.events.steps import Steps
from ssaref.conformance.judges.states import IllegalError, require_whole, state_text
from ssaref.conformance.judges.statistics.independence import Fingerprints, fingerprints
from ssaref.conformance.symptoms import Cause, Position, Symptom
from ssaref.core.errors import IllPosedError
from ssaref.core.model import Model


@dataclass(frozen=True)
class Kinds:
    """The kinds of event that a log tells apart: channels, or sets with the same change."""

    model: Model
    are_channels: bool

    @cached_property
    def members(self) -> list[list[int]]:
        """The channel numbers of each kind."""
        groups: dict[object, list[int]] = {}
        for number, channel in enumerate(self.model.channels, start=1):
            groups.setdefault(number if self.are_channels else channel.change, []).append(number)
        return list(groups.values())

    @cached_property
    def changes(self) -> Floats:
        return change_matrix(self.model)[[members[0] - 1 for members in self.members]]

    @cached_property
    def _lookup(self) -> tuple[Fingerprints, Integers]:
        prints = fingerprints(self.changes)
        order = np.argsort(prints)
        return prints[order], order

    def name(self, kind: int) -> str:
        first, *others = self.members[kind]
        return self.model.channel_text(first) + (" and those like it" if others else "")

    def rates(self, channel_rates: Floats) -> Floats:
        if len(self.members) == len(self.model.channels):
            return channel_rates
        starts = np.cumsum([0] + [len(members) for members in self.members[:-1]])
        return np.add.reduceat(channel_rates[:, np.concatenate(self.members) - 1], starts, axis=1)

    def identify(self, steps: Steps) -> Integers:
        """Each event's kind, or −1 where it has none or the row is no event."""
        if not self.members:
            return np.full(len(steps.run), -1)
        change = steps.after - steps.before
        if self.are_channels:
            kinds = np.clip(np.nan_to_num(steps.channel) - 1, 0, len(self.members) - 1).astype(int)
        else:
            prints, order = self._lookup
            kinds = order[np.searchsorted(prints[:-1], fingerprints(change))]
        fits = steps.is_event & ~any_in_row(change != self.changes[kinds])
        if self.are_channels:
            fits &= steps.channel == kinds + 1
        return np.where(fits, kinds, -1)


def legal_steps(kinds: Kinds, steps: Steps, horizon: float) -> tuple[Integers, Floats]:
    """Each step's kind, and every kind's rate before it. Raises IllegalError.
    [checks PATH-2, PICK-2]"""
    model = kinds.model

    def require(is_wrong: Flags, cause: Cause, what: str, expected: str, column: Floats) -> None:
        if is_wrong.any():
            row = int(np.argmax(is_wrong))
            seen = state_text(model, column[row]) if column.ndim == 2 else repr(float(column[row]))
            raise IllegalError(event_symptom(steps, row, cause, what, expected, seen))

    initial = np.array(model.initial, dtype=np.float64)
    is_misplaced = steps.index == 0
    is_misplaced[is_misplaced] = (steps.before[is_misplaced] != initial).any(axis=1)
    start = state_text(model, initial)
    require(is_misplaced, causes.START, "the state before", start, steps.before)
    require_whole(model, steps.after, lambda row, *texts: event_symptom(steps, row, *texts))
    is_early = ~(steps.end + steps.end_error >= steps.start - steps.start_error)  # Or NaN.
    require(is_early, causes.TIME_ORDER, "the time of", "no earlier than the last", steps.end)
    is_late = steps.end - steps.end_error > horizon
    require(is_late, causes.PAST_HORIZON, "the time of", f"below T = {horizon!r}", steps.end)

    kind = kinds.identify(steps)
    is_unknown = steps.is_event & (kind < 0)
    if is_unknown.any():
        raise IllegalError(_unknown_jump(kinds, steps, int(np.argmax(is_unknown))))

    # After a jump at a rate of 0 the model need not be well posed, so that must be found first.
    is_outside = out_of_bounds(model, steps.after)
    last = int(np.argmax(is_outside)) if is_outside.any() else len(kind)
    try:
        rates = kinds.rates(rate_table(model, steps.before[: last + 1].astype(np.int64)))
    except IllPosedError:
        for row in range(len(kind)):
            exact = model.propensities(tuple(map(int, steps.before[row])))
            if kind[row] >= 0 and not any(exact[n - 1] for n in kinds.members[kind[row]]):
                raise IllegalError(_idle_jump(kinds, steps, row, kind[row])) from None
        raise
    rows = np.flatnonzero(kind[: last + 1] >= 0)
    for row in rows[rates[rows, kind[rows]] == 0][:1]:
        raise IllegalError(_idle_jump(kinds, steps, row, kind[row]))
    return kind, rates


def event_symptom(
    steps: Steps, row: int, cause: Cause, what: str, expected: str, observed: str
) -> Symptom:
    """A symptom of one event, which a script shows with the event before it."""
    run, index = steps.run[row], steps.index[row]
    measure = f'reply["paths"][{run}]["events"][{max(index - 1, 0)}:{index + 1}]'
    position = Position(int(run), int(index) + 1)
    return Symptom(cause, what, expected, observed, measure=measure, position=position)


def _unknown_jump(kinds: Kinds, steps: Steps, row: int) -> Symptom:
    model, before, number = kinds.model, steps.before[row], steps.channel[row]
    expected = f"one jump away from {state_text(model, before)}"
    observed = state_text(model, steps.after[row])
    if kinds.are_channels:
        observed += f", by channel {number:g}"
        if number in range(1, len(model.channels) + 1):
            expected = state_text(model, before + kinds.changes[int(number) - 1])
        else:
            expected += f", by a channel from 1 to {len(model.channels)}"
    return event_symptom(steps, row, causes.ILLEGAL_JUMP, "the state after", expected, observed)


def _idle_jump(kinds: Kinds, steps: Steps, row: int, kind: int) -> Symptom:
    expected = f"one with a positive rate at {state_text(kinds.model, steps.before[row])}"
    observed = f"{kinds.name(kind)}, whose rate is 0"
    return event_symptom(steps, row, causes.ZERO_RATE, "the channel of", expected, observed)
