import random
from itertools import pairwise

import pytest

from strut.base.diffs import net_diff
from strut.workspace.files import Change


def diff(before, after, name="a.txt"):
    return Change(
        name, *(None if each is None else "".join(f"{line}\n" for line in each).encode() for each in (before, after))
    ).diff


@pytest.mark.parametrize("seed", range(40))
def test_several_edits_come_to_the_diff_of_the_first_version_and_the_last(seed):
    chance, versions = random.Random(seed), [[f"-- line {number}" for number in range(40)]]
    for turn in range(chance.randint(1, 6)):
        lines, at = versions[-1], chance.randrange(len(versions[-1]))
        versions.append(
            [
                *lines[:at],
                *(f"new {turn} {each}" for each in range(chance.randrange(3))),
                *lines[at + chance.randrange(3) :],
            ]
        )
    assert net_diff([diff(*pair) for pair in pairwise(versions)]) == diff(versions[0], versions[-1])


def test_a_file_that_is_made_and_edited_is_new_and_one_that_is_put_back_is_unchanged():
    steps = [diff(None, "a"), diff("x", "y", "b.txt"), diff("a", "ab"), diff("y", "x", "b.txt")]
    assert net_diff(steps) == diff(None, "ab")


def test_edits_that_do_not_follow_each_other_are_given_as_they_are():
    steps = [diff("a", "b"), diff("c", "d")]
    assert net_diff(steps) == "\n".join(steps)
