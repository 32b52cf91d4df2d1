"""The mistakes that only given draws can single out."""

from ssaref.conformance.cases import Cause

IMPRECISE = Cause(
    "STEP-3",
    "Event times are less precise than binary64 makes them",
    "A time, a draw or a rate is kept in single precision, rounded to a lattice, or printed "
    "without all 17 digits.",
    is_basic=True,
)
WRONG_DRAW = Cause(
    "RAND-4",
    "A step takes the wrong draw",
    "Pairs are skipped or used twice, E and U are swapped, or E is taken for a uniform.",
    is_basic=True,
)
SCAN = Cause(
    "STEP-4",
    "U picks the wrong channel",
    "The scan compares U with sums that were not divided by the total, uses another draw, or does "
    "not take the channels in their given order, which a simulator that offers replay promises.",
    is_basic=True,
)
BLURRED_BOUNDARY = Cause(
    "PICK-1",
    "A U near a boundary picks the wrong channel",
    "The scan compares with a tolerance, or U or the sums are rounded or in single precision.",
    is_basic=True,
)
EARLIER_CHANNEL = Cause(
    "PICK-1",
    "A U on a boundary goes to the earlier channel",
    "The scan tests U <= c where the procedure has U < c.",
)
END_OF_SCAN = Cause(
    "PICK-3",
    "A U at or just under 1 does not pick the last channel with a positive rate",
    "The scan runs off its end, and the event is lost or goes to a default channel.",
)
NEAR_HORIZON = Cause(
    "STEP-3",
    "An event close to T is on the wrong side of it",
    "The time is compared with T with a tolerance, or in single precision.",
)
SHORT_WAITS = Cause(
    "STEP-3",
    "A very short wait is mishandled",
    "A wait has a least value, or an event that hardly moves the clock is merged or dropped.",
)
FROZEN = Cause(
    "RAND-3",
    "A draw of 0 freezes the path",
    "The generator can return 0, and −ln 0 makes the wait infinite. Draw again, or map the "
    "generator's output into (0, 1].",
)
START_OF_SCAN = Cause(
    "STEP-4",
    "A U of 0 picks no channel",
    "The scan needs U to be above the sum before a channel, so the event is lost.",
)
