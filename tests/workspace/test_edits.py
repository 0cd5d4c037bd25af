import os
import stat

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from strut import StrutError
from strut.workspace import WorkspaceScan
from strut.workspace.editable_text import EditableText
from tests.support.files import write


@pytest.mark.parametrize("mode", [0o755, 0o600])
@pytest.mark.parametrize(
    "content",
    [
        b"one\r\nred two\r\n",
        b"one\nred two\r\nsix\n",
        b"\xef\xbb\xbfone\nred two",
        b"caf\xe9 one\nred two\n",
        "one\r\nred two".encode("utf-16"),
    ],
)
def test_an_edit_changes_only_its_own_bytes(strut, workspace, content, mode):
    (file := write(workspace, {"a.txt": content}) / "a.txt").chmod(mode)
    strut.tool("edit_file", {"path": "a.txt", "old": "one\nred", "new": "one\ngreen"})
    encoding = "utf-16-le" if content.startswith(b"\xff") else "ascii"
    assert file.read_bytes() == content.replace("red".encode(encoding), "green".encode(encoding))
    assert (stat.S_IMODE(file.stat().st_mode), sorted(each.name for each in workspace.iterdir())) == (
        mode,
        [".git", ".strut", "a.txt"],
    )


LINES = st.lists(st.sampled_from(["a", "b", "é", " ", "\n", "\r\n"]), max_size=8).map("".join)


@given(LINES, LINES, LINES, LINES)
def test_any_edit_gives_the_text_asked_for_and_leaves_the_bytes_around_it(before, old, after, new):
    text, old_text, new_text = (
        EditableText(f"{before}<{old}>{after}"),
        f"<{old}>".replace("\r\n", "\n"),
        new.replace("\r\n", "\n"),
    )
    assume(old_text != new_text)
    edited = text.replaced(old_text, new_text)
    assert str(EditableText.of(edited)) == str(text).replace(old_text, new_text)
    assert (edited.startswith(before.encode()), edited.endswith(after.encode())) == (True, True)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"old": "x = 1"}, "more than once, at lines 1 and 3"),
        ({"old": "y  = 2"}, "not in it. The nearest is line 2"),
        ({"old": "y = 2", "sha256": "0" * 64}, "changed since it was read"),
        ({"old": "y = 2", "path": "b.py"}, "no file b.py"),
    ],
)
def test_an_edit_that_does_not_fit_is_refused_and_writes_nothing(strut, workspace, arguments, reason):
    write(workspace, {"a.py": (content := "x = 1\ny = 2\nx = 1\n")})
    with pytest.raises(StrutError, match=reason):
        strut.tool("edit_file", {"path": "a.py", "new": "z"} | arguments)
    assert (workspace / "a.py").read_text() == content


@pytest.mark.parametrize(
    "path",
    [
        "../out/x",
        "{out}/x",
        "linked/x",
        "dangling",
        "inner",
        ".git/hooks/pre-commit",
        ".GIT/x",
        ".strut/config.toml",
        "env/bin/python",
        ".env",
        "sub/.git/x",
    ],
)
def test_nothing_is_written_outside_or_where_the_host_would_run_it(strut, workspace, tmp_path, path):
    (outside := tmp_path / "out").mkdir()
    write(workspace, {"env/pyvenv.cfg": ""})
    for name, target in {"linked": outside, "dangling": outside / "x", "inner": workspace / "gone"}.items():
        (workspace / name).symlink_to(target)
    with pytest.raises(StrutError) as raised:
        strut.tool("write_file", {"path": path.format(out=outside), "content": "x"})
    assert (raised.value.code, list(outside.iterdir()), (workspace / path.format(out=outside)).exists()) == (
        "refused",
        [],
        False,
    )


def test_secrets_are_neither_read_nor_listed_nor_searched(strut, workspace):
    key = f"-----BEGIN PRIVATE KEY-----\n{'A' * 64}\nhunter2"
    write(
        workspace,
        {
            ".env": "hunter2",
            ".ssh/known": "hunter2",
            "notes.txt": key,
            "a.txt": "plain",
            "junk.log": "noise",
            ".git/modules/s/config": "hunter2",
            ".gitignore": "*.log",
        },
    )
    (workspace / "alias").symlink_to(".env")
    os.mkfifo(workspace / "pipe")
    for path in (".env", ".ssh/known", ".git/modules/s/config", "alias", "notes.txt", "pipe", "."):
        with pytest.raises(StrutError, match=r"hidden|not a regular file|a folder"):
            strut.tool("read_file", {"path": path})
    assert strut.tool("grep", {"pattern": "hunter|plain"})["matches"] == [{"path": "a.txt", "line": 1, "text": "plain"}]
    assert strut.tool("grep", {"pattern": "noise", "path": "junk.log"})["total"] == 1
    assert not {".env", ".ssh/known", "junk.log"} & set(strut.tool("list_files")["files"])


def test_a_folder_that_cannot_be_entered_is_hidden_and_the_rest_is_still_guarded(workspace, monkeypatch):
    write(workspace, {"locked/x": "", ".env": "", "a.txt": ""})
    opening = os.open

    def refusing(path, *flags):
        if path == f"{workspace}/locked/":
            raise PermissionError
        return opening(path, *flags)

    monkeypatch.setattr(os, "open", refusing)
    survey = WorkspaceScan.of(workspace)
    assert (sorted(path.name for path in survey.hidden), survey.protected, list(survey.files)) == (
        [".env", "locked"],
        [workspace / ".git"],
        ["a.txt"],
    )


def test_a_long_file_is_read_in_parts_and_a_pattern_that_never_ends_is_stopped(strut, workspace):
    write(workspace, {"a.txt": "".join(f"line {number}\n" for number in range(1, 5001)), "b.txt": "a" * 60 + "!"})
    first = strut.tool("read_file", {"path": "a.txt"})
    assert strut.tool("read_file", {"path": "a.txt", "start": first["lines"][1] + 1})["text"].startswith(
        f"line {first['lines'][1] + 1}\n"
    )
    with pytest.raises(StrutError, match="too long"):
        strut.tool("grep", {"pattern": r"^(a|aa)+\1$", "path": "b.txt"})
