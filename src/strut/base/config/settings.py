"""Settings, strongest first: options, `STRUT_*` variables, the workspace's file, the user's file."""

import difflib
import math
import os
import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal, get_args

from strut.base.budget import Limits
from strut.base.config.harness_file import flattened
from strut.base.config.stricter_settings import DEFAULT_EMBEDDER, STRICTER
from strut.base.config.trust import Trust
from strut.base.errors import InputError
from strut.base.folders import STATE, user_config, user_models, write_atomically
from strut.base.nesting_limits import TooComplex, load_toml

DEFAULT_LIMITS = Limits(usd=5)

Reasoning = Literal["off", "low", "medium", "high"]
RawSetting = tuple[str, str, object]
"""A setting's origin, its name, and its value before parsing."""


@dataclass(frozen=True)
class Rule:
    """A policy rule. `tool` is a glob for the tool's name, and `match` one for its command or path."""

    action: str
    tool: str = "*"
    match: str = "*"


@dataclass(frozen=True)
class McpServer:
    """A program to start, or an address. `read_only` has globs of the tools that the user knows to change nothing."""

    command: tuple[str, ...] = ()
    url: str = ""
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    description: str = ""
    read_only: tuple[str, ...] = ()
    timeout: float = 60

    @property
    def is_remote(self) -> bool:
        loopback = r"https?://(?:localhost|127(?:\.\d+){3}|\[::1\])(?::\d+)?(?:/|$)"
        return bool(self.url) and not re.match(loopback, self.url)


@dataclass(frozen=True)
class LanguageServer:
    """The user's settings for one language server. An empty `command` turns it off."""

    command: tuple[str, ...] | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    sandbox: bool = True
    timeout: float | None = None


@dataclass(frozen=True)
class ModelOverrides:
    """What the user knows of one model, in place of what its name and server suggest."""

    size: str | None = None
    window: int | None = None
    tier: str | None = None


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("must be text")
    return value.strip()


def _one_of(*words: str) -> Callable[[object], str]:
    def parse(value: object) -> str:
        if (word := str(value).strip().lower()) not in words:
            raise ValueError(f"must be {', '.join(words[:-1])} or {words[-1]}")
        return word

    return parse


def _folder(value: object) -> Path:
    return Path(_text(value)).expanduser()


def _amount(value: object) -> float:
    with suppress(ValueError):
        if 0 <= (amount := float(str(value))) < math.inf:
            return amount
    raise ValueError("must be a number, 0 or more")


def _count(value: object) -> int:
    if not str(value).strip().isdecimal():
        raise ValueError("must be a whole number, 0 or more")
    return int(str(value))


def _positive(value: object) -> int:
    if not (count := _count(value)):
        raise ValueError("must be 1 or more")
    return count


def _rules(value: object) -> tuple[Rule, ...]:
    try:
        rules = tuple(Rule(**{key: _text(part) for key, part in dict(table).items()}) for table in value)  # type: ignore[attr-defined]
    except (TypeError, ValueError):
        rules = (Rule(""),)
    if any(rule.action not in {"allow", "ask", "deny"} for rule in rules):
        raise ValueError("must be tables with an action (allow, ask or deny), a tool and what to match")
    return rules


def _switch(value: object) -> bool:
    if (word := str(value).strip().lower()) not in {"true", "1", "yes", "on", "false", "0", "no", "off"}:
        raise ValueError("must be true or false")
    return word in {"true", "1", "yes", "on"}


def _texts(value: object) -> tuple[str, ...]:
    return tuple(filter(None, map(_text, value if isinstance(value, list | tuple) else _text(value).split(","))))


def _prices(value: object) -> dict[str, tuple[float, ...]]:
    if not isinstance(value, dict) or any(
        not isinstance(rates, list | tuple) or len(rates) not in {2, 3} for rates in value.values()
    ):
        raise ValueError(
            'must be a table of "SPEC" = [input, output] or [input, output, cached input], in dollars for a million tokens'
        )
    return {spec: tuple(map(_amount, rates)) for spec, rates in value.items()}


