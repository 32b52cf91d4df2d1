"""The ties between proofs/times/ and the exact engine's times."""

import random
from fractions import Fraction
from itertools import islice
from typing import NamedTuple

import pytest

from ssaref.core.direct import direct_method
from ssaref.core.draws import seeded, seeded_pairs
from ssaref.core.exact import enclosures, transcendentals
from ssaref.core.path import Status, collect
from tests.proofs import coq
from tests.proofs.cases import Network, random_network
from tests.proofs.mutants import generated_after_edit
from tests.proofs.shipped_enclosures import generate
from tests.proofs.test_differential import ENDINGS

pytestmark = pytest.mark.thorough

# An edit, the file of proofs that it breaks, and the lemma at which it does.
EDITS = [
    (enclosures, "low + (remainder > 0)", "low", "Enclosures", "ratio_enclosed"),
    (enclosures, "// denominator + 1", "// denominator", "Enclosures", "product_enclosed"),
    (enclosures, "- (-second[1] >> shift)", "+ (second[1] >> shift)", "Enclosures", "sum_enclosed"),
    (enclosures, "< numerator", "<= numerator", "Enclosures", "comparison_sound"),
    (transcendentals, "low, odd + 1", "low, odd - 1", "NegativeLog", "log_series_sound"),
]  # fmt: skip
PATHS, MOST_EVENTS = 70, 50
# A time's first enclosure has 34 digits, so these ties take one, two and three refinements.
TIE_DIGITS = [40, 80, 160] * 2


@pytest.mark.parametrize(("module", "old", "new", "file", "lemma"), EDITS)
def test_an_unsound_edit_breaks_a_proof(module, old, new, file, lemma, build_folder):
    text = generated_after_edit(generate, module, old, new)
    broken = coq.broken_proof(build_folder, "times/ShippedEnclosures.v", text, f"times/{file}.v")
    assert broken == lemma


def test_the_translation_computes_what_python_does(build_folder):
    rng, calls = random.Random(1), []

    def enclosure():
        low = rng.choice([0, rng.randint(-99, 99)])
        return low, low + rng.choice([0, 0, 1, 9]), rng.choice([0, rng.randint(-9, 9)])

    for _ in range(60):
        top = rng.randint(1, 2 ** rng.choice([2, 8, 53]))
        bottom = top + rng.randint(1, 2 ** rng.choice([2, 8, 53]))
        calls += [
            (enclosures.enclose_ratio, rng.choice([0, top, -top]), bottom, 12),
            (enclosures.scale, enclosure(), *rng.sample([top, bottom], 2)),
            (enclosures.add, enclosure(), enclosure()),
            (enclosures.compare, enclosure(), rng.choice([0, top, -top]), bottom),
            (enclosures.compare_two, enclosure(), enclosure()),
            (transcendentals.enclose_negative_log, top, bottom, 24),
        ]
    terms, expected = [], []
    for function, *arguments in calls:
        name, result = function.__name__, function(*arguments)
        if name.startswith("compare"):
            terms.append(coq.call(name, *arguments))
        elif function is transcendentals.enclose_negative_log:
            terms.append(coq.call(name, "99%nat", *arguments))
        else:
            terms.append(coq.option(coq.call(name, *arguments)))
        expected.append([] if result is None else [result])
    listed = [f"match {term} with Some x => [x] | None => [] end" for term in terms]
    assert coq.evaluate(listed, build_folder, "times.ShippedEnclosures") == expected


