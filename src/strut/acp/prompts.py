"""Read a prompt: its words, with each file that it links or embeds as an `@` mention, and what no file holds."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from acp import schema

from strut.answering.layout import fenced
from strut.base.errors import InputError, Refused, StrutError
from strut.base.safe_text import encodable, one_line
from strut.base.secrets import is_secret
from strut.workspace.editable_text import EditableText
from strut.workspace.path_rules import readable

MOST_ATTACHED_CHARACTERS = 200_000

Block = (
    schema.TextContentBlock
    | schema.ImageContentBlock
    | schema.AudioContentBlock
    | schema.ResourceContentBlock
    | schema.EmbeddedResourceContentBlock
)

_LINES = re.compile(r"L(\d{1,9})(?:[:-]L?(\d{1,9}))?")
_PLAIN_NAME = re.compile(r"[\w./:-]+")


@dataclass
class Prompt:
    text: str = ""
    attachments: list[str] = field(default_factory=list)
    """Texts that are not in the workspace as they were sent, such as an unsaved buffer or a terminal's output."""
    has_selection: bool = False
    notices: list[str] = field(default_factory=list)

    def add(self, words: str) -> None:
        self.text += f"{' ' if self.text[-1:].strip() else ''}{words} "


def read_prompt(blocks: Sequence[Block], root: Path) -> Prompt:
    prompt = Prompt()
    for before, block in zip((None, *blocks), blocks, strict=False):
        if isinstance(block, schema.TextContentBlock):
            is_new_paragraph = isinstance(before, schema.TextContentBlock)
            prompt.text += f"\n{block.text}" if is_new_paragraph else block.text.removeprefix(" ")
        elif isinstance(block, schema.ResourceContentBlock):
            _add_resource(prompt, block.uri, None, root)
        elif isinstance(block, schema.EmbeddedResourceContentBlock):
            _add_resource(prompt, block.resource.uri, getattr(block.resource, "text", None), root)
        else:
            prompt.notices.append(f"The {block.type} was not attached. Save it in the project, and name the file.")
    if sum(map(len, prompt.attachments)) > MOST_ATTACHED_CHARACTERS:
        raise InputError(
            f"What is attached has over {MOST_ATTACHED_CHARACTERS:,} characters. Save it in the project, and attach the file."
        )
    prompt.text = encodable(prompt.text).strip()
    return prompt


def _add_resource(prompt: Prompt, uri: str, text: str | None, root: Path) -> None:
    path, lines = _file_of(uri)
    name = one_line(uri if path is None else str(path.relative_to(root) if path.is_relative_to(root) else path))
    is_inside = path is not None and path.is_relative_to(root)
    try:
        if path and is_inside:
            readable(root, str(path))
        elif path and is_secret(path):
            raise Refused(f"{name} may hold secrets, so it is hidden.")
    except StrutError as error:
        prompt.add(name)
        prompt.notices.append(f"A file was not attached: {error}")
        return
    place = f"{name}:{lines[0]}-{lines[1]}" if lines else name
    if path and '"' not in name and path.exists() and (text is None or (is_inside and _is_saved(text, path, lines))):
        prompt.add(f"@{place}" if _PLAIN_NAME.fullmatch(place) else f'@"{place}"')
        prompt.has_selection |= bool(lines)
    elif text is not None:
        prompt.add(place)
        # `forget` finds the run by a line that opens with the file's name and a colon.
        state = "\nThis is the editor's text, which is not saved." if is_inside else ""
        prompt.attachments.append(f"{place}:\n{fenced(_with_plain_line_ends(text))}{state}")
    else:
        prompt.add(name)
        prompt.notices.append(f"{name} was not attached, since it is no file on this machine.")


def _file_of(uri: str) -> tuple[Path | None, tuple[int, int] | None]:
    """Zed gives a selection as `#L10:20`. Some editors give a bare path, or do not escape one."""
    if "\0" in unquote(uri) or not uri.startswith(("file:", "/")):
        return None, None
    with suppress(ValueError, OSError):
        if (bare := Path(uri.removeprefix("file://"))).is_absolute() and bare.exists():
            return _real(bare), None
    with suppress(ValueError, OSError):
        parts = urlsplit(uri)
        if parts.netloc in {"", "localhost"} and parts.path.startswith("/"):
            match = _LINES.fullmatch(parts.fragment)
            return _real(Path(unquote(parts.path))), (int(match[1]), int(match[2] or match[1])) if match else None
    return None, None


def _real(path: Path) -> Path:
    """The editor may know the project by a link to it. The file's own name is kept, since it may mark a secret."""
    return path.parent.resolve() / path.name


def _is_saved(text: str, path: Path, lines: tuple[int, int] | None) -> bool:
    try:
        saved = _with_plain_line_ends(str(EditableText.of(path.read_bytes()))) if path.is_file() else text
    except (OSError, StrutError):
        return False
    text = _with_plain_line_ends(text).strip()
    return text in "\n".join(saved.split("\n")[max(lines[0] - 1, 0) : lines[1]]) if lines else text == saved.strip()


def _with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n")
