"""A paper's text, searchable by phrase and by BM25, and its cells with S2abEL's positional features."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from tabel_cli import text
from tabel_cli.kernels import Lists
from tabel_cli.papers import markup
from tabel_cli.tables.shard import Shard, cells

CITE = "bibref"  # in a sentence's words, this and a number stand for a citation
_CITATION = re.compile(markup.CITATION.pattern + ".*?</ref>")
_SENTENCE_END = re.compile(r"(?<!\bal\.)(?<!e\.g\.)(?<!i\.e\.)(?<!Fig\.)(?<=[.!?])\s+(?=[A-Z])")
_BRACKETED = re.compile(r"\(\s*([A-Za-z][\w-]{1,11}?)s?\s*[),;]")
_NUMERIC = r"^[^\p{L}]*\d[^\p{L}]*(?:[kKMBGx]|ms|s)?[^\p{L}]*$"
_K1, _B = 1.2, 0.75


class Article:
    def __init__(self, record: dict[str, Any], sentences: list[str], words: list[list[str]]) -> None:
        self.record = record
        self.sentences = sentences
        self.words = words
        self.sources = [0, *sorted({one["number"] for one in record["references"]} - {0})]
        self.references = {one["number"]: one for one in record["references"]} | {0: record}
        self._found: dict[tuple[str, ...], list[tuple[int, int]]] = {}

    @cached_property
    def _places(self) -> dict[str, list[tuple[int, int]]]:
        places = defaultdict(list)
        for sentence, words in enumerate(self.words):
            for at, word in enumerate(words):
                places[word].append((sentence, at))
        return dict(places)

    def count(self, word: str) -> int:
        return len(self._places.get(word, ()))

    @cached_property
    def citations(self) -> dict[int, list[tuple[int, int]]]:
        """By sentence: the place and the reference of each citation."""
        found = defaultdict(list)
        for sentence, at in self._places.get(CITE, ()):
            if "".join(self.words[sentence][at + 1 : at + 2]).isdecimal():
                found[sentence].append((at, int(self.words[sentence][at + 1])))
        return dict(found)

    def find(self, phrase: Sequence[str]) -> list[tuple[int, int]]:
        """The sentence and the end of each place where the words stand together, with or without a plural s."""
        key = tuple(phrase)
        if key not in self._found:
            size, start = len(key), list(key[:-1])
            ends = [place for last in (key[-1], key[-1] + "s") for place in self._places.get(last, ())] if key else []
            self._found[key] = [(s, at + 1) for s, at in ends if self.words[s][max(at + 1 - size, 0) : at] == start]
        return self._found[key]

    def context(self, query: Sequence[str], most: int) -> list[int]:
        """The sentences that BM25 ranks best. As in AxCell, a cell needs two letters in a row to get any."""
        scores: dict[int, float] = defaultdict(float)
        if any(len(word) > 1 and word.isalpha() for word in query):
            for word in dict.fromkeys(query):
                counts = Counter(sentence for sentence, _ in self._places.get(word, ()))
                idf = math.log1p((len(self.words) - len(counts) + 0.5) / (len(counts) + 0.5))
                for sentence, count in counts.items():
                    scores[sentence] += idf * count / (count + self._norms[sentence])
        return sorted(scores, key=lambda sentence: (-scores[sentence], sentence))[:most]

    @cached_property
    def _norms(self) -> list[float]:
        lengths = np.array(list(map(len, self.words)))
        return (_K1 * (1 - _B + _B * lengths / max(lengths.mean(), 1))).tolist()

    @cached_property
    def long_forms(self) -> dict[str, str]:
        """What each abbreviation stands for, by the method of Schwartz and Hearst (2003). Keys are run together."""
        found: dict[str, str] = {}
        for sentence in self.sentences:
            for match in _BRACKETED.finditer(sentence):
                short = re.sub(r"[\W_]", "", match[1].lower())
                before = re.sub(rf"{CITE} \d+", "", sentence[: match.start()]).split()[-2 * len(short) :]
                if not match[1].islower() and short not in found and (long := _spelt_out(short, " ".join(before))):
                    found[short] = long
        return found


def _spelt_out(short: str, before: str) -> str | None:
    """The shortest end of `before` that has the letters in order, the first of them at the start of a word."""
    lower, at = before.lower(), len(before)
    for place in reversed(range(len(short))):
        at = lower.rfind(short[place], 0, at)
        while not place and at > 0 and lower[at - 1].isalnum():
            at = lower.rfind(short[0], 0, at)
        if at < 0:
            return None
    return before[at:] if len(before) - at > len(short) + 2 else None


def _sentences(paragraph: str) -> list[str]:
    marked = markup.STYLE.sub("", markup.REFERENCE.sub(" ", _CITATION.sub(rf" {CITE} \1 ", paragraph)))
    return [sentence.strip() for sentence in _SENTENCE_END.split(marked) if sentence.strip()]


def articles(shard: Shard) -> list[Article]:
    """In the order of the shard's papers. The abstract and the captions are part of the text."""
    captions = dict(shard.tables.group_by("paper_id").agg("caption").iter_rows())
    records = shard.papers.to_dicts()
    paragraphs = (
        dict.fromkeys([one["title"], one["abstract"], *one["paragraphs"], *captions.get(one["paper_id"], ())])
        for one in records
    )
    sentences = [[sentence for paragraph in own for sentence in _sentences(paragraph)] for own in paragraphs]
    words = iter(text.split(pl.Series([sentence for own in sentences for sentence in own], dtype=pl.String)).to_list())
    return [Article(record, own, [next(words) for _ in own]) for record, own in zip(records, sentences, strict=True)]


