"""Cut a failing check's output down to what a small model can use: the inputs, the assertions and the errors."""

import re

LONGEST_LINE = 200

_SEPARATOR = re.compile(r"^[\s=~^_-]*\n|[=_-]{8,}", re.MULTILINE)
_TELLING = re.compile(
    r"^(?:E|>) |^\w+ = |error|exception|assert|expect|actual|\bgot\b|\bwant|panic|\bfail|timed out"
    r"|\.\w+(?::|\", line )\d+",
    re.IGNORECASE,
)
_IDLE = re.compile(r"^E\s*(?:$|Use -v)|^\s*(?:@|def )|^=*\s*FAILURES")


def digest(output: str, characters: int) -> str:
    """All of it if it fits. Otherwise its telling lines from the start, each once, and its last line."""
    text = _SEPARATOR.sub("", output).strip()
    if len(text) <= characters:
        return text
    *lines, last = (line[:LONGEST_LINE] for line in text.split("\n"))
    telling = dict.fromkeys(line for line in lines if _TELLING.search(line) and not _IDLE.search(line))
    kept, room = [], characters - len(last)
    for line in telling or lines:
        if (room := room - len(line) - 1) < 0:
            break
        kept.append(line)
    return "\n".join([*kept, "[Run it to see the rest.]", last])
