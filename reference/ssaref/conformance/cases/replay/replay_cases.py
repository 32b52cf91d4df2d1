"""The cases of the replay mode."""

import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import islice

from ssaref.conformance import causes
from ssaref.conformance.cases.case import Case, Examiner
from ssaref.conformance.cases.probes import PROBES, Probe, replay_only
from ssaref.conformance.cases.replay.published_vectors import LAST, VECTORS
from ssaref.conformance.cases.replay.steady import long_script, sweep_script
from ssaref.conformance.cases.replay.tie_vectors import tie_vectors
from ssaref.conformance.cases.replay.vector import Vector
from ssaref.conformance.cases.replay.walks import initial_allowance, is_safe, walk
from ssaref.conformance.judges.replay.examining import examine, replay, shown
from ssaref.conformance.judges.replay.given_draws import Script, Subject
from ssaref.conformance.symptoms import Cause, Symptom
from ssaref.core.model import Model
from ssaref.core.path import Status
from ssaref.protocol.messages import HelloReply, UnsupportedError

WALKS = {"quick": 2, "standard": 4, "deep": 24}
LONG_PATH, LONGER_PATH = 1_060_000, 2_120_000  # past 2^20 and 2^21
WALK_EVENTS = 30
OWN_WALKS, OWN_WALK_EVENTS = "own-walks", 250
# The rates that one walk may evaluate, for each event that a small model would get.
RATES_PER_EVENT = 80
# Each request carries a table of channels by species, so a large model gets fewer ties.
TIE_ENTRIES, FEWEST_TIES = 1_000_000, 12
STEP_CLAUSES = ("STEP-0", "STEP-1", "STEP-3", "STEP-4", "STEP-5", "RAND-4", "PATH-2")

Scripts = Callable[[Examiner], Iterable[Script]]


def suite_cases(hello: HelloReply, effort: str) -> Iterator[Case]:
    """The published vectors, then a walk through each probe, and then the long paths."""
    for vector in VECTORS:
        if hello.budget or vector.budget is None:
            yield _vector_case(vector)
    if hello.budget:
        title = "Statuses that some order of the stops explains"
        model = LAST.model
        yield Case("replay/stop-order", title, ("STOP-1", "STATUS-1"), model, 2, _one_order)
    for probe in distinct_probes():
        events = replay_only.WALK_EVENTS.get(probe.name, WALK_EVENTS)
        yield _walk_case(probe.name, probe.title, probe.model, probe.end, probe.cause, events,
                         WALKS[effort])  # fmt: skip
    yield _sweep_case(effort)
    if hello.budget:
        for budget in (300, 70_000):
            title = f"A budget of {budget:,}"
            yield _long_case(f"budget-{budget}", title, causes.BUDGET, budget + 3, budget)
    # The statistical modes have long paths too, so less is asked of a simulator that offers one.
    lengths = {"quick": LONG_PATH, "standard": LONGER_PATH, "deep": LONGER_PATH}
    if {"samples", "events"} & set(hello.modes):
        lengths |= {"quick": 0, "standard": LONG_PATH}
    if length := lengths[effort]:
        title = f"One path of {length:,} events"
        yield _long_case("long-path", title, causes.EVENT_CAP, length, None)


