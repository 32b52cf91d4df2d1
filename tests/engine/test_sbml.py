"""Each SBML feature and refusal, in every level and version, on documents made here."""

import json
import re
from fractions import Fraction as F

import pytest

import ssaref
from ssaref.formats.models.toml_writer import toml_text
from tests.engine.sbml_drafts import Draft, fill
from tests.support import command

VERSIONS = [(2, 1), (2, 2), (2, 3), (2, 4), (2, 5), (3, 1), (3, 2)]


def drafts(versions):
    @pytest.fixture(params=versions, ids="L{0[0]}V{0[1]}".format)
    def fixture(request):
        return Draft(*request.param)

    return fixture


sbml, assigning = drafts(VERSIONS), drafts(VERSIONS[1:])
level_2, level_3 = drafts(VERSIONS[:5]), drafts(VERSIONS[5:])


def test_a_law_is_literal_and_a_double_is_its_shortest_decimal(sbml):
    """[IN-8] [EXACT-3]"""
    sbml.parameter("lambda_", Value=0.1)
    sbml.species("Y", InitialAmount=0)
    sbml.reaction("lambda_ * X * X", used=[("X", 1), ("X", 1)], made=[("Y", 3)])
    sbml.reaction("1.1e-3 * X / 4")
    assert sbml.rates((3, 0)) == [F(9, 10), F(33, 40000)]
    assert sbml.load().jump((3, 0), 1) == (1, 3)


def test_amounts_and_concentrations(sbml):
    sbml.species("A", InitialConcentration=1.5)
    sbml.concentration("B", InitialAmount=7)
    sbml.concentration("C", InitialConcentration=0.25)
    for law in ("A", "B", "cell * C * B"):
        sbml.reaction(law)
    assert sbml.load().initial == (10, 6, 7, 1)
    assert sbml.rates((0, 5, 3, 2)) == [5, F(3, 4), F(3, 2)]


def test_a_compartment_without_dimensions_or_size(sbml):
    sbml.cell.unsetSize()
    sbml.reaction("X")
    assert sbml.rates() == [10]
    sbml.x.setHasOnlySubstanceUnits(False)
    sbml.refused("the compartment cell on line .* has no size")
    sbml.cell.setSpatialDimensions(0)
    assert sbml.rates() == [10]


def test_level_3_divides_by_the_size_of_a_compartment_without_dimensions(level_3):
    level_3.x.setHasOnlySubstanceUnits(False)
    level_3.cell.setSpatialDimensions(0)
    level_3.reaction("X")
    assert level_3.rates() == [F(10, 4)]
    level_3.cell.unsetSize()
    level_3.assign("cell", "2")
    assert level_3.rates() == [5]


def test_a_local_parameter_hides_a_global_name(sbml):
    sbml.parameter("k")
    sbml.rule("k", "r1 + 1")
    law = sbml.reaction("k * X").getKineticLaw()
    create = law.createParameter if sbml.version < (3, 1) else law.createLocalParameter
    fill(create(), Id="k", Value=2)
    fill(create(), Id="X", Value=3)
    sbml.reaction("k * X")
    assert sbml.rates() == [6, 70]


def test_boundary_and_constant_species(sbml):
    sbml.species("Source", InitialAmount=3, BoundaryCondition=True)
    sbml.concentration("Sink", InitialAmount=2, BoundaryCondition=True, Constant=True)
    sbml.concentration("Pool", InitialConcentration=0.1, BoundaryCondition=True)
    sbml.reaction("Source * Sink * Pool", [("Source", 5), ("Pool", 1)], [("X", 1), ("Sink", 1)])
    model = sbml.load()
    assert (model.names, model.variables) == (("X", "Source", "Sink"), (("Pool", F(2, 5)),))
    assert (sbml.rates(), model.jump(model.initial, 1)) == ([F(3, 20)], (11, 3, 2))
    assert ssaref.simulate(model, 99, method="sequential", dt=1, seed=1, budget=1).events


def test_function_definitions(sbml):
    sbml.function("square", "lambda(X, X * X)")
    sbml.function("hill", "lambda(a, X, square(a) / (square(X) + square(a)))")
    sbml.reaction("hill(X, 5)")
    assert sbml.rates() == [F(4, 5)]
    sbml.reaction("hill(X)")
    sbml.refused("takes 2 argument")


