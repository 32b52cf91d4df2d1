"""Writing a model as SBML Level 3: amounts in one compartment of size 1, and literal rate laws.

It is not written with libSBML, which keeps only 15 digits of a number.
"""

import json
from collections.abc import Sequence
from itertools import count
from xml.etree.ElementTree import Element, SubElement, tostring

from ssaref.core.errors import located
from ssaref.core.exact.rationals import Rational
from ssaref.core.model import Intervention, Model
from ssaref.core.model.expressions import TIME, Apply, Count, Expression, Symbol, species_in
from ssaref.formats.models.doses import in_amounts
from ssaref.formats.models.mathml_names import MATHML_NAMES
from ssaref.formats.models.toml_writer import without_choose

_TIME_URL = "http://www.sbml.org/sbml/symbols/time"


def sbml_text(model: Model, names: Sequence[str]) -> str:
    """The model with its species under these names, which must be SBML identifiers."""
    root = sbml_root()
    writer = SbmlWriter(names, [name for name, _ in model.parameters])
    body = SubElement(root, "model", id=writer.fresh("model"), substanceUnits="item")
    body.attrib |= {"extentUnits": "item", "timeUnits": "second", "volumeUnits": "litre"}
    cell = writer.fresh("cell")
    compartments = SubElement(body, "listOfCompartments")
    SubElement(
        compartments, "compartment", id=cell, spatialDimensions="3", size="1", constant="true"
    )
    species = SubElement(body, "listOfSpecies")
    flags = {"hasOnlySubstanceUnits": "true", "boundaryCondition": "false", "constant": "false"}
    for name, initial in zip(names, model.initial, strict=True):
        SubElement(species, "species", flags, id=name, compartment=cell, initialAmount=str(initial))

    for name, value in model.parameters:
        fields = {"id": writer.assigned[name], "value": repr(float(value)), "constant": "false"}
        SubElement(writer.parameters, "parameter", fields)

    reactions = Element("listOfReactions")
    for channel in model.channels:
        reaction = SubElement(
            reactions, "reaction", id=writer.fresh("reaction"), reversible="false"
        )
        reactants, products = (
            {names[index]: str(amount) for index, amount in side}
            for side in (channel.reactants, channel.products)
        )
        read = [names[index] for index in sorted(species_in(channel.propensity))]
        list_species(reaction, reactants, products, read)
        writer.math(SubElement(reaction, "kineticLaw"), channel.propensity, is_coefficient=True)
    with located(model.source):
        events = xml_node("listOfEvents", *map(writer.event, in_amounts(model.interventions)))
    body.extend(listing for listing in (writer.parameters, reactions, events) if len(listing))
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, encoding="unicode")


def sbml_root() -> Element:
    space = "http://www.sbml.org/sbml/level3/version2/core"
    return Element("sbml", xmlns=space, level="3", version="2")


def list_species(
    reaction: Element, reactants: dict[str, str], products: dict[str, str], read: list[str]
) -> None:
    """Give a reaction its sides, and as modifiers any other species that its law reads."""
    for tag, side in (("listOfReactants", reactants), ("listOfProducts", products)):
        if side:
            listing = SubElement(reaction, tag)
            for name, amount in side.items():
                fields = {"species": name, "stoichiometry": amount, "constant": "true"}
                SubElement(listing, "speciesReference", fields)
    if modifiers := [name for name in read if name not in reactants and name not in products]:
        listing = SubElement(reaction, "listOfModifiers")
        for name in modifiers:
            SubElement(listing, "modifierSpeciesReference", species=name)


class SbmlWriter:
    def __init__(self, names: Sequence[str], assigned: Sequence[str]) -> None:
        self.names, self.taken = names, set(names)
        self.numbers: dict[str, count[int]] = {}
        self.parameters = Element("listOfParameters")
        self.assigned = {name: self.fresh("assigned") for name in assigned}

    def fresh(self, stem: str) -> str:
        candidates = (f"{stem}{number}" for number in self.numbers.setdefault(stem, count(1)))
        return next(name for name in candidates if name not in self.taken)

    def event(self, intervention: Intervention) -> Element:
        """An intervention that assigns amounts."""
        uses_trigger_values = json.dumps(intervention.uses_trigger_values)
        event = xml_node(
            "event", id=self.fresh("event"), useValuesFromTriggerTime=uses_trigger_values
        )
        flags = {"initialValue": intervention.was_true, "persistent": intervention.is_persistent}
        trigger = SubElement(
            event, "trigger", {key: json.dumps(flag) for key, flag in flags.items()}
        )
        self.math(trigger, intervention.trigger)
        if intervention.priority is not None:
            self.math(SubElement(event, "priority"), intervention.priority)
        if intervention.delay != 0:
            self.math(SubElement(event, "delay"), intervention.delay)
        listing = SubElement(event, "listOfEventAssignments")
        for each in intervention.assignments:
            target = self.mathml(each.target).text or ""
            self.math(SubElement(listing, "eventAssignment", variable=target), each.formula)
        return event

    def math(self, parent: Element, formula: Expression, is_coefficient: bool = False) -> None:
        math = SubElement(parent, "math", xmlns="http://www.w3.org/1998/Math/MathML")
        math.append(self.mathml(without_choose(formula), is_coefficient))

    def mathml(self, formula: Expression, is_coefficient: bool = False) -> Element:
        if isinstance(formula, Count):
            return xml_node("ci", text=self.names[formula.index])
        if formula == TIME:
            return xml_node("csymbol", text="time", encoding="text", definitionURL=_TIME_URL)
        if isinstance(formula, Symbol):
            return xml_node("ci", text=self.assigned[formula.name])
        if not isinstance(formula, Apply):
            return self.number(formula, is_coefficient)
        operator = formula.operator
        operands = [self.mathml(operand, operator == "multiply") for operand in formula.operands]
        if operator == "piecewise":
            pieces = [operands[start : start + 2] for start in range(0, len(operands), 2)]
            tags = ("otherwise", "piece")
            return xml_node("piecewise", *(xml_node(tags[len(p) - 1], *p) for p in pieces))
        if operator == "log":
            operands = [xml_node("logbase", operands[1]), operands[0]]
        return xml_node("apply", Element(MATHML_NAMES.get(operator, operator)), *operands)

    def number(self, value: Rational, is_coefficient: bool) -> Element:
        """Rate constants become parameters, as in the models that people write."""
        if value.denominator == 1 and abs(value.numerator) < 2**31 and not is_coefficient:
            return xml_node("cn", text=str(value), type="integer")
        name = self.fresh("k")
        SubElement(self.parameters, "parameter", id=name, value=repr(float(value)), constant="true")
        return xml_node("ci", text=name)


def xml_node(tag: str, *children: Element, text: str | None = None, **attributes: str) -> Element:
    element = Element(tag, attributes)
    element.text = text
    element.extend(children)
    return element
