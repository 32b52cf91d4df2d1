"""A path as a table, as CSV or as JSON, written step by step so that its length is no matter."""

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
from ssaref.core.path import APPROXIMATE_LAW, Event, Status, Step, Trial
from ssaref.report.step_text import Explainer
from ssaref.report.text import printable

FORMAT_VERSION = 1

# Two endings that are no status of the procedure. [implements EXACT-6]
INTERRUPTED, FAILED = "interrupted", "error"


@dataclass(frozen=True)
class Run:
    """What was asked for."""

    model: Model
    horizon: Fraction
    budget: int | None
    seed: int | None
    index: int
    dt: Fraction | None
    digits: int
    explain: bool


class Writer(ABC):
    """The text for the start of a path, for each step, and for the end."""

    def __init__(self, run: Run) -> None:
        self.run, self.model, self.events = run, run.model, 0
        self.variable_names = [name for name, _ in run.model.variables]
        self.explainer = Explainer(run.model, run.horizon, run.budget, run.digits)

    @abstractmethod
    def start(self) -> str: ...

    def step(self, step: Step | Trial) -> str:
        if not isinstance(step.outcome, Event):
            return ""
        self.events += 1
        return self.event(step.outcome)

    @abstractmethod
    def event(self, event: Event) -> str: ...

    @abstractmethod
    def end(self, status: str, time: Time) -> Iterator[str]: ...

    @property
    def shows_failure(self) -> bool:
        """Whether the steps before an error are worth printing, however few they are."""
        return False

    def share_done(self, time: Time) -> float:
        of_budget = self.events / self.run.budget if self.run.budget else 0.0
        return max(of_budget, float(Fraction(time.rounded(4)) / self.run.horizon))

    def summary(self, status: str, time: Time) -> str:
        """How the path ended, in words. [implements STATUS-1, STATUS-2, STATUS-3]"""
        end = time.text(self.run.digits)
        if status == Status.ABSORBED:
            meaning = f"No channel can fire, so the last state holds through T = {end}"
        elif status == Status.HORIZON:
            meaning = f"The last state holds through T = {end}"
        else:
            meaning = f"The path is incomplete: it stops at {end}, short of T"
        return f"Status: {status}, after {self.events} event{'s' * (self.events != 1)}. {meaning}."

    def variables(self, state: State) -> list[str | None]:
        if not self.variable_names:
            return []
        values = self.model.variable_values(state)
        return [None if value is None else rounded_text(value, self.run.digits) for value in values]


class TableWriter(Writer):
    """For a person. The widths are fixed in advance, so a very long number pushes its row out."""

    def start(self) -> str:
        model, digits = self.model, self.run.digits
        caveat = "" if self.run.dt is None else f"Note: {APPROXIMATE_LAW}.\n"  # [implements SEQ-7]
        if self.run.explain:
            return caveat
        self.channels = [
            printable(" ".join([str(number), *channel.name.split()]))
            for number, channel in enumerate(model.channels, start=1)
        ]
        widths = [
            *(max(len(entry.name), len(str(entry.initial)) + 1, 5) for entry in model.species),
            *(max(len(name), 8) for name in self.variable_names),
        ]
        channel_width = max(map(len, ["channel", *self.channels]))
        columns = ["{:>7}", f"{{:<{digits + 5}}}", f"{{:<{channel_width}}}"]
        self.template = "  ".join([*columns, *(f"{{:>{width}}}" for width in widths)]) + "\n"
        names = (*model.names, *self.variable_names)
        header = self.template.format("event", "time", "channel", *names)
        return caveat + header + self._row("0", "", model.initial)

    def step(self, step: Step | Trial) -> str:
        if not self.run.explain:
            return super().step(step)
        self.events += isinstance(step.outcome, Event)
        return self.explainer.text(step) + "\n"

    def event(self, event: Event) -> str:
        time = event.time.text(self.run.digits)
        return self._row(time, self.channels[event.channel - 1], event.state)

    def _row(self, time: str, channel: str, state: State) -> str:
        variables = [value or "undefined" for value in self.variables(state)]
        return self.template.format(self.events, time, channel, *state, *variables)

    def end(self, status: str, time: Time) -> Iterator[str]:
        yield self.summary(status, time) + "\n"

    @property
    def shows_failure(self) -> bool:
        return self.run.explain


class CsvWriter(Writer):
    """An event table, with the status on its last row. Names and numbers need no quoting."""

    def start(self) -> str:
        model = self.model
        taken = {*model.names, *self.variable_names}
        run, time, channel, status = (
            _unused(name, taken) for name in ("run", "time", "channel", "status")
        )
        # A row is held back until it is known whether it is the last.
        self.held = ("0", "", model.initial)
        return ",".join([run, time, channel, *model.names, status, *self.variable_names]) + "\n"

    def event(self, event: Event) -> str:
        row = self._row("")
        self.held = (event.time.text(self.run.digits), str(event.channel), event.state)
        return row

    def end(self, status: str, time: Time) -> Iterator[str]:
        if status in (Status.ABSORBED, Status.HORIZON):  # Only these reach T. [implements STATUS-2]
            yield self._row("")
            self.held = (time.text(self.run.digits), "", self.held[2])
        yield self._row(status)

    def _row(self, status: str) -> str:
        time, channel, state = self.held
        variables = [value or "" for value in self.variables(state)]
        cells = [str(self.run.index), time, channel, *map(str, state), status, *variables]
        return ",".join(cells) + "\n"


def _unused(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "_"
    return name


class JsonWriter(Writer):
    """One document, with an event on each line and the status last."""

    def start(self) -> str:
        run, model = self.run, self.model
        fields: dict[str, Any] = {
            "format": "ssaref-run",
            "version": FORMAT_VERSION,
            "method": "direct" if run.dt is None else "sequential",
            "horizon": exact_text(run.horizon),
            "budget": run.budget,
            "seed": run.seed,
            "run": None if run.seed is None else run.index,
            "digits": run.digits,
            "species": model.names,
            "channels": [channel.name for channel in model.channels],
            "initial": model.initial,
        }
        if run.dt is not None:
            fields |= {"dt": exact_text(run.dt), "note": APPROXIMATE_LAW}  # [implements SEQ-7]
        if self.variable_names:
            fields["initial_variables"] = self._named_variables(model.initial)
        # Only one list can stream, so the explanations wait, on disk if they are long.
        self.steps = SpooledTemporaryFile(2**20, "w+", encoding="ascii")  # noqa: SIM115
        return json.dumps(fields).removesuffix("}") + ',\n"events": ['

    def step(self, step: Step | Trial) -> str:
        if self.run.explain:
            comma = "," * (self.explainer.steps > 0)
            self.steps.write(f"{comma}\n{json.dumps(self.explainer.record(step))}")
        return super().step(step)

    def event(self, event: Event) -> str:
        time, comma = event.time.text(self.run.digits), "," * (self.events > 1)
        fields = f'"time": "{time}", "channel": {event.channel}, "state": {list(event.state)}'
        if self.variable_names:
            fields += f', "variables": {json.dumps(self._named_variables(event.state))}'
        return f"{comma}\n{{{fields}}}"

    def end(self, status: str, time: Time) -> Iterator[str]:
        with self.steps:
            if self.run.explain:
                yield '],\n"steps": ['
                self.steps.seek(0)
                yield from self.steps
        yield f'],\n"status": "{status}", "end_time": "{time.text(self.run.digits)}"}}\n'

    def _named_variables(self, state: State) -> dict[str, str | None]:
        return dict(zip(self.variable_names, self.variables(state), strict=True))
