"""How much input is read. Each limit lies well above what a clinic or a study brings."""

MAX_TABLE_BYTES = 200_000_000
"""A table, on disk and unpacked: twice the size of 10,000 full-length visits with notes."""
MAX_TEXT_BYTES = 20_000_000
"""Any other text file."""
MAX_TEXT_CHARACTERS = 1_000_000
"""One transcript, note or other cell: about 18 hours of speech."""
MAX_ROW_CHARACTERS = 8_000_000
"""One row as written, where an escaped character takes six."""
MAX_VISITS = 50_000
"""The rows of a table, or the files of a folder."""
MAX_EMPTY_ROWS = 1_100_000
"""A spreadsheet saved whole ends in up to 1,048,576 empty rows."""
MAX_SPEAKERS = 100
"""In one RTTM file."""
MAX_CASES = 5_000
"""In one panel."""
MAX_SHEET_CHARACTERS = 50_000
"""One case sheet: a full one has about 2,000."""
MAX_SHEET_DEPTH = 8
"""Lists and mappings within one field of a case sheet."""
MAX_COLUMNS = 200
MAX_ID_CHARACTERS = 200
MAX_TITLE_ROWS = 50
"""The rows above a table's header."""
