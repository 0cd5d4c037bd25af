"""Find the lines of whole or partial private keys. Each line is masked separately, so line numbers are kept."""

import re
from collections.abc import Iterator

from strut.base.secrets.tokens import Span, long_runs

LONGEST_LINE = 20_000
FULL_LINE = 40
"""Only the last line of a key is shorter."""

_MARKER = re.compile(r"----[- ](BEGIN|END) ([A-Z0-9 ]{3,40}?)[- ]----|Private-Lines: \d+")
_LINE_BREAK = re.compile(r"\n|\\{1,4}n|&#x?0*(?:10|A);")
# What `grep -n`, `cat -n`, a diff, a comment or a string literal puts before and after a line.
_BEFORE = r"""(?:\S{1,200}?[:-])?(?:[ \t]*+\d++[:\t-])?[ \t"'`>#*+-]*+(?:// )?(?:b["'])?"""
_AFTER = r"""(?:\\{1,4}[rn]|[ \t\r"'`,;+\\)])*+"""
_KEY_LINE = re.compile(
    rf"""{_BEFORE}(?P<data>[A-Za-z0-9+/=](?:[A-Za-z0-9+/=]|\\/)*+)(?P<rest>{_AFTER}(?:$|-{{4}})|["'])"""
)
_FILLER = re.compile(rf"{_BEFORE}(?:(?:Proc-Type|DEK-Info|Comment|Version): .*)?{_AFTER}$")
_ON_ONE_LINE = re.compile(r"(?:[ \t]*+[A-Za-z0-9+/=]{40,}+)++(?:[ \t]++[A-Za-z0-9+/=]++(?=[ \t]*+-----END))?")
_FULL_WIDTH = re.compile(r"\+?[A-Za-z0-9+/]{64}(?:[A-Za-z0-9+/]{6})?(?=\\+n|[\"']?\r?$)", re.MULTILINE)
_LINE_START = re.compile(r"""(?:\S{1,200}?(?::|-\d+-))?(?:[ \t]*+\d++[:\t-])?[ \t>+-]*+["']?""")
_KEY_FILE = re.compile(r"\s*(?:----[- ]BEGIN [A-Z0-9 ]*PRIVATE KEY|PuTTY-User-Key-File-)")


def is_private_key(text: str) -> bool:
    """Whether a file is a key, rather than code or a document with a key somewhere in it."""
    return _KEY_FILE.match(text) is not None and any(find_private_keys(text[:LONGEST_LINE]))


def find_private_keys(text: str) -> Iterator[Span]:
    markers = list(_MARKER.finditer(text)) if "----" in text or "Private-Lines" in text else []
    start, is_public = 0, False
    for number, marker in enumerate(markers):
        is_private = marker[2] is None or "PRIVATE KEY" in marker[2]
        if marker[1] == "END" and is_private:
            yield from _lines_before(text, start, marker.start())
        if not is_public and (is_private or marker[1] != "END"):
            yield from _stray_lines(text, start, marker.start())
        start, is_public = marker.end(), marker[1] == "BEGIN" and not is_private
        if marker[1] != "END" and is_private:
            yield from _lines_after(text, start, markers[number + 1].end() if number + 1 < len(markers) else len(text))
    if not is_public:
        yield from _stray_lines(text, start, len(text))


def _lines(text: str, start: int, end: int) -> Iterator[Span]:
    for line_break in _LINE_BREAK.finditer(text, start, end):
        yield start, line_break.start()
        start = line_break.end()
    yield start, end


def _lines_after(text: str, start: int, end: int) -> Iterator[Span]:
    """From a key's first marker, or from a line in it, to its last line."""
    if joined := _ON_ONE_LINE.match(text, start, end):
        yield joined.end() - len(joined[0].lstrip()), joined.end()
        return
    has_begun = False
    for first, last in _lines(text, start, end):
        if _FILLER.match(text, first, last):
            continue
        line = _KEY_LINE.match(text, first, last)
        if not line or not (has_begun or len(line["data"]) >= FULL_LINE // 2):
            return
        yield line.span("data")
        has_begun = True
        if len(line["data"]) < FULL_LINE // 2:
            return


def _lines_before(text: str, start: int, end: int) -> Iterator[Span]:
    """Back from a key's last marker, as `tail` leaves it."""
    short_lines = 0
    for first, last in reversed(list(_lines(text, max(start, end - LONGEST_LINE), end))):
        if _FILLER.match(text, first, last):
            continue
        line = _KEY_LINE.match(text, first, last)
        # A PGP key ends with two short lines, of which the second is a checksum.
        if not line or (short_lines := short_lines + (len(line["data"]) < FULL_LINE)) > 2:
            return
        yield line.span("data")


def _stray_lines(text: str, start: int, end: int) -> Iterator[Span]:
    """Find key lines with no BEGIN or END marker: mixed Base64, as wide as OpenSSL and OpenSSH write it."""
    done = start
    for first, _ in long_runs(text[start:end], "+/", 64):
        is_escaped = text.startswith("\\n", max(0, start + first - 1))
        if not (run := _FULL_WIDTH.match(text, start + first + is_escaped, end)):
            continue
        data = run[0]
        if run.start() < done or data in {data.lower(), data.upper()} or data.isalpha() or data.count("/") > 7:
            continue
        window = max(0, run.start() - 300)
        line_start = max(window, text.rfind("\n", window, run.start()) + 1)
        is_in_string = is_escaped or text.startswith("\\", run.end())
        if is_in_string or _LINE_START.fullmatch(text, line_start, run.start()):
            yield run.start() + (len(data) in {65, 71}), run.end()
            for span in _lines_after(text, run.start(), end):
                done = span[1]
                if span[0] >= run.end() and (span[1] - span[0] >= FULL_LINE // 2 or text[span[1] - 1] == "="):
                    yield span
