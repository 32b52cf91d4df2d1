"""A law as tables, CSV or JSON."""

import csv
import math
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import msgspec
import numpy as np

from ssaref.core.errors import located
from ssaref.core.exact.rationals import Rational, exact_text, rounded_text
from ssaref.master import Law
from ssaref.master.distributions import Numbers
from ssaref.master.limits import require_memory
from ssaref.report.text import printable, table

FORMAT_VERSION = 1
TABLE_DIGITS, LARGE_COUNT = 10, 1e7
KINDS = ("mean", "sd")
WITHHELD = "withheld"
CELL_BYTES = 100
MAX_NAMES = 8  # In a note on what is withheld.
# With --digits N, this many more are printed, so that rounding stays within the bound of 10^−N.
SPARE_DIGITS = 2

HeaderAndRows = tuple[list[str], Iterator[Sequence[str]]]


@dataclass(frozen=True)
class LawPrinter:
    """Prints the moments of a law, and the distributions that were asked for."""

    law: Law
    marginal: bool
    joint: bool
    all_times: bool

    def print_tables(self) -> None:
        law = self.law
        self._require_room()
        for header, rows in [self._moments(self._brief, " "), *self._distributions(self._brief)]:
            print(table(header, rows), end="\n\n")
        bounds = [
            (name, *(self._worst(*part) for part in parts))
            for name, *parts in zip(law.names, *map(self._with_errors, KINDS), strict=True)
        ]
        print(table(["name", "mean within", "sd within"], bounds), end="\n\n")
        print("The error column bounds the total-variation distance from the true law.")
        for note in withheld_notes(law):
            print(printable(note))

    def print_csv(self) -> None:
        header, rows = next(self._distributions(self._full), None) or self._bounded_moments()
        csv.writer(sys.stdout, lineterminator="\n").writerows(chain([header], rows))

    def print_json(self) -> None:
        """Numbers are doubles, or strings with --digits. One that is withheld is null."""
        law = self.law
        self._require_room()

        def numbers(values: Any) -> list[Any]:
            return [self._full(x) or None for x in values] if law.digits else [*map(float, values)]

        def errors(kind: str) -> dict[str, list[Any]]:
            return {
                name: [text or None for text in self._error_texts(*pair)]
                if law.digits
                else pair[1].tolist()
                for name, pair in zip(law.names, self._with_errors(kind), strict=True)
            }

        def marginals(index: int) -> dict[str, dict[str, Any]]:
            found = {name: self._marginal(name, index) for name in law.names}
            return {
                name: dict(zip(chances, numbers(chances.values()), strict=True))
                for name, chances in found.items()
            }

        def joint(index: int) -> dict[str, Any]:
            states, chances = law.support(index)
            return {"states": states.tolist(), "probabilities": numbers(chances)}

        document: dict[str, Any] = {
            "version": FORMAT_VERSION,
            "species": law.model.names,
            "times": [msgspec.Raw(rounded_text(time)) for time in law.times],
            "mean": {name: numbers(values) for name, values in law.mean.items()},
            "sd": {name: numbers(values) for name, values in law.sd.items()},
            "error": self._bounds() if law.digits else law.error.tolist(),
            "marginal": marginals(-1),
            **{f"{kind}_error": errors(kind) for kind in KINDS},
            "withheld": law.withheld,
        }
        if self.joint:
            document["joint"] = joint(-1)
        if self.all_times and self.marginal:
            document["marginals"] = list(map(marginals, range(len(law.times))))
        if self.all_times and self.joint:
            document["joints"] = list(map(joint, range(len(law.times))))
        print(msgspec.json.encode(document).decode())

    def _require_room(self) -> None:
        """Tables and JSON are built whole, and CSV a row at a time. [implements CME-5]"""
        law, width = self.law, len(self.law.model.species)
        parts = law.segments if self.all_times else law.segments[-1:]
        cells = 4 * len(law.names) * len(law.times)
        for part in parts:
            ranges = np.minimum(np.ptp(part.states, axis=0), len(part.states) - 1) + 1
            values = int(ranges.sum()) + len(law.model.variables) * len(part.states)
            each = 4 * values * self.marginal + (width + 2) * len(part.states) * self.joint
            cells += each * (len(part.laws) if self.all_times else 1)
        with located(law.model.source):
            require_memory(cells * (CELL_BYTES + 3 * (law.digits or 0)), "all but CSV output")

    def _moments(self, text: Callable[[Any], str], joiner: str) -> HeaderAndRows:
        law = self.law
        header = [f"{name}{joiner}{kind}" for kind in KINDS for name in law.names]
        columns = [map(text, values.tolist()) for values in (*law.mean.values(), *law.sd.values())]
        rows = zip(map(rounded_text, law.times), *columns, self._bounds(), strict=True)
        return ["time", *header, "error"], rows

    def _bounded_moments(self) -> HeaderAndRows:
        """The moments in full, then their bounds, and last the reasons for any that are empty."""
        header, rows = self._moments(self._full, "-")
        count = len(header) - 2
        errors = [self._error_texts(*pair) for kind in KINDS for pair in self._with_errors(kind)]
        notes = " ".join(withheld_notes(self.law))
        return [*header, *(f"{title}-error" for title in header[1 : count + 1]), "withheld"], (
            (*row, *bounds, "" if all(bounds) else notes)
            for row, *bounds in zip(rows, *errors, strict=True)
        )

    def _with_errors(self, kind: str) -> Iterator[tuple[Numbers, Numbers]]:
        """For each name, the moments of one kind and their bounds."""
        values, errors = getattr(self.law, kind), getattr(self.law, f"{kind}_error")
        return zip(values.values(), errors.values(), strict=True)

    def _error_texts(self, values: Numbers, errors: Numbers) -> Iterator[str]:
        """The bounds on moments that are printed in full. A double's covers its shortest text."""
        return map(rounded_up, self._as_printed(values, errors, 0).tolist())

    def _worst(self, values: Numbers, errors: Numbers) -> str:
        """One bound for a whole column of the table."""
        rounding = np.where(abs(values) < LARGE_COUNT, 5 * 10.0**-TABLE_DIGITS, 5e-16)
        shown = self._as_printed(values, errors, rounding)[errors == errors]
        # The exact value at time 0 must not make a withheld column look exact.
        is_withheld = len(shown) < len(errors) and not shown.any()
        return WITHHELD if is_withheld else rounded_up(shown.max())

    def _as_printed(self, values: Numbers, errors: Numbers, rounding: Any) -> Numbers:
        """Bounds that cover the values' text too. `rounding` is its relative error, for doubles."""
        if digits := self.law.digits:
            return np.asarray(errors + abs(values) / 10 ** (digits + SPARE_DIGITS - 1))
        return np.asarray(errors + abs(values) * rounding)

    def _distributions(self, text: Callable[[Any], str]) -> Iterator[HeaderAndRows]:
        law = self.law
        indices = range(0 if self.all_times else len(law.times) - 1, len(law.times))
        times = [(index, rounded_text(law.times[index])) for index in indices]
        marginal_rows = (
            (time, name, value, text(chance))
            for index, time in times
            for name in law.names
            for value, chance in self._marginal(name, index).items()
        )
        joint_rows = (
            (time, *map(str, state.tolist()), text(chance if law.digits else float(chance)))
            for index, time in times
            for state, chance in zip(*law.support(index), strict=True)
        )
        if self.marginal:
            yield ["time", "name", "value", "probability"], marginal_rows
        if self.joint:
            yield ["time", *law.model.names, "probability"], joint_rows

    def _marginal(self, name: str, index: int) -> dict[str, Any]:
        """A marginal, keyed by the text of each value. Values that print alike are added up."""
        merged: dict[str, Any] = {}
        for value, chance in self.law.marginal(name, index).items():
            text = _value_text(value)
            merged[text] = merged.get(text, 0) + chance
        return merged

    def _bounds(self) -> list[str]:
        """The error bounds, rounded up."""
        if self.law.digits:
            return [f"1e-{self.law.digits}" if error else "0" for error in self.law.error]
        return list(map(rounded_up, self.law.error.tolist()))

    def _brief(self, number: Any) -> str:
        if self.law.digits or math.isnan(number):
            return self._full(number) or WITHHELD
        # A large count keeps its whole part and a little more, so that a small drift still shows.
        return f"{number:.{TABLE_DIGITS if abs(number) < LARGE_COUNT else 16}g}"

    def _full(self, number: Any) -> str:
        """The text of a number, which is empty if it is withheld."""
        if number != number:
            return ""
        digits = self.law.digits
        return number.context.nstr(number, digits + SPARE_DIGITS) if digits else repr(number)


def withheld_notes(law: Law) -> list[str]:
    """A sentence for each reason for which moments are withheld."""
    notes = []
    for reason in dict.fromkeys(law.withheld.values()):
        names = [name for name, given in law.withheld.items() if given == reason]
        more = f" and {len(names) - MAX_NAMES} more" if len(names) > MAX_NAMES else ""
        notes.append(f"Withheld for {', '.join(names[:MAX_NAMES])}{more}: {reason}.")
    return notes


def rounded_up(bound: Any) -> str:
    """A bound to two digits, or nothing if it is NaN."""
    if bound != bound or not bound:
        return "" if bound else "0"
    return (
        f"{bound * 1.06:.1e}" if isinstance(bound, float) else bound.context.nstr(bound * 1.06, 2)
    )


def _value_text(value: Rational | None) -> str:
    if value is None:
        return "undefined"
    return exact_text(value) if value.denominator == 1 else rounded_text(value)
