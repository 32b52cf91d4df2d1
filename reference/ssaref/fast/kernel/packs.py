"""Packs: one value for each of several runs, as a Numba type that lives in vector registers.

Each operation acts lane by lane and is one IEEE 754 or integer operation, with no fast-math flag.
LLVM splits a pack to fit the processor. A plain number beside a pack is copied to each lane.
The functions here can be called only from compiled code.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    intrinsic,
    lower_builtin,
    models,
    register_model,
    type_callable,
)

from ssaref.fast.kernel.jit import CPU_FEATURES

# A pack is two registers of AVX-512 or of AVX2. No result depends on this.
LANES = 16 if "+avx512f" in CPU_FEATURES else 8

Pack = Any  # For annotations: a pack has no Python form.


class PackType(types.Type):  # type: ignore[misc]
    def __init__(self, scalar: Any, element: Any) -> None:
        self.scalar, self.vector = scalar, ir.VectorType(element, LANES)
        super().__init__(f"Pack({scalar})")


@register_model(PackType)
class _PackModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, pack: PackType) -> None:
        super().__init__(manager, pack, pack.vector)


FLOATS = PackType(types.float64, ir.DoubleType())
WORDS = PackType(types.uint64, ir.IntType(64))
FLAGS = PackType(types.boolean, ir.IntType(1))
_PACK_OF = {pack.scalar: pack for pack in (FLOATS, WORDS)}
_INDEX = ir.IntType(32)


def _intrinsic(define: Callable[..., Any]) -> Any:
    """Callers leave out the first argument of the definition."""
    return intrinsic(define)


def _spread(context: Any, builder: Any, value: Any, kind: Any, pack: PackType) -> Any:
    """A pack as it is, or a number in every lane."""
    if isinstance(kind, PackType):
        return value
    blank = ir.Constant(pack.vector, ir.Undefined)
    first = builder.insert_element(
        blank, context.cast(builder, value, kind, pack.scalar), _INDEX(0)
    )
    return builder.shuffle_vector(first, blank, ir.Constant(ir.VectorType(_INDEX, LANES), None))


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *values: Any) -> Any:
        shape = ir.FunctionType(FLOATS.vector, [FLOATS.vector] * len(values))
        function = cgutils.get_or_insert_function(builder.module, shape, f"llvm.{name}.v{LANES}f64")
        return builder.call(function, values)

    return emit


Emit = Callable[..., Any]  # From an LLVM builder and its operands to the result.


def _define(function: Any, arity: int, *meanings: tuple[PackType, Emit, Any]) -> None:
    """Give a function a meaning on some types of pack: each with its emitter and result's type."""

    def meaning(kinds: Any) -> Any:
        others = {kind for kind in kinds if not isinstance(kind, types.Number)}
        return next((each for each in meanings if others == {each[0]}), (None, None, None))

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pack, emit, _ = meaning(signature.args)
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_spread(context, builder, *pair, pack) for pair in pairs))

    typers = (  # Numba reads the arity from the typer's signature.
        lambda a: meaning([a])[2],
        lambda a, b: meaning([a, b])[2],
        lambda a, b, c: meaning([a, b, c])[2],
    )
    type_callable(function)(lambda context: typers[arity - 1])
    for place in range(arity):  # One pattern for each place of the first pack.
        pattern = [types.Number] * place + [PackType] + [types.Any] * (arity - place - 1)
        lower_builtin(function, *pattern)(lower)


def fma(first: Pack, second: Pack, third: Pack) -> Pack:
    """first × second + third, rounded once."""


def floor(pack: Pack) -> Pack:
    """The greatest whole numbers that are no larger."""


def as_words(pack: Pack) -> Pack:
    """The bits of floats."""


def as_floats(pack: Pack) -> Pack:
    """The floats with these bits."""


def running_sums(pack: Pack) -> Pack:
    """Each lane plus all before it, with at most log₂ LANES roundings."""


def last_lane(pack: Pack) -> Any:
    """The float in the last lane."""


def lanes_of(flags: Pack) -> Any:
    """An integer whose bit i is the flag of lane i."""


def _compare(sign: str) -> Callable[..., Any]:
    """A comparison that is false if either side is NaN."""
    return lambda builder, first, second: builder.fcmp_ordered(sign, first, second)


def _mask(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), ir.IntType(64))


def _running_sums(builder: Any, pack: Any) -> Any:
    zeros, lanes = ir.Constant(FLOATS.vector, None), ir.VectorType(_INDEX, LANES)
    for shift in (2**power for power in range(LANES.bit_length() - 1)):
        order = ir.Constant(lanes, list(range(LANES - shift, 2 * LANES - shift)))
        pack = builder.fadd(pack, builder.shuffle_vector(zeros, pack, order))
    return pack