def test_assignment_rules_in_any_order(sbml):
    sbml.parameter("k", Value=99)
    sbml.concentration("Total", InitialAmount=99)
    sbml.rule("k", "Total + 1")
    sbml.rule("Total", "X / 2")
    sbml.reaction("k")
    model = sbml.load()
    assert (model.names, sbml.rates((3,))) == (("X",), [F(5, 2)])
    values = zip(dict(model.variables), model.variable_values((3,)), strict=True)
    assert dict(values) == {"Total": 6, "k": F(5, 2)}


def test_a_rule_on_a_compartment(sbml):
    sbml.cell.setConstant(False)
    sbml.rule("cell", "X / 5")
    sbml.concentration("A", InitialConcentration=3)
    sbml.concentration("B", InitialConcentration=4, BoundaryCondition=True)
    sbml.reaction("A")
    sbml.reaction("B")
    assert (sbml.load().initial, sbml.rates()) == ((10, 6, 8), [3, 4])
    assert sbml.rates((20, 6, 8)) == [F(3, 2), 2]
    sbml.model.getSpecies("B").setConstant(True)
    sbml.refused("the constant species B is in a compartment whose size varies")


def test_initial_assignments(assigning):
    sbml = assigning
    sbml.concentration("A", InitialAmount=99)
    sbml.concentration("B", InitialConcentration=2)
    for name in ("frozen", "live"):
        sbml.parameter(name)
    sbml.assign("A", "frozen / 8 + B")
    sbml.assign("frozen", "live + time")
    sbml.assign("cell", "X - 2")
    sbml.rule("live", "X + 1")
    sbml.reaction("frozen")
    sbml.reaction("live * A")
    assert (sbml.load().initial, sbml.rates((0, 4, 0))) == ((10, 27, 16), [11, F(1, 2)])


def test_a_long_chain_of_definitions():
    sbml = Draft(3, 2)
    for k in range(1500):
        sbml.parameter(f"p{k}")
        sbml.assign(f"p{k}", f"p{k + 1} + 1")
    sbml.parameter("p1500", Value=0)
    sbml.reaction("p0")
    assert sbml.rates() == [1500]


@pytest.mark.parametrize(
    ("law", "expected"),
    [
        ("piecewise(1, X < 10, 2, X <= 10, 3)", 2),
        ("piecewise(1, X > 10 || X != 10, 2, !(X >= 10 && true), 3)", 3),
        ("piecewise(1, lt(1, X, 5), 2, xor(X == 10, false), 3)", 2),
        ("root(3, X - 2) + sqrt(X - 1) + log10(X) + log(2, X - 2) + ln(exp(0))", 9),
        ("abs(-X) + floor(X / 3) + ceil(X / 3) + factorial(3) + X^-1", F(231, 10)),
        ("plus() + times() + plus(X) + 1/3", F(34, 3)),
        ("floor(100 * pi) + floor(100 * exponentiale)", 585),
        (" + ".join(["X"] * 2000), 20000),
    ],
    ids=range(8),
)
def test_mathematics(sbml, law, expected):
    """[IN-8]"""
    sbml.reaction(law)
    assert sbml.rates() == ssaref.loads(toml_text(sbml.load())).propensities((10,)) == [expected]


def test_the_mathematics_of_level_3_version_2():
    sbml = Draft(3, 2)
    for law in ("min(X, 3, 4) + max(X)", "quotient(X, 3) + rem(X, 3)", "implies(X, 0)", "avogadro"):
        sbml.reaction(law)
    assert sbml.rates() == [13, 4, 0, 602214179 * 10**15]


def test_stoichiometry_math(level_2):
    level_2.parameter("n", Value=1.5)
    math = fill(level_2.reaction("1").getProduct(0).createStoichiometryMath(), "2 * n")
    assert level_2.load().jump((0,), 1) == (3,)
    fill(math, "X")
    level_2.refused("the stoichiometry of X: must be a constant")
    fill(math, "(3/2)")
    level_2.refused("fractional counts")


def test_named_stoichiometries_and_conversion_factors(level_3):
    sbml = level_3
    sbml.species("Y", InitialAmount=0, ConversionFactor="own")
    sbml.parameter("own", Value=0.5)
    sbml.parameter("common", Value=3)
    sbml.model.setConversionFactor("common")
    sbml.reaction("n", made=[("X", 1), ("Y", 1)]).getProduct(1).setId("n")
    sbml.assign("n", "2 * 2")
    assert (sbml.rates(), sbml.load().jump((0, 0), 1)) == ([4], (3, 2))


