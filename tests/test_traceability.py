"""Every requirement is implemented and tested, and the checker that says so can fail."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import ssaref
from ssaref.protocol.export import model_message
from tests.support import ROOT, command
from tests.traceability import trusted_code
from tests.traceability.citations import in_python
from tests.traceability.matrix import COMMAND, CONFIRMED, HOMES, INDEX, MATRIX, Matrix

SPEC, TEST, PROOF = "spec/a.md", "tests/test_a.py", "proofs/A.v"
CODE, COPY, JUDGE = (f"reference/ssaref/{name}.py" for name in ("core/a", "fast", "judge"))
SOUND = {
    HOMES: "| Clauses | Home |\n|---|---|\n| A, B | `core/` |\n",
    SPEC: "# A\n\n### A-1 Rule\n\nDo it\nwell.\n\n## More\n\n### A-2 Aside (note)\n\nJust so.\n",
    CODE: 'class Box:\n    def rule(self):\n        """Does it. [implements A-1]"""\n',
    COPY: "# On [0, N-1], or [text in UTF-8]. [implements A-1]\n",
    JUDGE: "# [checks A-1]\n",
    TEST: "# [A-1]\n@mark\ndef test_rule():\n    pass\n",
    PROOF: "Lemma before : True.\n(* [A-1, A-2] *)\nTheorem holds : True.\nLemma after : True.\n",
    INDEX: "",
}
DIRECT = "reference/ssaref/core/direct.py"


@pytest.fixture(scope="module")
def checkout():
    return Matrix(ROOT)


def test_every_requirement_is_cited_and_confirmed(checkout):
    assert list(checkout.problems()) == []


def test_the_generated_files_are_current(checkout):
    assert checkout.stale_files() == [], f"run `{COMMAND}`"
    is_current = trusted_code.README.read_text("utf-8") == trusted_code.current_readme()
    assert is_current, f"run `{COMMAND}`"


def test_the_trusted_files_include_all_that_a_run_loads(tmp_path):
    """An SBML model needs a reader that is imported by name."""
    model = tmp_path / "model.xml"
    model.write_text(model_message(ssaref.load("example:infection")).sbml, encoding="utf-8")
    script = (
        "import atexit, sys, ssaref.cli;"
        "files = lambda: [m.__file__ for n, m in sys.modules.items() if n.startswith('ssaref.')];"
        "atexit.register(lambda: print(*files(), sep='\\n', file=sys.stderr)); ssaref.cli.main()"
    )
    line = [sys.executable, "-c", script, "run", model, "--horizon", "1", "--seed", "1"]
    printed = subprocess.run(line, capture_output=True, text=True, check=True).stderr.splitlines()
    loaded = {Path(file) for file in printed if not file.endswith("__init__.py")}
    assert trusted_code.PACKAGE / "core" / "direct.py" in loaded
    assert loaded <= {trusted_code.PACKAGE / file for file in trusted_code.trusted_files()["run"]}


def test_the_procedure_must_be_implemented_in_its_own_file(checkout):
    """Strip each clause from direct.py, and then all of them. Other code citing them is no help."""
    source = (ROOT / DIRECT).read_text(encoding="utf-8")
    elsewhere = [cited for cited in checkout.citations if not cited.place.startswith(DIRECT)]
    cited = sorted({citation.clause for citation in in_python(source, DIRECT)})
    families = ("STEP", "STOP", "PICK", "STATUS")
    assert {clause.id for family in families for clause in ssaref.spec(family)} <= set(cited)
    before = set(checkout.problems())
    for stripped in [*([clause] for clause in cited), cited]:
        ids = "|".join(stripped)
        text = re.sub(rf"\b({ids}), |(, )?\b({ids})\b", "", source)
        matrix = Matrix(ROOT, [*elsewhere, *in_python(text, DIRECT)])
        expected = {f"{clause} is not implemented in {DIRECT}" for clause in stripped}
        assert set(matrix.problems()) - before == expected


@pytest.fixture
def edited(tmp_path):
    """Make a small sound project, and give a function that edits it and reads it again."""
    for file, text in SOUND.items():
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / file).write_text(text)
    matrix = Matrix(tmp_path)
    matrix.write()
    for clause in matrix.clauses:
        matrix.confirm(clause.id)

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
    assert (rule.implemented_by, rule.checked_by) == ([f"{CODE}::Box.rule", COPY], [JUDGE])
    assert (rule.code, rule.tests) == ([*rule.implemented_by, JUDGE], [f"{TEST}::test_rule"])
    assert rule.proofs == note.proofs == [f"{PROOF}::holds"]
    assert (note.title, note.requirement) == ("Aside", False)


@pytest.mark.parametrize(
    ("file", "old", "new", "problem"),
    [
        (CODE, "[implements A-1]", "", "A-1 is not implemented in reference/ssaref/core/"),
        (CODE, "implements", "checks", "A-1 is not implemented"),
        (CODE, '"""Does', 'return """Does', "A-1 is not implemented"),
        (HOMES, "| A, B", "| A-1 | `master/` |\n| A, B", "implemented in reference/ssaref/master/"),
        (HOMES, "A, B", "B", "A-1 has no row in the table"),
        (JUDGE, "checks ", "", "has '[A-1]'; write [implements"),
        (JUDGE, "checks", "check", "has '[check A-1]'"),
        (JUDGE, "checks", "Implements", "has '[Implements A-1]'"),
        (JUDGE, "checks A-1", "chekcs STEP-1", "has '[chekcs STEP-1]'"),
        (JUDGE, "A-1", "step1", "has '[checks step1]'"),
        (JUDGE, "A-1", "A-1; A-2", "has '[checks A-1; A-2]'"),
        (JUDGE, "]", "", "has '[checks A-1'"),
        (TEST, "[A-1]", "", "A-1 has no test"),
        (TEST, "test_rule", "helper", "A-1 has no test"),
        (CODE, "A-1", "A-1, A-9", "Box.rule cites the unknown clause A-9"),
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
    assert list(edited().problems()) == []


def test_deleting_a_fingerprint_confirms_nothing(edited):
    fingerprint = edited(SPEC, "well", "badly").confirmed["A-1"]
    edited(CONFIRMED, f'"A-1": "{fingerprint}",', "").write()
    [found] = edited().problems()
    assert "A-1 is not confirmed" in found


def test_wrapping_a_clause_or_moving_code_is_no_change(edited):
    assert edited(CODE, "class", "\n\nclass").stale_files() == []
    assert list(edited(SPEC, "it\nwell", "it well").problems()) == []


def test_a_renamed_symbol_makes_the_files_stale(edited):
    assert edited(CODE, "rule", "law").stale_files() == [MATRIX, INDEX]


def test_the_command_shows_a_clause():
    [clause] = json.loads(command("spec", "step-3", "--json").stdout)["clauses"]
    assert (clause["id"], clause["requirement"]) == ("STEP-3", True)
    assert f"{DIRECT}::take_step" in clause["implemented_by"]
    assert {*clause["code"]} == {*clause["implemented_by"], *clause["checked_by"]}
    assert clause["home"] == DIRECT
    shown = command("spec", "STEP-3").stdout
    for heading, field in (("Implemented by", "implemented_by"), ("Checked by", "checked_by")):
        assert "\n  ".join([f"{heading}:", *clause[field]]) + "\n\n" in shown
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
