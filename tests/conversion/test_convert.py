"""`convert` on small models, whose rates are worked out by hand."""

import json
from fractions import Fraction as F
from itertools import product

import libsbml
import pytest

import ssaref
from ssaref.cli.advice import with_sound_advice
from ssaref.cli.run import run
from ssaref.formats.models.loading import example_names, example_text
from ssaref.formats.models.sbml_writer import sbml_text
from ssaref.formats.models.toml_writer import toml_text
from tests.engine.sbml_drafts import Draft, fill
from tests.support import command, model_text


@pytest.fixture(params=["out.xml", "out.toml"])
def convert(request, tmp_path):
    """Converts a text or a draft to each format. The result's model is read from the file."""

    def run(model, **options):
        (file := tmp_path / "in").write_text(model if isinstance(model, str) else model.text())
        result = ssaref.convert(file, tmp_path / request.param, **options)
        assert (tmp_path / request.param).read_text() == result.text
        return result

    return run


def kinds(result):
    return {change.kind for change in result.changes}


def moves(model, state):
    """The rate of each change of state that can happen."""
    rates = {}
    for channel, rate in zip(model.channels, model.propensities(state), strict=True):
        change = tuple(dict(channel.change).get(index, 0) for index in range(len(state)))
        rates[change] = rates.get(change, 0) + rate
    return {change: rate for change, rate in rates.items() if rate}


def dimerisation():
    """2 X ⇌ Y, in concentrations in a volume of 4."""
    sbml = Draft(3, 2)
    fill(sbml.x, HasOnlySubstanceUnits=False, InitialAmount=2.504, Name="monomer")
    sbml.concentration("Y", InitialConcentration=0.25)
    sbml.parameter("on", Value=0.12345678901234)
    reaction = sbml.reaction("cell * (on * X^2 - off * Y)", [("X", 2)], [("Y", 1)])
    fill(reaction.getKineticLaw().createLocalParameter(), Id="off", Value=3)
    reaction.setReversible(True)
    return sbml


def test_reversible_mass_action(convert):
    result = convert(dimerisation(), scale=100)
    model = result.model
    assert (model.names, model.initial) == (("X", "Y"), (250, 100))
    assert [channel.name for channel in model.channels] == ["r1", "r1_reverse"]
    assert moves(model, (7, 2)) == {(-2, 1): F("0.12345678901234") * 7 * 6 / 400, (2, -1): 6}
    assert kinds(result) == {"scale", "parameter", "rounded", "split", "falling-factorial"}
    assert "monomer" in result.text
    changed = ssaref.load(result.out, set={"on": 400, "off": 0, "X": 3})
    assert changed.propensities(changed.initial) == [6, 0]


def test_set_applies_first_in_the_models_own_units(convert):
    result = convert(dimerisation(), scale=100, set={"X": 0.5, "r1.off": 7})
    assert result.model.initial == (50, 100)
    assert result.model.propensities((0, 1)) == [0, 7]


@pytest.mark.parametrize(
    ("exponent", "size", "scale", "counts"),
    [(-6, 1e-15, 602214076 * 10**9, (602, 151)), (0, 1, 1000, (1000, 250))],
)
def test_the_units_give_the_scale_if_the_result_can_be_run(convert, exponent, size, scale, counts):
    sbml = dimerisation()
    unit = fill(sbml.model.createUnitDefinition(), Id="amount").createUnit()
    fill(unit, Kind=libsbml.UNIT_KIND_MOLE, Scale=exponent, Exponent=1, Multiplier=1)
    sbml.model.setSubstanceUnits("amount")
    sbml.cell.setSize(size)
    sbml.x.unsetInitialAmount()
    sbml.x.setInitialConcentration(1)
    result = convert(sbml)
    assert (result.scale, result.model.initial) == (scale, counts)
    assert result.scale_reason.startswith("the unit is" if exponent else "chosen")


@pytest.mark.parametrize(
    ("amounts", "scale"),
    [
        ((0.5, 0.25), 10**4),
        ((602.2, 3), 1),
        ((1, 1e-5), 10**6),
        ((1, 1e-8), 10**8),
        ((1, 1e-30), 10**6),
    ],
)
def test_a_chosen_scale_keeps_rare_species_where_it_can(convert, amounts, scale):
    text = model_text(dict(zip("AB", amounts, strict=True)), ("A -> B", 1))
    assert convert(text).scale == scale


