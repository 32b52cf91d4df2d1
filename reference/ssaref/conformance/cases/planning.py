"""The plan stage: every case for a simulator, each with its seeds."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from fractions import Fraction
from itertools import islice

from ssaref.analysis.structure import constant_rate_part
from ssaref.conformance.cases.case import Case
from ssaref.conformance.cases.experiments import MOST_RUNS
from ssaref.conformance.cases.own_model import own_cases
from ssaref.conformance.cases.replay.replay_cases import own_replay_cases, replay_cases
from ssaref.conformance.cases.replay.witness_cases import own_witness_case, witness_cases
from ssaref.conformance.cases.statistical_cases import STATISTICAL_MODES, pooled_case, probe_cases
from ssaref.conformance.randomness import kit_generator
from ssaref.core.errors import InputError
from ssaref.core.model import Model
from ssaref.protocol.messages import HelloReply

# Each seed has a range of this size to itself, since a simulator may seed run i with seed + i.
_SEED_SPACING = 2**17
_SEED_SLOTS = 2**31 // _SEED_SPACING


def suite_cases(hello: HelloReply, effort: str) -> Iterator[Case]:
    """The suite's cases for each mode that the simulator offers, the simplest first."""
    if "replay" in hello.modes:
        yield from replay_cases(hello, effort)
    if "witness" in hello.modes:
        yield from witness_cases(hello, effort)
    for mode in STATISTICAL_MODES:
        if mode in hello.modes:
            yield from (cases := list(probe_cases(hello, mode, effort)))
            yield pooled_case(cases[-1])


def model_cases(
    hello: HelloReply, effort: str, model: Model, horizons: dict[str, Fraction]
) -> Iterator[Case]:
    """The cases on the user's own model, for each mode that the simulator offers."""
    return (replace(case, is_law_fixed=True) for case in _own(hello, effort, model, horizons))


def _own(
    hello: HelloReply, effort: str, model: Model, horizons: dict[str, Fraction]
) -> Iterator[Case]:
    if "replay" in hello.modes:
        yield from own_replay_cases(hello, effort, model, max(horizons.values()))
    if "witness" in hello.modes:
        yield own_witness_case(effort, model, max(horizons.values()))
    for mode in STATISTICAL_MODES:
        if mode in hello.modes:
            yield from (cases := own_cases(model, horizons, mode, effort))
            # Samples reveal the number of events only if the rates are constant.
            if mode == "events" or constant_rate_part(model, model.initial):
                yield pooled_case(cases[-1])


def seed_stream(seed: int) -> Iterator[int]:
    """The seeds to send to a simulator, in a random order. [implements KIT-7]"""
    generator = kit_generator(seed)
    offsets = generator.integers(1, _SEED_SPACING - MOST_RUNS, _SEED_SLOTS)
    return map(int, generator.permutation(_SEED_SLOTS) * _SEED_SPACING + offsets)


def with_seeds(cases: Iterable[Case], seeds: Iterator[int]) -> list[Case]:
    """Deal out seeds. Do so before selecting cases, so that each gets the same ones when alone."""
    seeded = []
    for case in cases:
        own = tuple(islice(seeds, case.task.seed_count(case.model) if case.task else 0))
        seeded.append(replace(case, seeds=own, substitutes=with_seeds(case.substitutes, seeds)))
    return seeded


def select(cases: list[Case], patterns: Sequence[str]) -> list[Case]:
    """The cases that match any pattern, or all of them if there is no pattern."""
    for pattern in patterns:
        if cases and not any(_matches(case, pattern) for case in cases):
            raise InputError(f"no case for this simulator matches {pattern!r}")
    return [case for case in cases if any(_matches(case, each) for each in patterns or "*")]


def _matches(case: Case, pattern: str) -> bool:
    return any(fnmatchcase(text, pattern) for text in (case.id, case.mode, case.name))
