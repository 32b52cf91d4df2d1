"""What an error says when an intervention, or a rate that one has changed, cannot be used."""

from dataclasses import replace

import pytest

import ssaref
from ssaref.core import settling
from ssaref.core.model import Assignment
from ssaref.core.model.expressions import Count, Symbol, apply
from tests.engine.test_interventions import changes
from tests.support import ROOT, model_of

MANY = dict.fromkeys("ABCDEFGHX", 0)


@pytest.mark.parametrize(
    ("entry", "kind", "text"),
    [
        ('set = {X = "X - 1"}', "illegal-count", "would set X to -1, outside its bounds [0, inf]"),
        (
            'set = {X = "X + 0.5"}',
            "illegal-count",
            "would set X to 1/2, which is not a count; round it with floor",
        ),
        ('set = {X = "1 / X"}', "undefined-formula", "has an undefined assignment: {zero}"),
        ('delay = "X - 1"', "negative-delay", "has the delay -1"),
        ('delay = "1 / X"', "undefined-formula", "has an undefined delay: {zero}"),
        ('priority = "1 / X"', "undefined-formula", "has an undefined priority: {zero}"),
        ('when = "and(time > 1/3, 1/X)"', "undefined-formula", "has an undefined trigger: {zero}"),
    ],
)
def test_ill_posed_interventions(entry, kind, text):
    """[INT-3, INT-4] A long state shows only the counts that the intervention reads."""
    entry += "" if "when" in entry else '; at = "1/3"'
    entry += "" if "set" in entry else "; set = {}"
    model = model_of('when = "A"; set = {}', f'name = "dose"; {entry}', species=MANY)
    with pytest.raises(ssaref.IllPosedError) as raised:
        changes(model)
    message, _, advice = str(raised.value).partition("; if the model was written for ODEs")
    assert message == (
        f"the model: at t = 0.333333, intervention 2 (dose) {text.format(zero='division by zero')}"
        "; the state is (X=0, 8 other species)"
    )
    assert (raised.value.args[0].kind, bool(advice)) == (kind, kind == "illegal-count")


def test_an_endless_cascade_is_refused(monkeypatch):
    """[INT-4, EXACT-5]"""
    clauses = (ROOT / "spec" / "interventions.md").read_text(encoding="utf-8")
    assert f"More than {settling.MAX_EXECUTIONS_AT_ONCE:,} executions at one time" in clauses
    monkeypatch.setattr(settling, "MAX_EXECUTIONS_AT_ONCE", 3)
    three = (
        "at = 1; set = {X = 1}",
        'when = "X == 1"; set = {X = 2}',
        'when = "X == 2"; set = {X = 3}',
    )
    assert len(changes(model_of(*three))) == 3
    with pytest.raises(ssaref.LimitError, match=r"t = 1, .* limit of 3 executions at one time"):
        changes(model_of(*three, 'when = "X == 3"; set = {}'))


def test_a_value_that_grows_too_large_names_its_intervention():
    """[EXACT-5]"""
    model = model_of('when = "remainder(time, 2) > 1"; set = {k = "k * k"}', k=2**4096)
    place = "^the model: at t = 9, intervention 1 is refused in its assignment: .* 131072 bits"
    with pytest.raises(ssaref.LimitError, match=place):
        changes(model)


@pytest.mark.parametrize(
    ("scale", "error", "text"),
    [
        (apply("divide", 1, Count(0)), ssaref.IllPosedError, "has an undefined assignment"),
        (2**131071, ssaref.LimitError, "131072 bits"),
    ],
    ids=range(2),
)
def test_a_scale_is_checked_as_a_formula_is(scale, error, text):
    """[INT-4]"""
    model = model_of("at = 1; set = {k = 2}", k=1)
    scaled = replace(model.interventions[0], assignments=(Assignment(Symbol("k"), 2, scale),))
    with pytest.raises(error, match=text):
        changes(replace(model, interventions=(scaled,)))


@pytest.mark.parametrize(
    ("channel", "entries", "setters"),
    [
        (("-> X", "k"), ["Y = 1", "k = -1, X = 1"], "; intervention 2 (dose) sets k"),
        (("-> X", "piecewise(-1, Y, 0)"), ["Y = 1, k = 1"], "; intervention 1 (dose) sets Y"),
        (("X ->", "time > 1"), ["X = 0"], "; intervention 1 (dose) sets X"),
        (("-> X", "-(time > 1)"), ["X = 1"], ""),
        (("-> X", "k"), ["k = -1"] * 3, "intervention 3 (dose) sets k"),
        (("-> X", "k"), ["k = -1"] * 5, "intervention 3 (dose) sets k, ..."),
    ],
)
def test_an_illegal_rate_names_the_interventions_that_may_be_the_cause(channel, entries, setters):
    entries = [f'name = "dose"; at = 1; set = {{{entry}}}' for entry in entries]
    model = model_of(
        *entries, channels=[("-> Y", 0), channel, ("-> Y", 0)], species={"X": 1, "Y": 0}, k=0
    )
    with pytest.raises(ssaref.IllPosedError) as raised:
        changes(model)
    message = str(raised.value).partition("; if the model")[0]
    assert message.endswith(setters or "(X=1, Y=0)")
    assert ("intervention 1" in message) == (len(entries) != 2 and setters != "")
