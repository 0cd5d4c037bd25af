"""Read a GGUF file. The `gguf` package's own reader takes many seconds over a vocabulary."""

import mmap
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Quant
from gguf import GGUFValueType
from numpy.typing import NDArray

_FORMATS = dict(zip((0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 12), "BbHhIif?Qqd", strict=True))


@dataclass(frozen=True)
class Tensor:
    path: Path
    offset: int
    kind: Quant
    shape: tuple[int, int]

    def stored_rows(self, start: int, most: int) -> NDArray[np.uint8]:
        width = gguf.quant_shape_to_byte_shape(self.shape, self.kind)[1]
        count = min(most, self.shape[0] - start)
        return np.fromfile(self.path, np.uint8, count * width, offset=self.offset + start * width).reshape(count, width)

    def floats(self) -> NDArray[np.float32]:
        return gguf.dequantize(self.stored_rows(0, self.shape[0]), self.kind)


class GgufFile:
    def __init__(self, path: Path) -> None:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as self._bytes:
            self._place = 0
            magic, version, tensors, entries = self._unpack("IIQQ")
            if (magic, version) != (gguf.GGUF_MAGIC, 3):
                raise ValueError("it is not a GGUF file of version 3")
            self.metadata: dict[str, Any] = {self._text(): self._value(*self._unpack("I")) for _ in range(entries)}
            listed: list[tuple[Any, ...]] = [
                (self._text(), self._unpack(f"{self._unpack('I')[0]}Q"), *self._unpack("IQ")) for _ in range(tensors)
            ]
        self.architecture: str = self.metadata["general.architecture"]
        self.config = {name.removeprefix(f"{self.architecture}."): value for name, value in self.metadata.items()}
        start = self._place + -self._place % self.metadata.get("general.alignment", gguf.GGUF_DEFAULT_ALIGNMENT)
        self.tensors = {
            name.removesuffix(".weight"): Tensor(path, start + offset, Quant(kind), (int(np.prod(sizes[1:])), sizes[0]))
            for name, sizes, kind, offset in listed
        }

    def _unpack(self, formats: str) -> tuple[Any, ...]:
        values = struct.unpack_from(f"<{formats}", self._bytes, self._place)
        self._place += struct.calcsize(f"<{formats}")
        return values

    def _text(self) -> str:
        start = self._place + 8
        self._place = start + struct.unpack_from("<Q", self._bytes, self._place)[0]
        return self._bytes[start : self._place].decode()

    def _value(self, kind: int) -> Any:
        if kind == GGUFValueType.STRING:
            return self._text()
        if kind != GGUFValueType.ARRAY:
            return self._unpack(_FORMATS[kind])[0]
        kind, count = self._unpack("IQ")
        return (
            self._unpack(f"{count}{_FORMATS[kind]}") if kind in _FORMATS else [self._value(kind) for _ in range(count)]
        )
