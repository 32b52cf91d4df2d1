"""A model of the protocol as sparse tables, and the faults that arise in making them."""

import ast
import re
import sys
from itertools import compress
from typing import NamedTuple

import numpy as np

from tests.catalogue.formulas import Program, assemble


class Tables(NamedTuple):
    species: int
    program: Program  # Its first registers hold the initial counts.
    changes: np.ndarray  # rows of channel, species, amount
    reads: np.ndarray  # rows of channel, species


def tabulate(model, fault):
    channels, species = list(model.channels), list(model.species)
    if any(channel.propensity is None for channel in channels):
        raise NotImplementedError("a rate is given only as SBML")
    if fault == "parallel-channels-overwrite":
        channels = list({(*each.reactants, *each.products): each for each in channels}.values())
    used = [_sparse(channel.reactants) for channel in channels]
    made = [_sparse(channel.products) for channel in channels]
    changes = list(map(_net_change, used, made))
    amounts = [amount for change in changes for amount in change.values()]
    if any(abs(count) >= 2**53 for count in [*model.initial, *amounts]):
        raise NotImplementedError("a count or an amount is 2^53 or more")
    if fault == "idle-channel-shifts-the-changes":
        changes = [change for change in changes if change]
    program, reads = _assemble(
        [_formula(*pair, species) for pair in zip(channels, used, strict=True)], species
    )
    program.registers[: len(species)] = model.initial
    if fault:
        reads = [
            _misread(fault, species, *row) for row in zip(channels, reads, used, made, strict=True)
        ]
    change_rows = [(j, *pair) for j, change in enumerate(changes) for pair in change.items()]
    read_rows = [(j, index) for j, indices in enumerate(reads) for index in sorted(indices)]
    return Tables(
        len(species),
        program,
        np.array(change_rows, np.int64).reshape(-1, 3),
        np.array(read_rows, np.int64).reshape(-1, 2),
    )


def _sparse(amounts):
    return {index: amounts[index] for index in compress(range(len(amounts)), amounts)}


def _net_change(used, made):
    net = {index: made.get(index, 0) - used.get(index, 0) for index in sorted(used | made)}
    return {index: amount for index, amount in net.items() if amount}


def _formula(channel, used, species):
    if channel.constant is None:
        return channel.propensity
    ways = [species[i] if n == 1 else f"choose({species[i]}, {n})" for i, n in used.items()]
    return " * ".join([repr(float(channel.constant)), *ways])


def _assemble(formulas, species):
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + max(map(len, formulas), default=0))  # A long sum nests deeply.
    try:
        return assemble(formulas, species)
    finally:
        sys.setrecursionlimit(limit)


def _misread(fault, species, channel, reads, used, made):
    """The species that a faulty dependency graph takes a rate to read."""
    if fault == "modifiers-not-watched":
        return set(used)
    if fault == "catalysts-not-watched":
        return {index for index in reads if index not in used or used[index] != made.get(index)}
    if channel.constant is not None:
        return reads  # The other faults are in the search of a formula for its species.
    match fault:
        case "first-species-is-no-modifier":
            return {index for index in reads if index or index in used}
        case "names-matched-without-case":
            places = {name.lower(): index for index, name in enumerate(species)}
            return {places[species[index].lower()] for index in reads}
        case "names-split-at-underscores":
            words = set(re.findall("[A-Za-z][A-Za-z0-9]*", channel.propensity))
            return {index for index, name in enumerate(species) if name in words}
        case "names-matched-by-prefix":
            return {
                next(place for place, name in enumerate(species) if species[index].startswith(name))
                for index in reads
            }
        case "second-arguments-not-searched":
            tree = ast.parse(channel.propensity)
            for node in ast.walk(tree):
                if isinstance(node, ast.Call):
                    del node.args[1:]
            names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
            return {index for index in reads if species[index] in names}
    return reads
