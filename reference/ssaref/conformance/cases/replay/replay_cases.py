"""The cases of the replay mode."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from ssaref.conformance import causes
from ssaref.conformance.cases.case import Case, Task
from ssaref.conformance.cases.probes import PROBES, Probe, replay_only
from ssaref.conformance.cases.replay.given_draws import SPARE_DRAWS, Replay
from ssaref.conformance.cases.replay.published_vectors import LAST, VECTORS
from ssaref.conformance.cases.replay.replay_tasks import FixedDraws, LongPath, Sweep, Ties, Walks
from ssaref.conformance.symptoms import Cause
from ssaref.core.model import Model
from ssaref.protocol.messages import HelloReply

WALKS = {"quick": 2, "standard": 4, "deep": 24}
LONG_PATH, LONGER_PATH = 1_060_000, 2_120_000  # past 2^20 and 2^21
WALK_EVENTS = 30
OWN_WALKS, OWN_WALK_EVENTS = "own-walks", 250
# A step evaluates every rate, so a model with more channels than this gets shorter walks.
FULL_WALK_CHANNELS = 80
STEP_CLAUSES = ("STEP-0", "STEP-1", "STEP-3", "STEP-4", "STEP-5", "RAND-4", "PATH-2")


def replay_cases(hello: HelloReply, effort: str, generated: Sequence[Probe]) -> Iterator[Case]:
    """The published vectors, then walks through each probe, and then the long paths."""
    for vector in VECTORS:
        if hello.budget or vector.budget is None:
            task, size, clause = FixedDraws([vector.replay()]), len(vector.given), vector.clause
            yield _case(vector.id, vector.title, vector.model, size, task, vector.cause, clause)
    if hello.budget:
        # One molecule, and budgets that run out before it decays, as it does, and never.
        task = FixedDraws([Replay(LAST, 4, [(0.5, 0.5), *SPARE_DRAWS], n) for n in (0, 1, 2)])
        title = "Statuses where several stops apply"
        yield _case("stop-order", title, LAST, 2, task, causes.BUDGET, "STOP-1", "STATUS-1")
    yield from (probe_walks(probe, effort) for probe in distinct_probes(generated))

    # A simulator computes all 1,100 rates at each step, so only `deep` fires every channel.
    probe = replay_only.SWEEP
    numbers = range(1, len(probe.channels) + 1)
    swept = [j for j in numbers if effort == "deep" or j % 32 < 2 or j % 100 < 2]
    yield _case(probe.name, probe.title, probe.model, 2 * len(swept), Sweep(swept), probe.aim)

    steady = replay_only.STEADY.model
    for budget in (300, 70_000) if hello.budget else ():
        title, path = f"A budget of {budget:,}", LongPath(budget + 3, budget)
        yield _case(f"budget-{budget}", title, steady, path.length, path, causes.BUDGET)
    # The statistical modes have long paths too, so less is asked of a simulator that offers one.
    lengths = {"quick": LONG_PATH, "standard": LONGER_PATH, "deep": LONGER_PATH}
    if {"samples", "events"} & set(hello.modes):
        lengths |= {"quick": 0, "standard": LONG_PATH}
    if length := lengths[effort]:
        title = f"One path of {length:,} events"
        yield _case("long-path", title, steady, length, LongPath(length, None), causes.EVENT_CAP)


def own_replay_cases(
    hello: HelloReply, effort: str, model: Model, horizon: Fraction
) -> Iterator[Case]:
    """Walks through the user's model, and then its ties."""
    yield _walk_case(OWN_WALKS, "Paths of the model", model, float(horizon), None,
                     OWN_WALK_EVENTS, 2 * WALKS[effort])  # fmt: skip
    clauses = ["PICK-1", "PICK-2", "PICK-3", "STOP-2"]
    yield _case("own-ties", "The model's ties", model, 300, Ties(has_budget=False), None, *clauses)
    if hello.budget:
        task, clauses = Ties(has_budget=True), ["STEP-2", "STOP-1", "STATUS-2"]
        yield _case("own-budgets", "Budgets on the model", model, 50, task, causes.BUDGET, *clauses)


def probe_walks(probe: Probe, effort: str) -> Case:
    length = replay_only.WALK_EVENTS.get(probe.name, WALK_EVENTS)
    return _walk_case(probe.name, probe.title, probe.model, probe.end, probe.aim, length,
                     WALKS[effort])  # fmt: skip


def distinct_probes(generated: Sequence[Probe]) -> list[Probe]:
    """One probe for each model. Replay ignores their runs, grids and budgets."""
    probes: dict[str, Probe] = {}
    for probe in (*PROBES, *replay_only.PROBES, *(p for p in generated if "events" in p.modes)):
        probes.setdefault(repr((probe.species, probe.channels)), probe)
    return list(probes.values())


def walk_length(model: Model, usual: int) -> int:
    return max(4, min(usual, usual * FULL_WALK_CHANNELS // max(len(model.channels), 1)))


def _case(
    name: str, title: str, model: Model, events: int, task: Task, aim: Cause | None, *clauses: str
) -> Case:
    clauses = clauses or tuple(dict.fromkeys((*STEP_CLAUSES, *([aim.clause] if aim else []))))
    return Case("replay", name, title, clauses, model, events, task, aim)


def _walk_case(
    name: str, title: str, model: Model, horizon: float, aim: Cause | None, length: int, count: int
) -> Case:
    has_endpoints = aim == causes.ZERO_RATE or name == OWN_WALKS
    task = Walks(horizon, walk_length(model, length), count, has_endpoints)
    # Some aims, such as a wrong grid, make no sense when the draws are given.
    is_for_sampling = aim in (causes.FINE_GRID, causes.SHARED_RUNS, causes.ONE_DRAW)
    return _case(name, title, model, task.length * count, task, None if is_for_sampling else aim)
