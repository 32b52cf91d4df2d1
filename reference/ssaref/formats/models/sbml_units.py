"""The units of SBML's amounts."""

from fractions import Fraction
from typing import Any, NamedTuple

import libsbml

from ssaref.core.exact.rationals import Rational, rounded_text
from ssaref.formats.models.sbml_math import from_double

AVOGADRO = 602214076 * 10**15
_MOLECULES = {"item": 1, "mole": AVOGADRO, "avogadro": AVOGADRO}


class Unit(NamedTuple):
    """A unit of amount. Its text is empty if there is none."""

    text: str
    molecules: Rational | None  # In one unit. None for a unit such as the gram.
    is_stated: bool = True  # By the file, and not by the format's default.


def substance_unit(species: Any) -> Unit:
    model = species.getModel()
    usual = model.getSubstanceUnits() if model.getLevel() > 2 else "substance"
    name = species.getSubstanceUnits() or usual
    if (definition := model.getUnitDefinition(name)) is None:
        kind = "mole" if name == "substance" else name
        return Unit(kind, _MOLECULES.get(kind), name not in ("", "substance"))
    if definition.getNumUnits() == 1 and (part := definition.getUnit(0)).getExponentAsDouble() == 1:
        kind, multiplier = libsbml.UnitKind_toString(part.getKind()), part.getMultiplier()
        if 0 < multiplier < float("inf") and abs(part.getScale()) < 300:
            size = from_double(multiplier) * Fraction(10) ** part.getScale()
            text = kind if size == 1 else f"{rounded_text(size)} {kind}"
            return Unit(text, size * _MOLECULES[kind] if kind in _MOLECULES else None)
    return Unit(name, None)
