"""The options of `check` that describe an ordinary program."""

from typing import Annotated

from typer import Option

TemplateCommand = Annotated[
    str | None,
    Option(
        metavar="'COMMAND'",
        help="An ordinary program that writes a table. Placeholders: {sbml}, {toml}, {net} or "
        "{json}; {horizon}, {points}, {intervals}, {step}; {seed}, {runs}, {out}.",
    ),
]
TemplateTable = Annotated[
    str | None,
    Option(metavar="FILE", help="The file that the template really writes, like '{out}.cdat'."),
]
TemplateColumns = Annotated[
    str | None,
    Option(metavar="NAMES", help="The columns of a table without a header, like 'time,{species}'."),
]
DeclineStatus = Annotated[
    int | None,
    Option(metavar="N", help="The exit status by which the template declines. Default: 77."),
]
