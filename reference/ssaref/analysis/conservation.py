"""Conservation laws: the weighted sums of counts that no channel or intervention changes."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from heapq import heapify, heappop, heappush
from itertools import product
from math import gcd, lcm

from ssaref.analysis.structure import index_by_species
from ssaref.analysis.work import WorkMeter
from ssaref.core.errors import LimitError
from ssaref.core.exact.rationals import Rational, bit_size, simplest
from ssaref.core.model import Amounts, Intervention, Model
from ssaref.core.model.expressions import Count, Expression, apply, species_in, symbols_in
from ssaref.core.model.polynomials import Polynomial, linear_form

# The weight of each species whose weight is not 0.
Weights = dict[int, int]

MAX_OPERATIONS = 20_000_000


def conservation_laws(model: Model, operations: int = MAX_OPERATIONS) -> list[Amounts]:
    """A basis of the laws, in whole numbers without a common factor.

    As many of them as possible have no negative weight, unless finding those takes over a tenth
    of `operations`. If the basis itself takes more than all of them, that is a LimitError.
    With interventions every law found holds, but there may be others.
    """
    changes = dict.fromkeys(channel.change for channel in model.channels)
    work = WorkMeter(operations, f"{model.source}: finding the conservation laws")

    def basis() -> list[Weights]:
        return _solutions(_eliminate(map(dict, changes), work), len(model.species), work)

    laws = basis()
    for change in _assigned_changes(model, changes, work) if model.assigned else ():
        work.spend(len(laws) * len(change))
        if any(sum(law.get(index, 0) * amount for index, amount in change) for law in laws):
            changes[change] = None
            laws = basis()
    with suppress(LimitError):  # Stopping is safe: the laws are a basis after each exchange.
        _exchange_for_positive(laws, WorkMeter(operations // 10, "making the weights positive"))
    return sorted(tuple(sorted(law.items())) for law in laws)


def _assigned_changes(
    model: Model, changes: Collection[Amounts], work: WorkMeter
) -> Iterator[Amounts]:
    """Vectors that span what interventions add to the start plus any sum of `changes`.

    This is Karr's algorithm. The caller adds to `changes` each vector that is outside their span.
    """
    moves = []  # For each intervention, what it adds to each count, as a linear form.
    for each in model.interventions:
        forms = {}
        for one in each.assignments:
            if isinstance(one.target, Count):
                form = linear_form(apply("subtract", one.value, one.target))
                if form is None or (species_in(one.value) and not _is_fresh(model, each)):
                    yield ((one.target.index, 1),)
                else:
                    forms[one.target.index] = form
        moves.append(forms)
    points: list[Polynomial] = [{(): 1, **{(i,): count for i, count in enumerate(model.initial)}}]
    done = 0
    while points:
        for point, forms in product(points, moves):
            work.spend(sum(map(len, forms.values())))
            added = {
                i: sum(n * point.get(key, 0) for key, n in f.items()) for i, f in forms.items()
            }
            if added := {index: amount for index, amount in added.items() if amount}:
                yield tuple(sorted(_whole(added).items()))
        points = [{(index,): n for index, n in change} for change in list(changes)[done:]]
        done += len(points)


def _is_fresh(model: Model, intervention: Intervention) -> bool:
    """Whether its new values are sure to be found from the very state that it changes."""
    read: set[Expression] = {Count(i) for each in intervention.formulas for i in species_in(each)}
    read |= symbols_in(intervention.trigger)
    others = (each for each in model.interventions if each is not intervention)
    is_alone = read.isdisjoint(one.target for each in others for one in each.assignments)
    return not intervention.uses_trigger_values or (intervention.delay == 0 and is_alone)


def determined_species(model: Model, known: Collection[int]) -> dict[int, Weights]:
    """Each other species whose count follows from the `known` ones, with a law that gives it.

    That law has no other unknown species. If the search is past its limit, some are left out.
    """
    unknown = set(range(len(model.species))).difference(known)
    changed = {index for channel in model.channels for index, _ in channel.change} | model.assigned
    laws = {index: {index: 1} for index in unknown - changed}
    unknown &= changed
    work = WorkMeter(MAX_OPERATIONS // 10, "finding the species that follow")
    pivots: dict[int, Weights] = {}
    with suppress(LimitError):  # Gauss-Jordan elimination, on the unknown species only.
        for law in map(dict, conservation_laws(model) if unknown else []):
            for species in law.keys() & pivots.keys():
                law = _cancel(law, pivots[species], species, work)
            if (pivot := min(unknown.intersection(law), default=None)) is not None:
                work.spend(len(pivots))
                for species, other in pivots.items():
                    if pivot in other:
                        pivots[species] = _cancel(other, law, pivot, work)
                pivots[pivot] = law
    return laws | {i: law for i, law in pivots.items() if unknown.intersection(law) == {i}}


def _cancel(vector: Weights, pivot: Weights, species: int, work: WorkMeter) -> Weights:
    """A positive multiple of `vector`, plus the multiple of `pivot` that removes `species`."""
    common = gcd(vector[species], pivot[species]) * (1 if pivot[species] > 0 else -1)
    scale, factor = pivot[species] // common, vector[species] // common
    work.spend(_cost(vector) + _cost(pivot))
    result = {index: weight * scale for index, weight in vector.items()}
    for index, weight in pivot.items():
        if total := result.get(index, 0) - factor * weight:
            result[index] = total
        else:
            del result[index]
    divisor = gcd(*result.values())
    return {i: weight // divisor for i, weight in result.items()} if divisor > 1 else result


def _cost(vector: Mapping[int, Rational]) -> int:
    """The operations in one pass over a vector, assuming that its weights are of similar length."""
    return len(vector) * (1 + bit_size(next(iter(vector.values()), 0)) // 32)


def _eliminate(changes: Iterable[Weights], work: WorkMeter) -> list[tuple[int, Weights]]:
    """Gaussian elimination on the equations change · weights = 0: each pivot with its equation.

    The shortest equation goes first, which keeps the others sparse.
    """
    equations = dict(enumerate(changes))
    holders = index_by_species(equations.values())
    queue = [(len(equation), position) for position, equation in equations.items()]
    heapify(queue)
    solved = []
    while queue:
        length, position = heappop(queue)
        if not length or length != len(equations.get(position, ())):
            continue
        equation = equations.pop(position)
        for species in equation:
            holders[species].remove(position)
        pivot = _best_pivot(equation, holders)
        solved.append((pivot, equation))
        for other in holders.pop(pivot):
            equations[other] = reduced = _cancel(equations[other], equation, pivot, work)
            for species in equation.keys() - {pivot}:
                (holders[species].add if species in reduced else holders[species].discard)(other)
            heappush(queue, (len(reduced), other))
    return solved


def _best_pivot(equation: Weights, holders: dict[int, set[int]]) -> int:
    """Prefer a species alone on its side, like C in A + B -> C: its weight is a positive sum."""
    gained = [species for species, amount in equation.items() if amount > 0]
    lost = [species for species, amount in equation.items() if amount < 0]
    alone = [side[0] for side in (gained, lost) if len(side) == 1]
    return min(alone or equation, key=lambda index: (len(holders[index]), abs(equation[index])))


def _solutions(solved: list[tuple[int, Weights]], size: int, work: WorkMeter) -> list[Weights]:
    """One law for each species that is not a pivot, by back substitution."""
    pivots = {pivot for pivot, _ in solved}
    # For each species, its weight in each law.
    weights: dict[int, dict[int, Rational]] = {i: {i: 1} for i in range(size) if i not in pivots}
    for pivot, equation in reversed(solved):
        totals: dict[int, Rational] = {}
        for species in equation.keys() - {pivot}:
            work.spend(4 * _cost(weights[species]))
            share = simplest(Fraction(-equation[species], equation[pivot]))
            for law, weight in weights[species].items():
                totals[law] = totals.get(law, 0) + share * weight
        weights[pivot] = {law: simplest(total) for law, total in totals.items() if total}
    laws: defaultdict[int, dict[int, Rational]] = defaultdict(dict)
    for species, column in weights.items():
        for law, weight in column.items():
            laws[law][species] = weight
    return [_whole(law) for law in laws.values()]


def _whole(law: dict[int, Rational]) -> Weights:
    """The law without fractions, and with its first weight positive."""
    scale = lcm(*(weight.denominator for weight in law.values()))
    scale *= 1 if law[min(law)] > 0 else -1
    return {species: int(weight * scale) for species, weight in law.items()}


def _exchange_for_positive(laws: list[Weights], work: WorkMeter) -> None:
    """Replace each law of mixed signs by a non-negative one that depends on it, if there is one."""
    holders = index_by_species(laws)
    for position, law in enumerate(laws):
        if min(law.values()) > 0:
            continue
        for species in law:
            holders[species].remove(position)
        opposite = {species: -weight for species, weight in law.items()}
        found = _make_positive(law, laws, holders, work)
        laws[position] = found or _make_positive(opposite, laws, holders, work) or law
        for species in laws[position]:
            holders[species].add(position)


def _make_positive(
    law: Weights, laws: list[Weights], holders: dict[int, set[int]], work: WorkMeter
) -> Weights | None:
    """Add multiples of the laws in `holders` to `law` until no weight is negative, if possible.

    This is the dual simplex method. It ends because it always takes the least index (Bland's rule).
    """
    changed: dict[int, Weights] = {}
    # Each law that was a pivot, and its species. No other law now has that species, so to
    # subtract this one would make that weight negative again.
    pivots: dict[int, int] = {}
    while negative := [species for species, weight in law.items() if weight < 0]:
        species = min(negative)
        work.spend(len(holders[species]) + len(changed))
        rows = {k: changed.get(k, laws[k]) for k in holders[species] | changed.keys()}
        rows = {k: row for k, row in rows.items() if species in row}
        usable = [k for k, row in rows.items() if k not in pivots or row[species] > 0]
        if not usable:
            return None
        chosen = min(usable, key=lambda k: (pivots.get(k, -1), len(rows[k]), k))
        pivot = rows.pop(chosen)
        if pivot[species] < 0:
            pivot = {index: -weight for index, weight in pivot.items()}
        changed[chosen], pivots[chosen] = pivot, species
        changed.update({k: _cancel(row, pivot, species, work) for k, row in rows.items()})
        law = _cancel(law, pivot, species, work)
    return law
