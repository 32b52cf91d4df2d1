"""The law of a model's state: the master equation, solved with a bound on the error."""

from ssaref.master.laws import law, solve, transitions
from ssaref.master.results import Law, Transitions

__all__ = ["Law", "Transitions", "law", "solve", "transitions"]
