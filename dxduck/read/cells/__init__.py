"""What a table's columns and cells mean: cases, sources, labels, lists and counts."""
