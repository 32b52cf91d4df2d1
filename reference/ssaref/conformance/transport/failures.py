"""The ways in which a simulator can fail to give a usable answer."""

from ssaref.protocol.messages import UnsupportedError


class OutOfTimeError(UnsupportedError):
    """The kit's own time ran out, so it gave up a case. That is not held against the simulator."""


class BrokenError(Exception):
    """The simulator gave no usable answer."""

    verb = "crashes"  # how a finding says it


class NonsenseError(BrokenError):
    """A reply breaks the protocol, for example by having the wrong shape."""


class CrashError(BrokenError):
    """The simulator exited, or reported an error."""


class CutShortError(CrashError):
    """A reply has too few runs, or a run has too few rows."""

    verb = "cuts its output short"


class HangError(BrokenError):
    """The simulator did not answer in time."""

    verb = "hangs"


class RelaunchedError(BrokenError):
    """The simulator failed in a fork that may be to blame, and now runs in a fresh process."""


class BlockedError(HangError):
    """The simulator did not answer in time, and was not computing either."""
