"""Comparing a run of numbers with one number, a vector at a time, in kernels."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from patmine.core.kernel import instruction
from patmine.core.pointers import address


def vector_at(context: Any, builder: Any, kind: Any, value: Any, lanes: int) -> Any:
    """Emit the address of the first elements of an array or pointer, as one vector."""
    vector = ir.VectorType(context.get_data_type(kind.dtype), lanes)
    return builder.bitcast(
        address(context, builder, kind, value, cgutils.intp_t(lanes)), vector.as_pointer()
    )


def _compare(builder: Any, operator: str, vector: Any, number: Any) -> Any:
    """Emit a comparison of each lane with a number, as the bits of a word."""
    lanes, one = vector.type.count, builder.trunc(number, vector.type.element)
    spread = builder.insert_element(vector.type(None), one, cgutils.int32_t(0))
    spread = builder.shuffle_vector(spread, spread, ir.VectorType(cgutils.int32_t, lanes)(None))
    bits = builder.bitcast(builder.icmp_signed(operator, vector, spread), ir.IntType(lanes))
    return builder.zext(bits, cgutils.intp_t) if lanes < 64 else bits


def comparison(operator: str, lanes: int) -> Any:
    """Make an instruction that compares so many elements, and returns a bit for each."""

    def compare(_: Any, values: Any, number: Any) -> Any:
        def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            vector = builder.load(vector_at(context, builder, values, arguments[0], lanes), align=1)
            return _compare(builder, operator, vector, arguments[1])

        return types.int64(values, types.int64), emit

    return instruction(compare)
