"""T2D's tables, as JSON or as version 1's CSV, with the links of the instance file of the same name."""

import csv
import html
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from urllib.parse import unquote

import orjson

from tabel_cli.errors import TabelError
from tabel_cli.files import children, plain_name, reading, record_at, suffix
from tabel_cli.tables.inputs import TableInput, printable
from tabel_cli.tables.table import Label, Table, title_key

_DBPEDIA = re.compile(r"https?://dbpedia\.org/(?:resource|page)/")
_INSTANCES, _PROPERTIES = ("instance", "entities_instance"), ("property", "attributes_instance")
Link = tuple[str, str]  # a Wikipedia title, and the key cell's text


def is_instance_file(start: str) -> bool:
    return bool(_DBPEDIA.match(start.lstrip('\ufeff"')))


def tables_in(folder: Path) -> list[Path]:
    """If this is a release's folder. Where it has a table in both forms, JSON holds more of its context."""
    if not any((folder / name).is_dir() for name in _INSTANCES):
        return []
    files = [path for tables in sorted(folder.glob("tables*/")) for path in children(tables)]
    found = {plain_name(path).stem: path for ending in (".csv", ".json") for path in files if suffix(path) == ending}
    return [found[name] for name in sorted(found)]


def read(path: Path, format: str, options: TableInput) -> Iterator[Table]:
    name = plain_name(path).stem
    table = Table(printable(name), printable(path), [])
    with record_at(table.place, "a T2D table"):
        if suffix(path) == ".csv":
            rows, skipped, key = _rows(path, options.encoding), 1, -1
        else:
            record = orjson.loads(_text(path, options.encoding))
            rows = [[str(cell or "") for cell in row] for row in zip_longest(*record["relation"])]
            skipped = max(record.get("headerRowIndex") or 0, 0) + 1 if record.get("hasHeader", True) else 0
            table.title, table.caption = str(record.get("pageTitle") or ""), str(record.get("title") or "")
            key = -1 if record.get("keyColumnIndex") is None else int(record["keyColumnIndex"])
        links = _links([*filter(None, [options.gold]), *_beside(path, _INSTANCES)], options.encoding)
        skipped = min(skipped, len(rows), *links)  # a link in the first row means that there is no header
        table.headers, table.rows = rows[skipped - 1] if skipped else [], rows[skipped:]
        key = key if key >= 0 else _key_column(path, rows, links, options.encoding)
        if key >= max(map(len, rows), default=1):
            raise ValueError("its key column is out of range")
    if suffix(path) == ".csv":
        table.lines = list(range(skipped + 1, len(rows) + 1))
    if key >= 0:
        table.columns = [key]
        table.labels = [
            Label(row - skipped, key, [title_key(links[row][0])]) for row in sorted(links) if row < len(rows)
        ]
    yield table


def _text(path: Path, encoding: str) -> str:
    with reading(path) as stream:
        return stream.read().decode(encoding, "replace").removeprefix("\ufeff")  # the release has broken bytes


def _rows(path: Path, encoding: str) -> list[list[str]]:
    try:
        return list(csv.reader(io.StringIO(_text(path, encoding), newline="")))
    except csv.Error as error:
        raise TabelError(f"{printable(path)}: not CSV ({error})") from error


def _beside(path: Path, folders: tuple[str, ...]) -> list[Path]:
    files = (path.absolute().parent.parent / folder / f"{plain_name(path).stem}.csv" for folder in folders)
    return [file for file in files if file.is_file()]


def _links(files: list[Path], encoding: str) -> dict[int, Link]:
    """By their row in the file, from 0."""
    for file in files:
        with reading(file) as stream:
            if not is_instance_file(stream.read(100).decode(encoding, "replace")):
                continue
        with record_at(printable(file), "a T2D instance file"):
            lines = [(int(cells[2]), _DBPEDIA.sub("", cells[0]), cells[1]) for cells in _rows(file, encoding) if cells]
        return {row: (html.unescape(unquote(unquote(title))), text) for row, title, text in lines if row >= 0}
    return {}


def _key_column(path: Path, rows: list[list[str]], links: dict[int, Link], encoding: str) -> int:
    """The one that the property file marks, or else the one that holds the links' texts. Without either, -1."""
    for file in _beside(path, _PROPERTIES):
        for cells in _rows(file, encoding):
            if len(cells) > 3 and cells[2].lower() == "true":
                return int(cells[3])

    def letters(text: str) -> str:
        return re.sub(r"\W", "", html.unescape(text).casefold())

    linked = ((rows[row], letters(text)) for row, (_, text) in links.items() if row < len(rows))
    votes = Counter(col for cells, text in linked for col, cell in enumerate(cells) if letters(cell) == text)
    if links and not votes:
        raise ValueError("no column holds the texts of its instance file")
    return votes.most_common(1)[0][0] if votes else -1
