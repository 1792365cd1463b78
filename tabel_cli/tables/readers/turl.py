"""TURL's `*_tables.jsonl`, and the raw WikiTables that it was made from."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tabel_cli.files import json_records, record_at
from tabel_cli.tables.inputs import TableInput
from tabel_cli.tables.table import Label, Marked, Table, page_key, title_key


def read(path: Path, format: str, options: TableInput) -> Iterator[Table]:
    for place, record in json_records(path, options.encoding):
        with record_at(place, "a TURL table"):
            table = _table(record, place)
        yield table


def _text(cell: Any) -> str:
    text = cell.get("text") if isinstance(cell, dict) else cell
    return "" if text is None else str(text)


def _table(record: dict[str, Any], place: str) -> Table:
    data = record["tableData"] or []
    headers = record.get("processed_tableHeaders") or (record.get("tableHeaders") or [[]])[-1]
    title, section, caption = (_text(record.get(key)) for key in ("pgTitle", "sectionTitle", "tableCaption"))
    rows = [list(map(_text, row)) for row in data]
    table = Table(str(record["_id"]), place, rows, list(map(_text, headers)), title, section, caption)
    flags, columns = record.get("entityCell"), record.get("entityColumn")
    marked = []
    for row, cells in enumerate(data):
        row_flags = flags[row] if flags and row < len(flags) else []
        for col, cell in enumerate(cells):
            links = cell.get("surfaceLinks") if isinstance(cell, dict) else None
            flagged = bool(links) if flags is None else col < len(row_flags) and row_flags[col] == 1
            if flagged and (columns is None or col in columns):
                link = links[0] if links else {}
                marked.append(Marked(row, col, _text(link.get("surface")) or rows[row][col]))
                if keys := _keys(link.get("target") or {}):
                    table.labels.append(Label(row, col, keys))
    table.marked = marked if marked or flags is not None else None
    return table


def _keys(target: dict[str, Any]) -> list[str]:
    titles = [title_key(target["title"])] if target.get("title") else []
    pages = [page_key(target["id"])] if target.get("id") not in (None, -1) else []
    return titles + pages
