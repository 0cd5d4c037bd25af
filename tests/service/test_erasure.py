import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing

import pytest

from strut import InputError, Refused, Strut, StrutError
from strut.base.budget import Limits
from strut.base.database import Database
from strut.base.progress import ignore
from strut.code import symbol_cache
from strut.domains.rails import application as rails_index
from strut.evolution import records_db
from strut.evolution.eval.run_one_case import TrialResult
from strut.index.storage import user_db
from strut.journal import Journal, Run
from strut.service.erasure import caches
from tests.conftest import MODELS
from tests.support.agents import acting, edit, shell
from tests.support.crashes import crashing
from tests.support.files import write
from tests.support.model_server import replying
from tests.support.runs import started
from tests.support.traces import holding

SECRET, TITLE, ASPECT = WORDS = ("quixotrying", "zebulonians", "xanthippes")
SALARY = f"---\nowner: {ASPECT}\n---\n# Pay of the {TITLE}\n\nThe salary of the director is {SECRET} a year.\n"
LUNCH = "# Lunch\n\nThe canteen serves soup on Mondays.\n"
OTHERS = {f"hr/rule-{number}.md": f"# Rule {number}\n\nDesk {number} is by the window.\n" for number in range(8)}


@pytest.fixture(autouse=True)
def freed_pages_keep_their_text(monkeypatch):
    """Some builds of SQLite wipe them, which would hide a missing VACUUM."""
    connect = sqlite3.connect

    def careless(*arguments, **options):
        (connection := connect(*arguments, **options)).execute("PRAGMA secure_delete = OFF")
        return connection

    monkeypatch.setattr(sqlite3, "connect", careless)


@pytest.fixture
def office(workspace):
    write(workspace, {"hr/pay.md": SALARY, **OTHERS, "food/lunch.md": LUNCH})
    return workspace


def stored(workspace, *words):
    return holding(workspace / ".strut", *(words or WORDS))


def runs_of(strut):
    return {each.run for each in strut.runs()}


@pytest.mark.parametrize("order", [("forget", "prune"), ("prune", "forget")])
def test_forgetting_a_corpus_and_pruning_erase_it_while_another_strut_is_open(office, strut, server, order):
    server.script = replying(
        statements={"statements": [{"text": f"It is {SECRET}.", "findings": [1]}]}, pay={"pay": SECRET}
    )
    with Strut(office, model="openai:small-3b") as other:
        other.ask("Summarize the salary of the director", "hr")
        other.index("food")
        save_aspect(other, "hr", "pay.md", "band", SECRET)
        (office / "hr/pay.md").write_text("Nothing here.")
        other.search("salary")
        assert stored(office) == ["index.db", "journal.db", "kept.db"]
        with closing(sqlite3.connect(office / ".strut/journal.db")) as journal:
            assert journal.execute("SELECT count(*) FROM replies WHERE body LIKE '%quixot%'").fetchone()[0]
        for step in order:
            strut.forget("hr") if step == "forget" else strut.prune(keep=0)
        assert stored(office) == []
        assert [hit.document for hit in other.search("soup")] == ["lunch.md"]


def save_aspect(strut, corpus, document, key, value):
    knowledge = strut._service.container.knowledge
    knowledge.extracted.save([(knowledge.catalog(print).find(document, corpus=[corpus]), {key: value})])


def test_a_citation_opens_while_its_corpus_or_its_run_remains(office, strut):
    pay = strut.ask("What is the salary of the director?", "hr").citations[0].chash
    soup = strut.ask("When is soup served?", "food").citations[0].chash
    (office / "food/lunch.md").unlink()
    strut.index()
    strut.forget("hr")
    strut.prune()
    assert SECRET in strut.cite(pay).text
    strut.prune(keep=1)
    assert stored(office) == []
    strut.prune(keep=0)
    assert "soup" in strut.cite(soup).text


