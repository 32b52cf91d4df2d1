"""The ways in which a simulator can fail to give a usable answer."""


class BrokenError(Exception):
    """The simulator gave no usable answer."""


class NonsenseError(BrokenError):
    """A reply breaks the protocol, for example by having the wrong shape."""


class CrashError(BrokenError):
    """The simulator exited, or reported an error."""


class HangError(BrokenError):
    """The simulator did not answer in time."""


class RelaunchedError(BrokenError):
    """The simulator failed in a fork that may be to blame, and now runs in a fresh process."""
