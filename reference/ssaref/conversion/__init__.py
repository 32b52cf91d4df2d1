"""`ssaref convert`: a model that was written for ODEs, as a well-posed stochastic one."""

import logging
import os
from contextlib import suppress
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path

from ssaref.arguments import Number, positive_number
from ssaref.conversion import channels, scaling
from ssaref.conversion.directions import split_laws
from ssaref.conversion.scheme import Alteration, Scheme, claim
from ssaref.conversion.signs import Signs
from ssaref.conversion.undefined_rates import keep_defined
from ssaref.core.errors import InputError, SsarefError
from ssaref.core.exact.rationals import Rational, simplest
from ssaref.core.model import Model
from ssaref.formats.files import FilePath, write_text
from ssaref.formats.models import loading
from ssaref.formats.models.loading import ModelSource, Settings
from ssaref.formats.models.toml_writer import number_text
from ssaref.formats.wording import NOTES, without_conversion_advice
from ssaref.inspection import inspect

_WRITERS = {".xml": "sbml_file", ".sbml": "sbml_file", ".toml": "toml_file"}
# How far to search a model that loads, in the hope of a proof that it is well posed.
MAX_STATES, MAX_CHANNELS = 2000, 200


@dataclass(frozen=True)
class Conversion:
    """A converted model, its text, and every change that was made."""

    source: str
    out: str | None
    scale: Rational  # The molecules for each unit of the source's amounts.
    scale_reason: str
    changes: list[Alteration] = field(repr=False)
    model: Model
    text: str = field(repr=False)


def convert(
    model: ModelSource,
    out: FilePath | None = None,
    *,
    scale: Number | None = None,
    set: Settings = None,
) -> Conversion:
    """Make a stochastic model whose limit for large counts is this model's ODE.

    `out` is a `.xml` or `.toml` file to write. Without it, the result's text is TOML. `scale` is
    the number of molecules for each unit of amount. `set` applies first, in the model's own units.
    """
    molecules = None if scale is None else simplest(positive_number("scale", scale))
    text, source, changes = loading.origin_of(model, set, "convert")
    writer = import_module(f"ssaref.conversion.writers.{_writer_for(out, source)}")
    with loading.parsing(source, text) as form:
        reader = import_module(f"ssaref.conversion.readers.{form}_scheme")
        scheme: Scheme = reader.read_scheme(text, changes)
        scheme.source = os.path.basename(source)
        for name, value in changes.items():
            what = "its amount is" if name in scheme.species() else "is"
            scheme.record("set", name, f"{what} set to {number_text(value)}")
        channels.fix_placeholders(scheme)
        if molecules is None:
            molecules, reason = scaling.choose_scale(scheme)
        else:
            reason = "as given"
        if molecules != 1 or (scale is None and reason != scaling.COUNTS_ALREADY):
            size = "1 molecule" if molecules == 1 else f"{number_text(molecules)} molecules"
            text_of_scale = f"one unit of amount is {size}: {reason}"
            scheme.alterations.insert(0, Alteration("scale", "", text_of_scale))
        is_sound = scale is None and molecules == 1 and _is_well_posed(text, source, changes)
        _make_stochastic(scheme, molecules, is_sound)
        written: str = writer.scheme_text(scheme)
    result = _checked(written, f"{source}, once converted")
    place = None if out is None else os.fspath(out)
    if place:
        write_text(place, written)
    return Conversion(source, place, molecules, reason, scheme.alterations, result, written)


def _checked(text: str, source: str) -> Model:
    """Whatever is written can be loaded, and has legal rates at its start."""
    try:
        model = loading.loads(text, source)
        if model.is_plain:
            model.propensities(model.initial)
    except SsarefError as error:
        raise type(error)(without_conversion_advice(str(error))) from None
    return model


def _writer_for(out: FilePath | None, source: str) -> str:
    if out is None:
        return _WRITERS[".toml"]
    if not isinstance(out, str | os.PathLike):
        raise InputError(f"out is a file's name; got {out!r:.60}")
    with suppress(OSError, ValueError):
        if os.path.samefile(out, source):
            raise InputError(f"{out}: is the model to convert, so the result needs another name")
    if (suffix := Path(out).suffix.lower()) not in _WRITERS:
        raise InputError(f"{out}: the name must end in .xml, for SBML, or in .toml")
    return _WRITERS[suffix]


def _is_well_posed(text: str, source: str, changes: Settings) -> bool:
    """Whether the model is proved to run as it is."""
    silence = logging.Filter("nothing")  # A note on units would advise this very command.
    NOTES.addFilter(silence)
    try:
        model = loading.loads(text, source, set=changes)
        is_small = len(model.channels) <= MAX_CHANNELS
        return is_small and bool(inspect(model, max_states=MAX_STATES).well_posed)
    except SsarefError:
        return False
    finally:
        NOTES.removeFilter(silence)


def _make_stochastic(scheme: Scheme, molecules: Rational, is_sound: bool) -> None:
    taken = scheme.taken_names()
    scheme.reactions = [
        each if each.name else replace(each, name=claim(f"R{number}", taken))
        for number, each in enumerate(scheme.reactions, start=1)
    ]
    channels.move_negative_amounts(scheme)
    scaling.scale_amounts(scheme, molecules)
    scaling.round_counts(scheme, is_scaled=molecules != 1)
    signs = Signs(scheme)
    if is_sound:
        channels.use_falling_factorials(scheme, signs, everywhere=False)
        return
    split_laws(scheme, signs)
    channels.make_amounts_whole(scheme)
    channels.use_falling_factorials(scheme, signs, everywhere=True)
    channels.add_guards(scheme, signs)
    scaling.round_assignments(scheme, signs)
    keep_defined(scheme, signs)
