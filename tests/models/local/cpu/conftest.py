import pytest

from strut.base.progress import ignore
from strut.models.hub.fetching import fetch_language_model
from strut.models.local.cpu.instructions import supported_instructions
from tests.conftest import MODELS

collect_ignore_glob = [] if supported_instructions() else ["test_*.py"]


@pytest.fixture(scope="session")
def smallest_model():
    return fetch_language_model("smollm2-135m", MODELS, ignore)
