"""The result of a check or an audit. This is also the stored format, so fields are only added."""

import platform
from importlib import import_module
from importlib.metadata import version
from typing import Literal

from msgspec import Struct, structs

from ssaref import __version__

REPORT_FORMAT = 1

Severity = Literal["fault", "convention"]
ChartKind = Literal["bars", "steps", "lines"]
Verdict = Literal["conforms", "fails", "inconclusive"]
# "broken": the simulator crashed, hung or broke the protocol. "skipped": the case was not run.
Outcome = Literal["passed", "failed", "convention", "unsupported", "broken", "skipped"]
EXIT_STATUS: dict[Verdict, int] = {"conforms": 0, "fails": 1, "inconclusive": 3}


class Series(Struct):
    """Points to plot. The numbers are finite."""

    x: list[float]
    y: list[float]


class Chart(Struct):
    """Expected and observed values: as bars (a histogram), steps (a path) or lines (a curve)."""

    kind: ChartKind
    x_label: str
    y_label: str
    expected: Series
    observed: Series


class Boundary(Struct):
    """Where a fault begins: the last value of a quantity that passed, and the first that failed."""

    quantity: str  # rate, count, amount, order, species, channels, events or horizon
    passes: float
    fails: float


class RightRange(Struct):
    """The least and the greatest value of a quantity at which a simulator passed."""

    quantity: str
    least: float
    greatest: float


class Finding(Struct, kw_only=True):
    """One cause of failure, shown on the smallest case that has it."""

    severity: Severity
    clause: str
    summary: str
    expected: str
    observed: str
    likely_cause: str
    case: str
    model: str  # as a TOML file
    setting: str = ""  # what was asked, such as "2000 runs to T = 10"
    p_value: float | None = None  # a bound, corrected for the whole run; None if it is certain
    command: str = ""  # repeats the case
    script: str = ""  # a program that shows it with the simulator alone
    chart: Chart | None = None
    other_cases: list[str] = []  # that failed, probably for the same cause
    details: list[str] = []  # what was measured on the smallest model, and what the fault needs
    boundary: Boundary | None = None
    request: str = ""  # the JSON that was sent for the smallest model, if it is under 1 MB
    reply: str = ""  # the same for the answer
    is_diagnosed: bool = False  # whether its cause was found, and not guessed from the case's aim
    is_behind_others: bool = False  # whether it was seen with the earlier faults undone
    is_known: bool = False  # whether the baseline has it
    worse: str = ""  # why it counts as new, though the baseline has one like it

    @property
    def title(self) -> str:
        return self.summary.partition(": ")[0]

    @property
    def cases(self) -> list[str]:
        return [self.case, *self.other_cases]


class CaseResult(Struct, kw_only=True):
    """How one case went."""

    id: str
    mode: str
    title: str
    clauses: list[str]
    outcome: Outcome
    detail: str = ""  # why it is unsupported, broken or skipped
    events: int = 0  # about how many it asked for
    planned_events: int | None = None  # given if a limit of time cut the case down from so many
    warnings: list[str] = []
    restated: str = ""  # the limits within which it was asked again, after it was declined
    seconds: float | None = None  # spent waiting for the simulator
    p_value: float | None = None  # of a failed case, as in a finding, but 0 if it is certain

    def __eq__(self, other: object) -> bool:
        """The time is left out, so that the same seed gives an equal report."""
        return isinstance(other, CaseResult) and self._untimed() == other._untimed()

    def __ne__(self, other: object) -> bool:
        return not self == other

    def _untimed(self) -> tuple[object, ...]:
        return structs.astuple(structs.replace(self, seconds=None))


class Sensitivity(Struct):
    """The relative errors in a rate that a pass in one mode rules out, at the run's α."""

    mode: str
    clock: float | None
    channel: float | None  # holds for every channel but those in `uncovered`
    uncovered: list[str] = []


class Simulator(Struct):
    """What was tested."""

    name: str
    version: str = ""
    modes: list[str] = []
    options: list[str] = []  # as in the hello reply


class Report(Struct, kw_only=True):
    """The verdict, with all that is needed to act on it or repeat it."""

    format: int = REPORT_FORMAT
    verdict: Verdict
    status: Literal["complete", "interrupted"] = "complete"
    findings: list[Finding]
    simulator: Simulator
    versions: dict[str, str]  # of ssaref, Python and the libraries that the verdict depends on
    seed: int
    alpha: float
    effort: str = ""
    strict: bool = False
    command: str = ""
    cases: list[CaseResult] = []
    rules_out: list[Sensitivity] = []
    found_right: list[RightRange] = []
    not_tested: list[str] = []
    problems: list[str] = []  # what prevents a pass, apart from the findings
    baseline: str = ""  # the name of the earlier result that it was compared with
    gone: list[Finding] = []  # the baseline's findings whose cases now pass
    unsettled: list[Finding] = []  # those not seen again, whose cases did not all run and pass
    new_problems: list[str] = []  # the problems that the baseline does not have

    @property
    def exit_status(self) -> int:
        """That of the verdict, except that with a baseline only what is new counts."""
        if self.baseline and not all(finding.is_known for finding in self.findings):
            return EXIT_STATUS["fails"]
        if self.baseline and self.verdict == "fails":
            return EXIT_STATUS["inconclusive" if self.new_problems else "conforms"]
        return EXIT_STATUS[self.verdict]

    # The report layer is built on this module, so it is loaded only once a report is shown.
    def __repr__(self) -> str:
        return str(import_module("ssaref.report.verdict_text").verdict_text(self))

    def _repr_html_(self) -> str:
        return str(import_module("ssaref.report.pages").framed_page(self))


def current_versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "scipy", "mpmath")}
    return {"ssaref": __version__, "python": platform.python_version(), **libraries}
