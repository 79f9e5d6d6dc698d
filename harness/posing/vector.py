"""A float32 vector type for numba, on LLVM's portable vectors. The posers are written with it.

Vectors take + - * / with each other and with scalars. Offsets count elements from the start of a
C-contiguous array of any shape, and nothing checks them. A quad is four neighbouring lanes.
"""

import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

from harness.posing.vector_compiling import inlined
from skin_kernels.cpu.simd.target import LANES

Vector: TypeAlias = Any  # Exists only inside jitted code.
Row: TypeAlias = tuple[Vector, Vector, Vector, Vector]
Emitter = Callable[..., Any]  # (builder, *LLVM values) -> LLVM value. An array arrives as its data pointer.
QUADS = LANES // 4

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)


class VectorType(types.Type):
    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        super().__init__(f"float32x{lanes}")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: VectorType) -> None:
        super().__init__(manager, vector, ir.VectorType(_FLOAT, vector.lanes))


def _define(function: Any, result: Any, emit: Emitter, forms: Iterable[tuple[Any, ...]]) -> None:
    """Teach numba `function`. `result` is its type, or None for that of its first vector argument."""

    class Typing(AbstractTemplate):
        key = function

        def generic(self, arguments: Sequence[Any], keywords: Any) -> Any:
            returned = result or next((kind for kind in arguments if isinstance(kind, VectorType)), None)
            return returned and returned(*map(types.unliteral, arguments))

    def lower(context: Any, builder: Any, signature: Any, values: Sequence[Any]) -> Any:
        def plain(value: Any, kind: Any) -> Any:
            if isinstance(kind, types.Array):
                return context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Integer | types.Float):
                wanted = types.int64 if isinstance(kind, types.Integer) else types.float32
                return context.cast(builder, value, kind, wanted)
            return value

        return emit(builder, *map(plain, values, signature.args)) or context.get_dummy_value()

    infer_global(function, types.Function(Typing))
    for form in forms:
        lower_builtin(function, *form)(lower)


def _operation(result: Any = None) -> Callable[[Emitter], Any]:
    def decorate(emit: Emitter) -> Any:
        def function(*arguments: Any) -> Any:
            raise TypeError("vector operations exist only inside jitted code")

        _define(function, result, emit, [(types.VarArg(types.Any),)])
        return function

    return decorate


def _shuffled(builder: Any, vectors: Sequence[Any], lanes: Sequence[int]) -> Any:
    """The chosen lanes of `vectors` laid end to end. LLVM finds the instructions."""

    def pick(a: Any, b: Any, chosen: Sequence[int]) -> Any:
        return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_INT, len(chosen)), list(chosen)))

    while len(vectors) > 2:
        both = range(2 * vectors[0].type.count)
        vectors = [
            pick(vectors[i], vectors[min(i + 1, len(vectors) - 1)], both) for i in range(0, len(vectors), 2)
        ]
    return pick(vectors[0], vectors[-1], lanes)


def _widened(builder: Any, value: Any, lanes: int) -> Any:
    if isinstance(value.type, ir.VectorType):
        return value
    if isinstance(value.type, ir.IntType):
        value = builder.sitofp(value, _FLOAT)
    single = builder.insert_element(ir.Constant(ir.VectorType(_FLOAT, 1), None), value, _INT(0))
    return _shuffled(builder, [single], [0] * lanes)


def _address(builder: Any, data: Any, offset: Any, lanes: int) -> Any:
    return builder.bitcast(builder.gep(data, [offset]), ir.VectorType(_FLOAT, lanes).as_pointer())


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _arithmetic(instruction: str) -> Emitter:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        lanes = (a if isinstance(a.type, ir.VectorType) else b).type.count
        # "contract" fuses a multiply with an add. Nothing else is reordered.
        return getattr(builder, instruction)(
            _widened(builder, a, lanes), _widened(builder, b, lanes), flags=["contract"]
        )

    return emit


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _operator in (getattr(operator, _name), getattr(operator, f"i{_name}")):
        _forms = [(VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType)]
        _define(_operator, None, _arithmetic(_instruction), _forms)
_define(operator.neg, None, lambda builder, vector: builder.fneg(vector), [(VectorType,)])


def loader(lanes: int) -> Any:
    """A function `(array, offset)` that loads that many floats."""
    return _operation(VectorType(lanes))(
        lambda builder, data, offset: builder.load(_address(builder, data, offset, lanes), align=4)
    )


def splatter(lanes: int) -> Any:
    """A function that fills that many lanes with one number."""
    return _operation(VectorType(lanes))(lambda builder, value: _widened(builder, value, lanes))


