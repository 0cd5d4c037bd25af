"""The operators: small typed tools that pass `rows`, one to a file.

The model only judges and words things (`judging`). Code copies the quotes, and `grounding` checks what the model says.
"""

from typing import Any

from strut.knowledge import KnowledgeBase
from strut.models.gateway import ModelGateway
from strut.operators.extract import Extract
from strut.operators.rank import Rank
from strut.operators.search import Search
from strut.operators.summarize import Summarize
from strut.tool_gateway import Tool


def operators(knowledge: KnowledgeBase, model: ModelGateway | None) -> list[Tool[Any, Any]]:
    """With no `model`, each falls back on the embedding model alone."""
    return [operator(knowledge, model) for operator in (Search, Extract, Rank, Summarize)]
