"""What the model process and its clients agree on. `server` describes the messages."""

import json
from typing import Any

TICK_SECONDS = 1.0
LONGEST_LINE = 2**28
OWN_ERROR = "strut: "
"""Starts a line of the log that is already a message for the user."""
UPGRADED = "Strut was upgraded while this command ran. Run it again."


def encode(message: dict[str, Any]) -> bytes:
    return json.dumps(message).encode() + b"\n"
