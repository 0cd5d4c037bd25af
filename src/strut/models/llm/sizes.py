"""Whether a model is small, told from its name."""

import re

LARGE_FROM_BILLIONS = 20

_PARAMETERS = re.compile(r"(?<![a-z\d.])(?:(\d+)x)?(\d+(?:\.\d+)?)([tbm])(?![a-z\d])(?:-(\d+)e(?![a-z\d]))?")
_BILLIONS = {"t": 1000, "b": 1, "m": 0.001}
# Open families that have no member under 20 billion parameters, but for those that say so in their names.
_LARGE_FAMILY = re.compile(
    r"(?<![a-z])(?:deepseek-?(?:v[2-9]|r[1-9]|coder-v2)|kimi-?(?:k\d|dev|linear)|glm-?(?:4\.[5-9]|[5-9])|minimax|gpt-oss"
    r"|llama-?(?:3\.3|4)(?!\d)|qwen[\d.]+-(?:coder-)?next|qwen3-coder|qwq|mixtral|mistral-(?:large|medium|small)|devstral"
    r"|magistral|command-?(?:a|r-plus)(?![a-z])|dbrx|grok|nemotron.*(?:super|ultra)|mimo-v[2-9]|step-?3|longcat|hunyuan-a13b)"
)
_SMALL_VARIANT = re.compile(r"lite|distill|mini(?!max)|nano|tiny|v-flash|deepseek-r1:latest")


def is_small(name: str) -> bool | None:
    """By its count of parameters, such as the 8b of qwen3:8b, or else by its family. `None` if it tells neither."""
    name = name.lower()
    # A folder's name says less than the file's, and a count in millions may be the window.
    counts = _PARAMETERS.findall(name.rpartition("/")[2]) or _PARAMETERS.findall(name)
    is_large_family = _LARGE_FAMILY.search(name) and not _SMALL_VARIANT.search(name)
    for experts, number, unit, experts_after in sorted(counts, key=lambda count: count[2] == "m"):
        if unit != "m" or not is_large_family:
            return int(experts or experts_after or 1) * float(number) * _BILLIONS[unit] < LARGE_FROM_BILLIONS
    return False if is_large_family else None
