"""What `--explain` shows for a step: its exact values, and the clause behind each decision."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import Any

from ssaref.core.exact.rationals import Rational, bit_size, exact_text, rounded_text
from ssaref.core.exact.times import NegativeLog, Time, Wait
from ssaref.core.model import Model
from ssaref.core.path import Cancelled, Event, Execution, Instant, Status, Step, Trial, Triggered
from ssaref.report.text import printable, table

# A rational time is shown as a fraction until it grows past this, and only rounded from then on.
MAX_FRACTION_BITS = 256
MAX_PLAIN_DENOMINATOR = 1000

# In a trial of the random-sequential method, one clause covers all the direct method's stops.
_IN_A_TRIAL = dict.fromkeys(("STEP-1", "STEP-2", "STEP-3", "STOP-2"), "SEQ-6")

Record = dict[str, Any]
Reason = tuple[str, str]  # For one decision: the clause, and what it decided.


class Explainer:
    """Explains the successive steps of one path. It reports decisions, and never makes one."""

    def __init__(self, model: Model, horizon: Fraction, budget: int | None, digits: int) -> None:
        self.model, self.horizon, self.budget, self.digits = model, horizon, budget, digits
        self.steps = self.events = 0
        self.shows_fractions = True

    def record(self, step: Step | Trial) -> Record:
        """A step as JSON, with every rational as a string in full."""
        self.steps += 1
        outcome = step.outcome
        record: Record = {
            "step": self.steps,
            "time": step.time.text(self.digits),
            "exact_time": self._fraction(step.time),
            "state": step.state,
        }
        if isinstance(outcome, Triggered | Cancelled | Execution):
            clause, text = self._intervention(step.time, outcome, record)
            return record | {"decisions": [{"clause": clause, "text": text}]}
        rates = step.rates if isinstance(step, Step) else self.model.propensities(step.state)
        record["propensities"] = [exact_text(rate) for rate in rates]
        record["total"] = exact_text(sum(rates))
        decisions = list(self._stops(step, sum(rates)))
        if step.end is not None:
            record |= {"end": step.end.text(self.digits), "exact_end": self._fraction(step.end)}
        if isinstance(step, Step):
            decisions += self._direct(step, record)
        else:
            decisions += self._sequential(step, record)
            decisions = [(_IN_A_TRIAL.get(clause, clause), text) for clause, text in decisions]
        if isinstance(outcome, Event):
            self.events += 1
            record |= {"outcome": "event", "channel": outcome.channel, "new_state": outcome.state}
        elif isinstance(outcome, Instant):
            instant, exact = outcome.time.text(self.digits), self._fraction(outcome.time)
            record |= {"outcome": "instant", "instant": instant, "exact_instant": exact}
            decisions.append(("INT-6", f"go on at the instant t {_time_text(exact, instant)}"))
        else:
            record["outcome"] = outcome or "rejected"
        record["decisions"] = [{"clause": clause, "text": text} for clause, text in decisions]
        return record

    def text(self, step: Step | Trial) -> str:
        """A step for a person: its channels in a table, then its decisions."""
        record, model = self.record(step), self.model
        columns = {
            "channel": [f"{j} {channel.name}" for j, channel in enumerate(model.channels, start=1)],
            "propensity": record.get("propensities"),
            "ways": record.get("ways"),
            "interval": [f"[{low}, {high})" for low, high in record.get("intervals", [])],
        }
        shown = {title: cells for title, cells in columns.items() if cells}
        rows = zip(*shown.values(), strict=True)
        lines = table(list(shown), rows, "<<<<") if "propensity" in shown else ""
        notes = [f"{entry['clause']:<9}{entry['text']}" for entry in record["decisions"]]
        body = "".join(f"  {line}\n" for line in [*lines.splitlines(), *notes])
        kind = "Step" if isinstance(step, Step) else "Trial"
        time = _time_text(record["exact_time"], record["time"])
        return printable(f"{kind} {self.steps} at t {time}, {model.state_text(step.state)}\n{body}")

    def _intervention(
        self, time: Time, outcome: Triggered | Cancelled | Execution, record: Record
    ) -> Reason:
        name = self.model.intervention_text(outcome.intervention)
        record["intervention"] = outcome.intervention
        if isinstance(outcome, Cancelled):
            record["outcome"] = "cancelled"
            return (
                "INT-3",
                f"the trigger of {name} turns false, and it is not persistent: cancelled",
            )
        if isinstance(outcome, Triggered):
            record |= {"outcome": "triggered", "due": outcome.due.text(self.digits)}
            due = _time_text(self._fraction(outcome.due), record["due"])
            when = "now" if outcome.due is time else f"at t {due}"
            return "INT-3", f"the trigger of {name} turns true: due {when}"
        values = dict(
            zip(dict(self.model.parameters), map(exact_text, outcome.values), strict=True)
        )
        record |= {"outcome": "executed", "new_state": outcome.state, "new_values": values}
        assigned = "".join(f", {parameter} = {value}" for parameter, value in values.items())
        return "INT-4", f"{name} leads to {self.model.state_text(outcome.state)}{assigned}"

    def _stops(self, step: Step | Trial, total: Rational) -> Iterator[Reason]:
        outcome = step.outcome
        if outcome is Status.ABSORBED:
            yield "STEP-1", "λ = 0: stop, absorbed"
            return
        if total == 0:
            yield "INT-6", "λ = 0, but an instant is scheduled"
            if outcome is Status.HORIZON:
                yield "INT-7", "it comes after T: stop, horizon"
            return
        yield "STEP-1", f"λ = {self._value_text(total)}, which is above 0"
        if step.time == self.horizon:
            yield "INT-7", "t = T: stop, horizon"
            return
        if outcome is Status.BUDGET_EXHAUSTED:
            yield "STEP-2", f"n = B = {self.budget}: stop, budget-exhausted"
        elif self.budget is not None:
            yield "STEP-2", f"n = {self.events} is below B = {self.budget}"

    def _direct(self, step: Step, record: Record) -> Iterator[Reason]:
        if step.draw is None or step.wait is None:
            return
        e, u = step.draw
        given = {"V": exact_text(e.v)} if isinstance(e, NegativeLog) else {}
        record["draw"] = given | {"E": _wait_text(e), "U": exact_text(u)}
        record["wait"] = _wait_text(step.wait)
        wait = _time_text(record["wait"], (Time() + step.wait).text(self.digits))
        yield "STEP-3", f"E = {record['draw']['E']}, so τ = E/λ {wait}"
        yield self._horizon(step, "t + τ", record)
        if isinstance(step.outcome, Event):
            yield from self._pick(step, u, step.outcome.channel, record)
            state = self.model.state_text(step.outcome.state)
            yield "STEP-5", f"event {self.events + 1} leads to {state}"

    def _sequential(self, trial: Trial, record: Record) -> Iterator[Reason]:
        if trial.end is not None:
            record["ways"] = [exact_text(count) for count in trial.ways]
            yield "SEQ-5", f"M = {exact_text(sum(trial.ways))}, and the trial lasts dt/M"
            yield self._horizon(trial, "t + dt/M", record)
        if trial.draw is None or trial.channel is None or trial.acceptance is None:
            return
        u1, u2 = trial.draw
        record["draw"] = {"U1": exact_text(u1), "U2": exact_text(u2)}
        record |= {"channel": trial.channel, "acceptance": exact_text(trial.acceptance)}
        yield from self._pick(trial, u1, trial.channel, record)
        relation, result = "≥", "rejected"
        if isinstance(trial.outcome, Event):
            state = self.model.state_text(trial.outcome.state)
            relation, result = "<", f"event {self.events + 1} leads to {state}"
        test = f"U2 = {self._value_text(u2)} {relation} constant × dt = {record['acceptance']}"
        yield "SEQ-4", f"{test}: {result}"

    def _horizon(self, step: Step | Trial, name: str, record: Record) -> Reason:
        end = f"{name} {_time_text(record['exact_end'], record['end'])}"
        horizon = f"T = {self._value_text(self.horizon)}"
        if isinstance(step.outcome, Instant):
            return "INT-6", f"{end} is not before the next instant, so this pair is dropped"
        if step.outcome is not Status.HORIZON:
            return "STEP-3", f"{end} is before {horizon}"
        if step.end == self.horizon:
            return "STOP-2", f"{end} is exactly {horizon}, and is not applied: stop, horizon"
        return "STEP-3", f"{end} is past {horizon}: stop, horizon"

    def _pick(self, step: Step | Trial, u: Fraction, j: int, record: Record) -> Iterator[Reason]:
        """Why the uniform number u picked channel j."""
        name, clause = ("U", "STEP-4") if isinstance(step, Step) else ("U1", "SEQ-3")
        sums = [0, *accumulate(step.rates if isinstance(step, Step) else step.ways)]
        edges = [Fraction(partial_sum, sums[-1]) for partial_sum in sums]
        record["intervals"] = list(pairwise(map(exact_text, edges)))
        (low, high), picked = record["intervals"][j - 1], self.model.channel_text(j)
        if u == 1:
            yield "PICK-3", f"{name} = 1 picks the last positive one: {picked}"
        else:
            yield clause, f"{name} = {self._value_text(u)} is in [{low}, {high}): {picked}"
        if 0 < u < 1 and u in edges:
            yield "PICK-1", f"{name} is on a boundary, so the later channel has it"
        if empty := [str(k) for k, pair in enumerate(pairwise(edges), start=1) if pair == (u, u)]:
            yield "PICK-2", f"an empty interval is never picked: {', '.join(empty)}"

    def _value_text(self, value: Rational) -> str:
        """A rational in full, and as a decimal too if its size cannot be seen at a glance."""
        if value.denominator <= MAX_PLAIN_DENOMINATOR:
            return exact_text(value)
        return f"{exact_text(value)} (≈ {rounded_text(value, self.digits)})"

    def _fraction(self, time: Time) -> str | None:
        if self.shows_fractions and time.is_rational:
            fraction = time.fraction()
            self.shows_fractions = bit_size(fraction) <= MAX_FRACTION_BITS
            return exact_text(fraction)
        return None


def _time_text(exact: str | None, rounded: str) -> str:
    if exact is None:
        return f"≈ {rounded}"
    return f"= {exact}" if exact == rounded else f"= {exact} (≈ {rounded})"


def _wait_text(wait: Wait) -> str:
    return str(wait) if isinstance(wait, NegativeLog) else exact_text(wait)
