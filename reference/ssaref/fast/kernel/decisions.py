"""Steps 3 and 4 in binary64, with the margins that docs/ensemble.md derives. [implements ENS-2]"""

from ssaref.array_types import Floats
from ssaref.fast.kernel.jit import inlined
from ssaref.fast.kernel.margins import BIAS_MARGIN, MAX_TOTAL, MIN_TOTAL, PICK_MARGIN, WIDTH_MARGIN
from ssaref.fast.kernel.pack_intervals import two_sum
from ssaref.fast.kernel.packs import Pack, fma, load, store
from ssaref.fast.kernel.plan import BIAS, CARRY, DUE, TIME, KernelPlan

Clock = tuple[Pack, Pack, Pack]  # The time, what its last rounding lost, and the summed bias.


@inlined
def in_range(total: Pack) -> Pack:
    return (total >= MIN_TOTAL) & (total <= MAX_TOTAL)


@inlined
def wait_of(log_v: Pack, total: Pack, width: Pack) -> tuple[Pack, Pack]:
    """The wait, and its bias: the most that the rates' widths shorten it. [implements STEP-3]"""
    inverse = 1.0 / total
    wait = -log_v * inverse
    return wait, wait * (BIAS_MARGIN * width * inverse)


@inlined
def clock_after(memory: Floats, wait: Pack, bias: Pack) -> Clock:
    """The sum is compensated, so that its error does not grow with the number of events."""
    time, carry = two_sum(load(memory, TIME), wait + load(memory, CARRY))
    return time, carry, load(memory, BIAS) + bias


@inlined
def set_clock(memory: Floats, clock: Clock) -> None:
    store(memory, TIME, clock[0])
    store(memory, CARRY, clock[1])
    store(memory, BIAS, clock[2])


@inlined
def is_early(plan: KernelPlan, memory: Floats, clock: Clock) -> Pack:
    """Whether the true time is certainly before the next grid time."""
    return clock[0] + fma(clock[0], plan.error, clock[2]) < load(memory, DUE)


@inlined
def is_before(time: float, bias: float, error: float, mark: float) -> bool:
    """Whether the true time of one lane is certainly before a grid time."""
    margin = time * error + bias
    return time + margin < mark


@inlined
def is_after(time: float, bias: float, error: float, mark: float) -> bool:
    margin = time * error + bias
    return mark < time - margin


@inlined
def threshold(plan: KernelPlan, u: Pack, total: Pack, width: Pack) -> tuple[Pack, Pack]:
    """An interval around U × total that covers the partial sums' errors too. [implements STEP-4]"""
    margin = PICK_MARGIN * plan.error
    return fma(total, u - margin, -WIDTH_MARGIN * width), fma(
        total, u + margin, WIDTH_MARGIN * width
    )


@inlined
def is_picked(before: float, after: float, low: float, high: float) -> bool:
    """Whether a channel is certainly the pick, given the partial sums on each side of it."""
    return (before < low) & (high < after)
