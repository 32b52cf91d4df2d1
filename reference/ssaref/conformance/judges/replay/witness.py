"""The judge of the witness mode: a seeded path, against the draws that its adapter says it used.

Such a simulator has promised no order of its channels or draws, and its adapter may have rebuilt
the draws wrongly. So a divergence is a fault only if no correct simulator could have made it.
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
    ReplayedPath,
    divergences,
    lost_event,
)
from ssaref.conformance.judges.replay.screening import steps_to_judge
from ssaref.conformance.symptoms import Cause
from ssaref.conformance.transport.failures import NonsenseError
from ssaref.core.model import Model
from ssaref.core.path import Status
from ssaref.protocol.messages import UnsupportedError, WitnessReply, WitnessRequest

# The adapter's V may differ from the simulator's in its last bit, and so may the two logarithms.
_E_ERROR = 2.0**-50
_AGREEING_PATHS = 3
_OFF_TIME = (Difference.WRONG_WAIT, Difference.EARLY_STOP)
_ILLEGAL_JUMPS = (Difference.WRONG_JUMP, Difference.EMPTY_CHANNEL, Difference.PAST_HORIZON)
_OUT_OF_STEP = "the waits do not line up with the draws that the adapter gave"

WitnessExchanges = Iterator[tuple[WitnessRequest, WitnessReply]]


def judge_seeded_paths(model: Model, exchanges: WitnessExchanges) -> list[Divergence]:
    """The fault, if there is one. Raises UnsupportedError if the draws do not explain the path."""
    path = _as_replay(model, *next(exchanges))
    found = list(divergences(path))
    if illegal := list(filter(_is_illegal, found)):
        return illegal[:1]
    if any(divergence.kind in _OFF_TIME for divergence in found):
        # Wrong waits count only if the same adapter's waits are right on the plain model.
        plain = next(exchanges, None)
        if plain and not _first_off_time(_as_replay(PLAIN.model, *plain)):
            others = (_as_replay(model, *exchange) for exchange in exchanges)
            if wrong_total := _same_wrong_total(chain([path], others)):
                return [wrong_total]
        raise UnsupportedError(_OUT_OF_STEP)
    if any(divergence.kind == Difference.WRONG_CHANNEL for divergence in found):
        raise UnsupportedError("the waits are right, but the channels are scanned in another order")
    return []


def judge_endpoint(model: Model, step: int, exchanges: WitnessExchanges) -> list[Divergence]:
    """A draw of 0 or 1 at this step must not freeze the path, lose an event or fire at rate 0."""
    request, reply = next(exchanges)
    path, index = _as_replay(model, request, reply), step - 1
    for divergence in divergences(path, steps_to_judge(path, in_any_order=True)):
        if divergence.index == index and (cause := _endpoint_cause(divergence, reply)):
            return [replace(divergence, cause=cause)]
        if _is_illegal(divergence):
            is_cut_short = divergence.kind == Difference.EARLY_STOP
            return [replace(divergence, cause=causes.EVENT_CAP if is_cut_short else None)]
        if divergence.index < index and divergence.kind in _OFF_TIME:
            raise UnsupportedError(_OUT_OF_STEP)
    if len(reply.draws) <= index or not {0, 1} & set(reply.draws[index]):
        raise UnsupportedError(f"the adapter's pair {step:,} has neither a 0 nor a 1")
    return []


def _as_replay(model: Model, request: WitnessRequest, reply: WitnessReply) -> ReplayedPath:
    """A seeded path, as a replay of the draws that came with it."""
    if not all(0 <= v <= 1 and 0 <= u <= 1 for v, u in reply.draws):
        raise NonsenseError("each draw must be a pair of numbers from 0 to 1")
    if len(reply.draws) < min(request.count, len(reply.events) + 1):
        raise NonsenseError(f"{request.count} pairs were asked for, and {len(reply.draws)} came")
    draws = [(-math.log(v) + 0.0 if v else LONGEST_WAIT, u) for v, u in reply.draws]
    replay = Replay(model, request.horizon, draws)
    return ReplayedPath(replay, request, reply.events, reply.status, _E_ERROR)


def _first_off_time(path: ReplayedPath) -> Divergence | None:
    return next((each for each in divergences(path) if each.kind in _OFF_TIME), None)


def _wait(divergence: Divergence) -> float:
    """The simulator's wait at this step, which lasts to the horizon if no event ends it."""
    path, index = divergence.path, divergence.index
    end = path.events[index][0] if index < len(path.events) else path.replay.horizon
    return end - path.before(index)[0]


def _is_frozen(divergence: Divergence) -> bool:
    """Whether nothing happens for longer than any draw can explain."""
    return _wait(divergence) * divergence.allowance.total.low > LONGEST_WAIT


def _is_illegal(divergence: Divergence) -> bool:
    """Whether no draws at all could give this step."""
    kind, status = divergence.kind, divergence.path.status
    if kind == Difference.EARLY_STOP and status not in (None, Status.HORIZON):
        return True
    if kind in _OFF_TIME:
        return _is_frozen(divergence)
    return kind in _ILLEGAL_JUMPS or kind == Difference.WRONG_STATUS


def _same_wrong_total(paths: Iterable[ReplayedPath]) -> Divergence | None:
    """A state at which several seeds first go wrong, each as if it had the same wrong total rate.

    The wait there is then exponential with that rate. Draws out of step would not agree like this.
    """
    seen: list[tuple[float, Divergence]] = []  # the total that each wrong wait implies
    for first in map(_first_off_time, paths):
        if first is None or first.kind != Difference.WRONG_WAIT or not _wait(first) > 0:
            continue
        total = first.path.replay.draws[first.index][0] / _wait(first)
        seen.append((total, first))
        alike = [each for other, each in seen if math.isclose(other, total, rel_tol=1e-9)]
        agreeing = [each for each in alike if each.step.state == first.step.state]
        if len({each.path.replay.draws[each.index] for each in agreeing}) >= _AGREEING_PATHS:
            return agreeing[0]
    return None


def _endpoint_cause(divergence: Divergence, reply: WitnessReply) -> Cause | None:
    """The cause, if a draw of 0 or 1 explains the divergence.

    Any finite wait is allowed for V = 0, and so is drawing again at any endpoint. [checks RAND-3]
    """
    v, u = reply.draws[divergence.index]
    if v == 0 and _is_frozen(divergence):
        return causes.FROZEN
    if u not in (0, 1):
        return None
    if divergence.kind == Difference.WRONG_WAIT:
        return lost_event(divergence) if v < 1 else None
    if divergence.kind == Difference.EMPTY_CHANNEL:
        return causes.ZERO_RATE
    lost = causes.END_OF_SCAN if u == 1 else causes.START_OF_SCAN
    return lost if _is_illegal(divergence) else None
