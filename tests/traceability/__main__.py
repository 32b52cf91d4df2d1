"""Regenerate the matrix, the index and the table of trusted code, and list what is wrong."""

import argparse
import sys

from tests.support import ROOT
from tests.traceability.matrix import COMMAND, Matrix
from tests.traceability.trusted_code import README, current_readme

parser = argparse.ArgumentParser(prog=COMMAND, description=__doc__)
matrix = Matrix(ROOT)
parser.add_argument(
    "--confirm",
    nargs="+",
    default=[],
    metavar="ID",
    choices=[clause.id for clause in matrix.clauses],
    help="new or reworded clauses whose citations you have checked against their words",
)
for clause in parser.parse_args().confirm:
    matrix.confirm(clause)
matrix.write()
README.write_text(current_readme(), encoding="utf-8", newline="\n")
sys.exit("\n".join(matrix.problems()) or None)
