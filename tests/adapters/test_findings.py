"""The kit on the real simulators: it finds what is known to be there, and its scripts confirm it.

These tests describe the versions in docs/simulators.md. A release that mends a fault fails its test
here, and that page then needs regenerating.
"""

import ast
import re
import sys

import pytest

import ssaref
from tests.adapters.talking import WITH_FORMULAS, adapter, is_poisson, run_script
from tests.support import no_shrinking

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
