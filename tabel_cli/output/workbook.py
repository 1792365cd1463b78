"""New XLSX files, in which text stays text even where it looks like a formula.

The XML is written directly: a library's object for each cell took most of the time of a whole run.
"""

import re
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import count
from pathlib import Path
from typing import IO, Any
from xml.sax.saxutils import quoteattr

from tabel_cli.errors import TabelError
from tabel_cli.tables.sheets.books import Range
from tabel_cli.tables.sheets.xlsx import column_letters

MAX_ROWS, MAX_COLUMNS, _MAX_CHARACTERS, _MAX_NAME = 1_048_576, 16_384, 32_767, 31  # Excel's limits
_SPECIAL = re.compile(r"[&<>\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}
_HEAD = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN, _RELATIONS = f"{_SCHEMAS}/spreadsheetml/2006/main", f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_TIME_FORMATS = {datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd", time: "hh:mm:ss", timedelta: "[h]:mm:ss"}
_DAY_ZERO = datetime(1899, 12, 30)


@dataclass
class Formatted:
    number: float
    code: str


@dataclass
class NewSheet:
    name: str
    rows: Iterable[Sequence[Any]]
    is_hidden: bool = False
    merged: Sequence[Range] = ()


def cell_xml(reference: str, value: Any, style: str = "", prefix: str = "") -> str:
    """Of a text, a number or a truth value. `prefix` is that of the sheet's XML namespace."""
    start = f'<{prefix}c r="{reference}" s="{style}"' if style else f'<{prefix}c r="{reference}"'
    if value is None or value == "":
        return ""
    if not isinstance(value, str):
        kind, number = (' t="b"', int(value)) if isinstance(value, bool) else ("", value)
        return f"{start}{kind}><{prefix}v>{number}</{prefix}v></{prefix}c>"
    if len(value) > _MAX_CHARACTERS:
        raise TabelError(f'"{value[:20]}…" is too long for a cell of a workbook; write a .csv file')
    text = _SPECIAL.sub(lambda found: _ENTITIES.get(found[0]) or f"_x{ord(found[0]):04X}_", value)
    space = ' xml:space="preserve"' if value[0].isspace() or value[-1].isspace() else ""
    return f'{start} t="inlineStr"><{prefix}is><{prefix}t{space}>{text}</{prefix}t></{prefix}is></{prefix}c>'


def write_workbook(file: Path | IO[bytes], sheets: Iterable[NewSheet]) -> None:
    names: dict[str, str] = {}
    styles: dict[str, int] = {}
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number, sheet in enumerate(sheets, 1):
            name = _free_name(sheet.name, names)
            state = ' state="hidden"' * sheet.is_hidden
            names[name.casefold()] = f'<sheet name={quoteattr(name)} sheetId="{number}"{state} r:id="rId{number}"/>'
            archive.writestr(f"xl/worksheets/sheet{number}.xml", _sheet_xml(sheet, styles))
        for part, xml in _other_parts(list(names.values()), list(styles)).items():
            archive.writestr(part, _HEAD + xml)


def _free_name(wanted: str, taken: dict[str, str]) -> str:
    name = re.sub(r"[\\/*?:\[\]\x00-\x1f]", " ", wanted)[-_MAX_NAME:].strip(" '") or "Sheet"
    numbered = (f"{name[: _MAX_NAME - 1 - len(str(number))]} {number}" for number in count(2))
    return name if name.casefold() not in taken else next(one for one in numbered if one.casefold() not in taken)


def _sheet_xml(sheet: NewSheet, styles: dict[str, int]) -> bytes:
    lines, width = [], 1
    for number, row in enumerate(sheet.rows, 1):
        if number > MAX_ROWS:
            raise TabelError(f"a sheet holds at most {MAX_ROWS:,} rows; write a .csv file")
        cells = []
        for col, value in enumerate(row):
            style = ""
            if type(value) in _TIME_FORMATS:
                value = Formatted(_days(value), _TIME_FORMATS[type(value)])
            if type(value) is Formatted:
                style = str(styles.setdefault(value.code, len(styles) + 1))
                value = value.number
            cells.append(cell_xml(f"{column_letters(col)}{number}", value, style))
        width = max(width, len(cells))
        lines.append(f'<row r="{number}">{"".join(cells)}</row>'.encode())
    if width > MAX_COLUMNS:
        raise TabelError(f"a sheet holds at most {MAX_COLUMNS:,} columns; write a .csv file")
    ranges = (":".join(f"{column_letters(col)}{row + 1}" for row, col in corners) for corners in sheet.merged)
    merged = "".join(f'<mergeCell ref="{cells}"/>' for cells in ranges)
    size = f'<dimension ref="A1:{column_letters(width - 1)}{len(lines) or 1}"/>'
    end = f"</sheetData>{merged and f'<mergeCells>{merged}</mergeCells>'}</worksheet>"
    return b"".join([f'{_HEAD}<worksheet xmlns="{_MAIN}">{size}<sheetData>'.encode(), *lines, end.encode()])


def _days(value: date | time | timedelta) -> float:
    if isinstance(value, time):
        value = datetime.combine(_DAY_ZERO, value)
    if isinstance(value, date):
        value = (value if isinstance(value, datetime) else datetime.combine(value, time())) - _DAY_ZERO
    return value / timedelta(1)


def _other_parts(sheets: list[str], formats: list[str]) -> dict[str, str]:
    def relations(targets: list[tuple[str, str]]) -> str:
        links = (
            f'<Relationship Id="rId{number}" Type="{_RELATIONS}/{kind}" Target="{target}"/>'
            for number, (kind, target) in enumerate(targets, 1)
        )
        return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{"".join(links)}</Relationships>'

    parts = [("worksheet", f"worksheets/sheet{at}.xml") for at in range(1, len(sheets) + 1)] + [
        ("styles", "styles.xml")
    ]
    types = "".join(
        f'<Override PartName="/xl/{name}" ContentType="{_TYPE}.{kind}+xml"/>'
        for kind, name in [("sheet.main", "workbook.xml"), *parts]
    )
    shown = next((at for at, sheet in enumerate(sheets) if ' state="hidden" r:id' not in sheet), 0)
    ids = range(164, 164 + len(formats))  # the lower ones are built in
    codes = "".join(
        f'<numFmt numFmtId="{at}" formatCode={quoteattr(code)}/>' for at, code in zip(ids, formats, strict=True)
    )
    cell_styles = "".join(f'<xf numFmtId="{at}" fontId="0" fillId="0" borderId="0" xfId="0"/>' for at in [0, *ids])
    return {
        "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{types}</Types>',
        "_rels/.rels": relations([("officeDocument", "xl/workbook.xml")]),
        "xl/_rels/workbook.xml.rels": relations(parts),
        "xl/workbook.xml": f'<workbook xmlns="{_MAIN}" xmlns:r="{_RELATIONS}">'
        f'<bookViews><workbookView activeTab="{shown}"/></bookViews><sheets>{"".join(sheets)}</sheets></workbook>',
        "xl/styles.xml": f'<styleSheet xmlns="{_MAIN}">{codes and f"<numFmts>{codes}</numFmts>"}'
        '<fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts><fills count="2">'
        '<fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>'
        '<borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs>'
        f'<cellXfs count="{len(formats) + 1}">{cell_styles}</cellXfs>'
        '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>',
    }
