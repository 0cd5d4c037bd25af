"""Agent Skills: folders with a `SKILL.md`. A model sees their descriptions, and loads one when it needs it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from textwrap import shorten

from strut.base.config.harness import Entry, Harness
from strut.base.config.trust import Trust
from strut.base.data_model import Data
from strut.base.errors import InputError, StrutError, as_strut_error
from strut.base.folders import skill_files
from strut.base.progress import Notice, Report
from strut.base.safe_text import listed, one_line, only_if
from strut.index.readers.front_matter import front_matter
from strut.journal import CallContext
from strut.tool_gateway import LOOKING, Tool
from strut.workspace import Workspace, WorkspaceScan
from strut.workspace.path_rules import readable

CATALOG = Entry(
    "agent.skills", "When a task fits one of these skills, first load it with `skill`, and follow it:\n{skills}"
)
LONGEST_DESCRIPTION = 1024
SHORTEST_DESCRIPTION = 40
LONGEST_FILE = 100_000
MOST_FILES_NAMED = 50


@dataclass(frozen=True)
class Skill:
    description: str
    instructions: str
    """As they were when their trust was checked."""
    folder: Path
    files: Workspace
    """The project for one of its own skills, and for one of the user's only that skill's folder."""


def find_skills(workspace: Workspace, report: Report) -> dict[str, Skill]:
    """The user's and the project's, by name. The project's win, if they are trusted."""
    trust, own = Trust(workspace.root), skill_files(workspace.root)
    untrusted = [file for file in own if not trust.accepts_skill(file)]
    if untrusted:
        names = listed([file.parent.name for file in untrusted[:MOST_FILES_NAMED]])
        report(Notice(f"Ignoring the skills that came from elsewhere until you run `strut trust`: {names}."))
    skills: dict[str, Skill] = {}
    for file in [*(file for file in skill_files(Path.home()) if file not in own), *own]:
        try:
            if file not in untrusted:
                skills |= _read(file, workspace if file in own else Workspace(file.parent))
        except (StrutError, OSError) as error:
            report(Notice(f"The skill {file.parent.name} can't be used: {as_strut_error(error)}"))
    return skills


def _read(file: Path, files: Workspace) -> dict[str, Skill]:
    folder = file.parent.resolve()
    text = files.read(str(folder / file.name))[0].replace("\r\n", "\n")
    front = front_matter(text)
    if not (description := front.fields.get("description")):
        raise InputError(f"its {file.name} has no description in its front matter.")
    name = one_line(str(front.fields.get("name") or file.parent.name))[:64]
    instructions = "\n".join(text.split("\n")[front.height :]).strip()
    return {name: Skill(one_line(str(description)), instructions, folder, files)}


def catalog(skills: Mapping[str, Skill], characters: int, harness: Harness) -> str:
    """The skills share `characters` between them. If that leaves too little to describe each, they are only named."""
    if not skills:
        return ""
    each = min((characters - sum(map(len, skills))) // len(skills), LONGEST_DESCRIPTION)
    if each < SHORTEST_DESCRIPTION:
        return harness[CATALOG].format(skills=shorten(", ".join(skills), characters, placeholder=" and more"))
    lines = (f"{name}: {_start_of(skill.description, each)}" for name, skill in skills.items())
    return harness[CATALOG].format(skills="\n".join(lines))


def _start_of(description: str, characters: int) -> str:
    return shorten(description, characters, placeholder="") or description[:characters]


class SkillInput(Data):
    name: str
    file: str = ""


class SkillOutput(Data):
    path: str
    text: str


class LoadSkill(Tool[SkillInput, SkillOutput]):
    name = "skill"
    description = Entry("skill.description", "Load a skill's instructions, or one of its files.")
    contract = LOOKING
    offered = ("name", "file")

    def __init__(self, skills: Mapping[str, Skill], root: Path) -> None:
        self._skills = skills
        self._root = root

    async def run(self, arguments: SkillInput, context: CallContext) -> SkillOutput:
        if not (skill := self._skills.get(arguments.name)):
            raise InputError(f"There is no skill {arguments.name}. The skills are {listed(list(self._skills))}.")
        if arguments.file not in {"", "SKILL.md"}:
            path = str(readable(skill.files.root, str(skill.folder / arguments.file)))
            if not Path(path).is_relative_to(skill.folder):
                raise InputError(f"{arguments.file} is not in the skill's folder.")
            return SkillOutput(path=path, text=_cut(skill.files.read(path)[0]))
        names = await context.blocking(lambda report: WorkspaceScan.of(skill.folder).files)
        others = sorted(name for name in names if name != "SKILL.md")[:MOST_FILES_NAMED]
        place = "Commands can't reach them, so read them with this tool."
        if skill.folder.is_relative_to(self._root):
            place = f"They are in {skill.folder.relative_to(self._root)}."
        text = "\n\n".join([_cut(skill.instructions), *only_if(others, f"[Its files: {', '.join(others)}. {place}]")])
        return SkillOutput(path=str(skill.folder / "SKILL.md"), text=text)

    def render(self, output: SkillOutput) -> str:
        return output.text


def _cut(text: str) -> str:
    return text if len(text) <= LONGEST_FILE else f"{text[:LONGEST_FILE]}\n[Cut off at {LONGEST_FILE:,} characters.]"
