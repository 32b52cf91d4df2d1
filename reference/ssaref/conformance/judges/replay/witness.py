"""Replay without injection: a seeded path, against the draws that its adapter says it used.

Such a simulator has promised no order of its channels or draws, and its adapter may have rebuilt
the draws wrongly. So a divergence is a fault only where no correct simulator could have made it.
"""

import math
import random
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import chain

from ssaref.conformance import causes
from ssaref.conformance.cases.case import Case, Examiner
from ssaref.conformance.cases.probes import Probe
from ssaref.conformance.cases.replay.replay_cases import distinct_probes
from ssaref.conformance.cases.replay.steady import steps_to_judge
from ssaref.conformance.cases.replay.walks import walk
from ssaref.conformance.explain.divergence_causes import lost_event
from ssaref.conformance.explain.divergence_text import symptom
from ssaref.conformance.judges.replay.given_draws import Script, Subject
from ssaref.conformance.judges.replay.replay_judge import Divergence, Judge, Kind
from ssaref.conformance.symptoms import Cause, Symptom
from ssaref.conformance.transport.failures import NonsenseError
from ssaref.core.model import Model
from ssaref.core.path import Status
from ssaref.protocol.messages import (
    EndpointSeed,
    HelloReply,
    UnsupportedError,
    WitnessReply,
    WitnessRequest,
)

# The adapter's V may differ from the simulator's in its last bit, and so may the two logarithms.
E_ERROR = 2.0**-50
# −ln of the least positive double is 745, so no stand-in for a V of 0 waits this many mean waits.
LONGEST_WAIT = 1000
PATH_EVENTS = {"quick": 20, "standard": 40, "deep": 400}
AGREEING_PATHS, MOST_PATHS = 3, 12
MOST_ENDPOINTS, LATEST_ENDPOINT = 16, 1_000_000
CLAUSES = ("STEP-1", "STEP-3", "STEP-4", "STEP-5", "PATH-2")

# fmt: off
PLAIN = Probe("draws", "The draws line up with the path", None, {"A": 20, "B": 5},
              [("A -> B", 0.9), ("-> A", 14), ("B ->", "1.3 * B"), ("A + B -> A", 0.02)], 4, 1)
IDLE_ENDS = Probe("idle-ends", "Steady channels between two empty ones", None,
                  {"Z": 0, "A": 0, "B": 0},
                  [("Z -> A", 1), ("-> A", 0.1), ("-> B", 0.2), ("-> A + B", 0.3), ("Z -> B", 1)],
                  1, 1)
# fmt: on
IDLE_TOTAL = 0.6


