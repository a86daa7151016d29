"""Fixed-width vectors for kernels, as LLVM vector types; LLVM splits them to fit any CPU's registers.

numba's own vectoriser cannot keep an anchor row or a layer's activations in registers between loops.
`simd_types` has their operators.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .simd_types import INDEX, VectorType, call, compare, shuffle, spread

Vector = Any
"""A vector's type in annotations: it exists only in compiled code."""

_REGISTER_LANES = 16


def instruction(result_type: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Make a compiled function of `emit(context, builder, signature, *values)` and its result's type."""

    def decorate(emit: Callable[..., Any]) -> Any:
        def typed(*arguments: Any) -> Any:
            return result_type(*arguments)(*arguments), lambda *site: emit(*site[:3], *site[3])

        by_arity = {
            1: lambda _, first: typed(first),
            2: lambda _, first, second: typed(first, second),
            3: lambda _, first, second, third: typed(first, second, third),
            4: lambda _, first, second, third, fourth: typed(first, second, third, fourth),
        }
        return intrinsic(prefer_literal=True)(by_arity[emit.__code__.co_argcount - 3])

    return decorate


def _same(vector: VectorType, *_: Any) -> VectorType:
    return vector


def _operand(context: Any, builder: Any, signature: Any, position: int, value: Any) -> Any:
    """An argument as a vector like the first one."""
    return spread(context, builder, signature.args[0], signature.args[position], value)


def count_lanes(builder: Any, mask: Any) -> Any:
    return builder.ctpop(builder.zext(builder.bitcast(mask, ir.IntType(mask.type.count)), ir.IntType(64)))


def _address(context: Any, builder: Any, signature: Any, vector: VectorType, array: Any, row: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, array)
    row = context.cast(builder, row, signature.args[1], types.intp)
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, row, builder.sdiv(array.nitems, row.type(vector.count)))
    first = builder.gep(array.data, [builder.mul(row, row.type(vector.count))])
    return builder.bitcast(first, context.get_value_type(vector).as_pointer())


@instruction(lambda array, row, width: VectorType(array.dtype, width.literal_value))
def load(context: Any, builder: Any, signature: Any, array: Any, row: Any, width: Any) -> Any:
    """A row of a contiguous array, taken as rows of a constant `width`."""
    return builder.load(_address(context, builder, signature, signature.return_type, array, row), align=4)


@instruction(lambda array, row, vector: types.none)
def store(context: Any, builder: Any, signature: Any, array: Any, row: Any, vector: Any) -> Any:
    """The reverse of `load`."""
    builder.store(vector, _address(context, builder, signature, signature.args[2], array, row), align=4)
    return context.get_dummy_value()


@instruction(lambda array, index: types.none)
def prefetch(context: Any, builder: Any, signature: Any, array: Any, index: Any) -> Any:
    """Start to load the cache line of an entry of a contiguous array. Any index is safe."""
    data = context.make_array(signature.args[0])(context, builder, array).data
    entry = builder.gep(data, [context.cast(builder, index, signature.args[1], types.intp)])
    address = builder.bitcast(entry, cgutils.voidptr_t)
    call(builder, "llvm.prefetch.p0", ir.VoidType(), address, INDEX(0), INDEX(3), INDEX(1))
    return context.get_dummy_value()


@instruction(lambda scalars: VectorType(types.float32, len(scalars)))
def pack(context: Any, builder: Any, signature: Any, scalars: Any) -> Any:
    """A tuple of numbers as a float32 vector."""
    vector = ir.Constant(context.get_value_type(signature.return_type), ir.Undefined)
    for lane, given in enumerate(signature.args[0]):
        scalar = context.cast(builder, builder.extract_value(scalars, lane), given, types.float32)
        vector = builder.insert_element(vector, scalar, INDEX(lane))
    return vector


@instruction(lambda first, second: VectorType(first.dtype, 2 * first.count))
def join(context: Any, builder: Any, signature: Any, first: Any, second: Any) -> Any:
    return shuffle(builder, first, second, range(signature.return_type.count))


