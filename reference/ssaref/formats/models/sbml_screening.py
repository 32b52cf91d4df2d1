"""A pass over SBML's XML ahead of libSBML, which crashes on some XML and misreads some more."""

import re
from dataclasses import dataclass
from functools import lru_cache
from xml.parsers import expat

from ssaref.core.errors import InputError, LimitError, SsarefError
from ssaref.core.exact.rationals import MAX_NUMBER_LENGTH
from ssaref.formats.models.sbml_math import MAX_VISITS

# libSBML recurses on nesting, and would crash far past these. It nests the operands of a sum or a
# product in pairs, so those of sums within sums add up.
MAX_XML_DEPTH = 250
MAX_OPERANDS = 10_000
MAX_NESTED_OPERANDS = 20_000

_MATHML = "http://www.w3.org/1998/Math/MathML"
_PACKAGE = re.compile(r"/sbml/level3/version\d+/(\w+)/version\d+$")
DRAWING_PACKAGES = ("layout", "render")
_FREE_TEXT = ("annotation", "annotation-xml", "notes")
# These annotations give a function a meaning that its body only stands in for.
_OTHER_MEANINGS = {
    "http://sbml.org/annotations/distribution": "draws a random number",
    "http://sbml.org/annotations/symbols": "stands for a symbol, such as a rate of change",
}

# MathML's grammar, which libSBML does not enforce: it takes children by their position alone.
# A pattern is for the kinds of an element's children, each followed by a space.
_VALUES = ("cn", "ci", "csymbol", "apply", "piecewise", "semantics", "constant")
_VALUE = f"(?:(?:{'|'.join(_VALUES)}) )"
_CONSTANTS = ("true", "false", "pi", "exponentiale", "infinity", "notanumber")
_ONE_VALUE = _VALUE, "one value"
_GRAMMAR = {
    "math": (f"(?:{_VALUE}|lambda )?", "one formula"),
    "semantics": (f"(?:{_VALUE}|lambda )(?:annotation(?:-xml)? )*", "a formula, then annotations"),
    "lambda": (f"(?:bvar )*{_VALUE}?", "its arguments, then one value"),
    "bvar": ("ci ", "one name"),
    "apply": (
        f"(?:operator|ci|csymbol) {_VALUE}*|neq {_VALUE}{{2}}"
        f"|(?:log (?:logbase )?|root (?:degree )?){_VALUE}",
        "an operator, then any <logbase> or <degree>, then as many values as the operator takes",
    ),
    "piecewise": ("(?:piece )*(?:otherwise )?", "pieces, then at most one <otherwise>"),
    "piece": (_VALUE * 2, "a value, then a condition"),
    "otherwise": _ONE_VALUE,
    "logbase": _ONE_VALUE,
    "degree": _ONE_VALUE,
    "cn": ("(?:sep )?", "a number"),
}
_TOKENS = ("cn", "ci", "csymbol")
_KINDS = {name: name for name in (*_GRAMMAR, *_TOKENS, *_FREE_TEXT, "sep", "log", "root", "neq")}
_KINDS |= dict.fromkeys(_CONSTANTS, "constant")

_WHOLE = r"[+-]?[0-9]+"
_REAL = rf"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE]{_WHOLE})?"
_NUMBERS = {
    "real": _REAL,
    "integer": _WHOLE,
    "rational": rf"{_WHOLE}\s*\|\s*{_WHOLE}",
    "e-notation": rf"{_REAL}\s*\|\s*{_WHOLE}",
}


@dataclass(frozen=True)
class Screened:
    text: str  # Without notes, annotations and drawings, but with every line at its old number.
    stand_ins: dict[str, str]  # What each function does whose body is not its meaning.


@dataclass(slots=True)
class _Element:
    """An open XML element. In the text of a number, | stands for <sep/>."""

    name: str
    attributes: dict[str, str]
    is_math: bool
    is_ignored: bool
    children: list[str]
    text: str = ""
    nested_operands: int = 0


def screen(text: str) -> Screened:
    """Refuse XML that libSBML would crash on or misread. [implements EXACT-5]"""
    data, reader = text.encode(errors="replace"), _Reader()
    try:
        reader.parser.Parse(data, True)
    except expat.ExpatError as error:
        raise InputError(f"is not well-formed XML: {error}") from None
    except SsarefError as error:
        raise type(error)(f"line {reader.parser.CurrentLineNumber}: {error}") from None
    parts = [data[a:b] for a, b in zip([0, *reader.cuts], [*reader.cuts, None], strict=True)]
    parts[1::2] = [b"\n" * part.count(b"\n") for part in parts[1::2]]
    return Screened(b"".join(parts).decode(), reader.stand_ins)


