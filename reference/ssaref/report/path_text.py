"""A path as a table, as CSV or as JSON. It is written step by step, so it may be of any length."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from tempfile import SpooledTemporaryFile
from typing import Any

from ssaref.core.exact.rationals import exact_text, rounded_text
from ssaref.core.exact.times import Time
from ssaref.core.model import Model, State
from ssaref.core.path import (
    APPROXIMATE_LAW,
    Event,
    Execution,
    Status,
    Step,
    Trial,
    end_time,
    variables_at,
)
from ssaref.report.step_text import Explainer
from ssaref.report.text import printable

FORMAT_VERSION = 1

# The statuses of a path that ends before the procedure does. [implements EXACT-6]
INTERRUPTED, FAILED = "interrupted", "error"


@dataclass
class PathWriter(ABC):
    """Gives the text for the start of a path, for each step, and for the end."""

    model: Model
    horizon: Fraction
    budget: int | None
    seed: int | None
    run: int
    dt: Fraction | None
    digits: int
    explain: bool

    def __post_init__(self) -> None:
        # The path so far. It counts as interrupted until a step gives it a status.
        self.events, self.status, self.reached = 0, INTERRUPTED, Time()
        self.executions, self.values = 0, self.model.initial_values
        self.variable_names = [name for name, _ in self.model.variables]
        self.explainer = Explainer(self.model, self.horizon, self.budget, self.digits)

    @abstractmethod
    def start(self) -> str: ...

    @abstractmethod
    def change(self, change: Event | Execution) -> str: ...

    @abstractmethod
    def end(self) -> Iterator[str]: ...

    def step(self, step: Step | Trial) -> str:
        outcome = step.outcome
        if isinstance(outcome, Event | Execution):
            if isinstance(outcome, Event):
                self.events += 1
            else:
                self.executions, self.values = self.executions + 1, outcome.values
            text = self.change(outcome)
            self.reached = outcome.time  # Only now, since writing the change may fail.
            return text
        if isinstance(outcome, Status):
            self.status, self.reached = outcome, end_time(outcome, self.reached, self.horizon)
        return ""

    def share_done(self, time: Time) -> float:
        of_budget = self.events / self.budget if self.budget else 0.0
        return max(of_budget, float(Fraction(time.rounded(4)) / self.horizon))

    def summary(self) -> str:
        """How the path ended, in words. [implements STATUS-1, STATUS-2, STATUS-3]"""
        status, end = self.status, self.reached.text(self.digits)
        if status == Status.ABSORBED:
            meaning = f"No channel can fire, so the last state holds through T = {end}"
        elif status == Status.HORIZON:
            meaning = f"The last state holds through T = {end}"
        else:
            meaning = f"The path is incomplete: it stops at {end}, short of T"
        done = f"{self.events} event{'s' * (self.events != 1)}"
        if self.model.interventions:
            done += f" and {self.executions} intervention{'s' * (self.executions != 1)}"
        return f"Status: {status}, after {done}. {meaning}."

    def variables(self, time: Time, state: State) -> list[str | None]:
        if not self.variable_names:
            return []
        values = variables_at(self.model, time, state, self.values)
        return [None if value is None else rounded_text(value, self.digits) for value in values]


class TableWriter(PathWriter):
    """For a person. Column widths are fixed in advance, so a very long number misaligns its row."""

    def start(self) -> str:
        model = self.model
        caveat = "" if self.dt is None else f"Note: {APPROXIMATE_LAW}.\n"  # [implements SEQ-7]
        if self.explain:
            return caveat
        self.channels = [""] + [  # The initial row has channel 0.
            printable(" ".join([str(number), *channel.name.split()]))
            for number, channel in enumerate(model.channels, start=1)
        ]
        self.interventions = [
            printable(" ".join([f"intervention {number}", *each.name.split()]))
            for number, each in enumerate(model.interventions, start=1)
        ]
        widths = [max(len(each.name), len(str(each.initial)) + 1, 5) for each in model.species]
        widths += [max(len(name), 8) for name in self.variable_names]
        channel_width = max(map(len, ["channel", *self.channels, *self.interventions]))
        columns = ["{:>7}", f"{{:<{self.digits + 5}}}", f"{{:<{channel_width}}}"]
        self.row = "  ".join([*columns, *(f"{{:>{width}}}" for width in widths)]) + "\n"
        header = self.row.format("event", "time", "channel", *model.names, *self.variable_names)
        return caveat + header + self.change(Event(Time(), 0, model.initial))

    def step(self, step: Step | Trial) -> str:
        row = super().step(step)
        return self.explainer.text(step) + "\n" if self.explain else row

    def change(self, change: Event | Execution) -> str:
        if self.explain:
            return ""
        time, number, state = change[:3]
        is_event = isinstance(change, Event)
        label = self.channels[number] if is_event else self.interventions[number - 1]
        variables = [value or "undefined" for value in self.variables(time, state)]
        count = self.events if is_event else ""
        return self.row.format(count, time.text(self.digits), label, *state, *variables)

    def end(self) -> Iterator[str]:
        yield self.summary() + "\n"


class CsvWriter(PathWriter):
    """An event table, with the status on its last row. Names and numbers need no quoting."""

    def start(self) -> str:
        names, variables = self.model.names, self.variable_names
        taken = {*names, *variables}
        *first, status = (_unused(name, taken) for name in ("run", "time", "channel", "status"))
        last = [_unused("intervention", taken)] if self.model.interventions else []
        # Each row is held back until we know whether it is the last.
        self._hold(Time(), self.model.initial)
        return ",".join([*first, *names, status, *variables, *last]) + "\n"

    def change(self, change: Event | Execution) -> str:
        row = self._held_row("")
        if isinstance(change, Event):
            self._hold(change.time, change.state, channel=str(change.channel))
        else:
            self._hold(change.time, change.state, intervention=str(change.intervention))
        return row

    def end(self) -> Iterator[str]:
        # Only a path that reached T has a row at T. [implements STATUS-2]
        if self.status in (Status.ABSORBED, Status.HORIZON):
            yield self._held_row("")
            self._hold(self.reached, self.state)
        yield self._held_row(self.status)

    def _hold(self, time: Time, state: State, channel: str = "", intervention: str = "") -> None:
        after = [value or "" for value in self.variables(time, state)]
        after += [intervention] if self.model.interventions else []
        self.state = state
        self.held = [str(self.run), time.text(self.digits), channel, *map(str, state)], after

    def _held_row(self, status: str) -> str:
        before, after = self.held
        return ",".join([*before, status, *after]) + "\n"


def _unused(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "_"
    return name


class JsonWriter(PathWriter):
    """One document, with an event on each line and the status last."""

    def start(self) -> str:
        fields: dict[str, Any] = {
            "format": "ssaref-run",
            "version": FORMAT_VERSION,
            "method": "direct" if self.dt is None else "sequential",
            "horizon": exact_text(self.horizon),
            "budget": self.budget,
            "seed": self.seed,
            "run": None if self.seed is None else self.run,
            "digits": self.digits,
            "species": self.model.names,
            "channels": [channel.name for channel in self.model.channels],
            "initial": self.model.initial,
        }
        if self.dt is not None:
            fields |= {"dt": exact_text(self.dt), "note": APPROXIMATE_LAW}  # [implements SEQ-7]
        if self.variable_names:
            fields["initial_variables"] = self._named_variables(Time(), self.model.initial)
        if self.model.interventions:
            fields["interventions"] = [each.name for each in self.model.interventions]
        # Only one list can stream, so the others wait, on disk if they are long.
        wanted = {"executions": self.model.interventions, "steps": self.explain}
        self.waiting = {
            name: SpooledTemporaryFile(2**20, "w+", encoding="ascii")  # noqa: SIM115
            for name in wanted
            if wanted[name]
        }
        return json.dumps(fields).removesuffix("}") + ',\n"events": ['

    def step(self, step: Step | Trial) -> str:
        if self.explain:
            self._add("steps", json.dumps(self.explainer.record(step)))
        return super().step(step)

    def change(self, change: Event | Execution) -> str:
        time, number, state = change[:3]
        kind = "channel" if isinstance(change, Event) else "intervention"
        fields = f'"time": "{time.text(self.digits)}", "{kind}": {number}, "state": {list(state)}'
        if self.variable_names:
            fields += f', "variables": {json.dumps(self._named_variables(time, state))}'
        if isinstance(change, Event):
            return f"{',' * (self.events > 1)}\n{{{fields}}}"
        self._add("executions", f'{{{fields}, "after_events": {self.events}}}')
        return ""

    def end(self) -> Iterator[str]:
        for name, file in self.waiting.items():
            with file:
                yield f'],\n"{name}": ['
                file.seek(0)
                yield from file
        yield f'],\n"status": "{self.status}", "end_time": "{self.reached.text(self.digits)}"}}\n'

    def _add(self, name: str, entry: str) -> None:
        file = self.waiting[name]
        file.write(f"{',' * (file.tell() > 0)}\n{entry}")

    def _named_variables(self, time: Time, state: State) -> dict[str, str | None]:
        return dict(zip(self.variable_names, self.variables(time, state), strict=True))
