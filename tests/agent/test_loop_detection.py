import pytest

from strut.agent.loop_detection import without_noise


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("1 failed in 0.31s", "1 failed in 1.20s"),
        ("2026-03-01T09:15:02.118 ERROR no such table", "2026-03-01T09:16:40.007 ERROR no such table"),
        ("assert <Cart object at 0x7f3a10c2b910> is None", "assert <Cart object at 0x7fe1d004a110> is None"),
        ("job 0b0e7c1a-8f0e-4a55-9d3c-2f5f0a6b7c11 failed", "job 5d1c2b3a-0e9f-4c77-8a21-aa10b2c3d4e5 failed"),
        ("Randomized with seed 4711\n(pid 18) exited", "Randomized with seed 90\n(pid 204) exited"),
        ("No such file: /tmp/tmpk3j_x9ab/out.txt", "No such file: /tmp/tmp0zq81mmc/out.txt"),
        ("/tmp/pytest-of-user/pytest-3/test_a0", "/tmp/pytest-of-user/pytest-14/test_a0"),
    ],
)
def test_results_that_differ_only_by_chance_are_the_same(first, second):
    assert without_noise(first) == without_noise(second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("5 failed in 0.3s", "4 failed in 0.3s"),
        ("cart.py:12:9: undefined name", "cart.py:12:30: undefined name"),
        ("assert 0x10 == 0x20", "assert 0x18 == 0x20"),
        ("Downloaded 10%", "Downloaded 20%"),
    ],
)
def test_any_other_figure_is_progress(first, second):
    assert without_noise(first) != without_noise(second)
