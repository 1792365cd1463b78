"""The features of each source for a mention: who cites it where, and how its title and author compare."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from tabel_cli import text
from tabel_cli.kb.index import Index
from tabel_cli.kernels import Array, Lists
from tabel_cli.papers import markup, wording
from tabel_cli.papers.article import Article, articles, mention_cells, paper_cells, source_lists, source_titles
from tabel_cli.papers.sources import related
from tabel_cli.papers.spotting import long_forms, spots_of
from tabel_cli.tables.shard import Shard, is_searched

_PHRASES = ("name", "head", "first", "rarest", "long", "caption", "abstract", "caption_stem", "abstract_stem")
_CITED = ("next", "near", "sentence")
_TITLE = ("share", "starts", "holds", "initials", "long", "caption", "abstract", "author", "year")
_OWN = ("we", "uses", "first_use", "cited_share")
_FROM_KB = [f"kb_{place}{how}" for how in ("", "_described") for place in ("cell", "long", "caption", "text")]
_WE = frozenset(["we", "our", "propose", "proposed", "introduce", "call", "named", "called"])
_DATA = re.compile(r"(?i)data ?set|corpus|benchmark|challenge|database|treebank|suite|task")


class _Bibliography:
    """One paper's sources, with what can be worked out once for all its mentions."""

    def __init__(self, article: Article) -> None:
        self.article = article
        self.place = {source: at for at, source in enumerate(article.sources)}
        entries = [article.references[source] for source in article.sources]
        fields = pl.Series([one[key] for key in ("title", "author", "abstract") for one in entries], dtype=pl.String)
        words, count = text.split(fields).to_list(), len(entries)
        self.titles, self.authors = words[:count], words[count : 2 * count]
        self.abstracts = [set(one) for one in words[2 * count :]]
        self.joined = ["".join(title) for title in self.titles]
        self.initials = ["".join(word[0] for word in title) for title in self.titles]
        self.years = [one["year"] for one in entries]
        uses = np.zeros(count)
        for _, source in (one for own in article.citations.values() for one in own):
            uses[self.place.get(source, 0)] += source in self.place
        self.fixed = np.column_stack(
            [
                np.arange(count) == 0,
                uses,
                [bool(_DATA.search(one["title"])) for one in entries],
                list(map(len, self.titles)),
            ]
        )
        self.cited_after = cache(self._cited_after)
        self.title_share = cache(self._title_share)

    def _cited_after(self, phrase: tuple[str, ...]) -> Array:
        """(sources, 3): citations right after the phrase, weighed by nearness, and anywhere in its sentences."""
        found = np.zeros((len(self.place), len(_CITED)))
        for sentence, end in self.article.find(phrase):
            passed = 0
            for at, source in self.article.citations.get(sentence, ()):
                gap = at - end - passed
                passed += 2 * (at >= end)
                if source in self.place:
                    nearness = 1 / (1 + gap + passed / 4) if gap >= 0 else 0.3 / (1 + max(-gap - len(phrase) - 2, 0))
                    found[self.place[source]] += (0 <= gap <= 1 and passed <= 4, nearness, 1)
        return found

    def _title_share(self, words: tuple[str, ...]) -> Array:
        """How much of the words each title has, counting a word for less the more titles have it."""
        holds = np.array([[word in title for word in words] for title in self.titles]).reshape(len(self.titles), -1)
        weights = 1 / (1 + holds.sum(axis=0)) ** 0.5
        return holds @ weights / (weights.sum() + 1e-6)

    def features(self, cell: dict[str, Any], caption: Sequence[str], abstract: Sequence[str]) -> Array:
        article, head, words = self.article, cell["head"], cell["words"]
        long = cell["long_words"]
        present = [word for word in words if word.isalpha() and len(word) > 2 and article.count(word)]
        phrases = [
            cell["name"],
            head,
            head[:1],
            [min(present, key=article.count)] if present else [],
            long,
            caption,
            abstract,
            *([word for word in name if word.isalpha()][-1:] for name in (caption, abstract)),
        ]
        cited = [self.cited_after(tuple(phrase)) for phrase in phrases]
        joined = "".join(word for word in head if word.isalpha())
        title: list[Any] = [
            self.title_share(tuple(words)),
            [len(joined) > 1 and one.startswith(joined) for one in self.joined],
            [len(joined) > 2 and joined in one for one in self.joined],
            [len(joined) * (len(joined) > 1 and joined[: max(len(joined) - 1, 3)] in one) for one in self.initials],
            self.title_share(tuple(long)),
            self.title_share(tuple(caption)),
            [bool(head) and one.issuperset(head) for one in self.abstracts],
            [bool(one) and one[-1] in words for one in self.authors],
            [bool(one) and one in words for one in self.years],
        ]
        own = []
        for phrase in phrases[1:4]:
            places = article.find(phrase)
            we = sum(not _WE.isdisjoint(article.words[s][max(end - len(phrase) - 8, 0) : end]) for s, end in places)
            uses = len(places)
            own += [
                we / (uses + 1),
                uses,
                min((s for s, _ in places), default=999),
                self.cited_after(tuple(phrase))[:, 0].sum() / (uses + 1),
            ]
        return np.column_stack([self.fixed, *cited, *title, np.tile(own, (len(self.place), 1))])


