import os
import signal
import time

import pytest

from strut.base import limited_process
from strut.base.errors import StrutError
from strut.base.limited_process import ProcessLimits, Stopped, call_limited
from tests.support.files import write

CAPS = ProcessLimits(seconds=1, megabytes=100)


@pytest.fixture(autouse=True)
def no_idle_process():
    limited_process._stop_idle()


def test_results_and_errors_come_back_from_one_other_process():
    process = call_limited(CAPS, os.getpid)
    call_limited(CAPS, print, "noise", "on its output")
    with pytest.raises(ValueError, match="invalid literal"):
        call_limited(CAPS, int, "x")
    assert call_limited(CAPS, os.getpid) == process != os.getpid()


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("while True: pass", "limit of 1 seconds"),
        ("import re; re.match('(a+)+b', 'a' * 99)", "limit of 1 seconds"),
        ("import time; held = b'x' * 150_000_000; time.sleep(60)", "limit of 100 MB"),
        ("b'x' * 10**13", "limit of 100 MB"),
        ("import ctypes; ctypes.string_at(0)", "crashed .Segmentation fault"),
    ],
)
def test_a_call_that_runs_away_or_crashes_is_stopped_and_the_next_one_works(code, cause):
    process = call_limited(CAPS, os.getpid)
    with pytest.raises(Stopped, match=cause):
        call_limited(CAPS._replace(seconds=1 if "seconds" in cause else 30), exec, code)
    with pytest.raises(ProcessLookupError):
        os.kill(process, 0)
    assert call_limited(CAPS, abs, -1) == 1


def test_waiting_does_not_use_up_the_time():
    assert call_limited(CAPS._replace(seconds=0.1), time.sleep, 0.3) is None


def test_a_process_that_died_while_idle_is_replaced():
    os.kill(process := call_limited(CAPS, os.getpid), signal.SIGKILL)
    os.waitid(os.P_PID, process, os.WEXITED | os.WNOWAIT)
    assert call_limited(CAPS, os.getpid) != process


def test_it_imports_nothing_from_the_current_folder(workspace, monkeypatch):
    write(workspace, {"pickle.py": "raise SystemExit"})
    monkeypatch.syspath_prepend("")
    assert call_limited(CAPS, abs, -1) == 1


def test_a_process_that_cannot_start_is_not_blamed_on_the_call():
    limited_process.start_early(["no_such_module"])
    with pytest.raises(StrutError, match="could not start"):
        limited_process._idle[0].call(CAPS, abs, (-1,))
