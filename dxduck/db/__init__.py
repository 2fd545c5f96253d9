"""Running named SQL: on any engine, and on a DuckDB file."""
