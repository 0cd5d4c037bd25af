"""Notice an agent that goes round without getting anywhere."""

import re
from collections import Counter
from collections.abc import Sequence

from strut.base.errors import StepFailure
from strut.base.safe_text import fingerprint
from strut.models.llm.messages import Message

LONGEST_CYCLE = 6
ROUNDS = 3


class Stuck(StepFailure):
    code = "stuck"


def rounds(messages: Sequence[Message], most: int) -> int:
    """How often the latest calls have come round with the same results, in whatever order. A new result is progress."""
    latest = [message for message in messages if message.answers][-LONGEST_CYCLE * most :]
    steps = [
        fingerprint([each.answers.name, each.answers.arguments, strip_durations(each.content)])
        for each in latest
        if each.answers
    ]

    since_news = steps[max(map(steps.index, steps), default=0) + 1 :]
    return 1 + max(Counter(since_news).values(), default=0)


def strip_durations(result: str) -> str:
    """A test run that differs only in how long it took is the same result."""
    return re.sub(r"(?<!\d)\d++(?:\.\d++)? ?m?s(?:ec(?:ond)?s?)?\b", "", result)
