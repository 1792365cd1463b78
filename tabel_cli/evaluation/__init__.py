"""Metrics of predictions against gold labels."""
