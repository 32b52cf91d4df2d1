"""Running Python functions as a simulator, in a process of their own to contain any failure."""

import gc
import multiprocessing
import os
import socket
import sys
from collections.abc import Callable
from typing import IO, Any, cast

from ssaref.conformance.transport.processes import MARK, ChildProcess, Launch
from ssaref.protocol.function_adapter import FunctionAdapter
from ssaref.protocol.serving import serve


def launch_functions(functions: list[Callable[..., Any]]) -> Launch:
    adapter = FunctionAdapter(functions)

    def launch(mark: str) -> ChildProcess:
        # A fork can run a closure or a notebook's function. Windows needs an importable one.
        context: Any = multiprocessing.get_context("fork" if os.name == "posix" else "spawn")
        ours, theirs = socket.socketpair()
        sys.stdout.flush()
        with ours, theirs:
            process = context.Process(target=_serve, args=(adapter, mark, theirs, ours))
            process.start()
            requests, replies = ours.makefile("wb", 0), ours.makefile("rb", 0)

        def end_input() -> None:
            ours.shutdown(socket.SHUT_WR)

        streams = cast(IO[bytes], requests), cast(IO[bytes], replies), None
        return ChildProcess(process.pid, *streams, lambda: process.exitcode, end_input)

    return launch


def _serve(adapter: FunctionAdapter, mark: str, link: socket.socket, other: socket.socket) -> None:
    other.close()
    os.environ[MARK] = mark
    if os.name == "posix":
        os.setsid()
    gc.enable()
    serve(adapter.answer, link.makefile("rb"), link.makefile("wb"))
