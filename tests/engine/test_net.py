"""Reading BioNetGen's .net files, against closed forms and BioNetGen's own programs."""

import shutil
from fractions import Fraction
from math import sqrt

import pytest

import ssaref
from ssaref.adapters.bionetgen_programs import bionetgen_file, called, taken_counts
from ssaref.formats.models.net_writer import net_text
from ssaref.formats.models.sbml_writer import sbml_text
from ssaref.formats.models.toml_writer import toml_text
from tests.adapters.talking import adapter
from tests.support import build, outside, require


def network(*reactions, species=("A() 5", "B() 3", "C() 0"), **blocks):
    """A .net text, in which k is 2, K is 3, and the group G is A + 2 B."""
    blocks = {
        "parameters": ["k 2", "K 3", *blocks.get("parameters", [])],
        "functions": blocks.get("functions", []),
        "species": species,
        "reactions": reactions,
        "groups": ["G 1,2*2", *blocks.get("groups", [])],
    }
    lines = []
    for title, rows in blocks.items():
        numbered = [f"{number} {row}" for number, row in enumerate(rows, start=1)]
        lines += [f"begin {title}", *numbered, f"end {title}"]
    return "\n".join([*lines, ""])


def rates(text, **options):
    model = ssaref.loads(text, **options)
    return model.propensities(model.initial)


# Each reaction gives back its reactants, so that its rate is constant. A = 5, B = 3 and G = 11.
LAWS = {
    ("0", "k"): 2,
    ("1,2", "k"): 30,
    ("1,1", "0.5*k"): 20,
    ("1,1,1,2,2", "0.01*k"): Fraction(36, 5),
    ("1", "Ele k"): 10,
    ("1,1", "0.5*f"): 55,
    ("0", "f"): Fraction(11, 2),
    ("1", "Sat k"): 2,
    ("1,2", "3*Sat k K"): Fraction(45, 4),
    ("1,1", "Sat k K k"): Fraction(5, 7),
    ("2,1", "Hill k K k"): 5,
    ("1,1", "Hill k K k"): Fraction(100, 17),
    ("1,2", "MM k K"): 11 - sqrt(61),  # Twice the smaller root of (5 − C)(3 − C) = 3C.
    ("1,2,2", "MM k K"): 14 - sqrt(76),
}


def law_network():
    reactions = [f"{side} {side},{n} {rate}" for n, (side, rate) in enumerate(LAWS, start=3)]
    species = ["A() 5", "B() 3", *(f"P{n}() 0" for n in range(len(LAWS)))]
    return network(*reactions, species=species, functions=["f() G/k"])


def test_each_law_has_its_closed_form():
    """[IN-8] [IN-9]"""
    assert rates(law_network()) == pytest.approx(list(LAWS.values()), rel=1e-14)


def test_run_network_fires_each_law_at_that_rate(tmp_path):
    """[IN-8] [IN-9]"""
    adapter("bionetgen")
    (tmp_path / "m.net").write_text(law_network())
    words = "-o", "m", "-p", "ssa", "-h", 1, "-g", "m.net", "m.net", 10_000, 1
    called(bionetgen_file("bin/run_network"), *words, folder=tmp_path, answers="continue\n" * 20)
    seen = taken_counts(tmp_path / "m.cdat")[-1][2:]
    for count, rate in zip(seen, rates(law_network()), strict=True):
        assert abs(count - 10_000 * rate) < 5 * sqrt(10_000 * rate)


FORMULAS = {
    "10-k^2": 6,
    "10+-k^2": 6,
    "k^K^2": 512,
    "2^-k^2": Fraction(1, 16),
    "K/k/2": Fraction(3, 4),
    "K>k>k": 0,
    "k==2<3": 1,
    "1||0&&0": 1,
    "(k<K)&&(G>1)": 1,
    "if(G,1,1/0)": 1,
    "if(k>=K,1,2)": 2,
    "rint(2.5)-rint(-2.5)": 5,
    "sum(1,2,3)+avg(1,2)": Fraction(15, 2),
    "min(3)+max(1,G(),2)": 14,
    "log10(100)+log2(8)+ln(1)+sqrt(abs(-9))+exp(0)": 9,
    "rint(100*_pi)+rint(100*_e())": 586,
}


def test_formulas_have_the_values_that_run_network_gives(tmp_path):
    """[IN-8]"""
    functions = [f"f{n}() {formula}" for n, formula in enumerate(FORMULAS)]
    text = network(*(f"0 3 f{n}" for n in range(len(FORMULAS))), functions=functions)
    assert rates(text) == list(FORMULAS.values())
    adapter("bionetgen")
    (tmp_path / "m.net").write_text(text)
    words = "-o", "m", "-p", "ssa", "--fdat", 1, "-g", "m.net", "m.net", 1e-9, 1
    called(bionetgen_file("bin/run_network"), *words, folder=tmp_path, answers="continue\n")
    assert taken_counts(tmp_path / "m.gdat")[0][1:] == list(FORMULAS.values())


