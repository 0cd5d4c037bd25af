"""Tokens of known shapes, by the rules of detect-secrets. Its checks against the network are never called."""

import logging
import re
import warnings
from collections.abc import Iterator
from functools import cache
from importlib import import_module

Span = tuple[int, int]

DETECTORS = {
    "aws": "AWSKeyDetector",
    "azure_storage_key": "AzureStorageKeyDetector",
    "discord": "DiscordBotTokenDetector",
    "github_token": "GitHubTokenDetector",
    "gitlab_token": "GitLabTokenDetector",
    "jwt": "JwtTokenDetector",
    "mailchimp": "MailchimpDetector",
    "openai": "OpenAIDetector",
    "pypi_token": "PypiTokenDetector",
    "sendgrid": "SendGridDetector",
    "slack": "SlackDetector",
    "square_oauth": "SquareOAuthDetector",
    "stripe": "StripeDetector",
    "telegram_token": "TelegramBotTokenDetector",
    "twilio": "TwilioKeyDetector",
}
"""By module. Its other detectors go by entropy or by a nearby word, and take hashes and ordinary code for secrets."""
MORE_SHAPES = (
    r"sk-(?:ant|proj|svcacct|admin|or-v1)-[\w-]{20}",  # Anthropic, OpenAI, OpenRouter
    r"(?:sk-|gsk_|xai-|pplx-|r8_|hf_|npm_|lin_api_|ntn_|whsec_)[A-Za-z0-9]{30}",
    r"github_pat_\w{30}",
    r"AIza[\w-]{35}|GOCSPX-[\w-]{20}|ya29\.[\w-]{30}",  # Google
    r"[rs]k_(?:test|live)_[A-Za-z0-9]{16}",  # Stripe
    r"xapp-\d-[\w-]{20}|xox[abeprs]-\d[\w-]{18}",  # Slack
    r"(?:do[opr]_v1_|shp(?:at|ca|pa|ss)_|dapi|rubygems_)[0-9a-f]{32}",  # DigitalOcean, Shopify, Databricks, RubyGems
    r"(?:hv[sb]\.|dckr_pat_|glsa_|AKCp|AGE-SECRET-KEY-1)[\w-]{24}",  # Vault, Docker, Grafana, JFrog, age
    r"LS0tLS1CRUdJTi[\w+/]{0,16}(?:UFJJVkFURS|BSSVZBVE|QUklWQVRF)[\w+/=]+",  # a PEM private key, in Base64 again
)
SHORTEST_TOKEN, LONGEST_TOKEN = 20, 8192
MOST_STARTS = 8
"""A rule's time can grow with the square of the places where a token could start, so it is tried at only so many."""

_NOT_WORDS = re.compile(r"[A-Za-z0-9]{16}|[A-Z]\d|\d[A-Z]|[a-z][A-Z]{2}")
_HASH_OR_WORD = re.compile(r"[0-9a-f]+|[a-z]+")
_RUN_END = re.compile(r"[\w.+/=:-]*", re.ASCII)
_TOKEN_END = re.compile(r"[\w-]*", re.ASCII)
_START = re.compile(r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%3D))[A-Za-z0-9]")
_JWT_END = re.compile(r"[\w.=-]*[\w=-]|", re.ASCII)
_LOOK_BACK = 80


def find_tokens(text: str) -> Iterator[Span]:
    """Rules run only around long words, so the time is linear, and most runs never load them."""
    done = 0
    for start, end in long_runs(text, "_-", SHORTEST_TOKEN):
        if start < done or _HASH_OR_WORD.fullmatch(text, start, end) or not _NOT_WORDS.search(text, start, end):
            continue
        first, done = max(done, start - _LOOK_BACK), max(end, _end(_RUN_END, text, end, start + LONGEST_TOKEN))
        yield from _tokens_in(text, first, min(done, start + LONGEST_TOKEN))


def long_runs(text: str, symbols: str, length: int) -> Iterator[Span]:
    """Runs of at least so many letters, digits and `symbols`. This is several times quicker than a pattern."""
    classes, wanted, end = text.encode("ascii", "replace").translate(_classes(symbols)) + b" ", b"a" * length, 0
    while (start := classes.find(wanted, end)) >= 0:
        yield start, (end := classes.index(b" ", start))


@cache
def _classes(symbols: str) -> bytes:
    return bytes(ord("a" if chr(code).isalnum() or chr(code) in symbols else " ") for code in range(256))


def _tokens_in(text: str, first: int, last: int) -> Iterator[Span]:
    rules, tries, end = _rules(), 0, first
    for start in _START.finditer(text, first, last):
        if (position := start.start()) < end:
            continue
        if match := rules.match(text, position, last):
            is_jwt = match[0].startswith("eyJ")
            end = _end(_JWT_END if is_jwt else _TOKEN_END, text, match.end(), len(text))
            if not _is_placeholder(text[position:end]):
                yield position + len("AccountKey=") * match[0].startswith("AccountKey="), end
        elif text.startswith(("eyJ", "sk-", "xox"), position) and (tries := tries + 1) > MOST_STARTS:
            return


def _is_placeholder(token: str) -> bool:
    return token.lower().endswith("x" * 12) or "your" in token.lower().replace("_", "-").split("-")


def _end(pattern: re.Pattern[str], text: str, start: int, limit: int) -> int:
    match = pattern.match(text, start, limit)
    return match.end() if match else start


@cache
def _rules() -> re.Pattern[str]:
    show_warning = warnings.showwarning
    detectors = [getattr(import_module(f"detect_secrets.plugins.{module}"), name) for module, name in DETECTORS.items()]
    # Importing it sends the whole program's warnings to a log that nobody reads.
    if warnings.showwarning is not show_warning:
        logging.captureWarnings(False)
    # One rule begins at a nearby word rather than at the token, and `passwords` covers that.
    patterns = [rule.pattern for detector in detectors for rule in detector.denylist]
    shapes = [pattern.strip("^$") for pattern in patterns if not pattern.startswith("aws")]
    return re.compile("|".join(f"(?:{shape})" for shape in (*shapes, *MORE_SHAPES)), re.ASCII)
