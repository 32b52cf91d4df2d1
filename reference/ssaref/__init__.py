"""The exact Gillespie direct method, and a conformance kit for other simulators."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from ssaref.conformance.audit import audit as audit
    from ssaref.conformance.checking import check as check
    from ssaref.conformance.vector_files import vectors as vectors
    from ssaref.errors import IllPosedError as IllPosedError
    from ssaref.errors import InputError as InputError
    from ssaref.errors import LimitError as LimitError
    from ssaref.errors import SsarefError as SsarefError
    from ssaref.exact.times import Time as Time
    from ssaref.fast import ensemble as ensemble
    from ssaref.formats.models import load as load
    from ssaref.formats.models import loads as loads
    from ssaref.inspection import inspect as inspect
    from ssaref.master import law as law
    from ssaref.model import Model as Model
    from ssaref.path import Path as Path
    from ssaref.path import Status as Status
    from ssaref.pytest_plugin import conformance_tests as conformance_tests
    from ssaref.simulation import simulate as simulate
    from ssaref.simulation import trace as trace
    from ssaref.specification import spec as spec

# Each name is imported on first use, so that one path does not wait for SciPy and Numba.
_HOMES = {
    "IllPosedError": "errors",
    "InputError": "errors",
    "LimitError": "errors",
    "Model": "model",
    "Path": "path",
    "SsarefError": "errors",
    "Status": "path",
    "Time": "exact.times",
    "audit": "conformance.audit",
    "check": "conformance.checking",
    "conformance_tests": "pytest_plugin",
    "ensemble": "fast",
    "inspect": "inspection",
    "law": "master",
    "load": "formats.models",
    "loads": "formats.models",
    "simulate": "simulation",
    "spec": "specification",
    "trace": "simulation",
    "vectors": "conformance.vector_files",
}
__all__ = [name for name in _HOMES if name != "conformance_tests"]  # That one needs pytest.


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ssaref' has no attribute {name!r}")
    return getattr(import_module(f"ssaref.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return ["__version__", *_HOMES]
