"""Comparing a result with an earlier one: which findings are known, which new and which gone.

A finding's wording and its cases both vary with the seed, so neither is enough to identify it.
The comparison also weighs how strongly each case fails now against how it did before.
"""

import os
import re
from collections.abc import Sequence
from math import inf, log10

from msgspec import structs

from ssaref.conformance.cases.planning import generated_number
from ssaref.conformance.results import CaseResult, Finding, Report
from ssaref.conformance.stored import load_report
from ssaref.core.errors import InputError
from ssaref.formats.files import FilePath
from ssaref.formats.wording import abridged

# The strength of a failure is −log₁₀ of its p-value. With another seed, one fault is taken to give
# at most this many times its earlier strength, plus a margin.
_GROWTH, _MARGIN = 3, 50
_BORDERLINE = 15  # A case that fails this much more strongly than α needs might well have passed.
_SPORADIC_CASES = 4  # A rare accident may strike this many further cases under another seed.
_BOUNDARY_FACTOR = 100
_VECTOR = re.compile(r"replay/v\d")  # A test vector has the same draws under every seed.
_CLEAN = ("passed", "convention")


def as_baseline(source: FilePath | Report) -> "Baseline":
    if isinstance(source, Report):
        return Baseline(source, "an earlier result")
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"a baseline is a file's path or a report, not {type(source).__name__}")
    report, name = load_report(source), os.fspath(source)
    if not report.effort:
        raise InputError(f"{name}: is the result of an audit; a baseline comes from `check --json`")
    return Baseline(report, name)


class Baseline:
    """An earlier result, with the name by which a report refers to it."""

    def __init__(self, report: Report, name: str) -> None:
        self.report, self.name = report, name
        self.cases = {case.id: case for case in report.cases}
        # A result without p-values is from a release that worded and grouped findings otherwise.
        self.is_dated = any(c.outcome == "failed" and c.p_value is None for c in report.cases)

    def compare(self, report: Report) -> Report:
        """The report, with each finding marked as known or not, and with those that are gone."""
        run = Comparison(self, report.cases, report.seed)
        findings, missing = run.marked(report.findings)
        return structs.replace(
            report,
            baseline=self.name,
            findings=findings,
            gone=[old for old in missing if run.is_gone(old)],
            unsettled=[old for old in missing if not run.is_gone(old)],
            new_problems=run.new_problems(report.problems),
        )


