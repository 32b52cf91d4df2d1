"""The Python functions, as a user calls them."""

import doctest
import pickle
import subprocess
import sys
from decimal import Decimal, localcontext
from fractions import Fraction as F

import mpmath
import numpy as np
import pytest

import ssaref
from ssaref import simulation
from ssaref.arguments import time_grid
from tests.support import build

MODEL = ssaref.load("example:birth-death")


@pytest.mark.parametrize(
    "horizon", [0.1, "0.1", "1/10", F(1, 10), Decimal("0.1"), np.float64(0.1), np.float32(0.1)]
)
def test_a_number_means_what_was_written(horizon):
    """[EXACT-3] [IN-6]"""
    assert ssaref.simulate(MODEL, horizon, seed=1).horizon == F(1, 10)


def test_numpy_arguments():
    path = ssaref.simulate(MODEL, np.int8(1), seed=np.uint64(7), run=np.int32(2), budget=np.int8(9))
    assert path == ssaref.simulate(MODEL, 1, seed=7, run=2, budget=9)
    given = ssaref.simulate(MODEL, 1, draws=np.array([[3.8, 0.0], [99, 0.0]]))
    assert (given.state_at(np.float64(0.1)), given.state_at(np.int64(0))) == ((19,), (20,))
    assert (given.times, given.states) == ([0, 0.1], [(20,), (19,)])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"horizon": 0}, "horizon must be above 0"),
        ({"horizon": "-1/2"}, "horizon must be above 0"),
        ({"horizon": float("inf")}, "horizon: 'inf' is not a number"),
        ({"horizon": True}, "is not a number"),
        ({"budget": -1}, "budget must be at least 0"),
        ({"budget": 1.5}, "budget must be a whole number"),
        ({"seed": -1}, "seed must be at least 0"),
        ({"seed": 2**64}, "seed must be at most"),
        ({"run": 2**64}, "run must be at most"),
        ({"seed": None}, "either a seed or draws"),
        ({"draws": []}, "and not both"),
        ({"seed": None, "draws": [], "run": 1}, "cannot go with draws"),
        ({"method": "tau"}, "'direct' or 'sequential'"),
        ({"method": "sequential"}, "dt is needed"),
        ({"dt": 1}, "the direct method has no step"),
        ({"seed": 1.0}, "seed must be a whole number"),
        ({"budget": 1e17}, "budget must be a whole number"),
        ({"model": "infection"}, "did you mean example:infection"),
        ({"model": "[species]\nX = 1"}, "use loads"),
        ({"model": None}, "a model is a file's name"),
        ({"model": "example:infektion"}, "did you mean 'infection'"),
    ],
)
def test_bad_arguments_are_refused_by_the_call(arguments, cause):
    """[IN-6] [IN-7]"""
    with pytest.raises(ssaref.InputError, match=cause):
        ssaref.trace(**{"model": MODEL, "horizon": 1, "seed": 1} | arguments)


def test_a_path_survives_pickling_with_all_its_digits():
    path = ssaref.simulate(MODEL, 1, seed=1)
    copy = pickle.loads(pickle.dumps(path))
    assert copy == path
    assert copy.events[-1].time.text(90) == path.events[-1].time.text(90)


def test_how_things_print():
    path = ssaref.simulate(MODEL, 1, draws=[(19, 0)], budget=1)
    assert repr(MODEL) == "<Model example:birth-death: 1 species, 2 channels>"
    assert repr(path) == "<Path: 1 event, budget-exhausted, (A=19) at 0.5>"
    assert repr(ssaref.simulate(MODEL, 1, draws=[], budget=0)).startswith("<Path: 0 events,")
    assert f"{path.status} {path.end_time} {path.end_time:.3f}" == "budget-exhausted 0.5 0.500"
    assert doctest.testmod(simulation) == (0, 1)


