"""An inspection as text for a person, or as JSON."""

import json
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import groupby

from ssaref.core.exact.rationals import brief_text
from ssaref.core.model import State
from ssaref.formats.wording import counted
from ssaref.inspection.records import ConservationLaw, Inspection, Move, Witness
from ssaref.report.text import printable, table

# The text shows this many items of a list. The JSON has them all.
MAX_SHOWN = 20

_HEADINGS = {
    "negative-rate": "A negative rate",
    "undefined-rate": "An undefined rate",
    "leaves-bounds": "A jump out of bounds",
    "undefined-formula": "An undefined formula in an intervention",
    "negative-delay": "A negative delay",
    "illegal-count": "An assignment that is out of bounds, or not whole",
    "endless-cascade": "A cascade of interventions that may never end",
    "probability-under-2^-32": "A probability under 2^-32, too fine for a 32-bit uniform",
    "probability-under-2^-53": "A probability under 2^-53, too fine for a double's uniform",
    "cancellation": "Cancellation in a rate",
    "rounding": "A rate that rounding changes",
    "outside-double-range": "A number outside the range of a double",
    "integer-division": "A division that truncates if it is done in integers",
    "count-past-2^31": "A count past 2^31, where a 32-bit integer wraps",
    "count-past-2^53": "A count past 2^53, where a double skips whole numbers",
    "product-past-2^31": "A product past 2^31, where a 32-bit integer wraps",
    "product-past-2^53": "A product past 2^53, where a double skips whole numbers",
}


_NO_CLOCK = [
    "The proofs beyond it have no clock. They let the time have any value, and each intervention",
    "come at any point and any number of times, so they may allow for more than a run can do.",
]


def inspection_json(result: Inspection, with_states: bool = False) -> str:
    fields = {key: value for key, value in vars(result).items() if with_states or key != "states"}
    return json.dumps({"format": "ssaref-inspection", "version": 1} | fields, default=vars)


def inspection_text(result: Inspection, with_states: bool = False) -> str:
    size = f"{len(result.species)} species, {counted(len(result.channels), 'channel')}"
    if result.interventions:
        size += f", {counted(len(result.interventions), 'intervention')}"
    sections = [
        [f"{result.model}: {size}"],
        _well_posed(result),
        _reachable(result),
        _laws(result),
        _absorbing(result),
        _never_fire(result),
        *[_never_executed(result)] * bool(result.interventions),
        _hazards(result),
    ]
    if with_states:
        names = [species.name for species in result.species]
        rows = ([str(count) for count in state] for state in result.states)
        sections.append(["States examined, nearest first:", *table(names, rows).splitlines()])
    lines = ([printable(line).replace("\n", " ") for line in section] for section in sections)
    return "\n\n".join("\n  ".join(section) for section in lines)


def _well_posed(result: Inspection) -> list[str]:
    answer = {
        True: "yes, proved for every reachable state",
        False: "no",
        None: "at the states examined, but not proved beyond them",
    }[result.well_posed]
    lines = [f"Well posed: {answer}", *_witnesses(result, result.ill_posed)]
    if result.ill_posed:
        lines.append("A run ends at an ill-posed state, so states beyond it are left out below.")
        lines.append("If the model was written for ODEs, use `ssaref convert`.")
    if result.unproved_channels:
        lines.append(f"Not proved for: {_channels(result, result.unproved_channels)}")
    if result.unproved_interventions:
        lines.append(f"Not proved for: {_interventions(result, result.unproved_interventions)}")
    return lines


def _reachable(result: Inspection) -> list[str]:
    search, depth = result.search, counted(result.search.depth, "event")
    if not result.plain:
        depth += " or wait" if search.depth == 1 else " or waits"
    if search.complete:
        lines = [f"Reachable states: {search.states:,}, all within {depth}"]
    else:
        size = {True: "finitely many, proved", False: "infinitely many, proved", None: "not known"}
        near = f", including all within {depth}" if search.depth else ""
        lines = [
            f"Reachable states: {size[result.finite]}; the search was cut short",
            f"It examined {search.states:,}{near}.",
        ]
        if search.stopped_at is None:
            lines.append(f"It is not complete: {search.stopped_by}.")
        else:
            lines.append(
                f"It stopped before {_state(result, search.stopped_at)}: {search.stopped_by}."
            )
            lines.append("Use --max-states to search further.")
        if not result.plain:
            lines += _NO_CLOCK
    header = ["species", "counts"] if search.complete else ["species", "seen", "proved limits"]
    rows = [
        [species.name, _range(*species.seen), _range(*species.proved)][: len(header)]
        for species in result.species
    ]
    return lines + table(header, rows[:MAX_SHOWN], "<<<").splitlines() + _more(len(rows))


def _laws(result: Inspection) -> list[str]:
    laws = result.conservation_laws
    if laws is None:
        return ["Conservation laws: not found within the limit on effort"]
    shown = [*map(_law, laws[:MAX_SHOWN]), *_more(len(laws))]
    scope = " proved to survive the interventions" * bool(result.interventions)
    return [f"Conservation laws{scope}: {len(laws) or 'none'}", *shown]


