"""The difference between two results, as text for a terminal."""

from collections import defaultdict

from ssaref.conformance.cases.planning import generated_number
from ssaref.conformance.results import Report
from ssaref.formats.wording import abridged
from ssaref.report.text import printable
from ssaref.report.verdict_parts import VERDICTS, baseline_groups, baseline_text
from ssaref.report.verdict_text import finding_text, section


def difference_text(old: Report, new: Report) -> str:
    """`new` has been compared with `old` as its baseline."""
    lines = [f"Before: {_headline(old)}", f"After:  {_headline(new)}", "", baseline_text(new)]
    for title, entries in baseline_groups(new).items():
        lines += section(title, entries)
    lines += section("Cases whose outcome changed", _changed_cases(old, new))
    lines += [f"\n{finding_text(finding)}" for finding in new.findings if not finding.is_known]
    return printable("\n".join(lines))


def _headline(report: Report) -> str:
    name = " ".join(f"{report.simulator.name} {report.simulator.version}".split())
    effort = f"effort {report.effort}, " if report.effort else ""
    return f"{name}: {VERDICTS[report.verdict].lower()} ({effort}seed {report.seed})"


def _changed_cases(old: Report, new: Report) -> list[str]:
    before, after = ({case.id: case.outcome for case in each.cases} for each in (old, new))
    changes = defaultdict(list)
    for name in before | after:
        outcomes = before.get(name, "absent"), after.get(name, "absent")
        # Under another seed, a generated case is another model.
        if outcomes[0] != outcomes[1] and (old.seed == new.seed or not generated_number(name)):
            changes[outcomes].append(name)
    return [f"{was} → {now}: {abridged(names, 12)}" for (was, now), names in changes.items()]
