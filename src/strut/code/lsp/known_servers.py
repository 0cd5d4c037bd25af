"""One row for each language: the servers to try, and what they need."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from strut.base.errors import InputError
from strut.base.settings import Settings


@dataclass(frozen=True)
class ServerSpec:
    commands: tuple[tuple[str, ...], ...]
    """The first that starts is used."""
    install: str
    needs: tuple[str, ...] = ()
    """Programs that the server runs."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """Its `initializationOptions`."""
    options_for: Callable[[Collection[str]], Mapping[str, Any]] = lambda files: {}
    """More of those, by the project's files."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    knows_only_open_files: bool = False
    """Unless the project has build files that many lack."""
    says_when_ready: bool = False
    is_silent_when_clean: bool = False
    """It publishes no diagnostics for a file that has none."""
    timeout: float = 30
    sandbox: bool = True


def _either(*commands: str) -> tuple[tuple[str, ...], ...]:
    return tuple(tuple(command.split()) for command in commands)


def _plain_c(files: Collection[str]) -> Mapping[str, Any]:
    """clangd takes a header for C++, and would then see no link between it and the C that includes it."""
    is_cpp = any(name.endswith((".cc", ".cpp", ".cxx", ".hpp", ".hh", ".cu")) for name in files)
    return {} if is_cpp else {"fallbackFlags": ["-xc"]}


_JAVA = {"java": {"import": {"generatesMetadataFilesAtProjectRoot": False}}}

ROWS = {
    "python": ServerSpec(
        _either(
            "basedpyright-langserver --stdio",
            "pyright-langserver --stdio",
            "ty server",
            "jedi-language-server",
            "pylsp",
        ),
        "pipx install ty",
        needs=("node",),
    ),
    "typescript": ServerSpec(
        _either("typescript-language-server --stdio", "tsc --lsp --stdio"),
        "npm install --global typescript",
        needs=("node",),
        knows_only_open_files=True,
    ),
    "go": ServerSpec(_either("gopls"), "go install golang.org/x/tools/gopls@latest", needs=("go",)),
    "rust": ServerSpec(
        _either("rust-analyzer"),
        "rustup component add rust-analyzer rust-src",
        needs=("cargo", "rustc", "rustfmt"),
        says_when_ready=True,
        timeout=90,
    ),
    "cpp": ServerSpec(
        _either("clangd", *(f"clangd-{version}" for version in range(24, 13, -1))),
        "apt install clangd",
        options_for=_plain_c,
        knows_only_open_files=True,
    ),
    "java": ServerSpec(
        _either("jdtls"),
        "conda install -c conda-forge jdtls",
        needs=("java",),
        options={"settings": _JAVA},
        settings=_JAVA,
        says_when_ready=True,
        timeout=90,
    ),
    "csharp": ServerSpec(
        _either("OmniSharp -lsp", "omnisharp -lsp", "csharp-ls"),
        "dotnet tool install --global csharp-ls",
        needs=("dotnet",),
        timeout=90,
    ),
    "kotlin": ServerSpec(
        _either("kotlin-language-server"),
        "conda install -c conda-forge kotlin-language-server openjdk=21",
        needs=("java",),
        timeout=90,
    ),
    "dart": ServerSpec(
        _either("dart language-server"), "install the Dart SDK, which has it", is_silent_when_clean=True
    ),
    "ruby": ServerSpec(_either("ruby-lsp", "solargraph stdio"), "gem install ruby-lsp", needs=("ruby",)),
    "php": ServerSpec(_either("intelephense --stdio"), "npm install --global intelephense", needs=("node",)),
    "swift": ServerSpec(
        _either("sourcekit-lsp"), "install the Swift toolchain, which has sourcekit-lsp", needs=("swift",), timeout=90
    ),
    "yaml": ServerSpec(
        _either("yaml-language-server --stdio"), "npm install --global yaml-language-server", needs=("node",)
    ),
    "dockerfile": ServerSpec(
        _either("docker-langserver --stdio"), "npm install --global dockerfile-language-server-nodejs", needs=("node",)
    ),
}


def server_specs(settings: Settings) -> dict[str, ServerSpec]:
    """With the user's changes. A language whose server is turned off has none."""
    if strays := settings.lsp.keys() - ROWS.keys():
        raise InputError(f"{settings.origins['lsp']} names {min(strays)}, but the languages are {', '.join(ROWS)}.")
    found = dict(ROWS)
    for name, own in settings.lsp.items():
        row = ROWS[name]
        found[name] = replace(
            row,
            commands=row.commands if own.command is None else tuple(filter(None, [own.command])),
            options={**row.options, **own.options},
            settings={**row.settings, **own.settings},
            says_when_ready=row.says_when_ready and own.command is None,
            timeout=own.timeout or row.timeout,
            sandbox=own.sandbox,
        )
    return {name: row for name, row in found.items() if row.commands and settings.language_servers}
