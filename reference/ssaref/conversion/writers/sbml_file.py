"""A converted scheme as SBML Level 3 Version 2, in items."""

import json
import math
import re
from dataclasses import replace
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ssaref.analysis.domains.doubles import normal_double
from ssaref.conversion.scheme import Quantity, Reaction, Scheme, claim, names_read
from ssaref.core.errors import InputError, LimitError
from ssaref.core.exact.rationals import Rational, bit_size, brief_text
from ssaref.core.model.expressions import Apply, Expression
from ssaref.core.model.operators import COMPARISONS, LOGICAL
from ssaref.formats.models.sbml_math import from_double
from ssaref.formats.models.sbml_writer import SbmlWriter, list_species, sbml_root, xml_node

_ID = re.compile("[A-Za-z_][A-Za-z0-9_]*")


def scheme_text(scheme: Scheme) -> str:
    taken = scheme.taken_names()
    _use_identifiers(scheme, taken)
    if not all(each.compartment in scheme.quantities for each in scheme.species().values()):
        cell = claim("cell", taken)
        scheme.quantities[cell] = Quantity("compartment", 1)
        for name, each in scheme.species().items():
            if each.compartment not in scheme.quantities:
                scheme.quantities[name] = replace(each, compartment=cell)
    writer = _Writer(scheme)
    for name, quantity in scheme.quantities.items():
        writer.quantity(name, quantity)
    used = set(scheme.quantities)

    def identify(element: Element, name: str, label: str, stem: str) -> None:
        is_usable = _ID.fullmatch(name) and name not in used
        element.set("id", name if is_usable else claim(_identifier(name or stem), taken))
        used.add(element.attrib["id"])
        _label(element, label or ("" if is_usable else name))

    for reaction in scheme.reactions:
        identify(writer.reaction(reaction), reaction.name, reaction.label, "reaction")
    for intervention in scheme.interventions:
        event = writer.event(intervention)
        identify(event, intervention.name, "", "event")
        writer.lists["Events"].append(event)

    root = sbml_root()
    body = SubElement(root, "model", substanceUnits="item", extentUnits="item")
    identify(body, scheme.name, scheme.label, "model")
    notes = (xml_node("p", text=_plain(line)) for line in scheme.provenance())
    body.append(xml_node("notes", xml_node("body", *notes, xmlns="http://www.w3.org/1999/xhtml")))
    for role, parts in scheme.units.items():
        body.set(f"{role}Units", role)
        listing = xml_node("listOfUnits", *(Element("unit", part) for part in parts))
        writer.lists["UnitDefinitions"].append(xml_node("unitDefinition", listing, id=role))
    body.extend(listing for listing in writer.lists.values() if len(listing))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _use_identifiers(scheme: Scheme, taken: set[str]) -> None:
    names = {n: claim(_identifier(n), taken) for n in scheme.quantities if not _ID.fullmatch(n)}
    for old, new in names.items():
        scheme.quantities[old] = replace(scheme.quantities[old], label=old)
        scheme.record("renamed", old, f"is now {new}, since an SBML id has only ASCII letters")
    if names:
        scheme.rename(names)


def _identifier(name: str) -> str:
    return re.sub("^(?=[0-9])|[^A-Za-z0-9_]", "_", name)