class Comparison:
    """The cases of one run, beside those of a baseline."""

    def __init__(self, baseline: Baseline, cases: Sequence[CaseResult], seed: int) -> None:
        self.baseline, self.earlier = baseline, baseline.report
        self.now = {case.id: case for case in cases}
        self.is_same_seed = seed == self.earlier.seed and not baseline.is_dated
        self.before = {
            name: old
            for name, old in baseline.cases.items()
            if name in self.now
            and self._is_same_model(name)
            and old.restated == self.now[name].restated
            and {old.outcome, self.now[name].outcome} <= {*_CLEAN, "failed"}
        }

    def suspects(self) -> set[str]:
        """The cases whose failure must not be put down to a known fault without a diagnosis."""
        struck = list(filter(self._is_struck, self.before))
        if len(struck) <= self._chance_strikes():
            struck = [name for name in struck if not self._may_be_chance(name)]
        return {*struck, *filter(self._is_stronger, self.before)}

    def marked(self, findings: Sequence[Finding]) -> tuple[list[Finding], list[Finding]]:
        """The findings, marked, and the baseline's findings that none of them corresponds to."""
        namesakes = [self._namesakes(finding) for finding in findings]
        claimed = [old for olds in namesakes for old in olds]
        matches = [
            olds or self._reworded(finding, claimed)
            for finding, olds in zip(findings, namesakes, strict=True)
        ]
        pairs = list(zip(findings, matches, strict=True))
        # A case that shows a new fault says nothing about a known one that it also shows.
        spoilt = {n for f, olds in pairs if not olds and f.severity == "fault" for n in f.cases}
        marked = []
        for finding, olds in pairs:
            worse = self._how_worse(finding, olds, spoilt) if olds else ""
            marked.append(structs.replace(finding, is_known=bool(olds) and not worse, worse=worse))
        return marked, [old for old in self.earlier.findings if not any(old in m for m in matches)]

    def is_gone(self, old: Finding) -> bool:
        """Whether all its cases that can be repeated have passed, at much the same size or more."""
        names = list(filter(self._is_same_model, old.cases))
        clean = _CLEAN if old.severity == "fault" else ("passed",)
        return bool(names) and all(
            name in self.before and self.now[name].outcome in clean and self._scale(name) > 0.7
            for name in names
        )

    def new_problems(self, problems: Sequence[str]) -> list[str]:
        """A problem either starts with the id of a broken case, or concerns the whole run."""
        cases = self.baseline.cases
        has_ended_early = any(
            each.partition(": ")[0] not in cases for each in self.earlier.problems
        )
        unanswered = {name for name, case in cases.items() if _is_unanswered(case)}

        def is_known(name: str) -> bool:
            if name not in self.now:
                return has_ended_early
            return name in unanswered if self._is_same_model(name) else bool(unanswered)

        return [problem for problem in problems if not is_known(problem.partition(": ")[0])]

    def _namesakes(self, finding: Finding) -> list[Finding]:
        """One title may cover several causes. Only a diagnosis gives a clause that can tell."""
        return [
            old
            for old in self._of_its_kind(finding)
            if old.title == finding.title
            and (
                old.clause == finding.clause
                or not (old.is_diagnosed and finding.is_diagnosed)
                or self._shared(old, finding)
            )
        ]

    def _reworded(self, finding: Finding, claimed: list[Finding]) -> list[Finding]:
        """The earlier findings that this one may be, under another title."""
        olds = self._of_its_kind(finding)
        if finding.severity == "convention" and not self.baseline.is_dated:
            return []
        overlapping = [old for old in olds if self._shared(old, finding)]
        if overlapping and self.baseline.is_dated:
            return overlapping
        if finding.is_diagnosed and not generated_number(finding.case):
            # Its other cases were only put down to it, and may fail for the old fault's sake.
            overlapping = [
                old
                for old in overlapping
                if finding.case in old.cases or old.clause == finding.clause
            ]
        if overlapping:
            if finding.is_behind_others and finding.is_diagnosed:
                # It is still there with the other faults undone, so it is none of those.
                overlapping = [old for old in overlapping if old not in claimed]
            # Where a case now fails far less than it did, one fault has taken another's place.
            return [
                old
                for old in overlapping
                if old in claimed or not any(map(self._is_weaker, self._shared(old, finding)))
            ]
        limit = _BORDERLINE - log10(self.earlier.alpha)
        is_borderline = all(_strength(self.now[name]) < limit for name in finding.cases)
        is_untried = not any(name in self.before for name in finding.cases)
        if is_borderline and not finding.is_diagnosed:
            return [old for old in olds if _modes(old) & _modes(finding)]
        return [
            old
            for old in olds
            if (is_borderline or is_untried)
            and old.clause == finding.clause
            and (_quantity(old) == _quantity(finding) or not old.is_diagnosed)
        ]

    def _how_worse(self, finding: Finding, olds: list[Finding], spoilt: set[str]) -> str:
        """Why a finding is more than the earlier ones that it resembles, or else nothing."""
        if finding.severity != "fault":
            return ""
        names = [name for name in finding.cases if name in self.before and name not in spoilt]
        if stronger := list(filter(self._is_stronger, names)):
            return f"far stronger evidence on {abridged(stronger, 4)}"
        struck = list(filter(self._is_struck, names))
        if len(struck) > self._chance_strikes() or any(map(_VECTOR.match, struck)):
            return f"certain failure on {abridged(struck, 4)}"
        if all(_begins_sooner(finding, old) for old in olds):
            return f"its boundary has moved by a factor of over {_BOUNDARY_FACTOR}"
        return ""

    def _spared(self) -> int:
        """How many cases were certainly wrong, and now pass."""
        return sum(
            old.p_value == 0 and self.now[name].outcome in _CLEAN
            for name, old in self.before.items()
        )

    def _chance_strikes(self) -> int:
        """A fault that strikes at random spares about as many cases as it newly strikes."""
        return 2 * self._spared() + _SPORADIC_CASES * (not self.is_same_seed)

    def _may_be_chance(self, name: str) -> bool:
        """A walk's draws vary with the seed. Other cases need a sign that some fault is erratic."""
        if _is_unanswered(self.now[name]) or _VECTOR.match(name):
            return False
        return self.now[name].mode == "replay" or self._spared() > 0

    def _of_its_kind(self, finding: Finding) -> list[Finding]:
        kind = _kind(finding, self.now)
        return [old for old in self.earlier.findings if _kind(old, self.baseline.cases) == kind]

    def _shared(self, old: Finding, finding: Finding) -> list[str]:
        return list(filter(self._is_same_model, {*old.cases} & {*finding.cases}))

    def _is_same_model(self, name: str) -> bool:
        return self.is_same_seed or not generated_number(name)

    def _scale(self, name: str) -> float:
        """How many times larger a case is than it was. Evidence grows in proportion."""
        return _size(name, self.now) / _size(name, self.baseline.cases)

    def _is_stronger(self, name: str) -> bool:
        now, before = self.now[name], self.before[name]
        # A pass says only that the evidence fell short of α.
        most = max(_strength(before), -log10(self.earlier.alpha)) * max(1, self._scale(name))
        return _GROWTH * most + _MARGIN < _strength(now) < inf

    def _is_weaker(self, name: str) -> bool:
        if name not in self.before:
            return False
        most = _strength(self.now[name]) / min(1, self._scale(name))
        return _GROWTH * most + _MARGIN < _strength(self.before[name]) < inf

    def _is_struck(self, name: str) -> bool:
        """Whether a case that passed is now certainly wrong, or one that was answered is not."""
        now, before = self.now[name], self.before[name]
        if now.outcome != "failed" or self._scale(name) > 1.5:
            return False
        is_newly_unanswered = _is_unanswered(now) and not _is_unanswered(before)
        return is_newly_unanswered or (now.p_value == 0 and before.outcome in _CLEAN)


