"""Random models, a simulator that shares no code with ssaref, and ways to print its logs."""

import math
from typing import NamedTuple

import numpy as np

import ssaref
from tests.support import build


class Network(NamedTuple):
    initial: np.ndarray
    used: np.ndarray  # channel by species
    made: np.ndarray
    constants: np.ndarray
    saturates: np.ndarray  # whether a channel's rate is divided by 1 + A/8
    horizon: float

    @property
    def names(self):
        return list("ABC"[: len(self.initial)])

    def model(self):
        def side(amounts):
            return " + ".join(f"{n} {x}" for n, x in zip(amounts, self.names, strict=True) if n)

        channels = []
        for used, made, constant, saturates in zip(*self[1:5], strict=True):
            pairs = zip(used, self.names, strict=True)
            factors = [f"({x} - {k})" for n, x in pairs for k in range(n)]
            rate = " * ".join([str(constant), *factors]) + " / (1 + A / 8)" * bool(saturates)
            channels.append((f"{side(used)} -> {side(made)}", rate))
        return build(dict(zip(self.names, self.initial, strict=True)), *channels)

    def rates(self, states):
        counts = states[:, None, :]
        ways = np.where(self.used > 0, counts, 1) * np.where(self.used > 1, counts - 1, 1)
        return self.constants * ways.prod(axis=2) / (1 + self.saturates * states[:, :1] / 8)


def network(seed):
    """Up to three species. Some channels are rare, and some have the same change as another."""
    random = np.random.default_rng([seed, 1])
    width, sides = random.integers(1, 4), []
    while len(sides) < 2 + seed % 4:
        order = random.integers(3) if sides else 1
        amounts = order, random.integers(order + 1) if order else random.integers(1, 3)
        used, made = (random.multinomial(n, [1 / width] * width) for n in amounts)
        if (used != made).any():
            sides += [(used, made)] * (1 + (random.random() < 0.2))
    used, made = map(np.array, zip(*sides, strict=True))
    constants = random.uniform(0.3, 2, len(used)) * np.array([5, 1, 0.1])[used.sum(axis=1)]
    constants *= np.where(random.random(len(used)) < 0.15, 1e-4, 1)
    scale = random.choice([0.01, 1, 1, 30])
    constants = np.array([float(f"{constant / scale:.3g}") for constant in constants])
    horizon = float(scale * random.choice([0.1, 1, 7 / 3]))
    initial, saturates = random.integers(1, 12, width), random.random(len(used)) < 0.3
    return Network(initial, used, made, constants, saturates, horizon)


def simulate(net, events, seed, factors=1.0):
    """Rows of (run, time, channel, counts...), with about so many events, by first reactions.

    Each run has an opening and a closing row, whose channel is NaN. `factors` multiply the rates.
    """
    random = np.random.default_rng(seed)
    expected = net.rates(net.initial[None]).sum() * net.horizon
    count = int(np.clip(events / np.clip(expected, 0.2, 30), 1, None))
    run, time, state = np.arange(count), np.zeros(count), np.tile(net.initial, (count, 1))
    parts = [np.column_stack([run, time, time + np.nan, state])]
    while len(run):
        with np.errstate(divide="ignore"):
            rates = np.abs(net.rates(state) * factors)
            waits = random.exponential(size=rates.shape) / rates
        time, channel = time + waits.min(axis=1), waits.argmin(axis=1)
        live = time < net.horizon
        state = state + (net.made - net.used)[channel] * live[:, None]
        shown = np.minimum(time, net.horizon), np.where(live, channel + 1, np.nan)
        parts.append(np.column_stack([run, *shown, state]))
        run, time, state = run[live], time[live], state[live]
    rows = np.concatenate(parts)
    return rows[np.argsort(rows[:, 0], kind="stable")]


def audit_rows(net, rows, has_channels=True, has_markers=True, **options):
    if not has_markers and not np.isnan(rows[:, 2]).all():
        rows = rows[~np.isnan(rows[:, 2])]
    columns = ["run", "time", "channel" * has_channels, *net.names]
    return ssaref.audit(net.model(), events=rows, horizon=net.horizon, columns=columns, **options)


