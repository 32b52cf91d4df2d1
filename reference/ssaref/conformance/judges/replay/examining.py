"""Putting a script to a simulator, and cutting a failure down to the step that shows it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from ssaref.conformance.cases.case import Examiner
from ssaref.conformance.cases.replay.steady import steps_to_judge
from ssaref.conformance.explain.divergence_text import symptom
from ssaref.conformance.judges.replay.given_draws import SPARE_DRAWS, Script, Subject
from ssaref.conformance.judges.replay.replay_judge import CONVENTIONS, Divergence, Judge, Kind
from ssaref.conformance.symptoms import Cause, Symptom
from ssaref.conformance.transport.failures import BrokenError
from ssaref.protocol.messages import PathReply, UnsupportedError

# Faults of one step, which may show again on a path that starts just before it.
_LOCAL = (Kind.WRONG_WAIT, Kind.WRONG_CHANNEL, Kind.WRONG_JUMP, Kind.EMPTY_CHANNEL)


def examine(examiner: Examiner, scripts: Iterable[Script], aim: Cause | None) -> list[Symptom]:
    """The first fault on any of the scripts, after the first sight of each convention before it."""
    symptoms: dict[Kind, Symptom] = {}
    for script in scripts:
        judge = replay(examiner, script)
        for divergence in judge.divergences(steps_to_judge(judge)):
            if divergence.kind not in CONVENTIONS:
                return [*symptoms.values(), shown(*_smallest(examiner, judge, divergence), aim)]
            if divergence.kind not in symptoms:
                symptoms[divergence.kind] = shown(judge, divergence, aim)
    return list(symptoms.values())


def replay(examiner: Examiner, script: Script) -> Judge:
    reply = examiner.ask(script.request(), PathReply)
    return Judge(script, reply.events, reply.status)


def shown(judge: Judge, divergence: Divergence, aim: Cause | None) -> Symptom:
    """A symptom with the request that shows it."""
    found = symptom(judge, divergence, aim)
    return replace(found, request=judge.script.request(), model=judge.model)


def _smallest(examiner: Examiner, judge: Judge, divergence: Divergence) -> tuple[Judge, Divergence]:
    if divergence.kind in _LOCAL and judge.script.budget is None:
        for script in _restarts(judge, divergence.index):
            try:
                shorter = replay(examiner, script)
            except (BrokenError, UnsupportedError):
                break
            first = next(shorter.divergences(), None)
            if first and first.kind == divergence.kind:
                return shorter, first
    return judge, divergence


def _restarts(judge: Judge, index: int) -> Iterator[Script]:
    """The failing step by itself, and then with the event before it, as stale rates need."""
    for first in range(index, max(index - 2, 0), -1):
        start, state = judge.before(first)
        species = zip(judge.model.species, state, strict=True)
        model = replace(judge.model, species=tuple(replace(s, initial=n) for s, n in species))
        subject = Subject(model)
        allowance = subject.allowances.at(judge.before(index)[1])
        draws = judge.script.draws[first : index + 1]
        wait = draws[-1][0] / allowance.total.low if allowance and allowance.total.low else 0
        span = max(judge.before(index)[0] + wait, judge.events[index][0]) - start
        if 0 < 2 * span < float("inf"):
            yield Script(subject, 2 * span, [*draws, *SPARE_DRAWS[1:]])
