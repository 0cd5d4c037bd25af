"""Find the answer in what a model wrote."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from typing import Any

import jsonschema

from strut.base.text import encodable

_VERDICTS = {"yes": True, "no": False}
_OBJECT = re.compile(r'\{\s*["}]')
_VERDICT = re.compile(r"\W*(yes|no)\b", re.IGNORECASE)


class BadReply(ValueError):
    """The message is written for the model, which gets another try."""


def without_thinking(text: str) -> str:
    """Some servers drop the opening tag; a reply that was cut off lacks the closing one."""
    if text.lstrip().startswith("{") and text.rstrip().endswith("}") and _is_json(text):
        return text
    return text.rpartition("</think>")[2].partition("<think>")[0]


def parse_json(text: str, schema: dict[str, Any]) -> dict[str, Any]:
    """The last whole object, outside any thinking, that fits the schema. Prose and fences may surround it."""
    problem = "it holds no complete JSON object"
    validator = jsonschema.Draft202012Validator(schema)
    for candidate in reversed(list(_objects(without_thinking(text)))):
        if (error := jsonschema.exceptions.best_match(validator.iter_errors(candidate))) is None:
            return dict(json.loads(encodable(json.dumps(candidate, ensure_ascii=False))))
        problem = f"at {error.json_path}, {error.message[:200]}"
    raise BadReply(problem)


def parse_verdict(text: str) -> bool:
    if found := _VERDICT.match(without_thinking(text)):
        return _VERDICTS[found[1].lower()]
    raise BadReply("it is neither yes nor no")


def verdict_of(token: str) -> bool | None:
    return _VERDICTS.get(token.strip(' \n"*').lower())


def odds_of_yes(alternatives: Iterable[tuple[str, float]]) -> float | None:
    """Yes against no among the likeliest tokens at one position, given with their log probabilities."""
    mass = {True: 0.0, False: 0.0}
    for token, log_probability in alternatives:
        if (verdict := verdict_of(token)) is not None:
            mass[verdict] += math.exp(min(log_probability, 0))
    total = sum(mass.values())
    # Next to nothing on either word means that the model wanted to say something else.
    return mass[True] / total if total > 0.01 else None


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


def _objects(text: str) -> Iterator[Any]:
    decoder = json.JSONDecoder(strict=False, parse_constant=_refuse_constant)
    position = 0
    while opening := _OBJECT.search(text, position):
        try:
            value, position = decoder.raw_decode(text, opening.start())
        except json.JSONDecodeError as error:
            # Skip all that was read, so that a part of a broken object is not taken for the answer.
            position = len(text) if error.msg.startswith("Unterminated") else max(error.pos, opening.end())
        except (ValueError, RecursionError):
            return
        else:
            yield value
