"""Seeded models with interventions, in the form that proofs/interventions/Running.v takes.

Every threshold and delay is in quarters, and waits are simple, so that times often tie.
"""

import random
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from ssaref.core.model import Assignment, Intervention
from ssaref.core.model.expressions import TIME, Count, Symbol, apply
from tests.proofs import coq
from tests.proofs.cases import Network, Reaction

# The state in Coq is the two counts and then the one parameter.
PLACES = [Count(0), Count(1), Symbol("k")]
PARAMETER = 2
SIGNS = {"<": [-1], "<=": [-1, 0], "==": [0], ">=": [0, 1], ">": [1], "!=": [-1, 1]}
MOST_EXECUTIONS = 6  # At one time. It stands in for the shipped limit, so that cascades are short.
PASSES = 200


class Plan(NamedTuple):
    """An intervention. A formula (a, b, k) is a + b × place k, and the place None is the time."""

    comparisons: list[tuple[int | None, str, Fraction]]
    quarters: tuple[int, int, int]
    priority: tuple[int, int, int] | None
    assignments: list[tuple[int, tuple[int, int, int]]]
    flags: tuple[int, int, int]  # persistent, true before time 0, uses the values when triggered

    def intervention(self):
        tests = [
            apply(relation, TIME if place is None else PLACES[place], level)
            for place, relation, level in self.comparisons
        ]
        assignments = tuple(Assignment(PLACES[k], linear(*new)) for k, new in self.assignments)
        delay = apply("divide", linear(*self.quarters), 4)
        priority = self.priority and linear(*self.priority)
        return Intervention(
            "", apply("and", *tests), assignments, delay, priority, *map(bool, self.flags)
        )

    def term(self):
        tests = [(coq.option(k), SIGNS[relation], level) for k, relation, level in self.comparisons]
        parts = tests, self.quarters, coq.option(self.priority), self.assignments, self.flags
        return coq.call("simple_intervention", *parts)


class IntervenedCase(NamedTuple):
    """Each channel's rate is multiplied by the parameter, and from some time on by a factor."""

    network: Network
    switches: list[tuple[Fraction, Fraction]]
    plans: list[Plan]
    horizon: Fraction
    budget: int | None
    draws: list[tuple[Fraction, Fraction]]
    lots: list[Fraction]

    def model(self):
        plain, channels = self.network.model(), []
        for channel, (time, factor) in zip(plain.channels, self.switches, strict=True):
            switch = apply("piecewise", 1, apply("<", TIME, time), factor) if time else factor
            rate = apply("multiply", channel.propensity, PLACES[PARAMETER], switch)
            channels.append(replace(channel, propensity=rate, constant=None))
        interventions = tuple(plan.intervention() for plan in self.plans)
        return replace(
            plain, channels=tuple(channels), parameters=(("k", 1),), interventions=interventions
        )

    def term(self):
        highs, reactions, initial = self.network
        catalysed = [
            r._replace(consumed=[*r.consumed, 1], produced=[*r.produced, 1]) for r in reactions
        ]
        times = {level for plan in self.plans for k, _, level in plan.comparisons if k is None}
        thresholds = sorted(times | {time for time, _ in self.switches})
        highs, plans = list(map(coq.option, [*highs, None])), [plan.term() for plan in self.plans]
        model = coq.call("timed_network", highs, catalysed, self.switches, thresholds, plans)
        stops = self.horizon, coq.option(self.budget)
        limits = MOST_EXECUTIONS, PASSES
        return coq.call(
            "run_intervened", model, *limits, [*initial, 1], *stops, self.draws, self.lots
        )


def linear(a, b, place):
    return apply("add", a, apply("multiply", b, PLACES[place]))


def quarters(rng, most):
    return Fraction(rng.randint(0, most), 4)


def random_plan(rng):
    def comparison():
        if rng.random() < 0.5:
            return None, rng.choice([*SIGNS, ">=", ">"]), quarters(rng, 4)
        return rng.randrange(3), rng.choice(list(SIGNS)), Fraction(rng.randrange(4))

    def formula(*constants):
        return rng.choice(constants), rng.choice([0, 0, 1]), rng.randrange(3)

    places = rng.sample(range(3), rng.randint(1, 2))
    return Plan(
        [comparison() for _ in range(rng.randint(1, 2))],
        rng.choice([(0, 0, 0), formula(0, 1, 2), formula(-1, 1, 2)]),
        rng.choice([None, (1, 0, 0), formula(0, 1)]),
        [(k, formula(0, 1, 2) if k == PARAMETER else formula(-1, 0, 1, 1, 2, 3)) for k in places],
        (rng.randrange(2), rng.choice([0, 0, 1]), rng.randrange(2)),
    )


def intervened_case(rng):
    def side():
        return [rng.choice([0, 0, 1]), rng.choice([0, 0, 1])]

    def uniform():
        return Fraction(rng.randrange(6), 6)

    reactions = [
        Reaction(Fraction(0), Fraction(rng.choice([1, 2, 4])), side(), side())
        for _ in range(rng.randint(1, 2))
    ]
    network = Network([rng.choice([None, None, 6]), None], reactions, [rng.randrange(3), 1])
    switches = [
        (rng.choice([0, 1]) * quarters(rng, 5), Fraction(rng.choice([1, 2]))) for _ in reactions
    ]
    plans = [random_plan(rng) for _ in range(rng.randint(1, 4))]
    if rng.random() < 0.1:  # Two that trigger each other without end.
        for count in (0, 1):
            plans.append(
                Plan(
                    [(1, "==", Fraction(count))],
                    (0, 0, 0),
                    None,
                    [(1, (1 - count, 0, 0))],
                    (1, 1, 1),
                )
            )
    draws = [
        (Fraction(rng.choice([0, 1, 1, 2, 4]), 2), uniform())
        for _ in range(rng.choice([3, 12, 12]))
    ]
    horizon, budget = Fraction(rng.randint(1, 5), 4), rng.choice([None, None, 0, 1, 2])
    return IntervenedCase(
        network, switches, plans, horizon, budget, draws, [uniform() for _ in range(12)]
    )


def intervened_cases(count):
    rng = random.Random(3)
    return [intervened_case(rng) for _ in range(count)]
