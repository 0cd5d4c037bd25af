"""Decide which runs hold the text of some files. Where that can't be known, a run counts as holding it."""

import os
import re
import shlex
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from strut.agent.prompt.project_notes import NOTES_FILES
from strut.index.knowledge_base import KnowledgeBase
from strut.index.text.terms import STOP_WORDS
from strut.journal import Journal
from strut.presentation.undo_result import UNDO
from strut.service.erasure.run_sources import SHELL, OpaqueCall, RunSources, sources_of
from strut.service.erasure.targets import Targets, texts_of
from strut.workspace import History

WORDS_IN_A_PHRASE = 5
SHORTEST_WORD = 4
SHORTEST_CODE = 8
"""Of a word with both letters and digits, such as a password, which identifies a text by itself."""
SAME_TEXT = 0.8
"""The share of a passage's phrases that another file must have, to count as having the passage."""
MAX_PHRASES, SMALLEST_SAMPLE = 1_000_000, 8
"""When many indexed files are missing, a sample of each passage's phrases is compared, to bound the memory."""

_WORD = re.compile(r"[^\W_]+")
_SHELL_WORD = re.compile(r"""[^\s'"`;|&<>(),=:]+""")


class RunVerdict(NamedTuple):
    reason: str
    certain: bool


class AffectedRuns:
    """`former_names` are missing files whose stored text the targets have, as after a rename. They count as targets."""

    def __init__(self, targets: Targets, knowledge: KnowledgeBase, journal: Journal, history: History) -> None:
        self._named = targets
        self._knowledge = knowledge
        self._history = history
        self._root = targets.workspace
        self._exists = cache(os.path.lexists)
        self._starts = {listed.run: journal.state(listed.run, 1).start for listed in journal.runs()}
        self._sources = {run: sources_of(journal, run) for run in self._starts}
        self.former_names = self._former_names()
        self.targets = targets.plus(self.former_names)

    def verdicts(self) -> dict[str, RunVerdict]:
        """The verdict on each run that must be erased."""
        changed = set(self._history.runs())
        verdicts = {run: verdict for run in self._sources if (verdict := self._by_name(run, changed))}
        verdicts |= self._by_content({run: sources for run, sources in self._sources.items() if run not in verdicts})
        return self._with_dependants(verdicts)

    def _by_name(self, run: str, changed: set[str]) -> RunVerdict | None:
        sources, covers = self._sources[run], self.targets.covers
        deltas = self._history.of_run(run) if run in changed else []
        if any(covers(delta.name) for delta in deltas if not delta.is_of_folder):
            return RunVerdict("changed it", True)
        if any(map(covers, sources.paths)):
            return RunVerdict("read it", True)
        words = {word for call in sources.calls for word in _shell_words(call.arguments)}
        if any(covers(word) for word in words if word.startswith(str(self._root)) or not word.startswith("/")):
            return RunVerdict("ran a command or tool that names it", True)
        if pattern := next(filter(self._could_mean_a_target, sorted(words)), None):
            return RunVerdict(f"ran a command or tool on {pattern}, which may include it", False)
        if sources.had_agent and (notes := next(filter(covers, NOTES_FILES), None)):
            return RunVerdict(f"every agent is shown {notes}", False)
        if sources.had_planner and self._in_scope(sources):
            return RunVerdict("its plan was written from the aspects of the whole corpus", False)
        if sources.had_failed_query and self._in_scope(sources):
            return RunVerdict("the error of a query may quote it", False)
        return None

    def _could_mean_a_target(self, word: str) -> bool:
        """A folder above one, a glob for one, or its name as seen from another folder."""
        parts = Path(word.removeprefix(f"{self._root}/")).parts
        for path in (path for path in self.targets.paths if path.is_relative_to(self._root)):
            target_parts = path.relative_to(self._root).parts
            starts = [0] if self._exists(self._root / word) else range(len(target_parts))
            for start in starts:
                pairs = list(zip(target_parts[start:], parts, strict=False))
                if pairs and all(fnmatchcase(name, pattern) for name, pattern in pairs):
                    return True
        return False

    def _in_scope(self, sources: RunSources) -> bool:
        known = self._knowledge.corpora.all()
        return not sources.corpora or any(
            name not in known or any(map(self.targets.overlaps, known[name].paths)) for name in sources.corpora
        )

    def _by_content(self, runs: Mapping[str, RunSources]) -> dict[str, RunVerdict]:
        """For text with no named source. Any word counts in a tool's output, and only phrases in what people wrote."""
        verdicts, clues = {}, {}
        is_in_sandbox = self.targets.overlaps(self._root)
        for run, sources in runs.items():
            texts = [*sources.other_texts, *(call.arguments for call in sources.calls)]
            clues[run] = set(chain.from_iterable(map(_phrases, texts)))
            for call in (call for call in sources.calls if is_in_sandbox or call.tool != SHELL):
                words, phrases = self._unexplained(call)
                clues[run] |= words | phrases
                if words and call.at <= self._named.unchanged_since:
                    verdicts[run] = RunVerdict("has output from a time when the file's text is not known", False)
        all_clues = set().union(*clues.values())
        unique, _ = self._look_up(self.targets, all_clues, lambda text: _phrases(text) | _words(text))
        return verdicts | {run: RunVerdict("contains text from it", False) for run in runs if clues[run] & unique}

    def _unexplained(self, call: OpaqueCall) -> tuple[set[str], set[str]]:
        """The words and phrases of its output, less names of files, its arguments, and the files that those name."""
        phrases = _phrases(call.output)
        named = [self._root / word for word in _shell_words(call.arguments)]
        printed = (word for word in set(call.output.split()) if not self._exists(self._root / word))
        words = _words(" ".join(printed)) - _words(" ".join([call.arguments, *map(str, self.targets.paths)]))
        for path in (path for path in named if ".." not in path.parts and path.is_relative_to(self._root)):
            for text in texts_of(path) if words or phrases else ():
                words -= _words(text)
                phrases -= _phrases(text)
        return words, phrases

    def _former_names(self) -> list[str]:
        def is_missing(path: str) -> bool:
            return not self._named.covers(path) and not self._exists(path)

        reads = {(str(self._root / name), text) for run in self._sources.values() for name, text in run.reads}
        passages = [*self._knowledge.eraser.texts(is_missing), *(read for read in reads if is_missing(read[0]))]
        size = max(MAX_PHRASES // (len(passages) or 1), SMALLEST_SAMPLE)
        samples = [(path, set(sorted(_phrases(text), key=_checksum)[:size])) for path, text in passages]
        unique, shared = self._look_up(self._named, set().union(*(sample for _, sample in samples)), _phrases)
        names = {path for path, sample in samples if len(sample & unique) >= max(1, SAME_TEXT * len(sample - shared))}
        return sorted(names | self._knowledge.eraser.former_names(self._named.covers))

    def _look_up(
        self, targets: Targets, clues: set[str], clues_of: Callable[[str], set[str]]
    ) -> tuple[set[str], set[str]]:
        """Of the clues that some version of the targets has: those that no other indexed file has, and the rest."""

        def among(wanted: set[str], texts: Iterable[str]) -> set[str]:
            return {clue for text in (texts if wanted else ()) for clue in clues_of(text) & wanted}

        def stored(wanted: Callable[[str], bool]) -> Iterator[str]:
            yield from (text for _, text in self._knowledge.eraser.texts(wanted))

        reads = (text for run in self._sources.values() for name, text in run.reads if targets.covers(name))
        present = among(clues, chain(targets.texts(), stored(targets.covers), reads))
        shared = among(present, stored(lambda path: not targets.covers(path) and self._exists(path)))
        return present - shared, shared

    def _with_dependants(self, verdicts: dict[str, RunVerdict]) -> dict[str, RunVerdict]:
        """A follow-up has the text of the run before it. A run and its undo hold the same versions of files."""
        dependants: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
        for run, start in self._starts.items():
            if before := start.request.get("follows"):
                dependants[before].append((run, f"continues {before}"))
            undoes = start.request.get("turns", [start.request["run"]]) if start.command == UNDO else []
            for undone in filter(self._starts.__contains__, undoes):
                dependants[undone].append((run, f"undoes {undone}"))
                dependants[run].append((undone, f"was undone by {run}"))
        waiting = list(verdicts)
        for run in waiting:
            for dependant, reason in dependants[run]:
                if dependant not in verdicts:
                    verdicts[dependant] = RunVerdict(reason, verdicts[run].certain)
                    waiting.append(dependant)
        return verdicts


def _shell_words(text: str) -> set[str]:
    """Whatever could be a path: each line, each quoted string, and each bare word, also inside a script."""
    words = {*text.splitlines(), *_SHELL_WORD.findall(text)}
    try:
        words.update(shlex.split(text))
    except ValueError:
        words.update(re.split("['\"]", text))
    return {word for word in words if word.strip()}


def _checksum(phrase: str) -> int:
    return zlib.crc32(phrase.encode())


def _words(text: str) -> set[str]:
    return {word for word in _WORD.findall(text.casefold()) if len(word) >= SHORTEST_WORD} - STOP_WORDS


def _phrases(text: str) -> set[str]:
    words = _WORD.findall(text.casefold())
    codes = {word for word in words if len(word) >= SHORTEST_CODE and not (word.isalpha() or word.isdigit())}
    length = max(2, min(WORDS_IN_A_PHRASE, len(words)))
    return codes.union(map(" ".join, zip(*(words[start:] for start in range(length)), strict=False)))
