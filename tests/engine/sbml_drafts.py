"""Small SBML documents, written by libSBML at any level and version."""

import libsbml
import pytest

import ssaref


def fill(element, math=None, **attributes):
    """Set attributes by libSBML's names, each of which must be accepted."""
    if math is not None:
        attributes["Math"] = libsbml.parseL3Formula(math)
    for name, value in attributes.items():
        assert getattr(element, f"set{name}")(value) == libsbml.LIBSBML_OPERATION_SUCCESS
    return element


class Draft:
    """A model with 10 of X in a compartment of size 4, to which a test adds."""

    def __init__(self, level, version):
        self.version = level, version
        self.document = libsbml.SBMLDocument(level, version)
        self.model = self.document.createModel()
        self.cell = fill(self.model.createCompartment(), Id="cell", Size=4, Constant=True)
        self.x = self.species("X", InitialAmount=10)

    def species(self, name, **attributes):
        usual = {"HasOnlySubstanceUnits": True, "BoundaryCondition": False, "Constant": False}
        return fill(self.model.createSpecies(), Id=name, Compartment="cell", **usual | attributes)

    def concentration(self, name, **attributes):
        return self.species(name, HasOnlySubstanceUnits=False, **attributes)

    def parameter(self, name, **attributes):
        return fill(self.model.createParameter(), Id=name, Constant=False, **attributes)

    def rule(self, name, math):
        fill(self.model.createAssignmentRule(), math, Variable=name)

    def assign(self, name, math):
        fill(self.model.createInitialAssignment(), math, Symbol=name)

    def function(self, name, math):
        fill(self.model.createFunctionDefinition(), math, Id=name)

    def reaction(self, law, used=(), made=(("X", 1),)):
        reaction = self.model.createReaction()
        fill(reaction, Id=f"r{self.model.getNumReactions()}", Reversible=False)
        if self.version == (3, 1):
            reaction.setFast(False)
        for create, side in ((reaction.createReactant, used), (reaction.createProduct, made)):
            for name, amount in side:
                fill(create(), Species=name, Stoichiometry=amount).setConstant(True)
        fill(reaction.createKineticLaw(), law)
        return reaction

    def text(self):
        return libsbml.writeSBMLToString(self.document)

    def load(self):
        return ssaref.loads(self.text(), "m.xml")

    def rates(self, state=None):
        model = self.load()
        return model.propensities(state or model.initial)

    def refused(self, cause, error=ssaref.InputError):
        with pytest.raises(error, match=f"^m.xml: .*{cause}"):
            self.rates()
