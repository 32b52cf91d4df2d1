"""The law of a model's state: the master equation, solved with a bound on the error."""

from ssaref.master.laws import Law, law, solve, transitions

__all__ = ["Law", "law", "solve", "transitions"]
