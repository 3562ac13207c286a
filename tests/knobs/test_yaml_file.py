import json
from contextlib import suppress

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from knobs.export_format import as_json, as_yaml
from knobs.harness.schema import ANY_KNOB
from knobs.kind import Context
from knobs.yaml_file import read_yaml
from searcher.starter import STARTER
from visits.errors import InputError


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("yaml") / "queue.yaml"

    def read(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return read_yaml(path)

    return read


def setting(file):
    return ANY_KNOB.parse([file.data["k"]], Context(file.path.parent, {}, [], print)).setting[0]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [(text, text) for text in "22:00 no off 007 2027-01-02 0x10 1_000 .nan 1e999 1٣".split()]
    + [("1e-3", 0.001), (".5", 0.5), ("-3", -3), ("2.0", 2.0), ("False", False), ("true", True)]
    + [("'1e-3'", "1e-3"), ("!!str 5", "5"), ("null", None), ("{a: [1, no]}", {"a": [1, "no"]})],
)
def test_a_harness_gets_a_scalar_as_it_was_meant(read, typed, meant):
    assert repr(setting(read(f"k: {typed}"))) == repr(meant)


def test_aliases_and_merges_are_written_out(read):
    file = read("a: &a {x: &one p, y: q}\nb:\n  y: r\n  <<: *a\nc: [*one, *a]")
    assert file.data["b"] == {"x": "p", "y": "r"}
    assert file.data["c"] == ["p", {"x": "p", "y": "q"}]
    assert file.error("wrong", ["b", "x"]).line == 4


@pytest.mark.parametrize("leaf", ["x", "[]", "x" * 100_000], ids=["short", "empty", "long"])
def test_aliases_cannot_blow_a_file_up(read, leaf):
    levels = (f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(12))
    with pytest.raises(InputError, match="limit"):
        read(f"a0: &a0 {leaf}\n" + "".join(levels))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_windows_file_reads_the_same(read, encoding):
    text = "name: the clinic’s first search\ntext: |\n  One line.\n  Another line.\n"
    assert read(text.replace("\n", "\r\n"), encoding).data == read(text).data


def test_a_code_page_is_refused_at_its_line(read):
    with pytest.raises(InputError, match=r"line 2: .*save the file as UTF-8"):
        read("seed: 1\nname: the clinic’s", "cp1252")


def test_a_hash_never_cuts_text_short_unnoticed(read):
    with pytest.raises(InputError, match="line 2: quote text that holds a #"):
        read("seed: 1\ntext: Café, bed #4 only")
    text = "a: 'Bed #4' #note\nb: two words # note\nc: 3 #note"
    assert read(text).data == {"a": "Bed #4", "b": "two words", "c": "3"}


def test_a_half_saved_file_is_read_or_refused(read):
    text, read_whole = STARTER.read_text(), 0
    for end in range(0, len(text), 3):
        with suppress(InputError):
            read_whole += isinstance(read(text[:end]).data, dict)
    assert 0 < read_whole < len(text) / 3


TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=20)
LEAVES = TEXT | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.booleans()


@given(st.recursive(LEAVES, lambda v: st.lists(v) | st.dictionaries(TEXT, v), max_leaves=4))
@example(["😀", "\\ud83d\\ude00", "a\x85b\n", "a \u2028 b", "\x7f", "1e3", "tRUE", "~", {"<<": 1}])
@example([" a\n\tb \n\n", "a\r\nb", "\ufeff", 1e300, 10**30, None, ""])
def test_any_value_survives_an_export(read, value):
    for write in as_yaml, as_json, json.dumps:
        assert repr(setting(read(write({"k": value})))) == repr(value)
