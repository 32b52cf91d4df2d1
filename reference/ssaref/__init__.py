"""The exact Gillespie direct method, and a conformance kit for other simulators."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from ssaref.conformance.audit import audit as audit
    from ssaref.conformance.cases.replay.vector_files import vectors as vectors
    from ssaref.conformance.check import check as check
    from ssaref.conversion import convert as convert
    from ssaref.core.errors import IllPosedError as IllPosedError
    from ssaref.core.errors import InputError as InputError
    from ssaref.core.errors import LimitError as LimitError
    from ssaref.core.errors import SsarefError as SsarefError
    from ssaref.core.exact.times import Time as Time
    from ssaref.core.model import Model as Model
    from ssaref.core.path import Path as Path
    from ssaref.core.path import Status as Status
    from ssaref.fast import ensemble as ensemble
    from ssaref.formats.models.loading import load as load
    from ssaref.formats.models.loading import loads as loads
    from ssaref.inspection import inspect as inspect
    from ssaref.master import law as law
    from ssaref.pytest_plugin import conformance_tests as conformance_tests
    from ssaref.simulation import simulate as simulate
    from ssaref.simulation import trace as trace
    from ssaref.specification import spec as spec

# Each name is imported on first use, so that one path does not wait for SciPy and Numba.
_HOMES = {
    "IllPosedError": "core.errors",
    "InputError": "core.errors",
    "LimitError": "core.errors",
    "Model": "core.model",
    "Path": "core.path",
    "SsarefError": "core.errors",
    "Status": "core.path",
    "Time": "core.exact.times",
    "audit": "conformance.audit",
    "check": "conformance.check",
    "conformance_tests": "pytest_plugin",
    "convert": "conversion",
    "ensemble": "fast",
    "inspect": "inspection",
    "law": "master",
    "load": "formats.models.loading",
    "loads": "formats.models.loading",
    "simulate": "simulation",
    "spec": "specification",
    "trace": "simulation",
    "vectors": "conformance.cases.replay.vector_files",
}
__all__ = [name for name in _HOMES if name != "conformance_tests"]  # That one needs pytest.


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ssaref' has no attribute {name!r}")
    return getattr(import_module(f"ssaref.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return ["__version__", *_HOMES]
