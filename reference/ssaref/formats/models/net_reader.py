"""Reading a BioNetGen network, the `.net` file that `generate_network` writes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from math import factorial, prod

from ssaref.core.errors import InputError, located
from ssaref.core.exact.rationals import Rational, parse_rational, simplest
from ssaref.core.model import Amounts, Channel, Model, Species, mass_action
from ssaref.core.model.expressions import (
    TIME,
    Count,
    Expression,
    apply,
    constant_value,
    species_in,
    symbols_in,
)
from ssaref.formats.models.changes import Changes, require_known
from ssaref.formats.models.counts import initial_count
from ssaref.formats.models.definitions import Definitions
from ssaref.formats.models.formula_parser import NAME
from ssaref.formats.models.net_blocks import Line, read_blocks
from ssaref.formats.models.net_formulas import RATE_LAWS, falling_factors, parse_net_formula

_DEFINITION = re.compile(rf"(?:[0-9]+\s+)?({NAME})(\([^()]*\))?(?:\s*=\s*|\s+|$)(.*)")
_SPECIES = re.compile(r"(?:([0-9]{1,15})\s+)?([^\s\d]\S*)\s*(.*)")
_NAMED_LAW = re.compile(rf"(?:(\S+)\*)?(Ele|{'|'.join(RATE_LAWS)})\s+([\w.].*)")
_USED_NAME = re.compile(rf"(?<![\w.]){NAME}")
_VOLUMES = "unit_conversion="
_KINDS = {"parameters": "parameter", "functions": "function", "groups": "group"}


def parse_net_model(text: str, source: str, changes: Changes) -> Model:
    """The model in a network's text. Its species are S1, S2, ..., and its groups are variables."""
    network = Network(read_blocks(text), changes)
    species, channels = tuple(network.species()), tuple(network.channels())
    variables = tuple((name, network.meaning(name)) for name in network.names_of("group"))
    return Model(species, channels, variables, source)


def functions_of(text: str, changes: Changes, names: Iterable[str]) -> dict[str, Expression]:
    """The formulas of those of these names that are the network's functions."""
    network = Network(read_blocks(text), changes)
    return {name: network.meaning(name) for name in names if name in network.names_of("function")}


