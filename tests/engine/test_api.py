"""The Python functions, as a user calls them."""

import doctest
import pickle
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction as F

import numpy as np
import pytest

import ssaref
from ssaref import simulation
from ssaref.arguments import time_grid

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
        ({"dt": 1}, "by no other"),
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
