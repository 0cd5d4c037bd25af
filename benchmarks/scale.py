"""Time and memory as the index grows. Vectors are synthetic, so that it takes minutes; all else is real."""

import json
import random
import statistics
import sys
import time
import zlib
from collections.abc import Sequence
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks.measure import HERE, STRUT, measure, read_jsonl
from strut import Strut
from strut.base.config.settings import machine_settings
from strut.index.text.sentences import sentences
from strut.models.encoders.built_in import EMBEDDERS
from strut.models.encoders.embedder import Embedder, Vectors

QUERIES = 100
COLD_RUNS = 7
BARE = """
import sys, numpy, onnxruntime, tokenizers
ids = numpy.array([tokenizers.Tokenizer.from_file(sys.argv[1] + "/tokenizer.json").compile().encode("a query").ids])
session = onnxruntime.InferenceSession(sys.argv[1] + "/model.onnx")
session.run(None, {"input_ids": ids})
"""


def _synthetic(self: Embedder, texts: Sequence[str], **options: bool) -> Vectors:
    vectors = np.stack(
        [np.random.default_rng(zlib.crc32(text.encode())).standard_normal(384, np.float32) for text in texts]
    )
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _write(file: Path, count: int, pool: Sequence[str], size: int) -> Path:
    draw = random.Random(file.name)
    with file.open("w") as output:
        for number in range(count):
            print(json.dumps({"_id": str(number), "text": " ".join(draw.choices(pool, k=size))}), file=output)
    return file


def run(size: int, collections: Sequence[Path], peers: Path, work: Path) -> dict[str, str]:
    texts = [record["text"] for collection in collections for record in read_jsonl(collection / "corpus.jsonl")]
    pool = [sentence for text in texts for sentence in sentences(text) if 40 < len(sentence) < 180]
    corpus = _write(work / "corpus.jsonl", size, pool, 4)
    queries = [_write(work / f"{name}.jsonl", QUERIES, pool, length) for name, length in (("short", 1), ("long", 8))]

    this = (sys.executable, "-m", "benchmarks.scale", work)
    indexed = measure(*this, "index", corpus)
    warm = measure(*this, "warm", *queries)
    theirs = measure(peers, HERE / "peers.py", "warm", corpus, *queries).json
    search, bare = (
        (*STRUT, "search", pool[0], "--workspace", work, "--json"),
        (sys.executable, "-c", BARE, EMBEDDERS["english"].folder(machine_settings().models_dir)),
    )
    pairs = [(measure(*search).seconds, measure(*bare).seconds) for _ in range(COLD_RUNS)]
    cold, floor = map(statistics.median, zip(*pairs, strict=True))
    return {
        "Chunks": f"{indexed.json['chunks']:,}",
        "Indexing, less embedding": f"{1000 * indexed.json['seconds'] / indexed.json['chunks']:.2f} ms a chunk",
        "Memory, indexing / searching": f"{indexed.megabytes:.0f} / {warm.megabytes:.0f} MB",
        "Index file": f"{(work / '.strut/index.db').stat().st_size / 1e6:,.0f} MB",
        "Warm query, Strut / baseline": f"{warm.json[2]:.1f} / {theirs[0]:.1f} ms",
        "Warm long query": f"{warm.json[3]:.1f} / {theirs[1]:.1f} ms",
        "With new words, short / long": f"{warm.json[0]:.1f} / {warm.json[1]:.1f} ms",
        "Cold search / bare process": f"{cold:.2f} / {floor:.2f} s",
    }


def _index(strut: Strut, corpus: str) -> dict[str, float]:
    started = time.perf_counter()
    (indexed,) = strut.index(corpus)
    return {"chunks": indexed.chunks, "seconds": time.perf_counter() - started}


def _warm(strut: Strut, *query_files: str) -> list[float]:
    """Median milliseconds. On the first pass postings are read from disk as words come up; the second is warm."""

    def milliseconds(query: dict[str, str]) -> float:
        started = time.perf_counter()
        strut.search(query["text"])
        return 1000 * (time.perf_counter() - started)

    return [statistics.median(map(milliseconds, read_jsonl(Path(file)))) for file in query_files * 2]


if __name__ == "__main__":
    with mock.patch.object(Embedder, "embed", _synthetic), Strut(sys.argv[1]) as opened:
        print(json.dumps({"index": _index, "warm": _warm}[sys.argv[2]](opened, *sys.argv[3:])))
