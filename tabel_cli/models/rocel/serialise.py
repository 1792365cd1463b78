"""A mention and its context as tokens (the paper's equation 1), cut so that the mention always survives."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from tabel_cli.models.neural.encoder import Encoder, Tokens
from tabel_cli.models.options import Training
from tabel_cli.tables.shard import Shard

NEARBY_ROWS = 2  # above and below, in the layouts that take more than one row
_START, _END = 0, 1


class Mention(NamedTuple):
    table: dict[str, Any]  # its row of the `ingest` frame
    row: int  # within that part of the table
    col: int
    text: str

    def cell(self, row: int, col: int) -> str:
        cells = self.table["rows"][row]
        return cells[col] if col < len(cells) else ""

    def header(self, col: int) -> str:
        return self.table["headers"][col] if col < len(self.table["headers"]) else ""

    @property
    def metadata(self) -> str:
        return ". ".join(dict.fromkeys(filter(None, (self.table[name] for name in ("title", "section", "caption")))))

    def around(self, layout: str, reach: int = NEARBY_ROWS) -> list[tuple[int, int]]:
        """The cells that the layout shows, in reading order."""
        rows = range(max(self.row - reach, 0), min(self.row + reach + 1, len(self.table["rows"])))
        shown = {
            "one-row": lambda row, col: row == self.row,
            "one-column": lambda row, col: col == self.col,
            "cross": lambda row, col: row == self.row or col == self.col,
            "multi-row": lambda row, col: True,
            "cell": lambda row, col: False,
        }[layout]
        cells = {
            (row, col) for row in rows for col, text in enumerate(self.table["rows"][row]) if text and shown(row, col)
        }
        return sorted(cells | {(self.row, self.col)})


def mentions_of(shard: Shard) -> list[Mention]:
    tables = shard.tables.drop("marked").to_dicts()
    found = shard.mentions.select("table", "row", "col", "mention").iter_rows()
    return [Mention(tables[table], row - tables[table]["first_row"], col, text) for table, row, col, text in found]


class Serialiser:
    def __init__(self, encoder: Encoder, options: Training, mentions: Sequence[Mention]) -> None:
        self._encoder, self._options = encoder, options
        self._limit = min(options.max_tokens or 0, encoder.max_tokens)
        tables = {id(one.table): one for one in mentions}.values()
        texts = [
            text for one in tables for row in (*one.table["rows"], one.table["headers"], [one.metadata]) for text in row
        ]
        self._ids = encoder.tokenize(["", "|", ":", ";", *texts, *(one.text for one in mentions)])
        self._start, self._end = encoder.marker(_START), encoder.marker(_END)

    def _header(self, mention: Mention, col: int) -> list[int]:
        ids = () if "headers" in self._options.without else self._ids[mention.header(col)]
        return [*ids[: self._limit // 8], *self._ids[":"]] if ids else []

    def _metadata(self, mention: Mention) -> tuple[int, ...]:
        return () if "metadata" in self._options.without else self._ids[mention.metadata]

    def _piece(self, mention: Mention, row: int, col: int) -> list[int]:
        return [*self._header(mention, col), *self._ids[mention.cell(row, col)][: self._limit // 3]]

    def _marked(self, mention: Mention) -> list[int]:
        marked = [self._start, *self._ids[mention.text][: self._limit - 4], self._end]
        header = self._header(mention, mention.col)
        return header * (len(header) + len(marked) <= self._limit - 2) + marked

    def _text(self, mention: Mention, cells: list[tuple[int, int]]) -> Tokens:
        """The mention comes first for room, then the metadata for a third of the rest, then the nearest cells."""
        own = (mention.row, mention.col)
        pieces = {own: self._marked(mention)}
        metadata, room = self._metadata(mention), self._limit - 2 - len(pieces[own])
        reserved = min(len(metadata) + 1, room // 3) if metadata else 0
        room -= reserved
        for cell in sorted(cells, key=lambda cell: (abs(cell[0] - own[0]), abs(cell[1] - own[1]), cell))[1:]:
            if room < 2:
                break
            piece = self._piece(mention, *cell)
            pieces[cell] = piece if len(piece) < room else list(self._ids[mention.cell(*cell)][: room - 1])
            room -= len(pieces[cell]) + 1
        ids, last_row = list(metadata[: max(reserved + room - 1, 0)]), None
        for cell in sorted(pieces):
            ids += [*self._ids[";" if cell[0] == last_row else "|"][: bool(ids)], *pieces[cell]]
            last_row = cell[0]
        return self._encoder.wrap(ids, self._limit)

    def row(self, mention: Mention) -> list[Tokens]:
        """One sequence; or for the set-wise row encoder, one for each cell and one for the metadata."""
        cells = mention.around("cell" if "row" in self._options.without else self._options.layout)
        if self._options.row_encoder == "attention":
            return [self._text(mention, cells)]
        others = [self._piece(mention, *cell) for cell in cells if cell != (mention.row, mention.col)]
        return [
            self._encoder.wrap(ids, self._limit)
            for ids in (self._marked(mention), self._metadata(mention), *others)
            if ids
        ]

    def column(self, mention: Mention) -> Tokens:
        """For the column encoder that reads the column as text."""
        return self._text(mention, mention.around("one-column", self._limit // 4))
