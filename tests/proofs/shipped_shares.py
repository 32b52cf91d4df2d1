"""Print proofs/alarms/ShippedShares.v: the split of α, traced from the shipped code."""

import inspect
from functools import reduce
from operator import add
from types import SimpleNamespace

from ssaref.conformance.cases.experiments import Experiment
from ssaref.conformance.judges import alpha
from ssaref.conformance.judges.statistics.evidence import Signal
from tests.proofs.tracing import (
    NUMPY,
    Term,
    branching,
    coq_file,
    definition,
    formula,
    symbolic,
    text,
)

COUNT = Term("count")


def given(module):
    """In Coq a share is the pair of its α and its parts."""
    return module.Share(Term("(fst share)"), Term("(snd share)"))


def share_definition(function, head, share):
    pair = formula("({}, {})")(share.alpha, share.parts)
    return definition(f"alpha.{function}", f"{head} (share : R * R)", pair)


def cases(source):
    """One symbolic case stands for all those of its kind."""
    pool = SimpleNamespace(task=None)
    experiment = SimpleNamespace(
        task=object.__new__(Experiment),
        substitutes=Term("(INR (substitutes i))"),
        is_restatable=Term("(indicator (is_restatable i))"),
    )

    def share_of(case, kind):
        def total(terms):
            return Term(text(reduce(add, terms)), kind).sum()

        truth = formula("(indicator (0 < {}))")
        module = symbolic(alpha, source, sum=total, max=NUMPY.maximum, bool=truth)
        return module.case_share(given(module), [pool, experiment], case)

    head = "pool_share {Case} (pools : list Case)"
    yield share_definition("case_share", head, share_of(pool, "pools"))
    head = "experiment_share {Case} (experiments : list Case) (substitutes : Case -> nat)"
    head += " (is_restatable : Case -> Prop)"
    yield share_definition("case_share", head, share_of(experiment, "experiments"))


def other_shares(source):
    module = symbolic(alpha, source, len=lambda each: COUNT if each is COUNT else len(each))
    share = given(module)
    yield definition("alpha.Share.level", "level (share : R * R)", share.level)
    part = module.substitute_share(share, SimpleNamespace(substitutes=COUNT))
    yield share_definition("substitute_share", "substitute_share (count : R)", part)
    yield definition("len(RESTRICTIONS)", "restated_forms : nat", len(module.RESTRICTIONS))
    yield share_definition("restated_share", "restated_share", module.restated_share(share))
    part = module.table_share(share, COUNT)
    yield share_definition("table_share", "table_share (count : R)", part)
    planned, extra = module.open_ended_shares(share, Term("number"))
    yield share_definition("open_ended_shares", "planned_share", planned)
    yield share_definition("open_ended_shares", "extra_share (number : R)", extra)


def signals(source):
    """One symbolic signal stands for each of `count`."""
    module = symbolic(alpha, source, len=lambda _: COUNT, FAMILIES={"judge": Term("families")})
    signal = Signal(Term("evidence"), Term("tests"), None)
    corrected, [merged] = module._corrected(signal), module.best_of([signal])
    yield definition("alpha._corrected", "corrected (evidence tests : R)", corrected)
    yield definition("alpha.best_of", "merged_tests (tests count : R)", merged.tests)
    share = given(module)
    _, [fits, rejected] = branching(
        lambda: module.significant([signal], "judge", share), True, False
    )
    yield definition("alpha.significant, its assertion", "fits (count families : R)", fits)
    head = "is_significant (evidence tests families : R) (share : R * R)"
    yield definition("alpha.significant", head, rejected)


def generate(source=inspect.getsource):
    parts = (cases, other_shares, signals)
    return coq_file("shipped_shares", (each for part in parts for each in part(source)))


if __name__ == "__main__":
    print(generate(), end="")
