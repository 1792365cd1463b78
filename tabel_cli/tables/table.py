"""Tables, papers and labels, as the readers give them."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

CELL_TYPES = ("other", "dataset", "method", "metric", "dataset&metric")  # in the order of S2abEL's class ids
ENTITY = "entity"  # the type of a mention in a table without a paper
FAMILIES = {"method": "method", "dataset": "dataset", "dataset&metric": "dataset"}  # the KB type that each links to
PART_ROWS = 10_000  # a longer table is linked in parts, which bounds memory
ARXIV_ID = re.compile(r"(?:^|arxiv[^0-9]{0,24}|abs/)(\d{4}\.\d{4,5})", re.IGNORECASE)
OWN_PAPER, NO_SOURCE = 0, -1  # the other sources are references, numbered from 1


@dataclass
class Label:
    """What is known of one cell. None is unlabelled."""

    row: int
    col: int
    entities: list[str] | None = None  # acceptable ids or keys (`title:…`, `page:…`); empty for NIL
    cell_type: str | None = None
    sources: list[int] | None = None
    column_types: list[str] | None = None


class Marked(NamedTuple):
    row: int
    col: int
    text: str


@dataclass
class Table:
    id: str
    place: str  # file and line, for messages
    rows: list[list[str]]
    headers: list[str] = field(default_factory=list)
    title: str = ""
    section: str = ""
    caption: str = ""
    marked: list[Marked] | None = None  # the mentions, where the input marks them
    columns: list[int] | None = None  # the columns to link, where the user names them
    first_row: int = 0  # above 0 in the later parts of a long table
    labels: list[Label] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)  # each row's number as a spreadsheet shows it, where it has one
    name_parts: list[dict[str, Any]] | None = None  # the `col` and `cells` of each column that was joined into a name


@dataclass
class Reference:
    number: int
    title: str = ""
    author: str = ""
    year: str = ""
    abstract: str = ""
    url: str = ""
    arxiv_id: str = ""
    key: str = ""  # by which the source cites it


@dataclass
class Paper:
    """Cells and paragraphs mark a citation of reference N as `<ref id='bib-bibN'>…</ref>`."""

    id: str
    tables: list[Table]
    title: str = ""
    abstract: str = ""
    author: str = ""
    year: str = ""
    fold: str = ""
    paragraphs: list[str] = field(default_factory=list)
    references: list[Reference] = field(default_factory=list)


def citation(number: int, text: str = "") -> str:
    return f"<ref id='bib-bib{number}'>{text or f'[{number}]'}</ref>"


def title_key(title: str) -> str:
    return "title:" + title.replace(" ", "_")


def page_key(page_id: object) -> str:
    return f"page:{page_id}"


def wikidata_key(item: str) -> str:
    return f"wikidata:{item}"


def label_key(label: str, description: str) -> str:
    """For gold that gives only a Wikidata label, which many entities may share, and its description."""
    return f"label:{label}\n{description}"


def paper_keys(title: str | None = None, url: str | None = None, arxiv_id: str | None = None) -> list[str]:
    """The keys by which a reference and a KB's paper are matched."""
    arxiv = ARXIV_ID.search(arxiv_id or "")
    plain_title = " ".join(re.findall(r"[^\W_]+", (title or "").casefold()))
    keys = {"url": (url or "").rstrip("/"), "arxiv": arxiv and arxiv[1], "title": plain_title}
    return [f"{kind}:{value}" for kind, value in keys.items() if value]
