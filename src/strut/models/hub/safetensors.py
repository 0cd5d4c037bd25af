"""The safetensors format: a JSON header, and then each tensor's bytes."""

import json
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

SLAB_ROWS = 2048
_STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: tuple[int, ...]
    dtype: str
    file: Path
    offset: int

    def read(self) -> NDArray[np.float32]:
        """The whole tensor, from any of the usual floating-point types."""
        stored: NDArray[np.generic] = np.memmap(self.file, _STORED_AS[self.dtype], "r", self.offset, self.shape)
        if self.dtype == "BF16":
            stored = np.left_shift(stored, 16, dtype=np.uint32).view(np.float32)
        return np.asarray(stored, np.float32)

    def slabs(self) -> Iterator[NDArray[np.float32]]:
        """Of BF16, a few rows at a time."""
        if self.dtype != "BF16":
            raise ValueError(f"{self.name} holds {self.dtype}, and only BF16 can be converted")
        rows, width = (1, *self.shape)[-2:]
        with self.file.open("rb") as source:
            source.seek(self.offset)
            for first in range(0, rows, SLAB_ROWS):
                halves = np.fromfile(source, np.uint16, min(SLAB_ROWS, rows - first) * width)
                yield (halves.astype(np.uint32) << 16).view(np.float32).reshape(-1, width)


def tensors_in(file: Path) -> list[Tensor]:
    with file.open("rb") as source:
        (size,) = struct.unpack("<Q", source.read(8))
        if size > file.stat().st_size:
            raise ValueError(f"{file.name} is cut short, or is only a Git LFS pointer")
        header = json.loads(source.read(size))
    header.pop("__metadata__", None)
    return [
        Tensor(name, tuple(entry["shape"]), entry["dtype"], file, 8 + size + entry["data_offsets"][0])
        for name, entry in header.items()
    ]
