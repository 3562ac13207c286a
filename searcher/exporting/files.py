"""An export's content, the same for the command line and for a download."""

from io import StringIO
from typing import Any

from sqlalchemy import Connection, Row

from knobs.export_format import as_json, as_yaml
from searcher.exporting.formats import Format
from searcher.exporting.log import log_rows, write_log_csv
from searcher.exporting.notes import notes
from searcher.views.export import export
from visits.writing import write_json, write_jsonl

_ROW_WRITERS = {Format.CSV: write_log_csv, Format.JSONL: write_jsonl, Format.NOTES: write_json}


def document_for(
    format: Format, connection: Connection, search: Row[Any], trial: int | None
) -> Any:
    """What a format holds, as JSON."""
    if format.is_log:
        return log_rows(connection, search)
    return (notes if format is Format.NOTES else export)(connection, search, trial)


def as_text(format: Format, document: Any) -> str:
    if format in _ROW_WRITERS:
        _ROW_WRITERS[format](text := StringIO(), document)
        return text.getvalue()
    return as_json(document) if format is Format.JSON else as_yaml(document)
