"""Small models that score text: the embedder and the reranker."""
