"""Given or rebuilt draws, step by step against the exact engine. See docs/replay.md."""

from fractions import Fraction

from ssaref.conformance.cases.case import Case
from ssaref.conformance.cases.replay.replay_cases import own_cases, suite_cases
from ssaref.conformance.judges.replay.sensitivity import replay_sensitivity
from ssaref.conformance.judges.replay.witness import witness_cases
from ssaref.core.model import Model
from ssaref.protocol.messages import HelloReply

__all__ = ["replay_cases", "replay_sensitivity"]


def replay_cases(hello: HelloReply, effort: str, own: tuple[Model, Fraction] | None) -> list[Case]:
    """The cases of the replay and witness modes that a simulator offers, the plainest first."""
    cases: list[Case] = []
    if "replay" in hello.modes:
        cases += suite_cases(hello, effort) if own is None else own_cases(hello, effort, *own)
    if "witness" in hello.modes:
        cases += witness_cases(hello, effort, own)
    return cases
