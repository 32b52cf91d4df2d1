"""Models whose faults are too rare or too small for sampling, and plain where draws are given."""

from ssaref.conformance import causes
from ssaref.conformance.cases.probes import Probe
from ssaref.conformance.cases.probes.probe import ChannelText
from ssaref.conformance.symptoms import Cause


def _probe(
    name: str, title: str, cause: Cause, species: dict[str, int], end: float, *channels: ChannelText
) -> Probe:
    return Probe(name, title, cause, species, channels, end, runs=1)


def _coded(*rates: float | str) -> list[ChannelText]:
    """Steady channels that the change in X tells apart."""
    return [(f"-> {number} X", rate) for number, rate in enumerate(rates, start=1)]


_X = {"X": 0}

# fmt: off
UNEVEN = _probe(
    "uneven-sums", "Sums that depend on their order, before an empty last channel",
    causes.ZERO_RATE, {"X": 0, "Z": 0}, 100,
    *_coded(0.1, 0.7, "0.1 + X / 7", 0.3, "1 / (3 + X)", 0.6, 0.1, 0.2, 0.7), ("Z ->", 1))

PROBES = [
    UNEVEN,
    _probe("very-rare-channels", "Shares near 1e-11: first, between and last", causes.RARE_CHANNEL,
           _X, 100, *_coded(3e-11, 1.1, 2e-11, 0.9, "4e-11")),
    _probe("rarest-channels", "Shares of 1e-40, 1e-25 and 1e-17", causes.RARE_CHANNEL,
           _X, 100, *_coded(1e-40, "1e-25", 1e-17, 1)),
    _probe("mildly-stiff", "Rates that fall by 1e4 with each event", causes.DRIFT,
           dict.fromkeys("ABCDX", 1), 1e30,
           ("A ->", 1.1e12), ("B ->", "1.3e8 * B * (1 - A)"), ("C ->", "1.7e4 * C * (1 - B)"),
           ("D ->", "0.7 * D * (1 - C)"), ("-> X", 3e-5)),
    _probe("least-rates", "Rates near 1e-290", causes.TINY_RATES,
           _X, 1e293, *_coded(1e-290, "3e-290")),
    _probe("greatest-rates", "Rates near 1e290", causes.HUGE_RATES,
           _X, 1e-287, *_coded(1e290, "3e290")),
    _probe("huge-changes", "Changes past 2^24, 2^31 and 2^32", causes.WRAPPED_COUNTS,
           _X, 100, (f"-> {2**24 + 1} X", 1), (f"-> {2**31 + 1} X", 1), (f"-> {2**32 + 1} X", 1)),
    _probe("huge-crowd", "Mass action at counts near 2^40", causes.MASS_ACTION,
           {"A": 2**40 + 3, "B": 2**26 + 1}, 100,
           ("A ->", 1e-12), ("2 A -> B", 2e-24), ("A + B ->", 1e-20), ("3 B ->", 2e-23)),
    _probe("climb", "A rate that follows a count past 256", causes.APPROXIMATION,
           {"X": 1}, 1e3, ("X -> 2 X", 0.3)),
]
WALK_EVENTS = {"climb": 270}

SWEEP = _probe("sweep", "1,100 channels, at both ends of their intervals", causes.WIDE, _X, 1,
               *_coded(*(1 + index * 7 % 11 for index in range(1100))))
STEADY = _probe("steady", "Two steady channels", causes.EVENT_CAP, _X, 1, *_coded(3, "1"))
# fmt: on
