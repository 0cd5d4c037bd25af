"""Write a function of vectors and pointers in Python's syntax, for LLVM to compile.

A `Value` stands for a number that exists when the compiled function runs. Python's own loops run while the function is
written, and so are unrolled. `Function.range` is a loop in the compiled code.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, TypeAlias

import llvmlite.binding as llvm
from llvmlite import ir

Type: TypeAlias = Any
Number: TypeAlias = "Value | int | float"

I8, I16, I32, I64 = (ir.IntType(bits) for bits in (8, 16, 32, 64))
F16, F32, VOID, POINTER = ir.HalfType(), ir.FloatType(), ir.VoidType(), ir.PointerType()


def vector(element: Type, lanes: int) -> Type:
    return ir.VectorType(element, lanes)


def _element(kind: Type) -> Type:
    return kind.element if isinstance(kind, ir.VectorType) else kind


def _is_float(kind: Type) -> bool:
    return _element(kind) in (F16, F32)


def _bits(kind: Type) -> int:
    return {F16: 16, F32: 32}.get(_element(kind)) or int(_element(kind).width)


class Value:
    """A scalar on the right of an operator is repeated in every lane."""

    def __init__(self, function: Function, raw: Any) -> None:
        self.function, self.raw, self.type = function, raw, raw.type

    def _apply(self, other: Number, on_integers: str, on_floats: str = "") -> Value:
        operation = getattr(self.function.builder, on_floats if _is_float(self.type) else on_integers)
        return Value(self.function, operation(self.raw, self.function.filled(self.type, other).raw))

    def __add__(self, other: Number) -> Value:
        return self._apply(other, "add", "fadd")

    def __sub__(self, other: Number) -> Value:
        return self._apply(other, "sub", "fsub")

    def __mul__(self, other: Number) -> Value:
        return self._apply(other, "mul", "fmul")

    def __truediv__(self, other: Number) -> Value:
        return self._apply(other, "", "fdiv")

    def __floordiv__(self, other: Number) -> Value:
        return self._apply(other, "udiv")

    def __mod__(self, other: Number) -> Value:
        return self._apply(other, "urem")

    def __and__(self, other: Number) -> Value:
        return self._apply(other, "and_")

    def __lshift__(self, other: Number) -> Value:
        return self._apply(other, "shl")

    def __rshift__(self, other: Number) -> Value:
        return self._apply(other, "lshr")

    def __lt__(self, other: Number) -> Value:
        builder = self.function.builder
        compare = builder.fcmp_ordered if _is_float(self.type) else builder.icmp_signed
        return Value(self.function, compare("<", self.raw, self.function.filled(self.type, other).raw))

    def __gt__(self, other: Number) -> Value:
        return self.function.filled(self.type, other) < self

    def where(self, condition: Value, otherwise: Number) -> Value:
        other = self.function.filled(self.type, otherwise)
        return Value(self.function, self.function.builder.select(condition.raw, self.raw, other.raw))

    def at_least(self, other: Number) -> Value:
        return self.where(self > other, other)

    def at_most(self, other: Number) -> Value:
        return self.where(self < other, other)

    def to(self, element: Type) -> Value:
        """Each lane converted. Integers are signed, and a float is cut towards zero."""
        wider = _bits(element) > _bits(self.type)
        conversion = {
            (False, False): "sext" if wider else "trunc",
            (True, True): "fpext" if wider else "fptrunc",
            (False, True): "sitofp",
            (True, False): "fptosi",
        }[_is_float(self.type), _is_float(element)]
        kind = vector(element, self.type.count) if isinstance(self.type, ir.VectorType) else element
        return Value(self.function, getattr(self.function.builder, conversion)(self.raw, kind))

    def view(self, element: Type) -> Value:
        """The same bits, as lanes of another type."""
        kind = vector(element, self.type.count * _bits(self.type) // _bits(element))
        return Value(self.function, self.function.builder.bitcast(self.raw, kind))

    def shuffled(self, lanes: Sequence[int]) -> Value:
        order = ir.Constant(vector(I32, len(lanes)), list(lanes))
        return Value(self.function, self.function.builder.shuffle_vector(self.raw, self.raw, order))

    def math(self, name: str, *others: Number) -> Value:
        """One of LLVM's functions whose arguments and result have one type, such as `sqrt` or `fma`."""
        lanes = f"v{self.type.count}" if isinstance(self.type, ir.VectorType) else ""
        arguments = [self.function.filled(self.type, other) for other in others]
        return self.function.call(f"llvm.{name}.{lanes}f32", self.type, self, *arguments)

    def total(self) -> Value:
        """The sum of the lanes, in every lane."""
        for swap in self._swaps():
            self += self.shuffled(swap)
        return self

    def largest(self) -> Value:
        """The largest of the lanes, in every lane."""
        for swap in self._swaps():
            self = self.at_least(self.shuffled(swap))
        return self

    def _swaps(self) -> list[list[int]]:
        lanes = range(self.type.count)
        return [[lane ^ distance for lane in lanes] for distance in (1, 2, 4, 8) if distance in lanes]

    def first(self) -> Value:
        return Value(self.function, self.function.builder.extract_element(self.raw, I32(0)))

    def pointer_to(self, element: Type) -> Pointer:
        return Pointer(self.function, self.function.builder.inttoptr(self.raw, POINTER), element)


