import pytest

from tests.support.files import write
from tests.support.repositories import git

RECORDS = {
    "rfc-1.md": "---\nstatus: Final\n---\nThe base. See [the guide](guides/use.md#top) and [a site](https://x.example/a.md).",
    "rfc-2.md": "---\nrequires: 1, 99\nsuperseded-by: 3\n---\nSecond, in UTF-8.",
    "rfc-3.md": "# Third\n\n## Status\n\nSuperseded for now by RFC-004\n",
    "0004-fourth.md": "# RFC-4: Fourth\n\n- **Requires**: RFC 2\n",
    "guides/use.md": "As RFC-0003 says.",
    "tool.py": "# Implements RFC-1\n",
}


@pytest.fixture
def records(cli, workspace):
    folder = write(workspace / "records", RECORDS)
    cli("index", folder)
    return folder


def links(cli, *arguments):
    return [
        (link["from"], link["type"], link["to"]) for link in cli("catalog", "links", *arguments, "--json").json["links"]
    ]


def test_links_run_from_the_document_that_requires_cites_or_supersedes(cli, records):
    assert set(links(cli, "rfc-1.md", "--depth", 9)) == {
        ("rfc-1.md", "cites", "guides/use.md"),
        ("rfc-2.md", "requires", "rfc-1.md"),
        ("rfc-3.md", "supersedes", "rfc-2.md"),
        ("rfc-3.md", "cites", "0004-fourth.md"),
        ("0004-fourth.md", "supersedes", "rfc-3.md"),
        ("0004-fourth.md", "requires", "rfc-2.md"),
        ("0004-fourth.md", "cites", "rfc-2.md"),
        ("guides/use.md", "cites", "rfc-3.md"),
        ("tool.py", "implements", "rfc-1.md"),
        ("tool.py", "cites", "rfc-1.md"),
    }


def test_direction_depth_and_purpose_narrow_the_walk(cli, records):
    assert links(cli, "RFC-2", "--type", "requires", "--direction", "out") == [("rfc-2.md", "requires", "rfc-1.md")]
    assert [
        link[0] for link in links(cli, "records/rfc-1.md", "--type", "requires", "--direction", "in", "--depth", 2)
    ] == [*("rfc-2.md", "0004-fourth.md")]
    assert links(cli, "records:rfc-1.md", "--purpose", "find-implementations") == [
        ("tool.py", "implements", "rfc-1.md")
    ]


def test_a_link_appears_when_its_other_end_does_even_in_another_corpus(cli, records, workspace):
    write(records, {"rfc-99.md": "Late."})
    cli("index", records, write(workspace / "reviews", {"r.md": "On RFC-99 and [the base](../records/rfc-1.md)."}))
    assert sorted(links(cli, "rfc-99.md")) == [("r.md", "cites", "rfc-99.md"), ("rfc-2.md", "requires", "rfc-99.md")]
    assert ("r.md", "cites", "rfc-1.md") in links(cli, "rfc-1.md", "--direction", "in")


def test_a_users_link_survives_edits_and_a_rebuild(cli, records, workspace):
    link = ("rfc-1.md", "rfc-3.md", "--type", "relates")
    assert cli("catalog", "link", *link).status == 0
    write(records, {"rfc-1.md": "Rewritten."})
    (workspace / ".strut/index.db").unlink()
    assert cli("catalog", "setup", "--json").json["links"]["requires"] == 2
    assert links(cli, "rfc-3.md", "--type", "relates") == [("rfc-1.md", "relates", "rfc-3.md")]
    assert cli("catalog", "unlink", *link).status == 0
    assert links(cli, "rfc-3.md", "--type", "relates") == []
    assert "not added a relates link" in cli("catalog", "unlink", *link).error


def test_a_wrong_address_or_type_says_what_would_do(cli, records, workspace):
    cli("index", write(workspace / "copy", {"rfc-1.md": "A copy."}))
    assert "copy:rfc-1.md or records:rfc-1.md" in cli("catalog", "show", "rfc-1.md").error
    assert "no document nope" in cli("catalog", "links", "nope").error
    assert "Use cites" in cli("catalog", "links", "rfc-2.md", "--type", "needs").error


def test_list_show_and_forget(cli, records, notes):
    cli("index", notes)
    assert [
        each["document"] for each in cli("catalog", "list", "--where", "status=Final", "--json").json["documents"]
    ] == ["rfc-1.md"]
    assert "requires: 1, 99" in cli("catalog", "show", "rfc-2.md").out
    assert cli("catalog", "forget", "records", "--json").json["removed"] == len(RECORDS)
    assert {hit["corpus"] for hit in cli("search", "base", "--json").json["hits"]} == {"notes"}


