"""The examples in README.md and docs/ run, and print what the pages show.

A page's blocks run in order, in one scratch folder. A block with `title="NAME"` is written to that
file. A `python` block runs with the names that earlier ones defined. In a `console` block each
`$ ` line is a shell command, continued by a final backslash, and the lines under it must appear
in its output in order; `...` stands for any lines, or for any text within a line.
"""

import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from tests.support import ROOT, thorough_if

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^( *)(`{3,})(\w*)([^\n]*)\n(.*?)^\1\2 *$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def run_page(page):
    """Run a page's examples in the current folder."""
    text, names = page.read_text(encoding="utf-8"), {"__name__": "example"}
    for block in FENCE.finditer(text):
        language, body = block[3], textwrap.dedent(block[5])
        if title := re.search(r'title="([^"]+)"', block[4]):
            Path(title[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(title[1]).write_text(body, encoding="utf-8")
        elif language == "python":
            padding = "\n" * text.count("\n", 0, block.start(5))  # For a traceback's line numbers.
            exec(compile(padding + body, str(page), "exec"), names)
        elif language == "console":
            for line, shown in COMMAND.findall(body):
                run_command(line, shown.splitlines())


def run_command(line, shown):
    """A command that fails must show its output, and an exit status of 2 must show its error."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    result = subprocess.run(
        line,
        shell=True,
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        check=False,
    )
    context = f"$ {line}\n{result.stdout}[exit status {result.returncode}]"
    assert "Traceback (most recent call last)" not in result.stdout, context
    shows_error = any("error" in entry.lower() for entry in shown)
    is_verdict = result.returncode in (1, 3) and shown
    assert result.returncode == 0 or is_verdict or (result.returncode == 2 and shows_error), context
    printed = iter(result.stdout.splitlines())
    for entry in shown:
        if entry.strip() not in ("", "..."):
            pattern = ".*".join(map(re.escape, " ".join(entry.split()).split("...")))
            found = any(re.fullmatch(pattern, " ".join(other.split())) for other in printed)
            assert found, f"the page shows\n{entry}\nwhich is missing or out of order in\n{context}"


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    "page",
    [thorough_if(page.stem in ("check", "simulators", "templates"), page) for page in PAGES],
    ids=lambda page: page.name,
)
def test_examples(page, scratch):
    run_page(page)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    prose = FENCE.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]+)[^)]*\)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_a_right_page_passes(scratch):
    page = scratch / "page.md"
    page.write_text(
        '```text title="a.txt"\none\ntwo words\nthree\n```\n'
        "```console\n$ cat \\\n  a.txt\none\n...\nth...\n$ cp a.txt b.txt\n```\n"
        "```python\nx = 1\n```\n```sh\nfalse\n```\n```python\nassert x == 1\n```\n"
    )
    run_page(page)
    assert (scratch / "b.txt").read_text() == "one\ntwo words\nthree\n"


@pytest.mark.parametrize(
    "block",
    [
        "console\n$ echo one\ntwo",
        "console\n$ echo one; echo two\ntwo\none",
        "console\n$ echo 125\n12",
        "console\n$ false",
        "console\n$ echo one; exit 2\none",
        "python\nassert 1 == 2",
    ],
)
def test_a_wrong_page_fails(block, scratch):
    page = scratch / "page.md"
    page.write_text(f"```{block}\n```\n")
    with pytest.raises(AssertionError):
        run_page(page)
