"""The published test vectors, from the simplest to the most extreme.

An id is permanent: a vector may be added, but never changed or removed. Every number is exact in
binary64, and so is every event time. At a tie, the total rate is a power of two.
"""

from collections.abc import Mapping
from fractions import Fraction

from ssaref.conformance import causes
from ssaref.conformance.cases.probes.probe import text_model
from ssaref.conformance.cases.replay.given_draws import Vector
from ssaref.core.model import Model


def _model(name: str, species: Mapping[str, int], *channels: tuple[str, float | str]) -> Model:
    """A number is a mass-action constant, which means exactly that double."""
    exact = [(side, rate if isinstance(rate, str) else Fraction(rate)) for side, rate in channels]
    return text_model(name, species, exact)


_AB, _ZAB = {"A": 0, "B": 0}, {"Z": 0, "A": 0, "B": 0}
_BELOW_1 = 1 - 2**-53
_LATE = (16, 0.5)  # a draw that takes most paths past the horizon

# fmt: off
DECAY = _model("decay", {"X": 4}, ("X ->", 1))
ARRIVALS = _model("arrivals", {"X": 0}, ("-> X", 2))
TWO = _model("two-channels", _AB, ("-> A", 1), ("-> B", 3))
SLOW = _model("two-slow-channels", _AB, ("-> A", 3 / 16), ("-> B", 1 / 16))
FINE = _model("fine-constant", {"X": 0}, ("-> X", 1 + 2**-40))
FINE_LAW = _model("fine-formula", {"X": 0, "C": 1}, ("-> X", "(1 + 2^-40) * C"))
MODIFIER = _model("modifier", _AB, ("-> A", 1), ("-> B", "A"))
LAST = _model("last-molecule", {"X": 1}, ("X ->", 2))
EMPTY = _model("no-molecules", {"X": 0}, ("X ->", 1))
EMPTY_FIRST = _model("empty-first", {"A": 0, "B": 2}, ("A ->", 1), ("B ->", 1))
EMPTY_LAST = _model("empty-last", _ZAB, ("-> A", 1), ("-> B", 3), ("Z ->", 1))
EMPTY_BETWEEN = _model("empty-between", _ZAB, ("-> A", 1), ("Z ->", 1), ("-> B", 1))
TENTHS = _model("tenths", {"Z": 0, "X": 0}, *((f"-> {n} X", 1) for n in range(1, 11)), ("Z ->", 1))
RARE = _model("rare-channels", {"X": 0},
              ("-> X", 2**-44), ("-> 2 X", 0.5 - 2**-44), ("-> 3 X", 2**-44),
              ("-> 4 X", 0.5 - 2**-43), ("-> 5 X", 2**-44))
PAIRS = _model("pairs", {"X": 5, "Y": 0}, ("2 X ->", 1), ("-> Y", 1))
TRIPLES = _model("triples", {"X": 7, "Y": 3}, ("3 X + 2 Y -> 2 Y", 1))
NO_PAIR = _model("negative-zero", {"X": 0, "Y": 0}, ("2 X ->", "0.5 * X * (X - 1)"), ("-> Y", 2))
SQUARE = _model("square", {"A": 4}, ("2 A ->", "0.5 * A * A"))
HALF = _model("half", {"X": 1}, ("X ->", "X / 2"))
GAP = _model("difference", {"A": 2, "B": 6, "X": 0}, ("-> X", "64 / (A - B)^2 + max(A - B, 0)"))
PRODUCT = _model("wide-product", {"A": 2**16, "B": 2**16, "X": 0},
                 ("A + B -> A + B + X", 2**-32), ("-> 2 X", "A * B / 2^32"))
WORDS = _model("word-sizes", {"A": 2**24, "B": 2**31 - 1, "C": 2**32 - 1, "D": 2**52},
               ("-> A", 1), ("-> B", 1), ("-> C", 1), ("-> D", 1))
