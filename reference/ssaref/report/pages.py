"""Results as HTML pages that need no other file, no JavaScript and no network."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ssaref import __version__
from ssaref.conformance.results import Report
from ssaref.formats.wording import counted
from ssaref.report import charts
from ssaref.report import verdict_parts as parts
from ssaref.specification import Clause, spec


@dataclass(frozen=True)
class _Result:
    """A report as one part of a page."""

    report: Report
    label: str
    anchor: str  # the prefix of the ids of its elements
    tallies: dict[str, parts.ClauseTally]


def report_page(report: Report) -> str:
    """One result: the verdict, the clauses, the findings and what the run can and cannot show."""
    return _render("report.html", [report])


def framed_page(report: Report) -> str:
    """The page for a notebook, in a frame so that neither restyles the other."""
    # Without this base, a link within the page would load the notebook into the frame.
    page = report_page(report).replace("<head>", '<head><base href="about:srcdoc">', 1)
    frame = '<iframe sandbox title="ssaref report" srcdoc="{}" style="{}"></iframe>'
    return Markup(frame).format(page, "width: 100%; height: 40em; border: 0; resize: vertical")


def comparison_page(reports: Sequence[Report]) -> str:
    """A table of simulators against clauses, then each one's findings."""
    return _render("comparison.html", reports)


def _render(template: str, reports: Sequence[Report]) -> str:
    names = Counter(report.simulator.name for report in reports)
    results = []
    for number, report in enumerate(reports, start=1):
        name = report.simulator.name
        label = name if names[name] == 1 else f"{name} ({number})"
        anchor = f"result-{number}-" if len(reports) > 1 else ""
        results.append(_Result(report, label, anchor, parts.clause_tallies(report)))
    mentioned = {clause: None for result in results for clause in result.tallies}
    clauses = {one.id: one for one in spec() if one.requirement or one.id in mentioned}
    for unknown in [clause for clause in mentioned if clause not in clauses]:
        text = f"ssaref {__version__} has no such clause."
        clauses[unknown] = Clause(unknown, "", text, True, "", [], [], [], [], [], None)
    page = _environment().get_template(template)
    return page.render(results=results, clauses=clauses, mentioned=mentioned)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("ssaref.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(version=__version__, counted=counted, charts=charts, parts=parts)
    return environment


def _as_text(value: object) -> object:
    """Jinja escapes markup. This also spells out characters that would hide or reorder text."""
    is_plain = isinstance(value, str) and not isinstance(value, Markup)
    return parts.visible(str(value)) if is_plain else value
