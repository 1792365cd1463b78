"""The parts of an XLSX file, for what calamine does not give: number formats, and the XML that results are added to."""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any

import lxml.etree

# Patterns go through a large sheet several times faster than a tree would, and in a fraction of its memory.
ROW = re.compile(r"<(?P<prefix>\w+:|)row\b(?P<attributes>[^>]*?)(?:/>|>(?P<cells>.*?)</(?P=prefix)row\s*>)", re.DOTALL)
CELL = re.compile(r"<(?P<prefix>\w+:|)c\b(?P<attributes>[^>]*?)(?:/>|>(?P<content>.*?)</(?P=prefix)c\s*>)", re.DOTALL)
_PLACE = r"""\sr=["']([A-Z]+)([0-9]+)["']"""
_UNPLACED = re.compile(r"<(?:\w+:)?(?:c|row)(?=[\s/>])(?![^>]*\sr=)")
_FILLED = re.compile(rf"""<(?:\w+:)?c(?=\s)[^>]*?{_PLACE}[^>]*(?<!/)>\s*<(?:\w+:)?(?:f\b|is>|v\b[^>]*(?<!/)>[^<])""")
_UNCALCULATED = re.compile(
    rf"""<(?:\w+:)?c(?=\s)(?![^>]*\st=["']str)[^>]*?{_PLACE}[^>]*><(?:\w+:)?f\b[^>]*(?:/>|>[^<]*<[^>]*>)"""
    r"(?:<(?:\w+:)?v ?/>|<v></v>)?</(?:\w+:)?c>"
)
_BUILT_IN_FORMATS = {"2": "0.00", "9": "0%", "10": "0.00%"}  # the others show numbers plainly, or as dates


@cache
def column_number(letters: str) -> int:
    """From 0 for A."""
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters))) - 1


@cache
def column_letters(number: int) -> str:
    return (column_letters(number // 26 - 1) if number >= 26 else "") + chr(65 + number % 26)


def attribute(name: str, attributes: str) -> str:
    found = _attribute_pattern(name).search(attributes)
    return found[1] if found else ""


@cache
def _attribute_pattern(name: str) -> re.Pattern[str]:
    return re.compile(rf"""\s{name}=["']([^"']*)""")


def place_of(reference: str) -> tuple[int, int]:
    """The row and the column of a reference such as `B7`, both from 0."""
    letters = reference.rstrip("0123456789")
    return int(reference[len(letters) :]) - 1, column_number(letters)


def parsed(xml: bytes) -> Any:
    return lxml.etree.fromstring(xml, lxml.etree.XMLParser(resolve_entities=False, huge_tree=True))


def filled_size(xml: str) -> tuple[int, int]:
    """The rows and columns up to the last value or formula. Cells that only have a format do not count."""
    places = _FILLED.findall(xml)
    columns = map(column_number, {letters for letters, _ in places})
    return max((int(row) for _, row in places), default=0), max(columns, default=-1) + 1


def is_empty(xml: str) -> bool:
    return not _FILLED.search(xml)


def uncalculated(xml: str) -> list[str]:
    """The formulas that were saved without their values, as scripts save them."""
    return list(map("".join, _UNCALCULATED.findall(xml))) if re.search(r"[<:]f[ >]", xml) else []


class Package:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.main = dict(self.related("", "officeDocument")).popitem()[1]

    def related(self, part: str, kind: str) -> Iterator[tuple[str, str]]:
        """The id and the name of each part of this kind that `part` refers to."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        for link in parsed(self.archive.read(listing)) if listing in self.archive.namelist() else ():
            if link.get("Type", "").endswith(f"/{kind}"):
                yield (
                    link.get("Id"),
                    posixpath.normpath(posixpath.join("/", folder, link.get("Target", ""))).lstrip("/"),
                )

    @cached_property
    def sheet_parts(self) -> dict[str, str]:
        parts = dict(self.related(self.main, "worksheet"))
        sheets = parsed(self.archive.read(self.main)).iter("{*}sheet")
        links = ((sheet, link) for sheet in sheets for key, link in sheet.items() if key.endswith("}id"))
        return {sheet.get("name"): parts[link] for sheet, link in links if link in parts}

    def sheet_xml(self, name: str) -> str:
        """With the place of each row and cell, which the format lets writers leave out."""
        xml = self.archive.read(self.sheet_parts[name]).decode()
        if not _UNPLACED.search(xml):
            return xml
        root, row = parsed(xml.encode()), 0
        for line in root.iterfind("{*}sheetData/{*}row"):
            row, col = int(line.get("r", row + 1)), -1
            line.set("r", str(row))
            for cell in line.iterfind("{*}c"):
                col = place_of(cell.get("r"))[1] if cell.get("r") else col + 1
                cell.set("r", f"{column_letters(col)}{row}")
        return lxml.etree.tostring(root, encoding="unicode")

    @cached_property
    def style_formats(self) -> dict[str, str]:
        """The number format of each cell style that has one."""
        found = {}
        for _, part in self.related(self.main, "styles"):
            root = parsed(self.archive.read(part))
            own = {one.get("numFmtId"): one.get("formatCode", "") for one in root.iterfind("{*}numFmts/{*}numFmt")}
            codes = (
                (_BUILT_IN_FORMATS | own).get(style.get("numFmtId")) for style in root.iterfind("{*}cellXfs/{*}xf")
            )
            found = {str(number): code for number, code in enumerate(codes) if code}
        return found


def styled_cells(xml: str, styles: dict[str, str]) -> Iterator[tuple[int, int, str]]:
    """The row, the column and the number format of each cell in one of these styles."""
    pattern = rf"""<(?:\w+:)?c(?=[^>]*?\ss=["']({"|".join(styles)})["'])[^>]*?{_PLACE}"""
    for style, letters, row in re.findall(pattern, xml) if styles else ():
        yield int(row) - 1, column_number(letters), styles[style]
