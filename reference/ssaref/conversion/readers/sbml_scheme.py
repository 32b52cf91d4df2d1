"""An SBML model as a scheme."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import libsbml

from ssaref.conversion.scheme import (
    Quantity,
    Reaction,
    Scheme,
    Side,
    UnitParts,
    claim,
    names_needed,
)
from ssaref.core.errors import InputError, located
from ssaref.core.exact.rationals import Rational, brief_text
from ssaref.core.model.expressions import (
    TIME,
    Count,
    Expression,
    Symbol,
    constant_value,
    symbols_in,
)
from ssaref.formats.models.changes import Changes
from ssaref.formats.models.counts import snapped
from ssaref.formats.models.doses import in_amounts
from ssaref.formats.models.sbml_documents import parse_document
from ssaref.formats.models.sbml_events import interventions_of
from ssaref.formats.models.sbml_reader import changed_references, stoichiometry_of
from ssaref.formats.models.sbml_symbols import Reference, Symbols, is_fixed, local_parameters
from ssaref.formats.models.sbml_units import substance_unit


def read_scheme(text: str, changes: Changes) -> Scheme:
    document, stand_ins = parse_document(text)  # Its elements live only as long as it does.
    return _Reader(document.getModel(), stand_ins, changes).read()


class _Reader(Symbols):
    """Here `in_run` leaves each name as a symbol. `at_start` still gives numbers."""

    def __init__(self, model: Any, stand_ins: Mapping[str, str], changes: Changes) -> None:
        uncounted = {species.getId() for species in model.getListOfSpecies()}
        super().__init__(model, stand_ins, changes, uncounted)
        self.model = model
        self.changing = {*self.assigned, *(self.species.keys() - self.inert), TIME.name}
        self.scheme = Scheme({}, [], [], model.getId(), model.getName(), units=_units(model))
        self.written_in: set[str] = set()  # The names whose values have become stoichiometries.
        self.global_names = self._global_names()

    def read(self) -> Scheme:
        scheme, unusable = self.scheme, {}
        for name in self._elements:
            if name not in self.reactions:
                try:
                    scheme.quantities[name] = self._quantity(name)
                except InputError as error:
                    unusable[name] = error
        laws = {name: self.in_run(name) for name in self.reactions}
        interventions = list(interventions_of(self.model, self))
        needed = [*laws.values(), *(part for each in interventions for part in each.formulas)]
        sides = [each for both in self.sides.values() for side in both for each in side]
        used = {*self.assigned, *(each.species for each in sides)}
        scheme.drop(unusable, [*needed, *map(Symbol, used)])
        scheme.interventions = in_amounts(interventions, self._changing_in)
        scheme.reactions = [self._reaction(name, law) for name, law in laws.items()]
        scheme.drop_unused(self.written_in)
        return scheme

    def _global_names(self) -> dict[tuple[str, str], str]:
        """A name for each local parameter: its own, if nothing else has that."""
        owners = defaultdict(list)
        for reaction, element in self.reactions.items():
            for name in local_parameters(element.getKineticLaw()):
                owners[name].append(reaction)
        others = {*self._elements, *(event.getId() for event in self.model.getListOfEvents())}
        taken = others | owners.keys()
        return {
            (reaction, name): name
            if len(reactions) == 1 and name not in others
            else claim(f"{reaction}_{name}", taken)
            for name, reactions in owners.items()
            for reaction in reactions
        }

    def _local_value(self, law: Any, parameter: Any) -> Expression:
        place = law.getParentSBMLObject().getId(), parameter.getId()
        name = self.global_names[place]
        if name not in self.scheme.quantities:
            value = super()._local_value(law, parameter)
            self.scheme.quantities[name] = Quantity("parameter", value, label=parameter.getName())
            self.scheme.record("parameter", name, f"is the local {'.'.join(place)}, made global")
        return Symbol(name)

    def _in_run(self, name: str) -> Expression:
        if name in self.species:
            return self._by_volume("divide", name, Symbol(name), self.in_run)
        is_quantity = name in self._elements and name not in self.reactions
        return Symbol(name) if is_quantity else super()._in_run(name)

    def _at_start(self, name: str) -> Expression:
        element = self._elements.get(name)
        is_compartment = element is not None and element.getElementName() == "compartment"
        is_given = name in self._start_math or name in self._changes
        if is_compartment and not is_given and not self._elements[name].isSetSize():
            self.scheme.record("size", name, "had no size, and is given the size 1")
            return 1
        return super()._at_start(name)

    def _quantity(self, name: str) -> Quantity:
        element, is_species = self._elements[name], name in self.species
        if name in self._start_math:
            formula = self._defined(name, self._start_math[name], self.in_run)
            if is_species:
                formula = self._by_volume("multiply", name, formula, self.in_run)
        elif is_species:
            with located(f"line {element.getLine()}: the initial amount of {name}"):
                formula = snapped(constant_value(self._amount_at_start(name)))
        else:
            formula = self.at_start(name)
        quantity = Quantity("parameter", formula, name in self.rules, element.getName())
        if element.getElementName() == "compartment":
            return replace(quantity, kind="compartment")
        if not is_species:
            return quantity
        return replace(
            quantity,
            kind="species",
            compartment=self._compartment(name).getId(),
            is_fixed=is_fixed(element),
            unit=substance_unit(element),
            is_concentration=self._is_concentration(name),
        )

    def _changing_in(self, *formulas: Expression) -> set[Count | Symbol]:
        return set(map(Symbol, names_needed(formulas, self.scheme.quantities) & self.changing))

    def _reaction(self, name: str, law: Expression) -> Reaction:
        element = self.reactions[name]
        with located(f"line {element.getLine()}: the reaction {name}"):
            reactants, products = (self._side(name, side) for side in self.sides[name])
        return Reaction(name, reactants, products, law, element.getName(), element.getReversible())

    def _side(self, reaction: str, references: Iterable[Reference]) -> Side:
        amounts: dict[str, Rational] = defaultdict(int)
        changed = {each.species for each in changed_references(references, self)}
        for reference in references:
            name = reference.species
            with located(f"the stoichiometry of {name}"):
                try:
                    amounts[name] += self._constant(reaction, reference)
                except InputError:
                    if name in changed:
                        raise
                    amounts[name] += 1  # That of a fixed species has no effect.
        return dict(amounts)

    def _constant(self, reaction: str, reference: Reference) -> Rational:
        """A stoichiometry as a number."""
        formula, quantities = stoichiometry_of(reference, self), self.scheme.quantities
        self.written_in |= (needed := names_needed([formula], quantities))
        if varying := needed & self.changing:
            raise InputError(f"must be a constant, but depends on {min(varying)}")
        amount = snapped(constant_value(self.scheme.expansion(lambda _: True)(formula)))
        if symbols_in(formula):
            text = f"the stoichiometry of {reference.species} is written as its value"
            self.scheme.record("stoichiometry", reaction, f"{text}, {brief_text(amount)}")
        return amount


def _units(model: Any) -> dict[str, UnitParts]:
    """The units of time and volume, where the model has them."""
    is_old = model.getLevel() == 2
    names = ("time", "volume") if is_old else (model.getTimeUnits(), model.getVolumeUnits())
    units = {}
    for role, name, usual in zip(("time", "volume"), names, ("second", "litre"), strict=True):
        if definition := model.getUnitDefinition(name):
            units[role] = [
                {
                    "kind": libsbml.UnitKind_toString(part.getKind()),
                    "exponent": repr(part.getExponentAsDouble()),
                    "scale": str(part.getScale()),
                    "multiplier": repr(part.getMultiplier()),
                }
                for part in definition.getListOfUnits()
            ]
        elif (
            libsbml.UnitKind_forName(kind := usual if is_old else name) != libsbml.UNIT_KIND_INVALID
        ):
            units[role] = [{"kind": kind, "exponent": "1", "scale": "0", "multiplier": "1"}]
    return units
