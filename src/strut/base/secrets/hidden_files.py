"""The secrets in a folder's hidden files, so that they can be masked wherever else they appear."""

import json
import os
import re
import stat
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from strut.base.decoding import detect_encoding
from strut.base.ignores import INSTALLED
from strut.base.secrets.file_names import is_secret_name, secrets_among
from strut.base.secrets.passwords import find_passwords
from strut.base.secrets.private_keys import find_private_keys
from strut.base.secrets.secret_settings import HARMLESS, Secrecy, is_placeholder, looks_random, secrecy_of, words_of
from strut.base.secrets.tokens import Span, find_tokens

LARGEST_FILE = 2_000_000
LARGEST_KEY = 16_384
MOST_PLAIN_VALUES = 200
"""A file with more, such as Terraform's state, is data: only what is named or shaped like a secret counts."""
MOST_POSSIBLE_KEYS = 500
SHORTEST_VALUE = 6
SETTLED_NANOSECONDS = 50_000_000
UNWALKED = frozenset({*INSTALLED, ".git", ".hg", ".svn", ".strut", "__pycache__"})
COMMON = frozenset(
    """postgres postgresql mysql mariadb mongodb redis rabbitmq elastic minioadmin keycloak admin administrator root guest
    docker localhost development production staging testing test changeme username 123456 12345678""".split()
)
"""Defaults that are ordinary words of a project too. They are masked only where they are given as a password."""
DESCRIPTIVE = frozenset(
    """name names host hosts hostname server domain url uri endpoint path dir directory file folder bucket region zone module
    env environment mode level user username email from model version image tag database db schema table queue topic
    locale timezone tz format driver adapter backend provider type class origin origins project namespace cluster context
    sha commit revision scope scopes prefix title branch""".split()
)
"""A setting whose name ends so says what or where something is."""

_KEY_SUFFIXES = (".txt", ".asc", ".priv", ".private", ".bak", ".old", ".orig", ".rsa", ".crt")
_SETTING = re.compile(
    r"""(?<![\w.-])["']?([A-Za-z_][\w.-]{0,80}+)["']?[ \t]*+[=:][ \t]*+
    (?:"((?:\\.|[^"\\])*+)"|'([^']*+)'|((?:\S|[ \t]++(?![\#\n]))*+))""",
    re.VERBOSE,
)
_ADDRESS = re.compile(
    r"[a-z][\w+.-]*://.*|(?:~|\.{1,2})?/[\w./-]*|[\w.+-]+@[\w.-]+|[a-z0-9-]+(?:\.[a-z0-9-]+)+(?::\d+)?"
)
_PGPASS = re.compile(r"^(?:[^:\n]*:){4}(.+)$", re.MULTILINE)
_NETRC = re.compile(r"\bpassword\s+(\S+)")
_URL_SECRET = re.compile(r"://([^\s:/@]{16,})@")
_DIFF_HEADER = re.compile(r"^diff --git a/(.+) b/(.+)$", re.MULTILINE)
_DIFF_LINE = re.compile(r"^(?!\+\+\+ |--- )[ +-](.+)$", re.MULTILINE)
_VARIABLE_LINE = re.compile(
    r"""^(?:[+-]|[\w./:~^-]{1,200}:)?(?:export )?([A-Z][A-Z0-9_]+)=["']?([\w+/=.-]{20,512})["']?\r?$""", re.MULTILINE
)


class _Folder(NamedTuple):
    changed: int
    folders: list[str]
    hidden: list[str]
    possible_keys: list[str]


class HiddenValues:
    """Reads the secret values under a folder. A repeated read costs one `stat` per folder and hidden file."""

    def __init__(self, root: Path) -> None:
        self._root = str(root)
        self._folders: dict[str, _Folder] = {}
        self._files: dict[str, tuple[tuple[int, int], set[str]]] = {}
        self._lock = threading.Lock()

    def read(self) -> set[str]:
        with self._lock:
            hidden, possible_keys = [f"{self._root}/.git/config"], []
            waiting = [(self._root, False)]
            while waiting:
                path, is_hidden = waiting.pop()
                folder = self._listed(path, is_hidden=is_hidden)
                waiting += [(inner, inner in folder.hidden) for inner in folder.folders]
                hidden += folder.hidden
                possible_keys += folder.possible_keys
            possible_keys.sort(key=lambda path: (path.count("/"), path))
            return set().union(
                *(self._values(path, is_hidden=True) for path in hidden),
                *(self._values(path, is_hidden=False) for path in possible_keys[:MOST_POSSIBLE_KEYS]),
            )

    def _listed(self, path: str, *, is_hidden: bool) -> _Folder:
        try:
            changed = os.stat(path).st_ctime_ns  # noqa: PTH116 - a Path for each folder would double the time
            if (known := self._folders.get(path)) and known.changed == changed:
                return known
            with os.scandir(path) as listing:
                is_folder = {entry.name: entry.is_dir(follow_symlinks=False) for entry in listing}
        except OSError:
            return _Folder(0, [], [], [])
        if path != self._root and ("pyvenv.cfg" in is_folder or "conda-meta" in is_folder):
            is_folder = {}
        files = [name for name, is_inner in is_folder.items() if not is_inner]
        self._folders[path] = folder = _Folder(
            changed if time.time_ns() - changed > SETTLED_NANOSECONDS else 0,
            [f"{path}/{name}" for name, is_inner in is_folder.items() if is_inner and name not in UNWALKED],
            [f"{path}/{name}" for name in (is_folder if is_hidden else secrets_among(path, is_folder))],
            [f"{path}/{name}" for name in files if "." not in name[1:] or name.endswith(_KEY_SUFFIXES)],
        )
        return folder

    def _values(self, path: str, *, is_hidden: bool) -> set[str]:
        """A file that is not hidden is read only in case it holds a private key."""
        with suppress(OSError):
            status = Path(path).stat()
            stamp = (status.st_ctime_ns, status.st_size)
            if (known := self._files.get(path)) and known[0] == stamp:
                return known[1]
            if stat.S_ISREG(status.st_mode) and status.st_size <= (LARGEST_FILE if is_hidden else LARGEST_KEY):
                data = Path(path).read_bytes()
                text = data.decode(detect_encoding(data) or "utf-8", "replace")
                text = text.removeprefix("\ufeff").replace("\r\n", "\n")
                values = secrets_in(text, Path(path).name) if is_hidden else _key_lines(text)
                if time.time_ns() - status.st_ctime_ns > SETTLED_NANOSECONDS:
                    self._files[path] = stamp, values
                return values
        return set()


