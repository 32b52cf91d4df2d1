"""TOML models, their formulas, and the checks at each state."""

import re
from fractions import Fraction as F
from math import comb

import pytest
from hypothesis import given
from hypothesis import strategies as st

import ssaref
from ssaref.core.model.expressions import Count, evaluator
from ssaref.formats.models import loading
from ssaref.formats.models.formula_parser import parse_formula
from ssaref.formats.models.toml_writer import formula_text, toml_text
from tests.engine.oracle import quick
from tests.support import build, model_text

NAMES = {"X": Count(0), "Y": Count(1)}
ONE = "[species]\nX = 1\n"
CHANNEL = ONE + "[[channels]]\n"


def value(text, state=(3, 2)):
    return evaluator(parse_formula(text, NAMES))(state)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("X/2", F(3, 2)),
        ("0.1*X*X", F(9, 10)),
        ("Y - X - 1 + 5", 3),
        ("X/Y*X/4/Y", F(9, 16)),
        ("X/(Y*X/4)", 2),
        ("-X^2", -9),
        ("Y^X^Y", 512),
        ("Y**-X * 1e1", F(5, 4)),
        ("X*10^30*X", 9 * 10**30),
        ("pow(X, 2) + MIN(X, Y, 7) + max(X, Y) + abs(Y - X)", 15),
        ("floor(-X/Y) + 10*ceil(X/Y) + factorial(X)", 24),
        ("quotient(-7, Y) + 10*remainder(-7, Y)", -13),
        ("sqrt(X*X/4) + log2(Y^X) + log10(100) + log_base(9, X) + exp(0) + ln(1)", F(19, 2)),
        ("(X > Y) + 2*(X <= Y) + 4*(X == 3) + 8*(X != 3) + 16*(X >= 3) + 32*(X < 3)", 21),
        ("and(X, Y) + 2*or(0, 0) + 4*not(0) + 8*xor(X, Y)", 5),
        ("piecewise(1/0, X < 3, 5, X == 3, 1/0)", 5),
        ("or(X, 1/0)", 1),
    ],
)
def test_formulas_are_literal(text, expected):
    """[IN-8]"""
    assert value(text) == expected
    assert value(formula_text(parse_formula(text, NAMES), "XY")) == expected


texts = st.recursive(
    st.sampled_from(["X", "Y", "2", "3", "0"]),
    lambda part: st.one_of(
        st.builds("{} {} {}".format, part, st.sampled_from("+-*/"), part),
        st.builds("({})".format, part),
        st.builds("-{}".format, part),
        st.builds("({})**2".format, part),
    ),
)


@quick
@given(texts, st.tuples(st.integers(-3, 3), st.integers(-3, 3)))
def test_formulas_agree_with_python(text, state):
    """[IN-8]"""
    try:
        expected = eval(
            re.sub(r"\d", r"F(\g<0>)", text), {"F": F, "X": F(state[0]), "Y": F(state[1])}
        )
    except ZeroDivisionError:
        with pytest.raises(ArithmeticError):
            value(text, state)
    else:
        assert value(text, state) == expected
        assert value(formula_text(parse_formula(text, NAMES), "XY"), state) == expected


@pytest.mark.parametrize(
    "text", ["X / Y * X", "X * (Y * X)", "X - Y + X", "X + (Y - X)", "X / Y / X", "X - (Y + X)"]
)
def test_the_order_of_operations_is_kept(text):
    assert formula_text(parse_formula(text, NAMES), "XY") == text


def test_long_and_deep_formulas_within_the_limits():
    assert value("X" + " - Y + X" * 5000) == 5003
    assert value("abs(" * 99 + "X" + ")" * 99) == 3


@pytest.mark.parametrize("name", ["lambda", "in", "I", "E", "t", "time", "exp", "inf", "_", "α"])
def test_any_identifier_names_a_species(name):
    model = build({f'"{name}"': 4}, (f"2{name} ->", f"{name} * exp(0)"))
    assert (model.propensities((4,)), model.jump((4,), 1)) == ([4], (2,))


