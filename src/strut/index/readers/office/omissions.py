"""What a reader of office files leaves out, told once for each kind."""

from collections import defaultdict
from collections.abc import Iterator

from strut.base.safe_text import counted, listed
from strut.index.documents import Problem

LARGE_PICTURE = 30
"""Square inches: a third of a page. Smaller pictures are seldom scans or tables, and are not reported."""
MOST_PLACES = 10


class Omissions:
    def __init__(self) -> None:
        self.place = ""
        self._places: dict[str, list[str]] = defaultdict(list)

    def add(self, noun: str) -> None:
        self._places[noun].append(self.place)

    def add_picture(self, square_inches: float) -> None:
        if square_inches >= LARGE_PICTURE:
            self.add("large picture")

    def problems(self) -> Iterator[Problem]:
        for noun, places in self._places.items():
            named = list(dict.fromkeys(filter(None, places)))
            shown = [*named[:MOST_PLACES], *(["others"] if named[MOST_PLACES:] else [])]
            where = f" ({listed(shown)})" if shown else ""
            yield Problem(f"{counted(len(places), noun)} {'is' if len(places) == 1 else 'are'} not read{where}")
