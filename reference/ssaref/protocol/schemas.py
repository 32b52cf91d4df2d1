"""The JSON Schemas of the protocol. `python -m ssaref.protocol.schemas DIR` writes them."""

import json
import sys
from pathlib import Path

import msgspec

from ssaref.formats.files import write_text
from ssaref.protocol import messages

_REPLIES = {
    "hello": messages.HelloReply,
    "samples": messages.SamplesReply,
    "events": messages.EventsReply,
    "replay": messages.PathReply,
    "witness": messages.WitnessReply,
    "script": messages.ScriptReply,
}


def schema_files() -> dict[str, str]:
    """The text of each schema, by the name of its file."""
    schemas = {"request": msgspec.json.schema(messages.Request)}
    for op, reply in _REPLIES.items():
        (answer, refusal), definitions = msgspec.json.schema_components([reply, messages.Refusal])
        reasons = [
            {"required": [key], "properties": {key: {"type": "string"}}}
            for key in ("unsupported", "error")
        ]
        schemas[f"{op}-reply"] = {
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
