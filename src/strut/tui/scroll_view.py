"""A scrolling page that draws only the lines in sight, so that its length costs nothing."""

from collections.abc import Sequence

from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from strut.tui.text_lines import BLANK, Line, drawn


class ScrollPage(ScrollView):
    def __init__(self, name: str, *, sideways: bool) -> None:
        """`sideways`, it scrolls as far as the widest line that has come into sight."""
        super().__init__(id=name)
        self.lines: Sequence[Line] = ()
        self._sideways = sideways
        self._widest = 0

    @property
    def room(self) -> int:
        return self.scrollable_content_region.width

    def show(self, lines: Sequence[Line], *, keep: int | None = None) -> None:
        """A page that was at its end stays there, but not so far that line `keep` is lost from sight."""
        was_at_end = self.scroll_y >= self.max_scroll_y
        self.lines, self.virtual_size = lines, Size(self._widest, len(lines))
        if was_at_end:
            self.scroll_to(
                y=min(self.max_scroll_y, len(lines) if keep is None else keep),
                animate=False,
                immediate=True,
                force=True,
            )
        self.refresh()

    def render_line(self, y: int) -> Strip:
        left, top = self.scroll_offset
        strip = drawn(self.lines[top + y]) if top + y < len(self.lines) else BLANK
        if self._sideways and strip.cell_length > max(self._widest, self.room):
            self._widest = strip.cell_length
            self.call_later(lambda: self.show(self.lines))
        return strip.apply_style(self.rich_style).crop_extend(left, left + self.size.width, self.rich_style)
