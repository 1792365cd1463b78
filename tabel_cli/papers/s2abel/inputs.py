"""S2abEL's token sequences. Each field is a segment of its own and has a share of the length, so none is cut away."""

from collections.abc import Sequence
from itertools import chain
from random import Random

import polars as pl

from tabel_cli.kb.index import Index
from tabel_cli.kernels import Array
from tabel_cli.models.neural.encoder import Encoder, Tokens
from tabel_cli.papers.article import CITE, Article, articles, paper_cells
from tabel_cli.tables.shard import Shard

Field = Sequence[int]
Fields = dict[str, Field]
_POSITION = ("region", "row", "rev_row", "col", "rev_col")
_CELL = (*_POSITION, "has_ref", "content", "row_context", "column_context", "sentences")
_SOURCE = ("number", "year", "author", "title", "abstract")
_ENTITY = ("name", "full_name", "description")
LAYOUTS = {
    "ctc": _CELL,
    "asm": (*_CELL, *_SOURCE),
    "dr": tuple(name for name in _CELL if name != "has_ref"),
    "entity": _ENTITY,
    "ed": (*_POSITION, "content", *_ENTITY, "sentences", "row_context", "column_context"),
}
ABLATIONS = {"position": _POSITION, "row": ("row_context",), "column": ("column_context",), "text": ("sentences",)}
_SENTENCES = 10
_CELL_BREAK, _EMPTY_CELL, _CITATION = 10, 11, 2  # the numbers of the unused tokens that stand for these


def shares(lengths: Sequence[int], room: int) -> list[int]:
    """Short fields stay whole, and the long ones share what is left equally."""
    kept = [0] * len(lengths)
    for done, at in enumerate(sorted(range(len(lengths)), key=lengths.__getitem__)):
        kept[at] = min(lengths[at], room // (len(lengths) - done))
        room -= kept[at]
    return kept


class Inputs:
    """The fields of one shard's cells and sources, and of any entity."""

    def __init__(self, encoder: Encoder, shard: Shard | None, max_tokens: int, without: Sequence[str] = ()) -> None:
        self._encoder, self._limit = encoder, min(max_tokens, encoder.max_tokens)
        self._unused = {name for ablation in without for name in ABLATIONS[ablation]}
        self._ids: dict[str, tuple[int, ...]] = {}
        self._markers = {number: encoder.marker(number) for number in (_CELL_BREAK, _EMPTY_CELL, _CITATION)}
        if shard is None:
            return
        self.grid, self.papers = shard.derive(paper_cells), shard.derive(articles)
        self._cells = self.grid.select(
            "paper", "table", *_POSITION, "content", "name", has_ref=(pl.col("cited").list.len() > 0).cast(int)
        ).to_dicts()
        self._learn(self.grid["content"].to_list())
        self._lines: dict[tuple[str, int, int], list[int]] = {}
        for cell in self._cells:
            for axis in ("row", "col"):
                line = self._lines.setdefault((axis, cell["table"], cell[axis]), [])
                line += [self._markers[_CELL_BREAK]] * bool(line) + list(
                    self._ids[cell["content"]] or [self._markers[_EMPTY_CELL]]
                )

    def _learn(self, texts: Sequence[str]) -> None:
        self._ids |= self._encoder.tokenize([text for text in texts if text not in self._ids])

    def _tokens(self, value: object) -> Field:
        text = "" if value is None else str(value)
        if text not in self._ids:
            self._learn([text])
        return self._ids[text]

    def _sentence(self, article: Article, at: int) -> list[int]:
        """Which paper it cites is left out, as in the paper."""
        first, *others = article.sentences[at].split(CITE)
        after = ([self._markers[_CITATION], *self._tokens(piece.lstrip(" 0123456789"))] for piece in others)
        return [*self._tokens(first), *chain.from_iterable(after)]

    def context(self, cell: int) -> list[int]:
        return self.papers[self._cells[cell]["paper"]].context(self._cells[cell]["name"], _SENTENCES)

    def cell(self, cell: int, shuffle: Random | None = None) -> Fields:
        """`cell` is its row in `grid`."""
        one, context = self._cells[cell], self.context(cell)
        if shuffle:
            shuffle.shuffle(context)
        separator = self._encoder.tokenizer.sep_token_id
        sentences = [token for at in context for token in (separator, *self._sentence(self.papers[one["paper"]], at))]
        return {name: self._tokens(one[name]) for name in (*_POSITION, "has_ref", "content")} | {
            "row_context": self._lines["row", one["table"], one["row"]],
            "column_context": self._lines["col", one["table"], one["col"]],
            "sentences": sentences[1 : self._limit],
        }

    def source(self, paper: int, source: int) -> Fields:
        record = self.papers[paper].references[source] | {"number": source}
        return {name: self._tokens(record[name]) for name in _SOURCE}

    def entities(self, index: Index, entities: Array) -> list[Fields]:
        frame = index.take(entities, _ENTITY).fill_null("")
        self._learn([text for column in frame for text in column.unique()])
        return [{name: self._ids[text] for name, text in row.items()} for row in frame.iter_rows(named=True)]

    def sequence(self, layout: str, fields: Fields) -> Tokens:
        """[CLS], then each field with a [SEP] in its own segment."""
        parts = [() if name in self._unused else fields[name] for name in LAYOUTS[layout]]
        tokenizer = self._encoder.tokenizer
        ids, segments = [tokenizer.cls_token_id], [0]
        for segment, (part, kept) in enumerate(
            zip(parts, shares(list(map(len, parts)), self._limit - 1 - len(parts)), strict=True)
        ):
            ids += [*part[:kept], tokenizer.sep_token_id]
            segments += [segment] * (kept + 1)
        return Tokens(tuple(ids), tuple(segments))
