"""Plain Python functions as a simulator. They run in a process of their own, so that a hang or a
crash can be stopped and reported like any other.

A fork is tried first: it is quick, and it has the functions with all their state. But it lacks the
caller's other threads, so code that has used them may crash or hang there through no fault of its
own. The functions then move to a fresh interpreter, which gets a pickled copy of them.
"""

import gc
import inspect
import multiprocessing
import os
import pickle
import socket
import sys
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from typing import IO, Any, cast

import cloudpickle
import psutil

from ssaref.conformance.transport.processes import MARK, ChildProcess, Launch, launch_command
from ssaref.core.errors import InputError
from ssaref.protocol.function_adapter import FunctionAdapter
from ssaref.protocol.serving import serve


def launch_functions(functions: list[Callable[..., Any]], scratch: Callable[[], str]) -> Launch:
    """`scratch` makes a folder that lasts as long as the check."""
    fresh = cache(lambda: _launch_copy(functions, Path(scratch(), "functions.pickle")))
    adapter = FunctionAdapter(functions)
    return partial(_fork, adapter, fresh) if os.name == "posix" else fresh()


def _fork(adapter: FunctionAdapter, fresh: Callable[[], Launch], mark: str) -> ChildProcess:
    ours, theirs = socket.socketpair()
    sys.stdout.flush()
    with ours, theirs, warnings.catch_warnings():
        # Python warns that a fork of several threads may hang, which is the case handled here.
        warnings.filterwarnings("ignore", r".*fork\(\)")
        context = multiprocessing.get_context("fork")
        process = context.Process(target=_serve_fork, args=(adapter, mark, theirs, ours))
        process.start()
        requests, replies = ours.makefile("wb", 0), ours.makefile("rb", 0)

    def end_input() -> None:
        ours.shutdown(socket.SHUT_WR)

    assert process.pid
    streams = cast(IO[bytes], requests), cast(IO[bytes], replies), None
    fallback = None if _was_fork_safe() else fresh
    return ChildProcess(process.pid, *streams, lambda: process.exitcode, end_input, fallback)


def _was_fork_safe() -> bool:
    """Threads are counted after the fork, since OpenBLAS ends its own for one.

    Numba's OpenMP layer refuses a fork even with one thread, as do some of macOS's libraries.
    """
    is_wary = sys.platform == "darwin" or "numba.np.ufunc.omppool" in sys.modules
    return psutil.Process().num_threads() == 1 and not is_wary


def _serve_fork(
    adapter: FunctionAdapter, mark: str, link: socket.socket, other: socket.socket
) -> None:
    other.close()
    os.environ[MARK] = mark
    os.setsid()
    gc.enable()
    serve(adapter.answer, link.makefile("rb"), link.makefile("wb"))


class _Copier(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        """A plain pool of threads has no state worth copying, so the copy gets a new one."""
        if type(value) is ThreadPoolExecutor and getattr(value, "_initializer", True) is None:
            return ThreadPoolExecutor, (value._max_workers,)
        return super().reducer_override(value)


def _launch_copy(functions: list[Callable[..., Any]], file: Path) -> Launch:
    with ExitStack() as stack:
        # Their own modules go by value too, so that a global has the value that it has now.
        homes = {inspect.getmodule(getattr(each, "func", each)) for each in functions}
        for module in filter(None, homes):
            if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            _Copier(stack.enter_context(file.open("wb"))).dump(functions)
        except Exception as error:  # An object's own __reduce__ may raise anything.
            raise InputError(f"the function cannot be copied to a new process: {error}") from None
    command = [sys.executable, "-P", "-m", __name__, str(file)]
    return launch_command(command, PYTHONPATH=os.pathsep.join(map(os.path.abspath, sys.path)))


if __name__ == "__main__":
    # Loading waits for the first request, so that what it prints or raises goes into a reply.
    copy = cache(lambda: FunctionAdapter(pickle.loads(Path(sys.argv[1]).read_bytes())))
    serve(lambda request: copy().answer(request))
