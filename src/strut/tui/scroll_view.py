"""A scrolling page that draws only the visible lines, so that a long page is as fast as a short one."""

from collections.abc import Sequence

from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from strut.tui.text_lines import BLANK, Line, to_strip


class ScrollPage(ScrollView):
    def __init__(self, name: str, *, sideways: bool) -> None:
        """With `sideways`, it also scrolls horizontally, as far as the widest line shown so far."""
        super().__init__(id=name)
        self.lines: Sequence[Line] = ()
        self._sideways = sideways
        self._widest = 0

    @property
    def content_width(self) -> int:
        return self.scrollable_content_region.width

    def show(self, lines: Sequence[Line], *, keep: int | None = None) -> None:
        """A page that was scrolled to its end stays at the end, but does not scroll past line `keep`."""
        was_at_end = self.scroll_y >= self.max_scroll_y
        self.lines, self.virtual_size = lines, Size(self._widest, len(lines))
        if was_at_end:
            y = min(self.max_scroll_y, len(lines) if keep is None else keep)
            self.scroll_to(y=y, animate=False, immediate=True, force=True)
        self.refresh()

    def render_line(self, y: int) -> Strip:
        left, top = self.scroll_offset
        strip = to_strip(self.lines[top + y]) if top + y < len(self.lines) else BLANK
        if self._sideways and strip.cell_length > max(self._widest, self.content_width):
            self._widest = strip.cell_length
            self.call_later(lambda: self.show(self.lines))
        return strip.apply_style(self.rich_style).crop_extend(left, left + self.size.width, self.rich_style)
