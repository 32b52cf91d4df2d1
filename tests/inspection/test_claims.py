"""Every claim of an inspection, against a plain enumeration of random models."""

import itertools
import random
from fractions import Fraction
from math import inf

import pytest

import ssaref
from ssaref.analysis.domains.box_intervals import enclose, is_positive
from ssaref.core.errors import IllPosedError
from ssaref.core.model.expressions import Count, evaluator
from ssaref.formats.models.formula_parser import parse_formula
from tests.support import build

NAMES = "ABC"
FORMS = [
    *("({} + {})", "({} - {})", "({} * {})", "({} * {})", "({} / {})", "min({}, {})"),
    *("max({}, {})", "abs({})", "-{}", "({})^2", "({})^3", "({})^-1", "floor({})", "ceil({})"),
    *("({} < {})", "({} >= {})", "({} == {})", "({} != {})", "not({})", "and({}, {})"),
    *("or({}, {})", "piecewise({}, {}, {})", "piecewise({}, {})", "sqrt({})", "ln({})"),
]
ENUMERATED = 150


def formula(rng, depth):
    if not depth or rng.random() < 0.2:
        return rng.choice([*NAMES, *NAMES, "0", "1", "2", "0.5"])
    return rng.choice(FORMS).format(*(formula(rng, depth - 1) for _ in range(3)))


def random_model(rng):
    channels = []
    for _ in range(rng.randint(1, 4)):
        left, right = (rng.choices(NAMES, k=rng.choice([0, 1, 1, 2, 2])) for _ in "lr")
        guarded = " * ".join([*left, formula(rng, 1)])
        rate = rng.choice([1, 1, 1, 0, guarded, guarded, formula(rng, 2)])
        channels.append((f"{' + '.join(left or right or 'A')} -> {' + '.join(right)}", rate))
        if not left and right:
            channels[-1] = (f"-> {' + '.join(right)}", rate)
    bounds = {name: rng.choice([[0, 3], [-2, 4], [0, 6]]) for name in NAMES if rng.random() < 0.3}
    return build({name: rng.randint(0, 3) for name in NAMES}, *channels, bounds=bounds)


def enumerate_states(model):
    """Each state's distance and rates (None if ill-posed), and whether those are all the states."""
    distance, rates, queue = {model.initial: 0}, {}, [model.initial]
    for state in itertools.islice(queue, ENUMERATED):
        try:
            rates[state] = model.propensities(state)
        except IllPosedError:
            rates[state] = None
        for number, rate in enumerate(rates[state] or [], start=1):
            if rate and (after := model.jump(state, number)) not in distance:
                distance[after] = distance[state] + 1
                queue.append(after)
    return distance, rates, len(rates) == len(queue)


def fails(model, state, number):
    try:
        model.propensity(state, number)
    except IllPosedError:
        return True
    return False


def check_witness(model, witness, distance):
    state, passed_an_error = model.initial, False
    for number in witness.path:
        passed_an_error |= any(fails(model, state, n + 1) for n in range(len(model.channels)))
        assert model.propensity(state, number) > 0
        state = model.jump(state, number)
    assert state == witness.state
    assert fails(model, state, witness.channel)
    assert passed_an_error == witness.hidden
    if not witness.hidden:
        assert not witness.shortest or distance.get(state, len(witness.path)) == len(witness.path)


@pytest.mark.parametrize("seed", range(4))
def test_no_claim_is_false_however_early_the_search_stops(seed):
    """[IN-3] [IN-4]"""
    rng, proofs = random.Random(seed), 0
    for _ in range(150):
        model = random_model(rng)
        distance, rates, is_whole = enumerate_states(model)
        numbers = range(1, len(model.channels) + 1)
        broken = {n for state in rates for n in numbers if fails(model, state, n)}
        fired = {n for row in rates.values() for n in numbers if row and row[n - 1]}
        absorbing = {state for state, row in rates.items() if row and not any(row)}
        for most in (1, 4, ENUMERATED):
            result = ssaref.inspect(model, max_states=most)
            assert result.states == list(rates)[:most]
            assert result.search.complete == (is_whole and len(rates) <= most)
            near = {state for state in distance if distance[state] <= result.search.depth}
            assert near <= set(result.states)
            named = {found.channel for found in result.ill_posed if not found.hidden}
            assert broken <= named | set(result.unproved_channels)
            assert not (result.well_posed and broken)
            assert not fired & {silent.channel for silent in result.never_fire if silent.proved}
            assert not result.absorbing.complete or result.absorbing.count == len(absorbing)
            assert not (is_whole and result.finite is False)
            for index, species in enumerate(result.species):
                low, high = species.proved
                assert low is None or all(low <= state[index] for state in distance)
                assert high is None or all(state[index] <= high for state in distance)
            for witness in result.ill_posed:
                check_witness(model, witness, distance)
            proofs += bool(result.well_posed and not result.search.complete)
        if is_whole:
            assert {silent.channel for silent in result.never_fire} == set(numbers) - fired
            assert result.well_posed == (not broken)
    assert proofs > 30


def test_an_interval_holds_every_value_in_its_box():
    rng, enclosed = random.Random(0), 0
    counts = {name: Count(index) for index, name in enumerate(NAMES)}
    for _ in range(3000):
        parsed = parse_formula(formula(rng, 3), counts)
        ranges = [sorted(rng.choices(range(-2, 4), k=2)) for _ in NAMES]
        box = {
            index: (rng.choice([low, low, -inf]), rng.choice([high, high, inf]))
            for index, (low, high) in enumerate(ranges)
        }
        if interval := enclose(parsed, box):
            enclosed += 1
            assert all(isinstance(end, int | Fraction) or abs(end) == inf for end in interval)
            states = itertools.product(*(range(low, high + 1) for low, high in ranges))
            assert all(
                interval[0] <= value <= interval[1] for value in map(evaluator(parsed), states)
            )
    assert enclosed > 1000


def test_a_formula_proved_positive_is_so_at_each_point():
    rng, names = random.Random(5), {name: Count(index) for index, name in enumerate(NAMES)}
    box = dict.fromkeys(range(3), (0, inf))
    shapes = ("{} / (1 + abs({}))", "exp({}) * {}", "{} + exp({})", "max({}, exp({}))")
    shapes += ("min({}, exp({}))", "({} + 1/(1 + abs({})))^1.5")
    beyond_intervals = 0
    for _ in range(600):
        text = rng.choice(shapes).format(formula(rng, 1), formula(rng, 1))
        try:
            parsed = parse_formula(text, names)
        except ssaref.SsarefError:
            continue
        if is_positive(parsed, box):
            beyond_intervals += enclose(parsed, box)[0] == 0
            rate = evaluator(parsed)
            assert all(rate(state) > 0 for state in itertools.product((0, 1, 3), repeat=3)), text
    assert beyond_intervals > 100
