"""E-values and Ville's inequality, on which every statistical test rests.

Let S be a sum of observations, and let Ψ(θ) bound the sum of their conditional cumulant generating
functions. Then exp(θS − Ψ(θ)) is at most a supermartingale that starts at 1, and so is its mean
over a fixed list of θ. By Ville's inequality, the chance that this mean ever reaches 1/α is at most
α, wherever the data stop. The mean is an e-value, and we call its logarithm the evidence.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import inf, log

import numpy as np
from numpy.typing import ArrayLike

from ssaref.array_types import Floats
from ssaref.conformance.symptoms import Symptom

# A small θ detects a slight error in many observations, and a large θ a few impossible ones.
_SIZES = np.concatenate(
    [2.0 ** np.arange(-14, 0.1, 0.5), np.arange(1.5, 4, 0.5), np.arange(4, 41, 2)]
)
THETAS = np.concatenate([_SIZES, -_SIZES])

SLIGHT = 0.2  # A relative error below this is slight.


def mixture(exponents: Floats) -> float:
    """The logarithm of the mean of exp(exponent), for one exponent at each θ."""
    top = exponents.max()
    return float(top + np.log(np.exp(exponents - top).mean()))


@dataclass(frozen=True)
class Tally:
    """Counts and their expectations, as arrays of one shape or as single numbers.

    Each count is a sum of `trials` yes-or-no outcomes, whose conditional probabilities add up to
    `expected`. If `trials` is infinite, it counts the events of a process and `expected` is their
    compensator. A slack bounds the error that rounding or an inexact law leaves in a number.
    """

    observed: ArrayLike
    expected: ArrayLike
    trials: ArrayLike = inf
    expected_slack: ArrayLike = 0.0
    observed_slack: ArrayLike = 0.0

    def columns(self) -> list[Floats]:
        shape = np.broadcast(*vars(self).values()).shape
        return [np.full(shape, array, np.float64).ravel() for array in vars(self).values()]


def at_most(observed: float, bound: float) -> Tally:
    """A count whose expectation is known only to lie between 0 and a bound."""
    return Tally(observed, bound / 2, expected_slack=bound / 2)


def count_evidence(
    observed: float,
    expected: float,
    trials: float = inf,
    expected_slack: float = 0.0,
    observed_slack: float = 0.0,
) -> float:
    """The evidence in one count. For each θ, the slacks are used in the simulator's favour."""
    side = np.sign(THETAS)
    mean = np.clip(expected + side * expected_slack, 0, trials)
    if trials == inf:
        cumulant = mean * np.expm1(THETAS)
    else:  # This is for equal probabilities. By concavity, it also bounds unequal ones.
        chance = mean / max(trials, 1)
        cumulant = trials * np.log(1 - chance + chance * np.exp(THETAS))
    return mixture(THETAS * (observed - side * observed_slack) - cumulant)


def _surprise(columns: list[Floats]) -> Floats:
    """About the evidence of the best θ. It only picks the count to test, so need not be exact."""
    observed, expected, trials, expected_slack, observed_slack = columns
    side = np.sign(observed - expected)
    is_outside = np.abs(observed - expected) > expected_slack + observed_slack
    seen, mean = observed - side * observed_slack, expected + side * expected_slack

    def deviance(count: Floats, mean: Floats) -> Floats:
        count, mean = np.maximum(count, 1e-300), np.maximum(mean, 1e-17)
        return count * np.log(count / mean) - count + mean

    finite = np.where(np.isfinite(trials), trials, 0)
    failures = np.where(finite > 0, deviance(finite - seen, finite - mean), 0)
    return np.where(is_outside, deviance(seen, mean) + failures, 0)


@dataclass(frozen=True)
class Signal:
    """The strongest evidence in a family of tests."""

    evidence: float
    tests: int  # the size of the family, which is fixed before the data are seen
    describe: Callable[[], Symptom]  # called only if the evidence is significant
    # 1 reports it ahead of stronger signals, and −1 behind weaker ones.
    precedence: int = 0
    point: int | None = None  # the index of a grid time, if it rests on the states then alone
    members: tuple["Signal", ...] = ()  # if it is the best of several, all of those


