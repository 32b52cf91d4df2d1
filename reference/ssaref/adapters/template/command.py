"""A template: a command with placeholders, and what is known of the program that it starts."""

import re
import shlex
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property

from ssaref.core.errors import InputError, located
from ssaref.formats.wording import unknown

MODEL_FORMATS = ("sbml", "toml", "net", "json")
GRID = ("points", "intervals", "step")
PLACEHOLDERS = (*MODEL_FORMATS, "horizon", *GRID, "seed", "runs", "out")
DECLINE_STATUS = 77  # Automake's and Meson's status for a skipped test.

# A name in double braces stands for itself in single ones.
_PLACEHOLDER = re.compile(r"\{(\{[A-Za-z_]\w*\})\}|\{([A-Za-z_]\w*)\}")
_SHELL_OPERATOR = re.compile(r"\d?[<>].*|\|\|?|&&?|&>.*|;")


@dataclass(frozen=True)
class Template:
    """Each field is the flag of that name. Raises InputError if they cannot work."""

    template: str
    table: str | None = None  # the file that the program really writes
    columns: str | None = None  # for a table without a header
    decline_status: int = DECLINE_STATUS

    def __post_init__(self) -> None:
        with located("the template"):
            self._require_a_command()
            self._require_placeholders()
        if self.table is not None:
            for name in _names_in(self.table) - (self.used & {"out", *MODEL_FORMATS}):
                raise InputError(
                    f"--table cannot have {{{name}}}; it may have the template's own {{out}} or "
                    "model file, and * for a part of the name that varies"
                )
            if "*" in self.table and "out" not in _names_in(self.table):
                raise InputError("--table may have a * only with {out}")
        if self.columns is not None and self.column_names(["{species}"]).count("{species}") != 1:
            raise InputError("--columns needs {species} once, as in: --columns 'time,{species}'")
        if self.decline_status not in range(1, 256):
            raise InputError(f"--decline-status is from 1 to 255, and not {self.decline_status!r}")

    @cached_property
    def words(self) -> list[str]:
        return shlex.split(self.template)

    @cached_property
    def used(self) -> set[str]:
        return set().union(*map(_names_in, self.words))

    @property
    def starts_for_each_run(self) -> bool:
        return "runs" not in self.used

    @property
    def logs_events(self) -> bool:
        """A program that is told of no grid can only write every event."""
        return self.used.isdisjoint(GRID)

    @property
    def fixed_table(self) -> str | None:
        """The table's path, if it is outside the scratch folder."""
        return None if self.table is None or _names_in(self.table) else filled(self.table, {})

    @property
    def flags(self) -> list[str]:
        """The words that give this template on the command line."""
        fields = asdict(self).items()
        given = [(name, value) for name, value in fields if value not in (None, DECLINE_STATUS)]
        return [w for name, value in given for w in (f"--{name.replace('_', '-')}", str(value))]

    def column_names(self, species: list[str]) -> list[str]:
        names = [name.strip() for name in self.columns.split(",")] if self.columns else []
        return [each for name in names for each in (species if name == "{species}" else [name])]

    def _require_a_command(self) -> None:
        if not isinstance(self.template, str):
            raise InputError("it must be one string, as it would be typed in a shell")
        try:
            words = self.words
        except ValueError as error:
            is_quote = "quotation" in str(error)
            raise InputError(
                "its quotes are unbalanced" if is_quote else "it ends with a backslash"
            ) from None
        if not words:
            raise InputError("it is empty")
        with suppress(ValueError):  # This way of splitting keeps the quotes, but has no escapes.
            for word in filter(_SHELL_OPERATOR.fullmatch, shlex.split(self.template, posix=False)):
                raise InputError(
                    f"it has {word!r}, but never meets a shell; put such steps in a script, or "
                    "put quotes around the word to pass it on as it is"
                )
        if not shutil.which(words[0]):
            problem = "is not an executable file" if "/" in words[0] else "is not on PATH"
            is_here = "/" not in words[0] and shutil.which(f"./{words[0]}")
            hint = f"; for the one in this folder, write ./{words[0]}" if is_here else ""
            raise InputError(f"cannot start {words[0]}: it {problem}{hint}")

    def _require_placeholders(self) -> None:
        for name in sorted(self.used - set(PLACEHOLDERS)):
            problem = unknown("placeholder", f"{{{name}}}", [f"{{{n}}}" for n in PLACEHOLDERS])
            raise InputError(f"{problem} (There are {', '.join(PLACEHOLDERS)}.)")
        if self.used.isdisjoint(MODEL_FORMATS):
            raise InputError("it has no model; add {sbml}, {toml}, {net} or {json}")
        has_length = "step" in self.used and not self.used.isdisjoint(("points", "intervals"))
        if "horizon" not in self.used and not has_length:
            raise InputError(
                "it has no horizon; add {horizon}, or {step} with {points} or {intervals}"
            )


def filled(word: str, values: Mapping[str, str]) -> str:
    """One pass, so that a value is never searched for placeholders of its own."""
    return _PLACEHOLDER.sub(lambda found: found[1] or values[found[2]], word)


def _names_in(word: str) -> set[str]:
    return {name for _, name in _PLACEHOLDER.findall(word) if name}
