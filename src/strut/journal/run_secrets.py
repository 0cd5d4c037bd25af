"""A run's secrets. Its events hold masks, and the values that a tool may still need are kept in memory alone."""

from typing import Any, TypeVar

from strut.base.errors import Refused
from strut.base.secrets.masking import Masker, masks_in, unmasked
from strut.base.secrets.secret_settings import looks_random
from strut.journal.events import Event, Failure, RunStarted

E = TypeVar("E", bound=Event)

OWN_FIELDS = frozenset({"type", "kind", "call", "path", "tool", "model", "harness", "hashes", "opened", "scores"})
"""Fields of events that Strut fills in, and finds things by."""


class RunSecrets:
    """Only a secret that the user typed, or that a model wrote, is ever put back. One that a tool read never is."""

    def __init__(self, masker: Masker) -> None:
        self.masker = masker
        self._typed: dict[str, str] = {}
        self._written: dict[str, str] = {}
        self._in_task: set[str] = set()
        masker.refresh()

    def masked(self, event: E) -> E:
        found = self._typed if isinstance(event, RunStarted) else None
        changes: dict[str, Any] = {}
        for name, value in vars(event).items():
            if isinstance(value, Failure):
                changes[name] = value.but(message=self.masker.text(value.message))
            elif name not in OWN_FIELDS and (masked := self.masker.data(value, found)) is not value:
                changes[name] = masked
        if found:
            self.masker.learn(filter(looks_random, found.values()))
            self._in_task.update(masks_in(changes.get("request", {}).get("text")))
        return event.but(**changes) if changes else event  # type: ignore[return-value]

    def masked_reply(self, result: dict[str, Any]) -> dict[str, Any]:
        """A model may write what looks like a secret, such as a test's fixture."""
        return self.masker.data(result, self._written)

    def restored(self, arguments: Any) -> Any:
        """The arguments of a call, as they were typed or written. Any other mask stays."""
        return unmasked(arguments, self._typed | self._written)

    def require_usable_by_model(self, arguments: Any, *, in_a_file: bool) -> None:
        """A model may put a secret from its task into a file. It may not run one, which could print it in any form."""
        for mask in masks_in(arguments):
            if mask in self._typed and mask not in self._written and not (in_a_file and mask in self._in_task):
                raise Refused(
                    f"{mask} stands for a secret that the user typed, and can't be used here. Ask the user to do this."
                )
