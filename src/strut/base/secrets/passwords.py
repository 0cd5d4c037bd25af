"""Passwords and keys that have no shape of their own, found by the name of the setting that they are given to.

The text may be a file, a part of one, or a command's output with several formats in it, so nothing is parsed. The work for
each name is bounded, which keeps the time linear.
"""

import re
import string
from collections.abc import Iterator

from strut.base.secrets.code_or_config import Kind, Surroundings
from strut.base.secrets.logins import find_logins
from strut.base.secrets.password_columns import find_in_tables
from strut.base.secrets.secret_settings import (
    QUALIFIERS,
    Secrecy,
    is_no_variable,
    is_placeholder,
    is_secret_value,
    looks_random,
    names_a_secret,
    secrecy_of,
)
from strut.base.secrets.tokens import Span

LONGEST_VALUE = 4096
LONGEST_NAME = 80
LONGEST_PREFIX = 240
SHORTEST_BARE = 4

_NAME_CHARACTERS = f"{string.ascii_letters}{string.digits}_.-"
_NAME_END = re.compile(
    r"(?:passw(?:or)?d|secret|api_key)(?:[_-][a-z0-9]{1,20}){1,3}(?![a-z0-9_])"
    r"|(?:p(?:ass(?:word|wd|phrase)?|wd?)|secret|pepper|token|key|auth(?:orization)?|credentials?|identified by)"
    rf"(?:[_.-]?(?:{'|'.join(QUALIFIERS)}|\d{{1,2}}))?(?![a-z0-9_])"
)
_QUOTE = r"""\\{0,3}["'`]"""
_ASSIGNMENT = re.compile(
    rf"""(?P<closed>{_QUOTE})?\]?\*{{0,2}}
    (?P<typed>[ ]?:[ ]?&?(?:str|[Ss]tring|SecretStr|Final|Optional\[str\]|str[ ]\|[ ]None)(?=[ ]=[ ]))?
    (?P<operator>[ \t]{{0,40}}(?::=|=>|\?=|\|\|=|=(?![=~])|:-|:(?!:)))(?:\*\*(?=[ ]))?[ \t]{{0,40}}(?:&[a-z_]+[ ])?""",
    re.VERBOSE,
)
_QUOTED = re.compile(
    rf"""(?:[bru@]|SecretStr\()?(?:(?P<escaped>\\{{1,3}}["'])(?P<inner>[^\n]{{0,512}}?)(?P=escaped)
    |(?P<quote>\"{{3}}|'{{3}}|["'`])(?P<value>(?:\\.|''(?=[^\s'])|(?!(?P=quote))[^\n\\]){{0,{LONGEST_VALUE}}}+)(?P=quote))""",
    re.VERBOSE,
)
_LINE_PREFIX = re.compile(
    r"""(?:\S+?[:-])?(?:[ \t]*+\d++[:\t-])?[ \t<>+#;/*-]*+(?:(?:export|ENV|ARG|set)[ ])?["']?|Environment=["']?"""
)
_REST_OF_LINE = re.compile(
    rf"(?:[^\n\r\\ \t]|\\(?![nr\"]|$)|[ \t]++(?![#\r\n\\]|//|; |$)){{1,{LONGEST_VALUE}}}+", re.MULTILINE
)
_WORD = re.compile(r"""[^\s"'`\\,;&)}<]{1,512}""")
_BLOCK_START = re.compile(r"(?:[|>][+-]?)?[ \t]*\r?\n")
_BLOCK_LINE = re.compile(r"((?:[+-]|\S*?\d+[:-]| *\d+\t)?[ \t]++)([^\s#]++)[ \t\r]*(?:\n|$)")
_SCHEME = re.compile(r"(?:Bearer|Basic|Token|Bot) ", re.IGNORECASE)
_NAMED_VALUE = re.compile(
    r"""\\?["'][ \t]+(?i:value)=  # <add key="Password" value="...">
    |["']?,?[ \t]*\r?\n[\w./:+-]{0,200}[ \t\d]+"?value"?:[ \t]*  # name: DB_PASSWORD, and value: ... on the next line
    |",[ ]?"(?i:value)":[ ]?""",
    re.VERBOSE,
)
_ELEMENT = re.compile(
    r"""(?:</(?:name|key)>\s{0,80}<(?:value|string)>|["']?(?:[ ][^<>\n]{0,100})?>\s{0,80}(?:<value>)?)"""
    r"""(?:<!\[CDATA\[)?([^<>\n]{1,512}?)(?:\]\]>)?\s{0,80}</"""
)
_DEFAULT = re.compile(r"""["'](?:,[ ]?(?:default=)?|\)[ ]\{[ ]|[\])][ ](?:\|\||\?\?|or)[ ])|[ ](?:\|\||\?\?)[ ]""")
_TAKES_DEFAULT = re.compile(
    r"""(?:define|getenv|environ\.get|setdefault|ENV\.fetch|env|setProperty)\([ ]?["']$|ENV\[["']$"""
)
_FALLBACK = re.compile(
    r"""(?:<%=[ ]?)?[\w.]*(?i:env)[\w.]*(?:(?:[(\[]["'][\w.]+["'][\])])?[ ](?:\|\||\?\?|or)[ ]|\(["'][\w.]+["'],[ ]?(?:default=)?)"""
)
_SHELL_FALLBACK = re.compile(r"""["']?\$\{[\w.]+(?::[-=]?|-)(?![?+])""")
_NEXT_ARGUMENT = re.compile(r"""["'],\s{0,80}(?=["'][^-])|["']?\r?\n[\w./:+-]{0,200}[ \t\d]+-[ ](?!["']?-)""")
_VARIABLE_DEFAULT = re.compile(r""""[ ]\{[^{}]{0,400}?\sdefault[ ]+=[ ]""")
_SQL = re.compile(r"\b(?:(?:create|alter) (?:user|role)|grant) ", re.IGNORECASE)
_SCALAR = re.compile(r"""["']?[ ]?[:=][ ]?["']?([^\s"']{1,200})[^\n]{0,200}""")
_SPACES = re.compile(r"[ \t]+")
_EXPRESSION = re.compile(
    r"""[&*!@$(\[{]*(?:new[ ]|await[ ])?[A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_]\w*)*(?:[!?]?[(\[]|<[A-Za-z]+[>,<]|[ ][|=+?])
    |[@$]?[A-Za-z_]+(?:(?:\??\.|::|->)[A-Za-z_]+)+[!?,;)]*$|(?=\w*_)[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+$
    |[(\[{]|&'?[a-z]+\b""",
    re.VERBOSE,
)
_ODD_END = re.compile(r"^\S*[(\[]\S*[^\s)\],;(\[]$")
_TYPE = re.compile(r"(?:[A-Z][a-z]+)*(?:Str|String|Type|Bytes|Field|(?P<or_a_password>Key|Token|Secret|Password))")
_ON_NEXT_LINE = re.compile(
    r"""(?:\"{3}|'{3})\r?\n([^\n]{1,512}?)\r?\n?(?:\"{3}|'{3})|\r?\n[ \t]+"([^"\n]{1,512})"(?![ ]?:)"""
)
_IN_BRACKETS = re.compile(r"""\(\r?\n[\w./:+-]{0,200}[ \t\d]+(?=["'][^\s"']+["']\r?\n)""")
_TOLD = re.compile(r"(?:is|was|\|)[ ]+[`\"']?")


