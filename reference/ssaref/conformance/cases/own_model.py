"""Cases on the user's own model: choosing informative horizons, and the number of runs to each."""

from fractions import Fraction
from itertools import islice

from ssaref.conformance.cases.case import Case
from ssaref.conformance.cases.experiments import Experiment
from ssaref.conformance.cases.statistical_cases import experiment_case
from ssaref.core.draws import seeded, seeded_lots
from ssaref.core.errors import LimitError
from ssaref.core.exact.times import Time
from ssaref.core.interventions import exact_method
from ssaref.core.model import Model
from ssaref.core.model.phases import Phases
from ssaref.core.path import Event, Execution, Path, Status, collect
from ssaref.core.whole_rates import scaled_direct_method

# Limits at each effort. A mode's events and reported numbers are divided among its horizons.
_EVENTS = {
    "samples": {"quick": 1_500_000, "standard": 12_000_000, "deep": 90_000_000},
    "events": {"quick": 1_000_000, "standard": 3_400_000, "deep": 70_000_000},
}
_RUNS = {"quick": 20_000, "standard": 200_000, "deep": 2_000_000}
_NUMBERS = {"quick": 4_000_000, "standard": 20_000_000, "deep": 200_000_000}
_POINTS = 21
_FEW_CHANNELS = 16
_LEAST_RUNS = 4
# Events in a run. Short paths measure the rates best, and long ones reach the most states.
_LENGTHS = {"short": 5, "medium": 100, "long": 2000}
_PILOTS, _PILOT_RATES = 3, 8_000_000
# However many channels a model has, one case gets the events that rule out about 2% in the clock
# at `quick`, unless they would take more than so many numbers to report.
_CLOCK_EVENTS, _CLOCK_NUMBERS = {"samples": 1_000_000, "events": 200_000}, 80_000_000
# Each step costs the kit in proportion to the species, and a few long ones show the clock as well.
_MANY_SPECIES, _FEW_POINTS = 32, 3
_CLOCK_FACTORS = {"quick": 1, "standard": 2, "deep": 10}
_FIRST_INSTANTS = 6
_FOLLOWING = 20  # how many times longer an event takes to judge, if the model is not plain


def choose_horizons(model: Model, given: Fraction | None) -> dict[str, Fraction]:
    """For each of the lengths, the first time by which one of a few exact paths is so long.

    If no path is that long, the horizon is the time of their last event.
    """
    budget = max(200, min(_LENGTHS["long"], _PILOT_RATES // max(len(model.channels), 1)))
    far = given or Fraction(10) ** 250
    paths = [_pilot(model, run, far, budget) for run in range(_PILOTS)]
    last = max(
        (Fraction(path.events[-1].time.rounded(2)) for path in paths if path.events),
        default=Fraction(1),
    )
    horizons: dict[str, Fraction] = {}
    for name, length in _LENGTHS.items():
        count = min(length, budget)
        reached = [path.events[count - 1].time for path in paths if len(path.events) >= count]
        time = min((Fraction(time.rounded(2)) for time in reached), default=last)
        if time not in horizons.values() and (given is None or 2 * time < given):
            horizons[name] = time
    if not (model.is_plain or given) and (time := _past_instants(model, paths)) > max(
        horizons.values()
    ):
        horizons["scheduled"] = time
    return horizons | ({"whole": given} if given else {})


def _pilot(model: Model, run: int, horizon: Fraction, budget: int) -> Path:
    if model.is_plain:
        return collect(model, horizon, scaled_direct_method(model, seeded(0, run), horizon, budget))
    # Instants may go on for ever with no event, so the budget alone would not end the path.
    steps = exact_method(model, seeded(0, run), seeded_lots(0, run), horizon, budget)
    outcomes = (step.outcome for step in islice(steps, 4 * budget))
    return Path(
        model, horizon, [e for e in outcomes if isinstance(e, Event | Execution)], Status.HORIZON
    )


def _past_instants(model: Model, paths: list[Path]) -> Fraction:
    """A time well after the first few executions and switches, even if few paths get that far."""
    times = [each.time for path in paths for each in path.executions[:_FIRST_INSTANTS]]
    phases, t = Phases(model), Time()
    for _ in range(_FIRST_INSTANTS):
        if (end := phases.at(t, model.initial, model.initial_values).end) is not None:
            times.append(t := Time() + end)
    return 2 * max((Fraction(time.rounded(2)) for time in times), default=Fraction(0))


def own_cases(model: Model, horizons: dict[str, Fraction], mode: str, effort: str) -> list[Case]:
    """A case for each horizon whose paths are short enough for the effort."""
    # Each event of a model with many channels costs a simulator more, so it gets fewer.
    parts = len(horizons) * max(1, len(model.channels) / _FEW_CHANNELS)
    if not model.is_plain:  # Its logs are followed row by row, and its runs may be slow to make.
        from ssaref.fast.sampling import slowness

        parts *= max(_FOLLOWING if mode == "events" else 1, slowness(model) / 8)
    width = len(model.species) + 2
    cases: list[Case] = []
    for_clock = "long" if "long" in horizons else next(reversed(horizons))
    start = 1 if model.is_plain else 8  # the cost of a run without events, in events
    for name, horizon in horizons.items():
        events, numbers = _EVENTS[mode][effort] / parts, _NUMBERS[effort] / len(horizons)
        points = _POINTS
        if name == for_clock and len(model.channels) > _FEW_CHANNELS and model.is_plain:
            points = _POINTS if len(model.species) <= _MANY_SPECIES else _FEW_POINTS
            events = max(events, _CLOCK_EVENTS[mode] * _CLOCK_FACTORS[effort])
            numbers = max(numbers, _CLOCK_NUMBERS * _CLOCK_FACTORS[effort])
        try:
            mean = mean_events(model, horizon, 32, 32 * events / _LEAST_RUNS)
            rows = points if mode == "samples" else mean + 1
            reportable = numbers / rows / width
            runs = max(_LEAST_RUNS, int(min(events / (mean + start), _RUNS[effort], reportable)))
            # Make twice as many exact runs first, so that an explosion or an ill-posed state is
            # reported as an error in the model, and not blamed on the simulator.
            mean = mean_events(model, horizon, 2 * runs, 20 * events)
        except LimitError:
            if name != "whole" and cases:
                continue
            raise LimitError(
                f"{model.source}: its paths to T = {float(horizon):g} have too many events for "
                f"--effort {effort}, or explode; give a shorter --horizon"
            ) from None
        runs = max(_LEAST_RUNS, min(runs, int(events / (mean + start))))
        title = f"The model to T = {float(horizon):g}"
        experiment = Experiment(mode, horizon, runs, mean, points, reports_sensitivity=True)
        cases.append(experiment_case(name, title, model, experiment))
    return cases


def mean_events(model: Model, horizon: Fraction, runs: int, most: float) -> float:
    from ssaref.fast import sample_block  # Numba is slow to import.

    size, events = max(1, 2**22 // len(model.species)), 0
    for first in range(0, runs, size):
        count, left = min(size, runs - first), int(most) - events
        block = sample_block(
            model, [Fraction(0), horizon], count, 0, first_run=first, max_events=left
        )
        events += int(block.events.sum())
    return events / runs