_NAMES = [
    *("is_own_paper", "text_times_cited", "title_of_data", "title_words"),
    *(f"text_cited_{how}_{phrase}" for phrase in _PHRASES for how in _CITED),
    *(f"title_{name}" for name in _TITLE),
    *(f"text_{phrase}_{name}" for phrase in _PHRASES[1:4] for name in _OWN),
]


def _dataset_names(shard: Shard, index: Index | None) -> tuple[dict[int, list[str]], dict[int, list[str]]]:
    """The words of the dataset that each table's caption names, and of the one that each paper names most."""
    if index is None:
        return {}, {}
    spots, papers = shard.derive(spots_of, index), shard.derive(articles)
    named = spots.sentences.filter("is_dataset", "whole").with_columns(uses=pl.len().over("paper", "entity"))
    phrases = {
        (paper, entity): (uses, papers[paper].words[sentence][start : start + size])
        for paper, entity, sentence, start, size, uses in named.reverse()
        .select("paper", "entity", "sentence", "start", "size", "uses")
        .iter_rows()
    }
    by_paper = {paper: words for (paper, _), (_, words) in sorted(phrases.items(), key=lambda item: item[1])}
    paper_of = dict(shard.derive(_papers_of).iter_rows())
    in_captions = [
        (phrases[key], table)
        for table, entity in spots.captions.filter("is_dataset", "whole").select("table", "entity").iter_rows()
        if (key := (paper_of.get(table), entity)) in phrases
    ]
    return {table: found[1] for found, table in sorted(in_captions)}, by_paper


