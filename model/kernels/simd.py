"""Fixed-width vectors for kernels, as LLVM vector types; LLVM splits them to fit any CPU's registers.

numba's own vectoriser cannot keep an anchor row or a layer's activations in registers between loops.
Vectors support `+ - * /`, with each other and with a scalar on the right.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from .compiled import ROUTINE

Vector = Any
"""A vector's type in annotations: it exists only in compiled code."""

_INDEX = ir.IntType(32)
_REGISTER_LANES = 16


class VectorType(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        self.is_float = isinstance(dtype, types.Float)
        self.suffix = f"v{count}{'f' if self.is_float else 'i'}{dtype.bitwidth}"
        super().__init__(name=self.suffix)


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: VectorType) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.count))


def _instruction(result_type: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Make a compiled function of `emit(context, builder, signature, *values)` and its result's type."""

    def decorate(emit: Callable[..., Any]) -> Any:
        def typed(*arguments: Any) -> Any:
            return result_type(*arguments)(*arguments), lambda *site: emit(*site[:3], *site[3])

        by_arity = {
            1: lambda _, first: typed(first),
            2: lambda _, first, second: typed(first, second),
            3: lambda _, first, second, third: typed(first, second, third),
        }
        return intrinsic(prefer_literal=True)(by_arity[emit.__code__.co_argcount - 3])

    return decorate


def _same(vector: VectorType, *_: Any) -> VectorType:
    return vector


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    function_type = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, function_type, name), values)


def _shuffle(builder: Any, first: Any, second: Any, lanes: Any) -> Any:
    picks = [_INDEX(lane) for lane in lanes]
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INDEX, len(picks)), picks))


def _operand(context: Any, builder: Any, signature: Any, position: int, value: Any) -> Any:
    """An argument as a vector like the first one: a scalar goes to every lane."""
    vector, given = signature.args[0], signature.args[position]
    if isinstance(given, VectorType):
        return value
    blank = ir.Constant(context.get_value_type(vector), ir.Undefined)
    first = builder.insert_element(blank, context.cast(builder, value, given, vector.dtype), _INDEX(0))
    return _shuffle(builder, first, blank, [0] * vector.count)


def _address(context: Any, builder: Any, signature: Any, vector: VectorType, array: Any, row: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, array)
    row = context.cast(builder, row, signature.args[1], types.intp)
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, row, builder.sdiv(array.nitems, row.type(vector.count)))
    first = builder.gep(array.data, [builder.mul(row, row.type(vector.count))])
    return builder.bitcast(first, context.get_value_type(vector).as_pointer())


@_instruction(lambda array, row, width: VectorType(array.dtype, width.literal_value))
def load(context: Any, builder: Any, signature: Any, array: Any, row: Any, width: Any) -> Any:
    """A row of a contiguous array, taken as rows of a constant `width`."""
    return builder.load(_address(context, builder, signature, signature.return_type, array, row), align=4)


@_instruction(lambda array, row, vector: types.none)
def store(context: Any, builder: Any, signature: Any, array: Any, row: Any, vector: Any) -> Any:
    """The reverse of `load`."""
    builder.store(vector, _address(context, builder, signature, signature.args[2], array, row), align=4)
    return context.get_dummy_value()


@_instruction(lambda array, index: types.none)
def prefetch(context: Any, builder: Any, signature: Any, array: Any, index: Any) -> Any:
    """Start to load the cache line of an entry of a contiguous array. Any index is safe."""
    data = context.make_array(signature.args[0])(context, builder, array).data
    entry = builder.gep(data, [context.cast(builder, index, signature.args[1], types.intp)])
    address = builder.bitcast(entry, cgutils.voidptr_t)
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _INDEX(0), _INDEX(3), _INDEX(1))
    return context.get_dummy_value()


@_instruction(lambda scalars: VectorType(types.float32, len(scalars)))
def pack(context: Any, builder: Any, signature: Any, scalars: Any) -> Any:
    """A tuple of numbers as a float32 vector."""
    vector = ir.Constant(context.get_value_type(signature.return_type), ir.Undefined)
    for lane, given in enumerate(signature.args[0]):
        scalar = context.cast(builder, builder.extract_value(scalars, lane), given, types.float32)
        vector = builder.insert_element(vector, scalar, _INDEX(lane))
    return vector


@_instruction(lambda first, second: VectorType(first.dtype, 2 * first.count))
def join(context: Any, builder: Any, signature: Any, first: Any, second: Any) -> Any:
    return _shuffle(builder, first, second, range(signature.return_type.count))