def _plain(text: str) -> str:
    """XML has no way to write most control characters."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _label(element: Element, label: str) -> None:
    if label:
        element.set("name", _plain(label))


class _Writer(SbmlWriter):
    """Keeps the scheme's names, and writes each number where it is used."""

    def __init__(self, scheme: Scheme) -> None:
        super().__init__((), ())
        self.scheme, self.initial = scheme, scheme.initial_values()
        self.assigned = {name: name for name in scheme.quantities}
        self.changing, self.species = scheme.changing(), scheme.species()
        titles = ["UnitDefinitions", "Compartments", "Species", "Parameters"]
        titles += ["InitialAssignments", "Rules", "Reactions", "Events"]
        self.lists = {title: Element(f"listOf{title}") for title in titles}

    def quantity(self, name: str, quantity: Quantity) -> None:
        title, attribute = {
            "species": ("Species", "initialAmount"),
            "parameter": ("Parameters", "value"),
            "compartment": ("Compartments", "size"),
        }[quantity.kind]
        element = SubElement(self.lists[title], quantity.kind, id=name)
        _label(element, quantity.label)
        is_constant = not quantity.has_rule and name not in self.changing
        if quantity.kind == "compartment":
            element.set("spatialDimensions", "3")
        if quantity.kind == "species":
            self._check_bounds(name, quantity)
            element.attrib |= {"compartment": quantity.compartment, "hasOnlySubstanceUnits": "true"}
            element.set("boundaryCondition", json.dumps(quantity.is_fixed))
            is_constant &= quantity.is_fixed
        element.set("constant", json.dumps(is_constant))
        formula = quantity.formula
        if quantity.has_rule:
            self.math(SubElement(self.lists["Rules"], "assignmentRule", variable=name), formula)
            return
        element.set(attribute, _double_text(self.initial[name]))
        if not isinstance(formula, Rational) or _is_ratio(formula):
            listing = self.lists["InitialAssignments"]
            self.math(SubElement(listing, "initialAssignment", symbol=name), formula)

    def _check_bounds(self, name: str, species: Quantity) -> None:
        if species.low is None or species.low < 0:
            raise InputError(f"{name} may be negative, which SBML cannot say; write a .toml file")
        if (species.low, species.high) != (0, None):
            self.scheme.record("bounds", name, "its bounds are left out, since SBML has none")

    def reaction(self, reaction: Reaction) -> Element:
        element = SubElement(self.lists["Reactions"], "reaction", id="", reversible="false")
        reactants, products = (
            {name: _double_text(amount) for name, amount in side.items() if amount}
            for side in (reaction.reactants, reaction.products)
        )
        read = [name for name in names_read(reaction.law) if name in self.species]
        list_species(element, reactants, products, read)
        self.math(SubElement(element, "kineticLaw"), reaction.law)
        return element

    def math(self, parent: Element, formula: Expression, is_coefficient: bool = False) -> None:
        math = SubElement(parent, "math", xmlns="http://www.w3.org/1998/Math/MathML")
        math.append(self.mathml(_typed(formula, parent.tag == "trigger")))

    def number(self, value: Rational, is_coefficient: bool) -> Element:
        if _is_ratio(value):
            return self.mathml(_unevaluated("divide", *value.as_integer_ratio()))
        if value.denominator == 1 and abs(value.numerator) < 2**31:
            return xml_node("cn", text=str(value), type="integer")
        return xml_node("cn", text=_double_text(value))


def _typed(formula: Expression, is_condition: bool) -> Expression:
    """Many programs take no truth value for a number, and no number for a truth value."""
    is_test = False
    if isinstance(formula, Apply):
        operator = formula.operator
        operands = (
            _typed(operand, operator in LOGICAL or (operator == "piecewise" and k % 2 == 1))
            for k, operand in enumerate(formula.operands)
        )
        formula, is_test = _unevaluated(operator, *operands), operator in (*LOGICAL, *COMPARISONS)
    if is_test == is_condition:
        return formula
    return _unevaluated("piecewise", 1, formula, 0) if is_test else _unevaluated("!=", formula, 0)


def _unevaluated(operator: str, *operands: Expression) -> Apply:
    return Apply(operator, operands, 0, 0)


def _is_ratio(value: Rational) -> bool:
    """Whether a number, like 1/3, is exact as a ratio of doubles but not as one double."""
    return bit_size(value) < 50 and from_double(float(value)) != value


def _double_text(value: Rational) -> str:
    if math.isnan(double := normal_double(value)):
        raise LimitError(f"{brief_text(value)} is outside the range of SBML's numbers")
    return repr(double).removesuffix(".0")
