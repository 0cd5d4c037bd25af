"""Mask the secrets in a run's events. The real values that a tool may still need are held only in memory."""

from typing import Any, TypeVar

from strut.base.errors import Refused
from strut.base.secrets.masking import Masker, masks_in, unmasked
from strut.base.secrets.secret_settings import looks_random
from strut.journal.events import Event, Failure, RunStarted

E = TypeVar("E", bound=Event)

UNMASKED_FIELDS = frozenset({"type", "kind", "call", "path", "tool", "model", "harness", "hashes", "opened", "scores"})
"""Event fields that Strut fills in itself and uses as keys."""


class RunSecrets:
    """Only secrets that the user typed or a model wrote can be restored. A secret that a tool read never is."""

    def __init__(self, masker: Masker) -> None:
        self.masker = masker
        self._typed: dict[str, str] = {}
        self._written: dict[str, str] = {}
        self._in_task: set[str] = set()
        masker.refresh()

    def masked(self, event: E) -> E:
        typed = self._typed if isinstance(event, RunStarted) else None
        changes: dict[str, Any] = {}
        for name, value in vars(event).items():
            if isinstance(value, Failure):
                changes[name] = value.but(message=self.masker.text(value.message))
            elif name not in UNMASKED_FIELDS and (masked := self.masker.data(value, typed)) is not value:
                changes[name] = masked
        if typed:
            self.masker.learn(filter(looks_random, typed.values()))
            self._in_task.update(masks_in(changes.get("request", {}).get("text")))
        return event.but(**changes) if changes else event  # type: ignore[return-value]

    def masked_reply(self, result: dict[str, Any]) -> dict[str, Any]:
        """A model may write what looks like a secret, such as a test's fixture."""
        return self.masker.data(result, self._written)

    def restored(self, arguments: Any) -> Any:
        """A call's arguments with typed and model-written secrets restored. Other masks stay."""
        return unmasked(arguments, self._typed | self._written)

    def require_usable_by_model(self, arguments: Any, *, in_a_file: bool) -> None:
        """A model may write a secret from its task to a file, but not use it in a command, which could print it encoded."""
        for mask in masks_in(arguments):
            if mask in self._typed and mask not in self._written and not (in_a_file and mask in self._in_task):
                raise Refused(
                    f"{mask} stands for a secret that the user typed, and can't be used here. Ask the user to do this."
                )
