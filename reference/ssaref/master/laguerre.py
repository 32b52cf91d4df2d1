"""The law on a stiff projection of some thousands of states, as a series of Laguerre polynomials.

Each term needs a sparse linear solve, which is done in doubles and is not trusted. The error is
bounded from the residuals, which are found in integers. docs/law.md derives the bound.
[implements CME-1]
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssaref.analysis.domains.doubles import HIGHER_ORDER, UNIT
from ssaref.array_types import Floats
from ssaref.master.limits import CALL_WORK
from ssaref.master.projections import Projection
from ssaref.master.squaring import binary_order
from ssaref.master.uniformisation import StepResult

Units = NDArray[np.object_]  # A vector in fixed point, as Python ints.

REACH = 8  # A series with the scale σ serves up to the time REACH/σ.
GAIN = 110  # Above the integral of any |L_k| from 0 to REACH, since |L_k(x)| ≤ e^(x/2).
MAX_TERMS = 80
MAX_STIFFNESS = 42  # Solves in doubles converge only while the top rate is under 2^this × σ.
MAX_STATES = 5000  # Even a full factorisation then fits in memory.
MAX_BITS = 900  # A residual must fit in a double.
INTEGER_WORK = 150  # One operation on Python ints.
SETUP_WORK = 2e8  # Importing SciPy's solver, which is not worth it for a small job.
PATIENCE = 5  # A step gives up after this many times the work that was expected.


class Laguerre:
    """A way to reach some durations from one start, with about this error apart from the leak.

    Time is measured in units of the last duration.
    """

    def __init__(self, space: Projection, durations: Sequence[Fraction], error: float) -> None:
        self.space, self.durations = space, durations
        self.order = max(binary_order(Fraction(space.top_rate) * durations[-1]), 0)
        self.least_scale = max(self.order - MAX_STIFFNESS, 0)  # The least σ is 2^this.
        self.error = error
        self.bits = self.order + self.least_scale + 50 - int(math.log2(error))
        self.spent = 0.0

    def work(self, starts: int) -> float:
        """The work that it usually takes, which is infinite if the method does not apply."""
        if starts > 1 or len(self.space) > MAX_STATES or 2 * self.bits + self.order > MAX_BITS:
            return math.inf
        exact_work = 10 * CALL_WORK * len(self.space.jumps.sources)
        sums = len(self.durations) * MAX_TERMS * (len(self.space) * INTEGER_WORK + 5 * CALL_WORK)
        return (
            (self.order + 4) * self.bits / 4 * self._residual_work()
            + sums
            + exact_work
            + SETUP_WORK
        )

    def step(self, initial: Floats, most_leaks: Floats, most_work: float) -> StepResult:
        """The laws at the durations, up to the first that leaks too much or takes too long."""
        space, one, limit = self.space, 2**self.bits, min(PATIENCE * self.work(1), most_work)
        self._prepare()
        law: Units = np.array([*map(int, np.ldexp(initial[:, 0], self.bits).tolist())], object)
        ends, mass = [time / self.durations[-1] for time in self.durations], law.sum()
        # The rates and the law were rounded down, each by less than a unit in the last place.
        error = (2 * space.most_ways + len(space)) / one
        share = math.ldexp(self.error / (2 * self.order + 20), -self.least_scale)
        time, scale, visits = Fraction(0), self.order, np.zeros(len(space))
        laws, leaks, errors = list[Floats](), list[float](), list[float]()
        while len(laws) < len(ends) and self.spent < limit:
            moving = self._norm(self._derivative(law)) / one
            if moving <= self.error:  # The law has come to rest.
                terms, added, reach = [law], moving, Fraction(1)
            elif series := self._series(law, scale, share):
                (terms, added), reach = series, Fraction(REACH, 2**scale)
            else:
                scale += 1
                continue
            error += added + (len(space) + sum(map(self._norm, terms))) / one
            for end in ends[len(laws) :]:
                if end > time + reach:
                    break
                found = self._sum(terms, (end - time) * 2**scale)
                laws.append(np.ldexp(np.maximum(found.astype(np.float64), 0), -self.bits))
                leaks.append(max((mass - found.sum()) / one - error, 0))
                errors.append(3 * HIGHER_ORDER * error)
            law, time = self._sum(terms, Fraction(REACH)), time + reach
            visits += np.ldexp(np.abs(law.astype(np.float64)), -self.bits) * float(reach)
            if (np.array(leaks) > most_leaks[: len(leaks)]).any():
                break
            quickening = 2 if len(terms) < MAX_TERMS / 8 else int(len(terms) < MAX_TERMS * 0.6)
            scale = max(scale - quickening, self.least_scale)
        return StepResult(
            np.reshape(laws, (-1, len(space), 1)),
            np.reshape(leaks, (-1, 1)) * HIGHER_ORDER,
            np.array(errors) + 2 * UNIT,
            np.full(len(laws), 2 * UNIT),
            3 * HIGHER_ORDER * error,
            visits[space.exits.sources] * space.exits.rates,
            self.spent,
        )

    def _prepare(self) -> None:
        """The generator, in fixed point and in doubles."""
        from scipy import sparse  # Slow to import, and most jobs never get here.

        size, unit = len(self.space), self.durations[-1] * 2**self.bits
        entries = {(state, state): 0 for state in range(size)}
        for (source, target), rate in self.space.exact_jumps().items():
            entries[source, source] -= (units := int(rate * unit))
            if target >= 0:
                entries[target, source] = units
        places = sorted(entries)
        rows, self.columns = np.array(places).T
        self.rates = np.array([entries[place] for place in places], object)
        self.firsts = rows.searchsorted(np.arange(size))
        doubles = np.ldexp(self.rates.astype(np.float64), -self.bits)
        self.generator: Any = sparse.csc_array((doubles, (rows, self.columns)))
        self.identity: Any = sparse.eye_array(size, format="csc")
        self.spent += 10 * CALL_WORK * len(self.space.jumps.sources)

    def _series(self, law: Units, scale: int, share: float) -> tuple[list[Units], float] | None:
        """The terms c, and a bound on their error up to REACH. None if that is above `share`.

        With s the law less the terms so far, the next one solves (σ − Q)c = σs.
        """
        from scipy.sparse.linalg import splu

        matrix = self.identity - self.generator * 2.0**-scale
        factors = splu(matrix, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0)
        self.spent += factors.nnz * (50 + factors.nnz / len(law) / 8) + 500 * CALL_WORK
        terms, rest, residuals, shift = list[Units](), law, 0.0, scale + self.bits
        allowed = share / GAIN / 2
        while (cut := (len(terms) + 2) * self._norm(rest)) > allowed or not terms:
            if len(terms) == MAX_TERMS:
                return None
            term, residual, size = np.zeros_like(law), rest.astype(np.float64), math.inf
            while size > allowed / MAX_TERMS:
                term = term + _whole(factors.solve(residual))
                exact = ((rest - term) << shift) + self._derivative(term)
                residual = np.ldexp(exact.astype(np.float64), -shift)
                self.spent += 2 * factors.nnz
                size, before = math.ldexp(np.abs(residual).sum(), -self.bits), size
                if not size < before / 2:
                    return None
            terms.append(term)
            rest, residuals = rest - term, residuals + size
        return terms, GAIN * (residuals + cut)

    def _derivative(self, vector: Units) -> Units:
        """Q times a vector, exactly, with twice the bits."""
        self.spent += self._residual_work()
        return np.add.reduceat(self.rates * vector[self.columns], self.firsts)

    def _sum(self, terms: list[Units], x: Fraction) -> Units:
        """Σ L_k(x) c_k, with each L_k and then the sum rounded down."""
        total, before, value = np.zeros_like(terms[0]), Fraction(0), Fraction(1)
        for k, term in enumerate(terms):
            total = total + term * math.floor(value * 2**self.bits)
            before, value = value, ((2 * k + 1 - x) * value - k * before) / (k + 1)
        self.spent += len(terms) * (len(total) * INTEGER_WORK + 5 * CALL_WORK)
        return np.asarray(total >> self.bits)

    def _norm(self, vector: Units) -> float:
        return math.ldexp(np.abs(vector.astype(np.float64)).sum(), -self.bits)

    def _residual_work(self) -> float:
        return INTEGER_WORK * (len(self.space.jumps.sources) + 5 * len(self.space)) + 40 * CALL_WORK


def _whole(values: Floats) -> Units:
    """Doubles as ints, to 62 bits of the largest."""
    shift = max(math.frexp(np.abs(values).max())[1] - 62, 0)
    return np.asarray(
        np.nan_to_num(np.ldexp(values, -shift)).astype(np.int64).astype(object) << shift
    )
