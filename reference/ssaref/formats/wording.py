"""Phrases that many messages share."""

import logging
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from itertools import islice

from ssaref.core.errors import InputError

MOST_LISTED = 8
# What a user should know about an input, at the level INFO. A command prints these as it ends.
NOTES = logging.getLogger("ssaref")


def counted(number: int, noun: str) -> str:
    """A number with its noun, such as "1 run" or "2,000 runs"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def abridged(items: Iterable[str], most: int = MOST_LISTED) -> str:
    """The first few items, with "..." for any others."""
    shown = list(islice(items, most + 1))
    return ", ".join(shown[:most] + ["..."] * (len(shown) > most))


def unknown(kind: str, name: str, known: Collection[str]) -> InputError:
    """The error for an unknown name. It suggests a close match, or lists a few known names."""
    folded = {candidate.lower(): candidate for candidate in known}
    close = get_close_matches(name.lower(), folded, n=1)
    hint = f"; did you mean {folded[close[0]]!r}?" if close else ""
    if not close and 0 < len(known) <= MOST_LISTED:
        hint = f"; the choices are {', '.join(known)}"
    return InputError(f"unknown {kind} {name!r}{hint}")


def without_conversion_advice(message: str) -> str:
    """An error's message, less any clause that recommends `convert`."""
    return "; ".join(part for part in message.split("; ") if "`ssaref convert`" not in part)
