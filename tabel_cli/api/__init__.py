"""The Python entry points, which the commands call."""
