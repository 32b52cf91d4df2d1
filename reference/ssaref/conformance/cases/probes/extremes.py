"""Probes that each take one thing to an extreme: counts, rates, stiffness or the model's size.

Counts stay below 2^53 and mean waits above 2^−40 of the time, so that binary64 is enough.
"""

from collections.abc import Callable

from ssaref.conformance import causes
from ssaref.conformance.cases.probes.probe import ChannelText, Probe, rate_probe
from ssaref.conformance.symptoms import Cause


def _crossing(name: str, title: str, *bits: int) -> Probe:
    """Counts that start just under powers of two, and pass them."""
    species = {f"X{bit}": 2**bit - 5 for bit in bits}
    channels = [(f"-> {name}", 1) for name in species]
    return Probe(name, title, causes.WRAPPED_COUNTS, species, channels, 20, 20, is_separable=True)


def _scaled(name: str, aim: Cause, exponent: int, is_literal: bool) -> Probe:
    """The same two channels, with time in units of 10^−exponent."""
    one, nine = float(f"1e{exponent}"), float(f"9e{exponent}")
    channels: list[ChannelText] = [("-> A", one), ("-> B", nine)]
    if is_literal:
        channels = [("-> A", f"{one} * C"), ("-> B", f"{nine}")]
    species = {"A": 0, "B": 0} | ({"C": 1} if is_literal else {})
    return Probe(name, f"Rates near 1e{exponent}", aim, species, channels,
                 end=float(f"1e{1 - exponent}"), runs=30)  # fmt: skip


def _wide(name: str, title: str, count: int, product: Callable[[int], str], mode: str) -> Probe:
    """Many channels at unequal, constant rates. Few species keep it cheap to simulate."""
    channels = [(f"-> {product(index)}", 1 + index * 7 % 5 / 4) for index in range(count)]
    names = (word for reaction, _ in channels for word in reaction.split() if word[0].isalpha())
    species = dict.fromkeys(names, 0)
    end = round((600 if mode == "samples" else 2300) / count, 1)  # In a log, each should fire.
    return Probe(name, title, causes.WIDE, species, channels, end, 10, modes=(mode,), growth=0.6)


def _block(index: int) -> str:
    """A species for each block of channels. Blocks end at the usual limits on a table's size."""
    return f"X{sum(index >= edge for edge in (32, 64, 100, 128, 200, 256, 300, 500, 512, 519))}"


# fmt: off
SCALES = [
    _scaled("small-rates", causes.TINY_RATES, -9, is_literal=True),
    _scaled("tiny-rates", causes.TINY_RATES, -20, is_literal=False),
    _scaled("tiniest-rates", causes.TINY_RATES, -200, is_literal=True),
    _scaled("tiniest-constants", causes.TINY_RATES, -200, is_literal=False),
    _scaled("large-rates", causes.HUGE_RATES, 9, is_literal=True),
    _scaled("huge-rates", causes.HUGE_RATES, 20, is_literal=False),
    _scaled("hugest-rates", causes.HUGE_RATES, 290, is_literal=True),
]

