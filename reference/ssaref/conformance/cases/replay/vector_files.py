"""Test vectors as files: `ssaref.vectors`. This is a stored format, so fields are only added."""

from fractions import Fraction
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from ssaref.conformance.cases.replay import expectations
from ssaref.conformance.cases.replay.given_draws import Vector
from ssaref.conformance.cases.replay.published_vectors import VECTORS
from ssaref.conformance.cases.replay.tie_vectors import tie_vectors
from ssaref.core.errors import InputError, located
from ssaref.core.path import Event, Status, Step
from ssaref.formats.files import FilePath, reading, write_files
from ssaref.formats.models.loading import ModelSource, Settings, as_model
from ssaref.formats.models.toml_writer import number_text, toml_text
from ssaref.protocol.export import model_message
from ssaref.protocol.messages import ModelMessage, StatusText

VECTORS_FORMAT = 1
INDEX, SCHEMA = "vectors.json", "vectors.schema.json"
OWN_MODEL = "model"
LINE_WIDTH = 100


class ExpectedPath(Struct):
    """A path as a replay reply has it. A time is the double nearest to the exact one."""

    status: StatusText
    events: list[tuple[float, int, list[int]]]


class Convention(ExpectedPath):
    """Another path, which is no fault: it differs only where two rules meet."""

    clause: str
    rule: str


class ExactInputs(Struct):
    """The horizon and the draws as exact decimals or fractions, which doubles may only approach."""

    horizon: str
    draws: list[tuple[str, str]]


class VectorRecord(Struct):
    """One edge case: its inputs, and the path that the procedure gives."""

    id: str
    clause: str
    title: str
    catches: Annotated[str, Meta(description="The bug that the vector is aimed at.")]
    model: Annotated[str, Meta(description="A key of `models`.")]
    horizon: float
    budget: int | None
    draws: Annotated[list[tuple[float, float]], Meta(description="(E, U) pairs, with spares.")]
    expected: ExpectedPath
    conventions: list[Convention]
    decisive: Annotated[
        bool, Meta(description="False where binary64 rounding may change a channel or a stop.")
    ]
    time_tolerance: Annotated[
        float | None, Meta(description="The relative error that rounding may give a time.")
    ]
    exact: ExactInputs
    model_file: str
    draws_file: str


class VectorSet(Struct):
    """Test vectors for the direct method, with their models as the protocol carries them."""

    format: int
    vectors: list[VectorRecord]
    models: dict[str, ModelMessage]

    def __repr__(self) -> str:
        decisive = sum(vector.decisive for vector in self.vectors)
        return f"<VectorSet: {len(self.vectors)} vectors, {decisive} decisive in binary64>"


def vectors(
    model: ModelSource | None = None, out: FilePath | None = None, *, set: Settings = None
) -> VectorSet:
    """The published vectors, or those for a model's own ties. Also writes them to `out`."""
    if set and model is None:
        raise InputError("values can only be set together with a model of your own")
    own = None if model is None else as_model(model, set)
    if own:
        own.require_plain("vectors")
    chosen = tie_vectors(own) if own else VECTORS
    models = {OWN_MODEL: own} if own else {vector.model.source: vector.model for vector in chosen}
    messages = {name: model_message(each) for name, each in models.items()}
    records = [_record(vector, OWN_MODEL if own else vector.model.source) for vector in chosen]
    result = VectorSet(VECTORS_FORMAT, records, messages)
    if out is not None:
        files = {_model_file(name): toml_text(each) for name, each in models.items()}
        files |= {record.draws_file: _draws_text(record) for record in records}
        schema = json_text(msgspec.json.schema(VectorSet))
        _write(Path(out), files | {SCHEMA: schema, INDEX: json_text(result)})
    return result


def _model_file(name: str) -> str:
    return f"models/{name}.toml"


def _record(vector: Vector, model_name: str) -> VectorRecord:
    replay, steps = vector.replay(), expectations.exact_steps(vector)
    tolerance = expectations.time_tolerance(vector, steps)
    return VectorRecord(
        id=vector.id,
        clause=vector.clause,
        title=vector.title,
        catches=vector.catches,
        model=model_name,
        horizon=replay.horizon,
        budget=vector.budget,
        draws=list(replay.draws),
        expected=ExpectedPath(*_path_fields(steps)),
        conventions=[
            Convention(*_path_fields(other), clause, expectations.RULES[clause])
            for clause, other in expectations.conventions(vector, steps)
        ],
        decisive=tolerance is not None,
        time_tolerance=tolerance,
        exact=ExactInputs(
            number_text(Fraction(vector.horizon)),
            [(number_text(e), number_text(u)) for e, u in vector.draws],
        ),
        model_file=_model_file(model_name),
        draws_file=f"draws/{vector.id}.csv",
    )


def _path_fields(steps: list[Step]) -> tuple[StatusText, list[tuple[float, int, list[int]]]]:
    status, events = steps[-1].outcome, (s.outcome for s in steps if isinstance(s.outcome, Event))
    assert isinstance(status, Status)
    return status.value, [(float(time.fraction()), j, list(state)) for time, j, state in events]


def _draws_text(record: VectorRecord) -> str:
    return "".join(f"{e},{u}\n" for e, u in [("E", "U"), *record.exact.draws])


def json_text(value: object) -> str:
    """JSON for people to read and compare: what fits on a line stays on one."""

    def write(part: object, indent: str) -> str:
        flat = msgspec.json.format(msgspec.json.encode(part), indent=0).decode()
        inner = indent + "  "
        if len(indent + flat) > LINE_WIDTH and isinstance(part, dict):
            lines = [f"{inner}{write(key, '')}: {write(item, inner)}" for key, item in part.items()]
            return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
        if len(indent + flat) > LINE_WIDTH and isinstance(part, list) and isinstance(part[0], dict):
            return "[\n" + ",\n".join(inner + write(item, inner) for item in part) + f"\n{indent}]"
        return flat

    return write(msgspec.to_builtins(value), "") + "\n"


def _write(folder: Path, files: dict[str, str]) -> None:
    """Write the files, the index last. Only what an earlier index lists is replaced or removed."""
    ours = _listed_files(folder)
    for name, text in files.items():
        path = folder / name
        with located(str(path)), reading():
            if name not in ours and path.exists() and path.read_bytes() != text.encode():
                raise InputError(
                    "is in the way, and is not from an earlier set; use another folder"
                )
    write_files(folder, files)
    for path in [*folder.glob("draws/*.csv"), *folder.glob("models/*.toml")]:
        if path.relative_to(folder).as_posix() in ours - files.keys():
            path.unlink()


def _listed_files(folder: Path) -> set[str]:
    try:
        earlier = msgspec.json.decode((folder / INDEX).read_bytes(), type=VectorSet)
    except (OSError, msgspec.DecodeError):
        return set()
    files = (name for vector in earlier.vectors for name in (vector.model_file, vector.draws_file))
    return {INDEX, SCHEMA, *files}