def shuffler(lanes: Iterable[int]) -> Any:
    """A function that lays its vectors end to end and picks `lanes` from them."""
    chosen = list(lanes)
    return _operation(VectorType(len(chosen)))(lambda builder, *vectors: _shuffled(builder, vectors, chosen))


def quad_shuffler(pattern: Sequence[int]) -> Any:
    """A shuffle of two full vectors that does the same in every quad: 0-3 name the first's lanes, 4-7 the second's."""
    return shuffler(4 * quad + lane % 4 + lane // 4 * LANES for quad in range(QUADS) for lane in pattern)


load = loader(LANES)
splat = splatter(LANES)


@_operation(types.float32)
def load_scalar(builder: Any, data: Any, offset: Any) -> Any:
    return builder.load(builder.gep(data, [offset]))


@_operation(types.int64)
def load_index(builder: Any, data: Any, offset: Any) -> Any:
    """An element of an array of unsigned integers."""
    return builder.zext(builder.load(builder.gep(data, [offset])), offset.type)


@_operation(types.none)
def store(builder: Any, data: Any, offset: Any, vector: Any) -> None:
    builder.store(vector, _address(builder, data, offset, vector.type.count), align=4)


@_operation()
def copysign(builder: Any, magnitude: Any, sign: Any) -> Any:
    lanes = (sign if isinstance(sign.type, ir.VectorType) else magnitude).type.count
    magnitude, sign = _widened(builder, magnitude, lanes), _widened(builder, sign, lanes)
    return _call(builder, f"llvm.copysign.v{lanes}f32", sign.type, magnitude, sign)


@_operation()
def minimum(builder: Any, vector: Any, other: Any) -> Any:
    other = _widened(builder, other, vector.type.count)
    return builder.select(builder.fcmp_ordered("<", vector, other), vector, other)


@_operation(VectorType(LANES))
def gather_quads(builder: Any, data: Any, offsets: Any, first: Any, stride: Any, shift: Any) -> Any:
    """Quad q is the four floats at `offsets[first + q * stride] + shift`. The offsets are unsigned."""
    quads = []
    for quad in range(QUADS):
        offset = builder.load(
            builder.gep(offsets, [builder.add(first, builder.mul(stride, stride.type(quad)))])
        )
        address = _address(builder, builder.gep(data, [shift]), builder.zext(offset, shift.type), 4)
        quads.append(builder.load(address, align=4))
    return _shuffled(builder, quads, range(LANES))


@_operation(types.none)
def scatter_quads(builder: Any, data: Any, offset: Any, stride: Any, vector: Any) -> None:
    """Store quad q at `offset + q * stride`."""
    for quad in range(vector.type.count // 4):
        where = builder.add(offset, builder.mul(stride, stride.type(quad)))
        lanes = _shuffled(builder, [vector], range(4 * quad, 4 * quad + 4))
        builder.store(lanes, _address(builder, data, where, 4), align=4)


_zip_low, _zip_high = quad_shuffler([0, 4, 1, 5]), quad_shuffler([2, 6, 3, 7])
_low_pairs, _high_pairs = quad_shuffler([0, 1, 4, 5]), quad_shuffler([2, 3, 6, 7])


@inlined
def transpose_quads(a: Vector, b: Vector, c: Vector, d: Vector) -> tuple[Vector, Vector, Vector, Vector]:
    """A 4x4 transpose in every quad."""
    ab_low, ab_high, cd_low, cd_high = _zip_low(a, b), _zip_high(a, b), _zip_low(c, d), _zip_high(c, d)
    return (
        _low_pairs(ab_low, cd_low),
        _high_pairs(ab_low, cd_low),
        _low_pairs(ab_high, cd_high),
        _high_pairs(ab_high, cd_high),
    )


@inlined
def gather_rows(array: Any, offsets: Any, first: int, shift: int) -> tuple[Vector, Vector, Vector, Vector]:
    """Four vectors whose lane n holds the four floats at `offsets[first + n] + shift`."""
    return transpose_quads(
        gather_quads(array, offsets, first, 4, shift),
        gather_quads(array, offsets, first + 1, 4, shift),
        gather_quads(array, offsets, first + 2, 4, shift),
        gather_quads(array, offsets, first + 3, 4, shift),
    )


@inlined
def scatter_rows(array: Any, offset: int, stride: int, a: Vector, b: Vector, c: Vector, d: Vector) -> None:
    """Store lane n of the four vectors as four floats at `offset + n * stride`."""
    a, b, c, d = transpose_quads(a, b, c, d)
    scatter_quads(array, offset, 4 * stride, a)
    scatter_quads(array, offset + stride, 4 * stride, b)
    scatter_quads(array, offset + 2 * stride, 4 * stride, c)
    scatter_quads(array, offset + 3 * stride, 4 * stride, d)