def own_cases(hello: HelloReply, effort: str, model: Model, horizon: Fraction) -> Iterator[Case]:
    """Walks through the user's model, and then its ties."""
    subject, walks = Subject(model), 2 * WALKS[effort]
    yield _walk_case(OWN_WALKS, "Paths of the model", model, float(horizon), None,
                     OWN_WALK_EVENTS, walks)  # fmt: skip

    def scripts(has_budget: bool, _: Examiner) -> list[Script]:
        initial_allowance(subject)
        vectors = (v for v in tie_vectors(subject) if (v.budget is not None) == has_budget)
        most = max(FEWEST_TIES, TIE_ENTRIES // max(len(model.channels) * len(model.species), 1))
        if safe := [vector.script() for vector in islice(filter(_stays_safe, vectors), most)]:
            return safe
        raise UnsupportedError("every tie leads where binary64 cannot be judged")

    ties = _case("own-ties", "The model's ties", subject, 300, None, partial(scripts, False))
    yield replace(ties, clauses=("PICK-1", "PICK-2", "PICK-3", "STOP-2"))
    if hello.budget:
        budgets = partial(scripts, True)
        case = _case("own-budgets", "Budgets on the model", subject, 50, causes.BUDGET, budgets)
        yield replace(case, clauses=("STEP-2", "STOP-1", "STATUS-2"))


def distinct_probes() -> list[Probe]:
    """One probe for each model. Given draws make their runs, grids and budgets needless."""
    probes: dict[str, Probe] = {}
    for probe in (*PROBES, *replay_only.PROBES):
        probes.setdefault(repr((probe.species, probe.channels)), probe)
    return list(probes.values())


def _case(
    name: str, title: str, subject: Subject, events: int, aim: Cause | None, scripts: Scripts
) -> Case:
    clauses = tuple(dict.fromkeys((*STEP_CLAUSES, *([aim.clause] if aim else []))))

    def run(examiner: Examiner) -> list[Symptom]:
        return examine(examiner, scripts(examiner), aim)

    return Case(f"replay/{name}", title, clauses, subject.model, events, run, aim, seeds=1)


def _vector_case(vector: Vector) -> Case:
    size, aim = len(vector.given), vector.cause
    case = _case(vector.id, vector.title, vector.subject, size, aim, lambda _: [vector.script()])
    return replace(case, clauses=(vector.clause,))


def _walk_case(
    name: str, title: str, model: Model, horizon: float, aim: Cause | None, events: int, walks: int
) -> Case:
    subject = Subject(model)
    events = max(4, min(events, events * RATES_PER_EVENT // max(len(model.channels), 1)))
    has_endpoints = aim == causes.ZERO_RATE or name == OWN_WALKS

    def scripts(examiner: Examiner) -> Iterator[Script]:
        generator = random.Random(examiner.next_seed())
        for number in range(walks):
            script = walk(subject, horizon, events, generator, number % 2 == 0, has_endpoints)
            if number == 0 and _is_stuck(script):
                raise UnsupportedError("every first event leads where binary64 cannot be judged")
            yield script

    # The aims of probes for sampling, such as a grid, mean nothing where the draws are given.
    is_for_sampling = aim in (causes.FINE_GRID, causes.SHARED_RUNS, causes.ONE_DRAW)
    return _case(name, title, subject, events * walks, None if is_for_sampling else aim, scripts)


def _is_stuck(script: Script) -> bool:
    """Whether a steered walk has no event, though its model is not absorbed from the start."""
    total = initial_allowance(script.subject).total.high
    return 0 < script.horizon * total < script.draws[0][0]


def _sweep_case(effort: str) -> Case:
    """Each step costs a simulator every rate, so only the deep effort fires every channel."""
    probe = replay_only.SWEEP
    subject, numbers = Subject(probe.model), range(1, len(probe.channels) + 1)
    channels = [j for j in numbers if effort == "deep" or j % 32 < 2 or j % 100 < 2]
    size = 2 * len(channels)
    return _case(
        probe.name, probe.title, subject, size, probe.cause,
        lambda _: [sweep_script(subject, channels)],
    )  # fmt: skip


def _long_case(name: str, title: str, aim: Cause, events: int, budget: int | None) -> Case:
    subject = Subject(replay_only.STEADY.model)
    return _case(
        name, title, subject, events, aim, lambda _: [long_script(subject, events, budget)]
    )


def _stays_safe(vector: Vector) -> bool:
    """Whether no path that rounding allows meets a state that a simulator may refuse."""
    subject = vector.subject
    states = {subject.model.initial}
    for _, u in vector.script().draws[: len(vector.given)]:
        allowances = {state: subject.allowances.at(state) for state in states}
        if not all(is_safe(subject, allowance) for allowance in allowances.values()):
            return False
        states = {
            subject.model.jump(state, channel)
            for state, allowance in allowances.items()
            if allowance and allowance.total.high
            for channel in allowance.picks(u)
        } or states
    return True


def _one_order(examiner: Examiner) -> list[Symptom]:
    """`horizon` at an absorbing state is a convention only if the horizon is tested first.

    Where it wins over the budget there and loses to it elsewhere, it is just a false status.
    """
    named = {vector.id: vector.script() for vector in VECTORS}
    if replay(examiner, named["v027-budget-and-horizon"]).status != Status.BUDGET_EXHAUSTED:
        return []
    judge = replay(examiner, named["v028-budget-and-absorbed"])
    return [
        replace(shown(judge, divergence, None), cause=causes.ABSORBED_AS_HORIZON,
                severity="fault")
        for divergence in judge.divergences([1] if len(judge.events) == 1 else [])
        if judge.status == Status.HORIZON
    ]  # fmt: skip
