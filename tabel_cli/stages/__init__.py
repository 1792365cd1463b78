"""One module for each stage, which says all of it: its schema, what it depends on, and its work."""
