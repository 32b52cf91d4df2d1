"""What each identifier of an SBML model means in a formula, at time 0 and during a run.

A species' amount is its count. In a formula its identifier stands for that amount if it has only
substance units or its compartment is a point, and otherwise for its concentration.
"""

from collections.abc import Collection, Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

from ssaref.core.errors import InputError, located
from ssaref.core.exact.rationals import Rational
from ssaref.core.model.expressions import (
    TIME,
    Count,
    Expression,
    Symbol,
    apply,
    constant_value,
    species_in,
)
from ssaref.formats.models.changes import Changes, require_known
from ssaref.formats.models.counts import initial_count, snapped
from ssaref.formats.models.definitions import Definitions
from ssaref.formats.models.sbml_math import LookUp, Translator, from_double, names_in
from ssaref.formats.wording import abridged, unknown


class Reference(NamedTuple):
    """A species on one side of a reaction."""

    species: str
    element: Any  # None for a plain stoichiometry of 1, of which a large network has very many.


class Symbols:
    """`at_start` and `in_run` give an identifier's meaning at time 0 and at any state.

    `uncounted` are species that events may set to amounts that are not counts.
    """

    def __init__(
        self,
        model: Any,
        stand_ins: Mapping[str, str],
        changes: Changes,
        uncounted: Collection[str] = (),
    ) -> None:
        self.species = _by_id(model.getListOfSpecies())
        self.reactions = _by_id(model.getListOfReactions())
        self.sides = {name: _sides(reaction) for name, reaction in self.reactions.items()}
        references = [each for sides in self.sides.values() for side in sides for each in side]
        self.fixed = {name for name, each in self.species.items() if is_fixed(each)}
        # The species that no reaction changes.
        self.inert = self.fixed | self.species.keys() - {each.species for each in references}
        species = self.species.items()
        self.conversion_factors = {
            name: each.getConversionFactor() or model.getConversionFactor()
            for name, each in species
        }
        values = [*model.getListOfCompartments(), *model.getListOfParameters()]
        values += [each.element for each in references if each.element and has_symbol(each.element)]
        self._elements = _by_id([*values, *self.species.values(), *self.reactions.values()])

        # The id of a rule or an assignment is its target. One without math sets nothing.
        self.rules = _by_id(rule for rule in model.getListOfRules() if rule.isSetMath())
        assignments = [entry for entry in model.getListOfInitialAssignments() if entry.isSetMath()]
        targets = _by_id([*self.rules.values(), *assignments])
        settings = [
            x for event in model.getListOfEvents() for x in event.getListOfEventAssignments()
        ]
        self.assigned = {entry.getVariable(): entry for entry in settings}
        for name, element in [*targets.items(), *self.assigned.items()]:
            with located(f"line {element.getLine()}"):
                if name not in self._elements or name in self.reactions:
                    raise unknown("target", name, self._elements.keys() - self.reactions.keys())
                if name in self.rules and name in self.assigned:
                    raise InputError(f"{name} is set both by an assignment rule and by an event")
        laws = {name: reaction.getKineticLaw() for name, reaction in self.reactions.items()}
        self._start_math, self._run_math = laws | targets, laws | self.rules
        self._changes = self._checked(changes, laws)
        for name in self._changes:
            self._start_math.pop(name, None)

        self._translator = Translator(_by_id(model.getListOfFunctionDefinitions()), stand_ins)
        self.at_start = Definitions(partial(_needs, self._start_math), self._at_start).look_up
        self.in_run = Definitions(partial(_needs, self._run_math), self._in_run).look_up
        self.initial_counts = self._initial_counts(uncounted)
        self.indices = {name: index for index, name in enumerate(self.initial_counts)}

    def _checked(self, changes: Changes, laws: Mapping[str, Any]) -> Changes:
        """The changes, with a local parameter as `reaction.name`. A name of its own will do too."""
        if not changes:
            return changes
        for name in changes.keys() & self.rules.keys():
            raise InputError(f"cannot set {name}, which follows an assignment rule")
        shared = self._elements.keys() - self.reactions.keys()
        places: dict[str, list[str]] = {}
        for reaction, law in laws.items():
            for name in local_parameters(law):
                places.setdefault(name, []).append(f"{reaction}.{name}")
                places[f"{reaction}.{name}"] = [f"{reaction}.{name}"]
        places |= {name: [name] for name in shared}
        require_known(changes, places)
        for name in changes:
            if len(places[name]) > 1:
                raise InputError(
                    f"cannot set {name}, which is local to several reactions; "
                    f"choose among {abridged(places[name])}"
                )
        return {places[name][0]: value for name, value in changes.items()}

    def _initial_counts(self, uncounted: Collection[str]) -> dict[str, int]:
        """The species in the state: not those set by a rule, or inert at an invalid count."""
        counts = {}
        for name, species in self.species.items():
            if name not in self.rules and name not in uncounted:
                with located(f"line {species.getLine()}: the initial amount of {name}"):
                    amount = snapped(constant_value(self._amount_at_start(name)))
                    if name not in self.inert or (amount.denominator == 1 and amount >= 0):
                        counts[name] = initial_count(amount)
        return counts

    def amount_in_run(self, name: str) -> Expression:
        """A species' amount at any state."""
        if name in self.rules:
            return self._by_volume("multiply", name, self.in_run(name), self.in_run)
        if name in self.fixed and name not in self.assigned:
            return self._amount_at_start(name)
        if name in self.indices:
            return Count(self.indices[name])
        return Symbol(name) if name in self.assigned else self._amount_at_start(name)

    def parameters(self) -> dict[str, Rational]:
        """The initial value of all that events set, apart from counts. A species' is its amount."""
        values = {}
        for name in self._elements:
            if name in self.assigned and name not in self.indices:
                with located(f"line {self._elements[name].getLine()}: the initial value of {name}"):
                    start = self._amount_at_start if name in self.species else self.at_start
                    values[name] = constant_value(start(name))
        return values

    def law(self, reaction: str) -> Expression:
        """A reaction's kinetic law, at any state."""
        return self._defined(reaction, self._run_math[reaction], self.in_run)

    def scale(self, name: str) -> Expression:
        """What a value that is assigned to a name is multiplied by, to give an amount."""
        is_concentration = name in self.species and self._is_concentration(name)
        return self.in_run(self.species[name].getCompartment()) if is_concentration else 1

    def formula(self, element: Any, look_up: LookUp) -> Expression:
        """An element's math, in which a local parameter hides any other use of its name."""
        local = local_parameters(element)

        def meaning(name: str) -> Expression:
            return self._local_value(element, local[name]) if name in local else look_up(name)

        return self._translator.translate(element.getMath(), meaning if local else look_up)

    def _local_value(self, law: Any, parameter: Any) -> Expression:
        place = f"{law.getParentSBMLObject().getId()}.{parameter.getId()}" if self._changes else ""
        return self._changes[place] if place in self._changes else stated_value(parameter)

    def _at_start(self, name: str) -> Expression:
        if name == TIME.name:
            return 0
        if name in self._start_math:
            return self._defined(name, self._start_math[name], self.at_start)
        if name not in self._elements:
            raise unknown("name", name, self._elements)
        species = self.species.get(name)
        if species is None:
            is_changed = name in self._changes
            return self._changes[name] if is_changed else stated_value(self._elements[name])
        is_stated = species.isSetInitialConcentration() and name not in self._changes
        if is_stated and self._is_concentration(name):
            return from_double(species.getInitialConcentration())
        return self._by_volume("divide", name, self._amount_at_start(name), self.at_start)

    def _amount_at_start(self, name: str) -> Expression:
        species = self.species[name]
        if name in self._changes:
            return self._changes[name]
        if name in self._start_math:
            return self._by_volume("multiply", name, self.at_start(name), self.at_start)
        if species.isSetInitialAmount():
            return from_double(species.getInitialAmount())
        if not species.isSetInitialConcentration():
            raise InputError(f"{name} has no initial amount or concentration")
        concentration = from_double(species.getInitialConcentration())
        return apply("multiply", concentration, self.at_start(self._compartment(name).getId()))

    def _in_run(self, name: str) -> Expression:
        if name == TIME.name:
            return TIME
        if name in self._run_math:
            return self._defined(name, self._run_math[name], self.in_run)
        if name not in self.species:
            return Symbol(name) if name in self.assigned else self.at_start(name)
        quantity = self._by_volume("divide", name, self.amount_in_run(name), self.in_run)
        is_constant = self.species[name].getConstant() and name not in self.assigned
        if is_constant and species_in(quantity):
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


def _sides(reaction: Any) -> tuple[list[Reference], list[Reference]]:
    """The references to reactants and to products. libSBML's lists are far slower to loop over."""
    reactants = map(reaction.getReactant, range(reaction.getNumReactants()))
    products = map(reaction.getProduct, range(reaction.getNumProducts()))
    return list(map(_reference, reactants)), list(map(_reference, products))


def _reference(element: Any) -> Reference:
    is_one = element.getStoichiometry() == 1 == element.getDenominator()
    is_plain = is_one and not (element.isSetId() or element.isSetStoichiometryMath())
    return Reference(element.getSpecies(), None if is_plain else element)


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
            top, bottom = from_double(element.getStoichiometry()), element.getDenominator()
            return top if bottom == 1 else apply("divide", top, bottom)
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


def local_parameters(element: Any) -> dict[str, Any]:
    if element.getElementName() != "kineticLaw":
        return {}
    return _by_id(element.getParameter(index) for index in range(element.getNumParameters()))


def _needs(math: Mapping[str, Any], name: str) -> list[str]:
    """The other formulas that a name's formula reads."""
    if name not in math:
        return []
    local = local_parameters(math[name])
    return [used for used in names_in(math[name].getMath()) if used in math and used not in local]
