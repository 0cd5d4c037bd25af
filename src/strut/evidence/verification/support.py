"""Ask the entailment model whether some lines bear out a sentence, and which of them do."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from strut.base.config.harness import Entry
from strut.evidence.entailer import Entailer
from strut.evidence.operator_rows import Row
from strut.evidence.verification.premises import covering, main_line, premise, surrounding
from strut.journal import CallContext

CONTRADICTED = Entry("checking.contradicted_from", 0.5, within=(0.2, 0.99))
ENOUGH_FROM_ONE_LINE = 0.985
SHORTEST_PART = 4
"""In words."""

_JOINT = re.compile(r"[;:] |, (?:and|but|while|whereas|though|although) ")


class Support(NamedTuple):
    lines: Sequence[Row]
    entailment: float
    contradiction: float


@dataclass
class SupportFinder:
    entailer: Entailer
    context: CallContext
    enough: float
    """The probability of entailment at which it stops looking."""

    async def whole(self, sentence: str, lines: Sequence[Row]) -> Support:
        """The lines that have its words are read first: that is quick, and others can distract the model."""
        few, all_ = covering(sentence, lines), surrounding(sentence, lines)
        if len(few) > 1 and (line := main_line(sentence, lines)):
            # The others often share only a stray word with it, and would be cited for that.
            alone = await self._judged(sentence, [line])
            if alone.entailment >= max(self.enough, ENOUGH_FROM_ONE_LINE):
                return alone
        first = await self._judged(sentence, few or all_)
        if self.is_settled(first) or len(few) in {0, len(all_)}:
            return first
        second = await self._judged(sentence, all_)
        return second if self.is_settled(second) or second.entailment > first.entailment else first

    async def together(self, sentence: str, lines: Sequence[Row]) -> Support:
        """For a sentence that speaks of all the lines at once."""
        return await self._judged(sentence, surrounding(sentence, lines))

    async def by_parts(self, sentence: str, lines: Sequence[Row]) -> Support | None:
        """Of a sentence that joins several, the weakest part's odds. The model loses track of long ones."""
        parts = _JOINT.split(sentence)
        if len(parts) < 2 or min(len(part.split()) for part in parts) < SHORTEST_PART:
            return None
        supports: list[Support] = []
        for part in parts:
            supports.append(await self.whole(f"{part[0].upper()}{part[1:].rstrip('.')}.", lines))
            if supports[-1].entailment < self.enough:
                return None
        used = [line for line in lines if any(line in support.lines for support in supports)]
        return Support(used, min(support.entailment for support in supports), 0)

    def is_settled(self, support: Support) -> bool:
        return support.entailment >= self.enough or self.is_contradicted(support)

    def is_contradicted(self, support: Support) -> bool:
        return support.contradiction >= self.context.harness[CONTRADICTED]

    async def _judged(self, sentence: str, lines: Sequence[Row]) -> Support:
        odds = await self.entailer.judge(premise(lines), sentence, self.context)
        return Support(lines, odds.entailment, odds.contradiction)
