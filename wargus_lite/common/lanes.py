"""Short vectors for kernels, which become the processor's vector instructions where it has them.

Numba vectorises only long loops, and a battle's are short. A vector is used like a small NumPy
array, with operators and scalars, and is one when the compiler is switched off.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import lower_builtin, models, register_model, type_callable


def load(array: np.ndarray, start: Any, count: int) -> np.ndarray:
    """`count` is a constant, and the array must hold them all."""
    return array[start : start + count].copy()


def store(array: np.ndarray, start: Any, lanes: np.ndarray) -> None:
    """Truths become 0 and 1. Lanes past the array's end are left out."""
    array[start : start + len(lanes)] = lanes[: len(array) - start]


def where(truths: np.ndarray, lanes: np.ndarray, others: Any) -> np.ndarray:
    return np.where(truths, lanes, others).astype(lanes.dtype)


def truths_of(word: np.uint64) -> np.ndarray:
    """Its 64 bits, the lowest first."""
    return np.unpackbits(np.array([word], "<u8").view(np.uint8), bitorder="little") > 0


def word_of(truths: np.ndarray) -> np.uint64:
    """The inverse, for up to 64."""
    return np.uint64(int.from_bytes(np.packbits(truths, bitorder="little").tobytes(), "little"))


def whole_root(lanes: np.ndarray) -> np.ndarray:
    """Each square root, rounded down."""
    return np.floor(np.sqrt(lanes))


class _Lanes(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        each = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(each, kind.count))


def _compiled(function: Callable[..., Any], result: Callable[..., Any], *kinds: Any) -> Any:
    """Says what type a function gives, and registers the decorated emitter of its code."""
    type_callable(function)(lambda _: result)
    return lower_builtin(function, *kinds)


def _repeated(builder: Any, value: Any, count: int) -> Any:
    empty, zero = ir.Constant(ir.VectorType(value.type, count), ir.Undefined), ir.IntType(32)(0)
    first = builder.insert_element(empty, value, zero)
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(zero.type, count), None))


def _as_lanes(context: Any, builder: Any, value: Any, given: Any, wanted: _Lanes) -> Any:
    if isinstance(given, _Lanes):
        return value
    return _repeated(builder, context.cast(builder, value, given, wanted.dtype), wanted.count)


def _pointer(context: Any, builder: Any, kinds: Any, values: Any, count: int) -> tuple[Any, Any]:
    """To the lanes at a place of an array, and how many items lie from there on."""
    array = context.make_array(kinds[0])(context, builder, values[0])
    start = context.cast(builder, values[1], kinds[1], types.intp)
    vector = ir.VectorType(context.get_data_type(kinds[0].dtype), count)
    pointer = builder.bitcast(builder.gep(array.data, [start]), vector.as_pointer())
    return pointer, builder.sub(array.nitems, start)


def _intrinsic(builder: Any, name: str, result: Any, *values: Any) -> Any:
    signature = ir.FunctionType(result, [value.type for value in values])
    return builder.call(get_or_insert_function(builder.module, signature, name), values)


def _is_row(array: Any) -> bool:
    return isinstance(array, types.Array) and (array.ndim, array.layout) == (1, "C")


def _loaded(array: Any, start: Any, count: Any) -> _Lanes | None:
    known = _is_row(array) and isinstance(count, types.IntegerLiteral)
    return _Lanes(array.dtype, count.literal_value) if known else None


@_compiled(load, _loaded, types.Array, types.Integer, types.Integer)
def _load(context: Any, builder: Any, call: Any, values: Any) -> Any:
    pointer, _ = _pointer(context, builder, call.args, values, call.return_type.count)
    return builder.load(pointer, align=1)


def _stored(array: Any, start: Any, lanes: Any) -> Any:
    return types.none if _is_row(array) and lanes.dtype in (array.dtype, types.boolean) else None


