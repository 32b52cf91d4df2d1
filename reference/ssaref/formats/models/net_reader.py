"""Reading a BioNetGen network, the `.net` file that `generate_network` writes."""

import re
from collections import Counter
from math import factorial, prod

from ssaref.core.errors import InputError, located
from ssaref.core.model import Amounts, Model, Species, mass_action
from ssaref.core.model.expressions import Count, Expression, apply, constant_value, whole_value
from ssaref.formats.models.changes import Changes, require_known
from ssaref.formats.models.formula_parser import parse_formula

_FIELDS = {"parameters": 3, "species": 3, "reactions": 4, "groups": 3}


def parse_net_model(text: str, source: str, changes: Changes) -> Model:
    """The model in a network's text. Species are S1, S2, ..., and groups are variables."""
    require_known(changes, ())
    names: dict[str, Expression] = {}
    species: list[Species] = []
    channels, variables, block = [], [], ""
    for number, line in enumerate(text.split("\n"), start=1):
        words = line.partition("#")[0].split()
        with located(f"line {number}"):
            if not words or words[0] == "end":
                continue
            if words[0] == "begin":
                block = words[-1]
            elif len(words) != _FIELDS.get(block) or "$" in words[1]:
                raise InputError(f"this line of the block {block!r} is not supported")
            elif block == "parameters":
                names[words[1]] = constant_value(parse_formula(words[2], names))
            elif block == "species":
                initial = whole_value(parse_formula(words[2], names))
                species.append(Species(f"S{len(species) + 1}", initial, label=words[1]))
            elif block == "reactions":
                reactants, products = (_amounts(side, len(species)) for side in words[1:3])
                orderings = prod(factorial(amount) for _, amount in reactants)
                constant = constant_value(parse_formula(words[3], names)) * orderings
                channels.append(mass_action("", reactants, products, constant))
            else:
                weights = _amounts(words[2], len(species))
                terms = [Count(i) if n == 1 else apply("multiply", n, Count(i)) for i, n in weights]
                variables.append((words[1], apply("add", *terms) if terms else 0))
    return Model(tuple(species), tuple(channels), tuple(variables), source)


def _amounts(text: str, species: int) -> Amounts:
    amounts: Counter[int] = Counter()
    for term in text.split(",") if text != "0" else []:
        match = re.fullmatch(r"(?:([0-9]{1,9})\*)?([0-9]{1,9})", term)
        if not match or not 1 <= int(match[2]) <= species:
            raise InputError(f"{term!r} is not the number of a species")
        amounts[int(match[2]) - 1] += int(match[1] or 1)
    return tuple(sorted(amounts.items()))