class Network:
    def __init__(self, blocks: dict[str, list[Line]], changes: Changes) -> None:
        self.blocks, self.changes = blocks, changes
        self.definitions: dict[str, tuple[str, int, str]] = {}  # A kind, a line and a formula.
        for title, kind in _KINDS.items():
            for line in blocks[title]:
                with located(f"line {line.number}"):
                    self._add_definition(kind, line)
        if not blocks["species"]:
            raise InputError("has no species; list them after 'begin species'")
        self.listed: list[tuple[int, str, str]] = []  # A number, a pattern and an amount.
        self.indices: dict[str, int] = {}  # A species is known by its number or by its pattern.
        for line in blocks["species"]:
            with located(f"line {line.number}"):
                self._add_species(line)
        self.fixed = {index for index, (_, pattern, _) in enumerate(self.listed) if "$" in pattern}
        self.names: dict[str, Expression] = {"time": TIME}
        self.meaning = Definitions(self._needs, self._define).look_up
        # A large network repeats a few rates, and many sides.
        self._side, self._formula = cache(self._read_side), cache(self._read_formula)
        self._constant = cache(self._mass_action_constant)
        if changes:
            self._refuse_changed_volumes()

    def names_of(self, wanted: str) -> list[str]:
        return [name for name, (kind, _, _) in self.definitions.items() if kind == wanted]

    def _add_definition(self, kind: str, line: Line) -> None:
        match = _DEFINITION.fullmatch(line.text)
        if not match or not (match[3] or kind == "group"):
            raise InputError(f"{line.text!r:.60} is not a {kind}'s name, followed by its value")
        name, brackets, formula = match.groups("")
        if brackets.strip("( )"):
            raise InputError(f"{name} has arguments; local functions are not supported")
        if name in self.definitions:
            raise InputError(f"{name} is also defined on line {self.definitions[name][1]}")
        self.definitions[name] = kind, line.number, formula

    def _add_species(self, line: Line) -> None:
        match, index = _SPECIES.fullmatch(line.text), len(self.listed)
        if not match:
            raise InputError(f"{line.text!r:.60} is not a species, followed by its amount")
        number, pattern = int(match[1] or index + 1), match[2]
        if number == 0:
            raise InputError("the number 0 stands for no species")
        for key in (str(number), pattern):
            if self.indices.setdefault(key, index) != index:
                raise InputError(f"the species {key:.60} is listed twice")
        self.listed.append((number, pattern, match[3] or "0"))

    def species(self) -> Iterator[Species]:
        for name, pattern, place, amount in self.amounts():
            with located(place):
                initial = initial_count(amount)
            yield Species(name, initial, label=pattern)

    def amounts(self) -> Iterator[tuple[str, str, str, Expression]]:
        """Each species' name, pattern, place in the file and initial amount.

        The names are those of BioNetGen's own tables, unless the file defines one of them.
        """
        stem = "S"
        while any(f"{stem}{number}" in self.definitions for number, _, _ in self.listed):
            stem += "_"
        names = [f"{stem}{number}" for number, _, _ in self.listed]
        patterns = [pattern for _, pattern, _ in self.listed if pattern not in self.definitions]
        require_known(self.changes, [*self.names_of("parameter"), *names, *patterns])
        for line, (number, pattern, amount) in zip(
            self.blocks["species"], self.listed, strict=True
        ):
            name = f"{stem}{number}"
            with located(place := f"line {line.number}: the initial amount of {name}"):
                given = [key for key in {name, pattern} if key in self.changes]
                given = [key for key in given if key not in self.definitions]
                if len(given) > 1:
                    raise InputError(f"is set twice, as {name} and as {pattern}")
                initial = self.changes[given[0]] if given else self._formula(amount)
            yield name, pattern, place, initial

    def _refuse_changed_volumes(self) -> None:
        """BioNetGen writes a rate's factor for volume as a number, and its formula as a comment."""
        comments = {line.comment.partition(_VOLUMES)[2]: line for line in self.blocks["reactions"]}
        seen: set[str] = set()
        for formula, line in comments.items():
            waiting = self._defined_in(formula)
            while waiting:
                if (name := waiting.pop()) in self.changes:
                    raise InputError(
                        f"cannot set {name}: it is part of a compartment's size, which the rate on "
                        f"line {line.number} holds as a number; generate the network again"
                    )
                if name not in seen:
                    seen.add(name)
                    waiting += self._needs(name)

    def channels(self) -> Iterator[Channel]:
        for position, line in enumerate(self.blocks["reactions"], start=1):
            with located(f"line {line.number}"):
                yield self._channel(position, line.text)

    def _needs(self, name: str) -> list[str]:
        kind, _, text = self.definitions[name]
        return [] if kind == "group" or name in self.changes else self._defined_in(text)

    def _defined_in(self, text: str) -> list[str]:
        return [name for name in _USED_NAME.findall(text) if name in self.definitions]

    def _define(self, name: str) -> Expression:
        kind, number, _ = self.definitions[name]
        with located(f"line {number}: the {kind} {name}"):
            formula = self.written(name)
            self.names[name] = constant_value(formula) if kind == "parameter" else formula
        return self.names[name]

    def written(self, name: str) -> Expression:
        """The formula of a parameter, a function or a group."""
        kind, _, text = self.definitions[name]
        if name in self.changes:
            return self.changes[name]
        return self._group(text) if kind == "group" else self._formula(text)

    def _read_formula(self, text: str) -> Expression:
        for name in self._defined_in(text):
            self.meaning(name)
        return parse_net_formula(text, self.names)

    def _group(self, text: str) -> Expression:
        """A weighted sum like `3,2*4,7`. Equal weights are collected, which keeps it short."""
        members: dict[Rational, list[Expression]] = defaultdict(list)
        for term in text.replace(",", " ").split():
            weight, _, species = term.rpartition("*")
            members[simplest(parse_rational(weight)) if weight else 1].append(
                Count(self._index(species))
            )
        sums = {weight: apply("add", *counts) for weight, counts in members.items()}
        terms = [part if w == 1 else apply("multiply", w, part) for w, part in sums.items()]
        return apply("add", *terms) if terms else 0

    def _index(self, species: str) -> int:
        if species not in self.indices:
            raise InputError(f"there is no species {species!r:.60}")
        return self.indices[species]

    def _read_side(self, text: str) -> tuple[list[int], Amounts]:
        """One side of a reaction: its species in the order written, and their amounts."""
        indices = [self._index(species) for species in text.split(",") if species != "0"]
        return indices, _amounts(indices)

    def fields(self, position: int, text: str) -> tuple[str, str, str, str]:
        """A reaction's name, reactants, products and rate."""
        fields = text.split(None, 3)
        if len(fields) < 4 or not fields[0].isdigit():
            raise InputError(
                f"{text!r:.60} is not a reaction: its number, reactants, products and rate, as in "
                "'1 1,2 3 k'"
            )
        number, left, right, rate = fields
        return "" if number == str(position) else f"R{number}", left, right, rate

    def _channel(self, position: int, text: str) -> Channel:
        """A rate is multiplied by X(X − 1)... for a repeated reactant. [implements IN-8, IN-9]"""
        name, left, right, rate = self.fields(position, text)
        (consumed, reactants), (made, products) = self._side(left), self._side(right)
        if self.fixed:  # A fixed species is given back if it reacts, and is never made.
            kept = [index for index in consumed if index in self.fixed]
            products = _amounts([*kept, *(index for index in made if index not in self.fixed)])
        orderings = 1
        if len(reactants) < len(consumed):
            orderings = prod(factorial(amount) for _, amount in reactants)
        if (constant := self._constant(rate, orderings)) is not None:
            return mass_action(name, reactants, products, constant)
        return Channel(name, reactants, products, self._propensity(rate, consumed))

    def _law(self, rate: str) -> tuple[str, Expression, list[Expression]]:
        """The kind of a rate such as `2*Sat k K` or `0.5*k`, its factor and its arguments."""
        if match := _NAMED_LAW.fullmatch(rate):
            arguments = [match[3]] if match[2] == "Ele" else match[3].split()
            return match[2], self._formula(match[1] or "1"), list(map(self._formula, arguments))
        return "Ele", 1, [self._formula(rate)]

    def _mass_action_constant(self, rate: str, orderings: int) -> Rational | None:
        """BioNetGen counts ordered picks of the reactants, and has any 1/n! in the rate."""
        kind, factor, (first, *_) = self._law(rate)
        formula = apply("multiply", factor, first, orderings)
        if kind != "Ele" or species_in(formula) or symbols_in(formula):
            return None
        if (constant := constant_value(formula)) < 0:
            raise InputError(f"the rate constant {rate} is negative")
        return constant

    def _propensity(self, rate: str, reactants: Sequence[int]) -> Expression:
        kind, factor, (first, *others) = self._law(rate)
        first = first if factor == 1 else apply("multiply", factor, first)
        if kind == "Ele":
            return apply("multiply", first, *falling_factors(reactants))
        return RATE_LAWS[kind](reactants, [first, *others])


def _amounts(indices: list[int]) -> Amounts:
    amounts = dict.fromkeys(sorted(indices), 0)
    for index in indices:
        amounts[index] += 1
    return tuple(amounts.items())
