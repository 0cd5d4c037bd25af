from collections import Counter

import pytest

from strut.evidence.operator_rows import Row
from strut.evidence.selection.likeness_to_matches import most_alike
from strut.evidence.selection.nearest_clauses import Nearest

PETS = "The tenant may keep a pet."
SURE = Row(text="The tenant may keep a neutered cat or a small dog.")
BICYCLE = Row(text="The tenant may keep a bicycle in the yard behind the bins.")
CAT = Row(text="No surcharge applies to a neutered cat or a small dog.")
NEAREST = Nearest([[SURE], [], [BICYCLE, CAT]], searched=100, having=Counter(tenant=60, keep=20))


def test_a_sure_match_points_to_a_clause_that_has_none_of_the_criterions_words():
    assert most_alike(PETS, NEAREST, {})[2].clause == BICYCLE
    assert most_alike(PETS, NEAREST, {0: SURE})[2].clause == CAT


def test_a_match_is_no_example_for_itself_and_a_row_without_clauses_is_left_out():
    alone, with_itself = most_alike(PETS, NEAREST, {}), most_alike(PETS, NEAREST, {0: SURE})
    assert with_itself[0].likeness == pytest.approx(alone[0].likeness)
    assert list(with_itself) == [0, 2]
