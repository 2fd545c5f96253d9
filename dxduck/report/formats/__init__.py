"""Write a document or a figure in each format."""
