"""Which statuses a path may report where it ends. [implements KIT-2]"""

from ssaref.conformance import causes
from ssaref.core.path import Status

# What to blame when a path reports a status whose stop does not apply.
FALSE_STATUS = {
    Status.ABSORBED: causes.FALSE_ABSORBED,
    Status.BUDGET_EXHAUSTED: causes.FALSE_BUDGET,
    Status.HORIZON: causes.BUDGET_AS_HORIZON,
}


def applicable_stops(is_absorbed: bool, is_budget_spent: bool, is_next_late: bool) -> list[Status]:
    """The first is the procedure's status. To report a later one is a convention.

    `is_next_late` says that the next event may fall at or after T. The wait at an absorbing state
    is infinite, so the horizon applies there too.
    """
    applies = {
        Status.ABSORBED: is_absorbed,
        Status.BUDGET_EXHAUSTED: is_budget_spent,
        Status.HORIZON: is_absorbed or is_next_late,
    }
    return [status for status, holds in applies.items() if holds]
