import json
import random
from pathlib import PurePath

from strut.index.readers import jsonl
from strut.index.readers.jsonl_template import columns_in

USUAL = [7, -2.5, 1e-07, True, None, "", " a b ", "null", "é", "a:1}, {", "two\nlines", "tab\t"]
RARE = ['say "hi"', "back\\", "nul\0", [1, "a"], {"x": 1}, {}]


def read(text):
    *problems, sheet = jsonl.read(text.encode(), PurePath("t.jsonl"))
    return problems, sheet.header, list(sheet.rows()), sheet.lists


def test_lines_of_one_form_are_cut_into_columns():
    piece = '{"id": 1, "to": {"name": "Ad\\u00e1"}}\n{"id": null, "to": {"name": "null"}}\n'
    assert columns_in(piece, 2) == {"id": "1\0", "to.name": "Adá\0null"}


def test_the_table_is_the_same_as_when_each_line_is_parsed(monkeypatch):
    choose, texts = random.Random(1).choice, []
    for _ in range(300):
        values = USUAL + [choose(RARE)] * choose([0, 0, 1])
        style = {"separators": choose([(",", ":"), (", ", ": ")]), "ensure_ascii": choose([True, False])}
        records = ({"a": choose(values), "b é": {"c": choose(values)}, "d": choose(values)} for _ in range(5))
        lines = [json.dumps(record, **style) for record in records]
        lines[choose(range(5))] += choose(["", "", "", "", " x", "\n", '\n{"a": "cut'])
        texts.append("\n".join(lines) + "\n")
    assert sum(columns_in(text, text.count("\n")) is not None for text in texts) > 100
    cut = list(map(read, texts))
    monkeypatch.setattr(jsonl, "columns_in", lambda piece, lines: None)
    assert cut == list(map(read, texts))


def test_lines_that_only_look_like_the_first_are_left_to_the_parser():
    assert columns_in('{"a": 1}\n{"a": 007}\n', 2) is None
    assert columns_in('{"a": {}, "b": 1, "a": 2}\n' * 2, 2) is None
