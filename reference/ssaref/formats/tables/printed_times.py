"""How far printing may have moved the times in a table, judged from their values.

Whether a format fixes the decimals or the significant digits, it prints equally many digits for all
numbers in one decade. The number with the most digits in that decade of a file has at most that
many, even if zeros were dropped or added later. So half a unit in its last place bounds the
rounding. The bound is tight unless there are very few numbers.
"""

import numpy as np

from ssaref.array_types import Floats, Integers

_DIGITS = 15  # A double holds any decimal with this many digits.
_HALF_UNITS = 5 * 10.0 ** -np.arange(_DIGITS + 2)  # for a number from 1 to 10, by digits kept
_SMALLEST, _LARGEST = 1e-290, 1e290


def rounding_errors(times: Floats, source: Integers) -> Floats:
    """A bound on the rounding of each time. `source` has their files' indices, in rising order."""
    size = np.abs(times)
    is_usual = (size > _SMALLEST) & (size < _LARGEST)
    file = source - source[:1]
    files = int(file.max(initial=0)) + 1
    # A time printed as 0 was rounded no more coarsely than any other in its file.
    finest = np.full(files, np.inf)
    usual = _errors(size[is_usual], file[is_usual], files)
    np.minimum.at(finest, file[is_usual], usual)
    errors: Floats = np.where(np.isfinite(finest), finest, 0.5)[file]
    errors[is_usual] = usual
    return errors


def _errors(size: Floats, file: Integers, files: int) -> Floats:
    if not len(size):
        return size
    decade = np.floor(np.log10(size * (1 + 1e-15))).astype(np.int64)
    lowest = int(decade.min())
    decades = np.arange(lowest, decade.max() + 1)
    cell = file * len(decades) + (decade - lowest)

    own = _digits(size * (10.0 ** (_DIGITS - 1 - decades))[decade - lowest])
    # The largest time may be the horizon, written in full beside rounded times.
    largest = np.zeros(files)
    np.maximum.at(largest, file, size)
    seen = np.zeros(files * len(decades), np.int64)
    np.maximum.at(seen, cell, own * (size < largest[file]))
    # A larger number never has fewer digits, which helps a lone one such as 10.
    digits = np.maximum.accumulate(seen.reshape(files, -1), axis=1).ravel()[cell]
    digits = np.where(digits > 0, digits, own)
    errors: Floats = (10.0**decades)[decade - lowest] * _HALF_UNITS[digits]
    return errors + np.spacing(size) + _single_precision_errors(size, errors, file, files)


def _digits(scaled: Floats) -> Integers:
    """Count the significant digits, up to 16, of numbers scaled to have 15 before the point."""
    whole = np.rint(scaled)
    digits = np.full(len(scaled), _DIGITS)
    rest = whole
    for zeros in (8, 4, 2, 1):
        shorter = rest / 10.0**zeros
        is_whole = shorter == np.floor(shorter)
        rest = np.where(is_whole, shorter, rest)
        digits -= zeros * is_whole
    # Reading and scaling a number of 15 digits moves it by less than 0.4.
    digits[np.abs(scaled - whole) > 0.4] = _DIGITS + 1
    digits[digits < 1] = 1
    return digits


def _single_precision_errors(size: Floats, errors: Floats, file: Integers, files: int) -> Floats:
    """The further error in a file whose times may all have been float32 before printing."""
    with np.errstate(over="ignore", invalid="ignore"):
        single = size.astype(np.float32)
        distance, gap = np.abs(size - single), np.spacing(single).astype(np.float64)
    # The shortest text for a float32 has up to 9 digits, and any text for it is close to it.
    is_short = errors > size * 4e-10
    is_double = ~((distance <= errors + 4 * np.spacing(size)) | is_short) | ~np.isfinite(gap)
    is_double |= single == 0  # It is too small for a float32.
    is_single_file = np.bincount(file[is_double], minlength=files) == 0
    return np.where(is_single_file[file], distance + gap / 2, 0.0)
