"""Models that behave as a simulator would with one of the usual mistakes about interventions.

They name a fault that has already been found, or aim a test. The bound α does not rest on them.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import islice
from typing import NamedTuple

from ssaref.conformance import causes
from ssaref.conformance.judges.interventions.snapshots import Quantity
from ssaref.conformance.symptoms import Cause
from ssaref.core.model import Assignment, Intervention, Model, Species
from ssaref.core.model.expressions import TIME, Apply, Count, Expression, Symbol, apply, read_by

_MOST_SINGLED_OUT = 6
# Of an intervention and a name for a new parameter, the interventions that stand in for it.
Edit = Callable[[Intervention, Symbol], list[Intervention]]


class Variant(NamedTuple):
    cause: Cause
    words: str  # such as "intervention 1 is left out"
    model: Model  # Any species that it adds come last.


def best_fit(
    candidates: Iterable[Variant], likely: Sequence[Cause], fits: Callable[[Variant], bool]
) -> list[Variant]:
    """The first that fits, trying the `likely` causes first. With none of those, all that fit."""
    order = sorted(candidates, key=lambda each: [*likely, each.cause].index(each.cause))
    return list(islice(filter(fits, order), 1 if likely else None))


def in_words(fitting: list[Variant]) -> str:
    """One for each cause."""
    firsts = {each.cause: each.words for each in reversed(fitting)}
    return ", or if ".join(firsts[cause] for cause in dict.fromkeys(e.cause for e in fitting))


def variants(model: Model) -> Iterator[Variant]:
    """Those whose paths an event log could be read against. The more specific come first."""
    edits: list[tuple[Cause, str, Edit]] = [
        (causes.SEQUENTIAL, "assignments are made in order", lambda each, _: [_in_order(each)]),
        (causes.IGNORED_DELAY, "there are no delays", lambda each, _: [replace(each, delay=0)]),
    ]
    flags = (
        (causes.INITIAL_VALUE, "was_true", "triggers start true", "triggers start false"),
        (causes.PERSISTENCE, "is_persistent", "nothing is cancelled", "nothing is persistent"),
        (
            causes.VALUE_TIME,
            "uses_trigger_values",
            "new values are found at the trigger",
            "new values are found at the execution",
        ),
    )
    for cause, flag, if_true, if_false in flags:
        edits += [(cause, if_true, _setting(flag, True)), (cause, if_false, _setting(flag, False))]
    edits += [(causes.ONE_PENDING, "no trigger counts during a delay", _one_pending)]
    edits += [(causes.ONE_PENDING, "a trigger during a delay starts it afresh", _restarting)]
    candidates = [Variant(cause, words, _edited(model, edit)) for cause, words, edit in edits]

    if any(each.priority is not None for each in model.interventions):
        opposite = (
            each
            if each.priority is None
            else replace(each, priority=apply("negate", each.priority))
            for each in model.interventions
        )
        candidates += [
            Variant(causes.PRIORITY, "the lowest priority goes first", _with(model, *opposite))
        ]
        for sign, end in ((-1, "first"), (1, "last")):
            ranked = (replace(e, priority=sign * n) for n, e in enumerate(model.interventions))
            words = f"the {end} in the model goes first"
            candidates += [Variant(causes.PRIORITY, words, _with(model, *ranked))]
    rates = (model.fixed(each.propensity, model.initial_values, 0) for each in model.channels)
    channels = (replace(each, propensity=next(rates)) for each in model.channels)
    frozen = replace(model, channels=tuple(channels))
    candidates += [Variant(causes.UNCHANGED_RATES, "the rates keep their first parameters", frozen)]
    candidates += [Variant(causes.ONLY_ONCE, "each fires only once", _edited(model, _once))]
    if any(map(_waits, model.interventions)):
        once = _edited(model, _triggered_once)
        candidates += [Variant(causes.ONLY_ONCE, "each is triggered only once", once)]
    for number in range(1, min(len(model.interventions), _MOST_SINGLED_OUT) + 1):
        others = (each for n, each in enumerate(model.interventions, 1) if n != number)
        words = f"{model.intervention_text(number)} is left out"
        candidates += [Variant(causes.MISSED, words, _with(model, *others))]
    if len(model.interventions) > 1:
        candidates.insert(0, Variant(causes.MISSED, "the interventions are left out", _with(model)))
    return (each for each in candidates if each.model != model)


def variants_for_samples(model: Model, step: Fraction | None) -> Iterator[Variant]:
    """All of those, and others that count the events in a further species. `step` is the grid's."""
    yield from variants(model)
    events = Count(len(model.species))
    channels = (replace(c, products=(*c.products, (events.index, 1))) for c in model.channels)
    counting = replace(
        model, species=(*model.species, Species("events so far", 0)), channels=tuple(channels)
    )
    yield Variant(causes.OLD_RATES, "the rates change only at events", _stale(counting, events))
    if not model.interventions:
        return
    is_live = apply(">", apply("add", 0, *(each.propensity for each in model.channels)), 0)

    def unless_idle(each: Intervention, _: Symbol) -> list[Intervention]:
        return [replace(each, trigger=apply("and", each.trigger, is_live))]

    def late(each: Intervention, mark: Symbol) -> list[Intervention]:
        """The mark is 0, or else 1 more than the number of events when the execution was due."""
        note = replace(each, assignments=(Assignment(mark, apply("add", events, 1)),))
        is_next = apply("and", apply(">", mark, 0), apply(">=", events, mark))
        made = (*each.assignments, Assignment(mark, 0))
        return [replace(note, uses_trigger_values=False), Intervention("", is_next, made)]

    def late_if_scheduled(each: Intervention, mark: Symbol) -> list[Intervention]:
        return late(each, mark) if each.delay != 0 or TIME in read_by(each.trigger) else [each]

    def repeated(each: Intervention, mark: Symbol) -> list[Intervention]:
        is_new = apply("and", each.trigger, apply(">=", events, mark))
        made = (*each.assignments, Assignment(mark, apply("add", events, 1)))
        return [replace(each, trigger=is_new, assignments=made)]

    def on_grid(rounding: str, extra: Fraction) -> Edit:
        def edit(each: Intervention, _: Symbol) -> list[Intervention]:
            assert step
            steps = apply(rounding, apply("divide", apply("add", TIME, each.delay), step))
            due = apply("multiply", apply("add", steps, extra), step)
            delay = apply("subtract", due, TIME)
            return [replace(each, delay=delay, uses_trigger_values=each.delay != 0)]

        return edit

    edits: list[tuple[Cause, str, Edit]] = [
        (causes.MISSED_WHEN_IDLE, "nothing is executed while every rate is 0", unless_idle),
        (causes.LATE, "a scheduled execution waits for the next event", late_if_scheduled),
        (causes.LATE, "each execution waits for the next event", late),
        (causes.REPEATED, "each is executed after every event while its trigger is true", repeated),
    ]
    # The state that is recorded then may or may not include the execution.
    nudge = Fraction(1, 2**20)
    for edit in (on_grid("floor", 1 - nudge), on_grid("floor", 1 + nudge)) if step else ():
        edits.append((causes.LATE_ON_GRID, "each execution waits for the next grid time", edit))
    yield from (Variant(cause, words, _edited(counting, edit)) for cause, words, edit in edits)


