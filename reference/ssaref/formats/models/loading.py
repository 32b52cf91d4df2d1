"""Finding and loading a model, whichever its format."""

import os
from pathlib import Path

from ssaref.core.errors import InputError, LimitError, located
from ssaref.core.model import Model
from ssaref.formats.files import FilePath, read_text
from ssaref.formats.models.toml_reader import parse_toml_model
from ssaref.formats.wording import unknown

MAX_MODEL_MEGABYTES = 50
EXAMPLE_PREFIX = "example:"
EXAMPLES = Path(__file__).parents[2] / "examples"

ModelSource = Model | FilePath


def load(path: FilePath) -> Model:
    """Read a TOML or SBML model from a file, or one that ships, like `example:infection`."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a model is a file's name or comes from load or loads; got {path!r:.60}")
    source = os.fspath(path)
    if "\n" in source:
        raise InputError("load takes a file's name; use loads for the text of a model")
    if source in example_names() and not os.path.exists(source):
        raise InputError(f"{source}: no such file; did you mean {EXAMPLE_PREFIX}{source}?")
    file = example_path(source) if source.startswith(EXAMPLE_PREFIX) else source
    with located(source):
        text = read_text(file, MAX_MODEL_MEGABYTES)
    return loads(text, source)


def loads(text: str, source: str = "the model") -> Model:
    """Read a model from TOML or SBML text. `source` is how messages name it."""
    if not isinstance(text, str):
        raise InputError(f"loads takes a model's text as a str; got {text!r:.60}")
    text = text.removeprefix("\ufeff")
    with located(source):
        if not text.strip():
            raise InputError("is empty")
        try:
            if not text.lstrip().startswith("<"):
                return parse_toml_model(text, source)
            from ssaref.formats.models.sbml_reader import parse_sbml_model

            return parse_sbml_model(text, source)
        except RecursionError:
            raise LimitError(
                "nests its tables or definitions past the limit of the stack"
            ) from None


def as_model(model: ModelSource) -> Model:
    """Let a function take either a model or the path of one."""
    return model if isinstance(model, Model) else load(model)


def example_names() -> list[str]:
    return sorted(path.stem for path in EXAMPLES.glob("*.toml"))


def example_path(name: str) -> Path:
    name = name.removeprefix(EXAMPLE_PREFIX)
    if name not in example_names():
        raise unknown("example", name, example_names())
    return EXAMPLES / f"{name}.toml"