def test_mass_action():
    """[IN-9]"""
    reactions = ["-> X", "X -> Y", "2 X ->", "X + X + 3 Y -> X", "9 X ->"]
    model = build({"X": 5, "Y": 7}, *((reaction, F(1, 10)) for reaction in reactions))
    assert model.propensities((5, 7)) == [F(ways, 10) for ways in (1, 5, 10, 10 * comb(7, 3), 0)]


def test_decimals_and_parameters_in_any_order():
    """[EXACT-3]"""
    chain = "".join(f'p{k} = "p{k + 1} + 1"\n' for k in range(2000))
    model = ssaref.loads(
        '[parameters]\nk = "2 * half"\nhalf = 0.1000000000000000000000001\nmax = "max(1, 2)"\n'
        f'{chain}p2000 = 0\n[species]\nX = "p0"\n[[channels]]\nreaction = "-> X"\nconstant = "k"'
    )
    assert (model.initial, model.propensities((0,))) == ((2000,), [F(1, 5) + F(2, 10**25)])


def test_counts_are_integers_of_any_size():
    """[IN-10]"""
    model = build({"X": 2**63 - 1, "Y": '"10^400"'}, ("Y -> X", "1"))
    assert ssaref.simulate(model, 99, seed=1, budget=2).final_state == (2**63 + 1, 10**400 - 2)


def test_bounds_make_the_state_set():
    """[IN-1]"""
    walk = build({"X": 0}, ("X ->", "1"), bounds={"X": "[-inf, inf]"})
    assert ssaref.simulate(walk, 99, seed=1, budget=3).final_state == (-3,)
    box = build({"X": -2}, ("-> X", "2 - X"), bounds={"X": [-2, 2]})
    assert ssaref.simulate(box, 99, seed=1).final_state == (2,)


@pytest.mark.parametrize(
    ("reaction", "rate", "problem"),
    [
        ("-> X", "1/2 - X", "has the negative propensity -1/2"),
        ("-> X", "1 - X - X*1e-9", "has the negative propensity -1/1000000000"),
        ("-> X", "1/(1 - X)", "has an undefined propensity: division by zero"),
        ("-> X", "0 * (1 - X)^-1", "has an undefined propensity: 0 to a negative power"),
        ("-> X", "sqrt(-X)", "has an undefined propensity: a fractional power"),
        ("-> X", "ln(1 - X)", "has an undefined propensity: the logarithm"),
        ("-> X", "piecewise(1, X == 0)", "has an undefined propensity: no piece"),
        ("2 X ->", "X", "has the positive propensity 1 but would take X to -1, outside its bounds"),
        ("-> 5 X", "1", "has the positive propensity 1 but would take X to 6, outside its bounds"),
    ],
)
def test_an_ill_posed_state_is_named(reaction, rate, problem):
    """The faulty channel is never picked. [IN-3] [IN-4]"""
    model = build({"X": 0}, ("-> X", 1), (reaction, rate), bounds={"X": [0, 5]})
    assert ssaref.simulate(model, 1, draws=[(9, 0)]).status == "horizon"
    with pytest.raises(
        ssaref.IllPosedError, match=rf"channel 2 {problem}.*; the state is \(X=1\); .* convert`$"
    ):
        ssaref.simulate(model, 1, draws=[(0, 0)] * 3)


@pytest.mark.parametrize(
    ("rate", "text", "counts"),
    [
        ("X3 - X700", "-697", "X3=3, X40=40, X700=700, 997"),
        ("-exp(1)", "about -2.7182818284590452", "X40=40, 999"),
        ("-X999 / 10^12", "-9.99e-10", "X40=40, X999=999, 998"),
        (
            "-" + "-".join(f"X{k}" for k in range(1000)),
            "-499500",
            "X0=0, X1=1, X2=2, X3=3, X4=4, X5=5, X6=6, X7=7, 992",
        ),
    ],
    ids=range(4),
)
def test_a_message_about_a_large_model_is_short(rate, text, counts):
    """[IN-3]"""
    model = build({f"X{k}": k for k in range(1000)}, ("X40 ->", rate))
    with pytest.raises(ssaref.IllPosedError) as raised:
        model.propensities(model.initial)
    assert str(raised.value).partition(": ")[2] == (
        f"channel 1 has the negative propensity {text}; the state is ({counts} other species)"
        "; if the model was written for ODEs, use `ssaref convert`"
    )


