"""Combine a question's conditions. All must hold, except those joined by "or"."""

from bisect import bisect
from collections.abc import Sequence
from typing import NamedTuple

from strut.index.catalog.where import Condition
from strut.tables.phrasing.tagged_question import TaggedQuestion


class Placed(NamedTuple):
    at: int
    condition: Condition


def combined(found: Sequence[Placed], skeleton: TaggedQuestion) -> list[Condition]:
    """Those that must hold. Where the question offers a choice between keys, it goes in `skeleton.either`."""
    columns = skeleton.vocabulary.columns
    sides = _sides(found, skeleton, "or")
    shared = _shared_keys(sides)
    if len(sides) < 2:
        # Two values of a key that has one value can only be meant as a choice: "Final RFCs and Draft RFCs".
        sides = _sides(found, skeleton, "and|,|vs|versus|than")
        equalities = [
            [each for each in side if each.condition.operator == "=" and "*" not in each.condition.value]
            for side in sides
        ]
        if not (shared := {key for key in _shared_keys(equalities) if not columns[key].is_list}):
            return list(dict.fromkeys(each.condition for each in found))
    choices = [[each for each in side if each.condition.key in shared] for side in sides] if shared else _nearest(sides)
    offered = [each for choice in choices for each in choice]
    rest = [each.condition for each in found if each not in offered]
    if len(shared) == 1 and all(each.condition.operator == "=" for each in offered) and len(offered) == len(choices):
        rest.append(Condition(shared.pop(), "=", "|".join(each.condition.value for each in offered)))
    else:
        skeleton.either = [",".join(str(each.condition) for each in choice) for choice in choices]
    return list(dict.fromkeys(rest))


def _sides(found: Sequence[Placed], skeleton: TaggedQuestion, joint: str) -> list[list[Placed]]:
    """The conditions between one such word and the next. A word that has some on both sides is taken."""
    places = sorted(each.at for each in found)
    words = [word for word in skeleton.each(joint) if places and places[0] < word.start() < places[-1]]
    cuts, sides = [word.start() for word in words], dict[int, list[Placed]]()
    for each in sorted(found):
        sides.setdefault(bisect(cuts, each.at), []).append(each)
    for word in words if joint == "or" else ():
        skeleton.take(word)
    return list(sides.values())


def _shared_keys(sides: Sequence[Sequence[Placed]]) -> set[str]:
    return set.intersection(*({each.condition.key for each in side} for side in sides)) if len(sides) > 1 else set()


def _nearest(sides: Sequence[Sequence[Placed]]) -> list[list[Placed]]:
    """In "2020 RFCs that are Final or Core", the choice is between the two that stand beside the "or"."""
    first, *middle, last = sides
    return [
        [each for each in first if each.at == first[-1].at],
        *map(list, middle),
        [each for each in last if each.at == last[0].at],
    ]
