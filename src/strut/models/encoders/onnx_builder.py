"""Builds an ONNX graph node by node, with its weights in 8 bits in a file of their own."""

import math
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

Floats = NDArray[np.float32]

LARGEST_WEIGHT = 64
"""Without VNNI, two products of a byte and a weight are summed in 16 bits, which a weight above 64 can overflow."""
PAGE = 2**16
"""Large tensors start on a page, so that onnxruntime maps them and reads only the rows that it uses."""
_CONTRIBUTED = {"DynamicQuantizeMatMul", "FusedMatMul", "Gelu", "MultiHeadAttention", "RotaryEmbedding", "QuickGelu"}


class Graph:
    """Values are referred to by name. Where a method takes an input, an array or a list is a constant."""

    def __init__(self, weights: BinaryIO) -> None:
        self._weights = weights
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        return self.add_many(operator, 1, *inputs, **attributes)[0]

    def add_many(self, operator: str, count: int, *inputs: Any, **attributes: Any) -> list[str]:
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        outputs = [f"{operator}_{len(self._nodes)}_{number}" for number in range(count)]
        domain = "com.microsoft" if operator in _CONTRIBUTED else ""
        self._nodes.append(helper.make_node(operator, names, outputs, domain=domain, **attributes))
        return outputs

    def constant(self, value: Any) -> str:
        array, name = np.asarray(value, order="C"), f"constant_{len(self._constants)}"
        if array.dtype == np.float64:
            array = array.astype(np.float32)
        if array.nbytes < PAGE:
            self._constants.append(numpy_helper.from_array(array, name))
            return name
        offset = self._weights.seek(-self._weights.tell() % PAGE, 1)
        self._weights.write(array.data)
        tensor = TensorProto(name=name, dims=array.shape, data_type=helper.np_dtype_to_tensor_dtype(array.dtype))
        tensor.data_location = TensorProto.EXTERNAL
        for key, text in {"location": Path(self._weights.name).name, "offset": offset, "length": array.nbytes}.items():
            tensor.external_data.add(key=key, value=str(text))
        self._constants.append(tensor)
        return name

    def lookup(self, table: Floats, ids: str) -> str:
        rows, scales = _quantised(table, 127)
        looked_up = self.add("Cast", self.add("Gather", rows, ids), to=TensorProto.FLOAT)
        return self.add("Mul", looked_up, self.add("Gather", scales, ids))

    def exact_linear(self, value: str, weight: Floats, bias: Floats) -> str:
        return self.add("Add", self.add("MatMul", value, weight.T), bias)

    def linear(self, value: str, weight: Floats, bias: Floats) -> str:
        """In 8 bits. One scale covers the whole input, so what would stretch it is evened out first."""
        outputs, inputs = weight.shape
        if inputs == outputs:
            return self._product(value, weight, bias)
        # A few channels are far larger than the rest. Rotating the input and the weights alike spreads them out.
        size = math.gcd(inputs, 64 if min(weight.shape) > 512 else 32)
        rotation = _hadamard(size)
        value = self.add(
            "Reshape", self.add("MatMul", self.add("Reshape", value, [-1, size]), rotation), [1, -1, inputs]
        )
        weight = (weight.reshape(-1, size) @ rotation).reshape(weight.shape)
        if inputs < outputs:
            return self._product(value, weight, bias)
        # After the activation, so are a few tokens.
        largest = self.add("Add", self.add("ReduceMax", self.add("Abs", value), axes=[-1]), 1e-9)
        product = self._product(self.add("Div", value, largest), weight, "")
        return self.add("Add", self.add("Mul", product, largest), bias)

    def _product(self, value: str, weight: Floats, bias: Floats | str) -> str:
        rows, scales = _quantised(weight, LARGEST_WEIGHT)
        return self.add("DynamicQuantizeMatMul", value, rows.T, scales[:, 0], "", bias)

    def save(self, file: Path, inputs: list[str], output: str) -> None:
        """Each input is one row of token numbers."""
        graph = helper.make_graph(
            self._nodes,
            "encoder",
            [helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"]) for name in inputs],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)],
            self._constants,
        )
        versions = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        file.write_bytes(helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString())


def _quantised(matrix: Floats, largest: int) -> tuple[NDArray[np.int8], Floats]:
    """Each row has a scale of its own."""
    scales = np.maximum(np.maximum(matrix.max(axis=1), -matrix.min(axis=1)), 1e-12)[:, None] / largest
    scaled = matrix / scales
    return np.rint(scaled, out=scaled).astype(np.int8), scales


def _hadamard(size: int) -> Floats:
    """An orthogonal matrix of plus and minus one value. Its rows' signs are mixed, so that a shared offset spreads too."""
    numbers = np.arange(size)
    signs = (-1.0) ** np.bitwise_count(numbers & numbers[:, None])
    return np.asarray(signs * np.random.RandomState(0).choice([-1, 1], (size, 1)) / size**0.5, np.float32)
