"""The departures from the direct method that need a branch in the compiled loop."""

from enum import IntEnum, auto


class Quirk(IntEnum):
    """A design has at most one. Some take an amount, which the comments call x."""

    NONE = 0

    # Other exact methods.
    FIRST_REACTION = auto()
    NEXT_REACTION = auto()
    THINNING = auto()
    BACKWARD_SCAN = auto()
    CHANNEL_FIRST = auto()
    FRESH_AT_GRID = auto()

    # The generator.
    FEW_BITS = auto()  # x bits in each uniform
    FEW_CHANNEL_BITS = auto()
    SHORT_PERIOD = auto()  # of x draws
    LEHMER = auto()  # multiplier x, modulo 2^31 − 1, started at the run's seed
    RANDU = auto()
    ANTITHETIC = auto()
    ZERO_DRAW = auto()  # V = 0 with probability x

    # The wait.
    CLOCK = auto()  # every rate is x times too high
    LATE_CLOCK = auto()  # waits are 5% too short after x events
    CHOSEN_RATE = auto()
    RATE_AFTER = auto()
    RATE_BEFORE = auto()
    MEAN_WAIT = auto()
    FIXED_STEP = auto()  # every wait is x
    LATTICE = auto()  # trials that succeed with probability x
    UNIFORM_WAIT = auto()
    WAIT_SHAPE = auto()  # Weibull with shape x, and the right mean
    SHORT_TAIL = auto()  # E is at most x
    NO_SHORT_WAITS = auto()  # E is at least x
    LEAST_WAIT = auto()  # of x units of time
    LONGEST_WAIT = auto()
    PADDED_TOTAL = auto()  # x is added to the divisor
    SINGLE_TIME = auto()
    EARLY_EVENT = auto()

    # Draws that serve twice, each with probability x.
    ONE_DRAW = auto()
    U_BECOMES_V = auto()
    REPEATED_E = auto()
    REPEATED_U = auto()

    # The channel.
    UNSCALED = auto()
    EQUAL_CHANCES = auto()
    LARGEST_RATE = auto()
    CLOSED_BOUNDARY = auto()
    CLOSED_POSITIVE_BOUNDARY = auto()
    FALLS_TO_LAST = auto()
    RUNS_OFF = auto()
    SCAN_TOLERANCE = auto()  # of x, absolute
    RARE_IGNORED = auto()  # below a share x
    NARROW_INDEX = auto()  # the channel's index is kept modulo x
    SHORT_SCAN = auto()  # only x channels are summed
    NOT_RESCALED = auto()  # next reaction, with pending times kept when rates change

    # The total and the stops.
    RUNNING_TOTAL = auto()
    TINY_TOTAL = auto()  # a total under x counts as 0
    NEGATIVE_ZERO = auto()
    EMPTY_STOPS = auto()  # all counts 0 is taken for absorption
    PAST_HORIZON = auto()
    APPLIES_TIE = auto()
    BUDGET_FIRST = auto()
    EVENT_CAP = auto()  # of x events, in silence

    # The grid.
    NEXT_STATE = auto()
    ONE_POINT_PER_EVENT = auto()
    WAITS_FOR_GRID = auto()
    FILLS_WITH_ZEROS = auto()

    # The state.
    SIGNED_COUNTS = auto()  # of x bits
    UNSIGNED_COUNTS = auto()
    SINGLE_COUNTS = auto()
    CARRIED_STATE = auto()
    CARRIED_RATES = auto()
    LEAP = auto()  # rates are held for a share x of the horizon
    LEAP_WHEN_HIGH = auto()  # rates are held for 3% of the scarcest count, if that is at least x
    DOUBLE_WHEN_HIGH = auto()  # events come in pairs at half the rate, if that count is at least x