def _described(shard: Shard, index: Index) -> pl.DataFrame:
    """By `paper`, `source` and `entity`: how much of a source's title is in the KB's account of a dataset named."""
    spots = shard.derive(spots_of, index)
    named = pl.concat(
        one.filter("is_dataset", "whole").select("paper", "entity")
        for one in (
            spots.sentences,
            *(one.join(shard.derive(_papers_of), on="table") for one in (spots.cells, spots.captions)),
        )
    ).unique()
    about = index.take(named["entity"].to_numpy(), ["name", "full_name", "description"]).fill_null("")
    named = named.with_columns(
        word=text.split(about.select(pl.concat_str(pl.all().str.head(300), separator=" "))[:, 0]).list.unique()
    )
    titles = shard.derive(source_titles)
    words = titles.with_columns(word=text.split(titles["title"]).list.unique()).explode("word", empty_as_null=False)
    words = words.with_columns(weight=1000 // pl.len().over("paper", "word"))
    words = words.with_columns(total=pl.col("weight").sum().over("paper", "source") + 1000)
    shared = words.join(named.explode("word", empty_as_null=False), on=["paper", "word"])
    return shared.group_by("paper", "source", "entity").agg(share=pl.col("weight").sum() / pl.col("total").first())


def _papers_of(shard: Shard) -> pl.DataFrame:
    return shard.derive(paper_cells).select("table", "paper").unique()


class _Tally(NamedTuple):
    """A feature of each source: the `total` of its rows in `frame` that have the mention's `keys`."""

    frame: pl.DataFrame
    keys: list[str]
    total: pl.Expr = pl.len()


def _kb_tallies(shard: Shard, index: Index) -> dict[str, _Tally]:
    """For the entities named in each place: the sources that introduced them, and those that their entries describe."""
    spots, introduced = shard.derive(spots_of, index), shard.derive(related, index).filter("introduces")
    described, cell, entity = _described(shard, index), ["table", "row", "col"], ["paper", "entity"]
    tallies = {}
    for name, found, keys in (
        ("kb_cell", spots.cells, cell),
        ("kb_long", spots.long_forms, cell),
        ("kb_caption", spots.captions.filter("is_dataset"), ["table"]),
    ):
        named = found.join(shard.derive(_papers_of), on="table")
        tallies[name] = _Tally(named.join(introduced, on=entity), keys)
        tallies[f"{name}_described"] = _Tally(named.join(described, on=entity), keys, pl.max("share"))
    in_text = spots.sentences.filter("is_dataset", "whole")
    uses = in_text.group_by(entity).len().with_columns(top=pl.max("len").over("paper"))
    weighed = pl.col("share") * (pl.col("len") / pl.col("top")).sqrt()
    return tallies | {
        "kb_text": _Tally(in_text.join(introduced, on=entity), ["paper"]),
        "kb_text_described": _Tally(described.join(uses, on=entity), ["paper"], weighed.max()),
    }


def source_features(shard: Shard, index: Index | None) -> tuple[Lists, pl.DataFrame]:
    """Each mention's sources, and a row of features for each of them."""
    grid, papers = shard.derive(paper_cells), shard.derive(articles)
    place = ["table", "row", "col"]
    longs = grid.select(place).with_columns(long_words=text.split(shard.derive(long_forms)))
    mentions = shard.derive(mention_cells).join(longs, on=place, how="left", maintain_order="left")
    searched = mentions.filter(is_searched(shard))
    by_table, by_paper = _dataset_names(shard, index)
    bibliographies = {paper: _Bibliography(papers[paper]) for paper in searched["paper"].unique()}
    blocks = [np.zeros((0, len(_NAMES)))]
    for cell in searched.iter_rows(named=True):
        names = (
            (by_table.get(cell["table"], []), by_paper.get(cell["paper"], []))
            if cell["family"] == "dataset"
            else ([], [])
        )
        blocks.append(bibliographies[cell["paper"]].features(cell, *names))
    lists = source_lists(shard, is_searched(shard))
    pairs = mentions.select(
        "mention_id", "paper", *place, "family", "rev_row", "content", key=pl.col("head").list.first()
    )[lists.owners]
    pairs = pairs.with_columns(source=lists.items).hstack(pl.DataFrame(np.vstack(blocks), _NAMES, orient="row"))

    citing = (
        grid.with_columns(key=pl.col("head").list.first())
        .explode("cited", empty_as_null=False)
        .rename({"cited": "source"})
    )
    captions = shard.tables.select(source=markup.cited(pl.col("caption")), table=pl.int_range(pl.len(), dtype=pl.Int32))
    tallies = {
        "cited_by_same_name": _Tally(citing, ["paper", "content"]),
        "cited_by_same_start": _Tally(citing, ["paper", "key"]),
        "row_cites": _Tally(citing, ["table", "row"]),
        "column_cites": _Tally(citing, ["table", "col"]),
        "text_caption_cites": _Tally(captions.explode("source", empty_as_null=False), ["table"]),
    }
    counted = [*tallies, *_FROM_KB]
    for name, (frame, keys, total) in (tallies | ({} if index is None else _kb_tallies(shard, index))).items():
        summed = frame.group_by(*keys, "source").agg(total.alias(name))
        pairs = pairs.join(summed, on=[*keys, "source"], how="left", maintain_order="left")
    pairs = pairs.with_columns(
        pl.col(name).fill_null(0) if name in pairs.columns else pl.lit(0).alias(name) for name in counted
    )
    contested = [
        name
        for name in (*_NAMES, *counted)
        if "cited_ne" in name
        or name.startswith(("kb_", "cited_by"))
        or name in ("title_share", "title_caption", "title_author")
    ]
    return lists, pairs.select(
        *_NAMES,
        *counted,
        *((pl.col(name).max().over("mention_id") - pl.col(name)).alias(f"{name}_behind") for name in contested),
        is_dataset=pl.col("family") == "dataset",
        is_ours=pl.col("content").str.contains(wording.OURS),
        is_change=pl.col("content").str.contains(r"^\s*[-+–]|(?i)\b(w/o?|with|without|no|baseline)\b"),
        position_rev_row="rev_row",
        position_depth=pl.col("row") / (pl.col("row") + pl.col("rev_row") + 1),
        column_citations=pl.col("column_cites").sum().over("mention_id"),
        references=pl.len().over("mention_id"),
    )
