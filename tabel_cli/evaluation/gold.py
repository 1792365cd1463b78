"""Find the entities that gold labels name: by id, by Wikipedia title or page id, or by Wikidata id."""

from collections.abc import Iterable

import polars as pl

from tabel_cli.kb.index import Index
from tabel_cli.kernels import flattened
from tabel_cli.tables.table import page_key, title_key, wikidata_key

UNREACHABLE = -1  # an id that the labels give and the KB lacks: no answer is right, not even NIL
_WIKIDATA = "http://www.wikidata.org/entity/"
_SOFT_KEY = f"^({title_key('')}|{page_key('')}|{wikidata_key('')})"  # the KB's lack of one of these means NIL


def entity_numbers(labels: Iterable[pl.DataFrame], index: Index) -> pl.DataFrame:
    """The `number` of each `key` in the gold frames."""
    wanted = pl.Series("key", [], pl.String)
    for gold in labels:
        wanted = pl.concat([wanted, flattened(gold["entities"])]).unique()
    entity_id, name = pl.col("id"), pl.col("name").str.replace_all(" ", "_")
    # Best first. A bare number is a page id only in a KB whose ids all are numbers.
    ways = [entity_id, pl.col("keys"), title_key("") + entity_id, _WIKIDATA + entity_id, wikidata_key("") + entity_id]
    ways += [pl.when(entity_id.str.contains(r"^\d+$").all()).then(page_key("") + entity_id)]
    ways += [pl.when(pl.col("keys").is_null()).then(title_key("") + name)]
    found, first = [], 0
    for batch in index.batches(["id", "name", "keys"]):
        for rank, way in enumerate(ways):
            keys = batch.select(key=way).with_row_index("number", first)
            keys = keys.explode("key", empty_as_null=False) if keys["key"].dtype == pl.List else keys
            found.append(keys.filter(pl.col("key").is_in(wanted.implode())).with_columns(rank=rank))
        first += len(batch)
    best = pl.concat(found).filter(pl.col("rank") == pl.col("rank").min().over("key"))
    lacking = wanted.to_frame().join(best, on="key", how="anti").filter(~pl.col("key").str.contains(_SOFT_KEY))
    return pl.concat([best.select("key", pl.col("number").cast(pl.Int32)), lacking.with_columns(number=UNREACHABLE)])


def resolved(gold: pl.DataFrame, numbers: pl.DataFrame) -> pl.DataFrame:
    """The gold frame with `numbers`: the acceptable entities, empty for NIL and null where there is no link label."""
    gold = gold.with_row_index()
    keys = gold.select("index", key="entities").explode("key", empty_as_null=False)
    found = keys.join(numbers, on="key").group_by("index").agg(numbers=pl.col("number").unique().sort())
    labelled = pl.when(pl.col("entities").is_not_null()).then(pl.col("numbers").fill_null([]))
    return gold.join(found, on="index", how="left", maintain_order="left").with_columns(numbers=labelled).drop("index")
