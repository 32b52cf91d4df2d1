"""Conservation laws, against closed forms and against floating-point linear algebra."""

import random
from math import gcd

import numpy as np
import pytest
from scipy.optimize import linprog

from ssaref.analysis.conservation import conservation_laws
from ssaref.core.errors import LimitError
from ssaref.core.model import Model, Species, mass_action
from tests.support import build


def network(size, reactions):
    def side(indices):
        return tuple(sorted((index, indices.count(index)) for index in set(indices)))

    species = tuple(Species(f"X{index}", 1) for index in range(size))
    return Model(species, tuple(mass_action("", side(a), side(b), 1) for a, b in reactions))


def dense(rows, size):
    return np.array([[dict(row).get(index, 0) for index in range(size)] for row in rows])


def test_an_enzyme_and_its_substrate_are_conserved():
    model = build({"E": 1, "S": 5, "C": 0, "P": 0}, ("E + S -> C", 1), ("C -> E + P", 1))
    assert conservation_laws(model) == [((0, 1), (2, 1)), ((1, 1), (2, 1), (3, 1))]


def test_weights_are_whole_and_a_catalyst_is_a_law():
    model = build({"A": 6, "B": 0, "K": 1}, ("3 A + K -> 2 B + K", 1))
    assert conservation_laws(model) == [((0, 2), (1, 3)), ((2, 1),)]


def test_a_difference_is_kept_where_no_sum_is_conserved():
    assert conservation_laws(build({"A": 0, "B": 0}, ("-> A + B", 1))) == [((0, 1), (1, -1))]


@pytest.mark.parametrize("seed", range(3))
def test_random_networks_get_a_basis_with_as_many_positive_laws_as_exist(seed):
    rng = random.Random(seed)
    for _ in range(60):
        size = rng.randint(3, 10)
        reactions = [
            [rng.choices(range(size), k=rng.choice([0, 1, 2, 2, 2, 2, 3])) for _ in "ab"]
            for _ in range(rng.randint(1, size - 1))
        ]
        model = network(size, reactions)
        changes = dense([channel.change for channel in model.channels], size)
        laws = dense(conservation_laws(model), size)
        assert not (changes @ laws.T).any()
        assert len(laws) == np.linalg.matrix_rank(laws) == size - np.linalg.matrix_rank(changes)
        assert all(gcd(*law) == 1 for law in laws)
        # Weights y + z with y ≤ 1: the largest sum of y finds every species in a positive law.
        best = linprog(
            [-1] * size + [0] * size,
            A_eq=np.hstack([changes, changes]),
            b_eq=np.zeros(len(changes)),
            bounds=[(0, 1)] * size + [(0, None)] * size,
        )
        covered = best.x[:size] > 0.5
        positive = covered.sum() - np.linalg.matrix_rank(changes * covered)
        assert (laws >= 0).all(axis=1).sum() == positive


def test_a_long_chain_takes_work_in_proportion_to_its_length():
    size = 5000
    chain = network(size, [([index], [index + 1]) for index in range(size - 1)])
    assert conservation_laws(chain, 20 * size) == [tuple((index, 1) for index in range(size))]
    with pytest.raises(LimitError, match=r"conservation laws .* limit of 100 operations"):
        conservation_laws(chain, 100)
