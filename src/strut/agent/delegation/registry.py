"""The agents that a task can be delegated to: three built in, and the user's own in files."""

from pathlib import Path

from pydantic import Field, ValidationError

from strut.base.config.harness import Entry, Harness
from strut.base.config.trust import Trust
from strut.base.data_model import Data, explain
from strut.base.errors import InputError
from strut.base.folders import STATE, short_path, user_config
from strut.plans.yaml_files import CommaList, load_mapping, read_text, yaml_files_in
from strut.tool_gateway.policy import profile_named

VERSION = 1
DEFAULT = "coder"


class AgentCard(Data):
    """An agent's definition. Its profile and tools can only narrow those of the agent that delegates to it."""

    name: str = Field(pattern=r"^[^\W_][\w.-]{0,79}$")
    version: int = VERSION
    description: str = Field(pattern=r"\S")
    """Further lines are examples of tasks for it."""
    capabilities: CommaList = []
    profile: str | None = None
    tools: CommaList | None = None
    instructions: str = ""
    file: str | None = None

    @property
    def summary(self) -> str:
        return self.description.strip().partition("\n")[0]


def _built_in(
    name: str, description: str, instructions: str, **card: object
) -> tuple[Entry[str], Entry[str], AgentCard]:
    entries = Entry(f"agents.{name}.description", description), Entry(f"agents.{name}.instructions", instructions)
    return *entries, AgentCard.model_validate({"name": name, "description": description, **card})


_BUILT_IN = [
    _built_in(
        "explorer",
        "finds and explains things, and changes nothing\nfind where this is defined and used\nexplain how this works\n"
        "list the files that deal with this\nfind out what the documents say",
        "You only look. Answer with what you found, and in which files.",
        capabilities="read, search, explain",
        profile="readonly",
    ),
    _built_in(
        "reviewer",
        "reviews code and runs checks, and changes nothing\nreview the change for mistakes\n"
        "do a code review of this diff, patch or pull request\ncheck whether this is correct\naudit this for security problems",
        "You review, and change nothing. Answer with each fault that you found and where it is, or say that there is none.",
        capabilities="read, search, review, run, test",
        profile="testing",
    ),
    _built_in(
        DEFAULT,
        "changes files and runs commands\nfix the bug\nadd a function or a test\nwrite or update a file\nrename this\n"
        "find the problem and fix it\nrun the command",
        "",
        capabilities="read, search, edit, write, run, test, fix",
    ),
]


class AgentRegistry:
    def __init__(self, workspace: Path) -> None:
        self._workspace = workspace

    def all(self, harness: Harness) -> dict[str, AgentCard]:
        """The project's agents override the user's, which override the built-in ones."""
        built_in = (
            card.but(description=harness[description], instructions=harness[instructions])
            for description, instructions, card in _BUILT_IN
        )
        users = yaml_files_in(user_config().with_name("agents"))
        projects = filter(Trust(self._workspace).accepts, yaml_files_in(self._workspace / STATE / "agents"))
        return {card.name: card for card in (*built_in, *map(_read, users), *map(_read, projects))}


def _read(file: Path) -> AgentCard:
    origin = short_path(str(file))
    document = load_mapping(read_text(file), origin, "an agent", VERSION)
    try:
        card = AgentCard.model_validate({"name": file.stem} | document | {"file": str(file)})
        profile_named(card.profile or "readonly")
    except (ValidationError, InputError) as error:
        cause = explain(error) if isinstance(error, ValidationError) else str(error).removesuffix(".")
        raise InputError(f"{origin} is not a valid agent file: {cause}.") from None
    return card
