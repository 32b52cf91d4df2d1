"""Plain text for a terminal, made safe whatever a user or a simulator put in it."""

from collections.abc import Iterable, Sequence


def printable(text: str) -> str:
    """The text with control characters spelt out, so that a terminal does not obey them."""
    if text.isprintable():
        return text
    return "".join(
        character if character.isprintable() or character == "\n" else repr(character)[1:-1]
        for character in text
    )


def table(header: Sequence[str], rows: Iterable[Sequence[str]], align: str = "") -> str:
    """Columns padded to fit. `align` has < or > for each column; the default is >."""
    lines = [[printable(cell).replace("\n", " ") for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    sides = align.ljust(len(header), ">")[: len(header)]
    template = "  ".join(f"{{:{side}{width}}}" for side, width in zip(sides, widths, strict=True))
    return "\n".join(template.format(*line).rstrip() for line in lines)
