"""The JSON Schemas of the protocol. `python -m ssaref.protocol.schemas DIR` writes them."""

import json
import sys
from pathlib import Path

import msgspec

from ssaref.formats.files import write_text
from ssaref.protocol import messages


def schema_files() -> dict[str, str]:
    """The text of each schema, by the name of its file."""
    schemas = {"request": msgspec.json.schema(messages.Request)}
    for request, reply in messages.REPLY_TYPES.items():
        (answer, refusal), definitions = msgspec.json.schema_components([reply, messages.Refusal])
        reasons = [
            {"required": [key], "properties": {key: {"type": "string"}}}
            for key in ("unsupported", "error")
        ]
        schemas[f"{request.__struct_config__.tag}-reply"] = {
            "anyOf": [answer, refusal | {"anyOf": reasons}],
            "$defs": definitions,
        }
    header = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {
        f"{name}.schema.json": json.dumps(header | schema, indent=1, ensure_ascii=False) + "\n"
        for name, schema in schemas.items()
    }


if __name__ == "__main__":
    for name, text in schema_files().items():
        write_text(Path(sys.argv[1], name), text)
