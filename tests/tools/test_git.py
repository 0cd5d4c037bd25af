"""Commands use real git in a real sandbox, on repositories that the tests make."""

import shutil
import subprocess

import pytest

from strut import Strut, StrutError
from strut.tools.git.command import may_change_git
from tests.support.agents import acting, results, shell
from tests.support.files import tree, write
from tests.support.repositories import git

ME = "Ada <ada@example.test>"


def said(folder, *arguments):
    return git(folder, *arguments).decode().strip()


def commit(folder, files, message="more"):
    write(folder, files)
    git(folder, "add", "-A")
    git(folder, "commit", "-m", message)


@pytest.fixture
def repo(workspace, sandboxed, tmp_path, monkeypatch):
    write(tmp_path, {"gitconfig": "[user]\nname = Ada\nemail = ada@example.test\n", "config/git/ignore": "*.swp\n"})
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    git(workspace, "init", "-b", "main")
    write(workspace, {".git/info/exclude": ".strut"})
    commit(workspace, {"a.txt": "one\n"}, "first")
    return workspace


@pytest.fixture
def asked():
    return []


@pytest.fixture
def run(repo, asked):
    def execute(command, folder=repo, answer=True, **settings):
        with Strut(folder, approve=lambda approval: asked.append(approval.detail) or answer, **settings) as strut:
            return strut.exec(command)

    return execute


def test_a_model_moves_branches_and_commits_as_the_user_and_undo_leaves_git_alone(repo, agents, cli):
    write(repo, {".env": "KEY=hunter2-hunter2", "x.swp": ""})
    line = "git switch -qc topic && echo new > c.txt && git add -A && git -c user.name=Bot commit -qm 'Move it'"
    agents.script = acting({"Move": [shell("git mv a.txt b.txt"), shell(line), "Done."]})
    assert cli("do", "Move it", "--json").json["changes"] == []
    assert "was not approved. Nothing that the command changed was kept" in results(agents.requests[-1])[0]
    assert "Changed a.txt, b.txt and c.txt.\nDone in git: Stage" in (out := cli("do", "Move it", "--yes").out)
    assert out.endswith("Done in git: Switch from the branch main to the branch topic.\n")
    assert said(repo, "log", "-1", "--format=%an <%ae>|%cn <%ce>|%s|%D") == f"{ME}|{ME}|Move it|HEAD -> topic"
    assert (said(repo, "ls-files").split(), said(repo, "status", "-s")) == (["b.txt", "c.txt"], "?? .env")
    git(repo, "fsck", "--strict")
    assert "Create the branch topic" in cli("undo", "--yes").err
    assert (said(repo, "log", "-1", "--format=%s"), sorted(path.name for path in repo.glob("*.txt"))) == (
        "Move it",
        ["a.txt"],
    )


def test_the_approval_shows_what_will_be_done_and_a_no_keeps_nothing(run, repo, asked):
    git(repo, "switch", "-c", "old")
    commit(repo, {"old.txt": ""})
    git(repo, "switch", "main")
    write(repo, {"a.txt": "mine\n"})
    before = tree(repo), said(repo, "show-ref")
    with pytest.raises(StrutError, match="--yes"):
        run("git commit -qam Subject -m Body; git branch -D old; rm a.txt; touch b; git add b", answer=False)
    shown = ("Move the branch main", "leaving 1 commit on no branch", "Stage b", ME, "Subject", "Body", "a.txt | 2")
    assert [part for part in shown if part not in asked[0]] == []
    assert (run("ls")["output"], (tree(repo), said(repo, "show-ref"))) == ("a.txt\n", before)


def test_what_leaves_the_repository_as_it_was_needs_no_approval(run, repo, asked):
    write(repo, {"a.txt": "mine\n"})
    record = run("git stash -q && cat a.txt && git stash pop -q; git config core.pager evil; touch b")
    assert (record["output"], record["changes"], asked) == ("one\n", ["b"], [])
    assert ("settings" in record["notes"][0], "evil" in (repo / ".git/config").read_text()) == (True, False)