@pytest.mark.parametrize("name", example_names())
def test_a_well_posed_model_is_left_alone(convert, name):
    before = ssaref.load(f"example:{name}")
    result = convert(example_text(name))
    assert kinds(result) <= ({"bounds"} if result.out.endswith("xml") else set())
    assert (result.model.names, result.model.initial) == (before.names, before.initial)
    for state in (before.initial, (2,) * len(before.names)):
        assert moves(result.model, state) == moves(before, state)


def test_a_well_posed_square_is_left_alone_unless_a_scale_is_given(convert):
    text = model_text({"X": 5}, ("2 X -> 3 X", "X^2 * (9 - X)"))
    assert convert(text).model.propensities((5,)) == [100]
    text = model_text({"X": 5}, ("2 X -> 3 X", "X^2"))
    assert convert(text, scale=1).model.propensities((5,)) == [20]


LAWS = [
    # Each with its rates at X = 30, Y = 10 and a scale of 10, as it takes X to Y and back.
    ("2 * X - 5 * Y", 60, 50),
    ("(X - Y / 2) / (1 + X + Y)", 6, 1),
    ("X * (1 - Y / (X * 4))", 30, F(5, 2)),
    ("-3 * (Y - X)", 90, 30),
    ("piecewise(X - Y, Y < 5, 0)", 30, 10),
    ("X * (1 - X)", 0, 60),  # No term of it is a backward reaction.
    ("(X - Y)^3", 80, 0),
    ("-Y", 0, 10),
    ("4", 40, 0),
    ("X / (X + Y)", F(15, 2), 0),
    ("1 / (1 + 3 / X)", 5, 0),
    ("sqrt(7 - X)", 20, 0),
    ("X * abs(ln(Y))", 0, 0),
]


@pytest.mark.parametrize(("law", "forward", "backward"), LAWS)
def test_a_law_becomes_well_posed_with_its_net_rate(convert, law, forward, backward):
    model = convert(model_text({"X": 3, "Y": 1}, ("X -> Y", law)), scale=10).model
    expected = {(-1, 1): forward, (1, -1): backward}
    assert moves(model, (30, 10)) == {change: rate for change, rate in expected.items() if rate}
    for state in product((0, 1, 2, 100), repeat=2):
        model.propensities(state)


@pytest.mark.parametrize("amount", [0.5, 0.3, 0.123, 2.75, -0.123, -2])
def test_a_stoichiometry_is_right_on_average(convert, amount):
    sbml = Draft(3, 2)
    sbml.species("Y", InitialAmount=50)
    sbml.species("Z", InitialAmount=50)
    sbml.reaction("X", [("X", 1)], [("Y", amount), ("Z", 1.4)])
    model = convert(sbml).model
    rates = moves(model, (40, 50, 50))
    drift = [sum(change[index] * rate for change, rate in rates.items()) for index in range(3)]
    assert drift == [-40, 40 * F(str(amount)), 56]
    for state in product((0, 1, 4), repeat=3):
        model.propensities(state)


def test_rules_boundary_species_and_initial_assignments(convert):
    sbml = Draft(3, 2)
    sbml.x.setInitialAmount(0.123)
    sbml.concentration("S", InitialConcentration=1e-4, BoundaryCondition=True)
    sbml.concentration("total")
    sbml.rule("total", "2 * X")
    sbml.species("Y")
    sbml.parameter("share", Value=0.5)
    sbml.assign("Y", "share * X")
    sbml.parameter("unused")
    sbml.reaction("S * total", [("S", 1)], [("X", 1), ("Y", 1)])
    result = convert(sbml, scale=100)
    model = result.model
    assert (model.names, model.initial) == (("X", "Y"), (12, 6))
    assert moves(model, (50, 0)) == {(1, 1): F(1, 100)}
    values = dict(zip(dict(model.variables), model.variable_values((50, 0)), strict=True))
    assert values["total"] == 400  # An amount, in molecules.
    assert ssaref.load(result.out, set={"share": 10}).initial == (12, 123)
    assert "dropped" in kinds(result)


def test_interventions_are_scaled_and_assign_counts(convert):
    text = model_text({"X": 0.5, "Y": 0}, ("X -> Y", "k * X")) + (
        '[parameters]\nk = 0\n[[interventions]]\nat = 1\nset = { X = "X / 3 + 1" }\n'
        '[[interventions]]\nwhen = "X > 1.1"\ndelay = 1\nset = { Y = 0.26, X = "X - 2" }\n'
    )
    path = ssaref.simulate(convert(text, scale=10).model, 3, seed=1)
    assert [path.state_at(time) for time in (0, 1, 2)] == [(5, 0), (12, 0), (0, 3)]