EXTREMES = [
    _crossing("small-word-counts", "Counts that pass 2^8, 2^15, 2^16 and 2^24", 8, 15, 16, 24),
    _crossing("count-2-31", "A count that passes 2^31", 31),
    _crossing("count-2-32", "A count that passes 2^32", 32),
    _crossing("huge-counts", "Counts that pass 2^40 and 2^52", 40, 52),
    Probe("huge-decay", "A count that falls through 2^33", causes.WRAPPED_COUNTS,
          {"X": 2**33 + 4}, [("X ->", 1e-10)], end=10, runs=200, events=8.6),
    rate_probe("widest-pairs", "A product of two counts past 2^64", causes.INTEGER_ARITHMETIC,
               {"A": 5 * 10**9, "B": 6 * 10**9}, ("A + B", 4e-20), ("2 A", 8e-20),
               ("", "A * B * 4e-20")),
    Probe("stiff-pair", "Decays at 1e17 and at 1", causes.DRIFT,
          {"A": 1, "B": 1}, [("A ->", 1e17), ("B ->", 1)],
          end=1, runs=500, events=1.64, growth=0.7),
    Probe("stiff-last", "Slow arrivals after a decay at 1e17", causes.DRIFT,
          {"A": 1, "X": 0, "Y": 0}, [("-> X", 3), ("-> Y", "2.5"), ("A ->", "1e17 * A")],
          end=1, runs=300, events=6.5, points=6, settled={"A": 0}),
    Probe("run-dry", "Rates 0.1, 0.2 and 0.3 that must get back to exactly 0", causes.DRIFT,
          {"A": 1, "B": 1, "C": 1}, [("A ->", 0.1), ("B ->", 0.2), ("C ->", 0.3)],
          end=1e30, runs=100, events=3),
    Probe("flicker", "Waits of 1e-9 between waits of 1", causes.COARSE_CLOCK,
          {"A": 1, "B": 0}, [("A -> B", 1), ("B -> A", 1e9)],
          end=50, runs=30, events=100, modes=("events",)),
    # The slow phase has many events, so it ends at an almost fixed time, just before the horizon.
    Probe("slow-then-fast", "A long slow phase, then a fast one", causes.COARSE_CLOCK,
          {"S": 40000, "X": 0},
          [("S ->", "40000.0 * S / (S + 1e-9)"), ("-> X", "8e6 / (1 + 1e9 * S)")],
          end=1.02, runs=1, events=200_000, points=1021, modes=("samples",), growth=0.5,
          settled={"S": 0}),
    Probe("crowd", "The decay of 3000 molecules", causes.APPROXIMATION,
          {"X": 3000}, [("X ->", 1)], end=1, runs=20, events=1900, points=2, modes=("samples",),
          growth=1.45),
    Probe("crowd-of-events", "The decay of 3000 molecules", causes.APPROXIMATION,
          {"X": 3000}, [("X ->", 1)], end=1, runs=4, events=1900, modes=("events",)),
    Probe("busy-balance", "Fast arrivals and departures", causes.APPROXIMATION,
          {"X": 200}, [("-> X", 200), ("X ->", 1)], end=1, runs=40, events=400, points=11),
    Probe("20-channels", "20 channels, each measured to about a tenth", None,
          {f"X{index}": 0 for index in range(20)},
          [(f"-> X{index}", 1 + index % 4 / 5) for index in range(20)],
          end=100, runs=10, modes=("samples",)),
    _wide("70-channels", "70 channels", 70, lambda index: f"X{index}", "samples"),
    # No wider than this, since an event may cost a simple simulator channels × species.
    Probe("130-channels", "130 channels, each with its own species", causes.WIDE,
          {f"X{index}": 0 for index in range(130)},
          [(f"-> X{index}", f"{1 + index % 3 / 4}") for index in range(130)],
          end=10, runs=10, modes=("samples",), growth=0.3),
    _wide("300-channels", "300 channels in stripes", 300, lambda index: f"X{index % 8}", "samples"),
    _wide("520-channels", "520 channels in blocks", 520, _block, "samples"),
    _wide("520-changes", "520 channels, each with its own change", 520,
          lambda index: f"{index % 23 + 1} X + {index // 23 + 1} Y", "events"),
    Probe("ring", "One molecule on a ring of 70 species", causes.WIDE,
          {f"X{site}": int(site == 55) for site in range(70)},
          [(f"X{site} -> X{(site + 1) % 70}", 1) for site in range(70)],
          end=30, runs=60, growth=0.5),
    Probe("fan-out", "One switch that 100 channels depend on", causes.WIDE,
          {"G": 1, "X": 0}, [("G ->", 1), *(("G -> G + X", 0.05) for _ in range(100))],
          end=2, runs=300, events=5.2, growth=0.6),
    Probe("300-species", "300 species", causes.WIDE,
          {f"X{index}": index % 3 + 1 for index in range(300)},
          [("X0 -> X299", 1), ("X257 -> X128", 0.5)], end=2, runs=200, events=2.8, growth=0.5),
    Probe("similar-names", "Names that differ only in letter case or in their ending", None,
          {"a": 3, "A": 0, "A1": 0, "A_1": 0, "A10": 0},
          [("a -> A", "1.5 * a"), ("A -> A1", "2 * A"), ("A1 -> A_1", "1.5 * A1"),
           ("A_1 -> A10", "2 * A_1"), ("A10 -> a", "1.5 * A10")],
          end=3, runs=100, events=18, points=4),
    Probe("asked-again", "A model that is asked for again, with a longer horizon", None,
          {"X": 12}, [("X ->", 0.75)], end=2, runs=100, events=9.4, first_end=0.5),
    Probe("many-runs", "70,000 runs in one request", causes.SHARED_RUNS,
          {"X": 0}, [("-> X", 0.6)], end=2, runs=70_000, points=3, growth=0),
]

# These are too costly for the quick effort, and are left out of replay.
COSTLY_PROBES = [
    Probe("creeping-rate", "A rate that changes by a millionth with each event",
          causes.APPROXIMATION, {"N": 10**6, "M": 0}, [("-> N", 2e5), ("N -> N + M", 0.04)],
          end=1, runs=1, events=245_000, points=401, modes=("samples",), growth=0.3),
    Probe("creeping-wait", "Long waits, during which a rate triples in tiny steps",
          causes.APPROXIMATION, {"N": 12_000, "M": 0},
          [("-> N", 3e4), *(("N -> N + M", 4e-5) for _ in range(40))],
          end=1, runs=1, events=30_100, points=2, modes=("samples",)),
    Probe("70000-species", "70,000 species, past 2^16", causes.MANY_SPECIES,
          {"A": 6, "B": 0}, [("A -> B", 1), ("B -> A", 0.5), ("-> B", 20)],
          end=4, runs=8, events=250, points=2, modes=("samples",), growth=0, idle_species=69_998),
]
# fmt: on
