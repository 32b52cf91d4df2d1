"""The plan stage: every case for a simulator, each with its seeds."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from fractions import Fraction
from itertools import islice

from ssaref.analysis.structure import constant_rate_part
from ssaref.conformance.cases.case import Case
from ssaref.conformance.cases.experiments import MOST_RUNS
from ssaref.conformance.cases.generated.regimes import generated_probe
from ssaref.conformance.cases.own_model import own_cases
from ssaref.conformance.cases.replay.replay_cases import own_replay_cases, probe_walks, replay_cases
from ssaref.conformance.cases.replay.witness_cases import own_witness_case, witness_cases
from ssaref.conformance.cases.statistical_cases import (
    SIZES,
    STATISTICAL_MODES,
    intervention_cases,
    pooled_case,
    probe_case,
    probe_cases,
)
from ssaref.conformance.randomness import DEFAULT_SEED, kit_generator
from ssaref.core.errors import InputError
from ssaref.core.model import Model
from ssaref.protocol.messages import HelloReply

GENERATED = {"quick": 26, "standard": 65, "deep": 195}  # networks
# Each seed has a range of this size to itself, since a simulator may seed run i with seed + i.
_SEED_SPACING = 2**17
_SEED_SLOTS = 2**31 // _SEED_SPACING


def suite_cases(hello: HelloReply, effort: str, seed: int = DEFAULT_SEED) -> Iterator[Case]:
    """The suite's cases for each mode that the simulator offers, the simplest first."""
    generated = [generated_probe(seed, number + 1) for number in range(GENERATED[effort])]
    yield from _in_each_mode(
        hello,
        lambda: replay_cases(hello, effort, generated),
        lambda: witness_cases(hello, effort, generated),
        lambda mode: probe_cases(hello, mode, effort, generated),
    )
    yield from intervention_cases(hello, effort)  # They come last, so that no other seed moves.


def model_cases(
    hello: HelloReply, effort: str, model: Model, horizons: dict[str, Fraction]
) -> Iterator[Case]:
    """The cases on the user's own model, for each mode that the simulator offers."""
    longest = max(horizons.values())
    if not model.is_plain:
        if not hello.interventions:
            problem = f"has interventions or switches, which {hello.name} does not ask for"
            raise InputError(f"{model.source}: {problem}; give --interventions to send them anyway")
        modes = filter(hello.modes.__contains__, STATISTICAL_MODES)
        return (case for mode in modes for case in own_cases(model, horizons, mode, effort))
    cases = _in_each_mode(
        hello,
        lambda: own_replay_cases(hello, effort, model, longest),
        lambda: [own_witness_case(effort, model, longest)],
        lambda mode: own_cases(model, horizons, mode, effort),
    )
    return (replace(case, is_law_fixed=True) for case in cases)


def _in_each_mode(
    hello: HelloReply,
    replay: Callable[[], Iterable[Case]],
    witness: Callable[[], Iterable[Case]],
    statistical: Callable[[str], Iterable[Case]],
) -> Iterator[Case]:
    for mode, make in (("replay", replay), ("witness", witness)):
        yield from make() if mode in hello.modes else ()
    for mode in filter(hello.modes.__contains__, STATISTICAL_MODES):
        yield from (cases := list(statistical(mode)))
        # Samples reveal the number of events only if the rates are constant.
        if mode == "events" or any(constant_rate_part(c.model, c.model.initial) for c in cases):
            yield pooled_case(cases[-1])


def extra_cases(hello: HelloReply, effort: str, seed: int, number: int) -> list[Case]:
    """The cases of a network beyond those of the effort, from 1, with seeds of their own."""
    number += GENERATED[effort]
    probe = generated_probe(seed, number)
    modes = [mode for mode in probe.modes if mode in hello.modes]
    cases = [probe_case(probe, mode, SIZES[effort, mode].factor) for mode in modes]
    if "replay" in hello.modes and "events" in probe.modes:
        cases.append(probe_walks(probe, effort))
    return with_seeds(cases, seed_stream(seed, 1, number))


def extra_number(name: str, effort: str) -> int:
    """1 for the first network past those of the effort, and so on. 0 for any other case."""
    return max(0, generated_number(name) - GENERATED[effort])


def generated_number(name: str) -> int:
    """The number in a name or pattern such as `samples/generated-7`, or else 0."""
    match = re.fullmatch(r"(?:\w+/)?generated-(\d{1,9})", name)
    return int(match[1]) if match else 0


def seed_stream(seed: int, *stream: int) -> Iterator[int]:
    """The seeds to send to a simulator, in a random order. [implements KIT-7]"""
    generator = kit_generator(seed, *stream)
    offsets = generator.integers(1, _SEED_SPACING - MOST_RUNS, _SEED_SLOTS)
    return map(int, generator.permutation(_SEED_SLOTS) * _SEED_SPACING + offsets)


def with_seeds(cases: Iterable[Case], seeds: Iterator[int]) -> list[Case]:
    """Deal out seeds. Do so before selecting cases, so that each gets the same ones when alone."""
    seeded = []
    for case in cases:
        own = tuple(islice(seeds, case.task.seed_count(case.model) if case.task else 0))
        seeded.append(replace(case, seeds=own, substitutes=with_seeds(case.substitutes, seeds)))
    return seeded


def require_matches(cases: list[Case], patterns: Sequence[str]) -> None:
    for pattern in patterns:
        if cases and not any(_matches(case, pattern) for case in cases):
            raise InputError(f"no case for this simulator matches {pattern!r}")


def is_selected(case: Case, patterns: Sequence[str], skipped: Sequence[str]) -> bool:
    """With no patterns, every case is selected that is not skipped."""
    is_wanted = any(_matches(case, pattern) for pattern in patterns or "*")
    return is_wanted and not any(_matches(case, pattern) for pattern in skipped)


def _matches(case: Case, pattern: str) -> bool:
    return any(fnmatchcase(text, pattern) for text in (case.id, case.mode, case.name))
