"""Decide whether a request is a question or a task. An unclear one counts as a question, which changes nothing."""

import re

_CHANGES = (
    "add|adjust|apply|build|bump|change|clean|convert|correct|create|debug|delete|deprecate|disable|document|drop|edit|"
    "enable|ensure|extend|fix|format|get rid|handle|implement|improve|inline|install|introduce|lint|make|mend|merge|"
    "migrate|modify|move|optimi[sz]e|patch|port|refactor|remove|rename|reorder|repair|replace|revert|rewrite|run|set|"
    "simplify|speed up|split|support|switch|tidy|translate|update|upgrade|use|wrap|write"
)
_POLITE = (
    r"(?:(?:please|now|also|then|just|let's|(?:can|could|would|will) you|i (?:want|need|would like)(?: you)? to)\s+)*"
)
_TASK = re.compile(rf"(?:^|[.!?:;]\s|\n)\s*{_POLITE}(?:{_CHANGES})\b", re.IGNORECASE)
_SECOND_CLAUSE = re.compile(rf"(?:,|\band|\bso)\s+{_POLITE}(?:{_CHANGES})\s+(?:it|them|that|this|the)\b", re.IGNORECASE)
_QUESTION = re.compile(r"\s*(?:wh(?:at|ich|o|y|ere|en)|how|list|count|compare|summari[sz]e)\b|.*\?\s*\Z", re.IGNORECASE)


def is_task(text: str) -> bool:
    opening = text[:2000]
    return bool(_TASK.search(opening) or (_SECOND_CLAUSE.search(opening) and not _QUESTION.match(opening)))