def test_a_path_of_a_large_model_prints_briefly():
    path = ssaref.simulate(build({f"X{k}": k for k in range(1000)}), 1, seed=1)
    assert repr(path).endswith("X6=6, X7=7, 992 other species) at 1>")


def test_ways_are_undefined_at_a_negative_count():
    """[IN-9]"""
    with pytest.raises(ssaref.IllPosedError, match="negative count"):
        build({"X": -1}, ("X ->", 1), bounds={"X": [-5, 5]}).propensities((-1,))


@pytest.mark.parametrize(("count", "bounds"), [(-1, {}), (5, {"X": [0, 4]}), (1, {"X": [2, 0]})])
def test_the_initial_state_is_in_the_state_set(count, bounds):
    """[IN-5]"""
    with pytest.raises(ssaref.InputError, match=f"X, {count}, is outside its bounds"):
        build({"X": count}, bounds=bounds)


def law(text):
    return model_text({"X": 1}, ("-> X", text))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("[species]", "has no species"),
        ("[species]\nX =\xa01", "(at line 2, column 4): 'X =\\xa01'"),
        ("[species\n", "is not valid TOML"),
        ("[specie]\n", "unknown section 'specie'; did you mean 'species'"),
        ("version = 2\n" + ONE, "its version is not 1"),
        ("species = 3", "must be a table"),
        ("[species]\nX = 1.5", "fractional counts"),
        (ONE + "[bounds]\nX = [0, 1.5]", "bounds of X: is 1.5; fractional counts"),
        ("[species]\nX = true", "must be a number"),
        ("[species]\nX = nan", "must be finite"),
        ('[species]\nX = "X"', "must be a constant"),
        ('[species]\n"a b" = 1', "is not a name"),
        (ONE + "[parameters]\nX = 1", "both a species and a parameter"),
        (ONE + '[parameters]\na = "b"\nb = "a"', "cycle: a -> b -> a"),
        (ONE + '[parameters]\na = "1/0"', "parameter a: is undefined"),
        (ONE + '[parameters]\na = "X"', "parameter a: must be a constant"),
        (ONE + "[bounds]\nx = [0, 1]", "did you mean 'X'"),
        (ONE + "[bounds]\nX = 5", "must be a pair"),
        (ONE + "[channels]\n", "double brackets"),
        (CHANNEL + "constant = 1", "channel 1: needs a reaction"),
        (CHANNEL + 'reaction = "X ->"', "either a propensity or a constant"),
        (CHANNEL + 'reaction = "X ->"\nconstant = 1\npropensity = 1', "and not both"),
        (CHANNEL + 'reaction = "X ->"\nrate = 1', "unknown key 'rate'"),
        (CHANNEL + 'reaction = "X ->"\nconstant = -1', "is negative"),
        (model_text({"X": 1}, ("X <-> 2 X", 1)), "two channels"),
        (model_text({"X": 1}, ("X", 1)), "exactly one ->"),
        (model_text({"X": 1}, ("Z ->", 1)), "unknown species 'Z'"),
        (model_text({"X": 1}, ("0.5 X ->", 1)), "fractional counts"),
        (law("k * X"), "channel 1: propensity: unknown name 'k'"),
        (law("time * X"), "time-dependent"),
        (law("2 X"), "expected an operator at character 3"),
        (law("(X"), "ends where"),
        (law("log(X)"), "ambiguous"),
        (law("pow(X)"), "takes 2"),
        (law("__import__('os')"), "unknown function"),
        (law("X.real"), "expected an operator"),
        (law("2X"), "a product needs a *"),
        (law("X(X - 1)"), "a product needs a *"),
        (law("0,5 * X"), "a decimal has a point"),
        (law("X²"), "write a power with ^"),
        (law("1 < X < 5"), "join tests like and("),
        (law("X if X else 1"), "write piecewise("),
        (law("erf(X)"), "unknown function 'erf'; the choices are abs,"),
        (CHANNEL + "rate = 1", "the choices are name, reaction, propensity, constant"),
        (CHANNEL + "constant = 1/5", "in straight quotes"),
        (CHANNEL + "reaction = “X ->”\n", "in straight quotes"),
        ("[species]\nX =\xa01", "invisible characters"),
        ("[species]\nμ = 1", "outside A to Z in quotes"),
        (CHANNEL + 'reaction = "X ->"\nconstant = "X"', "give the whole rate as a propensity"),
        (model_text({"X": 1}, ("X -> null", 1)), "leave the side empty"),
    ],
)
def test_bad_models_are_refused_with_the_cause(text, cause):
    with pytest.raises(ssaref.InputError, match=f"^m.toml: .*{re.escape(cause)}"):
        ssaref.loads(text, "m.toml")


