"""Every requirement has code and a test, and the checker that says so can fail."""

import json

import pytest

import ssaref
from tests.support import ROOT, command
from tests.traceability.matrix import COMMAND, CONFIRMED, INDEX, MATRIX, Matrix

SPEC, CODE, TEST, PROOF = "spec/a.md", "reference/a.py", "tests/test_a.py", "proofs/A.v"
SOUND = {
    SPEC: "# A\n\n### A-1 Rule\n\nDo it\nwell.\n\n## More\n\n### A-2 Aside (note)\n\nJust so.\n",
    CODE: 'class Box:\n    def rule(self):\n        """Does it. [A-1]"""\n',
    TEST: "# [A-1]\n@mark\ndef test_rule():\n    pass\n",
    PROOF: "Lemma before : True.\n(* [A-1, A-2] *)\nTheorem holds : True.\nLemma after : True.\n",
    INDEX: "",
}


@pytest.fixture(scope="module")
def checkout():
    return Matrix(ROOT)


def test_every_requirement_is_cited_and_confirmed(checkout):
    assert list(checkout.problems()) == []


def test_the_generated_files_are_current(checkout):
    assert checkout.stale_files() == [], f"run `{COMMAND}`"


@pytest.fixture
def edited(tmp_path):
    """Make a small sound project, and give a function that edits it and reads it again."""
    for file, text in SOUND.items():
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / file).write_text(text)
    Matrix(tmp_path).write()

    def edit(file=SPEC, old="", new=""):
        text = (tmp_path / file).read_text()
        assert old in text
        (tmp_path / file).write_text(text.replace(old, new))
        return Matrix(tmp_path)

    return edit


def test_a_sound_project(edited):
    matrix = edited()
    assert list(matrix.problems()) == matrix.stale_files() == []
    rule, note = matrix.clauses
    assert (rule.title, rule.text, rule.requirement) == ("Rule", "Do it\nwell.", True)
    assert (rule.code, rule.tests) == ([f"{CODE}::Box.rule"], [f"{TEST}::test_rule"])
    assert rule.proofs == note.proofs == [f"{PROOF}::holds"]
    assert (note.title, note.requirement) == ("Aside", False)


@pytest.mark.parametrize(
    ("file", "old", "new", "problem"),
    [
        (CODE, "[A-1]", "", "A-1 has no code"),
        (CODE, '"""Does it. [A-1]"""', 'return "[A-1]"', "A-1 has no code"),
        (TEST, "[A-1]", "", "A-1 has no test"),
        (TEST, "test_rule", "helper", "A-1 has no test"),
        (CODE, "[A-1]", "[A-1] [A-9]", "Box.rule cites the unknown clause A-9"),
        (CODE, "class", 'CLAUSE = "A-9"\nclass', "cites the unknown clause A-9"),
        (TEST, "pass", "pass  # [B-1]", "cites the unknown clause B-1"),
        (PROOF, "A-2", "A-3", "holds cites the unknown clause A-3"),
        (SPEC, "well", "badly", "A-1 has been reworded"),
        (SPEC, "Rule", "Rule (note)", "A-1 has been reworded"),
        (SPEC, "## More", "### A-2 Aside (note)\nJust so.", "A-2 is defined twice"),
        (SPEC, "## More", "### A3 Typo", "is not a heading"),
        (CONFIRMED, "{", '{"A-7": "0",', "A-7 has gone"),
    ],
)
def test_each_fault_is_found(edited, file, old, new, problem):
    [found] = edited(file, old, new).problems()
    assert problem in found


def test_only_a_confirmation_accepts_new_words(edited):
    edited(SPEC, "well", "badly").write()
    matrix = edited()
    assert len(list(matrix.problems())) == 1
    matrix.confirm("A-1")
    matrix.write()
    assert list(edited().problems()) == []


def test_wrapping_a_clause_or_moving_code_is_no_change(edited):
    assert edited(CODE, "class", "\n\nclass").stale_files() == []
    assert list(edited(SPEC, "it\nwell", "it well").problems()) == []


def test_a_renamed_symbol_makes_the_files_stale(edited):
    assert edited(CODE, "rule", "law").stale_files() == [MATRIX, INDEX]


def test_the_command_shows_a_clause():
    [clause] = json.loads(command("spec", "step-3", "--json").stdout)["clauses"]
    assert (clause["id"], clause["requirement"]) == ("STEP-3", True)
    assert "reference/ssaref/core/direct.py::take_step" in clause["code"]
    shown = command("spec", "STEP-3").stdout
    assert all(part in shown for part in (clause["text"], *clause["tests"], *clause["proofs"]))


def test_the_command_lists_clauses_and_refuses_others():
    listed = [line.split()[0] for line in command("spec").stdout.splitlines()[1:]]
    assert listed == [clause.id for clause in ssaref.spec()]
    assert [clause.id for clause in ssaref.spec("STOP")] == ["STOP-1", "STOP-2"]
    refusal = command("spec", "STEP-99")
    assert (refusal.returncode, refusal.stdout) == (2, "")
    assert "unknown clause 'STEP-99'" in refusal.stderr
    assert ssaref.spec("step3") == ssaref.spec("Step 3") == ssaref.spec("STEP-3")
    assert "see STOP-2 (The tie at T)" in command("spec", "tie").stderr
