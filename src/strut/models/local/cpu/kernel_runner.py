"""Compile kernels, and run a list of calls to them on several threads without returning to Python in between."""

import ctypes
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from threading import Event
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numpy as np
from llvmlite import ir
from numpy.typing import DTypeLike, NDArray

from strut.base.errors import Cancelled
from strut.models.local.cpu.codegen import (
    I32,
    I64,
    VOID,
    Function,
    Pointer,
    Type,
    Value,
    Variable,
    machine_for,
    optimised,
)
from strut.models.local.cpu.instructions import Instructions

# A step is a row of integers. The two counters that all threads write have a cache line each.
KERNEL, TASKS, FIRST, COUNT, POSITION, ARGUMENTS, TAKEN, DONE, ROW = 0, 1, 2, 3, 4, 5, 16, 24, 32
SPINS = 3000
"""How often a thread looks whether the others have finished, before it starts to sleep between looks."""


class Call:
    """What a kernel is given: which task of its step to do, for which tokens, and the step's arguments."""

    def __init__(self, function: Function) -> None:
        address, self.task = function.arguments
        self._row = address.pointer_to(I64)
        self._read = 0
        self.first = (self._row + FIRST).load()
        """Tokens of the batch before this one are skipped."""
        self.count = (self._row + COUNT).load()
        self.position = (self._row + POSITION).load()
        """Where the batch starts in the whole text."""

    def next_number(self) -> Value:
        self._read += 1
        return (self._row + (ARGUMENTS + self._read - 1)).load()

    def next_array(self, element: Type) -> Pointer:
        return self.next_number().pointer_to(element)


Kernel = Callable[[Function, Call], object]


class Step(NamedTuple):
    kernel: str
    arguments: Sequence[int | NDArray[Any]]
    tasks: int = 0
    tasks_per_token: int = 0


@dataclass(frozen=True)
class Batch:
    count: int
    position: int = 0
    first_wanted: int = 0
    """Only tokens from this one on go through the steps that lead to nothing but logits."""


def aligned(shape: Sequence[int], dtype: DTypeLike) -> NDArray[Any]:
    """Zeros that start at a cache line, and take no memory until they are written."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + size].view(dtype).reshape(shape)


def write_module(kernels: dict[str, Kernel]) -> ir.Module:
    module = ir.Module()
    for name, kernel in kernels.items():
        function = Function(module, name, 2)
        kernel(function, Call(function))
        function.builder.ret_void()
    _write_worker(Function(module, "work", 3))
    return module


def _write_worker(function: Function) -> None:
    """A thread takes tasks until a step has none left, and waits only for the tasks that others have taken.

    So a thread that another program has pushed off its core seldom holds up the rest.
    """
    builder = function.builder
    table, steps, stop = function.arguments

    def add_one(counter: Pointer) -> Value:
        return Value(function, builder.atomic_rmw("add", counter.raw, I64(1), "acq_rel"))

    def read(counter: Pointer) -> Value:
        return Value(function, builder.load_atomic(counter.raw, "acquire", 8, typ=I64))

    for step in function.range(0, steps):
        address = table + step * (8 * ROW)
        row = address.pointer_to(I64)
        kernel = builder.inttoptr((row + KERNEL).load().raw, ir.FunctionType(VOID, [I64, I64]).as_pointer())
        tasks = (row + TASKS).load()
        task = Variable(add_one(row + TAKEN))
        has_task = Variable(task.value < tasks)
        with function.repeat(has_task):
            with function.when(read(stop.pointer_to(I64)) < 1):
                builder.call(kernel, [address.raw, task.value.raw])
            add_one(row + DONE)
            task.value = add_one(row + TAKEN)
            has_task.value = task.value < tasks
        spins = Variable(function.filled(I64, SPINS))
        is_waiting = Variable(read(row + DONE) < tasks)
        with function.repeat(is_waiting):
            function.call("llvm.x86.sse2.pause", VOID)
            spins.value -= 1
            with function.when(spins.value < 0):
                function.call("usleep", I32, function.filled(I32, 50))
            is_waiting.value = read(row + DONE) < tasks
    builder.ret_void()


class Runner:
    def __init__(self, kernels: dict[str, Kernel], instructions: Instructions, threads: int) -> None:
        machine = machine_for(instructions.features)
        self._code = llvm.create_mcjit_compiler(optimised(write_module(kernels), machine), machine)
        self._code.finalize_object()
        self.addresses = {name: self._code.get_function_address(name) for name in kernels}
        self._work = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 3)(self._code.get_function_address("work"))
        self._threads = threads
        self.pool = ThreadPoolExecutor(threads)

    def run(self, table: NDArray[np.int64], cancelled: Event) -> None:
        stop = np.zeros(1, np.int64)
        arguments = table.ctypes.data, len(table), stop.ctypes.data
        workers = [self.pool.submit(self._work, *arguments) for _ in range(self._threads)]
        try:
            while not cancelled.is_set() and wait(workers, timeout=0.05).not_done:
                pass
        finally:
            stop[0] = 1
            wait(workers)
        if cancelled.is_set():
            raise Cancelled


class Program:
    """Steps that run in order: `for_all` on every token of a batch, then `for_wanted` on those whose logits are wanted."""

    def __init__(self, runner: Runner, for_all: Sequence[Step], for_wanted: Sequence[Step] = ()) -> None:
        self._runner = runner
        self._steps = [*for_all, *for_wanted]  # also keeps their arrays alive
        self._for_all = len(for_all)
        self._tasks, self._tasks_per_token = np.array([(step.tasks, step.tasks_per_token) for step in self._steps]).T
        self._table = aligned((len(self._steps), ROW), np.int64)
        for row, step in zip(self._table, self._steps, strict=True):
            row[KERNEL] = runner.addresses[step.kernel]
            numbers = [argument if isinstance(argument, int) else argument.ctypes.data for argument in step.arguments]
            row[ARGUMENTS:TAKEN][: len(numbers)] = numbers

    def run(self, batch: Batch, cancelled: Event) -> None:
        table = self._table
        table[self._for_all :, FIRST] = batch.first_wanted
        table[:, [COUNT, POSITION, TAKEN, DONE]] = batch.count, batch.position, 0, 0
        table[:, TASKS] = self._tasks + self._tasks_per_token * (batch.count - table[:, FIRST])
        self._runner.run(table if batch.first_wanted < batch.count else table[: self._for_all], cancelled)
