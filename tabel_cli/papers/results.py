"""The `results` layout: each number of a paper's tables, with its method, dataset and metric."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import polars as pl

from tabel_cli.errors import TabelError
from tabel_cli.kb.index import Index
from tabel_cli.papers import markup, wording
from tabel_cli.papers.article import paper_cells
from tabel_cli.papers.spotting import spots_of
from tabel_cli.tables.shard import CELL, CELL_SCHEMA, Shard

SCHEMA = pl.Schema(
    CELL_SCHEMA
    | dict.fromkeys(("method", "method_id", "dataset", "dataset_id", "metric"), pl.String)
    | {"value": pl.Float64, "text": pl.String}
)
_NUMBER = r"[-−]?(?:\d{1,3}(?:,\d{3})+|\d+|(?=\.\d))(?:\.\d+)?"
# A number may be followed by its error, a change in brackets or a footnote's mark, but not by a unit or a word.
_VALUE = re.compile(rf"[~∼≈(]?\s*({_NUMBER})(?:\s*[×·x]\s*10\^([-−]?\d+)|e(-?\d+))?\s*(?:[%±_(\[*∗†‡§⋆↑↓)+].*)?")
_METHOD_HEADER = re.compile(r"(?i)(method|model|system|approach)e?s?")
_Named = tuple[str | None, str | None]  # a text and an id
_SURE = 0.8
_BOTH = "dataset&metric"


class _Cell(NamedTuple):
    row: int
    col: int
    content: str
    region: int
    cell_type: str | None
    entity_id: str | None
    score: float | None


def check_papers(has_papers: bool) -> None:
    if not has_papers:
        raise TabelError("--layout results is for papers, and these tables have none; use --layout links")


def results(shard: Shard, links: pl.DataFrame, index: Index) -> pl.DataFrame:
    """`links` are the shard's mentions. A number that no method goes with, or that is a setting, is no result."""
    if not shard.has_papers:
        return pl.DataFrame(schema=SCHEMA)
    grid = shard.derive(paper_cells).join(links, on=CELL, how="left", maintain_order="left")
    captions = shard.tables.select(markup.plain(pl.col("caption")))["caption"]
    datasets, rows = _caption_datasets(shard, index), []
    for (table, table_id), own in grid.group_by("table", "table_id", maintain_order=True):
        cells = [_Cell(*one) for one in own.select(_Cell._fields).iter_rows()]
        rows += [(table_id, *one) for one in _results(cells, captions[table], datasets.get(table, (None, None)))]
    return pl.DataFrame(rows, SCHEMA, orient="row")


def _caption_datasets(shard: Shard, index: Index) -> dict[int, tuple[str, str]]:
    """The name and id of the dataset, for each table whose caption names just one."""
    spots = shard.derive(spots_of, index).captions.filter("is_dataset", "whole")
    entities = spots["entity"].to_numpy()
    spots = spots.hstack(index.take(entities, ["name", "id"])).with_columns(fame=index.entities.popularity[entities])
    name = pl.col("name")
    spots = spots.filter(name.str.contains(wording.COINED), ~name.str.contains(wording.METRIC))
    spots = spots.sort("fame", "entity").unique(["table", "start"], keep="last").unique(["table", "entity"])
    alone = spots.filter(pl.len().over("table") == 1)
    return {table: (name, id) for table, name, id in alone.select("table", "name", "id").iter_rows()}


def _values(content: str) -> list[float | None]:
    """One for each part of `81.2/80.5`; none if the cell holds more than numbers."""
    parts = [part.strip() for part in content.split("/")]
    found = [_VALUE.fullmatch(part) for part in parts]
    if not all(one or not re.search(r"\w", part) for one, part in zip(found, parts, strict=True)) or not any(found):
        return []
    return [
        float(f"{one[1]}e{one[2] or one[3] or 0}".replace(",", "").replace("−", "-")) if one else None for one in found
    ]


