from pathlib import PurePath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from strut.index.ingest.chunking import CHUNK_TOKENS, caption, chunk
from strut.index.readers import format_of
from strut.index.text.sentences import sentences
from strut.index.text.strip_markup import plain
from strut.index.text.token_estimate import estimate_tokens

PIECES = [
    *(
        "# Title\n",
        "## Part\n",
        "Setext\n===\n",
        "\n",
        "\n\n",
        "```\n",
        "- item\n",
        "    - deep\n",
        "1. one\n",
        "> quote\n",
    ),
    *("| a | b |\n|---|---|\n| c | d |\n", "**Key**: value\n", "**Cons:**\n", "---\n", "[ref]: http://x\n", "<>\n"),
    *(
        "A sentence of a few words. ",
        "word " * 300,
        "長" * 700,
        "x" * 3000,
        "> " * 30 + "nested\n",
        "\t",
        "\x0c",
        "\u2028",
    ),
]


def read(text, name="a.md"):
    (document,) = format_of(PurePath(name)).read(text.encode(), PurePath(name))
    return document


def excerpts(text, name="a.md"):
    return [
        ((*each.headings, *excerpt.leads), plain(each.text[excerpt.start : excerpt.end]))
        for each in chunk(read(text, name))
        for excerpt in each.excerpts
    ]


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join), st.sampled_from(["a.md", "a.txt"]))
def test_chunks_lose_no_word_stay_small_and_know_their_lines(text, name):
    document = read(text, name)
    chunks = list(chunk(document))
    assert [letter for each in chunks for letter in each.text if letter.isalpha()] == list(filter(str.isalpha, text))
    lines = text.split("\n")
    for each in chunks:
        assert estimate_tokens(f"{caption(document.title, each.headings)}\n{each.text}") <= CHUNK_TOKENS
        assert each.text.count("\n") == each.lines[1] - each.lines[0]
        assert each.text in "\n".join(lines[each.lines[0] - 1 : each.lines[1]])
        for excerpt in each.excerpts:
            assert each.text[excerpt.start : excerpt.end].split("\n")[0] in lines[excerpt.lines[0] - 1]


def test_an_excerpt_knows_its_headings_and_what_introduces_it():
    long = "It is slow" + " and slower" * 40
    text = f"""---
title: Stores
---
## Options
### Redis
**Cons:**

- {long}
- It needs a server.

```
# not a heading
```
## Sizes
| Name | Size |
|---|---|
| small | 1 |
"""
    assert read(text).title == "Stores"
    assert excerpts(text)[1:] == [
        (("Options", "Redis", "Cons"), long),
        (("Options", "Redis", "Cons"), "It needs a server."),
        (("Options", "Redis"), "``` # not a heading ```"),
        (("Sizes", "| Name | Size |"), "| small | 1 |"),
    ]


def test_a_short_thought_is_quoted_as_one():
    text = "**Risk**: It fills.\n\n**Mitigation**:\n- Evict.\n- Warn.\n\n**Risk**: It leaks.\n\nUnrelated."
    assert [wording for _, wording in excerpts(text)] == [
        "Risk: It fills. – Mitigation: Evict. – Warn.",
        "Risk: It leaks.",
        "Unrelated.",
    ]


def test_plain_text_follows_underlined_headings_and_bullets():
    text = "Guide\n=====\n\nSetup\n-----\nYou need:\n- a key\n- a lock\n"
    assert excerpts(text, "a.txt")[1:] == [
        (("Setup", "You need"), "a key"),
        (("Setup", "You need"), "a lock"),
    ]


@pytest.mark.parametrize(
    "parts",
    [
        ["Use v1.2, e.g. Dr. Who's fork.", "It is not\nsafe!", "(See fig. 3.)", "Done"],
        ["the flow is laminar .", "heat rises ."],
        ["J. Smith of the U.S. Navy wrote app.py first.", "**Then** it grew."],
    ],
)
def test_sentences_end_at_full_stops_and_not_at_abbreviations(parts):
    assert sentences(" ".join(parts)) == parts


def test_plain_wording_drops_markup_and_keeps_code():
    assert plain("**A** [b](http://x) `2**3**4` 2*3*4 __init__") == "A b `2**3**4` 2*3*4 __init__"
