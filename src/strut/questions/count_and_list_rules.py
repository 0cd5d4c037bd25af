"""Interpret questions that metadata and links answer exactly: counts, lists, breakdowns, rankings and single facts."""

import re
from dataclasses import dataclass, replace

from strut.questions.declining import misread
from strut.questions.document_selection import DocumentSelection
from strut.questions.interpretation import LIKELY, SURE, Interpretation, QuestionContext
from strut.questions.result_shapes import Shape, take_shape
from strut.tables.phrasing import TaggedQuestion

ALONG_LINKS = {"list": "linked", "ranking": "linked", "count": "linked-count", "breakdown": "linked-breakdown"}

_EVERYDAY_NOUNS = re.compile(r"file|record|row|item|entr|page|thing|one", re.IGNORECASE)
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+(?=[A-Z])|\s+[–—-]\s+|;\s+")
_CUE = re.compile(r"\b(?:how many|which|what|who|when|list|count|number|break|by|per|each|not|most|total)\b", re.I)


@dataclass(frozen=True)
class ExactReading:
    asked: TaggedQuestion
    """Before any rule took from it."""
    rest: TaggedQuestion
    """What they left."""
    selection: DocumentSelection
    shape: Shape | None
    unapplied: list[str]
    fits: bool
    """Whether the question seems to ask for what the shape gives, whatever is unapplied."""

    @property
    def counts(self) -> bool:
        """Whether a breakdown wants its groups' sizes, and not only their names."""
        return not self.asked.find(r"(?<=^ )(?:which|what|who|list)") or bool(
            self.asked.find("many|number|count|per|each|by")
        )

    def asks_for(self, key: str) -> bool:
        """As "what is the highest price" does, unlike "which has the highest price"."""
        match = self.asked.find(r"(?<=^ )(?:(?:what|whats)(?: is| was| s)? )?(?:the )?\S+ (?P<key>KEY)")
        return match is not None and self.asked.marks[match["key"]].key == key


def parse_exactly(question: str, setting: QuestionContext) -> ExactReading:
    text, asides = _apart(question, setting)
    asked, skeleton = (TaggedQuestion(text, setting.vocabulary) for _ in range(2))
    names_documents = _names_documents(skeleton)
    selection = DocumentSelection(skeleton, setting)
    shape = take_shape(skeleton, one_document=bool(selection.named), linked=bool(selection.link))
    if shape and shape.is_count and shape.is_explicit and names_documents:
        selection.take_clause()
    leftovers = skeleton.leftovers()
    fits = shape is not None and _fits(shape, selection, leftovers, names_documents)
    misreadings = misread(asked, shape, selection) if shape and not selection.link else []
    unapplied = list(dict.fromkeys([*selection.unapplied, *leftovers, *misreadings, *asides]))
    return ExactReading(asked, skeleton, selection, shape, unapplied, fits)


def read_exactly(question: str, setting: QuestionContext) -> Interpretation | None:
    reading = parse_exactly(question, setting)
    selection, shape, unapplied = reading.selection, reading.shape, list(reading.unapplied)
    if not shape or not reading.fits:
        return None
    if selection.criterion and not setting.has_model:
        unapplied.insert(0, selection.criterion)
        selection.criterion = ""
    if selection.link and shape.plan == "ranking":
        unapplied.append(shape.said.removesuffix(" of"))
        shape = Shape("list", "list", show=shape.show)
    if selection.link and shape.is_share:
        unapplied.append("share")
        shape = replace(shape, is_share=False)
    shown = shape.show
    if shape.plan in {"list", "ranking"}:
        shown = list(dict.fromkeys([*shown, *(each.key for each in selection.conditions)]))
    return Interpretation(
        plan=ALONG_LINKS[shape.plan] if selection.link else shape.plan,
        bindings=selection.bindings() | shape.bindings() | ({"show": shown} if shown else {}),
        said=f"{shape.said} {selection}",
        confidence=LIKELY if reading.unapplied else SURE,
        conditions=selection.conditions,
        unapplied=unapplied,
    )


def _apart(question: str, setting: QuestionContext) -> tuple[str, list[str]]:
    """The question, and apart from it the sentences that ask nothing and name nothing, such as "This is for a slide"."""
    asked, asides = [], []
    for part in _SENTENCE_BREAK.split(question.strip()):
        skeleton = TaggedQuestion(part, setting.vocabulary)
        if _CUE.search(part) or skeleton.find("VALUE|KEY|DATE|NUMBER|ID|QUOTE"):
            asked.append(part)
        elif skeleton.leftovers():
            asides.append(part.rstrip(".!?"))
    return (" ; ".join(asked), asides) if asked else (question, [])


def _names_documents(skeleton: TaggedQuestion) -> bool:
    """Whether what is asked for is surely documents, as "RFCs" and "drafts" are and "entries" need not be."""
    counted = skeleton.find(r"(?:how many|number of) (?P<what>(?:\S+ ){0,2}?(?:DOCS|VALUE)|\S+)")
    nouns = skeleton.marks_in(counted["what"] if counted else skeleton.text, "DOCS")
    by_value = skeleton.find("(?:many|of|which|all) VALUE|of (?:those|them|these)|many (?:are|were|have|got)")
    return bool(by_value) or any(not _EVERYDAY_NOUNS.match(noun.text) for noun in nouns)


def _fits(shape: Shape, selection: DocumentSelection, leftovers: list[str], names_documents: bool) -> bool:
    """Words that are left over mostly mean that the text is asked about, and not the catalog."""
    is_list, words_left = shape.plan == "list", len(" ".join(leftovers).split())
    if is_list and selection.criterion:
        return shape.wants_all
    if not words_left:
        return bool(selection) or not is_list or shape.wants_all
    if selection.link:
        return True
    if not shape.is_explicit:
        return False
    if shape.plan == "breakdown":
        return names_documents or bool(selection) or words_left == 1
    if selection.named:
        return bool(shape.show) and words_left == 1
    return names_documents and bool(selection or selection.criterion or shape.is_count)
