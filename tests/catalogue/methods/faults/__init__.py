"""The faults, by method."""

from tests.catalogue.methods.faults import (
    composition_rejection,
    next_reaction,
    rejection,
    sorting_direct,
    sum_tree,
)

# In the order of METHODS in driver.cpp.
_FAMILIES = next_reaction, composition_rejection, rejection, sorting_direct, sum_tree
METHODS = tuple(family.METHOD for family in _FAMILIES)
FAULTS = tuple(fault for family in _FAMILIES for fault in family.FAULTS)
