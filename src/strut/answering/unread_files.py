"""Which of the files that could not be read an answer should name."""

from collections.abc import Iterator, Sequence

from strut.base.safe_text import counted, listed
from strut.evidence.operator_rows import Source
from strut.index.readers.ocr.extra import NEEDS_OCR
from strut.index.results import Unread
from strut.index.text.terms import terms

MOST_NAMED = 3


def might_have_needed(
    unread: Sequence[Unread], question: str, sources: Sequence[Source], *, is_answered: bool
) -> list[Unread]:
    """The likeliest first. A fact that was found concerns only the files that it cites, or that the question names.

    A count, a list or an answer that was not found might have needed any of them.
    """
    words, paths = set(terms(question)), {source.path for source in sources}

    def name_of(item: Unread) -> set[str]:
        return set(terms(item.file.rpartition(".")[0] or item.file))

    def closeness(item: Unread) -> tuple[bool, int]:
        is_cited = any(path.endswith(f"/{item.file}") for path in paths)
        return is_cited, len(words & name_of(item))

    def concerns_it(item: Unread) -> bool:
        """Of a file that was mostly read, one word of a long name is too little to go by."""
        is_cited, shared = closeness(item)
        return is_cited or (shared > 0 and (item.is_whole or 2 * shared >= len(name_of(item))))

    ranked = sorted(unread, key=closeness, reverse=True)
    return [item for item in ranked if not is_answered or concerns_it(item)]


def naming(unread: Sequence[Unread]) -> Iterator[str]:
    files, pictures = [item for item in unread if not item.is_picture], [item for item in unread if item.is_picture]
    if len(files) > 1 and not any(item.is_whole for item in files):
        names = [*(item.file for item in files[:MOST_NAMED]), *(["others"] if files[MOST_NAMED:] else [])]
        yield f"Read only in part: {listed(names)}. The command “strut index” says what was left out."
        files = []
    for item in files[:MOST_NAMED]:
        yield f"{'Not read' if item.is_whole else 'Read only in part'}: {item.file} ({item.reason.removesuffix('.')})."
    if rest := files[MOST_NAMED:]:
        yield f"The command “strut index” lists {counted(len(rest), 'more such file')}."
    if pictures:
        names = [*(item.file for item in pictures[:MOST_NAMED]), *(["others"] if pictures[MOST_NAMED:] else [])]
        noun, them = ("picture", "it") if len(pictures) == 1 else ("pictures", "them")
        yield f"Not read: the {noun} {listed(names)} ({NEEDS_OCR} {them})."
