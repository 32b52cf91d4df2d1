"""Models in SBML Levels 2 and 3. A species' amount is its count, whatever its units."""

from collections import Counter
from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter
from typing import Any

from ssaref.errors import InputError, SsarefError, located
from ssaref.formats.formulas import unknown
from ssaref.formats.sbml_documents import parse_document
from ssaref.formats.sbml_math import TIME, from_double, names_in, translate
from ssaref.model import Amounts, Channel, Model, Species
from ssaref.model.expressions import Count, Expression, apply, constant_value, whole_value


def parse_sbml_model(text: str, source: str = "the model") -> Model:
    """The model that an SBML text describes."""
    document = parse_document(text)  # Held to the end, since it owns every element.
    symbols = _Symbols(document.getModel())
    initial = _Scope(symbols, symbols.initial_math, {TIME: 0})

    species, variables = [], []
    for name, element in symbols.species.items():
        if name not in symbols.rules:
            with located(f"line {element.getLine()}: the initial amount of {name}"):
                amount = constant_value(initial.amount(name))
                if amount.denominator > 1 and _is_fixed(element):
                    variables.append(name)  # It is never counted, so it need not be whole.
                else:
                    species.append(Species(name, whole_value(amount)))
    if not species:
        raise InputError("has no species to count")
    indices = {entry.name: index for index, entry in enumerate(species)}

    running = _Scope(symbols, symbols.running_math, {}, initial, indices)
    channels = [_channel(reaction, running, indices) for reaction in symbols.reactions.values()]
    reported = [(name, running.amount(name)) for name in [*variables, *symbols.rules]]
    return Model(tuple(species), tuple(channels), tuple(reported), source)


def _is_fixed(species: Any) -> bool:
    return bool(species.getBoundaryCondition() or species.getConstant())


def _by_id(elements: Iterable[Any]) -> dict[str, Any]:
    found = {}
    for element in elements:
        # A rule's or an assignment's getId is its target.
        if element.getId() in found:
            raise InputError(f"line {element.getLine()}: {element.getId()} is defined twice")
        found[element.getId()] = element
    return found


class _Symbols:
    """A model's identifiers, with the elements that define them."""

    def __init__(self, model: Any) -> None:
        self.model = model
        self.species = _by_id(model.getListOfSpecies())
        self.reactions = _by_id(model.getListOfReactions())
        self.functions = _by_id(model.getListOfFunctionDefinitions())
        self.rules = _by_id(rule for rule in model.getListOfRules() if rule.isSetMath())
        references = [
            reference
            for reaction in self.reactions.values()
            for reference in (*reaction.getListOfReactants(), *reaction.getListOfProducts())
            if reference.isSetId()
        ]
        self.elements = _by_id(
            [
                *model.getListOfCompartments(),
                *model.getListOfParameters(),
                *self.species.values(),
                *self.reactions.values(),
                *references,
            ]
        )
        assignments = [entry for entry in model.getListOfInitialAssignments() if entry.isSetMath()]
        targets = _by_id([*self.rules.values(), *assignments])
        for name, element in targets.items():
            if name not in self.elements:
                with located(f"line {element.getLine()}"):
                    raise unknown("target", name, self.elements)
        laws = {name: reaction.getKineticLaw() for name, reaction in self.reactions.items()}
        self.running_math = laws | self.rules
        self.initial_math = laws | targets


def _local_parameters(element: Any) -> dict[str, Any]:
    if element.getElementName() != "kineticLaw":
        return {}
    return _by_id(element.getParameter(index) for index in range(element.getNumParameters()))


