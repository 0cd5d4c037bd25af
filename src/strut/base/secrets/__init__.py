"""Keeps secrets from models, the journal and the index.

`names` says which files are hidden. `masking` replaces secrets in any text, as found by `tokens` and `private_keys`
(by shape), `passwords` (by the setting's name) and `hidden` (by value).
"""

import re

from strut.base.secrets.environment import KEY_VARIABLES, SHORTEST_KEY, own_keys
from strut.base.secrets.file_names import is_secret, secrets_among

__all__ = ["KEY_VARIABLES", "SHORTEST_KEY", "is_secret", "redact", "secrets_among"]

_URL_LOGIN = re.compile(r"(?<=://)[^/\s]+@")


def redact(message: str) -> str:
    """For an error, in which a server may echo a key or a URL may hold a login."""
    # Every command imports this module, and most never need the rules.
    from strut.base.secrets.masking import Masker

    return Masker(own_keys(), tagged=False).text(_URL_LOGIN.sub("", message))
