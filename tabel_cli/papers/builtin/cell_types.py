"""The type of each cell.

A linear model reads the cell's words and its BM25 context sentences. Trees then weigh its verdicts on the cell, the row
and the column with the cell's position, its shape, the way the text speaks of it, and the KB's names.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from tabel_cli import text
from tabel_cli.kb import embedding
from tabel_cli.kb.index import Index
from tabel_cli.kernels import Array, Lists, flattened, frozen, hashes, starts_of
from tabel_cli.papers import wording
from tabel_cli.papers.article import CITE, articles, paper_cells
from tabel_cli.papers.builtin.headers import by_wording
from tabel_cli.papers.builtin.trees import Trees
from tabel_cli.papers.builtin.variants import originals
from tabel_cli.papers.spotting import spots_of
from tabel_cli.tables.shard import Shard
from tabel_cli.tables.table import CELL_TYPES

PLACE = ["table", "row", "col"]
_STAKES = np.array([0.7, 1, 1, 0.8, 1])  # a method or dataset that is missed loses its link too
_COPY_WEIGHT = 0.4
_BUCKETS = 1024
_PARTS = 5  # the linear model's verdicts on training cells come from the papers of the other parts
_CUES = {
    "dataset": "dataset datasets corpus benchmark set sets data task tasks split class classes category",
    "method": "model models method methods network networks architecture approach baseline system algorithm",
    "metric": "accuracy error score scores metric metrics rate measure precision loss",
    "on": "on",
    "cite": CITE,
}
_SHAPES = {
    "ours": wording.OURS,
    "coined": wording.COINED,
    "metric": wording.METRIC,
    "authors": r"et al|\b(19|20)\d\d\b",
    "percent": r"%",
    "count": r"#|(?i)\b(params?|parameters|size|time|speed|fps|flops|num)\b",
    "split": r"(?i)\b(train|dev|val|valid|validation|test|eval)",
    "measure": r"(?i)(\b|_)(acc|err|f-?1|bleu|m?ap|m?iou|[wcp]er|em|rouge|ppl|score|top-?\d|mrr|auc|recall|prec)",
    "heading": r"(?i)^(models?|methods?|systems?|approach(es)?|architectures?|networks?|algorithms?)$",
    "data_heading": r"(?i)^(data ?sets?|tasks?|corpus|data|games?|class(es)?)$",
    "average": r"(?i)\b(avg|average|mean|total|overall|all)\b",
    "change": r"^\s*[-+–]|(?i)\b(w/o?|with|without|no)\b",
    "bracket": r"[(\[]",
}


def _embedded(words: pl.Series) -> Array:
    flat = flattened(words)
    lists = Lists(starts_of(words.list.len()), frozen((flat.rank("dense") - 1).to_numpy(), np.int32))
    shipped = embedding.embedding_in(embedding.SHIPPED)
    return shipped.embed(lists, shipped.pieces(flat.unique().sort()), 200) / np.float32(embedding.UNIT)


def judged_cells(shard: Shard) -> pl.DataFrame:
    """The cells that may be more than a result: all but empty ones and the numbers in the body."""
    grid = shard.derive(paper_cells)
    is_blank = ~pl.col("content").str.contains(r"[\p{L}\p{N}]") & (pl.col("cited").list.len() == 0)
    is_result = pl.col("is_number") & (pl.col("region") == 3) & (pl.col("cited").list.len() == 0)
    return grid.with_row_index("cell").filter(~is_blank & ~is_result)


def _wording(shard: Shard) -> tuple[Array, Array]:
    """The linear model's inputs: vectors and hashed trigrams of the cell, and the vector of its context sentences."""
    judged, papers = shard.derive(judged_cells), shard.derive(articles)
    padded = " " + judged["words"].list.join(" ").str.replace_all(r"\d", "0") + " "
    grams = (
        pl.DataFrame({"text": padded})
        .with_row_index()
        .with_columns(at=pl.int_ranges(pl.col("text").str.len_chars() - 2))
    )
    grams = grams.explode("at", empty_as_null=False).select("index", gram=pl.col("text").str.slice("at", 3))
    trigrams = np.zeros((len(judged), _BUCKETS), np.float32)
    trigrams[grams["index"], hashes(grams["gram"]) % np.uint64(_BUCKETS)] = 1
    trigrams /= np.sqrt(np.maximum(trigrams.sum(axis=1, keepdims=True), 1))
    distinct = judged.select("paper", "name").unique(maintain_order=True)
    contexts = [
        [word for at in papers[paper].context(name, 3) for word in papers[paper].words[at]]
        for paper, name in distinct.iter_rows()
    ]
    which = judged.join(distinct.with_row_index(), on=["paper", "name"], how="left", maintain_order="left")["index"]
    sentences = _embedded(pl.Series(contexts, dtype=pl.List(pl.String)))[which]
    return np.hstack([_embedded(judged["words"]), trigrams, np.ones((len(judged), 1), np.float32)]), sentences


