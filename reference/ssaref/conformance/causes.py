"""The kinds of mistake that the kit can name, each with the clause that it breaks."""

from functools import partial

from ssaref.conformance.symptoms import Cause

_basic, _convention = partial(Cause, is_basic=True), partial(Cause, severity="convention")

# Mistakes in the procedure itself, which show on the simplest models.

CLOCK = _basic(
    "STEP-3",
    "Events come at the wrong total rate",
    "The wait is not E divided by the sum of all the propensities. It may be scaled, or divided "
    "by the chosen channel's rate.",
)
WAIT_LAW = _basic(
    "LAW-1",
    "Waits are not exponential",
    "The wait may be a fixed step, its own mean, a clipped or rounded draw, or the wrong transform "
    "of a uniform. Or an ODE solver is used in place of the exact method.",
)
CHANNEL = _basic(
    "LAW-2",
    "Channels fire in the wrong proportions",
    "One channel's rate is wrong, or the search for the next channel is: a scan that does not "
    "divide by the total, or a heap, tree or group that loses or repeats an entry.",
)
ONE_DRAW = _basic(
    "LAW-3",
    "The channel depends on the wait",
    "The same random number is used for both the wait and the channel.",
)
MEMORY = _basic(
    "LAW-3",
    "A step depends on earlier steps",
    "A draw is used twice, the generator has a short period, an event gets the time from before "
    "its wait, or the grid is not filled from one continuous path.",
)
SHARED_RUNS = _basic(
    "RAND-6",
    "Runs share their random numbers",
    "The generator gets the same seed for each run, ignores its seed, or is given seeds that "
    "repeat or produce related streams.",
)
PAST_HORIZON = _basic(
    "STEP-3",
    "The path is wrong at the horizon",
    "The event that falls after T is applied, or the last one before T is lost.",
)
GRID = _basic(
    "PATH-1",
    "A grid time gets the wrong state",
    "The state is recorded after the next event has been applied, or one grid point late.",
)
START = _basic(
    "STEP-0",
    "A run does not start from the initial state",
    "The state is carried over from the last run, the species are in another order, or time 0 is "
    "recorded after the first event.",
)
STATE_LAW = _basic(
    "LAW-4",
    "The state has the wrong distribution",
    "A rate is wrong or out of date, or the method is approximate and not exact.",
)
ILLEGAL_JUMP = _basic(
    "STEP-5",
    "The state changes in a way that the channels do not allow",
    "A change vector is wrong, several events are merged, or channels are not numbered from 1.",
)
TIME_ORDER = _basic(
    "PATH-2",
    "Event times go backwards",
    "The log holds the waits in place of the times, or a wait is negative.",
)
FRACTIONAL = _basic(
    "IN-10",
    "Counts are not whole numbers",
    "An ODE or Langevin solver is used in place of the exact method, the grid is interpolated, or "
    "the output is concentrations.",
)
OUT_OF_BOUNDS = _basic(
    "PATH-2",
    "A path leaves the state set",
    "A channel fires at a rate of 0: its rate is out of date, or a tau-leap goes too far.",
)
ZERO_RATE = Cause(
    "PICK-2",
    "A channel fires at a rate of 0",
    "The scan uses <= where it needs <, falls through to an empty last channel, or works from "
    "rates that are out of date.",
)

# Mistakes in the rates.

