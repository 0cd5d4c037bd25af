"""The five views. Each is a pure function from turns and a width to lines."""

from collections.abc import Callable, Sequence

from strut.tui.text_lines import Line
from strut.tui.turn import Turn
from strut.tui.views.changes import changes
from strut.tui.views.conversation import conversation
from strut.tui.views.logs import logs
from strut.tui.views.plan import plan
from strut.tui.views.tasks import tasks

VIEWS: dict[str, Callable[[Sequence[Turn], int], list[Line]]] = {
    view.__name__: view for view in (conversation, plan, tasks, changes, logs)
}
