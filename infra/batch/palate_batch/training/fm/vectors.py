"""A row of a float32 matrix as one value in numba, which LLVM keeps in vector registers.

Rows here are too short for numba's own loop vectoriser, or for a call to BLAS, to pay off: either
makes the sampler several times slower. Matrices must be C-contiguous, and nothing checks bounds.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import float32, types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from palate.common.arrays import Floats

_FLOATS_PER_LANE = 8
_FASTMATH_FLAGS = ("fast",)

# A row's length, as a tuple with an item for every eight floats. numba sees a tuple's length in its
# type, and so compiles a kernel for each.
Lanes = tuple[int, ...]


def compute_lanes(width: int) -> tuple[Lanes, int]:
    """Return the lanes that hold `width` floats, and their capacity in floats."""
    lane_count = -(-width // _FLOATS_PER_LANE)
    return (0,) * lane_count, lane_count * _FLOATS_PER_LANE


def allocate_aligned_zeros(*shape: int) -> Floats:
    """Allocate zeros that start on a cache line, so that no vector straddles two."""
    zeros = np.zeros(np.prod(shape) + 16, np.float32)
    return zeros[-zeros.ctypes.data % 64 // 4 :][: np.prod(shape)].reshape(shape)


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self, length: int) -> None:
        self.llvm_type = ir.VectorType(ir.FloatType(), length)
        super().__init__(f"Vector({length})")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, vector.llvm_type)


def _emit_row_pointer(
    context: Any, builder: Any, signature: Any, values: Any, vector: _Vector
) -> Any:
    start = context.make_array(signature.args[0])(context, builder, values[0]).data
    # Counted in floats, because LLVM pads a vector in memory to a power of two.
    offset = builder.mul(values[1], values[1].type(vector.llvm_type.count))
    return builder.bitcast(builder.gep(start, [offset]), vector.llvm_type.as_pointer())


@intrinsic
def load_row(_: Any, matrix: Any, row: Any, lanes: Any) -> Any:
    """Load a row of `matrix` as a vector."""
    vector = _Vector(len(lanes) * _FLOATS_PER_LANE)

    def emit_load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _emit_row_pointer(context, builder, signature, values, vector)
        return builder.load(address, align=4, typ=vector.llvm_type)

    return vector(matrix, types.intp, lanes), emit_load


@intrinsic
def store_row(_: Any, matrix: Any, row: Any, vector: _Vector) -> Any:
    """Store `vector` in a row of `matrix`."""

    def emit_store(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(
            values[2], _emit_row_pointer(context, builder, signature, values, vector), align=4
        )

    return types.void(matrix, types.intp, vector), emit_store


@intrinsic
def add_scaled(_: Any, total: _Vector, scale: Any, vector: _Vector) -> Any:
    """Return `total + scale * vector`."""

    def emit_multiply_add(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        zeros = ir.Constant(ir.VectorType(ir.IntType(32), vector.llvm_type.count), None)
        first = builder.insert_element(values[2], values[1], cgutils.int32_t(0))
        scaled = builder.fmul(
            builder.shuffle_vector(first, first, zeros), values[2], flags=_FASTMATH_FLAGS
        )
        return builder.fadd(values[0], scaled, flags=_FASTMATH_FLAGS)

    return vector(total, float32, vector), emit_multiply_add


@intrinsic
def compute_dot_product(_: Any, vector: _Vector, other: _Vector) -> Any:
    """Return the dot product of two vectors."""

    def emit_dot_product(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        function_type = ir.FunctionType(ir.FloatType(), [ir.FloatType(), vector.llvm_type])
        name = f"llvm.vector.reduce.fadd.v{vector.llvm_type.count}f32"
        reduce_function = cgutils.get_or_insert_function(builder.module, function_type, name)
        products = builder.fmul(*values, flags=_FASTMATH_FLAGS)
        return builder.call(
            reduce_function, [ir.FloatType()(0), products], fastmath=_FASTMATH_FLAGS
        )

    return float32(vector, other), emit_dot_product


@intrinsic
def replace_first_element(_: Any, vector: _Vector, first: Any) -> Any:
    """Return `vector` with its first element set to `first`."""

    def emit_insert(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.insert_element(*values, cgutils.int32_t(0))

    return vector(vector, float32), emit_insert