STALE_RATES = _basic(
    "STEP-1",
    "Rates are out of date",
    "Propensities are not all recomputed after each event: a dependency graph misses a species "
    "that a rate reads, or a tau-leap holds the rates fixed.",
)
MISSED_INPUT = Cause(
    "STEP-1",
    "A rate that reads several species is out of date",
    "It is recomputed when some of them change, but not when the others do.",
)
MASS_ACTION = Cause(
    "IN-9",
    "A mass-action rate is wrong",
    "The ways to pick the reactants are miscounted: a power is used in place of a falling "
    "factorial, or the factor 1/n! is left out or applied twice.",
)
REWRITTEN = Cause(
    "IN-8",
    "A rate law is not taken literally",
    "The simulator changes the formula, for example from k*A*A to k*A*(A-1), or adds a guard.",
)
INTEGER_ARITHMETIC = Cause(
    "IN-8",
    "A rate is not computed in real arithmetic",
    "Counts enter the formula as machine integers, so a division truncates, a difference wraps or "
    "a product overflows.",
)
FORMULA = Cause(
    "IN-8",
    "A formula has the wrong value",
    "It is parsed with the wrong precedence, a function is wrong, or names are replaced as text. "
    "In a method that works from bounds on the rates, the bounds of that operation are wrong.",
)
CHANGE_VECTOR = Cause(
    "IN-2",
    "A channel is lost or makes the wrong change",
    "Amounts are kept in a narrow type, a species on both sides is mishandled, or channels with "
    "the same change are merged.",
)

# Mistakes that show only at an extreme.

ABSORBING = Cause(
    "STEP-1",
    "An absorbing state is mishandled",
    "A total rate of 0 is not tested for before dividing by it, absorption is inferred from the "
    "counts, or the rest of the grid is not filled.",
)
NEGATIVE_ZERO = Cause(
    "STEP-1",
    "A rate of −0.0 disturbs the other channels",
    "0 × (0 − 1) is −0.0, which gives a wait of −infinity or fails a test of its sign.",
)
DRIFT = Cause(
    "STEP-1",
    "The total rate drifts",
    "The total is updated by differences instead of being summed afresh, so it loses small rates "
    "or never gets back to 0.",
)
TINY_RATES = Cause(
    "IN-3",
    "Very small rates are mishandled",
    "Rates are compared with a tolerance, printed with too few digits or kept in single precision.",
)
HUGE_RATES = Cause(
    "IN-3",
    "Very large rates are mishandled",
    "Rates are capped, overflow in a product or are kept in single precision, or times are "
    "rounded or compared with a tolerance.",
)
RARE_CHANNEL = Cause(
    "LAW-2",
    "A rare channel fires at the wrong rate",
    "The uniform has too few bits or reaches an endpoint, or the scan drops small rates.",
)
WAIT_TAIL = Cause(
    "LAW-1",
    "Long waits come at the wrong rate",
    "The wait is capped, or its uniform is kept away from 0 or has too few bits.",
)
COARSE_CLOCK = Cause(
    "STEP-3",
    "The clock is too coarse for the waits",
    "Time is kept or reported in single precision, or on a lattice.",
)
WRAPPED_COUNTS = Cause(
    "IN-10",
    "Large counts are wrong",
    "Counts are kept in a type that wraps, saturates or rounds, or are printed in too few digits.",
)
APPROXIMATION = Cause(
    "LAW-4",
    "The law is wrong where counts are large",
    "A tau-leap, a Langevin step or an ODE takes over, or rates are refreshed only now and then.",
)
WIDE = Cause(
    "STEP-4",
    "A model with many channels or species goes wrong",
    "An index, a table or a mask of dependencies is too small, or a search over blocks of "
    "channels is off by one.",
)
FINE_GRID = Cause(
    "PATH-1",
    "The state on a fine grid is wrong",
    "Only one grid point is filled for each event, or the grid times accumulate rounding errors.",
)
EVENT_CAP = _basic(
    "STATUS-3",
    "A long path is cut short or goes astray",
    "A cap on steps or rows ends the run silently, or a draw of 0 gives an infinite wait.",
)

# Mistakes with interventions, and with rates that switch with the time.

