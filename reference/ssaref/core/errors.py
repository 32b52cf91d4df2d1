"""The errors that a user can cause. Any other exception is a bug in ssaref."""


class SsarefError(Exception):
    """The base of the errors below. The message is written to be shown to a user as it is."""


class InputError(SsarefError):
    """A file or an argument is malformed, out of range or unsupported."""


class IllPosedError(SsarefError):
    """At some state, a model has a negative or undefined rate or would leave its state set."""


class LimitError(SsarefError):
    """The job is past a stated limit, so it is refused and not approximated."""


class located:
    """Put a place, such as a file or a line, in front of any error raised inside.

    Readers use it several times for each channel, and a generator would take three times as long.
    """

    def __init__(self, place: str) -> None:
        self.place = place

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, SsarefError):
            raise type(error)(f"{self.place}: {error}") from None
