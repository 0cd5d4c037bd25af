import io
import json
from dataclasses import replace

import docx

from strut.base.secrets.masking import MASK
from tests.mcp_server.test_server import calling, with_client
from tests.support.fake_secrets import PASSWORD, noise, private_key, starred, stored, tokens
from tests.support.files import write


def word_file(text):
    document, data = docx.Document(), io.BytesIO()
    document.add_paragraph(text)
    document.save(data)
    return data.getvalue()


def test_no_part_of_the_index_of_a_folder_outside_the_workspace_holds_a_secret(strut, workspace, tmp_path):
    secrets = [f"{noise(12, n)}4k".lower() for n in range(6)]
    token, (key, body) = tokens()["anthropic"], private_key()
    files = {
        "sub/.env": f"SERVICE={secrets[0]}\n",
        "client_secret.json": json.dumps({"web": {"client_secret": secrets[1]}}),
        "report.docx": word_file(f"The service refused {secrets[0]} and {secrets[1]}."),
        "database.yml": f"db:\n  password: {secrets[2]}\n",
        "page.md": f"---\ntitle: Login {token}\napi_key: {secrets[3]}\n---\n\n# {'Long ' * 16}{token}\n\nSee [it](https://me:{secrets[4]}@example.com).\n\n{key}",
        "users.csv": "id,name,password\n1,Ada,swordfish\n",
        "keys.jsonl": json.dumps({"id": token, "text": "A key.", "login": {"password": secrets[5]}}),
    }
    (indexed,) = strut.index(write(tmp_path / "elsewhere", files))
    assert sorted(skipped.path for skipped in indexed.skipped) == ["client_secret.json", "sub/.env"]
    texts = [starred(hit.text) for hit in strut.search("service password", limit=20)]
    assert {"db:\n  password: ***", "The service refused *** and ***."} <= set(texts)
    kept = stored(workspace).lower()
    assert not [secret for secret in (*secrets, "swordfish", token[13:30], *body) if secret.lower() in kept]


def test_a_citation_after_a_masked_key_has_the_right_lines_and_goes_stale_with_its_file(strut, workspace):
    text = f"# Deploy\n\n```\n{private_key()[0]}```\n\n# Limits\n\nThe cache holds 10 entries.\n"
    write(workspace, {"notes/a.md": text})
    citation = strut.ask("How many entries does the cache hold?", "notes").citations[0]
    line = text.split("\n").index("The cache holds 10 entries.") + 1
    assert tuple(citation.lines) == (line, line)
    assert not strut.cite(citation.chash).stale
    write(workspace, {"notes/a.md": text.replace(private_key()[0], private_key(seed=1)[0])})
    assert strut.cite(citation.chash).stale


def test_a_value_that_becomes_a_secret_leaves_the_index_at_the_next_refresh(strut, workspace):
    strut.index(write(workspace / "notes", {"a.md": f"The service refused {PASSWORD}.\n"}))
    assert PASSWORD in strut.search("service")[0].text
    write(workspace, {".env": f"SERVICE={PASSWORD}\n"})
    strut.index()
    assert starred(strut.search("service")[0].text) == "The service refused ***."


def test_a_chunk_that_the_first_release_kept_is_masked_for_an_mcp_client(strut, notes):
    strut.index(notes)
    old = replace(strut.search("cache")[0], chash=f"chash:{'a' * 64}", text=f"password: {PASSWORD}")
    strut._service.container.knowledge.citations.save([old])

    async def talk(client):
        assert MASK.fullmatch((await calling(client)("cite", chash=old.chash))["text"].removeprefix("password: "))

    with_client(talk)
