"""The regimes in which generated networks are run. Each makes a probe of a random network."""

import random
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from itertools import islice

from ssaref.conformance.cases.generated.networks import FEATURES, Network, Reaction, random_network
from ssaref.conformance.cases.pilots import pilot_path
from ssaref.conformance.cases.probes import Probe
from ssaref.conformance.randomness import kit_generator

# Species and molecules that give at most about 1,000 states, so that the law is quick to solve.
_SMALL_SIZES = (
    (2, 12),
    (2, 120),
    (3, 6),
    (3, 40),
    (4, 5),
    (4, 14),
    (5, 9),
    (6, 6),
    (8, 4),
    (12, 3),
)
_EVENTS = 6000  # in one probe, at the quick effort
_PILOT_EVENTS = 40
# Powers of ten for the rates, in turn. The extremes come first, so that every effort has them.
_UNITS = (20, -20, -8, 8, -5, 5)


@lru_cache(maxsize=256)
def generated_probe(seed: int, number: int) -> Probe:
    """Probe `number`, from 1, of a seed. The regimes take turns, so that any few probes vary."""
    generator = random.Random(int(kit_generator(seed, number).integers(2**63)))
    features = {feature for feature in FEATURES if generator.random() < 0.4}
    if number % 4 == 1:  # For simulators that take only mass action, up to the second order.
        features &= {"binding", "enzymes", "duplicates", "hub"}
        features.add(generator.choice(["binding", "enzymes"]))
    probe = _REGIMES[(number - 1) % len(_REGIMES)](generator, features)
    return replace(probe, name=f"generated-{number}")


def _small_network(generator: random.Random, features: set[str]) -> Network:
    size, molecules = generator.choice(_SMALL_SIZES)
    return random_network(generator, features, size, molecules, size + generator.randint(1, 8))


def _ordinary(generator: random.Random, features: set[str]) -> Probe:
    return _probe("A coupled network", _small_network(generator, features), generator)


def _uneven(generator: random.Random, features: set[str]) -> Probe:
    network = _small_network(generator, features)
    for reaction in network.reactions:
        reaction.constant *= 10 ** generator.uniform(-1.5, 1.5)
    return _probe("A network whose rates span three decades", network, generator)


def _open(generator: random.Random, features: set[str]) -> Probe:
    """Arrivals at a constant rate add only so much mass, so the network cannot explode."""
    molecules = generator.choice([0, 3, 8])
    network = random_network(generator, features, generator.choice([2, 3]), molecules, 5)
    source, sink = generator.choices([*network.species][-2:], k=2)
    network.reactions += [Reaction([], [source], 2), Reaction([sink], [], 1.5)]
    return _probe("An open network", network, generator, length=12)


def _other_unit(generator: random.Random, features: set[str], exponent: int) -> Probe:
    network = _small_network(generator, features)
    for reaction in network.reactions:
        reaction.constant *= 10.0**exponent
    return _probe(f"A network with rates near 1e{exponent}", network, generator)


def _leaping(generator: random.Random, features: set[str], exponent: int, exits: int) -> Probe:
    """One channel makes a short-lived species, so the total rate leaps and falls in mid-run."""
    network = random_network(generator, features, 3, 4, 5)
    reaction = network.reactions[0]
    network.species["F"] = 0
    for products in (reaction.products, reaction.reactants)[:exits]:
        network.reactions.append(Reaction(["F"], products, 10.0**exponent))
    reaction.products = ["F"]
    return _probe(f"A network whose total rate leaps by 1e{exponent}", network, generator)


def _bursts(generator: random.Random, features: set[str]) -> Probe:
    return _leaping(generator, features, generator.randint(2, 8), exits=2)


def _instants(generator: random.Random, features: set[str]) -> Probe:
    """Waits too short to move a binary64 clock, so only samples can be judged.

    There is one exit, since two would tie in any method that compares absolute firing times.
    """
    probe = _leaping(generator, features, generator.randint(17, 24), exits=1)
    return replace(probe, modes=("samples",))


def _reservoir(generator: random.Random, features: set[str]) -> Probe:
    """One species is so plentiful that each event changes its rates only slightly."""
    plain = features & {"binding", "dimers", "exchange", "catalysts", "feedback", "awkward names"}
    network = random_network(generator, plain, 3, 6, 5)
    name, count = [*network.species][-1], 10 ** generator.randint(3, 12)
    network.species[name] = count
    for reaction in network.reactions:
        reaction.constant *= (2 / count) ** reaction.reactants.count(name)
    return _probe(f"A network with a count of {count:.0e}", network, generator, length=10)


def _sparse(generator: random.Random, features: set[str]) -> Probe:
    size = round(2 ** generator.uniform(4, 6.5))
    molecules = generator.choice([size // 2, 3 * size, 20 * size])
    network = random_network(generator, features, size, molecules, round(size * 2.5))
    probe = _probe(f"A sparse network of {size} species", network, generator, length=4 * size)
    return replace(probe, points=generator.choice([3, 5]))


def _buried(generator: random.Random, features: set[str]) -> Probe:
    """The channels that fire lie far apart in any tree, heap or table of all the channels."""
    network = random_network(generator, features, 3, 6, 6)
    idle = round(2 ** generator.uniform(8.1, 10.2))
    network.species["Z"] = 0
    network.reactions += [Reaction(["Z"], [], 1) for _ in range(idle)]
    probe = _probe(f"A network among {idle} idle channels", network, generator, length=10)
    return replace(probe, runs=probe.runs // 8, modes=("samples",))


def _asked_again(generator: random.Random, features: set[str]) -> Probe:
    probe = _probe("A network asked for twice", _small_network(generator, features), generator)
    return replace(probe, first_end=probe.end * generator.choice([0.1, 0.5, 4]))


def _probe(title: str, network: Network, generator: random.Random, length: int = 0) -> Probe:
    """Shuffle a network, and choose a horizon that gives a path about `length` events."""
    length = length or generator.choice([4, 10, 30, 100])
    species = generator.sample([*network.species.items()], len(network.species))
    channels = [each.text() for each in generator.sample(network.reactions, len(network.reactions))]
    probe = Probe("generated", title, None, dict(species), channels, end=1, runs=1)
    piloted = min(length, _PILOT_EVENTS, max(4, 1000 // len(channels)))
    *earlier, last = islice(pilot_path(probe.model, generator), piloted + 1)
    is_absorbed = not any(last.rates)
    events = max(len(earlier), 1) if is_absorbed else length
    end = float(f"{last.time * events / len(earlier) if earlier else 1:.2g}")
    points = 1 + min(generator.choice([2, 5, 10, 20]), events)
    return replace(probe, end=end, runs=_EVENTS // (events + points), events=events, points=points)


_REGIMES: list[Callable[[random.Random, set[str]], Probe]] = [
    regime
    for exponent in _UNITS
    for regime in (
        *(_ordinary, _ordinary, _uneven, _bursts, _open, _ordinary, _sparse, _asked_again),
        *(_reservoir, _instants, _ordinary, partial(_other_unit, exponent=exponent), _buried),
    )
]
