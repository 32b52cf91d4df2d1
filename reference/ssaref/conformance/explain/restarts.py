"""Showing a late divergence in replay on a path that starts just before it."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from ssaref.conformance.attempts import Attempt
from ssaref.conformance.cases.case import Case
from ssaref.conformance.cases.replay.given_draws import SPARE_DRAWS, Replay
from ssaref.conformance.cases.replay.replay_tasks import FixedDraws
from ssaref.conformance.judges.replay.replay_judge import Difference, Divergence

# Faults of one step, which may show again on a path that starts just before it.
_LOCAL = (
    Difference.WRONG_WAIT,
    Difference.WRONG_CHANNEL,
    Difference.WRONG_JUMP,
    Difference.EMPTY_CHANNEL,
)


def restarted(attempt: Attempt, run: Callable[[Case], Attempt]) -> Attempt:
    """An attempt with the same fault after a step or two, if there is one; or else this one."""
    case, [fault, *_] = attempt.case, attempt.judgement.faults
    if isinstance(fault, Divergence) and case.mode == "replay":
        for replay in _restarts(fault):
            shorter = run(replace(case, model=replay.model, task=FixedDraws([replay])))
            found = shorter.judgement.faults
            if found and isinstance(found[0], Divergence) and found[0].kind == fault.kind:
                deviations = [*attempt.judgement.deviations[:-1], found[0]]
                return replace(attempt, judgement=replace(shorter.judgement, deviations=deviations))
    return attempt


def _restarts(fault: Divergence) -> Iterator[Replay]:
    """The failing step by itself, and then with the event before it, which stale rates need."""
    path, index = fault.path, fault.index
    if fault.kind not in _LOCAL or path.replay.budget is not None:
        return
    for first in range(index, max(index - 2, 0), -1):
        start, state = path.before(first)
        pairs = zip(path.replay.model.species, state, strict=True)
        model = replace(path.replay.model, species=tuple(replace(s, initial=n) for s, n in pairs))
        draws, total = path.replay.draws[first : index + 1], fault.allowance.total.low
        wait = draws[-1][0] / total if total else 0
        span = max(path.before(index)[0] + wait, path.events[index][0]) - start
        if 0 < 2 * span < float("inf"):
            yield Replay(model, 2 * span, [*draws, *SPARE_DRAWS[1:]])
