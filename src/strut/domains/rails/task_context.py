"""Models and controllers in few words, and the pack of those that a task is about."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from strut.base.safe_text import only_if
from strut.domains.rails.application import Application
from strut.domains.rails.controllers import Controller, controller, controllers
from strut.domains.rails.models import Model, model, models
from strut.domains.rails.outline import Declared
from strut.domains.rails.relations import specs
from strut.domains.rails.routes import Routes
from strut.domains.rails.schema import Schema
from strut.index.text.terms import terms

CHARACTERS_IN_A_TOKEN = 3.6
MOST_CLASSES = 6

Section = tuple[str, list[str]]


def of_model(found: Model) -> list[Section]:
    return [
        ("columns", [f"{each.name}:{each.type}" for each in found.columns]),
        (
            "associations",
            [
                " ".join(
                    [
                        each.macro,
                        each.name,
                        *only_if("through" in each.options, f"through {each.options.get('through')}"),
                    ]
                )
                for each in found.associations
            ],
        ),
        ("validations", list(map(str, found.validations))),
        ("callbacks", list(map(str, found.callbacks))),
        *((name, getattr(found, name)) for name in ("scopes", "enums", "concerns", "methods")),
        ("not known without running it", found.unknown),
    ]


def of_controller(found: Controller) -> list[Section]:
    actions = [
        f"{each.name}{f':{each.line}' * bool(each.line)} ({', '.join(each.routes[:2]) or 'no route'})"
        for each in found.actions
    ]
    views = [each.removeprefix("app/views/") for each in found.views]
    return [
        ("actions", actions),
        ("filters", list(map(str, found.filters))),
        ("views", views),
        ("not known without running it", found.unknown),
    ]


def written(head: str, sections: Iterable[Section]) -> str:
    return "\n".join([head, *(f"  {name}: {'; '.join(items)}" for name, items in sections if items)])


def pack(app: Application, task: str, tokens: int) -> tuple[str, list[str]]:
    """The text, and the files that it stands for. What shares a word with the task is the last to be cut."""
    words, schema, routes = set(terms(task)), Schema(app), Routes(app)
    chosen = _relevant(app, words)
    room, texts = tokens * CHARACTERS_IN_A_TOKEN, []
    for number, (score, declared) in enumerate(chosen):
        head = f"{declared.name} ({declared.path})"
        if declared.name in controllers(app):
            sections = of_controller(controller(app, routes, declared))
        elif declared.name in models(app):
            sections = of_model(model(app, schema, declared))
        else:
            sections = [("methods", [each.name for each in declared.methods if each.is_public])]
        sections.append(("specs", [each.path for each in specs(app, declared) if each.name == "describes it"]))
        if len(text := _fitted(head, sections, words, room * score / sum(each for each, _ in chosen[number:]))) < room:
            texts.append(text)
            room -= len(text) + 1
    return "\n".join(texts), [declared.path for _, declared in chosen]


def _relevant(app: Application, words: set[str]) -> list[tuple[float, Declared]]:
    """By the words of a class's name, and less so of its members. A word counts for more the fewer classes have it."""
    classes = [each for each in app.classes.values() if each.methods or each.macros]
    names = [set(terms(re.sub("_controller$|[_/]", " ", app.inflector.underscored(each.name)))) for each in classes]
    members = [
        set(
            terms(
                " ".join(
                    [*(own.name for own in each.methods), *(word for macro in each.macros for word in macro.words[:1])]
                )
            )
        )
        for each in classes
    ]
    spread = Counter(word for own, more in zip(names, members, strict=True) for word in own | more)
    weight = {word: math.log(1 + len(classes) / spread[word]) for word in words & spread.keys()}
    scores = [
        3 * sum(weight[word] for word in words & own) * len(words & own) / max(len(own), 1)
        + sum(weight[word] for word in words & more - own)
        for own, more in zip(names, members, strict=True)
    ]
    best = sorted(zip(scores, classes, strict=True), key=lambda each: -each[0])[:MOST_CLASSES]
    return [each for each in best if each[0] > best[0][0] / 3]


def _fitted(head: str, sections: list[Section], words: set[str], room: float) -> str:
    shared = {item: words.intersection(terms(item)) for _, items in sections for item in items}
    spread = Counter(word for own in shared.values() for word in own)

    def ranked() -> Iterator[tuple[float, int, str, str]]:
        for order, (name, items) in enumerate(sections):
            for number, item in enumerate(items):
                yield (
                    -(name == "specs") - sum(1 / spread[word] for word in shared[item]),
                    number * (1 + order),
                    name,
                    item,
                )

    kept: dict[str, set[str]] = {}
    room -= len(head)
    for *_, name, item in sorted(ranked()):
        if (cost := len(item) + 2 + (name not in kept) * (len(name) + 16)) <= room:
            kept.setdefault(name, set()).add(item)
            room -= cost
    return written(
        head,
        (
            (
                name,
                [
                    *(each for each in items if each in kept[name]),
                    *only_if(more := len(set(items) - kept[name]), f"+{more} more"),
                ],
            )
            for name, items in sections
            if name in kept
        ),
    )
