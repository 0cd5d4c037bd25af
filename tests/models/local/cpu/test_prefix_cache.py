import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from strut.models.local.cpu.attention import PAGE
from strut.models.local.cpu.drafts import draft
from strut.models.local.cpu.prefix_cache import SPARE_TOKENS, PrefixCache, shared_length

WINDOW = 1024


def read(cache, text):
    """A page holds its tokens in place of their keys. Returns how many were found in the cache."""
    cache.open(text)
    cached = len(cache.tokens)
    pages = cache.reserve(len(text))
    for position in range(cached, len(text)):
        pages[position // PAGE][position % PAGE] = text[position]
    cache.tokens += text[cached:]
    assert [int(token) for token in np.ravel(pages)[: len(text)]] == text
    return cached


def texts(longest_run, most):
    runs = st.lists(st.tuples(st.integers(0, 2), st.sampled_from([1, 5, PAGE - 1, PAGE, longest_run])), max_size=4)
    return st.lists(runs.map(lambda own: [token for token, count in own for _ in range(count)]), max_size=most)


@given(texts(longest_run=50, most=12))
def test_the_longest_start_that_any_earlier_text_had_is_reused(sequence):
    cache = PrefixCache((PAGE,), WINDOW)
    for number, text in enumerate(sequence):
        assert read(cache, text) == max((shared_length(text, earlier) for earlier in sequence[:number]), default=0)


def test_pages_stay_right_while_others_are_evicted():
    random, cache, sequence = np.random.default_rng(0), PrefixCache((PAGE,), WINDOW), [[]]
    for _ in range(300):
        start = sequence[random.integers(len(sequence))][: random.integers(WINDOW)]
        sequence.append([*start, *random.integers(0, 9, random.integers(WINDOW - len(start) + 1)).tolist()])
        assert read(cache, sequence[-1]) <= len(sequence[-1])


def test_instructions_that_were_used_twice_outlast_documents_that_were_read_once():
    cache, instructions = PrefixCache((PAGE,), WINDOW), [0] * (10 * PAGE)
    for document in range(1, 3):
        read(cache, instructions + [document] * 500)
    for document in range(3, 3 + 3 * SPARE_TOKENS // 500):
        read(cache, [document] * 500)
    assert (read(cache, instructions), read(cache, [3] * 500)) == (len(instructions), 0)


def test_a_draft_continues_the_longest_match_and_grows_with_it():
    source = list(range(100, 130))
    assert draft([*source, 1, 102, 103, 2, 100, 101, 102, 103]) == [104, 105, 106]
    assert draft([*source, 1, *source[:10]]) == source[10:17]
    assert draft([*source, 1, 105]) == draft([7]) == []
