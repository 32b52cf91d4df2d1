"""`ssaref starter`: print a correct adapter to begin from."""

import sys
from importlib.resources import files
from typing import Annotated

from typer import Argument

from ssaref.core.errors import InputError

_SUFFIXES = {"python": "py", "javascript": "js", "cpp": "cpp", "r": "R"}
_OTHER_NAMES = {"py": "python", "js": "javascript", "node": "javascript", "c++": "cpp"}


def starter(
    language: Annotated[str, Argument(metavar="LANGUAGE", help="python, javascript, cpp or r.")],
) -> None:
    """Print a short, correct simulator that speaks the protocol, to adapt to your own."""
    suffix = _SUFFIXES.get(_OTHER_NAMES.get(language.lower(), language.lower()))
    if suffix is None:
        raise InputError(f"there is no starter in {language!r}; there are {', '.join(_SUFFIXES)}")
    sys.stdout.write((files("ssaref") / "starters" / f"adapter.{suffix}").read_text("utf-8"))