@_instruction(_same)
def shifted(context: Any, builder: Any, signature: Any, vector: Any) -> Any:
    """Each lane moved up by one, with zero in the first."""
    count = vector.type.count
    return _shuffle(builder, vector, ir.Constant(vector.type, None), [count, *range(count - 1)])


@_instruction(lambda vector: VectorType(types.float32, vector.count))
def to_float(context: Any, builder: Any, signature: Any, vector: Any) -> Any:
    return builder.sitofp(vector, context.get_value_type(signature.return_type))


@_instruction(_same)
def sqrt(context: Any, builder: Any, signature: Any, vector: Any) -> Any:
    return _call(builder, f"llvm.sqrt.{signature.return_type.suffix}", vector.type, vector)


@_instruction(_same)
def multiply_add(context: Any, builder: Any, signature: Any, vector: Any, factor: Any, addend: Any) -> Any:
    factor = _operand(context, builder, signature, 1, factor)
    return _call(builder, f"llvm.fmuladd.{signature.return_type.suffix}", vector.type, vector, factor, addend)


@_instruction(_same)
def where_above(context: Any, builder: Any, signature: Any, vector: Any, test: Any, floor: Any) -> Any:
    """`vector` where `test > floor`, and zero in the other lanes."""
    above = builder.fcmp_ordered(">", test, _operand(context, builder, signature, 2, floor))
    return builder.select(above, vector, ir.Constant(vector.type, None))


def _compare(builder: Any, vector: VectorType, relation: str, first: Any, second: Any) -> Any:
    return (builder.fcmp_ordered if vector.is_float else builder.icmp_signed)(relation, first, second)


@_instruction(lambda first, second: types.boolean)
def any_below(context: Any, builder: Any, signature: Any, first: Any, second: Any) -> Any:
    below = _compare(builder, signature.args[0], "<", first, second)
    return _call(builder, f"llvm.vector.reduce.or.v{below.type.count}i1", ir.IntType(1), below)


def _extreme(relation: str) -> Any:
    @_instruction(_same)
    def extreme(context: Any, builder: Any, signature: Any, first: Any, second: Any) -> Any:
        second = _operand(context, builder, signature, 1, second)
        return builder.select(_compare(builder, signature.args[0], relation, first, second), first, second)

    return extreme


def _integer_reduction(name: str) -> Any:
    @_instruction(lambda vector: vector.dtype)
    def reduction(context: Any, builder: Any, signature: Any, vector: Any) -> Any:
        return _call(
            builder, f"llvm.vector.reduce.{name}.{signature.args[0].suffix}", vector.type.element, vector
        )

    return reduction


minimum, maximum = _extreme("<"), _extreme(">")
smallest, largest = _integer_reduction("smin"), _integer_reduction("smax")


def _add_lanes(builder: Any, first: Any, second: Any, left: range, right: range) -> Any:
    return builder.fadd(_shuffle(builder, first, second, left), _shuffle(builder, first, second, right))


def _fold(builder: Any, vector: Any, lanes: int) -> Any:
    while (count := vector.type.count) > lanes:
        vector = _add_lanes(builder, vector, vector, range(count // 2), range(count // 2, count))
    return vector


@_instruction(lambda vector: vector.dtype)
def total(context: Any, builder: Any, signature: Any, vector: Any) -> Any:
    return builder.extract_element(_fold(builder, vector, 1), _INDEX(0))


@_instruction(lambda vectors: VectorType(vectors.dtype.dtype, len(vectors)))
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


def _define_operator(python_operator: Any, on_floats: str, on_integers: str) -> None:
    @_instruction(_same)
    def apply(context: Any, builder: Any, signature: Any, first: Any, second: Any) -> Any:
        name = on_floats if signature.args[0].is_float else on_integers
        return getattr(builder, name)(first, _operand(context, builder, signature, 1, second))

    def choose(first, second):  # type: ignore[no-untyped-def]  # numba wants the lambda's exact signature
        return (lambda first, second: apply(first, second)) if isinstance(first, VectorType) else None

    overload(python_operator, jit_options=ROUTINE | {"forceinline": True})(choose)


_define_operator(operator.add, "fadd", "add")
_define_operator(operator.sub, "fsub", "sub")
_define_operator(operator.mul, "fmul", "mul")
_define_operator(operator.truediv, "fdiv", "sdiv")