def find_passwords(text: str, kind: Kind) -> Iterator[Span]:
    # Encoding first keeps every offset, which lowering some letters would not.
    lowered = text.lower() if text.isascii() else text.encode("ascii", "replace").decode().lower()
    surroundings, done = Surroundings(text, kind), 0
    for ending in _NAME_END.finditer(lowered):
        if ending.start() >= done:
            for span in _Setting(text, *ending.span(), surroundings).secrets():
                done = span[1]
                yield span
    yield from find_logins(text)
    yield from find_in_tables(text)


class _Setting:
    """One place where a name that may announce a secret appears."""

    def __init__(self, text: str, word_start: int, end: int, surroundings: Surroundings) -> None:
        before = text[max(0, word_start - LONGEST_NAME) : word_start]
        start = word_start - len(before) + len(before.rstrip(_NAME_CHARACTERS))
        # In JSON, a line begins after the two characters of `\n`.
        self._start = start + (text[start - 1 : start + 1] == "\\n")
        # A diff's minus is no part of the name, but an option's two are.
        self._start += text[self._start] == "-" != text[self._start + 1]
        self._text, self._end, self._surroundings = text, end, surroundings
        self._name = text[self._start : end]
        is_directive = self._name.upper().lstrip("-") in {"IDENTIFIED BY", "REQUIREPASS", "MASTERAUTH"}
        self._secrecy = Secrecy.CERTAIN if is_directive else secrecy_of(self._name)

    def secrets(self) -> Iterator[Span]:
        if self._secrecy is Secrecy.NONE:
            return
        window = self._text[max(0, self._start - LONGEST_PREFIX) : self._start]
        self._prefix = window.rpartition("\n")[2].rpartition("\\n")[2]
        self._line_start = self._start - len(self._prefix)
        if self._secrecy is Secrecy.POSSIBLE and self._is_known_setting():
            self._secrecy = Secrecy.CERTAIN
        yield from self._values()

    def _values(self) -> Iterator[Span]:
        text, end = self._text, self._end
        if pair := _NAMED_VALUE.match(text, end):
            if self._prefix.lower().rstrip("\\\"' :=").endswith(("name", "key")):
                yield from self._quoted(pair.end()) or self._rest_of_line(pair.end(), "configuration")
        elif (apart := self._set_apart()) is not None:
            yield from apart
        elif assignment := _ASSIGNMENT.match(text, end):
            yield from self._assigned(assignment)
        elif (element := _ELEMENT.match(text, end)) and self._prefix.endswith(
            ("<", ":", 'name="', 'key="', "<name>", "<key>")
        ):
            yield from self._checked(*element.span(1)) if "<input" not in self._prefix else ()
        elif default := _DEFAULT.match(text, end):
            if _TAKES_DEFAULT.search(self._prefix) or self._name.startswith("process.env."):
                yield from self._quoted(default.end()) or ()
        elif spaces := _SPACES.match(text, end):
            yield from self._after_space(spaces.end())

    def _set_apart(self) -> list[Span] | None:
        """The next of a command's arguments in a list, or the default of a Terraform variable. `None` if it is neither."""
        if self._name.startswith("--") and (argument := _NEXT_ARGUMENT.match(self._text, self._end)):
            defines_option = "(" in self._prefix and "[" not in self._prefix
            return [] if defines_option else self._quoted(argument.end()) or self._word(argument.end())
        if self._prefix.endswith('variable "') and (default := _VARIABLE_DEFAULT.match(self._text, self._end)):
            return self._quoted(default.end())
        return None

    def _is_known_setting(self) -> bool:
        """In code, `secret` or `token` could be anything. In configuration or a connection string it is what it says."""
        name = self._name.lower().rpartition(".")[2]
        if name not in {"pass", "pwd", "secret", "token"} or not (setting := _SCALAR.match(self._text, self._end)):
            return False
        if name == "pwd" and self._prefix.endswith(";"):
            return True
        is_long_enough = len(setting[1]) >= (16 if name == "token" else 6) and not self._name.isupper()
        return is_long_enough and self._surroundings.kind(self._line_start, setting.end()) == "configuration"

    def _assigned(self, assignment: re.Match[str]) -> list[Span]:
        start, operator = assignment.end(), assignment["operator"]
        if (operator == " :" and "?" in self._prefix) or self._closes_string(assignment):
            return []
        if (below := _ON_NEXT_LINE.match(self._text, start)) and (below[1] or assignment["closed"]):
            return self._checked(*below.span(1 if below[1] else 2))
        if (written := self._written_out(start)) is not None:
            return written
        if assignment["typed"]:
            return []
        if self._prefix.endswith("${"):
            is_default = operator in {":-", ":", ":="} and not self._text.startswith(("?", "+"), start)
            return self._word(start) if is_default else []
        if not _LINE_PREFIX.fullmatch(self._prefix) or self._name.startswith("-"):
            return self._inline(start, operator)
        if operator == ":" and (block := _BLOCK_START.match(self._text, start)):
            return self._block(block)
        if self._prefix.endswith(("'", '"')) and not assignment["closed"]:
            return self._inline(start, operator)
        return self._bare(start, operator)

    def _written_out(self, start: int) -> list[Span] | None:
        """A string, or the fallback for a variable of the environment. `None` if neither starts there."""
        if fallback := _SHELL_FALLBACK.match(self._text, start):
            return self._word(fallback.end())
        if lead := _FALLBACK.match(self._text, start) or _IN_BRACKETS.match(self._text, start):
            return self._quoted(lead.end()) or []
        return self._quoted(start)

    def _closes_string(self, assignment: re.Match[str]) -> bool:
        """As in `input("Password: ")`, where the quote that follows the name opens nothing."""
        quote, following = (self._text[at : at + 1] for at in (assignment.end(), assignment.end() + 1))
        is_open = quote in {'"', "'", "`"} and not assignment["closed"] and self._prefix.count(quote) % 2 == 1
        return is_open and following in " ),+;.%]}\n"

    def _quoted(self, start: int) -> list[Span] | None:
        """`None` if no string starts there."""
        if not (quoted := _QUOTED.match(self._text, start)):
            return None
        if quoted["quote"] == "`" and not looks_random(quoted["value"]):
            return []
        return self._checked(*quoted.span("inner" if quoted["escaped"] else "value"))

    def _bare(self, start: int, operator: str) -> list[Span]:
        """A setting that has its line to itself, with no quotes."""
        if not (rest := _REST_OF_LINE.match(self._text, start)):
            return []
        kind = self._surroundings.kind(self._line_start, rest.end())
        is_variable = operator == "=" and self._name.isupper() and start == self._end + 1 and rest[0][-1] not in ",)"
        if is_variable or self._surroundings.named_kind(self._line_start) == "configuration":
            is_command = is_variable and " " in rest[0]
            if is_variable and kind != "code" and self._name.endswith("_TOKEN") and not rest[0].isdigit():
                self._secrecy = Secrecy.CERTAIN
            return self._word(start) if is_command else self._rest_of_line(start, "configuration")
        if self._name.startswith(("self.", "this.")):
            return []
        return self._rest_of_line(start, kind, is_sure=False)

    def _rest_of_line(self, start: int, kind: Kind, *, is_sure: bool = True) -> list[Span]:
        if not (rest := _REST_OF_LINE.match(self._text, start)):
            return []
        value = rest[0]
        if is_sure:
            return [] if value[0] in "[{|>" else self._checked(start, start + len(value.removesuffix(",")))
        if _SCHEME.match(value):
            return self._word(start)
        if len(value) < SHORTEST_BARE or self._is_code(value, kind):
            return []
        first_word = value.split()[0]
        if kind == "code" or value.endswith((",", ";")):
            is_code = self._surroundings.named_kind(self._line_start) == "code" and "#" not in self._prefix
            return self._word(start) if is_no_variable(first_word, is_code=is_code) else []
        is_label = self._name.istitle() and self._text[self._end] in ":*"
        is_prose = is_label or kind == "unknown"
        if " " in value:
            if is_no_variable(first_word) and is_prose:
                return self._word(start)
            return [] if is_prose else self._checked(*rest.span())
        is_plain = value.replace("_", "").rstrip(".").isalpha()
        if is_plain and (is_label or (kind == "unknown" and names_a_secret(value))):
            return self._checked(*rest.span()) if looks_random(value) else []
        return self._checked(*rest.span())

    def _is_code(self, value: str, kind: Kind) -> bool:
        """A type or an expression. Among other settings, a password may look a little like one by chance."""
        if type_name := _TYPE.fullmatch(value):
            return kind != "configuration" or not type_name["or_a_password"]
        if kind == "configuration" and value[0].isalnum():
            is_dotted_yaml = self._text[self._end] == ":" and value.replace(".", "").replace("_", "").isalnum()
            if is_dotted_yaml or _ODD_END.search(value):
                return False
        return _EXPRESSION.match(value) is not None

    def _inline(self, start: int, operator: str) -> list[Span]:
        """Among other things on its line: in a command, a URL, a connection string, a call or a sentence."""
        value_start = scheme.end() if (scheme := _SCHEME.match(self._text, start)) else start
        if not (word := _WORD.match(self._text, value_start)) or _EXPRESSION.match(word[0]):
            return []
        is_tight = operator == "=" and start == self._end + 1
        is_option = self._name.startswith("-") or self._prefix.endswith((";", "?", "&"))
        is_variable = self._name.isupper() and "(" not in self._prefix
        kind = self._surroundings.named_kind(self._line_start)
        if word[0].isupper() and word[0].replace("_", "").isalpha():
            return []
        if (is_tight and (is_option or is_variable)) or (kind == "configuration" and "#" not in self._prefix):
            return self._word(start)
        return self._word(start) if is_no_variable(word[0], is_code=kind == "code") else []

    def _after_space(self, start: int) -> list[Span]:
        """An option, a sentence, a statement of SQL, or a directive of a Dockerfile, of Redis or of `.netrc`."""
        if self._secrecy is not Secrecy.CERTAIN and not self._name.startswith("--"):
            return []
        is_directive = self._name.lower().lstrip("-") in {"requirepass", "masterauth"} or self._prefix.endswith("ENV ")
        is_statement = self._name in {"PASSWORD", "IDENTIFIED BY"} or _SQL.search(self._prefix) is not None
        is_alone = _LINE_PREFIX.fullmatch(self._prefix) is not None
        is_option = self._name.startswith("--")
        if (is_directive or is_statement or is_option or is_alone) and (quoted := self._quoted(start)) is not None:
            return quoted
        start = told.end() if (told := _TOLD.match(self._text, start)) else start
        word = _WORD.match(self._text, start)
        is_login = told or is_option or is_alone or " login " in self._prefix
        if word and (is_directive or (is_login and word[0][0] != "-" and is_no_variable(word[0]))):
            return self._word(start) if not _EXPRESSION.match(word[0]) else []
        return []

    def _block(self, opening: re.Match[str]) -> list[Span]:
        """In YAML, a value on the lines below its name."""
        spans, position = [], opening.end()
        is_scalar = bool(opening[0].strip())
        while (line := _BLOCK_LINE.match(self._text, position)) and len(line[1]) > len(self._prefix):
            if line[2].endswith(":") or not (is_scalar or is_no_variable(line[2])) or _EXPRESSION.match(line[2]):
                break
            spans += self._quoted(line.start(2)) or self._checked(*line.span(2))
            position = line.end()
        return spans

    def _word(self, start: int) -> list[Span]:
        start = scheme.end() if (scheme := _SCHEME.match(self._text, start)) else start
        word = _WORD.match(self._text, start)
        if not word or len(word[0]) < SHORTEST_BARE or self._text.startswith(("${", "$(", "{"), start):
            return []
        return [] if is_placeholder(word[0]) else self._checked(start, start + len(word[0].rstrip(".")))

    def _checked(self, start: int, end: int) -> list[Span]:
        start = scheme.end() if (scheme := _SCHEME.match(self._text, start, end)) else start
        return [(start, end)] if is_secret_value(self._name, self._text[start:end], self._secrecy) else []
