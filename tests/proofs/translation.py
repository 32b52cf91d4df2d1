"""Translate shipped Python functions into Coq, statement by statement, for proofs about them.

Only a small subset of Python is known, and anything else is an error. Operators keep their
symbols, and the Coq file's scope says whether they act on integers, doubles or fractions.
"""

import ast
import builtins
import inspect
import textwrap

OPERATORS = {
    ast.Add: "({} + {})",
    ast.Sub: "({} - {})",
    ast.Mult: "({} * {})",
    ast.Div: "(true_divide {} {})",
    ast.FloorDiv: "(Z.div {} {})",
    ast.LShift: "(Z.shiftl {} {})",
    ast.RShift: "(Z.shiftr {} {})",
    ast.BitAnd: "(bit_and {} {})",
    ast.BitOr: "(bit_or {} {})",
    ast.Or: "({} || {})",
    ast.And: "({} && {})",
    ast.Lt: "({} <? {})",
    ast.LtE: "({} <=? {})",
    ast.Gt: "({1} <? {0})",
    ast.GtE: "({1} <=? {0})",
    ast.Eq: "(equal {} {})",
}
# The functions that take the parts of each kind of tuple.
TRIPLE = ("item0", "item1", "item2")
PARTS = {"Enclosure": TRIPLE, "Clock": TRIPLE, "Pair": ("fst", "snd")}
CHOICE = "(if {} then {} else {})"


class UntranslatableError(Exception):
    def __init__(self, node):
        super().__init__(f"no translation into Coq for: {ast.unparse(node)}")


def constant(value):
    match value:
        case int():
            return f"{value}" if value >= 0 else f"({value})"
        case float():
            numerator, denominator = value.as_integer_ratio()
            zeros = (numerator & -numerator).bit_length() - 1 if numerator else 0
            exponent = zeros + 1 - denominator.bit_length()
            return f"(double_of {constant(numerator >> zeros)} {constant(exponent)})"
        case (float(), float()):
            pass  # A pair of doubles is a tuple, and any other series of them is a list.
        case (float() | (float(), float()), *_):
            return "[\n  " + ";\n  ".join(map(constant, value)) + "]"
    return f"({', '.join(map(constant, value))})"


def names_in(nodes, context=ast.expr_context):
    found = (child for node in nodes for child in ast.walk(node) if isinstance(child, ast.Name))
    return list(dict.fromkeys(name.id for name in found if isinstance(name.ctx, context)))


def typed(parameter):
    """Coq infers a type that has no plain name, and whether a pack holds doubles or words."""
    is_named = isinstance(parameter.annotation, ast.Name) and parameter.annotation.id != "Pack"
    return f"({parameter.arg} : {parameter.annotation.id})" if is_named else parameter.arg


def pattern(target):
    return "'" * isinstance(target, ast.Tuple) + ast.unparse(target)


def indented(text):
    return textwrap.indent(text, "  ")


