"""A simulator's process: exchanging lines within limits, and stopping it with its children."""

import os
import secrets
import signal
import subprocess
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, Queue
from threading import Thread
from typing import IO

import psutil

from ssaref.conformance.transport.failures import BlockedError, CrashError, HangError, NonsenseError
from ssaref.core.errors import InputError

# An environment variable that marks a simulator's descendants, even those that detach themselves.
MARK = "SSAREF_PROCESS"
_CHUNK = 2**20
_POLL_SECONDS = 0.1
_WATCHED_SECONDS, _IDLE_CPU_SECONDS = 5.0, 0.03
_GRACE_SECONDS = 2.0


@dataclass(frozen=True)
class ChildProcess:
    """A started process that leads its own group, with unbuffered streams."""

    pid: int
    requests: IO[bytes]
    replies: IO[bytes]
    errors: IO[bytes] | None
    exit_status: Callable[[], int | None]
    end_input: Callable[[], None]
    # Gives another way to start the simulator, if this way may itself cause a crash or a hang.
    fallback: Callable[[], "Launch"] | None = None


# Starts a simulator with the given value of MARK.
Launch = Callable[[str], ChildProcess]


def launch_command(command: Sequence[str], **variables: str) -> Launch:
    def launch(mark: str) -> ChildProcess:
        pipe, environment = subprocess.PIPE, os.environ | variables | {MARK: mark}
        try:
            process = subprocess.Popen(
                command, 0, None, pipe, pipe, pipe, env=environment, start_new_session=True
            )
        except OSError as error:
            raise InputError(f"cannot start {command[0]}: {error.strerror}") from None
        assert process.stdin
        assert process.stdout
        streams = process.stdin, process.stdout, process.stderr
        return ChildProcess(process.pid, *streams, process.poll, process.stdin.close)

    return launch


class Process:
    def __init__(self, launch: Launch) -> None:
        self.mark = secrets.token_hex(8)
        self.child = launch(self.mark)
        self.chunks: Queue[bytes] = Queue(maxsize=64)  # Bounded, so that a flood has to wait.
        self.last_errors: deque[bytes] = deque(maxlen=4)
        self.readers = [_background(_drain, self.child.replies, self.chunks.put)]
        if self.child.errors:
            keep = lambda chunk: self.last_errors.append(chunk[-1000:])  # noqa: E731
            self.readers.append(_background(_drain, self.child.errors, keep))

    def exchange(self, line: bytes, seconds: float, most_bytes: int) -> bytes:
        """Send a line and return the line that answers it, or raise BrokenError."""
        with suppress(Empty):
            if not (early := self.chunks.get_nowait()):
                raise self._crash()
            _refuse_extra(early)
        _background(_send, self.child.requests, line)
        deadline, parts, size = time.monotonic() + seconds, list[bytes](), 0
        while chunk := self._next_chunk(deadline, seconds):
            if (size := size + len(chunk)) > most_bytes:
                raise NonsenseError(f"it flooded its output with over {most_bytes:,} bytes")
            head, newline, rest = (chunk if parts else chunk.lstrip()).partition(b"\n")
            parts += [head] if head else []
            if newline:
                reply = b"".join(parts)
                _refuse_extra(rest if reply.startswith(b"{") else b"")
                return reply
        raise self._crash()

    def _next_chunk(self, deadline: float, seconds: float) -> bytes:
        """Empty at the end. A child may hold the pipe open, so the process is watched too."""
        watched = None  # the CPU time that it had used when the last stretch of the wait began
        while time.monotonic() < deadline:
            if watched is None and deadline - time.monotonic() < min(_WATCHED_SECONDS, seconds / 2):
                watched = self.cpu_seconds()
            has_exited = self.child.exit_status() is not None
            with suppress(Empty):
                return self.chunks.get(timeout=_POLL_SECONDS)
            if has_exited:
                return b""
        if watched is not None and abs(self.cpu_seconds() - watched) < _IDLE_CPU_SECONDS:
            raise BlockedError(
                f"it gave no reply within {seconds:g} s, and is blocked and not slow: it was using "
                "no CPU time. It may be waiting for more input, or may not have flushed its reply"
            )
        raise HangError(f"it gave no reply within {seconds:g} s, and was still computing")

    def cpu_seconds(self) -> float:
        """Of the process and its children, including those that have ended."""
        total = 0.0
        with suppress(psutil.Error):
            leader = psutil.Process(self.child.pid)
            for process in (leader, *leader.children(recursive=True)):
                with suppress(psutil.Error):
                    total += sum(process.cpu_times()[:4])
        return total

    def _crash(self) -> CrashError:
        self._wait()
        self.readers[-1].join(_POLL_SECONDS)
        status = self.child.exit_status()
        text = "it closed its output" if status is None else f"it exited with status {status}"
        if status is not None and status < 0:
            text = f"it was killed by signal {-status} ({signal.strsignal(-status)})"
        last_lines = b"".join(self.last_errors).decode(errors="replace").strip().splitlines()[-3:]
        return CrashError(
            text + (": " + " | ".join(map(str.strip, last_lines))[-500:] if last_lines else "")
        )

    def _wait(self) -> None:
        deadline = time.monotonic() + _GRACE_SECONDS
        while self.child.exit_status() is None and time.monotonic() < deadline:
            time.sleep(0.005)

    def stop(self, politely: bool = False) -> None:
        """End the process and its children. `politely` first lets it exit. [implements KIT-6]"""
        try:
            if politely:
                self.child.end_input()
                self._wait()
        finally:
            self._kill()
        self._wait()
        while self.readers[0].is_alive():
            try:
                self.chunks.get(timeout=_POLL_SECONDS if self.chunks.empty() else 0)
            except Empty:
                break
        self.child.requests.close()

    def _kill(self) -> None:
        doomed = []
        if self.child.exit_status() is None:
            with suppress(psutil.Error):
                leader = psutil.Process(self.child.pid)
                doomed = [leader, *leader.children(recursive=True)]
        if os.name == "posix":
            with suppress(OSError):
                os.killpg(self.child.pid, signal.SIGKILL)
        everyone = psutil.process_iter(["environ"])
        doomed += [p for p in everyone if (p.info["environ"] or {}).get(MARK) == self.mark]
        for process in doomed:
            with suppress(psutil.Error):
                process.kill()


def _background(work: Callable[..., None], *arguments: object) -> Thread:
    thread = Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


def _drain(stream: IO[bytes], take: Callable[[bytes], None]) -> None:
    with suppress(OSError), stream:
        while chunk := stream.read(_CHUNK):
            take(chunk)
    take(b"")


def _send(stream: IO[bytes], line: bytes) -> None:
    """Errors are ignored, since the reader notices if the simulator has gone."""
    left = memoryview(line)
    with suppress(OSError, ValueError):
        while left:
            left = left[stream.write(left) :]


def _refuse_extra(text: bytes) -> None:
    if text.strip():
        extra = text.strip()[:80].decode(errors="replace")
        raise NonsenseError(f"it wrote more than one line for a request: {extra!r}")
