"""Stand-ins for the vendors' services. Each enforces the rules that its vendor publishes, in its vendor's words."""

import base64
import hashlib
import json
import re

from tests.support.model_server import Fault
from tests.support.stand_ins import (
    KEY,
    ClaudeProgram,
    EmbeddedServer,
    OllamaServer,
    OpenAIServer,
    Seen,
    StandIn,
    as_json,
    loosely,
    pieces,
    require,
    walk,
)

COMBINATIONS = {"anyOf", "oneOf", "allOf"}
UNSIGNED = "skip_thought_signature_validator"
NO_SIGNATURE = "Function call is missing a thought_signature in functionCall parts."


def signed(*covered):
    return base64.b64encode(hashlib.sha256(json.dumps(covered, sort_keys=True).encode()).hexdigest().encode()).decode()


def named_event(kind, **members):
    return f"event: {kind}\ndata: {as_json({'type': kind, **members})}\n\n"


class AnthropicServer(StandIn):
    """It thinks before each call. A signature covers the system text, the tools, and every block before it."""

    spec = "anthropic:claude-sonnet-4-6"
    overflow = Fault(400, "prompt is too long: 210000 tokens > 200000 maximum")
    usage = {"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 1}

    def install(self, monkeypatch, folder):
        monkeypatch.setenv("ANTHROPIC_BASE_URL", self.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)

    def read(self, exchange, body):
        require(exchange.path == "/v1/messages" and body["max_tokens"] > 0, "no such route")
        require(exchange.headers["x-api-key"] == KEY and exchange.headers["anthropic-version"], "headers")
        roles = [message["role"] for message in body["messages"]]
        require(roles == ["user", "assistant"] * (len(roles) // 2) + ["user"], "roles take turns, and none is system")
        waiting = []
        for message in body["messages"]:
            blocks = message["content"]
            require([block.get("tool_use_id") for block in blocks[: len(waiting)]] == waiting, "results come first")
            waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
            require(all(re.fullmatch(r"[\w-]+", name) for name in waiting), "ids")
        for tool in body.get("tools", []):
            rule = "input_schema does not support oneOf, allOf, or anyOf at the top level"
            require(tool["input_schema"]["type"] == "object" and not tool["input_schema"].keys() & COMBINATIONS, rule)
        self._check_thinking(body)
        blocks = list(walk(body["messages"]))
        require(all(block["text"].strip() for block in blocks if block.get("type") == "text"), "text may not be blank")
        schema = body.get("output_config", {}).get("format", {}).get("schema")
        for part in walk(schema):
            require(not part.keys() & {"minimum", "maximum", "maxItems", "maxLength"}, "bounds are not supported")
            require(part.get("type") != "object" or part["additionalProperties"] is False, "an object must be closed")
        images = sum(block.get("type") == "image" for block in blocks)
        tools = [tool["name"] for tool in body.get("tools", [])]
        return Seen(body, as_json([body.get("system"), body["messages"]]), schema, tools, images)

    def _check_thinking(self, body):
        blocks = [block for message in body["messages"] for block in message["content"]]
        for at, block in enumerate(blocks):
            if block["type"] == "thinking":
                rule = "Invalid `signature` in `thinking` block. The block is bound to a different conversation."
                require(block["signature"] == self._signature(body, blocks[:at], block["thinking"]), rule)
        thinking = body.get("thinking", {})
        require(
            thinking.get("type", "disabled") == "disabled" or "temperature" not in body, "temperature may only be 1"
        )
        if thinking.get("type") == "enabled":
            require(body["max_tokens"] > thinking["budget_tokens"], "max_tokens must be greater than the budget")
            spoken = [each["role"] == "user" and each["content"][-1]["type"] == "text" for each in body["messages"]]
            asked = max(at for at, is_spoken in enumerate(spoken) if is_spoken)
            for message in body["messages"][asked + 1 : asked + 2]:
                require(message["content"][0]["type"] == "thinking", "Expected `thinking` or `redacted_thinking`")

    def _signature(self, body, earlier, thought):
        blocks = [
            {name: value for name, value in block.items() if name not in {"id", "tool_use_id"}} for block in earlier
        ]
        return signed(body.get("model"), body.get("system"), body.get("tools"), blocks, thought)

    def _blocks(self, say, body):
        """The text comes between two thoughts, so that any other order is refused."""
        blocks = [{"type": "text", "text": say.text}] * bool(say.text)
        if say.calls and body.get("thinking", {}).get("type") != "disabled":
            thought = {"type": "thinking", "thinking": say.thought}
            blocks = [thought, *blocks, thought | {"thinking": "And then."}] if blocks else [thought]
        earlier = [block for message in body.get("messages", []) for block in message["content"]]
        for at, block in enumerate(blocks):
            if block["type"] == "thinking":
                block["signature"] = self._signature(body, earlier + blocks[:at], block["thinking"])
        return blocks

    def write(self, say, seen):
        streamed = []
        for block in self._blocks(say, seen.body):
            kind = block["type"]
            deltas = [(f"{kind}_delta", kind, piece) for piece in pieces(block[kind])]
            deltas += [("signature_delta", "signature", block["signature"])] if kind == "thinking" else []
            streamed.append(({"type": kind, kind: ""}, deltas))
        for name, arguments in say.calls:
            parts = [("input_json_delta", "partial_json", piece) for piece in pieces(arguments)]
            streamed.append(({"type": "tool_use", "id": "same", "name": name, "input": {}}, parts))
        yield named_event("message_start", message={"usage": self.usage} if say.counted else {})
        yield named_event("ping")
        for index, (block, deltas) in enumerate(streamed):
            yield named_event("content_block_start", index=index, content_block=block)
            for kind, name, piece in deltas:
                yield named_event("content_block_delta", index=index, delta={"type": kind, name: piece})
            yield named_event("content_block_stop", index=index)
        ending = "max_tokens" if say.cut else "tool_use" if say.calls else "end_turn"
        usage = {"output_tokens": 10} if say.counted else None
        yield named_event("message_delta", delta={"stop_reason": ending}, usage=usage)
        yield named_event("message_stop")

    def error_event(self):
        return named_event("error", error={"type": "overloaded_error", "message": "Overloaded"})


class GoogleServer(StandIn):
    """Gemini's own API. The first call of each reply is signed."""

    spec = "google:gemini-3.8-flash"
    overflow = Fault(400, "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).")

    def install(self, monkeypatch, folder):
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", self.url)
        monkeypatch.setenv("GEMINI_API_KEY", KEY)

    def read(self, exchange, body):
        require(re.fullmatch(r"/v1beta/models/[\w.-]+:streamGenerateContent\?alt=sse", exchange.path), "no such route")
        require(exchange.headers["x-goog-api-key"] == KEY, "API key not valid")
        waiting = []
        for content in body["contents"]:
            answered = [part["functionResponse"]["name"] for part in content["parts"] if "functionResponse" in part]
            require(answered == waiting, "the number of function response parts must equal the number of calls")
            calls = [part for part in content["parts"] if "functionCall" in part]
            waiting = [part["functionCall"]["name"] for part in calls]
            for part in calls[:1]:
                accepted = {signed(part["functionCall"]["name"]), base64.b64encode(UNSIGNED.encode()).decode()}
                require(part.get("thoughtSignature") in accepted, NO_SIGNATURE)
        tools = [tool["name"] for group in body.get("tools", []) for tool in group["functionDeclarations"]]
        schema = body["generationConfig"].get("responseJsonSchema")
        images = sum(bool(part.keys() & {"inlineData", "inline_data"}) for part in walk(body["contents"]))
        return Seen(body, as_json([body.get("systemInstruction"), body["contents"]]), schema, tools, images)

    def write(self, say, seen):
        parts = [{"text": say.thought, "thought": True}] * bool(say.calls) + [
            {"text": each} for each in pieces(say.text)
        ]
        ending = "MAX_TOKENS" if say.cut else "STOP"
        for place, (name, arguments) in enumerate(say.calls):
            if not isinstance(loosely(arguments), dict):
                ending = "MALFORMED_FUNCTION_CALL"
                break
            call = {"functionCall": {"name": name, "args": json.loads(arguments)}}
            parts.append(call if place else call | {"thoughtSignature": signed(name)})
        for part in parts:
            yield f"data: {as_json({'candidates': [{'content': {'role': 'model', 'parts': [part]}}]})}\r\n\r\n"
        last = {"candidates": [{"content": {"role": "model", "parts": [{"text": ""}]}, "finishReason": ending}]}
        usage = {"usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 4, "thoughtsTokenCount": 6}}
        yield f"data: {as_json(last | (usage if say.counted else {}))}\r\n\r\n"

    def error_event(self):
        return 'data: {"error": {"code": 503, "message": "The model is overloaded.", "status": "UNAVAILABLE"}}\r\n\r\n'


class GptServer(OpenAIServer):
    """OpenAI's own service, with a current model: chat completions, and the Responses API if it `has_responses`."""

    spec = "openai:gpt-5.6-sol"
    has_responses = True

    def other_route(self, path, body):
        return Fault(404, "no such route") if path == "/v1/responses" and not self.has_responses else None

    def read(self, exchange, body):
        if exchange.path == "/v1/responses":
            return self._read_responses(body)
        reasons = body.get("reasoning_effort") != "none"
        rule = (
            "Function tools with reasoning_effort are not supported for this model in /v1/chat/completions. "
            "To use function tools, use /v1/responses or set reasoning_effort to 'none'."
        )
        require(not (reasons and body.get("tools")), rule)
        require(not (reasons and body.get("logprobs")), "You are not allowed to request logprobs from this model", 403)
        require("max_tokens" not in body, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
        require(not (reasons and "temperature" in body), "'temperature' does not support 0 with this model.")
        return super().read(exchange, body)

    def _read_responses(self, body):
        require(body["store"] is False, "it would be stored")
        reasons = body.get("reasoning", {}).get("effort") != "none"
        require(not (reasons and "temperature" in body), "'temperature' is not supported with this model.")
        waiting, previous = set(), {}
        for item in body["input"]:
            if item.get("type") == "reasoning":
                require(
                    item.get("encrypted_content") == signed(item["id"]), "Items are not persisted when store is false"
                )
            elif item.get("type") == "function_call":
                require(previous.get("type") or "id" not in item, "a call was provided without its 'reasoning' item")
                waiting.add(item["call_id"])
            elif item.get("type") == "function_call_output":
                require(item["call_id"] in waiting, "No tool call found for function call output")
                waiting.remove(item["call_id"])
            previous = item
        require(not waiting, "No tool output found for function call")
        tools = body.get("tools", [])
        require(not any(tool["parameters"].keys() & COMBINATIONS for tool in tools), "no 'anyOf' at the top level")
        images = sum(part.get("type") == "input_image" for part in walk(body["input"]))
        schema = body.get("text", {}).get("format", {}).get("schema")
        return Seen(
            body, as_json([body.get("instructions"), body["input"]]), schema, [each["name"] for each in tools], images
        )

    def write(self, say, seen):
        if "input" not in seen.body:
            yield from super().write(say, seen)
            return
        number = len(seen.body["input"])
        response = {"id": f"resp_{number}", "model": seen.body["model"], "status": "in_progress", "output": []}
        yield named_event("response.created", response=response)
        thought = {"type": "reasoning", "id": f"rs_{number}", "summary": []}
        if "reasoning.encrypted_content" in seen.body.get("include", []):
            thought["encrypted_content"] = signed(thought["id"])
        items = [(thought, "", "")]
        if say.text:
            items.append(({"type": "message", "id": f"msg_{number}", "content": []}, "output_text", say.text))
        for place, (name, arguments) in enumerate(say.calls):
            call = {"type": "function_call", "id": f"fc_{number}_{place}", "call_id": f"call_{number}_{place}"}
            items.append((call | {"name": name, "arguments": ""}, "function_call_arguments", arguments))
        for item, kind, text in items:
            yield named_event("response.output_item.added", item=item)
            for piece in pieces(text):
                yield named_event(f"response.{kind}.delta", item_id=item["id"], content_index=0, delta=piece)
            yield named_event("response.output_item.done", item=item | ({"arguments": text} if "name" in item else {}))
        response |= {"status": "incomplete" if say.cut else "completed"}
        response |= {"incomplete_details": {"reason": "max_output_tokens"}} if say.cut else {}
        response |= {"usage": {"input_tokens": 100, "output_tokens": 10}} if say.counted else {}
        yield named_event(f"response.{response['status']}", response=response)


class Row(OpenAIServer):
    """A service of chat completions, reached by its own `SPEC` and, like any other, by `openai:`."""

    def install(self, monkeypatch, folder):
        super().install(monkeypatch, folder)
        kind = self.spec.partition(":")[0].upper()
        monkeypatch.setenv(f"{kind}_BASE_URL", f"{self.url}/v1")
        monkeypatch.setenv(f"{kind}_API_KEY", KEY)

    def replies_in(self, body):
        return [message for message in body["messages"] if message["role"] == "assistant"]


class GeminiChatServer(Row):
    """Gemini's route for chat completions. Every call is number 0, and every event has the usage so far."""

    spec = "openai:gemini-3.8-flash"

    def read(self, exchange, body):
        for call in (message["tool_calls"][0] for message in self.replies_in(body) if message.get("tool_calls")):
            signature = call.get("extra_content", {}).get("google", {}).get("thought_signature")
            require(signature in {signed(call["function"]["name"]), UNSIGNED}, NO_SIGNATURE)
        return super().read(exchange, body)

    def deltas(self, say, seen):
        deltas = [{"content": piece} for piece in pieces(say.text)]
        for place, (name, arguments) in enumerate(say.calls):
            call = {"index": 0, "id": f"{len(self.seen)}-{place}", "function": {"name": name, "arguments": arguments}}
            call |= {} if place else {"extra_content": {"google": {"thought_signature": signed(name)}}}
            deltas.append({"tool_calls": [call]})
        return deltas

    def write(self, say, seen):
        return (event.replace('"usage": null', f'"usage": {as_json(self.usage)}') for event in super().write(say, seen))

    def refuse(self, exchange, fault):
        self.send(exchange, [as_json([{"error": {"code": fault.status, "message": fault.message}}])], fault.status)


class DeepSeekServer(Row):
    spec = "deepseek:deepseek-flash"

    def read(self, exchange, body):
        rule = "The `reasoning_content` in the thinking mode must be passed back to the API."
        require(all("reasoning_content" in each for each in self.replies_in(body) if each.get("tool_calls")), rule)
        return super().read(exchange, body)

    def deltas(self, say, seen):
        return [*({"reasoning_content": piece} for piece in pieces(say.thought)), *super().deltas(say, seen)]


class MistralServer(Row):
    """Its reasoning models give `content` as a list, and it refuses any field that it does not know."""

    spec = "mistral:magistral-medium-latest"

    def read(self, exchange, body):
        for message in self.replies_in(body):
            extra = message.keys() - {"role", "content", "tool_calls"}
            require(not extra, f"Extra inputs are not permitted: messages {sorted(extra)}", 422)
            ids = [call["id"] for call in message.get("tool_calls", [])]
            require(all(re.fullmatch("[a-zA-Z0-9]{9}", each) for each in ids), "Tool call id must have a length of 9")
        return super().read(exchange, body)

    def deltas(self, say, seen):
        thought = {"type": "thinking", "thinking": [{"type": "text", "text": say.thought}]}
        deltas = [{"content": [thought]}, *({"content": [{"type": "text", "text": each}]} for each in pieces(say.text))]
        for place, (name, arguments) in enumerate(say.calls):
            function = {"name": name, "arguments": arguments}
            deltas.append({"tool_calls": [{"index": place, "id": f"{len(self.seen):08}{place}", "function": function}]})
        return deltas


class GroqServer(Row):
    spec = "groq:openai/gpt-oss-120b"

    def read(self, exchange, body):
        rule = "'messages.2' : property 'reasoning_content' is unsupported"
        require(not any("reasoning_content" in message for message in body["messages"]), rule)
        require("logprobs" not in body, "`logprobs` is not supported with this model")
        return super().read(exchange, body)

    def deltas(self, say, seen):
        return [{"reasoning": say.thought}, *super().deltas(say, seen)]


class OpenRouterServer(Row):
    """With Claude behind it, whose signature comes and goes in `reasoning_details`."""

    spec = "openrouter:anthropic/claude-sonnet-5.5"
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "cost": 0.25}

    def read(self, exchange, body):
        for at, message in enumerate(body["messages"]):
            for detail in message.get("reasoning_details", []):
                rule = "Invalid `signature` in `thinking` block. The block is bound to a different conversation."
                require(detail["signature"] == self._signature(body, at, detail["text"]), rule)
        return super().read(exchange, body | {"messages": list(map(self._plain, body["messages"]))})

    def _plain(self, message):
        """A text may be a list of blocks, to carry `cache_control`."""
        content = message["content"]
        return message | {"content": content if isinstance(content, str) else "".join(each["text"] for each in content)}

    def _signature(self, body, count, thought):
        tools = [tool["function"] for tool in body.get("tools", [])]
        return signed(tools, list(map(self._plain, body["messages"][:count])), thought)

    def deltas(self, say, seen):
        signature = self._signature(seen.body, None, say.thought)
        detail = {"type": "reasoning.text", "format": "anthropic-claude-v1", "index": 0}
        details = [detail | {"text": say.thought}, detail | {"signature": signature}]
        return [*({"reasoning_details": [each]} for each in details), *super().deltas(say, seen)]


class GptOssOnOllama(OllamaServer):
    """It ignores `think: false`, and on the MLX runner `format` too. Strut may send neither in vain."""

    def __init__(self):
        super().__init__()
        self.shown["capabilities"].append("thinking")
        self.shown["details"] = {"family": "gptoss", "parameter_size": "20.9B", "format": "safetensors"}

    def read(self, exchange, body):
        require(body.get("think") in {"low", "medium", "high"}, "it would think at its default level")
        seen = super().read(exchange, body)
        require(all(name in seen.text for name in (seen.schema or {}).get("properties", ())), "the schema is ignored")
        return seen

    def write(self, say, seen):
        yield as_json({"message": {"thinking": say.thought}, "done": False}) + "\n"
        yield from super().write(say, seen)


STAND_INS = {
    "openai": OpenAIServer,
    "ollama": OllamaServer,
    "anthropic": AnthropicServer,
    "google": GoogleServer,
    "claude-cli": ClaudeProgram,
    "embedded": EmbeddedServer,
}
"""These get the whole conformance suite."""
VENDORS = {
    "gpt": GptServer,
    "gemini-chat": GeminiChatServer,
    "deepseek": DeepSeekServer,
    "mistral": MistralServer,
    "groq": GroqServer,
    "openrouter": OpenRouterServer,
    "gpt-oss": GptOssOnOllama,
}