class _Scope:
    """What each identifier means in a formula, either at time 0 or during a run."""

    def __init__(
        self,
        symbols: _Symbols,
        math: dict[str, Any],
        known: dict[str, Expression],
        initial: "_Scope | None" = None,
        indices: dict[str, int] | None = None,
    ) -> None:
        self.symbols, self.math, self.initial, self.indices = symbols, math, initial, indices or {}
        # An error is kept until it is needed: an unused compartment may well have no size.
        self.meanings: dict[str, Expression | SsarefError] = dict(known)
        needs = {name: self._needs(name) & symbols.elements.keys() for name in symbols.elements}
        try:
            order = list(TopologicalSorter(needs).static_order())
        except CycleError as error:
            raise InputError(f"definitions form a cycle: {' -> '.join(error.args[1])}") from None
        for name in order:
            try:
                self.meanings[name] = self._define(name)
            except SsarefError as error:
                self.meanings[name] = error

    def look_up(self, name: str) -> Expression:
        meaning = self.meanings.get(name)
        if meaning is None and name == TIME:
            raise InputError("depends on the time; time-dependent rates are not supported")
        if meaning is None:
            raise unknown("name", name, self.symbols.elements)
        if isinstance(meaning, SsarefError):
            raise meaning
        return meaning

    def amount(self, name: str) -> Expression:
        """An identifier's value, but as an amount where it is a species' concentration."""
        species = self.symbols.species.get(name)
        if species is None or not self._is_concentration(species):
            return self.look_up(name)
        if self.initial and name not in self.math:
            return self.initial.amount(name)
        if name not in self.math and species.isSetInitialAmount():
            return from_double(species.getInitialAmount())
        return apply("multiply", self.look_up(name), self.look_up(species.getCompartment()))

    def formula(self, element: Any) -> Expression:
        local = _local_parameters(element)

        def look_up(name: str) -> Expression:
            return _stated_value(local[name]) if name in local else self.look_up(name)

        return translate(element.getMath(), look_up, self.symbols.functions)

    def _is_concentration(self, species: Any) -> bool:
        compartment = self.symbols.elements.get(species.getCompartment())
        is_point = compartment is not None and compartment.getSpatialDimensionsAsDouble() == 0
        return not species.getHasOnlySubstanceUnits() and not is_point

    def _needs(self, name: str) -> set[str]:
        if name in self.math:
            element = self.math[name]
            return set(names_in(element.getMath())) - _local_parameters(element).keys()
        species = self.symbols.species.get(name)
        converts = species is not None and (
            self._is_concentration(species) != species.isSetInitialConcentration()
            or (self.initial is not None and self._is_concentration(species))
        )
        return {self.symbols.species[name].getCompartment()} if converts else set()

    def _define(self, name: str) -> Expression:
        if name in self.math:
            kind = "the kinetic law of" if name in self.symbols.reactions else "the formula for"
            with located(f"line {self.math[name].getLine()}: {kind} {name}"):
                return self.formula(self.math[name])
        species = self.symbols.species.get(name)
        if self.initial and (species is None or species.getConstant()):
            return self.initial.look_up(name)
        if species is None:
            return _stated_value(self.symbols.elements[name])

        amount: Expression
        if self.initial:
            amount = Count(self.indices[name]) if name in self.indices else self.amount(name)
        elif species.isSetInitialAmount():
            amount = from_double(species.getInitialAmount())
        elif not species.isSetInitialConcentration():
            raise InputError(f"{name} has no initial amount or concentration")
        elif self._is_concentration(species):
            return from_double(species.getInitialConcentration())
        else:
            size = self.look_up(species.getCompartment())
            amount = apply("multiply", from_double(species.getInitialConcentration()), size)
        if self._is_concentration(species):
            return apply("divide", amount, self.look_up(species.getCompartment()))
        return amount


def _stated_value(element: Any) -> Expression:
    """The number written on a compartment, a parameter or a species reference."""
    kind = element.getElementName()
    with located(f"the {kind} {element.getId()} on line {element.getLine()}"):
        if kind == "compartment" and element.isSetSize():
            return from_double(element.getSize())
        if kind == "speciesReference" and (element.isSetStoichiometry() or element.getLevel() == 2):
            return apply(
                "divide", from_double(element.getStoichiometry()), element.getDenominator()
            )
        if kind in ("parameter", "localParameter") and element.isSetValue():
            return from_double(element.getValue())
        raise InputError("has no value")


def _channel(reaction: Any, scope: _Scope, indices: dict[str, int]) -> Channel:
    name = reaction.getId()
    with located(f"line {reaction.getLine()}: the reaction {name}"):
        reactants = _side(reaction.getListOfReactants(), scope, indices)
        products = _side(reaction.getListOfProducts(), scope, indices)
    rate = scope.look_up(name)
    return Channel(name, reactants, products, rate, reversible=reaction.getReversible())


def _side(references: Iterable[Any], scope: _Scope, indices: dict[str, int]) -> Amounts:
    """One side of a reaction, less the species that reactions do not change."""
    amounts: Counter[int] = Counter()
    for reference in references:
        name = reference.getSpecies()
        species = scope.symbols.species.get(name)
        if species is None:
            raise unknown("species", name, scope.symbols.species)
        if _is_fixed(species):
            continue
        if name not in indices:
            raise InputError(f"changes {name}, which an assignment rule also sets")
        with located(f"the stoichiometry of {name}"):
            if reference.isSetStoichiometryMath():
                amount = scope.formula(reference.getStoichiometryMath())
            elif reference.isSetId():
                amount = scope.look_up(reference.getId())
            else:
                amount = _stated_value(reference)
            if factor := species.getConversionFactor() or scope.symbols.model.getConversionFactor():
                amount = apply("multiply", amount, scope.look_up(factor))
            if (count := whole_value(amount)) < 0:
                raise InputError("is negative; move it to the other side")
        amounts[indices[name]] += count
    return tuple(sorted((+amounts).items()))