INTERVENED_LAW = Cause(
    "INT-6",
    "The law is wrong on a model with interventions or switches",
    "Not known: none of the usual mistakes with interventions gives these results.",
)
MISSED = Cause(
    "INT-3",
    "An intervention is not carried out",
    "Events of the model are ignored, its trigger is not read after each change, or a wait jumps "
    "over the time at which it is true.",
)
MISSED_WHEN_IDLE = Cause(
    "INT-7",
    "An intervention is skipped once no channel can fire",
    "A total rate of 0 ends the run, although an instant is still scheduled.",
)
ONLY_ONCE = Cause(
    "INT-3",
    "An intervention is carried out only the first time",
    "It is removed once it has fired, or its trigger is never seen to turn false.",
)
LATE = Cause(
    "INT-6",
    "An intervention is carried out late, at the next event",
    "Triggers and pending executions are looked at only after an event, so a wait that passes a "
    "scheduled time is not cut short there.",
)
LATE_ON_GRID = Cause(
    "INT-6",
    "An intervention is carried out late, at the next grid time",
    "Triggers and pending executions are looked at only when the state is recorded.",
)
REPEATED = Cause(
    "INT-3",
    "An intervention is repeated while its trigger stays true",
    "It fires whenever its trigger is true, and not only when that turns true.",
)
UNTRIGGERED = Cause(
    "INT-3",
    "An intervention is carried out without being triggered",
    "The trigger is read at the wrong time or state, or a comparison in it is wrong.",
)
AT_THRESHOLD = Cause(
    "INT-3",
    "A trigger goes wrong where a count equals its threshold",
    "A strict comparison is taken for a weak one or the reverse, or a trigger is followed by the "
    "changes of sign in the difference of its two sides, and a difference of 0 is mishandled.",
)
IGNORED_DELAY = Cause(
    "INT-3",
    "A delay is ignored or cut short",
    "The intervention is executed when it is triggered, or its delay has the wrong value.",
)
PERSISTENCE = Cause(
    "INT-3",
    "Persistence is mishandled",
    "A pending execution is kept although it is not persistent and its trigger has turned false, "
    "or is cancelled although it is persistent.",
)
ONE_PENDING = Cause(
    "INT-3",
    "An intervention keeps only one pending execution",
    "It is not triggered again while it waits for its delay.",
)
INITIAL_VALUE = Cause(
    "INT-3",
    "A trigger that is true at the start is mishandled",
    "The trigger's initial value is ignored or inverted, or triggers are not read at time 0.",
)
SEQUENTIAL = Cause(
    "INT-4",
    "The assignments of an intervention are made one after another",
    "Each new value is stored before the next is found. All must be found first.",
)
VALUE_TIME = Cause(
    "INT-4",
    "New values are found at the wrong time",
    "They are found at the execution where the model asks for the trigger's time, or the reverse.",
)
NEW_VALUES = Cause(
    "INT-4",
    "An intervention leaves the wrong state",
    "An assignment is lost or has the wrong value, or an event is applied again after it.",
)
PRIORITY = Cause(
    "INT-5",
    "Executions that are due at once come in the wrong order",
    "Priorities are ignored or reversed, or a tie between them is not broken at random.",
)
OLD_RATES = Cause(
    "INT-6",
    "The first step after an intervention or a switch keeps the old rates",
    "The rates are not recomputed after an execution or at a threshold, or the wait that passed "
    "it is kept and not drawn afresh.",
)
UNCHANGED_RATES = Cause(
    "INT-2",
    "Rates do not follow an assigned parameter or the time",
    "A parameter or the time is taken as a constant, or the rates that read it are not recomputed.",
)
BEFORE_INSTANT = _convention(
    "INT-7",
    "A sample at the very time of an intervention shows the state before it",
    "The state is recorded before the executions that are due at that time. Executions that come "
    "late look the same in few runs: an event log, or a sample soon after, tells them apart.",
)

# Statuses and the budget.