class Translation:
    """The Coq definitions of some functions, each after the constants that it uses.

    A function with a `while` loop, or that calls one, takes `fuel`: the most turns of any loop.
    It gives None if that is too few, and otherwise Some of its result.
    """

    def __init__(self, read=inspect.getsource):
        self.read, self.definitions, self.locals = read, {}, set()
        self.fuelled, self.may_give_none = set(), set()

    def __str__(self):
        return "\n\n".join(self.definitions.values()) + "\n"

    def open(self, module):
        """Take later functions and constants from this module's source."""
        source = self.read(module)
        self.tree, self.globals = ast.parse(source), {"__name__": "translated"}
        exec(source, self.globals)

    def find(self, name):
        [found] = (node for node in ast.walk(self.tree) if getattr(node, "name", None) == name)
        return found

    def functions(self, *names):
        for node in map(self.find, names):
            if ast.unparse(node.returns).endswith("| None"):
                self.may_give_none.add(node.name)
            body = node.body[1:] if ast.get_docstring(node) else node.body
            self.define(node.name.lstrip("_"), node.args.args, body)

    def constants(self, *names):
        for name in names:
            text = f"Definition {name} := {constant(self.globals[name])}."
            if self.definitions.setdefault(name, text) != text:  # Two modules disagree.
                raise UntranslatableError(ast.Name(name))

    def assignment(self, function, variable, name):
        """What a function assigns to a variable, as a function of the packs that this reads."""
        assignments = (node for node in ast.walk(self.find(function)) if type(node) is ast.Assign)
        [value] = (node.value for node in assignments if variable in names_in(node.targets))
        self.expression(value, name)

    def test(self, function, variable, name):
        """The test of the one `if` in a function that reads a variable, in the same way."""
        tests = (node.test for node in ast.walk(self.find(function)) if type(node) is ast.If)
        [value] = (node for node in tests if variable in names_in([node]))
        self.expression(value, name)

    def scope(self, name):
        """Give the operators of later definitions their meaning in this scope."""
        self.definitions[name] = f"Local Open Scope {name}."

    def expression(self, value, name):
        read = sorted(set(names_in([value])) - self.globals.keys() - vars(builtins).keys())
        self.define(name, [ast.arg(each, ast.Name("Pack")) for each in read], [ast.Return(value)])

    def define(self, name, parameters, body):
        known = {each.arg for each in parameters}
        self.parts = {each.arg: PARTS.get(ast.unparse(each.annotation)) for each in parameters}
        self.locals = known | set(names_in(body, ast.Store))
        if any(map(self.needs_fuel, body)):
            self.fuelled.add(name)
        result = self.optional if name in self.fuelled | self.may_give_none else self.term
        heading = [name, *["fuel"] * (name in self.fuelled), *map(typed, parameters)]
        text = indented(self.block(body, known, result))
        self.definitions[name] = f"Definition {' '.join(heading)} :=\n{text}."

    def callee(self, node):
        """A cached function stands for the function that it wraps."""
        return getattr(self.globals.get(node.id), "__name__", node.id).lstrip("_")

    def needs_fuel(self, node):
        return any(
            isinstance(child, ast.While)
            or (isinstance(child, ast.Name) and self.callee(child) in self.fuelled)
            for child in ast.walk(node)
        )

    def block(self, statements, known, result):
        """`known` holds the variables assigned so far, and `result` translates what is returned."""
        first, *rest = statements

        def assign(target, value, bind="let {} := {} in"):
            later = self.block(rest, known | set(names_in([target])), result)
            return f"{bind.format(pattern(target), value)}\n{later}"

        match first:
            case ast.Return(value):
                return result(value)
            case ast.Assign([target], value) if self.needs_fuel(value):
                return assign(target, self.optional(value), "let? {} := {} in")
            case ast.Assign([target], value):
                return assign(target, self.term(value))
            case ast.AugAssign(target, operator, value):
                return assign(target, self.term(ast.BinOp(target, operator, value)))
            case ast.If(test, body, other):
                yes, no = (self.block(each + rest, known, result) for each in (body, other))
                return f"if {self.condition(test)} then\n{indented(yes)}\nelse\n{indented(no)}"
            case ast.While(test, body, []):
                state, step = self.loop_body(body, known, self.optional)
                start = self.term(state)
                goes_on = f"(fun '{start} => {self.condition(test)})"
                loop = f"while fuel {goes_on} (fun '{start} =>\n{indented(step)}) {start}"
                return assign(state, loop, "let? {} := {} in")
            case ast.For(target, sequence, body, []):
                state, step = self.loop_body(body, known, self.term)
                start, items = self.term(state), self.term(sequence)
                turn = f"(fun {pattern(target)} '{start} =>\n{indented(step)})"
                return assign(state, f"for_each {items} {start} {turn}")
        raise UntranslatableError(first)

    def loop_body(self, body, known, result):
        """The variables that a loop carries from turn to turn, and one turn."""
        if early := [node for each in body for node in ast.walk(each) if type(node) is ast.Return]:
            raise UntranslatableError(early[0])
        carried = ", ".join(name for name in names_in(body, ast.Store) if name in known)
        state = ast.parse(carried, mode="eval").body
        return state, self.block([*body, ast.Return(state)], known, result)

    def condition(self, node):
        is_boolean = isinstance(node, ast.Compare | ast.BoolOp)
        return self.term(node) if is_boolean else f"(nonzero {self.term(node)})"

    def optional(self, node):
        match node:
            case ast.Constant(None):
                return "None"
            case ast.IfExp(test, yes, no):
                return CHOICE.format(self.condition(test), self.optional(yes), self.optional(no))
            case ast.Call(ast.Name() as function, arguments, []) if self.needs_fuel(function):
                return self.call(f"{self.callee(function)} fuel", arguments)
            case ast.Call(ast.Name(name)) if name in self.may_give_none:
                return self.term(node)
        return f"Some {self.term(node)}"

    def call(self, function, arguments):
        return f"({' '.join([function, *map(self.term, arguments)])})"

    def term(self, node):
        match node:
            case ast.Name(name):
                if name not in self.locals:
                    self.constants(name)
                return name
            case ast.Constant() | ast.BinOp() | ast.UnaryOp() if not names_in([node]):
                return constant(eval(ast.unparse(node)))
            case ast.Tuple(parts):
                return f"({', '.join(map(self.term, parts))})"
            case ast.UnaryOp(ast.USub(), operand):
                return f"(- {self.term(operand)})"
            case (
                ast.BinOp(left, operator, right)
                | ast.BoolOp(operator, [left, right])
                | ast.Compare(left, [operator], [right])
            ) if type(operator) in OPERATORS:
                return OPERATORS[type(operator)].format(self.term(left), self.term(right))
            case ast.IfExp(test, yes, no):
                return CHOICE.format(self.condition(test), self.term(yes), self.term(no))
            case ast.Call(ast.Name("where"), arguments, []):
                return CHOICE.format(*map(self.term, arguments))
            case ast.Call(ast.Name() as function, arguments, []):
                return self.call(self.callee(function), arguments)
            case ast.Call(ast.Attribute(owner, method), [], []) | ast.Attribute(owner, method):
                return self.call(method, [owner])
            case ast.Subscript(ast.Name(name), ast.Constant(place)) if self.parts.get(name):
                return f"({self.parts[name][place]} {name})"
            case ast.Subscript(owner, index):
                return self.call("item", [owner, index])
        raise UntranslatableError(node)
