import pytest
from hypothesis import given
from hypothesis import strategies as st

from visits.errors import InputError
from visits.text import read_text


@given(
    st.text(
        st.characters(codec="utf-8", exclude_categories=["Cc"], exclude_characters="\ufeff"),
        max_size=12,
    )
)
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


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1250", "Lekarz: Co panią boli? Pacjentka: Głowa i żołądek, od środy."),
        ("cp1250", "Lékař: Máte potíže? Pacient: Bolí mě břicho a čelo."),
        ("cp1251", "Врач: Как вы себя чувствуете?"),
        ("cp1254", "Doktor: Başınız ağrıyor mu?"),
        ("cp932", "医師: 今日はどうされましたか。患者: 頭が痛いです。"),
    ],
)
def test_another_code_page_is_read_and_the_guess_is_told(tmp_path, caplog, encoding, text):
    (tmp_path / "a").write_bytes(text.encode())
    assert read_text(tmp_path / "a") == text and not caplog.text
    (tmp_path / "a").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "a") == text
    assert f"was read as {encoding}" in caplog.text


@pytest.mark.parametrize("data", [b"PK\3\4\x14\0\0\0\x08\0", "café é".encode()[:-1]])
def test_what_is_not_text_or_ends_inside_a_letter_is_refused(tmp_path, data):
    (tmp_path / "a").write_bytes(data)
    with pytest.raises(InputError, match="save it as UTF-8"):
        read_text(tmp_path / "a")


def test_line_ends_are_normalised_and_a_stray_nul_dropped(tmp_path):
    (tmp_path / "a").write_bytes(b"a\rb\r\n" * 50 + b"c\0\n")
    assert read_text(tmp_path / "a") == "a\nb\n" * 50 + "c\n"


def test_a_missing_or_oversized_file_is_named(tmp_path):
    with pytest.raises(InputError, match="gone: cannot be read"):
        read_text(tmp_path / "gone")
    (tmp_path / "big").write_text("four")
    with pytest.raises(InputError, match="big: holds more than the limit"):
        read_text(tmp_path / "big", limit=3)
