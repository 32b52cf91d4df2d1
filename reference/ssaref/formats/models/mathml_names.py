"""The names of formulas' operators in MathML, for the SBML reader and writer."""

# Any other operator has the same name in both. With one operand, "minus" negates.
MATHML_NAMES = {
    "add": "plus",
    "negate": "minus",
    "subtract": "minus",
    "multiply": "times",
    "ceil": "ceiling",
    "remainder": "rem",
    "<": "lt",
    "<=": "leq",
    ">": "gt",
    ">=": "geq",
    "==": "eq",
    "!=": "neq",
}
