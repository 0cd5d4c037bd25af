"""Check statements against their sources: the `Entailment` protocol, and checks that code makes."""
