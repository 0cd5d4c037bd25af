"""Each kernel beside numpy. VNNI's layout is also run on AVX2, with its one instruction written out."""

from dataclasses import replace
from functools import partial
from threading import Event
from types import SimpleNamespace

import gguf
import numpy as np
import pytest
from gguf import GGMLQuantizationType as Quant
from llvmlite import ir

from strut.models.local.cpu import self_check
from strut.models.local.cpu.attention import PAGE, Heads
from strut.models.local.cpu.codegen import I8, I32, Value, machine_for, optimised, vector
from strut.models.local.cpu.gguf_file import Tensor
from strut.models.local.cpu.instructions import AVX2, AVX512_VNNI, AVX_VNNI, supported_instructions
from strut.models.local.cpu.kernel_runner import Batch, Program, Runner, Step, aligned, write_module
from strut.models.local.cpu.matrices import BATCH, ZERO, Inputs, Multiply, load_terms
from strut.models.local.cpu.network import kernels

GROUP, WIDTH, EPSILON, WINDOW = 256, 512, 1e-5, 100
HEADS = Heads(queries=6, keys=2, size=64)
WRITTEN_OUT = replace(AVX512_VNNI, name="written out", features=AVX2.features)


class WrittenOut(Multiply):
    def __init__(self, function, call, **options):
        """`dot` is a function of its own, since LLVM takes seconds over hundreds of copies."""
        kind = vector(I32, options["instructions"].lanes)
        dot = ir.Function(function.builder.module, ir.FunctionType(kind, [kind, kind]), "dot")
        dot.attributes.add("noinline")
        body = SimpleNamespace(builder=ir.IRBuilder(dot.append_basic_block()), filled=function.filled)
        unsigned, signed = (Value(body, argument).view(I8).to(I32) for argument in dot.args)
        first, *rest = (((unsigned & 0xFF) * signed).shuffled(range(byte, 4 * kind.count, 4)) for byte in range(4))
        body.builder.ret(sum(rest, first).raw)
        super().__init__(function, call, **options)

    def _dot(self, total, unsigned, signed):
        total = total or self._zeros
        return total + self._function.call("dot", total.type, unsigned, signed)


@pytest.fixture(scope="module", params=[*supported_instructions(), WRITTEN_OUT], ids=lambda own: own.name)
def instructions(request):
    return request.param


