"""Finding the citations of clauses, and the symbol that each belongs to."""

import ast
import re
import tokenize
from io import StringIO
from typing import NamedTuple

ID = r"[A-Z]+-\d+"
_CITATION = re.compile(rf"\[(?:(implements|checks)\s+)?({ID}(?:,\s*{ID})*)\]")
# What was surely meant as a citation: a bracket with an id in it, or a verb and a garbled id.
_ATTEMPT = re.compile(
    r"\[(?:[^\[\]]*\b[A-Z]{2,}-\d|\s*(?i:impl|check)\w*\W+[A-Za-z]+[\W_]?\d)[^\[\]\n]*\]?"
)
_NOT_IDS = re.compile(r"UTF-\d+|SHA-\d+")
_COQ_STATEMENT = re.compile(
    r"^\s*(?:Theorem|Lemma|Corollary|Example|Definition|Fixpoint|Inductive|Record)\s+([\w']+)",
    re.MULTILINE,
)
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Citation(NamedTuple):
    """`kind` is implements, checks, tests or proofs, or else one of these:

    - mention: a use of the id that is not evidence, and only has to name a real clause;
    - malformed: a bare or misspelt citation in the source. `clause` is then its whole text.
    """

    clause: str
    kind: str
    place: str


def find_citations(root):
    for folder, pattern in (("reference", "*.py"), ("tests", "*.py"), ("proofs", "*.v")):
        for path in sorted((root / folder).rglob(pattern)):
            text, file = path.read_text(encoding="utf-8"), path.relative_to(root).as_posix()
            yield from (_in_coq if folder == "proofs" else in_python)(text, file)


def _cited(text):
    """Each clause that the text cites, with its verb, which is "" in a bare citation."""
    matches = _CITATION.findall(_NOT_IDS.sub("", text))
    return [(clause, verb) for verb, clauses in matches for clause in re.findall(ID, clauses)]


def _malformed(text):
    """The citations that the source may not have: those that are bare or misspelt."""
    text = _NOT_IDS.sub("", text)
    bare = [match[0] for match in _CITATION.finditer(text) if not match[1]]
    return bare + _ATTEMPT.findall(_CITATION.sub("", text))


def _place(file, symbol):
    return f"{file}::{symbol}" if symbol else file


def _in_coq(text, file):
    """A citation belongs to the next statement."""
    for match in _CITATION.finditer(text):
        statement = _COQ_STATEMENT.search(text, match.end())
        kind, symbol = ("proofs", statement[1]) if statement else ("mention", "")
        yield from (Citation(clause, kind, _place(file, symbol)) for clause, _ in _cited(match[0]))


def in_python(text, file):
    """A citation is in a comment or a docstring. In a test file, only a test's own counts."""
    if not (re.search(ID, text) or _ATTEMPT.search(text)):
        return
    tree, is_source = ast.parse(text), file.startswith("reference/")
    spans = list(_spans(tree, text.split("\n")))
    for line, words in _comments_and_docstrings(tree, text):
        around = [name for name, first, last in spans if first <= line <= last]
        symbol = around[-1] if around else ""
        place = _place(file, symbol)
        if is_source:
            yield from (Citation(clause, verb, place) for clause, verb in _cited(words) if verb)
            yield from (Citation(attempt, "malformed", place) for attempt in _malformed(words))
        else:
            is_test = "/test_" in file and symbol.rpartition(".")[2].startswith("test_")
            kind = "tests" if is_test else "mention"
            yield from (Citation(clause, kind, place) for clause, _ in _cited(words))
    if is_source:  # Findings and explanations name clauses to users.
        for node in ast.walk(tree):
            value = str(node.value) if isinstance(node, ast.Constant) else ""
            if re.fullmatch(ID, value) and not _NOT_IDS.fullmatch(value):
                yield Citation(value, "mention", file)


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
