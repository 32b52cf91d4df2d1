"""Epochs: the stretches of time between a law's scheduled instants. [implements CME-9, CME-10]

A state here has a last column after its counts. That is the number of its *regime*, which holds the
rest of its situation: the values of parameters, and the executions that are pending. The triggers'
truths need no place, since they follow from the rest once the interventions have settled.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ssaref.analysis.domains.doubles import normal_double
from ssaref.analysis.domains.estimates import estimate
from ssaref.analysis.orderings import orderings
from ssaref.analysis.rate_tables import estimate_rates, fill_rates
from ssaref.analysis.work import WorkMeter
from ssaref.array_types import Flags, Floats, Integers
from ssaref.core.errors import LimitError
from ssaref.core.exact.rationals import Rational, simplest
from ssaref.core.exact.times import Time
from ssaref.core.model import Model, State, Values
from ssaref.core.model.expressions import Count, Expression, species_in
from ssaref.core.model.phases import Phases
from ssaref.core.path import Execution, Triggered
from ssaref.core.settling import Pending, Situation
from ssaref.master.dynamics import Detours, Dynamics, Landings
from ssaref.master.limits import CALL_WORK, MAX_COUNT, TooLargeError, require_memory
from ssaref.master.projections import row_kinds

EXACT_WORK = 50 * CALL_WORK  # A small step in exact arithmetic, such as reading three triggers.
REGIME_BYTES = 2000


class Regime(NamedTuple):
    values: Values
    # For each execution to come: its time, its intervention, and any new values already taken.
    pending: tuple[tuple[Fraction, int, tuple[Rational, ...] | None], ...] = ()


# What interventions do to a state, with its chance: the new entry of each column that they set.
Effect = tuple[dict[int, int], Fraction]


class EarlierInstant(Exception):
    """A state was found whose phase ends within the epoch, which must therefore be cut short."""

    def __init__(self, time: Fraction) -> None:
        self.time = time


class Regimes:
    """The regimes that a solution has met, and what its epochs share."""

    def __init__(self, model: Model, meter: WorkMeter) -> None:
        self.model, self.meter, self.phases = model, meter, Phases(model)
        self.listed = [Regime(model.initial_values)]
        self._numbers = {self.listed[0]: 0}
        formulas = [formula for each in model.interventions for formula in each.formulas]
        # The columns of a state that decide what interventions do to it, and when its phase ends.
        self.read = [*sorted(set().union(*map(species_in, formulas))), -1]
        self.timing = [*self.phases.timing_species, -1]
        self._groups = _independent_groups(model) or [(self.read, [])]

    def number(self, now: Situation) -> int:
        pending = [
            (due.fraction(), number, None if results is None else tuple(results))
            for due, number, results in now.pending
        ]
        regime = Regime(now.values, tuple(pending))
        if regime not in self._numbers:
            what = f"{len(self.listed):,} combinations of parameters and pending executions"
            require_memory(REGIME_BYTES * len(self.listed), what)
            self._numbers[regime] = len(self.listed)
            self.listed.append(regime)
        return self._numbers[regime]

    def situation(self, state: State, time: Fraction | None) -> Situation:
        """That of a state, with its triggers as they are at a time, or else before time 0."""
        now, (values, pending) = Situation.at_start(self.model), self.listed[state[-1]]
        now.state, now.values = state[:-1], values
        for due, number, results in pending:
            taken = None if results is None else list(results)
            now.pending.append(Pending(Time() + due, number, taken))
        if time is not None:
            triggers = (each.trigger for each in self.model.interventions)
            now.truths = [bool(self.model.value(x, now.state, values, time)) for x in triggers]
        return now

    def next_instant(self, state: State, time: Fraction) -> Fraction | None:
        """The first instant after a time that is scheduled for a state. [implements INT-6]"""
        values, pending = self.listed[state[-1]]
        self.spend(len(self.phases.thresholds) / 2)
        end = self.phases.at(Time() + time, state[:-1], values).end
        return min(filter(None, [end, *(due for due, *_ in pending[:1])]), default=None)

    def at_instant(self, states: Integers, time: Fraction, before: Fraction | None) -> Landings:
        """Where an instant takes states. `before` is in the epoch that it ends, if there is one."""
        parts = []
        for columns, _ in self._groups:
            firsts, kinds = row_kinds(states[:, columns])
            chosen = (self.situation(tuple(state), before) for state in states[firsts].tolist())
            parts.append(
                _landings(states, kinds, [self.effects(now, time, None) for now in chosen])
            )
        for part, (_, targets) in zip(parts[1:], self._groups[1:], strict=True):
            parts[0].states[:, targets] = part.states[:, targets]
        return parts[0]

    def effects(self, now: Situation, time: Fraction, epoch: "Epoch | None") -> list[Effect]:
        """Of an instant, or else of an event that has just happened within an epoch."""
        chances: dict[tuple[tuple[int, int], ...], Fraction] = {}
        for chance, after, steps, error in orderings(self.phases, now, Time() + time, not epoch):
            if error:
                raise error
            executions = sum(isinstance(step.outcome, Execution) for step in steps)
            self.spend((1 + executions) * (2 + len(self.model.interventions) / 3))
            assigned = set[int]()
            for outcome in (step.outcome for step in steps):
                if epoch and isinstance(outcome, Triggered):
                    self._require_markov(outcome.intervention, outcome.due > time)
                if isinstance(outcome, Execution):
                    if epoch:
                        epoch.require_lasting(outcome.state, outcome.values)
                    assignments = self.model.interventions[outcome.intervention - 1].assignments
                    assigned |= {a.target.index for a in assignments if isinstance(a.target, Count)}
            entries = [(index, after.state[index]) for index in sorted(assigned)]
            if any(abs(count) >= MAX_COUNT for _, count in entries):
                raise TooLargeError("a count may reach 2^62, which is the limit for a law")
            key = (*entries, (-1, self.number(after)))
            chances[key] = chances.get(key, 0) + chance
        return [(dict(entries), chance) for entries, chance in chances.items()]

    def spend(self, steps: float) -> None:
        """Count so many steps of exact work."""
        self.meter.spent += steps * EXACT_WORK
        if not self.meter.affords(0):
            raise TooLargeError(
                "the model is too large: its interventions and phases would take more than the "
                f"limit of {self.meter.limit:.3g} operations"
            )

    def _require_markov(self, number: int, is_delayed: bool) -> None:
        """An intervention that an event has triggered must leave no trace of the event's time."""
        if self.model.interventions[number - 1].reads_time:
            cause = "reads the time, which is random, in an assignment, a delay or a priority"
        elif is_delayed:
            cause = "has a delay, so the counts are not a Markov process"
        else:
            return
        raise LimitError(
            f"{self.model.source}: {self.model.intervention_text(number)} can be triggered by a "
            f"channel's jump and {cause}; law does not support that, but run and ensemble do"
        )


