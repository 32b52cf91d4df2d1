"""Faulty engines, each made by one edit to the shipped source."""

import ast
import inspect
import sys
from types import ModuleType
from unittest.mock import patch

from ssaref.core import direct


def only(candidates):
    """An edit that finds no place, or several, is out of date and must not pass for a mutant."""
    [found] = candidates
    return found


def function(tree, name):
    return only(node for node in tree.body if getattr(node, "name", None) == name)


def stop(tree, status):
    """The `if` statement that stops with this status."""
    return only(
        node
        for node in function(tree, "take_step").body
        if isinstance(node, ast.If) and f"Status.{status}" in ast.unparse(node)
    )


def change_comparison(node, old, new):
    comparisons = [child for child in ast.walk(node) if isinstance(child, ast.Compare)]
    only(child for child in comparisons if isinstance(child.ops[0], old)).ops[0] = new()


def fall_back_on(tree, expression):
    function(tree, "select_channel").body[-1] = ast.parse(f"return {expression}").body[0]


def postpone(tree, status, until):
    body, moved, anchor = function(tree, "take_step").body, stop(tree, status), stop(tree, until)
    body.remove(moved)
    body.insert(body.index(anchor) + 1, moved)


EDITS = {
    "<= for < in the pick": lambda tree: change_comparison(
        function(tree, "select_channel"), ast.Lt, ast.LtE
    ),
    "U = 1 picks the last channel": lambda tree: fall_back_on(tree, "len(weights)"),
    "U = 1 picks the first positive channel": lambda tree: fall_back_on(
        tree, "next(j for j, weight in enumerate(weights, 1) if weight > 0)"
    ),
    "budget before absorbed": lambda tree: postpone(tree, "ABSORBED", until="BUDGET_EXHAUSTED"),
    "horizon before budget": lambda tree: postpone(tree, "BUDGET_EXHAUSTED", until="HORIZON"),
    "an event at T is applied": lambda tree: change_comparison(
        stop(tree, "HORIZON"), ast.GtE, ast.Gt
    ),
}


def edited_engine(edit):
    tree = ast.parse(inspect.getsource(direct))
    edit(tree)
    engine = ModuleType("edited")
    exec(compile(tree, "<edited ssaref.direct>", "exec"), vars(engine))
    return engine


def edited_source(module, old, new):
    before, after = inspect.getsource(module).split(old)
    return before + new + after


def edited_module(module, old, new):
    """A copy of a module with one piece of its text replaced."""
    edited = ModuleType(module.__name__)
    exec(edited_source(module, old, new), vars(edited))
    return edited


def generated_after_edit(generate, module, old, new):
    """The Coq that a generator would print if one piece of a module's text were replaced."""
    source, edited = edited_source(module, old, new), edited_module(module, old, new)
    with patch.dict(sys.modules, {module.__name__: edited}):  # Others import its constants.
        return generate(lambda each: source if each is module else inspect.getsource(each))
