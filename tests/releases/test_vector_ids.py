"""A published vector keeps its id for good."""

import hashlib
import json
from pathlib import Path

from tests.replay.test_vectors import PUBLISHED

MEANINGS = Path(__file__).with_name("vector_meanings.json")


def meaning(vector):
    """What an id stands for, apart from its wording and the spelling of its model."""
    model = PUBLISHED.models[vector.model]
    channels = [(c.reactants, c.products, c.constant) for c in model.channels]
    inputs = model.initial, channels, vector.horizon, vector.budget, vector.draws
    expected = vector.expected.status, vector.expected.events
    return hashlib.sha256(repr((vector.clause, inputs, expected)).encode()).hexdigest()[:16]


def test_an_id_never_changes_its_meaning():
    """A new vector adds a line to vector_meanings.json. No line there may change."""
    found = {vector.id: meaning(vector) for vector in PUBLISHED.vectors}
    assert len(found) == len(PUBLISHED.vectors)
    assert found == json.loads(MEANINGS.read_text())