class Epoch(Dynamics):
    """From `start` to `end`, both left out, no instant is scheduled for any state in use."""

    def __init__(
        self, regimes: Regimes, states: Integers, start: Fraction, latest: Fraction
    ) -> None:
        """It ends at the first instant for these states, or else at the latest time allowed."""
        super().__init__(regimes.model)
        firsts = states[row_kinds(states[:, regimes.timing])[0]].tolist()
        instants = (regimes.next_instant(tuple(state), start) for state in firsts)
        self.regimes, self.start, self.end = regimes, start, min([latest, *filter(None, instants)])
        self.inside = (start + self.end) / 2
        self._changes = np.pad(super().changes(), ((0, 0), (0, 1)))
        self._fixed: dict[int, tuple[Model, list[tuple[Expression, Flags]]]] = {}
        self._lasting: set[tuple[Values, tuple[int, ...]]] = set()
        self._effects: dict[tuple[int, ...], list[Effect]] = {}

    def changes(self) -> Integers:
        return self._changes

    def estimate_rates(self, states: Integers) -> Floats:
        table = np.empty((len(states), len(self.model.channels)))
        for regime, rows in self._by_regime(states):
            table[rows] = estimate_rates(self._in_regime(regime)[0], states[rows, :-1])
        return table

    def fill_rates(self, states: Integers, table: Floats) -> Floats:
        if len(states) and self.regimes.phases.thresholds:
            for *counts, regime in states[row_kinds(states[:, self.regimes.timing])[0]].tolist():
                self.require_lasting(tuple(counts), self.regimes.listed[regime].values)
        for regime, rows in self._by_regime(states):
            table[rows] = fill_rates(self._in_regime(regime)[0], states[rows, :-1], table[rows])
        return table

    def exact_rate(self, state: State, channel: int) -> Rational:
        return self._in_regime(state[-1])[0].propensity(state[:-1], channel + 1)

    def may_detour(self, states: Integers, channels: Integers) -> Flags:
        found = np.zeros(len(states), np.bool_)
        for regime, rows in self._by_regime(states):
            for trigger, movers in self._in_regime(regime)[1]:
                moved = rows[movers[channels[rows]]]
                before = np.sign(abs(estimate(trigger, states[moved].T)))
                after = estimate(trigger, (states[moved] + self._changes[channels[moved]]).T)
                # A truth in doubt is NaN. One that turns false can cancel what is pending.
                rise = np.sign(abs(after)) - before
                found[moved] |= ~(rise == 0 if self.regimes.listed[regime].pending else rise <= 0)
        return found

    def detours(self, states: Integers, table: Floats) -> Detours | None:
        if self.regimes.read == [-1]:
            return None
        direct = table.copy()
        for channel in np.flatnonzero(self._movers(self.regimes.read)).tolist():
            rows = np.flatnonzero(table[:, channel])
            direct[rows[self.may_detour(states[rows], np.full(len(rows), channel))], channel] = 0
        sources, channels = np.nonzero(direct != table)
        if not len(sources):
            return None
        keys = np.column_stack([states[sources][:, self.regimes.read], channels])
        firsts, kinds = row_kinds(keys)
        effects = [
            self._after_jump(tuple(keys[row].tolist()), states[sources[row]]) for row in firsts
        ]
        jumps, ends, chances = _landings(states[sources] + self._changes[channels], kinds, effects)
        moves = (ends != states[sources[jumps]]).any(axis=1)
        sources, channels = sources[jumps[moves]], channels[jumps[moves]]
        landings, rates = Landings(sources, ends[moves], chances[moves]), table[sources, channels]
        for row in np.flatnonzero(landings.chances != 1).tolist():  # [implements CME-2]
            rate = self.exact_rate(tuple(states[sources[row]].tolist()), int(channels[row]))
            rates[row] = normal_double(rate * landings.chances[row])
        if np.isnan(rates).any():
            raise TooLargeError("a rate times the chance of a lot is too small for a double")
        return Detours(direct, landings, channels, rates)

    def require_lasting(self, counts: State, values: Values) -> None:
        """Check that a state's phase lasts for the whole epoch, as `inside` assumes."""
        phases = self.regimes.phases
        key = values, tuple(counts[index] for index in phases.timing_species)
        if key not in self._lasting:
            self.regimes.spend(len(phases.thresholds) / 2)
            end = phases.at(Time() + self.start, counts, values).end
            if end is not None and end < self.end:
                raise EarlierInstant(end)
            self._lasting.add(key)

    def _after_jump(self, key: tuple[int, ...], source: Integers) -> list[Effect]:
        """`key` has the columns of the source that interventions read, and then the channel."""
        if key not in self._effects:
            now = self.regimes.situation(tuple(source.tolist()), self.inside)
            now.state = self.model.jump(now.state, key[-1] + 1)
            self.require_lasting(now.state, now.values)
            self._effects[key] = self.regimes.effects(now, self.inside, self)
        return self._effects[key]

    def _movers(self, columns: list[int]) -> Flags:
        """Which channels change one of these columns."""
        return np.asarray(self._changes[:, columns].any(axis=1))

    def _by_regime(self, states: Integers) -> Iterator[tuple[int, Integers]]:
        """Each regime that some of the states have, and the rows of those."""
        order = np.argsort(states[:, -1], kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(states[order, -1])) + 1):
            if len(rows):
                self.regimes.spend(1 / 2)
                yield int(states[rows[0], -1]), rows

    def _in_regime(self, regime: int) -> tuple[Model, list[tuple[Expression, Flags]]]:
        """A regime's plain model, and each trigger on counts with the channels that move it."""
        if regime not in self._fixed:
            values, triggers = self.regimes.listed[regime].values, []
            self.regimes.spend(len(self.model.channels) + len(self.model.interventions))
            for each in self.model.interventions:
                trigger = self.model.fixed(each.trigger, values, self.inside)
                if read := sorted(species_in(trigger)):
                    triggers.append((trigger, self._movers(read)))
            self._fixed[regime] = self.regimes.phases.model_at(values, self.inside), triggers
        return self._fixed[regime]


