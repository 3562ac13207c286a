import pytest
from hypothesis import given
from hypothesis import strategies as st

from visits.errors import InputError
from visits.text import read_text


@given(st.text(st.characters(codec="utf-8", exclude_characters="\r\0\ufeff"), max_size=12))
def test_valid_utf8_is_read_as_utf8_however_short(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "short.txt"
    path.write_bytes(text.encode())
    assert read_text(path) == text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "Doctor: Hi.\nPatient: Hello.\n",
        "Señor Muñoz takes 50 µg.\nIt’s 38 °C.\n",
        "café",
        "Doctor: It’s fine.\n",
    ],
)
def test_windows_files_read_like_clean_ones(tmp_path, encoding, text):
    (tmp_path / "a").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert read_text(tmp_path / "a") == text


def test_another_code_page_is_refused(tmp_path):
    (tmp_path / "a").write_bytes("Врач: Как вы себя чувствуете?".encode("cp1251"))
    with pytest.raises(InputError, match="save it as UTF-8"):
        read_text(tmp_path / "a")


def test_line_ends_are_normalised_and_nuls_dropped(tmp_path):
    (tmp_path / "a").write_bytes(b"a\rb\r\nc\0\n")
    assert read_text(tmp_path / "a") == "a\nb\nc\n"


def test_a_missing_or_oversized_file_is_named(tmp_path):
    with pytest.raises(InputError, match="gone: cannot be read"):
        read_text(tmp_path / "gone")
    (tmp_path / "big").write_text("four")
    with pytest.raises(InputError, match="big: holds more than the limit"):
        read_text(tmp_path / "big", limit=3)