def planted_errors(seed, events, alpha):
    """For errors just outside the size that a right log rules out: whether each slips through.

    One does if its log passes, and the pass claims to rule out an error of that size.
    """
    net = network(seed)
    options = {"has_channels": seed % 3 == 0, "has_markers": seed % 5 > 0, "alpha": alpha}

    def audited(rows):
        if seed % 2:  # Cut the times to three places of the horizon.
            unit = 10.0 ** (math.floor(math.log10(net.horizon)) - 3)
            rows[:, 1] = np.round(np.floor(rows[:, 1] / unit + 1e-9) * unit, 12)
        return audit_rows(net, rows, **options)

    def claim(report, channel):
        if report.verdict != "conforms":
            return None
        (entry,) = report.rules_out
        if channel is None:
            return entry.clock
        return None if f"channel {channel + 1}" in entry.uncovered else entry.channel

    right = audited(simulate(net, events, [seed, 0]))
    for number, channel in enumerate([None, *range(len(net.constants))], start=1):
        if stated := claim(right, channel):
            error = min(1.02 * stated, 1)
            for side, factor in enumerate(
                [1 + error, 1 - error if error < 0.5 else 1 / (1 + error)]
            ):
                factors = np.ones(len(net.constants))
                factors[slice(None) if channel is None else channel] = factor
                report = audited(simulate(net, events, [seed, number, side], factors))
                yield channel, (claim(report, channel) or math.inf) <= error


def _places(horizon, digits):
    return max(digits - math.floor(math.log10(horizon)), 0)


def _stepped(rounding, digits):
    def printed(time, horizon):
        scale = 10 ** _places(horizon, digits)
        return repr(rounding(time * scale) / scale)

    return printed


# Each prints a time, given the horizon.
TIME_FORMATS = {
    "full": lambda time, _: repr(time),
    "six digits": lambda time, _: f"{time:g}",
    "two digits": lambda time, _: f"{time:.1e}",
    "float32": lambda time, _: str(np.float32(time)),
    "few places": lambda time, horizon: f"{time:.{_places(horizon, 2)}f}",
    "cut to few places": _stepped(math.floor, 2),
    "cut to more places": _stepped(math.floor, 4),
    "rounded up": _stepped(math.ceil, 2),
    "cut to three digits": lambda time, _: (text := f"{time:.15e}")[:4] + text[17:],
    "sixtieths": lambda time, horizon: repr(round(time / horizon * 60) * horizon / 60),
    "sixtieths, to six digits": lambda time, end: f"{math.floor(time / end * 60) * end / 60:g}",
}
# Only a failure shows these, and it then gives no verdict.
HIDDEN_ROUNDING = ("sixtieths", "sixtieths, to six digits")


def save_log(net, rows, time_format, random, folder):
    """Write the rows in a layout chosen at random, and give the options that it needs."""
    has_opening, has_closing, has_channels, by_time = random.random(4) < [0.6, 0.5, 0.5, 0.3]
    labels = random.choice(["", "files", "{}", "#{}", "r{}"])
    if labels == "files":
        rows = rows[rows[:, 0] < 150]
    has_opening |= labels == ""
    runs, is_marker = int(rows[-1, 0]) + 1, np.isnan(rows[:, 2])
    rows = rows[~is_marker | np.where(rows[:, 1] == 0, has_opening, has_closing)]
    has_labels = labels not in ("", "files")
    if by_time and has_labels:
        rows = rows[np.argsort(rows[:, 1], kind="stable")]

    separator = random.choice([",", ";", "\t", "  "])
    header = ["run"] * has_labels + ["time"] + ["channel"] * bool(has_channels) + net.names
    files = [[separator.join(header)] for _ in range(runs if labels == "files" else 1)]
    for run, time, channel, *counts in rows.tolist():
        printed = TIME_FORMATS[time_format](time, net.horizon)
        cells = [labels.format(int(run))] * has_labels
        cells += [printed.replace(".", ",") if separator == ";" else printed]
        cells += ["NA" if math.isnan(channel) else str(int(channel))] * bool(has_channels)
        cells += [str(int(count)) for count in counts]
        files[int(run) % len(files)].append(separator.join(cells))
    for number, lines in enumerate(files):
        (folder / f"{number}.txt").write_text("\n".join(lines) + "\n")
    return {"runs": runs} if not (has_opening or has_closing) and random.random() < 0.5 else {}


def audit_right_log(seed, events, alpha, folder):
    """The format of the times, and the verdict, which is "ambiguous" if the log is refused so."""
    net, random = network(seed), np.random.default_rng([seed, 2])
    time_format = list(TIME_FORMATS)[seed % len(TIME_FORMATS)]
    # The seed is the audit's own too, so the two must not draw the same numbers.
    options = save_log(net, simulate(net, events, seed), time_format, random, folder)
    try:
        options |= {"horizon": net.horizon, "alpha": alpha, "seed": seed}
        return time_format, ssaref.audit(net.model(), events=folder, **options).verdict
    except ssaref.InputError as error:
        if "this may open a run" not in str(error) and "has no rows" not in str(error):
            raise
        return time_format, "ambiguous"
