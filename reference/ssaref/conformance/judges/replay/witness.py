"""Replay without injection: a seeded path, against the draws that its adapter says it used.

Such a simulator has promised no order of its channels or draws, and its adapter may have rebuilt
the draws wrongly. So a divergence is a fault only where no correct simulator could have made it.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from ssaref.conformance import causes
from ssaref.conformance.cases.replay.given_draws import Replay
from ssaref.conformance.cases.replay.witness_cases import LONGEST_WAIT, PLAIN
from ssaref.conformance.judges.replay.replay_judge import (
    Difference,
    Divergence,
    ReplayJudge,
    lost_event,
)
from ssaref.conformance.judges.replay.screening import steps_to_judge
from ssaref.conformance.symptoms import Cause
from ssaref.conformance.transport.failures import NonsenseError
from ssaref.core.model import Model
from ssaref.core.path import Status
from ssaref.protocol.messages import UnsupportedError, WitnessReply, WitnessRequest

# The adapter's V may differ from the simulator's in its last bit, and so may the two logarithms.
E_ERROR = 2.0**-50
AGREEING_PATHS = 3
_OFF_TIME = (Difference.WRONG_WAIT, Difference.EARLY_STOP)
_OUT_OF_STEP = "the waits do not line up with the draws that the adapter gave"

WitnessExchanges = Iterator[tuple[WitnessRequest, WitnessReply]]


class _WitnessJudge(ReplayJudge):
    """A seeded path, judged as a replay of the draws that came with it."""

    def __init__(self, model: Model, request: WitnessRequest, reply: WitnessReply) -> None:
        if not all(0 <= v <= 1 and 0 <= u <= 1 for v, u in reply.draws):
            raise NonsenseError("each draw must be a pair of numbers from 0 to 1")
        if len(reply.draws) < min(request.count, len(reply.events) + 1):
            raise NonsenseError(
                f"{request.count} pairs were asked for, and {len(reply.draws)} came"
            )
        self.uniforms = reply.draws
        draws = [(-math.log(v) + 0.0 if v else LONGEST_WAIT, u) for v, u in reply.draws]
        super().__init__(Replay(model, request.horizon, draws), request, reply, E_ERROR)

    def first_off_time(self) -> Divergence | None:
        return next((each for each in self.divergences() if each.kind in _OFF_TIME), None)

    def is_frozen(self, divergence: Divergence) -> bool:
        """Whether nothing happens for longer than any draw can explain."""
        index = divergence.index
        end = self.events[index][0] if index < len(self.events) else self.replay.horizon
        return (end - self.before(index)[0]) * divergence.allowance.total.low > LONGEST_WAIT

    def is_illegal(self, divergence: Divergence) -> bool:
        """Whether no draws at all could give this step."""
        kind = divergence.kind
        if kind == Difference.EARLY_STOP and self.status in (
            Status.ABSORBED,
            Status.BUDGET_EXHAUSTED,
        ):
            return True
        if kind in _OFF_TIME:
            return self.is_frozen(divergence)
        return kind in (
            Difference.WRONG_JUMP,
            Difference.EMPTY_CHANNEL,
            Difference.PAST_HORIZON,
            Difference.WRONG_STATUS,
        )

    def implied_total(self, divergence: Divergence) -> float:
        """The total rate that would give the observed wait."""
        wait = self.events[divergence.index][0] - self.before(divergence.index)[0]
        return self.replay.draws[divergence.index][0] / wait if wait > 0 else math.nan


def judge_seeded_paths(model: Model, exchanges: WitnessExchanges) -> list[Divergence]:
    """The fault, if there is one. Raises UnsupportedError if the draws do not explain the path."""
    path = _WitnessJudge(model, *next(exchanges))
    divergences = list(path.divergences())
    if illegal := list(filter(path.is_illegal, divergences)):
        return illegal[:1]
    if any(divergence.kind in _OFF_TIME for divergence in divergences):
        # Wrong waits count only if the same adapter's waits are right on the plain model.
        plain = next(exchanges, None)
        if plain and not _WitnessJudge(PLAIN.model, *plain).first_off_time():
            others = (_WitnessJudge(model, *exchange) for exchange in exchanges)
            if found := _repeated_total(chain([path], others)):
                return [found]
        raise UnsupportedError(_OUT_OF_STEP)
    if any(divergence.kind == Difference.WRONG_CHANNEL for divergence in divergences):
        raise UnsupportedError("the waits are right, but the channels are scanned in another order")
    return []


def _repeated_total(paths: Iterable[_WitnessJudge]) -> Divergence | None:
    """A state at which several seeds first go wrong, each as if by the same wrong total rate.

    The wait there is then exponential with that rate. Draws out of step would not agree like this.
    """
    seen: list[tuple[_WitnessJudge, Divergence]] = []
    for path in paths:
        first = path.first_off_time()
        if first is None or first.kind != Difference.WRONG_WAIT:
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
            return agreeing[0][1]
    return None


def judge_endpoint(model: Model, step: int, exchanges: WitnessExchanges) -> list[Divergence]:
    """A draw of 0 or 1 at this step must not freeze the path, lose an event or fire at rate 0."""
    path, index = _WitnessJudge(model, *next(exchanges)), step - 1
    for divergence in path.divergences(steps_to_judge(path, in_any_order=True)):
        if divergence.index == index and (cause := _endpoint_cause(path, divergence)):
            return [replace(divergence, cause=cause)]
        if path.is_illegal(divergence):
            is_cut_short = divergence.kind == Difference.EARLY_STOP
            return [replace(divergence, cause=causes.EVENT_CAP if is_cut_short else None)]
        if divergence.index < index and divergence.kind in _OFF_TIME:
            raise UnsupportedError(_OUT_OF_STEP)
    if len(path.uniforms) <= index or not {0, 1} & set(path.uniforms[index]):
        raise UnsupportedError(f"the adapter's pair {step:,} has neither a 0 nor a 1")
    return []


def _endpoint_cause(path: _WitnessJudge, divergence: Divergence) -> Cause | None:
    """Any finite wait will do for V = 0, and so will drawing again for any endpoint.
    [checks RAND-3]"""
    index, kind = divergence.index, divergence.kind
    v, u = path.uniforms[index]
    if v == 0 and path.is_frozen(divergence):
        return causes.FROZEN
    if u not in (0, 1):
        return None
    lost = causes.END_OF_SCAN if u == 1 else causes.START_OF_SCAN
    if kind == Difference.WRONG_WAIT:
        return lost_event(divergence) if v < 1 else None
    if kind == Difference.EMPTY_CHANNEL:
        return causes.ZERO_RATE
    return lost if path.is_illegal(divergence) else None
