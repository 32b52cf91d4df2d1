"""An inspection: a search of the nearest states, with proofs for those beyond it."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from math import inf
from typing import get_args

from ssaref.analysis.conservation import MAX_OPERATIONS, conservation_laws
from ssaref.analysis.domains.box_intervals import End, is_positive
from ssaref.analysis.proving import Prover, law_total
from ssaref.analysis.structure import bound_guards
from ssaref.arguments import whole_number
from ssaref.core.errors import LimitError
from ssaref.core.model import Amounts, Model
from ssaref.core.model.expressions import Count, Symbol, species_in, symbols_in
from ssaref.formats.models.loading import ModelSource, Settings, as_model
from ssaref.inspection import records
from ssaref.inspection.rate_cache import RateCache
from ssaref.inspection.records import CountRange, Inspection
from ssaref.inspection.search import Search, SearchLimits
from ssaref.inspection.situations import SituationSearch
from ssaref.inspection.witnesses import MAX_LISTED, Witnesses

DEFAULT_OPERATIONS = 2_000_000
DEFAULT_MEGABYTES = 200
MAX_MEGABYTES = 2000
MAX_GREEDY_SEARCHES = 6


def inspect(
    model: ModelSource,
    *,
    max_states: int | None = None,
    progress: Callable[[int], None] | None = None,
    set: Settings = None,
) -> Inspection:
    """Find a model's edge cases. An ill-posed model is reported, and raises no error.

    The search takes about a second, or examines up to `max_states` states if that is given.
    `progress` is called now and then with the number so far.
    """
    limits = SearchLimits(inf, DEFAULT_OPERATIONS, DEFAULT_MEGABYTES)
    if max_states is not None:
        limits = SearchLimits(whole_number("max_states", max_states, 1), inf, MAX_MEGABYTES)
    model = as_model(model, set)
    new_search: Callable[..., Search] = partial(SituationSearch, model)
    if model.is_plain:
        new_search = partial(Search, RateCache(model))
    main = new_search(limits)
    main.breadth_first(progress)
    if not main.states:
        raise LimitError(f"{model.source}: at the initial state, {main.stopped_by}")
    effort = max(main.operations, DEFAULT_OPERATIONS)
    laws = None
    with suppress(LimitError):
        laws = conservation_laws(model, min(effort, MAX_OPERATIONS))
    witnesses, fired, executed = Witnesses(main), {*main.fired}, {*main.executed}
    absorbing = dict.fromkeys(main.absorbing)
    numbers = range(1, len(model.channels) + 1)
    further = SearchLimits(limits.states, effort // 4, DEFAULT_MEGABYTES // 2)

    prover = Prover(model, laws or []) if main.stopped_by else None
    unproved = [n for n in numbers if not prover.is_well_posed(n)] if prover else []
    doubtful = _doubtful_interventions(model, prover) if prover else []
    unseen = sorted(prover.may_execute - executed) if prover else []
    wanted = _greedy_searches(model, unproved, doubtful + unseen)
    for species, direction, share in [] if _has_cascade(main) else wanted:
        search = new_search(further._replace(operations=further.operations * share))
        search.greedy(species, direction)
        witnesses.add_problems(search)
        fired |= search.fired.keys()
        executed |= search.executed
        absorbing |= dict.fromkeys(search.absorbing)
    is_refuted = witnesses.ill_posed or witnesses.failed
    well_posed = False if is_refuted else None if unproved or doubtful else True
    refuted = {number for _, number in witnesses.ill_posed}
    failed = {number for _, number in witnesses.failed}
    if main.problems and not _has_cascade(main):
        beyond = new_search(further, past_errors=True)
        beyond.breadth_first()
        witnesses.add_problems(beyond)

    states, ranges = main.distinct_states(), _ranges(main, prover)
    for index, counts in enumerate(ranges):
        witnesses.add_wide_counts(index, counts.seen)
    return Inspection(
        model=model.source,
        species=ranges,
        channels=[channel.name for channel in model.channels],
        well_posed=well_posed,
        finite=_is_finite(main, prover if well_posed else None, ranges),
        search=records.Coverage(
            not main.stopped_by, len(states), main.depth, main.stopped_by, main.stopped_at
        ),
        conservation_laws=None if laws is None else [_named(law, model) for law in laws],
        absorbing=records.Absorbing(
            count=len(absorbing),
            complete=not prover or prover.never_absorbed(),
            states=list(absorbing)[:MAX_LISTED],
        ),
        never_fire=[
            records.UnfiredChannel(number, proved=not prover or number not in prover.may_fire)
            for number in numbers
            if number not in fired
        ],
        ill_posed=witnesses.listed(get_args(records.Problem) + get_args(records.InterventionFault)),
        unproved_channels=[number for number in unproved if number not in refuted],
        hazards=witnesses.listed(get_args(records.Hazard)),
        unlisted=witnesses.unlisted(),
        states=states,
        plain=model.is_plain,
        interventions=[each.name for each in model.interventions],
        never_executed=[
            records.UnusedIntervention(
                number, proved=not prover or number not in prover.may_execute
            )
            for number in range(1, len(model.interventions) + 1)
            if number not in executed and number not in failed
        ],
        unproved_interventions=[number for number in doubtful if number not in failed],
    )


def _named(law: Amounts, model: Model) -> records.ConservationLaw:
    weights = {model.names[index]: weight for index, weight in law}
    return records.ConservationLaw(weights, law_total(law, model.initial))


def _has_cascade(search: Search) -> bool:
    return any(kind == "endless-cascade" for kind, _ in search.failures)


def _doubtful_interventions(model: Model, prover: Prover) -> list[int]:
    """Those whose formulas are not proved legal, or that may be in an endless cascade.

    An endless cascade needs a cycle of two or more, each of which sets something that the next
    one's trigger reads. One alone must use up an execution to turn its own trigger false.
    """
    reads: dict[int, set[Count | Symbol]] = {}
    sets: dict[int, set[Count | Symbol]] = {}
    for number in prover.may_execute:
        each, delay = model.interventions[number - 1], prover.model.interventions[number - 1].delay
        if not is_positive(delay, prover.box):
            reads[number] = {*map(Count, species_in(each.trigger)), *symbols_in(each.trigger)}
            sets[number] = {one.target for one in each.assignments}
    while True:
        setters = Counter(target for number in reads for target in sets[number])
        fed = {
            number: read
            for number, read in reads.items()
            if any(setters[target] > (target in sets[number]) for target in read)
        }
        if len(fed) == len(reads):
            numbers = range(1, len(model.interventions) + 1)
            return [number for number in numbers if number in fed or not prover.is_sound(number)]
        reads = fed


def _greedy_searches(
    model: Model, unproved: list[int], interventions: list[int]
) -> list[tuple[int, int, float]]:
    """The counts that greedy searches should push, each with a direction and a share of the work.

    A model tends to be ill-posed at an extreme, further out than a search in all directions gets.
    """
    moves = {(i, 1 if n > 0 else -1) for channel in model.channels for i, n in channel.change}
    wanted = []
    if not model.is_plain and (unproved or interventions):
        moves.add(clock := (len(model.species), 1))  # This one waits whenever it can.
        wanted.append(clock)
    for number in interventions:
        read = set().union(*map(species_in, model.interventions[number - 1].formulas))
        wanted += [(index, way) for index in sorted(read) for way in (-1, 1)]
    for channel in (model.channels[number - 1] for number in unproved):
        wanted += [(index, -1) for index, amount in channel.change if amount < 0]
        wanted += [(index, 1) for index, sign, _ in bound_guards(model, channel) if sign > 0]
        wanted += [(i, way) for i in sorted(species_in(channel.propensity)) for way in (-1, 1)]
    chosen = [move for move in dict.fromkeys(wanted) if move in moves][:MAX_GREEDY_SEARCHES]
    return [(species, direction, 1 / len(chosen)) for species, direction in chosen]


def _ranges(main: Search, prover: Prover | None) -> list[CountRange]:
    def limit(end: End) -> int | None:
        return None if isinstance(end, float) else int(end)

    ranges = []
    for index, counts in enumerate(zip(*main.states, *main.passed, strict=True)):
        seen = min(counts), max(counts)
        low, high = prover.box[index] if prover else seen
        ranges.append(CountRange(main.model.names[index], seen, (limit(low), limit(high))))
    return ranges


def _is_finite(main: Search, prover: Prover | None, ranges: list[CountRange]) -> bool | None:
    """`prover` is given only if the model is well posed, so that no error can end a path."""
    if all(None not in counts.proved for counts in ranges):
        return True
    starts = ((number, main.states[position]) for number, position in main.fired.items())
    return False if prover and any(prover.repeats_for_ever(*start) for start in starts) else None
