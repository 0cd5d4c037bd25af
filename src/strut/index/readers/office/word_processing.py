"""Put together the document of a word processor: its text, and then what its pages have above and below."""

import re
from collections.abc import Iterable, Sequence

from strut.index.documents import TextLimit
from strut.index.readers.content import Content, Paragraph, Table, note
from strut.index.readers.content_writer import LONGEST_LABEL_WORDS, ContentWriter
from strut.index.readers.document_builders import Transcript, shortened

_NUMBER = re.compile(r"\A(?:[^\W\d]+ )?[\d.]+[):]? ")
_PAGE_NUMBER = re.compile(r"\W*(?:page\W*)?(?:\d{1,4}|[ivx]{1,4})?\W*(?:(?:of|page)\W*)?\d{0,4}\W*", re.IGNORECASE)


def transcribe(body: Sequence[Content], margins: Iterable[tuple[str, str]], title: str, limit: TextLimit) -> Transcript:
    """`margins` has pairs such as ("header", "Confidential"). `title` counts only if the text has none."""
    transcript = Transcript(limit=limit)
    writer = ContentWriter(transcript, cites_sections=True)
    body = _with_title(body)
    writer.write(body if any(_level(item) > 1 for item in body) else _with_bold_headings(body))
    transcript.enter(2, "")
    transcript.headings = ()
    after = transcript.blocks[-1].lines[1] + 1 if transcript.blocks else 1
    for kind, words in sorted(set(margins), reverse=True):
        if len(words) > 30 or not _PAGE_NUMBER.fullmatch(words):
            transcript.part = f"page {kind}"
            writer.write(note(f"Page {kind}", words, (after, after)))
    transcript.title = transcript.title or shortened(title)
    return transcript


def _with_title(body: Sequence[Content]) -> Sequence[Content]:
    """A document that opens with its only top heading has that as its title."""
    items = [item for item in body if not isinstance(item, Paragraph) or item.text.strip()]
    if (
        items
        and isinstance(first := items[0], Paragraph)
        and [first] == [item for item in items if 0 < _level(item) <= 2]
    ):
        return [first._replace(level=1), *items[1:]]
    return body


def _with_bold_headings(content: Sequence[Content]) -> list[Content]:
    """Many authors make a heading by setting a line in bold. One that gives a figure or a value stays text."""

    def is_heading(item: Paragraph) -> bool:
        words = _NUMBER.sub("", item.text.strip())
        states_something = re.search(r"\d|: |[.,;:!]\Z|\n", words) is not None
        is_short = 0 < len(words.split()) <= LONGEST_LABEL_WORDS
        return item.is_bold and item.role in {"text", "item"} and is_short and not states_something

    def is_text(item: Content | None) -> bool:
        return isinstance(item, Table) or (item is not None and not item.is_bold and item.role != "heading")

    filled = [item for item in content if isinstance(item, Table) or item.text.strip()]
    return [
        item._replace(role="heading", level=2)
        if isinstance(item, Paragraph) and is_heading(item) and is_text(following)
        else item
        for item, following in zip(filled, [*filled[1:], None], strict=False)
    ]


def _level(item: Content) -> int:
    return item.level if isinstance(item, Paragraph) and item.role == "heading" else 0
