"""Made-up secrets, put together at run time so that no token-shaped literal is in the repository."""

import base64
import random
import re
import sqlite3
import string
import textwrap
import zlib
from contextlib import closing

from strut.base.secrets.masking import MASK

LETTERS = string.ascii_letters + string.digits
PASSWORD = "Tr0ub4dor" + "x93Kq"


def noise(length, seed=0, alphabet=LETTERS):
    return "".join(random.Random(seed).choices(alphabet, k=length))


def tokens(seed=0):
    def some(length, alphabet=LETTERS):
        return noise(length, seed, alphabet)

    def encoded(text):
        return base64.urlsafe_b64encode(text.encode()).decode().rstrip("=")

    return {
        "github": "ghp" + "_" + some(36),
        "github fine-grained": "github" + "_pat_" + some(22) + "_" + some(59),
        "gitlab": "glpat" + "-" + some(20),
        "aws": "AK" + "IA" + some(16, string.ascii_uppercase + "234567"),
        "slack": "xox" + "b-1234567890-1234567890123-" + some(24),
        "slack hook": "https://hooks.slack" + ".com/services/T" + some(8) + "/B" + some(8) + "/" + some(24),
        "stripe": "sk" + "_live_" + some(99),
        "anthropic": "sk" + "-ant-api03-" + some(40) + "-" + some(50),
        "openai": "sk" + "-" + some(20) + "T3Blbk" + "FJ" + some(20),
        "google": "AI" + "za" + some(35),
        "hugging face": "hf" + "_" + some(34),
        "npm": "npm" + "_" + some(36),
        "sendgrid": "SG" + "." + some(22) + "." + some(43),
        "telegram": "123456789" + ":" + some(35),
        "jwt": ".".join([encoded('{"alg":"HS256","typ":"JWT"}'), encoded(f'{{"sub":"{some(9)}"}}'), some(43)]),
    }


def private_key(kind="RSA ", seed=0, width=64):
    """The whole key, and the lines of its body."""
    body = textwrap.wrap(base64.b64encode(random.Random(seed).randbytes(400)).decode(), width)
    first, last = (f"-----{edge} {kind}PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
    return "\n".join([first, *body, last, ""]), body


def starred(text):
    return MASK.sub("***", text)


def mask_in(text):
    return re.search(MASK, text)[0]


def stored(workspace):
    """The bytes of every file in `.strut` but the copies for undo, with the journal's compressed parts opened."""
    files = [
        file for file in (workspace / ".strut").rglob("*") if file.is_file() and not file.name.startswith("undo.db")
    ]
    parts = []
    if (journal := workspace / ".strut" / "journal.db").exists():
        with closing(sqlite3.connect(journal)) as connection:
            parts = [zlib.decompress(data) for (data,) in connection.execute("SELECT data FROM blobs")]
    return b"\n".join([*parts, *(file.read_bytes() for file in files)]).decode("latin-1")
