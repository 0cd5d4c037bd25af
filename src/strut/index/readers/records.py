"""Turn a record (a line of JSON or a row of a table) into a document."""

from collections import Counter
from collections.abc import Mapping
from pathlib import PurePath

from strut.base.decoding import normalise
from strut.index.documents import Document, Lines
from strut.index.readers.document_builders import Transcript

ID_FIELDS = ("_id", "id")
TITLE_FIELDS = ("title", "subject", "name", "summary")
TEXT_FIELDS = ("text", "body", "content", "contents", "abstract", "description", "message", "notes")
LONGEST_RECORD = 20_000_000


class RecordReader:
    """The records of one file. One with no id is addressed by its number, and a repeated id by its occurrence."""

    def __init__(self, path: PurePath) -> None:
        self._path = path
        self._count = 0
        self._seen: Counter[str] = Counter()

    def document(self, record: Mapping[str, object], lines: Lines, part: str = "") -> Document:
        fields = {key: value for key, value in record.items() if value not in (None, "", [], {})}
        name = self._name(_take(fields, ID_FIELDS, keep=True))
        title, text = _take(fields, TITLE_FIELDS, keep=True), _take(fields, TEXT_FIELDS)
        transcript = Transcript(title)
        transcript.part = part
        # A title too long to go with every chunk is text.
        if title and (not text or transcript.title != " ".join(title.split())):
            transcript.add("prose", title, lines)
        for paragraph in normalise(text).split("\n\n"):
            transcript.add("prose", paragraph, lines)
        others = [
            f"{key}: {_as_text(value)}"
            for key, value in fields.items()
            if key.lower() not in ID_FIELDS and value != title and not (text and key == "metadata")
        ]
        transcript.add("row", "; ".join(others), lines)
        return transcript.document(name=name, fields=fields)

    def _name(self, given: str) -> str:
        self._count += 1
        name = " ".join(normalise(given).split()) or f"{self._path.as_posix()}#{self._count}"
        self._seen[name] += 1
        return name if self._seen[name] == 1 else f"{name}#{self._seen[name]}"


def _take(fields: dict[str, object], names: tuple[str, ...], *, keep: bool = False) -> str:
    keys = {key.lower(): key for key, value in fields.items() if not isinstance(value, dict)}
    key = next((keys[name] for name in names if name in keys), None)
    return "" if key is None else _as_text(fields[key] if keep else fields.pop(key))


def _as_text(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_as_text, value))
    if isinstance(value, dict):
        return ", ".join(f"{key} {_as_text(part)}" for key, part in value.items())
    return str(value).lower() if isinstance(value, bool) else str(value).strip()
