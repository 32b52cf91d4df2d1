"""The decorators that compile functions with Numba."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite.binding import get_host_cpu_name
from numba.core.codegen import get_host_cpu_features
from numba.extending import register_jitable

_Function = TypeVar("_Function", bound=Callable[..., Any])

_CHOSEN_FEATURES = numba.config.CPU_FEATURES
CPU_FEATURES = get_host_cpu_features() if _CHOSEN_FEATURES is None else _CHOSEN_FEATURES

# Compiled code allocates nothing, so it needs no reference counts. x/0 is infinite, as in IEEE 754.
OPTIONS = {"_nrt": False, "error_model": "numpy"}


def compiled(function: _Function) -> _Function:
    """A function that compiled code can call."""
    return cast(_Function, register_jitable(**OPTIONS)(function))


def inlined(function: _Function) -> _Function:
    """The same, copied into its callers so that packs stay in registers."""
    return cast(_Function, register_jitable(forceinline=True, **OPTIONS)(function))


def inlined_early(function: _Function) -> _Function:
    """Inlined before LLVM sees it, which saves optimising a large function twice."""
    return cast(_Function, numba.njit(function, inline="always", **OPTIONS))


def cached(function: _Function) -> _Function:
    """A function that Python can call. It releases the interpreter's lock, and is kept on disk."""
    # Numba names the cache's files after the function, and watches only the function's own source.
    # With this in the name, no file is stale, and none is shared by different kinds of processor.
    sources = b"".join(map(Path.read_bytes, sorted(Path(__file__).parents[1].rglob("*.py"))))
    target = f"{numba.__version__} {numba.config.CPU_NAME or get_host_cpu_name()} {CPU_FEATURES}"
    function.__qualname__ += "_" + hashlib.sha256(sources + target.encode()).hexdigest()[:16]
    try:
        return cast(_Function, numba.njit(function, nogil=True, cache=True, **OPTIONS))
    except RuntimeError:  # No folder for a cache can be written.
        return cast(_Function, numba.njit(function, nogil=True, **OPTIONS))
