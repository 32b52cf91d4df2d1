"""Random reaction networks, well posed by construction.

Every rate is mass action, or the number of ways to pick the reactants times a bounded factor that
is not negative. So no count can go below 0. Every reaction keeps the total mass, so the state set
is finite. Each network may use only some of the features (swarm testing), since a feature that is
always present can mask the fault of another.
"""

import random
from collections import Counter
from dataclasses import dataclass, field
from math import factorial, prod

from ssaref.conformance.cases.probes.probe import ChannelText

# Reactions among light species (A, B, C) and a heavy one (D), which weighs as much as two.
SHAPES = {
    "binding": [["A + B -> D", "D -> A + B"]],
    "dimers": [["A + A -> D", "D -> A + A"], ["A + A -> A + B"], ["A + A -> B + C"]],
    "enzymes": [["A + B -> D", "D -> A + B", "D -> A + C"]],
    "exchange": [["A + B -> B + C"], ["A + B -> C + C"]],
    "catalysts": [["A + C -> B + C"], ["A + D -> B + D"]],
    "feedback": [["A + B -> B + B"]],
    "third order": [["A + A + B -> A + A + A"], ["A + B + C -> D + A", "D -> B + C"]],
}
# Factors that make a rate depend on a reactant A and on any species R, whose usual count is K.
FACTORS = {
    "repression": ["2 / (1 + ({R} / {K})^2)", "3 / (1 + {A} / {K} + ({R} / {K})^2)"],
    "activation": ["0.2 + 2 * {R} / ({K} + {R})", "3 * {K} / (2 * {K} + {A})"],
    "peaks": ["4 * {K} * {R} / ({K} * {K} + 3 * {R} * {R})", "2 / (1 + 4 * ({R} / {K} - 1)^2)"],
    "switches": ["2 * min(1, max(0, {R} - {K} + 1))", "2 * min(1, max(0, {K} + 1 - {R}))"],
}
FEATURES = (*SHAPES, *FACTORS, "duplicates", "hub", "awkward names")
# Names that contain one another, differ only in case, or look like parts of a number.
_AWKWARD = ("S", "S1", "S10", "S_1", "S11", "E", "E1", "e2", "I", "Ab", "AB", "ABC", "k1", "N")


@dataclass
class Reaction:
    reactants: list[str]
    products: list[str]
    constant: float
    factor: str = ""

    def text(self) -> ChannelText:
        reaction = f"{' + '.join(self.reactants)} -> {' + '.join(self.products)}"
        constant = float(f"{self.constant:.2g}")
        if not self.factor:
            return reaction, constant
        amounts = Counter(self.reactants).items()
        ways = [f"({name} - {n})" if n else name for name, most in amounts for n in range(most)]
        return reaction, " * ".join([repr(constant), *ways, f"({self.factor})"])


@dataclass
class Network:
    species: dict[str, int]
    reactions: list[Reaction] = field(default_factory=list)


def random_network(
    generator: random.Random, features: set[str], size: int, molecules: int, channels: int
) -> Network:
    """About so many channels among `size` species. Each starts at a rate of about 1."""
    names = [f"X{index}" for index in range(size)]
    if "awkward names" in features:
        names[: len(_AWKWARD)] = generator.sample(_AWKWARD, min(size, len(_AWKWARD)))
    shapes = [shape for feature in sorted(features) for shape in SHAPES.get(feature, ())]
    factors = [factor for feature in sorted(features) for factor in FACTORS.get(feature, ())]
    has_heavy = size > 2 and any("D" in text for shape in shapes for text in shape)
    heavy, light = names[: -(-size // 5) * has_heavy], names[-(-size // 5) * has_heavy :]
    shapes = [shape for shape in shapes if heavy or not any("D" in text for text in shape)]
    usual = molecules / size
    network = Network(dict.fromkeys(names, 0) | Counter(generator.choices(light, k=molecules)))

    def add(reactants: list[str], products: list[str]) -> None:
        ways = prod(max(usual, 0.5) ** n / factorial(n) for n in Counter(reactants).values())
        reaction = Reaction(reactants, products, 10 ** generator.uniform(-0.5, 0.5) / ways)
        if factors and generator.random() < 0.4:
            regulator = light[0] if "hub" in features else generator.choice(names)
            words = {"A": reactants[0], "R": regulator, "K": max(1, round(usual))}
            reaction.factor = generator.choice(factors).format(**words)
        network.reactions.append(reaction)

    # A ring through the light species keeps the molecules moving.
    for name, following in zip(light, [*light[1:], light[0]], strict=True):
        add([name], [following])
    while len(network.reactions) < channels:
        roles = dict(zip("ABC", 2 * generator.sample(light, min(len(light), 3)), strict=False))
        roles["D"] = generator.choice(heavy or light)
        if "hub" in features and light[0] not in roles.values():
            roles[generator.choice("BC")] = light[0]
        for text in generator.choice([*shapes, *shapes, ["A -> B"]]):
            add(*([roles[role] for role in side.split(" + ")] for side in text.split(" -> ")))
        if "duplicates" in features and generator.random() < 0.3:
            twin = generator.choice(network.reactions)
            add(twin.reactants, twin.products)
    return network
