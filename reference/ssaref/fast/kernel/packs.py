"""Packs: a Numba type for a SIMD vector, which holds one value in each lane.

Each operation acts lane by lane and is one IEEE 754 or integer operation, with no fast-math flag.
LLVM splits a pack to fit the processor. A plain number given for a pack is copied to each lane.
Only compiled code can call the functions here, and it leaves out their first argument.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, lower_cast, models, register_model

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
_INDICES = ir.VectorType(_INDEX, LANES)


@lower_cast(types.Number, PackType)  # type: ignore[untyped-decorator]
def _broadcast(context: Any, builder: Any, kind: Any, pack: PackType, number: Any) -> Pack:
    return everywhere(builder, context.cast(builder, number, kind, pack.scalar))


def _define(function: Any, emit: Callable[..., Any], result: Any, *parameters: Any) -> Any:
    """Let compiled code call a function. `emit` gets an LLVM builder and the operands."""

    class Typing(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, arguments: Any, keywords: Any) -> Any:
            if len(arguments) != len(parameters):
                return None
            # Some arguments may be plain numbers, but not all: 1 + 2 is not a sum of packs.
            others = [a for a, wanted in zip(arguments, parameters, strict=True) if a != wanted]
            fits = len(others) < len(arguments) and all(isinstance(a, types.Number) for a in others)
            return result(*parameters) if fits else None

    infer_global(function, types.Function(Typing))
    lower_builtin(function, *parameters)(lambda _, builder, __, values: emit(builder, *values))
    return function


def _operation(result: Any, *parameters: Any) -> Callable[[Callable[..., Any]], Any]:
    """The same as a decorator, for a function that emits its own code."""
    return lambda emit: _define(emit, emit, result, *parameters)


def _llvm(builder: Any, name: str, *packs: Pack) -> Pack:
    shape = ir.FunctionType(FLOATS.vector, [FLOATS.vector] * len(packs))
    function = cgutils.get_or_insert_function(builder.module, shape, f"llvm.{name}.v{LANES}f64")
    return builder.call(function, packs)


def _compare(sign: str) -> Callable[..., Pack]:
    """A comparison that is false if either side is NaN."""
    return lambda builder, first, second: builder.fcmp_ordered(sign, first, second)


_B = ir.IRBuilder
for _pack, _result, _emitters in (
    (FLOATS, FLOATS, {"add": _B.fadd, "sub": _B.fsub, "mul": _B.fmul, "truediv": _B.fdiv}),
    (FLOATS, FLAGS, {"lt": _compare("<"), "le": _compare("<="), "eq": _compare("==")}),
    (FLOATS, FLAGS, {"gt": _compare(">"), "ge": _compare(">=")}),
    (WORDS, WORDS, {"add": _B.add, "lshift": _B.shl, "rshift": _B.lshr}),
    (WORDS, WORDS, {"or_": _B.or_, "and_": _B.and_, "xor": _B.xor}),
    (FLAGS, FLAGS, {"or_": _B.or_, "and_": _B.and_}),
):
    for _name, _emit in _emitters.items():
        _define(getattr(operator, _name), _emit, _result, _pack, _pack)
_define(operator.neg, _B.fneg, FLOATS, FLOATS)
_define(operator.invert, _B.not_, FLAGS, FLAGS)
_define(abs, lambda builder, pack: _llvm(builder, "fabs", pack), FLOATS, FLOATS)


@_operation(FLOATS, types.float64)
def everywhere(builder: Any, number: Any) -> Pack:
    """A number in every lane."""
    blank = ir.Constant(ir.VectorType(number.type, LANES), ir.Undefined)
    first = builder.insert_element(blank, number, _INDEX(0))
    return builder.shuffle_vector(first, blank, ir.Constant(_INDICES, None))


@_operation(FLOATS, FLAGS, FLOATS, FLOATS)
def where(builder: Any, flags: Pack, chosen: Pack, other: Pack) -> Pack:
    return builder.select(flags, chosen, other)


@_operation(FLOATS, FLOATS, FLOATS, FLOATS)
def fma(builder: Any, first: Pack, second: Pack, third: Pack) -> Pack:
    """first × second + third, rounded once."""
    return _llvm(builder, "fma", first, second, third)


@_operation(FLOATS, FLOATS)
def floor(builder: Any, pack: Pack) -> Pack:
    return _llvm(builder, "floor", pack)


@_operation(WORDS, FLOATS)
def as_words(builder: Any, pack: Pack) -> Pack:
    return builder.bitcast(pack, WORDS.vector)


@_operation(FLOATS, WORDS)
def as_floats(builder: Any, pack: Pack) -> Pack:
    return builder.bitcast(pack, FLOATS.vector)


@_operation(FLOATS, FLOATS)
def running_sums(builder: Any, pack: Pack) -> Pack:
    """Each lane plus all before it, with at most log₂ LANES roundings."""
    zeros = ir.Constant(FLOATS.vector, None)
    for shift in (2**power for power in range(LANES.bit_length() - 1)):
        order = ir.Constant(_INDICES, list(range(LANES - shift, 2 * LANES - shift)))
        pack = builder.fadd(pack, builder.shuffle_vector(zeros, pack, order))
    return pack


@_operation(types.float64, FLOATS)
def last_lane(builder: Any, pack: Pack) -> Any:
    return builder.extract_element(pack, _INDEX(LANES - 1))


@_operation(types.int64, FLAGS)
def lanes_of(builder: Any, flags: Pack) -> Any:
    """A bit mask: an integer whose bit i is the flag of lane i."""
    return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), ir.IntType(64))


@_operation(FLAGS, types.int64)
def flags_of(builder: Any, mask: Any) -> Pack:
    return builder.bitcast(builder.trunc(mask, ir.IntType(LANES)), FLAGS.vector)


@_operation(types.int64, types.int64)
def lowest_bit(builder: Any, mask: Any) -> Any:
    """The position of the lowest bit that is set."""
    return builder.cttz(mask, cgutils.true_bit)


@_operation(types.int64, types.int64)
def bit_count(builder: Any, mask: Any) -> Any:
    return builder.ctpop(mask)


@_operation(types.uint64, types.uint64)
def opaque(builder: Any, word: Any) -> Any:
    """The same word, about which the optimiser then knows nothing."""
    return builder.asm(ir.FunctionType(word.type, [word.type]), "", "=r,0", [word], False)


@intrinsic  # type: ignore[untyped-decorator]
def either(_: Any, flag: Any, chosen: Any, other: Any) -> Any:
    """`chosen if flag else other`, with no branch for the processor to guess wrongly."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        choice = builder.select(*values)
        choice.set_metadata("unpredictable", builder.module.add_metadata([]))
        return choice

    return types.int64(types.boolean, types.int64, types.int64), lower


