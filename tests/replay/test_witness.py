"""Seeded paths, against the draws that an adapter rebuilds."""

import math
import random
from fractions import Fraction
from itertools import islice

import pytest

from ssaref.conformance import causes
from ssaref.conformance.transport.failures import NonsenseError
from ssaref.protocol.messages import EndpointSeed, UnsupportedError
from tests.catalogue.correct import ROUNDINGS
from tests.catalogue.faults import FAULTS
from tests.catalogue.interpreted import Direct
from tests.replay.harness import LocalClient, cases_for
from tests.support import build

STEP = 300
# Seeds 1 to 4 put an endpoint in this place of pair number STEP.
ENDPOINTS = {1: (0, 0.0), 2: (0, 1.0), 3: (1, 0.0), 4: (1, 1.0)}
SEEDS = [EndpointSeed(seed, STEP) for seed in ENDPOINTS]


def uniforms(seed):
    generator = random.Random(seed)
    for step in range(1, 10**7):
        pair = [generator.random(), generator.random()]
        if step == STEP and seed in ENDPOINTS:
            place, value = ENDPOINTS[seed]
            pair[place] = value
        yield tuple(pair)


def clamped(pairs):
    return ((-math.log(max(v, 5e-324)), u) for v, u in pairs)


def drawn_again(pairs):
    return clamped(pair for pair in pairs if not {0, 1} & set(pair))


def unguarded(pairs):
    return ((-math.log(v) if v else math.inf, u) for v, u in pairs)


class Seeded:
    """A design, fed from a seeded generator through `source`, in the witness mode."""

    has_budget = False

    def __init__(self, method=None, source=clamped, rebuilt=uniforms):
        self.method, self.source, self.rebuilt = method or Direct(), source, rebuilt

    def witness(self, request):
        used = islice(self.source(uniforms(request.seed)), 20 * request.count)
        path = self.method.build().replay(request.model, request.horizon, None, used)
        return path | {"draws": list(islice(self.rebuilt(request.seed), request.count))}


def outcomes(simulator, name="", **options):
    """The symptoms of each case, or the reason why it was declined."""
    results = {}
    for case in cases_for(simulator, endpoint_seeds=SEEDS, **options):
        try:
            if name in case.id:
                results[case.id.removeprefix("witness/")] = LocalClient(simulator).symptoms(case)
        except UnsupportedError as reason:
            results[case.id.removeprefix("witness/")] = str(reason)
    return results


@pytest.mark.parametrize(
    "simulator",
    [Seeded(), *(Seeded(ROUNDINGS[name].design, drawn_again) for name in ("terse", "shares"))],
)
def test_a_correct_simulator_passes_every_case(simulator):
    """Any finite wait will do for V = 0, and so will another draw. [RAND-3]"""
    assert [found for found in outcomes(simulator).values() if found] == []


@pytest.mark.parametrize(
    ("simulator", "reason"),
    [
        (Seeded(FAULTS["other-scan"].design), "another order"),
        (Seeded(source=lambda pairs: clamped((1 - v, u) for v, u in pairs)), "do not line up"),
        (Seeded(source=lambda pairs: clamped((u, v) for v, u in pairs)), "do not line up"),
        (Seeded(rebuilt=lambda seed: uniforms(seed + 1)), "do not line up"),
    ],
)
def test_another_use_of_the_draws_is_no_fault(simulator, reason):
    results = outcomes(simulator)
    assert reason in results["draws"]
    assert [found for found in results.values() if found and not isinstance(found, str)] == []


class EndsAtHorizon(Seeded):
    """Applies the event of an infinite wait at T."""

    def witness(self, request):
        reply = super().witness(request)
        if len(reply["events"]) == STEP - 1:
            z, a, b = reply["events"][-1][2]
            reply["events"].append((request.horizon, 2, [z, a + 1, b]))
        return reply


@pytest.mark.parametrize(
    ("simulator", "seed", "cause"),
    [
        (Seeded(source=unguarded), 1, causes.FROZEN),
        (EndsAtHorizon(source=unguarded), 1, causes.FROZEN),
        (Seeded(FAULTS["closed-boundary"].design), 3, causes.ZERO_RATE),
        (Seeded(FAULTS["falls-to-last"].design), 4, causes.ZERO_RATE),
        (Seeded(FAULTS["lost-event"].design), 4, causes.END_OF_SCAN),
        (
            Seeded(Direct(pick=lambda s, u, r, total: Direct.pick(s, u, r, total) if u else None)),
            3,
            causes.START_OF_SCAN,
        ),
    ],
)
def test_a_fault_at_an_endpoint_is_found_on_its_seed_alone(simulator, seed, cause):
    """[RAND-3] [PICK-2] [PICK-3]"""
    results = outcomes(simulator, "endpoint")
    [symptom] = results.pop(f"endpoint-{seed}")
    assert symptom.cause == cause
    assert symptom.subject.startswith(f"step {STEP}, ")
    assert list(results.values()) == [[]] * 3
    seen = eval(symptom.measure, {"reply": simulator.witness(symptom.request)})
    assert seen != eval(symptom.measure, {"reply": Seeded().witness(symptom.request)})


def test_a_seed_that_reaches_no_endpoint_is_not_counted_as_a_pass():
    [*_, case] = cases_for(Seeded(), endpoint_seeds=[EndpointSeed(5, STEP)])
    with pytest.raises(UnsupportedError, match="neither a 0 nor a 1"):
        LocalClient(Seeded()).symptoms(case)


@pytest.mark.parametrize(
    ("fault", "name", "cause"),
    [
        ("rewritten-square", "literal-squares", causes.REWRITTEN),
        ("lost-half", "low-orders", causes.MASS_ACTION),
        ("signed-counts", "count-2-31", causes.WRAPPED_COUNTS),
        ("past-horizon", "draws", causes.PAST_HORIZON),
        ("tinier-total", "tiny-rates", causes.TINY_RATES),
    ],
)
def test_what_no_draws_could_give_is_a_fault(fault, name, cause):
    [symptom] = outcomes(Seeded(FAULTS[fault].design), name)[name]
    assert (symptom.severity, symptom.cause) == ("fault", cause)


def test_the_users_model_is_the_only_one():
    own = build({"X": 5}, ("X ->", 1), ("-> X", 0.7)), Fraction(50)
    assert outcomes(Seeded(), own=own) == {"own": []}


@pytest.mark.parametrize("rebuilt", [lambda seed: [(0.5, 1.5)] * 9999, lambda seed: [(0.5, 0.5)]])
def test_draws_out_of_range_or_too_few_are_nonsense(rebuilt):
    with pytest.raises(NonsenseError):
        outcomes(Seeded(rebuilt=rebuilt), "draws")
