"""Parquet files."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow
import pyarrow.parquet

from visits.columns import Columns
from visits.errors import InputError
from visits.formats.records import Record, Records, check_shape
from visits.limits import MAX_TABLE_BYTES
from visits.text import check_size, open_bytes


def read(path: Path, columns: Columns) -> Records:
    try:
        with open_bytes(path, MAX_TABLE_BYTES) as file:
            table = pyarrow.parquet.ParquetFile(file, pre_buffer=False)
            return Records(table.schema_arrow.names, None, list(_rows(table, path)))
    except (pyarrow.ArrowException, ValueError, OverflowError):
        raise InputError("is not a Parquet file, or is damaged", path) from None


def _rows(table: pyarrow.parquet.ParquetFile, path: Path) -> Iterator[Record]:
    facts = table.metadata
    check_shape(path, rows=facts.num_rows, columns=len(table.schema_arrow))
    groups = map(facts.row_group, range(facts.num_row_groups))
    check_size(sum(group.total_byte_size for group in groups), MAX_TABLE_BYTES, path)
    number, size = 1, 0
    for batch in table.iter_batches(batch_size=64, use_threads=False):
        rows = batch.to_pylist()
        # The stated size counts a repeated value once.
        size += sum(len(cell) for row in rows for cell in row.values() if isinstance(cell, str))
        check_size(size, MAX_TABLE_BYTES, path)
        yield from enumerate(rows, number)
        number += len(rows)
