"""Controlled experiments on a smallest case. Each changes one thing, to tell two causes apart."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import product, takewhile

from ssaref.conformance import causes
from ssaref.conformance.attempts import Attempt
from ssaref.conformance.cases.editing import with_species
from ssaref.conformance.cases.probes.probe import ChannelText, text_model
from ssaref.conformance.explain.corrections import Correction
from ssaref.conformance.explain.patterns import Pattern
from ssaref.conformance.explain.retesting import RUNS_TOGETHER
from ssaref.conformance.explain.simplifications import FEW, Specimen, frozen_at
from ssaref.conformance.explain.trials import Trials
from ssaref.conformance.explain.triggers import FEATURES, total_rates

_RUNS = (8, 32, 128, 512, 2048)
_LONGEST_EARLIER_PATH = 100_000


def is_needed(trials: Trials, feature: str) -> bool:
    """Whether the smallest case has a feature, and the fault goes with each way of removing it."""
    trigger = FEATURES[feature]
    controls = (trials.control(remove(trials.specimen)) for remove in trigger.removals)
    return bool(trigger.level(trials.best.case)) and all(
        outcome in ("passed", "convention", "unsupported") for outcome in controls
    )


def between_runs(trials: Trials) -> Pattern | None:
    """Test the first runs of many requests, and then their last runs, against one large request."""
    retester, (model, horizon) = trials.retester, trials.specimen

    def outcome(runs: int, length: int, picked: int | None = None) -> str:
        retester.picked_run = picked
        specimen = Specimen(model, length * horizon)
        attempt = trials.attempt(specimen, is_fresh=True, runs=runs, fewest_requests=1)
        retester.picked_run = None
        return "failed" if trials.fails(attempt) else attempt.outcome if attempt else "skipped"

    def thorough(picked: int) -> str:
        first = outcome(runs, length, picked)
        return outcome(3 * runs, length, picked) if first == "passed" else first

    # Each picked run costs a request, so find how few runs show the fault, perhaps on longer paths.
    most = retester.left / (5 * trials.request_seconds) if trials.is_statistical else 0
    sizes = product((n for n in _RUNS if n < most), (1, 8) if model.is_plain else (1,))
    runs, length = next((s for s in sizes if outcome(*s) == "failed" == outcome(*s)), (0, 0))
    if not runs or thorough(0) != "passed":
        return None
    later = thorough(RUNS_TOGETHER - 1)
    if later in ("failed", "broken"):
        words = f"The first run of each request is right, and run {RUNS_TOGETHER} is wrong"
        return Pattern(causes.KEPT_BETWEEN_RUNS, words)
    if later == "passed" and outcome(runs, length) == "failed":
        words = f"Runs from separate requests are right, but {runs:,} runs from one request are not"
        return Pattern(causes.RELATED_RUNS, words)
    return None


def is_right_before_last_row(trials: Trials) -> bool:
    """Whether samples are right if one more grid time is asked for, and its row is dropped."""
    retester, known = trials.retester, dict(trials.known)
    corrections = retester.corrections
    retester.corrections = [*corrections, Correction(spare_row=-1)]
    outcome = trials.control(trials.specimen, is_fresh=True)
    retester.corrections, trials.known = corrections, known
    return outcome == "passed"


def spoiling_cases(trials: Trials) -> Sequence[Attempt]:
    """If a case is right in a fresh process, the earlier cases after which it goes wrong."""
    retester, case = trials.retester, trials.source.case
    earlier = [
        each
        for each in takewhile(lambda each: each.case.id != case.id, retester.answered)
        if each.case.events < _LONGEST_EARLIER_PATH * getattr(each.case.task, "runs", 1)
    ]

    def outcome(after: Sequence[Attempt]) -> str:
        if retester.is_out_of_time:
            return "skipped"
        retester.restart(after)
        attempt = retester.attempt(case)
        return "failed" if trials.fails(attempt) else attempt.outcome

    if outcome([]) != "passed" or outcome(earlier) != "failed":
        return []
    count = bisect_left(range(len(earlier)), True, key=lambda n: outcome(earlier[:n]) == "failed")
    for found in (earlier[count - 1 : count], earlier[:count]):
        # A case that fails only now and then could get this far by chance, but hardly further.
        if all(outcome([]) == "passed" and outcome(found) == "failed" for _ in range(3)):
            return found
    return []


def orders_that_pass(trials: Trials) -> Iterator[str]:
    """Which of the channels and the species hide the fault if they are listed in reverse."""
    model, horizon = trials.specimen
    if (
        max(len(model.channels), len(model.species)) <= FEW
        and model.is_plain
        and not trials.is_faint
    ):
        reversals = {
            "channels": replace(model, channels=model.channels[::-1]),
            "species": with_species(model, range(len(model.species))[::-1]),
        }
        for noun, other in reversals.items():
            if other != model and trials.control(Specimen(other, horizon)) == "passed":
                yield noun


def is_right_when_frozen(trials: Trials) -> bool:
    """Whether the fault goes if every rate stays as it is at the start."""
    model, horizon = trials.specimen
    return trials.control(Specimen(frozen_at(model, model.initial), horizon)) == "passed"


def kind_of_change(trials: Trials) -> Pattern | None:
    """Which ways of changing a rate go wrong on small models that each have only one of them."""

    def outcome(count: int, *changes: ChannelText) -> str:
        model = text_model("the model", {"X": count, "Y": 1}, [*changes, ("X -> X + Y", 1)])
        found = trials.control(Specimen(model, Fraction(1)), points=5)
        return "failed" if found == "broken" else found

    outcomes = {"rise": outcome(5, ("-> X", 20)), "fall": outcome(40, ("X ->", 1))}
    by_outcome = {found: verb for verb, found in outcomes.items()}
    if by_outcome.keys() == {"passed", "failed"}:
        right, wrong = by_outcome["passed"], by_outcome["failed"]
        words = f"Counts that only {right} give right rates, and counts that only {wrong} do not"
        return Pattern(causes.ONE_DIRECTION, words)
    is_large = by_outcome.keys() == {"passed"} and len(trials.specimen.model.channels) > 2
    if is_large and outcome(1, ("X ->", 3)) == outcome(0, ("-> X", 3)) == "passed":
        words = "On two channels it is right, with rates that rise, fall, reach 0 or start from 0"
        return Pattern(causes.JOINT_UPDATES, words)
    return None


def is_right_at_time_zero(trials: Trials) -> bool:
    """Whether far faster events do no harm if they come first, when the clock can resolve them."""
    rates = total_rates(*trials.specimen)
    slow, fast = min(rates), min(1000 * max(rates), 1e300)
    channels = [("A -> B", fast), ("B ->", 3 * fast), ("-> X", slow)]
    model = text_model("the model", {"A": 1, "B": 0, "X": 1}, channels)
    return trials.control(Specimen(model, Fraction(4 / slow)), points=5) == "passed"


def needs_of_arrivals(trials: Trials) -> list[str]:
    """Where plain arrivals go wrong, what they need in order to do so, if a decay is right."""

    def control(reaction: str) -> str:
        model = text_model("the model", {"X": 1000, "Y": 1}, [(reaction, 0.001)])
        return trials.control(trials.specimen._replace(model=model))

    if control("X -> Y") != "passed":
        return []
    return ["steady" if control("X -> X + Y") in ("failed", "broken") else "no reactant"]
