"""Evaluate the definitions in proofs/ with Coq, on values from Python."""

import ast
import re
import shutil
import subprocess
from fractions import Fraction
from hashlib import sha256

from tests.proofs.cases import Reaction
from tests.support import ROOT, require

PROOFS = ROOT / "proofs"
PREAMBLE = """
From Coq Require Import ZArith List.
From Ssaref Require Import {}.
Import ListNotations.
Open Scope Z_scope.
Set Printing Depth 1000000.
Set Printing Width 1000000.
"""


def require_coq():
    require(
        shutil.which("coqc") and has_mathcomp(),
        "Coq with mathcomp-analysis is not installed; on Debian 12, run "
        "apt-get install --no-install-recommends coq libcoq-mathcomp-analysis",
    )


def has_mathcomp():
    probe = ["coqtop", "-q", "-batch", "-load-vernac-object", "mathcomp.analysis.signed"]
    return subprocess.run(probe, capture_output=True).returncode == 0


def literal(value):
    """Coq's syntax for a value. Integers are hexadecimal, which it reads fastest."""
    match value:
        case None | str():
            return str(value)
        case int():
            return f"({value:#x})"
        case Fraction():
            return call("fraction", value.numerator, value.denominator)
        case Reaction():
            return call("Reaction", *value)
        case tuple():
            return f"({', '.join(map(literal, value))})"
    return f"[{'; '.join(map(literal, value))}]"


def call(function, *arguments):
    return f"({function} {' '.join(map(literal, arguments))})"


def option(value):
    return None if value is None else call("Some", value)


def run(folder, program, *arguments):
    command = [program, "-Q", ".", "Ssaref", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def output(folder, program, *arguments):
    result = run(folder, program, *arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


def prepare(folder, files):
    """Copy the proofs, with these files in place of any of the same name.

    Compile what the last file needs, but only its statements: proofs/check checks the rest. What
    the folder already has, from the same sources, is not compiled again.
    """
    shutil.copytree(PROOFS, folder, dirs_exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text)
    sources = sha256()
    for source in output(folder, "coqdep", "-sort", name).split()[:-1]:
        sources.update((folder / source).read_bytes())
        stamp = (folder / source).with_suffix(".built")
        if not stamp.exists() or stamp.read_bytes() != sources.digest():
            output(folder, "coqc", "-q", "-vos", source)
            stamp.write_bytes(sources.digest())


def broken_proof(folder, generated, text, file):
    """The first lemma of a file that fails with this text as the generated file, if any."""
    source = (PROOFS / file).read_text()
    prepare(folder, {generated: text, file: source})
    result = run(folder, "coqc", "-q", "-vok", file)
    if result.returncode == 0:
        return None
    line = int(re.findall(r'^File ".*", line (\d+)', result.stderr, re.MULTILINE)[-1])
    before = "\n".join(source.splitlines()[:line])
    return re.findall(r"^(?:Lemma|Theorem) (\w+)", before, re.MULTILINE)[-1]


def evaluate(terms, folder, modules="Procedure Execution"):
    """Each term's value, as lists, tuples and integers, with a constructor as its name."""
    commands = "".join(f"Eval vm_compute in {term}.\n" for term in terms)
    prepare(folder, {"Cases.v": PREAMBLE.format(modules) + commands})
    printed = output(folder, "coqc", "-q", "-noglob", "-vok", "Cases.v")
    values = re.findall(r"^ +=(.*)$", printed, re.MULTILINE)
    assert len(values) == len(terms)
    return [
        ast.literal_eval(re.sub(r"[A-Za-z]+", r"'\g<0>'", value).replace(";", ","))
        for value in values
    ]
