"""Guess a reply's next tokens from the text so far. The model checks several guesses in one pass over its weights."""

from collections.abc import Sequence

import numpy as np

LONGEST_MATCH = 8
DRAFT_LENGTHS = (0, 0, 1, 3, 3, 3, 3, 3, 7)
"""By the length of the match. A guess costs about a fifth of a pass, and a longer match is likelier to go on."""


def draft(text: Sequence[int]) -> list[int]:
    """What followed the latest of the longest earlier matches of the text's end."""
    tokens = np.array(text)
    ends, matched = np.arange(len(tokens) - 1), 0
    while matched < min(LONGEST_MATCH, len(tokens)):
        longer = ends[(ends >= matched) & (tokens[ends - matched] == tokens[-1 - matched])]
        if not len(longer):
            break
        ends, matched = longer, matched + 1
    return list(text[ends[-1] + 1 :][: DRAFT_LENGTHS[matched]]) if matched else []
