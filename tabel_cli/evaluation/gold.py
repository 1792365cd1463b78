"""Find the entities that gold labels name: by id under any prefix, by Wikipedia title or page id, or by Wikidata id."""

from collections.abc import Iterable

import polars as pl

from tabel_cli.errors import TabelError
from tabel_cli.kb.index import Index
from tabel_cli.kernels import flattened
from tabel_cli.progress import log
from tabel_cli.tables import uris
from tabel_cli.tables.table import label_key, page_key, title_key, wikidata_key

_UNKNOWN = -1  # a label that does not say which entity it means, or whether the KB has it
_LABEL = label_key("", "").rstrip()
_ANY_SITE, _ANY_CASE = "* ", "~ "  # the marks of looser spellings
_NO_ID = f"^({title_key('')}|{page_key('')}|{wikidata_key('')}|{_LABEL})"
_LABELS_ONLY = (
    "TURL's linking file names each gold entity only by its Wikidata label and description"
    "; use the file's with_wikidata_id variant, or TURL's *_tables.jsonl"
)


def entity_numbers(labels: Iterable[pl.DataFrame], index: Index) -> pl.DataFrame:
    """The `number` of each `key` in the gold frames. A key that the KB lacks has none, and means NIL."""
    wanted = pl.Series("key", [], pl.String)
    for gold in labels:
        wanted = pl.concat([wanted, flattened(gold["entities"])]).unique()
    spellings = _spellings(wanted)
    found, first = [], 0
    ways = _ways(spellings["spelling"])
    for batch in index.batches(["id", "name", "keys", "description"]):
        entities = _with_tails(batch)
        for rank, way in enumerate(ways):
            keys = entities.select(spelling=way).with_row_index("number", first)
            keys = keys.explode("spelling", empty_as_null=False) if keys["spelling"].dtype == pl.List else keys
            keys = keys.filter(pl.col("spelling").is_in(spellings["spelling"].implode()))
            found.append(keys.join(spellings, on="spelling").with_columns(rank=pl.col("rank") * len(ways) + rank))
        first += len(batch)
    best = pl.concat(found).filter(pl.col("rank") == pl.col("rank").min().over("key")).unique(["key", "number"])
    is_label = pl.col("key").str.starts_with(_LABEL)
    best = best.filter(~is_label | (pl.len().over("key") == 1))
    lacking = wanted.to_frame().join(best, on="key", how="anti").sort("key")
    _report(lacking["key"], len(wanted), index)
    unknown = lacking.filter(is_label).with_columns(number=_UNKNOWN)
    return pl.concat([best.select("key", pl.col("number").cast(pl.Int32)), unknown])


def _spellings(wanted: pl.Series) -> pl.DataFrame:
    """The spellings under which the KB may have each key, the best with the lowest `rank`."""
    keys = _with_tails(wanted.to_frame("id"))
    key, site, tail = pl.col("id"), pl.col("site"), pl.col("tail")
    ways = [key, site + " " + tail, pl.when(site.is_not_null()).then(tail)]
    ways += [pl.when(site == uris.WIKIPEDIA).then(title_key("") + tail)]
    ways += [pl.when((site == uris.WIKIDATA) | key.str.contains(r"^Q\d+$")).then(wikidata_key("") + tail)]
    ways += [pl.when(site.is_null() & ~key.str.contains(_NO_ID)).then(_ANY_SITE + key)]
    ways += [
        pl.when(site == uris.WIKIPEDIA).then(_ANY_CASE + tail.str.to_lowercase())
    ]  # SemTab ignores the letter case
    return pl.concat(keys.select(key=key, spelling=way, rank=rank) for rank, way in enumerate(ways)).drop_nulls()


def _with_tails(frame: pl.DataFrame) -> pl.DataFrame:
    if not frame.select(uris.has_prefix(pl.col("id")).any()).item():
        return frame.with_columns(site=pl.lit(None, pl.String), tail="id")
    frame = frame.with_columns(site=uris.site(pl.col("id")), tail=uris.bare(pl.col("id")))
    return frame.with_columns(tail=pl.when(pl.col("site").is_null()).then("id").otherwise(uris.decoded(frame["tail"])))


def _ways(wanted: pl.Series) -> list[pl.Expr]:
    """The spellings of the KB's entities that may be among those `wanted`, the best first."""
    entity_id, site, tail, name = pl.col("id"), pl.col("site"), pl.col("tail"), pl.col("name")
    title = pl.when(site.is_null() | (site == uris.WIKIPEDIA)).then(tail.str.replace_all(" ", "_"))
    marked = [
        (_ANY_SITE, pl.when(site.is_not_null()).then(tail)),
        (title_key(""), title),
        (wikidata_key(""), pl.when(site.is_null() | (site == uris.WIKIDATA)).then(tail)),
        (page_key(""), pl.when(entity_id.str.contains(r"^\d+$").all()).then(entity_id)),  # only if all ids are numbers
        (title_key(""), pl.when(pl.col("keys").is_null()).then(name.str.replace_all(" ", "_"))),
        (_ANY_CASE, title.str.to_lowercase()),
        (_LABEL, name + "\n" + pl.col("description").fill_null("")),
    ]
    needed = [mark + way for mark, way in marked if wanted.str.starts_with(mark).any()]
    return [entity_id, pl.col("keys"), site + " " + tail, *needed]


def _report(lacking: pl.Series, total: int, index: Index) -> None:
    labels = lacking.filter(lacking.str.starts_with(_LABEL))
    if len(lacking) == total > 0:
        if len(labels):
            raise TabelError(f"no gold entity can be found in the KB: {_LABELS_ONLY}")
        own = next(index.batches(["id"]))["id"][0]
        raise TabelError(
            f'the gold labels share no id with the KB: they have ids such as "{lacking[0]}", and it has "{own}"; '
            "check the gold file, the KB and --id-column"
        )
    if len(labels):
        log.warning(f"the cells of {len(labels):,} gold entities are left out: {_LABELS_ONLY}")
    ids = lacking.filter(~lacking.str.contains(f"{_NO_ID}| |^(?i:nil)$"))
    if len(ids):
        log.warning(f'the KB lacks {len(ids):,} gold id(s), such as "{ids[0]}"; a cell with no other counts as NIL')


def resolved(gold: pl.DataFrame, numbers: pl.DataFrame) -> pl.DataFrame:
    """The gold frame with `answers`: the acceptable entities, empty for NIL and null where there is no link label."""
    gold = gold.with_row_index()
    keys = gold.select("index", key="entities").explode("key", empty_as_null=False)
    found = keys.join(numbers, on="key").group_by("index").agg(answers=pl.col("number").unique().sort())
    known = pl.col("answers").fill_null([])
    labelled = pl.when(pl.col("entities").is_not_null() & ~known.list.contains(_UNKNOWN)).then(known)
    return gold.join(found, on="index", how="left", maintain_order="left").with_columns(answers=labelled).drop("index")
