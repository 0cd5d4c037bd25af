import threading
from itertools import count, islice

from strut.workers import LocalPool


def test_work_runs_side_by_side_and_comes_back_in_order():
    pair = threading.Barrier(2, timeout=10)
    assert list(LocalPool(2).map(lambda number: (pair.wait(), number)[1], range(20))) == list(range(20))


def test_an_endless_stream_is_read_only_a_little_ahead():
    numbers = count()
    assert list(islice(LocalPool(2).map(str, numbers), 3)) == ["0", "1", "2"]
    assert next(numbers) < 20
