"""Whether each step of an event log is one that the model allows. This needs no statistics."""

from functools import partial

import numpy as np

from ssaref.analysis.structure import float_bounds
from ssaref.array_types import Flags, Floats, Integers
from ssaref.conformance import causes
from ssaref.conformance.judges.events.jumps import Jumps
from ssaref.conformance.judges.events.logged_steps import BEFORE_ANY, STRAIGHT_AFTER, LoggedSteps
from ssaref.conformance.judges.events.step_rates import RatePlan, StepRates
from ssaref.conformance.judges.states import EXACT_COUNTS, IllegalError, require_whole, state_text
from ssaref.conformance.symptoms import Cause, Position, Symptom
from ssaref.core.errors import IllPosedError
from ssaref.core.model import Model


class ChannelGroups:
    """The channels, in groups that a log can tell apart.

    If the log names its channels, each is a group. Otherwise a group is those with the same change.
    """

    def __init__(self, model: Model, is_named: bool) -> None:
        self.model, self.is_named, self.bounds = model, is_named, float_bounds(model)
        groups: dict[object, list[int]] = {}
        for number, channel in enumerate(model.channels, start=1):
            groups.setdefault(number if is_named else channel.change, []).append(number)
        self.members = list(groups.values())  # the channel numbers of each group
        self.has_twins = len(self.members) < len(model.channels)
        changes = [model.channels[members[0] - 1].change for members in self.members]
        self.changes = Jumps.of(changes, len(model.species))
        # The channels' indices in the order of their groups, and where each group starts in that.
        self._order = np.array([number - 1 for each in self.members for number in each], int)
        self._starts = np.cumsum([0, *map(len, self.members)])

    def name(self, group: int) -> str:
        first, *others = self.members[group]
        return self.model.channel_text(first) + (" and those with its change" if others else "")

    def merged(self, by_channel: Floats) -> Floats:
        """Add up the columns of each group, in an array whose last axis is the channel."""
        if not self.has_twins:
            return by_channel
        return np.add.reduceat(by_channel[..., self._order], self._starts[:-1], -1)

    def fired_rates(self, rates: StepRates, fired: Integers) -> Floats:
        """The rate of the group that fired in each step, or 0 if none did."""
        steps = np.flatnonzero(fired >= 0)
        members = self._starts[fired[steps]]
        if self.has_twins:
            sizes = self._starts[fired[steps] + 1] - members
            members = np.repeat(members - sizes.cumsum() + sizes, sizes) + np.arange(sizes.sum())
            steps = np.repeat(steps, sizes)
        own = rates.of(steps, self._order[members])
        return np.asarray(np.bincount(steps, own, len(fired)), np.float64)

    def identify(self, steps: LoggedSteps, jumps: Jumps) -> Integers:
        """The group that fired in each step, or −1 if there is no event or no group fits it."""
        if not (self.is_named and self.members):
            return np.where(steps.is_event, self.changes.find(jumps), -1)
        groups = np.clip(np.nan_to_num(steps.channel) - 1, 0, len(self.members) - 1).astype(int)
        fits = steps.is_event & (steps.channel == groups + 1) & self.changes.equal(groups, jumps)
        return np.where(fits, groups, -1)


def legal_steps(
    groups: ChannelGroups, plan: RatePlan, steps: LoggedSteps, horizon: float
) -> tuple[Integers, Floats, StepRates]:
    """The group that fired in each step, its rate, and the rates of all the channels.

    Raises IllegalError if a step is impossible. [checks PATH-2, PICK-2]
    """
    model = groups.model

    def refuse(is_wrong: Flags, cause: Cause, what: str, expected: str, column: Floats) -> None:
        for row in map(int, np.flatnonzero(is_wrong)):
            seen = state_text(model, column[row]) if column.ndim == 2 else repr(float(column[row]))
            raise IllegalError(event_symptom(steps, row, cause, what, expected, seen))

    initial = np.array(model.initial, dtype=np.float64)
    is_misplaced = (steps.index == 0) & (steps.intervals is None)
    is_misplaced[is_misplaced] = (steps.before[is_misplaced] != initial).any(axis=1)
    refuse(is_misplaced, causes.START, "the state before", state_text(model, initial), steps.before)
    # The state before a step has been checked, so only the counts that move can be wrong.
    jumps = Jumps.between(steps.before, steps.after)
    counts = steps.after[jumps.rows, jumps.species]
    if not ((counts == np.rint(counts)) & (np.abs(counts) < EXACT_COUNTS)).all():
        require_whole(model, steps.after, partial(event_symptom, steps))
    error = np.maximum(steps.start_error, steps.end_error)
    is_early = ~(steps.end + error >= steps.start)  # True for NaN.
    refuse(is_early, causes.TIME_ORDER, "the time of", "no earlier than the last", steps.end)
    is_late = steps.end - steps.end_error > horizon
    refuse(is_late, causes.PAST_HORIZON, "the time of", f"below T = {horizon!r}", steps.end)

    fired = groups.identify(steps, jumps)
    for row in map(int, np.flatnonzero(steps.is_event & (fired < 0))):
        raise IllegalError(_unknown_jump(groups, steps, row))

    # A jump at a rate of 0 may lead to a state where the model is ill-posed. That is the fault of
    # the simulator, so look for such a jump before blaming the model.
    low, high = (bounds[jumps.species] for bounds in groups.bounds)
    last = jumps.rows[(counts < low) | (counts > high)].min(initial=len(fired))
    try:
        rates = plan.during(steps.rows(slice(last + 1)))
    except IllPosedError:
        for row, group in enumerate(fired):
            exact = steps.model_at(row, model).propensities(tuple(map(int, steps.before[row])))
            if group >= 0 and not any(exact[number - 1] for number in groups.members[group]):
                raise IllegalError(_zero_rate_jump(groups, steps, row, group)) from None
        raise
    fired_rates = groups.fired_rates(rates, fired[: last + 1])
    for row in map(int, np.flatnonzero((fired[: last + 1] >= 0) & (fired_rates == 0))):
        raise IllegalError(_zero_rate_jump(groups, steps, row, fired[row]))
    return fired, fired_rates, rates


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
            expected = state_text(model, before + groups.changes.vector(int(number) - 1))
        else:
            expected += f", by a channel from 1 to {len(model.channels)}"
    return event_symptom(steps, row, causes.ILLEGAL_JUMP, "the state after", expected, observed)


def _zero_rate_jump(groups: ChannelGroups, steps: LoggedSteps, row: int, group: int) -> Symptom:
    expected = f"one with a positive rate at {state_text(groups.model, steps.before[row])}"
    observed = f"{groups.name(group)}, whose rate is 0"
    since = steps.intervals.since[row] if steps.intervals else BEFORE_ANY
    cause = causes.OLD_RATES if since == STRAIGHT_AFTER else causes.ZERO_RATE
    return event_symptom(steps, row, cause, "the channel of", expected, observed)
