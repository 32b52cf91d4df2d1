"""What `--set` changes in a model's file: parameters and initial counts."""

from collections.abc import Collection, Mapping

from ssaref.core.errors import InputError, located
from ssaref.core.exact.rationals import Number, Rational, as_rational, simplest
from ssaref.formats.wording import unknown

Changes = Mapping[str, Rational]


def exact_changes(settings: Mapping[str, Number] | None) -> Changes:
    """A user's values, each as it was written. [implements EXACT-3]"""
    if settings is None:
        return {}
    if not hasattr(settings, "items"):
        raise InputError(f'set takes names with values, like {{"k": 2}}, and not {settings!r:.60}')
    changes = {}
    for name, value in settings.items():
        with located(f"the value set for {name}"):
            changes[str(name)] = simplest(as_rational(value))
    return changes


def require_known(changes: Changes, names: Collection[str]) -> None:
    """Refuse a change to anything but these parameters and species."""
    for name in changes:
        if name not in names:
            with located("cannot set a value"):
                raise unknown("parameter or species", name, names)
