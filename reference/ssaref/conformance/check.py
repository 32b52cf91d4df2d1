"""`ssaref.check`: the whole suite on one simulator."""

import shlex
from collections.abc import Callable
from contextlib import ExitStack
from fnmatch import fnmatchcase
from typing import Any, Literal, Self

from ssaref.arguments import positive_number
from ssaref.conformance import verdict
from ssaref.conformance.cases.case import Case
from ssaref.conformance.cases.own_model import choose_horizons, own_trials
from ssaref.conformance.cases.replay import replay_cases, replay_sensitivity
from ssaref.conformance.cases.suite import Suite
from ssaref.conformance.explain.grouping import Group, group
from ssaref.conformance.explain.scripts import confirming_script
from ssaref.conformance.explain.untested import untested
from ssaref.conformance.invocation import Options, Subject, launcher, repeating
from ssaref.conformance.results import CaseResult, Finding, Report, Sensitivity, Simulator
from ssaref.conformance.session import Attempt, Session, case_result
from ssaref.conformance.transport.client import Client
from ssaref.conformance.transport.failures import BrokenError, HangError
from ssaref.core.errors import InputError
from ssaref.formats.models.loading import as_model
from ssaref.protocol.export import model_message
from ssaref.protocol.messages import HelloReply, SamplesRequest, SimulationRequest


def check(simulator: Subject, **options: Any) -> Report:
    """Run the conformance suite on a simulator.

    `simulator` is a built-in adapter's name, a command as a list, or a Python function. The options
    are model, horizon, seed, alpha, effort, strict, timeout and cases, as on the command line.
    """
    with Check(simulator, Options(**options)) as checking:
        checking.run_all()
        return checking.report()


class Check:
    """A check in progress. Use it in a `with` block, which stops the simulator."""

    def __init__(self, subject: Subject, options: Options) -> None:
        self.options = options
        self.model = None if options.model is None else as_model(options.model)
        horizon = None if options.horizon is None else positive_number("horizon", options.horizon)
        if self.model:
            model_message(self.model)  # Refuses what the protocol cannot carry.
        self.horizons = choose_horizons(self.model, horizon) if self.model else {}
        self.cleanup = ExitStack()
        launch, self.subject = launcher(subject, self.cleanup)
        self.client = Client(launch, options.timeout and float(options.timeout))
        self.problems: list[str] = []
        self.hello = HelloReply(modes=[], name=shlex.join(self.subject).removeprefix("-- "))
        self.suite = Suite(self.hello, options.alpha)
        self.cases: list[Case] = []
        self.session = Session(self.client, [], options.seed)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        with self.cleanup:
            self.client.stop(politely=error_type is None)

    def start(self) -> None:
        """Greet the simulator, and choose the cases for what it offers."""
        options = self.options
        try:
            self.hello = self.client.hello()
        except BrokenError as error:
            self.problems.append(f"the simulator did not answer hello: {error}")
            return
        self.suite, own = Suite(self.hello, options.alpha), None
        if model := self.model:
            own = model, max(self.horizons.values())
            modes, effort = self.suite.pools, options.effort
            self.suite.add_own({m: own_trials(model, self.horizons, m, effort) for m in modes})
        else:
            self.suite.add_probes(options.effort)
        everything = [*replay_cases(self.hello, options.effort, own), *self.suite.cases]
        if not everything:
            self.problems.append("the simulator offers none of samples, events and replay")
        for pattern in options.patterns:
            if everything and not any(_matches(case, pattern) for case in everything):
                raise InputError(f"no case for this simulator matches {pattern!r}")
        patterns = options.patterns or ["*"]
        self.cases = [case for case in everything if any(_matches(case, p) for p in patterns)]
        self.session = Session(self.client, everything, options.seed)

    def run_all(self, advance: Callable[[float, str], None] = lambda share, words: None) -> None:
        self.start()
        weights = [case.events + 20_000 for case in self.cases]
        for index, case in enumerate(self.cases):
            advance(sum(weights[:index]) / sum(weights), case.id)
            self.session.run(case)
            if reason := self.session.reason_to_end():
                self.problems.append(reason)
                break
        self.session.confirm_troubles()

    def report(self, status: Literal["complete", "interrupted"] = "complete") -> Report:
        options, attempts = self.options, self.session.attempts
        problems = [_problem(attempt) for attempt in attempts if attempt.outcome == "broken"]
        problems += self.problems + ["the run was interrupted"] * (status == "interrupted")
        results = [attempt.result() for attempt in attempts]
        results += [case_result(case, "skipped", "", []) for case in self.cases[len(attempts) :]]
        findings = self.findings(attempts, with_scripts=status == "complete")
        decision, problems = verdict.decide(findings, results, problems, options.strict)
        return Report(
            verdict=decision,
            status=status,
            findings=findings,
            simulator=Simulator(self.hello.name, self.hello.version, self.hello.modes),
            versions=verdict.versions(),
            seed=options.seed,
            alpha=options.alpha,
            effort=options.effort,
            strict=options.strict,
            command=repeating(self.subject, options, options.patterns),
            cases=results,
            rules_out=self._rules_out(results) if decision == "conforms" else [],
            not_tested=untested(self.hello, results, self.model, options.patterns),
            problems=problems,
        )

    def _rules_out(self, results: list[CaseResult]) -> list[Sensitivity]:
        by_replay = replay_sensitivity(results, self.model)
        return ([by_replay] if by_replay else []) + self.suite.rules_out()

    def findings(self, attempts: list[Attempt], with_scripts: bool = True) -> list[Finding]:
        by_case = {attempt.case.id: attempt for attempt in attempts}
        groups = group([(a.case, symptom) for a in attempts for symptom in a.symptoms])
        return [self._finding(entry, by_case[entry.case.id], with_scripts) for entry in groups]

    def _finding(self, entry: Group, attempt: Attempt, with_script: bool) -> Finding:
        case, request = entry.case, entry.symptom.request or (attempt.last and attempt.last[0])
        patterns = [case.selector or case.id, *filter(None, [attempt.control])]
        command = repeating(self.subject, self.options, patterns)
        found = verdict.finding(entry.symptom, case.id, case.model, _setting(request), command)
        found.other_cases = entry.others
        if request and with_script and self.hello.scripts:
            found.script = confirming_script(self.client, request, entry.symptom)
        return found


def _matches(case: Case, pattern: str) -> bool:
    """A pattern may give a whole id, or just the mode or the name."""
    return any(fnmatchcase(text, pattern) for text in (case.id, *case.id.split("/", 1)))


def _problem(attempt: Attempt) -> str:
    advice = "; if it is only slow, raise --timeout" * isinstance(attempt.trouble, HangError)
    return f"{attempt.case.id}: {attempt.trouble}{advice}"


def _setting(request: SimulationRequest | None) -> str:
    if request is None:
        return "every case of this mode"
    runs, budget = getattr(request, "runs", 1), getattr(request, "budget", None)
    horizon = request.times[-1] if isinstance(request, SamplesRequest) else request.horizon
    parts = [f"{runs:,} run{'s' * (runs > 1)} to T = {horizon:.15g}"]
    parts += [f"{len(request.times):,} grid times"] if isinstance(request, SamplesRequest) else []
    parts += [] if budget is None else [f"budget {budget}"]
    parts += [f"simulator's seed {request.seed}"] if hasattr(request, "seed") else []
    return ", ".join(parts)