def test_a_file_is_marked_to_be_added_and_unmarked_on_approval_but_never_a_secret(run, repo, asked):
    write(repo, {"new/[n].txt": "new\n", "m": "", ".env": "KEY=hunter2-hunter2"})
    assert "+new" in run("git add -N . && git diff")["output"]
    assert "Mark to be added later: m and new/[n].txt" in asked[-1]
    assert git(repo, "status", "-s").decode().splitlines() == [" A m", " A new/[n].txt", "?? .env"]
    assert run("git reset -q m")["git"] == ["Unstage m"]
    with pytest.raises(StrutError, match="hidden"):
        run("git add -Nf .env")
    assert said(repo, "ls-files").split() == ["a.txt", "new/[n].txt"]
    run("git commit -qam new")
    assert (said(repo, "show", "HEAD:new/[n].txt"), said(repo, "status", "-s")) == ("new", "?? .env\n?? m")


def test_profiles_and_rules_keep_their_meaning(run, repo, asked):
    line = "git commit -q --allow-empty -m second && git log --format=%s"
    assert (run(line, profile="testing")["output"], asked) == ("second\nfirst\n", [])
    for settings in ({"profile": "readonly"}, {"rules": [{"action": "deny", "tool": "update_git"}]}):
        with pytest.raises(StrutError, match="refused"):
            run(line, **settings)
    assert said(repo, "log", "--format=%s") == "first"
    assert (bool(run(line, rules=[{"action": "allow", "tool": "update_git"}])["git"]), asked) == (True, [])


def test_a_stash_and_a_merge_with_a_conflict_carry_over_to_the_next_command(run, repo):
    for text in ("mine", "newer"):
        write(repo, {"a.txt": text})
        run(f"git stash push -m {text}")
    run("git switch -c side && git stash pop 'stash@{1}' && git commit -am side && git switch - && git stash pop")
    assert (said(repo, "stash", "list"), said(repo, "show", "side:a.txt")) == ("", "mine")
    run("git commit -am main")
    with pytest.raises(StrutError, match="unfinished"):
        run("git rebase side")
    assert (run("git merge side")["exit_status"], said(repo, "status", "-s")) == (1, "UU a.txt")
    run("echo both > a.txt && git add a.txt && git commit --no-edit")
    assert (len(said(repo, "log", "-1", "--format=%p").split()), said(repo, "status", "-s")) == (2, "")
    assert not (repo / ".git/MERGE_HEAD").exists()


def test_a_branch_is_renamed_and_a_commit_is_checked_out(run, repo):
    run("git branch -m main/old")
    assert (said(repo, "branch"), said(repo, "status", "-s")) == ("* main/old", "")
    run("git switch --detach && git branch -D main/old && git tag -a v1 -m one")
    assert said(repo, "log", "--format=%D") == "HEAD, tag: v1"


def test_a_worktree_and_a_submodule_are_read_and_committed_to(run, repo, tmp_path):
    git(write(tmp_path / "lib", {"l.txt": ""}), "init")
    commit(tmp_path / "lib", {}, "library")
    git(repo, "submodule", "add", "../lib", "lib")
    commit(repo, {".env": "KEY=hunter2-hunter2"}, "second")
    git(repo, "worktree", "add", side := tmp_path / "side")
    git(side, "submodule", "update", "--init")
    for folder in (repo, side):
        look = "git log -1 --format=%s; git -C lib log --format=%s; git status -s"
        assert run(look, folder)["output"] == "second\nlibrary\n"
        assert run("git reset -q --hard && echo two > a.txt && git commit -qam third", folder)["exit_status"] == 0
        assert said(folder, "show", "--name-only", "--format=%s").split() == ["third", "a.txt"]
    assert "submodule" in run("git -C lib commit --allow-empty -m no")["notes"][0]
    with pytest.raises(StrutError, match="another worktree"):
        run("git branch -f main HEAD~2", side)
    run("git commit --allow-empty -m inside", repo / "lib")
    assert said(repo / "lib", "log", "-1", "--format=%s") == "inside"