@instruction(_same)
def shifted(context: Any, builder: Any, signature: Any, vector: Any) -> Any:
    """Each lane moved up by one, with zero in the first."""
    count = vector.type.count
    return shuffle(builder, vector, ir.Constant(vector.type, None), [count, *range(count - 1)])


@instruction(lambda vector: VectorType(types.float32, vector.count))
def to_float(context: Any, builder: Any, signature: Any, vector: Any) -> Any:
    return builder.sitofp(vector, context.get_value_type(signature.return_type))


@instruction(_same)
def multiply_add(context: Any, builder: Any, signature: Any, vector: Any, factor: Any, addend: Any) -> Any:
    factor = _operand(context, builder, signature, 1, factor)
    return call(builder, f"llvm.fmuladd.{signature.return_type.suffix}", vector.type, vector, factor, addend)


@instruction(lambda mask, vector, other: vector)
def where(context: Any, builder: Any, signature: Any, mask: Any, vector: Any, other: Any) -> Any:
    """`vector` in the lanes of the mask, and in the rest `other`, which may be a scalar."""
    if isinstance(signature.return_type, VectorType):
        return builder.select(
            mask, vector, spread(context, builder, signature.return_type, signature.args[2], other)
        )
    parts = zip(
        cgutils.unpack_tuple(builder, vector, 2), cgutils.unpack_tuple(builder, other, 2), strict=True
    )
    return cgutils.pack_struct(builder, [builder.select(mask, *pair) for pair in parts])


@instruction(lambda mask: types.int64)
def count(context: Any, builder: Any, signature: Any, mask: Any) -> Any:
    """The lanes of a mask."""
    return count_lanes(builder, mask)


def _extreme(relation: str) -> Any:
    @instruction(_same)
    def extreme(context: Any, builder: Any, signature: Any, first: Any, second: Any) -> Any:
        second = _operand(context, builder, signature, 1, second)
        return builder.select(compare(builder, signature.args[0], relation, first, second), first, second)

    return extreme


def _integer_reduction(name: str) -> Any:
    @instruction(lambda vector: vector.dtype)
    def reduction(context: Any, builder: Any, signature: Any, vector: Any) -> Any:
        return call(
            builder, f"llvm.vector.reduce.{name}.{signature.args[0].suffix}", vector.type.element, vector
        )

    return reduction


minimum, maximum = _extreme("<"), _extreme(">")
smallest, largest = _integer_reduction("smin"), _integer_reduction("smax")


def _add_lanes(builder: Any, first: Any, second: Any, left: range, right: range) -> Any:
    return builder.fadd(shuffle(builder, first, second, left), shuffle(builder, first, second, right))


def _fold(builder: Any, vector: Any, lanes: int) -> Any:
    while (count := vector.type.count) > lanes:
        vector = _add_lanes(builder, vector, vector, range(count // 2), range(count // 2, count))
    return vector


@instruction(lambda vector: vector.dtype)
def total(context: Any, builder: Any, signature: Any, vector: Any) -> Any:
    return builder.extract_element(_fold(builder, vector, 1), INDEX(0))


@instruction(lambda vectors: VectorType(vectors.dtype.dtype, len(vectors)))
def totals(context: Any, builder: Any, signature: Any, vectors: Any) -> Any:
    """The sums of 2, 4, 8 or 16 float vectors as one vector, in far fewer shuffles than one by one."""

    def add_neighbors(first: Any, second: Any, count: int) -> Any:
        return _add_lanes(builder, first, second, range(0, count, 2), range(1, count, 2))

    parts = [_fold(builder, part, _REGISTER_LANES) for part in cgutils.unpack_tuple(builder, vectors)]
    count = parts[0].type.count
    while len(parts) > 1:
        parts = [add_neighbors(parts[at], parts[at + 1], 2 * count) for at in range(0, len(parts), 2)]
    result = parts[0]
    while result.type.count > signature.return_type.count:
        result = add_neighbors(result, result, result.type.count)
    return result
