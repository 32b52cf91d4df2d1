"""A simulator with interventions, in plain Python, and the mistakes that can be planted in it.

It reads the protocol's plain data, and shares no code with ssaref's engines.
"""

import math
import random
from dataclasses import dataclass
from functools import cache

from ssaref.conformance import causes as c
from tests.catalogue.entries import SAMPLES, STATISTICAL, Entry, by_name


def _piecewise(*parts):
    return next((v for v, test in zip(parts[::2], parts[1::2], strict=False) if test), parts[-1])


_FUNCTIONS = {"piecewise": _piecewise, "floor": math.floor, "pow": math.pow}
_compiled = cache(lambda formula: compile(formula, "formula", "eval"))


@dataclass(frozen=True)
class Intervening:
    """`rows` is what a log shows of an execution: "after", "both", "before" or "none"."""

    mistake: str = ""
    rows: str = "after"
    shows_before: bool = False  # whether a sample at an instant is taken before its executions
    is_reversed: bool = False  # whether, of executions without a priority, the last goes first
    clock: float = 1.0  # a factor on every rate
    keeps_truths: bool = False  # whether triggers stay as the last run left them, until an event

    def build(self, most_events=None):
        return self

    def samples(self, model, times, runs, seed):
        generator = random.Random(seed)
        return [run.samples for run in self._runs(model, times, runs, generator)]

    def events(self, model, horizon, runs, seed):
        generator = random.Random(seed)
        return [{"events": run.log} for run in self._runs(model, [0, horizon], runs, generator)]

    def _runs(self, model, grid, runs, generator):
        truths = None
        for _ in range(runs):
            yield (run := _Run(self, model, grid, generator, truths))
            truths = run.truths if self.keeps_truths else None


class _Run:
    def __init__(self, design, model, grid, generator, truths=None):
        if model.switches is None:
            raise NotImplementedError("the times of the switches are not listed")
        self.design, self.model, self.generator = design, model, generator
        self.mistake, self.grid, self.horizon = design.mistake, grid, grid[-1]
        self.names = dict(zip(model.species, model.initial, strict=True))
        self.names |= {**model.parameters, "time": 0.0}
        self.first = dict(self.names)
        self.truths = [each.initial_value for each in model.interventions]
        if self.mistake in ("starts-true", "starts-false"):
            self.truths = [
                self.mistake == "starts-true" and each.at is None for each in model.interventions
            ]
        self.time, self.pending, self.fired, self.samples, self.log = 0.0, [], set(), [], []
        self.kept_truths = truths
        self._run()

    def state(self):
        return [self.names[name] for name in self.model.species]

    def value(self, formula, names=None):
        return eval(_compiled(formula), _FUNCTIONS, names or self.names)

    def rates(self):
        names = self.names | {"time": math.nextafter(self.time, math.inf)}
        if self.mistake == "fixed-parameters":
            names |= self.model.parameters
        if self.mistake == "fixed-time":
            names["time"] = 0.0
        return [self.design.clock * self.value(e.propensity, names) for e in self.model.channels]

    def instant(self):
        times = [*self.model.switches, *(due for due, _, _ in self.pending)]
        times += [self.value(each.at) for each in self.model.interventions if each.at]
        if self.mistake in ("late", "late-on-grid"):
            times = self.grid * (self.mistake == "late-on-grid")
        return min((time for time in times if time > self.time), default=math.inf)

    def _run(self):
        self.settle()
        self.truths = self.kept_truths or self.truths
        rates, arrival = self.rates(), None
        while self.time < self.horizon:
            total, instant = sum(rates), self.instant()
            if arrival is None:
                arrival = self.time + self.generator.expovariate(total) if total else math.inf
            if not total and self.mistake == "stops-when-idle":
                break
            if min(arrival, instant) > self.horizon:
                break
            self.record(min(arrival, instant))
            if instant <= arrival:
                self.settle()
                rates = rates if self.mistake == "old-rates" else self.rates()
                arrival = arrival if self.mistake == "kept-wait" and total else None
                continue
            if total:
                [channel] = self.generator.choices(self.model.channels, rates)
                self.jump(channel)
                stale = self.rates()
                if self.mistake == "late-on-grid":
                    self.row()
                elif self.settle(is_event=True) and self.mistake == "event-twice":
                    self.jump(channel)
                    self.log[-1] = (self.time, None, self.state())
            rates = stale if total and self.mistake == "old-rates" else self.rates()
            arrival = None
        self.samples += [self.state()] * (len(self.grid) - len(self.samples))
        self.log.append((self.horizon, None, self.state()))

    def record(self, time):
        """Move on to a time, and fill the grid up to it."""
        for point in self.grid[len(self.samples) :]:
            if point > time or (point == time and not self.design.shows_before):
                break
            self.samples.append(self.state())
        self.time = self.names["time"] = time

    def jump(self, channel):
        sides = zip(self.model.species, channel.reactants, channel.products, strict=True)
        for name, used, made in sides:
            self.names[name] += made - used

    def row(self):
        self.log.append((self.time, None, self.state()))

    def settle(self, is_event=False):
        """Trigger and execute, and write the log's rows. Return whether anything was executed."""
        rows, start, has_executed = self.design.rows, self.state(), False
        if self.mistake == "repeats" and is_event:
            self.truths = [False] * len(self.truths)
        if is_event and rows in ("both", "before"):
            self.row()
        self.trigger()
        while due := [each for each in self.pending if each[0] <= self.time]:
            self.pending.remove(chosen := self.foremost(due))
            self.execute(*chosen[1:])
            has_executed = True
            if rows == "both":
                self.row()
            if self.mistake != "no-cascade":
                self.trigger()
        if rows == "before" and not is_event:
            self.log.append((self.time, None, start))
        elif rows == "after" or (rows == "none" and is_event):
            self.row()
        return has_executed

    def trigger(self):
        after = self.names | {"time": math.nextafter(self.time, math.inf)}
        for number, each in enumerate(self.model.interventions):
            formula = each.trigger
            if self.mistake == "weak-comparisons" and "time" not in formula:
                formula = formula.replace(" > ", " >= ").replace(" < ", " <= ")
            was_true, is_true = self.truths[number], bool(self.value(formula, after))
            self.truths[number] = is_true
            others = [entry for entry in self.pending if entry[1] != number]
            is_barred = {
                "ignored": True,
                "once": number in self.fired,
                "one-pending": len(others) < len(self.pending),
            }.get(self.mistake)
            if is_true and not was_true and not is_barred:
                self.fired.add(number)
                delay = 0 if self.mistake == "no-delay" else self.value(each.delay)
                delay *= 1.05 if self.mistake == "long-delay" else 1
                self.pending = list(others) if self.mistake == "restarts" else self.pending
                is_early = {"early-values": True, "late-values": False}.get(
                    self.mistake, each.values_from_trigger_time
                )
                self.pending.append((self.time + delay, number, is_early and self.results(each)))
            is_kept = {"persistent": True, "never-persistent": False}.get(
                self.mistake, each.persistent
            )
            if not (is_true or is_kept):
                self.pending = others

    def results(self, intervention):
        names, results = dict(self.names), {}
        for name, formula in intervention.set.items():
            results[name] = self.value(formula, names)
            if self.mistake == "sequential":
                names[name] = results[name]
        return results

    def foremost(self, due):
        formulas = [self.model.interventions[number].priority for _, number, _ in due]
        if not any(formulas) or self.mistake == "no-priorities":
            return due[-1 if self.design.is_reversed else 0]
        priorities = [self.value(formula) if formula else -math.inf for formula in formulas]
        best = (min if self.mistake == "lowest-first" else max)(priorities)
        tied = [each for each, p in zip(due, priorities, strict=True) if p == best]
        return tied[0] if self.mistake == "first-of-ties" else self.generator.choice(tied)

    def execute(self, number, results):
        self.names |= results or self.results(self.model.interventions[number])


