"""Which KB files to read, and how."""

from dataclasses import dataclass

from tabel_cli.tables.inputs import Reading, headers_in


@dataclass(frozen=True)
class KBInput(Reading):
    id_column: str | None = None
    name_column: str | tuple[str, ...] | None = None  # several are joined
    alias_columns: tuple[str, ...] = ()
    language: str = "en"
    types: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.name_column, list | tuple):  # one stands alone, as in the digests of stored indexes
            names = tuple(map(str, self.name_column))
            object.__setattr__(self, "name_column", names if len(names) > 1 else next(iter(names), None))

    @property
    def name_columns(self) -> tuple[str, ...]:
        if isinstance(self.name_column, tuple):
            return self.name_column
        return ("name" if self.name_column is None else str(self.name_column),)

    def option(self, name: str) -> str:
        return f"--kb-{name}"

    @property
    def names_columns(self) -> bool:
        return bool(self.id_column or self.name_column or self.alias_columns)

    @property
    def expected_headers(self) -> tuple[str, ...]:
        return headers_in([self.id_column or "id", *self.name_columns])
