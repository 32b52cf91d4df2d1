"""`law` on stiff models of 1,000 to 2,000 states, in CPU seconds, with its moments.

Run it with `python -m tests.benchmarks.stiff_laws [NAME...]`. Each law is found at a thousandth,
a hundredth, a tenth and all of its horizon. The distance is the greatest from a solution that owes
nothing to `law`. Those that are not exact say how they err.
"""

import sys
from fractions import Fraction
from functools import partial

import numpy as np
from scipy import linalg, sparse

from ssaref.core.errors import LimitError
from ssaref.master.solving import solve
from tests.benchmarks.timing import print_header, print_row, timed
from tests.law import oracles
from tests.law.oracles import mp
from tests.support import build


def pair(speed):
    return ("A -> B", speed), ("B -> A", 3 * speed)


def settled(model, states, time):
    """The stationary law on these states, in doubles. These models reach it long before."""
    places, flows = (
        {state: k for k, state in enumerate(states)},
        sparse.lil_array((len(states),) * 2),
    )
    for state, source in places.items():
        for number, rate in enumerate(model.propensities(state), start=1):
            if rate and (target := places.get(model.jump(state, number))) is not None:
                flows[target, source] += float(rate)
                flows[source, source] -= float(rate)
    flows[0] = 1
    law = sparse.linalg.spsolve(flows.tocsc(), np.eye(1, len(states))[0])
    return lambda *state: law[places[state]]


def binding():
    """Its stationary law is a product of Poisson laws, since it is in detailed balance."""
    channels = ("A + B -> C", 1e6), ("C -> A + B", 5e7), ("-> A", 0.05), ("A ->", 0.001)
    free, bound = oracles.poisson(mp.mpf(50)), oracles.binomial(12, mp.mpf(0.5))
    model = build({"A": 0, "B": 12, "C": 0}, *channels)
    return model, 10**8, lambda *_: lambda a, _, c: free(a) * bound(c)


def toggle():
    making = ("-> U", "14 / (1 + (V / 4)^3)"), ("-> V", "13 / (1 + (U / 4)^3)")
    model = build({"U": 0, "V": 5}, *making, ("U ->", 1), ("V ->", 1))
    return model, 10**9, partial(settled, model)


def schlogl():
    """Detailed balance gives its stationary law."""
    channels = ("2 X -> 3 X", 0.03), ("3 X -> 2 X", 1e-4), ("-> X", 200), ("X ->", 3.5)
    model = build({"X": 250}, *channels)
    return model, 10**9, lambda *_: oracles.in_balance(model, 2000)


def oscillator():
    """Rock, paper, scissors."""
    steps = list(zip("ABC", "BCA", strict=True))
    channels = [(f"{x} + {y} -> 2 {y}", 1) for x, y in steps] + [
        (f"{x} -> {y}", 0.01) for x, y in steps
    ]
    model = build({"A": 41, "B": 10, "C": 10}, *channels)
    return model, 10**7, partial(settled, model)


def enzyme(binds, converts, horizon):
    """The other solution keeps the binding at equilibrium, and errs by about converts / binds."""
    channels = ("S + E -> C", binds), ("C -> S + E", 30 * binds), ("C -> P + E", converts)
    weights = np.array(
        [[float(mp.binomial(20, c) * mp.ff(n, c) / 30**c) for c in range(21)] for n in range(101)]
    )
    shares = weights / weights.sum(axis=1, keepdims=True)
    rates = converts * shares @ np.arange(21)

    def truth(_, time):
        left = linalg.expm((np.diag(rates[1:], 1) - np.diag(rates)) * float(time))[:, 100]
        return lambda s, _, c, __: left[s + c] * shares[s + c, c]

    return build({"S": 100, "E": 20, "C": 0, "P": 0}, *channels), horizon, truth


def chain(fastest, middle, slowest):
    channels = ("B -> C", middle), ("C -> A", 10 * middle), ("C -> D", 1e-3), ("D -> A", slowest)
    model = build({"A": 20, "B": 0, "C": 0, "D": 0}, *pair(fastest), *channels)
    return model, 10**9, lambda _, time: oracles.multinomial(model, time)


def cycle(length, molecules, horizon):
    channels = *oracles.cycle_channels(length, "1 + A"), *pair(1e6)
    model = build({"X": 0, "A": molecules, "B": 0}, *channels)
    return model, horizon, lambda _, time: oracles.driven_cycle(length, molecules, 10**6, time)


def switching():
    """The other solution has X made at its mean rate, and errs by about 10⁻¹⁸."""
    model = build({"A": 9, "B": 0, "X": 0}, *pair(1e12), ("-> X", "1e-7 * A"), ("X ->", 1e-8))

    def truth(_, time):
        made, on = (
            oracles.poisson(-67.5 * mp.expm1(-time / 10**8)),
            oracles.binomial(9, mp.mpf(0.75)),
        )
        return lambda a, _, x: on(a) * made(x)

    return model, 10**9, truth


MODELS = {
    "binding": binding,
    "toggle": toggle,
    "schlogl": schlogl,
    "oscillator": oscillator,
    "enzyme": partial(enzyme, 1e9, 1e-3, 20_000),
    "slow-enzyme": partial(enzyme, 1e10, 1e-8, 10**9),
    "chain": partial(chain, 1e7, 1, 1e-6),
    "wide-chain": partial(chain, 1e13, 1e4, 1e-9),
    "switching": switching,
    "cycle": partial(cycle, 1900, 0, 10**9),
    "stiff-cycle": partial(cycle, 950, 1, 10**7),
    "short-cycle": partial(cycle, 200, 9, 10**5),
}


def solved(model, horizon):
    law = solve(model, [Fraction(horizon, 10**k) for k in (3, 2, 1, 0)])
    assert not law.withheld
    return law


def main():
    print_header("Model", "States", "Seconds", "Bound", "Distance")
    for name in sys.argv[1:] or MODELS:
        model, horizon, truth = MODELS[name]()
        try:
            seconds, law = timed(solved, model, horizon)
        except LimitError:
            print_row(name, "", "refused", "", "")
            continue
        states = list(map(tuple, law.states.tolist()))
        distance = max(
            oracles.distance(law.joint(index), truth(states, oracles.real(time)))
            for index, time in enumerate(law.times)
        )
        errors = (f"{float(each):.1e}" for each in (law.error.max(), distance))
        print_row(name, f"{len(states):,}", f"{seconds:.1f}", *errors)


if __name__ == "__main__":
    main()
