"""Where a model runs and what it costs, told from its server's address and its name.

A proxy on loopback can pass requests on to a vendor, so a local address alone does not make a model local.
"""

import re
from dataclasses import dataclass

from strut.models.llm import prices
from strut.models.llm.sizes import is_small

OLLAMA_CLOUD = "ollama.com"


@dataclass(frozen=True)
class Service:
    name: str
    price_list: str
    """Its id in genai-prices."""
    pattern: str


@dataclass(frozen=True)
class Hosting:
    destination: str | None
    """`None` if the model runs on this machine."""
    small: bool
    price: prices.Price = prices.FREE
    window: int | None = None


# The prefixes by which a proxy picks a service, whatever the model. `openai/`, `google/` and `deepseek/` are not among
# them, because local servers name open weights by their publisher.
ROUTES = (
    Service("OpenRouter", "openrouter", "openrouter"),
    Service("Amazon Bedrock", "aws", "bedrock(?:_converse)?|sagemaker"),
    Service("Microsoft Azure", "azure", "azure(?:_ai)?"),
    Service("Google", "google", "vertex(?:_ai)?|gemini"),
    Service("GitHub", "github-copilot", "github(?:[_-]copilot)?|copilot"),
    Service("Anthropic", "anthropic", "anthropic"),
    Service("xAI", "x-ai", "x-?ai"),
    Service("Mistral", "mistral", "mistral"),
    Service("Moonshot", "moonshotai", "moonshot"),
    Service("Alibaba", "dashscope", "dashscope"),
    Service("Groq", "groq", "groq"),
    Service("Cerebras", "cerebras", "cerebras"),
    Service("Together AI", "together", "together(?:_ai)?"),
    Service("Fireworks", "fireworks", "(?:accounts/)?fireworks(?:_ai)?"),
    Service("DeepInfra", "deepinfra", "deepinfra"),
    Service("SambaNova", "sambanova", "sambanova"),
    Service("Novita", "novita", "novita"),
    Service("Perplexity", "perplexity", "perplexity"),
    Service("Cohere", "cohere", "cohere(?:_chat)?"),
    Service("Cloudflare", "cloudflare", "cloudflare|@cf"),
)
# Families whose weights are not published, and names that only a vendor's own service uses.
FAMILIES = (
    Service("Anthropic", "anthropic", "claude|sonnet|opus|haiku|anthropic"),
    Service(
        "OpenAI",
        "openai",
        r"gpt-?(?:[3-9]|\d\d)o?|gpt-(?:chat|audio|realtime)|chatgpt|codex|o[134](?!\d)|davinci|computer-use"
        "|text-embedding-(?:3|ada)",
    ),
    Service("Google", "google", "gemini"),
    Service("xAI", "x-ai", "grok"),
    Service("Amazon", "aws", r"nova-(?:\d-)?(?:micro|lite|pro|premier)"),
    Service("Meta", "meta", "muse-(?:spark|wonder|ember)"),
    Service("Perplexity", "perplexity", "sonar"),
    Service("DeepSeek", "deepseek", "deepseek-(?:chat|reasoner|flash)"),
    Service("Mistral", "mistral", r"mistral-(?:medium|saba)|(?:[a-z]+stral|pixtral)(?:-\w+)?-latest"),
    Service("Moonshot", "moonshotai", "moonshot-v1|kimi-latest"),
    Service("Alibaba", "dashscope", r"qwen[\d.]*(?:-coder|-vl)?-(?:max|plus|turbo|flash)"),
)

_OLLAMA_CLOUD_NAME = re.compile(r"[:-]cloud(?::latest)?$")
# A file, a quantization, a count of parameters or a distillation. Gemini's Flash-8B is hosted despite its name.
_WEIGHTS = re.compile(
    r"gguf|safetensors|distill|(?<![a-z\d])(?:i?q\d_\w+|mlx|awq|gptq|\dbit|(?<!flash-)(?:\d+x)?[\d.]*\db)(?![a-z\d])"
)
_OPEN_FAMILY = re.compile(r"llama|qwen|gemma|gpt-oss|mi[sx]tral|deepseek|glm|(?<![a-z])phi(?![a-z])")
_CONTEXT_SUFFIX = re.compile(r"\[\d+m\]$|-\d+m$")


def hosted_by(name: str) -> str | None:
    """The service that a model of this name runs at, even when its server is on this machine."""
    name = name.lower()
    if _OLLAMA_CLOUD_NAME.search(name):
        return OLLAMA_CLOUD
    match = _route(name) or _family(name)
    return match[0].name if match else None


def hosting_of(name: str, address: str, remote: str | None, protocol_vendor: str) -> Hosting:
    """`remote` is the server's host, unless that is this machine."""
    if not (destination := remote or hosted_by(name)):
        return Hosting(None, small=is_small(name) is not False)
    name = _CONTEXT_SUFFIX.sub("", name.lower())
    listing = None if destination == OLLAMA_CLOUD else _listing(name, address, protocol_vendor)
    if listing is None:
        return Hosting(destination, bool(is_small(name)), prices.UNKNOWN)
    return Hosting(destination, bool(is_small(name)), listing.price, listing.window)


def _listing(name: str, address: str, protocol_vendor: str) -> prices.PriceListing | None:
    listing = prices.look_up(name, protocol_vendor, address)
    for service, model in filter(None, [_route(name), _family(name)]):
        # One vendor writes 4.5 where another writes 4-5.
        for spelling in (model, model.replace(".", "-")):
            listing = listing or prices.look_up(spelling, service.price_list)
    return listing


def _route(name: str) -> tuple[Service, str] | None:
    """The service that a prefix names, and the rest of the name."""
    for service in ROUTES:
        if prefix := re.match(rf"(?:{service.pattern})[/,]", name):
            return service, name[prefix.end() :]
    return None


def _family(name: str) -> tuple[Service, str] | None:
    """The vendor of a hosted family, and the name from that family on. Open weights tuned on its output are not it."""
    model = name.rpartition("/")[2]
    if _WEIGHTS.search(model):
        return None
    for service in FAMILIES:
        family = re.search(rf"(?<![a-z\d])(?:{service.pattern})(?![a-z])", model)
        if family and not _OPEN_FAMILY.search(model, 0, family.start()):
            return service, model[family.start() :].removeprefix("anthropic.")
    return None