BUDGET = Cause(
    "STEP-2",
    "The budget is not kept",
    "The test n = B is off by one, treats B = 0 as no budget, or is missing.",
)
BUDGET_AS_HORIZON = Cause(
    "STATUS-2",
    "A path that ran out of budget claims to have reached the horizon",
    "The budget ends the loop, but the status is set as if T had been reached.",
)
FALSE_BUDGET = Cause(
    "STATUS-2",
    "A path reports an exhausted budget that it has not used",
    "The test n = B is off by one, or a cap of the simulator's own is reported as the budget.",
)
FALSE_ABSORBED = _basic(
    "STATUS-1",
    "A path reports absorption at a state with a positive rate",
    "The total is compared with a tolerance or has drifted, or the statuses are mixed up.",
)
STOP_ORDER = _convention(
    "STOP-1",
    "The stops are tested in another order",
    "If several stops apply, the procedure reports absorption, then the budget, then the horizon.",
)
TIE_AT_HORIZON = _convention(
    "STOP-2",
    "An event at exactly T is applied",
    "The test is t + τ > T where the procedure has t + τ ≥ T.",
)

# Mistakes that only given draws can single out.

IMPRECISE = _basic(
    "STEP-3",
    "Event times are less precise than binary64 makes them",
    "A time, a draw or a rate is kept in single precision, rounded to a lattice, or printed "
    "without all 17 digits.",
)
WRONG_DRAW = _basic(
    "RAND-4",
    "A step takes the wrong draw",
    "Pairs are skipped or used twice, E and U are swapped, or E is taken for a uniform.",
)
SCAN = _basic(
    "STEP-4",
    "U picks the wrong channel",
    "The scan compares U with sums that were not divided by the total, uses another draw, or does "
    "not take the channels in their given order, which a simulator that offers replay promises.",
)
BLURRED_BOUNDARY = _basic(
    "PICK-1",
    "A U near a boundary picks the wrong channel",
    "The scan compares with a tolerance, or U or the sums are rounded or in single precision.",
)
EARLIER_CHANNEL = _convention(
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
    "The wait has a lower limit. Or an event that hardly moves the clock is merged or dropped, "
    "ties with another, or is taken for a stall and ends the run.",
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

# Mistakes that shrinking singles out.

NOT_KNOWN = "Not known."
UNKNOWN = Cause("LAW-4", "The law is wrong", NOT_KNOWN)
UPDATED_RATES = Cause(
    "STEP-1",
    "A rate goes wrong when it changes during the run",
    "What the method keeps between steps is not brought up to date correctly after an event: a "
    "dependency graph, a rescaled time, a heap, a tree of sums, a group or a bound on a rate.",
)
ONE_DIRECTION = Cause(
    "STEP-1",
    "A rate goes wrong when it changes in one direction",
    "Only one direction of change is handled: a bracket, a bound or a group is tested at one end, "
    "a heap is sifted one way, or only reactants or only products make a rate be recomputed.",
)
CHANGING_FORMULA = Cause(
    "STEP-1",
    "A formula's rate goes wrong as the counts that it reads change",
    "The formula is right at a fixed state. A dependency graph may miss a species that it reads, "
    "or a bound on it may assume that it rises with every count.",
)
JOINT_UPDATES = Cause(
    "STEP-1",
    "Rates that change go wrong only among several channels",
    "The heap, tree or list that orders the channels is updated wrongly when a rate changes, or "
    "one event's effect on several other channels is mishandled.",
)
STALE_NAMES = Cause(
    "STEP-1",
    "A rate is out of date, but only with these names of species",
    "The search of a formula for the species that it reads goes wrong: it matches a prefix, "
    "ignores letter case, or splits a name at a digit or an underscore.",
)
MISSCALED = Cause(
    "STEP-1",
    "A change in a rate is applied wrongly",
    "A pending firing time is rescaled twice, as when a channel is listed once for each species "
    "that it reads, or it is rescaled by the inverse ratio.",
)
SWITCHED_ON = Cause(
    "STEP-1",
    "A channel goes wrong when its rate comes back from 0",
    "What is kept of its wait while it is switched off is wrong, or it is not put back properly "
    "into the heap, tree or group.",
)
BUNCHED = Cause(
    "LAW-1",
    "Events come together, with no wait between them",
    "A channel gets no new wait after it fires or when it is switched on again, a firing time is "
    "rescaled into the past, a heap hands out overdue events, or a leap takes several at once.",
)
SMALL_STEPS = Cause(
    "LAW-4",
    "A changing rate goes wrong where counts are large",
    "Each event then changes the rate only slightly. Such a change is ignored as being below some "
    "tolerance, or a tau-leap, a Langevin step or an ODE takes over.",
)
NOT_REDRAWN = Cause(
    "STEP-3",
    "A channel goes wrong unless its event changes its own rate",
    "Only the dependents of an event are renewed, so the channel that fired gets no new wait.",
)
ARITHMETIC = Cause(
    "IN-8",
    "A formula with a sum, a difference or a quotient gives the wrong rate",
    f"{INTEGER_ARITHMETIC.likely} In a method that works from bounds on the rates, the bounds of "
    "that operation are wrong.",
)
READ_COUNT = Cause(
    "LAW-1",
    "A rate that reads a count is wrong, even while the count stays fixed",
    "A method that works from bounds on the counts accepts its candidates with the wrong chance, "
    "or leaves out the time that rejected ones take. Or the wrong count is read.",
)
CATALYST = Cause(
    "IN-2",
    "A species on both sides of a reaction is mishandled",
    "One side overwrites the other, or the rate is worked out from the net change.",
)
NULL_CHANNEL = Cause(
    "IN-2",
    "A channel that changes no count disturbs the others",
    "It is left out of one table but not another, so later channels get the wrong change or rate.",
)
KEPT_BETWEEN_RUNS = Cause(
    "STEP-0",
    "Something is kept from one run to the next",
    "A new run does not reset all that the method keeps: the counts, rates, sums, bounds, firing "
    "times or the order of the channels.",
)
RELATED_RUNS = Cause(
    "RAND-6",
    "The runs of one request are not independent",
    "A random number, such as a first wait, is drawn once for the request and not for each run, or "
    "the runs' streams are related.",
)
KEPT_BETWEEN_REQUESTS = Cause(
    "STEP-0",
    "An earlier request spoils a later one",
    "A model, its rates or its tables are cached under a key that leaves something out, such as "
    "the constants, or some other state outlives a request.",
)
ALL_ZERO = Cause(
    "STEP-1",
    "A run stops when every count is 0",
    "Absorption is judged from the counts and not from the total rate.",
)
IDLE_CHANNEL = Cause(
    "PICK-2",
    "A channel of rate 0 is mishandled",
    "It is selected, is divided by, or disturbs the search for the other channels.",
)
REUSED_MODEL = Cause(
    "STEP-0",
    "A model that is asked for again is simulated wrongly",
    "Something is kept from the earlier request for the same model, such as its horizon or grid.",
)
NAMES = Cause(
    "IN-8",
    "The names of the species change the result",
    "Names are replaced as text, are compared without their case, or clash with the program's own.",
)
MANY_SPECIES = Cause(
    "IN-1",
    "A model with many species goes wrong",
    "A species' index, or a table or mask over the species, is too small.",
)
LARGE_PRODUCT = Cause(
    "IN-8",
    "A rate is wrong where counts are large",
    "A product of counts overflows an integer type, or is rounded, before it becomes a rate.",
)
LONG_PATH = Cause(
    "STEP-3",
    "A path goes wrong only after many events",
    "Something builds up or runs out along a path: a running sum, a counter, a buffer, the "
    "precision of the clock or the period of the generator.",
)
ODD_HORIZON = Cause(
    "IN-6",
    "A very long or very short horizon is mishandled",
    "Times are compared with a tolerance. Or a rate of 0 is not quite treated as 0: a total or a "
    "bound is left above it, or a large finite time stands for never.",
)
JOINT_CHANNELS = Cause(
    "LAW-3",
    "Channels that are right alone go wrong together",
    "The choice among the channels is wrong. One draw may serve for both the time and the channel, "
    "or the heap, tree or list that orders them is built or updated wrongly.",
)
