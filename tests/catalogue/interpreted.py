"""A replay simulator in plain Python and binary64, and other correct ways to write its parts."""

import math
from bisect import bisect_right
from fractions import Fraction
from functools import cache, reduce
from itertools import accumulate
from operator import add

import numpy as np

FUNCTIONS = {"pow": math.pow, "min": min, "max": max}


@cache
def compiled(text):
    return compile(text, "<propensity>", "eval")


def single(value):
    with np.errstate(over="ignore"):
        return float(np.float32(value))


class Direct:
    """The procedure as most people write it. Keywords replace its methods or attributes."""

    has_budget = True
    stops = ("absorbed", "budget-exhausted", "horizon")

    def __init__(self, **parts):
        for name, part in parts.items():
            assert hasattr(self, name), name
            setattr(self, name, part.__get__(self) if callable(part) else part)

    def build(self, most_events=None):
        """It is its own simulator. The draws already limit its events."""
        return self

    def replay(self, model, horizon, budget, draws):
        self.model, self.horizon, self.budget = model, horizon, budget
        try:
            events, status = self.run(iter(draws))
        except StopIteration:
            raise RuntimeError("ran out of draws") from None
        return {"events": events, "status": status}

    def run(self, draws):
        self.changes = [
            [
                (i, made - used)
                for i, (used, made) in enumerate(zip(c.reactants, c.products, strict=True))
                if made != used
            ]
            for c in self.model.channels
        ]
        self.t, self.n, self.memory, self.fired = 0.0, 0, None, None
        x, events = list(self.model.initial), []
        while True:
            rates = self.rates(x)
            total = self.total(rates)
            e, u = self.draw(draws)
            arrival = self.advance(self.wait(e, u, rates, total)) if total > 0 else math.inf
            applies = {
                "absorbed": self.is_absorbed(total),
                "budget-exhausted": self.budget is not None and self.is_spent(),
                "horizon": self.is_late(arrival),
            }
            for stop in self.stops:
                if applies[stop]:
                    return events, self.status(stop)
            self.t, self.fired = arrival, self.pick(u, rates, total)
            if self.fired is not None:
                x = self.jump(x, self.fired)
                events.append(self.row(self.t, self.fired + 1, x))
                self.n += 1

    def rates(self, x):
        names = dict(zip(self.model.species, map(self.number, x), strict=True))
        return [
            self.formula(channel, names)
            if channel.constant is None
            else self.mass_action(channel, x)
            for channel in self.model.channels
        ]

    def number(self, count):
        return float(count)

    def formula(self, channel, names):
        return float(eval(compiled(channel.propensity), FUNCTIONS, names))

    def mass_action(self, channel, x):
        pairs = zip(x, channel.reactants, strict=True)
        return channel.constant * math.prod(self.ways(int(n), k) for n, k in pairs if k)

    def ways(self, count, amount):
        return math.comb(max(count, 0), amount)

    def total(self, rates):
        return reduce(add, rates, 0.0)  # From Python 3.12, sum() compensates for rounding.

    def draw(self, draws):
        return next(draws)

    def wait(self, e, u, rates, total):
        return e / total

    def advance(self, wait):
        return self.t + wait

    def is_absorbed(self, total):
        return total <= 0

    def is_spent(self):
        return self.n >= self.budget

    def is_late(self, arrival):
        return arrival >= self.horizon

    def pick(self, u, rates, total):
        for channel, partial in enumerate(accumulate(rates)):
            if self.is_within(u, partial, total):
                return channel
        return self.fallback(rates)

    def is_within(self, u, partial, total):
        return u * total < partial

    def fallback(self, rates):
        return max(channel for channel, rate in enumerate(rates) if rate > 0)

    def jump(self, x, channel):
        x = list(x)
        for index, amount in self.changes[channel]:
            x[index] = self.stored(x[index] + self.amount(amount))
        return x

    def amount(self, amount):
        return amount

    def stored(self, count):
        return count

    def row(self, time, channel, x):
        return time, channel, x

    def status(self, stop):
        return stop


def subtracting(self, u, rates, total):
    left = u * total
    for channel, rate in enumerate(rates):
        if left < rate:
            return channel
        left -= rate
    return self.fallback(rates)


def by_shares(self, u, rates, total):
    scale = 1 / total
    channel = bisect_right(list(accumulate(rate * scale for rate in rates)), u)
    return channel if channel < len(rates) else self.fallback(rates)


def compensated(self, wait):
    corrected = wait - (self.memory or 0.0)
    arrival = self.t + corrected
    self.memory = (arrival - self.t) - corrected
    return arrival


def exact_clock(self, wait):
    if math.isinf(wait):
        return wait
    self.memory = (self.memory or 0) + Fraction(wait)
    return float(self.memory)


def factor_by_factor(self, channel, x):
    rate = channel.constant
    for count, amount in reversed(list(zip(x, channel.reactants, strict=True))):
        for step in range(amount):
            rate *= (count - step) / (step + 1)
    return rate
