"""proofs/check passes sound proofs and fails each way of faking one."""

import re
import shutil
import subprocess

import pytest

from tests.proofs.coq import PROOFS, require_coq

SOUND = "Theorem sound : 1 + 1 = 2. Proof. reflexivity. Qed."
ADMITTED = "Theorem gap : False. Proof. Admitted."
CLASSICAL = "Require Import Classical. "
MIDDLE = "forall P : Prop, P \\/ ~ P"

# A source, and what the check must say about it.
FAKES = {
    "a wrong proof": ("Theorem wrong : 1 = 2. Proof. reflexivity. Qed.", "does not compile"),
    "an admitted theorem": (ADMITTED, "Ssaref.Fake.gap"),
    "an admitted step": ("Lemma gap : False. Proof. admit. Admitted.", "Ssaref.Fake.gap"),
    "an unused axiom": ("Axiom cheat : False.", "Ssaref.Fake.cheat"),
    "a hypothesis outside a section": ("Hypothesis cheat : False.", "Ssaref.Fake.cheat"),
    "an axiom named like an allowed one": (
        "Module boolp. Axiom propositional_extensionality : False. End boolp.",
        "Ssaref.Fake.boolp.propositional_extensionality",
    ),
    "an admission in a sealed module": (
        f"Module Type Empty. End Empty. Module Sealed : Empty. {ADMITTED} End Sealed.",
        "Ssaref.Fake.Sealed.gap",
    ),
    "an admission in a functor": (
        f"Module Type Empty. End Empty. Module Functor (E : Empty). {ADMITTED} End Functor.",
        "Ssaref.Fake.Functor.gap",
    ),
    "an axiom in a functor": (
        "Module Type Empty. End Empty. Module Functor (E : Empty). Axiom no : False. End Functor.",
        "Ssaref.Fake.Functor.no",
    ),
    "an aborted theorem": ("Theorem dropped : False. Proof. Abort.", "Ssaref.Fake.dropped"),
    "a library's axiom": (
        f"{CLASSICAL} Theorem middle : {MIDDLE}. Proof. exact classic. Qed.",
        "Classical_Prop.classic",
    ),
    "a library's axiom in a local fact of a module": (
        f"{CLASSICAL} Module M. #[local] Fact\n  middle : {MIDDLE}. exact classic. Qed. End M.",
        "Classical_Prop.classic",
    ),
    "endless recursion": (
        "Unset Guard Checking. Fixpoint loop (n : nat) : False := loop n.",
        "Ssaref.Fake.loop",
    ),
    "a type that contains itself": (
        "Unset Universe Checking. Definition universe := Type : Set.",
        "Ssaref.Fake.universe",
    ),
    "a negative inductive type": (
        "Unset Positivity Checking. Inductive liar := Lie : (liar -> False) -> liar.",
        "Ssaref.Fake.liar",
    ),
}


@pytest.fixture(scope="module")
def _coq():
    require_coq()


@pytest.fixture
def folder(_coq, tmp_path):
    (tmp_path / "Sound.v").write_text(SOUND)
    return tmp_path


def check(folder, **options):
    return subprocess.run([PROOFS / "check", folder], capture_output=True, text=True, **options)


def assert_fails(result, cause):
    assert result.returncode == 1
    assert cause in result.stderr


def test_sound_proofs_pass_and_leave_nothing_behind(folder):
    (folder / "Another.v").write_text("Require Ssaref.Sound. Definition again := Sound.sound.")
    result = check(folder)
    assert result.returncode == 0, result.stderr
    assert "Checked 2 proofs and definitions in 2 files" in result.stdout
    assert sorted(path.name for path in folder.iterdir()) == ["Another.v", "Sound.v"]


@pytest.mark.parametrize("fake", FAKES)
def test_a_fake_fails(folder, fake):
    source, cause = FAKES[fake]
    (folder / "Fake.v").write_text(source)
    assert_fails(check(folder), cause)


def test_a_file_that_nothing_imports_is_found_in_a_subfolder(folder):
    (folder / "extra").mkdir()
    (folder / "extra" / "Stray.v").write_text(ADMITTED)
    assert_fails(check(folder), "Ssaref.extra.Stray.gap")


def test_an_earlier_build_does_not_stand_in_for_its_source(folder):
    subprocess.run(["coqc", "-Q", ".", "Ssaref", "Sound.v"], cwd=folder, check=True)
    (folder / "Sound.v").unlink()
    (folder / "User.v").write_text("Require Ssaref.Sound. Definition again := Sound.sound.")
    assert_fails(check(folder), "User.v does not compile")


def test_no_proofs_is_a_failure(folder):
    (folder / "Sound.v").write_text("(* Nothing yet. *)")
    assert_fails(check(folder), "state nothing")
    (folder / "Sound.v").unlink()
    assert_fails(check(folder), "no .v file")


def test_no_coq_is_a_failure_that_says_how_to_get_it(tmp_path):
    for program in ("bash", "dirname"):
        (tmp_path / program).symlink_to(shutil.which(program))
    assert_fails(check(PROOFS, env={"PATH": str(tmp_path)}), "apt-get install")


def test_the_readme_lists_exactly_the_theorems_with_their_clauses():
    """So a theorem cannot be dropped, or added without a clause, unnoticed."""
    clauses = re.compile(r"[A-Z]+-\d+").findall
    stated = {}
    for file in PROOFS.rglob("*.v"):
        pattern = r"(\(\*(?:(?!\*\)).)*\*\)\n)?^Theorem (\w+)"
        for comment, name in re.findall(pattern, file.read_text(), re.DOTALL | re.MULTILINE):
            stated[name] = clauses(comment)
    readme = (PROOFS / "README.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `([a-z_]+)` \|.*\|(.*)\|$", readme, re.MULTILINE)
    assert {name: clauses(cell) for name, cell in rows} == stated
    assert all(stated.values())