@pytest.fixture(scope="module")
def run(instructions):
    compiled = kernels(instructions, HEADS, GROUP, EPSILON, WINDOW)
    if instructions == WRITTEN_OUT:
        compiled["multiply"] = partial(WrittenOut, instructions=instructions, group=GROUP)
    runner = Runner(compiled, instructions, threads=3)
    return lambda steps, batch: Program(runner, [], steps).run(batch, Event())


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def as_floats(inputs, tokens):
    codes = inputs.codes[: tokens * WIDTH].reshape(-1, tokens, GROUP).astype(float) - ZERO
    return (codes * inputs.scales[: codes.size // GROUP].reshape(-1, tokens, 1)).swapaxes(0, 1).reshape(tokens, WIDTH)


def quantised(run, values):
    inputs = Inputs.empty(WIDTH)
    run([Step("quantise", (WIDTH, values, inputs.codes, inputs.scales), tasks_per_token=1)], Batch(len(values)))
    return inputs


def stored(folder, weights, kind):
    gguf.quantize(weights, kind).tofile(folder / "weights")
    return Tensor(folder / "weights", 0, kind, weights.shape)


@pytest.mark.parametrize(("tokens", "first"), [(1, 0), (11, 0), (17, 8), (BATCH, 0)])
@pytest.mark.parametrize(("kind", "error"), [(Quant.Q4_0, 0.0005), (Quant.Q4_1, 0.01), (Quant.Q8_0, 0.01)])
def test_a_product_is_added_to_the_outputs_of_the_wanted_tokens(
    run, instructions, tmp_path, kind, error, tokens, first
):
    tensor, inputs = stored(tmp_path, normal(192, WIDTH), kind), quantised(run, normal(tokens, WIDTH, seed=1))
    outputs = np.ones((tokens, 192), np.float32)
    run([term.times(inputs, outputs, add=True) for term in load_terms(tensor, instructions)], Batch(tokens, 0, first))
    expected = (as_floats(inputs, tokens) @ tensor.floats().T)[first:]
    assert np.linalg.norm(outputs[first:] - 1 - expected) < error * np.linalg.norm(expected)
    assert (outputs[:first] == 1).all()


@pytest.mark.parametrize("value", [1, -1, 0])
def test_the_largest_products_do_not_overflow(run, instructions, tmp_path, value):
    """Equal weights all get the code -8, and equal inputs the byte 255 or 1."""
    weights = np.full((64, WIDTH), 2, np.float32)
    weights[0] = 0
    (matrix,), outputs = load_terms(stored(tmp_path, weights, Quant.Q4_0), instructions), normal(1, 64)
    run([matrix.times(quantised(run, np.full((1, WIDTH), value, np.float32)), outputs, add=False)], Batch(1))
    assert outputs[0] == pytest.approx(value * weights.sum(axis=1), rel=1e-5)


@pytest.mark.parametrize("kernel", ["quantise", "normalise", "swiglu"])
def test_an_activation_is_rounded_to_the_nearest_step_of_its_group(run, kernel):
    values, others, inputs = (
        normal(5, WIDTH) * np.float32([[1e-3], [0.1], [1], [5], [500]]),
        normal(5, WIDTH, seed=1),
        Inputs.empty(WIDTH),
    )
    arrays, expected = {
        "quantise": ([values], values),
        "normalise": (
            [values, others],
            values / np.sqrt((values**2).mean(axis=1, keepdims=True) + EPSILON) * others[0],
        ),
        "swiglu": ([values, others], values * (1 + np.tanh(values / 2)) / 2 * others),
    }[kernel]
    run([Step(kernel, (WIDTH, *arrays, inputs.codes, inputs.scales), tasks_per_token=1)], Batch(5))
    steps = np.abs(expected).reshape(5, -1, GROUP).max(axis=2).repeat(GROUP, axis=1) / 127
    assert (np.abs(as_floats(inputs, 5) - expected) < 0.51 * steps).all()


def test_attention_is_rotated_and_causal_across_batches_and_pages_that_held_other_text(run):
    queries, keys, values = (normal(WINDOW, count, HEADS.size, seed=seed) for seed, count in enumerate([6, 2, 2]))
    turns = np.exp(1j * normal(WINDOW, 1, HEADS.size // 2)).astype(np.complex64)
    rotation = np.concatenate([turns.real.repeat(2, 2), turns.imag.repeat(2, 2) * np.resize([-1, 1], HEADS.size)], 1)
    rotation, outputs = rotation.astype(np.float32), np.zeros_like(queries)
    rotated_queries, rotated_keys = ((own.view(np.complex64) * turns).view(np.float32) for own in (queries, keys))
    scores = np.einsum("qhd,khd->hqk", rotated_queries, rotated_keys.repeat(3, axis=1)) / np.sqrt(HEADS.size)
    weights = np.tril(np.exp(scores))
    expected = np.einsum("hqk,khd->qhd", weights / weights.sum(axis=2, keepdims=True), values.repeat(3, axis=1))

    memory = aligned((WINDOW // PAGE + 1, 2, HEADS.keys, HEADS.page_numbers), np.float16)
    memory[:] = np.nan
    pages = np.array([page.ctypes.data for page in memory[::-1]])
    for start, stop in [(0, 1), (1, 45), (45, 64), (64, WINDOW)]:
        arrays = [own[start:] for own in (queries, keys, values, rotation)]
        remember = Step("remember", (*arrays, pages, 1), tasks_per_token=1)
        attend = Step("attend", (arrays[0], outputs[start:], pages, 1), tasks_per_token=HEADS.keys)
        run([remember, attend], Batch(stop - start, start))
    assert np.abs(outputs - expected).max() < 0.003


@pytest.mark.parametrize(("newer", "register"), [(AVX_VNNI, "ymm"), (AVX512_VNNI, "zmm")])
def test_the_kernels_assemble_for_newer_processors(newer, register):
    machine = machine_for(newer.features)
    module = optimised(write_module(kernels(newer, HEADS, GROUP, EPSILON, WINDOW)), machine)
    assert f"vpdpbusd\t%{register}" in machine.emit_assembly(module)


@pytest.mark.parametrize(("kernel", "chosen"), [(WrittenOut, WRITTEN_OUT), (None, AVX2)])
def test_newer_instructions_are_used_only_if_they_give_what_avx2_gives(monkeypatch, kernel, chosen):
    class Swapped(WrittenOut):
        def _dot(self, total, unsigned, signed):
            return super()._dot(total, signed, unsigned)

    def multiply(*arguments, instructions, group):
        return (Multiply if instructions == AVX2 else kernel or Swapped)(
            *arguments, instructions=instructions, group=group
        )

    monkeypatch.setattr(self_check, "supported_instructions", lambda: [WRITTEN_OUT, AVX2])
    monkeypatch.setattr(self_check, "Multiply", multiply)
    assert self_check.best_instructions() == chosen


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("flags\t: sse2 avx", []),
        ("Features\t: fp asimd", []),
        ("flags\t: fma f16c avx2 avx512f avx512bw avx512vl avx512dq", [AVX2]),
        ("flags\t: fma f16c avx2 avx_vnni", [AVX_VNNI, AVX2]),
        ("flags\t: fma f16c avx2 avx512f avx512bw avx512vl avx512dq avx512_vnni", [AVX512_VNNI, AVX2]),
    ],
)
def test_instructions_follow_the_processors_flags(tmp_path, line, expected):
    (tmp_path / "cpuinfo").write_text(f"processor\t: 0\n{line}\n")
    assert supported_instructions(tmp_path / "cpuinfo") == expected
