"""Saved results, and the command that turns them into files."""

from xml.etree import ElementTree

import msgspec
import pytest

from ssaref.conformance import stored
from ssaref.conformance.results import REPORT_FORMAT
from ssaref.conformance.stored import load_report
from ssaref.core.errors import InputError, LimitError
from tests.reports.samples import FORMAT_1, PASSING
from tests.support import command

TEXT = FORMAT_1.read_text(encoding="utf-8")


def test_a_file_saved_on_windows_with_an_unknown_field_opens(tmp_path):
    path = tmp_path / "result.json"
    path.write_text(TEXT.replace("{", '{"later": 1,', 1), encoding="utf-8-sig", newline="\r\n")
    assert load_report(path) == load_report(FORMAT_1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n", "is empty"),
        (TEXT[:500], "truncated"),
        ("Conforms.", r"is not a result of `ssaref check --json`.*byte 0"),
        ('{"status": "horizon"}', "missing required field `format`"),
        (TEXT.replace('"severity": "fault"', '"severity": 3'), r"findings\[0\].severity"),
        (f'{{"format": {REPORT_FORMAT + 1}}}', f"is in format {REPORT_FORMAT + 1}.*upgrade"),
        ('{"format": 0}', "there is no format 0"),
        ('{"x": ' + "[" * 100_000, "nested too deeply|truncated"),
    ],
    ids=range(8),
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(tmp_path, text, cause):
    path = tmp_path / "result.json"
    path.write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=rf"result\.json: .*(?:{cause})"):
        load_report(path)


def test_a_file_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(stored, "MAX_REPORT_MEGABYTES", 0)
    with pytest.raises(LimitError, match="limit of 0 MB"):
        load_report(FORMAT_1)


def test_several_results_make_one_page_and_one_suite_each(tmp_path):
    (tmp_path / "good.json").write_bytes(msgspec.json.encode(PASSING))
    arguments = [FORMAT_1, "good.json", "--html", "all.html", "--junit", "all.xml"]
    assert command("report", *arguments, cwd=tmp_path).returncode == 0
    assert "2 results, clause by clause" in (tmp_path / "all.html").read_text(encoding="utf-8")
    assert len(ElementTree.parse(tmp_path / "all.xml").getroot()) == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "nothing to write"),
        (["--html", "saved"], "looks like an input"),
        (["--html", "other.json"], "looks like an input"),
        (["--html", "out", "--junit", "./out"], "both"),
        (["--html", "out.html", "--junit", "missing/out.xml"], "cannot be written"),
        (["missing.json", "--html", "out.html"], "missing.json: cannot be read"),
    ],
)
def test_a_refused_command_writes_nothing(tmp_path, arguments, cause):
    (tmp_path / "saved").write_text(TEXT, encoding="utf-8")
    done = command("report", "saved", *arguments, cwd=tmp_path)
    assert done.returncode == 2
    assert cause in done.stderr
    assert [path.read_text(encoding="utf-8") for path in tmp_path.iterdir()] == [TEXT]
