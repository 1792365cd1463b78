"""The shipped model for the tables of papers."""
