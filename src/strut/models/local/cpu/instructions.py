"""The sets of processor instructions that there are kernels for."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Instructions:
    name: str
    flags: str
    """As Linux names them."""
    features: str
    """As LLVM names them."""
    lanes: int
    """How many 32-bit numbers a register holds."""
    dot: str = ""
    """The instruction that adds four products of bytes to each lane, if there is one."""


AVX2 = Instructions("AVX2", "avx2 fma f16c", "+avx2,+fma,+f16c", lanes=8)
AVX_VNNI = Instructions("AVX-VNNI", f"{AVX2.flags} avx_vnni", f"{AVX2.features},+avxvnni", 8, "{vex} vpdpbusd")
AVX512_VNNI = Instructions(
    "AVX-512 VNNI",
    f"{AVX2.flags} avx512f avx512bw avx512vl avx512dq avx512_vnni",
    f"{AVX2.features},+avx512f,+avx512bw,+avx512vl,+avx512dq,+avx512vnni",
    lanes=16,
    dot="vpdpbusd",
)
FASTEST_FIRST = (AVX512_VNNI, AVX_VNNI, AVX2)


def supported_instructions(cpuinfo: Path = Path("/proc/cpuinfo")) -> list[Instructions]:
    """Those that this processor has, the fastest first. There are none on other systems than Linux."""
    if not cpuinfo.exists():
        return []
    with cpuinfo.open() as lines:
        flags = next((set(line.split()) for line in lines if line.startswith("flags")), set())
    return [instructions for instructions in FASTEST_FIRST if flags.issuperset(instructions.flags.split())]
