"""Every margin and limit in the error bound that docs/ensemble.md derives. [implements ENS-2]"""

from ssaref.analysis.domains.doubles import HIGHER_ORDER, UNIT

FUNCTION_ERROR = 8 * UNIT  # The largest relative error of `log` and of `exp`.
STEP_ROUNDINGS = 24  # What a step adds to the roundings in its total rate.
PICK_MARGIN = 2.0  # Times ε, in the margin of a pick.
WIDTH_MARGIN = 4.0  # Times the summed widths w, in the margin of a pick.
BIAS_MARGIN = 2.0  # Times w, in the bias of a wait.
FINE_MARGIN = 8.0  # Times ε² + Nu², in the error of the fine clock after N events.
FINE_ROUNDING = 2.0**-96  # The largest relative error of an operation on pairs, or of `fine_log`.
FINE_RADIUS = 2.0**-80  # The fine clock takes a formula's value if it is known to this share.
FORMULA_MARGIN = 2.0**-30  # Times ε: what such values add to the error of the fine clock.

# An interval serves as a rate if it is not negative and is narrow, relatively or absolutely.
RELATIVE_WIDTH = 2.0**-36
MIN_RATE = 2.0**-700
MIN_TOTAL, MAX_TOTAL = 2.0**-400, 2.0**800  # Between these, a wait cannot under- or overflow.
MAX_SCALE = 2**200  # The constant of a term is between this and its inverse.
MAX_WHOLE = 2**53  # Counts and pools stay within this, so they are exact.
UNDERFLOW = 2.0**-1000  # Covers the rounding of any time or wait that is below the normal range.


def relative_error(roundings: int) -> float:
    """ε: the error of a time or a partial sum, if no term of a sum meets more roundings."""
    return (roundings + STEP_ROUNDINGS) * UNIT * HIGHER_ORDER


def fine_error(error: float, events: int) -> float:
    """The relative error of the fine clock, where ε is `error`."""
    return FINE_MARGIN * (error * error + events * UNIT * UNIT)