TINY = _model("tiny-rates", _AB, ("-> A", 2**-70), ("-> B", 3 * 2**-70))
HUGE = _model("huge-rates", _AB, ("-> A", 2**140), ("-> B", 3 * 2**140))
STIFF = _model("stiff", {"A": 1, "B": 1}, ("A ->", 2**60), ("B ->", 1))
RESIDUE = _model("residue", {"A": 1, "B": 1}, ("A ->", 1), ("B ->", 3 * 2**-54))
PHASES = _model("slow-then-fast", {"S": 1, "G": 0, "X": 0},
                ("S -> G", 2**-18), ("G -> G + X", 2**18))

VECTORS = [
    Vector("v001-one-wait", "STEP-3", "One event, after E over the total rate",
           "A wait that is scaled, is its own mean or is a fixed step",
           DECAY, 2, [(0.75, 0.375), _LATE], cause=causes.CLOCK),
    Vector("v002-past-horizon", "STEP-3", "A first event that would fall after T",
           "The event after the horizon is applied",
           DECAY, 1, [(5, 0.5)], cause=causes.PAST_HORIZON),
    Vector("v003-total-rate", "STEP-3", "Waits with two channels",
           "A wait from the chosen channel's rate, or a draw that is skipped or used twice",
           TWO, 2, [(1.25, 0.125), (0.5, 0.625), (2.5, 0.875), (0.75, 0.0625), _LATE],
           cause=causes.CLOCK),
    Vector("v004-shares", "STEP-4", "Channels whose rates sum to less than 1",
           "Rates used as probabilities, or channels scanned in another order",
           SLOW, 32, [(1.25, 0.625), (0.5, 0.875), (1.5, 0.125), _LATE], cause=causes.CLOCK),
    Vector("v005-fine-times", "STEP-3", "Waits and times with 44 significant bits",
           "A draw or a clock in single precision, or times printed short",
           ARRIVALS, 2, [(0.75 + 2**-43, 0.5), (1.5 + 2**-42, 0.5), _LATE],
           cause=causes.IMPRECISE),
    Vector("v006-fine-constant", "STEP-1", "A constant with 41 significant bits",
           "A constant or a total in single precision",
           FINE, 2, [(0.75 * (1 + 2**-40), 0.5), _LATE], cause=causes.IMPRECISE),
    Vector("v007-fine-formula", "IN-8", "A formula with 41 significant bits",
           "A formula evaluated in single precision",
           FINE_LAW, 2, [(0.75 * (1 + 2**-40), 0.5), _LATE], cause=causes.IMPRECISE),
    Vector("v008-falling-rate", "STEP-1", "A rate that falls with each event",
           "Rates that are not recomputed",
           DECAY, 2, [(0.5, 0.5), (0.75, 0.5), (1.25, 0.5), _LATE], cause=causes.STALE_RATES),
    Vector("v009-modifier", "STEP-1", "A rate that reads a species that it does not use",
           "A dependency graph built from reactants alone",
           MODIFIER, 4, [(0.5, 0.25), (0.75, 0.75), (1.5, 0.25), (0.75, 0.5), _LATE],
           cause=causes.STALE_RATES),
    Vector("v010-below-boundary", "PICK-1", "U one double below a boundary",
           "A tolerance in the scan, or U in single precision",
           TWO, 1, [(1.5, 0.25 - 2**-55), _LATE], cause=causes.BLURRED_BOUNDARY),
    Vector("v011-above-boundary", "PICK-1", "U one double above a boundary",
           "A tolerance in the scan, or U rounded down",
           TWO, 1, [(1.5, 0.25 + 2**-54), _LATE], cause=causes.BLURRED_BOUNDARY),
    Vector("v012-on-boundary", "PICK-1", "U exactly on a boundary",
           "A scan with <= where the procedure has <",
           TWO, 1, [(1.5, 0.25), _LATE]),
    Vector("v013-absorbed-at-start", "STATUS-1", "Every rate is 0 at the start",
           "A division by a total of 0, or a wrong status",
           EMPTY, 1, [], cause=causes.ABSORBING),
    Vector("v014-u-zero", "PICK-2", "U = 0 with an empty first channel",
           "A scan with <=, which fires a channel of rate 0",
           EMPTY_FIRST, 1, [(0.5, 0), _LATE]),
    Vector("v015-absorbed", "STATUS-1", "The last molecule decays",
           "A crash, a hang or a wrong status on absorption",
           LAST, 4, [(0.5, 0.5)], cause=causes.ABSORBING),
    Vector("v016-empty-between", "PICK-2", "U on a boundary that an empty channel shares",
           "A search that lands on a channel of rate 0",
           EMPTY_BETWEEN, 1, [(0.5, 0.5), _LATE]),
    Vector("v017-u-below-one", "STEP-4", "U just under 1, with shares that add up to under 1",
           "A scan that rounding runs off the end, or into an empty last channel",
           TENTHS, 1, [(2.5, _BELOW_1), _LATE], cause=causes.END_OF_SCAN),
    Vector("v018-before-horizon", "STEP-3", "An event just before T",
           "A tolerance at the horizon, which loses the event",
           ARRIVALS, 1, [(0.5, 0.5), (1.5 - 2**-44, 0.5), _LATE], cause=causes.NEAR_HORIZON),
    Vector("v019-u-one", "PICK-3", "U = 1",
           "A scan that runs off the end, and loses the event or takes the first channel",
           TWO, 1, [(1.5, 1), _LATE], cause=causes.END_OF_SCAN),
    Vector("v020-after-horizon", "STEP-3", "An event just after T",
           "A tolerance at the horizon, which applies the event",
           ARRIVALS, 1, [(0.5, 0.5), (1.5 + 2**-44, 0.5)], cause=causes.NEAR_HORIZON),
    Vector("v021-u-one-empty-last", "PICK-3", "U = 1 with an empty last channel",
           "A scan that falls through to a channel of rate 0",
           EMPTY_LAST, 1, [(1.5, 1), _LATE], cause=causes.END_OF_SCAN),
    Vector("v022-at-horizon", "STOP-2", "An event exactly at T",
           "A test of t + τ > T where the procedure has ≥",
           ARRIVALS, 1, [(0.5, 0.5), (1.5, 0.5)], cause=causes.NEAR_HORIZON),
    Vector("v023-budget-0", "STEP-2", "A budget of 0",
           "0 taken for no budget, or a budget tested only after an event",
           ARRIVALS, 4, [(0.5, 0.5), _LATE], 0, causes.BUDGET),
    Vector("v024-budget-1", "STEP-2", "A budget of 1",
           "A budget that is off by one",
           ARRIVALS, 4, [(0.5, 0.5), (0.75, 0.5), _LATE], 1, causes.BUDGET),
    Vector("v025-budget-2", "STATUS-2", "A budget of 2",
           "An exhausted budget reported as the horizon",
           ARRIVALS, 4, [(0.5, 0.5), (0.75, 0.5), (1.25, 0.5), _LATE], 2, causes.BUDGET),
    Vector("v026-budget-unused", "STATUS-3", "The horizon, with one event of the budget left",
           "A budget that counts the event after T",
           ARRIVALS, 4, [(0.5, 0.5), _LATE], 2, causes.BUDGET),
    Vector("v027-budget-and-horizon", "STOP-1", "The budget runs out, and the next event is past T",
           "The horizon tested before the budget",
           ARRIVALS, 4, [(0.5, 0.5), _LATE], 1, causes.BUDGET),
    Vector("v028-budget-and-absorbed", "STOP-1", "The budget runs out at an absorbing state",
           "The budget tested before absorption",
           LAST, 4, [(0.5, 0.5)], 1, causes.BUDGET),
    Vector("v029-budget-0-absorbed", "STOP-1", "A budget of 0 at an absorbing state",
           "The budget tested before absorption",
           EMPTY, 1, [], 0, causes.BUDGET),
    Vector("v030-e-zero", "RAND-1", "E = 0, at the start and later",
           "Events at one time that are merged or dropped, or 0 taken for no draw",
           TWO, 1, [(0, 0.125), (1.5, 0.5), (0, 0.125), (0, 0.5), _LATE],
           cause=causes.SHORT_WAITS),
    Vector("v031-e-tiny", "STEP-3", "E = 2^−200, and then 2^−170",
           "A least value for E or for the wait",
           ARRIVALS, 1, [(2**-200, 0.5), (2**-170, 0.5), _LATE], cause=causes.SHORT_WAITS),
    Vector("v032-e-large", "STEP-3", "E = 20, 39, 800 and 2^30",
           "A cap on E or on the wait",
           DECAY, 2**31, [(20, 0.5), (39, 0.5), (800, 0.5), (2**30, 0.5)], cause=causes.WAIT_TAIL),
    Vector("v033-pairs", "IN-9", "2X with 5, 3 and 1 molecules",
           "A power for a falling factorial, or a lost or doubled 1/2",
           PAIRS, 2, [(2.75, 0.5), (1.5, 0.5), (0.5, 0.125), _LATE], cause=causes.MASS_ACTION),
    Vector("v034-triples", "IN-9", "3X + 2Y",
           "Ways that are right only up to the second order",
           TRIPLES, 1, [(105 / 64, 0.5), (0.75, 0.5)], cause=causes.MASS_ACTION),
    Vector("v035-negative-zero", "STEP-1", "A rate of −0.0 beside a live channel",
           "A test of the sign of a rate, or a division by it",
           NO_PAIR, 1, [(0.5, 0.5), _LATE], cause=causes.NEGATIVE_ZERO),
    Vector("v036-literal-square", "IN-8", "k·A·A for a channel that consumes 2A",
           "A rate law rewritten as a falling factorial",
           SQUARE, 2, [(1.5, 0.5), (0.5, 0.5)], cause=causes.REWRITTEN),
    Vector("v037-division", "IN-8", "X/2 at X = 1",
           "Integer division",
           HALF, 4, [(0.75, 0.5)], cause=causes.INTEGER_ARITHMETIC),
    Vector("v038-difference", "IN-8", "A − B where A < B",
           "Unsigned subtraction",
           GAP, 1, [(1.5, 0.5), _LATE], cause=causes.INTEGER_ARITHMETIC),
    Vector("v039-wide-product", "IN-8", "A product of counts that is 2^32",
           "32-bit multiplication, in mass action or in a formula",
           PRODUCT, 2, [(1.5, 0.25), (0.5, 0.75), _LATE], cause=causes.INTEGER_ARITHMETIC),
    Vector("v040-word-sizes", "IN-10", "Counts that pass 2^24, 2^31, 2^32 and 2^52",
           "Counts that wrap, saturate or round",
           WORDS, 1, [(0.5, 0.125), (0.75, 0.375), (0.25, 0.625), (1.25, 0.875), _LATE],
           cause=causes.WRAPPED_COUNTS),
    Vector("v041-tiny-rates", "IN-3", "Rates near 2^−70",
           "Tiny rates taken for 0, or for equal",
           TINY, 2**70, [(0.5, 0.1875), (1.5, 0.3125), _LATE], cause=causes.TINY_RATES),
    Vector("v042-huge-rates", "IN-3", "Rates near 2^140",
           "Rates that are capped, or times compared with a tolerance",
           HUGE, 2**-140, [(0.5, 0.1875), (1.5, 0.3125), _LATE], cause=causes.HUGE_RATES),
    Vector("v043-rare-channels", "STEP-4", "Shares of 2^−44: first, between and last",
           "Small rates dropped from the scan, or a U with too few bits",
           RARE, 4, [(0.5, 2**-45), (0.75, 0.5 + 2**-45), (0.25, 1 - 2**-45), _LATE],
           cause=causes.RARE_CHANNEL),
    Vector("v044-stiff", "PICK-4", "A rate of 1 that outlasts one of 2^60",
           "A running total, which has lost the small rate",
           STIFF, 1, [(0, 0.5), (0.5, 0.5)], cause=causes.DRIFT),
    Vector("v045-residue", "PICK-4", "Rates whose sum is rounded up, and then fall to 0",
           "A running total, which never gets back to 0",
           RESIDUE, 2**60, [(0, 0.5), (0.75, 0.5)], cause=causes.DRIFT),
    Vector("v046-slow-then-fast", "STEP-3", "Waits of 2^−18 at a time of 2^18",
           "A clock that is too coarse for the waits",
           PHASES, 2**18 + 2**-15, [(1, 0.5), (0.75, 0.5), (1.25, 0.5), _LATE],
           cause=causes.COARSE_CLOCK),
]
# fmt: on