def test_records_of_two_files_may_share_an_id_and_only_changed_ones_count(strut, workspace):
    folder = write(workspace / "d", {"a.csv": "id,text\n1,apple\n2,pear", "b.csv": "id,text\n1,plum"})
    strut.index(folder)
    assert strut.catalog.show("b.csv#1").path.endswith("b.csv")
    write(folder, {"a.csv": "id,text\n0,fig\n1,apple"})
    (result,) = strut.index(folder)
    assert (result.added, result.updated, result.removed, result.unchanged) == (1, 0, 1, 2)
    assert strut.search("apple")[0].lines == (3, 3)


@pytest.mark.parametrize(
    ("source", "code", "targets", "decoys"),
    [
        (
            "src/pkg/a/x.py",
            "import json, pkg.b as b\nfrom . import y\nfrom ..c import thing\nfrom pkg import d",
            ["src/pkg/b.py", "src/pkg/a/y.py", "src/pkg/c/__init__.py", "src/pkg/d.py"],
            ["src/pkg/json.py", "src/pkg/__init__.py", "src/pkg/b.js"],
        ),
        (
            "app/x.ts",
            "import {a} from './y.js'\nimport r from 'react'\nconst z = require('../z')",
            ["app/y.ts", "z/index.js"],
            ["react.js"],
        ),
        (
            "src/x.c",
            '#include "y.h"\n#include <lib/z.h>\n#include <stdio.h>',
            ["src/y.h", "include/lib/z.h"],
            ["src/y.c"],
        ),
        ("src/main.rs", "mod y;\nuse crate::z::{w::Thing};\nuse std::io;", ["src/y.rs", "src/z/w.rs"], ["src/io.rs"]),
        (
            "x.go",
            'package main\nimport (\n"fmt"\n"example.com/m/store"\n)',
            ["store/a.go", "store/b.go"],
            ["store/a_test.go"],
        ),
        ("java/a/X.java", "import a.b.Y;\nimport java.util.List;", ["java/a/b/Y.java"], ["java/a/List.java"]),
        ("lib/x.rb", "require_relative 'y'\nrequire 'gem/z'", ["lib/y.rb", "lib/gem/z.rb"], ["spec/y.rb"]),
    ],
)
def test_an_import_links_to_the_file_that_it_means(strut, workspace, source, code, targets, decoys):
    strut.index(write(workspace / "code", dict.fromkeys(targets + decoys, "x") | {source: code}))
    assert sorted(link.target for link in strut.catalog.links(source, types="requires")) == sorted(targets)
    assert [link.source for link in strut.catalog.links(targets[0], direction="in")] == [source]


def sources_of(cli, document):
    return {source for source, _, _ in links(cli, document, "--direction", "in")}


def test_a_wikilink_finds_its_page_however_it_is_spelled(cli, workspace):
    ways = ["[[Seed Trays v1.2]]", "[[seed-trays v1.2#Sowing|them]]", "![[topics/Seed Trays v1.2.md]]", "[[Flats]]"]
    ways += ["| a |\n|---|\n| [[Seed Trays v1.2\\|x]] |", '---\nrelated: "[[Seed Trays v1.2]]"\n---\nText.']
    files = {f"daily/{number}.md": text for number, text in enumerate(ways)}
    others = {"code.md": "```\n[[Seed Trays v1.2]]\n```", "near.md": "[[Trays]] [[other/Seed Trays v1.2]]"}
    page = {"topics/Seed Trays v1.2.md": "---\naliases: [flats]\n---\nSow in March."}
    cli("index", write(workspace / "vault", files | others | page))
    assert sources_of(cli, "topics/Seed Trays v1.2.md") == set(files)


@pytest.mark.parametrize("remote", ["git@forge.test:me/handbook.git", None])
def test_the_repositorys_own_urls_and_listed_paths_are_links(cli, tmp_path, remote):
    site = "https://forge.test/acme/handbook"
    ways = [
        f"See [it]({site}/blob/main/docs/leave/README.md#top).",
        f"See {site}/-/blob/main/docs/leave/README.md.",
        f"See <{site}/tree/main/docs/leave/>",
        f"---\nsee-also:\n  - {site}/blob/0a1b2c3/docs/leave/README.md\n---\nText.",
        "---\nsee-also:\n  - /docs/leave\n---\nText.",
        "---\nsee-also: [leave]\n---\nText.",
        "# T\n\nSome text is here.\n\n## More\n\nThere is some more of it here.\n\nSee also: leave/README.md",
    ]
    files = {f"{number}.md": text for number, text in enumerate(ways)}
    others = {"foreign.md": "https://forge.test/acme/other/blob/main/README.md", "README.md": "Top."}
    folder = write(tmp_path / "handbook/docs", files | others | {"leave/README.md": "Leave."})
    if remote:
        git(folder.parent, "init")
        git(folder.parent, "remote", "add", "origin", remote)
    cli("index", folder)
    assert (sources_of(cli, "leave/README.md"), sources_of(cli, "README.md")) == (set(files), set())
