"""`ssaref check`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ssaref.cli.options import Json, Set, settings
from ssaref.cli.progress import progress_bar
from ssaref.cli.template_options import (
    DeclineStatus,
    TemplateColumns,
    TemplateCommand,
    TemplateTable,
)
from ssaref.cli.verdict_output import Alpha, Html, Junit, KitSeed, Strict, delivering
from ssaref.core.errors import InputError
from ssaref.formats.files import make_folder, write_text


def check(
    simulator: Annotated[
        list[str] | None,
        Argument(metavar="NAME | -- COMMAND...", help="A built-in adapter, or your own."),
    ] = None,
    template: TemplateCommand = None,
    table: TemplateTable = None,
    columns: TemplateColumns = None,
    decline_status: DeclineStatus = None,
    effort: Annotated[
        str, Option(metavar="quick|standard|deep", help="How many events to ask for.")
    ] = "standard",
    model: Annotated[
        str | None, Option(metavar="FILE", help="Test on this model instead of the suite's.")
    ] = None,
    changes: Set = None,
    horizon: Annotated[
        str | None, Option(metavar="T", help="The longest time to run --model to.")
    ] = None,
    interventions: Annotated[
        bool, Option("--interventions", help="Also test interventions, which SBML calls events.")
    ] = False,
    case: Annotated[
        list[str] | None,
        Option(metavar="PATTERN", help="Run only the cases that match, like 'events/*'."),
    ] = None,
    skip: Annotated[
        list[str] | None, Option(metavar="PATTERN", help="Leave out the cases that match.")
    ] = None,
    only_list: Annotated[bool, Option("--list", help="List the cases, and run none.")] = False,
    time: Annotated[
        float | None,
        Option(metavar="SECONDS", help="Fit the check to this time, and use all of it."),
    ] = None,
    baseline: Annotated[
        Path | None,
        Option(metavar="FILE.json", help="Fail only on findings that this earlier result lacks."),
    ] = None,
    seed: KitSeed = 1,
    alpha: Alpha = 1e-6,
    strict: Strict = False,
    timeout: Annotated[
        float | None,
        Option(metavar="SECONDS", help="How long to wait for a reply. Default: at least 30."),
    ] = None,
    as_json: Json = False,
    html: Html = None,
    junit: Junit = None,
    scripts: Annotated[
        Path | None,
        Option(metavar="DIR", help="Save each finding's model, request, reply and script."),
    ] = None,
) -> None:
    """Test whether a simulator conforms to the direct method."""
    import msgspec

    from ssaref.conformance.check import Check
    from ssaref.conformance.check_options import Options
    from ssaref.conformance.transport.templates import simulator_and_options
    from ssaref.report.verdict_text import case_list_text

    is_command = "--" in sys.argv
    if not is_command and len(simulator or ()) > 1 and template is None:
        raise InputError("put -- before a command, as in: ssaref check -- python adapter.py")
    chosen, _ = simulator_and_options(
        simulator[0] if simulator and not is_command else simulator or None,
        {
            "template": template,
            "table": table,
            "columns": columns,
            "decline_status": decline_status,
        },
    )
    options = Options(
        model=model,
        set=settings(changes),
        horizon=horizon,
        seed=seed,
        alpha=alpha,
        effort=effort,
        strict=strict,
        timeout=timeout,
        cases=case or (),
        skip=skip or (),
        time=time,
        baseline=baseline,
        list=only_list,
        interventions=interventions,
    )
    if only_list:
        with Check(chosen, options) as checking:
            checking.run_all()
            report = checking.report()
        if not report.cases:
            raise InputError(f"there are no cases to list: {report.problems[0]}")
        print(msgspec.json.encode(report.cases).decode() if as_json else case_list_text(report))
        return
    with (
        delivering(as_json, html, junit, [path for path in (model, baseline) if path]) as deliver,
        Check(chosen, options) as checking,
    ):
        if scripts:
            make_folder(scripts)
        try:
            with progress_bar(is_logged=True) as advance:
                checking.run_all(advance)
                report = checking.report()
        except KeyboardInterrupt:
            report = checking.report("interrupted")
        for finding in report.findings if scripts else ():
            name = f"{finding.clause}-{finding.case}".replace("/", "-")
            texts = {"py": finding.script, "toml": finding.model}
            texts |= {"request.json": finding.request, "reply.json": finding.reply}
            for suffix, text in texts.items():
                if scripts and text:
                    write_text(scripts / f"{name}.{suffix}", text)
        deliver(report)