def source_titles(shard: Shard) -> pl.DataFrame:
    papers = enumerate(shard.derive(articles))
    rows = [(paper, source, one.references[source]["title"]) for paper, one in papers for source in one.sources]
    return pl.DataFrame(rows, {"paper": pl.Int32, "source": pl.Int32, "title": pl.String}, orient="row")


def table_papers(shard: Shard) -> pl.Series:
    """For each table, its paper's place in the shard."""
    found = shard.tables.join(shard.papers.with_row_index("paper"), on="paper_id", how="left", maintain_order="left")
    return found["paper"].cast(pl.Int32)


def paper_cells(shard: Shard) -> pl.DataFrame:
    """Every cell, empty ones too, with its `paper`, `content`, `words`, `cited`, `region` and reversed position.

    The region places a cell against the table's first numeric one: 0 top left, 1 top right, 2 bottom left and 3 bottom
    right. `name` is the content without what stands in brackets, and `head` its first part.
    """
    content, row, col = pl.col("content"), pl.col("row"), pl.col("col")
    grid = shard.derive(cells).with_columns(content=markup.plain(pl.col("text")), cited=markup.cited(pl.col("text")))
    grid = grid.with_columns(
        paper=shard.derive(table_papers)[grid["table"]],
        is_number=content.str.contains(_NUMERIC),
        rev_row=row.max().over("table") - row,
        rev_col=col.max().over("table") - col,
        name=content.str.replace_all(r"\([^()]*\)|\[[^\[\]]*\]|^\d+[.:)]\s", " ").str.strip_chars(),
    )
    inner = pl.col("is_number") & (row > 0) & (col > 0)
    top, left = (one.filter(inner).first().over("table").fill_null(1) for one in (row, col))
    head = grid["name"].str.replace(r"^\W+", "").str.replace(r"\s*(?:[+,:/]|\s[-–]\s|\b(?:with|w/o?|without)\b).*", "")
    return grid.with_columns(
        region=2 * (row >= top).cast(pl.Int32) + (col >= left).cast(pl.Int32),
        words=text.split(grid["content"]),
        name=text.split(grid["name"]),
        head=text.split(head),
    )


def mention_cells(shard: Shard) -> pl.DataFrame:
    """The row of `paper_cells` for each mention."""
    place = ["table", "row", "col"]
    grid = shard.derive(paper_cells).drop("table_id")
    return shard.mentions.join(grid, on=place, how="left", maintain_order="left").with_columns(
        mention_id=pl.int_range(pl.len(), dtype=pl.Int64)
    )


def source_lists(shard: Shard, wanted: np.ndarray) -> Lists:
    """For each mention that is `wanted`, the paper itself and its references."""
    by_paper = Lists.of(pl.Series([[], *(one.sources for one in shard.derive(articles))], dtype=pl.List(pl.Int32)))
    return by_paper.take(np.where(wanted, shard.derive(mention_cells)["paper"].to_numpy() + 1, 0))