def _law(law: ConservationLaw) -> str:
    terms = [
        ("- " if weight < 0 else "+ ") + (f"{brief_text(abs(weight))} " * (abs(weight) > 1)) + name
        for name, weight in law.weights.items()
    ]
    return f"{_abridged(terms, ' ').removeprefix('+ ')} = {brief_text(law.total)}"


def _absorbing(result: Inspection) -> list[str]:
    found = result.absorbing
    if found.complete:
        answer = f"{found.count:,}" if found.count else "none, proved"
    else:
        answer = f"{found.count or 'none'} seen; there may be some beyond the search"
    states = [_state(result, state) for state in found.states]
    return [f"Absorbing states: {answer}", *states, *_more(found.count, len(states))]


def _never_fire(result: Inspection) -> list[str]:
    silent = {each.channel: each.proved for each in result.never_fire}
    return _unseen("Channels that never fire", "fire", silent, partial(_channels, result))


def _never_executed(result: Inspection) -> list[str]:
    silent = {each.intervention: each.proved for each in result.never_executed}
    return _unseen("Interventions that never act", "act", silent, partial(_interventions, result))


def _unseen(
    title: str, verb: str, silent: dict[int, bool], names: Callable[[list[int]], str]
) -> list[str]:
    proved = [number for number, is_proved in silent.items() if is_proved]
    unseen = [number for number, is_proved in silent.items() if not is_proved]
    answer = f"{len(proved)}, proved" if proved else "none proved" if unseen else "none"
    lines = [f"{title}: {answer}"]
    if proved:
        lines.append(names(proved))
    if unseen:
        lines.append(f"Never seen to {verb}, though they may: {names(unseen)}")
    return lines


def _hazards(result: Inspection) -> list[str]:
    scope = "at any reachable state" if result.search.complete else "at the states examined"
    answer = f"{len(result.hazards)} found" if result.hazards else f"none {scope}"
    return [f"Hazards for machine arithmetic: {answer}", *_witnesses(result, result.hazards)]


def _witnesses(result: Inspection, witnesses: list[Witness]) -> list[str]:
    lines, unlisted = [], dict(result.unlisted)
    for (kind, hidden), group in groupby(witnesses, lambda found: (found.kind, found.hidden)):
        lines.append(_HEADINGS[kind] + ", beyond another ill-posed state" * hidden + ":")
        for witness in group:
            values = _abridged([f"{name}={value}" for name, value in witness.parameters.items()])
            where = _state(result, witness.state) + f" with {values}" * bool(values)
            lines += [f"  {witness.message}", f"    at {where}"]
            lines.append(f"    {_path(witness)}")
        if kind in unlisted:
            lines.append(f"  and {unlisted.pop(kind):,} more")
    return lines


def _path(witness: Witness) -> str:
    if not witness.path and not witness.moves:
        return "which is the initial state"
    moves = witness.moves or list(map(Move, witness.path))
    runs = [(move, len(list(group))) for move, group in groupby(moves)]
    steps = [_move(move, bool(witness.moves)) + f" ({n:,} times)" * (n > 1) for move, n in runs]
    kind = "shortest path" if witness.shortest else "a path, perhaps not the shortest"
    noun = "" if witness.moves else "channels " if len(steps) > 1 else "channel "
    return f"{kind}, {counted(len(witness.path), 'event')}: {noun}{_abridged(steps)}"


def _move(move: Move, is_named: bool) -> str:
    text = "channel " * is_named + str(move.channel)
    if not move.channel:
        text = f"wait until t = {move.until}" if move.until else "start"
    if move.interventions:
        noun = "interventions" if move.interventions[1:] else "intervention"
        text += f" ({noun} {_abridged(list(map(str, move.interventions)))})"
    return text


def _state(result: Inspection, state: State) -> str:
    """A state. With many species, only the counts that differ from the initial ones show."""
    rows = list(zip(result.species, state, result.states[0], strict=True))
    is_wide = len(rows) > MAX_SHOWN
    pairs = [f"{one.name}={brief_text(n)}" for one, n, start in rows if n != start or not is_wide]
    if not is_wide:
        return f"({', '.join(pairs)})"
    return f"({_abridged(pairs)}, the rest as at the start)" if pairs else "the start"


def _channels(result: Inspection, numbers: Iterable[int]) -> str:
    return _numbered("channel", result.channels, numbers)


def _interventions(result: Inspection, numbers: Iterable[int]) -> str:
    return _numbered("intervention", result.interventions, numbers)


def _numbered(noun: str, names: list[str], numbers: Iterable[int]) -> str:
    return _abridged([f"{noun} {n}" + f" ({names[n - 1]})" * bool(names[n - 1]) for n in numbers])


def _range(low: int | None, high: int | None) -> str:
    first = "-inf" if low is None else brief_text(low)
    last = "inf" if high is None else brief_text(high)
    return first if low is not None and low == high else f"{first} to {last}"


def _abridged(items: Sequence[str], separator: str = ", ") -> str:
    return separator.join([*items[:MAX_SHOWN], *_more(len(items))])


def _more(total: int, shown: int = MAX_SHOWN) -> list[str]:
    return [f"... and {total - shown:,} more"] if total > shown else []
