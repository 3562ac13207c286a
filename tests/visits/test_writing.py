import csv
import io

from hypothesis import given
from hypothesis import strategies as st

from visits.writing import as_written, write_csv


@given(st.text("'=+-@ \t\n\r\",a", max_size=6))
def test_a_cell_is_no_formula_and_gives_its_text_back(text):
    write_csv(file := io.StringIO(newline=""), [{"note": text}])
    file.seek(0)
    _, (cell,) = csv.reader(file)
    assert not cell.lstrip().startswith(("=", "+", "-", "@"))
    assert as_written(cell) == text
