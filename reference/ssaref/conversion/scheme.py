"""A scheme: a model as its author wrote it, with its names, and with amounts of any size.

In its formulas, every name is a `Symbol`. A species' symbol stands for its amount.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Literal, NamedTuple

from ssaref.core.errors import InputError, located
from ssaref.core.exact.rationals import Rational
from ssaref.core.model import Assignment, Intervention
from ssaref.core.model.expressions import (
    TIME,
    Count,
    Expression,
    Symbol,
    constant_value,
    symbols_in,
)
from ssaref.formats.models.definitions import Definitions
from ssaref.formats.models.rewriting import rewritten
from ssaref.formats.models.sbml_units import Unit

Side = Mapping[str, Rational]
# The factors of a unit in SBML, each as the attributes of its element.
UnitParts = list[dict[str, str]]
ITEM = Unit("item", 1, is_stated=False)


class Alteration(NamedTuple):
    """One change that a conversion made."""

    kind: str
    subject: str  # The name of what was changed, or "" for the whole model.
    text: str

    def __str__(self) -> str:
        return f"{self.subject}: {self.text}" if self.subject else self.text


@dataclass(frozen=True)
class Quantity:
    """A species, parameter or compartment. `formula` is its rule, or else its initial value."""

    kind: Literal["species", "parameter", "compartment"]
    formula: Expression
    has_rule: bool = False
    label: str = ""
    # The rest is for species.
    compartment: str = ""
    is_fixed: bool = False  # Reactions do not change it.
    unit: Unit = ITEM
    is_concentration: bool = False  # The file's formulas read its concentration.
    low: Rational | None = 0
    high: Rational | None = None


@dataclass(frozen=True)
class Reaction:
    name: str
    reactants: Side
    products: Side
    law: Expression
    label: str = ""
    is_reversible: bool = False
    is_mass_action: bool = False  # The file gave a constant, so Xⁿ in `law` means X(X − 1)...

    def reversed(self, law: Expression) -> "Reaction":
        return replace(self, reactants=self.products, products=self.reactants, law=law)


@dataclass
class Scheme:
    quantities: dict[str, Quantity]
    reactions: list[Reaction]
    interventions: list[Intervention]
    name: str = ""
    label: str = ""
    source: str = ""
    units: dict[str, UnitParts] = field(default_factory=dict)  # Of the time and of volumes.
    alterations: list[Alteration] = field(default_factory=list)

    def record(self, kind: str, subject: str, text: str) -> None:
        self.alterations.append(Alteration(kind, subject, text))

    def provenance(self) -> list[str]:
        """What a written file says about itself."""
        return [f"Converted from {self.source} by ssaref convert.", *map(str, self.alterations)]

    def formulas(self) -> list[Expression]:
        formulas = [each.formula for each in self.quantities.values()]
        formulas += [each.law for each in self.reactions]
        return formulas + [part for each in self.interventions for part in each.formulas]

    def change(self, reaction: Reaction) -> dict[str, Rational]:
        """What a reaction adds to each species that it changes."""
        made, used = reaction.products, reaction.reactants
        free = (name for name in {**used, **made} if not self.quantities[name].is_fixed)
        return {name: net for name in free if (net := made.get(name, 0) - used.get(name, 0))}

    def species(self) -> dict[str, Quantity]:
        return {name: each for name, each in self.quantities.items() if each.kind == "species"}

    def reacting(self) -> set[str]:
        """The species that must be counts: those in a reaction, unless they are fixed."""
        sides = (side for each in self.reactions for side in (each.reactants, each.products))
        return {name for side in sides for name in side if not self.quantities[name].is_fixed}

    def assignments(self) -> Iterator[tuple[str, Expression]]:
        for intervention in self.interventions:
            yield from ((target_of(each), each.formula) for each in intervention.assignments)

    def changing(self) -> set[str]:
        """The names that reactions or interventions change, and the time."""
        return {*self.reacting(), *dict(self.assignments()), TIME.name}

    def expansion(
        self, is_open: Callable[[str], bool], leaf: Callable[[Symbol], Expression] = lambda x: x
    ) -> Callable[[Expression], Expression]:
        """A function that writes out each name that is open, and gives the others to `leaf`."""

        def opened(formula: Expression) -> list[str]:
            return [name for name in names_read(formula) if name != TIME.name and is_open(name)]

        def meaning(symbol: Count | Symbol) -> Expression:
            assert isinstance(symbol, Symbol)
            return look_up(symbol.name) if opened(symbol) else leaf(symbol)

        look_up = Definitions(
            lambda name: opened(self.quantities[name].formula),
            lambda name: rewritten(self.quantities[name].formula, meaning),
        ).look_up
        return lambda formula: rewritten(formula, meaning)

    def initial_values(self) -> dict[str, Rational]:
        """The value at time 0 of each quantity that has no rule."""
        at_start, values = self.expansion(lambda _: True, lambda _: 0), {}
        for name, quantity in self.quantities.items():
            if not quantity.has_rule:
                with located(f"the initial value of {name}"):
                    values[name] = constant_value(at_start(Symbol(name)))
        return values

    def rewrite(self, function: Callable[[Expression], Expression]) -> None:
        """Pass every formula through a function."""
        for name, quantity in self.quantities.items():
            self.quantities[name] = replace(quantity, formula=function(quantity.formula))
        self.reactions = [replace(each, law=function(each.law)) for each in self.reactions]
        self.interventions = [with_formulas(each, function) for each in self.interventions]

    def rename(self, names: Mapping[str, str]) -> None:
        def symbol(old: Count | Symbol) -> Symbol:
            assert isinstance(old, Symbol)
            return Symbol(names.get(old.name, old.name))

        def side(amounts: Side) -> Side:
            return {names.get(name, name): amount for name, amount in amounts.items()}

        self.rewrite(lambda formula: rewritten(formula, symbol))
        self.quantities = {
            names.get(name, name): replace(
                each, compartment=names.get(each.compartment, each.compartment)
            )
            for name, each in self.quantities.items()
        }
        self.reactions = [
            replace(each, reactants=side(each.reactants), products=side(each.products))
            for each in self.reactions
        ]
        self.reassign(lambda each: replace(each, target=symbol(each.target)))

    def reassign(self, function: Callable[[Assignment], Assignment]) -> None:
        self.interventions = [
            replace(each, assignments=tuple(map(function, each.assignments)))
            for each in self.interventions
        ]

    def drop(self, unread: Mapping[str, InputError], needed: Iterable[Expression]) -> None:
        """Do without the names that could not be read, unless these formulas need one of them."""
        for name in sorted(names_needed(needed, self.quantities) & unread.keys()):
            raise unread[name]
        for name, error in unread.items():
            self.record("dropped", name, f"no reaction or event needs it, and {error}")
        everything = dict(self.quantities) if unread else {}
        for name, quantity in everything.items():
            if lacking := names_needed([quantity.formula], everything) & unread.keys():
                self.record("dropped", name, f"needs {min(lacking)}")
                del self.quantities[name]

    def drop_unused(self, names: Collection[str]) -> None:
        """Drop those of these parameters that nothing reads, where `--set` would do nothing."""
        kept = self.quantities.keys() - {
            name
            for name in names
            if name in self.quantities
            and self.quantities[name].kind == "parameter"
            and not self.quantities[name].has_rule
        }
        others = replace(self, quantities={name: self.quantities[name] for name in kept})
        kept |= names_needed(others.formulas(), self.quantities)
        for name in [name for name in self.quantities if name not in kept]:
            self.record("dropped", name, "no formula reads it")
            del self.quantities[name]

    def taken_names(self) -> set[str]:
        others = [each.name for each in self.reactions] + [each.name for each in self.interventions]
        return {*self.quantities, *others}


def with_formulas(old: Intervention, function: Callable[[Expression], Expression]) -> Intervention:
    return replace(
        old,
        trigger=function(old.trigger),
        assignments=tuple(replace(x, formula=function(x.formula)) for x in old.assignments),
        delay=function(old.delay),
        priority=None if old.priority is None else function(old.priority),
    )


def target_of(assignment: Assignment) -> str:
    assert isinstance(assignment.target, Symbol)
    return assignment.target.name


def names_read(formula: Expression) -> list[str]:
    return sorted(symbol.name for symbol in symbols_in(formula))


def names_needed(formulas: Iterable[Expression], quantities: Mapping[str, Quantity]) -> set[str]:
    """The names that formulas read, directly or through the formulas of these quantities."""
    waiting, found = list(formulas), set[str]()
    while waiting:
        for name in set(names_read(waiting.pop())) - found:
            found.add(name)
            waiting += [quantities[name].formula] if name in quantities else []
    return found


def claim(stem: str, taken: set[str]) -> str:
    """A name that is not taken, which then is."""
    candidates = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
    taken.add(name := next(name for name in candidates if name not in taken))
    return name
