"""`--set`, and the keyword `set`."""

import pickle
from fractions import Fraction as F

import pytest

import ssaref
from tests.support import command

TOML = """
species = {X = "2 * n", Y = 1}
parameters = {n = 5, k = "n / 10"}
channels = [{reaction = "X ->", constant = "k"}]
"""
MATH = '<math xmlns="http://www.w3.org/1998/Math/MathML">{}</math>'.format
REACTION = (
    '<reaction id="{}" reversible="false"><listOfProducts><speciesReference species="X"/>'
    "</listOfProducts><kineticLaw>{}<listOfParameters>{}</listOfParameters></kineticLaw></reaction>"
).format
PRODUCT = MATH("<apply><times/><ci>k</ci><ci>own</ci><ci>X</ci></apply>")
SBML = f"""<sbml xmlns="http://www.sbml.org/sbml/level2/version4" level="2" version="4"><model>
<listOfCompartments><compartment id="cell" size="2"/></listOfCompartments>
<listOfSpecies><species id="X" compartment="cell" initialConcentration="3"/></listOfSpecies>
<listOfParameters><parameter id="n" value="5"/><parameter id="own"/>
<parameter id="shown" constant="false"/></listOfParameters>
<listOfInitialAssignments><initialAssignment symbol="own">{MATH("<ci>n</ci>")}</initialAssignment>
</listOfInitialAssignments>
<listOfRules><assignmentRule variable="shown">{MATH("<ci>X</ci>")}</assignmentRule></listOfRules>
<listOfReactions>{REACTION("a", PRODUCT, '<parameter id="k" value="1"/>')}
{REACTION("b", PRODUCT, '<parameter id="k" value="2"/><parameter id="lone" value="2"/>')}
</listOfReactions></model></sbml>"""


@pytest.mark.parametrize(
    ("text", "changes", "initial", "rates"),
    [
        (TOML, {"n": 1}, (2, 1), [F(1, 5)]),
        (TOML, {"k": 0.1, "X": "3"}, (3, 1), [F(3, 10)]),
        (SBML, {}, (6,), [15, 30]),
        (SBML, {"n": 1, "lone": 7}, (6,), [3, 6]),
        (SBML, {"own": "1/3", "b.k": 5}, (6,), [1, 5]),
        (SBML, {"X": 4}, (4,), [10, 20]),
        (SBML, {"cell": 10}, (30,), [15, 30]),
    ],
    ids=range(7),
)
def test_a_change_reaches_all_that_depends_on_it(text, changes, initial, rates):
    model = ssaref.loads(text, set=changes)
    assert (model.initial, model.propensities(initial)) == (initial, rates)


@pytest.mark.parametrize(
    ("text", "changes", "message"),
    [
        (TOML, {"K": 1}, "cannot set a value: unknown parameter or species 'K'; did you mean 'k'"),
        (TOML, {"k": "fast"}, "the value set for k: 'fast' is not a number"),
        (TOML, {"X": 0.5}, "the initial count of X: is 0.5"),
        (TOML, ["k=1"], "set takes names with values"),
        (SBML, {"k": 1}, r"local to several reactions; choose among a\.k, b\.k"),
        (SBML, {"shown": 1}, "follows an assignment rule"),
    ],
    ids=range(6),
)
def test_a_bad_change_is_refused(text, changes, message):
    with pytest.raises(ssaref.InputError, match=message):
        ssaref.loads(text, set=changes)


def test_a_loaded_model_can_be_changed_again():
    model = ssaref.loads(TOML, set={"Y": 9})
    assert ssaref.simulate(model, 1, seed=1, budget=0, set={"n": 1}).final_state == (2, 9)
    assert model.initial == (10, 9)
    with pytest.raises(ssaref.InputError, match="set needs a file"):
        ssaref.simulate(pickle.loads(pickle.dumps(model)), 1, seed=1, set={"n": 1})


def test_every_function_takes_set():
    model, frozen = ssaref.loads(TOML), {"k": 0, "Y": 7}
    assert ssaref.ensemble(model, 9, points=2, runs=1, seed=1, set=frozen)[
        0, 1
    ].values.tolist() == [10, 7]
    assert ssaref.law(model, 9, set=frozen).model.initial == (10, 7)
    assert ssaref.inspect(model, set=frozen).absorbing.states == [(10, 7)]
    for function, options in [
        (ssaref.audit, {"model": model, "samples": "none.csv"}),
        (ssaref.vectors, {"model": model}),
        (ssaref.check, {"simulator": "direct", "model": model}),
    ]:
        with pytest.raises(ssaref.InputError, match="cannot set a value"):
            function(**options, set={"nothing": 1})


@pytest.mark.parametrize(
    "words",
    [
        "run MODEL --horizon 1 --seed 1",
        "ensemble MODEL --horizon 1 --points 2 --runs 1 --seed 1",
        "law MODEL --horizon 1",
        "inspect MODEL",
        pytest.param("vectors MODEL", marks=pytest.mark.thorough),
        pytest.param("audit MODEL --samples none.csv", marks=pytest.mark.thorough),
        pytest.param("check direct --model MODEL", marks=pytest.mark.thorough),
    ],
)
def test_every_command_takes_set(words):
    result = command(*words.replace("MODEL", "example:infection").split(), "--set", "nothing = 1")
    assert result.returncode == 2
    assert "unknown parameter or species 'nothing'" in result.stderr
