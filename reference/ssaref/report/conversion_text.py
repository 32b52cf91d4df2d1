"""A conversion as text and as JSON."""

import json

from ssaref.conversion import Conversion
from ssaref.formats.models.toml_writer import number_text
from ssaref.formats.wording import counted
from ssaref.report.text import printable

FORMAT_VERSION = 1


def conversion_text(result: Conversion) -> str:
    width = max((len(change.kind) for change in result.changes), default=0)
    lines = [f"{change.kind:{width}}  {change}" for change in result.changes]
    model = result.model
    lines.append(
        f"Wrote {result.out}: {len(model.species):,} species, "
        f"{counted(len(model.channels), 'channel')}, {counted(len(result.changes), 'change')}."
    )
    return "\n".join(map(printable, lines))


def conversion_json(result: Conversion) -> str:
    document = {
        "version": FORMAT_VERSION,
        "model": result.source,
        "out": result.out,
        "scale": json.loads(text) if "/" not in (text := number_text(result.scale)) else text,
        "scale_reason": result.scale_reason,
        "changes": [change._asdict() for change in result.changes],
    }
    return json.dumps(document, indent=2)
