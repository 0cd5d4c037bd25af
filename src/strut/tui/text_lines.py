"""Turn text into a page's lines. Control characters are removed here, and nothing is parsed as Rich or Textual markup."""

from collections.abc import Callable
from functools import lru_cache, partial

from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.markdown import Markdown
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from rich.theme import Theme
from textual.strip import Strip

from strut.base.safe_text import printable
from strut.presentation.answer_markup import CITE, answer_parser

Line = Strip | Callable[[], Text]
"""Either already rendered, or rendered when it becomes visible."""

BLANK = Strip([])

_STYLES = {
    "markdown.code": "cyan",
    "markdown.link": "cyan",
    "markdown.link_url": "cyan",
    "markdown.table.border": "dim",
}
_CONSOLE = Console(theme=Theme(_STYLES), force_terminal=True, markup=False, emoji=False, highlight=False)


def line(*parts: str | tuple[str, str]) -> Line:
    """Each part is a text, or a text and its style."""
    return partial(joined, *parts)


def joined(*parts: str | tuple[str, str]) -> Text:
    pairs = ((part, "") if isinstance(part, str) else part for part in parts)
    return Text.assemble(*((printable(text.replace("\n", " ").expandtabs(4)), style) for text, style in pairs))


def shortened(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: max(width - 1, 0)]}…"


@lru_cache(maxsize=20_000)
def wrapped(text: str, style: str, width: int, lead: str = "") -> tuple[Line, ...]:
    """Lines after the first are indented by the width of `lead`."""
    if "\n" not in text and cell_len(lead + text) <= width:
        return (line((lead + text, style)),)
    strips = _strips(Text(printable(text.replace("\r\n", "\n")), style), width - len(lead))
    leads = (Segment(" " * len(lead) if number else lead, Style.parse(style)) for number in range(len(strips)))
    return tuple(Strip([first, *strip]) for first, strip in zip(leads, strips, strict=True))


@lru_cache(maxsize=500)
def markdown(text: str, width: int, citations: int = 0, run: str = "") -> tuple[Line, ...]:
    """A click on one of the run's citations opens it."""
    rendered = Markdown("", code_theme="ansi_dark")
    rendered.parsed = answer_parser(citations).parse(text)

    def clickable(segment: Segment) -> Segment:
        # An entity, such as &#x202e;, can decode to a control character.
        content, style = printable(segment.text), segment.style
        if not (style and style.link):
            return Segment(content, style)
        action = f"app.cite({int(style.link.removeprefix(CITE))}, {run!r})"
        return Segment(content, style.clear_meta_and_links() + Style.from_meta({"@click": action}))

    strips = [Strip(map(clickable, strip)) for strip in _strips(rendered, width)]
    used = [number for number, strip in enumerate(strips) if strip.text.strip()]
    return tuple(strips[used[0] : used[-1] + 1]) if used else ()


def rendered(text: str, width: int) -> Text:
    """Markdown as styled text, for a dialog."""
    rows = ([(part.text, part.style or "") for part in to_strip(row)] for row in markdown(text, width))
    return Text("\n").join(Text.assemble(*parts) for parts in rows)


def to_strip(item: Line) -> Strip:
    return item if isinstance(item, Strip) else Strip(item().render(_CONSOLE))


def _strips(renderable: RenderableType, width: int) -> list[Strip]:
    options = _CONSOLE.options.update(width=max(width, 10))
    return list(map(Strip, _CONSOLE.render_lines(renderable, options, pad=False)))
