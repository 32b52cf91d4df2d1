"""Talking to a simulator: typed requests and replies, and a new process after any failure."""

import time
from collections.abc import Callable
from math import inf
from typing import Any, cast

import msgspec

from ssaref.conformance.transport.failures import (
    BrokenError,
    CrashError,
    HangError,
    NonsenseError,
    OutOfTimeError,
    RelaunchedError,
)
from ssaref.conformance.transport.long_replies import long_reply
from ssaref.conformance.transport.processes import Launch, Process
from ssaref.core.errors import InputError
from ssaref.protocol.messages import (
    REPLY_TYPES,
    HelloReply,
    HelloRequest,
    Refusal,
    Reply,
    Request,
    UnsupportedError,
)

BASE_SECONDS = 30.0
BASE_BYTES = 32 * 2**20
_LONGEST_MESSAGE = 500
# An adapter may not know of these optional fields, and may use their names for something else.
_OPTIONAL = {
    field.name: field.type
    for field in msgspec.structs.fields(HelloReply)
    if field.name in ("version", "warnings", "scripts", "endpoint_seeds")
}


class Client:
    """`timeout` is the user's limit for one reply. No reply is awaited past `deadline`."""

    def __init__(self, launch: Launch, timeout: float | None) -> None:
        self.launch, self.timeout = launch, timeout
        self.deadline = inf  # by time.monotonic
        self.process: Process | None = None
        self.warnings: list[str] = []  # those of the latest reply

    def hello(self) -> HelloReply:
        """Start a process, and learn what it offers."""
        self.stop()
        self.process = Process(self.launch)
        try:
            return cast(HelloReply, self.ask(HelloRequest(), self.timeout or 2 * BASE_SECONDS))
        except OutOfTimeError:
            raise
        except UnsupportedError as reason:
            self.stop()
            raise NonsenseError(f"it declined to say hello: {reason}") from None

    def ask(
        self, request: Request, seconds: float = BASE_SECONDS, most_bytes: int = BASE_BYTES
    ) -> Any:
        """The reply. Raises UnsupportedError, or stops the process and raises BrokenError."""
        if self.process is None:
            self.hello()
        assert self.process
        line, self.warnings = msgspec.json.encode(request) + b"\n", []
        left = self.deadline - time.monotonic()
        try:
            answer = self.process.exchange(line, min(seconds, left), most_bytes)
            return self._decode(answer, REPLY_TYPES[type(request)])
        except (BrokenError, KeyboardInterrupt) as error:
            fallback = self.process.child.fallback
            self.stop()
            if isinstance(error, HangError) and left < seconds:
                raise OutOfTimeError("the time ran out") from None
            if fallback and isinstance(error, CrashError | HangError):
                raise self._relaunch(fallback, error) from None
            raise

    def _relaunch(self, fallback: Callable[[], Launch], error: BrokenError) -> BrokenError:
        """Change to the fallback. If that cannot start, the error stands, but not as a fault."""
        first = self.launch
        try:
            self.launch = fallback()
            self.hello()
        except (InputError, BrokenError) as obstacle:
            self.launch = first
            return BrokenError(
                f"{error}; it ran in a fork of a process with threads, which could explain that, "
                f"and a fresh process failed: {obstacle}"
            )
        return RelaunchedError(str(error))

    def _decode(self, line: bytes, reply_type: type[Reply]) -> Reply:
        if reply := long_reply(line, reply_type):
            self.warnings = reply.warnings
            return reply
        try:
            line, envelope = _opened(line)
            self.warnings = envelope.warnings
            if envelope.error is not None:
                raise CrashError(f"it reported an error: {envelope.error[:_LONGEST_MESSAGE]}")
            if envelope.unsupported is not None:
                raise UnsupportedError(envelope.unsupported[:_LONGEST_MESSAGE])
            return msgspec.json.decode(line, type=reply_type)
        except msgspec.ValidationError as error:
            raise NonsenseError(f"its reply does not fit the protocol: {error}") from None
        except (ValueError, RecursionError) as error:
            start = line[:60].decode(errors="replace")
            hint = " (JSON has no NaN or Infinity)" if b"NaN" in line or b"Infinity" in line else ""
            raise NonsenseError(
                f"its reply, starting {start!r}, is not JSON: {error}{hint}"
            ) from None

    def stop(self, politely: bool = False) -> None:
        process, self.process = self.process, None
        if process:
            process.stop(politely)


def _opened(line: bytes) -> tuple[bytes, Refusal]:
    """A reply without optional fields of the wrong type, and the fields that any reply may have.

    Raw values are not parsed, so this is quick.
    """
    fields = msgspec.json.decode(line, type=dict[str, msgspec.Raw])
    for name in fields.keys() & _OPTIONAL.keys():
        try:
            msgspec.json.decode(fields[name], type=_OPTIONAL[name])
        except msgspec.ValidationError:
            del fields[name]
            line = msgspec.json.encode(fields)
    envelope = {name: fields[name] for name in fields.keys() & Refusal.__struct_fields__}
    return line, msgspec.json.decode(msgspec.json.encode(envelope), type=Refusal)
