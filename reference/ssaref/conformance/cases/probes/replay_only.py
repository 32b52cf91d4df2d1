"""Probes for faults that are too rare or too small to sample, but easy to see with given draws."""

from ssaref.conformance import causes
from ssaref.conformance.cases.probes.probe import ChannelText, Probe


def _coded(*rates: float | str) -> list[ChannelText]:
    """Channel j adds j to X, so that the change shows which one fired."""
    return [(f"-> {number} X", rate) for number, rate in enumerate(rates, start=1)]


_X = {"X": 0}

# fmt: off
UNEVEN = Probe(
    "uneven-sums", "Sums that depend on their order, before an empty last channel",
    causes.ZERO_RATE, {"X": 0, "Z": 0},
    [*_coded(0.1, 0.7, "0.1 + X / 7", 0.3, "1 / (3 + X)", 0.6, 0.1, 0.2, 0.7), ("Z ->", 1)], 100)

PROBES = [
    UNEVEN,
    Probe("very-rare-channels", "Shares near 1e-11: first, between and last", causes.RARE_CHANNEL,
          _X, _coded(3e-11, 1.1, 2e-11, 0.9, "4e-11"), end=100),
    Probe("rarest-channels", "Shares of 1e-40, 1e-25 and 1e-17", causes.RARE_CHANNEL,
          _X, _coded(1e-40, "1e-25", 1e-17, 1), end=100),
    Probe("mildly-stiff", "Rates that fall by 1e4 with each event", causes.DRIFT,
          {"A": 1, **dict.fromkeys("BCDX", 0)},
          [("A -> B", 1.1e12), ("B -> C", 1.3e8), ("C -> D", 1.7e4), ("D ->", 0.7), ("-> X", 3e-5)],
          end=1e30),
    Probe("least-rates", "Rates near 1e-290", causes.TINY_RATES,
          _X, _coded(1e-290, "3e-290"), end=1e293),
    Probe("greatest-rates", "Rates near 1e290", causes.HUGE_RATES,
          _X, _coded(1e290, "3e290"), end=1e-287),
    Probe("huge-changes", "Changes past 2^24, 2^31 and 2^32", causes.WRAPPED_COUNTS,
          _X, [(f"-> {2**bits + 1} X", 1) for bits in (24, 31, 32)], end=100),
    Probe("huge-crowd", "Mass action at counts near 2^40", causes.MASS_ACTION,
          {"A": 2**40 + 3, "B": 2**26 + 1},
          [("A ->", 1e-12), ("2 A -> B", 2e-24), ("A + B ->", 1e-20), ("3 B ->", 2e-23)], end=100),
    Probe("climb", "A rate that follows a count past 256", causes.APPROXIMATION,
          {"X": 1}, [("X -> 2 X", 0.3)], end=1e3),
]
WALK_EVENTS = {"climb": 270}  # for probes that need longer walks than usual

SWEEP = Probe("sweep", "1,100 channels, at both ends of their intervals", causes.WIDE,
              _X, _coded(*(1 + index * 7 % 11 for index in range(1100))), end=1)
STEADY = Probe("steady", "Two steady channels", causes.EVENT_CAP, _X, _coded(3, "1"), end=1)
# fmt: on