def test_a_passage_cited_in_one_corpus_outlives_its_copy_in_another(office, strut):
    write(office, {"twin/pay.md": SALARY})
    strut.index(["hr", "twin"])
    cited = strut.ask("What is the salary of the director?", corpus="twin").citations[0].chash
    (office / "twin/pay.md").write_text("Nothing here.")
    strut.index()
    strut.forget("hr")
    strut.prune(keep=0)
    assert (strut.cite(cited).corpus, strut.cite(cited).stale) == ("twin", True)


def test_a_corpus_indexed_again_under_its_name_does_not_keep_the_forgotten_text(office, strut):
    strut.ask("What is the salary of the director?", "hr")
    (office / "hr/pay.md").unlink()
    strut.forget("hr")
    strut.index("hr")
    strut.prune(keep=0)
    assert stored(office) == []


def test_replies_are_reused_after_a_plain_prune_and_for_runs_that_outlast_a_forget(office, modelled, server):
    question = "Summarize when soup is served"
    modelled.ask(question, "food")
    modelled.index("hr")
    modelled.forget_files("hr/pay.md", yes=True)
    modelled.prune(keep=0)
    assert server.requests
    assert modelled.ask(question, "food").usage.model_calls == 0


def test_a_file_is_erased_from_every_corpus_with_its_old_versions_and_the_rest_stays(office, strut):
    first = strut.ask("What is the salary of the director?", "hr")
    follow_up = strut.ask("When is soup served?", "food", follow=True)
    unrelated = strut.ask("When is soup served?", "food")
    save_aspect(strut, "hr", "pay.md", "band", SECRET)
    save_aspect(strut, "food", "lunch.md", "dish", "minestrone")
    strut.catalog.link("rule-1.md", "pay.md", "cites")
    strut.catalog.link("rule-1.md", "rule-2.md", "cites")
    (office / "hr/pay.md").write_text("The director now earns yttriumbars.")
    strut.index(".")
    strut.index()
    forgotten = strut.forget_files("hr/pay.md", yes=True)
    assert stored(office, *WORDS, "yttriumbars") == []
    assert {each.run for each in forgotten.runs} == {first.run, follow_up.run}
    assert (forgotten.documents, forgotten.links, runs_of(strut)) == (2, 1, {unrelated.run})
    assert (office / "hr/pay.md").read_text() == "The director now earns yttriumbars."
    assert "soup" in strut.cite(unrelated.citations[0].chash).text
    assert strut.search("Desk 3", corpus="hr")[0].document == "rule-3.md"
    assert [link.target for link in strut.catalog.links("hr:rule-1.md")] == ["rule-2.md"]
    strut.index(reread=True)
    assert strut.catalog.show("food:lunch.md").aspects["dish"] == "minestrone"


