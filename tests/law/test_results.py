"""Marginals, moments and variables."""

import csv
import math
from dataclasses import replace
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

import ssaref
from ssaref.core.model.expressions import Count, apply
from ssaref.master import solve, transitions
from tests.support import DSMTS_CASES, build, model_of, outside, thorough_if

PAIR = build({"A": 2, "B": 0}, ("A -> B", 1))


def test_an_outcome_that_is_not_listed_has_probability_0():
    law = ssaref.law(PAIR, horizon=2)
    assert law.marginal("A")[7] == law.marginal("A", 0)[np.int64(1)] == law.joint()[1, 0] == 0
    for table, key in [(law.joint(), 1), (law.joint(), (1,)), (law.marginal("A"), "1")]:
        with pytest.raises(KeyError):
            table[key]
    with pytest.raises(ssaref.InputError, match="by its index"):
        law.joint(0.5)


def test_every_function_takes_the_name_of_a_model():
    """With no one left to infect, the one case recovers at rate 1."""
    law = solve("example:infection", [2], initial={"S": 0})
    kernel = transitions("example:infection", np.array([[0, 1, 0]]), 2)
    assert law.mean["I"] == pytest.approx([math.exp(-2)])
    assert (kernel.probabilities @ kernel.states)[0, 1] == pytest.approx(math.exp(-2))


def test_every_view_agrees_with_the_binomial_law():
    """[CME-4]"""
    law, p = ssaref.law(PAIR, horizon=2, points=3), math.exp(-1)
    chances = [(1 - p) ** 2, 2 * p * (1 - p), p * p]
    assert law.times == [0, 1, 2]
    assert law.states.tolist() == [[0, 2], [1, 1], [2, 0]]
    assert law.probabilities[:2] == pytest.approx(np.array([[0, 0, 1], chances]))
    assert law.joint(0) == {(2, 0): 1}
    assert law.marginal("B", 1) == pytest.approx(dict(enumerate(chances[::-1])))
    assert law.mean["A"] == pytest.approx([2, 2 * p, 2 * p * p])
    assert law.sd["B"][:2] == pytest.approx([0, math.sqrt(2 * p * (1 - p))])


def test_the_table_of_all_times_follows_a_moving_law():
    law = ssaref.law(build({"X": 0}, ("-> X", 500)), 10, 11)
    assert law.probabilities @ law.states[:, 0] == pytest.approx(500 * np.arange(11))


@pytest.mark.parametrize("digits", [None, 20])
def test_variables(digits):
    variables = (("third", apply("divide", Count(0), 3)), ("inverse", apply("divide", 1, Count(0))))
    law, p = ssaref.law(replace(PAIR, variables=variables), 1, digits=digits), math.exp(-1)
    assert list(law.marginal("third")) == [0, Fraction(1, 3), Fraction(2, 3)]
    assert float(law.mean["third"][1]) == pytest.approx(2 * p / 3)
    assert float(law.marginal("inverse")[None]) == pytest.approx((1 - p) ** 2)
    assert law.mean["inverse"][0] == 0.5
    assert math.isnan(law.mean["inverse"][1])


@pytest.mark.parametrize("initial", [{"A": 5}, [5, 0], np.array([5, 0])])
def test_another_start(initial):
    assert ssaref.law(PAIR, 1, initial=initial).mean["A"][-1] == pytest.approx(5 / math.e)


@pytest.mark.parametrize("digits", [None, 12])
@pytest.mark.parametrize("channels", [[], [("X -> X", 1)], [("-> X", 0)]])
def test_a_model_that_never_moves(channels, digits):
    model = build({"X": 2**52 + 1}, *channels)
    law = ssaref.law(model, 1, 3, digits=digits)
    assert law.joint() == pytest.approx({(2**52 + 1,): 1})
    assert law.mean["X"].tolist() == [2**52 + 1] * 3
    assert not any(law.sd["X"])


def test_time_0_alone():
    assert solve(PAIR, [0]).joint() == {(2, 0): 1}


def test_a_reset_to_the_start_repeats_the_published_table():
    """[CME-9] This is the DSMTS's 00032: dimerisation, with a reset at time 25."""
    with open(outside("dsmts") / "00030" / "00030-results.csv") as file:
        rows = list(csv.DictReader(file))
    channels, start = [("2 P -> P2", 0.001), ("P2 -> 2 P", 0.01)], {"P": 100, "P2": 0}
    model = model_of("at = 25; set = {P = 100, P2 = 0}", channels=channels, species=start)
    law = ssaref.law(model, 50, 51)
    for name, kind in product(start, ("mean", "sd")):
        published = [float(row[f"{name}-{kind}"]) for row in rows[:25] + rows[:26]]
        assert getattr(law, kind)[name] == pytest.approx(published, rel=1e-5, abs=1e-5)


@pytest.mark.parametrize("case", [thorough_if(case == "00007", case) for case in DSMTS_CASES])
def test_published_means_and_deviations(case):
    folder = outside("dsmts") / case
    with open(folder / f"{case}-results.csv") as file:
        rows = list(csv.DictReader(file))
    for path in sorted(folder.glob("*-sbml-l*.xml")):
        law = ssaref.law(path, 50, 51)
        assert law.error.max() <= 1e-9
        assert not law.withheld
        for column in rows[0].keys() - {"time"}:
            name, kind = column.split("-")
            published = [float(row[column]) for row in rows]
            assert getattr(law, kind)[name] == pytest.approx(published, rel=1e-5, abs=1e-5)
