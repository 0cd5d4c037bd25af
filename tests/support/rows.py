from strut.evidence.operator_rows import Row, Source

CACHE = "The cache holds 10 entries. It is not safe to share between threads."


def row(*quotes, section=(), title="Design", kind="prose"):
    place = {"corpus": "c", "document": "a.md", "path": "a.md", "title": title, "section": section, "kind": kind}
    return Row(
        sources=tuple(
            Source(chash=f"chash:{quote}", quote=quote, lines=(line, line), **place)
            for line, quote in enumerate(quotes, 1)
        )
    )
