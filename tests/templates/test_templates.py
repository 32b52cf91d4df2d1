"""`check --template` on real programs: their habits, their faults and bad templates."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import ssaref
from ssaref.adapters.parallel import run_seed
from ssaref.adapters.template.command import Template, filled
from tests.adapters.talking import ask, message, samples
from tests.conformance.simulators import outcomes
from tests.support import command, require

EACH = "{net} {horizon} {points} {seed} 1"
ALL = "{net} {horizon} {points} {seed} {runs}"
THOROUGH = pytest.mark.thorough
SOUND = ["two-channels", "absorbed", "run-dry", "tiny-rates", "huge-rates"]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    require(shutil.which("gcc"), "gcc is not installed")
    path = tmp_path_factory.mktemp("a program's folder") / "program"
    source = Path(__file__).with_name("program.c")
    subprocess.run(["gcc", "-O1", source, "-o", path, "-lm"], check=True)
    return shlex.quote(str(path))


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """An empty folder to work in, and a folder for scratch files that must be left empty."""
    work, folder = tmp_path / "work", tmp_path / "scratch {seed} 'files"
    work.mkdir()
    folder.mkdir()
    monkeypatch.chdir(work)
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    yield folder
    assert list(folder.iterdir()) == []


def check(template, cases=SOUND, **options):
    return ssaref.check(template=template, effort="quick", cases=cases, **options)


def shell(script):
    """A template whose script has the program as $0, then the usual words, with {out} as $6."""
    return lambda program: f"sh -c {shlex.quote(script)} {program} {EACH} {{out}}"


@pytest.mark.parametrize(
    ("words", "options"),
    [
        (f"rounded {EACH}", {}),
        (f"rounded {ALL} {{out}}.dat", {}),
        (f"labels,no-start {ALL} {{out}}", {}),
        (f"rounded,no-start {ALL}", {}),
        (f"timeless {ALL}", {}),
        (f"labels,headless {ALL}", {"columns": "run,time,{species}"}),
        (f"plain {EACH} result.txt", {"table": "result.txt"}),
        (f"plain {EACH} {{net}}.txt", {"table": "{net}.txt"}),
        (f"plain {EACH} {{out}}_{{seed}}.txt", {}),
        ("log {net} {horizon} 0 {seed} {runs}", {}),
        ("log,labels,no-start {net} {horizon} 0 {seed} {runs}", {}),
    ],
)
def test_a_right_program_conforms_whatever_its_habits(program, words, options):
    cases = [*SOUND, "pair", "crowd"] if "{runs}" in words else SOUND
    report = check(f"{program} {words}", cases, **options)
    assert (report.verdict, set(outcomes(report).values())) == ("conforms", {"passed"})
    assert os.listdir() == []


def test_a_program_may_find_its_own_seeds(program):
    report = check(
        f"{program} own-seed {{net}} {{horizon}} {{points}} 0 1",
        ["absorbed", "twin-*"],
        alpha=1e-12,
    )
    assert report.verdict == "conforms"


def test_a_call_may_fill_a_folder_with_a_file_for_each_run(program):
    call = '"$0" plain "$1" $2 $3 $(($4 + n * n * n)) 1 "$6/run$n.txt"'
    script = f'mkdir "$6"; for n in $(seq $5); do {call}; done'
    template = f"sh -c {shlex.quote(script)} {program} {ALL} {{out}}"
    assert check(template, ["absorbed", "twin-channels"]).verdict == "conforms"


def test_calls_that_share_a_file_do_not_run_at_once(program):
    template = shell('"$0" plain "$1" $2 $3 $4 $5 shared.txt && mv shared.txt "$6"')(program)
    assert check(template, ["two-channels"]).verdict == "conforms"


@pytest.mark.parametrize(
    ("words", "case", "observed"),
    [
        (f"loses-a-run {ALL}", "absorbed", "it gave 4 runs, and not 5"),
        (f"stops {ALL}", "run-dry", "and not 3"),
        pytest.param(f"stops {EACH}", "absorbed", "a run has 0 rows, and not 3", marks=THOROUGH),
        pytest.param(f"crashes {EACH}", "absorbed", "killed by signal 6", marks=THOROUGH),
    ],
)
def test_a_crash_or_a_short_table_is_a_finding(program, words, case, observed):
    """[KIT-1]"""
    report = check(f"{program} {words}", ["one-run", case])
    assert (report.verdict, outcomes(report)[f"samples/{case}"]) == ("fails", "failed")
    assert observed in report.cases[-1].detail
    assert ssaref.loads(report.findings[0].model).channels


@pytest.mark.thorough
def test_a_finding_repeats_by_its_command(program):
    template = f"{program} slow,headless {ALL} {{out}}.txt"
    options = {"table": "{out}.txt", "columns": "time,{species}"}
    [finding] = check(template, ["two-channels"], **options).findings
    again = command(*shlex.split(finding.command)[1:], "--json")
    assert again.returncode == 1
    assert json.loads(again.stdout)["findings"][0]["observed"] == finding.observed


@pytest.mark.parametrize(
    ("words", "options", "case", "reason"),
    [
        (f"plain {ALL}", {}, "division", "only small mass-action models"),
        (f"status-3 {ALL}", {"decline_status": 3}, "division", "only small mass-action models"),
        (f"plain {ALL}", {}, "bulk-removal", "a .net file cannot hold channel 1"),
        (f"six-digits {ALL}", {}, "count-2-31", "too few digits"),
        (f"six-digits {ALL}", {}, "huge-counts", "too few digits"),
        ("log,rounded {net} {horizon} 0 {seed} {runs}", {}, "huge-rates", "more digits"),
    ],
)
def test_what_cannot_be_judged_is_declined(program, words, options, case, reason):
    report = check(f"{program} {words}", [case], **options)
    assert report.cases[0].outcome == "unsupported"
    assert reason in report.cases[0].detail


@pytest.mark.parametrize("placeholder", ["{sbml}", "{toml}", "{json}"])
def test_each_format_holds_the_model(placeholder):
    Path("program.py").write_text(
        "import json, sys, ssaref\n"
        "text = open(sys.argv[1]).read()\n"
        "model = ssaref.loads(json.loads(text)['sbml'] if text[0] == '{' else text)\n"
        "print('time', *model.names)\n"
        "for run in range(int(sys.argv[4])):\n"
        "    print(0, *model.initial)\n"
        "    path = ssaref.simulate(model, sys.argv[2], seed=int(sys.argv[3]), run=run)\n"
        "    for event in path.events:\n"
        "        print(float(event.time), *event.state)\n"
    )
    words = f"program.py {placeholder} {{horizon}} {{seed}} {{runs}}"
    report = check(f"{shlex.quote(sys.executable)} {words}", ["precedence", "pair"])
    assert (report.verdict, set(outcomes(report).values())) == ("conforms", {"passed"})


def test_species_with_the_names_of_other_columns_keep_their_counts(program):
    model = message({"time": 5, "S1": 0, "run": 2}, ("time -> S1", 1))
    settings = json.dumps({"template": f"{program} labels {ALL}"})
    adapter = [sys.executable, "-m", "ssaref.adapters.template", settings]
    _, reply = ask(adapter, {"op": "hello"}, samples(model, [0, 100], 2))
    assert reply == {"samples": [[[5, 0, 2], [0, 5, 2]]] * 2}


@pytest.mark.parametrize(
    ("template", "options", "cause"),
    [
        ("true {smbl} {horizon}", {}, "unknown placeholder '{smbl}'; did you mean '{sbml}'"),
        ("true {horizon}", {}, "no model"),
        ("true {net} {step}", {}, "no horizon"),
        ("true '{net} {horizon}", {}, "unbalanced"),
        (" ", {}, "empty"),
        ("true {net} {horizon} > {out}", {}, "never meets a shell"),
        ("./absent {net} {horizon}", {}, "cannot start ./absent"),
        ("true {net} {horizon}", {"table": "{out}.csv"}, "--table cannot have {out}"),
        ("true {net} {horizon}", {"table": "."}, "would overwrite"),
        ("true {net} {horizon}", {"columns": "time,X"}, "needs {species}"),
        ("true {net} {horizon} {out}", {}, "wrote no rows to {out}"),
        ("cat {net} {horizon}", {}, "exited with status 1: cat: 10"),
        ("echo {net} {horizon} {points}", {}, "standard output: has no header"),
        ("PROGRAM plain {net} {horizon} {intervals} {seed} 1", {}, "in place of"),
        ("PROGRAM plain {net} {horizon} 101 {seed} 1", {}, "no log of events"),
        ("PROGRAM plain {net} {horizon} 5001 {seed} 1", {}, "no log of events"),
        ("PROGRAM log,no-start {net} {horizon} 0 {seed} {runs}", {}, "needs their numbers"),
        ("PROGRAM plain {net} {horizon} {points} 7 1", {}, "add {seed}"),
    ],
)
def test_a_bad_template_is_refused_with_its_cause(program, template, options, cause):
    with pytest.raises(ssaref.InputError) as refusal:
        check(template.replace("PROGRAM", program), **options)
    assert cause in str(refusal.value)


def test_a_bad_template_exits_with_2_and_no_verdict():
    result = command("check", "--template", "true {net} {horizon}")
    assert (result.returncode, result.stdout) == (2, "")


def test_of_two_different_tables_one_must_be_named(program):
    script = '"$0" plain "$1" $2 $3 $4 $5 "$6.a"; "$0" slow "$1" $2 $3 $4 $5 "$6.b"'
    template = shell(script)(program)
    with pytest.raises(ssaref.InputError, match=r"\{out\}.a and \{out\}.b; name one with --table"):
        check(template)
    assert check(template, ["twin-channels"], table="{out}.a").verdict == "conforms"


def running(program):
    path = shlex.split(program)[0]
    everyone = psutil.process_iter(["cmdline"])
    return [each for each in everyone if (each.info["cmdline"] or [""])[0] == path]


@pytest.mark.thorough
def test_a_timeout_stops_the_calls(program):
    """[KIT-6]"""
    report = check(f"{program} hangs {EACH}", ["absorbed"], timeout=8)
    assert "no reply" in report.cases[0].detail
    assert running(program) == []


def test_an_interruption_stops_the_calls(program):
    """[KIT-6]"""
    words = ["check", "--case", "absorbed", "--template", f"{program} hangs {EACH}"]
    with subprocess.Popen([sys.executable, "-m", "ssaref", *words]) as kit:
        while kit.poll() is None and not any(p.info["cmdline"][4] == "3" for p in running(program)):
            time.sleep(0.05)
        kit.send_signal(signal.SIGINT)
    assert (kit.returncode, running(program)) == (130, [])


def test_pytest_takes_a_template(program):
    arguments = f"template={f'{program} plain {ALL}'!r}, cases=['pair', 'division']"
    Path("test_it.py").write_text(f"import ssaref\ntest_it = ssaref.conformance_tests({arguments})")
    result = subprocess.run([sys.executable, "-m", "pytest", "-q"], capture_output=True, text=True)
    assert "1 passed, 1 skipped" in result.stdout


def test_braces_that_are_no_placeholder_stay():
    [_, word] = Template("true '{{x}} { y } {1} {net}={horizon}'").words
    assert filled(word, {"net": "{horizon}", "horizon": "2"}) == "{x} { y } {1} {horizon}=2"


def test_the_seeds_of_runs_are_distinct_and_in_range():
    """[KIT-7]"""
    seeds = {run_seed(seed, run) for seed in (5000, 2**31 - 1000) for run in range(2000)}
    assert len(seeds) == 4000
    assert all(1 <= seed < 2**31 for seed in seeds)
