"""Calling a template's program: the files that it is given, and the files that it leaves."""

import glob
import os
import re
import shutil
import signal
import subprocess
from dataclasses import replace
from pathlib import Path

import msgspec

from ssaref.adapters.template.command import MODEL_FORMATS, Template, filled
from ssaref.core.errors import LimitError
from ssaref.core.model import Model
from ssaref.formats.models.net_writer import net_text
from ssaref.formats.models.toml_writer import toml_text
from ssaref.formats.tables.cells import natural_order
from ssaref.formats.tables.names import role_of
from ssaref.protocol.export import model_message
from ssaref.protocol.importing import message_model
from ssaref.protocol.messages import SamplesRequest, UnsupportedError
from ssaref.protocol.serving import ReportedError, refusing

# The names in a call's own folder.
OUT, STDOUT, STDERR = "{out}", ".stdout", ".stderr"
_OUT_NAME = "table"
_FILE_NAMES = {"sbml": "model.xml", "toml": "model.toml", "net": "model.net", "json": "model.json"}
_LAST_BYTES = 2000


class Calls:
    """The calls that answer one request. Each has a numbered folder inside `folder`."""

    def __init__(self, template: Template, request: SamplesRequest, folder: Path) -> None:
        self.template, self.folder = template, folder
        with refusing(LimitError):
            self.model = _with_plain_names(message_model(request.model))
        self.model_folder = folder / "model"
        self.model_folder.mkdir()
        horizon, intervals = request.times[-1], len(request.times) - 1
        numbers = {"horizon": horizon, "step": horizon / intervals, "runs": request.runs}
        numbers |= {"points": intervals + 1, "intervals": intervals}
        self.values = {name: repr(value).removesuffix(".0") for name, value in numbers.items()}
        for name in template.used.intersection(MODEL_FORMATS):
            path = self.model_folder / _FILE_NAMES[name]
            path.write_text(_model_text(name, self.model), encoding="utf-8")
            self.values[name] = str(path)
        # When a species that no reaction consumes first appears, run_network asks BNG2.pl for its
        # reactions, and crashes at the end of its input. This is BNG2.pl's way to say "none".
        self.input = folder / "input"
        self.input.write_text("continue\n" * len(self.model.species) * ("net" in template.used))

    def call(self, number: int, seed: int) -> None:
        """Raises UnsupportedError if the program declines, and ReportedError if it fails."""
        own = self.folder / str(number)
        own.mkdir()
        values = self.values | {"seed": str(seed), "out": str(own / _OUT_NAME)}
        words = [filled(word, values) for word in self.template.words]
        table = self.template.table
        elsewhere = Path(filled(table, values)) if table and self.is_table_shared else None
        if elsewhere:
            elsewhere.unlink(missing_ok=True)  # A call that was stopped may have left it.
        with (
            open(self.input, "rb", 0) as source,
            open(own / STDOUT, "wb", 0) as output,
            open(own / STDERR, "wb", 0) as errors,
        ):
            try:
                status = subprocess.call(words, stdin=source, stdout=output, stderr=errors)
            except OSError as error:
                raise ReportedError(f"cannot start {words[0]}: {error.strerror}") from None
        if elsewhere and elsewhere.is_file():
            shutil.move(elsewhere, own / _OUT_NAME)
        if status == self.template.decline_status:
            raise UnsupportedError(self.last_words(number) or f"it exited with status {status}")
        if status:
            ending = f"exited with status {status}"
            if status < 0:
                ending = f"was killed by signal {-status} ({signal.strsignal(-status)})"
            ending += f" at seed {seed}" * ("seed" in self.template.used)
            raise ReportedError(f"the program {ending}: {self.last_words(number)}".strip(": "))

    @property
    def is_table_shared(self) -> bool:
        """Whether every call writes its table to the same place."""
        return self.template.table is not None and not self.template.table.startswith(OUT)

    def places(self, number: int) -> list[str]:
        """Patterns for where a call's table may be. Numbers in a name may differ between calls."""
        if self.is_table_shared:
            return [_OUT_NAME]
        if self.template.table:
            parts = self.template.table.replace(OUT, _OUT_NAME).split("*")
            return ["*".join(map(glob.escape, parts))]
        if "out" not in self.template.used:
            return [STDOUT]
        own = self.folder / str(number)
        names = {str(path.relative_to(own)) for path in own.rglob("*") if path.is_file()}
        return sorted({re.sub(r"\d+", "*", glob.escape(n)) for n in names - {STDOUT, STDERR}})

    def files(self, number: int, place: str) -> list[str]:
        own = os.path.join(self.folder, str(number))
        names = sorted(glob.glob(place, root_dir=own), key=natural_order)
        return [os.path.join(own, name) for name in names]

    def last_words(self, number: int) -> str:
        """The end of what a call wrote to standard error, or else to standard output."""
        for name in (STDERR, STDOUT):
            if lines := self.last_lines(number, name):
                return " | ".join(lines)[-300:]
        return ""

    def last_lines(self, number: int, name: str) -> list[str]:
        with open(self.folder / str(number) / name, "rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - _LAST_BYTES, 0))
            lines = self.without_paths(file.read().decode(errors="replace")).splitlines()
        return list(filter(None, map(str.strip, lines)))[-3:]

    def without_paths(self, text: str) -> str:
        """Scratch files are gone by the time that anyone reads a message."""
        start = re.escape(str(self.folder))
        text = re.sub(rf"{start}/\d+/{re.escape(STDOUT)}", "standard output", text)
        return re.sub(rf"{start}/\w+/", "", re.sub(rf"{start}/\d+/{_OUT_NAME}", OUT, text))


def _with_plain_names(model: Model) -> Model:
    """Rename the species if a table's header could mean something else by one of their names."""
    for number, name in enumerate(model.names, start=1):
        if role_of(name) or (re.fullmatch(r"S\d+", name) and name != f"S{number}"):
            species = (replace(each, name=f"S{n}") for n, each in enumerate(model.species, 1))
            return replace(model, species=tuple(species))
    return model


@refusing(LimitError)
def _model_text(format_name: str, model: Model) -> str:
    if format_name == "net" and not model.is_plain:
        raise LimitError("a .net file cannot hold interventions, or rates that switch")
    if format_name in ("toml", "net"):
        return toml_text(model) if format_name == "toml" else net_text(model)
    message = model_message(model)
    return message.sbml if format_name == "sbml" else msgspec.json.encode(message).decode()