def _strength(case: CaseResult) -> float:
    """Infinite for a failure that is certain, or whose p-value was not recorded."""
    if case.outcome != "failed":
        return 0
    return -log10(case.p_value) if case.p_value and case.p_value > 0 else inf


def _size(name: str, cases: dict[str, CaseResult]) -> int:
    """A pooled case is as large as the answered cases of its mode together."""
    if not name.endswith("/pooled"):
        return max(1, cases[name].events)
    members = (case for case in cases.values() if case.mode == cases[name].mode)
    return max(1, sum(case.events for case in members if case.outcome in (*_CLEAN, "failed")))


def _is_unanswered(case: CaseResult) -> bool:
    return case.outcome in ("failed", "broken") and bool(case.detail)


def _kind(finding: Finding, cases: dict[str, CaseResult]) -> tuple[str, bool]:
    """A crash or a hang is never taken for a wrong answer, nor a fault for a convention."""
    return finding.severity, finding.case in cases and _is_unanswered(cases[finding.case])


def _modes(finding: Finding) -> set[str]:
    return {name.partition("/")[0] for name in finding.cases}


def _quantity(finding: Finding) -> str:
    return finding.boundary.quantity if finding.boundary else ""


def _begins_sooner(finding: Finding, old: Finding) -> bool:
    """Whether it now fails far inside the range in which it used to pass."""
    now, before = finding.boundary, old.boundary
    if not (now and before and now.quantity == before.quantity):
        return False
    if (now.fails > now.passes) != (before.fails > before.passes):
        return True
    if before.fails > before.passes:
        return now.fails * _BOUNDARY_FACTOR < before.passes
    return now.fails > before.passes * _BOUNDARY_FACTOR
