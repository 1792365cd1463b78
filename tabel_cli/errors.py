"""The one exception that users are meant to see."""


class TabelError(Exception):
    """A fault that the user can mend. Its message says what is wrong, where, and what to do."""
