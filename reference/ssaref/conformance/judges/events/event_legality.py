"""Whether each step of an event log is one that the model allows. This needs no statistics."""

from dataclasses import replace
from functools import partial

import numpy as np

from ssaref.analysis.rate_tables import rate_table
from ssaref.analysis.structure import any_in_row, change_matrix, out_of_bounds
from ssaref.array_types import Flags, Floats, Integers
from ssaref.conformance import causes
from ssaref.conformance.judges.events.logged_steps import LoggedSteps
from ssaref.conformance.judges.states import IllegalError, require_whole, state_text
from ssaref.conformance.judges.statistics.independence import Fingerprints, fingerprints
from ssaref.conformance.symptoms import Cause, Position, Symptom
from ssaref.core.errors import IllPosedError
from ssaref.core.model import Model


class ChannelGroups:
    """The channels, in groups that a log can tell apart.

    If the log names its channels, each is a group. Otherwise a group is those with the same change.
    """

    def __init__(self, model: Model, is_named: bool) -> None:
        self.model, self.is_named = model, is_named
        groups: dict[object, list[int]] = {}
        for number, channel in enumerate(model.channels, start=1):
            groups.setdefault(number if is_named else channel.change, []).append(number)
        self.members = list(groups.values())  # the channel numbers of each group
        self.has_twins = len(self.members) < len(model.channels)
        first_channels = tuple(model.channels[members[0] - 1] for members in self.members)
        self.changes = change_matrix(replace(model, channels=first_channels))
        hashes = change_hashes(self.changes)
        self._by_hash = np.argsort(hashes)
        self._hashes = hashes[self._by_hash]

    def name(self, group: int) -> str:
        first, *others = self.members[group]
        return self.model.channel_text(first) + (" and those with its change" if others else "")

    def rates(self, channel_rates: Floats) -> Floats:
        """The rate of each group, from a table with a column for each channel."""
        if not self.has_twins:
            return channel_rates
        starts = np.cumsum([0] + [len(members) for members in self.members[:-1]])
        with np.errstate(over="ignore"):  # The judge refuses such rates.
            return np.add.reduceat(channel_rates[:, np.concatenate(self.members) - 1], starts, 1)

    def identify(self, steps: LoggedSteps) -> Integers:
        """The group that fired in each step, or −1 if there is no event or no group fits it."""
        if not self.members:
            return np.full(len(steps.run), -1)
        change, fits = steps.after - steps.before, steps.is_event
        if self.is_named:
            groups = np.clip(np.nan_to_num(steps.channel) - 1, 0, len(self.members) - 1).astype(int)
            fits = fits & (steps.channel == groups + 1)
        else:
            groups = self._by_hash[np.searchsorted(self._hashes[:-1], fingerprints(change))]
        return np.where(fits & ~any_in_row(change != self.changes[groups]), groups, -1)


def change_hashes(changes: Floats) -> Fingerprints:
    """A hash of each row, taken a few at a time, since a large model has millions of entries."""
    parts = np.array_split(changes, changes.size // 2**18 + 1)
    return np.concatenate([fingerprints(part) for part in parts])


def legal_steps(
    groups: ChannelGroups, steps: LoggedSteps, horizon: float
) -> tuple[Integers, Floats]:
    """The group that fired in each step, and the rates of all the channels before it.

    Raises IllegalError if a step is impossible. [checks PATH-2, PICK-2]
    """
    model = groups.model

    def refuse(is_wrong: Flags, cause: Cause, what: str, expected: str, column: Floats) -> None:
        for row in map(int, np.flatnonzero(is_wrong)):
            seen = state_text(model, column[row]) if column.ndim == 2 else repr(float(column[row]))
            raise IllegalError(event_symptom(steps, row, cause, what, expected, seen))

    initial = np.array(model.initial, dtype=np.float64)
    is_misplaced = steps.index == 0
    is_misplaced[is_misplaced] = (steps.before[is_misplaced] != initial).any(axis=1)
    refuse(is_misplaced, causes.START, "the state before", state_text(model, initial), steps.before)
    require_whole(model, steps.after, partial(event_symptom, steps))
    error = np.maximum(steps.start_error, steps.end_error)
    is_early = ~(steps.end + error >= steps.start)  # True for NaN.
    refuse(is_early, causes.TIME_ORDER, "the time of", "no earlier than the last", steps.end)
    is_late = steps.end - steps.end_error > horizon
    refuse(is_late, causes.PAST_HORIZON, "the time of", f"below T = {horizon!r}", steps.end)

    fired = groups.identify(steps)
    for row in map(int, np.flatnonzero(steps.is_event & (fired < 0))):
        raise IllegalError(_unknown_jump(groups, steps, row))

    # A jump at a rate of 0 may lead to a state where the model is ill-posed. That is the fault of
    # the simulator, so look for such a jump before blaming the model.
    is_outside = out_of_bounds(model, steps.after)
    last = int(np.argmax(is_outside)) if is_outside.any() else len(fired)
    try:
        rates = rate_table(model, steps.before[: last + 1].astype(np.int64))
    except IllPosedError:
        for row, group in enumerate(fired):
            exact = model.propensities(tuple(map(int, steps.before[row])))
            if group >= 0 and not any(exact[number - 1] for number in groups.members[group]):
                raise IllegalError(_zero_rate_jump(groups, steps, row, group)) from None
        raise
    rows = np.flatnonzero(fired[: last + 1] >= 0)
    for row in rows[groups.rates(rates)[rows, fired[rows]] == 0]:
        raise IllegalError(_zero_rate_jump(groups, steps, row, fired[row]))
    return fired, rates


def event_symptom(
    steps: LoggedSteps, row: int, cause: Cause, what: str, expected: str, observed: str
) -> Symptom:
    """A symptom of one event. Its script prints that event and the one before it."""
    run, index = steps.run[row], steps.index[row]
    measure = f'reply["paths"][{run}]["events"][{max(index - 1, 0)}:{index + 1}]'
    position = Position(int(run), int(index) + 1)
    return Symptom(cause, what, expected, observed, measure=measure, position=position)


def _unknown_jump(groups: ChannelGroups, steps: LoggedSteps, row: int) -> Symptom:
    model, before, number = groups.model, steps.before[row], steps.channel[row]
    expected = f"one jump away from {state_text(model, before)}"
    observed = state_text(model, steps.after[row])
    if groups.is_named:
        observed += f", by channel {number:g}"
        if number in range(1, len(model.channels) + 1):
            expected = state_text(model, before + groups.changes[int(number) - 1])
        else:
            expected += f", by a channel from 1 to {len(model.channels)}"
    return event_symptom(steps, row, causes.ILLEGAL_JUMP, "the state after", expected, observed)


def _zero_rate_jump(groups: ChannelGroups, steps: LoggedSteps, row: int, group: int) -> Symptom:
    expected = f"one with a positive rate at {state_text(groups.model, steps.before[row])}"
    observed = f"{groups.name(group)}, whose rate is 0"
    return event_symptom(steps, row, causes.ZERO_RATE, "the channel of", expected, observed)
