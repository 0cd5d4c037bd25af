"""A tick box or a drop-down list in RTF. Its value is in its settings, and in no text."""

from dataclasses import dataclass, field

from strut.index.readers.mail.rtf_tokens import Control

TICK_BOX, DROP_DOWN = 1, 2
UNCHANGED = 25
"""As a result, it stands for the default."""


@dataclass
class FormField:
    settings: dict[str, int] = field(default_factory=dict)
    choices: list[str] = field(default_factory=list)

    def set_up(self, control: Control) -> None:
        if control.word == "ffl":
            self.choices.append("")
        elif control.word in {"fftype", "ffres", "ffdefres"}:
            self.settings[control.word] = control.number or 0

    @property
    def shown(self) -> str:
        """Nothing for a box of text, whose value follows it as text."""
        result = self.settings.get("ffres", UNCHANGED)
        result = self.settings.get("ffdefres", 0) if result == UNCHANGED else result
        if self.settings.get("fftype") == TICK_BOX:
            return "☒" if result else "☐"
        is_chosen = self.settings.get("fftype") == DROP_DOWN and 0 <= result < len(self.choices)
        return self.choices[result] if is_chosen else ""
