"""A matrix product in which a row's result depends on that row alone.

BLAS rounds a row differently by its place in the matrix and by the matrix's shape. Scores would then depend on the
shard's size, and equal candidates would not tie.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from tabel_cli.kernels import Array, frozen, kernel

_ROWS, _COLUMNS = 6, 16  # of a tile, whose sums fit the processor's registers


class Affine:
    """`inputs @ weight + bias`, in float32."""

    def __init__(self, weight: Array, bias: Array) -> None:
        self._width = len(bias)
        padded = np.pad(np.vstack([weight, bias]), ((0, 0), (0, -len(bias) % _COLUMNS)))
        self._panels = frozen(np.stack(np.hsplit(padded, padded.shape[1] // _COLUMNS)), np.float32)

    def __call__(self, inputs: Array, least: float = -np.inf) -> Array:
        """Results below `least` are raised to it."""
        if inputs.shape[1] != self._panels.shape[1] - 1:
            raise ValueError(f"{inputs.shape[1]} inputs for {self._panels.shape[1] - 1} weights")
        out = np.empty((len(inputs), len(self._panels) * _COLUMNS), np.float32)
        _multiply(frozen(inputs, np.float32), self._panels, np.float32(least), out)
        return out[:, : self._width]


def _tile(typing_context: Any, inputs: Any, panel: Any, least: Any, out: Any, row: Any, column: Any) -> Any:
    """Fill the tile of `out` at this row and column. Numba's own loops would not keep the sums in registers."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        x, w, y = (context.make_array(signature.args[at])(context, builder, arguments[at]) for at in (0, 1, 3))
        vector, whole = ir.VectorType(ir.FloatType(), _COLUMNS), cgutils.intp_t
        kind = ir.FunctionType(vector, [vector] * 3)
        multiply_add = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{_COLUMNS}f32")

        def address(array: Any, line: Any, place: Any) -> Any:
            return builder.gep(
                array.data, [builder.add(builder.mul(line, builder.extract_value(array.shape, 1)), place)]
            )

        def weights(line: Any) -> Any:
            return builder.load(builder.bitcast(address(w, line, whole(0)), vector.as_pointer()), align=4)

        def repeated(value: Any) -> Any:
            one = builder.insert_element(vector(ir.Undefined), value, cgutils.int32_t(0))
            return builder.shuffle_vector(one, one, ir.VectorType(cgutils.int32_t, _COLUMNS)(None))

        height, depth = cgutils.unpack_tuple(builder, x.shape)
        rows = [builder.add(arguments[4], whole(at)) for at in range(_ROWS)]
        rows = [builder.select(builder.icmp_signed("<", one, height), one, rows[0]) for one in rows]
        sums = [cgutils.alloca_once_value(builder, weights(depth)) for _ in rows]  # the panel's last line is the bias
        with cgutils.for_range(builder, depth) as loop:
            for one, total in zip(rows, sums, strict=True):
                value = repeated(builder.load(address(x, one, loop.index)))
                builder.store(builder.call(multiply_add, [value, weights(loop.index), builder.load(total)]), total)
        floor = repeated(arguments[2])
        for one, total in zip(rows, map(builder.load, sums), strict=True):
            result = builder.select(builder.fcmp_ordered("<", total, floor), floor, total)
            builder.store(result, builder.bitcast(address(y, one, arguments[5]), vector.as_pointer()), align=4)

    return numba.void(inputs, panel, least, out, numba.intp, numba.intp), emit


_fill_tile: Callable[..., None] = intrinsic(_tile)  # type: ignore[assignment]


@kernel
def _multiply(inputs: Array, panels: Array, least: float, out: Array) -> None:
    for panel in range(len(panels)):
        for row in range(0, len(inputs), _ROWS):
            _fill_tile(inputs, panels[panel], least, out, row, panel * _COLUMNS)
