"""Print proofs/alarms/ShippedEvidence.v: each kind of evidence, traced from the shipped code."""

import ast
import inspect
from math import inf
from types import SimpleNamespace

from ssaref.conformance.judges.statistics import evidence, histograms, standings
from tests.proofs.tracing import (
    NUMPY,
    Term,
    array,
    branching,
    coq_file,
    definition,
    formula,
    length,
    symbolic,
    text,
)

# A formula is traced at one θ, which the mixture then binds.
AT_ONE_THETA = {"THETAS": Term("theta"), "mixture": formula("(mixture (fun theta => {}))")}


def mixture(source):
    module = symbolic(evidence, source)
    yield definition("evidence.THETAS", "thetas", Term(f"[{'; '.join(map(text, module.THETAS))}]"))
    traced = module.mixture(array("exponent", "thetas"))
    yield definition("evidence.mixture", "mixture (exponent : R -> R)", traced)


def counts(source):
    module = symbolic(evidence, source, **AT_ONE_THETA, max=NUMPY.maximum)
    names = ["observed", "expected", "trials", "expected_slack", "observed_slack"]
    symbols, head = {name: Term(name) for name in names}, f"({' '.join(names)} : R)"
    traced = module.count_evidence(**symbols)
    yield definition("evidence.count_evidence", f"trial_evidence {head}", traced)
    traced, head = module.count_evidence(**symbols | {"trials": inf}), head.replace("trials", "")
    yield definition("The same, if trials is infinite", f"event_evidence {head}", traced)


def ratios(source):
    arrays = [array(name, "cells") for name in ("counts", "alternative", "bounds")]
    traced = symbolic(evidence, source).ratio_evidence(*arrays)
    head = "ratio_evidence {Cell} (cells : list Cell) (counts alternative bounds : Cell -> R)"
    yield definition("evidence.ratio_evidence", head, traced)


def scores(source):
    """The mean may be any number that does not depend on the counts."""

    def centre(values, probabilities):
        assert "counts" not in values.text + probabilities.text
        return Term("centre"), Term("deviation")

    module = symbolic(histograms, source, **AT_ONE_THETA, len=length, _mean_and_deviation=centre)
    arrays = [array(name, "cells") for name in ("scores", "probabilities", "counts")]
    skipped, _ = branching(lambda: module.score_evidence(*arrays, Term("error")), True)
    traced, _ = branching(lambda: module.score_evidence(*arrays, Term("error")), False)
    assert skipped == -inf
    head = "score_evidence {Cell} (cells : list Cell) (scores probabilities counts : Cell -> R)"
    yield definition("histograms.score_evidence", f"{head} (centre error : R)", traced)


def rivals(source):
    """Which sum is tested does not matter, since α is split among them all."""
    numpy = SimpleNamespace(**vars(NUMPY), argmax=lambda _: 0)
    module = symbolic(standings, source, **AT_ONE_THETA, np=numpy)
    statements = map(ast.unparse, ast.parse(source(standings)).body)
    [cumulants] = (each for each in statements if each.startswith("_CUMULANTS ="))
    exec(cumulants, vars(module))  # It was computed from the numbers θ, and is wanted in symbols.
    sums = SimpleNamespace(scores=Term("scores"), variances=Term("variances"))
    (skipped, _), _ = branching(lambda: module.Standings._best_mean(sums), False)
    (traced, _), _ = branching(lambda: module.Standings._best_mean(sums), True)
    assert skipped == -inf
    yield definition("Standings._best_mean", "rival_evidence (scores variances : R)", traced)


def generate(source=inspect.getsource):
    parts = (mixture, counts, ratios, scores, rivals)
    return coq_file("shipped_evidence", (each for part in parts for each in part(source)))


if __name__ == "__main__":
    print(generate(), end="")
