"""Inspecting models that are not plain."""

import json
from fractions import Fraction as F

import pytest

import ssaref
from ssaref.inspection.records import Move
from ssaref.master import solve
from ssaref.report.inspection_text import inspection_json, inspection_text
from tests.random_interventions import random_model
from tests.support import model_of

DECAY = [("X ->", "X")]
BIRTH = [("-> X", 1)]
DIMERS = {"channels": [("2 X -> Y", 1), ("Y -> 2 X", 1)], "species": {"X": 10, "Y": 0}}


def inspected(*entries, max_states=300, **options):
    return ssaref.inspect(model_of(*entries, **options), max_states=max_states)


def test_a_timed_intervention_adds_states_and_puts_off_absorption():
    """[INT-7]"""
    result = inspected("at = 5; set = {Y = 1}", channels=DECAY, species={"X": 1, "Y": 0})
    assert result.search.complete
    assert result.well_posed
    assert sorted(result.states) == [(0, 0), (0, 1), (1, 0), (1, 1)]
    assert result.absorbing.states == [(0, 1)]
    assert result.conservation_laws == []


def test_a_trigger_can_make_the_states_finite():
    result = inspected('when = "X > 2"; set = {X = 0}', channels=BIRTH)
    assert (result.finite, result.states) == (True, [(0,), (1,), (2,)])
    assert result.species[0].proved == (0, 3)
    assert inspected('when = "X > 900"; set = {X = 0}', channels=BIRTH).finite is None
    assert inspected("at = 1; set = {X = 0}", channels=BIRTH).finite is False


@pytest.mark.parametrize(
    ("entries", "holds"),
    [
        (['when = "Y > 3"; set = {X = 10, Y = 0}'], True),
        (['when = "Y > 3"; set = {X = 12, Y = 0}'], False),
        (['when = "Y > 3"; set = {X = 10}'], False),
        (['at = 1; set = {X = "X + 2 * Y", Y = 0}'], True),
        (['at = 1; set = {X = "X + Y", Y = 0}'], False),
        (['at = 1; set = {X = "X + 2 * Y * Y", Y = 0}'], False),
        (['at = 1; delay = 1; set = {X = "X"}'], False),
        (['at = 1; delay = 1; values_from_trigger_time = false; set = {X = "X"}'], True),
        (["at = 1; set = {X = 10, Y = 0}", 'at = 1; set = {X = "X"}'], False),
    ],
)
def test_a_law_is_listed_only_if_interventions_keep_it(entries, holds):
    result = inspected(*entries, **DIMERS)
    assert bool(result.conservation_laws) == holds
    assert all(x + 2 * y == 10 for x, y in result.states) == holds


@pytest.mark.parametrize(
    ("entry", "kind", "path", "state"),
    [
        ('when = "X > 2"; set = {X = "X - 5"}', "illegal-count", [1, 1, 1], (3,)),
        ('at = 1; set = {X = "X / 2"}', "illegal-count", [1], (1,)),
        ("at = 0; set = {X = -1}", "illegal-count", [], (0,)),
        ('at = 1; delay = "1 - X"; set = {X = 0}', "negative-delay", [1, 1], (2,)),
        ('when = "1 / (2 - X) > 5"; set = {X = 0}', "undefined-formula", [1, 1], (2,)),
    ],
)
def test_an_ill_posed_intervention(entry, kind, path, state):
    """[INT-3, INT-4]"""
    result = inspected(entry, channels=BIRTH, max_states=50)
    (witness,) = result.ill_posed
    assert result.well_posed is False
    assert (witness.kind, witness.intervention, witness.path) == (kind, 1, path)
    assert witness.state == state
    assert witness.shortest == (entry.startswith("when") or not path)
    assert witness.message in inspection_text(result)


def test_a_rate_that_an_intervention_makes_negative():
    result = inspected(
        "at = 2; delay = 1; set = {k = -1}", channels=[("X ->", "k * X")], species={"X": 1}, k=1
    )
    (witness,) = result.ill_posed
    assert (witness.kind, witness.parameters) == ("negative-rate", {"k": "-1"})
    assert witness.moves == [Move(until="2"), Move(until="3", interventions=[1])]
    assert "wait until t = 2, wait until t = 3 (intervention 1)" in inspection_text(result)
    assert json.loads(inspection_json(result))["ill_posed"][0]["moves"][1]["until"] == "3"


