"""The keys that this process was given in its environment."""

import os
import re

KEY_VARIABLES = (
    *("OPENAI_API_KEY", "OLLAMA_API_KEY", "HF_TOKEN"),
    *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"),
    *("GOOGLE_API_KEY", "GEMINI_API_KEY", "OPENROUTER_API_KEY", "DEEPSEEK_API_KEY", "GROQ_API_KEY", "MISTRAL_API_KEY"),
    *("XAI_API_KEY", "ALIBABA_API_KEY", "DASHSCOPE_API_KEY", "CEREBRAS_API_KEY", "CRUSOE_API_KEY", "FIREWORKS_API_KEY"),
    *("META_API_KEY", "MOONSHOTAI_API_KEY", "NEBIUS_API_KEY", "OVHCLOUD_API_KEY", "SAMBANOVA_API_KEY"),
    *("TOGETHER_API_KEY", "VERCEL_AI_GATEWAY_API_KEY", "ZAI_API_KEY"),
)
SHORTEST_KEY = 8
UNTAGGED = "[secret:masked]"
"""A mask that says nothing of its value, and that no edit can resolve."""

_PLUGIN_KEY = re.compile(r"STRUT_\w+_(?:KEY|SECRET|PASSWORD|TOKEN)")


def own_keys() -> frozenset[str]:
    variables = (*KEY_VARIABLES, *filter(_PLUGIN_KEY.fullmatch, os.environ))
    keys = (os.environ.get(variable, "").strip() for variable in variables)
    return frozenset(key for key in keys if len(key) >= SHORTEST_KEY)


def without_own_keys(text: str) -> str:
    """Mask this process's keys. A worker must do so itself, since the run's process does not know them."""
    for key in own_keys():
        text = text.replace(key, UNTAGGED)
    return text
