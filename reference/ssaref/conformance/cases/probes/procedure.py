"""Probes of the procedure itself. Each adds one feature to those before, to isolate a cause."""

from ssaref.conformance import causes
from ssaref.conformance.cases.probes.probe import Probe

_ARRIVALS = [("-> X", 1.3)]
_TWO = {"X": 0, "Y": 0}
_FOUR = [("-> A", 1), ("-> B", 1), ("-> C", 1), ("-> D", 1)]

# fmt: off
PROCEDURE = [
    Probe("one-run", "One run of steady arrivals", None,
          {"X": 0}, _ARRIVALS, end=2000, runs=1, points=2001, growth=0),
    Probe("short-runs", "Short runs of steady arrivals", None,
          {"X": 0}, _ARRIVALS, end=4, runs=500, points=5),
    Probe("two-channels", "Two channels at 4/5 and 1", None,
          _TWO, [("-> X", 0.8), ("-> Y", 1)], end=20, runs=150),
    Probe("four-channels", "Four channels of unequal rates", None,
          dict.fromkeys("ABCD", 0), [("-> A", 0.5), ("-> B", 1.5), ("-> C", 0.8), ("-> D", 1.2)],
          end=20, runs=80, growth=0.7),
    Probe("absorbed", "A model that is absorbed from the start", causes.ABSORBING,
          {"X": 0}, [("X ->", 1)], end=1, runs=5, growth=0),
    Probe("falling-rate", "A rate that falls with each event", causes.STALE_RATES,
          {"X": 12}, [("X ->", 1)], end=1.5, runs=300, events=9.4, points=4),
    Probe("decay", "One molecule that decays", None,
          {"X": 1}, [("X ->", 0.1)], end=10, runs=1000, events=0.64, growth=0.7),
    Probe("race", "Two channels that race for one molecule", causes.ONE_DRAW,
          {"A": 1, "B": 0, "C": 0}, [("A -> B", 0.8), ("A -> C", 1)],
          end=1, runs=1500, events=0.84, points=5, growth=1.3),
    Probe("rising-rate", "A rate that rises with each event", causes.STALE_RATES,
          {"X": 2}, [("X -> 2 X", 1)], end=1.5, runs=300, events=7, points=4),
    Probe("chain", "A product that feeds the next channel", causes.STALE_RATES,
          {"A": 4, "B": 0, "C": 0}, [("A -> B", 1), ("B -> C", 1.5)],
          end=2, runs=400, events=6.3, points=5),
    Probe("catalyst", "A rate that follows its catalyst", causes.STALE_RATES,
          {"A": 0, "B": 0}, [("-> A", 1), ("A -> A + B", 1)], end=2, runs=400, events=4),
    Probe("modifier", "A rate that reads a species that it does not use", causes.STALE_RATES,
          {"A": 0, "B": 0}, [("-> A", 1), ("-> B", "A")], end=2, runs=400, events=4),
    Probe("inhibitor", "A reaction held back by another species", causes.STALE_RATES,
          {"A": 6, "B": 0, "H": 3}, [("A -> B", "1.0 * A / (0.5 + 2.5 * H)"), ("H ->", 1.5)],
          end=2, runs=400, events=7.8),
    Probe("distinct-runs", "Runs that should never repeat", causes.SHARED_RUNS,
          dict.fromkeys("ABCD", 0), _FOUR, end=4, runs=2400, points=5, requests=2, growth=0.3),
    Probe("extinction", "Absorption long before the horizon", causes.ABSORBING,
          {"X": 3, "Y": 0}, [("X -> Y", 1)], end=40, runs=100, events=3, points=21),
    Probe("revival", "A state of all zeros that is not absorbing", causes.ABSORBING,
          {"X": 1}, [("X ->", 2), ("-> X", 1)], end=3, runs=300, events=6.5, points=4),
    Probe("idle-channels", "Channels of rate 0, first, between and last", causes.ZERO_RATE,
          {"Z": 0, "A": 0, "B": 0, "C": 0},
          [("Z ->", 1), ("-> A", 0.1), ("Z -> A", 1), ("-> B", 0.2), ("-> C", 0.3), ("Z -> B", 1)],
          end=100, runs=60),
    Probe("pair-on-fine-grid", "One rare event on a fine grid", causes.FINE_GRID,
          {"A": 1, "B": 1, "C": 0}, [("A + B -> C", 10)],
          end=0.04, runs=1000, events=0.34, points=21, modes=("samples",), growth=0.5),
    Probe("fine-grid", "Many grid points between events", causes.FINE_GRID,
          {"X": 0}, _ARRIVALS, end=100, runs=10, points=5001, modes=("samples",), growth=0.5),
    Probe("decimal-grid", "A grid step that no double holds", causes.FINE_GRID,
          {"X": 0}, [("-> X", 10)], end=0.7, runs=400, points=8, modes=("samples",)),
    Probe("infection", "An epidemic among five", causes.STATE_LAW,
          {"S": 4, "I": 1, "R": 0}, [("S + I -> 2 I", "0.2 * S * I"), ("I -> R", 1)],
          end=3, runs=800, events=2.7, points=4, growth=0.8),
    Probe("birth-death", "Births and deaths", causes.STATE_LAW,
          {"X": 5}, [("X ->", 1), ("X -> 2 X", 0.9)], end=1, runs=400, events=9.1, points=5),
]

BUDGETS = [
    *(
        Probe(f"budget-{budget}", f"A budget of {budget}", None, {"X": 0}, _ARRIVALS,
              end=100 + 2 * budget, runs=20, events=budget, modes=("events",), budget=budget,
              growth=0)
        for budget in (0, 1, 2, 300)
    ),
    Probe("budget-or-horizon", "A budget that only some runs reach", None,
          {"X": 0}, _ARRIVALS, end=2, runs=500, modes=("events",), budget=3),
    Probe("budget-at-absorption", "A budget that runs out on absorption", None,
          {"X": 2}, [("X ->", 1)], end=50, runs=20, events=2, modes=("events",), budget=2,
          growth=0),
    Probe("three-stops", "Runs that end in every way", None,
          {"X": 1}, [("X ->", 1), ("X -> 2 X", 1)], end=0.4, runs=1000, events=0.6,
          modes=("events",), budget=1, growth=0),
    Probe("budget-when-absorbed", "A budget of 0 at an absorbing state", None,
          {"X": 0}, [("X ->", 1)], end=1, runs=5, modes=("events",), budget=0, growth=0),
]
# fmt: on
