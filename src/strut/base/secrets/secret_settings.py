"""Whether a setting's name announces a secret, and whether its value is one."""

import re
from enum import IntEnum
from functools import lru_cache


class Secrecy(IntEnum):
    NONE = 0
    POSSIBLE = 1
    """Such as `token`, which a parser has too. Only a value that looks random is a secret."""
    CERTAIN = 2
    """Such as `password`. Any value that is written out is a secret."""


QUALIFIERS = "prod production dev development staging test local old new base base64 b64 value data string".split()
"""Words that may follow the one that matters, as in `secret_key_base`."""
HARMLESS = frozenset(
    """true false yes no on off none null nil undefined empty blank unset required optional default auto disabled enabled
    str string bytes bool boolean int integer number text any object varchar char unknown hidden masked redacted
    password passwd pass pwd pw secret token key value attribute example placeholder
    todo tbd n/a bearer basic write read inherit include omit""".split()
)

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ACTIONS = frozenset(
    "forgot reset change invalid wrong incorrect missing show hide enter existing pull is has use require".split()
)
_PUBLIC = frozenset({"public", "pub", "publishable"})
_NOT_SECRET = frozenset("page next continuation csrf xsrf cancel sync gpg cache idempotency".split())
"""Kinds of tokens and keys."""
_ABOUT = frozenset(
    """hash hashed digest id ids arn name file path dir url uri field label type algorithm hasher encoder version format policy
    regex pattern length expiry ref sha md error message prompt hint template""".split()
)
"""After `password`, such a word shows that the value only says something about one."""
_OWNERS = {
    "key": "api secret access private auth encryption signing master account app client service license",
    "token": "access auth api oauth refresh bot secret private bearer personal",
    "pass": "db database mysql pg postgres redis mongo smtp mail email ftp ldap proxy admin root user key store default",
}
_LAST_WORD = re.compile(r"(.*?)(password|passwd|passphrase|secret|token|key|pass|pwd|pw)")
_REFERENCE = re.compile(
    r"""\$\{|\$\(|\{\{|<%|\{%|\#\{|%\(\w+\)|^\$[A-Za-z_][A-Za-z_]*\d?$|^\$[A-Z0-9_]+$|^%\w+%?$|^@[\w.]+@$|^<.*>$|^\[.*\]$|^\{.*\}$
    |^\(.*\)$|^__\w+__$|^ENC[\[(]|^(?:env|vault|file|op|arn|ssm|secretref):|^[a-z][a-z0-9+]*://|^(?:~|\.{1,2})?/[a-z_.][\w./-]*$
    |^[*&:][a-z_]+$|^![A-Za-z]+(?:\ |$)|\[secret:|\{[a-z_.]*\}|%s\b""",
    re.VERBOSE,
)
_PLACEHOLDER = re.compile(
    r"^(?:[\W_]+|x+)$|(?:^|[\W_])x{4,}(?:[\W_]|$)|x{12}|"
    r"^(?:bytes|u?int)\d+$|\*{3}|\.{3}(?!\w{5})|…|^(?:your|insert|replace)[\W_]|[\W_]here$|^\w+:$",
    re.IGNORECASE,
)
_SENTENCE = re.compile(
    r"\b(?:the|an?|of|to|for|is|are|be|if|or|and|not|in|with|your|must|pass\w*|secret|token|key)\b|[.:!?]$|\b(?:str|None)\b",
    re.IGNORECASE,
)
_MIXED_RUN = re.compile(r"[A-Za-z0-9]+")
_CASE_CHANGE = re.compile(r"[a-z][A-Z]")
_VARIABLE = re.compile(r"[@$&*]?[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*[!?]?")
_NAMED_FOR_A_SECRET = re.compile(r"[A-Za-z_][\w.]*(?:Token|Key|Auth|Types?|Handle|_(?:token|key|password|secret))")
_COIN_ADDRESS = re.compile(r"0x[0-9A-Fa-f]{40}")
_HOLDER = re.compile(r"(?:[A-Z]+_)+(?:PASSWORD|SECRET|TOKEN|KEY)|[Xx]-[A-Za-z-]+")


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


