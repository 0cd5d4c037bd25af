import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from strut import StrutError
from strut.base.secrets.masking import MASK
from tests.support.fake_secrets import PASSWORD, mask_in, noise, private_key, starred, tokens
from tests.support.files import write

CONFIG = (
    f"development:\n  user: app\n  password: swordfish\nproduction:\n  user: app\n  password: {PASSWORD}\n  pool: 5\n"
)


@pytest.fixture
def file(workspace):
    return write(workspace, {"database.yml": CONFIG, "other.yml": "password: x\n"}) / "database.yml"


def read(strut, path="database.yml", **lines):
    return strut.tool("read_file", {"path": path, **lines})["text"]


def edit(strut, old, new, path="database.yml", **options):
    return strut.tool("edit_file", {"path": path, "old": old, "new": new, **options})


@pytest.mark.parametrize("careful", [False, True])
def test_an_edit_that_holds_or_touches_a_mask_keeps_the_value(strut, file, careful):
    _, mask = MASK.findall(read(strut))
    changed = edit(strut, f"password: {mask}\n  pool: 5", f'db_password: "{mask}"\n  pool: 9', careful=careful)
    assert file.read_text() == CONFIG.replace(
        f"password: {PASSWORD}\n  pool: 5", f'db_password: "{PASSWORD}"\n  pool: 9'
    )
    assert '+  db_password: "***"' in starred(changed["diff"])
    edit(strut, "\nproduction:", "\n  pool: 1\nproduction:", careful=careful)
    assert "password: swordfish\n  pool: 1\n" in file.read_text()
    edit(strut, f'"{mask}"', "${DB_PASSWORD}", careful=careful)
    assert "db_password: ${DB_PASSWORD}\n" in file.read_text()


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-16", "\r\n"), ("latin-1", "\r\n")])
def test_a_file_written_whole_in_another_order_keeps_each_value_with_its_section(strut, file, encoding, line_end):
    def swapped(text):
        first, second = text.split("production:")
        return f"# café\nproduction:{second}{first}"

    file.write_bytes(f"# café\n{CONFIG}".replace("\n", line_end).encode(encoding))
    strut.tool("write_file", {"path": "database.yml", "content": swapped(read(strut, start=2) + "\n")})
    assert file.read_bytes() == swapped(CONFIG).replace("\n", line_end).encode(encoding)


def test_code_around_a_private_key_can_be_read_in_part_and_edited(strut, workspace):
    key, body = private_key()
    write(workspace, {"a.py": (code := f'KEY = """{key}"""\nLIMIT = 1\n')})
    assert starred(read(strut, "a.py", start=4, end=5)) == "***\n***"
    strut.tool("write_file", {"path": "a.py", "content": read(strut, "a.py").replace("LIMIT = 1", "LIMIT = 2\n")})
    assert (workspace / "a.py").read_text() == code.replace("LIMIT = 1", "LIMIT = 2")
    assert strut.tool("grep", {"pattern": body[1][:10].replace("+", ".")})["total"] == 0


def test_a_mask_is_never_written_and_moves_no_secret(strut, file, workspace, backend):
    mask = mask_in(read(strut))
    attempts = [
        ("edit_file", {"path": "other.yml", "old": "x", "new": mask}, "no secret of this file"),
        ("write_file", {"path": "new.yml", "content": f"password: {mask}"}, "no secret of this file"),
        ("write_file", {"path": f"{mask}.yml", "content": "x"}, "a file's name"),
        ("edit_file", {"path": "database.yml", "old": mask, "new": "[secret:masked]"}, "no secret of this file"),
        ("edit_file", {"path": "database.yml", "old": mask, "new": mask[:-2]}, "no secret of this file"),
        ("edit_file", {"path": "database.yml", "old": "pool: 5", "new": f"note: {mask}"}, "no longer be masked"),
        ("edit_file", {"path": "database.yml", "old": f"password: {mask}", "new": f"p: {mask}"}, "no longer be masked"),
        ("edit_file", {"path": "database.yml", "old": "secret", "new": "x"}, "old is not in it"),
        ("run_shell", {"command": f"echo {mask} > new.yml"}, "is a mask"),
        ("rename_symbol", {"name": "pool", "new_name": mask}, "is a mask"),
    ]
    for tool, arguments, reason in attempts:
        with pytest.raises(StrutError, match=reason):
            strut.tool(tool, arguments)
    assert {path.name: path.read_text() for path in workspace.glob("*.yml")} == {
        "database.yml": CONFIG,
        "other.yml": "password: x\n",
    }


def test_a_right_guess_at_part_of_a_secret_gets_the_same_answer_as_a_wrong_one(strut, file):
    def answers(guess):
        with pytest.raises(StrutError) as failure:
            edit(strut, f"word: {guess}", "x")
        return str(failure.value), strut.tool("grep", {"pattern": f"word: {guess}|^.*: [^[]*{guess}"})

    assert answers("sw") == answers("zw")
    assert "swordfish" not in str(answers("sw"))


def test_a_user_who_types_a_secret_has_it_written_found_and_replaced(strut, file, workspace):
    token = tokens()["github"]
    strut.tool("write_file", {"path": "ci.yml", "content": f"token: {token}\n"})
    assert (workspace / "ci.yml").read_text() == f"token: {token}\n"
    assert strut.tool("grep", {"pattern": token})["total"] == 1
    edit(strut, "password: swordfish", "password: barracuda")
    edit(strut, PASSWORD, "Other9value")
    assert file.read_text() == CONFIG.replace("swordfish", "barracuda").replace(PASSWORD, "Other9value")


def test_undo_brings_back_the_real_value(strut, file):
    edit(strut, mask_in(read(strut)), "${DB_PASSWORD}")
    strut.undo()
    assert file.read_text() == CONFIG


def test_text_that_only_looks_like_a_mask_stays_in_the_file_that_has_it(strut, workspace):
    write(workspace, {"a.md": "Masks look like [secret:1f3a9c2e].\n"})
    edit(strut, "like [secret:1f3a9c2e].", "like [secret:1f3a9c2e]!", "a.md")
    assert (workspace / "a.md").read_text() == "Masks look like [secret:1f3a9c2e]!\n"


@settings(max_examples=25)
@given(st.integers(0, 10**6))
def test_any_edit_of_the_lines_as_shown_is_that_edit_of_the_real_lines(strut, workspace, seed):
    chance = random.Random(seed)
    forms = ["a{}_password: {}", 'b{}_secret: "{}"', "url{}: db://app:{}@db/shop", "plain{}: 5"]
    lines = [chance.choice(forms).format(n, f"x{noise(12, seed + n)}7") for n in range(6)]
    lines.insert(chance.randrange(6), f"ci: {chance.choice(list(tokens(seed).values()))}")
    write(workspace, {"a.yml": "\n".join(lines)})
    shown = read(strut, "a.yml").split("\n")
    first, last = sorted(chance.sample(range(8), 2))
    order = chance.choices(range(7), k=chance.randint(0, 4))
    edit(strut, "\n".join(shown[first:last]), "\n".join([*(shown[n] for n in order), "end: 1"]), "a.yml")
    assert (workspace / "a.yml").read_text().split("\n") == [
        *lines[:first],
        *(lines[n] for n in order),
        "end: 1",
        *lines[last:],
    ]
