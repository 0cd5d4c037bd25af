"""Order whole passages by how well they answer a question, together with the passages that the best ones lead to."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from strut.base.config.harness import Entry, Harness
from strut.evidence.operator_rows import Row
from strut.evidence.selection.related_passages import RelatedPassages
from strut.index.text.terms import STOP_WORDS

RERANKER_SHARE = Entry("retrieve.reranker_share", 0.7, within=(0, 1))
NAMED = Entry("retrieve.bonus_for_a_named_document", 0.15, within=(0, 0.5))
LEADERS = Entry("retrieve.passages_followed", 3, within=(0, 5))
INHERITED = Entry("retrieve.share_inherited_by_a_related_passage", 0.6, within=(0, 1))
NEIGHBOUR = Entry("retrieve.share_inherited_by_a_neighbour", 0.35, within=(0, 1))
ASIDE = Entry("retrieve.weight_of_tests_and_templates", 0.8, within=(0.3, 1))
MOST_RELATED = 8

_ASIDES = {
    "test": re.compile(
        r"(?:^|/)(?:tests?|__tests__|testdata|fixtures)/|(?:^|/)(?:test_|conftest)|[._](?:test|spec)\.\w+$"
    ),
    "template": re.compile(r"template[^/]*\.(?:md|rst|txt|adoc)$|template[^/]*/readme", re.IGNORECASE),
}

Rerank = Callable[[str, Sequence[Row]], Sequence[float] | None]
"""From 0 to 1 for each passage, or `None` if the reranker is of no use for this question."""


@dataclass(frozen=True)
class PassageRanker:
    rerank: Rerank
    related: RelatedPassages
    harness: Harness

    def ranked(self, question: str, found: Sequence[Row], *, follow: bool) -> list[Row]:
        """Best first. `found` have the scores that search gave them."""
        named = self.related.named_in(question) + self.related.defined(_identifiers(question))
        # "Walk me through upsert" may name a function, and "how do I update it" need not.
        perhaps_named = self.related.defined(_words(question))[:MOST_RELATED]
        bonus = {row.sources: self.harness[NAMED] / 2 for row in perhaps_named}
        bonus |= {row.sources: self.harness[NAMED] for row in named}
        candidates = list({row.sources: row for row in [*named, *perhaps_named, *found]}.values())
        scored = self._scored(question, candidates)
        rows = _best_first([row.but(score=row.score + bonus.get(row.sources, 0)) for row in scored])
        if follow:
            rows = self._with_related(question, rows)
        return [row.but(score=round(min(row.score, 1), 4)) for row in rows]

    def _scored(self, question: str, rows: Sequence[Row]) -> list[Row]:
        share, answers = self.harness[RERANKER_SHARE], self.rerank(question, rows)
        scores = [row.score for row in rows]
        if answers is not None:
            scores = [share * answer + (1 - share) * score for answer, score in zip(answers, scores, strict=True)]
        return [
            row.but(score=score * weight_of(row, question, self.harness))
            for row, score in zip(rows, scores, strict=True)
        ]

    def _with_related(self, question: str, rows: list[Row]) -> list[Row]:
        """The second half of an answer often shares no words with the question, so it inherits part of the first's score."""
        best = {row.sources: row for row in rows}
        own = dict(best)
        for leader in rows[: self.harness[LEADERS]]:
            is_code = leader.sources[0].kind == "code"
            led_to = self.related.called_by(leader) if is_code else self.related.named_in(leader.wording)
            led_to = [row for row in led_to if row.origin != leader.origin or is_code][:MOST_RELATED]
            shares = dict.fromkeys((row.sources for row in self.related.about_its_document(leader)), 0.0)
            shares |= {row.sources: self.harness[NEIGHBOUR] for row in self.related.beside(leader)}
            shares |= {row.sources: self.harness[INHERITED] for row in led_to}
            fields = self.related.fields_asked_for(question, leader) if leader is rows[0] else []
            shares |= {row.sources: self.harness[INHERITED] for row in fields}
            fresh = [Row(sources=sources) for sources in shares if sources not in own]
            own |= {row.sources: row for row in self._scored(question, fresh)}
            for sources, share in shares.items():
                row = own[sources]
                score = row.score + share * max(leader.score - row.score, 0)
                best[sources] = row.but(score=max(score, best.get(sources, row).score))
        return _best_first(list(best.values()))


def weight_of(row: Row, question: str, harness: Harness) -> float:
    """Tests and templates repeat the words of what they are for. They come after it, unless they are asked about."""
    document = row.sources[0].document
    is_aside = any(pattern.search(document) and word not in question.lower() for word, pattern in _ASIDES.items())
    return harness[ASIDE] if is_aside else 1


def _words(question: str) -> list[str]:
    return [word for word in dict.fromkeys(re.findall(r"\w+", question)) if word.lower() not in STOP_WORDS]


def _identifiers(question: str) -> list[str]:
    """The words that are written like names in code."""
    words = re.findall(r"`?[\w$]+(?:\(|`)?", question)
    return [word.strip("`(") for word in words if re.search(r"[_`(]|[a-z][A-Z]|(?<=.)[A-Z][a-z]", word)]


def _best_first(rows: Sequence[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: -row.score)
