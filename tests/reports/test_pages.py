"""The pages, in a real browser."""

import pytest
from msgspec.structs import replace

from ssaref.report.pages import comparison_page, report_page
from tests.reports.samples import (
    EXTREME_CHARTS,
    FAILING,
    MARKUP,
    PASSING,
    hostile_report,
    with_charts,
)


@pytest.fixture
def show(browser, tmp_path):
    def show(page, width=1100, scheme="light"):
        path = tmp_path / "page.html"
        path.write_text(page, encoding="utf-8")
        screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        media = {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", media)
        browser.get(path.as_uri())
        assert browser.get_log("browser") == []  # A blocked request would be logged.

    return show


def each(browser, selector, expression="node.innerText"):
    script = f"return [...document.querySelectorAll(arguments[0])].map(node => {expression})"
    return browser.execute_script(script, selector)


def open_everything(browser):
    each(browser, "details", "node.open = true")


def standings(browser):
    cells = "[...node.querySelectorAll('b, .badge')].map(cell => cell.innerText)"
    return {first: rest for first, *rest in each(browser, "#clauses tbody tr", cells)}


def test_a_report_reads_from_the_verdict_to_the_run(browser, show):
    show(report_page(FAILING))
    assert each(browser, "h1, h2") == [
        "example 2.1\nDoes not conform",
        *("Clause by clause", "Findings", "What a pass rules out", "What was not tested"),
        *(
            "Cases with no usable answer",
            "Unsupported cases",
            "The simulator’s warnings",
            "The run",
        ),
    ]
    open_everything(browser)
    (text,) = each(browser, "main")
    finding = FAILING.findings[0]
    for words in (
        *(finding.expected, finding.observed, finding.likely_cause, finding.command),
        *(finding.model, finding.script, "p ≤ 1.3e-200", "2.2% or more", "Seed 7 · α = 0.001"),
        *("3.11.2", "counts must fit in 32 bits", "units are not set", *FAILING.not_tested),
    ):
        assert words in text
    assert len(each(browser, "article figure")) == 2


def test_a_clause_passes_only_on_evidence(browser, show):
    show(report_page(FAILING))
    assert standings(browser) == {
        "IN-8": ["Fault"],
        "IN-10": ["No evidence"],
        "STEP-2": ["No evidence"],
        "STOP-2": ["Convention"],
        "PATH-1": ["Passed"],
        "LAW-2": ["No evidence"],
        "LAW-4": ["Partly passed"],
    }


def test_no_verdict_does_not_look_like_a_pass(browser, show):
    report = replace(PASSING, verdict="inconclusive", status="interrupted", problems=["it hung"])
    show(report_page(report))
    (header,) = each(browser, "header")
    assert all(words in header for words in ("No verdict", "not a pass", "interrupted", "it hung"))


def test_a_comparison_leads_to_each_simulators_findings(browser, show):
    show(comparison_page([PASSING, FAILING, FAILING]))
    table = standings(browser)
    assert table["Verdict"] == ["Conforms", "Does not conform", "Does not conform"]
    assert table["IN-8"] == ["Not tested", "Fault", "Fault"]
    assert each(browser, "thead a") == ["example (1)", "example (2)", "example (3)"]
    ids = each(browser, "[id]", "'#' + node.id")
    assert len(set(ids)) == len(ids)
    assert set(each(browser, "a", "node.getAttribute('href')")) <= set(ids)
    browser.find_element("css selector", "#clauses td:last-child a").click()
    assert each(
        browser, ":target", "node.closest('section').querySelector('.subject').innerText"
    ) == ["example (3) 2.1"]


@pytest.mark.parametrize("write", [report_page, lambda report: comparison_page([report, report])])
def test_hostile_words_stay_text_and_fit_a_phone(browser, show, write):
    show(write(hostile_report()), width=360)
    open_everything(browser)
    assert (
        each(browser, "script, img, iframe, [src], [href]:not([href^='#'], [href='data:,'])") == []
    )
    assert f"example{MARKUP}\\x00\\x1b[31m\\u202e\\ud800" in each(browser, ".subject")[0]
    assert all(MARKUP in text for text in each(browser, "pre, .said, article h3"))
    assert each(browser, "html", "node.scrollWidth <= node.clientWidth") == [True]


def test_chart_labels_do_not_overlap_or_leave_their_card_on_a_phone(browser, show):
    show(report_page(with_charts(EXTREME_CHARTS)), width=360)
    boxes = "[node, ...node.querySelectorAll('text')].map(one => one.getBoundingClientRect())"
    cards = each(browser, "article", boxes)
    assert len(cards) == len(EXTREME_CHARTS)
    for card, *labels in cards:
        assert len(labels) >= 3
        for index, one in enumerate(labels):
            assert card["left"] <= one["left"] < one["right"] <= card["right"]
            for other in labels[:index]:
                is_beside = one["left"] >= other["right"] or other["left"] >= one["right"]
                assert is_beside or one["top"] >= other["bottom"] or other["top"] >= one["bottom"]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_has_contrast_in_both_schemes(browser, show, scheme):
    def luminance(colour):
        levels = [int(part) / 255 for part in colour[4:-1].split(",")]
        linear = [v / 12.92 if v <= 0.04045 else ((v + 0.055) / 1.055) ** 2.4 for v in levels]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    show(report_page(FAILING), scheme=scheme)
    (page,) = map(luminance, each(browser, "body", "getComputedStyle(node).backgroundColor"))
    assert (page > 0.5) == (scheme == "light")
    for ink in map(luminance, set(each(browser, "main *", "getComputedStyle(node).color"))):
        assert (max(ink, page) + 0.05) / (min(ink, page) + 0.05) >= 4.5  # WCAG's level AA
