"""`ssaref inspect`: a model's state space and its edge cases."""

from typing import Annotated

from typer import Exit, Option

from ssaref.cli.options import Json, ModelFile, Set, settings
from ssaref.cli.progress import progress_bar

_STRICT_STATUS = {True: 0, False: 1, None: 3}


def inspect(
    model: ModelFile,
    max_states: Annotated[
        int | None,
        Option(metavar="N", min=1, help="Examine up to N states. Default: about a second's worth."),
    ] = None,
    states: Annotated[bool, Option("--states", help="List every state examined.")] = False,
    strict: Annotated[
        bool, Option("--strict", help="Exit with 1 if the model is ill-posed, or 3 if unsure.")
    ] = False,
    changes: Set = None,
    as_json: Json = False,
) -> None:
    """Find a model's reachable states, conservation laws, ill-posed states and numeric hazards."""
    from ssaref import inspection
    from ssaref.report.inspection_text import inspection_json, inspection_text

    with progress_bar(enabled=max_states is not None) as advance:
        result = inspection.inspect(
            model,
            max_states=max_states,
            set=settings(changes),
            progress=lambda count: advance(count / (max_states or count), f"{count:,} states"),
        )
    print((inspection_json if as_json else inspection_text)(result, states))
    if strict:
        raise Exit(_STRICT_STATUS[result.well_posed])
