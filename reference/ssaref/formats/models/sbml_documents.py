"""Parsing an SBML document, and refusing each feature that the direct method lacks."""

import re
from dataclasses import dataclass
from typing import Any
from xml.parsers import expat

import libsbml

from ssaref.core.errors import InputError, LimitError, SsarefError
from ssaref.core.exact.rationals import MAX_NUMBER_LENGTH

# libSBML recurses on nesting and on the operands of one operator, and would crash far past these.
MAX_XML_DEPTH = 250
MAX_OPERANDS = 10_000

# The text is already decoded, so the encoding in its XML declaration must be overridden.
_DECLARATION = re.compile(r"\A\s*(?:<\?xml\s[^>]*\?>)?")

# Errors in annotations, notes and SBO terms, which do not affect a simulation.
_COSMETIC = {*range(10401, 10405), *range(10801, 10806), libsbml.InvalidSBOTermSyntax}

_FREE_TEXT = ("annotation", "annotation-xml", "notes")
_WHOLE = r"[+-]?[0-9]+"
_REAL = rf"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE]{_WHOLE})?"
_NUMBERS = {
    "real": _REAL,
    "integer": _WHOLE,
    "rational": rf"{_WHOLE}\s*\|\s*{_WHOLE}",
    "e-notation": rf"{_REAL}\s*\|\s*{_WHOLE}",
}


@dataclass(slots=True)
class _Element:
    """An open XML element. In the text of a number, | stands for each child, such as <sep/>."""

    name: str
    attributes: dict[str, str]
    children: int = 0
    text: str = ""


def parse_document(text: str) -> Any:
    """A libSBML document whose model has only features that we support."""
    text = _DECLARATION.sub('<?xml version="1.0" encoding="UTF-8"?>', text, count=1)
    _check_shape(text)
    document = libsbml.readSBMLFromString(text)
    for index in range(document.getNumErrors()):
        error = document.getError(index)
        if (error.isError() or error.isFatal()) and error.getErrorId() not in _COSMETIC:
            detail = error.getMessage().strip().splitlines()[-1].strip()
            cause = error.getShortMessage() + ("" if detail.startswith("Ref") else f": {detail}")
            raise InputError(f"line {error.getLine()}: is not valid SBML: {cause}")
    if document.getModel() is None:
        raise InputError("has no SBML model")
    if document.getLevel() < 2:
        raise InputError("SBML Level 1 is not supported; convert it to Level 2 or 3")
    _refuse_features(document)
    return document


def _check_shape(text: str) -> None:
    """Refuse XML that libSBML would crash on or misread. [implements EXACT-5]"""
    parser = expat.ParserCreate()
    stack = [_Element("", {})]

    def start(name: str, attributes: dict[str, str]) -> None:
        stack[-1].children += 1
        characters("|")
        stack.append(_Element(name.rpartition(":")[2], attributes))
        if len(stack) > MAX_XML_DEPTH:
            raise LimitError(f"is nested deeper than the limit of {MAX_XML_DEPTH} levels")

    def characters(text: str) -> None:
        if stack[-1].name == "cn" and len(stack[-1].text) <= MAX_NUMBER_LENGTH:
            stack[-1].text += text

    def end(name: str) -> None:
        element = stack.pop()
        if element.name in ("apply", "piecewise") and element.children > MAX_OPERANDS + 1:
            raise LimitError(f"an operator has more than the limit of {MAX_OPERANDS} operands")
        if element.name == "cn" and not any(outer.name in _FREE_TEXT for outer in stack):
            _check_number(element)

    def entity(*_: object) -> None:
        raise InputError("XML entity declarations are not supported")

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.EntityDeclHandler = characters, entity
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise InputError(f"is not well-formed XML: {error}") from None
    except SsarefError as error:
        raise type(error)(f"line {parser.CurrentLineNumber}: {error}") from None


def _check_number(element: _Element) -> None:
    """libSBML reads as much of a number as it can, so that 1,5 and the integer 1e3 are both 1."""
    kind, text = element.attributes.get("type", "real"), element.text.strip()
    if len(element.text) > MAX_NUMBER_LENGTH:
        raise LimitError(f"a number is longer than the limit of {MAX_NUMBER_LENGTH} characters")
    if element.attributes.get("base", "10").strip() != "10":
        raise InputError("only numbers in base 10 are supported")
    if kind in _NUMBERS and not re.fullmatch(_NUMBERS[kind], text):
        raise InputError(f"{text.replace('|', '<sep/>')!r} is not a number of the type {kind}")
    if kind in ("integer", "rational") and any(abs(int(x)) >= 2**31 for x in text.split("|")):
        raise InputError("an SBML integer has 32 bits; write a larger number with the type real")


def _refuse_features(document: Any) -> None:
    model = document.getModel()

    def refuse(element: Any, feature: str) -> None:
        raise InputError(f"line {element.getLine()}: {feature}")

    for index in range(document.getNumPlugins()):
        package = document.getPlugin(index).getPackageName()
        is_core = package == "l3v2extendedmath" or document.getLevel() == 2
        if not is_core and document.getPackageRequired(package):
            refuse(document, f"the SBML package {package!r} is not supported")
    for event in model.getListOfEvents():
        refuse(event, f"SBML events are not supported, and there is the event {event.getId()!r}")
    for rule in model.getListOfRules():
        if rule.isRate():
            refuse(rule, f"rate rules are not supported, and {rule.getVariable()} has a rate rule")
        if rule.isAlgebraic():
            refuse(rule, "algebraic rules are not supported")
    for reaction in model.getListOfReactions():
        if reaction.isSetFast() and reaction.getFast():
            refuse(reaction, f"fast reactions are not supported, and {reaction.getId()} is one")
        if not reaction.isSetKineticLaw() or not reaction.getKineticLaw().isSetMath():
            refuse(reaction, f"the reaction {reaction.getId()} has no kinetic law")
