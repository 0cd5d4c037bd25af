"""Interpret questions that need the documents' text: lookups, surveys, claims, comparisons, themes and histories."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from strut.base.config.harness import Entry
from strut.base.safe_text import listed, only_if
from strut.index.catalog.where import Condition
from strut.index.text.terms import stem
from strut.questions.interpretation import EFFORTS, LIKELY, PLAIN, SURE, UNLIKELY, Interpretation, QuestionContext
from strut.questions.named_documents import named_documents, preferred, without
from strut.questions.topic_rules import COMPARING, content_words, topics_of
from strut.tables.phrasing import TaggedQuestion, take_conditions
from strut.tables.phrasing.tagged_question import TAKEN
from strut.tables.phrasing.vocabulary import NOUNS, words_of

STATES = Entry("ask.focus_on_aspect", "state {meaning}")
STATES_OF = Entry("ask.focus_on_aspect_of_subject", "state {meaning} of {subjects}")
CHOICES = Entry("ask.cues_for_a_comparison", "decision, chosen approach and its rationale")
RESULTS = Entry("ask.cues_for_a_winner", "results table: comparison of each {contender} on each {group} by {metric}")

_CLAIM = re.compile(
    r"(?:please )?(?:is it (?:true|correct|right|the case) that|true or false|(?:verify|fact[- ]check|confirm|check)"
    r"(?: (?:the|this) claim)?(?: that| whether| if|(?=:))"
    r"|do(?:es)? the \w+ (?:support|confirm|back)(?: the claim)? that)[:,]? (?P<claim>.+?)\??",
    re.IGNORECASE,
)
_WINS = r"\b(?:wins?|won|winner|winning|best|leads|top[- ]perform\w+|highest|lowest|outperform\w*|came out on top)\b"
_EACH = re.compile(
    r"\b(?:(?:for|on|in) (?:each|every)|per) (?:(?:experimental|benchmark|evaluation|test) (?=data|task))?(?P<group>data ?set|\w+)",
    re.IGNORECASE,
)
_CONTENDER = re.compile(
    r"\b(?:which|what(?: is| was|'s)? the(?: best| winning| top)?|what|best|winning) (?:baseline (?=method|model))?(?P<name>[a-z]{4,})",
    re.I,
)
_METRIC = re.compile(
    r"\b(?:highest|lowest|best|by|on) (accuracy|f1|precision|recall|auc|bleu|rouge|latency|throughput|error|perplexity)\b",
    re.I,
)
_THEMES = re.compile(
    r"\b(?:(?:main|major|key|recurring|common|overall|what|which) (?:themes|topics)|themes)\b", re.IGNORECASE
)
_HISTORY = re.compile(r"\b(?:history|evolution|evolved?|lineage)\b", re.IGNORECASE)
_SHAPES = {
    "steps": re.compile(r"how (?:to|(?:do|can|should|would) (?:i|we|you|one))\b", re.IGNORECASE),
    "explanation": re.compile(r"(?:why|explain|describe|how (?:do|does|did|is|are|was|were))\b", re.IGNORECASE),
    "list": re.compile(r"(?:list|name all|what are all)\b", re.IGNORECASE),
    "yes_no": re.compile(
        r"(?:is|are|was|were|do|does|did|can|could|has|have|had|will|would|should|must|may)\b(?!.* or )", re.I
    ),
}
"""By a question's first words. A model, if there is one, decides the shape instead."""
_STEPS = re.compile(
    r"^(?:please )?(?:extract|rank|group|classify|categori[sz]e|cluster|tabulate|filter|for (?:each|every))\b"
    r"|\b(?:and then|, then) (?:extract|rank|group|count|filter|compare|summari[sz]e|write)\b",
    re.IGNORECASE,
)


