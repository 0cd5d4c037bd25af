"""Messages, drafts and approvals in the page's terms."""

import re
from typing import Any

from strut.base.progress import Approval
from strut.base.secrets import redact
from strut.web.views.markup import reply_tree

DRAFT_CHARACTERS = 1500

# Messages give advice for the command line. The page has buttons for these.
_ADVICE = {
    r" Continue with `strut resume[^`]*`\.": "",
    r" Pass --yes to approve it[^.]*\.": "",
    r"resume with --yes\b": "resume and approve it",
    r"Run `strut index FOLDER`, or give `ask` a folder\.|Name a folder with `/index FOLDER`\.": "Add a folder in the Library.",
    r"Run `strut index` to see the reasons\.": "The Library has the reasons.",
    r"Later questions continue the work, and the command “strut index” finishes it\.": "The rest follows by itself.",
    r"Name one with --model\.": "Choose one under Model.",
    r"with --effort thorough": "with the effort set to Thorough",
    r"Start with /ask to only ask\.": "Choose Ask to only ask.",
    r"Start with /do for a task\.": "Choose Change for a task.",
}
_QUESTIONS = {"Allow run_shell?": "Run this command?"}


def for_the_page(message: str) -> str:
    for pattern, replacement in _ADVICE.items():
        message = re.sub(pattern, replacement, message)
    return redact(message)


def draft_text(draft: str) -> str:
    """The prose that a model has written so far. A reply in JSON has none to show."""
    text = draft.lstrip().removeprefix("THOUGHT: ").rpartition("\nACTION: answer\n")[2].partition("\nACTION")[0]
    return "" if text.startswith("{") else text[-DRAFT_CHARACTERS:]


def approval_view(approval: Approval) -> dict[str, Any]:
    tree = reply_tree(approval.detail) if approval.is_markdown else None
    question = _QUESTIONS.get(approval.question, approval.question)
    if approval.detail.startswith("--- ") and question.startswith("Allow "):
        question = "Make this change?"
    return {"question": question, "detail": approval.detail, "tree": tree}
