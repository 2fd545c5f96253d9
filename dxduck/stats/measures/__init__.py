"""What a source answered, as arrays, and each measure's value under case weights."""