def _usage(shard: Shard) -> pl.DataFrame:
    """How often the text has each cell, and with which words around it."""
    judged, papers = shard.derive(judged_cells), shard.derive(articles)
    cues = [frozenset(words.split()) for words in _CUES.values()]
    distinct, rows = judged.select("paper", "head").unique(maintain_order=True), []
    for paper, head in distinct.iter_rows():
        places = papers[paper].find(head)
        around = [papers[paper].words[s][max(end - len(head) - 2, 0) : end + 2] for s, end in places[:30]]
        shares = [sum(not cue.isdisjoint(words) for words in around) / (len(around) + 1) for cue in cues]
        rows.append([len(places), min((s for s, _ in places), default=999), *shares])
    names = ["text_count", "text_first", *(f"text_near_{cue}" for cue in _CUES)]
    usage = distinct.hstack(pl.DataFrame(rows, dict.fromkeys(names, pl.Float32), orient="row"))
    return judged.join(usage, on=["paper", "head"], how="left", maintain_order="left").select(names)


def _layout(shard: Shard) -> pl.DataFrame:
    grid, judged = shard.derive(paper_cells), shard.derive(judged_cells)
    content, filled = pl.col("content"), pl.col("content") != ""
    length = content.str.len_chars()
    captions = text.split(shard.tables["caption"])[grid["table"]]
    shapes = {f"is_{name}": content.str.contains(pattern) for name, pattern in _SHAPES.items()}
    features = grid.select(
        position_row="row",
        position_col="col",
        position_rev_row="rev_row",
        position_rev_col="rev_col",
        position_region="region",
        position_header_rows=(pl.col("row").filter(pl.col("region") < 2).max().over("table") - pl.col("row")),
        position_stub_cols=(pl.col("col").filter(pl.col("region") % 2 == 0).max().over("table") - pl.col("col")),
        has_citation=pl.col("cited").list.len() > 0,
        is_number="is_number",
        is_bold=pl.col("text").str.contains("<bold>"),
        length=length,
        word_count=pl.col("words").list.len(),
        capitals=content.str.count_matches(r"\p{Lu}") / (length + 1),
        digits=content.str.count_matches(r"\d") / (length + 1),
        starts_lower=content.str.contains(r"^\p{Ll}"),
        tables_with_it=pl.col("table").n_unique().over("paper", "content"),
        text_in_caption=pl.col("words").list.set_intersection(captions).list.len()
        / (pl.col("words").list.len() + 0.01),
        **shapes,
        **{
            name: expression.over("table", key)
            for axis, key in (("row", "row"), ("column", "col"))
            for name, expression in {
                f"{axis}_numbers": pl.col("is_number").sum() / (filled.sum() + 0.1),
                f"{axis}_decimals": content.str.contains(r"^\W*\d+\.\d").sum() / (filled.sum() + 0.1),
                f"{axis}_filled": filled.mean(),
                f"{axis}_size": pl.len(),
                f"{axis}_distinct": content.n_unique() / pl.len(),
                f"{axis}_cited": (pl.col("cited").list.len() > 0).mean(),
                f"{axis}_ours": shapes["is_ours"].any(),
                f"{axis}_heading": shapes["is_heading"].any(),
                f"{axis}_data_heading": shapes["is_data_heading"].any(),
                f"{axis}_measures": shapes["is_measure"].sum() - shapes["is_measure"].cast(pl.Int32),
                f"{axis}_counts": shapes["is_count"].any(),
            }.items()
        },
        row_repeats=pl.len().over("table", "row", "content") / pl.len().over("table", "row"),
        column_repeats=pl.len().over("table", "col", "content") / pl.len().over("table", "col"),
        row_bold=pl.col("text").str.contains("<bold>").mean().over("table", "row"),
        position_table_cited=(pl.col("cited").list.len() > 0).sum().over("table"),
        text_caption_measure=shard.tables["caption"].str.contains(_SHAPES["measure"])[grid["table"]],
        text_caption_results=shard.tables["caption"].str.contains(r"(?i)result|compar|performance|state.of")[
            grid["table"]
        ],
        text_caption_ablation=shard.tables["caption"].str.contains(r"(?i)ablat|effect|varia|differ|statist")[
            grid["table"]
        ],
    )
    return features[judged["cell"]].hstack(_usage(shard))