def read_prose(question: str, setting: QuestionContext) -> list[Interpretation]:
    question, conditions = _without_conditions(" ".join(question.split()), setting)
    readers: list[Callable[[str, QuestionContext], Iterator[Interpretation]]] = [
        _claim,
        _winner,
        _comparison,
        _themes,
        _history,
        _evidence,
    ]
    where = {"where": list(map(str, conditions))} if conditions else {}
    said = f", where {' and '.join(map(str, conditions))}" if conditions else ""
    return [
        replace(reading, bindings={**reading.bindings, **where}, said=reading.said + said, conditions=conditions)
        for reader in readers
        for reading in reader(question, setting)
    ]


def _without_conditions(question: str, setting: QuestionContext) -> tuple[str, list[Condition]]:
    """Only what stands right beside a word for the documents is a condition here: "the Final RFCs from 2020"."""
    skeleton = TaggedQuestion(question, setting.vocabulary)
    after = r"(?: (?:KEY )?(?:from|in|since|before|after) DATE| (?:KEY )?by VALUE| (?:with|in) KEY VALUE)*"
    for found in skeleton.each(rf"(?:(?:non|VALUE|DATE) )*DOCS{after}"):
        part = TaggedQuestion(skeleton.wording(found[0]), setting.vocabulary)
        if (conditions := take_conditions(part)) and not part.leftovers():
            noun = skeleton.marks_in(found[0], "DOCS")[0].text
            words = r"\W+".join(map(re.escape, re.findall(r"\w+", skeleton.wording(found[0]).replace(TAKEN, ""))))
            return re.sub(words, noun, question, count=1, flags=re.IGNORECASE), conditions
    return question, []


def _size(name: str, setting: QuestionContext) -> int:
    return setting.harness[EFFORTS[setting.effort][name]]


def _subject(question: str, idle: str, setting: QuestionContext) -> str:
    nouns = {
        *map(stem, NOUNS),
        *setting.vocabulary.nouns,
        *(stem(word) for name in setting.corpora for word in words_of(name)),
    }
    words = content_words(re.sub(idle, " ", question, flags=re.IGNORECASE))
    return " ".join(word for word in words if not nouns.issuperset(map(stem, words_of(word))))


