"""Packs: one value for each of several runs, as a Numba type that lives in vector registers.

Each operation acts lane by lane and is one IEEE 754 or integer operation, with no fast-math flag.
LLVM splits a pack to fit the processor. A plain number beside a pack is copied to each lane.
The functions here can be called only from compiled code.
"""

import operator
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import (
    intrinsic,
    lower_builtin,
    models,
    register_jitable,
    register_model,
    type_callable,
)

# Two AVX-512 registers, or two of AVX2. No result depends on this.
_FEATURES = numba.config.CPU_FEATURES
LANES = 16 if "+avx512f" in (get_host_cpu_features() if _FEATURES is None else _FEATURES) else 8

Pack = Any  # For annotations: a pack has no Python form.

# Compiled code allocates nothing, so it needs no reference counts. x/0 is infinite, as in IEEE 754.
OPTIONS = {"_nrt": False, "error_model": "numpy"}
inlined = register_jitable(forceinline=True, **OPTIONS)
# The same, but before LLVM sees it. That saves compiling a large function that has one caller twice.
merged = numba.njit(inline="always", **OPTIONS)
compiled = register_jitable(**OPTIONS)


def cached(function: Any) -> Any:
    """Compile on first use, without the interpreter's lock, and keep the result if we can."""
    try:
        return numba.njit(function, nogil=True, cache=True, **OPTIONS)
    except RuntimeError:  # No folder for a cache can be written.
        return numba.njit(function, nogil=True, **OPTIONS)


class PackType(types.Type):
    def __init__(self, scalar: Any, element: Any) -> None:
        self.scalar, self.vector = scalar, ir.VectorType(element, LANES)
        super().__init__(f"Pack({scalar})")


@register_model(PackType)
class _PackModel(models.PrimitiveModel):
    def __init__(self, manager: Any, pack: PackType) -> None:
        super().__init__(manager, pack, pack.vector)


FLOATS = PackType(types.float64, ir.DoubleType())
WORDS = PackType(types.uint64, ir.IntType(64))
FLAGS = PackType(types.boolean, ir.IntType(1))
_PACK_OF = {pack.scalar: pack for pack in (FLOATS, WORDS)}
_INDEX = ir.IntType(32)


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


def _define(function: Any, pack: PackType, emit: Any, result: Any = None, arity: int = 2) -> None:
    """Give `function` a meaning on packs of one type."""

    def resolve(*kinds: Any) -> Any:
        fits = all(kind == pack or isinstance(kind, types.Number) for kind in kinds)
        return (result or pack) if fits and pack in kinds else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_spread(context, builder, *pair, pack) for pair in pairs))

    typers = (lambda a: resolve(a), lambda a, b: resolve(a, b), lambda a, b, c: resolve(a, b, c))
    type_callable(function)(lambda context: typers[arity - 1])
    key = (function, arity)
    if key not in _EMITTERS:
        _EMITTERS[key] = {}
        for place in range(arity):  # One pattern for each place of the first pack.
            pattern = [types.Number] * place + [PackType] + [types.Any] * (arity - place - 1)
            lower_builtin(function, *pattern)(_dispatch(_EMITTERS[key], place))
    _EMITTERS[key][pack] = lower


_EMITTERS: dict[tuple[Any, int], dict[PackType, Any]] = {}


def _dispatch(emitters: dict[PackType, Any], place: int) -> Any:
    return lambda context, builder, signature, values: emitters[signature.args[place]](
        context, builder, signature, values
    )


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


_B = ir.IRBuilder
for _function, _pack, _emit in (
    (operator.add, FLOATS, _B.fadd),
    (operator.sub, FLOATS, _B.fsub),
    (operator.mul, FLOATS, _B.fmul),
    (operator.truediv, FLOATS, _B.fdiv),
    (operator.add, WORDS, _B.add),
    (operator.lshift, WORDS, _B.shl),
    (operator.rshift, WORDS, _B.lshr),
    (operator.xor, WORDS, _B.xor),
    (operator.or_, WORDS, _B.or_),
    (operator.and_, WORDS, _B.and_),
    (operator.or_, FLAGS, _B.or_),
    (operator.and_, FLAGS, _B.and_),
):
    _define(_function, _pack, _emit)
for _function, _sign in (
    (operator.lt, "<"),
    (operator.le, "<="),
    (operator.eq, "=="),
    (operator.ge, ">="),
    (operator.gt, ">"),
):
    _define(_function, FLOATS, _compare(_sign), FLAGS)
_define(operator.neg, FLOATS, _B.fneg, arity=1)
_define(operator.invert, FLAGS, _B.not_, arity=1)
_define(abs, FLOATS, _llvm("fabs"), arity=1)
_define(floor, FLOATS, _llvm("floor"), arity=1)
_define(fma, FLOATS, _llvm("fma"), arity=3)
_define(as_words, FLOATS, lambda builder, pack: builder.bitcast(pack, WORDS.vector), WORDS, 1)
_define(as_floats, WORDS, lambda builder, pack: builder.bitcast(pack, FLOATS.vector), FLOATS, 1)
_define(running_sums, FLOATS, _running_sums, arity=1)
_define(last_lane, FLOATS, _last, types.float64, 1)
_define(lanes_of, FLAGS, _mask, types.int64, 1)


@intrinsic
def everywhere(_: Any, number: Any) -> Any:
    """A float in every lane."""
    return FLOATS(number), lambda context, builder, _, values: _spread(
        context, builder, values[0], number, FLOATS
    )


@intrinsic
def where(_: Any, flags: Any, chosen: Any, other: Any) -> Any:
    """Floats from `chosen` where the flag is set, and from `other` elsewhere."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values[1:], signature.args[1:], strict=True)
        return builder.select(values[0], *(_spread(context, builder, *p, FLOATS) for p in pairs))

    return FLOATS(flags, chosen, other), lower


@intrinsic
def flags_of(_: Any, lanes: Any) -> Any:
    """The inverse of `lanes_of`."""
    return FLAGS(types.int64), lambda context, builder, _, values: builder.bitcast(
        builder.trunc(values[0], ir.IntType(LANES)), FLAGS.vector
    )


@intrinsic
def lowest_bit(_: Any, lanes: Any) -> Any:
    """The place of the lowest bit that is set in an integer."""
    return types.int64(types.int64), lambda context, builder, _, values: builder.cttz(
        values[0], cgutils.true_bit
    )


@intrinsic
def bit_count(_: Any, lanes: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, values: builder.ctpop(values[0])


def _row(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    sheet, row = signature.args[:2]
    data = context.make_array(sheet)(context, builder, values[0]).data
    start = builder.bitcast(data, _PACK_OF[sheet.dtype].vector.as_pointer())
    return builder.gep(start, [context.cast(builder, values[1], row, types.intp)])


@intrinsic
def load(_: Any, sheet: Any, row: Any) -> Any:
    """One row of a contiguous array that has a column for each lane."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_row(context, builder, signature, values), align=8)

    return _PACK_OF[sheet.dtype](sheet, row), lower


@intrinsic
def store(_: Any, sheet: Any, row: Any, pack: Any) -> Any:
    """Set one row of such an array."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _row(context, builder, signature, values), align=8)

    return types.void(sheet, row, _PACK_OF[sheet.dtype]), lower
