from fractions import Fraction

import pytest

from ssaref.core.errors import InputError, LimitError
from ssaref.core.exact.times import NegativeLog
from ssaref.formats.tables.draw_files import read_draws

PAIRS = [(Fraction(1, 10), Fraction(1, 4)), (Fraction(5, 2), Fraction(1))]


@pytest.mark.parametrize(
    "text",
    [
        "E,U\n0.1,0.25\n2.5,1\n",
        "E,U\n1/10,0x1p-2\n0x1.4p1,1.0",
        "\ufeffe , u\r\n 1e-1 , .25\r\n\r\n+2.5 , 1\r\n,\r\n",
        "U,E\r0.25,0.1\r1,2.5\r",
        "E;U\n0,1;0,25\n2,5;1\n;\n",
        'E,U\n"0,1","0,25"\n"2,5",1\n',
        "Draws of E and U\nmade: 2\n\nE\tU\n0.1\t0.25\n2.5\t1\n",
        "# E and U\n# E,U\n1.0e-01 2.5e-01\n2.5e+00 1.0e+00\n",
        "E\t\tU\n0.1\t\t0.25\n2.5\t1\n".replace("2.5\t", "2.5\t\t"),
        '"","E","U"\n"1",0.1,0.25\n"2",2.5,1\n',
        '"E" "U"\n"1" 0.1 0.25\n"2" 2.5 1\n',
        "E,U,\n0.1,0.25,\n2.5,1\n",
        "E,U,note\n0.1,0.25\n2.5,1,the last channel\n",
        "E,U\n0.1,0.25  # a tie, just\n# more\nE,U\n2.5,1\n",
        "E,U\n#1,0.5\n0.1,0.25\n#TODO! more\n#RUN 2\n####\n2.5,1\n",
        "| E | U |\n|---|---|\n| 0.1 | 0.25 |\n| 2.5 | 1 |\n",
    ],
)
def test_every_layout_gives_the_same_exact_draws(write, text):
    """[EXACT-3]"""
    assert read_draws(write(text), "direct") == PAIRS


def test_the_header_says_what_the_first_number_is(write):
    """[RAND-2] [RAND-3] [SEQ-2]"""
    (wait, _), (no_wait, _) = read_draws(write("V,U\n0.5,0\n1,0\n"), "direct")
    assert isinstance(wait, NegativeLog)
    assert no_wait == 0
    assert read_draws(write("U2,U1\n1,0.5\n"), "sequential") == [(Fraction(1, 2), 1)]
    assert read_draws(write("E,U\n"), "direct") == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("0.5,0.5\n", "has no header line that names E or V, U"),
        ("E,W\n1,1\n", "line 1: the header has no column for U"),
        ("U1,U2\n1,1\n", "line 1: .*direct method need the columns E and U, or else V and U"),
        ("E,V,U\n1,1,1\n", "both E and V"),
        ("E,U,u\n1,1,1\n", "more than one column U"),
        ("E,U\n1,0\n\n-1,0\n", "line 4: E is -1, but must be at least 0"),
        ("V,U\n0,0\n", "line 2: V is 0"),
        ("E,U\n1,1.5\n", "line 2: U is 3/2"),
        ("E,U\n1,nan\n", "line 2: U: 'nan' is not a number"),
        ("E;U\n1,x;0\n", "line 2: E: '1,x' is not a number"),
        ("E,U\n1,0\n#DIV/0!,0.5\n", "line 3: E: '#DIV/0!' is not a number"),
        ("E U\n#N/A #N/A\n1 0\n", "line 2: "),
        ("E\tU\n1\t0\n0.5\t#NUM!\n", "line 3: "),
        ("E,U\n1,\n", "line 2: U is empty"),
        ("E,U\n1,0\n1\n", "line 3: has 1 cell, but the table has 2"),
        ("E,U\n1,5,0\n", "line 2: has 3 cells.*decimal commas"),
        ("E,U\n1,0,\n1,0,5\n", "line 3: has 3 cells.*decimal commas"),
        ("E\tU\n1,250\t0.5\n", "line 2: '1,250' is ambiguous"),
        ("E,U\n1,0\n".encode("utf-16"), "is not UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_its_place_and_cause(write, text, message):
    """[RAND-1] [RAND-3]"""
    with pytest.raises(InputError, match=f"table.csv: .*{message}"):
        read_draws(write(text), "direct")


def test_a_huge_exponent_is_refused(write):
    """[EXACT-5]"""
    with pytest.raises(LimitError, match="line 2: E: the exponent"):
        read_draws(write("E,U\n1e999999999,0\n"), "direct")
