"""What each identifier of an SBML model means in a formula, at time 0 and during a run.

A species' amount is its count. In a formula its identifier stands for that amount if it has only
substance units or its compartment is a point, and otherwise for its concentration.
"""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from ssaref.core.errors import InputError, located
from ssaref.core.model.expressions import (
    Count,
    Expression,
    apply,
    constant_value,
    species_in,
    whole_value,
)
from ssaref.formats.models.definitions import Definitions
from ssaref.formats.models.sbml_math import TIME, LookUp, Translator, from_double, names_in
from ssaref.formats.wording import unknown


class Symbols:
    """`at_start` and `in_run` give an identifier's meaning at time 0 and at any state."""

    def __init__(self, model: Any, stand_ins: Mapping[str, str]) -> None:
        self.species = _by_id(model.getListOfSpecies())
        self.reactions = _by_id(model.getListOfReactions())
        references = [
            reference
            for reaction in self.reactions.values()
            for reference in (*reaction.getListOfReactants(), *reaction.getListOfProducts())
            if has_symbol(reference)
        ]
        values = [*model.getListOfCompartments(), *model.getListOfParameters(), *references]
        self._elements = _by_id([*values, *self.species.values(), *self.reactions.values()])

        # The id of a rule or an assignment is its target. One without math sets nothing.
        self.rules = _by_id(rule for rule in model.getListOfRules() if rule.isSetMath())
        assignments = [entry for entry in model.getListOfInitialAssignments() if entry.isSetMath()]
        targets = _by_id([*self.rules.values(), *assignments])
        for name, element in targets.items():
            with located(f"line {element.getLine()}"):
                if name not in self._elements or name in self.reactions:
                    raise unknown("target", name, self._elements.keys() - self.reactions.keys())
        laws = {name: reaction.getKineticLaw() for name, reaction in self.reactions.items()}
        self._start_math, self._run_math = laws | targets, laws | self.rules

        self._translator = Translator(_by_id(model.getListOfFunctionDefinitions()), stand_ins)
        self.at_start = Definitions(partial(_needs, self._start_math), self._at_start).look_up
        self.in_run = Definitions(partial(_needs, self._run_math), self._in_run).look_up
        self.initial_counts = self._initial_counts()
        self.indices = {name: index for index, name in enumerate(self.initial_counts)}

    def _initial_counts(self) -> dict[str, int]:
        """The species in the state: not those set by a rule, or fixed at an invalid count."""
        counts = {}
        for name, species in self.species.items():
            if name not in self.rules:
                with located(f"line {species.getLine()}: the initial amount of {name}"):
                    amount = constant_value(self._amount_at_start(name))
                    if not is_fixed(species) or (amount.denominator == 1 and amount >= 0):
                        counts[name] = whole_value(amount)
        return counts

    def amount_in_run(self, name: str) -> Expression:
        """A species' amount at any state."""
        if name in self.rules:
            return self._by_volume("multiply", name, self.in_run(name), self.in_run)
        if is_fixed(self.species[name]):
            return self._amount_at_start(name)
        return Count(self.indices[name])

    def formula(self, element: Any, look_up: LookUp) -> Expression:
        """An element's math, in which a local parameter hides any other use of its name."""
        local = _local_parameters(element)
        return self._translator.translate(
            element.getMath(),
            lambda name: stated_value(local[name]) if name in local else look_up(name),
        )

    def _at_start(self, name: str) -> Expression:
        if name == TIME:
            return 0
        if name in self._start_math:
            return self._defined(name, self._start_math[name], self.at_start)
        if name not in self._elements:
            raise unknown("name", name, self._elements)
        species = self.species.get(name)
        if species is None:
            return stated_value(self._elements[name])
        if self._is_concentration(name) and species.isSetInitialConcentration():
            return from_double(species.getInitialConcentration())
        return self._by_volume("divide", name, self._amount_at_start(name), self.at_start)

    def _amount_at_start(self, name: str) -> Expression:
        species = self.species[name]
        if name in self._start_math:
            return self._by_volume("multiply", name, self.at_start(name), self.at_start)
        if species.isSetInitialAmount():
            return from_double(species.getInitialAmount())
        if not species.isSetInitialConcentration():
            raise InputError(f"{name} has no initial amount or concentration")
        concentration = from_double(species.getInitialConcentration())
        return apply("multiply", concentration, self.at_start(self._compartment(name).getId()))

    def _in_run(self, name: str) -> Expression:
        if name == TIME:
            raise InputError("depends on the time; time-dependent rates are not supported")
        if name in self._run_math:
            return self._defined(name, self._run_math[name], self.in_run)
        if name not in self.species:
            return self.at_start(name)
        quantity = self._by_volume("divide", name, self.amount_in_run(name), self.in_run)
        if self.species[name].getConstant() and species_in(quantity):
            raise InputError(
                f"the constant species {name} is in a compartment whose size varies, so its amount "
                "and its concentration cannot both be constant; make it a boundary species"
            )
        return quantity

    def _defined(self, name: str, element: Any, look_up: LookUp) -> Expression:
        kind = "the kinetic law of" if name in self.reactions else "the formula for"
        with located(f"line {element.getLine()}: {kind} {name}"):
            return self.formula(element, look_up)

    def _by_volume(self, operator: str, name: str, value: Expression, scope: LookUp) -> Expression:
        """Convert between a species' amount and its value in formulas, if the two differ."""
        if not self._is_concentration(name):
            return value
        return apply(operator, value, scope(self.species[name].getCompartment()))

    def _is_concentration(self, name: str) -> bool:
        if self.species[name].getHasOnlySubstanceUnits():
            return False
        compartment = self._compartment(name)
        if compartment.getSpatialDimensionsAsDouble() != 0:
            return True
        # In Level 2 a compartment without dimensions has no size. In Level 3 it may have one.
        has_size = compartment.isSetSize() or compartment.getId() in self._start_math
        return bool(compartment.getLevel() > 2 and has_size)

    def _compartment(self, name: str) -> Any:
        place = self.species[name].getCompartment()
        compartment = self._elements.get(place)
        if compartment is None or compartment.getElementName() != "compartment":
            raise InputError(f"{name} is in the unknown compartment {place!r}")
        return compartment