@lru_cache(4096)
def secrecy_of(name: str) -> Secrecy:
    words = words_of(name)
    while len(words) > 1 and (words[-1] in QUALIFIERS or words[-1] == "b"):
        words.pop()
    if not words or (not _PUBLIC.isdisjoint(words) and "password" not in words):
        return Secrecy.NONE
    if words[-1] in {"auth", "authorization", "credential", "credentials", "pepper"}:
        return Secrecy.POSSIBLE
    if not (parts := _LAST_WORD.fullmatch(words[-1])):
        is_qualified = re.search(r"\b(?:password|passwd|secret|api key) ", " ".join(words)) and _ABOUT.isdisjoint(words)
        return Secrecy.POSSIBLE if is_qualified else Secrecy.NONE
    owner, word = parts[1] or "".join(words[-2:-1]), parts[2]
    if word in {"token", "key"} and owner in _NOT_SECRET:
        return Secrecy.NONE
    if not _ACTIONS.isdisjoint([words[0], owner]):
        return Secrecy.POSSIBLE
    if word in {"password", "passwd", "passphrase"} or (word == "secret" and (owner or name.isupper())):
        return Secrecy.CERTAIN
    if owner in _OWNERS.get(word, _OWNERS["pass"]).split() or owner == "require":
        return Secrecy.CERTAIN
    is_unlikely = parts[1] or (word == "key" and not (owner and name.isupper()))
    return Secrecy.NONE if is_unlikely else Secrecy.POSSIBLE


def is_secret_value(name: str, value: str, secrecy: Secrecy) -> bool:
    """Whether a literal value, not an expression, is a secret when it is assigned to this name."""
    if len(value) < 3 or value.lower().removesuffix("?") in HARMLESS or is_placeholder(value):
        return False
    if secrecy is not Secrecy.CERTAIN:
        is_random = looks_random(value, 6 if re.search("pass|pw|secret", name, re.IGNORECASE) else 8)
        return secrecy is Secrecy.POSSIBLE and is_random and not _COIN_ADDRESS.fullmatch(value)
    if " " in value:
        return _is_passphrase(value)
    value_letters, name_letters = "".join(words_of(value)), "".join(words_of(name))
    repeats_name = value_letters and (value_letters in name_letters or _HOLDER.fullmatch(value))
    return any(map(str.isdigit, value)) or not repeats_name


def _is_passphrase(value: str) -> bool:
    """Whether words are a passphrase, and not a label or description as in a translation file or docstring."""
    words = value.split()
    if value != value.strip() or not value.isascii():
        return False
    if len(words) <= 4 and words[-1][-1].isdigit() and not {"least", "most", "of", "to"}.intersection(words):
        return True
    is_label = value[0].isupper() and (len(words) < 3 or not value.istitle())
    return not (is_label or _SENTENCE.search(value))


def is_placeholder(value: str) -> bool:
    """Whether the value is a placeholder, or a reference to a value that is stored elsewhere."""
    return bool(_REFERENCE.search(value) or _PLACEHOLDER.search(value))


def looks_random(value: str, shortest: int = 8) -> bool:
    """Whether letters and digits are mixed as they are in no word, host name or version."""
    if " " in value:
        return False
    runs = _MIXED_RUN.findall(value[:200])
    mixed = [run for run in runs if not run.isalpha() and not run.isdigit()]
    if any(len(run) >= shortest for run in mixed) or (len(mixed) >= 3 and len(value) >= 12):
        return True
    return any(len(run) >= 16 and len(_CASE_CHANGE.findall(run)) * 5 > len(run) for run in runs)


def names_a_secret(identifier: str) -> bool:
    words = words_of(identifier)
    return len(words) > 1 and not {"password", "pw", "pwd", "secret", "token", "key", "value"}.isdisjoint(words)


def is_no_variable(word: str, *, is_code: bool = False) -> bool:
    """Whether a word is too odd for a variable, a number or a part of a sentence."""
    word = word.rstrip(".,;:)]}")
    if _NAMED_FOR_A_SECRET.fullmatch(word):
        return False
    if _VARIABLE.fullmatch(word):
        digits = sum(map(str.isdigit, word))
        is_name = is_code or "_" in word or "." in word or (digits == 1 and word[-1].isdigit() and _is_numbered(word))
        return looks_random(word, 6) and (not is_name or (digits > 3 and looks_random(word, 12)))
    has_symbol = not set(word).isdisjoint("!@#$%^&*+")
    has_letter = any(map(str.isalpha, word))
    return len(word) >= 6 and has_letter and (looks_random(word, 6) or (has_symbol and any(map(str.isdigit, word))))


def _is_numbered(word: str) -> bool:
    return any(stem in word.lower() for stem in ("pass", "pwd", "secret", "token", "key", "arg", "value"))
