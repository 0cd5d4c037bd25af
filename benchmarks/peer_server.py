"""Serve the embedded model to a peer on loopback, as chat completions, so that both have the same engine."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from benchmarks.answers.plain import connected
from strut.base.errors import ContextOverflow
from strut.models.llm.messages import Message, Request

LONGEST_REPLY = 1000


@contextmanager
def served(tokens: int, work: Path) -> Iterator[tuple[str, list[int]]]:
    """The address, and the tokens of each call. Once they add up to `tokens`, or the window is full, it refuses."""
    spent: list[int] = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            messages = tuple(Message(role=own["role"], content=own["content"]) for own in body["messages"])
            try:
                if sum(spent) >= tokens:
                    raise ContextOverflow("The budget is spent.")
                reply = complete(Request(messages=messages, max_tokens=LONGEST_REPLY))
            except ContextOverflow:
                return self.send_error(404)  # The peer would try again after most other errors.
            spent.append(reply.usage.tokens)
            choice = {"index": 0, "message": {"role": "assistant", "content": reply.text}, "finish_reason": "stop"}
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"id": "0", "object": "chat.completion", "choices": [choice]}).encode())
            return None

        def log_message(self, *arguments: object) -> None:
            pass

    with connected("embedded", work) as complete, HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", spent
        finally:
            server.shutdown()
