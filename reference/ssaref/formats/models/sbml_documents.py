"""Parsing an SBML document, and refusing each feature that the direct method lacks."""

import re
from typing import Any

import libsbml

from ssaref.core.errors import InputError
from ssaref.formats.models.sbml_screening import DRAWING_PACKAGES, screen

# The text is already decoded, so the encoding in its XML declaration must be overridden.
_DECLARATION = re.compile(r"\A\s*(?:<\?xml\s[^>]*\?>)?")

# Errors that leave no doubt about the meaning.
_COSMETIC = {
    libsbml.InvalidSBOTermSyntax,
    libsbml.EmptyListElement,
    libsbml.EmptyListInKineticLaw,
    libsbml.EmptyListInReaction,
    libsbml.EmptyListOfUnits,
    libsbml.EmptyUnitListElement,
}


def parse_document(text: str) -> tuple[Any, dict[str, str]]:
    """A libSBML document with only features that we support, and the functions not to be called."""
    screened = screen(_DECLARATION.sub('<?xml version="1.0" encoding="UTF-8"?>', text, count=1))
    document = libsbml.readSBMLFromString(screened.text)
    for index in range(document.getNumErrors()):
        error = document.getError(index)
        if (error.isError() or error.isFatal()) and not _is_cosmetic(error):
            detail = error.getMessage().strip().splitlines()[-1].strip()
            cause = error.getShortMessage() + ("" if detail.startswith("Ref") else f": {detail}")
            raise InputError(f"line {error.getLine()}: is not valid SBML: {cause}")
    if document.getModel() is None:
        raise InputError("has no SBML model")
    if document.getLevel() < 2:
        raise InputError("SBML Level 1 is not supported; convert it to Level 2 or 3")
    _refuse_features(document.getModel())
    return document, screened.stand_ins


def _is_cosmetic(error: Any) -> bool:
    # A Level 2 file that declares a package of Level 3 gets an error with no code of its own.
    return error.getErrorId() in _COSMETIC or any(
        error.getPackage() == package or f"The L3 package '{package}" in error.getMessage()
        for package in DRAWING_PACKAGES
    )


def _refuse_features(model: Any) -> None:
    def refuse(element: Any, feature: str) -> None:
        raise InputError(f"line {element.getLine()}: {feature}")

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
    for species in model.getListOfSpecies():
        if species.isSetInitialAmount() and species.isSetInitialConcentration():
            refuse(species, f"{species.getId()} has both an initial amount and a concentration")