class _Reader:
    def __init__(self) -> None:
        self.stack = [_Element("", {}, False, False, [])]
        self.cuts: list[int] = []  # The offsets at which ignored XML starts and ends, in turn.
        self.stand_ins: dict[str, str] = {}
        self.values = 0
        self.parser = expat.ParserCreate(namespace_separator=" ")
        self.parser.StartElementHandler, self.parser.EndElementHandler = self.start, self.end
        self.parser.CharacterDataHandler, self.parser.EntityDeclHandler = self.text, _refuse_entity

    def start(self, full_name: str, attributes: dict[str, str]) -> None:
        space, name, kind, is_cosmetic = _tag(full_name)
        parent = self.stack[-1]
        is_ignored = parent.is_ignored or (is_cosmetic and parent.name != "")
        is_math = not is_ignored and (parent.is_math or name == "math")
        self._cut(is_ignored)
        if parent.is_math:
            parent.children.append(kind)
            parent.text += "|" * (parent.name == "cn")
        if space in _OTHER_MEANINGS and parent.name == "annotation":
            owner = self.stack[-2]
            if owner.name == "functionDefinition":
                self.stand_ins[owner.attributes.get("id", "")] = _OTHER_MEANINGS[space]
        if name == "sbml" and not is_ignored:
            _refuse_required_packages(attributes)
        if name == "speciesReference" and not attributes.get("stoichiometry", "1").strip():
            raise InputError("a stoichiometry is blank")
        self.stack.append(_Element(name, attributes, is_math, is_ignored, []))
        if len(self.stack) > MAX_XML_DEPTH:
            raise LimitError(f"is nested deeper than the limit of {MAX_XML_DEPTH} levels")

    def text(self, text: str) -> None:
        element = self.stack[-1]
        if element.is_math and element.name not in _TOKENS and text.strip():
            raise InputError(f"the text {text.strip()[:20]!r} in MathML must be in <cn> or <ci>")
        if element.is_math and element.name == "cn" and len(element.text) <= MAX_NUMBER_LENGTH:
            element.text += text

    def end(self, _: str) -> None:
        element = self.stack.pop()
        self._cut(element.is_ignored)
        if not element.is_math:
            return
        self.values += _KINDS.get(element.name) in _VALUES
        if self.values > MAX_VISITS:  # Translation would refuse them, but libSBML takes long first.
            raise LimitError(f"the formulas pass the limit of {MAX_VISITS} terms")
        if element.children or element.name in _GRAMMAR:
            self._check_children(element)
        if element.name == "cn":
            _check_number(element)

    def _check_children(self, element: _Element) -> None:
        operands, parent = max(0, len(element.children) - 1), self.stack[-1]
        nested = element.nested_operands + operands
        parent.nested_operands = max(parent.nested_operands, nested)
        if operands > MAX_OPERANDS:
            raise LimitError(f"an operator has more than the limit of {MAX_OPERANDS} operands")
        if nested > MAX_NESTED_OPERANDS:
            raise LimitError(
                f"operators within one another pass the limit of {MAX_NESTED_OPERANDS} operands"
            )
        _check_grammar(element.name, "".join(element.children))

    def _cut(self, is_ignored: bool) -> None:
        """Start or end a cut at the tag being read, if it differs from the tag before."""
        if is_ignored != len(self.cuts) % 2:
            self.cuts.append(self.parser.CurrentByteIndex)


@lru_cache(2**10)
def _tag(full_name: str) -> tuple[str, str, str, bool]:
    """A tag's namespace, its name, its kind as the grammar has it, and whether it is cosmetic."""
    space, _, name = full_name.rpartition(" ")
    kind = _KINDS.get(name, "operator") if space == _MATHML else "foreign"
    return space, name, f"{kind} ", name in _FREE_TEXT or _package(space) in DRAWING_PACKAGES


@lru_cache
def _check_grammar(name: str, kinds: str) -> None:
    pattern, words = _GRAMMAR.get(name, ("", "no elements"))
    if not re.fullmatch(pattern, kinds):
        raise InputError(f"is not valid SBML: MathML's <{name}> must hold {words}")


def _package(space: str) -> str:
    """The name of the Level 3 package with this namespace, or else the namespace."""
    match = _PACKAGE.search(space)
    return match[1] if match else space


def _refuse_entity(*_: object) -> None:
    raise InputError("XML entity declarations are not supported")


def _refuse_required_packages(attributes: dict[str, str]) -> None:
    """libSBML tells only of the packages that it knows."""
    for full_name, value in attributes.items():
        space, _, name = full_name.rpartition(" ")
        is_harmless = _package(space) in (*DRAWING_PACKAGES, "l3v2extendedmath")
        if name == "required" and value.strip() not in ("false", "0") and not is_harmless:
            raise InputError(f"the SBML package {_package(space)!r} is not supported")


def _check_number(element: _Element) -> None:
    """libSBML reads as much of a number as it can, so that 1,5 and the integer 1e3 are both 1."""
    kind, text = element.attributes.get("type", "real"), element.text.strip()
    if len(element.text) > MAX_NUMBER_LENGTH:
        raise LimitError(f"a number is longer than the limit of {MAX_NUMBER_LENGTH} characters")
    if element.attributes.get("base", "10").strip() != "10":
        raise InputError("only numbers in base 10 are supported")
    if kind not in _NUMBERS:
        return  # libSBML refuses it.
    if not re.fullmatch(_NUMBERS[kind], text):
        raise InputError(f"{text.replace('|', '<sep/>')!r} is not a number of the type {kind}")
    if kind in ("integer", "rational") and any(abs(int(x)) >= 2**31 for x in text.split("|")):
        raise InputError("an SBML integer has 32 bits; write a larger number with the type real")
    first = text.partition("|")[0]
    if float(first) == 0 and re.match("[^eE]*[1-9]", first):
        raise InputError(f"{first[:30]} is too small for a double, and would be read as 0")
