import subprocess
import sys

import pytest

from benchmarks.measure import measure


def test_a_command_is_charged_for_its_own_memory_alone():
    held = b"x" * 300_000_000
    measured = measure(sys.executable, "-c", "print(len(b'x' * 100_000_000))")
    assert measured.json == 100_000_000
    assert 100 < measured.megabytes < len(held) / 1e6


def test_a_command_that_fails_gives_no_figure():
    command = [sys.executable, "-c", "raise SystemExit(3)"]
    with pytest.raises(subprocess.CalledProcessError) as failure:
        measure(*command)
    assert (failure.value.returncode, failure.value.cmd) == (3, command)