def _fault(name, description, cause, modes=STATISTICAL):
    return Entry(name, description, Intervening(name), modes, (cause.clause,), cause)


INTERVENING = by_name(
    *(
        Entry(f"rows-{rows}", f"A log that shows {words}", Intervening(rows=rows), STATISTICAL, ())
        for rows, words in (
            ("after", "the state after the executions"),
            ("both", "each event and each execution"),
            ("before", "only the state before the executions"),
            ("none", "only events, with what they set off"),
        )
    ),
    Entry("last-first", "The opposite open order", Intervening(is_reversed=True), STATISTICAL, ()),
    Entry(
        "sample-before",
        "Records a sample before the executions at its time",
        Intervening(shows_before=True),
        SAMPLES,
        ("INT-7",),
    ),
)

# Each has the cause that its first finding must name.
INTERVENTION_FAULTS = by_name(
    _fault("ignored", "Interventions are ignored", c.MISSED),
    _fault("once", "Each is triggered only once", c.ONLY_ONCE),
    _fault("no-cascade", "Triggers are not read after an execution", c.LATE),
    _fault("stops-when-idle", "A total rate of 0 ends the run", c.MISSED_WHEN_IDLE),
    _fault("late", "Instants are noticed at the next event", c.LATE),
    _fault("late-on-grid", "Triggers are read only at grid times", c.LATE_ON_GRID, SAMPLES),
    _fault("repeats", "A true trigger fires after every event", c.REPEATED),
    _fault("old-rates", "Rates are not recomputed after an execution", c.OLD_RATES),
    _fault("kept-wait", "The wait that passed an instant is kept", c.OLD_RATES),
    _fault("fixed-parameters", "Rates keep their first parameters", c.UNCHANGED_RATES),
    _fault("fixed-time", "Rates read the time as 0", c.UNCHANGED_RATES),
    _fault("no-delay", "Delays are ignored", c.IGNORED_DELAY),
    _fault("one-pending", "No trigger counts during a delay", c.ONE_PENDING),
    _fault("persistent", "Nothing is cancelled", c.PERSISTENCE),
    _fault("never-persistent", "Persistent executions are cancelled too", c.PERSISTENCE),
    _fault("starts-true", "No trigger fires at time 0", c.INITIAL_VALUE),
    _fault("starts-false", "Every true trigger fires at time 0", c.INITIAL_VALUE),
    _fault("sequential", "Assignments are made one after another", c.SEQUENTIAL),
    _fault("early-values", "New values always come from the trigger", c.VALUE_TIME),
    _fault("late-values", "New values always come from the execution", c.VALUE_TIME),
    _fault("no-priorities", "Priorities are ignored", c.PRIORITY),
    _fault("first-of-ties", "The first of equal priorities always wins", c.PRIORITY, SAMPLES),
    _fault("event-twice", "An event is applied again after what it set off", c.NEW_VALUES),
)
