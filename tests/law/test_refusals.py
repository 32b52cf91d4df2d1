"""Models and arguments that get an error and no law."""

import tracemalloc

import numpy as np
import pytest

import ssaref
from ssaref.core.errors import IllPosedError, InputError, LimitError
from ssaref.master import limits, solve, transitions
from tests.support import build

DECAY = build({"X": 5}, ("X ->", 1))
RING = [(f"S{k} -> S{(k + 1) % 30}", 1) for k in range(30)]


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (build({"X": 1}, ("-> X", "X^2")), "may explode"),
        (build({"X": 1}, ("-> X", "2^X")), "may explode"),
        (build({"A": 10**6, "B": 0}, ("A -> B", 1e9), ("B -> A", 1e9)), "too stiff"),
        (build({f"S{k}": 20 for k in range(30)}, *RING), "too large"),
        (build({"X": 2**62 - 2}, ("-> X", 1)), r"2\^62"),
        (build({"X": 2**70}, ("-> X", 1)), r"2\^62"),
        (build({"X": 1}, ("-> X", 1e308), ("-> 2 X", 1e308)), "range of a double"),
    ],
)
def test_a_refusal_says_why(model, reason):
    """[CME-5]"""
    with pytest.raises(LimitError, match=f"^the model: .*{reason}"):
        ssaref.law(model, 5, max_work=1e10)


def test_the_limit_on_work_can_be_moved():
    model = ssaref.load("example:immigration-death")
    with pytest.raises(LimitError, match=r"limit of 1e\+05; at time 0 of 50"):
        solve(model, [50], max_work=1e5)
    assert solve(model, [50], max_work=1e9).error[0] <= 1e-9


def test_a_refusal_says_what_to_try():
    with pytest.raises(LimitError, match=r"a looser tolerance, a higher limit or an ensemble$"):
        ssaref.law("example:immigration-death", 50, max_work=1e5)
    with pytest.raises(LimitError, match=r"an ensemble with a budget$"):
        ssaref.law(build({"X": 1}, ("-> X", "X^2")), 5, max_work=1e9)


def test_the_limit_on_memory(monkeypatch):
    """[CME-5]"""
    monkeypatch.setattr(limits, "MAX_BYTES", 10**6)
    with pytest.raises(LimitError, match=r"laws asked for would take more than 0\.001 GB"):
        ssaref.law("example:immigration-death", 50, 5000)


def ring(size):
    channels = [(f"S{k} -> S{(k + 1) % size}", 1) for k in range(size)]
    return build({f"S{k}": 10 for k in range(size)}, *channels)


@pytest.mark.parametrize(
    ("model", "starts"),
    [
        (ring(8), 1),
        (ring(200), 1),
        (ring(200), 100),
        (ring(2000), 1),
        (
            build(
                {"X": 0, "Y": 0}, *[(f"-> {k % 20 + 1} X + {k // 20 + 1} Y", 1) for k in range(400)]
            ),
            1,
        ),
        (build({"X": 0, "Y": 0}, ("-> X", 300), ("-> Y", 300)), 128),
    ],
)
def test_a_job_is_refused_before_it_takes_more_than_the_stated_memory(monkeypatch, model, starts):
    """[CME-5]"""
    monkeypatch.setattr(limits, "MAX_BYTES", 5 * 10**7)
    states = np.random.default_rng(1).poisson(10, (starts, len(model.species)))
    solve("example:immigration-death", [50])  # So that importing SciPy is not counted.
    tracemalloc.start()
    try:
        with pytest.raises(LimitError, match=r"^the model: .* more than 0\.05 GB"):
            transitions(model, states, 1, max_work=1e15)
        assert tracemalloc.get_traced_memory()[1] < limits.MAX_BYTES
    finally:
        tracemalloc.stop()


@pytest.mark.thorough
def test_a_tolerance_that_rounding_could_break():
    model = build({"X": 10**5}, ("X ->", 1))
    with pytest.raises(LimitError, match="rounding alone"):
        ssaref.law(model, 1, tolerance=1e-13)


def test_too_many_states_for_digits():
    with pytest.raises(LimitError, match="too large for 30 digits"):
        ssaref.law(build({"X": 0}, ("-> X", 10**4)), 1, digits=30, max_work=1e9)


@pytest.mark.parametrize("digits", [None, 10])
def test_an_unlikely_ill_posed_state_near_the_start_is_an_error(digits):
    """[CME-7]"""
    model = build({"X": 0}, ("-> X", 1), bounds={"X": [0, 300]})
    with pytest.raises(IllPosedError, match=r"^the model: channel 1 .* is \(X=300\)"):
        ssaref.law(model, 1, digits=digits)


def test_the_first_ill_posed_state_on_the_way_is_the_one_named():
    model = build({"X": 9000, "Y": 0}, ("X ->", 1), ("Y -> Y", "X - 5000"))
    with pytest.raises(IllPosedError, match=r"channel 2 .* \(X=4999, Y=0\)"):
        ssaref.law(model, 1)


def test_an_unreachable_ill_posed_state_is_no_error():
    """[CME-7]"""
    model = build({"X": 0}, ("-> X", "3000 - X"))
    assert ssaref.law(model, 100).marginal("X")[3000] == pytest.approx(1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"points": 1}, "points must be at least 2"),
        ({"tolerance": 0}, "above 0"),
        ({"tolerance": 1e-20}, "ask for digits"),
        ({"tolerance": 1e-6, "digits": 5}, "not both"),
        ({"digits": 0}, "at least 1"),
        ({"max_work": -1}, "above 0"),
        ({"initial": {"Y": 1}}, "Y"),
        ({"initial": [1, 2]}, "each of the 1 species, and this has 2"),
        ({"initial": 3}, "must be a list, not 3"),
        ({"initial": "X=3"}, "must be a list"),
        ({"initial": {3}}, "must be a list"),
        ({"initial": [-1]}, "outside its bounds"),
        ({"initial": [0.5]}, "whole number"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(InputError, match=message):
        ssaref.law(DECAY, 1, **options)


@pytest.mark.parametrize("times", [[], [1, 1], [2, 1], [-1, 1]])
def test_bad_times(times):
    with pytest.raises(InputError, match="increasing"):
        solve(DECAY, times)


@pytest.mark.parametrize(
    "call",
    [
        lambda: solve(DECAY, 3),
        lambda: solve(DECAY, "12"),
        lambda: transitions(DECAY, 3, 1),
        lambda: transitions(DECAY, [1, 2], 1),
        lambda: transitions(DECAY, {"X": 2}, 1),
    ],
)
def test_what_should_be_a_list(call):
    with pytest.raises(InputError, match="must be a list"):
        call()


def test_rates_that_need_exact_arithmetic_count_as_work():
    """[CME-5]"""
    others = ("-> Y", 9), ("X ->", 1), ("Y ->", 1)
    plain, cancelling = "9 + 0 * (X + Y)", "9e13 * (exp((X + Y + 1) / 1e13) - 1) / (X + Y + 1)"
    ssaref.law(build({"X": 0, "Y": 0}, ("-> X", plain), *others), 1, max_work=5e7)
    with pytest.raises(ssaref.LimitError, match="rates that need exact arithmetic"):
        ssaref.law(build({"X": 0, "Y": 0}, ("-> X", cancelling), *others), 1, max_work=5e7)
