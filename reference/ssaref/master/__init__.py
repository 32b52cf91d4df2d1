"""The law of a model's state: the master equation, solved with a bound on the error."""

from ssaref.master.distributions import Law, Transitions
from ssaref.master.solving import law, solve, transitions

__all__ = ["Law", "Transitions", "law", "solve", "transitions"]
