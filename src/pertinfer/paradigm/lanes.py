"""SIMD values for kernels: one float64 for each of a few samples.

Numba leaves loops this short scalar, so lanes are spelt as an LLVM vector, which compiles to
whatever the processor has. Every operation works on each lane alone. `+ - * /` and the functions
below also accept a float in place of lanes. They work only inside kernels.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

Lanes = Any  # annotates a value of the numba type below

_CACHE_LINE = 64
_intrinsic: Any = intrinsic  # untyped, as the stubs of numba misread the signatures


class _LanesType(types.Type):
    def __init__(self, width: int, fused: bool) -> None:
        self.width, self.flags = width, ("contract",) if fused else ()
        super().__init__(name=f"Lanes({width}, {fused})")

    @property
    def vector(self) -> ir.VectorType:
        return ir.VectorType(ir.DoubleType(), self.width)


register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def aligned_empty(shape: tuple[int, ...]) -> NDArray[np.float64]:
    """An array that starts a cache line, so that no row of lanes straddles two."""
    size = int(np.prod(shape))
    padded = np.empty(size + _CACHE_LINE // 8)
    return padded[-padded.ctypes.data % _CACHE_LINE // 8 :][:size].reshape(shape)


def lanes_of(width: int, *, fused: bool) -> tuple[Any, Any]:
    """Make `load` and `broadcast` for this width. If `fused`, a * b + c may round only once."""
    kind = _LanesType(width, fused)

    @_intrinsic
    def load(_: Any, array: Any, row: Any) -> Any:
        """A row of a C-contiguous float64 array, seen as rows × width."""

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
            address = _address(kind, context, builder, signature, values)
            return builder.load(address, align=8, typ=kind.vector)

        return kind(array, row), generate

    @_intrinsic
    def broadcast(_: Any, value: Any) -> Any:
        """One float in every lane."""
        return kind(types.float64), _lanewise(lambda builder, kind, vector: vector)

    return load, broadcast


@_intrinsic
def store(_: Any, array: Any, row: Any, value: Any) -> Any:
    """Overwrite the row that `load` reads."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(value, context, builder, signature, values), align=8)

    return types.void(array, row, value), generate


def _address(kind: _LanesType, context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    row = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.gep(builder.bitcast(data, kind.vector.as_pointer()), [row])


def _kind_among(*operands: Any) -> Any:
    return next((kind for kind in operands if isinstance(kind, _LanesType)), None)


def _lanewise(emit: Callable[..., ir.Value]) -> Callable[..., ir.Value]:
    """Code generation that copies floats to all lanes, then calls `emit(builder, kind, *lanes)`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> ir.Value:
        kind = _kind_among(signature.return_type, *signature.args)

        def widen(value: ir.Value) -> ir.Value:
            if value.type == kind.vector:
                return value
            vector = kind.vector(None)
            for lane in range(kind.width):
                vector = builder.insert_element(vector, value, cgutils.int32_t(lane))
            return vector

        return emit(builder, kind, *map(widen, values))

    return generate


def _define_operator(function: Callable[..., Any], instruction: Callable[..., ir.Value]) -> None:
    generate = _lanewise(lambda builder, kind, a, b: instruction(builder, a, b, flags=kind.flags))
    type_callable(function)(lambda _: lambda a, b: _kind_among(a, b))
    for pair in (_LanesType, _LanesType), (_LanesType, types.float64), (types.float64, _LanesType):
        lower_builtin(function, *pair)(generate)


_define_operator(operator.add, ir.IRBuilder.fadd)
_define_operator(operator.sub, ir.IRBuilder.fsub)
_define_operator(operator.mul, ir.IRBuilder.fmul)
_define_operator(operator.truediv, ir.IRBuilder.fdiv)


def _select(builder: Any, _: Any, a: Any, b: Any, then: Any, otherwise: Any) -> ir.Value:
    return builder.select(builder.fcmp_ordered(">", a, b), then, otherwise)


@_intrinsic
def if_above(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`then` in the lanes where a > b, `otherwise` in the rest."""
    return _kind_among(a, b)(a, b, then, otherwise), _lanewise(_select)


@_intrinsic
def larger(_: Any, a: Any, b: Any) -> Any:
    return a(a, b), _lanewise(lambda builder, kind, x, y: _select(builder, kind, x, y, x, y))


@_intrinsic
def smaller(_: Any, a: Any, b: Any) -> Any:
    return a(a, b), _lanewise(lambda builder, kind, x, y: _select(builder, kind, y, x, x, y))


@_intrinsic
def any_above(_: Any, a: Any, b: Any) -> Any:
    """Whether a > b in some lane."""

    def emit(builder: Any, kind: _LanesType, x: Any, y: Any) -> ir.Value:
        bits = builder.bitcast(builder.fcmp_ordered(">", x, y), ir.IntType(kind.width))
        return cgutils.is_not_null(builder, bits)

    return types.boolean(a, b), _lanewise(emit)


def _math(name: str) -> Any:
    def emit(builder: Any, kind: _LanesType, vector: Any) -> ir.Value:
        form, symbol = ir.FunctionType(kind.vector, [kind.vector]), f"llvm.{name}.v{kind.width}f64"
        return builder.call(cgutils.get_or_insert_function(builder.module, form, symbol), [vector])

    return _intrinsic(lambda _, value: (value(value), _lanewise(emit)))


log, exp = _math("log"), _math("exp")
