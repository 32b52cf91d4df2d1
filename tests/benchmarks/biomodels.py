"""The share of published models that run, as they are or after `convert`, and why others do not.

Usage: python -m tests.benchmarks.biomodels [--paths] [--folder FOLDER] [PART_OF_A_NAME...]

Each model that runs is compared with RoadRunner on its initial rates of change. `--paths` also has
RoadRunner solve the ODE of the model and of its conversion, and has COPASI load the conversion.
`--folder` keeps RoadRunner's answers for the published models, for the next time. It needs Linux.
"""

import argparse
import json
import multiprocessing
import re
import resource
import tempfile
from collections import defaultdict
from pathlib import Path

import ssaref
from tests.conversion import corpus
from tests.support import SHARED

CPU_SECONDS = 60
CAUSES = (
    "rate rules|algebraic rules|fast reactions|smoothly time-dependent|SBML package|function delay"
    "|function rateOf|is negative|no initial amount"
)


def reference(file, folder, with_path):
    """What RoadRunner makes of a published model."""
    if not (kept := folder / f"{file.stem}{'' if with_path else '-rates'}.json").exists():
        text = file.read_text(encoding="utf-8")
        kept.write_text(json.dumps(corpus.ode_answers(text, with_path)))
    return json.loads(kept.read_text())


def findings(file, folder, with_paths):
    """Pairs of a heading and a result."""
    try:
        model = ssaref.load(file)
        runs_as_published = corpus.events_run(model) == corpus.EVENTS
    except ssaref.SsarefError:
        runs_as_published = False
    try:
        conversion = corpus.converted(file)
        events = corpus.events_run(conversion.model)
    except ssaref.SsarefError as error:
        cause = re.search(CAUSES, str(error))
        yield "Outcome", f"refused: {cause[0] if cause else error}"
        return
    if not runs_as_published and events < corpus.EVENTS:
        has_channels = conversion.model.channels
        yield "Outcome", "absorbed before 1,000 events" if has_channels else "has no reactions"
        return
    yield "Outcome", "runs as published" if runs_as_published else "runs after convert"
    if events < corpus.EVENTS:
        yield "Other", "runs as published, but is absorbed early once converted"
    expected = reference(file, folder, with_paths)
    if runs_as_published:
        yield "Initial rates, as published", corpus.rates_verdict(model, 1, expected)
    yield "Initial rates, in the limit", corpus.limit_verdict(file, expected)
    if with_paths:
        yield "COPASI", corpus.copasi_verdict(conversion)
        yield "Paths, in the limit", corpus.path_verdict(file, conversion, expected)


def _send(pipe, *arguments):
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    for finding in findings(*arguments):
        pipe.send(finding)


def apart(*arguments):
    """The findings, from a process of its own, since a peer may crash or hang."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=_send, args=(sender, *arguments))
    process.start()
    process.join()
    while receiver.poll():
        yield receiver.recv()
    if process.exitcode:
        yield "Other", f"the process ended with status {process.exitcode}"


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--paths", action="store_true")
    parser.add_argument("--folder", type=Path)
    parser.add_argument("names", nargs="*", default=[""])
    options, results, total = parser.parse_args(), defaultdict(lambda: defaultdict(list)), 0
    corpus.import_everything()
    with tempfile.TemporaryDirectory() as scratch:
        for name, text in corpus.published(SHARED / "biomodels.tar.xz"):
            if any(part in name for part in options.names):
                total += 1
                (file := Path(scratch, f"{name}.xml")).write_text(text, encoding="utf-8")
                for heading, result in apart(file, options.folder or Path(scratch), options.paths):
                    print(name, heading, result, sep=" | ", flush=True)
                    results[heading][result.partition(" (")[0]].append(name)
    for heading, groups in results.items():
        print(f"\n{heading}")
        for result, names in sorted(groups.items(), key=lambda group: -len(group[1])):
            print(f"{len(names):5}  {result}", *(names if len(names) <= 3 else ()))
    ran = sum(len(names) for key, names in results["Outcome"].items() if key.startswith("runs"))
    print(f"\n{ran} of {total} models run {corpus.EVENTS:,} events: {ran / total:.1%}")


if __name__ == "__main__":
    main()