def test_a_state_that_the_clock_rules_out_is_no_witness():
    """The decay is ill-posed at 0 only before time 1, when nothing has taken X there."""
    channels = [("X ->", "piecewise(1 - X, time < 1, 0)")]
    assert inspected("at = 2; set = {X = 0}", channels=channels, species={"X": 1}).well_posed


def test_only_one_order_of_a_tie_fails():
    """[INT-5]"""
    tie = "at = 1; priority = 1; values_from_trigger_time = false; set = {X = %s}"
    result = inspected(tie % '"X - 1"', tie % '"X + 3"')
    assert [witness.kind for witness in result.ill_posed] == ["illegal-count"]
    assert result.states == [(0,), (2,)]


def test_far_problems_are_sought_in_the_counts_and_in_the_time():
    assert inspected(
        'when = "X > 200"; set = {X = -1}', channels=[*BIRTH, ("-> Y", 1)], species={"X": 0, "Y": 0}
    ).ill_posed
    daily = [("-> X", "piecewise(1, remainder(time, 2) < 1, 2)")]
    assert inspected("at = 100; set = {X = -1}", channels=daily).ill_posed


def test_an_endless_cascade():
    flips = ['when = "X == 1"; set = {X = 2}', 'when = "X == 2"; set = {X = 1}']
    result = inspected(*flips, channels=BIRTH)
    assert [(each.kind, each.path) for each in result.ill_posed] == [("endless-cascade", [1])]
    assert not result.search.complete
    far = [each.replace("= 1", "= 901").replace("= 2", "= 902") for each in flips]
    result = inspected(*far, channels=BIRTH, max_states=20)
    assert (result.well_posed, result.unproved_interventions) == (None, [1, 2])


@pytest.mark.parametrize("channels", [DECAY, [*DECAY, ("-> Y", 1)]])
def test_interventions_that_never_act(channels):
    """The first needs more than X can be. The second is true from the start, so never turns so."""
    entries = [
        'when = "X > 5"; set = {X = 9}',
        'when = "X < 7"; set = {X = 9}',
        "at = 1; set = {X = 4}",
    ]
    result = inspected(*entries, channels=channels, species={"X": 2, "Y": 0}, max_states=50)
    assert [(each.intervention, each.proved) for each in result.never_executed] == [
        (1, True),
        (2, True),
    ]
    assert result.species[0].proved == (0, 4)
    assert result.well_posed
    assert ("no clock" in inspection_text(result)) != result.search.complete


def test_a_channel_that_only_an_intervention_wakes():
    result = inspected(
        'when = "X > 900"; set = {k = 1}', channels=[*BIRTH, ("X ->", "k * X")], k=0, max_states=9
    )
    assert [(each.channel, each.proved) for each in result.never_fire] == [(2, False)]


def test_a_delay_after_an_event_leaves_the_search_incomplete():
    result = inspected('when = "X < 1"; delay = 1; set = {X = 2}', channels=DECAY, species={"X": 2})
    assert (result.search.complete, result.finite, result.well_posed) == (False, True, True)
    assert "the time of an event matters" in inspection_text(result)


def assert_claims_hold(seed, max_states):
    """Against the states that the law finds, and all that paths pass through."""
    model = random_model(seed)
    result = ssaref.inspect(model, max_states=max_states)
    paths = [ssaref.simulate(model, 4, seed=run) for run in range(8)]
    settled = set(map(tuple, solve(model, [0, F(1, 3), F(7, 6)]).states.tolist()))
    assert not result.ill_posed
    assert not result.search.complete or settled <= set(result.states)
    for state in settled.union(*(path.states for path in paths)):
        for count, (low, high) in zip(state, (each.proved for each in result.species), strict=True):
            assert low is None or low <= count
            assert high is None or count <= high
        counts = dict(zip(model.names, state, strict=True))
        for law in result.conservation_laws:
            assert sum(weight * counts[name] for name, weight in law.weights.items()) == law.total
    fired = {event.channel for path in paths for event in path.events}
    executed = {each.intervention for path in paths for each in path.executions}
    assert not fired & {each.channel for each in result.never_fire if each.proved}
    assert not executed & {each.intervention for each in result.never_executed if each.proved}


@pytest.mark.parametrize(("seed", "max_states"), [(1, 1), (2, 200), (3, 1)])
def test_claims_on_random_models(seed, max_states):
    assert_claims_hold(seed, max_states)


@pytest.mark.thorough
@pytest.mark.parametrize("seed", range(5, 20))
def test_claims_on_more_random_models(seed):
    assert_claims_hold(seed, 1 if seed % 2 else 1000)
