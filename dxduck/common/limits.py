"""Sizes past which input is refused. docs/loading.md lists them."""

CELL_CHARACTERS = 100_000
COLUMNS = 20_000
JSON_DEPTH = 20
COUNTED_CASES = 20_000_000
WORKBOOK_BYTES = 1_000_000_000
WORKBOOK_CELLS = 50_000_000  # also of a Stata, SPSS or SAS file
GZIP_BYTES = 1_000_000_000
GZIP_RATIO = 200  # unpacked to packed; tables seldom reach 50
GZIP_FREE_BYTES = 10_000_000  # allowed at any ratio
HEADER_ROWS = 200
RANK = 1_000_000
SOURCES = 10_000  # pair ids start above it
CODE_STEPS = 64  # as in sql/derive/codings.sql and relatives.sql
GROUPS = 100
ORDERED_CLASSES = 101  # a scale from 0 to 100
