import re
import shlex

from strut.agent.skills import find_skills
from strut.base.progress import ignore
from strut.workspace import Workspace
from tests.support.files import NOTES, write


def test_the_skill_is_installed_where_agents_look_and_an_edited_copy_is_kept(cli, workspace, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    file = tmp_path / "home/.agents/skills/strut/SKILL.md"
    assert cli("skill", "~/.agents/skills", "--json").json["file"] == str(file)
    assert file.read_text() == cli("skill").out
    assert 100 < len(find_skills(Workspace(workspace), ignore)["strut"].description) <= 1024
    file.write_text("Mine.")
    assert "--force" in cli("skill", file.parents[1]).error
    assert file.read_text() == "Mine."
    assert cli("skill", file.parents[1], "--force").status == 0
    assert file.read_text() == cli("skill").out


def test_the_skills_examples_run_and_give_the_fields_that_it_names(cli, workspace, monkeypatch):
    monkeypatch.setenv("STRUT_MODEL", "none")
    write(workspace / "docs", NOTES | {"policy.md": "---\nstatus: Final\n---\nEviction drops the oldest entry."})
    write(workspace / "data", {"sales.csv": "region,amount\nnorth,2\nnorth,3\n"})
    skill, printed, said = cli("skill").out, "", {}
    for line in "".join(re.findall(r"(?s)```sh\n(.*?)```", skill)).splitlines():
        for placeholder, pattern in [(r"chash:\w+", r"chash:\w+"), ("RUN", r"\d{8}-\d{6}-\w{6}")]:
            line = re.sub(placeholder, ["", *re.findall(pattern, printed)][-1], line)
        result = cli(*(words := shlex.split(line)[1:]))
        assert result.status == 0, f"{line}\n{result.err}"
        printed += result.out
        said |= {words[0]: result.json} if "--json" in words else {}
    assert said["sql"]["rows"] == [["north", 5]]
    assert [hit["document"] for hit in said["search"]["hits"]] == ["policy.md"]
    assert "not safe" in said["ask"]["answer"]
    assert set(re.findall(r"(?m)^\| `(\w+)` \|", skill)) <= said["ask"].keys()
