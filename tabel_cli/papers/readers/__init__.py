"""The readers of papers."""