def _table(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError("must be a table")
    return value


def _tables(value: object) -> dict[str, dict[str, Any]]:
    return {name: _table(table) for name, table in _table(value).items()}


def _variables(value: object) -> dict[str, str]:
    return {name: _text(text) for name, text in _table(value).items()}


def _command(value: object) -> tuple[str, ...]:
    return tuple(map(_text, value) if isinstance(value, list | tuple) else shlex.split(_text(value)))


_MCP_PARSERS: dict[str, Callable[[object], Any]] = {
    "command": _command,
    "url": _text,
    "env": _variables,
    "headers": _variables,
    "description": _text,
    "read_only": _texts,
    "timeout": _amount,
}


_LSP_PARSERS: dict[str, Callable[[object], Any]] = {
    "command": _command,
    "options": _table,
    "settings": _table,
    "sandbox": _switch,
    "timeout": _amount,
}


_MODEL_PARSERS: dict[str, Callable[[object], Any]] = {
    "size": _one_of("small", "large"),
    "window": _positive,
    "tier": _one_of("local", "cloud"),
}


def _parse_table(name: str, table: object, parsers: Mapping[str, Callable[[object], Any]]) -> dict[str, Any]:
    if unknown_keys := _table(table).keys() - parsers.keys():
        raise ValueError(f"gives {name} the key {min(unknown_keys)}, but the keys are {', '.join(parsers)}")
    try:
        return {key: parsers[key](value) for key, value in _table(table).items()}
    except ValueError as error:
        raise ValueError(f"gives {name} a value that {error}") from None


def _servers(value: object) -> dict[str, McpServer]:
    servers = {}
    for name, table in _table(value).items():
        if not re.fullmatch("[A-Za-z0-9-]{1,24}", name):
            raise ValueError(f"names a server {name!r}, but a name is up to 24 letters, digits and hyphens")
        servers[name] = McpServer(**_parse_table(name, table, _MCP_PARSERS))
        if bool(servers[name].command) == bool(servers[name].url):
            raise ValueError(f"must give {name} either a command or a url")
    return servers


def _languages(value: object) -> dict[str, LanguageServer]:
    return {name: LanguageServer(**_parse_table(name, table, _LSP_PARSERS)) for name, table in _table(value).items()}


def _models(value: object) -> dict[str, ModelOverrides]:
    return {spec: ModelOverrides(**_parse_table(spec, table, _MODEL_PARSERS)) for spec, table in _table(value).items()}


@dataclass(frozen=True)
class Settings:
    model: str = field(default="embedded", metadata={"parse": _text})
    spare_models: tuple[str, ...] = field(default=(), metadata={"parse": _texts})
    cloud_model: str = field(default="", metadata={"parse": _text})
    models: Mapping[str, ModelOverrides] = field(default_factory=dict, metadata={"parse": _models})
    reasoning: Reasoning | None = field(default=None, metadata={"parse": _one_of(*get_args(Reasoning))})
    embedder: str = field(default=DEFAULT_EMBEDDER, metadata={"parse": _text})
    decision: bool = field(default=True, metadata={"parse": _switch})
    decision_model: str = field(default="embedding", metadata={"parse": _text})
    profile: str = field(default="development", metadata={"parse": _text})
    rules: tuple[Rule, ...] = field(default=(), metadata={"parse": _rules})
    mcp: Mapping[str, McpServer] = field(default_factory=dict, metadata={"parse": _servers})
    language_servers: bool = field(default=True, metadata={"parse": _switch})
    lsp: Mapping[str, LanguageServer] = field(default_factory=dict, metadata={"parse": _languages})
    plugins: Mapping[str, Mapping[str, Any]] = field(default_factory=dict, metadata={"parse": _tables})
    harness: Mapping[str, Any] = field(default_factory=dict, metadata={"parse": lambda value: flattened(_table(value))})
    cluster: str = field(default="", metadata={"parse": _text})
    cluster_insecure: bool = field(default=False, metadata={"parse": _switch})
    devdocs_url: str = field(default="", metadata={"parse": _text})
    sandbox: str = field(default="auto", metadata={"parse": _text})
    sandbox_image: str = field(default="", metadata={"parse": _text})
    sandbox_memory_mb: int = field(default=4096, metadata={"parse": _positive})
    sandbox_cpus: int = field(default=4, metadata={"parse": _positive})
    sandbox_pids: int = field(default=512, metadata={"parse": _positive})
    disposable: tuple[str, ...] = field(default=(), metadata={"parse": _texts})
    models_dir: Path = field(default_factory=user_models, metadata={"parse": _folder})
    resident: bool = field(default=False, metadata={"parse": _switch})
    keep_warm_seconds: float = field(default=300, metadata={"parse": _amount})
    model_threads: int | None = field(default=None, metadata={"parse": _count})
    window: int | None = field(default=None, metadata={"parse": _count})
    concurrency: int | None = field(default=None, metadata={"parse": _count})
    stall_seconds: float = field(default=600, metadata={"parse": _amount})
    prices: Mapping[str, tuple[float, ...]] = field(default_factory=dict, metadata={"parse": _prices})
    max_calls: int | None = field(default=None, metadata={"parse": _count})
    max_tokens: int | None = field(default=None, metadata={"parse": _count})
    max_usd: float | None = field(default=None, metadata={"parse": _amount})
    max_seconds: float | None = field(default=None, metadata={"parse": _amount})
    origins: Mapping[str, str] = field(default_factory=dict)
    """Where each setting that is not at its default was made."""

    def limits(self, over: Limits = DEFAULT_LIMITS) -> Limits:
        """`over`, with the limits that are set here in place of its own."""
        configured = Limits(self.max_calls, self.max_tokens, self.max_usd, self.max_seconds)
        overrides = {name: limit for name, limit in vars(configured).items() if limit is not None}
        return replace(over, **overrides)


_PARSERS = {setting.name: setting.metadata["parse"] for setting in fields(Settings) if setting.metadata}


def load_settings(workspace: Path, options: Mapping[str, object]) -> Settings:
    values: dict[str, Any] = {}
    origins = {}
    for origin, name, value in _weakest_first(workspace, options):
        parsed = _parsed(origin, name, value)
        # Rules and servers add up, so that a project's can't take the place of the user's.
        if name == "rules":
            parsed = (*values.get(name, ()), *parsed)
        elif name == "mcp":
            parsed |= values.get(name, {})
        elif name in {"lsp", "harness", "models"}:
            parsed = values.get(name, {}) | parsed
        elif name == "plugins":
            before = values.get(name, {})
            parsed = before | {plugin: before.get(plugin, {}) | table for plugin, table in parsed.items()}
        values[name], origins[name] = parsed, origin
    return Settings(**values, origins=origins)


def _parsed(origin: str, name: str, value: object) -> Any:
    if name not in _PARSERS:
        near = difflib.get_close_matches(name, _PARSERS, n=1)
        advice = f"Did you mean {near[0]}?" if near else f"The settings are {', '.join(_PARSERS)}."
        raise InputError(f"{origin} is not a setting. {advice}")
    try:
        return _PARSERS[name](value)
    except ValueError as error:
        # A server's table may hold a key.
        raise InputError(f"{origin} {error}{'' if name == 'mcp' else f', but is {value!r}'}.") from None


def machine_settings() -> Settings:
    """The settings without any workspace file, for a worker."""
    return load_settings(Path(os.devnull), {})


def portable_settings(workspace: Path, options: Mapping[str, object]) -> dict[str, Any]:
    """The workspace's settings and the options, as given, for another workspace to start from."""
    settings = _weakest_first(workspace, options)
    return {name: value for origin, name, value in settings if not origin.endswith(f" in {user_config()}")}


def save_setting(file: Path, name: str, value: str) -> None:
    """Change one setting in a file, and leave its comments and the rest as they are."""
    import tomlkit

    _read(file)
    document = tomlkit.parse(file.read_bytes().decode("utf-8-sig")) if file.exists() else tomlkit.document()
    document[name] = value
    file.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(file, tomlkit.dumps(document))


def _weakest_first(workspace: Path, options: Mapping[str, object]) -> Iterator[RawSetting]:
    yield from (users := _raw_settings(user_config()))
    file = workspace / STATE / "config.toml"
    if file.is_file():
        yield from _raw_settings(file) if Trust(workspace).accepts(file) else _stricter_only(_raw_settings(file), users)
    for name in _PARSERS:
        if variable := os.environ.get(f"STRUT_{name.upper()}"):
            yield f"STRUT_{name.upper()}", name, variable
    for name, option in options.items():
        if option is not None:
            yield name, name, str(option) if isinstance(option, Path) else option


def _stricter_only(untrusted: list[RawSetting], users: list[RawSetting]) -> Iterator[RawSetting]:
    """The untrusted settings that are stricter than the user's own."""
    user_values = {name: _parsed(origin, name, value) for origin, name, value in users}
    current = replace(Settings(max_usd=DEFAULT_LIMITS.usd), **user_values)
    for origin, name, value in untrusted:
        if name in STRICTER:
            stricter = STRICTER[name](getattr(current, name), _parsed(origin, name, value))
            yield from () if stricter is None else [(origin, name, stricter)]


def untrusted_plugins(workspace: Path) -> set[str]:
    """The plug-ins whose settings are ignored because the workspace's file is not trusted."""
    file = workspace / STATE / "config.toml"
    tables = _read(file).get("plugins") if file.is_file() and not Trust(workspace).accepts(file) else None
    return set(tables) if isinstance(tables, dict) else set()


def _raw_settings(file: Path) -> list[RawSetting]:
    return [(f"{name} in {file}", name, value) for name, value in _read(file).items()]


def _read(file: Path) -> dict[str, Any]:
    try:
        return load_toml(file.read_text("utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except TooComplex as cause:
        raise InputError(f"{file} {cause}.") from None
    except ValueError as error:
        raise InputError(f"{file} is not valid UTF-8 TOML: {error}.") from None