def _known_names(shard: Shard, index: Index | None) -> pl.DataFrame:
    judged = shard.derive(judged_cells)
    names = ["kb_method", "kb_dataset", "kb_method_fame", "kb_dataset_fame", "kb_caption_dataset"]
    if index is None or not index.knows_type("dataset"):
        return pl.DataFrame({name: np.full(len(judged), np.nan) for name in names})
    spots = shard.derive(spots_of, index)
    found = spots.cells.with_columns(
        share=pl.col("size") / pl.col("length"), fame=index.entities.popularity[spots.cells["entity"]]
    )
    kinds = (~pl.col("is_dataset"), pl.col("is_dataset"))
    best = [pl.col(column).filter(kind).max() for column in ("share", "fame") for kind in kinds]
    found = found.group_by(PLACE).agg(one.alias(name) for one, name in zip(best, names, strict=False))
    captions = spots.captions.group_by("table").agg(kb_caption_dataset=pl.col("is_dataset").any().cast(pl.Float64))
    joined = judged.join(found, on=PLACE, how="left", maintain_order="left").join(
        captions, on="table", how="left", maintain_order="left"
    )
    return joined.select(names).fill_null(0).cast(pl.Float64)


def _features(shard: Shard, verdicts: Array, known: pl.DataFrame) -> pl.DataFrame:
    judged, layout = shard.derive(judged_cells), shard.derive(_layout)
    own = pl.DataFrame(verdicts, [f"wording_{number}" for number in range(len(CELL_TYPES))], orient="row")
    shared = own.hstack(known[:, :2]).hstack(
        layout.select("text_near_dataset", "text_near_method", "text_near_cite", "capitals")
    )
    around = shared.hstack(judged.select(*PLACE, "region")).select(
        ((pl.col(name).sum() - pl.col(name)) / (pl.len() - 0.99)).over(keys).alias(f"{axis}_{name}")
        for axis, keys in (
            ("row", ["table", "row"]),
            ("column", ["table", "col"]),
            ("position_region", ["table", "region"]),
        )
        for name in shared.columns
    )
    # A header row of datasets suggests a first column of methods, and the other way round.
    opposite = own.hstack(judged.select("table", "region")).select(
        pl.when(pl.col("region") == 1)
        .then(pl.col(name).filter(pl.col("region") == 2).mean().over("table"))
        .otherwise(pl.col(name).filter(pl.col("region") == 1).mean().over("table"))
        .alias(f"position_opposite_{name}")
        for name in own.columns
    )
    beside = own.hstack(judged.select(PLACE)).select(
        pl.col(name).shift(step).over("table", key).alias(f"{axis}_{step + 1}_{name}")
        for axis, key in (("row", "row"), ("column", "col"))
        for step in (-1, 1)
        for name in own.columns[:4]
    )
    return pl.concat([layout, known, own, around, opposite, beside], how="horizontal")


