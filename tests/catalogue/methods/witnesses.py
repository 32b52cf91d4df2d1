"""Small models with a known mean. Each right value is a closed form, unless a comment says not."""

from math import e, exp, factorial
from types import SimpleNamespace
from typing import NamedTuple


class Witness(NamedTuple):
    initial: dict[str, int]
    channels: tuple[str, ...]  # "A + 2 B -> C @ rate", where a bare number means mass action
    horizon: float
    species: str  # The statistic is the mean of this count at the horizon.
    right: float
    runs: int = 2000
    earlier: "Witness | None" = None  # a request that the same simulator must answer first

    def model(self):
        """In the protocol's form, without the SBML."""
        channels = [self._channel(text, number) for number, text in enumerate(self.channels, 1)]
        return SimpleNamespace(
            species=list(self.initial), initial=list(self.initial.values()), channels=channels
        )

    def observe(self, simulator, seed):
        """The count at the horizon in each run."""
        if self.earlier:
            self.earlier.observe(simulator, seed + 1)
        samples = simulator.samples(self.model(), [0, self.horizon], self.runs, seed)
        return samples[:, -1, list(self.initial).index(self.species)]

    def _channel(self, text, number):
        equation, rate = text.split(" @ ")
        used, made = map(_amounts, equation.split("->"))
        try:
            constant = float(rate)
        except ValueError:
            constant = None
        else:
            for name, amount in used.items():
                rate += "".join(f" * ({name} - {taken}) / {taken + 1}" for taken in range(amount))
        return SimpleNamespace(
            name=f"channel{number}",
            reactants=[used.get(name, 0) for name in self.initial],
            products=[made.get(name, 0) for name in self.initial],
            propensity=rate,
            constant=constant,
        )


def _amounts(side):
    terms = [term.split() for term in side.split("+") if term.strip()]
    return {term[-1]: int(term[0]) if len(term) == 2 else 1 for term in terms}


def decay(count, rate=1.0, lifetimes=1.0):
    right = count * exp(-lifetimes)
    return Witness({"X": count}, (f"X -> @ {rate}",), lifetimes / rate, "X", right)


def sources(*rates, watched=0, events=20, runs=2000):
    """Independent Poisson counts, with that many events in all in a mean run."""
    initial = {f"X{index}": 0 for index in range(len(rates))}
    channels = tuple(f"-> {name} @ {rate}" for name, rate in zip(initial, rates, strict=True))
    horizon = events / sum(rates)
    return Witness(initial, channels, horizon, f"X{watched}", rates[watched] * horizon, runs)


def driven(channel, driver="A", others=(), copies=1, idle=0):
    """The driver is born at rate 2, and each copy of the channel makes P at 3 times its count."""
    initial = {**dict.fromkeys(others, 0), driver: 0, "P": 0, "Z": 0}
    channels = (f"-> {driver} @ 2", *["Z -> @ 1"] * idle, *[channel] * copies)
    return Witness(initial, channels, 2, "P", 12 * copies, 1000)


def chain(length, count, horizon):
    """Particles pass along a chain at rate 1, so each takes a Poisson number of steps."""
    initial = {f"X{index}": 0 for index in range(length + 1)} | {"X0": count}
    channels = tuple(f"X{index} -> X{index + 1} @ 1" for index in range(length))
    steps = length - 2
    right = count * exp(-horizon) * horizon**steps / factorial(steps)
    return Witness(initial, channels, horizon, f"X{steps}", right)


def fleeting(rate):
    """Each X turns at once into A or, three times as often, into B. Exact to within 1 / rate."""
    channels = "-> X @ 1", f"X -> A @ {rate}", f"X -> B @ {3 * rate}"
    return Witness({"X": 0, "A": 0, "B": 0}, channels, 10, "A", 2.5)


def switched(rate, flips=1, horizon=10):
    """A gene that flips between off and on, and makes P while on."""
    channels = f"Off -> On @ {flips}", f"On -> Off @ {flips}", f"On -> On + P @ {rate}"
    right = rate * (horizon / 2 - (1 - exp(-2 * flips * horizon)) / (4 * flips))
    return Witness({"Off": 1, "On": 0, "P": 0}, channels, horizon, "P", right)


def steady(formula, count, rate):
    """P is made by a formula in X, which has the value `rate` as X never changes."""
    return Witness({"X": count, "P": 0}, (f"-> P @ {formula}",), 10 / rate, "P", 10)


def growth(count, readers, species, runs):
    """N doubles at rate 1, and each reader makes M at a rate that starts at 1."""
    channels = "N -> 2 N @ 1", *[f"N -> N + M @ {1 / count}"] * readers
    right = {"N": count * e, "M": readers * (e - 1)}[species]
    return Witness({"N": count, "M": 0}, channels, 1, species, right, runs)


CATALYST = driven("A -> A + P @ 3")
MODIFIER = driven("-> P @ 3 * A")
CHAIN = chain(4, count=20, horizon=2)
RIVALS = Witness({"X": 1, "A": 0}, ("X -> A @ 1", "X -> @ 1"), 2, "A", (1 - exp(-4)) / 2)
ASSEMBLY = Witness({"A": 5, "B": 0, "C": 0}, ("5 A -> B @ 1", "B -> C @ 1"), 2, "C", 1 - 3 / e**2)
BURST = Witness({"X": 0}, ("-> 200 X @ 1",), 2, "X", 400)
PAST_32_BITS = Witness({"X": 2**31 - 3}, ("-> X @ 1",), 5, "X", 2**31 + 2)
MANY_SPECIES = Witness(
    {f"X{index}": 0 for index in range(40_000)}, ("-> X39999 @ 1",), 50, "X39999", 50, 30
)
PARALLEL = Witness({"X": 0}, ("-> X @ 1", "-> X @ 2"), 2, "X", 6)
IDLE_FIRST = Witness({"X": 1, "P": 0}, ("X -> X @ 3", "-> P @ 1"), 2, "P", 2)
INSTANT_RELAY = Witness({"X": 0, "Y": 0}, ("-> X @ 1", "X -> Y @ 1e20"), 10, "Y", 10)
FILLING = Witness({"X": 1}, ("-> X @ 30 - X",), 1, "X", 30 - 29 / e)
FAST_START = Witness(
    {"A": 20, "B": 20, "X": 0},
    ("A -> @ 1.234567e25", "B -> @ 7.654321e24", "-> X @ 1"),
    5,
    "X",
    5,
)
# These two values solve the master equation, as `ssaref.law` gives them.
ENZYME = Witness(
    {"E": 5, "S": 40, "C": 0, "P": 0},
    ("E + S -> C @ 0.05", "C -> E + S @ 1", "C -> E + P @ 0.7"),
    10,
    "P",
    15.9095,
)
REPRESSED = Witness(
    {"A": 5, "R": 5, "P": 0},
    ("-> A @ 5", "A -> @ 1", "-> R @ 5", "R -> @ 1", "-> P @ 10 * A / (1 + A + pow(R, 2))"),
    5,
    "P",
    10.4278,
    4000,
)
