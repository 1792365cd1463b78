"""Which KB files to read, and how."""

from dataclasses import dataclass

from tabel_cli.tables.inputs import Reading


@dataclass(frozen=True)
class KBInput(Reading):
    id_column: str | None = None
    name_column: str | None = None
    alias_columns: tuple[str, ...] = ()
    language: str = "en"
    types: tuple[str, ...] = ()

    @property
    def expected_headers(self) -> tuple[str, ...]:
        return (self.id_column or "id", self.name_column or "name")
