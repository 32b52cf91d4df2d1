"""Both procedures again, naively and from the specification alone, with cases aimed at ties.

Nothing here comes from the engine: a network is plain lists, and a time is one Fraction.
"""

from fractions import Fraction
from math import comb, prod
from typing import NamedTuple

from hypothesis import settings
from hypothesis import strategies as st

from tests.support import build

HAIR = Fraction(1, 10**60)
quick = settings(max_examples=250, deadline=None, derandomize=True, database=None)


class Network(NamedTuple):
    initial: list
    reactions: list  # (reactants, products, constant)

    def model(self):
        def side(amounts):
            return " + ".join(f"{amount} X{i}" for i, amount in enumerate(amounts))

        channels = [(f"{side(used)} -> {side(made)}", c) for used, made, c in self.reactions]
        return build({f"X{i}": count for i, count in enumerate(self.initial)}, *channels)

    def ways(self, state):
        return [prod(map(comb, state, used)) for used, _, _ in self.reactions]

    def rates(self, state):
        return [c * ways for (*_, c), ways in zip(self.reactions, self.ways(state), strict=True)]

    def after(self, state, channel):
        used, made, _ = self.reactions[channel - 1]
        return tuple(x - u + m for x, u, m in zip(state, used, made, strict=True))


def edges(weights):
    return [Fraction(sum(weights[:j]), sum(weights)) for j in range(len(weights) + 1)]


def pick(weights, u):
    """By the intervals, and not by a scan."""
    c = edges(weights)
    if u == 1:
        return c.index(1)
    [channel] = [j for j in range(1, len(c)) if c[j - 1] <= u < c[j]]
    return channel


def direct(network, draw, horizon, budget):
    """The events and the status. `draw(t, rates)` gives each pair."""
    t, x, events = Fraction(0), tuple(network.initial), []
    while any(rates := network.rates(x)):
        if len(events) >= budget:
            return events, "budget-exhausted"
        e, u = draw(t, rates)
        t += e / sum(rates)
        if not t < horizon:
            return events, "horizon"
        x = network.after(x, pick(rates, u))
        events.append((t, pick(rates, u), x))
    return events, "absorbed"


def sequential(network, draw, horizon, budget, dt):
    """The events and the status. `draw(ways)` gives each pair."""
    t, x, events = Fraction(0), tuple(network.initial), []
    while any(network.rates(x)):
        if len(events) >= budget:
            return events, "budget-exhausted"
        ways = network.ways(x)
        t += dt / sum(ways)
        if not t < horizon:
            return events, "horizon"
        u1, u2 = draw(ways)
        if u2 < network.reactions[pick(ways, u1) - 1][2] * dt:
            x = network.after(x, pick(ways, u1))
            events.append((t, pick(ways, u1), x))
    return events, "absorbed"


def near(values, most=None):
    """One of the values, or a hair to either side of it, within 0 to `most`."""
    nudged = [value + nudge for value in values for nudge in (0, HAIR, -HAIR)]
    return st.sampled_from([x for x in nudged if x >= 0 and (most is None or x <= most)])


CONSTANTS = [Fraction(1), Fraction(0), Fraction(1, 3), Fraction(7, 10), Fraction(2), HAIR]
_amounts = st.lists(st.integers(0, 2), min_size=2, max_size=2)
networks = st.builds(
    Network,
    st.lists(st.integers(2, 4), min_size=2, max_size=2),
    st.lists(st.tuples(_amounts, _amounts, st.sampled_from(CONSTANTS)), min_size=1, max_size=5),
)
