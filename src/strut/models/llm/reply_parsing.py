"""Find the answer in what a model wrote."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from strut.base.safe_text import encodable
from strut.models.llm.json_schemas import label_schema

_OBJECT = re.compile(r'\{\s*["}]')


class BadReply(ValueError):
    """The message is written for the model, which gets another try."""


class Token(NamedTuple):
    text: str
    alternatives: list[tuple[str, float]]
    """The likeliest tokens at its position, with their log probabilities."""


def without_thinking(text: str) -> str:
    """Some servers drop the opening tag; a reply that was cut off lacks the closing one."""
    if text.lstrip().startswith("{") and text.rstrip().endswith("}") and _is_json(text):
        return text
    return text.rpartition("</think>")[2].partition("<think>")[0]


def parse_json(text: str, schema: dict[str, Any]) -> dict[str, Any]:
    """The last whole object, outside any thinking, that fits the schema. Prose and fences may surround it."""
    import jsonschema  # Slow to import, and not needed before the first reply.

    problem = "it holds no complete JSON object"
    validator = jsonschema.Draft202012Validator(schema)
    for candidate in reversed(list(_objects(without_thinking(text)))):
        if (error := jsonschema.exceptions.best_match(validator.iter_errors(candidate))) is None:
            return dict(json.loads(encodable(json.dumps(candidate, ensure_ascii=False))))
        problem = f"at {error.json_path}, {error.message[:200]}"
    raise BadReply(problem)


def parse_label(text: str, labels: Sequence[str]) -> str:
    """The label that the reply opens with, or gives as the `answer` of a JSON object."""
    opening = re.match(r"\W*(\w+)", without_thinking(text))
    if opening and (label := opening[1].lower()) in labels:
        return label
    if "{" not in text:
        raise BadReply(f"the answer must be {' or '.join(labels)}")
    return str(parse_json(text, label_schema(labels))["answer"])


def odds_of(labels: Sequence[str], tokens: Sequence[Token]) -> dict[str, float] | None:
    """Each label's share of the probability, at the last token that is one of them, or else at the first."""
    if not (chosen := [token for token in tokens if _label_of(token.text, labels)] or tokens[:1]):
        return None
    mass = dict.fromkeys(labels, 0.0)
    for text, log_probability in chosen[-1].alternatives:
        if label := _label_of(text, labels):
            mass[label] += math.exp(min(log_probability, 0))
    total = sum(mass.values())
    # Next to nothing on any label means that the model wanted to say something else.
    return {label: share / total for label, share in mass.items()} if total > 0.01 else None


def _label_of(token: str, labels: Sequence[str]) -> str | None:
    return word if (word := token.strip(' \n"*').lower()) in labels else None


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
