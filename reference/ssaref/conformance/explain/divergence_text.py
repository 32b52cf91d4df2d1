"""Describing a divergence in words and in a chart."""

import math

from ssaref.conformance import causes
from ssaref.conformance.cases.replay.given_draws import Replay
from ssaref.conformance.cases.replay.witness_cases import LONGEST_WAIT
from ssaref.conformance.explain.divergence_causes import diagnose
from ssaref.conformance.judges.replay.replay_judge import Divergence
from ssaref.conformance.results import Chart, Series
from ssaref.conformance.symptoms import Cause, Symptom
from ssaref.core.exact.rationals import rounded_text
from ssaref.core.model import Model
from ssaref.core.path import Event, Status, Step
from ssaref.formats.wording import abridged
from ssaref.protocol.messages import EventRow

MOST_LISTED = 6
CHART_EVENTS = 20


def divergence_symptom(divergence: Divergence, aim: Cause | None) -> Symptom:
    """The expected and the observed step, with all that is needed to redo it by hand."""
    path, index, step = divergence.path, divergence.index, divergence.step
    model = path.replay.model
    cause, remark = diagnose(divergence, aim)
    e, u = path.replay.draws[index]
    rates = abridged(map(rounded_text, step.rates), MOST_LISTED)
    place = f"step {index + 1:,}, from t = {path.before(index)[0]!r}"
    if len(model.species) <= MOST_LISTED:
        place += f" and {model.state_text(step.state)}"
    subject = f"{place}, with rates {rates}, λ = {rounded_text(sum(step.rates))}"
    if index < len(path.events):
        observed = _event_text(model, step, path.events[index])
        measure = f'reply["events"][{index}:{index + 1}]'
    else:
        observed = _stop_text(path.status)
        measure = '[len(reply["events"]), reply.get("status")]'
    observed += f"; {remark}" if remark else ""
    texts = f"{subject}, E = {e!r} and U = {u!r}", _expected_text(path.replay, step), observed
    if divergence.cause == causes.FROZEN:
        subject = f"{subject} and T = {path.replay.horizon}, where the generator gives V = 0"
        texts = subject, "a finite wait", f"no event for over {LONGEST_WAIT} mean waits"
    cause, chart = divergence.cause or cause, _chart(divergence)
    return Symptom(cause, *texts, chart=chart, measure=measure, request=path.request, model=model)


def _row(event: Event) -> EventRow:
    return float(event.time), event.channel, list(event.state)


def _expected_text(replay: Replay, step: Step) -> str:
    if isinstance(step.outcome, Event):
        return _event_text(replay.model, step, _row(step.outcome))
    assert isinstance(step.outcome, Status)
    reason = "every rate is 0"
    if step.outcome == Status.BUDGET_EXHAUSTED:
        reason = f"the budget is {replay.budget}"
    elif step.outcome == Status.HORIZON:
        reason = f"the event would fall at {step.end} and T is {replay.horizon!r}"
    return f"{_stop_text(step.outcome)}, since {reason}"


def _stop_text(status: str | None) -> str:
    return "the end of the path" + (f", with the status {status}" if status else "")


def _event_text(model: Model, step: Step, row: EventRow) -> str:
    time, channel, counts = row
    changes = [
        f"{name} from {old} to {str(new).removesuffix('.0')}"
        for name, old, new in zip(model.names, step.state, counts, strict=True)
        if new != old
    ]
    event = "an event" if channel is None else f"channel {channel:g}"
    effect = f"taking {abridged(changes, MOST_LISTED)}" if changes else "with no change"
    return f"{event} at t = {time!r}, {effect}"


def _chart(divergence: Divergence) -> Chart | None:
    """The last steps that agree, and then both outcomes, for a species that tells them apart."""
    path, index, step = divergence.path, divergence.index, divergence.step
    first = max(0, index - CHART_EVENTS)
    start, counts = path.before(first)
    shared: list[EventRow] = [(start, None, list(counts)), *path.events[first:index]]
    expected = shared + ([_row(step.outcome)] if isinstance(step.outcome, Event) else [])
    observed = shared + list(path.events[index : index + 1])
    ends = list(zip(expected[-1][2], observed[-1][2], step.state, strict=True))
    species = max(range(len(ends)), key=lambda i: (ends[i][0] != ends[i][1], len(set(ends[i]))))
    last = max(expected[-1][0], observed[-1][0])
    end = last + (last - start) / 4 if last > start else path.replay.horizon
    series = [
        Series([*(row[0] for row in rows), end], [float(r[2][species]) for r in (*rows, rows[-1])])
        for rows in (expected, observed)
    ]
    if not all(math.isfinite(number) for line in series for number in line.x + line.y):
        return None
    return Chart("steps", "time", path.replay.model.names[species], *series)
