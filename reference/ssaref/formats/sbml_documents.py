"""Parsing an SBML document, and refusing by name what the direct method does not have."""

from typing import Any
from xml.parsers import expat

import libsbml

from ssaref.errors import InputError, LimitError

# libSBML recurses on nesting and on the operands of one operator, and would crash far past these.
MAX_XML_DEPTH = 250
MAX_OPERANDS = 10_000

# The text is already decoded, so what its declaration says of the encoding is of no account.
_HARMLESS = (libsbml.MissingXMLEncoding, libsbml.NotUTF8)


def parse_document(text: str) -> Any:
    """A libSBML document whose model has only features that we support."""
    text = text.lstrip()
    _check_shape(text)
    document = libsbml.readSBMLFromString(text)
    for index in range(document.getNumErrors()):
        error = document.getError(index)
        if (error.isError() or error.isFatal()) and error.getErrorId() not in _HARMLESS:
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
    """Refuse a document that is malformed or past the limits before libSBML sees it. [EXACT-5]"""
    parser = expat.ParserCreate()
    child_counts = [0]

    def refuse(cause: str) -> None:
        raise LimitError(f"line {parser.CurrentLineNumber}: {cause}")

    def start(name: str, attributes: object) -> None:
        child_counts[-1] += 1
        child_counts.append(0)
        if len(child_counts) > MAX_XML_DEPTH:
            refuse(f"is nested deeper than the limit of {MAX_XML_DEPTH} levels")

    def end(name: str) -> None:
        if child_counts.pop() > MAX_OPERANDS + 1 and name.endswith("apply"):
            refuse(f"an operator has more than the limit of {MAX_OPERANDS} operands")

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.EntityDeclHandler = lambda *_: refuse("XML entity declarations are not supported")
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise InputError(f"is not well-formed XML: {error}") from None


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
