"""What is on record about a fault."""

from typing import NamedTuple

from tests.catalogue.methods.witnesses import Witness


class Boundary(NamedTuple):
    """Where a fault begins. One that comes from rounding or slowness sets in by degrees."""

    quantity: str
    value: float


class Fault(NamedTuple):
    method: str
    name: str  # In capitals, it is also the fault's switch in C++.
    description: str
    clauses: tuple[str, ...]
    witness: Witness
    boundary: Boundary | None = None


# The clauses that a true finding could name, by what goes wrong.
WAIT = "LAW-1", "LAW-3", "LAW-4", "STEP-3"
PICK = "LAW-2", "LAW-3", "LAW-4", "STEP-4"
LAW = "LAW-1", "LAW-2", "LAW-3", "LAW-4", "STEP-1"
ORDER = *LAW, "PATH-1", "PATH-2", "STATUS-3"  # Events come late, or out of order.
STALE = *LAW, "PICK-2", "PATH-2", "IN-4", "STATUS-3"  # A channel can fire at a rate of 0.
FORMULA = *STALE, "IN-8"
SMALL = *LAW, "IN-3", "STATUS-1", "STATUS-3"
DRIFT = *SMALL, "PICK-4"
COUNTS = *LAW, "IN-10", "STEP-5", "PATH-2"
RUNS = *LAW, "RAND-6"
KEPT = *RUNS, "STEP-0"
HANG = "PATH-4", "IN-3", "LAW-1", "LAW-4", "STEP-3"
