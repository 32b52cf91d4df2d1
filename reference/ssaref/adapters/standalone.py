"""Turning a call of an adapter's function into a script that runs without ssaref."""

import ast
import inspect
import sys
from collections.abc import Callable, Iterator
from functools import cache
from pprint import pformat
from typing import Any


def script(function: Callable[..., Any], arguments: dict[str, Any]) -> str:
    """The source of `function` and of all that it uses, then `reply = function(...)`."""
    parts = list(dict.fromkeys(_source_of(function.__name__, function.__module__)))
    imports = sorted(part for part in parts if part.startswith(("import ", "from ")))
    definitions = [part for part in parts if part not in imports]
    call = "".join(f"    {name}={_literal(value)},\n" for name, value in arguments.items())
    last = f"reply = {function.__name__}(\n{call})\n"
    return "\n\n\n".join(["\n".join(imports), *definitions, last])


def _literal(value: Any) -> str:
    """Python's own quoting, so that no name or SBML text can turn into code."""
    text = pformat(value, width=92, compact=True, sort_dicts=False)
    return text.replace("\n", "\n        ")


def _source_of(name: str, module: str) -> Iterator[str]:
    """The statement that defines a module's global, preceded by those that it depends on."""
    lines, statements = _globals(module)
    match statements.get(name):
        case None:  # A local or a built-in.
            return
        case ast.ImportFrom(module=str(origin)) if origin.startswith("ssaref."):
            yield from _source_of(name, origin)
        case ast.ImportFrom(module=origin):
            yield f"from {origin} import {name}"
        case statement:
            for node in ast.walk(statement):
                if isinstance(node, ast.Name) and node.id != name:
                    yield from _source_of(node.id, module)
            decorators = getattr(statement, "decorator_list", [])
            start = min(node.lineno for node in [statement, *decorators])
            while lines[start - 2].startswith("#"):  # Keep the comment above it.
                start -= 1
            yield "\n".join(lines[start - 1 : statement.end_lineno])


@cache
def _globals(module: str) -> tuple[list[str], dict[str, ast.stmt]]:
    source = inspect.getsource(sys.modules[module])
    statements: dict[str, ast.stmt] = {}
    for statement in ast.parse(source).body:
        match statement:
            case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
                statements |= {alias.asname or alias.name: statement for alias in aliases}
            case (
                ast.FunctionDef(name=name)
                | ast.ClassDef(name=name)
                | ast.Assign(targets=[ast.Name(id=name)])
                | ast.AnnAssign(target=ast.Name(id=name))
            ):
                statements[name] = statement
    return source.splitlines(), statements
