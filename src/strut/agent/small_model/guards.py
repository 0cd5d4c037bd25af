"""What an agent's model is given, and kept from doing."""

from contextlib import suppress
from dataclasses import dataclass

from strut.agent.changed_tests import tests_are_wanted
from strut.agent.conversation import Conversation
from strut.agent.task import Task
from strut.agent.verify_command import VerifyCommand
from strut.base.config.harness import Entry
from strut.base.errors import StrutError
from strut.models.llm.profile import ModelProfile
from strut.tool_gateway.policy import profile_named
from strut.tools.edit_files import EditFile
from strut.workspace import Workspace
from strut.workspace.notebooks import is_notebook
from strut.workspace.path_rules import is_test

NOT_THE_TEST = Entry(
    "agent.not_the_test", "Error: That is a test, and it says what is wanted. Change the code that it tests instead."
)
TURNS_BEFORE_GIVING_UP = Entry("agent.turns_before_giving_up", 8)
MAX_REFUSED_TEST_EDITS = 2
MOST_COPYABLE = 3


@dataclass(frozen=True)
class GuardPolicy:
    """`must_act` and `blocked_tool` go into every request, but bind only a model that is held to a grammar."""

    profile: ModelProfile
    task: Task
    conversation: Conversation
    check: VerifyCommand

    @property
    def must_act(self) -> bool:
        """Forbid an answer in the first turns while the check fails: small models describe a change and don't make it."""
        is_early = self.conversation.turns < self.check.context.harness[TURNS_BEFORE_GIVING_UP]
        return is_early and self.check.is_cheap and self.check.is_failing

    @property
    def blocked_tool(self) -> str:
        """Forbid an edit right after one that failed: small models send the same edit again."""
        call, kind = self.conversation.messages[-1].answers, self.conversation.events[-1].kind
        return call.name if call and call.name == EditFile.name and kind == "tool_error" else ""

    @property
    def repairs_edits(self) -> bool:
        return self.profile.small

    @property
    def starts_briefly(self) -> bool:
        """Whether it reads so slowly that its first request has the lower limit."""
        return self.profile.small and self.profile.grammars

    @property
    def searches_for_a_fix(self) -> bool:
        """Before its first turn, if the check fails and can be tried often with nobody's approval."""
        check, profile = self.check, profile_named(self.check.context.profile)
        may_try = profile.keeps_changes and check.runs_after_edits
        is_first = not self.conversation.turns and not self.task.follows
        return self.profile.small and self.profile.grammars and is_first and check.is_failing and may_try

    def copyable(self, workspace: Workspace) -> dict[str, str]:
        """The texts of the files that it saw last. A grammar holds an edit's `old` to their lines."""
        texts: dict[str, str] = {}
        for name in self.conversation.files_seen[-MOST_COPYABLE:] if self.profile.grammars else ():
            with suppress(StrutError, OSError):
                texts |= {} if is_notebook(name) else {name: workspace.read(name)[0]}
        return texts

    @property
    def works_at_length(self) -> bool:
        """Whether it keeps a task list, gets fuller instructions, and writes the summary of its own history."""
        return not self.profile.small

    def refusal(self, edited_file: str | None) -> str:
        """Why the file may not be edited, if so: small models change a failing test to agree with the code.

        A model that insists is let through, and the run's outcome has a warning.
        """
        if not (self.profile.small and edited_file and is_test(edited_file) and self.check.is_failing):
            return ""
        file, context = self.check.root / edited_file, self.check.context
        if not file.exists() or file.name in self.task.text or edited_file in context.run.state.changed_files():
            return ""
        if tests_are_wanted(context.run.state):
            return ""
        has_insisted = self.conversation.count("test_edit_refused") >= MAX_REFUSED_TEST_EDITS
        return "" if has_insisted else context.harness[NOT_THE_TEST]
