"""Finding and loading a model, whichever its format."""

import os
import re
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from ssaref.core.errors import InputError, LimitError, located
from ssaref.core.model import Model
from ssaref.formats.files import FilePath, read_text
from ssaref.formats.wording import unknown

# To add a format, add a row: a pattern for how its text starts, its module in this folder, and the
# function there that takes (text, source) and returns a Model. The first row that matches is used,
# so TOML stays last.
FORMATS = [
    (r"\s*<", "sbml_reader", "parse_sbml_model"),
    (r"(?i)(?:\s|#.*+|[a-z]++\(.*+)*+begin\s", "net_reader", "parse_net_model"),
    (r"", "toml_reader", "parse_toml_model"),
]
MAX_MODEL_MEGABYTES = 50
EXAMPLE_PREFIX = "example:"
EXAMPLES = Path(__file__).parents[2] / "examples"

ModelSource = Model | FilePath


def load(path: FilePath) -> Model:
    """Read a TOML or SBML model from a file, or a built-in example like `example:infection`."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a model is a file's name or comes from load or loads; got {path!r:.60}")
    source = os.fspath(path)
    if "\n" in source:
        raise InputError("load takes a file's name; use loads for the text of a model")
    if source in example_names() and not os.path.exists(source):
        raise InputError(f"{source}: no such file; did you mean {EXAMPLE_PREFIX}{source}?")
    if source.startswith(EXAMPLE_PREFIX):
        return loads(example_text(source), source)
    with located(source):
        text = read_text(source, MAX_MODEL_MEGABYTES)
    return loads(text, source)


def loads(text: str, source: str = "the model") -> Model:
    """Read a model from TOML or SBML text. `source` is how messages name it."""
    if not isinstance(text, str):
        raise InputError(f"loads takes a model's text as a str; got {text!r:.60}")
    text = text.removeprefix("\ufeff")
    with located(source):
        if not text.strip():
            raise InputError("is empty")
        _, module, function = next(row for row in FORMATS if re.match(row[0], text))
        reader = import_module(f"ssaref.formats.models.{module}")  # Late, since libSBML is large.
        parse: Callable[[str, str], Model] = getattr(reader, function)
        try:
            return parse(text, source)
        except RecursionError:
            raise LimitError("its nesting is past the limit of Python's stack") from None


def as_model(model: ModelSource) -> Model:
    """Let a function take either a model or the path of one."""
    return model if isinstance(model, Model) else load(model)


def example_names() -> list[str]:
    return sorted(path.stem for path in EXAMPLES.glob("*.toml"))


def example_text(name: str) -> str:
    name = name.removeprefix(EXAMPLE_PREFIX)
    if name not in example_names():
        raise unknown("example", name, example_names())
    return (EXAMPLES / f"{name}.toml").read_text(encoding="utf-8")
