"""The kernels between the matrix products. Each takes one token's floats to the bytes of `matrices.Inputs`."""

import math
from collections.abc import Callable

from strut.models.local.cpu.codegen import F32, I8, I32, Function, Value, Variable, vector
from strut.models.local.cpu.kernel_runner import Call
from strut.models.local.cpu.matrices import ZERO


def exp(x: Value) -> Value:
    """To about six digits: a power of two, times a series for what is left."""
    x = x.at_least(-80).at_most(80)
    power = (x * math.log2(math.e)).math("rint")
    rest = power.math("fma", -math.log(2), x)
    series = x.function.filled(x.type, 1 / math.factorial(5))
    for degree in reversed(range(5)):
        series = series.math("fma", rest, 1 / math.factorial(degree))
    return series * ((power.to(I32) + 127) << 23).view(F32)


def quantise(function: Function, call: Call, *, lanes: int, group: int) -> None:
    width = call.next_number()
    values = call.next_array(F32) + (call.first + call.task) * width
    _store_bytes(function, call, width, lambda column: (values + column).load(lanes), lanes, group)


def normalise(function: Function, call: Call, *, lanes: int, group: int, epsilon: float) -> None:
    """RMS normalisation."""
    width = call.next_number()
    values, weights = call.next_array(F32) + (call.first + call.task) * width, call.next_array(F32)
    squares = Variable(function.filled(vector(F32, lanes), 0))
    for column in function.range(0, width, lanes):
        value = (values + column).load(lanes)
        squares.value = value.math("fma", value, squares.value)
    factor = function.filled(vector(F32, lanes), 1) / (squares.value.total() / width.to(F32) + epsilon).math("sqrt")

    def normalised(column: Value) -> Value:
        return (values + column).load(lanes) * factor * (weights + column).load(lanes)

    _store_bytes(function, call, width, normalised, lanes, group)


def swiglu(function: Function, call: Call, *, lanes: int, group: int) -> None:
    width = call.next_number()
    gates, ups = (call.next_array(F32) + (call.first + call.task) * width for _ in range(2))

    def gated(column: Value) -> Value:
        gate = (gates + column).load(lanes)
        return gate * (ups + column).load(lanes) / (exp(gate * -1) + 1)

    _store_bytes(function, call, width, gated, lanes, group)


def _store_bytes(
    function: Function, call: Call, width: Value, value_at: Callable[[Value], Value], lanes: int, group: int
) -> None:
    codes, scales = call.next_array(I8), call.next_array(F32)
    values = function.stack(F32, group)
    for start in function.range(0, width, group):
        largest = Variable(function.filled(vector(F32, lanes), 1e-20))
        for column in function.range(0, group, lanes):
            value = value_at(start + column)
            (values + column).store(value)
            largest.value = largest.value.at_least(value.math("fabs"))
        scale = largest.value.largest() / 127
        inverse = function.filled(scale.type, 1) / scale
        place = start // group * call.count + call.first + call.task
        (scales + place).store(scale.first())
        for column in function.range(0, group, lanes):
            rounded = ((values + column).load(lanes) * inverse).math("rint")
            (codes + place * group + column).store((rounded.to(I32) + ZERO).to(I8))
