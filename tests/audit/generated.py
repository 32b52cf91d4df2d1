"""Generated models and sample tables, from a simulator that shares no code with ssaref."""

import math
import random
from dataclasses import dataclass, replace

import numpy as np

import ssaref
from tests.support import build

FORMATS = {
    "full": float,
    "six digits": lambda time: float(f"{time:g}"),
    "three digits": lambda time: float(f"{time:.3g}"),
    "four places": lambda time: round(time, 4),
    "two places": lambda time: round(time, 2),
    "float32": lambda time: float(np.float32(time)),
}
GRIDS = ("even", "late", "ratios", "random", "own")


@dataclass(frozen=True)
class Reaction:
    """Mass action on distinct species, divided by 1 + (count/3)² if there is a repressor."""

    reactants: tuple
    products: tuple
    constant: float
    repressor: int | None = None

    def rate(self, state):
        rate = self.constant * math.prod(state[index] for index in self.reactants)
        return rate if self.repressor is None else rate / (1 + (state[self.repressor] / 3) ** 2)

    def text(self):
        sides = (" + ".join(f"S{i}" for i in side) for side in (self.reactants, self.products))
        rate = " * ".join([repr(self.constant), *(f"S{index}" for index in self.reactants)])
        repression = "" if self.repressor is None else f" / (1 + (S{self.repressor} / 3)^2)"
        return " -> ".join(sides), rate + repression


@dataclass(frozen=True)
class Study:
    """A network, and the table to make of it."""

    initial: tuple
    reactions: tuple
    times: tuple  # a list for each run
    shown: tuple  # the species with columns

    @property
    def model(self):
        species = {f"S{index}": count for index, count in enumerate(self.initial)}
        return build(species, *(reaction.text() for reaction in self.reactions))

    def planted(self, factor, channel=None):
        """With a factor on the rate of one channel, from 0, or on all."""
        reactions = [
            replace(each, constant=each.constant * factor) if channel in (None, number) else each
            for number, each in enumerate(self.reactions)
        ]
        return replace(self, reactions=tuple(reactions))

    def table(self, seed, printed=float):
        generator = random.Random(seed)
        rows = [
            (run, printed(time), *(state[index] for index in self.shown))
            for run, times in enumerate(self.times)
            for time, state in zip(times, self._path(times, generator), strict=True)
        ]
        names = ["run", "time", *(f"S{index}" for index in self.shown)]
        return dict(zip(names, np.array(rows).T, strict=True))

    def _path(self, times, generator):
        state, now = list(self.initial), 0.0
        for time in times:
            while total := sum(rates := [each.rate(state) for each in self.reactions]):
                now += generator.expovariate(total)
                if now > time:
                    break
                [reaction] = generator.choices(self.reactions, rates)
                for index in reaction.reactants:
                    state[index] -= 1
                for index in reaction.products:
                    state[index] += 1
            now = time  # Waits have no memory.
            yield tuple(state)


def network(generator):
    """Initial counts and reactions: steady arrivals, or a chain with some further reactions."""
    size, species = generator.choice([1, 1, 2, 2, 3, 6]), generator.randrange
    rate = lambda low, high: round(generator.uniform(low, high), 2)  # noqa: E731
    if generator.random() < 0.15:
        return (0,) * size, tuple(Reaction((), (species(size),), rate(0.2, 4)) for _ in range(3))
    reactions = [Reaction((), (0,), rate(1, 8), generator.choice([None, size - 1]))]
    reactions += [Reaction((i,), (i + 1,) * (i + 1 < size), rate(0.4, 2)) for i in range(size)]
    for _ in range(generator.randrange(3) * (size > 1)):
        first, second = sorted(generator.sample(range(size), 2))
        shapes = [((first, second), ()), ((first,), (first, second)), ((second,), (first,))]
        reactions.append(Reaction(*generator.choice(shapes), rate(0.02, 0.3)))
    return tuple(generator.randrange(8) for _ in range(size)), tuple(reactions)


def study(seed, rows=3000):
    """A network on some grid, as one long run or many short ones, perhaps with species left out."""
    generator = random.Random(seed)
    initial, reactions = network(generator)
    grid, points = GRIDS[seed % len(GRIDS)], generator.choice([2, 4, 11, 60, rows])
    points = min(points, {"ratios": 8, "own": 60}.get(grid, rows))
    step = generator.choice([0.1, 0.25, 1 / 3, 0.5, generator.uniform(0.1, 0.6)])

    def uneven():
        count = points if grid == "random" else generator.randint(2, points)
        return list(np.cumsum([generator.uniform(0.5, 1.5) * step for _ in range(count)]))

    shared = {
        "even": [step * point for point in range(points)],
        "late": [3 + step * point for point in range(points)],
        "ratios": [0, *np.geomspace(step / 3, 4, points)],
        "random": uneven(),
    }
    times = [shared.get(grid) or uneven() for _ in range(rows // points)]
    shown = range(len(initial))
    if grid != "own" and points < rows and generator.random() < 0.3:
        shown = sorted(generator.sample(shown, generator.randint(1, len(initial))))
    return Study(initial, reactions, tuple(times), tuple(shown))


def audit_right_output(seed, alpha, rows=3000):
    """The report on a right table, in some print format and some order of rows."""
    generator, made = random.Random(-seed), study(seed, rows)
    printed = FORMATS[generator.choice(list(FORMATS))]
    if len(set(map(printed, made.times[0]))) < len(made.times[0]):
        printed = float  # Two rows at one time are refused.
    single = made.planted(1 + generator.choice([0, 5e-6, -5e-6]))
    table = single.table(seed, printed)
    order = np.argsort(table[generator.choice(["run", "time"])], kind="stable")
    table = {name: column[order] for name, column in table.items()}
    return ssaref.audit(made.model, samples=table, alpha=alpha, seed=seed)


def planted_outcomes(seed, beyond=1.02, rows=3000):
    """Plant an error outside each figure that a right table earns. Yield what became of each."""
    made = study(seed, rows)
    model = made.model
    for claim in ssaref.audit(model, samples=made.table(seed), exact_times=True).rules_out:
        for channel in [None, *range(len(made.reactions))]:
            if not (stated := _figure(model, claim, channel)):
                continue
            error = stated * beyond
            down = 1 - error if error < 0.5 else 1 / (1 + error)
            for side, factor in enumerate((1 + error, down)):
                table = made.planted(factor, channel).table(f"{seed} {channel} {side}")
                report = ssaref.audit(model, samples=table, exact_times=True, seed=seed)
                figures = [_figure(model, each, channel) for each in report.rules_out]
                is_false = any(each and each <= error for each in figures)
                yield "false claim" if is_false else report.verdict


def _figure(model, claim, channel):
    if channel is None:
        return claim.clock
    return None if model.channel_text(channel + 1) in claim.uncovered else claim.channel


def queue(times, seed, inflow=5.0, outflow=1.0):
    """One run of arrivals and departures from X = 5, by its binomial and Poisson transitions."""
    generator, kept = np.random.default_rng(seed), np.exp(-outflow * np.diff(times, prepend=0))
    arrivals, counts = generator.poisson(inflow / outflow * (1 - kept)).tolist(), [5]
    for chance, arrived in zip(kept.tolist(), arrivals, strict=True):
        counts.append(generator.binomial(counts[-1], chance) + arrived)
    return {"time": times, "X": counts[1:]}
