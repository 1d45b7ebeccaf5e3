"""A SIMD vector of doubles for Numba.

The filter is sequential in time, so it is vectorised across parameter vectors, one to a lane.
Numba's own vectoriser gives up on loops as short as these; with an explicit vector type one
compiled filter serves every kernel and rank. The width is that of the tuple given to ``zeros``.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

Width: TypeAlias = tuple[float, ...]
"""Numba knows a tuple's length when it compiles, so that is how a count is made constant."""
Vector: TypeAlias = Any
"""A value of the type ``Lanes``, which exists only in compiled code."""


class Lanes(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(name=f"Lanes({width})")

    @property
    def vector(self) -> ir.VectorType:
        return ir.VectorType(ir.DoubleType(), self.width)


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, lanes.vector)


def _address(context: Any, builder: Any, kind: Any, values: Any, lanes: Lanes) -> Any:
    array, index, _ = values
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), lanes.vector.as_pointer())


def _broadcast(builder: Any, value: Any, lanes: Lanes) -> Any:
    if isinstance(value.type, ir.VectorType):
        return value
    index = ir.IntType(32)
    first = builder.insert_element(ir.Constant(lanes.vector, None), value, index(0))
    return builder.shuffle_vector(
        first, first, ir.Constant(ir.VectorType(index, lanes.width), None)
    )


@intrinsic
def zeros(_: Any, width: Any) -> Any:
    """Zero in as many lanes as the tuple ``width`` has items."""
    lanes = Lanes(len(width))
    return lanes(width), lambda *_: ir.Constant(lanes.vector, None)


@intrinsic
def on_stack(_: Any, width: Any, count: Any) -> Any:
    """Room for 10 · len(count) vectors, kept in registers where the indices are constant."""
    lanes = Lanes(len(width))

    def generate(context: Any, builder: Any, *_: Any) -> Any:
        room = cgutils.alloca_once(builder, ir.ArrayType(lanes.vector, 10 * len(count)))
        return builder.bitcast(room, ir.DoubleType().as_pointer())

    return types.CPointer(types.float64)(width, count), generate


@intrinsic
def load(_: Any, array: Any, index: Any, like: Any) -> Any:
    """The lanes that start at ``array.flat[index]``, unchecked."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, values, like), align=8)

    return like(array, types.intp, like), generate


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Write the lanes from ``array.flat[index]`` on, unchecked."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, values, lanes), align=8)

    return types.void(array, types.intp, lanes), generate


@intrinsic
def reciprocal_above(_: Any, value: Any, floor: Any) -> Any:
    """1 / value in the lanes where it is above ``floor``, and 0 in the others."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        inverse = builder.fdiv(ir.Constant(value.vector, 1.0), values[0])
        above = builder.fcmp_ordered(">", *values)
        return builder.select(above, inverse, ir.Constant(value.vector, None))

    return value(value, floor), generate


@intrinsic
def square_root(_: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        kind = ir.FunctionType(value.vector, [value.vector])
        name = f"llvm.sqrt.v{value.width}f64"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)

    return value(value), generate


def _define(instruction: str, *operators: Callable[..., object]) -> None:
    """Arithmetic between lanes and numbers. ``overload`` would compile a function for each case."""

    class Typing(AbstractTemplate):
        def generic(self, operands: Any, _: Any) -> Any:
            for lanes in operands:
                if isinstance(lanes, Lanes):
                    return lanes(*(kind if kind == lanes else types.float64 for kind in operands))
            return None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vectors = (_broadcast(builder, value, signature.return_type) for value in values)
        return getattr(builder, instruction)(*vectors, flags=("contract",))

    for symbol in operators:
        infer_global(symbol)(Typing)
        for kinds in (Lanes, Lanes), (Lanes, types.float64), (types.float64, Lanes):
            lower_builtin(symbol, *kinds)(generate)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul, operator.imul)
