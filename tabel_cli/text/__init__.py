"""What a word, a name, a number, a unit and a date are."""

from tabel_cli.text.words import spelling, split, unescaped, unqualified

__all__ = ["spelling", "split", "unescaped", "unqualified"]