def _last(builder: Any, pack: Any) -> Any:
    return builder.extract_element(pack, _INDEX(LANES - 1))


def _cast_to(pack: PackType) -> Emit:
    return lambda builder, value: builder.bitcast(value, pack.vector)


_B = ir.IRBuilder
_define(operator.add, 2, (FLOATS, _B.fadd, FLOATS), (WORDS, _B.add, WORDS))
_define(operator.sub, 2, (FLOATS, _B.fsub, FLOATS))
_define(operator.mul, 2, (FLOATS, _B.fmul, FLOATS))
_define(operator.truediv, 2, (FLOATS, _B.fdiv, FLOATS))
_define(operator.neg, 1, (FLOATS, _B.fneg, FLOATS))
_define(operator.lt, 2, (FLOATS, _compare("<"), FLAGS))
_define(operator.le, 2, (FLOATS, _compare("<="), FLAGS))
_define(operator.eq, 2, (FLOATS, _compare("=="), FLAGS))
_define(operator.ge, 2, (FLOATS, _compare(">="), FLAGS))
_define(operator.gt, 2, (FLOATS, _compare(">"), FLAGS))
_define(operator.lshift, 2, (WORDS, _B.shl, WORDS))
_define(operator.rshift, 2, (WORDS, _B.lshr, WORDS))
_define(operator.xor, 2, (WORDS, _B.xor, WORDS))
_define(operator.or_, 2, (WORDS, _B.or_, WORDS), (FLAGS, _B.or_, FLAGS))
_define(operator.and_, 2, (WORDS, _B.and_, WORDS), (FLAGS, _B.and_, FLAGS))
_define(operator.invert, 1, (FLAGS, _B.not_, FLAGS))
_define(abs, 1, (FLOATS, _llvm("fabs"), FLOATS))
_define(floor, 1, (FLOATS, _llvm("floor"), FLOATS))
_define(fma, 3, (FLOATS, _llvm("fma"), FLOATS))
_define(as_words, 1, (FLOATS, _cast_to(WORDS), WORDS))
_define(as_floats, 1, (WORDS, _cast_to(FLOATS), FLOATS))
_define(running_sums, 1, (FLOATS, _running_sums, FLOATS))
_define(last_lane, 1, (FLOATS, _last, types.float64))
_define(lanes_of, 1, (FLAGS, _mask, types.int64))


@_intrinsic
def everywhere(_: Any, number: Any) -> Any:
    """A float in every lane."""
    return FLOATS(number), lambda context, builder, _, values: _spread(
        context, builder, values[0], number, FLOATS
    )


@_intrinsic
def where(_: Any, flags: Any, chosen: Any, other: Any) -> Any:
    """Floats from `chosen` where the flag is set, and from `other` elsewhere."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values[1:], signature.args[1:], strict=True)
        return builder.select(values[0], *(_spread(context, builder, *p, FLOATS) for p in pairs))

    return FLOATS(flags, chosen, other), lower


@_intrinsic
def flags_of(_: Any, lanes: Any) -> Any:
    """The inverse of `lanes_of`."""
    return FLAGS(types.int64), lambda context, builder, _, values: builder.bitcast(
        builder.trunc(values[0], ir.IntType(LANES)), FLAGS.vector
    )


@_intrinsic
def lowest_bit(_: Any, lanes: Any) -> Any:
    """The place of the lowest bit that is set in an integer."""
    return types.int64(types.int64), lambda context, builder, _, values: builder.cttz(
        values[0], cgutils.true_bit
    )


@_intrinsic
def bit_count(_: Any, lanes: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, values: builder.ctpop(values[0])


def _row(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    sheet, row = signature.args[:2]
    data = context.make_array(sheet)(context, builder, values[0]).data
    start = builder.bitcast(data, _PACK_OF[sheet.dtype].vector.as_pointer())
    return builder.gep(start, [context.cast(builder, values[1], row, types.intp)])


@_intrinsic
def load(_: Any, sheet: Any, row: Any) -> Any:
    """One row of a contiguous array that has a column for each lane."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_row(context, builder, signature, values), align=8)

    return _PACK_OF[sheet.dtype](sheet, row), lower


@_intrinsic
def store(_: Any, sheet: Any, row: Any, pack: Any) -> Any:
    """Set one row of such an array."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _row(context, builder, signature, values), align=8)

    return types.void(sheet, row, _PACK_OF[sheet.dtype]), lower
