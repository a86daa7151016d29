"""The vector types of `simd`, with Python's operators on them.

A routine that is written for real or complex numbers, and has no branch, therefore also takes vectors.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, make_attribute_wrapper, models, register_model, type_callable

INDEX = ir.IntType(32)


class VectorType(types.Type):
    """Of floats or integers, or of the booleans that comparisons give."""

    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        self.is_float = isinstance(dtype, types.Float)
        self.suffix = f"v{count}{'f' if self.is_float else 'i'}{getattr(dtype, 'bitwidth', 1)}"
        super().__init__(name=self.suffix)


class ComplexType(types.Type):
    def __init__(self, part: VectorType) -> None:
        self.part = part
        super().__init__(name=f"complex {part}")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: VectorType) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.count))


@register_model(ComplexType)
class _ComplexModel(models.StructModel):
    def __init__(self, manager: Any, vector: ComplexType) -> None:
        super().__init__(manager, vector, [("real", vector.part), ("imag", vector.part)])


make_attribute_wrapper(ComplexType, "real", "real")
make_attribute_wrapper(ComplexType, "imag", "imag")


def call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    function_type = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, function_type, name), values)


def shuffle(builder: Any, first: Any, second: Any, lanes: Any) -> Any:
    picks = [INDEX(lane) for lane in lanes]
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(INDEX, len(picks)), picks))


def spread(context: Any, builder: Any, vector: VectorType, given: Any, value: Any) -> Any:
    """A value of the type `given` as a `vector`: a scalar goes to every lane."""
    if isinstance(given, VectorType):
        return value
    blank = ir.Constant(context.get_value_type(vector), ir.Undefined)
    first = builder.insert_element(blank, context.cast(builder, value, given, vector.dtype), INDEX(0))
    return shuffle(builder, first, blank, [0] * vector.count)


def compare(builder: Any, vector: VectorType, relation: str, first: Any, second: Any) -> Any:
    return (builder.fcmp_ordered if vector.is_float else builder.icmp_signed)(relation, first, second)


def _vector_among(*operands: Any) -> VectorType | None:
    return next((operand for operand in operands if isinstance(operand, VectorType)), None)


def _binary(function: Any, result_type: Callable[[VectorType], Any], emit: Callable[..., Any]) -> None:
    """Define `function` of two vectors, or of one and a scalar, as `emit(builder, vector type, *values)`."""

    def typer(first: Any, second: Any) -> Any:
        vector = _vector_among(first, second)
        return result_type(vector) if vector else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector: Any = _vector_among(*signature.args)
        operands = (
            spread(context, builder, vector, *each) for each in zip(signature.args, values, strict=True)
        )
        return emit(builder, vector, *operands)

    type_callable(function)(lambda _: typer)
    lower_builtin(function, VectorType, types.Any)(lower)
    lower_builtin(function, types.Number, VectorType)(lower)


def _unary(function: Any, emit: Callable[..., Any]) -> None:
    type_callable(function)(lambda _: lambda vector: _vector_among(vector))
    lower_builtin(function, VectorType)(
        lambda _, builder, signature, values: emit(builder, signature.return_type, *values)
    )


def _arithmetic(function: Any, on_floats: str, on_integers: str) -> None:
    def emit(builder: Any, vector: VectorType, *values: Any) -> Any:
        return getattr(builder, on_floats if vector.is_float else on_integers)(*values)

    _binary(function, lambda vector: vector, emit)


def _comparison(function: Any, relation: str) -> None:
    def emit(builder: Any, vector: VectorType, *values: Any) -> Any:
        return compare(builder, vector, relation, *values)

    _binary(function, lambda vector: VectorType(types.boolean, vector.count), emit)


def _complex_arithmetic(function: Any, emit: Callable[..., Any]) -> None:
    """Define `function` of the vectors a + bi and c + di, with `emit(builder, a, b, c, d)` as its parts."""

    def typer(first: Any, second: Any) -> Any:
        return first if isinstance(first, ComplexType) and first == second else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        parts = [part for value in values for part in cgutils.unpack_tuple(builder, value, 2)]
        return cgutils.pack_struct(builder, emit(builder, *parts))

    type_callable(function)(lambda _: typer)
    lower_builtin(function, ComplexType, ComplexType)(lower)


_arithmetic(operator.add, "fadd", "add")
_arithmetic(operator.sub, "fsub", "sub")
_arithmetic(operator.mul, "fmul", "mul")
_arithmetic(operator.truediv, "fdiv", "sdiv")
_arithmetic(operator.and_, "and_", "and_")
_arithmetic(operator.or_, "or_", "or_")
_comparison(operator.gt, ">")
_comparison(operator.lt, "<")
_comparison(operator.le, "<=")
_comparison(operator.eq, "==")
_unary(operator.invert, lambda builder, vector, value: builder.not_(value))
_unary(np.sqrt, lambda builder, vector, value: call(builder, f"llvm.sqrt.{vector.suffix}", value.type, value))
_binary(complex, ComplexType, lambda builder, vector, *parts: cgutils.pack_struct(builder, parts))
_complex_arithmetic(operator.add, lambda builder, a, b, c, d: (builder.fadd(a, c), builder.fadd(b, d)))
_complex_arithmetic(operator.sub, lambda builder, a, b, c, d: (builder.fsub(a, c), builder.fsub(b, d)))
_complex_arithmetic(
    operator.mul,
    lambda builder, a, b, c, d: (
        builder.fsub(builder.fmul(a, c), builder.fmul(b, d)),
        builder.fadd(builder.fmul(a, d), builder.fmul(b, c)),
    ),
)
