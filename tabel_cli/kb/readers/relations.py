"""A graph's relations as attributes, whose values are the other entities' names. So a row can agree with them."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from tabel_cli.kb.entities import ATTRIBUTE, RELATIONS
from tabel_cli.progress import track
from tabel_cli.tables import uris

# Each entity has room for every attribute, so a large KB keeps fewer: the commonest.
_FEWEST, _MOST, _CELLS = 16, 500, 200_000_000
_VALUES = 20  # of one property of one entity


def with_relations(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """A name may come after its use, so the entities wait on the disk until all are read."""
    with tempfile.TemporaryDirectory(prefix="tabel-") as folder:
        files, count = list[Path](), 0
        with track("read the graph", None, "entities") as advance:
            for frame in frames:
                files.append(Path(folder, f"{len(files)}.parquet"))
                frame.write_parquet(files[-1])
                count += len(frame)
                advance(len(frame))
        if not files:
            return
        entities = pl.scan_parquet(files)
        names = _names(entities).collect(engine="streaming")
        uses = _relations(entities).join(names.lazy(), on="target").group_by("property").len()
        commonest = uses.sort(-pl.col("len").cast(pl.Int64), "property").collect(engine="streaming")["property"]
        kept = commonest.head(min(max(_CELLS // max(count, 1), _FEWEST), _MOST)).to_list()
        for file in files:
            yield _with_attributes(pl.read_parquet(file), names, kept)
            file.unlink()


def _relations(entities: pl.LazyFrame) -> pl.LazyFrame:
    pairs = entities.select("id", RELATIONS).explode(RELATIONS, empty_as_null=False)
    return pairs.select(
        "id", pl.col(RELATIONS).str.splitn(" ", 2).struct.rename_fields(["property", "target"]).struct.unnest()
    )


def _names(entities: pl.LazyFrame) -> pl.LazyFrame:
    """Of each `target`. DBpedia's ids spell a name even where the files have no label for it."""
    targets, target = _relations(entities).select("target").unique(), pl.col("target")
    named = entities.select("name", target="id").join(targets, on="target", how="semi").unique("target")
    spelt = pl.when(target.str.contains("dbpedia.org/resource/", literal=True)).then(uris.bare(target))
    name = pl.coalesce("name", spelt.str.replace_all("_", " ")).str.replace_all("|", "/", literal=True)
    return targets.join(named, on="target", how="left").with_columns(name=name).drop_nulls()


def _with_attributes(entities: pl.DataFrame, names: pl.DataFrame, properties: list[str]) -> pl.DataFrame:
    values = (
        _relations(entities.lazy())
        .filter(pl.col("property").is_in(properties))
        .join(names.lazy(), on="target", maintain_order="left")
        .group_by("id", "property")
        .agg(pl.col("name").unique(maintain_order=True).head(_VALUES).str.join("|"))
        .collect()
    )
    if not properties:
        return entities.drop(RELATIONS)
    wide = values.pivot("property", on_columns=properties, index="id", values="name")
    wide = wide.rename({name: ATTRIBUTE + name for name in properties})
    return entities.drop(RELATIONS).join(wide, on="id", how="left", maintain_order="left")