def test_typeset_signs_mean_the_plain_ones():
    model = build({"X": 5}, ("X −> ∅", "3 × X · (X − 1) ÷ 2 – 1"))
    assert model.propensities((5,)) == [29]


PAST_A_LIMIT = {
    "tower": law("9^9^9^9"),
    "tower at a state": law("9^9^9^X"),
    "fractional tower": law("2^(9^9 + 0.5)"),
    "exp": law("exp(1e30 * X)"),
    "factorial": law("factorial(1e9 * X)"),
    "product": law("*".join(["(X + 1e9999)"] * 1000)),
    "exponent": law("1e999999999"),
    "float exponent": "[species]\nX = 1e999999999",
    "long integer": "[species]\nX = " + "9" * 10**6,
    "brackets": law("(" * 10**4 + "X" + ")" * 10**4),
    "signs": law("-" * 10**4 + "X"),
    "divisions": law("X" + "/X" * 200),
    "terms": law("X" + "+X" * 100_000),
    "arrays": "species = " + "[" * 10**4,
    "ways": model_text({"X": 10**9}, ("500000000 X ->", 1)),
    "squaring": ONE
    + "[parameters]\np0 = 3\n"
    + "".join(f'p{k + 1} = "p{k} * p{k}"\n' for k in range(99)),
}


@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_limits_are_named(case):
    """[EXACT-5]"""
    with pytest.raises(ssaref.LimitError, match="limit"):
        ssaref.trace(ssaref.loads(PAST_A_LIMIT[case]), 1, seed=1)


def test_files(tmp_path, monkeypatch):
    file = tmp_path / "m.toml"
    with pytest.raises(ssaref.InputError, match=r"m\.toml: cannot be read"):
        ssaref.load(file)
    file.write_bytes(b"\xef\xbb\xbf[Species]\r\nX = 1\r\n")
    assert ssaref.load(file).initial == (1,)
    file.write_text(ONE, encoding="utf-16")
    with pytest.raises(ssaref.InputError, match="save it as UTF-8"):
        ssaref.load(file)
    monkeypatch.setattr(loading, "MAX_MODEL_MEGABYTES", 1)
    file.write_text(ONE + " " * 10**6)
    with pytest.raises(ssaref.LimitError, match="limit of 1 MB"):
        ssaref.load(file)


@pytest.mark.parametrize("name", loading.example_names())
def test_each_example_runs_and_can_be_written_out(name):
    model = ssaref.load(f"example:{name}")
    again = ssaref.loads(toml_text(model))
    assert (again.species, again.channels) == (model.species, model.channels)
    assert ssaref.simulate(model, 100, seed=1, budget=50).events
