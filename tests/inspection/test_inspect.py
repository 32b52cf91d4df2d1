"""Inspections of models whose answers can be worked out on paper."""

import json
import tracemalloc
from fractions import Fraction

import pytest

import ssaref
from ssaref.core.errors import InputError, LimitError
from ssaref.inspection import inspecting
from ssaref.inspection.records import UnfiredChannel
from ssaref.report.inspection_text import inspection_text
from tests.inspection.test_conservation import network
from tests.support import build, command, model_text


def inspect(species, *channels, bounds=None, most=200):
    return ssaref.inspect(build(species, *channels, bounds=bounds), max_states=most)


def hazards(species, *channels):
    return {found.kind: found for found in inspect(species, *channels).hazards}


def test_an_epidemic_has_every_split_with_at_most_four_susceptible():
    result = ssaref.inspect("example:infection")
    splits = {(s, i, 5 - s - i) for s in range(5) for i in range(6 - s)}
    assert set(result.states) == splits
    assert (result.search.complete, result.search.depth, result.finite) == (True, 9, True)
    assert result.absorbing.states == [(s, 0, 5 - s) for s in (4, 3, 2, 1, 0)]
    assert [(law.weights, law.total) for law in result.conservation_laws] == [
        ({"S": 1, "I": 1, "R": 1}, 5)
    ]
    assert (result.well_posed, result.hazards, result.never_fire) == (True, [], [])


def test_a_limit_of_exactly_the_number_of_states_is_enough():
    assert inspect({"X": 9}, ("X ->", 1), most=10).search.complete
    short = inspect({"X": 9}, ("X ->", 1), most=9)
    assert (short.search.depth, short.search.stopped_at, short.finite) == (8, (0,), True)
    assert (short.absorbing.count, short.absorbing.complete) == (0, False)


def test_each_kind_of_ill_posed_state_has_a_shortest_path():
    """[IN-3] [IN-4]"""
    result = inspect(
        {"A": 0, "B": 0, "C": 0},
        ("-> A", "1.5 - A"),
        ("-> B", "1 / abs(3 - B)"),
        ("-> C", 1),
        bounds={"C": [0, 4]},
    )
    assert [(found.kind, found.state, found.path) for found in result.ill_posed] == [
        ("negative-rate", (2, 0, 0), [1, 1]),
        ("undefined-rate", (0, 3, 0), [2, 2, 2]),
        ("leaves-bounds", (0, 0, 4), [3, 3, 3, 3]),
    ]
    assert result.ill_posed[0].message == "channel 1 has the negative propensity -1/2"


def test_an_error_behind_another_is_reported_but_not_counted_as_reachable():
    result = inspect({"X": 0, "Y": 2}, ("X ->", "1"), ("Y ->", "1"))
    assert result.states == [(0, 2)]
    assert [(found.channel, found.path, found.hidden) for found in result.ill_posed] == [
        (1, [], False),
        (2, [2, 2], True),
    ]


def test_an_error_far_beyond_the_nearest_states_is_found():
    result = inspect({"X": 150, "Y": 0, "Z": 0}, ("-> Y", 1), ("-> Z", 1), ("X ->", "2"))
    (found,) = result.ill_posed
    assert result.search.depth < 10
    assert (found.state, found.path, found.shortest) == ((0, 0, 0), [3] * 150, True)


def test_an_error_out_of_reach_leaves_the_answer_open():
    result = inspect({"X": 10**9}, ("X ->", "2"))
    assert (result.well_posed, result.unproved_channels) == (None, [1])
    assert "not proved" in inspection_text(result)


@pytest.mark.parametrize(
    "rate", [1, "X * (X - 1) / 2", "X^2 - X", "X * (X - 1) / (5 + X)", "piecewise(3, X >= 2, 0)"]
)
def test_an_infinite_model_is_proved_well_posed(rate):
    result = inspect({"X": 0}, ("-> X", 1), ("2 X ->", rate), most=3)
    assert (result.well_posed, result.finite, result.absorbing.complete) == (True, False, True)


def test_channels_are_proved_never_to_fire_on_an_infinite_space():
    result = inspect(
        {"X": 0, "On": 1, "Off": 0, "E": 0, "P": 0},
        ("-> X", 1),
        ("On -> Off", 1),
        ("Off -> On", 1),
        ("On + Off -> On + Off + P", 1),  # On + Off = 1
        ("E + X -> E + P", 1),  # There is no E.
        ("P -> E", 1),  # So there is no P either.
        ("X ->", "X * (X > 1000)"),
    )
    assert result.never_fire == [
        UnfiredChannel(4, True),
        UnfiredChannel(5, True),
        UnfiredChannel(6, True),
        UnfiredChannel(7, False),
    ]
    assert [one.proved for one in result.species] == [(0, None), (0, 1), (0, 1), (0, 0), (0, 0)]


def test_a_law_bounds_counts_and_proves_the_declared_bounds():
    result = inspect(
        {"P": 10**6 + 1, "D": 0}, ("2 P -> D", 1), ("D -> 2 P", 1), bounds={"D": [0, 500_000]}
    )
    assert [one.proved for one in result.species] == [(1, 10**6 + 1), (0, 500_000)]
    assert (result.well_posed, result.finite) == (True, True)


