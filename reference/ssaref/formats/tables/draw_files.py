"""Draws files: tables of (E, U), (V, U) or (U1, U2)."""

import re
from collections.abc import Iterable
from fractions import Fraction
from functools import partial
from typing import Any

from ssaref.core.draws import FORMS
from ssaref.core.errors import InputError, SsarefError, located
from ssaref.core.exact.rationals import parse_rational
from ssaref.formats.files import FilePath, read_text
from ssaref.formats.tables.layout import HEAD_LINES, find_layout

MAX_MEGABYTES = 100

_TRAILING_COMMENT = re.compile(r'(?<=\S)[ \t]+#[^"\n]*$', re.MULTILINE)
_DECIMAL_POINT = re.compile(r"[-+]?\d*\.\d+(?:e[-+]?\d+)?", re.IGNORECASE)
_THOUSANDS = re.compile(r"\+?[1-9]\d{0,2}[.,]\d{3}")


def read_draws(path: FilePath, method: str) -> list[Any]:
    """Every pair in a file, checked for the given method. [implements EXACT-3]"""
    with located(str(path)):
        lines = _TRAILING_COMMENT.sub("", read_text(path, MAX_MEGABYTES)).split("\n")
        layout = find_layout(lines[:HEAD_LINES], partial(_lacking, method))
        with located(f"line {len(layout.heading)}"):
            header, (first, second) = draw_columns(layout.names, method)
        rows = {}
        for number, line in enumerate(lines, start=1):
            if layout.is_data(line):
                with located(f"line {number}"):
                    cells = layout.cells(line)
                rows[number] = cells[first], cells[second]
        _require_one_decimal_mark(rows)
        check, pairs = FORMS[method][header], []
        for number, row in rows.items():
            with located(f"line {number}"):
                pairs.append(check(*map(_number, header, row)))
        return pairs


def _lacking(method: str, cells: tuple[str, ...]) -> list[str]:
    """Either method's header is accepted here, so that the wrong one gets its own message."""
    names = {cell.upper() for cell in cells}
    if any(names.issuperset(header) for forms in FORMS.values() for header in forms):
        return []
    choices = (dict.fromkeys(column) for column in zip(*FORMS[method], strict=True))
    return [" or ".join(choice) for choice in choices if names.isdisjoint(choice)]


def draw_columns(titles: Iterable[object], method: str) -> tuple[tuple[str, str], list[int]]:
    """Which form of pair a table with these column titles holds, and where the two columns are."""
    names = [str(title).strip().upper() for title in titles]
    headers = [header for header in FORMS[method] if set(header) <= set(names)]
    if len(headers) != 1:
        wanted = ", or else ".join(" and ".join(header) for header in FORMS[method])
        hint = "; there are both E and V, so keep one of them" if headers else ""
        raise InputError(f"the draws of the {method} method need the columns {wanted}{hint}")
    for name in headers[0]:
        if names.count(name) > 1:
            advice = "in any letter case, it is the same name"
            raise InputError(f"there is more than one column {name}: {advice}")
    return headers[0], [names.index(name) for name in headers[0]]


def _require_one_decimal_mark(rows: dict[int, tuple[str, str]]) -> None:
    """In a file that has 0.5, the cell 1,250 may mean 1250. So may 1.250 in one that has 0,5."""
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
    except SsarefError:
        with located(name):
            return parse_rational(cell)  # This fails too, and quotes the cell as it was typed.