def witness_cases(
    hello: HelloReply, effort: str, own: tuple[Model, Fraction] | None
) -> Iterator[Case]:
    """A plain model, the endpoint seeds and each probe; or else only the user's model."""
    events = PATH_EVENTS[effort]
    if own is not None:
        run = partial(_ordinary, Subject(own[0]), float(own[1]), 10 * events, None, False)
        yield Case("witness/own", "A seeded path of the model", CLAUSES, own[0], 10 * events, run)
        return
    for probe in (PLAIN, *distinct_probes()):
        size = 200 if probe is PLAIN else max(4, min(events, 80 * events // len(probe.channels)))
        run = partial(_ordinary, Subject(probe.model), probe.end, size, probe.cause, True)
        yield Case(
            f"witness/{probe.name}", probe.title, CLAUSES, probe.model, size, run, probe.cause
        )
    endpoints = {endpoint.seed: endpoint for endpoint in hello.endpoint_seeds[:MOST_ENDPOINTS]}
    for seed, endpoint in endpoints.items():
        title = f"Seed {seed}, which draws 0 or 1 at step {endpoint.step:,}"
        clauses = ("RAND-3", "PICK-2", "PICK-3")
        size = min(_endpoint_events(endpoint), LATEST_ENDPOINT)
        run = partial(_endpoint, endpoint)
        yield Case(f"witness/endpoint-{seed}", title, clauses, IDLE_ENDS.model, size, run, seeds=0)


class _Path(Judge):
    """A seeded path, as the script that its draws amount to."""

    def __init__(
        self, examiner: Examiner, subject: Subject, horizon: float, seed: int, count: int
    ) -> None:
        self.request = WitnessRequest(subject.message, horizon, seed, count)
        reply = examiner.ask(self.request, WitnessReply)
        if not all(0 <= v <= 1 and 0 <= u <= 1 for v, u in reply.draws):
            raise NonsenseError("each draw must be a pair of numbers from 0 to 1")
        if len(reply.draws) < min(count, len(reply.events) + 1):
            raise NonsenseError(f"{count} pairs were asked for, and {len(reply.draws)} came")
        self.uniforms = reply.draws
        draws = [(-math.log(v) + 0.0 if v else LONGEST_WAIT, u) for v, u in reply.draws]
        super().__init__(Script(subject, horizon, draws), reply.events, reply.status, E_ERROR)

    def shown(self, divergence: Divergence, aim: Cause | None) -> Symptom:
        return replace(symptom(self, divergence, aim), request=self.request)

    def is_frozen(self, divergence: Divergence) -> bool:
        """Whether nothing happens for longer than any draw can explain."""
        index = divergence.index
        end = self.events[index][0] if index < len(self.events) else self.script.horizon
        return (end - self.before(index)[0]) * divergence.allowance.total.low > LONGEST_WAIT

    def is_illegal(self, divergence: Divergence) -> bool:
        """Whether no draws at all could give this step."""
        kind = divergence.kind
        if kind == Kind.EARLY_STOP and self.status in (Status.ABSORBED, Status.BUDGET_EXHAUSTED):
            return True
        if kind in (Kind.EARLY_STOP, Kind.WRONG_WAIT):
            return self.is_frozen(divergence)
        return kind in (Kind.WRONG_JUMP, Kind.EMPTY_CHANNEL, Kind.PAST_HORIZON, Kind.WRONG_STATUS)

    def implied_total(self, divergence: Divergence) -> float:
        """The total rate that would give the observed wait."""
        wait = self.events[divergence.index][0] - self.before(divergence.index)[0]
        return self.script.draws[divergence.index][0] / wait if wait > 0 else math.nan


def _ordinary(
    subject: Subject, end: float, events: int, aim: Cause | None, is_ours: bool, examiner: Examiner
) -> list[Symptom]:
    horizon = walk(subject, end, events, random.Random(examiner.next_seed()), False).horizon

    def new_path() -> _Path:
        return _Path(examiner, subject, horizon, examiner.next_seed(), 10 * events + 100)

    path = new_path()
    divergences = list(path.divergences())
    for divergence in divergences:
        if path.is_illegal(divergence):
            return [path.shown(divergence, aim)]
    if _first_off_time(divergences) is not None:
        # Dropping a channel that changes nothing is harmless, and alters the total.
        may_blame = is_ours and all(channel.change for channel in subject.model.channels)
        if may_blame and subject.model is not PLAIN.model and _lines_up(examiner):
            others = (new_path() for _ in range(MOST_PATHS - 1))
            if found := _repeated_total(chain([path], others)):
                return [found[0].shown(found[1], aim)]
        raise UnsupportedError("the waits do not line up with the draws that the adapter gave")
    if any(divergence.kind == Kind.WRONG_CHANNEL for divergence in divergences):
        raise UnsupportedError("the waits are right, but the channels are scanned in another order")
    return []


def _first_off_time(divergences: list[Divergence]) -> Divergence | None:
    return next((d for d in divergences if d.kind in (Kind.WRONG_WAIT, Kind.EARLY_STOP)), None)


def _lines_up(examiner: Examiner) -> bool:
    """Whether the waits of the plain model are those of a direct method on the adapter's draws."""
    path = _Path(examiner, Subject(PLAIN.model), PLAIN.end, examiner.next_seed(), 2000)
    return _first_off_time(list(path.divergences())) is None


def _repeated_total(paths: Iterator[_Path]) -> tuple[_Path, Divergence] | None:
    """A state at which several seeds first go wrong, each as if by the same wrong total rate.

    The wait there is then exponential with that rate. Draws out of step would not agree like this.
    """
    seen: list[tuple[_Path, Divergence]] = []
    for path in paths:
        first = _first_off_time(list(path.divergences()))
        if first is None or first.kind != Kind.WRONG_WAIT:
            continue
        seen.append((path, first))
        total = path.implied_total(first)
        agreeing = [
            (other, divergence)
            for other, divergence in seen
            if divergence.step.state == first.step.state
            and math.isclose(other.implied_total(divergence), total, rel_tol=1e-9)
        ]
        if len({other.uniforms[at.index] for other, at in agreeing}) >= AGREEING_PATHS:
            return agreeing[0]
    return None


def _endpoint_events(endpoint: EndpointSeed) -> int:
    """Enough to reach the endpoint, with room after it for the longest finite wait."""
    return endpoint.step + 10 * math.isqrt(endpoint.step) + 2 * LONGEST_WAIT


def _endpoint(endpoint: EndpointSeed, examiner: Examiner) -> list[Symptom]:
    """A draw of 0 or 1 must not freeze the path, lose an event or fire an empty channel."""
    if endpoint.step > LATEST_ENDPOINT:
        raise UnsupportedError(f"the endpoint comes later than step {LATEST_ENDPOINT:,}")
    index, events = endpoint.step - 1, _endpoint_events(endpoint)
    horizon, subject = round(events / IDLE_TOTAL), Subject(IDLE_ENDS.model)
    path = _Path(examiner, subject, horizon, endpoint.seed, endpoint.step + 2)
    for divergence in path.divergences(steps_to_judge(path, in_any_order=True)):
        if divergence.index == index and (cause := _endpoint_cause(path, divergence)):
            return [_at_endpoint(path, divergence, cause)]
        if path.is_illegal(divergence):
            is_cut_short = divergence.kind == Kind.EARLY_STOP
            return [path.shown(divergence, causes.EVENT_CAP if is_cut_short else None)]
        if divergence.index < index and divergence.kind in (Kind.WRONG_WAIT, Kind.EARLY_STOP):
            raise UnsupportedError("the waits do not line up with the draws that the adapter gave")
    if len(path.uniforms) <= index or not {0, 1} & set(path.uniforms[index]):
        raise UnsupportedError(f"the adapter's pair {endpoint.step:,} has neither a 0 nor a 1")
    return []


def _endpoint_cause(path: _Path, divergence: Divergence) -> Cause | None:
    """Any finite wait will do for V = 0, and so will drawing again for any endpoint.
    [checks RAND-3]"""
    index, kind = divergence.index, divergence.kind
    v, u = path.uniforms[index]
    if v == 0 and path.is_frozen(divergence):
        return causes.FROZEN
    if u not in (0, 1):
        return None
    lost = causes.END_OF_SCAN if u == 1 else causes.START_OF_SCAN
    if kind == Kind.WRONG_WAIT:
        return lost_event(path, divergence) if v < 1 else None
    if kind == Kind.EMPTY_CHANNEL:
        return causes.ZERO_RATE
    return lost if path.is_illegal(divergence) else None


def _at_endpoint(path: _Path, divergence: Divergence, cause: Cause) -> Symptom:
    found = replace(path.shown(divergence, None), cause=cause)
    if cause == causes.FROZEN:
        place = f"step {divergence.index + 1:,}, at t = {path.before(divergence.index)[0]!r}"
        left = f"λ = {IDLE_TOTAL} and T = {path.script.horizon}"
        subject = f"{place}, where the generator gives V = 0, with {left}"
        expected, observed = "a finite wait", f"no event for over {LONGEST_WAIT} mean waits"
        return replace(found, subject=subject, expected=expected, observed=observed)
    return found
