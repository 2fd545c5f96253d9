"""Check a study's coding with Great Expectations, on tables that SQL has reduced."""
