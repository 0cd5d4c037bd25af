"""Choose the fastest instructions whose matrix kernel gives, on this processor, what AVX2's gives."""

from functools import partial
from threading import Event

import gguf
import numpy as np
from numpy.typing import NDArray

from strut.base.errors import ModelError
from strut.models.local.cpu.instructions import AVX2, Instructions, supported_instructions
from strut.models.local.cpu.kernel_runner import Batch, Program, Runner, aligned
from strut.models.local.cpu.matrices import Inputs, Matrix, Multiply

ROWS, COLUMNS, TOKENS = 128, 512, 11


def best_instructions() -> Instructions:
    for instructions in supported_instructions():
        if instructions == AVX2 or np.array_equal(sample_product(instructions), sample_product(AVX2)):
            return instructions
    raise ModelError("The CPU engine needs Linux and a processor with AVX2.")


def sample_product(instructions: Instructions) -> NDArray[np.float32]:
    random = np.random.default_rng(0)
    matrix, inputs = Matrix(ROWS, COLUMNS, instructions), Inputs.empty(COLUMNS)
    matrix.set_rows(
        0, gguf.quantize(random.standard_normal((ROWS, COLUMNS), np.float32), gguf.GGMLQuantizationType.Q4_0)
    )
    inputs.codes[:] = random.integers(1, 256, len(inputs.codes))
    inputs.scales[:] = random.random(len(inputs.scales))
    outputs: NDArray[np.float32] = aligned((TOKENS, ROWS), np.float32)
    runner = Runner({"multiply": partial(Multiply, instructions=instructions, group=256)}, instructions, threads=1)
    Program(runner, [matrix.times(inputs, outputs, add=False)]).run(Batch(TOKENS), Event())
    return outputs
