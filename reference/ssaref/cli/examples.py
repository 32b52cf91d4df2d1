"""`ssaref examples`: the built-in example models."""

from typing import Annotated

from typer import Argument

from ssaref.formats.models.loading import EXAMPLE_PREFIX, example_names, example_text
from ssaref.report.text import table


def examples(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="Print this one's TOML.")] = None,
) -> None:
    """List the example models, or print one."""
    if name is not None:
        print(example_text(name), end="")
        return
    # An example's first line is a comment that sums it up.
    rows = [(name, example_text(name).splitlines()[0].lstrip("# ")) for name in example_names()]
    print(table(("name", "model"), rows, "<<"))
    print(f"\nUse one like this: ssaref run {EXAMPLE_PREFIX}infection --horizon 2 --seed 1")
