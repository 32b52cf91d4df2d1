"""Seeded reaction networks, with draws, horizons and budgets placed on the procedure's ties."""

import random
from fractions import Fraction
from itertools import accumulate
from typing import NamedTuple

from ssaref.core.direct import select_channel
from ssaref.core.errors import IllPosedError
from ssaref.core.model import Channel, Model, Species, mass_action
from ssaref.core.model.expressions import apply

# Far below a double's resolution, and below that of a time's first enclosure.
HAIR = Fraction(1, 2**130)
# Coq's arithmetic is bit by bit, so a walk ends when its time gets this long.
MOST_BITS = 200
CONSTANTS = [Fraction(text) for text in ("0", "0", "1", "1", "2", "3", "1/2", "1/3", "1/10", "7/4")]
WAITS = [Fraction(text) for text in ("0", "1", "1", "2", "1/2", "1/3", "3/10")]


class Reaction(NamedTuple):
    """As in Execution.v: the rate is offset + constant × ways."""

    offset: Fraction
    constant: Fraction
    consumed: list[int]
    produced: list[int]


class Network(NamedTuple):
    highs: list[int | None]
    reactions: list[Reaction]
    initial: list[int]

    def model(self):
        pairs = enumerate(zip(self.initial, self.highs, strict=True))
        species = tuple(Species(f"X{i}", count, high=high) for i, (count, high) in pairs)
        return Model(species, tuple(map(channel_of, self.reactions)))


class PathCase(NamedTuple):
    network: Network
    horizon: Fraction
    budget: int | None
    draws: list[tuple[Fraction, Fraction]]


class TrialCase(NamedTuple):
    network: Network
    dt: Fraction
    u1: Fraction
    u2: Fraction


def channel_of(reaction):
    reactants, products = (
        tuple((index, amount) for index, amount in enumerate(side) if amount)
        for side in (reaction.consumed, reaction.produced)
    )
    channel = mass_action("", reactants, products, reaction.constant)
    if not reaction.offset:
        return channel
    return Channel("", reactants, products, apply("add", reaction.offset, channel.propensity))


def random_network(rng, well_posed):
    """Unless it is well posed, it may reach a negative rate or jump out of its bounds."""
    initial = [rng.randrange(5) for _ in range(rng.randint(1, 3))]
    if rng.random() < 0.05:
        initial[0] += 2**64
    highs = [None if well_posed else rng.choice([None, count + 2]) for count in initial]
    products = rng.choice([[0, 0, 0, 1], [0, 1, 1, 2]])  # The first tends to die out.
    reactions = [
        Reaction(
            Fraction(0 if well_posed else rng.choice([0, 0, 0, 1, -1]), 2),
            rng.choice(CONSTANTS),
            [rng.choice([0, 0, 1, 1, 2, 3]) for _ in initial],
            [rng.choice(products) for _ in initial],
        )
        for _ in range(rng.choice([1, 2, 2, 3, 3, 4, 5, 6, 20]))
    ]
    return Network(highs, reactions, initial)


def near(rng, value):
    return value + rng.choice([0, 0, 0, 0, HAIR, -HAIR])


def uniform_near(rng, ties):
    """Mostly on one of the ties, or a hair away from it."""
    value = rng.choice([0, 1, Fraction(rng.randrange(97), 97), *rng.choices(ties, k=4)])
    return Fraction(min(1, max(0, near(rng, value))))


def boundaries(weights):
    return [Fraction(partial, sum(weights)) for partial in accumulate(weights)]


def path_case(rng):
    """Walk the model to learn where its ties are. No expected result comes from this walk."""
    network = random_network(rng, well_posed=rng.random() < 0.85)
    model = network.model()
    state, times, draws = model.initial, [Fraction(0)], []
    for _ in range(rng.choice([3, 6, 12, 24])):
        if times[-1].denominator.bit_length() > MOST_BITS:
            break
        try:
            rates = model.propensities(state)
        except IllPosedError:
            break
        if not any(rates):
            break
        e, u = rng.choice(WAITS), uniform_near(rng, boundaries(rates))
        draws.append((e, u))
        times.append(times[-1] + e / sum(rates))
        state = model.jump(state, select_channel(rates, sum(rates), u))

    # Aim the budget and the horizon at the same step, so that their order decides the status.
    events = rng.choice([len(draws), rng.randint(0, len(draws))])
    budget = rng.choice([None, events, events, events + 1])
    tie = near(rng, times[min(events + 1, len(draws))])
    horizon = tie if tie > 0 and rng.random() < 0.65 else times[-1] + 1
    return PathCase(network, horizon, budget, draws)


def path_cases(count):
    rng = random.Random(1)
    return [path_case(rng) for _ in range(count)]


def trial_cases(count):
    rng, cases = random.Random(2), []
    while len(cases) < count:
        network = random_network(rng, well_posed=True)
        model = network.model()
        if any(model.propensities(model.initial)):
            constants = [reaction.constant for reaction in network.reactions]
            dt = 1 / (max(constants) * rng.choice([1, 2, 3]))
            u1 = uniform_near(rng, boundaries(model.ways(model.initial)))
            u2 = uniform_near(rng, [constant * dt for constant in constants])
            cases.append(TrialCase(network, dt, u1, u2))
    return cases
