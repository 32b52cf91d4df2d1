"""Making sure that an error recommends `convert` only for a model that `convert` takes."""

import os
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from typing import Any

from ssaref.cli.options import settings
from ssaref.core.errors import SsarefError
from ssaref.formats.wording import without_conversion_advice

MAX_BYTES_TRIED = 1_000_000  # A larger model would keep the user waiting for the error.


def with_sound_advice(command: Callable[..., None]) -> Callable[..., None]:
    """A reader stops at the first fault, and a later one may be past curing. So try it and see."""

    @wraps(command)
    def advising(**options: Any) -> None:
        try:
            command(**options)
        except SsarefError as error:
            cause = without_conversion_advice(str(error))
            file = options.get("model_file") or options.get("model")
            if cause != str(error) and (obstacle := _obstacle(file, options.get("changes"))):
                raise type(error)(f"{cause}\nA conversion would fail too: {obstacle}") from None
            raise

    return advising


def _obstacle(file: str | None, changes: list[str] | None) -> SsarefError | None:
    """Why `convert` refuses a model, if it does. A pipe cannot be read again, so is not tried."""
    if file and os.path.isfile(file) and os.path.getsize(file) <= MAX_BYTES_TRIED:
        try:
            import_module("ssaref.conversion").convert(file, set=settings(changes))
        except SsarefError as error:
            return error
    return None
