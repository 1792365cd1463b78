"""The readers of tables without a paper."""