def test_a_network_keeps_its_names_and_groups(convert):
    text = (
        "begin parameters\n1 k 3\n2 A0 2.54\nend parameters\n"
        "begin species\n1 A() A0\n2 B() 0\n3 $C() 2\nend species\n"
        "begin reactions\n1 1,1,3 2 0.5*k\nend reactions\nbegin groups\n1 All 1,2*2\nend groups\n"
    )
    result = convert(text, scale=10)
    model = ssaref.load(result.out, set={"k": 20, "A0": 0.5})
    assert model.initial == (5, 0, 20)
    assert moves(model, (5, 1, 20)) == {(-2, 1, 0): F(10 * 5 * 4 * 20, 100)}
    assert model.variable_values((5, 1, 20)) == [7]


def test_awkward_names_and_bounds(convert):
    text = (
        'title = "a \\u0001 <b>"\n[species]\n"α" = 0.5\ncell = 0\n[bounds]\ncell = [0, 0.25]\n'
        '[[channels]]\nname = "2 -> \\"x\\"\\n"\nreaction = "α -> cell"\nconstant = "1/3"\n'
    )
    model = convert(text, scale=10).model
    assert [model.propensities(state) for state in ((1, 1), (1, 2))] == [[F(1, 3)], [0]]


def test_a_species_that_stands_for_nothing_never_runs_out(convert):
    model = convert(model_text({"X": 0, "EmptySet": 0}, ("EmptySet -> X", "2")), scale=1).model
    assert model.propensities(model.initial) == [2]


def test_the_command(tmp_path):
    (file := tmp_path / "m.xml").write_text(dimerisation().text())
    result = command("convert", file, "--out", tmp_path / "n.xml", "--scale", "1e2", "--json")
    document = json.loads(result.stdout)
    assert document["scale"] == 100
    assert {"kind": "rounded", "subject": "X", "text": "starts at 250, rounded from 250.4"} in (
        document["changes"]
    )
    assert ssaref.load(tmp_path / "n.xml").initial == (250, 100)


