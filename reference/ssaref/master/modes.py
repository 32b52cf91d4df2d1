"""The law as a sum of modes v·e^(λt), which costs no more for a million periods than for one.

The modes are found in doubles and refined by Newton's method, and none of that is trusted. The
error is bounded from the residuals Qv − λv, which are found in integers. docs/law.md derives the
bound. [implements CME-1]
"""

import math
from fractions import Fraction

import numpy as np
from mpmath import MPContext
from numpy.typing import NDArray

from ssaref.array_types import Floats
from ssaref.master.integer_generator import INTEGER_WORK, IntegerGenerator, Solve, Units, whole
from ssaref.master.limits import CALL_WORK

Complexes = NDArray[np.complex128]

KRYLOV_VECTORS = 360  # About half as many modes converge.
MAX_ROUNDS = 12
CLOSE = 1e-5  # A relative error in doubles from which refinement is worth trying.


class _Mode:
    """v and λ in fixed point, each as its real and imaginary parts. It adds Re(v·e^(λt))."""

    def __init__(self, generator: IntegerGenerator, value: complex, offset: float) -> None:
        self.generator, self.vector = generator, np.zeros((2, generator.size), object)
        self.shift = value + offset  # Near λ, but far enough to leave a matrix regular.
        self.value = [0, 0]
        self._move(value)

    def add(self, change: Complexes) -> None:
        self.vector += np.array([whole(change.real)[0], whole(change.imag)[0]])
        self.generator.spent += 6 * INTEGER_WORK * len(change)

    def refine(self, allowed: float) -> float:
        """Its error in a unit of time, or infinity if that was too much and it took a step."""
        generator, (x, y), (a, b) = self.generator, self.vector, self.value
        exact = generator.times(x) - (x * a - y * b), generator.times(y) - (x * b + y * a)
        residual = _doubles(np.array(exact)) * 2.0**-generator.bits
        lifetime = 1 / max(math.ldexp(-a, -generator.bits), 1)
        if (error := generator.norm(np.abs(residual)) * lifetime) <= allowed:
            return error
        vector = _doubles(self.vector)
        vector /= (length := float(np.abs(vector).max()))
        solve = generator.solver(self.shift)  # To keep every mode's factors could take gigabytes.
        pushed, pulled = solve(residual / length), solve(vector)
        change = complex(np.vdot(vector, pushed) / np.vdot(vector, pulled))
        self.add((pushed - change * pulled) * (length / self.shift))
        self._move(change)
        return math.inf

    def _move(self, change: complex) -> None:
        change *= 2.0**self.generator.bits
        self.value = [min(self.value[0] + int(change.real), 0), self.value[1] + int(change.imag)]


class Modes:
    """A curve that is within `error` of the true solution for a unit of time."""

    def __init__(self, generator: IntegerGenerator, modes: list[_Mode], error: float) -> None:
        self.generator, self.modes = generator, modes
        # Each part of an exponential is within 2 units in the last place, and the sum within 1.
        sizes = sum(generator.norm(mode.vector) for mode in modes)
        self.error = error + (2 * sizes + generator.size) / 2**generator.bits

    def at(self, time: Fraction) -> Units:
        bits, context = self.generator.bits, MPContext()
        total = np.zeros(self.generator.size, object)
        for mode in self.modes:
            context.prec = bits + max(abs(part).bit_length() for part in mode.value) + 20
            exponent = context.mpc(*mode.value) * time.numerator / (time.denominator << bits)
            factor = context.exp(exponent) * 2**bits
            if abs(factor) >= 1:
                total += mode.vector[0] * int(factor.real) - mode.vector[1] * int(factor.imag)
                self.generator.spent += 3 * INTEGER_WORK * len(total)
        return np.asarray(total >> bits)


def find_modes(
    generator: IntegerGenerator, law: Units, age: float, allowed: float, most_work: float
) -> Modes | None:
    """The solution from a law that has been smoothed for the time `age`, if few modes are left."""
    try:
        with np.errstate(all="raise", under="ignore"):
            return _fitted(generator, law, age, allowed, most_work)
    except (ArithmeticError, RuntimeError, ValueError):  # A singular matrix, or divergence.
        return None


def _fitted(
    generator: IntegerGenerator, law: Units, age: float, allowed: float, most_work: float
) -> Modes | None:
    """Each round shares out what the modes' sum lacks of the law, and refines those that change."""
    start, spent = law.astype(np.float64), generator.spent
    generator.solver(1j / age)  # Only to learn the work of a mode's factors.
    mode_work = 4 * (generator.spent - spent + generator.product_work)  # For about two refinements.
    solve, count = generator.solver(1 / age), min(KRYLOV_VECTORS, len(law))
    generator.spent += count**2 * (len(law) / 2 + 3 * count) + 25 * CALL_WORK * count
    values, vectors = _slowest(solve, start / np.abs(start).max(), count)
    if not 0 < len(values) * mode_work < most_work / 2:
        return None
    basis = np.hstack([vectors.real, -vectors.imag])
    fitting = np.linalg.pinv(basis, 1e-12)
    modes = [_Mode(generator, complex(1 - 1 / value) / age, 2.0**-30 / age) for value in values]
    errors, share, most_missing = np.zeros(len(modes)), allowed / 2 / len(modes), CLOSE
    for _ in range(MAX_ROUNDS):
        rest = np.asarray(law - sum(mode.vector[0] for mode in modes)).astype(np.float64)
        if (error := generator.norm(rest) + errors.sum()) <= allowed:
            return Modes(generator, modes, float(error))
        weights = fitting @ rest
        missing = generator.norm(rest - basis @ weights)
        if not missing <= max(allowed, most_missing) or generator.spent > spent + most_work:
            return None
        most_missing = min(CLOSE, 0.9 * generator.norm(rest))
        changes = vectors * ([1, 1j] @ weights.reshape(2, -1))
        for index, (mode, change) in enumerate(zip(modes, changes.T, strict=True)):
            if generator.norm(np.abs(change)) > share / 4 or errors[index] == math.inf:
                mode.add(change)
                errors[index] = mode.refine(share)
    return None


def _slowest(solve: Solve, start: Floats, count: int) -> tuple[Complexes, Complexes]:
    """The eigenpairs of `solve` on which Arnoldi's method converges, one of each conjugate pair."""
    basis, projected = np.zeros((count + 1, len(start))), np.zeros((count + 1, count))
    basis[0] = start / np.linalg.norm(start)
    for k in range(count):
        vector = solve(basis[k])
        for _ in range(2):  # Once is not enough where most of the vector cancels.
            projected[: k + 1, k] += (parts := basis[: k + 1] @ vector)
            vector -= parts @ basis[: k + 1]
        projected[k + 1, k] = np.linalg.norm(vector)
        basis[k + 1] = vector / (projected[k + 1, k] or 1)
    values, mixtures = np.linalg.eig(projected[:-1])
    is_kept = (np.abs(projected[-1] @ mixtures) < CLOSE**2 * np.abs(values)) & (values.imag >= 0)
    return values[is_kept].astype(complex), basis[:-1].T @ mixtures[:, is_kept].astype(complex)


def _doubles(parts: Units) -> Complexes:
    return np.asarray([1, 1j] @ parts.astype(np.float64))
