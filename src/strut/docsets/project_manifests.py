"""Tell which docsets a project uses, from manifests such as `pyproject.toml` and `package.json`."""

import re
from contextlib import suppress
from pathlib import Path

from strut.base.decoding import decode
from strut.base.errors import Unreadable

# With the docsets of the language that each implies.
MANIFESTS = {
    **dict.fromkeys(["pyproject.toml", "requirements*.txt", "requirements/*.txt", "setup.py", "setup.cfg"], "python"),
    **dict.fromkeys(["Pipfile", "environment.yml"], "python"),
    **dict.fromkeys(["pom.xml", "build.gradle", "build.gradle.kts"], "openjdk"),
    "package.json": "javascript node",
    "Gemfile": "ruby",
    "go.mod": "go",
    "Cargo.toml": "rust",
    "composer.json": "php",
    "pubspec.yaml": "dart",
    "CMakeLists.txt": "c cpp cmake",
    "Dockerfile": "docker",
}
LARGEST = 1_000_000

_PROSE = re.compile(r"""(?m)(?:^|\s)(?:#|//).*|^[ \t]*"?(?:description|summary|keywords)"?\s*[:=].*""")


class Manifests:
    def __init__(self, workspace: Path) -> None:
        self._text = ""
        for pattern, implied in MANIFESTS.items():
            for file in (*workspace.glob(pattern), *workspace.glob(f"*/{pattern}")):
                with suppress(OSError, Unreadable):
                    if file.is_file() and file.stat().st_size < LARGEST:
                        self._text += f"{implied}\n{_PROSE.sub('', decode(file.read_bytes()))}\n"

    def preference(self, slug: str) -> int:
        """2 if they name it at its version, 1 if they name it, and else 0."""
        name, _, version = slug.partition("~")
        pattern = re.escape(name).replace("_", "[-_.]")
        mentions = re.findall(rf"(?i)(?<![\w.-]){pattern}(?![\w-])[^\w\n]*([\d.]*)", self._text)
        if version and any(f"{mentioned}.".startswith(f"{version}.") for mentioned in mentions):
            return 2
        return 1 if mentions else 0
