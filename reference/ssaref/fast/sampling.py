"""Exact samples in this thread, for the rest of the package."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

import numpy as np

from ssaref.arguments import stream_index
from ssaref.array_types import Floats
from ssaref.core.errors import InputError, LimitError
from ssaref.core.model import Intervention, Model
from ssaref.core.model.expressions import TIME, species_in, symbols_in
from ssaref.core.model.phases import Phases
from ssaref.fast.blocks import Job, RunBlock, Watch
from ssaref.fast.compiler.kernel_tables import LARGE_COUNT, CompiledJob
from ssaref.fast.engine import FastEngine, engines

# Steps whose durations are within so many powers of two share a compiled job.
_OCTAVES = 8


def sample_block(
    model: Model,
    times: Sequence[Fraction],
    runs: int,
    seed: int,
    *,
    first_run: int = 0,
    max_events: int | None = None,
) -> RunBlock:
    """Runs at times that increase from 0. It gives up soon after `max_events` events in all."""
    if len(times) < 2 or times[0] != 0 or any(a >= b for a, b in pairwise(times)):
        raise InputError("the times must increase from 0 to the horizon")
    stream_index("the last run", stream_index("the first run", first_run) + max(runs - 1, 0))
    job = Job(model, times, stream_index("seed", seed))
    block = engines(job)()(first_run, runs, _event_limit(model, max_events))
    return _in_64_bits(model, block)


def slowness(model: Model) -> int:
    """About how many times longer an event takes, if the exact engine may have to make the runs."""
    if model.is_plain:
        return 1
    phases = Phases(model)
    timing = {symbol for each in phases.thresholds for symbol in symbols_in(each.formula)}

    def needs_event_time(each: Intervention) -> bool:
        reads_time = any(TIME in symbols_in(formula) for formula in each.formulas[1:])
        moves_instant = any(assignment.target in timing for assignment in each.assignments)
        return bool(species_in(each.trigger)) and (each.delay != 0 or reads_time or moves_instant)

    is_slow = phases.timing_species or any(map(needs_event_time, model.interventions))
    return 1000 if is_slow or not model.species else 1


class StepSampler:
    """Exact runs that each have a start and a duration of their own."""

    def __init__(self, model: Model) -> None:
        model.require_plain("sampling single steps")
        self.model = model
        self.engines: dict[int, FastEngine] = {}

    def ends(self, starts: Floats, durations: Floats, first_run: int, max_events: int) -> Floats:
        """The last state of each run, on the streams of seed 0. A duration is kept to 45 bits."""
        ends, watch = np.empty_like(starts), _event_limit(self.model, max_events)
        # A run starts as long before a horizon as it is to last.
        powers = -(-np.frexp(durations)[1] // _OCTAVES) * _OCTAVES
        for power in np.unique(powers).tolist():
            if power not in self.engines:
                job = Job(self.model, [Fraction(0), Fraction(2) ** power], 0)
                self.engines[power] = FastEngine(CompiledJob(job))
            engine, chosen = self.engines[power], powers == power
            offsets = starts[chosen] - np.array(engine.compiled.bases, np.float64)
            if np.abs(offsets).max() > LARGE_COUNT:
                raise LimitError(f"{self.model.source}: a count has moved by more than 2^50")
            origins = np.column_stack([1 - np.ldexp(durations[chosen], -power), offsets])
            block = engine.run(first_run, len(origins), watch, np.ascontiguousarray(origins))
            ends[chosen] = _in_64_bits(self.model, block).counts[:, 1]
            first_run += len(block)
        return ends


def _event_limit(model: Model, max_events: int | None) -> Watch:
    taken = 0

    def watch(_: int, events: int) -> None:
        nonlocal taken
        taken += events
        if max_events is not None and taken > max_events:
            raise LimitError(f"{model.source}: the runs pass the limit of {max_events} events")

    return watch


def _in_64_bits(model: Model, block: RunBlock) -> RunBlock:
    if block.counts.dtype == object:
        raise LimitError(f"{model.source}: a count passes the limit of 64 bits for samples")
    return block
