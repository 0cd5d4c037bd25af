"""Add the user's side of a conversation: the task, what they write later, and the notes of the folders that come up."""

from collections.abc import Iterable
from dataclasses import dataclass

from strut.agent.conversation import Conversation
from strut.agent.prompt.first_request import tokens_in
from strut.agent.prompt.initial_prompt import InitialPrompt
from strut.agent.prompt.named_files import ShownFiles
from strut.agent.prompt.project_notes import ProjectNotes
from strut.agent.task import Task
from strut.agent.verify_command import VerifyCommand
from strut.base.config.harness import Entry
from strut.tools.read_files import ReadFile

STEERING = Entry("agent.steering", "The user has just written: {text}")
STEERING_OF_A_CHILD = Entry(
    "agent.steering_of_a_child",
    "The user has written this about the whole task. Follow what bears on your part: {text}",
)


@dataclass(frozen=True)
class UserMessages:
    task: Task
    conversation: Conversation
    check: VerifyCommand
    notes: ProjectNotes
    characters: int
    """How much of a named file is attached."""

    async def add_task(self, hints: list[str], opened: list[str], tokens: int) -> None:
        """What the user did not ask for is shown only as far as the message stays within `tokens`."""
        # A child's task was written by a model, so an `@` in it is only text.
        shown = await self._mentioned("" if self.check.context.path else self.task.text)
        prompt = await InitialPrompt(self.task, self.check, shown).prepare()
        await prompt.add_code(tokens - tokens_in(prompt.text))
        while True:
            notes = self.notes_for([self.task.folder, *shown.paths])
            text = "\n".join(["\n\n".join([*notes.values(), prompt.text]), *hints])
            if tokens_in(text) <= tokens or not prompt.shorten():
                break
        self.conversation.add_user(text, opened=opened, notes=list(notes), **shown.facts)

    async def add_steering(self) -> None:
        context = self.check.context
        while unheard := context.run.state.unheard(context.path):
            shown = await self._mentioned(unheard[0])
            notes = self.notes_for(shown.paths)
            said = context.harness[STEERING_OF_A_CHILD if context.path else STEERING].format(text=unheard[0])
            text = "\n\n".join([said, *notes.values(), *shown.texts])
            self.conversation.add_user(text, kind="steering", notes=list(notes), **shown.facts)

    def notes_for(self, paths: Iterable[str]) -> dict[str, str]:
        return self.notes.above(paths, self.conversation.notes_in_view)

    async def _mentioned(self, text: str) -> ShownFiles:
        context = self.check.context
        # Each message reads under its own path, so that a resumed run takes no earlier read for this one.
        reading = (
            context.within(f"message{len(self.conversation.messages)}") if self.conversation.has_begun else context
        )
        shown = ShownFiles(self.check.tools, self.notes.workspace, reading)
        if context.offered is None or ReadFile.name in context.offered:
            await shown.add_mentioned(text, self.task.folder, self.characters)
        return shown
