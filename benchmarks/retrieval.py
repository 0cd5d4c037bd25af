"""Quality and indexing speed on a collection in the BEIR layout, through the real commands."""

import csv
import json
import math
import random
import sqlite3
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks.measure import HERE, STRUT, measure, read_jsonl, with_interval
from strut.base.config.settings import machine_settings
from strut.base.progress import ignore
from strut.index.search import scoring
from strut.models.encoders.embedder_choice import load_embedder

SAMPLE = 320
LARGE = 100_000


def ndcg_at_10(hits: dict[str, list[str]], collection: Path) -> list[float]:
    """For each judged query, with the grade as the gain, as trec_eval has it."""
    grades: defaultdict[str, dict[str, int]] = defaultdict(dict)
    with (collection / "qrels.tsv").open() as file:
        for query, document, grade in list(csv.reader(file, delimiter="\t"))[1:]:
            grades[query][document] = max(int(grade), 0)

    def gain(ordered: list[int]) -> float:
        return sum(grade / math.log2(rank + 2) for rank, grade in enumerate(ordered[:10]))

    return [
        gain([own.get(document, 0) for document in hits.get(query, [])]) / gain(sorted(own.values(), reverse=True))
        for query, own in grades.items()
        if any(own.values())
    ]


def shortlisted(index: sqlite3.Connection, queries: Path) -> list[float]:
    """How much of each query's ten nearest, by an exact scan, is in a shortlist as narrow as a large index has."""
    whole = scoring.ChunkScorer(index, [corpus for (corpus,) in index.execute("SELECT DISTINCT corpus FROM segments")])
    everything, found = np.flatnonzero(whole.live), []
    with mock.patch.object(scoring, "SHORTLIST", scoring.SHORTLIST * len(everything) // LARGE):
        for vector in load_embedder(machine_settings(), Path(), ignore).embed(
            [each["text"] for each in read_jsonl(queries)]
        ):
            nearest = everything[np.argsort(-whole.similarity(vector, everything))[:10]]
            found.append(float(np.isin(nearest, whole.shortlist(vector, whole.live, 0)).mean()))
    return found


def run(collection: Path, peers: Path, whole: bool, work: Path) -> dict[str, str]:
    corpus, queries, peer = collection / "corpus.jsonl", collection / "queries.jsonl", (peers, HERE / "peers.py")
    first, again = (measure(*STRUT, "index", corpus, "--workspace", work, "--json") for _ in range(2))
    # Chroma reads only the first 256 tokens of a text, so the rates are compared on the chunks that Strut embedded.
    with closing(sqlite3.connect(work / ".strut/index.db")) as index:
        chunks = [
            {"_id": str(n), "title": title, "text": text}
            for n, title, text in index.execute("SELECT id, caption, text FROM chunks")
        ]
        kept = shortlisted(index, queries)
    (work / "sample.jsonl").write_text(
        "\n".join(map(json.dumps, random.Random(0).sample(chunks, min(SAMPLE, len(chunks)))))
    )
    sample = measure(*peer, "chroma", work / "sample.jsonl").json
    ours, theirs = len(chunks) / first.seconds, sample["texts"] / sample["seconds"]

    lines = measure(*STRUT, "search", "--queries", queries, "--documents", "--workspace", work).output.splitlines()
    hits = {line["query_id"]: [hit["document"] for hit in line["hits"]] for line in map(json.loads, lines)}
    row = {
        "Collection": collection.name,
        "Strut nDCG@10": with_interval(ndcg_at_10(hits, collection)),
        "bm25s": with_interval(ndcg_at_10(measure(*peer, "keyword", corpus, queries).json["hits"], collection)),
        "Chunks a second, Strut / Chroma": f"{ours:.1f} / {theirs:.1f} = {ours / theirs:.1f}×",
        "Whole collection": f"{first.seconds:.0f} s",
        "Unchanged re-index": f"{again.seconds:.2f} s, {again.seconds / first.seconds:.1%}",
        "Of the ten nearest, shortlisted": with_interval(kept),
    }
    if whole:
        chroma = measure(*peer, "chroma", corpus, queries).json
        row["Chroma nDCG@10"] = with_interval(ndcg_at_10(chroma["hits"], collection))
        row["Chroma, whole collection"] = f"{chroma['seconds']:.0f} s"
    return row
