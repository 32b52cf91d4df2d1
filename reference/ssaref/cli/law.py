"""`ssaref law`: the distribution of a model's state, with a bound on its error."""

from typing import Annotated

from typer import Option

from ssaref.arguments import exact_number
from ssaref.cli.options import Csv, Horizon, Json, ModelFile, Plot, Points, Set, settings
from ssaref.cli.progress import progress_bar
from ssaref.core.errors import InputError
from ssaref.formats.models.loading import load
from ssaref.report.figures import figure_file


def law(
    model: ModelFile,
    horizon: Horizon,
    points: Points = 11,
    changes: Set = None,
    start: Annotated[
        list[str] | None,
        Option("--from", metavar="X=N,...", help="Start from these counts, not the model's own."),
    ] = None,
    marginal: Annotated[
        bool, Option("--marginal", help="Show the law of each species and variable at T.")
    ] = False,
    joint: Annotated[bool, Option("--joint", help="Show the law of the whole state at T.")] = False,
    all_times: Annotated[
        bool, Option("--all-times", help="Give --marginal or --joint at each of the K times.")
    ] = False,
    tolerance: Annotated[
        str | None, Option(metavar="E", help="The greatest error to allow. Default: 1e-9.")
    ] = None,
    digits: Annotated[
        int | None, Option(metavar="N", help="Solve a small model to within 10^-N.")
    ] = None,
    max_work: Annotated[
        str | None, Option(metavar="W", help="The most operations to allow. Default: 1e11.")
    ] = None,
    as_json: Json = False,
    as_csv: Csv = False,
    plot: Plot = None,
) -> None:
    """Solve the master equation: the distribution of the state, with a bound on its error."""
    if as_json and as_csv:
        raise InputError("give --json or --csv, and not both")
    if marginal and joint and as_csv:
        raise InputError("a CSV file holds one table, so give --marginal or --joint, and not both")
    if all_times and not (marginal or joint):
        raise InputError("--all-times needs --marginal or --joint")
    from ssaref import master
    from ssaref.report.law_text import LawPrinter

    loaded = load(model, set=settings(changes))
    if joint and as_csv and (taken := {"time", "probability"} & set(loaded.names)):
        raise InputError(
            f"{loaded.source}: the table has its own column {min(taken)}, so it cannot hold "
            "a species of that name; rename the species, or ask for --json"
        )
    with figure_file(plot, width=10) as figure:
        with progress_bar() as advance:
            solved = master.law(
                loaded,
                horizon,
                points,
                initial=_counts(start or []),
                tolerance=tolerance,
                digits=digits,
                max_work=max_work,
                progress=advance,
            )
        if figure:
            from ssaref.report.law_plots import draw_law

            draw_law(figure, solved)
    printer = LawPrinter(solved, marginal, joint, all_times)
    (printer.print_json if as_json else printer.print_csv if as_csv else printer.print_tables)()


def _counts(options: list[str]) -> dict[str, int]:
    counts = {}
    for pair in (pair for option in options for pair in option.split(",")):
        name, equals, text = (part.strip() for part in pair.partition("="))
        if not equals:
            raise InputError(f"--from takes counts like A=3,B=0, not {pair!r}")
        count = exact_number(f"--from {name}", text)
        if count.denominator > 1:
            raise InputError(f"--from {name}: {text} is not a whole number")
        if name in counts:
            raise InputError(f"--from gives {name} twice")
        counts[name] = int(count)
    return counts
