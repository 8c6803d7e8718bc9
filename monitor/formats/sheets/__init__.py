"""Posts from CSV and TSV as people save them, and from plain text."""