@pytest.mark.parametrize(
    ("law", "out", "options", "cause"),
    [
        ("1", "link.xml", {}, "is the model to convert"),
        ("1", "old.csv", {}, "must end in .xml"),
        ("1", "old.xml", {"scale": 0}, "must be above 0"),
        ("1", "old.xml", {"scale": "1e400"}, "outside the range"),
        ("1", "old.xml", {"set": {"X": -1}}, "is negative"),
        ("X * time", "old.xml", {}, "smoothly time-dependent"),
        ("X / 0", "old.xml", {}, "division by zero"),
    ],
)
def test_a_refusal_writes_nothing(tmp_path, law, out, options, cause):
    (file := tmp_path / "m.toml").write_text(model_text({"X": 0.5}, ("X ->", law)))
    (tmp_path / "link.xml").symlink_to(file)
    (tmp_path / "old.xml").write_text("earlier")
    before = {path: path.read_text() for path in tmp_path.iterdir()}
    with pytest.raises(ssaref.SsarefError, match=cause) as raised:
        ssaref.convert(file, tmp_path / out, **options)
    assert "`ssaref convert`" not in str(raised.value)
    assert {path: path.read_text() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("remainder", ["free", "rest", "(20 - X - 3)"])
def test_a_net_rate_that_reads_a_conserved_remainder(convert, remainder):
    """The remainder is 7 at first. Where it is negative, only the net rate means anything."""
    sbml = Draft(3, 2)
    sbml.species("free", BoundaryCondition=True)
    sbml.rule("free", "17 - X")
    sbml.parameter("rest")
    sbml.rule("rest", "17 - X")
    sbml.reaction(f"2 * {remainder} - 3 * X", [("free", 1)], [("X", 1)]).setReversible(True)
    model = convert(sbml).model
    assert [model.propensities((x,)) for x in (10, 20)] == [[14, 30], [0, 66]]


def test_a_negligible_negative_amount_is_0_at_any_scale(convert):
    text = model_text({"A": 1, "B": -1e-20}, ("A -> B", 1))
    assert convert(text, scale=10**30).model.initial == (10**30, 0)


def test_a_chosen_scale_of_one_is_stated(convert, caplog):
    sbml = Draft(3, 2)
    fill(sbml.x, InitialAmount=5000, SubstanceUnits="mole")
    sbml.reaction("X", [("X", 1)], [])
    with caplog.at_level("INFO"):
        [change] = convert(sbml).changes
    assert change.text.startswith("one unit of amount is 1 molecule: chosen, since the unit, mole,")
    assert caplog.text == ""


def test_a_parameter_whose_value_was_written_in_cannot_be_set(convert):
    sbml = Draft(3, 2)
    sbml.parameter("factor", Value=2)
    sbml.model.setConversionFactor("factor")
    sbml.reaction("1")
    result = convert(sbml, scale=1)
    assert moves(result.model, (0,)) == {(2,): 1}
    with pytest.raises(ssaref.InputError, match="unknown parameter or species 'factor'"):
        ssaref.load(result.out, set={"factor": 3})


def test_a_constant_dose_into_a_compartment_that_another_event_resizes(convert):
    """The dose is triggered at 1 and executed at 3, when the size has gone from 4 to 8."""
    sbml = Draft(3, 2)
    fill(sbml.x, HasOnlySubstanceUnits=False)
    sbml.model.getCompartment("cell").setConstant(False)
    sbml.reaction("0")
    for time, target, value, delay in ((1, "X", "5", "2"), (2, "cell", "8", "0")):
        event = fill(sbml.model.createEvent(), UseValuesFromTriggerTime=True)
        fill(event.createTrigger(), f"time >= {time}", Persistent=True, InitialValue=True)
        fill(event.createDelay(), delay)
        fill(event.createEventAssignment(), value, Variable=target)
    assert ssaref.simulate(convert(sbml, scale=10).model, 4, seed=1).final_state == (400,)
    for text in (toml_text(sbml.load()), sbml_text(sbml.load(), ["X"])):
        assert ssaref.simulate(ssaref.loads(text), 4, seed=1).final_state == (40,)


def with_events(sbml, *events):
    """Each event is a trigger, a priority and its assignments."""
    sbml.model.getCompartment("cell").setConstant(False)
    for trigger, priority, assignments in events:
        event = fill(sbml.model.createEvent(), UseValuesFromTriggerTime=True)
        fill(event.createTrigger(), trigger, Persistent=True, InitialValue=True)
        fill(event.createPriority(), priority)
        for target, value in assignments.items():
            fill(event.createEventAssignment(), value, Variable=target)
    return sbml


@pytest.mark.parametrize(
    ("others", "count"),
    [
        ([("time > 1", "1", {"p": "1"})], None),  # It may trigger the division twice.
        ([("time > 1", "1", {"cell": "1"})], None),
        ([("time > 1", "1", {"X": "5"})], 10),
        ([], 10),
    ],
)
def test_a_varying_dose_needs_a_size_that_lasts_until_its_execution(convert, others, count):
    sbml = Draft(3, 2)
    fill(sbml.x, HasOnlySubstanceUnits=False)
    sbml.parameter("p", Value=0)
    sbml.reaction("0")
    with_events(sbml, ("time + p > 1", "0", {"X": "X", "cell": "cell / 2"}), *others)
    for write in (lambda: convert(sbml, scale=1).text, lambda: toml_text(sbml.load())):
        if count is None:
            with pytest.raises(ssaref.LimitError, match="cannot be written with amounts"):
                write()
        else:
            assert ssaref.simulate(ssaref.loads(write()), 2, seed=1).final_state == (count,)


def test_an_amount_that_no_reaction_changes_may_be_set_below_0(convert):
    sbml = Draft(3, 2)
    sbml.species("debt", InitialAmount=1)
    sbml.reaction("0")
    model = convert(with_events(sbml, ("time > 1", "0", {"debt": "debt - 3"})), scale=1).model
    assert ssaref.simulate(model, 2, seed=1).variables_at(2)["debt"] == -2


@pytest.mark.parametrize(
    ("amount", "law", "obstacle"),
    [
        (0.5, "X", None),
        (0.5, "X * time", "smoothly time-dependent"),
        (-0.7, "X", "is negative"),
        (1, "X / 0", "division by zero"),
    ],
)
def test_a_command_advises_a_conversion_only_if_that_works(tmp_path, amount, law, obstacle):
    (file := tmp_path / "m.toml").write_text(model_text({"X": amount}, ("X ->", law)))
    with pytest.raises(ssaref.SsarefError) as raised:
        with_sound_advice(run)(model_file=str(file), horizon="1", seed=1)
    cause, _, reason = str(raised.value).partition("\nA conversion would fail too: ")
    assert ("undefined" if amount == 1 else "fractional counts are not supported") in cause
    assert ("`ssaref convert`" in str(raised.value)) == (obstacle is None)
    assert obstacle in reason if obstacle else not reason
