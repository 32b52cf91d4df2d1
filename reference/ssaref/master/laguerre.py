"""The law on a stiff projection of some thousands of states, as a series of Laguerre polynomials.

Each term needs a sparse linear solve, which is done in doubles and is not trusted. The error is
bounded from the residuals, which are found in integers. docs/law.md derives the bound.
[implements CME-1]
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial

import numpy as np

from ssaref.analysis.domains.doubles import HIGHER_ORDER, UNIT
from ssaref.array_types import Floats
from ssaref.master.integer_generator import (
    INTEGER_WORK,
    IntegerGenerator,
    Solve,
    Units,
    product_work,
    whole,
)
from ssaref.master.limits import CALL_WORK
from ssaref.master.modes import find_modes
from ssaref.master.projections import Projection
from ssaref.master.squaring import binary_order
from ssaref.master.uniformisation import StepResult

REACH = 8  # A series with the scale σ serves up to the time REACH/σ.
GAIN = 110  # Above the integral of any |L_k| from 0 to REACH, since |L_k(x)| ≤ e^(x/2).
MAX_TERMS = 80  # For an error of 10^−14. A smaller one gets more, in proportion to its digits.
MAX_STIFFNESS = 90  # Solves in doubles converge only while the top rate is under 2^this × σ.
MAX_STATES = 5000  # Even a full factorisation then fits in memory.
MAX_BITS = 900  # A residual must fit in a double.
SETUP_WORK = 2e8  # Importing SciPy's solver, which is not worth it for a small job.
MAX_PIECES, PIECES_TO_REST = 1000, 32  # Numbers of series, each with the least σ.
PATIENCE = 5  # A step gives up after this many times the work that was expected.


class Laguerre:
    """A way to reach some durations from one start, with about this error apart from the leak.

    Time is measured in units of the last duration.
    """

    def __init__(self, space: Projection, durations: Sequence[Fraction], error: float) -> None:
        self.space, self.durations = space, durations
        self.order = max(binary_order(Fraction(space.top_rate) * durations[-1]), 0)
        self.least_scale = max(self.order - MAX_STIFFNESS, 0)  # The least σ is 2^this.
        self.error, self.most_terms = error, round(MAX_TERMS * max(-math.log10(error) / 14, 1))
        self.bits = self.order + self.least_scale + 50 - int(math.log2(error))

    def work(self, starts: int) -> float:
        """The work that it usually takes, which is infinite if the method does not apply."""
        size = len(self.space)
        if starts > 1 or size > MAX_STATES or 2 * self.bits + self.order > MAX_BITS:
            return math.inf
        exact_work = 10 * CALL_WORK * len(self.space.jumps.sources)
        sums = len(self.durations) * self.most_terms / 2 * (size * INTEGER_WORK + 5 * CALL_WORK)
        series = (self.order + 4) * self.bits / 4 * product_work(self.space)
        return series + sums + exact_work + SETUP_WORK

    def step(self, initial: Floats, most_leaks: Floats, most_work: float) -> StepResult:
        """The laws at the durations, up to the first that leaks too much or takes too long."""
        space, one, limit = self.space, 2**self.bits, min(PATIENCE * self.work(1), most_work)
        self.generator = generator = IntegerGenerator(space, self.durations[-1], self.bits)
        self.scale, self.next_search = self.order + 1, 0.0
        law: Units = np.array([*map(int, np.ldexp(initial[:, 0], self.bits).tolist())], object)
        ends, mass = [time / self.durations[-1] for time in self.durations], law.sum()
        # The rates and the law were rounded down, each by less than a unit in the last place.
        error = (2 * space.most_ways + len(space)) / one
        time, visits = Fraction(0), np.zeros(len(space))
        laws, leaks, errors = list[Floats](), list[float](), list[float]()
        while len(laws) < len(ends) and generator.spent < limit and not self._is_stuck(time):
            if not (piece := self._piece(law, time, limit)):
                continue
            curve, reach, added = piece
            error, reach = error + added, min(reach, 1 - time)
            for end in ends[len(laws) :]:
                if end > time + reach:
                    break
                found = curve(end - time)
                laws.append(np.ldexp(np.maximum(found.astype(np.float64), 0), -self.bits))
                leaks.append(max((mass - found.sum()) / one - error, 0))
                errors.append(3 * HIGHER_ORDER * error)
                visits += laws[-1] * float(end - time)
            law, time = curve(reach), time + reach
            visits += np.ldexp(np.abs(law.astype(np.float64)), -self.bits) * float(reach)
            if (np.array(leaks) > most_leaks[: len(leaks)]).any():
                break
        return StepResult(
            np.reshape(laws, (-1, len(space), 1)),
            np.reshape(leaks, (-1, 1)) * HIGHER_ORDER,
            np.array(errors) + 2 * UNIT,
            np.full(len(laws), 2 * UNIT),
            3 * HIGHER_ORDER * error,
            visits[space.exits.sources] * space.exits.rates,
            generator.spent,
        )

    def _is_stuck(self, time: Fraction) -> bool:
        """Whether even the longest series are far too short, and the law has not come to rest."""
        pieces = Fraction(2**self.least_scale, REACH)
        return pieces > MAX_PIECES and time * pieces > PIECES_TO_REST

    def _piece(
        self, law: Units, time: Fraction, most_work: float
    ) -> tuple[Callable[[Fraction], Units], Fraction, float] | None:
        """A curve from the law, how long it serves, and its error. None if σ had to be raised."""
        generator, scale, one = self.generator, self.scale, 2**self.bits
        if (moving := generator.norm(generator.times(law)) / one) <= self.error:
            return lambda _: law, 1 - time, moving  # The law has come to rest.
        # A span that has stopped doubling is the sign of a law that oscillates.
        reach = Fraction(REACH, 2**scale)
        if min(time, 1 - time) > 6 * reach and (spent := generator.spent) > self.next_search:
            # Searches may cost only a few times what the series have, in case they find nothing.
            most_work = min(6 * spent, most_work - spent)
            if modes := find_modes(generator, law, float(time), self.error, most_work):
                return modes.at, 1 - time, modes.error
            self.next_search = 1.3 * spent + 3 * (generator.spent - spent)
        if not (series := self._series(law, scale)):
            self.scale += 1
            return None
        terms, error = series
        quickening = (len(terms) < 0.6 * self.most_terms) + (len(terms) < 10) + 2 * (len(terms) < 4)
        self.scale = max(scale - quickening, self.least_scale)
        return partial(self._sum, terms, scale), reach, error

    def _series(self, law: Units, scale: int) -> tuple[list[Units], float] | None:
        """The terms c, and a bound on their error up to REACH. None if that is above its share.

        With s the law less the terms so far, the next one solves (σ − Q)c = σs.
        """
        generator, solve = self.generator, self.generator.solver(2.0**scale)
        allowed = math.ldexp(self.error / (2 * self.order + 20) / GAIN / 2, -self.least_scale)
        terms, rest, residuals, sizes = list[Units](), law, 0.0, 0.0
        while True:
            size = generator.norm(doubles := rest.astype(np.float64))
            if terms and (cut := (len(terms) + 2) * size) <= allowed:
                # A term is the difference of two remainders, and `_sum` rounds its weight.
                rounding = (len(law) + 2 * (sizes + size)) / 2**self.bits
                return terms, GAIN * (residuals + cut) + rounding
            if len(terms) == self.most_terms:
                return None
            if not (found := self._term(rest, doubles, solve, scale, allowed / self.most_terms)):
                return None
            terms.append(found[0])
            rest, residuals, sizes = rest - found[0], residuals + found[1], sizes + size

    def _term(
        self, rest: Units, residual: Floats, solve: Solve, scale: int, allowed: float
    ) -> tuple[Units, float] | None:
        """A term and a bound on its residual, by solving again and again on the exact residual."""
        generator, shift, sizes = self.generator, scale + self.bits, [math.inf] * 2
        roundings = self.space.most_jumps[1] + 6
        weights = 1 + generator.totals * 2.0 ** (1 - scale)  # The column sums of 1 + |Q|/σ.
        term, change = whole(solve(residual))
        while True:
            generator.spent += 2 * INTEGER_WORK * len(rest) + 30 * CALL_WORK
            # The last change is so small that doubles can bound the residual that it leaves.
            left = residual - change + np.ldexp(generator.doubles @ change, -scale)
            doubt = roundings * UNIT * (np.abs(residual) + weights * np.abs(change))
            if (size := generator.norm(np.abs(left) + doubt)) <= allowed:
                return term, size
            if not size < sizes[-2] / 4:  # A very stiff solve gains only every other time.
                return None
            sizes.append(size)
            exact = ((rest - term) << shift) + generator.times(term)
            residual = np.ldexp(exact.astype(np.float64), -shift)
            units, change = whole(solve(residual))
            term = term + units

    def _sum(self, terms: list[Units], scale: int, time: Fraction) -> Units:
        """Σ L_k(σt) c_k, with each L_k and then the sum rounded down."""
        total, before, value, x = np.zeros_like(terms[0]), Fraction(0), Fraction(1), time * 2**scale
        for k, term in enumerate(terms):
            total = total + term * math.floor(value * 2**self.bits)
            before, value = value, ((2 * k + 1 - x) * value - k * before) / (k + 1)
        self.generator.spent += len(terms) * (len(total) * INTEGER_WORK + 5 * CALL_WORK)
        return np.asarray(total >> self.bits)