def _inputs(shard: Shard, uses_text: bool) -> Array:
    own, sentences = shard.derive(_wording)
    return np.hstack([own, 0.7 * sentences * uses_text])


@dataclass
class CellTyper:
    linear: Array
    trees: Trees

    def verdicts(self, shard: Shard) -> Array:
        """The linear model's, for each of `judged_cells`."""
        return np.round(_inputs(shard, True).astype(np.float64) @ self.linear, 6)

    def classify(self, shard: Shard, index: Index | None) -> pl.DataFrame:
        judged = shard.derive(judged_cells)
        found = np.zeros((0, len(CELL_TYPES)))
        if len(judged):
            found = self.trees.predict(_features(shard, self.verdicts(shard), _known_names(shard, index)))
        typed = judged.hstack(pl.DataFrame(found * _STAKES, list(CELL_TYPES), orient="row"))
        # The headers of one row are mostly of one type, as are the cells of a first column and the repeats of a text.
        region, types = pl.col("region"), pl.col(*CELL_TYPES)
        line = pl.struct(pl.when(region != 2).then("row"), pl.when(region != 1).then("col"))
        for keys in (["table", line], ["paper", "content"]):
            typed = typed.with_columns((types + types.mean().over(*keys)).round(9) / 2)
        return by_wording(typed, shard, index).select(*PLACE, types / pl.sum_horizontal(types))


def fit_typer(shard: Shard, index: Index, gold: pl.DataFrame, unused: list[str]) -> tuple[CellTyper, Array]:
    """Also its verdicts, as on papers that it has not seen. `unused` has the prefixes of features to leave out."""
    judged = shard.derive(judged_cells).join(gold, on=["table_id", "row", "col"], how="left", maintain_order="left")
    labels = (
        judged["cell_type"]
        .replace_strict({name: at for at, name in enumerate(CELL_TYPES)}, default=-1)
        .fill_null(-1)
        .to_numpy()
    )
    judged = judged.hstack(originals(shard)[judged["paper"]])
    known, parts = labels >= 0, judged["original"].to_numpy() % _PARTS
    weight = pl.when("is_copy").then(_COPY_WEIGHT).otherwise(1) / pl.len().over("paper", "content").sqrt()
    weights = judged.select(weight)[:, 0].to_numpy().astype(np.float32)
    inputs, targets = _inputs(shard, "text" not in unused), np.eye(len(CELL_TYPES), dtype=np.float32)[labels]
    grams, moments = [], []
    for part in range(_PARTS):
        rows = known & (parts == part) & ~judged["is_copy"].to_numpy()
        weighted = inputs[rows].T * weights[rows]
        grams.append(weighted @ inputs[rows])
        moments.append(weighted @ targets[rows])
    gram, moment = sum(grams) + 2 * np.eye(inputs.shape[1], dtype=np.float32), sum(moments)
    verdicts = np.zeros_like(targets)
    for part in range(_PARTS):
        verdicts[parts == part] = inputs[parts == part] @ np.linalg.solve(gram - grams[part], moment - moments[part])
    # Some papers are seen without the KB, as they are when `classify-cells` runs before one is known.
    hidden = pl.lit(judged["paper"] % 8 == 0)
    features = _features(
        shard, verdicts, _known_names(shard, index).select(pl.when(hidden).then(np.nan).otherwise(pl.all()).name.keep())
    )
    features = features.drop(
        name for name in features.columns if any(name.startswith(one) or f"_{one}_" in name for one in unused)
    )
    settings = {
        "learning_rate": 0.12,
        "num_leaves": 16,
        "feature_fraction": 0.25,
        "min_data_in_leaf": 30,
        "extra_trees": True,
    }
    trees = Trees.fit(
        features.filter(known),
        labels[known],
        weights[known],
        170,
        objective="multiclass",
        num_class=len(CELL_TYPES),
        **settings,
    )
    return CellTyper(np.linalg.solve(gram, moment).astype(np.float32), trees), verdicts
