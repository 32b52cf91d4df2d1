"""The exact methods that fast simulators use, and faults of those methods.

These keep state between steps (a heap, groups, brackets, an order, a tree), so they go wrong in
ways that the direct method cannot. The faults were written without sight of the conformance kit.
They need g++.

The correct methods work in binary64. They decline counts from 2^53 on, take a negative rate as 0,
and do not check that a model is valid.
"""

from dataclasses import dataclass

from tests.catalogue.methods.faults import FAULTS, METHODS
from tests.catalogue.methods.faults.record import Boundary
from tests.catalogue.methods.simulator import MethodSimulator
from tests.catalogue.methods.witnesses import Witness


@dataclass(frozen=True)
class MethodEntry:
    name: str
    method: str
    description: str
    clauses: tuple[str, ...] = ()  # that a true finding could name
    witness: Witness | None = None
    boundary: Boundary | None = None

    def simulator(self, most_work=0):
        """A new one, which remembers no earlier request."""
        return MethodSimulator(self.method, self.name if self.witness else None, most_work)

    @property
    def samples(self):
        return self.simulator().samples

    @property
    def events(self):
        return self.simulator().events


CORRECT_METHODS = {name: MethodEntry(name, name, f"The {name} method.") for name in METHODS}
METHOD_FAULTS = {fault.name: MethodEntry(**fault._asdict()) for fault in FAULTS}
