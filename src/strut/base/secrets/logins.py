"""Find passwords by their position: in a URL, a command or a Kubernetes Secret."""

import re
from collections.abc import Iterator
from itertools import pairwise

from strut.base.secrets.secret_settings import HARMLESS, is_placeholder, looks_random
from strut.base.secrets.tokens import Span

_URL_PASSWORD = re.compile(r"""://[^\s:/"'<>]{0,200}:([^\s/"<>\\]{1,512})@[\w\[${]""")
_URL_TOKEN = re.compile(r"https?://([\w-]{20,200})(?::[\w-]{0,20})?@\w")
_GO_DSN = re.compile(r"""(?<=\w):([^\s:"'`]{3,200})@tcp\(""")
_CURL_LOGIN = re.compile(r""" (?:-u|--user) ["']?[\w.@-]+:([^\s"'\\]+)""")
_MYSQL_LOGIN = re.compile(r""" ["']?-p["']?([^\s"'\\,]{4,})""")
_SHORT_OPTION = r""" -{}[ ]["']?([^\s"'\\-][^\s"'\\]{{3,}})"""
_COMMANDS = (
    ("curl ", _CURL_LOGIN),
    *((f"{program}{end}", _MYSQL_LOGIN) for program in ("mysql", "mysqldump", "mysqladmin", "mariadb") for end in ' "'),
    *(
        (f"{program} ", re.compile(_SHORT_OPTION.format(letter)))
        for letter, programs in {
            "p": ("docker login", "podman login", "registry login", "az login", "mongosh", "mongodump", "mongorestore"),
            "a": ("redis-cli",),
            "P": ("sqlcmd",),
        }.items()
        for program in programs
    ),
    ("sshpass ", re.compile(f"sshpass{_SHORT_OPTION.format('p')}")),
    ("jdbc:oracle:", re.compile(r":\w+/([^\s@/]{3,200})@")),
)
_LOGIN_PAIR = re.compile(
    r"""(?:auth ?= ?|Auth|basic_auth|\.login)\(["'][^"'\n]{1,200}["'], ?["']([^\s"']{4,200})["']\)"""
)
_MANIFEST_END = re.compile(r"\n[+-]?(?:---|diff --git )")
_SECRET_KIND = re.compile(r"^[ +-]?kind: Secret\r?$", re.MULTILINE)
_DATA = re.compile(r"^[ +-]?(?:data|stringData):\r?\n((?:[+-]? {2}.*\n?)+)", re.MULTILINE)
_ENTRY = re.compile(r"""^[+-]? +[\w.-]+: +["']?([^\s"'|>][^\r\n"']{3,})""", re.MULTILINE)


def find_logins(text: str) -> Iterator[Span]:
    for match in _candidates(text):
        if match[1].lower() not in HARMLESS and not is_placeholder(match[1]):
            yield match.span(1)


def _candidates(text: str) -> Iterator[re.Match[str]]:
    if "://" in text:
        yield from _URL_PASSWORD.finditer(text)
        yield from (match for match in _URL_TOKEN.finditer(text) if looks_random(match[1], 16))
    yield from _LOGIN_PAIR.finditer(text) if "uth" in text or ".login(" in text else ()
    if "@tcp(" in text:
        yield from _GO_DSN.finditer(text)
    for program, pattern in _COMMANDS:
        for line in re.finditer(f"{program}(?:(?! && |; | [|] ).)*", text) if program in text else ():
            yield from pattern.finditer(text, *line.span())
    if "kind: Secret" in text:
        edges = [0, *(end.start() for end in _MANIFEST_END.finditer(text)), len(text)]
        for start, end in pairwise(edges):
            for data in _DATA.finditer(text, start, end) if _SECRET_KIND.search(text, start, end) else ():
                yield from _ENTRY.finditer(text, *data.span(1))