def has_symbol(reference: Any) -> bool:
    """Whether formulas can use a species reference's identifier, which Level 2 does not allow."""
    return bool(reference.isSetId() and reference.getLevel() > 2)


def is_fixed(species: Any) -> bool:
    """Whether reactions leave a species' amount as it is."""
    return bool(species.getBoundaryCondition() or species.getConstant())


def stated_value(element: Any) -> Expression:
    """The number written on a compartment, a parameter or a species reference."""
    kind = element.getElementName()
    with located(f"the {kind} {element.getId()}".strip() + f" on line {element.getLine()}"):
        if kind == "compartment" and element.isSetSize():
            return from_double(element.getSize())
        if kind == "speciesReference" and (element.isSetStoichiometry() or element.getLevel() == 2):
            # libSBML turns a stoichiometryMath that is one rational number into these two parts.
            numerator = from_double(element.getStoichiometry())
            return apply("divide", numerator, element.getDenominator())
        if kind in ("parameter", "localParameter") and element.isSetValue():
            return from_double(element.getValue())
        raise InputError("has no size" if kind == "compartment" else "has no value")


def _by_id(elements: Iterable[Any]) -> dict[str, Any]:
    found = {}
    for element in elements:
        if element.getId() in found:
            raise InputError(f"line {element.getLine()}: {element.getId()} is defined twice")
        found[element.getId()] = element
    return found


def _local_parameters(element: Any) -> dict[str, Any]:
    if element.getElementName() != "kineticLaw":
        return {}
    return _by_id(element.getParameter(index) for index in range(element.getNumParameters()))


def _needs(math: Mapping[str, Any], name: str) -> list[str]:
    """The other formulas that a name's formula reads."""
    if name not in math:
        return []
    local = _local_parameters(math[name])
    return [used for used in names_in(math[name].getMath()) if used in math and used not in local]
