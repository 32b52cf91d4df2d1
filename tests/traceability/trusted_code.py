"""The table in proofs/README.md of the source that each command asks a reviewer to trust."""

import re
from collections import defaultdict
from pathlib import PurePosixPath

import grimp

import ssaref
from tests.support import ROOT

README = ROOT / "proofs" / "README.md"
PACKAGE = ROOT / "reference" / "ssaref"
COMMANDS = ("run", "ensemble", "law", "inspect", "check", "audit", "vectors")

_HEADING = "| Command | Lines | In `core/` | Files |\n|---|---|---|---|\n"
_LOADER = "ssaref.formats.models.loading"


def trusted_files():
    """For each command, every file that it can import, directly or not."""
    graph = grimp.build_graph("ssaref", exclude_type_checking_imports=True, cache_dir=None)
    for reader in graph.find_children("ssaref.formats.models"):
        if reader.endswith("_reader"):  # These are imported by name, so the graph misses them.
            graph.add_import(importer=_LOADER, imported=reader)
    files = {}
    for command in COMMANDS:
        start = f"ssaref.cli.{command}"
        graph.add_import(importer=start, imported="ssaref.cli")
        # `ssaref.NAME` is imported on first use, so the graph misses that too.
        for name in re.findall(r"\bssaref\.(\w+)\(", (PACKAGE / _file(start)).read_text("utf-8")):
            graph.add_import(importer=start, imported=getattr(ssaref, name).__module__)
        files[command] = {_file(module) for module in {start, *graph.find_upstream_modules(start)}}
    return files


def current_readme():
    """The README with its table up to date."""
    rows = []
    for command, files in trusted_files().items():
        core = [file for file in files if file.parts[0] == "core"]
        cells = f"`ssaref {command}`", _lines(files), _lines(core), _listed(files)
        rows.append(f"| {' | '.join(cells)} |\n")
    before, after = re.split(rf"{re.escape(_HEADING)}(?:\|.*\n)*", README.read_text("utf-8"))
    return before + _HEADING + "".join(rows) + after


def _file(module):
    path = PurePosixPath(*module.split(".")[1:])
    return path / "__init__.py" if (PACKAGE / path).is_dir() else path.with_suffix(".py")


def _lines(files):
    """To two significant digits, so that the table seldom changes."""
    count = sum((PACKAGE / file).read_bytes().count(b"\n") for file in files)
    return f"{round(count, 2 - len(str(count))):,}"


def _listed(files):
    """The files under each top folder, with a folder in place of its files if all are there."""
    everything = {PurePosixPath(path.relative_to(PACKAGE)) for path in PACKAGE.rglob("[!_]*.py")}
    partial = {folder for file in everything - files for folder in file.parents}
    groups = defaultdict(set)
    for file in files:
        whole = [folder for folder in file.parents if folder not in partial]
        name = f"{whole[-1]}/" if whole else str(file.with_suffix(""))
        top, slash, rest = name.partition("/")
        groups[top + slash if slash else ""].add(rest if slash else top)
    lines = []
    for top, names in sorted(groups.items()):
        joined = ", ".join(sorted(names))
        lines.append(f"`{top}{{{joined}}}`" if len(names) > 1 else f"`{top}{joined}`")
    return "<br>".join(lines)
