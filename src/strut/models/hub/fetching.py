"""Fetch a whole model, convert it if need be, and put it in place. Once it is on disk, no network is used."""

import json
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from strut.base.locks import file_lock
from strut.base.progress import DownloadNotice, Notice, Progress, Report, ignore
from strut.models.hub.download import NotOnHub, fetch, in_units, look_up, require_space
from strut.models.hub.known_models import LANGUAGE_MODELS, HubFile, Weights, language_model_file


def fetch_and_prepare(
    files: Sequence[HubFile], target: Path, prepare: Callable[[Path, Path], None], report: Report
) -> None:
    """`prepare` fills a new folder from the downloaded files, which are then deleted. `target` appears complete."""
    staging = target.with_name(f"{target.name}.download")
    with _download_lock(staging, report):
        if not target.exists():
            _fetch_all(files, staging, report)
            (prepared := staging / "prepared").mkdir(exist_ok=True)
            prepare(staging, prepared)
            prepared.rename(target)
        shutil.rmtree(staging)


def fetch_language_model(name: str, models_dir: Path, report: Report) -> Path:
    target = language_model_file(name, models_dir)
    if not target.exists():
        staging = models_dir / f"{name}.download"
        with _download_lock(staging, report):
            if not target.exists():
                _download_or_convert(LANGUAGE_MODELS[name], staging, report).replace(target)
            shutil.rmtree(staging)
    return target


def _download_or_convert(weights: Weights, staging: Path, report: Report) -> Path:
    if weights.published:
        try:
            _fetch_all([weights.published], staging, report)
            return staging / weights.published.name
        except NotOnHub:
            report(Notice("The hub does not offer the ready-made model, so the publisher's weights are converted."))
    from strut.models.hub.gguf_conversion import convert

    _fetch_all(_source_files(weights.repository, staging), staging, report)
    require_space(staging, sum(file.stat().st_size for file in staging.glob("*.safetensors")) // 2)
    converted = staging / "converted.gguf"
    convert(
        staging,
        converted,
        weights=weights.quantisation,
        pretokenizer=weights.pretokenizer,
        advance=lambda done, total: report(Progress("Converting the model", done, total)),
    )
    return converted


def _source_files(repository: str, staging: Path) -> list[HubFile]:
    names = ["config.json", "tokenizer.json", "tokenizer_config.json"]
    if _fetch_if_offered(HubFile(repository, "chat_template.jinja"), staging):
        names.append("chat_template.jinja")
    if index := _fetch_if_offered(HubFile(repository, "model.safetensors.index.json"), staging):
        names += sorted(set(json.loads(index.read_bytes())["weight_map"].values()))
    else:
        names.append("model.safetensors")
    return [HubFile(repository, name) for name in names]


def _fetch_if_offered(file: HubFile, folder: Path) -> Path | None:
    try:
        fetch(look_up(file), folder / file.name, ignore)
    except NotOnHub:
        return None
    return folder / file.name


def _fetch_all(files: Sequence[HubFile], folder: Path, report: Report) -> None:
    missing = [look_up(file, report) for file in files if not (folder / Path(file.name).name).exists()]
    if size := sum(remote.size for remote in missing if not remote.cached):
        report(DownloadNotice(f"Downloading {files[0].repository}, {in_units(size)}, once, into {folder.parent}."))
    for remote in missing:
        fetch(remote, folder / Path(remote.file.name).name, report)


@contextmanager
def _download_lock(folder: Path, report: Report) -> Iterator[None]:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with file_lock(Path(f"{folder}.lock"), "another Strut that is downloading the same model", report):
        folder.mkdir(exist_ok=True)
        yield