def _row(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    memory, row = signature.args[:2]
    data = context.make_array(memory)(context, builder, values[0]).data
    start = builder.bitcast(data, ir.VectorType(data.type.pointee, LANES).as_pointer())
    return builder.gep(start, [context.cast(builder, values[1], row, types.intp)])


@intrinsic  # type: ignore[untyped-decorator]
def load(_: Any, memory: Any, row: Any) -> Any:
    """One row of a contiguous array that has a column for each lane."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_row(context, builder, signature, values), align=8)

    return _PACK_OF[memory.dtype](memory, row), lower


@intrinsic  # type: ignore[untyped-decorator]
def store(_: Any, memory: Any, row: Any, pack: Any) -> Any:
    """Set one row of such an array."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _row(context, builder, signature, values), align=8)

    return types.void(memory, row, _PACK_OF[memory.dtype]), lower


def _cell(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    lane = context.cast(builder, values[2], signature.args[2], types.intp)
    kind = context.get_value_type(signature.args[0].dtype).as_pointer()
    return builder.gep(builder.bitcast(_row(context, builder, signature, values), kind), [lane])


@intrinsic  # type: ignore[untyped-decorator]
def cell(_: Any, memory: Any, row: Any, lane: Any) -> Any:
    """`memory[row, lane]`, without Numba's work on the shape and on negative indices."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_cell(context, builder, signature, values))

    return memory.dtype(memory, row, lane), lower


@intrinsic  # type: ignore[untyped-decorator]
def set_cell(_: Any, memory: Any, row: Any, lane: Any, number: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[3], _cell(context, builder, signature, values))

    return types.void(memory, row, lane, memory.dtype), lower