def _with(model: Model, *interventions: Intervention) -> Model:
    return replace(model, interventions=interventions)


def _edited(model: Model, edit: Edit) -> Model:
    """Each new parameter that the edit uses starts at 0."""
    marks = [Symbol(f"mark {n}") for n in range(len(model.interventions))]
    edited = [new for pair in zip(model.interventions, marks, strict=True) for new in edit(*pair)]
    used = set[Quantity]().union(*(each.targets for each in edited))
    parameters = (*model.parameters, *((mark.name, 0) for mark in marks if mark in used))
    return replace(model, parameters=parameters, interventions=tuple(edited))


def _setting(flag: str, value: bool) -> Edit:
    return lambda each, _: [replace(each, **{flag: value})]  # type: ignore[arg-type]


def _in_order(intervention: Intervention) -> Intervention:
    made: dict[Quantity, Expression] = {}
    assignments = []
    for each in intervention.assignments:
        assignments.append(replace(each, formula=_rewritten(each.formula, made)))
        made[each.target] = assignments[-1].value
    return replace(intervention, assignments=tuple(assignments))


def _rewritten(formula: Expression, meanings: Mapping[Quantity, Expression]) -> Expression:
    if isinstance(formula, Apply):
        return apply(formula.operator, *(_rewritten(part, meanings) for part in formula.operands))
    return meanings.get(formula, formula) if isinstance(formula, Count | Symbol) else formula


def _once(each: Intervention, mark: Symbol) -> list[Intervention]:
    trigger = apply("and", each.trigger, apply("==", mark, 0))
    return [replace(each, trigger=trigger, assignments=(*each.assignments, Assignment(mark, 1)))]


def _waits(each: Intervention) -> bool:
    """Whether it may have several executions pending."""
    return each.delay != 0 and each.is_persistent


def _triggered_once(each: Intervention, mark: Symbol) -> list[Intervention]:
    """The mark is 1 from the first trigger on."""
    if not _waits(each):
        return _once(each, mark)
    note = replace(each, assignments=(Assignment(mark, 1),), delay=0)
    return [note, replace(each, trigger=apply(">", mark, 0))]


def _restarting(each: Intervention, mark: Symbol) -> list[Intervention]:
    """A trigger takes the mark to 1, which cancels what is pending, and then to 2."""
    if not _waits(each):
        return [each]
    note = replace(each, assignments=(Assignment(mark, 1),), delay=0)
    restart = Intervention("", apply("==", mark, 1), (Assignment(mark, 2),))
    return [note, restart, replace(each, trigger=apply("==", mark, 2), is_persistent=False)]


def _one_pending(each: Intervention, mark: Symbol) -> list[Intervention]:
    """The mark is 1 during the delay."""
    if not _waits(each):
        return [each]
    note = replace(each, assignments=(Assignment(mark, 1),), delay=0)
    made = (*each.assignments, Assignment(mark, 0))
    return [note, replace(each, trigger=apply(">", mark, 0), assignments=made)]


def _stale(model: Model, events: Count) -> Model:
    """Each rate is a parameter, which is brought up to date after each event."""
    rates = [Symbol(f"rate {n}") for n in range(len(model.channels))]
    seen, pairs = Symbol("events seen"), list(zip(rates, model.channels, strict=True))
    updates = [Assignment(seen, events), *(Assignment(r, each.propensity) for r, each in pairs)]
    refresh = Intervention("", apply(">", events, seen), tuple(updates), uses_trigger_values=False)
    initial = zip((rate.name for rate in rates), model.propensities(model.initial), strict=True)
    return replace(
        model,
        channels=tuple(replace(each, propensity=rate, constant=None) for rate, each in pairs),
        parameters=(*model.parameters, (seen.name, 0), *initial),
        interventions=(refresh, *model.interventions),
    )
