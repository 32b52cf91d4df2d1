"""CPU time of a default inspection, on models of many shapes, and of writing a large report.

Run it with `python -m tests.benchmarks.inspection`.
"""

import random

import ssaref
from ssaref.report.pages import report_page
from ssaref.report.text import table
from tests.benchmarks.timing import timed
from tests.inspection.test_conservation import network
from tests.reports.samples import chart, with_charts
from tests.support import build


def models():
    yield "epidemic, 5 people", ssaref.load("example:infection")
    yield (
        "epidemic, 300 people",
        build({"S": 299, "I": 1, "R": 0}, ("S + I -> 2 I", 1), ("I -> R", 1)),
    )
    yield "birth and death", ssaref.load("example:birth-death")
    yield (
        "gene expression",
        build({"M": 0, "P": 0}, ("-> M", 1), ("M ->", 1), ("M -> M + P", 1), ("P ->", 1e-12)),
    )
    yield "Hill function", build({"X": 0}, ("-> X", "1 + X^2.5 / (9 + X^2.5)"), ("X ->", "0.1 * X"))
    yield "long rationals", build({"X": 0}, ("-> X", "max(0.9^X, 1e-9)"), ("X ->", 1))
    yield (
        "ill-posed far out",
        build({"X": 500, "Y": 0, "Z": 0}, ("-> Y", 1), ("-> Z", 1), ("X ->", "1")),
    )
    rng = random.Random(0)
    for size in (500, 5000):
        yield f"chain of {size}", network(size, [([k], [k + 1]) for k in range(size - 1)])
        yield f"hub of {size}", network(size, [([0, k], [k + 1]) for k in range(1, size - 1)])
        sides = [rng.choices(range(size), k=rng.randint(1, 2)) for _ in range(4 * size)]
        yield f"random {size}", network(size, list(zip(sides[::2], sides[1::2], strict=True)))
        species = {f"X{k}": 0 for k in range(size)}
        yield f"{size} ill-posed", build(species, *((f"{name} ->", "1") for name in species))


def main():
    rows = []
    for name, model in models():
        seconds, result = timed(ssaref.inspect, model)
        rows.append(
            [name, f"{result.search.states:,}", str(result.search.complete), f"{seconds:.2f}"]
        )
    print(table(["model", "states", "complete", "CPU s"], rows, "<"))
    for size in (10**4, 10**5):
        xs = [float(k) for k in range(size)]
        seconds, page = timed(report_page, with_charts([chart("steps", xs, xs, xs[::-1])] * 10))
        print(
            f"page of 10 charts, 2 × {size:,} points each: {seconds:.2f} s, {len(page) // 1000} kB"
        )


if __name__ == "__main__":
    main()
