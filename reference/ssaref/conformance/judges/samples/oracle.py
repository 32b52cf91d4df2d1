"""What the three oracles share. An oracle knows a model's true law, and tests samples by it."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ssaref.array_types import Floats, Integers
from ssaref.core.exact.rationals import rounded_text
from ssaref.core.model import Model

# Neighbouring times give much the same information, and each test costs time and a share of α.
_MOST_TIMES = 24
_MOST_TESTS = 150
_MOST_PAIRED_SPECIES = 4


class RunTraits(NamedTuple):
    """What the tests of independence need to know of each run in a batch."""

    # A row of coin tosses for each run. For a correct simulator they are fair and independent.
    tosses: Floats
    bias: float  # bounds how unfair a toss may be, since the law is not exact
    log_probability: Floats  # an upper bound, for all the samples of each run together


class Runs(NamedTuple):
    """Whole runs, one after another, with a row for each time. Each starts at time 0."""

    states: Floats
    times: Floats


@dataclass(frozen=True)
class Observable:
    """A species, or the sum or difference of two, whose variance reveals their covariance."""

    name: str
    first: int
    second: int = 0
    sign: int = 0

    def of(self, states: Floats) -> Floats:
        values = states[..., self.first]
        return values + self.sign * states[..., self.second] if self.sign else values

    def expression(self, state: str) -> str:
        second = f" {'+' if self.sign > 0 else '-'} {state}[{self.second}]" if self.sign else ""
        return f"{state}[{self.first}]{second}"


def moving_species(model: Model) -> list[int]:
    changed = {index for channel in model.channels for index, _ in channel.change}
    return sorted(changed | model.assigned)


def observables(model: Model, hidden: Sequence[int]) -> list[Observable]:
    moving = sorted(set(moving_species(model)).difference(hidden))
    moving = moving or [index for index in range(len(model.species)) if index not in hidden][:1]
    quantities = [Observable(model.names[index], index) for index in moving]
    if len(moving) <= _MOST_PAIRED_SPECIES and max(map(abs, model.initial)) < 2**50:
        quantities += [
            Observable(f"{model.names[first]} {symbol} {model.names[second]}", first, second, sign)
            for first, second in combinations(moving, 2)
            for symbol, sign in (("+", 1), ("−", -1))
        ]
    return quantities


def tested_points(count: int, tests_at_each: int) -> list[int]:
    """The indices of the grid times to test, evenly spread from 1 to the last."""
    most = min(max(2, _MOST_TESTS // tests_at_each), _MOST_TIMES, count - 1)
    return sorted(set(np.linspace(count - 1, 1, most).round().astype(int).tolist()))


def common_step(times: Floats) -> float | None:
    """The spacing of a grid, if it is even up to the rounding of doubles."""
    even = times[1] * np.arange(len(times))
    return float(times[1]) if (np.abs(times - even) <= 2.0**-50 * times).all() else None


def exact_time(time: float) -> Fraction:
    """The shortest decimal that a double stands for."""
    return Fraction(repr(float(time)))


def time_text(time: float) -> str:
    return rounded_text(exact_time(time), 6)


def at(time: float) -> str:
    return f"at t = {time_text(time)}"


def log_chances(chances: Floats, error: float) -> Floats:
    """For the test of repeats: a bound on each log-probability of the laws on the last axis.

    It is never below that of a typical value, or a wrong law would look like shared numbers.
    """
    typical = (chances**2).sum(axis=-1, keepdims=True)
    return np.asarray(np.log(np.maximum(chances, typical) + error))


def toss(cells: Integers, probabilities: Floats, random: np.random.Generator) -> Floats:
    """1 for an observation above its law's median and −1 below, with ties broken at random."""
    below = np.append(0, probabilities.cumsum())
    quantiles = below[cells] + random.random(cells.shape) * probabilities[cells]
    return np.where(quantiles > 0.5, 1.0, -1.0)
