"""A file, a folder or a DataFrame, in any format, as a table of text."""