class SeededRun(NamedTuple):
    network: Network
    seed: int
    horizon: Fraction
    budget: int
    digits: int  # To which each time is printed.

    def path(self):
        model = self.network.model()
        steps = direct_method(model, seeded(self.seed), self.horizon, self.budget)
        return collect(model, self.horizon, steps)

    def claims(self):
        """The path's events, each with the bounds that its printed time implies, and its status."""
        path, events = self.path(), []
        for time, channel, state in path.events:
            printed = time.rounded(self.digits)
            half = Fraction(10) ** (printed.adjusted() - self.digits + 1) / 2
            events.append((Fraction(printed) - half, Fraction(printed) + half, channel, state))
        return events, path.status

    def confirmation(self, events, status):
        def rational(value):
            return coq.call("QArith_base.Qmake", value.numerator, value.denominator)

        highs, reactions, initial = self.network
        return coq.call(
            "confirms_path",
            self.digits * 10 // 3 + 30,
            coq.call("network", list(map(coq.option, highs)), reactions),
            rational(self.horizon),
            coq.option(f"{self.budget}%nat"),
            initial,
            list(islice(seeded_pairs(self.seed), len(events) + 1)),
            [
                coq.call("Claim", rational(low), rational(high), f"{channel - 1}%nat", list(state))
                for low, high, channel, state in events
            ],
            ENDINGS[status],
        )


@pytest.fixture(scope="module")
def runs():
    rng, found = random.Random(1), []
    while len(found) < PATHS:
        network, horizon = random_network(rng, well_posed=True), Fraction(rng.randint(1, 40), 7)
        run = SeededRun(network, len(found), horizon, MOST_EVENTS, rng.choice([17, 17, 17, 40]))
        found += [run] * (len(run.path().events) >= 4)
    return found


@pytest.fixture(scope="module")
def ties(runs):
    """Pairs of runs, with the horizon just before and just after the fourth event."""
    pairs = []
    for run, digits in zip(runs, TIE_DIGITS, strict=False):
        before, after = run._replace(digits=digits).claims()[0][3][:2]
        pairs.append([run._replace(horizon=each, digits=digits) for each in (before, after)])
    return pairs


def guessed_claims(run):
    """From an engine that takes the low end of a time's first enclosure for the time."""
    compare = enclosures.compare
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(enclosures, "compare", lambda x, *ratio: compare((x[0], x[0], x[2]), *ratio))
        return run.claims()


def false_claims(run):
    ((low, high, channel, state), *later), status = run.claims()
    yield [(high, 2 * high - low, channel, state), *later], status  # The last digit is off by 1.
    yield [(2 * low - high, low, channel, state), *later], status
    yield [(low, high, channel + 1, state), *later], status
    yield [(low, high, channel, (state[0] + 1, *state[1:])), *later], status
    for other in set(Status) - {status}:
        yield [(low, high, channel, state), *later], other


@pytest.fixture(scope="module")
def answers(runs, ties, build_folder):
    groups = {
        "paths": [run.confirmation(*run.claims()) for run in runs],
        "ties": [run.confirmation(*run.claims()) for pair in ties for run in pair],
        "guessed": [before.confirmation(*guessed_claims(before)) for before, _ in ties[:3]],
        "false": [runs[0].confirmation(*claims) for claims in false_claims(runs[0])],
    }
    terms = [f"[{'; '.join(group)}]" for group in groups.values()]
    modules = "Procedure Execution times.seeded.Confirmation"
    return dict(zip(groups, coq.evaluate(terms, build_folder, modules), strict=True))


def test_coq_confirms_whole_seeded_paths(runs, answers):
    """[EXACT-1] [EXACT-2] [RAND-2]"""
    paths = [run.path() for run in runs]
    assert {path.status for path in paths} == set(Status)
    assert sum(len(path.events) for path in paths) >= 1000
    assert answers["paths"] == ["true"] * PATHS


def test_coq_confirms_both_sides_of_a_near_tie(ties, answers):
    """[EXACT-1] [STOP-2]"""
    assert {tuple(len(run.path().events) for run in pair) for pair in ties} == {(3, 4)}
    assert answers["ties"] == ["true"] * 2 * len(TIE_DIGITS)


def test_coq_refuses_a_guess_at_a_tie_and_any_false_claim(answers):
    assert answers["guessed"] == ["false"] * 3
    assert answers["false"] == ["false"] * 6
