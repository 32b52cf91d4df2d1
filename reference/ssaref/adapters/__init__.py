"""The built-in adapters. Each is a program that speaks the protocol for one simulator."""

import shutil
import sys
from importlib.util import find_spec
from typing import NamedTuple

from ssaref.core.errors import InputError


class Adapter(NamedTuple):
    """How to start an adapter, and what it needs."""

    arguments: tuple[str, ...]  # Its module in this package, then any options.
    imports: str  # The simulator's own module.
    extra: str


ADAPTERS = {
    "gillespy2-cpp": Adapter(("gillespy2", "cpp"), "gillespy2", "gillespy2"),
    "gillespy2-numpy": Adapter(("gillespy2", "numpy"), "gillespy2", "gillespy2"),
    "roadrunner": Adapter(("roadrunner",), "roadrunner", "roadrunner"),
    "copasi": Adapter(("copasi",), "basico", "copasi"),
    "rebop": Adapter(("rebop",), "rebop", "rebop"),
    "bngsim": Adapter(("bngsim",), "bngsim", "bngsim"),
    "bioscrape": Adapter(("bioscrape",), "bioscrape", "bioscrape"),
    "stochpy": Adapter(("stochpy",), "stochpy", "stochpy"),
    "ssaref": Adapter(("direct",), "ssaref", ""),
}
NAMES = tuple(ADAPTERS)


def command(name: str) -> list[str]:
    """The command that starts a built-in adapter."""
    if name not in ADAPTERS:
        raise InputError(
            f"there is no built-in adapter {name!r}; there are {', '.join(NAMES)}. "
            "To check a program of your own, use: ssaref check -- COMMAND"
        )
    (module, *options), imports, extra = ADAPTERS[name]
    if find_spec(imports) is None:
        raise InputError(
            f'{name} is not installed. In a clone of ssaref, run: pip install ".[{extra}]"'
        )
    if name == "gillespy2-cpp" and not shutil.which("g++"):
        raise InputError(f"{name} compiles each model with g++, which is not on PATH")
    # With -P, a file in the working directory cannot stand in for the simulator.
    return [sys.executable, "-P", "-m", f"{__name__}.{module}", *options]
