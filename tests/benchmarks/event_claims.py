"""How often an audit of events fails a right log, or claims to rule out an error that is there.

python -m tests.benchmarks.event_claims [MODELS [ALPHA]]
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.audit.generated_logs import audit_right_log, planted_errors

EVENTS = 4000


def main(models="300", alpha="0.01"):
    verdicts, planted, slipped = Counter(), Counter(), Counter()
    for seed in range(int(models)):
        for channel, has_slipped in planted_errors(seed, EVENTS, float(alpha)):
            kind = "the clock" if channel is None else "one channel"
            planted[kind] += 1
            slipped[kind] += has_slipped
    for kind, count in planted.items():
        print(f"errors in {kind}: {slipped[kind]} of {count:,} passed with a claim against them")

    for seed in range(4 * int(models)):
        with tempfile.TemporaryDirectory() as folder:
            time_format, verdict = audit_right_log(seed, EVENTS, float(alpha), Path(folder))
        verdicts[verdict] += 1
        if verdict == "fails":
            print(f"false alarm: seed {seed}, {time_format}")
    print("right logs:", ", ".join(f"{n:,} {verdict}" for verdict, n in verdicts.most_common()))


if __name__ == "__main__":
    main(*sys.argv[1:])