def most_evidence(columns: list[Floats]) -> tuple[float, int]:
    """The evidence in the most surprising count of a tally's columns, and that count's index."""
    index = int(np.argmax(_surprise(columns)))
    return count_evidence(*(float(column[index]) for column in columns)), index


def strongest(
    tally: Tally, describe: Callable[[int], Symptom], as_frequency: bool = False
) -> Signal:
    """Test every count of a tally, as one family.

    `describe` gives the symptom for the count at an index. The figures that it leaves blank are
    filled in here, as counts or as frequencies among the trials.
    """
    columns = tally.columns()
    if not len(columns[0]):
        return Signal(-inf, 1, lambda: describe(0))
    evidence, index = most_evidence(columns)
    observed, expected, trials = (float(column[index]) for column in columns[:3])

    def symptom() -> Symptom:
        is_slight = abs(observed - expected) < SLIGHT * min(expected, trials - expected)
        right, seen = figure(expected), figure(observed)
        if as_frequency:
            right = figure(expected / trials)
            seen = f"{figure(observed / trials)} ({seen} of {figure(trials)})"
        elif is_slight:
            seen += f" ({observed / expected - 1:+.2%})"
        found = describe(index)
        right, seen = found.expected or right, found.observed or seen
        return replace(found, expected=right, observed=seen, is_slight=is_slight)

    return Signal(evidence, len(columns[0]), symptom)


def ratio_evidence(counts: Floats, alternative: Floats, bounds: Floats) -> float:
    """The log-likelihood ratio of one law to another, whose probabilities are at most `bounds`.

    The cells of a law lie along the last axis. Any law may be the alternative.
    """
    chances = alternative + 1e-12  # One impossible observation must not outweigh all the rest.
    chances /= chances.sum(axis=-1, keepdims=True)
    return float((counts * np.log(chances / (bounds + 2.0**-50))).sum())


def excluded_error(row: Floats, alpha: float, part: Floats | None = None) -> float | None:
    """The least error in a rate that a count of events rejects, as `least_error` defines it.

    `row` has the events seen, their compensator, and its slack. If the count merges
    several channels, `part` has the last two for the one whose rate is in question.
    """
    observed, expected, slack = row
    own, own_slack = (expected, slack) if part is None else part

    def is_rejected(factor: float) -> bool:
        mean = expected + (factor - 1) * own
        error = slack * factor if part is None else slack + abs(factor - 1) * own_slack
        is_beyond = (factor - 1) * (mean - observed) > 0
        return is_beyond and count_evidence(observed, mean, inf, error) >= -log(alpha)

    return least_error(is_rejected) if own > own_slack else None


def least_error(is_rejected: Callable[[float], bool]) -> float | None:
    """The least e, up to 1, such that a rate is rejected if multiplied by 1 + e, and by 1 − e.

    From e = 1/2 on, the downward factor is 1/(1 + e), so that 1 means doubled or halved.
    """

    def bisect(low: float, high: float, down: Callable[[float], float]) -> float | None:
        if not (is_rejected(1 + high) and is_rejected(down(high))):
            return None
        while high - low > max(1e-3 * high, 1e-9):
            middle = (low + high) / 2
            is_enough = is_rejected(1 + middle) and is_rejected(down(middle))
            low, high = (low, middle) if is_enough else (middle, high)
        return high

    # The first range stops short of 1/2, since a figure is rounded up when it is shown.
    return bisect(0, 0.49, lambda error: 1 - error) or bisect(0.5, 1, lambda error: 1 / (1 + error))


def figure(value: float) -> str:
    """A number as a report shows it: with about six digits, or in full if it is a large count."""
    if abs(value) >= 1e17 or 0 < abs(value) < 1000:
        return f"{value:.6g}"
    return f"{value:,.2f}".rstrip("0").rstrip(".")