REFUSALS = {
    "X has a rate rule": lambda s: fill(s.model.createRateRule(), "1", Variable="X"),
    "algebraic rules": lambda s: fill(s.model.createAlgebraicRule(), "X - 1"),
    "r1. is not piecewise constant in the time": lambda s: s.reaction("time"),
    "time-dependent rates": lambda s: (s.parameter("k"), s.rule("k", "time"), s.reaction("k")),
    "function delay": lambda s: s.reaction("delay(X, 1)"),
    "r1 has no kinetic law": lambda s: s.reaction("1").unsetKineticLaw(),
    "initial amount of X: is 2.5; fractional counts": lambda s: (
        s.x.setInitialAmount(2.5),
        s.reaction("1"),
    ),
    "stoichiometry of X: is 0.5; fractional": lambda s: s.reaction("1", made=[("X", 0.5)]),
    "stoichiometry of X: is negative": lambda s: s.reaction("1", made=[("X", -1)]),
    "Y has no initial amount": lambda s: s.species("Y"),
    "X is defined twice": lambda s: s.parameter("X"),
    "unknown name 'k'": lambda s: s.reaction("k"),
    "unknown species 'Z'": lambda s: s.reaction("1", made=[("Z", 1)]),
    "unknown target 'Z'": lambda s: s.rule("Z", "1"),
    "'f' has no definition": lambda s: s.reaction("f(X)"),
    "X, which is not its argument": lambda s: (s.function("f", "lambda(a, X)"), s.reaction("f(1)")),
    "parameter k .* has no value": lambda s: (s.parameter("k"), s.reaction("k")),
    "must be finite": lambda s: s.reaction("INF"),
    "law of r1: definitions form a cycle: r2 -> r1 -> r2": lambda s: (
        s.reaction("r2"),
        s.reaction("r1"),
    ),
    "cycle": lambda s: (s.x.setHasOnlySubstanceUnits(False), s.rule("cell", "X"), s.reaction("X")),
    "which an assignment rule also sets": lambda s: (
        s.species("Y"),
        s.rule("Y", "1"),
        s.reaction("1", made=[("Y", 1)]),
    ),
}


@pytest.mark.parametrize("version", [(2, 4), (3, 2)], ids=str)
@pytest.mark.parametrize("cause", REFUSALS)
def test_refusals_name_their_cause(version, cause):
    sbml = Draft(*version)
    REFUSALS[cause](sbml)
    sbml.refused(cause)


def test_fast_reactions_are_refused(level_2):
    level_2.reaction("1").setFast(True)
    level_2.refused("fast reactions")


@pytest.mark.parametrize("law", ["2 * X - Y", "X - Y", "X * (1 - Y / 1e6)", "3 - 0.1 * X", "-X"])
def test_a_net_rate_is_refused_at_load(sbml, law):
    """[IN-3]"""
    sbml.species("Y", InitialAmount=0)
    reaction = sbml.reaction(law, [("X", 1)], [("Y", 1)])
    reaction.setReversible(True)
    with pytest.raises(ssaref.InputError, match=r"r1 is reversible.*`ssaref convert`"):
        sbml.load()
    reaction.setReversible(False)
    assert len(sbml.load().channels) == 1


@pytest.mark.parametrize(
    ("law", "rate"), [("X * (X - 1) / 2", 45), ("X * (12 - X)", 20), ("1 - X / (10 + X)", 0.5)]
)
def test_a_law_that_is_reversible_only_by_default_runs(law, rate):
    sbml = Draft(2, 4)
    sbml.reaction(law).unsetReversible()
    assert "reversible" not in sbml.text()
    assert sbml.rates() == [rate]


@pytest.mark.parametrize(
    ("amount", "count"),
    [(999.999999999999, 1000), (3.000000000000001, 3), (999.99999999999, None), (1e-20, None)],
)
def test_an_amount_that_just_misses_a_whole_number_is_that_number(sbml, amount, count):
    """[EXACT-3]"""
    sbml.concentration("Y", InitialConcentration=7)
    sbml.reaction("1", made=[("Y", 1)])
    texts = [
        sbml.text().replace('Concentration="7"', f'Concentration="{amount / 4}"'),
        f"[species]\nY = {amount}",
        f"begin species\n1 Y() {amount}\nend species",
    ]
    for text in texts:
        if count:
            assert ssaref.loads(text).initial[-1] == count
        else:
            with pytest.raises(ssaref.InputError, match=r"fractional counts.*`ssaref convert`"):
                ssaref.loads(text)