@_compiled(store, _stored, types.Array, types.Integer, _Lanes)
def _store(context: Any, builder: Any, call: Any, values: Any) -> Any:
    array, _, kind = call.args
    pointer, left = _pointer(context, builder, call.args, values, kind.count)
    vector, lanes, whole = (
        ir.VectorType(context.get_data_type(array.dtype), kind.count),
        values[2],
        ir.IntType(32),
    )
    if kind.dtype == types.boolean:
        lanes = (builder.uitofp if array.dtype in types.real_domain else builder.zext)(
            lanes, vector
        )
    with builder.if_else(builder.icmp_signed(">=", left, left.type(kind.count))) as (fits, juts):
        with fits:
            builder.store(lanes, pointer, align=1)
        with juts:
            places = ir.Constant(ir.VectorType(whole, kind.count), list(range(kind.count)))
            inside = builder.icmp_signed(
                "<", places, _repeated(builder, builder.trunc(left, whole), kind.count)
            )
            name = f"llvm.masked.store.v{kind.count}{vector.element.intrinsic_name}.p0"
            _intrinsic(builder, name, ir.VoidType(), lanes, pointer, whole(1), inside)
    return context.get_dummy_value()


@_compiled(where, lambda truths, lanes, others: lanes, _Lanes, _Lanes, types.Any)
def _where(context: Any, builder: Any, call: Any, values: Any) -> Any:
    others = _as_lanes(context, builder, values[2], call.args[2], call.return_type)
    return builder.select(values[0], values[1], others)


@_compiled(truths_of, lambda word: _Lanes(types.boolean, 64), types.uint64)
def _truths_of(context: Any, builder: Any, call: Any, values: Any) -> Any:
    return builder.bitcast(values[0], context.get_value_type(call.return_type))


@_compiled(word_of, lambda truths: types.uint64, _Lanes)
def _word_of(context: Any, builder: Any, call: Any, values: Any) -> Any:
    return builder.zext(builder.bitcast(values[0], ir.IntType(call.args[0].count)), ir.IntType(64))


@_compiled(whole_root, lambda lanes: lanes, _Lanes)
def _whole_root(context: Any, builder: Any, call: Any, values: Any) -> Any:
    [lanes] = values
    for name in "sqrt", "floor":
        name = f"llvm.{name}.v{lanes.type.count}{lanes.type.element.intrinsic_name}"
        lanes = _intrinsic(builder, name, lanes.type, lanes)
    return lanes


def _define(operation: Any, for_whole: str | None, for_real: str | None) -> None:
    """By the names of LLVM's instructions, or a comparison's sign. Whole numbers are unsigned."""
    compares = for_whole == for_real

    def result(left: Any, right: Any) -> _Lanes | None:
        kinds = {each for each in (left, right) if isinstance(each, _Lanes)}
        if len(kinds) != 1:
            return None
        [kind] = kinds
        return _Lanes(types.boolean, kind.count) if compares else kind

    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        kind = next(each for each in call.args if isinstance(each, _Lanes))
        both = [
            _as_lanes(context, builder, *each, kind) for each in zip(values, call.args, strict=True)
        ]
        real = kind.dtype in types.real_domain
        if compares:
            return (builder.fcmp_ordered if real else builder.icmp_unsigned)(for_whole, *both)
        return getattr(builder, (for_real if real else for_whole) or "")(*both)

    _compiled(operation, result, _Lanes, _Lanes)(emit)
    lower_builtin(operation, _Lanes, types.Number)(emit)
    lower_builtin(operation, _Lanes, types.Boolean)(emit)
    lower_builtin(operation, types.Number, _Lanes)(emit)


for _each in (
    (operator.add, None, "fadd"),
    (operator.sub, None, "fsub"),
    (operator.mul, None, "fmul"),
    (operator.truediv, None, "fdiv"),
    (operator.lshift, "shl", None),
    (operator.rshift, "lshr", None),
    (operator.xor, "xor", None),
    (operator.and_, "and_", None),
    (operator.or_, "or_", None),
    (operator.eq, "==", "=="),
    (operator.ne, "!=", "!="),
    (operator.gt, ">", ">"),
    (operator.le, "<=", "<="),
):
    _define(*_each)
