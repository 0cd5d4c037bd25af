import hashlib
import re

from tests.support.http import LoopbackServer


class Hub(LoopbackServer):
    """Serves `files` as the model hub does: a redirect that carries the hash, then ranges of the content."""

    def __init__(self, files):
        self.files = files
        self.ranges = []
        self.bytes_per_request = None
        self.honours_ranges = True
        self.refusals = []
        """A status and headers for each of the next requests, or None to serve it."""
        self.store = ""
        """Where the content is, if on another server."""
        self.tokens = []
        self.damage = lambda content: content

    def handle(self, exchange):
        name = re.sub(r"/resolve/\w+", "", exchange.path.removeprefix("/store"))[1:]
        self.tokens.append(exchange.headers.get("Authorization"))
        if refusal := self.refusals and self.refusals.pop(0):
            exchange.begin(*refusal)
        elif (content := self.files.get(name)) is None:
            exchange.begin(404, {})
        elif not exchange.path.startswith("/store"):
            digest = hashlib.sha256(content).hexdigest()
            exchange.begin(302, {"Location": f"{self.store}/store{exchange.path}", "X-Linked-Etag": f'"{digest}"'})
        else:
            asked = re.match(r"bytes=(\d+)-", exchange.headers.get("Range", ""))
            first = int(asked[1]) if asked and self.honours_ranges else 0
            exchange.begin(206 if first else 200, {"Content-Length": len(content) - first, "Etag": '"of-the-store"'})
            if exchange.command == "GET":
                self.ranges.append(first)
                exchange.wfile.write(self.damage(content)[first:][: self.bytes_per_request])
