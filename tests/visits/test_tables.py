import csv
import json

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from visits.columns import VISIT_NAMES, Columns
from visits.errors import InputError
from visits.limits import MAX_TEXT_CHARACTERS, MAX_VISITS
from visits.tables import read_table

CLEAN = [
    {"id": "007", "transcript": 'Doctor: Well, José; "better"?\nPatient: Yes.', "note": "Better."},
    {"id": "1.0", "transcript": "Doctor: Any fever?", "note": ""},
]
GRID = [list(CLEAN[0]), *(list(row.values()) for row in CLEAN)]


def read(path):
    return read_table(path, Columns(VISIT_NAMES, ("transcript",)))


def cells(path):
    return [row.cells for row in read(path)]


def save_csv(path, grid, encoding="utf-8", **dialect):
    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(file, **dialect).writerows(grid)
    return path


def save_xlsx(path, *sheets):
    book = openpyxl.Workbook()
    for grid in sheets:
        sheet = book.create_sheet()
        for row in grid:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_excels_csv_with_a_title_reads_like_a_clean_one(tmp_path, delimiter, quoting):
    header = ["Encounter ID", "DIALOGUE ", "section_text", "Age, years"]
    grid = [["Visits, March; all"], [], header, GRID[1], ["", "", ""], header, GRID[2]]
    path = save_csv(tmp_path / "v.csv", grid, "utf-8-sig", delimiter=delimiter, quoting=quoting)
    assert cells(path) == CLEAN
    assert [row.line for row in read(path)] == [4, 8]


@given(st.lists(st.text("ab ,;|\t\"'\né😀"), min_size=1, max_size=4), st.sampled_from(",;\t|"))
def test_any_text_survives_any_separator(tmp_path_factory, texts, delimiter):
    grid = [["id", "transcript"], *enumerate(texts)]
    path = save_csv(tmp_path_factory.getbasetemp() / "any.csv", grid, delimiter=delimiter)
    assert [row["transcript"] for row in cells(path)] == [text.strip() for text in texts]


def test_every_format_gives_the_same_rows(tmp_path):
    (tmp_path / "v.jsonl").write_text("\n\n".join(map(json.dumps, CLEAN)))
    (tmp_path / "v.json").write_text(json.dumps(CLEAN, indent=1))
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(CLEAN), tmp_path / "v.parquet")
    save_xlsx(tmp_path / "v.xlsx", [["Read me"]], [[], ["Title"], *GRID])
    lines = {"jsonl": [1, 3], "json": [2, 7], "parquet": [1, 2], "xlsx": [4, 5]}
    for suffix, expected in lines.items():
        assert cells(tmp_path / f"v.{suffix}") == CLEAN
        assert [row.line for row in read(tmp_path / f"v.{suffix}")] == expected


def test_numeric_ids_stay_as_typed(tmp_path):
    (tmp_path / "v.jsonl").write_text('{"id": 1.10, "transcript": "a"}\n{"id": 0}')
    assert [row.id for row in read(tmp_path / "v.jsonl")] == ["1.10", "0"]
    assert read(save_xlsx(tmp_path / "v.xlsx", [["id", "transcript"], [7, "a"]]))[0].id == "7"


def test_long_cells_are_read_whole_up_to_the_limit(tmp_path):
    for length in (200_000, MAX_TEXT_CHARACTERS + 1):
        save_csv(tmp_path / "v.csv", [["id", "transcript"], ["a", "x" * length]])
        (tmp_path / "v.json").write_text(json.dumps([{"id": "a", "transcript": "x" * length}]))
        for path in (tmp_path / "v.csv", tmp_path / "v.json"):
            if length <= MAX_TEXT_CHARACTERS:
                assert cells(path)[0]["transcript"] == "x" * length
            else:
                with pytest.raises(InputError, match="longer than the limit"):
                    read(path)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("v.csv", "", "is empty"),
        ("v.csv", "id,transcript\n", "no rows"),
        ("v.csv", "Title\nid,words\na,SECRET", "line 2: the header has no 'transcript' column"),
        ("v.csv", "a,SECRET\n", "no 'id' column"),
        ("v.csv", "id,dialog,dialogue\na,b,c", "both 'dialog' and 'dialogue'"),
        ("v.csv", "id,transcript\na,x\na,y", "line 3: duplicate id 'a', first on line 2"),
        ("v.csv", "id,transcript\n,SECRET", "line 2: the id is empty"),
        ("v.csv", "id,transcript\na,Hi, SECRET", "line 2: more cells"),
        ("v.csv", 'id,transcript\na,"SECRET\nb,c', "line 2: a quoted cell"),
        ("v.csv", "id,transcript\na,Hi\nPatient: SECRET, yes", "line 3: the id looks like prose"),
        ("v.jsonl", '{"id": "a"}\n{"id": SECRET}', "line 2: not valid JSON"),
        ("v.jsonl", '{"id": "a", "id": "b"}', "same key twice"),
        ("v.jsonl", '{"id": "a", "transcript": ["SECRET"]}', "must be text"),
        ("v.json", '[{"id": "a", "transcript": "b"},', "never closes"),
        pytest.param("v.json", "[" * 500_000 + "]" * 500_000, "nested too deeply", id="nested"),
        pytest.param("v.csv", "id,transcript\n" + "a,b\n" * (MAX_VISITS + 1), "limit", id="rows"),
        ("v.xlsx", "SECRET", "not an xlsx workbook"),
        ("v.parquet", "SECRET", "not a Parquet file"),
    ],
)
def test_a_bad_table_names_place_and_cause_but_no_text(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message) as caught:
        read(tmp_path / name)
    assert name in str(caught.value) and "SECRET" not in str(caught.value)


def test_a_workbook_is_never_read_in_part(tmp_path):
    with pytest.raises(InputError, match="each hold a table"):
        read(save_xlsx(tmp_path / "v.xlsx", GRID, GRID))
    with pytest.raises(InputError, match="line 2: a cell was cut"):
        read(save_xlsx(tmp_path / "v.xlsx", [GRID[0], ["a", "x" * 32_767]]))


def test_a_far_cell_is_refused_before_the_sheet_is_laid_out(tmp_path):
    book = openpyxl.Workbook()
    book.active["XFD1048576"] = "x"
    book.save(tmp_path / "v.xlsx")
    with pytest.raises(InputError, match="cell XFD1048576 is past the limit"):
        read(tmp_path / "v.xlsx")
