"""Random formulas that use every operator, with constants chosen to cancel and to overflow."""

from ssaref.core.model.operators import BINARY, FOLDED, LAZY, TRIGONOMETRIC, UNARY

NUMBERS = ("0", "1", "2", "3", "0.1", "0.3", "(1/3)", "2.5", "10", "(-1)", "(-0.7)")
EXTREMES = ("1e-320", "1e300", "1e-400", "1e400", "9007199254740993", "0.30000000000000004", "700")
FORMS = {
    "add": "({} + {} + {})",
    "subtract": "({} - {})",
    "multiply": "({} * {})",
    "divide": "({} / {})",
    "power": "pow({}, {})",
    "log": "log_base({}, {})",
    "negate": "(-{})",
    "piecewise": "piecewise({}, {}, {})",
    "no otherwise": "piecewise({}, {}, {}, {})",
    "root": "sqrt({})",
    "square": "pow({}, 2)",
    **{sign: f"({{}} {sign} {{}})" for sign in BINARY if not sign.isalpha()},
    **{name: f"{name}({{}}, {{}})" for name in ("min", "max", "quotient", "remainder")},
    **{name: f"{name}({{}}, {{}}, {{}})" for name in ("and", "or", "xor")},
    **{name: f"{name}({{}})" for name in UNARY if name not in ("negate", *TRIGONOMETRIC)},
}
# "choose" comes only from mass action. The kernel has no trigonometry, which is tested apart.
assert {*FOLDED, *UNARY, *BINARY, *LAZY} - {"choose", *TRIGONOMETRIC} <= set(FORMS)


def formula(random, names, depth, form=None):
    if depth == 0 or (form is None and random.random() < 0.2):
        return random.choice(random.choices((names, NUMBERS, EXTREMES), (12, 8, 1))[0])
    text = FORMS[form or random.choice(list(FORMS))]
    return text.format(*(formula(random, names, depth - 1) for _ in range(text.count("{}"))))
