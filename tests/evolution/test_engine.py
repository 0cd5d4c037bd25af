import random
from itertools import product

import pytest

from strut import StrutError
from strut.base.budget import Limits, Usage
from strut.evolution import statistics
from tests.support.simulation import cases, simulated

NOISES = [
    lambda chance: float(chance.random() < 0.5),
    lambda chance: chance.random(),
    lambda chance: chance.random() ** 4,
]


def test_of_200_searches_with_nothing_better_to_find_at_most_5_percent_promote(workspace):
    searches = []
    for number in range(200):

        def luck(case, knob, number=number):
            return {"score": NOISES[number % 3](random.Random(f"{number} {case.spec.id} {knob}"))}

        searches.append(simulated(workspace, cases(40, f"suite {number}"), luck, rounds=1))
    tested, promoted = sum(each.p is not None for each in searches), sum(each.promoted for each in searches)
    print(f"{promoted} of 200 promoted; {tested} put a candidate to the test")
    assert tested > 140
    assert promoted <= 10


def test_a_real_gain_is_promoted_and_each_further_test_on_those_cases_is_stricter(workspace):
    seen = []

    def outcome(case, knob):
        seen.append((case.is_held_out, knob))
        return {"score": 0.9 - abs(knob - 0.7)}

    first = simulated(workspace, cases(40), outcome)
    assert (first.promoted, first.changes, first.alpha) == (True, {"knob": 0.7}, 0.025)
    assert {knob for is_held_out, knob in seen if is_held_out} == {0, 0.7}
    assert [(each.parent, each.after, each.verdict) for each in first.candidates[3:]] == [
        (0, 0.7, "kept"),
        (0, 0.9, "no better"),
        (4, 0.6, "no better"),
        (4, 0.8, "no better"),
    ]
    assert simulated(workspace, cases(50)[5:], outcome).alpha == pytest.approx(0.05 / 6)
    assert sum(map(statistics.alpha_for, range(1, 10_000))) < 0.05


@pytest.mark.parametrize(
    ("outcome", "reason"),
    [
        (lambda case, knob: {"score": 0.5 if case.is_held_out else knob}, "not statistically significant"),
        (lambda case, knob: {"score": knob, "usage": Usage(1, 100 + 30 * bool(knob))}, "No candidate did better"),
        (
            lambda case, knob: {"score": knob, "usage": Usage(1, 100 + 30 * bool(knob) * case.is_held_out)},
            "over 25% more tokens",
        ),
        (lambda case, knob: {"score": 0, "error": "failed"} if knob else {"score": 0.5}, "No candidate did better"),
    ],
    ids=["overfitted", "costly", "costly when held out", "crashing"],
)
def test_what_is_not_promoted(workspace, outcome, reason):
    search = simulated(workspace, cases(40), outcome)
    assert (search.status, search.promoted, reason in search.reason) == ("completed", False, True)


def test_a_suite_that_is_too_small_says_so_and_runs_nothing(workspace):
    assert "too small to decide anything" in simulated(workspace, cases(5) * 4, None).reason


def test_a_search_keeps_enough_of_its_budget_for_the_test(workspace):
    search = simulated(
        workspace,
        cases(40),
        lambda case, knob: {"score": knob, "usage": Usage(1, 10)},
        rounds=50,
        limits=Limits(calls=200),
    )
    assert search.promoted
    assert 100 < search.usage.model_calls <= 200


@pytest.mark.parametrize("at", [5, 30, 100, 170])
def test_a_search_that_is_stopped_anywhere_comes_to_the_same_end(tmp_path, at):
    calls = []

    def outcome(case, knob, stop=None):
        calls.append(1)
        if len(calls) == stop:
            raise KeyboardInterrupt
        return {"score": 0.9 - abs(knob - 0.7)}

    for name in "ab":
        (tmp_path / name).mkdir()
    whole, needed = simulated(tmp_path / "a", cases(40), outcome), len(calls)
    calls.clear()
    with pytest.raises(KeyboardInterrupt):
        simulated(tmp_path / "b", cases(40), lambda *given: outcome(*given, at))
    assert simulated(tmp_path / "b", cases(40), outcome).but(seconds=0) == whole.but(seconds=0)
    assert len(calls) <= needed + 6


def test_the_paired_test_agrees_with_counting_every_flip(monkeypatch):
    gains = [0.3, -0.1, 0.25, 0, 0.4, -0.2, 0.15, 0.05, 0.5]
    counted = (
        sum(sum(map(float.__mul__, signs, gains)) >= sum(gains) - 1e-9 for signs in product([1.0, -1.0], repeat=9))
        / 2**9
    )
    assert statistics.p_of_gain(gains) == counted
    monkeypatch.setattr(statistics, "EXACT_UP_TO", 0)
    assert statistics.p_of_gain(gains) == pytest.approx(counted, abs=0.01)
    assert statistics.p_of_gain([1] * 9 + [-1]) == 11 / 1024
    assert statistics.of_scores([1] * 9 + [0] * 3) == pytest.approx((0.468, 0.911), abs=0.001)
    assert statistics.of_gain([0.1, 0.2, 0.3, 0.4, 0.5, 0.6]) == pytest.approx((0.154, 0.546), abs=0.001)


def test_an_outage_stops_a_search_where_a_candidate_that_breaks_the_server_does_not(workspace):
    down = []

    def outage(case, knob):
        down.extend([True] * bool(case.is_held_out and knob))
        return {"score": 0, "error": "model"} if down else {"score": knob}

    with pytest.raises(StrutError, match="could not be run"):
        simulated(workspace, cases(40), outage)
    resumed = simulated(workspace, cases(40), lambda case, knob: {"score": knob})
    assert (resumed.search, resumed.promoted, resumed.alpha) == (1, True, 0.025)
    broken = simulated(
        workspace, cases(40), lambda case, knob: {"score": 0, "error": "model"} if knob > 0.6 else {"score": knob}
    )
    assert (broken.promoted, broken.changes) == (True, {"knob": 0.6})
