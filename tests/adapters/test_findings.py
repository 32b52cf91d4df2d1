"""The kit on the real simulators: it finds what is known to be there, and its scripts confirm it.

These tests describe the versions in docs/simulators.md. A release that mends a fault fails its test
here, and that page then needs regenerating.
"""

import ast
import math
import re
import sys

import pytest
from msgspec import to_builtins

import ssaref
from ssaref.protocol.export import model_message
from tests.adapters.talking import (
    WITH_FORMULAS,
    adapter,
    ask,
    events,
    is_binomial,
    is_poisson,
    run_script,
)
from tests.support import model_of, no_shrinking

SURVIVING = sys.float_info.max / 2**64 / 1e291
SOUND = ["catalyst", "absorbed"]
# For each case: its clause, and what the script must show, worked out from the fault's mechanism.
KNOWN = {
    "gillespy2-cpp": {
        # 20 runs to T = 40. As integers, 1/2, 3/2, 2/3 and 3/5 add up to 1.
        "samples/division": ("IN-8", lambda events: is_poisson(events, 800)),
        "samples/count-2-32": ("IN-10", lambda state: state[0] < 100),
        # Of 3000 events at a total rate of 1e291, just those whose word × total does not overflow.
        "samples/hugest-rates": ("IN-3", lambda events: is_poisson(events, 3000 * SURVIVING)),
    },
    "stochpy": {"samples/count-2-32": ("IN-10", lambda state: state[0] < 100)},
    # 20 runs to T = 40 at B = 3, with 0.04·B·(B − 1)·(B − 2) in place of 0.04·B·B·B.
    "bngsim": {"samples/literal-products": ("IN-8", lambda events: is_poisson(events, 192))},
    "roadrunner": {
        # The next row of the log comes at the horizon, thousands of mean waits later.
        "witness/endpoint-765332060": ("RAND-3", lambda rows: all(row[0] > 1000 for row in rows)),
        # The fourth event leaves the state as the third did.
        "witness/endpoint-147791615": ("PICK-3", lambda rows: rows[0][2] == [0, 2, 3]),
    },
}

ROWS = '[row for path in reply["paths"] for row in path["events"]]'
LAST = '[run[-1] for run in reply["samples"]]'
NEVER_REFILLED = ("INT-7", f"{LAST}.count([0])", lambda empty: empty == 200)
# For each case: its clause, what to take from the reply of the simulator alone, and what that must
# show. Each case has 200 runs to T = 4, or 120 where a delay follows an event.
KNOWN_OF_INTERVENTIONS = {
    # X is set to 10 at t = 1.25, but no row shows that until the next event.
    ("roadrunner", "events/intervention-timed"): (
        "INT-6",
        f"min(time for time, _, x in {ROWS} if x[0] >= 10)",
        lambda time: time > 1.25001,
    ),
    # Each run that loses A should set C. The trigger is still taken as true from the run before.
    ("roadrunner", "samples/intervention-new-rate-on-trigger"): (
        "INT-3",
        f"sum(a == 0 and c == 0 for a, c, _ in {LAST})",
        lambda missed: missed > 100,
    ),
    # X is set to 10 at t = 1.25, but the sample at t = 2 does not show that yet.
    ("gillespy2-hybrid", "samples/intervention-timed"): (
        "INT-6",
        'sum(run[2][0] < 10 <= run[3][0] for run in reply["samples"])',
        lambda late: late > 190,
    ),
    # The trigger of Q is true from before the start, so Q should stay 0.
    ("gillespy2-hybrid", "samples/intervention-initial-value"): (
        "INT-3",
        f"{{q for _, _, q in {LAST}}}",
        lambda values: values == {1},
    ),
    # X is set to 3 at t = 1.5, so all three molecules should be gone in only 77% of the runs.
    ("copasi", "samples/intervention-idle"): NEVER_REFILLED,
    ("stochpy", "samples/intervention-idle"): NEVER_REFILLED,
    # C is set although A is still there: A < 1 fires while A equals its threshold.
    ("copasi", "events/intervention-new-rate-on-trigger"): (
        "INT-3",
        f"sum(x[:2] == [1, 8] for _, _, x in {ROWS})",
        lambda rows: rows > 0,
    ),
    # The rate goes from 0.25 to 2.5 at t = 1.5, but no event follows with the chance for 0.25.
    ("copasi", "samples/intervention-switch"): (
        "INT-6",
        'sum(run[2] == run[4] for run in reply["samples"])',
        lambda silent: is_binomial(silent, 200, math.exp(-0.625) + 0.0008),
    ),
    # The three executions give Y = 36 in order of priority. Two come early, at X > 1's threshold.
    ("copasi", "events/intervention-priorities"): (
        "INT-4",
        f"sorted({{x[1] for _, _, x in {ROWS}}})",
        lambda values: values == [1, 4, 12],
    ),
}


def observed_by(script, folder):
    line = re.search("^Observed: (.*)", run_script(script, folder), re.MULTILINE)
    return ast.literal_eval(line[1])


@pytest.mark.parametrize("name", WITH_FORMULAS)
def test_just_the_known_faults_are_found(name, tmp_path):
    adapter(name)
    known = KNOWN.get(name, {})
    with no_shrinking():  # Some of these compile each model.
        report = ssaref.check(name, effort="quick", cases=[*SOUND, *known])
    assert report.verdict == ("fails" if known else "conforms")
    assert {case.id for case in report.cases if case.outcome != "passed"} == set(known)
    assert {finding.case for finding in report.findings} == set(known)
    for finding in report.findings:
        clause, is_the_fault = known[finding.case]
        assert (finding.severity, finding.clause) == ("fault", clause)
        assert is_the_fault(observed_by(finding.script, tmp_path))


@pytest.mark.thorough
@pytest.mark.parametrize(("name", "case"), KNOWN_OF_INTERVENTIONS)
def test_a_known_fault_with_interventions_is_confirmed(name, case, tmp_path):
    adapter(name)
    clause, measure, is_the_fault = KNOWN_OF_INTERVENTIONS[name, case]
    with no_shrinking():
        [finding] = ssaref.check(name, effort="quick", cases=case).findings
    printed = run_script(finding.script, tmp_path, f"print({measure})").splitlines()[-1]
    assert is_the_fault(ast.literal_eval(printed)), printed
    assert finding.clause == clause


@pytest.mark.thorough
def test_roadrunner_fires_a_trigger_that_starts_true_in_its_first_run_alone():
    """The suite's case sees this only if that one run has an event. Here the horizon is long."""
    model = model_of(
        'when = "X > 3"; set = { Q = 1 }', channels=[("-> X", 1)], species={"X": 5, "Q": 0}
    )
    [reply] = ask(adapter("roadrunner"), events(to_builtins(model_message(model)), 40, 3))
    assert [path["events"][-1][2][1] for path in reply["paths"]] == [1, 0, 0]


@pytest.mark.thorough
def test_copasi_is_right_once_no_count_can_equal_a_threshold():
    adapter("copasi")
    cases = ["events/intervention-new-rate-on-trigger", "events/intervention-priorities"]
    [finding] = ssaref.check("copasi", effort="quick", cases=cases).findings
    assert "equals its threshold" in finding.title
    assert finding.cases == cases


@pytest.mark.thorough
def test_bngsim_passes_the_cases_with_interventions():
    adapter("bngsim")
    report = ssaref.check("bngsim", effort="quick", cases="intervention-*")
    assert {case.outcome for case in report.cases} == {"passed"}
