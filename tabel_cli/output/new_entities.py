"""The entities that the KB lacks: a run's NIL mentions, grouped as `dedupe` groups rows, and laid out as KB rows."""

import hashlib
from collections.abc import Iterable

import polars as pl

from tabel_cli.duplicates import Deduping, clusters
from tabel_cli.kernels import Lists
from tabel_cli.linker import Linker
from tabel_cli.stages.decide import DECIDED, NIL
from tabel_cli.stages.listing_cells import lists_several
from tabel_cli.tables.joined_names import texts_as_read
from tabel_cli.tables.shard import Shard
from tabel_cli.tables.sheets.sheet import plain_header


def _unlinked(linker: Linker, shard: Shard) -> pl.DataFrame:
    """Each NIL mention's `name`, and as `values` its row's cells under the headers that the KB has too."""
    links, index = linker.links(shard), linker.index
    is_nil = (links["status"].is_in([NIL, DECIDED]) & links["entity_id"].is_null()).to_numpy()
    mentions = shard.mentions.filter(is_nil & ~lists_several(shard, index, Lists.of(links["candidates"]), is_nil))
    attributes = {plain_header(name): name for name in index.attributes}
    held = [
        (table, col, attributes[plain_header(header)])
        for table, headers in enumerate(shard.tables["headers"].to_list())
        for col, header in enumerate(headers)
        if plain_header(header) in attributes
    ]
    columns = pl.DataFrame(held, {"table": pl.Int32, "col": pl.Int32, "attribute": pl.String}, orient="row")
    values = texts_as_read(shard).join(columns, on=["table", "col"]).sort("table", "row", "col")
    values = values.group_by("table", "row").agg(values=pl.struct("attribute", "text"))
    mentions = mentions.join(values, on=["table", "row"], how="left", maintain_order="left")
    return mentions.select("values", name=pl.col("mention").str.strip_chars())


def new_entities(linker: Linker, shards: Iterable[Shard]) -> pl.DataFrame:
    """The most mentioned first. Each has its commonest spelling and values, and its mentions as `popularity`."""
    mentions = pl.concat(_unlinked(linker, shard) for shard in shards).filter(pl.col("name") != "")
    seen = set(mentions["values"].explode(empty_as_null=False).struct.field("attribute"))
    attributes = [name for name in linker.index.attributes if name in seen]
    own = pl.element().struct.field
    texts = (
        pl.col("values").list.eval(own("text").filter(own("attribute") == name)).list.first() for name in attributes
    )
    rows = mentions.select(
        "name",
        *(text.str.strip_chars().replace("", None).alias(name) for text, name in zip(texts, attributes, strict=True)),
    )
    spellings = pl.col("name").unique(maintain_order=True)
    entities = rows.group_by(
        pl.Series("id", clusters(rows["name"], rows.get_columns()[1:], Deduping())), maintain_order=True
    ).agg(
        _commonest("name"),
        spellings.filter(spellings != _commonest("name")).str.join("|").replace("", None).alias("aliases"),
        *map(_commonest, attributes),
        popularity=pl.len(),
    )
    contents = entities.select("name", *attributes).iter_rows()
    ids = pl.Series([f"new-{hashlib.sha256(repr(row).encode()).hexdigest()[:12]}" for row in contents], dtype=pl.String)
    repeat = pl.int_range(pl.len()).over("id")
    entities = entities.with_columns(id=ids).with_columns(
        id=pl.when(repeat > 0).then(pl.format("{}-{}", "id", repeat)).otherwise("id")
    )
    return entities.sort("popularity", descending=True, maintain_order=True)


def _commonest(column: str) -> pl.Expr:
    """The first of equally common values."""
    values = pl.selectors.by_name(column).drop_nulls()
    return (
        values.unique(maintain_order=True).sort_by(values.unique_counts(), descending=True, maintain_order=True).first()
    )
