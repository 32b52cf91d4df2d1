"""A law as tables, CSV or JSON."""

import csv
import math
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import msgspec

from ssaref.core.exact.rationals import Rational, exact_text, rounded_text
from ssaref.master import Law
from ssaref.report.text import table

FORMAT_VERSION = 1
TABLE_DIGITS = 10
# With --digits N, these further digits keep the rounding of the print under the bound of 10^−N.
SPARE_DIGITS = 2

Table = tuple[list[str], Iterator[Sequence[str]]]
Writer = Callable[[Any], str]


class Wanted(NamedTuple):
    marginal: bool = False
    joint: bool = False
    all_times: bool = False

    def indices(self, law: Law) -> range:
        return range(0 if self.all_times else len(law.times) - 1, len(law.times))


def print_tables(law: Law, wanted: Wanted) -> None:
    def write(number: Any) -> str:
        return (_in_full(law, number) if law.digits else _rounded(number)) or "undefined"

    for header, rows in [_moments(law, write, " "), *_distributions(law, wanted, write)]:
        print(table(header, rows), end="\n\n")
    print("The error column bounds the total-variation distance from the true law.")
    print("On an infinite state set it covers probabilities, and not means or deviations.")


def print_csv(law: Law, wanted: Wanted) -> None:
    def write(number: Any) -> str:
        return _in_full(law, number)

    header, rows = next(_distributions(law, wanted, write), None) or _moments(law, write, "-")
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(rows)


def print_json(law: Law, wanted: Wanted) -> None:
    """Numbers are doubles, or strings in a law solved to a number of digits. Undefined is null."""

    def numbers(values: Any) -> list[Any]:
        if law.digits:
            return [_in_full(law, value) or None for value in values]
        return list(map(float, values))

    def marginals(index: int) -> dict[str, dict[str, Any]]:
        found = {name: _marginal(law, name, index) for name in law.names}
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
        "error": _bounds(law) if law.digits else law.error.tolist(),
        "marginal": marginals(-1),
    }
    if wanted.joint:
        document["joint"] = joint(-1)
    if wanted.all_times and wanted.marginal:
        document["marginals"] = list(map(marginals, wanted.indices(law)))
    if wanted.all_times and wanted.joint:
        document["joints"] = list(map(joint, wanted.indices(law)))
    print(msgspec.json.encode(document).decode())


def _moments(law: Law, write: Writer, joiner: str) -> Table:
    header = [f"{name}{joiner}{kind}" for kind in ("mean", "sd") for name in law.names]
    columns = [map(write, values.tolist()) for values in (*law.mean.values(), *law.sd.values())]
    rows = zip(map(rounded_text, law.times), *columns, _bounds(law), strict=True)
    return ["time", *header, "error"], rows


def _distributions(law: Law, wanted: Wanted, write: Writer) -> Iterator[Table]:
    times = [(index, rounded_text(law.times[index])) for index in wanted.indices(law)]
    if wanted.marginal:
        yield (
            ["time", "name", "value", "probability"],
            (
                (time, name, value, write(chance))
                for index, time in times
                for name in law.names
                for value, chance in _marginal(law, name, index).items()
            ),
        )
    if wanted.joint:
        yield (
            ["time", *law.model.names, "probability"],
            (
                (time, *map(str, state), write(chance))
                for index, time in times
                for state, chance in law.joint(index).items()
            ),
        )


def _marginal(law: Law, name: str, index: int) -> dict[str, Any]:
    """A marginal by the text of each value. Values that print alike are added up."""
    merged: dict[str, Any] = {}
    for value, chance in law.marginal(name, index).items():
        text = _value_text(value)
        merged[text] = merged.get(text, 0) + chance
    return merged


def _value_text(value: Rational | None) -> str:
    if value is None:
        return "undefined"
    return exact_text(value) if value.denominator == 1 else rounded_text(value)


def _bounds(law: Law) -> list[str]:
    """The bounds, rounded up."""
    if law.digits:
        return [f"1e-{law.digits}" if error else "0" for error in law.error]
    return [f"{error * 1.06:.1e}" if error else "0" for error in law.error.tolist()]


def _rounded(number: float) -> str:
    # A large count keeps its whole part and a little more, so that a small drift still shows.
    digits = TABLE_DIGITS if abs(number) < 1e7 else 16
    return "" if math.isnan(number) else f"{number:.{digits}g}"


def _in_full(law: Law, number: Any) -> str:
    """The text of a number, which is empty if it is undefined."""
    if number != number:
        return ""
    return number.context.nstr(number, law.digits + SPARE_DIGITS) if law.digits else repr(number)
