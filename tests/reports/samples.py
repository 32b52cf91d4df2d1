"""Reports for the tests."""

import msgspec
from msgspec.structs import replace

from ssaref.conformance.results import Chart, Report, Series
from ssaref.conformance.stored import load_report
from tests.support import ROOT

FORMAT_1 = ROOT / "tests/releases/0.1.0/report-made-up.json"
FAILING = load_report(FORMAT_1)
PASSING = replace(FAILING, verdict="conforms", findings=[], cases=FAILING.cases[:1], problems=[])

CHOICES = ("verdict", "status", "severity", "outcome", "kind")
MARKUP = '"\'></title></pre></svg><script>document.title="x"</script><img src=x>]]>&amp;{{7*7}}'
HOSTILE = MARKUP + "\x00\x1b[31m\u202e\uffff" + "w" * 300


def hostile_report():
    """The failing report with hostile text added to every string that is free to hold any."""

    def spoil(value, key=""):
        if isinstance(value, dict):
            return {name: spoil(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [spoil(item) for item in value]
        is_free = isinstance(value, str) and key not in CHOICES
        return value + HOSTILE if is_free else value

    report = msgspec.convert(spoil(msgspec.to_builtins(FAILING)), Report)
    report.simulator.name = f"example{MARKUP}\x00\x1b[31m\u202e\ud800\uffff"  # Not even UTF-8.
    return report


def chart(kind, x, expected, observed):
    return Chart(kind, "x", "y", Series(x, expected), Series(x, observed))


def with_charts(charts):
    findings = [replace(FAILING.findings[0], chart=one) for one in charts]
    return replace(FAILING, findings=findings)


EXTREME_CHARTS = [
    chart("steps", [0, 1, 2], [2**31 - 1, 2**31, 2**31 + 1], [2**31 - 1, -(2**31), 1 - 2**31]),
    chart("steps", [1e9, 1e9 + 1e-6], [2**53 - 2, 2**53 - 1], [2**53 - 2, 2**53 - 2]),
    chart("lines", [0, 5e-324], [-1.7e308, 1.7e308], [0, 0]),
    chart("lines", [0.1], [1e-300], [1e-300]),
    chart("lines", [0, 1e-12], [0.3, 0.3], [0.1 + 0.2, 0.3]),
    chart("bars", [-(2**31), 2**31 - 1, 2**31], [0, 0.5, 0.5], [0.5, 0.5, 0]),
    chart("bars", [2**52 + k for k in range(9)], [0.1] * 9, [1e-9] * 9),
    chart("bars", [0.5], [0], [0]),
    chart(
        "bars", list(range(300)), [k / 9e3 for k in range(300)], [k % 7 / 300 for k in range(300)]
    ),
]