def secrets_in(text: str, file_name: str) -> set[str]:
    """The values of a hidden file that are worth masking anywhere, also as URLs and JSON spell them."""
    if "\0" in text:
        return set()
    named = {text[start:end] for start, end in (*find_passwords(text, "configuration"), *find_tokens(text))}
    named |= {*map(unquote, named), *_URL_SECRET.findall(text)}
    if file_name.endswith(("pgpass", "netrc")):
        named.update((_PGPASS if file_name.endswith("pgpass") else _NETRC).findall(text))
    elif len(text.split()) == 1 and not re.match(r"[\w.-]+=[^=]|[\w.-]{1,30}=$|[{\[]", text.strip()):
        named.add(text.strip())
    plain, ordinary = set(), set()
    for name, value in _settings(text) if file_name != "config" else ():
        is_key_like = not {"key", "salt", "pepper", "seed"}.isdisjoint(words_of(name)[-1:])
        if is_key_like or secrecy_of(name) is not Secrecy.NONE:
            named.update([] if _ADDRESS.fullmatch(value) and secrecy_of(name) is not Secrecy.CERTAIN else [value])
        elif _is_opaque(name, value):
            plain.add(value)
        else:
            ordinary.add(value)
    candidates = named | (plain if len(plain) <= MOST_PLAIN_VALUES else set())
    # A password that is also the user's name, or the database's, is all over the project.
    candidates = {value for value in candidates if value not in ordinary or looks_random(value)}
    values = set(filter(_is_worth_masking, candidates))
    variants = {variant for value in values for variant in (quote(value, safe=""), json.dumps(value)[1:-1])}
    return values | variants | _key_lines(text)


def find_old_values(text: str) -> Iterator[Span]:
    """Find secrets in git's output that no hidden file has now. A diff names their file; `git show` does not."""
    headers = list(_DIFF_HEADER.finditer(text)) if "diff --git " in text else []
    for header, end in zip(headers, [*(following.start() for following in headers[1:]), len(text)], strict=False):
        if name := next(filter(is_secret_name, (path.rpartition("/")[2] for path in header.groups())), None):
            for line in _DIFF_LINE.finditer(text, header.end(), end):
                for value in secrets_in(line[1], name) if len(line[1]) <= LARGEST_KEY else ():
                    start = text.find(value, *line.span(1))
                    if start >= 0 and (value != line[1].strip() or looks_random(value)):
                        yield start, start + len(value)
    for line in _VARIABLE_LINE.finditer(text) if "=" in text else ():
        name, value = line.groups()
        has_both_cases = value not in {value.lower(), value.upper()}
        if has_both_cases and looks_random(value, 16) and _is_opaque(name, value) and "PUBLI" not in name:
            yield line.span(2)


def _settings(text: str) -> Iterator[tuple[str, str]]:
    for match in _SETTING.finditer(text):
        value = match[2] or match[3] or (match[4] or "").rstrip(",")
        if "-----BEGIN" not in value:
            yield from ((match[1], line.strip()) for line in value.split("\n"))


def _is_opaque(name: str, value: str) -> bool:
    """Whether a value is likely a secret, although its name does not say so."""
    if _ADDRESS.fullmatch(value):
        return "://" in value and not {"webhook", "hook", "dsn"}.isdisjoint(words_of(name)) and looks_random(value, 12)
    if not DESCRIPTIVE.isdisjoint(words_of(name)[-1:]) or not set(value).isdisjoint(" ,"):
        return False
    return looks_random(value) or (len(value) >= 16 and any(map(str.isalpha, value)))


def _is_worth_masking(value: str) -> bool:
    is_word = value.isalpha() and (value.islower() or value.istitle())
    if len(value) < SHORTEST_VALUE + 2 * (is_word or value.isdigit()) or "\ufffd" in value:
        return False
    return value.lower() not in HARMLESS | COMMON and not is_placeholder(value) and value[0] not in "{["


def _key_lines(text: str) -> set[str]:
    if "PRIVATE KEY" not in text and "Private-Lines" not in text:
        return set()
    return {text[start:end] for start, end in find_private_keys(text) if end - start >= 12}
