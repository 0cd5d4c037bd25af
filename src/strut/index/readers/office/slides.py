"""Put together a deck of slides. Each is cited by its number, and its paragraphs are counted in place of lines."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from strut.index.documents import TextLimit
from strut.index.readers.content import Content, on_lines
from strut.index.readers.content_writer import ContentWriter
from strut.index.readers.document_builders import Transcript, shortened

LINES = (1, 1)
"""For a parser to give to all that it finds on a slide, which is counted here."""
LONGEST_TOPIC_WORDS = 4
"""A longer title often states the slide's point, and so can be cited."""


class Slide(NamedTuple):
    title: str
    content: Sequence[Content]
    notes: Sequence[Content]
    is_hidden: bool


def transcribe(slides: Iterable[Slide], title: str, limit: TextLimit) -> Transcript:
    """`title` counts only if the first slide has none."""
    transcript = Transcript(limit=limit, runs_over_pages=False)
    writer = ContentWriter(transcript)
    for number, slide in enumerate(slides, 1):
        words = " ".join(slide.title.split())
        transcript.page, transcript.part = number, f"slide {number}{' (hidden)' if slide.is_hidden else ''}"
        transcript.enter(1 if number == 1 else 2, words)
        is_topic = len(words.split()) <= LONGEST_TOPIC_WORDS and slide.content and not any(map(str.isdigit, words))
        transcript.add("label" if is_topic else "prose", words, (1, 1))
        writer.write(_counted(slide.content, 2))
        transcript.part += ", notes"
        writer.write(_counted(slide.notes, 2 + len(slide.content)))
    transcript.title = transcript.title or shortened(title)
    return transcript


def _counted(content: Sequence[Content], first: int) -> list[Content]:
    return [on_lines(item, (line, line)) for line, item in enumerate(content, first)]
