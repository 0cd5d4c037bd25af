"""The services that a `SPEC` can name, and where each one's address and key come from."""

import os
from dataclasses import dataclass
from typing import Literal

Api = Literal["chat", "responses", "anthropic", "google"]


@dataclass(frozen=True)
class Service:
    name: str
    url: str
    keys: tuple[str, ...]
    """The variables that may hold its key."""
    url_variable: str
    api: Api = "chat"
    library_name: str | None = None
    """Its provider in pydantic-ai. Without one, it is spoken to as any server of chat completions."""
    price_list: str = ""
    """Its id in genai-prices."""
    serves_local_models: bool = False
    """Local servers speak its API too, so the model's name says where the model runs, and no key is needed."""
    refuses: tuple[str, ...] = ()
    """Options that it is known not to take."""

    @property
    def key(self) -> str:
        return next(filter(None, (os.environ.get(variable, "").strip() for variable in self.keys)), "")

    def at(self, address: str) -> "Service":
        """The service that is really there, since `openai:` may be pointed at one that has a row of its own."""
        others = SERVICES.values() if self.library_name == "openai" else ()
        return next(
            (other for other in others if other.api == "chat" and f"{address}/".startswith(f"{other.url}/")), self
        )

    @property
    def headers(self) -> dict[str, str]:
        header, prefix = _KEY_HEADERS.get(self.api, ("Authorization", "Bearer "))
        return {header: prefix + self.key} if self.key else {}


_KEY_HEADERS = {"anthropic": ("x-api-key", ""), "google": ("x-goog-api-key", "")}


def _row(kind: str, name: str, url: str, *keys: str, in_library: bool = True, **rest: object) -> tuple[str, Service]:
    defaults = {
        "keys": keys or (f"{kind.upper()}_API_KEY",),
        "url_variable": f"{kind.upper()}_BASE_URL",
        "library_name": kind if in_library else None,
        "price_list": kind,
    }
    return kind, Service(name, url, **(defaults | rest))  # type: ignore[arg-type]


# The library reaches Groq, Mistral, xAI and Hugging Face through an SDK for each. They also speak chat completions.
SERVICES = dict(
    [
        _row("openai", "OpenAI", "https://api.openai.com/v1", serves_local_models=True),
        _row("anthropic", "Anthropic", "https://api.anthropic.com", api="anthropic", serves_local_models=True),
        _row(
            *("google", "Google", "https://generativelanguage.googleapis.com", "GOOGLE_API_KEY", "GEMINI_API_KEY"),
            api="google",
            url_variable="GOOGLE_GEMINI_BASE_URL",
        ),
        _row("openrouter", "OpenRouter", "https://openrouter.ai/api/v1"),
        _row("deepseek", "DeepSeek", "https://api.deepseek.com"),
        _row("groq", "Groq", "https://api.groq.com/openai/v1", in_library=False, refuses=("logprobs",)),
        _row(
            "mistral", "Mistral", "https://api.mistral.ai/v1", in_library=False, refuses=("logprobs", "stream_options")
        ),
        _row("xai", "xAI", "https://api.x.ai/v1", in_library=False, price_list="x-ai"),
        _row("huggingface", "Hugging Face", "https://router.huggingface.co/v1", "HF_TOKEN", in_library=False),
        _row(
            *("alibaba", "Alibaba", "https://dashscope-intl.aliyuncs.com/compatible-mode/v1"),
            *("ALIBABA_API_KEY", "DASHSCOPE_API_KEY"),
        ),
        _row("cerebras", "Cerebras", "https://api.cerebras.ai/v1"),
        _row("crusoe", "Crusoe", "https://api.inference.crusoecloud.com/v1"),
        _row("fireworks", "Fireworks", "https://api.fireworks.ai/inference/v1"),
        _row("meta", "Meta", "https://api.meta.ai/v1", api="responses"),
        _row("moonshotai", "Moonshot", "https://api.moonshot.ai/v1"),
        _row("nebius", "Nebius", "https://api.studio.nebius.com/v1"),
        _row("ovhcloud", "OVHcloud", "https://oai.endpoints.kepler.ai.cloud.ovh.net/v1"),
        _row("sambanova", "SambaNova", "https://api.sambanova.ai/v1"),
        _row("together", "Together AI", "https://api.together.xyz/v1"),
        _row("vercel", "Vercel", "https://ai-gateway.vercel.sh/v1", "VERCEL_AI_GATEWAY_API_KEY"),
        _row("zai", "Z.ai", "https://api.z.ai/api/paas/v4"),
    ]
)
