"""Finding and loading a model, whichever its format."""

import os
import re
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from ssaref.collector import collector_paused
from ssaref.core.errors import InputError, LimitError, located
from ssaref.core.exact.rationals import Number
from ssaref.core.model import Model
from ssaref.formats.files import FilePath, read_text
from ssaref.formats.models.changes import Changes, exact_changes
from ssaref.formats.wording import unknown

# Each format's name, and a pattern for how its text starts. The first that matches is used, so TOML
# stays last. NAME_reader.py has parse_NAME_model, which takes (text, source, changes).
FORMATS = {
    "sbml": r"\s*<",
    "net": r"(?i)(?:[^\n=#]*+(?:#.*+)?\n)*?[^\S\n]*begin[ \t]+\w",
    "toml": r"",
}
MAX_MODEL_MEGABYTES = 50
EXAMPLE_PREFIX = "example:"
EXAMPLES = Path(__file__).parents[2] / "examples"

ModelSource = Model | FilePath
# What a user gives as `set`: new values for parameters and initial counts, by name.
Settings = Mapping[str, Number] | None

# For each loaded model that is still in use, by its id: its text, and the changes made to that.
_origins: dict[int, tuple[str, Changes]] = {}


def load(path: FilePath, *, set: Settings = None) -> Model:
    """Read a model from a file, or a built-in example like `example:infection`.

    `set` changes parameters and initial counts, as if the file had been edited.
    """
    return loads(*_read(path), set=set)


def _read(path: FilePath) -> tuple[str, str]:
    """A model's text, and how messages name it."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a model is a file's name or comes from load or loads; got {path!r:.60}")
    source = os.fspath(path)
    if "\n" in source:
        raise InputError("load takes a file's name; use loads for the text of a model")
    if source in example_names() and not os.path.exists(source):
        raise InputError(f"{source}: no such file; did you mean {EXAMPLE_PREFIX}{source}?")
    if source.startswith(EXAMPLE_PREFIX):
        return example_text(source), source
    with located(source):
        return read_text(source, MAX_MODEL_MEGABYTES), source


def loads(text: str, source: str = "the model", *, set: Settings = None) -> Model:
    """Read a model from its text. `source` is how messages name it."""
    if not isinstance(text, str):
        raise InputError(f"loads takes a model's text as a str; got {text!r:.60}")
    text = text.removeprefix("\ufeff")
    changes = exact_changes(set)
    with parsing(source, text) as form:
        reader = import_module(f"ssaref.formats.models.{form}_reader")  # Late: libSBML is large.
        parse: Callable[[str, str, Changes], Model] = getattr(reader, f"parse_{form}_model")
        model = parse(text, source, changes)
    _origins[id(model)] = text, changes
    weakref.finalize(model, _origins.pop, id(model))
    return model


@contextmanager
def parsing(source: str, text: str) -> Iterator[str]:
    """The name of a text's format. Any error in the block names the source."""
    with located(source), collector_paused():
        if not text.strip():
            raise InputError("is empty")
        try:
            yield next(name for name, start in FORMATS.items() if re.match(start, text))
        except RecursionError:
            raise LimitError("its nesting is past the limit of Python's stack") from None


def as_model(model: ModelSource, settings: Settings = None) -> Model:
    """Let a function take either a model or the path of one, and `set` with either."""
    if isinstance(model, Model) and not exact_changes(settings):
        return model
    text, source, changes = origin_of(model, settings, "set")
    return loads(text, source, set=changes)


def with_functions(model: Model, names: Iterable[str]) -> Model:
    """A loaded model, with any of these names that is a function of its .net file as a variable."""
    if others := [name for name in names if name not in (*model.names, *dict(model.variables))]:
        text, changes = _origins[id(model)]
        with parsing(model.source, text) as form:
            if form == "net":
                reader = import_module("ssaref.formats.models.net_reader")
                functions = reader.functions_of(text, changes, others)
                return replace(model, variables=(*model.variables, *functions.items()))
    return model


def origin_of(model: ModelSource, settings: Settings, user: str) -> tuple[str, str, Changes]:
    """A model's text, its source, and all the changes to make to it."""
    if not isinstance(model, Model):
        return *_read(model), exact_changes(settings)
    if id(model) not in _origins:  # Its parameters are numbers by now, and have lost their names.
        raise InputError(f"{model.source}: {user} needs a file, or a model from load or loads")
    text, earlier = _origins[id(model)]
    return text, model.source, {**earlier, **exact_changes(settings)}


def example_names() -> list[str]:
    return sorted(path.stem for path in EXAMPLES.glob("*.toml"))


def example_text(name: str) -> str:
    name = name.removeprefix(EXAMPLE_PREFIX)
    if name not in example_names():
        raise unknown("example", name, example_names())
    return (EXAMPLES / f"{name}.toml").read_text(encoding="utf-8")
