"""The peers, run as a script in their own environment. Each task prints its result as JSON."""

import json
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import bm25s
import numpy as np
import Stemmer

STEMMER = Stemmer.Stemmer("english")


def _read(file: str) -> tuple[list[str], list[str]]:
    records = [json.loads(line) for line in Path(file).read_text().split("\n") if line]
    return [each["_id"] for each in records], [f"{each.get('title', '')} {each['text']}" for each in records]


def _tokens(texts: list[str]) -> Any:
    return bm25s.tokenize(texts, stopwords="en", stemmer=STEMMER, show_progress=False)


def _bm25s(texts: list[str]) -> Any:
    index = bm25s.BM25()
    index.index(_tokens(texts), show_progress=False)
    return index


def keyword(corpus: str, queries: str) -> dict[str, Any]:
    (ids, texts), (query_ids, questions) = _read(corpus), _read(queries)
    found, _ = _bm25s(texts).retrieve(_tokens(questions), k=10, show_progress=False)
    return {"hits": {query: [ids[at] for at in row] for query, row in zip(query_ids, found, strict=True)}}


def chroma(corpus: str, queries: str | None = None) -> dict[str, Any]:
    import chromadb
    from chromadb.utils.embedding_functions import ONNXMiniLM_L6_V2
    from huggingface_hub import snapshot_download

    # Chroma's default embedder, with the same weights taken from the model hub rather than from Chroma's own host.
    weights = Path(snapshot_download("Xenova/all-MiniLM-L6-v2", allow_patterns=["*.json", "*.txt", "onnx/model.onnx"]))
    ids, texts = _read(corpus)
    with tempfile.TemporaryDirectory() as folder:
        ONNXMiniLM_L6_V2.DOWNLOAD_PATH = Path(folder)
        (Path(folder) / "onnx").mkdir()
        for file in weights.rglob("*.*"):
            (Path(folder) / "onnx" / file.name).symlink_to(file)
        client = chromadb.PersistentClient(folder, chromadb.Settings(anonymized_telemetry=False))
        collection = client.create_collection("texts")
        started = time.perf_counter()
        for first in range(0, len(ids), 1000):
            collection.add(ids=ids[first : first + 1000], documents=texts[first : first + 1000])
        seconds = time.perf_counter() - started
        query_ids, questions = _read(queries) if queries else ([], [])
        found = collection.query(query_texts=questions, n_results=10)["ids"] if questions else []
    return {"seconds": seconds, "texts": len(ids), "hits": dict(zip(query_ids, found, strict=True))}


def warm(corpus: str, *query_files: str) -> list[float]:
    """Median milliseconds for the top 100 by bm25s and by an exact scan, with the query's vector already made."""
    texts = _read(corpus)[1]
    index = _bm25s(texts)
    vectors = np.random.default_rng(0).standard_normal((len(texts), 384), np.float32)

    def milliseconds(question: str) -> float:
        started = time.perf_counter()
        index.retrieve(_tokens([question]), k=100, show_progress=False)
        np.argpartition(-(vectors @ vectors[0]), 100)
        return 1000 * (time.perf_counter() - started)

    return [statistics.median(map(milliseconds, _read(file)[1])) for file in query_files]


if __name__ == "__main__":
    print(json.dumps({"keyword": keyword, "chroma": chroma, "warm": warm}[sys.argv[1]](*sys.argv[2:])))
