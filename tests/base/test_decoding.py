import pytest
from hypothesis import given
from hypothesis import strategies as st

from strut.base.decoding import decode, decode_lines
from strut.base.errors import InputError
from strut.workspace.editable_text import EditableText

RUSSIAN = "Кэш хранит десять записей и очищается каждую ночь.\r\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_an_accent_at_the_end_of_a_large_file_is_read(encoding):
    text = "one ordinary line\n" * 70_000 + "crème brûlée"
    data = text.replace("\n", "\r\n").encode(encoding)
    assert decode(data) == text
    assert list(decode_lines(data)) == text.splitlines(keepends=True)


def test_a_large_log_with_terminal_colours_is_text():
    assert decode(b"\x1b[31mERROR\x1b[0m no disk\n" * 50_000) == "ERROR no disk\n" * 50_000


@pytest.mark.parametrize("text", ["item,price\ntea,£5\ncoffee,£7\n", "10 µm ± 2", "a,b\n1,½\n"])
def test_a_few_western_signs_among_figures_are_read_as_western(text):
    assert decode(text.encode("cp1252")) == text


def test_a_stray_byte_does_not_spoil_the_rest_of_a_utf8_file():
    assert decode("Größe und Café. ".encode() * 20 + b"it\x92s") == "Größe und Café. " * 20 + "it’s"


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
