"""The methods are right and their faults are wrong, by known means and without the kit."""

import pickle
from math import e, exp

import numpy as np
import pytest

from tests.catalogue.methods import CORRECT_METHODS, METHOD_FAULTS
from tests.catalogue.methods.witnesses import (
    ENZYME,
    Witness,
    decay,
    driven,
    fleeting,
    sources,
    steady,
)

SEED = 1
MOST_WORK = 2 * 10**7  # several times what any witness needs
RAISES = {
    "only-dependents-are-redrawn": "limit on work",
    "no-new-draw-when-switched-off": "limit on work",
    "bottom-group-takes-all-below": "limit on work",
    "group-sums-kept-between-runs": "limit on work",
    "loose-bound-never-tightened": "limit on work",
    "moved-member-keeps-its-slot": "vector",
    "empty-group-keeps-its-residue": "vector",
    "species-index-of-16-bits": "vector",
}


def flipping(formula, rate_at_0, rate_at_1):
    """X flips between 0 and 1 at rate 1, and P is made by a formula in X."""
    time_at_1 = 2 - (1 - exp(-8)) / 4
    right = rate_at_0 * (4 - time_at_1) + rate_at_1 * time_at_1
    channels = "-> X @ 1 - X", "X -> @ 1", f"-> P @ {formula}"
    return Witness({"X": 0, "P": 0}, channels, 4, "P", right)


EXTREMES = {
    "slowest": decay(9, 1e-200),
    "fastest": decay(9, 1e290),
    "tied waits": fleeting(1e290),
    "nested time scales": Witness(
        {"X": 0, "Y": 0, "Z": 0, "A": 0},
        (
            *("-> X @ 1e-200", "X -> Y @ 1", "X -> @ 1", "Y -> Z @ 1e100", "Y -> @ 1e100"),
            *("Z -> A @ 1e290", "Z -> @ 3e290"),
        ),
        16e200,
        "A",
        1,
    ),
    "largest count": steady("X - 4503599627370495", 2**52, 1),
    "overflow on the way": steady("pow(X, 30) / (1 + pow(X, 30))", 2**52, 1),
    "pairs": Witness({"X": 2, "P": 0}, ("2 X -> P @ 1",), 1, "P", 1 - 1 / e),
    "pole in the bracket": flipping("1 / pow(X - 0.5, 2)", 4, 4),
    "cliff in the bracket": flipping("1 + 1e50 * max(0, X - 1)", 1, 1),
    "species as exponent": flipping("pow(0.25, X) + min(X, 0.5)", 1, 0.75),
    "root of a negative in the bracket": flipping("pow(4 - 3 * X, 0.5)", 2, 1),
    "rates over 490 decades": sources(
        *(10.0**power for power in range(-200, 291)), watched=489, runs=300
    ),
    "1,000 channels": sources(*range(1, 1001), watched=999, events=1000, runs=100),
    "70,000 species": driven("-> P @ 3 * A", others=[f"S{i}" for i in range(70_000)])._replace(
        runs=40
    ),
}


def assert_right(witness):
    """Returns the standard error of the witness's mean."""
    counts = np.array(
        [witness.observe(entry.simulator(MOST_WORK), SEED) for entry in CORRECT_METHODS.values()]
    )
    error = counts.std() / witness.runs**0.5
    means = dict(zip(CORRECT_METHODS, counts.mean(axis=1), strict=True))
    assert means == pytest.approx(dict.fromkeys(means, witness.right), abs=4.5 * error)
    return error


@pytest.mark.parametrize("name", METHOD_FAULTS)
def test_a_fault_is_wrong_on_its_witness_and_every_method_is_right(name):
    entry = METHOD_FAULTS[name]
    witness, simulator = entry.witness, entry.simulator(MOST_WORK)
    error = assert_right(witness)
    if name in RAISES:
        with pytest.raises(RuntimeError, match=RAISES[name]):
            witness.observe(simulator, SEED)
    else:
        assert abs(witness.observe(simulator, SEED).mean() - witness.right) > 6 * error


@pytest.mark.parametrize("name", EXTREMES)
def test_every_method_is_right_at_an_extreme(name):
    assert_right(EXTREMES[name])


@pytest.mark.parametrize("name", CORRECT_METHODS)
def test_events_agree_with_samples_and_with_the_changes(name):
    entry, model = CORRECT_METHODS[name], ENZYME.model()
    samples, events = pickle.loads(pickle.dumps((entry.samples, entry.events)))
    ends = samples(model, [0, 10], 20, SEED)[:, -1]
    for path, end in zip(events(model, 10, None, 20, SEED), ends, strict=True):
        now, state = 0, np.array(model.initial)
        for time, number, after in path["events"]:
            channel = model.channels[number - 1]
            state += np.subtract(channel.products, channel.reactants)
            assert now <= time < 10
            assert after == state.tolist()
            now = time
        assert state.tolist() == end.tolist()


@pytest.mark.parametrize("name", CORRECT_METHODS)
@pytest.mark.parametrize(
    ("horizon", "budget", "length", "status"),
    [
        (1e3, None, 3, "absorbed"),
        (1e3, 3, 3, "absorbed"),
        (1e3, 2, 2, "budget-exhausted"),
        (1e3, 0, 0, "budget-exhausted"),
        (1e-30, 1, 0, "horizon"),
    ],
)
def test_statuses(name, horizon, budget, length, status):
    paths = CORRECT_METHODS[name].events(decay(3).model(), horizon, budget, 20, SEED)
    assert {(len(path["events"]), path["status"]) for path in paths} == {(length, status)}
