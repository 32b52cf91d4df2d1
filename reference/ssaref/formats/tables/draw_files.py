"""Draws files: tables of (E, U), (V, U) or (U1, U2)."""

import re
from fractions import Fraction
from functools import partial
from typing import Any

from ssaref.core.draws import FORMS
from ssaref.core.errors import InputError, SsarefError, located
from ssaref.core.exact.rationals import parse_rational
from ssaref.formats.files import FilePath, read_text
from ssaref.formats.tables.layout import HEAD_LINES, Layout, find_layout

MAX_MEGABYTES = 100

Header = tuple[str, str]
_TRAILING_COMMENT = re.compile(r'(?<=\S)[ \t]+#[^"\n]*$', re.MULTILINE)
_DECIMAL_POINT = re.compile(r"[-+]?\d*\.\d+(?:e[-+]?\d+)?", re.IGNORECASE)
_THOUSANDS = re.compile(r"\+?[1-9]\d{0,2}[.,]\d{3}")


def read_draws(path: FilePath, method: str) -> list[Any]:
    """Every pair in a file, checked, for the "direct" or the "sequential" method.
    [implements EXACT-3]"""
    with located(str(path)):
        lines = _TRAILING_COMMENT.sub("", read_text(path, MAX_MEGABYTES)).split("\n")
        layout = find_layout(lines[:HEAD_LINES], partial(_lacking, method))
        with located(f"line {len(layout.heading)}"):
            header, columns = _columns(layout, method)
        rows = {}
        for number, line in enumerate(lines, start=1):
            if layout.is_data(line):
                with located(f"line {number}"):
                    cells = layout.cells(line)
                rows[number] = cells[columns[0]], cells[columns[1]]
        _require_one_decimal_mark(rows)
        check, pairs = FORMS[method][header], []
        for number, row in rows.items():
            with located(f"line {number}"):
                pairs.append(check(*map(_number, header, row)))
        return pairs


def _lacking(method: str, cells: tuple[str, ...]) -> list[str]:
    """The header of either method is found, so that the wrong one gets its own message."""
    names = {cell.upper() for cell in cells}
    if any(names.issuperset(header) for forms in FORMS.values() for header in forms):
        return []
    wanted = ("E or V", "U") if method == "direct" else ("U1", "U2")
    return [choice for choice in wanted if names.isdisjoint(choice.split(" or "))]


def _columns(layout: Layout, method: str) -> tuple[Header, list[int]]:
    names = [name.upper() for name in layout.names]
    headers = [header for header in FORMS[method] if set(header) <= set(names)]
    if not headers:
        wanted = " or ".join(",".join(header) for header in FORMS[method])
        raise InputError(f"the {method} method needs the header {wanted}")
    if len(headers) > 1:
        raise InputError("the header has both E and V; keep one of them")
    for name in headers[0]:
        if names.count(name) > 1:
            raise InputError(f"the header has more than one column {name}")
    return headers[0], [names.index(name) for name in headers[0]]


def _require_one_decimal_mark(rows: dict[int, tuple[str, str]]) -> None:
    """Beside 0.5, the cell 1,250 may mean 1250; beside 0,5 so may 1.250."""
    cells = [(number, cell) for number, row in rows.items() for cell in row]
    commas = [(number, cell) for number, cell in cells if "," in cell]
    if commas and (points := [pair for pair in cells if _DECIMAL_POINT.fullmatch(pair[1])]):
        for number, cell in commas + points:
            if _THOUSANDS.fullmatch(cell):
                raise InputError(
                    f"line {number}: {cell!r} is ambiguous in a file with both decimal points and "
                    "commas; use one decimal mark, and no thousands separator"
                )


def _number(name: str, cell: str) -> Fraction:
    if not cell:
        raise InputError(f"{name} is empty")
    try:
        return parse_rational(cell.replace(",", "."))
    except SsarefError as error:
        problem = str(error).replace(repr(cell.replace(",", ".")), repr(cell))
        raise type(error)(f"{name}: {problem}") from None
