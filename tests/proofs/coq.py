"""Evaluate the definitions in proofs/ with Coq, on values from Python."""

import ast
import re
import shutil
import subprocess
from fractions import Fraction

from tests.proofs.cases import Reaction
from tests.support import ROOT, require

PROOFS = ROOT / "proofs"
PREAMBLE = """
From Coq Require Import ZArith List.
From Ssaref Require Import Procedure Execution.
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


def evaluate(terms, folder):
    """Each term's value, as lists, tuples and integers, with a constructor as its name."""

    def run(program, *arguments):
        command = [program, "-Q", ".", "Ssaref", *arguments]
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result.stdout

    for source in PROOFS.glob("*.v"):
        shutil.copy(source, folder)
    commands = "".join(f"Eval vm_compute in {term}.\n" for term in terms)
    (folder / "Cases.v").write_text(PREAMBLE + commands)
    *needed, cases = run("coqdep", "-sort", "Cases.v").split()
    for source in needed:
        run("coqc", "-q", source)
    values = re.findall(r"^ +=(.*)$", run("coqc", "-q", "-noglob", cases), re.MULTILINE)
    assert len(values) == len(terms)
    return [
        ast.literal_eval(re.sub(r"[A-Za-z]+", r"'\g<0>'", value).replace(";", ","))
        for value in values
    ]
