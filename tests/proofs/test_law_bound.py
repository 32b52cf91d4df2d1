"""The solvers compute what the proofs in proofs/bound are about, with the window that is proved."""

from collections import Counter
from fractions import Fraction

import numpy as np
import pytest

from ssaref.master import solve, uniformisation
from ssaref.master.dynamics import Dynamics
from ssaref.master.projections import project
from ssaref.master.squaring import Squaring
from ssaref.master.stepping import Stepper
from tests.law.oracles import mp, real
from tests.proofs import coq, shipped_window
from tests.proofs.mutants import generated_after_edit
from tests.support import build

# The text before and after an edit, and the file and lemma that the edit must break.
EDITS = [
    ("math.log(2 / tail)", "math.log(1 / tail)", "Window", "poisson_window"),
    ("above = logarithm / 3 + ", "above = ", "Window", "poisson_window"),
    ("UNIT + 2 * TAIL", "UNIT + TAIL", "Uniformisation", "uniformisation_error"),
]
MODEL = build({"X": 0}, ("-> X", 20), ("X ->", 9))
SIZE = 6  # So few states that much of the probability leaks.


@pytest.mark.thorough
@pytest.mark.parametrize(("old", "new", "file", "lemma"), EDITS)
def test_a_narrower_window_or_allowance_breaks_a_proof(old, new, file, lemma, build_folder):
    """[CME-1]"""
    text = generated_after_edit(shipped_window.generate, uniformisation, old, new)
    assert coq.broken_proof(build_folder, "bound/ShippedWindow.v", text, f"bound/{file}.v") == lemma


def generator():
    """Q on the projection, by target and source."""
    matrix = mp.zeros(SIZE)
    for x in range(SIZE):
        matrix[x, x] = -20 - 9 * x
        if x:
            matrix[x - 1, x], matrix[x, x - 1] = 9 * x, 20
    return matrix


@pytest.fixture(scope="module")
def space():
    return project(Dynamics(MODEL), np.arange(SIZE)[:, None])


@pytest.mark.parametrize(("duration", "most_rounding"), [(Fraction(1, 5), 0), (Fraction(6), 1)])
def test_a_step_by_uniformisation_is_the_proved_law_and_leak(space, duration, most_rounding):
    """`computed_law` and `computed_leak` in Coq, without strides and with them. [CME-1]"""
    top = real(Fraction(space.top_rate))
    mean, chain = top * real(duration), mp.eye(SIZE) + generator() / top
    first, last = map(int, uniformisation._window(float(mean)))
    power, law, held = mp.eye(SIZE)[:, 0], mp.zeros(SIZE, 1), 0
    for k in range(last + 1):
        weight = (k >= first) * mean**k / mp.factorial(k)
        power, law, held = chain * power, law + weight * power, held + weight
    law /= held

    start = np.eye(SIZE)[:, :1]
    step = uniformisation.sum_series(space, start, [duration], 1, most_rounding, np.float64)
    leak, rounding = 1 - sum(law), step.rounding[0]
    assert max(-generator()[x, x] for x in range(SIZE)) <= top
    assert mp.norm(mp.matrix(step.laws[0]) - law, 1) <= rounding < 1e-11
    assert 1e-3 < leak - rounding <= step.leaks[0, 0] <= 1.05 * leak


def test_a_step_by_squaring_is_a_lower_bound_that_reports_what_it_lacks(space):
    """The hypothesis and the conclusion of `missing_probability`. [CME-1]"""
    plan, start = Squaring(space, [Fraction(1)], 50), np.eye(SIZE)[:, :1]
    units = plan.form.to_units(plan.run(plan.form.from_floats(start.T))[0])[0]
    law = [mp.ldexp(each, -plan.form.bits) for each in units]
    gaps = mp.expm(generator())[:, 0] - mp.matrix(law)
    assert 0 <= min(gaps) <= max(gaps) < 2**-50
    assert 1 - sum(law) <= plan.step(start).leaks[0, 0]


def test_the_error_is_the_sum_over_the_steps_and_the_dropped_states(monkeypatch):
    """As in `errors_add` and `dropping_states`. [CME-1]"""
    steps, drops, accept, take = [], [], Stepper._accept, Stepper._take

    def accepting(stepper, ends, step):
        steps.append(step.leaks[len(ends) - 1, 0] + step.rounding[len(ends) - 1])
        return accept(stepper, ends, step)

    def taking(stepper, space):
        drops.append(stepper.law[space.places(stepper.space.states) < 0].sum())
        take(stepper, space)

    monkeypatch.setattr(Stepper, "_accept", accepting)
    monkeypatch.setattr(Stepper, "_take", taking)
    error = solve(build({"X": 0}, ("-> X", 5000)), [1], tolerance=1e-4).error[-1]
    assert len(steps) > 2
    assert min(sum(steps), sum(drops)) > 1e-6 * error
    assert error >= (sum(steps) + sum(drops)) * (1 - 1e-12)


def test_a_law_at_rest_is_charged_for_its_pace(monkeypatch):
    """As in `staying_at_rest`. [CME-1]"""
    charges, held = [], Stepper._held

    def holding(stepper, error):
        change = Counter()
        for [x], [chance] in zip(stepper.states.tolist(), stepper.law.tolist(), strict=True):
            for target, rate in ((x + 1, 2000), (x - 1, 9 * x)):
                change[target] += rate * Fraction(chance)
                change[x] -= rate * Fraction(chance)
        charges.append((stepper.left * sum(map(abs, change.values())), error))
        return held(stepper, error)

    monkeypatch.setattr(Stepper, "_held", holding)
    solve(build({"X": 0}, ("-> X", 2000), ("X ->", 9)), range(10, 1001, 10), tolerance=1e-4)
    [(needed, charged)] = charges
    assert charged / 2 < needed <= charged
