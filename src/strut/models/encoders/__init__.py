"""Small models that score text: the embedder, the reranker, entailment and answer spans, on one runner."""
