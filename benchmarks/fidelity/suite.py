"""What the benchmark needs to know of a format."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

REPOSITORIES = {
    "docling": "docling-project/docling@e1cb2b234c48ff29746b0f2f843d07f8e23905a0",
    "markitdown": "microsoft/markitdown@a51f725d7ff4cdfe3bb6ad2ce2c04d98bf5f1f00",
    "mammoth": "mwilliamson/python-mammoth@1cac2458ea3c0a68754f1cc86df3aee50b02782b",
    "pdfplumber": "jsvine/pdfplumber@147f2c4c07dc1191fc1d05bb589b4f6af3aaf74a",
    "unstructured": "Unstructured-IO/unstructured@3e5482bfcdc843b5218ad98d2845b4b71ab013b7",
    "pandoc": "jgm/pandoc@0a9a2f261510322ee5a33a2a7facce54b8a718ec",
    "odfpy": "eea/odfpy@f1cb77cb74e996b181925268f37e1aeff902ef33",
}
"""Each is checked out from GitHub into a folder of this name."""


@dataclass(frozen=True)
class Suite:
    name: str
    patterns: Sequence[str]
    """Globs, from the folder that holds the repositories."""
    extractors: str
    """A script in this folder. Each reference and peer is a function in it, from a `Path` to text."""
    references: Sequence[str]
    """One that raises, or gives no text, has no say on that file."""
    peers: Sequence[str]
    requirements: Sequence[str]

    def files(self, fixtures: Path) -> list[Path]:
        """Each content once, since the repositories keep copies."""
        found = sorted({file for pattern in self.patterns for file in fixtures.glob(pattern)})
        return sorted({file.read_bytes(): file for file in found}.values())