def test_signs_that_only_the_generator_knows():
    assert rates(network("0 3 (!(k~=2))+k**K")) == [9]


def test_repeats_need_not_be_next_to_each_other():
    """[IN-9]"""
    assert rates(network("1,2,1 3 k", "1,2,1 3 f", functions=["f() k*G/11"])) == [120, 120]


def test_a_fixed_species_is_read_and_never_changed():
    model = ssaref.loads(network("1,1,2 1,3 k", "2 1 k", species=["@c::$A() 5", "B() 3", "C()"]))
    assert model.propensities((5, 3, 0)) == [120, 6]
    assert [model.jump((5, 3, 0), number) for number in (1, 2)] == [(5, 2, 1), (5, 2, 0)]


def test_groups_are_variables():
    model = ssaref.loads(network(groups=["empty", "H 0.5*1, 2 ,2*1", "named B()"]))
    assert [name for name, _ in model.variables] == ["G", "empty", "H", "named"]
    assert model.variable_values(model.initial) == [11, 0, Fraction(31, 2), 3]


def test_species_give_way_to_the_names_of_the_file():
    assert ssaref.loads(network()).names == ("S1", "S2", "S3")
    model = ssaref.loads(network(groups=["S2 1"]))
    assert model.names == ("S_1", "S_2", "S_3")
    assert [species.label for species in model.species] == ["A()", "B()", "C()"]


def test_a_rate_may_switch_at_a_time():
    model = ssaref.loads(network("0 3 f", functions=["f() if(time()>5,100,0)", "unused() time()"]))
    path = ssaref.simulate(model, 6, seed=1)
    assert 5 < path.events[0].time < 5.2
    assert 50 < len(path.events) < 150


def test_a_file_as_people_type_it():
    typed = (
        '# A comment\r\nA title\r\nsubstanceUnits("Number")\r\nBEGIN parameters # one\r\n'
        "K = k + \\\r\n 1\r\n\r\n\tk\t2\r\nend  parameters\r\nbegin molecule_types\r\n1 A()\r\n"
        "end molecule types\r\nbegin groups\r\nG 1 2*2\r\nend groups\r\nbegin seed species\r\n"
        "A() k + K\r\nB() K\r\nC()\r\nend seed species\r\nbegin reactions\r\n"
        "1 A(),2 C() 2 * K #_R1\r\nend reactions"
    )
    assert ssaref.loads(typed) == ssaref.loads(network("1,2 3 2*K"))


def test_a_reaction_keeps_its_number_as_a_name_if_others_were_deleted():
    text = network("1 2 k", "2 1 k", "1 3 k").replace("2 2 1 k\n", "")
    assert [channel.name for channel in ssaref.loads(text).channels] == ["", "R3"]


def test_toml_may_speak_of_a_network():
    text = 'description = """\nbegin species\n"""\n[species]\nX = 1\n'
    assert ssaref.loads(text).names == ("X",)


REFUSED = [
    (network("1 4 k"), "line 13: there is no species '4'"),
    (network("1 2"), "line 13: '1 1 2' is not a reaction"),
    (network("1 2 kk"), "line 13: unknown name 'kk'"),
    (network("1 2 -1*k"), "line 13: the rate constant -1*k is negative"),
    (network("1 2 MM k K"), "line 13: MM takes"),
    (network("1 2 Hill k K"), "line 13: Hill takes"),
    (network("1 2 Sat k K K"), "line 13: Sat takes"),
    (network("1 2 Arrhenius(k,K)"), "line 13: unknown function 'Arrhenius'"),
    (network("1 2 f", functions=["f() mratio(1,2,3)"]), "line 6: the function f: unknown function"),
    (network("1 2 f", functions=["f() TFUN(G,'a.dat')"]), "unknown function 'TFUN'"),
    (network("1 2 f", functions=["f(x) G(x)"]), "line 6: f has arguments"),
    (network("1 2 f", functions=["f() G(k)"]), "G takes no arguments"),
    (network("1 2 f", functions=["f() if(G/20,1,2)"]), "a condition must be a test"),
    (network("1 2 f", functions=["f() 0.5&&1"]), "a condition must be a test"),
    (network("1 2 f", functions=["f() g()", "g() f()"]), "definitions form a cycle"),
    (network("1 2 f", functions=["f() time()"]), "not piecewise constant in the time"),
    (network("1 2 p", parameters=["p G"]), "line 4: the parameter p: must be a constant"),
    (network(parameters=["k 1"]), "line 4: k is also defined on line 2"),
    (network(parameters=["p"]), "line 4: '3 p' is not a parameter's name, followed by its value"),
    (network(species=["A() 2.5", "B() 1"]), "line 8: the initial amount of S1: is 2.5"),
    (network(species=["A() 1", "A() 1"]), "line 9: the species A() is listed twice"),
    (network(species=[]), "has no species"),
    (network().replace("end groups", ""), "ends inside the block 'groups'"),
    (network().replace("end species", ""), "line 12: expected 'end species'"),
    (network().replace("reactions", "reactons"), "line 12: unknown block 'reactons'; did you"),
    (network().replace("reactions", "reaction rules"), "generate_network"),
    (network() + "begin groups\nend groups", "line 17: the block 'groups' is given twice"),
    (network() + "1 1 2 k", "line 17: '1 1 2 k' is outside every block"),
    (network() + 'setConcentration("A()",1)', "is outside every block"),
]


