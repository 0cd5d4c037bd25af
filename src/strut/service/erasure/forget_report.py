"""What `forget` erases, as data and in words."""

from strut.base.data_model import Data
from strut.base.folders import short_path
from strut.base.safe_text import counted, listed, one_line

MAX_TEXT = 60
_HEADINGS = {True: "Runs that hold its text:", False: "Runs that may hold it, erased to be safe:"}


class ForgottenRun(Data):
    run: str
    command: str
    text: str
    reason: str
    certain: bool
    """False if it only may hold the text."""
    can_undo: bool
    """It changed files, and that can't be undone once the run is erased."""


class Forgotten(Data):
    paths: list[str]
    dry_run: bool
    documents: int
    citations: int
    links: int
    corpora: list[str]
    """Those that lie wholly inside the paths, and are removed."""
    runs: list[ForgottenRun]
    excluded: list[str]
    """The paths that still exist, and are no longer indexed."""
    notes: list[str]

    def describe(self, verb: str) -> str:
        """`verb` starts the first line, such as "Erased"."""
        counts = {"indexed document": self.documents, "cited passage": self.citations, "hand-made link": self.links}
        parts = [counted(number, noun) for noun, number in (counts | {"run": len(self.runs)}).items() if number]
        parts += [f"the corpus {name}" for name in self.corpora]
        names = listed([short_path(path) for path in self.paths])
        nothing = f"No document, citation or run holds the text of {names}."
        lines = [one_line(f"{verb} {names}: {listed(parts)}." if parts else nothing)]
        for certain, heading in _HEADINGS.items():
            if runs := [run for run in self.runs if run.certain == certain]:
                lines += ["", heading, *map(_line, runs)]
        if undoable := sum(run.can_undo for run in self.runs):
            lines += ["", f"The changes of {counted(undoable, 'run')} stay in your files, and can no longer be undone."]
        return "\n".join([*lines, "", *map(one_line, self.notes)])


def _line(run: ForgottenRun) -> str:
    text = one_line(run.text)
    text = text if len(text) <= MAX_TEXT else f"{text[: MAX_TEXT - 1]}…"
    undo = "; its undo history goes too" if run.can_undo else ""
    return f"  {one_line(run.run)}  {one_line(run.command)}  {text}\n      {one_line(run.reason)}{undo}"
