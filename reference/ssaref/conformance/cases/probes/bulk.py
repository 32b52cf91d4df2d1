"""Probes that need many events: for small errors, rare channels, long waits and long paths."""

from dataclasses import replace
from math import log

from ssaref.conformance import causes
from ssaref.conformance.cases.probes.probe import ChannelText, Probe

_RATES = (1.0, 1.1, 0.9, 1.05, 0.95, 1.15, 0.9, 0.95)  # similar in size, with a sum of 8
_CODES = ("X", "Y", "X + Y", "2 X", "2 Y", "2 X + Y", "X + 2 Y", "2 X + 2 Y")
# If a channel is expected to fire this often and never does, that is significant at any usual α.
_RARE_EVENTS = 48
_RUN_EVENTS = 8000

# Ways to write a rate: catalysts, a formula unless it is mass action, and the factor at A=5, B=4.
_PLAIN = [("", "", 1)] * 8
_MIXED = [
    ("", "{}", 1), ("A", "", 5), ("", "{} * A", 5), ("A + B", "", 20),
    ("", "{} * A * B", 20), ("2 A", "", 10), ("", "{}", 1), ("B", "", 4),
]  # fmt: skip


def _eight(
    name: str, title: str, mode: str, events: int, forms: list[tuple[str, str, int]]
) -> Probe:
    """Eight constant rates. Samples need a species for each, but a log is shorter with two."""
    products = [f"N{number}" for number in range(1, 9)] if mode == "samples" else _CODES
    species = dict.fromkeys(products if mode == "samples" else "XY", 0)
    species |= {"A": 5, "B": 4} if forms is _MIXED else {}
    channels: list[ChannelText] = []
    for product, rate, (side, formula, factor) in zip(products, _RATES, forms, strict=True):
        reaction = f"{side} -> {side} + {product}" if side else f"-> {product}"
        constant = round(rate / factor, 6)
        channels.append((reaction, formula.format(constant) or constant))
    runs = max(1, events // _RUN_EVENTS)
    return Probe(name, title, None, species, channels, _RUN_EVENTS / 8, runs, points=201, growth=0)


def precision(mode: str, events: int) -> Probe:
    fine = _eight("precision", "Eight channels, measured finely", mode, events, _MIXED)
    # Restated without catalysts, it has no second-order channel left. This one makes up for that.
    pairs = Probe(fine.name, "A second-order channel, measured finely", None, {"A": 200, "B": 200},
                  [("A + B ->", 0.005)], 1, max(1, events // 1000), 100, 2, growth=0)  # fmt: skip
    return replace(fine, fallback=pairs)


def long_path(mode: str, events: int) -> Probe:
    pieces = _eight("long-path", f"One path of {events:,} events", mode, events, _PLAIN)
    whole = replace(pieces, aim=causes.EVENT_CAP, end=events / 8, runs=1, points=2)
    return replace(whole, fallback=pieces)


def rare_channels(events: int) -> Probe:
    """Rare channels first, between and last. The outer ones fire only if U has too few bits."""
    rare = float(f"{2 * _RARE_EVENTS / events:.2g}")
    channels: list[ChannelText] = [
        ("Z ->", 1), ("-> W", 1e-9), ("-> A", rare), ("-> X", 1), ("-> B", rare), ("-> Y", 1),
        ("-> C", rare), ("-> W", 1e-9), ("Z -> C", 1),
    ]  # fmt: skip
    species = dict.fromkeys("ZWAXBYC", 0)
    title = f"Channels with a probability of {rare / 2:.1g}"
    runs = events // _RUN_EVENTS
    return Probe("rare-channels", title, causes.RARE_CHANNEL, species, channels,
                 _RUN_EVENTS / 2, runs, points=11, growth=0)  # fmt: skip


def long_waits(events: int) -> Probe:
    """A grid whose step is the longest wait whose absence so many events can detect."""
    step = round(log(events / _RARE_EVENTS) - log(log(events / _RARE_EVENTS)), 1)
    runs = int(events / step / 500)
    return Probe("long-waits", f"Waits of {step} times the mean", causes.WAIT_TAIL, {"X": 0},
                 [("-> X", step)], 500, runs, points=501, growth=0)  # fmt: skip
