import json
import re
from dataclasses import dataclass, field

from tests.support.http import LoopbackServer


@dataclass
class Fault:
    status: int
    message: str
    headers: dict = field(default_factory=dict)


def asked_for(request):
    """The members of the object that the request's schema demands. Plain words are `words`."""
    if "response_format" not in request:
        return ["words"]
    return list(request["response_format"]["json_schema"]["schema"]["properties"])


class ModelServer(LoopbackServer):
    """OpenAI's chat completions, with a scripted model behind it.

    The model says yes to texts that match `relevant`, writes `statements`, and approves any statement that it is asked
    to check. As a small model it answers with the last line that matches. `script(request)` may answer first, with
    text, members of the choice, or a `Fault`.
    """

    def __init__(self):
        self.requests = []
        self.headers = []
        self.relevant = "."
        self.statements = [{"text": "They weigh cost against speed.", "findings": [1, 2]}]
        self.script = lambda request: None
        self.usage = {"prompt_tokens": 20, "completion_tokens": 5}

    def handle(self, exchange):
        request = json.loads(exchange.rfile.read(int(exchange.headers["Content-Length"])))
        self.requests.append(request)
        self.headers.append(dict(exchange.headers))
        reply = self.script(request) if exchange.path == "/v1/chat/completions" else Fault(404, "no such route")
        if isinstance(reply, Fault):
            exchange.begin(reply.status, reply.headers)
            exchange.wfile.write(json.dumps({"error": {"message": reply.message, "type": "error"}}).encode())
            return
        reply = as_text(self._behave(request)) if reply is None else reply
        choice = {"finish_reason": "stop", "logprobs": None}
        choice |= {"message": {"role": "assistant", "content": reply}} if isinstance(reply, str) else reply
        exchange.begin(200, {"Content-Type": "application/json"})
        exchange.wfile.write(json.dumps({"choices": [choice]} | ({"usage": self.usage} if self.usage else {})).encode())

    def _behave(self, request):
        text, members = prompt(request), asked_for(request)
        if members == ["words"] and (groups := re.findall(r"^Group \d+:", text, re.MULTILINE)):
            pattern = " ".join(statement["text"] for statement in self.statements)
            return "\n".join([*(f"{group} Costs" for group in groups), f"Pattern: {pattern}"])
        if members == ["words"]:
            lines = [line for line in text.split("\n\nQuestion")[0].split("\n")[1:] if line and line[0] != "#"]
            return next(
                (line for line in reversed(lines) if re.search(self.relevant, line)), "The passages do not say."
            )
        if reply := self._understand(text, members[0]) or self._answer(text, members[0]):
            return reply
        if members == ["statements"]:
            return {"statements": self.statements}
        if members == ["verdicts"]:
            approval = {"problem": "", "supported": True, "lines": []}
            numbers = re.findall(r"^Statement (\d+):", text, re.MULTILINE)
            return {"verdicts": [{"statement": int(number), **approval} for number in numbers]}
        if members == ["answer"]:
            return {"answer": "yes" if re.search(self.relevant, text.rpartition("\n\n")[0]) else "no"}
        items = zip(members, text.split("\n\n"), strict=True)
        return {number: 9 if re.search(self.relevant, item) else 1 for number, item in items}

    def _understand(self, text, member):
        topics = re.search(r"notes on (.+?),", text)
        return {
            "searches": {"kind": "survey" if "trade-offs" in text else "fact", "searches": []},
            "wanted": {"wanted": "a trade-off", "topics": topics[1].split(" and ") if topics else []},
            "question": {"question": text.rpartition("Last: ")[2]},
        }.get(member)

    def _answer(self, text, member):
        written = [
            {"form": "paragraph", "text": each["text"], "passages": each["findings"]} for each in self.statements
        ]
        return {
            "moves": answering(*written),
            "repaired": {"repaired": [], "short_answer": ""},
        }.get(member)


def answering(*statements, short="", found="yes", missing=(), moves=()):
    """A large model's reply. A statement may be given as its form, its text and its passages."""
    return {
        "moves": [dict(zip(("action", "argument", "within"), (*move, ""), strict=False)) for move in moves],
        "statements": [
            each if isinstance(each, dict) else dict(zip(("form", "text", "passages"), each, strict=True))
            for each in statements
        ],
        "short_answer": short,
        "found": found,
        "missing": list(missing),
    }


def as_text(reply):
    return reply if isinstance(reply, str) else json.dumps(reply)


def prompt(request):
    """What was asked, after any examples and before any correction."""
    texts = [str(message["content"]) for message in request["messages"] if message["role"] == "user"]
    return next((text for text in reversed(texts) if text.startswith("Passages:")), request["messages"][1]["content"])


def replying(**by_member):
    """A script that answers by the first member of the schema: with a value, or a function of the prompt."""

    def script(request):
        first = asked_for(request)[0]
        reply = by_member.get("numbered" if first.isdigit() else first)
        return None if reply is None else as_text(reply(prompt(request)) if callable(reply) else reply)

    return script
