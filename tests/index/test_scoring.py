import math
from collections import Counter

import numpy as np
import pytest

from strut.base.config.harness import Harness
from strut.base.progress import ignore
from strut.index.search import scoring
from strut.index.text.terms import terms
from tests.support.files import write

TOPICS = ["rivers", "engines", "violins", "taxes", "bread", "planets", "chess", "glaciers", "markets", "viruses"]


@pytest.fixture
def searcher(strut, workspace):
    rows = [f"{a}{b}{c},On {a} and {b} and also {c}" for a in TOPICS for b in TOPICS for c in TOPICS[:4]]
    strut.index(write(workspace / "d", {"a.csv": "\n".join(["id,text", *rows])}))
    with strut._service.container.knowledge.searching([], "", Harness(), ignore) as opened:
        yield opened


def test_keyword_scores_are_bm25_as_the_textbook_has_it(searcher):
    texts = [Counter(terms(text)) for (text,) in searcher.connection.execute("SELECT text FROM chunks ORDER BY id")]
    mean, query = sum(text.total() for text in texts) / len(texts), terms("rivers chess")

    def bm25(text):
        norm = 1.5 * (0.25 + 0.75 * text.total() / mean)
        having = {term: sum(term in other for other in texts) for term in query}
        return sum(
            math.log(1 + (len(texts) - n + 0.5) / (n + 0.5)) * text[term] / (text[term] + norm)
            for term, n in having.items()
        )

    in_chunks, in_documents = searcher.scorer.keyword(searcher.connection, query)
    assert in_chunks == pytest.approx(list(map(bm25, texts)), rel=1e-4)
    assert in_documents == pytest.approx(in_chunks)


def test_the_shortlist_of_a_large_index_holds_the_nearest_and_only_what_is_allowed(searcher, monkeypatch):
    monkeypatch.setattr(scoring, "SHORTLIST", 60)
    allowed = np.arange(400) % 4 != 0
    for query in ("violins and chess", "rivers, glaciers", "baking bread"):
        vector = searcher.embedder.embed([query])[0]
        nearest = np.argsort(-searcher.scorer.similarity(vector, np.arange(400)) * allowed)[:5]
        shortlist = searcher.scorer.shortlist(vector, allowed, 5)
        assert set(nearest) <= set(shortlist) <= set(np.flatnonzero(allowed))
        assert len(shortlist) < 100
