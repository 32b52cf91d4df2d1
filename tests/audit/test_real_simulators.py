"""Each simulator's own output is audited as it comes."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec

import pytest

from tests.audit.real_simulators import RUNS
from tests.support import ROOT, require

# The module that each needs, and how many kinds of output it gives.
SIMULATORS = {
    "roadrunner": ("roadrunner", 4),
    "copasi": ("basico", 18),
    "gillespy2": ("gillespy2", 2),
    "rebop": ("rebop", 5),
    "stochpy": ("stochpy", 4),
    "bionetgen": ("bionetgen", 6),
}


@pytest.mark.parametrize("name", SIMULATORS)
def test_default_output_is_audited(name, tmp_path):
    module, kinds = SIMULATORS[name]
    require(find_spec(module), f"needs {module}")
    require(name != "bionetgen" or sys.platform == "linux", "needs BioNetGen's Linux programs")
    path = os.pathsep.join([str(ROOT), *filter(None, [os.environ.get("PYTHONPATH")])])
    done = subprocess.run(
        [sys.executable, "-m", "tests.audit.real_simulators", name],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-2000:]
    results = json.loads(done.stdout.splitlines()[-1])
    assert len(results) == kinds
    for kind, (right, faster) in results.items():
        # rebop ends each log with the first event after the horizon.
        late = int(name == "rebop" and kind.startswith("events"))
        assert ["at the horizon" in each for each in right["findings"]] == [True] * late, kind
        assert right["verdict"] == ("fails" if late else "conforms"), (kind, right)
        assert f"{RUNS} runs" in right["title"], kind
        assert not any("does not give" in note for note in right["not_tested"]), kind
        assert len(faster["findings"]) == late + 1, kind
