"""What the two interval domains share: the operators that never round."""

from collections.abc import Callable
from typing import Any

Ends = tuple[Any, Any]  # A closed interval, as its low and high ends.

TRUE, FALSE, EITHER = (1, 1), (0, 0), (0, 1)


def truth(value: Ends) -> Ends:
    """An interval as a condition, in which any number but 0 is true."""
    if value[0] > 0 or value[1] < 0:
        return TRUE
    return FALSE if value == FALSE else EITHER


def decide(value: Ends) -> bool | None:
    return {TRUE: True, FALSE: False}.get(truth(value))


def negate(value: Ends) -> Ends:
    return -value[1], -value[0]


def _magnitude(value: Ends) -> Ends:
    return max(0, value[0], -value[1]), max(-value[0], value[1])


def monotone(function: Callable[..., Any]) -> Callable[..., Ends]:
    """The interval form of a function that never falls as an operand rises."""
    return lambda *values: (function(*(v[0] for v in values)), function(*(v[1] for v in values)))


def _hull(*pieces: Ends) -> Ends:
    if not pieces:
        raise ArithmeticError("perhaps no piece of a piecewise formula applies")
    return min(low for low, _ in pieces), max(high for _, high in pieces)


OPERATORS: dict[str, Callable[..., Ends]] = {
    "negate": negate,
    "abs": _magnitude,
    "min": monotone(min),
    "max": monotone(max),
    "and": lambda *values: monotone(min)(TRUE, *map(truth, values)),
    "or": lambda *values: monotone(max)(FALSE, *map(truth, values)),
    "piecewise": _hull,
}
