"""The kit's own cost for the replay cases, and the cost of vectors for a large model."""

import sys
import time

import ssaref
from tests.support import ROOT, build

STARTER = ROOT / "reference" / "ssaref" / "starters" / "adapter.py"


def replay_only(**options):
    """The Python starter with its other modes hidden, which gets the longest paths."""
    command = f"import runpy; answer = runpy.run_path({str(STARTER)!r})['answer']\n"
    command += "import json, sys\nfor line in sys.stdin:\n"
    command += "    print(json.dumps(answer(json.loads(line)) | {'modes': ['replay']}), flush=True)"
    return ssaref.check([sys.executable, "-c", command], strict=True, **options)


def main():
    replay_only(cases="v001-*")  # Imports are not counted.
    for effort in ("quick", "standard", "deep"):
        start = time.process_time()
        report = replay_only(effort=effort)
        events = sum(case.events for case in report.cases)
        cost = f"{time.process_time() - start:.2f} CPU s in the kit"
        print(f"{effort}: {report.verdict}, {len(report.cases)} cases, {events:,} events, {cost}")
    for size in (10, 100, 1000):
        ring = [(f"X{site} -> X{(site + 1) % size}", 0.3) for site in range(size)]
        model = build({f"X{site}": 2 for site in range(size)}, *ring)
        start = time.process_time()
        count = len(ssaref.vectors(model).vectors)
        print(f"vectors for {size} channels: {count} in {time.process_time() - start:.2f} CPU s")


if __name__ == "__main__":
    main()
