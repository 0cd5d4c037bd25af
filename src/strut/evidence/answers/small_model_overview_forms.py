"""The forms in which a small model names a survey's themes and compares things, and how its replies are read."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from strut.base.config.harness import Entry
from strut.evidence.answers.small_model_prompt import ReplyForm
from strut.index.text.terms import terms

THEMES = ReplyForm(
    Entry(
        "answer.small.survey",
        "The passages are findings, in groups. Give each group a heading of two to five words that names what its findings "
        'are about. Then, on a line that starts with "Pattern:", say in one sentence without figures what runs through them all.',
    ),
    Entry("answer.small.survey_reminder", "Give a heading for each group, and then the pattern."),
    Entry(
        "answer.small.survey_examples",
        """Group 1:
- Timesheets are approved by the person who fills them in.
- One clerk can both add a supplier and pay it.

Group 2:
- Backups of the ledger have not been restored since 2019.
- Only one copy of the payroll file exists.

Group 3:
- Leavers keep their accounts for up to 90 days.
Question: What risks come up across the audits?
Group 1: Duties that are not separated
Group 2: Untested backups
Group 3: Accounts of former staff
Pattern: Controls exist on paper, but nobody else checks that they work.
---
Group 1:
- Thumbnails are cached on disk, which takes 4 GB but makes pages load at once.
- The search index doubles the storage, and answers in 20 ms.

Group 2:
- We poll once a minute and do not use webhooks. It is simpler, though updates come later.
- A single server is easy to run, but every upgrade means downtime.
Question: What compromises did the design notes make?
Group 1: Disk space for speed
Group 2: Simple operation, with delays
Pattern: The designs spend disk space and accept delays, so that pages are fast and the system is simple to run.""",
    ),
    tokens=160,
)
SIDES = ReplyForm(
    Entry(
        "answer.small.comparison",
        'Compare the sides. Give up to three concerns that they share. For each, write a line that starts with "Concern:", '
        "and then a line for each side, with its name and one short sentence from its own passages. End with a line that "
        'starts with "Outlook:", and says how their priorities differ.',
    ),
    Entry("answer.small.comparison_reminder", "Give each concern, what each side does about it, and then the outlook."),
    Entry(
        "answer.small.comparison_examples",
        """Side: north
Orders live in one Postgres database, so that every change is a transaction.
We release once a month, after a week of manual tests.

Side: south
Every merge goes live within an hour, and is rolled back if errors rise.
Each service keeps its own store, and they agree within a few seconds.
Question: How do north and south differ?
Concern: Storing data
north: Orders live in one Postgres database, where every change is a transaction.
south: Each service keeps its own store, and they agree within a few seconds.
Concern: Releasing
north: Releases come once a month, after a week of manual tests.
south: Every merge goes live within an hour.
Outlook: north prevents errors at the cost of speed, while south moves fast and recovers from them.
---
Side: polling
A client asks for changes once a minute. It works behind any firewall.

Side: webhooks
The server calls the client at once when something changes, so the client needs a public address.
Question: compare polling with webhooks
Concern: Delay
polling: A client asks for changes once a minute.
webhooks: The server calls the client at once when something changes.
Concern: Network access
polling: Polling works behind any firewall.
webhooks: The client needs a public address.
Outlook: polling is easier to set up, while webhooks deliver changes sooner.""",
    ),
    tokens=260,
)

_LABELLED = re.compile(r"^[-*# ]*(.{1,200}?)\**: \**(.*)", re.MULTILINE)


class Cell(NamedTuple):
    concern: str
    side: str
    text: str


def labelled_lines(reply: str) -> list[tuple[str, str]]:
    """Each `Label: text` line, with its label in lower case."""
    return [(label.casefold(), text.strip(" *")) for label, text in _LABELLED.findall(reply)]


def cells_in(reply: str, sides: Sequence[str]) -> list[Cell]:
    """The model may call a side as the question does: North for `north-docs`."""
    concern, cells = "", []
    for label, text in labelled_lines(reply):
        words = set(terms(label))
        named = [side for side in sides if side.casefold() == label]
        named = named or [side for side in sides if words and words <= set(terms(side))]
        if label == "concern":
            concern = text
        elif len(named) == 1:
            cells.append(Cell(concern, named[0], text))
    return cells
