"""Matrices of 4-bit weights, and their product with 8-bit inputs.

As in GGUF's Q4_0, a weight is a code from -8 to 7 times the scale of its block of 32. Here that scale is an integer
times one float for the row, so a whole group of blocks is summed in integers. A block's products fit in 16 bits, which
saves AVX2 a third of its instructions. Every set of instructions gives the same sums.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Quant
from numpy.typing import NDArray

from strut.models.local.cpu.codegen import F32, I8, I16, I32, I64, Function, Number, Pointer, Value, Variable, vector
from strut.models.local.cpu.gguf_file import Tensor
from strut.models.local.cpu.instructions import Instructions
from strut.models.local.cpu.kernel_runner import Call, Step, aligned

BATCH = 240
"""The most tokens in one product."""
TILES = (6, 4, 2, 1)
"""How many tokens are multiplied at once: as many as the registers hold sums for, and then what is left."""
BLOCK = 32
ZERO = 128
"""The byte that stands for an input of 0: the instructions want one side unsigned."""
LARGEST_SCALE = 8191
"""Keeps the sum of a group of 256 within 32 bits."""
REGISTERS = 2
"""A panel is as many rows as this many registers have lanes."""
ROWS_A_TASK = 64
PREFETCH_BYTES = 4096
SLAB = 1024
Q4_0 = np.dtype([("scale", np.float16), ("codes", np.uint32, 4)])


@dataclass(frozen=True)
class Inputs:
    """A batch of vectors as bytes. Each group of a vector's numbers has a scale. Ordered by group, then by token."""

    codes: NDArray[np.uint8]
    scales: NDArray[np.float32]

    @classmethod
    def empty(cls, width: int) -> "Inputs":
        return cls(aligned((BATCH * width,), np.uint8), aligned((BATCH * width // BLOCK,), np.float32))


class Matrix:
    def __init__(self, rows: int, columns: int, instructions: Instructions) -> None:
        self.rows, self.columns = rows, columns
        self._panel = panel = REGISTERS * instructions.lanes
        self._codes = aligned((rows // panel, columns // BLOCK, 4, panel), np.uint32)
        self._block_scales = aligned((rows // panel, columns // BLOCK, panel), np.int16)
        self._row_scales = aligned((rows,), np.float32)

    def set_rows(self, start: int, q4_0: NDArray[np.uint8]) -> None:
        blocks = q4_0.view(Q4_0).reshape(-1, self._panel, self.columns // BLOCK)
        panels = slice(start // self._panel, start // self._panel + len(blocks))
        self._codes[panels] = blocks["codes"].transpose(0, 2, 3, 1)
        scales = blocks["scale"].astype(np.float32)
        units = np.maximum(np.abs(scales).max(axis=2, keepdims=True) / LARGEST_SCALE, 1e-30)
        self._block_scales[panels] = np.rint(scales / units).transpose(0, 2, 1)
        self._row_scales[start : start + len(q4_0)] = units.ravel()

    def times(self, inputs: Inputs, outputs: NDArray[np.float32], *, add: bool) -> Step:
        weights = self._codes, self._block_scales, self._row_scales
        arguments = (*weights, self.rows, self.columns, inputs.codes, inputs.scales, outputs, int(add))
        return Step("multiply", arguments, tasks=self.rows // ROWS_A_TASK)


def load_terms(tensor: Tensor, instructions: Instructions, most: int = 2) -> list[Matrix]:
    """Matrices whose sum is the tensor. One that is not Q4_0 takes a second for what rounding left out of the first."""
    terms = [Matrix(*tensor.shape, instructions) for _ in range(1 if tensor.kind == Quant.Q4_0 else most)]
    for start in range(0, tensor.shape[0], SLAB):
        stored = tensor.stored_rows(start, SLAB)
        slabs = [stored] if tensor.kind == Quant.Q4_0 else _as_q4_0(gguf.dequantize(stored, tensor.kind))
        for term, slab in zip(terms, slabs, strict=False):
            term.set_rows(start, slab)
    return terms


def _as_q4_0(rest: NDArray[Any]) -> Iterator[NDArray[np.uint8]]:
    while True:
        yield (rounded := gguf.quantize(rest, Quant.Q4_0))
        rest = rest - gguf.dequantize(rounded, Quant.Q4_0)


class Multiply:
    """The kernel. It unpacks one group of one panel into the first-level cache, and passes every token over that."""

    def __init__(self, function: Function, call: Call, *, instructions: Instructions, group: int) -> None:
        self._function, self._instructions, self._group = function, instructions, group
        self._lanes = lanes = instructions.lanes
        self._panel = panel = REGISTERS * lanes
        self._zeros = function.filled(vector(I32, lanes), 0)
        self._weights = function.stack(I32, group // 4 * panel)
        self._scales = function.stack(I32, group // BLOCK * panel)
        self._offsets = function.stack(I32, panel)
        self._sums = function.stack(F32, BATCH * panel)

        codes, block_scales, row_scales = call.next_array(I32), call.next_array(I16), call.next_array(F32)
        rows, columns = call.next_number(), call.next_number()
        inputs, input_scales = call.next_array(I32), call.next_array(F32)
        outputs, add = call.next_array(F32), call.next_number()
        tokens = call.count - call.first

        for row in function.range(call.task * ROWS_A_TASK, (call.task + 1) * ROWS_A_TASK, panel):
            for token in function.range(0, tokens):
                (self._sums + token * panel).store(function.filled(vector(F32, panel), 0))
            for column in function.range(0, columns, group):
                weight = row * columns + column * panel
                self._unpack(codes + weight // 8, block_scales + weight // BLOCK)
                first = column // group * call.count + call.first
                start = function.filled(I64, 0)
                for size in TILES:
                    stop = tokens - (tokens - start) % size
                    for token in function.range(start, stop, size):
                        place = first + token
                        self._tile(inputs + place * (group // 4), input_scales + place, token, size)
                    start = stop
            for token in function.range(0, tokens):
                output = outputs + (call.first + token) * rows + row
                product = (self._sums + token * panel).load(panel) * (row_scales + row).load(panel)
                with function.when(add < 1):
                    output.store(product)
                with function.when(add > 0):
                    output.store(product + output.load(panel))

    def _unpack(self, codes: Pointer, block_scales: Pointer) -> None:
        """Also finds the offsets: what to start each sum from, to cancel the inputs' `ZERO`."""
        function, lanes, panel = self._function, self._lanes, self._panel
        zero = function.filled(vector(I8, 4 * lanes), ZERO).view(I32)
        offsets = [Variable(self._zeros) for _ in range(REGISTERS)]
        for block in function.range(0, self._group // BLOCK):
            for line in range(0, 4 * panel, 16):
                (codes + block * (4 * panel) + (line + PREFETCH_BYTES // 4)).prefetch(2)
            (block_scales + block * panel + PREFETCH_BYTES // 16).prefetch(2)
            for register, offset in enumerate(offsets):
                total = self._zeros.view(I8)
                for word in range(4):
                    pairs = (codes + (block * 4 + word) * panel + register * lanes).load(lanes)
                    for place, half in ((word, pairs), (word + 4, pairs >> 4)):
                        weights = (half & 0x0F0F0F0F).view(I8) - 8
                        (self._weights + (block * 8 + place) * panel + register * lanes).store(weights)
                        total += weights
                scale = (block_scales + block * panel + register * lanes).load(lanes).to(I32)
                if not self._instructions.dot:
                    scale = (scale << 16) + (scale & 0xFFFF)
                (self._scales + block * panel + register * lanes).store(scale)
                offset.value -= self._scaled(self._dot(None, zero, total.view(I32)), scale)
        for register, offset in enumerate(offsets):
            (self._offsets + register * lanes).store(offset.value)

    def _tile(self, inputs: Pointer, input_scales: Pointer, first: Value, size: int) -> None:
        function, lanes, panel = self._function, self._lanes, self._panel

        def of_panel(array: Pointer, index: Number, register: int) -> Pointer:
            return array + index * panel + register * lanes

        cells = [(token, register) for token in range(size) for register in range(REGISTERS)]
        totals = {cell: Variable(of_panel(self._offsets, 0, cell[1]).load(lanes)) for cell in cells}
        for block in function.range(0, self._group // BLOCK):
            for line in range(0, size * 8, 16) if size == TILES[0] else ():
                (inputs + block * (size * 8) + (2 * size * self._group // 4 + line)).prefetch(1)  # the tile after next
            sums: dict[tuple[int, int], Value] = {}
            for word in range(BLOCK // 4):
                weights = [of_panel(self._weights, block * 8 + word, r).load(lanes) for r in range(REGISTERS)]
                for token in range(size):
                    four = (inputs + block * 8 + (token * self._group // 4 + word)).load()
                    repeated = function.filled(self._zeros.type, four)
                    for register in range(REGISTERS):
                        sums[token, register] = self._dot(sums.get((token, register)), repeated, weights[register])
            for (token, register), total in totals.items():
                total.value += self._scaled(sums[token, register], of_panel(self._scales, block, register).load(lanes))
        for (token, register), total in totals.items():
            place = of_panel(self._sums, first + token, register)
            place.store(total.value.to(F32).math("fma", (input_scales + token).load(), place.load(lanes)))

    def _dot(self, total: Value | None, unsigned: Value, signed: Value) -> Value:
        """Adds four products of bytes to each lane. AVX2 keeps them as two sums of 16 bits, until `_scaled`.

        This is assembly because LLVM reorders the additions until they no longer fit in the registers.
        """
        assembly = self._function.assembly
        if dot := self._instructions.dot:
            return assembly(f"{dot} $2, $1, $0", "=v,v,v,0", unsigned, signed, total or self._zeros)
        products = assembly("vpmaddubsw $2, $1, $0", "=x,x,x", unsigned, signed)
        return assembly("vpaddw $1, $0, $0", "=x,x,0", products, total) if total else products

    def _scaled(self, total: Value, scale: Value) -> Value:
        if self._instructions.dot:
            return total * scale
        return self._function.call("llvm.x86.avx2.pmadd.wd", total.type, total.view(I16), scale.view(I16))
