"""How α, the chance of a false alarm, is divided among all the tests of a run.

Every division is a Bonferroni split, fixed before the data are seen: the run among its cases, a
case among its families of tests, and a family among its members. [implements KIT-4]
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from math import exp, log

from ssaref.conformance.cases.case import Case
from ssaref.conformance.cases.experiments import Experiment
from ssaref.conformance.cases.restatements import RESTRICTIONS
from ssaref.conformance.judges.statistics.evidence import Signal
from ssaref.conformance.symptoms import Symptom
from ssaref.core.errors import InputError

DEFAULT_ALPHA = 1e-6
_LEAST_ALPHA = 1e-100
# The most families of tests that each judge runs on one case. Raise it when you add one.
FAMILIES = {"samples": 12, "events": 26, "pooled": 2}


@dataclass(frozen=True)
class Share:
    """One of `parts` equal parts of a run's α."""

    alpha: float
    parts: int = 1

    @property
    def level(self) -> float:
        return self.alpha / self.parts

    def split(self, parts: int) -> "Share":
        return Share(self.alpha, self.parts * parts)

    def rejects(self, signal: Signal) -> bool:
        return _corrected(signal) >= -log(self.level)

    def p_value(self, signal: Signal) -> float:
        """A bound that is corrected for the whole run, so it compares directly with α."""
        return self.parts * exp(-_corrected(signal))


def whole_run(alpha: float) -> Share:
    if not isinstance(alpha, int | float) or not _LEAST_ALPHA <= alpha < 1:
        raise InputError(f"alpha must be at least {_LEAST_ALPHA} and below 1, not {alpha!r}")
    return Share(float(alpha))


def case_share(run: Share, cases: Sequence[Case], case: Case) -> Share:
    """Half of α goes to the pooled cases, which need the most power, and half to the others.

    `cases` are all those planned, selected or not. Replay is not statistical, so needs none.
    """
    if case.task is None:
        return run.split(2 * sum(other.task is None for other in cases))
    # The substitutes of a case together count as one more case, and so do its restated forms.
    experiments = [other for other in cases if isinstance(other.task, Experiment)]
    parts = sum(1 + bool(other.substitutes) + other.is_restatable for other in experiments)
    return run.split(2 * max(1, parts))


def open_ended_shares(run: Share, number: int) -> tuple[Share, Share]:
    """For a run that goes on with extra cases: the planned cases' share, and extra case `number`'s.

    The sum of 1/(k(k + 1)) over k from 1 is 1. An extra case leaves as much for restated forms.
    """
    return run.split(2), run.split(2 * 2 * number * (number + 1))


def substitute_share(share: Share, case: Case) -> Share:
    """The share of each substitute of a case that has `share`."""
    return share.split(len(case.substitutes))


def restated_share(share: Share) -> Share:
    """The share of each restated form of a case that has `share`."""
    return share.split(len(RESTRICTIONS))


def table_share(run: Share, readings: int) -> Share:
    """The share of an audit whose data decide which of several readings of a table is tested."""
    return run.split(readings)


def best_of(signals: Iterable[Signal]) -> list[Signal]:
    """Merge families into one, whose share is split among them. An empty list stays empty."""
    listed = list(signals)
    merged = [replace(signal, tests=signal.tests * len(listed)) for signal in listed]
    return [replace(max(merged, key=_corrected), members=tuple(merged))] if merged else []


def weakened(signal: Signal, weaken: Callable[[Signal], Signal]) -> Signal:
    """The best of a signal's members once each has lost some evidence. Their shares stay."""
    return max(map(weaken, signal.members or [signal]), key=_corrected)


def rejects_any(evidence: Iterable[tuple[float, int]], families: int, share: Share) -> bool:
    """Whether any evidence is enough, each with the size of its family. It stops at the first."""
    return any(each >= -log(share.split(families * tests).level) for each, tests in evidence)


def significant(signals: Sequence[Signal], judge: str, share: Share) -> list[Symptom]:
    """The symptoms of the signals that a case's share rejects, strongest first.

    List the simplest explanations first: among nearly equal signals, that order is kept.
    """
    assert len(signals) <= FAMILIES[judge]
    family = share.split(FAMILIES[judge])
    rejected = list(filter(family.rejects, signals))
    nearly_best = 0.8 * max(map(_corrected, rejected), default=0)
    rejected.sort(key=lambda signal: (-signal.precedence, -min(_corrected(signal), nearly_best)))
    return [replace(signal.describe(), p_value=family.p_value(signal)) for signal in rejected]


def _corrected(signal: Signal) -> float:
    return signal.evidence - log(signal.tests)