def _labels(cells: list[_Cell]) -> Iterator[tuple[_Cell, list[_Cell], list[_Cell]]]:
    """Each number, with the texts to its left and those above it, outermost first."""
    lines: dict[int, list[_Cell]] = {}
    for cell in cells:
        lines.setdefault(cell.row, []).append(cell)
    above: dict[int, list[_Cell]] = {}
    section: list[_Cell] = []
    stubs: list[_Cell] = []
    in_header = False
    for line in lines.values():
        filled = [cell for cell in line if re.search(r"\w", cell.content)]
        numbers = [cell for cell in filled if cell.region == 3 and not cell.cell_type and _values(cell.content)]
        if not numbers:
            if len({cell.content for cell in filled}) == 1 and (filled[0].col == 0 or filled[0].region > 1):
                section, stubs = filled[:1], []
            elif any(cell.region < 2 or cell.cell_type in ("dataset", "metric", _BOTH) for cell in filled[1:]):
                above, in_header = above if in_header else {}, True  # a header within the body replaces the first
                for cell in filled:
                    above.setdefault(cell.col, []).append(cell)
            continue
        texts = [cell for cell in filled if cell not in numbers]
        # A label that stands only in the first row of its group holds for the rest.
        stubs, in_header = [cell for cell in stubs if cell.col < filled[0].col] + texts, False
        for cell in numbers:
            yield cell, [*(one for one in stubs if one.col < cell.col), *section], above.get(cell.col, [])


def _names_a_quantity(content: str) -> bool:
    return any(re.search(pattern, content) for pattern in (wording.COUNT, wording.METRIC))


def _trust(cell: _Cell) -> float:
    """All sure links are as good, so that the innermost wins: the data tested on follows that trained on."""
    return min(cell.score or 0, _SURE) if cell.entity_id else 0


def _joined(texts: list[str]) -> str | None:
    return ", ".join(dict.fromkeys(filter(None, texts))) or None


def _dataset(cells: list[_Cell], in_caption: _Named) -> _Named:
    """An unlinked header is a part of the caption's dataset, unless it has a coined name of its own."""
    texts = [cell.content for cell in cells]
    best = max(reversed(cells), key=_trust, default=None)
    if best and (best.entity_id or any(re.search(wording.COINED, text) for text in texts)):
        return _joined(texts), best.entity_id
    return _joined([in_caption[0] or "", *texts]), in_caption[1]


def _results(cells: list[_Cell], caption: str, named: _Named) -> Iterator[tuple[Any, ...]]:
    in_caption = {found[0].lower(): found[0] for found in re.finditer(wording.METRIC, caption)}
    numbers = list(_labels(cells))
    has_decimals = any("." in cell.content for cell, _, _ in numbers)
    method_cols = {cell.col for cell in cells if cell.region < 2 and _METHOD_HEADER.fullmatch(cell.content)}
    for cell, left, above in numbers:
        around = [*left, *above]
        methods, datasets, metrics = (
            [one for one in around if one.cell_type in kinds] for kinds in (["method"], ["dataset", _BOTH], ["metric"])
        )
        if not methods and "." in cell.content:  # the rows of an ablation are often typed as `other`
            stubs = [one for one in left if one not in datasets + metrics and re.search(r"[^\W\d]{2}", one.content)]
            methods = [one for one in stubs if not _names_a_quantity(one.content)]
        methods = [one for one in methods if not _METHOD_HEADER.fullmatch(one.content)]
        methods.sort(key=lambda one: one.col not in method_cols)
        is_transposed = bool(methods) and methods[0] in above
        headers = [one.content for one in (left if is_transposed else above)]
        spelt = [found[0] for one in around if one not in methods for found in re.finditer(wording.METRIC, one.content)]
        if not methods or (re.search(wording.COUNT, " ".join(headers)) and not spelt):
            continue
        if not (spelt or metrics or datasets) and "." not in cell.content and has_decimals:
            continue  # a count among scores
        # A header that is also the dataset gives only its metric's word.
        whole = [
            one.content for one in around if one not in methods + datasets and re.search(wording.METRIC, one.content)
        ]
        metric = _joined([one.content for one in metrics]) or _joined(whole) or _joined(spelt)
        if not metric and len(in_caption) == 1:
            [metric] = in_caption.values()
        dataset = _dataset(datasets, named)
        if not (metric or dataset[0]):
            continue
        values = _values(cell.content)
        names = re.split(r"\s*/\s*|, ", metric or "")
        for at, value in enumerate(values):
            if value is not None:
                own = names[at] if len(names) == len(values) > 1 else metric
                yield cell.row, cell.col, methods[0].content, methods[0].entity_id, *dataset, own, value, cell.content
