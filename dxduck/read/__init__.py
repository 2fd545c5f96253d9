"""From files to long rows: formats give a table of text, layouts say what it means."""
