"""Choose the texts that matter: the `Relevance` protocol, and ways to order, pair and cluster texts."""
