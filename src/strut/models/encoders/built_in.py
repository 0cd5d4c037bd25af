"""The encoders that Strut downloads by name. Each is fetched, and converted if need be, when it is first used."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from strut.base.progress import Notice, Report
from strut.models.encoders.encoder import NETWORK, TOKENIZER, Encoder, load_encoder
from strut.models.hub.known_models import HubFile

CONVERSION_VERSION = 1
"""Part of a converted model's folder name and identity. Raise it when the converter's output changes."""


@dataclass(frozen=True)
class BuiltInEncoder:
    repository: str
    revision: str
    files: Mapping[str, str]
    """Each file's SHA-256."""
    size: int
    """Bytes to download."""
    first_token_only: bool = True
    """Whether its result comes from the first token alone. Otherwise an embedder's is the mean over the tokens."""
    reads_gist: bool = False
    """Whether an embedder is given the gist of a passage in place of all its words, which halves the time."""

    @property
    def identity(self) -> str:
        return f"{self.repository.split('/')[1].lower()}-{self.revision[:7]}-v{CONVERSION_VERSION}"

    def folder(self, models_dir: Path) -> Path:
        return models_dir / self.identity

    def is_on_disk(self, models_dir: Path) -> bool:
        return self.folder(models_dir).exists()

    def load(self, models_dir: Path, report: Report) -> Encoder:
        return load_encoder(self.fetch(models_dir, report))

    def fetch(self, models_dir: Path, report: Report) -> Path:
        def prepare(source: Path, target: Path) -> None:
            shutil.copy(source / TOKENIZER, target)
            if published := next(source.glob("*.onnx"), None):
                shutil.copy(published, target / NETWORK)
                return
            from strut.models.encoders.conversion import convert

            report(Notice(f"Converting {self.repository} to 8 bits."))
            convert(source, target / NETWORK, first_token_only=self.first_token_only)

        if not self.is_on_disk(models_dir):
            from strut.models.hub.fetching import fetch_and_prepare

            files = [HubFile(self.repository, name, self.revision, sha256) for name, sha256 in self.files.items()]
            fetch_and_prepare(files, self.folder(models_dir), prepare, report)
        return self.folder(models_dir)


EMBEDDERS = {
    "english": BuiltInEncoder(
        "ibm-granite/granite-embedding-small-english-r2",
        "2ab6fa8ea2d674564defd37171ae19079b864b33",
        {
            "config.json": "154518e6452854eb11123ce433d165f2773437aa0f36935d2204249b2c327198",
            "tokenizer.json": "6c8aaa9a542084f2457eab775d4eeb51f92a70c0fd9de28d5edb0ddec3c08d30",
            "model.safetensors": "dcbfaf2ee50d358763cbc0c08e5b045ecbf6aeb02dc0e86ffb910029bf9ebb5f",
        },
        size=98_900_000,
        reads_gist=True,
    ),
    "english-fast": BuiltInEncoder(
        "ibm-granite/granite-embedding-30m-english",
        "9b5b096411652ec1189c68fcfb90d0a82c5b45af",
        {
            "config.json": "875a866ab8bd1bdf0aa304977ce49c03c97323546ea67cb24110c00214cff984",
            "tokenizer.json": "33465117406b9007673e8ba283f7f1383d9b5094df947481af60eec94ed7d7bd",
            "model.safetensors": "3b1fcdc9c5eb954f603bc386474e321505ff29c6c67f21e3aa8db3d2d1a533cf",
        },
        size=62_000_000,
        reads_gist=True,
    ),
    "multilingual": BuiltInEncoder(
        "ibm-granite/granite-embedding-97m-multilingual-r2",
        "d0638e6c9b1f30388df3fd3187951b547c422883",
        {
            "config.json": "de948b0bdc6f356afad7a84b276d8dd7e7fe10fb9add1bb5e610621c28e41ebc",
            "tokenizer.json": "4f2842d568e2724370aec203652a42ac783c7937f8347a1a2cc7506d71f1582f",
            "model.safetensors": "f3ea88b230492811046145513710e76b4cc8c2ad49e8708da0e7247e548903be",
        },
        size=220_200_000,
    ),
    "minilm": BuiltInEncoder(
        "Xenova/all-MiniLM-L6-v2",
        "751bff37182d3f1213fa05d7196b954e230abad9",
        {
            "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
            "onnx/model_quantized.onnx": "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
        },
        size=23_700_000,
        first_token_only=False,
        reads_gist=True,
    ),
}
RERANKER = BuiltInEncoder(
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    {
        "config.json": "380e02c93f431831be65d99a4e7e5f67c133985bf2e77d9d4eba46847190bacc",
        "tokenizer.json": "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
        "model.safetensors": "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
    },
    size=91_600_000,
)
ENTAILMENT = BuiltInEncoder(
    "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli",
    "b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7",
    {
        "config.json": "7f9d420b616691c5b575bab8839719aefbddc656d8e1316519414b097ce43e3d",
        "tokenizer.json": "7aa118770f066a74530d161c7d0b994d0629cc0ff3a0df213f184192773f960a",
        "model.safetensors": "c03cd208bf920b4fbbb182a0535859a566e8acc3477d2b536bf87b769978524b",
    },
    size=878_800_000,
)
SPANS = BuiltInEncoder(
    "deepset/tinyroberta-squad2",
    "12b287c9df677e28b07f0a023850dba68c997dbf",
    {
        "config.json": "7ce4cd7a367750fda5a31ac623632463a07f853fc65b1079c27ff4e8bb52ad67",
        "tokenizer.json": "33465117406b9007673e8ba283f7f1383d9b5094df947481af60eec94ed7d7bd",
        "model.safetensors": "39955cbf5f636762a2ef642b718c8c6e172d153c94a13de40b37efd00822cd80",
    },
    size=327_500_000,
    first_token_only=False,
)