@pytest.mark.parametrize("unit", ["mole", "item"])
def test_a_command_says_that_an_amount_in_moles_is_a_count(tmp_path, unit):
    sbml = Draft(3, 2)
    sbml.x.setSubstanceUnits(unit)
    (file := tmp_path / "m.xml").write_text(sbml.text())
    result = command("run", file, "--horizon", 1, "--seed", 1, "--json")
    assert json.loads(result.stdout)["status"] == "absorbed"
    assert ("taken as a count, although its unit is mole" in result.stderr) == (unit == "mole")


@pytest.mark.parametrize(
    ("body", "limit"),
    [("f{0}(a) + f{0}(a)", "terms"), ("f{0}(f{0}(a))", "levels"), ("f{1}(a)", "levels")],
)
def test_functions_that_grow_without_end(body, limit, monkeypatch):
    """[EXACT-5]"""
    monkeypatch.setattr("ssaref.formats.models.sbml_math.MAX_VISITS", 5000)
    sbml = Draft(3, 2)
    sbml.function("f0", "lambda(a, a + 1)")
    for k in range(40):
        sbml.function(f"f{k + 1}", f"lambda(a, {body.format(k, k + 1)})")
    sbml.reaction("f40(X)")
    sbml.refused(f"limit of .* {limit}", ssaref.LimitError)


def with_math(math):
    sbml = Draft(3, 2)
    sbml.reaction("X")
    return sbml.text().replace("<ci> X </ci>", math)


PACKAGE = 'xmlns:comp="http://www.sbml.org/sbml/level3/version1/comp/version1" comp:required="true"'
UNKNOWN_PACKAGE = PACKAGE.replace("comp", "foo").replace("true", "1")
BAD_DOCUMENTS = {
    "'1,5' is not a number": with_math("<cn>1,5</cn>"),
    "'1e3' is not a number of the type integer": with_math('<cn type="integer">1e3</cn>'),
    "'1<sep/>2' is not a number": with_math("<cn>1<sep/>2</cn>"),
    "32 bits": with_math('<cn type="integer">3000000000</cn>'),
    "base 10": with_math('<cn type="integer" base="16">10</cn>'),
    "limit of ±9999": with_math('<cn type="e-notation">1<sep/>-999999999</cn>'),
    "limit of 250 levels": with_math("<apply><abs/>" * 9999 + "<ci>X</ci>" + "</apply>" * 9999),
    "10000 operands": with_math("<apply><plus/>" + "<ci>X</ci>" * 20000 + "</apply>"),
    "not well-formed": with_math("<ci>"),
    "not valid SBML": with_math("<nonsense/>"),
    "entity declarations": '<!DOCTYPE sbml [<!ENTITY a "b">]><sbml>&a;</sbml>',
    "package 'comp'": with_math("<ci>X</ci>").replace("<sbml ", f"<sbml {PACKAGE} "),
    "package 'foo'": with_math("<ci>X</ci>").replace("<sbml ", f"<sbml {UNKNOWN_PACKAGE} "),
    "20000 operands": with_math(
        "<apply><plus/>" * 20 + "<ci>X</ci>" + ("<ci>X</ci>" * 9999 + "</apply>") * 20
    ),
    "400000 terms": with_math(
        "<apply><max/>" + ("<apply><plus/>" + "<ci>X</ci>" * 999 + "</apply>") * 401 + "</apply>"
    ),
    "read as 0": with_math("<cn>1e-400</cn>"),
    "the text '3'": with_math("<apply><plus/>3<cn>4</cn></apply>"),
    "both an initial amount and a concentration": with_math("<ci>X</ci>").replace(
        "initialAmount=", 'initialConcentration="4" initialAmount='
    ),
    "stoichiometry is blank": with_math("<ci>X</ci>").replace('metry="1"', 'metry=""'),
    "SBML": "<html></html>",
}


@pytest.mark.parametrize("cause", BAD_DOCUMENTS)
def test_bad_documents(cause):
    """[EXACT-5]"""
    with pytest.raises(ssaref.SsarefError, match=re.escape(cause)):
        ssaref.loads(BAD_DOCUMENTS[cause])


@pytest.mark.parametrize(
    "declaration",
    ["", "\ufeff", '\n<?xml version="1.0"?>', "<?xml version='1.0' encoding='ascii'?>"],
)
def test_any_declaration(declaration):
    body = with_math('<cn type="rational">1<sep/>3</cn>').partition("?>")[2]
    assert ssaref.loads(declaration + body).propensities((1,)) == [F(1, 3)]


