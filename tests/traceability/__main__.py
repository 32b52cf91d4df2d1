"""Regenerate the traceability matrix and the packaged index, and list what is wrong."""

import argparse
import sys

from tests.support import ROOT
from tests.traceability.matrix import COMMAND, Matrix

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
sys.exit("\n".join(matrix.problems()) or None)