@pytest.mark.parametrize(
    ("total", "powers"),
    [(2**32, []), (2**32 + 1, [32]), (2**53, [32]), (2**53 + 1, [32, 53]), (10**400, [32, 53])],
)
def test_a_rare_channel_is_decided_exactly(total, powers):
    """[LAW-5]"""
    found = hazards({"X": 1}, ("X ->", Fraction(1)), ("X ->", Fraction(total - 1)))
    rare = [(kind, one.channel) for kind, one in found.items() if kind.startswith("probability")]
    assert rare == [(f"probability-under-2^-{power}", 1) for power in powers]


@pytest.mark.parametrize(
    ("start", "rate", "kind", "state"),
    [
        (0, "max(0.9 - 0.3 * X, 0)", "cancellation", 3),
        (0, "1e17 + X + 1 - 1e17", "cancellation", 0),
        (0, "piecewise(1, 0.1 * X <= 0.3, 2)", "rounding", 3),
        (0, "1e-320 * (1 + X)", "outside-double-range", 0),
        (0, "exp(10 * X) / (1 + exp(10 * X))", "outside-double-range", 71),
        (2, "X / 2", "integer-division", 3),
        (2, "X / 2 * 0.1", "integer-division", 3),
        (2, "piecewise(X / 2, X > 5, 1)", "integer-division", 7),
        (46340, "0.5 * X * X", "product-past-2^31", 46341),
        (94906265, "X^2", "product-past-2^53", 94906266),
        (2**31 - 3, "1", "count-past-2^31", 2**31),
        (2**53 - 3, "1", "count-past-2^53", 2**53 + 1),
    ],
)
def test_a_hazard_is_named_at_the_first_state_that_has_it(start, rate, kind, state):
    found = hazards({"X": start}, ("-> X", rate))[kind]
    assert (found.state, found.path) == ((state,), [1] * (state - start))


def test_the_ways_of_mass_action_may_overflow():
    assert hazards({"X": 46342}, ("2 X ->", 1))["product-past-2^31"].state == (46342,)
    assert hazards({"X": 46341}, ("2 X ->", 1)) == {}


@pytest.mark.parametrize(
    "rate", ["X * (X - 1) / 2", "0.1 * X", "1000000 - X", "X / 2.5", "0.1 * X / 2"]
)
def test_sound_arithmetic_is_no_hazard(rate):
    assert hazards({"X": 2}, ("-> X", rate)) == {}


def test_a_rate_past_the_limit_on_size_stops_the_search():
    result = inspect({"X": 1}, ("-> X", "2^(50000 * X)"))
    assert (result.search.stopped_at, result.search.complete) == ((3,), False)
    assert "limit of 131072 bits" in result.search.stopped_by
    with pytest.raises(LimitError, match="at the initial state, channel 1 is refused"):
        inspect({"X": 3}, ("-> X", "2^(50000 * X)"))


def test_a_wide_model_keeps_to_the_limit_on_memory(monkeypatch):
    monkeypatch.setattr(inspecting, "MAX_MEGABYTES", 20)
    model = network(300, [([index], [index + 1]) for index in range(299)])
    tracemalloc.start()
    result = ssaref.inspect(model, max_states=10**9)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.search.stopped_by == "the limit of 20 MB of memory"
    assert peak < 20e6
    assert (result.well_posed, result.species[-1].proved) == (True, (1, 300))
    assert "the rest as at the start" in inspection_text(result)


def test_the_default_search_stops_by_itself(monkeypatch):
    monkeypatch.setattr(inspecting, "DEFAULT_OPERATIONS", 5000)
    assert inspect({"X": 0}, ("-> X", 1), most=None).search.stopped_by.endswith("limit on effort")


def test_witnesses_past_the_limit_are_counted():
    result = inspect({"X": 0}, *[("X ->", "1")] * 23)
    assert (len(result.ill_posed), result.unlisted) == (20, {"leaves-bounds": 3})
    assert "and 3 more" in inspection_text(result)


def test_a_bad_limit_is_refused():
    with pytest.raises(InputError, match="max_states must be at least 1"):
        ssaref.inspect("example:infection", max_states=0)


@pytest.mark.parametrize(
    ("count", "rate", "answer", "status"),
    [(2, 1, True, 0), (2, "1", False, 1), (999, "1", None, 3)],
)
def test_only_a_strict_command_exits_by_the_answer(tmp_path, count, rate, answer, status):
    path = tmp_path / "model.toml"
    path.write_text(model_text({"X": count}, ("X ->", rate)))
    plain = command("inspect", path, "--max-states", 5, "--json", "--states")
    assert (plain.returncode, plain.stderr) == (0, "")
    document = json.loads(plain.stdout)
    assert (document["format"], document["version"]) == ("ssaref-inspection", 1)
    assert (document["well_posed"], document["states"][0]) == (answer, [count])
    assert command("inspect", path, "--max-states", 5, "--strict").returncode == status


def test_a_name_cannot_drive_the_terminal():
    text = model_text({"X": 0}, ("X ->", "1")) + 'name = "a\\u001b[2J\\nb"\n'
    assert "channel 1 (a\\x1b[2J b) has" in inspection_text(ssaref.inspect(ssaref.loads(text)))


@pytest.mark.parametrize("rate", ["5 / (1 + (X/3)^2)", "5 / (1 + X^2.5)", "exp(-X/100)"])
def test_a_rate_that_only_tends_to_zero_rules_out_absorption(rate):
    result = inspect({"X": 0}, ("-> X", rate), ("X ->", 1))
    assert (result.absorbing.count, result.absorbing.complete, result.finite) == (0, True, False)
