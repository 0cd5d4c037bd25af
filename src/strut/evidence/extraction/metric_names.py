"""Recognize common metrics by name, and know for which of them less is better."""

import re

KEYS = ("metric", "measure", "unit")
"""The fields that say what a figure measures."""

_SHARES = r"accurac(?:y|ies)|acc|f-?1|precision|recall|auc|auroc|error(?: rate)?|em|map|mrr|ndcg|bleu|rouge(?:-\w)?|m?iou|pass|ap"
_COSTS = (
    r"error|err|loss|time|runtime|latency|delay|duration|cost|price|perplexity|ppl|r?mse|mae|mape|[wc]er|fid|nll|memory"
    r"|parameter|params|para|[gmt]?flop|madd|mult-add|mul|mac|complexity|rank|ms|seconds"
)
_NAME = re.compile(
    rf"\b(?:(?:relative|micro|macro|top-\d)[- ](?:averaged )?)?(?:{_SHARES}|{_COSTS}|throughput|speed(?:up)?)s?(?:@\d+)?\b|\btop-?\d\b",
    re.I,
)
_SETTING = re.compile(r"\b(?:resolution|size|depth|width|layers|epochs|batch|year)\b", re.I)
_FILLER = re.compile(
    r"\((?:%|[↑↓]|ms|s|min|h|[kmg]b|test|in percent)\)|\b(?:test|set|mean|average|avg|classification|in|percent(?:age)?|score)\b\.?|[%↑↓]"
)


def named_in(text: str) -> str | None:
    """The first metric that a caption or a heading names."""
    return match[0] if (match := _NAME.search(text)) else None


def in_caption(caption: str) -> str | None:
    """The metric of a table's figures. A caption's later sentences tell of other things, such as how speed was measured."""
    return named_in(re.split(r"(?<=\D\.) (?=[A-Z])", caption)[0])


def is_setting(column: str) -> bool:
    return bool(_SETTING.search(column)) and not named_in(column)


def plain_name(written: str) -> str:
    """`accuracy` for "Test Acc. (%)". A unit of time or size stays, since figures in two units are not alike."""
    name = " ".join(_FILLER.sub(" ", written.lower()).split()) or written
    unit = re.search(r"\((?:ms|s|min|h|[kmg]b)\)", written.lower())
    return re.sub(r"\bacc(?:\.|uracies)?(?!\w)", "accuracy", name) + (f" {unit[0]}" if unit else "")


def less_is_better(name: str) -> bool:
    return bool(re.search(rf"\b(?:{_COSTS})s?\b", name.replace("_", " "), re.IGNORECASE))


def is_share(name: str) -> bool:
    """Whether the metric may be given as a fraction or in percent."""
    return bool(re.search(rf"\b(?:{_SHARES})\b", name, re.IGNORECASE))


def reports_results(caption: str) -> bool:
    opening = caption[:80]
    is_setup = re.search(r"statistics|hyper-?param|settings|summary of (?:the )?data", opening, re.IGNORECASE)
    is_results = re.search(r"result|performance|compar|evaluat|experiment", opening, re.IGNORECASE)
    return not is_setup and bool(named_in(caption) or is_results)
