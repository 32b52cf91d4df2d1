"""The errors that a user can cause. Any other exception is a bug in ssaref."""

from collections.abc import Iterator
from contextlib import contextmanager


class SsarefError(Exception):
    """The base of the errors below. The message is written to be shown to a user as it is."""


class InputError(SsarefError):
    """A file or an argument is malformed, out of range or unsupported."""


class IllPosedError(SsarefError):
    """At some state, a model has a negative or undefined rate or would leave its state set."""


class LimitError(SsarefError):
    """The job is past a stated limit, so it is refused and not approximated."""


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put a place, such as a file or a line, in front of any error raised inside."""
    try:
        yield
    except SsarefError as error:
        raise type(error)(f"{place}: {error}") from None
