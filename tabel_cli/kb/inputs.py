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

    def option(self, name: str) -> str:
        return f"--kb-{name}"

    @property
    def names_columns(self) -> bool:
        return bool(self.id_column or self.name_column or self.alias_columns)

    @property
    def expected_headers(self) -> tuple[str, ...]:
        return tuple(name for name in (self.id_column or "id", self.name_column or "name") if not name.isdecimal())
