"""Summarize models and controllers, and choose those that a task is about."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from strut.base.safe_text import only_if
from strut.domains.rails.application import Application
from strut.domains.rails.controllers import Controller, controller, controllers
from strut.domains.rails.models import RailsModel, model, models
from strut.domains.rails.routes import Routes
from strut.domains.rails.ruby_declarations import RubyClass
from strut.domains.rails.schema import Schema
from strut.domains.rails.specs_and_dependants import specs
from strut.index.text.terms import terms

CHARACTERS_IN_A_TOKEN = 3.6
MOST_CLASSES = 6

Section = tuple[str, list[str]]


def model_sections(cls: RailsModel) -> list[Section]:
    associations = [
        f"{link.macro} {link.name}" + (f" through {link.options['through']}" if "through" in link.options else "")
        for link in cls.associations
    ]
    return [
        ("columns", [f"{column.name}:{column.type}" for column in cls.columns]),
        ("associations", associations),
        ("validations", list(map(str, cls.validations))),
        ("callbacks", list(map(str, cls.callbacks))),
        *((name, getattr(cls, name)) for name in ("scopes", "enums", "concerns", "methods")),
        ("not known without running it", cls.unknown),
    ]


def controller_sections(cls: Controller) -> list[Section]:
    actions = [
        f"{action.name}{f':{action.line}' if action.line else ''} ({', '.join(action.routes[:2]) or 'no route'})"
        for action in cls.actions
    ]
    views = [view.removeprefix("app/views/") for view in cls.views]
    return [
        ("actions", actions),
        ("filters", list(map(str, cls.filters))),
        ("views", views),
        ("not known without running it", cls.unknown),
    ]


def render_sections(head: str, sections: Iterable[Section]) -> str:
    return "\n".join([head, *(f"  {name}: {'; '.join(items)}" for name, items in sections if items)])


def pack(app: Application, task: str, tokens: int) -> tuple[str, list[str]]:
    """The summary, and the files it covers. Items that share a word with the task are cut last."""
    words, schema, routes = set(terms(task)), Schema(app), Routes(app)
    chosen = _relevant(app, words)
    room, texts = tokens * CHARACTERS_IN_A_TOKEN, []
    for number, (score, declared) in enumerate(chosen):
        head = f"{declared.name} ({declared.path})"
        if declared.name in controllers(app):
            sections = controller_sections(controller(app, routes, declared))
        elif declared.name in models(app):
            sections = model_sections(model(app, schema, declared))
        else:
            sections = [("methods", [method.name for method in declared.methods if method.is_public])]
        sections.append(("specs", [spec.path for spec in specs(app, declared) if spec.name == "describes it"]))
        text = _fitted(head, sections, words, room * score / sum(rest for rest, _ in chosen[number:]))
        if len(text) < room:
            texts.append(text)
            room -= len(text) + 1
    return "\n".join(texts), [declared.path for _, declared in chosen]


def _relevant(app: Application, words: set[str]) -> list[tuple[float, RubyClass]]:
    """Score classes by the words in their names, and less by those in their members. Rare words count more."""
    classes = [cls for cls in app.classes.values() if cls.methods or cls.macros]
    names = [set(terms(re.sub("_controller$|[_/]", " ", app.inflector.underscored(cls.name)))) for cls in classes]
    members = []
    for cls in classes:
        targets = (word for macro in cls.macros for word in macro.words[:1])
        members.append(set(terms(" ".join([*(method.name for method in cls.methods), *targets]))))
    frequency = Counter(word for named, more in zip(names, members, strict=True) for word in named | more)
    weight = {word: math.log(1 + len(classes) / frequency[word]) for word in words & frequency.keys()}
    scores = [
        3 * sum(weight[word] for word in words & named) * len(words & named) / max(len(named), 1)
        + sum(weight[word] for word in words & more - named)
        for named, more in zip(names, members, strict=True)
    ]
    best = sorted(zip(scores, classes, strict=True), key=lambda pair: -pair[0])[:MOST_CLASSES]
    return [pair for pair in best if pair[0] > best[0][0] / 3]


def _fitted(head: str, sections: list[Section], words: set[str], room: float) -> str:
    shared = {item: words.intersection(terms(item)) for _, items in sections for item in items}
    frequency = Counter(word for common in shared.values() for word in common)

    def ranked() -> Iterator[tuple[float, int, str, str]]:
        for order, (name, items) in enumerate(sections):
            for number, item in enumerate(items):
                relevance = (name == "specs") + sum(1 / frequency[word] for word in shared[item])
                yield -relevance, number * (1 + order), name, item

    chosen: dict[str, set[str]] = {}
    room -= len(head)
    for *_, name, item in sorted(ranked()):
        cost = len(item) + 2 + (0 if name in chosen else len(name) + 16)
        if cost <= room:
            chosen.setdefault(name, set()).add(item)
            room -= cost
    shown = []
    for name, items in sections:
        if name in chosen:
            more = len(set(items) - chosen[name])
            shown.append((name, [item for item in items if item in chosen[name]] + only_if(more, f"+{more} more")))
    return render_sections(head, shown)
