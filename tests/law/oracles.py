"""True laws, from closed forms and from mpmath's matrix exponential.

A law here is a function from a state to its probability.
"""

from fractions import Fraction

from mpmath import MPContext

from ssaref.core.model.expressions import evaluator

mp = MPContext()
mp.dps = 80


def real(number):
    number = Fraction(number)
    return mp.mpf(number.numerator) / number.denominator


def distance(computed, truth):
    """The sum over all states of |computed − true|, for a true law that sums to 1."""
    pairs = [(mp.mpf(chance), truth(*state)) for state, chance in computed.items()]
    return sum(abs(chance - true) for chance, true in pairs) + 1 - sum(true for _, true in pairs)


def assert_bound_holds(law, truth_at, tolerance=1e-9, indices=None):
    for index in indices or range(len(law.times)):
        found = distance(law.joint(index), truth_at(real(law.times[index])))
        assert found <= mp.mpf(law.error[index]) + 1e-70, law.times[index]
        assert law.error[index] <= tolerance


def poisson(mean):
    return lambda k: mp.exp(-mean) * mean**k / mp.factorial(k) if k >= 0 else 0


def binomial(size, chance):
    return lambda k: mp.binomial(size, k) * chance**k * (1 - chance) ** (size - k)


def birth_death(start, birth, death, time):
    """Kendall's law: of `start` lines, j survive, and each of those has a geometric size."""
    growth = mp.exp((birth - death) * time)
    ratio = (growth - 1) / (birth * growth - death)
    survivors, onward = binomial(start, 1 - death * ratio), birth * ratio
    lines = [survivors(j) * (1 - onward) ** j for j in range(start + 1)]

    def chance(k):
        sizes = range(1, min(k, start) + 1)
        return sum(lines[j] * mp.binomial(k - 1, j - 1) * onward ** (k - j) for j in sizes)

    return lambda k: chance(k) if k else lines[0]


def by_matrix_exponential(model, time, start=None):
    """The law of a model with few reachable states."""
    states, jumps = [start or model.initial], []
    for source, state in enumerate(states):
        for number, rate in enumerate(model.propensities(state), start=1):
            if rate:
                target = model.jump(state, number)
                if target not in states:
                    states.append(target)
                jumps.append((source, states.index(target), real(rate)))
    generator = mp.zeros(len(states))
    for source, target, rate in jumps:
        generator[source, target] += rate
        generator[source, source] -= rate
    matrix = mp.expm(generator * time)
    return lambda *state: matrix[0, states.index(state)]


def linear_moments(model, time):
    """Each species' mean and variance, where every rate is linear in the counts.

    With z = (1, x), the matrix E[z zᵀ] obeys linear equations of its own.
    """
    size = len(model.species) + 1
    pairs = [(i, j) for i in range(size) for j in range(i, size)]
    units = [tuple(int(i == k) for i in range(1, size)) for k in range(size)]
    system = mp.zeros(len(pairs))
    for channel in model.channels:
        base, *others = (real(evaluator(channel.propensity)(state)) for state in units)
        change = [0, *(dict(channel.change).get(i, 0) for i in range(size - 1))]
        for k, weight in enumerate([base, *(rate - base for rate in others)]):
            for row, (i, j) in enumerate(pairs):
                for other, gain in ((j, change[i]), (i, change[j]), (0, change[i] * change[j])):
                    system[row, pairs.index((min(k, other), max(k, other)))] += weight * gain
    start = (1, *model.initial)
    ends = mp.expm(system * real(time)) * mp.matrix([start[i] * start[j] for i, j in pairs])
    return [(ends[i], ends[pairs.index((i, i))] - ends[i] ** 2) for i in range(1, size)]


def in_balance(model, most):
    """The stationary law of one count that moves by 1, by detailed balance, up to so many."""

    def rate(x, change):
        pairs = zip(model.channels, model.propensities((x,)), strict=True)
        return real(sum(rate for channel, rate in pairs if channel.change == ((0, change),)))

    weights = [mp.one]
    for x in range(most):
        weights.append(weights[-1] * rate(x, 1) / rate(x + 1, -1))
    total = sum(weights)
    return lambda x: weights[x] / total


def cycle_channels(length, rate):
    """X goes round from 0 to `length` − 1 at a rate that is given as text."""
    last = length - 1
    return [
        ("-> X", f"piecewise({rate}, X < {last}, 0)"),
        (f"{last} X ->", f"piecewise({rate}, X == {last}, 0)"),
    ]


def driven_cycle(length, molecules, speed, time):
    """The law of (X, A, B), by a discrete Fourier transform, if X goes round at the rate 1 + A.

    Each molecule starts as A, turns into B at this speed, and turns back three times as quickly.
    """
    speed, waves = real(speed), []
    for k in range(length):
        turn = mp.expjpi(mp.mpf(2 * k) / length)
        if abs(alone := mp.exp((turn - 1) * time)) > 1e-40:
            pair = mp.matrix([[turn - 1 - speed, speed], [3 * speed, -3 * speed]])
            waves.append((turn, alone, *mp.expm(pair * time)[0, :]))

    def chance(x, a, b):
        total = sum(alone * first**a * second**b / turn**x for turn, alone, first, second in waves)
        return mp.binomial(molecules, a) * total.real / length

    return chance


def multinomial(model, time):
    """The law of a model whose molecules all start as its first species, and move by themselves."""
    size = len(model.species)
    alone = by_matrix_exponential(model, time, (1, *[0] * (size - 1)))
    shares = [alone(*(int(i == k) for i in range(size))) for k in range(size)]
    return lambda *counts: (
        mp.factorial(sum(counts))
        * mp.fprod(
            share**count / mp.factorial(count) for share, count in zip(shares, counts, strict=True)
        )
    )
