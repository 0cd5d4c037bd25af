"""A picture in the workspace, for a model that sees."""

import base64
import re
from typing import Any

from strut.base.errors import InputError
from strut.models.llm.messages import Image

LARGEST = 3_750_000
"""In base64 that is 5 MB, the most that Anthropic takes."""

_NAME = re.compile(r"\.(?:png|jpe?g|gif|webp)$", re.IGNORECASE)
_STARTS: dict[Any, bytes] = {
    "image/png": rb"\x89PNG\r\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
}


def is_picture(name: str) -> bool:
    return bool(_NAME.search(name))


def picture_of(data: bytes, name: str) -> Image:
    """Its type is what its bytes say, whatever its name."""
    if len(data) > LARGEST:
        raise InputError(f"{name} is larger than the limit for a picture, {LARGEST / 1e6:g} MB.")
    for media_type, start in _STARTS.items():
        if re.match(start, data, re.DOTALL):
            return Image(media_type=media_type, base64=base64.b64encode(data).decode())
    raise InputError(f"{name} is no PNG, JPEG, GIF or WebP picture.")
