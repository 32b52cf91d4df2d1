"""Replay on a user's model, where rates round and cancel."""

import random
from fractions import Fraction

import pytest

from ssaref.core.errors import IllPosedError
from ssaref.protocol.messages import UnsupportedError
from tests.catalogue.correct import CONVENTIONS, ROUNDINGS
from tests.catalogue.faults import FAULTS
from tests.catalogue.interpreted import Direct
from tests.replay.harness import LocalClient, cases_for, first_fault, symptoms
from tests.support import build

INFECTION = build({"S": 4, "I": 1, "R": 0}, ("S + I -> 2 I", "0.2 * S * I"), ("I -> R", 1))
EVEN = build({"A": 2, "B": 2}, ("A ->", 1), ("B ->", 1))
AWKWARD = {
    "infection": INFECTION,
    "exact ties": EVEN,
    "falls to a rounded 0": build({"X": 9}, ("X ->", "0.1 * X - 0.3")),
    "starts at a rounded 0": build(
        {"X": 3, "Y": 0}, ("X ->", "0.1 * X - 0.3"), ("-> X", 0.7), ("-> Y", "0.1 * X - 0.3")
    ),
    "starts at capacity": build({"X": 49}, ("X -> 2 X", "0.3 * X * (1 - X / 49)"), ("X ->", 0.1)),
    "loses nine digits": build(
        {"X": 5, "Y": 0}, ("-> Y", "(1e9 + 0.1 * X) - 1e9"), ("-> X", 1), ("X ->", 0.2)
    ),
    "hill": build({"X": 3}, ("-> X", "0.1 + 5 * X^2.5 / (7 + X^2.5)"), ("X ->", 0.3)),
    "stiff": build({"A": 1, "B": 0, "X": 0}, ("A -> B", 1e-6), ("B -> A", 1e9), ("-> X", 1e-7)),
    "explosive": build({"X": 2}, ("2 X -> 3 X", 1)),
    "negative counts": build({"X": 0}, ("-> X", "1"), ("X ->", "1.5"), bounds={"X": "[-inf, inf]"}),
    "no channels": build({"X": 1}),
}


def own_cases(simulator, model, horizon=10):
    return cases_for(simulator, own=(model, Fraction(horizon)))


def random_model(seed):
    generator = random.Random(seed)

    def formula(depth):
        if depth == 0:
            return generator.choice(["A", "B", "0.1", "0.7", "3", "1e-3", "1e5", "(A + 1)"])
        shapes = ["({} + {})", "({} - {})", "({} * {})", "({} / (1 + ({})^2))", "min({}, {})"]
        return generator.choice(shapes).format(formula(depth - 1), formula(depth - 1))

    channels = [(f"-> {name}", f"max({formula(3)}, 0)") for name in ("A", "B", "A + B")]
    return build({"A": 3, "B": 7}, *channels, ("A ->", 0.3), ("3 B ->", 0.07))


@pytest.mark.parametrize("name", AWKWARD)
def test_correct_simulators_pass_on_awkward_models(name):
    """[KIT-3]"""
    for simulator in (entry.design for entry in ROUNDINGS.values()):
        assert list(symptoms(simulator, own_cases(simulator, AWKWARD[name], 1e6))) == []


@pytest.mark.parametrize("seed", range(10))
def test_correct_simulators_pass_on_random_formulas(seed):
    simulator = list(ROUNDINGS.values())[seed % len(ROUNDINGS)].design
    assert list(symptoms(simulator, own_cases(simulator, random_model(seed)))) == []


@pytest.mark.parametrize("name", CONVENTIONS)
def test_a_convention_shows_where_the_ties_are_exact(name):
    simulator, [clause] = CONVENTIONS[name].design, CONVENTIONS[name].clauses
    found = [symptom for _, symptom in symptoms(simulator, own_cases(simulator, EVEN))]
    assert {(s.severity, s.cause.clause) for s in found} == {("convention", clause)}


def test_a_tie_that_binary64_cannot_decide_is_not_reported():
    model = build({"X": 0}, ("-> X", 0.1), ("-> 2 X", 0.3))
    for name in ("applies-tie", "earlier-channel"):
        simulator = CONVENTIONS[name].design
        assert list(symptoms(simulator, own_cases(simulator, model))) == []


@pytest.mark.parametrize(
    "name",
    [
        *("fine-fast-clock", "never-recomputed", "single-rates", "single-u", "other-scan"),
        *("closed-boundary", "lost-event", "budget-over", "past-horizon"),
    ],
)
def test_faults_are_caught_on_the_users_model(name):
    simulator = FAULTS[name].design
    assert first_fault(simulator, own_cases(simulator, INFECTION))


def test_cancellation_widens_the_allowance_only_as_far_as_it_must():
    simulator = Direct(wait=lambda s, e, u, rates, total: e / total * 1.0001)
    assert first_fault(simulator, own_cases(simulator, AWKWARD["loses nine digits"]))


def test_only_the_users_model_is_sent():
    client = LocalClient(Direct())
    for case in own_cases(client.design, INFECTION):
        client.symptoms(case)
    assert {tuple(request.model.initial) for request in client.requests} == {(4, 1, 0)}


@pytest.mark.parametrize("count", [3, 4])
def test_a_model_that_rounding_leaves_open_is_declined(count):
    model = build({"X": count}, ("X ->", "0.1 * X - 0.3"))
    with pytest.raises(UnsupportedError, match="binary64"):
        first_fault(Direct(), own_cases(Direct(), model))


def test_a_model_whose_paths_are_ill_posed_is_the_users_error():
    with pytest.raises(IllPosedError, match=r"channel 1 .* \(X=0\)"):
        first_fault(Direct(), own_cases(Direct(), build({"X": 3}, ("X ->", "5")), 100))
