"""The language servers that Strut tries for each language, and what they need."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from strut.base.config.settings import Settings
from strut.base.errors import InputError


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
    """More options, chosen from the project's file names."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    knows_only_open_files: bool = False
    """True of a server that needs build files, which many projects lack, to find the other files."""
    says_when_ready: bool = False
    is_silent_when_clean: bool = False
    """It publishes no diagnostics for a file that has none."""
    timeout: float = 30
    sandbox: bool = True


def _commands(*commands: str) -> tuple[tuple[str, ...], ...]:
    return tuple(tuple(command.split()) for command in commands)


def _plain_c(files: Collection[str]) -> Mapping[str, Any]:
    """clangd treats a header as C++, and would then not connect it with the C files that include it."""
    is_cpp = any(name.endswith((".cc", ".cpp", ".cxx", ".hpp", ".hh", ".cu")) for name in files)
    return {} if is_cpp else {"fallbackFlags": ["-xc"]}


_JAVA = {"java": {"import": {"generatesMetadataFilesAtProjectRoot": False}}}

SERVERS = {
    "python": ServerSpec(
        _commands(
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
        _commands("typescript-language-server --stdio", "tsc --lsp --stdio"),
        "npm install --global typescript",
        needs=("node",),
        knows_only_open_files=True,
    ),
    "go": ServerSpec(_commands("gopls"), "go install golang.org/x/tools/gopls@latest", needs=("go",)),
    "rust": ServerSpec(
        _commands("rust-analyzer"),
        "rustup component add rust-analyzer rust-src",
        needs=("cargo", "rustc", "rustfmt"),
        says_when_ready=True,
        timeout=90,
    ),
    "cpp": ServerSpec(
        _commands("clangd", *(f"clangd-{version}" for version in range(24, 13, -1))),
        "apt install clangd",
        options_for=_plain_c,
        knows_only_open_files=True,
    ),
    "java": ServerSpec(
        _commands("jdtls"),
        "conda install -c conda-forge jdtls",
        needs=("java",),
        options={"settings": _JAVA},
        settings=_JAVA,
        says_when_ready=True,
        timeout=90,
    ),
    "csharp": ServerSpec(
        _commands("OmniSharp -lsp", "omnisharp -lsp", "csharp-ls"),
        "dotnet tool install --global csharp-ls",
        needs=("dotnet",),
        timeout=90,
    ),
    "kotlin": ServerSpec(
        _commands("kotlin-language-server"),
        "conda install -c conda-forge kotlin-language-server openjdk=21",
        needs=("java",),
        timeout=90,
    ),
    "dart": ServerSpec(
        _commands("dart language-server"), "install the Dart SDK, which has it", is_silent_when_clean=True
    ),
    "ruby": ServerSpec(_commands("ruby-lsp", "solargraph stdio"), "gem install ruby-lsp", needs=("ruby",)),
    "php": ServerSpec(_commands("intelephense --stdio"), "npm install --global intelephense", needs=("node",)),
    "swift": ServerSpec(
        _commands("sourcekit-lsp"), "install the Swift toolchain, which has sourcekit-lsp", needs=("swift",), timeout=90
    ),
    "yaml": ServerSpec(
        _commands("yaml-language-server --stdio"), "npm install --global yaml-language-server", needs=("node",)
    ),
    "dockerfile": ServerSpec(
        _commands("docker-langserver --stdio"),
        "npm install --global dockerfile-language-server-nodejs",
        needs=("node",),
    ),
}


def server_specs(settings: Settings) -> dict[str, ServerSpec]:
    """The servers with the user's settings applied, without those that are turned off."""
    if unknown := settings.lsp.keys() - SERVERS.keys():
        raise InputError(f"{settings.origins['lsp']} names {min(unknown)}, but the languages are {', '.join(SERVERS)}.")
    specs = dict(SERVERS)
    for name, custom in settings.lsp.items():
        spec = SERVERS[name]
        specs[name] = replace(
            spec,
            commands=spec.commands if custom.command is None else tuple(filter(None, [custom.command])),
            options={**spec.options, **custom.options},
            settings={**spec.settings, **custom.settings},
            says_when_ready=spec.says_when_ready and custom.command is None,
            timeout=custom.timeout or spec.timeout,
            sandbox=custom.sandbox,
        )
    return {name: spec for name, spec in specs.items() if spec.commands and settings.language_servers}
