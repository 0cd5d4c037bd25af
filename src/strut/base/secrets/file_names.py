"""Which files are hidden for their names. Source code never is: a secret in it is masked instead."""

import fnmatch
import os
import re
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from pathlib import Path

SECRET_FILES = """
    .env .env.* *.env .envrc .dev.vars .secrets .netrc _netrc .npmrc .pypirc .pgpass .my.cnf .htpasswd .git-credentials
    *.pem *.key *.p8 *.p12 *.pfx *.jks *.keystore *.ppk *.kdbx id_rsa* id_dsa* id_ecdsa* id_ed25519*
    *.tfstate *.tfstate.backup *.tfvars *.tfvars.json .terraformrc credentials.tfrc.json .vault-token .vault_pass*
    credentials .credentials.json credentials.json credentials.toml credentials.yaml credentials.yml credentials.csv
    secrets.json secrets.toml secrets.yaml secrets.yml secrets.txt .secrets.toml
    client_secret*.json client-secret*.json service-account*.json service_account*.json serviceaccountkey*.json
    application_default_credentials.json token.json token.pickle *_accesskeys.csv
    kubeconfig kubeconfig.yaml kubeconfig.yml *.kubeconfig .dockercfg .s3cfg .boto rclone.conf
""".split()
SECRET_FOLDERS = frozenset({".ssh", ".gnupg", ".env", ".envs", ".secrets"})
"""Hidden with all that they hold."""
TOKEN_STORES = {
    ".aws": "config sso cli",
    ".azure": "accesstokens.json azureprofile.json msal_* service_principal_entries*",
    ".docker": "config.json",
    ".kube": "config config.* config-* *.config cache",
    "containers": "auth.json",
    "gcloud": "credentials.db access_tokens.db legacy_credentials",
    "gh": "hosts.yml",
    "github-copilot": "hosts.json apps.json",
    "glab-cli": "config.yml",
    "huggingface": "token stored_tokens",
    ".composer": "auth.json",
}
"""Files and folders that are secret only in a folder of this name."""
MOUNTED_SECRETS = frozenset({"secrets", "credentials"})
"""In such a folder, with no source code in it, each data file is a secret, as for Docker Compose."""
SOURCE_SUFFIXES = frozenset(
    """.py .pyi .js .jsx .mjs .cjs .ts .tsx .rb .rake .go .rs .java .kt .scala .c .h .cc .cpp .hpp .cs .swift .dart .php
    .ex .exs .lua .pl .r .jl .hs .clj .vue .svelte .sol .zig .m""".split()
)

_NEVER_SECRET = (*SOURCE_SUFFIXES, ".pub", ".md", ".rst", ".example", ".sample", ".template", ".dist")
_DATA_SUFFIXES = {"", ".txt", ".json", ".yml", ".yaml"}
_NOT_DATA = ("readme", "license", "makefile", "dockerfile", "requirements", "package", "tsconfig", "kustomization", ".")


def is_secret(path: Path) -> bool:
    """Whether this file or folder is hidden, whatever the folders above it are."""
    name, folder = path.name.lower(), path.parent.name.lower()
    if name.endswith(_NEVER_SECRET):
        return False
    if folder in TOKEN_STORES and any(fnmatch.fnmatchcase(name, glob) for glob in TOKEN_STORES[folder].split()):
        return True
    if name in SECRET_FOLDERS:
        return True
    is_mounted = folder in MOUNTED_SECRETS and path.suffix.lower() in _DATA_SUFFIXES and not name.startswith(_NOT_DATA)
    if _secret_file().match(name) or (is_mounted and not _holds_source(path.parent)):
        return not os.path.isdir(path)  # noqa: PTH112 - Path.is_dir raises if the folder can't be searched
    return False


def is_secret_name(name: str) -> bool:
    """By the name alone, for a file that may no longer exist."""
    return not name.lower().endswith(_NEVER_SECRET) and _secret_file().match(name.lower()) is not None


def secrets_among(folder: str, names: Collection[str]) -> list[str]:
    """The hidden ones among a folder's entries. One search of all the names clears most folders."""
    own_name = folder.rstrip("/").rpartition("/")[2].lower()
    if own_name in TOKEN_STORES or own_name in MOUNTED_SECRETS:
        return [name for name in names if is_secret(Path(folder, name))]
    if not _hint().search(f"/{'/'.join(names)}/".lower()):
        return []
    return [name for name in names if _hint().search(f"/{name.lower()}/") and is_secret(Path(folder, name))]


def _holds_source(folder: Path) -> bool:
    with suppress(OSError):
        return any(path.suffix in SOURCE_SUFFIXES for path in folder.iterdir())
    return False


@cache
def _secret_file() -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, SECRET_FILES)))


@cache
def _hint() -> re.Pattern[str]:
    """Matches at least wherever a secret's name appears between slashes."""
    globs = [*SECRET_FILES, *SECRET_FOLDERS]
    starts = (f"{glob}/".partition("*")[0] for glob in globs if not glob.startswith("*"))
    suffixes = (glob.rpartition("*")[2].removeprefix(".") for glob in globs if glob.startswith("*."))
    endings = (f"{re.escape(glob[1:])}/" for glob in globs if glob.startswith("*") and not glob.startswith("*."))
    patterns = [f"/(?:{'|'.join(map(re.escape, starts))})", f"[.](?:{'|'.join(map(re.escape, suffixes))})/", *endings]
    return re.compile("|".join(patterns))
