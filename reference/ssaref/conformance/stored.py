"""Opening a result that `check --json` or `audit --json` saved."""

import os

import msgspec

from ssaref import __version__
from ssaref.conformance.results import REPORT_FORMAT, Report
from ssaref.core.errors import InputError, located
from ssaref.formats.files import FilePath, read_text

MAX_REPORT_MEGABYTES = 100
_NOT_A_REPORT = "is not a result of `ssaref check --json` or `ssaref audit --json`"


class _Versioned(msgspec.Struct):
    """The version is read first, since a later format may differ in every other field."""

    format: int


def load_report(path: FilePath) -> Report:
    """The report in a file, which may be of this format or an earlier one."""
    with located(os.fspath(path)):
        text = read_text(path, MAX_REPORT_MEGABYTES)
        if not text.strip():
            raise InputError("is empty; the command that was to write it may have failed")
        try:
            _require_known(msgspec.json.decode(text, type=_Versioned).format)
            return msgspec.json.decode(text, type=Report)
        except msgspec.DecodeError as error:
            raise InputError(f"{_NOT_A_REPORT}: {error}") from None
        except RecursionError:
            raise InputError(f"{_NOT_A_REPORT}: it is nested too deeply") from None


def _require_known(version: int) -> None:
    if version < 1:
        raise InputError(f"{_NOT_A_REPORT}: there is no format {version}")
    if version > REPORT_FORMAT:
        raise InputError(
            f"is in format {version}, and ssaref {__version__} reads up to format "
            f"{REPORT_FORMAT}; upgrade ssaref to open it"
        )
