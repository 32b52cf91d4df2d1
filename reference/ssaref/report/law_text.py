"""A law as tables, CSV or JSON."""

import csv
import math
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import msgspec

from ssaref.core.exact.rationals import Rational, exact_text, rounded_text
from ssaref.master import Law
from ssaref.report.text import table

FORMAT_VERSION = 1
TABLE_DIGITS = 10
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
        for header, rows in [self._moments(self._brief, " "), *self._distributions(self._brief)]:
            print(table(header, rows), end="\n\n")
        print("The error column bounds the total-variation distance from the true law.")
        print("On an infinite state set it covers probabilities, and not means or deviations.")

    def print_csv(self) -> None:
        header, rows = next(self._distributions(self._full), None) or self._moments(self._full, "-")
        csv.writer(sys.stdout, lineterminator="\n").writerows(chain([header], rows))

    def print_json(self) -> None:
        """Numbers are doubles, or strings with --digits. An undefined one is null."""
        law = self.law

        def numbers(values: Any) -> list[Any]:
            return [self._full(x) or None for x in values] if law.digits else [*map(float, values)]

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
        }
        if self.joint:
            document["joint"] = joint(-1)
        if self.all_times and self.marginal:
            document["marginals"] = list(map(marginals, range(len(law.times))))
        if self.all_times and self.joint:
            document["joints"] = list(map(joint, range(len(law.times))))
        print(msgspec.json.encode(document).decode())

    def _moments(self, text: Callable[[Any], str], joiner: str) -> HeaderAndRows:
        law = self.law
        header = [f"{name}{joiner}{kind}" for kind in ("mean", "sd") for name in law.names]
        columns = [map(text, values.tolist()) for values in (*law.mean.values(), *law.sd.values())]
        rows = zip(map(rounded_text, law.times), *columns, self._bounds(), strict=True)
        return ["time", *header, "error"], rows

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
            (time, *map(str, state), text(chance))
            for index, time in times
            for state, chance in law.joint(index).items()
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
        return [f"{error * 1.06:.1e}" if error else "0" for error in self.law.error.tolist()]

    def _brief(self, number: Any) -> str:
        if self.law.digits or math.isnan(number):
            return self._full(number) or "undefined"
        # A large count keeps its whole part and a little more, so that a small drift still shows.
        return f"{number:.{TABLE_DIGITS if abs(number) < 1e7 else 16}g}"

    def _full(self, number: Any) -> str:
        """The text of a number, which is empty if it is undefined."""
        if number != number:
            return ""
        digits = self.law.digits
        return number.context.nstr(number, digits + SPARE_DIGITS) if digits else repr(number)


def _value_text(value: Rational | None) -> str:
    if value is None:
        return "undefined"
    return exact_text(value) if value.denominator == 1 else rounded_text(value)
