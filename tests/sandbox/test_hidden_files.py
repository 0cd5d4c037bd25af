"""The user replaces a hidden file while a command runs, which takes off whatever is mounted on that file."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from strut import Strut
from strut.workspace.copy.size_limits import Size
from tests.support.files import write
from tests.support.processes import wait_until
from tests.support.repositories import git

URL = "https://me:hunter2hunter2@example.test/r"


def replace(file):
    write(file.parent, {"draft": file.read_text()})
    (file.parent / "draft").rename(file)


@pytest.fixture
def run(backend, workspace, monkeypatch):
    """The output is spelled out, so that masking does not hide what the command saw."""
    monkeypatch.setattr("strut.workspace.copy.size_limits.MAX_IGNORED", Size(3, 10**6))
    git(workspace, "init")

    def execute(command, meanwhile):
        line = f"touch ready; until test -e go; do sleep 0.05; done; ({command}) 2>&1 | sed 's/./&|/g'"
        with Strut(workspace) as strut, ThreadPoolExecutor(1) as thread:
            record = thread.submit(strut.exec, line, timeout=60)
            wait_until(lambda: (workspace / "ready").exists() or record.done())
            meanwhile()
            (workspace / "go").touch()
            return record.result()["output"].replace("|", ""), record.result()["killed"]

    return execute


def test_gits_settings_stay_masked_when_git_rewrites_them(run, workspace):
    git(workspace, "remote", "add", "origin", URL)
    others = [".git/modules/lib/sub/config", ".git/config.worktree", "inner/.git/config"]
    write(workspace, dict.fromkeys([*others, ".git/config.lock"], f"[remote]\nurl = {URL}\n"))

    def rewrite():
        (workspace / ".git/config.lock").unlink()
        git(workspace, "config", "user.name", "Ada")
        for name in others:
            replace(workspace / name)

    output, killed = run(f"cat .git/config* {others[0]} {others[2]} .git/HEAD", rewrite)
    assert (output.count("example.test"), "hunter2" in output, "ref: refs/heads" in output) == (4, False, True)
    assert killed is None


@pytest.mark.parametrize("backend", ["bwrap"], indirect=True)
def test_git_still_sees_no_change_in_a_secret_once_the_index_is_rewritten(run, workspace):
    write(workspace, {".env": "KEY=hunter2hunter2\n", "a.txt": "one\n"})
    git(workspace, "add", "-A")
    git(workspace, "commit", "-m", "first")
    write(workspace, {"a.txt": "two\n"})
    assert run("git diff HEAD --name-only", lambda: git(workspace, "add", "a.txt")) == ("a.txt\n", None)


def test_a_secret_stays_hidden_in_the_copy_and_in_a_large_folder(run, workspace):
    secrets = [".env", "data/.env", "data/deep/.env"]
    files = {".gitignore": "data/", "data/top": "top\n", "data/other/a": "a\n", "data/deep/b": "b\n"}
    write(workspace, files | dict.fromkeys(secrets, "hunter2"))
    (workspace / "data/link").symlink_to("top")
    command = f"cat {' '.join(secrets)} data/link data/other/a data/deep/b; touch data/top 2>/dev/null || echo guarded"
    assert run(command, lambda: [replace(workspace / name) for name in secrets]) == ("top\na\nb\nguarded\n", None)


def test_where_it_cannot_be_kept_hidden_the_command_is_killed_and_its_output_dropped(run, workspace):
    write(workspace / "build", {"CACHEDIR.TAG": "", "a": "", "b": "", "c": "", ".env": "hunter2"})
    assert run("cat build/.env", lambda: replace(workspace / "build/.env")) == ("", "uncovered")
