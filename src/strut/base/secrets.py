"""The one list of paths that hold secrets, and the scrubbing of keys out of messages."""

import fnmatch
import os
import re
from collections.abc import Collection
from pathlib import PurePath

SECRET_NAMES = (
    *(".env", ".env.*", "*.env", ".envrc", ".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd"),
    *("*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.keystore", "*.ppk", "*.kdbx", "*.tfstate", "*.tfvars"),
    *("id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", ".git-credentials", "credentials", "credentials.json"),
    *("secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml", "secrets.txt", "service-account*.json"),
    *(".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker"),
)
KEY_VARIABLES = (
    *("OPENAI_API_KEY", "OLLAMA_API_KEY", "HF_TOKEN"),
    *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"),
)
SHORTEST_KEY = 8

_SECRET_NAME = re.compile("|".join(map(fnmatch.translate, SECRET_NAMES)), re.IGNORECASE)
_HINT = re.compile(
    "/(?:{})|[.](?:{})/".format(
        "|".join(re.escape(f"{name}/".partition("*")[0]) for name in SECRET_NAMES if not name.startswith("*")),
        "|".join(name.removeprefix("*.") for name in SECRET_NAMES if name.startswith("*")),
    )
)
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:\s|\\n)+(?:[\w-]+: .*\s+)*[A-Za-z0-9+/]{40}")
_PLUGIN_KEY = re.compile(r"STRUT_\w+_(?:KEY|SECRET|PASSWORD|TOKEN)")
_URL_LOGIN = re.compile(r"(?<=://)[^/\s]+@")


def is_secret(path: PurePath) -> bool:
    return _SECRET_NAME.match(path.name) is not None


def secrets_among(names: Collection[str]) -> list[str]:
    """One quick look clears most folders."""
    return list(filter(_SECRET_NAME.match, names)) if _HINT.search(f"/{'/'.join(names)}/".lower()) else []


def holds_private_key(text: str) -> bool:
    return _PRIVATE_KEY.search(text) is not None


def redact(message: str) -> str:
    """Remove this process's keys, which servers like to echo in errors, and logins inside URLs."""
    return _URL_LOGIN.sub("", without_keys(message))


def without_keys(message: str) -> str:
    for variable in (*KEY_VARIABLES, *filter(_PLUGIN_KEY.fullmatch, os.environ)):
        if len(key := os.environ.get(variable, "").strip()) >= SHORTEST_KEY:
            message = message.replace(key, f"[{variable}]")
    return message
