"""Load an image file for a model with vision."""

import base64
import re
from typing import Any

from strut.base.errors import InputError
from strut.models.llm.messages import Image

MAX_BYTES = 3_750_000
"""In base64 that is 5 MB, the most that Anthropic takes."""

_NAME = re.compile(r"\.(?:png|jpe?g|gif|webp)$", re.IGNORECASE)
_SIGNATURES: dict[Any, bytes] = {
    "image/png": rb"\x89PNG\r\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
}


def is_image(name: str) -> bool:
    return bool(_NAME.search(name))


def load_image(data: bytes, name: str) -> Image:
    """The type is taken from the file's first bytes, not from its name."""
    if len(data) > MAX_BYTES:
        raise InputError(f"{name} is larger than the limit for an image, {MAX_BYTES / 1e6:g} MB.")
    for media_type, signature in _SIGNATURES.items():
        if re.match(signature, data, re.DOTALL):
            return Image(media_type=media_type, base64=base64.b64encode(data).decode())
    raise InputError(f"{name} is not a PNG, JPEG, GIF or WebP image.")