def _claim(question: str, setting: QuestionContext) -> Iterator[Interpretation]:
    found = _CLAIM.fullmatch(question)
    claim = found["claim"].strip('"“”') if found else question
    bindings = {"claim": claim, "prefer": preferred(claim, setting), "documents": _size("documents", setting) // 2}
    yield Interpretation("claim-check", bindings, f"check the claim “{claim}”", SURE + 0.01 if found else UNLIKELY)


def _winner(question: str, setting: QuestionContext) -> Iterator[Interpretation]:
    if not ((each := _EACH.search(question)) and re.search(_WINS, question, re.IGNORECASE)):
        return
    names = (found["name"].lower() for found in _CONTENDER.finditer(question))
    group = each["group"].lower().replace(" ", "")
    contender = next(
        (name for name in names if not re.match(_WINS, name) and not _METRIC.search(f"by {name}") and name != group),
        "method",
    )
    metric = found[1].lower() if (found := _METRIC.search(question)) else ""
    order = found[0].lower() if (found := re.search(r"\b(?:highest|lowest)\b", question, re.IGNORECASE)) else ""
    bindings = {
        "query": setting.harness[RESULTS].format(contender=contender, group=group, metric=metric or "score"),
        "template": {group: "string", contender: "string", "metric": "string", "value": "number"},
        "complete": [f"{name}=*" for name in (group, contender, "value")] + only_if(metric, f"metric=*{metric[:5]}*"),
        "key": group,
        "reducer": " ".join(filter(None, ["best-by", order, "value"])),
        "documents": _size("passages", setting),
    }
    yield Interpretation(
        "winner", bindings, f"for each {group}, the best {contender} by {metric or 'each metric'}", LIKELY + 0.01
    )


def _comparison(question: str, setting: QuestionContext) -> Iterator[Interpretation]:
    asked, names = words_of(question), {name: set(words_of(name)) for name in setting.corpora}
    own = {
        name: words - set[str]().union(*(names[other] for other in names if other != name))
        for name, words in names.items()
    }
    places = {
        name: min(map(asked.index, found)) for name in names if (found := own[name] & set(asked) - {*NOUNS, "docs"})
    }
    is_general = len(names) == 2 and re.search(
        r"\b(?:two|both) (?:projects|corpora|collections|folders|codebases|teams|sets)\b", question, re.I
    )
    sides = sorted(places, key=places.__getitem__) if len(places) == 2 else list(names) if len(names) == 2 else []
    if not sides:
        return
    idle = r"\b(?:two|both|projects?|corpora|design|approach(?:es)?|handles?|talks?|structure|deals?|treats?|take)\b"
    focus = _subject(question, f"{COMPARING}|{idle}", setting)
    is_asked = re.search(COMPARING, question, re.IGNORECASE) and (len(places) == 2 or is_general)
    topics = [
        phrase
        for part in re.split(r",|\band\b", re.sub(f"{COMPARING}|{idle}", " ", question, flags=re.I))
        if (phrase := _subject(part, "$^", setting))
    ]
    topics = list(dict.fromkeys(topics))
    bindings = {
        "a": sides[0],
        "b": sides[1],
        "focus": listed(topics),
        "query": [f"{topic} {setting.harness[CHOICES]}".strip() for topic in topics or [""]],
        "passages": _size("passages", setting),
        "axes": _size("documents", setting),
    }
    yield Interpretation(
        "comparison",
        bindings,
        f"compare {sides[0]} with {sides[1]}{f' on {listed(topics)}' * bool(focus)}",
        SURE if is_asked else UNLIKELY,
    )


def _themes(question: str, setting: QuestionContext) -> Iterator[Interpretation]:
    subject = _subject(
        question,
        rf"{_THEMES.pattern}|\b(?:recur\w*|run|through|emerge|corpus|all|covered|collection|come up)\b",
        setting,
    )
    bindings: dict[str, Any] = {"query": subject, "passages": 2 * _size("passages", setting)} if subject else {}
    said = f"find the themes of {f'the passages on {subject}' if subject else 'the documents'}"
    yield Interpretation("themes", bindings, said, LIKELY + 0.01 if _THEMES.search(question) else UNLIKELY)


def _history(question: str, setting: QuestionContext) -> Iterator[Interpretation]:
    if named := list(named_documents(question, setting).values()):
        bindings = {"seeds": [f"{origin.corpus}:{origin.document}" for origin in named], "question": question}
        said = (
            f"follow what {listed([origin.document for origin in named])} replaced, what replaced it and what cites it"
        )
        yield Interpretation("history", bindings, said, LIKELY + 0.01 if _HISTORY.search(question) else UNLIKELY)


def _evidence(question: str, setting: QuestionContext) -> Iterator[Interpretation]:
    harness, prefer = setting.harness, preferred(question, setting)
    rest = without(prefer, question)
    read = topics_of(rest if content_words(rest) else question, harness)
    common = {"question": question, "query": read.queries, "names": read.names, "prefer": prefer}
    common |= {"effort": setting.effort}
    if read.meaning:
        subjects = " or ".join(read.subjects)
        focus = harness[STATES_OF if subjects else STATES].format(meaning=read.meaning, subjects=subjects)
        within = (
            f", in {listed(prefer)}" if prefer else f", in documents on {' | '.join(read.topics)}" * bool(read.topics)
        )
        bindings = {**common, "topics": read.topics, "focus": focus, "about": list(read.subjects)}
        said = f"find what states {read.meaning.partition(' (')[0]}{within}"
        yield Interpretation("survey", bindings, said, LIKELY - 0.1)
    shape = next((name for name, opening in _SHAPES.items() if opening.match(question)), "fact")
    queries = [] if read.meaning else read.queries
    said = f"look the answer up{f', first in {listed(prefer)}' * bool(prefer)}"
    # What is asked for in steps is a task for the planner.
    confidence = UNLIKELY if setting.has_model and _STEPS.search(question) else PLAIN
    yield Interpretation("lookup", {**common, "query": queries, "shape": shape}, said, confidence)
