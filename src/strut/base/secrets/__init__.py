"""Keep secrets out of prompts, the journal and the index.

`file_names` says which files are hidden. `masking` replaces the secrets in a text, which are found by shape (`tokens`,
`private_keys`), by the setting's name (`passwords`, `password_columns`), by position (`logins`) and by value (`hidden_files`).
"""

import re

from strut.base.secrets.environment import KEY_VARIABLES, SHORTEST_KEY, own_keys
from strut.base.secrets.file_names import is_secret, secrets_among

__all__ = ["KEY_VARIABLES", "SHORTEST_KEY", "is_secret", "redact", "secrets_among"]

_URL_LOGIN = re.compile(r"(?<=://)[^/\s]+@")


def redact(message: str) -> str:
    """Mask the secrets in an error message, where a server may echo a key or a URL may hold a login."""
    # Every command imports this module, and most never need the rules.
    from strut.base.secrets.masking import Masker

    return Masker(own_keys(), tagged=False).text(_URL_LOGIN.sub("", message))