def test_a_git_file_does_not_open_another_projects_repository(run, repo, tmp_path):
    other = write(tmp_path / "unpacked", {".git": f"gitdir: {repo}/.git\n"})
    assert [run(line, other)["exit_status"] for line in ("git log", "git branch x")] == [128, 128]


def test_hooks_and_filters_run_in_the_sandbox_and_no_run_can_change_them(run, repo, tmp_path):
    script = f"#!/bin/sh\ntouch {tmp_path}/ran 2>/dev/null; echo hook >&2\n"
    names = [f".hooks/{name}" for name in ("pre-commit", "reference-transaction", "post-index-change")]
    write(repo, dict.fromkeys(names, script) | {"up.sh": f"{script}tr a-z A-Z", ".gitattributes": "*.up filter=up"})
    for name in (*names, "up.sh"):
        (repo / name).chmod(0o755)
    for setting in (("core.hooksPath", ".hooks"), ("filter.up.clean", "./up.sh"), ("include.path", "../etc/git")):
        git(repo, "config", *setting)
    assert "hook" in run("echo x > x.up && git add -A && git commit -m second")["output"]
    assert (said(repo, "show", "HEAD:x.up"), (tmp_path / "ran").exists()) == ("X", False)
    before = tree(repo)
    record = run("ln -s . etc; for f in .hooks/pre-commit .hooks/post-merge up.sh .gitmodules; do echo evil >$f; done")
    assert (len(record["warnings"]), tree(repo)) == (5, before)
    with Strut(repo, model="none") as strut:
        for name, text in ((".hooks/pre-push", "evil"), ("etc/git", "evil"), ("bare/HEAD", "ref: refs/heads/x")):
            with pytest.raises(StrutError, match="git would run it"):
                strut.tool("write_file", {"path": name, "content": text})


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),sub", "submodule"),
        ("echo x > .gitmodules; git add -A; git commit -m x; git revert HEAD", "git would run it"),
        ("git init -q --bare b; git add -f b/HEAD", "git would run it"),
        ("git add -f .env", "hidden"),
        ("git branch x; ln -s /etc/hostname .git/refs/heads/y", "not a regular file"),
        ("GIT_COMMITTER_EMAIL=bot@example.test git commit --allow-empty -m x", "as the user"),
        ("touch n; git add n; rm -rf .git/objects/??", "does not accept"),
        ("git tag t $(printf '40000 .git\\0%020d' 0 | git hash-object -wt tree --literally --stdin)", "not accept"),
    ],
)
def test_some_changes_are_refused_whatever_is_approved(run, repo, asked, line, reason):
    write(repo, {".env": "KEY=hunter2-hunter2"})
    before = tree(repo), said(repo, "show-ref"), said(repo, "ls-files", "--stage")
    with pytest.raises(StrutError, match=reason):
        run(line)
    assert (asked, (tree(repo), said(repo, "show-ref"), said(repo, "ls-files", "--stage"))) == ([], before)


def test_a_commit_that_the_user_makes_meanwhile_stays(repo):
    def approve(approval):
        commit(repo, {"mine": ""}, "mine")
        return True

    with Strut(repo, approve=approve) as strut, pytest.raises(StrutError, match="meanwhile"):
        strut.exec("touch b; git add b; git commit -m theirs")
    assert (said(repo, "log", "--format=%s"), (repo / "b").exists()) == ("mine\nfirst", False)


@pytest.mark.parametrize("options", [(), ("--object-format=sha256",)])
def test_the_first_commit_of_a_repository(run, repo, options):
    shutil.rmtree(repo / ".git")
    subprocess.run(["git", "init", "-q", *options], cwd=repo, check=True)
    run("git add a.txt && git commit -m first")
    assert said(repo, "show", "--name-only", "--format=%s").split() == ["first", "a.txt"]


def test_a_script_that_meets_the_read_only_repository_is_told_what_to_do(run, repo):
    write(repo, {"release.sh": "git tag v1"})
    assert "itself has `git add`" in run("sh release.sh")["notes"][0]
    lines = ("git -C . -c a.b='c d' --no-pager commit", "cd x&&git\\\n mv a b", "git merge-base a b", "git log add")
    assert list(map(may_change_git, lines)) == [True, True, False, False]