def test_a_toml_run_loads_no_heavy_library():
    script = (
        "import sys, ssaref; assert 'mpmath' not in sys.modules; import ssaref.cli.run;"
        "ssaref.simulate('example:infection', 1, seed=1);"
        "print({'numpy', 'scipy', 'libsbml', 'matplotlib', 'numba', 'rich'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_a_grid_includes_both_ends():
    assert time_grid("7/3", 3) == [0, F(7, 6), F(7, 3)]
    with pytest.raises(ssaref.InputError, match="points must be at least 2"):
        time_grid(1, 1)


def test_a_time_given_as_a_number_is_not_rounded():
    """An event at 1/3 ties with a horizon that is its own time. [EXACT-3] [STOP-2]"""
    draws = [("38/3", 0), (99, 0)]
    time = ssaref.simulate(MODEL, 1, draws=draws).events[0].time
    tied = ssaref.simulate(MODEL, time, draws=draws)
    assert (tied.horizon, tied.events) == (F(1, 3), [])
    assert (time + time).fraction() == F(2, 3)
    irrational = ssaref.simulate(MODEL, 1, seed=1).events[0].time
    with pytest.raises(ssaref.InputError, match=r"horizon: .* is irrational"):
        ssaref.simulate(MODEL, irrational, seed=1)
    with pytest.raises(ssaref.InputError, match="is irrational"):
        time + irrational
    assert time != float("nan")


def test_a_number_that_prints_rounded_is_refused():
    """[EXACT-3]"""
    assert ssaref.simulate(MODEL, mpmath.mpf("0.1"), seed=1).horizon == F(1, 10)
    with pytest.raises(ssaref.InputError, match="is rounded when printed"):
        ssaref.simulate(MODEL, mpmath.mpf(1) / 3, seed=1)


def test_a_budget_may_be_a_whole_float():
    assert len(ssaref.simulate(MODEL, 99, seed=1, budget=1e1).events) == 10


def test_named_draws_in_any_letter_case():
    path = ssaref.simulate(MODEL, 1, draws={"e": [19], " u": [0]}, budget=1)
    assert path.end_time == F(1, 2)
    with pytest.raises(ssaref.InputError, match="the same name"):
        ssaref.simulate(MODEL, 1, draws={"e": [1], "E": [2], "U": [0]})


def test_a_numpy_state_does_not_wrap():
    """[IN-10]"""
    model = build({"X": 0}, ("-> X", "X * X"))
    state = np.array([2**31 - 1], np.int32)
    assert (model.propensities(state), model.jump(state, 1)) == ([(2**31 - 1) ** 2], (2**31,))


@pytest.mark.parametrize("state", [(), (1, 2), (1.5,), {"A": 1}, 3])
def test_what_is_not_a_state_is_refused(state):
    with pytest.raises(ssaref.InputError, match="a state is an integer for each of"):
        MODEL.propensities(state)
    with pytest.raises(ssaref.InputError, match="a state is an integer for each of"):
        MODEL.jump(state, 1)


@pytest.mark.parametrize("channel", [-1, 0, 3])
def test_channels_count_from_one(channel):
    with pytest.raises(ssaref.InputError, match="numbered 1 to 2"):
        MODEL.jump((5,), channel)


def test_loads_refuses_bytes():
    with pytest.raises(ssaref.InputError, match="as a str"):
        ssaref.loads(b"[species]")


@pytest.mark.parametrize("digits", [33, 34, 70, 1500])
def test_many_digits_of_a_time(digits):
    """[EXACT-2]"""
    model = build({"X": 0}, ("-> X", 7))
    with localcontext(prec=digits + 30) as context:
        true = [Decimal(15).ln() / 7, Decimal(3) / 7]
        context.prec = digits
        expected = [+value for value in true]
    sources = [{"V": ["1/3", "1/5"], "U": [0, 0]}, [(1, 0), (2, 0)]]
    ends = [ssaref.simulate(model, 9, draws=draws, budget=2).end_time for draws in sources]
    assert [end.rounded(digits) for end in ends] == expected
