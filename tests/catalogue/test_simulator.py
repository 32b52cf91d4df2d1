"""Tests of the compiled simulator that do not use the kit, since the kit is tested with it."""

import json
import math
import subprocess
import sys

import numpy as np
import pytest

from ssaref.protocol.export import model_message
from tests.catalogue.correct import CORRECT
from tests.catalogue.simulator import Design, Simulator
from tests.support import ROOT, build

INFECTION = model_message(
    build({"S": 4, "I": 1, "R": 0}, ("S + I -> 2 I", "0.25 * S * I"), ("I -> R", 1))
)


def test_a_path_worked_out_from_its_draws():
    # The rates are 1 and 1, then 1.5 and 2, then 0.75 and 1.
    draws = [(1, 0.25), (3.5, 0.5), (1.75, 1), (1, 0)]
    assert Simulator(Design()).replay(INFECTION, 9, None, draws) == {
        "events": [(0.5, 1, [3, 2, 0]), (1.5, 2, [3, 1, 1]), (2.5, 2, [3, 0, 2])],
        "status": "absorbed",
    }


@pytest.mark.parametrize("name", [name for name in CORRECT if "samples" in CORRECT[name].modes])
def test_immigration_and_death_is_poisson(name):
    model, runs = model_message(build({"X": 0}, ("-> X", 2), ("X ->", 1))), 20_000
    samples = np.array(Simulator(CORRECT[name].design).samples(model, [0, 0.5, 1], runs, 1))
    mean = 2 * (1 - math.exp(-1))
    expected = np.cumsum([math.exp(-mean) * mean**k / math.factorial(k) for k in range(12)])
    observed = (samples[:, -1] <= np.arange(12)).mean(axis=0)
    # By the DKW inequality, a correct simulator is this far off less than once in 10^9.
    assert abs(observed - expected).max() < math.sqrt(math.log(2e9) / (2 * runs))


def test_the_command_speaks_the_protocol_in_the_modes_given():
    model = {
        "species": ["X"],
        "initial": [0],
        "channels": [
            {"name": "", "reactants": [0], "products": [1], "propensity": "2", "constant": None}
        ],
        "sbml": "",
    }
    replay = {"op": "replay", "model": model, "horizon": 9, "budget": 0, "draws": [[1, 0.5]] * 2}
    requests = [{"op": "hello"}, replay, {"op": "samples"}]
    result = subprocess.run(
        [sys.executable, "-m", "tests.catalogue", "budget-over", "replay"],
        input="".join(json.dumps(request) + "\n" for request in requests),
        capture_output=True,
        text=True,
        check=True,
        cwd=ROOT,
    )
    assert list(map(json.loads, result.stdout.splitlines())) == [
        {"name": "budget-over", "modes": ["replay"], "budget": True},
        {"events": [[0.5, 1, [1]]], "status": "budget-exhausted"},
        {"unsupported": "it does not offer samples"},
    ]
