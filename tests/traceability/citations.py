"""Finding the citations of clauses, and the symbol that each belongs to."""

import ast
import re
import tokenize
from io import StringIO
from typing import NamedTuple

ID = r"[A-Z]+-\d+"
_BRACKETS = re.compile(rf"\[(?:implements |checks )?{ID}(?:,\s*{ID})*\]")
_COQ_STATEMENT = re.compile(
    r"^\s*(?:Theorem|Lemma|Corollary|Example|Definition|Fixpoint|Inductive|Record)\s+([\w']+)",
    re.MULTILINE,
)
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Citation(NamedTuple):
    """`kind` is code, tests or proofs, or None for a mention that only has to be a real id."""

    clause: str
    kind: str | None
    place: str


def find_citations(root):
    for folder, pattern in (("reference", "*.py"), ("tests", "*.py"), ("proofs", "*.v")):
        for path in sorted((root / folder).rglob(pattern)):
            text, file = path.read_text(encoding="utf-8"), path.relative_to(root).as_posix()
            if re.search(ID, text):
                yield from (_in_coq if folder == "proofs" else _in_python)(text, file)


def _cited(text):
    return [clause for match in _BRACKETS.findall(text) for clause in re.findall(ID, match)]


def _place(file, symbol):
    return f"{file}::{symbol}" if symbol else file


def _in_coq(text, file):
    """A citation belongs to the next statement."""
    for match in _BRACKETS.finditer(text):
        statement = _COQ_STATEMENT.search(text, match.end())
        for clause in _cited(match[0]):
            yield Citation(clause, statement and "proofs", _place(file, statement and statement[1]))


def _in_python(text, file):
    """A citation is in a comment or a docstring. In a test file, only a test's own counts."""
    tree, lines = ast.parse(text), text.split("\n")
    spans = list(_spans(tree, lines))
    for line, words in _comments_and_docstrings(tree, text):
        for clause in _cited(words):
            around = [name for name, first, last in spans if first <= line <= last]
            symbol = around[-1] if around else ""
            kind = "code"
            if file.startswith("tests/"):
                is_test = "/test_" in file and symbol.rpartition(".")[2].startswith("test_")
                kind = "tests" if is_test else None
            yield Citation(clause, kind, _place(file, symbol))
    if file.startswith("reference/"):  # Findings and explanations name clauses to users.
        for node in ast.walk(tree):
            if isinstance(node, ast.Constant) and re.fullmatch(ID, str(node.value)):
                yield Citation(node.value, None, file)


def _comments_and_docstrings(tree, text):
    for token in tokenize.generate_tokens(StringIO(text).readline):
        if token.type == tokenize.COMMENT:
            yield token.start[0], token.string
    for node in ast.walk(tree):
        if isinstance(node, (ast.Module, *_SCOPES)) and (docstring := ast.get_docstring(node)):
            yield node.body[0].lineno, docstring


def _spans(scope, lines, prefix=""):
    """Each symbol's name and lines, outer ones first. A comment just above it is part of it."""
    for node in scope.body:
        if isinstance(node, _SCOPES):
            name = node.name
        elif isinstance(node, ast.Assign | ast.AnnAssign) and not prefix:
            name = ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target)
        else:
            continue
        first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
        while first > 1 and lines[first - 2].lstrip().startswith("#"):
            first -= 1
        yield prefix + name, first, node.end_lineno
        if isinstance(node, ast.ClassDef):
            yield from _spans(node, lines, f"{prefix}{name}.")
