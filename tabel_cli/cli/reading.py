"""The options that say what to read and how, in groups that each give a ready input."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from tabel_cli.errors import TabelError

if TYPE_CHECKING:
    from tabel_cli.kb.inputs import KBInput
    from tabel_cli.tables.inputs import TableInput

_FORMAT = "The KB's format.  [default: recognised]"
_ENCODING = "The text encoding, such as cp1252."
_SEPARATOR = 'The CSV separator, "tab" or "none".  [default: worked out]'
_HEADER_ROW = "The header's row, from 1; 0 for no header.  [default: worked out]"
_SHEETS = "A sheet of a workbook. Repeatable.  [default: all but hidden ones and notes]"

KB = Annotated[list[Path] | None, Option("--kb", help="A KB file, a folder of them or a built index. Repeatable.")]
Encoding = Annotated[str, Option(help=_ENCODING)]
Separator = Annotated[str | None, Option(help=_SEPARATOR)]
HeaderRow = Annotated[int | None, Option(min=0, help=_HEADER_ROW)]
Sheets = Annotated[list[str] | None, Option(help=_SHEETS)]
# `index` takes these under both names, so that an error about a KB can name one option for every command.
KBEncoding = Annotated[str, Option("--encoding", "--kb-encoding", help=_ENCODING)]
KBSeparator = Annotated[str | None, Option("--separator", "--kb-separator", help=_SEPARATOR)]
KBHeaderRow = Annotated[int | None, Option("--header-row", "--kb-header-row", min=0, help=_HEADER_ROW)]
KBSheets = Annotated[list[str] | None, Option("--sheet", "--kb-sheet", help=_SHEETS)]
KBFormat = Annotated[str | None, Option("--format", "--kb-format", help=_FORMAT)]
IdColumn = Annotated[str | None, Option(help="The KB's id column.  [default: \"id\", or else the row's number]")]
NameColumn = Annotated[
    list[str] | None, Option(help='The KB\'s name column. Repeat it for a name in several.  [default: "name"]')
]
AliasColumns = Annotated[list[str] | None, Option(help="A KB column of other names. Repeatable.")]
Language = Annotated[str, Option(help="The language to take from Wikidata or triples.")]
Types = Annotated[list[str] | None, Option(help="Keep only entities of this type. Repeatable.")]


def tables(
    tables: Annotated[list[Path], Argument(help="Files or folders of tables or papers.", show_default=False)],
    column: Annotated[
        list[str] | None,
        Option(help="A column to link, by header or number from 0; A+B for a name in two. Repeatable."),
    ] = None,
    format: Annotated[str | None, Option(help="The tables' format.  [default: recognised]")] = None,
    encoding: Encoding = "utf-8",
    separator: Separator = None,
    header_row: HeaderRow = None,
    sheet: Sheets = None,
    targets: Annotated[Path | None, Option(help="A SemTab targets file: the cells to link.")] = None,
    gold: Annotated[Path | None, Option(help="A file of right answers, for `evaluate` and `train`.")] = None,
    semtab_order: Annotated[
        str | None, Option(help="row,col or col,row: the order in SemTab's files.  [default: worked out]")
    ] = None,
    id_prefix: Annotated[
        str | None, Option(help="The URI prefix of the ids in a SemTab submission.  [default: the gold file's]")
    ] = None,
    shard_size: Annotated[int, Option(help="The most tables in a shard.")] = 1000,
) -> "TableInput":
    """The tables that a command takes as its arguments."""
    from tabel_cli.tables.inputs import TableInput

    return TableInput(
        tuple(tables),
        format,
        encoding,
        separator,
        header_row,
        tuple(sheet or ()),
        columns=tuple(column or ()),
        targets=targets,
        gold=gold,
        shard_size=shard_size,
        semtab_order=semtab_order,
        id_prefix=id_prefix,
    )


def kb_arguments(
    files: Annotated[list[Path], Argument(help="KB files, or folders of them.", show_default=False)],
    format: KBFormat = None,
    encoding: KBEncoding = "utf-8",
    separator: KBSeparator = None,
    header_row: KBHeaderRow = None,
    sheet: KBSheets = None,
    id_column: IdColumn = None,
    name_column: NameColumn = None,
    alias_column: AliasColumns = None,
    language: Language = "en",
    type: Types = None,
) -> "KBInput":
    """The KB that a command takes as its arguments."""
    from tabel_cli.kb.inputs import KBInput

    return KBInput(
        tuple(files),
        format,
        encoding,
        separator,
        header_row,
        tuple(sheet or ()),
        id_column=id_column,
        name_column=tuple(name_column or ()),
        alias_columns=tuple(alias_column or ()),
        language=language,
        types=tuple(type or ()),
    )


def kb(
    kb: KB = None,
    kb_format: Annotated[str | None, Option(help=_FORMAT)] = None,
    kb_encoding: Annotated[str, Option(help="The KB's text encoding.")] = "utf-8",
    kb_separator: Separator = None,
    kb_header_row: HeaderRow = None,
    kb_sheet: Sheets = None,
    id_column: IdColumn = None,
    name_column: NameColumn = None,
    alias_column: AliasColumns = None,
    language: Language = "en",
    type: Types = None,
) -> "KBInput | None":
    """The KB that `--kb` names beside tables, or None without `--kb`."""
    reading = (kb_format, kb_encoding, kb_separator, kb_header_row, kb_sheet)
    source = kb_arguments(kb or [], *reading, id_column, name_column, alias_column, language, type)
    if not kb and source != kb_arguments([]):
        raise TabelError("options for reading the KB need --kb as well")
    return source if kb else None
