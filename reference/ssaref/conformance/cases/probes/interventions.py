"""Probes of interventions, and of rates that switch with the time. A simulator must ask for them.

Each runs to T = 4, with a sample at every whole time. Only the last has an instant at one of those.
"""

from collections.abc import Mapping, Sequence

from ssaref.conformance import causes
from ssaref.conformance.cases.probes.probe import ChannelText, Probe
from ssaref.conformance.symptoms import Cause

_ARRIVALS = [("-> X", 1)]
_AT_EXECUTION = "values_from_trigger_time = false"
_SAMPLES = ("samples",)


def _probe(
    name: str,
    title: str,
    aim: Cause,
    species: Mapping[str, int],
    channels: Sequence[ChannelText],
    *interventions: str,
    events: float = 4,
    runs: int = 200,
    parameters: str = "",
    modes: tuple[str, ...] = ("samples", "events"),
) -> Probe:
    """Each intervention is the lines of its TOML table, with a semicolon between them."""
    tables = [f"[[interventions]]; {each}" for each in interventions]
    rest = "; ".join([f"[parameters]; {parameters}", *tables]).replace("; ", "\n")
    name, sizes = f"intervention-{name}", (4, runs, events, 5)
    return Probe(name, title, aim, species, channels, *sizes, modes, growth=0.3, rest=rest)


# fmt: off
INTERVENTIONS = [
    _probe("trigger", "A count that is reset whenever it passes a level", causes.MISSED,
           {"X": 0}, [("-> X", 2)], 'when = "X > 2"; set = { X = 0 }', events=8),
    _probe("timed", "A count that is set at a time", causes.LATE,
           {"X": 0}, _ARRIVALS, "at = 1.25; set = { X = 10 }"),
    _probe("stays-true", "A trigger that stays true", causes.REPEATED,
           {"X": 0, "N": 0}, _ARRIVALS, 'when = "X > 1"; set = { N = "N + 1" }'),
    _probe("new-rate", "A count that is set, and that a rate reads", causes.OLD_RATES,
           {"C": 1, "X": 0}, [("-> X", "0.25 * C")], "at = 1.5; set = { C = 12 }", events=8),
    _probe("idle", "An intervention while every rate is 0", causes.MISSED_WHEN_IDLE,
           {"X": 0}, [("X ->", 1)], "at = 1.5; set = { X = 3 }", events=3),
    _probe("new-rate-on-trigger", "The same, set off by an event", causes.OLD_RATES,
           {"A": 1, "C": 0, "X": 0}, [("A ->", 1), ("-> X", "0.2 + 0.25 * C")],
           'when = "A < 1"; set = { C = 8 }', events=8),
    _probe("parameter", "A rate constant that an event sets off", causes.UNCHANGED_RATES,
           {"X": 0}, [("-> X", "k")], 'when = "X > 0"; set = { k = 2.5 }',
           parameters="k = 0.8", events=8),
    _probe("timed-parameter", "A rate constant that rises and falls", causes.OLD_RATES,
           {"X": 0}, [("-> X", "k")], "at = 1.5; set = { k = 3 }", "at = 3.25; set = { k = 0.5 }",
           parameters="k = 0.25", events=6),
    _probe("switch", "A rate that steps up at a time", causes.OLD_RATES,
           {"X": 0}, [("-> X", "piecewise(0.25, time < 1.5, 2.5)")], events=7),
    _probe("switch-on", "A rate that is 0 until a time", causes.UNCHANGED_RATES,
           {"X": 0}, [("-> X", "piecewise(0, time < 1.5, 2)")], events=5),
    _probe("brief", "A trigger that is true only briefly", causes.MISSED,
           {"X": 0}, _ARRIVALS, 'when = "and(time > 1.25, time < 1.375)"; set = { X = 10 }'),
    _probe("simultaneous", "Two counts that are swapped", causes.SEQUENTIAL,
           {"X": 0, "A": 3, "B": 7}, _ARRIVALS, 'when = "X > 1"; set = { A = "B", B = "A" }'),
    _probe("cascade", "An intervention that triggers another", causes.MISSED,
           {"X": 0, "Y": 0, "N": 0}, _ARRIVALS,
           'when = "Y > 0"; set = { X = 0, Y = 0, N = "N + 1" }',
           'when = "X > 1"; set = { Y = 1 }'),
    _probe("initial-value", "Triggers that are true at the start", causes.INITIAL_VALUE,
           {"X": 5, "P": 0, "Q": 0}, _ARRIVALS,
           'when = "X > 2"; initial_value = false; set = { P = 1 }',
           'when = "X > 3"; initial_value = true; set = { Q = 1 }'),
    _probe("priorities", "Three executions at once, in order of priority", causes.PRIORITY,
           {"X": 0, "Y": 1}, _ARRIVALS,
           f'when = "X > 1"; priority = 2; {_AT_EXECUTION}; set = {{ Y = "3 * Y" }}',
           f'when = "X > 1"; priority = 3; {_AT_EXECUTION}; set = {{ Y = "Y + 1" }}',
           f'when = "X > 1"; priority = 1; {_AT_EXECUTION}; set = {{ Y = "Y * Y" }}'),
    _probe("tie", "Two executions of equal priority", causes.PRIORITY,
           {"X": 0, "Y": 0}, _ARRIVALS,
           'when = "X > 0"; priority = 1; set = { Y = 1 }',
           'when = "X > 0"; priority = 1; set = { Y = 2 }', modes=_SAMPLES),
    _probe("delay", "A delay after a time", causes.IGNORED_DELAY,
           {"X": 0}, _ARRIVALS, "at = 0.5; delay = 1.75; set = { X = 10 }"),
    _probe("value-time", "New values from the trigger and from the execution", causes.VALUE_TIME,
           {"X": 0, "A": 0, "B": 0}, _ARRIVALS,
           'at = 0.5; delay = 2; set = { A = "X" }',
           f'at = 0.5; delay = 2; {_AT_EXECUTION}; set = {{ B = "X" }}'),
    _probe("persistence", "Delays after a trigger that may turn false", causes.PERSISTENCE,
           {"A": 1, "B": 0, "P": 0, "Q": 0}, [("A -> B", 2), ("B ->", 1)],
           'when = "B > 0"; delay = 0.75; set = { P = 1 }',
           'when = "B > 0"; delay = 0.75; persistent = false; set = { Q = 1 }',
           events=2, runs=120),
    _probe("queue", "Several executions pending at once", causes.ONE_PENDING,
           {"X": 0, "N": 0}, [("-> X", "2 * (1 - X)"), ("X ->", 4)],
           f'when = "X > 0"; delay = 1.25; {_AT_EXECUTION}; set = {{ N = "N + 1" }}',
           events=11, runs=70),
    _probe("periodic", "A dose that sets the time of the next", causes.ONLY_ONCE,
           {"X": 0}, [("X ->", 1)], 'at = "due"; set = { X = "X + 2", due = "due + 1.125" }',
           parameters="due = 0.25", events=6),
    _probe("on-grid", "An intervention at a grid time", causes.LATE_ON_GRID,
           {"X": 0}, _ARRIVALS, "at = 2; set = { X = 10 }", modes=_SAMPLES),
]
# fmt: on
