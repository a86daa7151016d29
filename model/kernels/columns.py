"""Tables with a column for each item, which kernels read and write several columns at a time, as vectors."""

from typing import Any

from numba import types
from numba.core import cgutils

from .simd import count_lanes, instruction
from .simd_types import INDEX, VectorType, call


def _stretch(
    context: Any, builder: Any, table_type: Any, table: Any, row: int, start: Any, vector: Any
) -> Any:
    """The address of a `vector` in a row of a table, from the column `start` on."""
    table = context.make_array(table_type)(context, builder, table)
    rows, columns = cgutils.unpack_tuple(builder, table.shape)
    if context.enable_boundscheck:
        for index, size in (
            (start.type(row), rows),
            (start, builder.sub(columns, start.type(vector.count - 1))),
        ):
            cgutils.do_boundscheck(context, builder, index, size)
    first = builder.gep(table.data, [builder.add(builder.mul(columns, start.type(row)), start)])
    return builder.bitcast(first, vector.as_pointer())


@instruction(
    lambda table, start, rows, width: types.UniTuple(
        VectorType(table.dtype, width.literal_value), rows.literal_value
    )
)
def read(context: Any, builder: Any, signature: Any, table: Any, start: Any, rows: Any, width: Any) -> Any:
    """`width` columns of a table from `start` on, as a vector for each of its first `rows`."""
    result = signature.return_type
    vector = context.get_value_type(result.dtype)
    places = (
        _stretch(context, builder, signature.args[0], table, row, start, vector) for row in range(len(result))
    )
    return context.make_tuple(builder, result, [builder.load(place, align=4) for place in places])


@instruction(lambda table, start, vectors: types.none)
def write(context: Any, builder: Any, signature: Any, table: Any, start: Any, vectors: Any) -> Any:
    """The reverse of `read`."""
    for row, vector in enumerate(cgutils.unpack_tuple(builder, vectors)):
        place = _stretch(context, builder, signature.args[0], table, row, start, vector.type)
        builder.store(vector, place, align=4)
    return context.get_dummy_value()


@instruction(lambda table, start, mask, vectors: types.int64)
def append(
    context: Any, builder: Any, signature: Any, table: Any, start: Any, mask: Any, vectors: Any
) -> Any:
    """Like `write` for the lanes of a mask alone, and returns where they end. The rest is spoilt."""
    ends = [start.type(0)]
    for lane in range(mask.type.count):
        ends.append(
            builder.add(ends[-1], builder.zext(builder.extract_element(mask, INDEX(lane)), start.type))
        )
    for row, vector in enumerate(cgutils.unpack_tuple(builder, vectors)):
        place = _stretch(context, builder, signature.args[0], table, row, start, vector.type)
        if "+avx512vl" in context.codegen().magic_tuple()[2]:
            name = f"llvm.experimental.vector.compress.{signature.args[3].dtype.suffix}"
            builder.store(call(builder, name, vector.type, vector, mask, vector), place, align=4)
            continue
        # Without an instruction for it, LLVM's own way takes several times as long as this.
        first = builder.bitcast(place, vector.type.element.as_pointer())
        for lane, end in enumerate(ends[:-1]):
            builder.store(builder.extract_element(vector, INDEX(lane)), builder.gep(first, [end]))
    return builder.add(start, count_lanes(builder, mask))