def _independent_groups(model: Model) -> list[tuple[list[int], list[int]]]:
    """Columns, each with the species whose new counts they alone decide. Empty if lots may matter.

    The first group decides which executions are made, and the new regime. So to halve two counts,
    it is enough to settle each value of each, and not each pair of values.
    """
    if any(each.priority is not None for each in model.interventions):
        return []
    deciding, feeders = set[int](), defaultdict[int, set[int]](set)
    for each in model.interventions:
        deciding |= species_in(each.trigger) | species_in(each.delay)
        for one in each.assignments:
            if isinstance(one.target, Count) and each.delay == 0:
                feeders[one.target.index] |= species_in(one.value)
            else:  # Its value may become part of the regime.
                deciding |= species_in(one.value)

    def with_feeders(species: set[int]) -> tuple[int, ...]:
        while more := set().union(*(feeders.get(index, ()) for index in species)) - species:
            species = species | more
        return (*sorted(species), -1)

    groups: dict[tuple[int, ...], list[int]] = {with_feeders(deciding): []}
    for target, read in feeders.items():
        groups.setdefault(with_feeders(deciding | read), []).append(target)
    return [(list(columns), targets) for columns, targets in groups.items()]


def _landings(states: Integers, kinds: Integers, effects: Sequence[list[Effect]]) -> Landings:
    """Apply to each state the effects of its kind."""
    counts = np.array(list(map(len, effects)))
    flat = [effect for options in effects for effect in options]
    size = int(counts[kinds].sum())
    require_memory(size * (40 * states.shape[1] + 100), f"{size:,} outcomes of interventions")
    entries = np.zeros((len(flat), states.shape[1]), np.int64)
    is_set = np.zeros(entries.shape, np.bool_)
    for row, (changed, _) in enumerate(flat):
        entries[row, list(changed)], is_set[row, list(changed)] = list(changed.values()), True
    sources = np.repeat(np.arange(len(states)), counts[kinds])
    nth = np.arange(size) - np.searchsorted(sources, sources)
    chosen = (np.cumsum(counts) - counts)[kinds[sources]] + nth
    chances = np.array([simplest(chance) for _, chance in flat], object)[chosen]
    return Landings(sources, np.where(is_set[chosen], entries[chosen], states[sources]), chances)