def test_extracted_aspects_stay_when_a_new_release_reads_the_same_file_differently(office, strut, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr("strut.index.knowledge_base._RECIPE", "earlier")
        earlier.setattr("strut.index.ingest.parse.fields_for", lambda file, sidecars: {"read": "another way"})
        strut.index("food")
        save_aspect(strut, "food", "lunch.md", "dish", "minestrone")
        assert "read" in strut.catalog.show("lunch.md").aspects
    strut.index("food")
    aspects = strut.catalog.show("lunch.md").aspects
    assert (aspects["dish"], "read" in aspects) == ("minestrone", False)


def test_extracted_aspects_of_other_files_stay_though_the_index_was_deleted(office):
    with Strut(office, model="none") as strut:
        strut.index(["hr", "food"])
        save_aspect(strut, "hr", "pay.md", "band", SECRET)
        save_aspect(strut, "food", "lunch.md", "dish", "minestrone")
    (office / ".strut/index.db").unlink()
    with Strut(office, model="none") as strut:
        strut.forget_files("hr/pay.md", yes=True)
        assert strut.catalog.show("lunch.md").aspects["dish"] == "minestrone"
    assert stored(office) == []


@pytest.mark.parametrize("path", ["hr/pay.md", "hr"])
def test_a_forgotten_path_stays_out_of_the_index_until_it_is_named(office, strut, cli, path):
    strut.index("hr")
    strut.forget_files(path, yes=True)
    strut.ask("What is the salary of the director?", ".")
    assert f"forgotten, until you run `strut index {path}`" in cli("index").out
    assert f"`strut index {path}`" in cli("ask", "What is the salary?", "hr/pay.md", "--model", "none").error
    assert stored(office) == []
    corpora = set(strut.corpora())
    strut.index(path)
    assert SECRET in strut.search("salary")[0].text
    assert set(strut.corpora()) == corpora


def test_a_new_file_under_the_name_of_a_deleted_one_is_indexed(office, strut):
    strut.index("hr")
    (office / "hr/pay.md").unlink()
    strut.forget_files("hr/pay.md", yes=True)
    write(office, {"hr/pay.md": "Salaries are private."})
    assert strut.index()[0].added == 1


def test_a_file_is_erased_under_its_former_name_too(office, strut):
    strut.ask("What is the salary of the director?", "hr")
    (office / "hr/rule-1.md").unlink()
    (office / "hr/pay.md").rename(office / "wages.md")
    forgotten = strut.forget_files("wages.md", yes=True)
    assert stored(office) == []
    assert forgotten.documents == 1
    assert "hr/pay.md" in forgotten.notes[0]


def test_a_file_is_erased_after_the_workspace_has_moved(office, tmp_path, monkeypatch):
    with Strut(office, model="none") as strut:
        strut.ask("What is the salary of the director?", "hr")
        (office / "hr/pay.md").unlink()
        strut.index()
    monkeypatch.chdir(moved := office.rename(tmp_path / "moved"))
    with Strut(moved, model="none") as strut:
        strut.forget_files("hr/pay.md", yes=True)
    assert stored(moved) == []


def test_other_files_stay_though_the_workspace_was_once_in_a_folder_with_the_forgotten_name(tmp_path, monkeypatch):
    monkeypatch.chdir(old := write(tmp_path / "hr/project", {"hr/pay.md": SALARY, "food/lunch.md": LUNCH}))
    with Strut(old, model="none") as strut:
        strut.ask("What is the salary of the director?", "hr")
        soup = strut.ask("When is soup served?", "food")
    monkeypatch.chdir(moved := old.rename(tmp_path / "moved"))
    with Strut(moved, model="none") as strut:
        strut.forget_files("hr", yes=True)
        assert (stored(moved), runs_of(strut)) == ([], {soup.run})


def test_of_files_from_one_template_only_the_renamed_one_counts_as_a_former_name(workspace, strut):
    template = "This letter confirms that the yearly pay of the person below is {} before tax, as agreed in writing."
    write(workspace, {f"hr/{name}.md": template.format(name) for name in (SECRET, "deleted", "staying")})
    strut.ask("What is the yearly pay?", "hr")
    (workspace / "hr/deleted.md").unlink()
    (workspace / f"hr/{SECRET}.md").rename(workspace / "letter.md")
    assert strut.forget_files("letter.md", yes=True).documents == 1
    assert stored(workspace) == []


def test_records_and_files_outside_the_workspace_are_erased(workspace, strut, tmp_path):
    write(
        tmp_path / "data", {"staff [1].csv": f"id,name,team\n{TITLE},{SECRET},{ASPECT}\nb,Bo,{ASPECT}\n", "a.md": LUNCH}
    )
    (workspace / "link").symlink_to(tmp_path / "data")
    strut.ask("How many documents are there by team?", "link")
    strut.catalog.link(TITLE, "a.md", "cites")
    strut.forget_files("link/staff [1].csv", yes=True)
    assert stored(workspace) == []


READERS = {
    "read": ("read_file", {"path": "./hr/pay.md"}),
    "grep": ("grep", {"pattern": "director"}),
    "search": ("search", {"query": "salary"}),
    "ask": ("ask", {"question": "What is the salary?"}),
    "edit": edit("hr/pay.md", "a year", "a month"),
    "cat": shell("cd hr && cat pay.md"),
    "encode": shell("base64 h*/p*"),
    "archive": shell("tar cf backup.bin hr"),
    "script": shell("sh show.sh"),
    "one word": shell("sh show.sh | grep -o 'qui[a-z]*'"),
}


@pytest.mark.parametrize("is_deleted", [False, True])
def test_every_way_in_which_an_agent_met_the_text_is_erased(office, agents, is_deleted):
    write(office, {"show.sh": "cat hr/pay.md"})
    others = {
        "lunch": ("read_file", {"path": "food/lunch.md"}),
        "note": shell("ls; cat food/lunch.md; echo hello >note"),
    }
    turns = {name: [call, "Done."] for name, call in (READERS | others).items()}
    agents.script = acting({"Next": ["Done."], **{f"Job {name}.": calls for name, calls in turns.items()}})
    with Strut(office) as strut:
        staying = {strut.do(f"Job {name}.").run for name in others}
        for name in READERS:
            strut.do(f"Job {name}.")
        strut.do("Next", follow=True)
        (office / "backup.bin").unlink()
        if is_deleted:
            (office / "hr/pay.md").unlink()
        forgotten = strut.forget_files("hr/pay.md", yes=True)
        assert runs_of(strut) == staying
        assert stored(office) == []
        assert sum(each.can_undo for each in forgotten.runs) == 2
        assert strut.undo().restored == ["note"]
    ledger = [json.loads(line) for line in (office / ".strut/shell-executions.jsonl").read_text().splitlines()]
    assert [bool(line["command"]) for line in ledger] == [True] + [False] * 5


def test_output_of_unknown_origin_is_erased_only_if_the_files_text_at_the_time_is_unknown(office, sandboxed, strut):
    write(office, {"greet.sh": "echo sgniteerg | rev"})
    strut.exec("sh greet.sh")
    assert strut.forget_files("hr/pay.md", dry_run=True).runs == []
    (office / "hr/pay.md").unlink()
    (run,) = strut.forget_files("hr/pay.md", dry_run=True).runs
    assert not run.certain


def test_an_undo_goes_with_its_run_and_commands_that_wrote_the_file_leave_the_ledger(workspace, sandboxed, strut):
    strut.exec(f"echo {SECRET} > pay.txt")
    strut.undo()
    assert {"shell-executions.jsonl", "undo.db"} <= set(stored(workspace))
    strut.forget_files("pay.txt", yes=True)
    assert (stored(workspace), strut.runs()) == ([], [])


def test_the_ledger_loses_a_command_to_a_prune_only_after_a_corpus_is_forgotten(office, sandboxed, strut):
    strut.index("hr")
    strut.exec("echo walrus")
    strut.prune(keep=0)
    assert stored(office, "walrus") == ["shell-executions.jsonl"]
    strut.exec(f"grep {SECRET} hr/pay.md")
    strut.forget("hr")
    strut.prune(keep=0)
    assert stored(office) == []


@pytest.mark.parametrize("how", ["files", "corpus"])
def test_caches_and_notes_of_evaluations_are_erased(workspace, tmp_path, how):
    (models := tmp_path / "models").mkdir()
    for entry in (entry for entry in MODELS.iterdir() if entry.name != "openings"):
        (models / entry.name).symlink_to(entry)
    write(workspace, {"app/models/pay.rb": f"class Pay\n  def {SECRET}; end\nend\n"})
    with Strut(workspace, model="none", models_dir=models) as strut:
        strut.index("app")
        strut.code.map()
        rails_index.Application(workspace, workspace / ".strut")
        write(workspace / ".strut/servers/go/cache", {"module": SECRET}).chmod(0o500)
        write(models, {"openings/saved": SECRET})
        with closing(records_db.EvolutionDatabase(workspace)) as evaluations:
            evaluations.keep("work", "trial", TrialResult(score=0.5, fault=SECRET, trace=SECRET))
            notes = dict.fromkeys(["after", "diagnosis", "hypothesis"], SECRET)
            candidate = records_db.HarnessCandidate(number=1, round=1, parent=0, component="a", before="b", **notes)
            search = records_db.HarnessSearch(suite="s", started="now", candidates=[candidate], changes={"a": SECRET})
            evaluations.begin("work", search)
            assert stored(workspace) == [
                "evolution.db",
                "index.db",
                "rails.db",
                "servers/go/cache/module",
                "symbols.db",
            ]
            strut.forget("app") if how == "corpus" else strut.forget_files("app/models", yes=True)
            assert (stored(workspace), holding(models / "openings", SECRET)) == ([], [])
            assert evaluations.results("work", ["trial"])["trial"].score == 0.5
            assert len(evaluations.searches()) == 1
        assert SECRET in str(strut.code.map())


def test_the_formats_that_are_erased_from_below_are_the_current_ones():
    assert {"symbols.db": len(symbol_cache.MIGRATIONS), "rails.db": len(rails_index.MIGRATIONS)} == caches.PARSE_CACHES
    assert len(records_db.MIGRATIONS) == caches.EVOLUTION_VERSION


@pytest.mark.parametrize("how", ["files", "corpus"])
def test_stores_that_are_no_longer_in_use_are_erased_too(office, how):
    for _ in range(3):
        with Strut(office, model="none") as strut:
            strut.ask("What is the salary of the director?", "hr")
        (office / ".strut/seal").unlink()
    assert len(list(office.glob(".strut/local-*"))) == 2
    with Strut(office, model="none") as strut:
        strut.ask("What is the salary of the director?", "hr")
        if how == "files":
            assert len(strut.forget_files("hr/pay.md", yes=True).runs) == 4
        else:
            strut.forget("hr")
            strut.prune(keep=0)
    assert stored(office) == []


def test_a_damaged_store_that_is_not_in_use_is_named_and_the_rest_is_erased(office, strut):
    strut.ask("What is the salary of the director?", "hr")
    write(office, {".strut/local-old/kept.db": "not a database" * 100})
    with pytest.raises(StrutError, match=r"may still hold the text.*local-old/kept\.db is damaged"):
        strut.forget_files("hr/pay.md", yes=True)
    assert stored(office) == []


def test_a_reader_that_holds_the_log_gives_an_error_and_a_second_try_finishes(office, monkeypatch):
    monkeypatch.setattr("strut.base.database.BUSY_SECONDS", 0.1)
    with Strut(office, model="none") as strut, ExitStack() as stack:
        strut.index("hr")
        reader = stack.enter_context(closing(sqlite3.connect(office / ".strut/index.db")))
        reader.executescript("BEGIN; SELECT count(*) FROM chunks")
        with pytest.raises(StrutError, match=r"Another program is reading .*index\.db"):
            strut.forget("hr")
        reader.rollback()
        strut.forget("hr")
        assert stored(office) == []


def test_nothing_is_erased_while_a_run_is_going(office, strut, monkeypatch):
    monkeypatch.setattr("strut.service.erasure.forget.SECONDS_FOR_RUNS_TO_END", 0.1)
    strut.index("hr")
    with (
        closing(Journal(office / ".strut")) as journal,
        Run.start(journal, started(Limits()), ignore),
        pytest.raises(Refused, match="is still running"),
    ):
        strut.forget_files("hr", yes=True)
    assert list(strut.corpora()) == ["hr"]


def test_a_run_that_was_not_in_the_question_is_not_erased_by_its_answer(office, strut):
    strut.index("hr")
    with (
        Strut(office, approve=lambda approval: bool(strut.ask("What is the salary?"))) as slow,
        pytest.raises(Refused, match="meanwhile"),
    ):
        slow.forget_files("hr/pay.md")
    assert len(strut.runs()) == 1


def test_the_command_says_what_goes_and_needs_approval(office, strut, cli):
    run = strut.ask("What is the salary of the director?", "hr").run
    assert run in cli("forget", "hr/pay.md", "--dry-run").out
    refused = cli("forget", "hr/pay.md")
    assert (refused.status, runs_of(strut)) == (1, {run})
    assert "--yes" in refused.error
    done = cli("forget", "hr/pay.md", "--yes", "--json").json
    assert (done["dry_run"], done["documents"], done["excluded"]) == (False, 1, [str(office / "hr/pay.md")])
    assert [each["run"] for each in done["runs"]] == [run]
    assert "Check the path" in cli("forget", "hr/typo.md", "--dry-run").out
    assert cli("forget", "", "--yes").status == 2


@pytest.mark.parametrize(("answer", "is_erased"), [("y", True), ("", False)])
def test_a_terminal_is_asked_first(office, strut, answer, is_erased):
    run = strut.ask("What is the salary of the director?", "hr").run
    keyboard, terminal = os.openpty()
    os.write(keyboard, f"{answer}\n".encode())
    command = [sys.executable, "-m", "strut", "forget", "hr/pay.md"]
    subprocess.run(command, stdin=terminal, stdout=terminal, stderr=terminal, check=is_erased)
    os.close(terminal)
    with os.fdopen(keyboard, "rb", buffering=0) as screen:
        shown = b""
        while b"[y/N]" not in shown:
            shown += screen.read(4096)
    assert run.encode() in shown
    assert (not stored(office)) == is_erased


def test_forgetting_in_a_folder_with_no_stores_makes_none(workspace, strut):
    with pytest.raises(InputError, match="Nothing is stored"):
        strut.forget_files("a.md", yes=True)
    assert not (workspace / ".strut").exists()


def as_released(workspace):
    """Rewrite `kept.db` in format 2, which had one place for each cited chunk."""
    new = (old := workspace / ".strut/kept.db").rename(workspace / "new.db")
    Database(old, user_db.MIGRATIONS[:2], if_damaged="").close()
    with closing(sqlite3.connect(old)) as connection:
        connection.execute("ATTACH ? AS new", (str(new),))
        connection.executescript(
            "INSERT INTO corpora SELECT * FROM new.corpora; REPLACE INTO cited SELECT chash, passage FROM new.cited"
        )
    new.unlink()


def test_released_citations_open_and_a_corpus_that_the_release_forgot_is_erased_by_a_prune(office):
    with Strut(office, model="none") as strut:
        strut.ask("What is the salary of the director?", "hr")
        soup = strut.ask("When is soup served?", "food").citations[0].chash
        (office / "food/lunch.md").unlink()
        strut.index()
        knowledge = strut._service.container.knowledge
        knowledge._store.forget("hr")
        knowledge.corpora.forget("hr")
        strut.prune(keep=0)
    as_released(office)
    assert "kept.db" in stored(office)
    with Strut(office, model="none") as strut:
        strut.prune()
        assert "soup" in strut.cite(soup).text
    assert stored(office) == []


def test_a_released_citation_that_was_saved_under_a_copy_outlives_the_copy(office):
    write(office, {"twin/pay.md": SALARY})
    with Strut(office, model="none") as strut:
        cited = strut.ask("What is the salary of the director?", "hr").citations[0].chash
        strut.index("twin")
    as_released(office)
    with Strut(office, model="none") as strut:
        assert "twin/pay.md" in strut.forget_files("hr", yes=True).notes[0]
        (office / "twin/pay.md").unlink()
        strut.index()
        assert strut.cite(cited).corpus == "twin"


@pytest.mark.parametrize(
    "commands",
    [[("forget", "wages.md", "hr/rule-1.md", "--yes")], [("catalog", "forget", "hr"), ("prune", "--keep", 1)]],
    ids=["files", "corpus"],
)
def test_killed_at_any_write_the_same_command_finishes_the_job(office, tmp_path, monkeypatch, commands):
    monkeypatch.setenv("STRUT_MODEL", "none")
    with Strut(office) as strut:
        strut.ask("What is the salary of the director?", "hr")
        (office / "hr/pay.md").rename(office / "wages.md")
        strut.tool("read_file", {"path": "wages.md"})
        (office / "wages.md").unlink()
        soup = strut.ask("When is soup served?", "food")
    shutil.copytree(state := office / ".strut", saved := tmp_path / "saved")
    with crashing() as run:
        # This imports what erasing needs, which every fork then inherits.
        run("forget", "wages.md", "--dry-run")
        kills = 0
        for function, when in (("write", "before"), ("shrink", "after")):
            for number in range(1, 100):
                shutil.rmtree(state)
                shutil.copytree(saved, state)
                kill = (f"strut.base.database:Database.{function}", number, when)
                killed = False
                for command in commands:
                    if run(*command, kill=kill)[0] < 0:
                        killed = True
                        assert run(*command)[0] == 0
                assert stored(office) == [], kill
                with closing(Journal(state)) as journal:
                    assert [listing.run for listing in journal.runs()] == [soup.run]
                if not killed:
                    break
                kills += 1
    assert kills > 15


class Office:
    """Random work on two folders. Each version of each file has a word of its own."""

    def __init__(self, strut, seed):
        self.strut, self.random = strut, random.Random(seed)
        self.words = {f"{folder}/{name}.md": [] for folder in ("north", "south") for name in "abcde"}
        self.erased, self.citations = [], {}
        for name in self.words:
            self.edit(name)

    def edit(self, name):
        self.words[name].append(word := "".join(self.random.choices("bcdfghjklmnpqrtvwxz", k=12)) + "ings")
        write(self.strut.workspace, {name: f"---\nowner: {word}\n---\n# {word}\n\nThe code is {word}.\n"})

    def delete(self, name):
        if not name.endswith("a.md"):
            (self.strut.workspace / name).unlink(missing_ok=True)

    def index(self, name):
        self.strut.index(name[:5])

    def ask(self, name):
        answer = self.strut.ask(self.random.choice(["What is the code?", "How many documents are there?"]), name[:5])
        self.citations |= {each.chash: f"{each.corpus}/{each.document}" for each in answer.citations}

    def read(self, name):
        if (self.strut.workspace / name).exists():
            self.strut.tool("read_file", {"path": name})

    def prune(self, name):
        self.strut.prune(keep=self.random.randrange(3))

    def forget_file(self, name):
        if not name.endswith("a.md"):
            other = {each.run for each in self.strut.runs() if name[:5] not in str(self.strut.replay(each.run).request)}
            self.strut.forget_files(name, yes=True)
            assert other <= runs_of(self.strut)
            self.gone(name)

    def forget_corpus(self, name):
        if (corpus := name[:5]) in self.strut.corpora():
            steps = [lambda: self.strut.forget(corpus), lambda: self.strut.prune(keep=0)]
            for step in self.random.sample(steps, 2):
                step()
            self.gone(corpus)

    def gone(self, prefix):
        self.citations = {chash: name for chash, name in self.citations.items() if not name.startswith(prefix)}
        for name in (name for name in self.words if name.startswith(prefix)):
            self.erased += self.words[name]
            self.edit(name)
        assert stored(self.strut.workspace, *self.erased) == []


@pytest.mark.parametrize("seed", range(3))
def test_whatever_went_before_forgotten_words_are_gone_and_other_citations_open(strut, seed):
    office = Office(strut, seed)
    office.index("north")
    actions = {
        "edit": 4,
        "delete": 1,
        "index": 2,
        "ask": 4,
        "read": 1,
        "prune": 1,
        "forget_file": 2,
        "forget_corpus": 1,
    }
    for action in office.random.choices(list(actions), list(actions.values()), k=40):
        getattr(office, action)(office.random.choice(list(office.words)))
        assert all(strut.cite(chash) for chash in office.citations)
    assert office.erased
