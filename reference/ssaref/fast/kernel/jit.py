"""The decorators that compile functions with Numba."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite.binding import get_host_cpu_name
from numba.core.caching import FunctionCache
from numba.core.codegen import get_host_cpu_features
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import register_jitable

from ssaref.collector import collector_paused

_Function = TypeVar("_Function", bound=Callable[..., Any])

_CHOSEN_FEATURES = numba.config.CPU_FEATURES
CPU_FEATURES = get_host_cpu_features() if _CHOSEN_FEATURES is None else _CHOSEN_FEATURES

# Compiled code allocates nothing, so it needs no reference counts. x/0 is infinite, as in IEEE 754.
OPTIONS = {"_nrt": False, "error_model": "numpy"}
# All that compiled code may take a function or a constant from. A test holds the imports to this.
SOURCES = ("fast/**/*.py", "core/**/*.py", "analysis/**/*.py", "array_types.py", "collector.py")


def compiled(function: _Function) -> _Function:
    """A function that compiled code can call."""
    return cast(_Function, register_jitable(**OPTIONS)(function))


def inlined(function: _Function) -> _Function:
    """The same, copied into its callers so that packs stay in registers."""
    return cast(_Function, register_jitable(forceinline=True, **OPTIONS)(function))


def inlined_early(function: _Function) -> _Function:
    """Inlined before LLVM sees it, which saves optimising a large function twice."""
    with _compiler_on():
        return cast(_Function, numba.njit(function, inline="always", **OPTIONS))


def cached(function: _Function) -> _Function:
    """A function that Python can call. It releases the interpreter's lock, and is kept on disk."""
    # Numba names the cache's files after the function, and watches only the function's own source.
    # With this in the name, no file is stale, and none is shared by different kinds of processor.
    package = Path(__file__).parents[2]
    sources = b"".join(path.read_bytes() for each in SOURCES for path in sorted(package.glob(each)))
    target = f"{numba.__version__} {numba.config.CPU_NAME or get_host_cpu_name()} {CPU_FEATURES}"
    function.__qualname__ += "_" + hashlib.sha256(sources + target.encode()).hexdigest()[:16]
    with _compiler_on():
        dispatcher = numba.njit(function, nogil=True, **OPTIONS)
    dispatcher.compile = _compiler_on()(dispatcher.compile)
    with suppress(RuntimeError):  # No folder for a cache can be written.
        dispatcher._cache = _OptionalCache(function)  # Numba has no public way to choose the class.
    return cast(_Function, dispatcher)


@contextmanager
def _compiler_on() -> Iterator[None]:
    """Set NUMBA_DISABLE_JIT aside for our own functions, since packs have no Python form."""
    with global_compiler_lock, collector_paused():
        setting, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, False
        try:
            yield
        finally:
            numba.config.DISABLE_JIT = setting


class _OptionalCache(FunctionCache):  # type: ignore[misc]
    """A cache that is damaged, or cannot be written, costs only the time to compile."""

    def load_overload(self, *arguments: Any) -> Any:
        try:
            return super().load_overload(*arguments)
        except Exception:  # Unpickling a damaged file can raise almost anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):  # Saving reads the index too, which may still be damaged.
            super().save_overload(*arguments)
