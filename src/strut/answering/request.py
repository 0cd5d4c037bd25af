"""`AnswerRequest`: what the user asked for, as the journal stores it."""

from typing import Any

from pydantic import Field

from strut.base.data_model import Data
from strut.plans.bundling import Bundling
from strut.plans.plan import Plan
from strut.questions.interpretation import Effort

LONGEST_QUESTION = 4000


class AnswerRequest(Data):
    """A question, a plan, or both."""

    text: str = Field("", max_length=LONGEST_QUESTION)
    plan: Plan | None = None
    source: str = "library"
    origin: str = ""
    """The plan's name in error messages."""
    bindings: dict[str, Any] = {}
    dimensions: dict[str, str] = {}
    paths: list[str] = []
    corpora: list[str] = []
    where: str = ""
    follows: str | None = None
    """The previous run in the conversation."""
    effort: Effort = "normal"
    bundle: Bundling = "auto"
    replan: bool = False
    dry_run: bool = False
    reuse_replies: bool = True
