"""T2D's JSON tables, with the links of the instance file of the same name."""

import csv
import html
import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from urllib.parse import unquote

import orjson

from tabel_cli.files import plain_name, reading, record_at
from tabel_cli.tables.inputs import TableInput
from tabel_cli.tables.table import Label, Table, title_key

DBPEDIA = re.compile(r"https?://dbpedia\.org/(?:resource|page)/")


def _text(path: Path, encoding: str) -> str:
    with reading(path) as stream:
        return stream.read().decode(encoding, "replace").removeprefix("\ufeff")  # the release has broken bytes


def read(path: Path, format: str, options: TableInput) -> Iterator[Table]:
    name = plain_name(path).stem
    with record_at(str(path), "a T2D table"):
        record = orjson.loads(_text(path, options.encoding))
        rows = [[str(cell or "") for cell in row] for row in zip_longest(*record["relation"])]
        skipped = max(record.get("headerRowIndex") or 0, 0) + 1 if record.get("hasHeader", True) and rows else 0
        headers = rows[skipped - 1] if skipped else []
        title, caption = str(record.get("pageTitle") or ""), str(record.get("title") or "")
        table = Table(name, str(path), rows[skipped:], headers, title, caption=caption)
        key = int(record.get("keyColumnIndex", -1))
        if key >= max(len(record["relation"]), 1):
            raise ValueError("its key column is out of range")
    if key >= 0:
        table.columns = [key]
        beside = [path.parent.parent / folder / f"{name}.csv" for folder in ("instance", "entities_instance")]
        for file in [*filter(None, [options.gold]), *beside]:
            if file.is_file() and DBPEDIA.match((links := _text(file, options.encoding)).lstrip('"')):
                with record_at(str(file), "a T2D instance file"):
                    lines = [(int(cells[2]) - skipped, cells[0]) for cells in csv.reader(links.splitlines()) if cells]
                titles = {row: html.unescape(unquote(unquote(DBPEDIA.sub("", uri)))) for row, uri in lines}
                known = sorted(titles.keys() & range(len(table.rows)))
                table.labels = [Label(row, key, [title_key(titles[row])]) for row in known]
                break
    yield table