def test_faulty_notes_and_annotations_are_of_no_account():
    sbml = Draft(2, 4)
    sbml.reaction("X")
    extras = "<notes><b>bare</b></notes><annotation><cn>1,5</cn><cn/></annotation>"
    text = sbml.text().replace("<model>", f"<model>{extras}")
    assert extras in text
    assert ssaref.loads(text).propensities((3,)) == [3]


@pytest.mark.parametrize(
    "math",
    [
        "<apply><log/>8<logbase>2</logbase></apply>",
        "<apply><log/><logbase>2</logbase></apply>",
        "<apply><log/><logbase>2 4</logbase>8</apply>",
        "<apply><log/>2 8</apply>",
        "<apply><root/>8<degree>3</degree></apply>",
        "<apply><plus/><degree>2</degree>8</apply>",
        "<apply><times/>4<plus/>2</apply>",
        "<apply><plus>1</plus>4</apply>",
        "<apply><apply><plus/>1 2</apply>4</apply>",
        "<apply><neq/>9 4 9</apply>",
        "<piecewise><otherwise>3</otherwise><otherwise>4</otherwise></piecewise>",
        "<piecewise>3<true/></piecewise>",
        "<ci>X<sep/>Y</ci>",
    ],
)
def test_mathml_out_of_order_is_not_read_by_position(math):
    with pytest.raises(ssaref.InputError, match=r"line \d+: is not valid SBML: MathML's"):
        ssaref.loads(with_math(re.sub(r"\d", r"<cn>\g<0></cn>", math)))


@pytest.mark.parametrize(
    ("kind", "cause"), [("distribution", "a random number"), ("symbols", "a symbol")]
)
def test_a_function_whose_body_only_stands_in_for_it(sbml, kind, cause):
    sbml.function("f", "lambda(a, a)")
    annotation = f'<{kind} xmlns="http://sbml.org/annotations/{kind}" definition="urn:f"/>'
    sbml.model.getFunctionDefinition(0).setAnnotation(annotation)
    sbml.reaction("X")
    assert sbml.rates() == [10]
    sbml.reaction("f(X)")
    sbml.refused(f"the function f is not supported: .* {cause}")


def test_two_arguments_of_one_name(sbml):
    sbml.function("f", "lambda(a, a, a)")
    sbml.reaction("f(1, 2)")
    sbml.refused("two arguments of the same name")


def test_a_species_reference_is_no_symbol_in_level_2():
    sbml = Draft(2, 4)
    reference = fill(sbml.reaction("n").getProduct(0), Id="n")
    fill(reference.createStoichiometryMath(), "3")
    sbml.refused("unknown name 'n'")


def test_a_stoichiometry_that_is_given_twice():
    sbml = Draft(2, 4)
    fill(sbml.reaction("1").getProduct(0).createStoichiometryMath(), "3")
    with pytest.raises(ssaref.InputError, match="both as a number and as a formula"):
        ssaref.loads(sbml.text().replace('species="X"', 'species="X" stoichiometry="2"'))


def test_empty_lists_are_read(sbml):
    sbml.reaction("X")
    text = sbml.text().replace("<listOfProducts>", "<listOfReactants/><listOfProducts>")
    text = text.replace("<listOfReactions>", "<listOfRules/><listOfReactions>")
    assert ssaref.loads(text).propensities((3,)) == [3]


@pytest.mark.parametrize("package", ["layout", "render"])
def test_faults_in_a_drawing_are_of_no_account(sbml, package):
    sbml.reaction("k")
    space = f'xmlns:p="http://www.sbml.org/sbml/level3/version1/{package}/version1"'
    space += ' xmlns:layout_L2="http://projects.eml.org/bcb/sbml/level2"'
    drawing = '<p:listOfLayouts>\n<p:layout p:id="1 é"><p:nonsense/></p:layout>\n</p:listOfLayouts>'
    text = sbml.text().replace("<sbml ", f"<sbml {space} ").replace("<model>", f"<model>{drawing}")
    assert ssaref.loads(text.replace("<ci> k", "<ci> X")).propensities((3,)) == [3]
    line = 1 + text[: text.index("<kineticLaw")].count("\n")
    with pytest.raises(ssaref.InputError, match=f"line {line}: the kinetic law"):
        ssaref.loads(text)


def test_sums_within_sums_up_to_the_limit():
    math = "<apply><plus/>" * 2 + "<ci>X</ci>" + ("<ci>X</ci>" * 9999 + "</apply>") * 2
    assert ssaref.loads(with_math(math)).propensities((1,)) == [19999]