@pytest.mark.parametrize(("text", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_refusals_name_the_line_and_the_cause(text, message):
    with pytest.raises(ssaref.InputError) as caught:
        ssaref.loads(text)
    assert message in str(caught.value)


def test_set_changes_parameters_and_counts():
    text = network("1,2 3 p", parameters=["p k*K"], species=["A() k", "B(x~0) 3", "C() 0"])
    assert rates(text, set={"k": 4}) == [12 * 4 * 3]
    assert rates(text, set={"p": "0.5", "S1": 10, "B(x~0)": 7}) == [35]
    for changes, message in (
        ({"G": 1}, "unknown parameter or species 'G'"),
        ({"S2": 1, "B(x~0)": 1}, "is set twice"),
        ({"S1": 0.5}, "is 0.5"),
    ):
        with pytest.raises(ssaref.InputError, match=message):
            ssaref.loads(text, set=changes)


RULES = """begin parameters
k 3
side 2
volume side^3
end parameters
begin compartments
cell 3 volume
end compartments
begin seed species
A(b)@cell 10
$E()@cell 4
end seed species
begin observables
Molecules all A()
end observables
begin reaction rules
A(b) + A(b) -> A(b!1).A(b!1) k
E() -> A(b) k
end reaction rules
generate_network()
"""


def test_a_network_that_bionetgen_generates_with_compartments(tmp_path):
    """[IN-9]"""
    adapter("bionetgen")
    require(shutil.which("perl"), "needs Perl")
    (tmp_path / "m.bngl").write_text(RULES)
    called("perl", bionetgen_file("BNG2.pl"), "m.bngl", folder=tmp_path)
    model = ssaref.load(tmp_path / "m.net")
    assert model.propensities(model.initial) == [Fraction(3, 8) * 45, 12]
    assert model.jump(model.initial, 2) == (11, 4, 0)
    assert model.variable_values((8, 4, 1)) == [10]
    with pytest.raises(ssaref.InputError, match="cannot set side: it is part of a compartment"):
        ssaref.load(tmp_path / "m.net", set={"side": 3})
    with pytest.raises(ssaref.InputError, match="generate_network"):
        ssaref.load(tmp_path / "m.bngl")


def test_a_written_network_reads_back_with_the_same_rates():
    """[IN-8] [IN-9]"""
    channels = ("2 A + B -> A", "0.3 * A * (A - 1) * B / (2 + B)"), ("3 A ->", 6), ("-> B", "A^2")
    model = build({"A": 5, "B": 4}, *channels)
    again = ssaref.loads(net_text(model))
    for state in ((5, 4), (1, 0), (2, 7)):
        assert again.propensities(state) == model.propensities(state)


def test_a_published_network_agrees_with_its_sbml_and_survives_writing():
    folder = outside("networks")
    model = ssaref.load(folder / "multistate.net")
    state = tuple(range(3, 12))
    texts = (folder / "multistate.xml").read_text(), toml_text(model), sbml_text(model, model.names)
    for other in map(ssaref.loads, texts):
        assert (other.names, other.initial) == (model.names, model.initial)
        assert other.propensities(state) == model.propensities(state)
        assert [c.change for c in other.channels] == [c.change for c in model.channels]


@pytest.mark.thorough
@pytest.mark.parametrize("groups", [["H 2"], ["S1 2"]])
@pytest.mark.parametrize("ending", ["cdat", "gdat"])
def test_the_tables_of_run_network_can_be_audited(tmp_path, ending, groups):
    adapter("bionetgen")
    text = network(
        "1,1 2 0.1*k", "2 1,1 k", "0 1 K", "1 0 k", species=["A() 5", "B() 3"], groups=groups
    )
    (tmp_path / "m.net").write_text(text)
    words = "-o", "m", "-p", "ssa", "-h", 1, "-g", "m.net", "m.net", 0.1, 5000
    called(bionetgen_file("bin/run_network"), *words, folder=tmp_path, answers="continue\n" * 2)
    table = tmp_path / f"m.{ending}"
    assert ssaref.audit(ssaref.loads(text), samples=table).verdict == "conforms"
    assert ssaref.audit(ssaref.loads(text, set={"k": 3}), samples=table).verdict == "fails"
