import asyncio
from contextlib import closing

import pytest

from strut.base.config.settings import load_settings
from strut.evidence.entailer import Entailer
from strut.evidence.verification.statements import Claimed, StatementChecker
from strut.index.knowledge_base import KnowledgeBase


@pytest.fixture
def knowledge(tmp_path):
    with closing(KnowledgeBase(tmp_path, tmp_path, load_settings(tmp_path, {}))) as opened:
        yield opened


@pytest.fixture
def check(knowledge, context):
    """Checks one statement with the real entailment model, and no language model."""

    def checked(text, numbers, rows, names=(), **changes):
        claim = Claimed(**vars(Claimed.numbered(text, numbers, rows)) | changes)
        (result,) = asyncio.run(StatementChecker(Entailer(knowledge)).check([claim], context, names=names))
        return result.statement

    return checked
