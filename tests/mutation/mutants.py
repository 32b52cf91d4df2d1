"""Every small change that we make to a source file, one at a time."""

import ast
from collections import Counter
from copy import copy
from typing import NamedTuple


def _both_ways(*pairs):
    return dict(pairs) | {second: first for first, second in pairs}


_OPERATORS = {
    **_both_ways((ast.Add, ast.Sub), (ast.LShift, ast.RShift), (ast.BitAnd, ast.BitOr)),
    **_both_ways((ast.Mult, ast.FloorDiv), (ast.And, ast.Or)),
    ast.Div: ast.Mult,
    ast.Pow: ast.Mult,
    ast.Mod: ast.FloorDiv,
    ast.BitXor: ast.BitOr,
    **_both_ways((ast.Lt, ast.LtE), (ast.Gt, ast.GtE), (ast.Eq, ast.NotEq)),
    **_both_ways((ast.Is, ast.IsNot), (ast.In, ast.NotIn)),
}
_FUNCTIONS = _both_ways(("min", "max"), ("any", "all"))
_ATTRIBUTES = _both_ways(
    *(("lt", "le"), ("gt", "ge"), ("eq", "ne"), ("add", "sub"), ("floor", "ceil")),
    *(("numerator", "denominator"), ("low", "high")),
) | {"trunc": "floor", "mul": "add"}
# Calls that can be left out and still give a value of the right kind.
_REMOVABLE = ("abs", "sized", "sorted", "negate", "bool")
# Parts that are never mutated: types, decorators, and below, the words of messages.
_SKIPPED_FIELDS = ("annotation", "returns", "decorator_list", "pattern")


class Mutant(NamedTuple):
    """`name` says what changed without a line number, so that it outlasts edits elsewhere."""

    name: str
    lines: range
    code: object


def mutants(path, label):
    tree, seen = ast.parse(path.read_text(encoding="utf-8")), Counter()
    for scope, parent, node, put in _sites(tree, ""):
        # A constant or a name alone says too little, so name it by what holds it.
        is_bare = isinstance(node, ast.Constant | ast.Name | ast.UnaryOp)
        is_long = hasattr(parent, "body") or isinstance(parent, ast.Dict | ast.arguments)
        shown = parent if is_bare and not is_long else None
        before = ast.unparse(shown or node)
        for change in list(_changes(node, parent)):
            put(ast.fix_missing_locations(ast.copy_location(change, node)))
            name = f"{label}{scope}: {before} → {ast.unparse(shown or change)}"
            code = compile(tree, str(path), "exec", dont_inherit=True)
            put(node)
            seen[name] += 1
            name += f" #{seen[name]}" * (seen[name] > 1)
            yield Mutant(name, range(node.lineno, node.end_lineno + 1), code)


def _sites(parent, scope):
    """Each node, with its scope, its parent and a function that puts another in its place."""
    if isinstance(parent, ast.FunctionDef | ast.ClassDef):
        scope += ("." if scope else "::") + parent.name
    for field, value in ast.iter_fields(parent):
        holder, keys = (
            (value, range(len(value))) if type(value) is list else (vars(parent), [field])
        )
        for key in () if field in _SKIPPED_FIELDS else keys:
            node = holder[key]
            if not isinstance(node, ast.AST) or _is_wording(node, parent) or _is_typing(node):
                continue
            if isinstance(node, ast.expr | ast.stmt):
                yield scope, parent, node, lambda new, h=holder, k=key: h.__setitem__(k, new)
            yield from _sites(node, scope)


def _is_wording(node, parent):
    """A docstring, a fixed piece of an f-string, a text with spaces, or an error's arguments."""
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Constant)
    is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
    is_words = is_text and (" " in node.value or isinstance(parent, ast.JoinedStr))
    return is_words or isinstance(parent, ast.Raise)


def _is_typing(node):
    """A type alias, which has a name like Rational, or a list like __all__."""
    target = node.targets[0] if isinstance(node, ast.Assign) else None
    name = getattr(target, "id", "")
    return name.startswith("__") or (name[:1].isupper() and not name.isupper())


def _changes(node, parent):
    def altered(**fields):
        twin = copy(node)
        vars(twin).update(fields)
        return twin

    if isinstance(parent, ast.If | ast.IfExp) and node is parent.test:
        yield from (ast.Constant(False), ast.Constant(True))
    if type(getattr(node, "op", None)) in _OPERATORS:
        yield altered(op=_OPERATORS[type(node.op)]())
    match node:
        case ast.Compare(ops=ops):
            for index, op in enumerate(ops):
                yield altered(ops=[*ops[:index], _OPERATORS[type(op)](), *ops[index + 1 :]])
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value) | float(value)):
            yield ast.Constant(value + 1)
        case ast.Constant(str(value)):
            yield ast.Constant("~" + value)
        case ast.Name(name) if name in _FUNCTIONS:
            yield altered(id=_FUNCTIONS[name])
        case ast.Attribute(attr=name) if name in _ATTRIBUTES:
            yield altered(attr=_ATTRIBUTES[name])
        case ast.Call(ast.Name(name), [argument]) if name in _REMOVABLE:
            yield argument
        case ast.Expr() | ast.AugAssign() | ast.Raise() | ast.Assert():
            yield ast.Pass()
