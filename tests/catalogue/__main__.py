"""Serve the protocol: ssaref check -- python -m tests.catalogue NAME [MODE...]"""

import argparse
import sys

import msgspec

from ssaref.protocol.messages import ModelMessage
from tests.catalogue.correct import CORRECT
from tests.catalogue.faults import FAULTS
from tests.catalogue.intervening import Intervening
from tests.catalogue.simulator import MODES

_FIELDS = {
    "samples": ("times", "runs", "seed"),
    "events": ("horizon", "budget", "runs", "seed"),
    "replay": ("horizon", "budget", "draws"),
}


def answer(request, simulator, name, modes):
    mode = request["op"]
    if mode == "hello":
        return {"name": name, "modes": modes, "budget": True}
    if mode not in modes:
        return {"unsupported": f"it does not offer {mode}"}
    model, fields = msgspec.convert(request["model"], ModelMessage), _FIELDS[mode]
    if not model.is_plain:  # Only `check --interventions` sends one.
        simulator, fields = Intervening(), [field for field in fields if field != "budget"]
    try:
        result = getattr(simulator, mode)(model, *(request[field] for field in fields))
    except NotImplementedError as reason:
        return {"unsupported": str(reason)}
    except RuntimeError as error:
        return {"error": str(error)}
    return result if mode == "replay" else {"samples" if mode == "samples" else "paths": result}


def main():
    entries = CORRECT | FAULTS
    parser = argparse.ArgumentParser(prog="python -m tests.catalogue", description=__doc__)
    parser.add_argument("name", choices=entries)
    parser.add_argument("modes", nargs="*", help=f"of {', '.join(MODES)}; default: all that apply")
    arguments = parser.parse_args()
    entry = entries[arguments.name]
    simulator, modes = entry.design.build(), arguments.modes or entry.modes
    for line in sys.stdin.buffer:
        reply = answer(msgspec.json.decode(line), simulator, arguments.name, modes)
        sys.stdout.buffer.write(msgspec.json.encode(reply) + b"\n")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
