import pytest
from hypothesis import given
from hypothesis import strategies as st

from strut.base.decoding import decode
from strut.base.errors import InputError
from strut.workspace.editable_text import EditableText

RUSSIAN = "Кэш хранит десять записей и очищается каждую ночь.\r\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_an_accent_at_the_end_of_a_large_file_is_read(encoding):
    text = "one ordinary line\n" * 70_000 + "crème brûlée"
    data = text.replace("\n", "\r\n").encode(encoding)
    assert decode(data) == text


def test_a_large_log_with_terminal_colours_is_text():
    assert decode(b"\x1b[31mERROR\x1b[0m no disk\n" * 50_000) == "ERROR no disk\n" * 50_000


@pytest.mark.parametrize(
    "text", ["date,item,amount\n2024-01-01,Office chairs,£500\n", "The fee is £500 a year, and it’s due in May."]
)
def test_western_signs_in_a_windows_file_are_read(text):
    assert decode(text.encode("cp1252")) == text


def test_an_edit_may_add_any_character_to_an_ascii_file():
    assert EditableText.of(b"a cafe").replaced("cafe", "café") == "a café".encode()


def test_an_edit_to_a_file_in_a_legacy_encoding_is_written_in_that_encoding():
    edited = EditableText.of(RUSSIAN.encode("cp1251")).replaced("десять", "двадцать")
    assert edited == RUSSIAN.replace("десять", "двадцать").encode("cp1251")


@given(
    st.binary() | st.builds(str.encode, st.text(), st.sampled_from(["cp932", "utf-16", "gb18030"]), st.just("ignore"))
)
def test_text_that_can_be_edited_is_written_back_byte_for_byte(data):
    try:
        text = EditableText.of(data)
    except InputError:
        assert b"\0" in data
    else:
        assert text.encoded(text.raw) == data