class Pointer(Value):
    def __init__(self, function: Function, raw: Any, element: Type) -> None:
        super().__init__(function, raw)
        self.element = element

    def __add__(self, count: Number) -> Pointer:
        offset = self.function.filled(I64, count)
        moved = self.function.builder.gep(self.raw, [offset.raw], source_etype=self.element)
        return Pointer(self.function, moved, self.element)

    def load(self, lanes: int = 0) -> Value:
        kind = vector(self.element, lanes) if lanes else self.element
        return Value(self.function, self.function.builder.load(self.raw, typ=kind, align=1))

    def store(self, value: Value) -> None:
        self.function.builder.store(value.raw, self.raw, align=1)

    def prefetch(self, cache_level: int) -> None:
        for_reading, locality, as_data = (self.function.filled(I32, flag) for flag in (0, 4 - cache_level, 1))
        self.function.call("llvm.prefetch.p0", VOID, self, for_reading, locality, as_data)


class Variable:
    """A value that a compiled loop changes."""

    def __init__(self, initial: Value) -> None:
        self._place = initial.function.stack(initial.type, 1)
        self.value = initial

    @property
    def value(self) -> Value:
        return self._place.load()

    @value.setter
    def value(self, value: Value) -> None:
        self._place.store(value)


class Function:
    """Its arguments are 64-bit integers, and it returns nothing."""

    def __init__(self, module: ir.Module, name: str, arity: int) -> None:
        self._module = module
        function = ir.Function(module, ir.FunctionType(VOID, [I64] * arity), name)
        self._entry = ir.IRBuilder(function.append_basic_block())
        self.builder = ir.IRBuilder(function.append_basic_block())
        self._entry.position_before(self._entry.branch(self.builder.block))
        self.arguments = [Value(self, argument) for argument in function.args]

    def filled(self, kind: Type, number: Number) -> Value:
        """The number as a value of this type, in every lane."""
        is_vector = isinstance(kind, ir.VectorType)
        if not isinstance(number, Value):
            number = float(number) if _is_float(kind) else number
            return Value(self, ir.Constant(kind, [number] * kind.count if is_vector else number))
        if number.type == kind:
            return number
        single = self.builder.insert_element(ir.Constant(kind, ir.Undefined), number.raw, I32(0))
        return Value(self, single).shuffled([0] * kind.count)

    def constant(self, element: Type, numbers: Sequence[float]) -> Value:
        return Value(self, ir.Constant(vector(element, len(numbers)), list(numbers)))

    def stack(self, element: Type, count: int) -> Pointer:
        place = self._entry.alloca(element, count)
        place.align, place.type = 64, POINTER
        return Pointer(self, place, element)

    def call(self, name: str, result: Type, *arguments: Value) -> Value:
        signature = ir.FunctionType(result, [argument.type for argument in arguments])
        callee = self._module.globals.get(name) or ir.Function(self._module, signature, name)
        return Value(self, self.builder.call(callee, [argument.raw for argument in arguments]))

    def assembly(self, text: str, constraints: str, *arguments: Value) -> Value:
        """Instructions that stay in the order in which they were written. The result has the last argument's type."""
        signature = ir.FunctionType(arguments[-1].type, [argument.type for argument in arguments])
        return Value(self, self.builder.asm(signature, text, constraints, [a.raw for a in arguments], True))

    def when(self, condition: Value) -> AbstractContextManager[object]:
        block: AbstractContextManager[object] = self.builder.if_then(condition.raw)
        return block

    @contextmanager
    def repeat(self, go_on: Variable) -> Iterator[None]:
        test, body, after = (self.builder.append_basic_block() for _ in "123")
        self.builder.branch(test)
        self.builder.position_at_end(test)
        self.builder.cbranch(go_on.value.raw, body, after)
        self.builder.position_at_end(body)
        yield
        self.builder.branch(test)
        self.builder.position_at_end(after)

    def range(self, start: Number, stop: Number, step: int = 1) -> Iterator[Value]:
        """The body of a `for` over this is written once, and runs for each index."""
        index = Variable(self.filled(I64, start))
        go_on = Variable(index.value < stop)
        with self.repeat(go_on):
            yield index.value
            index.value += step
            go_on.value = index.value < stop


def machine_for(features: str) -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    llvm.initialize_native_asmparser()
    return llvm.Target.from_default_triple().create_target_machine(features=features, opt=2, jit=True)


def optimised(module: ir.Module, machine: Any) -> Any:
    parsed = llvm.parse_assembly(str(module))
    parsed.triple, parsed.data_layout = machine.triple, str(machine.target_data)
    parsed.verify()
    tuning = llvm.create_pipeline_tuning_options(speed_level=1)
    tuning.loop_unrolling = False
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(parsed, passes)
    return parsed
