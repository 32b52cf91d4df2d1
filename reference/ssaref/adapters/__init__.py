"""The built-in adapters. Each is a program that speaks the protocol for one simulator."""

import shutil
import sys
from importlib.util import find_spec
from typing import NamedTuple

from ssaref.core.errors import InputError


class BuiltInAdapter(NamedTuple):
    """How to start an adapter, and what it needs."""

    module: str  # In this package. The extra that installs the simulator has the same name.
    imports: str  # The simulator's own module.
    options: tuple[str, ...] = ()
    starts_for_each_run: bool = False


ADAPTERS = {
    "gillespy2-cpp": BuiltInAdapter("gillespy2", "gillespy2", ("cpp",)),
    "gillespy2-numpy": BuiltInAdapter("gillespy2", "gillespy2", ("numpy",)),
    "gillespy2-hybrid": BuiltInAdapter("gillespy2", "gillespy2", ("hybrid",)),
    "roadrunner": BuiltInAdapter("roadrunner", "roadrunner"),
    "copasi": BuiltInAdapter("copasi", "basico"),
    **{name: BuiltInAdapter(name, name) for name in ("rebop", "bngsim", "bioscrape", "stochpy")},
    **{name: BuiltInAdapter(name, "bionetgen", (), True) for name in ("bionetgen", "nfsim")},
    "ecell4": BuiltInAdapter("ecell4", "ecell4_base"),
    "stochastic-arrow": BuiltInAdapter("arrow", "stochastic_arrow"),
    "ssaref": BuiltInAdapter("direct", "ssaref"),
}
NAMES = tuple(ADAPTERS)


def command(name: str) -> list[str]:
    """The command that starts a built-in adapter."""
    if name not in ADAPTERS:
        raise InputError(
            f"there is no built-in adapter {name!r}; there are {', '.join(NAMES)}. "
            "To check a program of your own, use --template, or: ssaref check -- COMMAND"
        )
    module, imports, options, _ = ADAPTERS[name]
    if find_spec(imports) is None:
        raise InputError(
            f'{name} is not installed. In a clone of ssaref, run: pip install ".[{module}]"'
        )
    if name == "gillespy2-cpp" and not shutil.which("g++"):
        raise InputError(f"{name} compiles each model with g++, which is not on PATH")
    if name == "nfsim" and not shutil.which("perl"):
        raise InputError(f"{name} translates each model with perl, which is not on PATH")
    # With -P, a file in the working directory cannot shadow the simulator's module.
    return [sys.executable, "-P", "-m", f"{__name__}.{module}", *options]
