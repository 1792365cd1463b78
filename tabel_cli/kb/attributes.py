"""The values of the KB's attributes, filed by entity and by value. A table's cells are read the same way."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from tabel_cli.kb.arrays import ArrayFolder
from tabel_cli.kb.forms import Keys
from tabel_cli.kb.names import Counts, store_names, stored_names
from tabel_cli.kernels import Array, Lists, frozen, starts_of
from tabel_cli.text.names import Names, mixed, read_names
from tabel_cli.text.numbers import PLAIN
from tabel_cli.text.quantities import COORDINATES, read_quantity
from tabel_cli.text.values import BLANKS

VALUE = np.dtype(
    [
        *((name, "<f8") for name in ("amount", "size", "step")),  # these seven are a `Quantity`
        *((name, "<i2") for name in ("dimension", "year", "low", "high")),
        ("key", "<u8"),  # the same for values that read the same
        ("field", "<i4"),  # twice its attribute or column, and 1 more for the second of two coordinates
        ("holders", "<i4"),  # in a KB: the entities that have it in this field
    ]
)
QUANTILES = 129
SAMPLED = 512  # values of each field, on which chance agreement is counted
_LONGEST = 300  # characters of a value that are compared


class Values(NamedTuple):
    held: Lists  # by entity or row: its values
    records: Array
    names: Names


class KBAttributes(NamedTuple):
    values: Values
    by_key: Keys  # the entities that have a value
    samples: Lists  # by field
    filled: Array  # by field: the entities that have it
    quantiles: Array  # (fields, QUANTILES) of its amounts
    words: Counts  # by token: the distinct values that have it


def read_values(cells: pl.DataFrame, count: int) -> Values:
    """From `owner`, `column` and `text`, in the order of the owners. Blanks are left out, and lists taken apart."""
    text, pair = pl.col("text"), pl.col("text").str.replace(COORDINATES, "$1|$2")
    parts = (
        cells.with_columns(is_pair=text.str.contains(COORDINATES), text=pair.str.replace_all("; ", "|").str.split("|"))
        .with_columns(part=pl.int_ranges(text.list.len()))
        .explode("text", "part", empty_as_null=False)
        .select(
            "owner",
            field=(2 * pl.col("column") + pl.col("part") * pl.col("is_pair")).cast(pl.Int32),
            text=text.str.strip_chars().str.head(_LONGEST),
        )
        .filter(text.str.contains(r"[\p{L}\p{N}]") & ~text.str.to_lowercase().is_in(BLANKS))
    )
    distinct = parts.select("field", "text").unique(maintain_order=True).with_row_index("value")
    held = parts.join(distinct, on=["field", "text"], how="left", maintain_order="left")
    texts = distinct["text"].to_list()
    names = read_names(texts)
    records = np.array([(*read_quantity(text), 0, 0, 0) for text in texts], VALUE)
    amounts = mixed((records["amount"] * records["size"] + 0.0).view(np.uint64))
    amounts += mixed(records["dimension"] - PLAIN.dimension)  # 0 for a plain number
    dates = mixed(records["year"].astype(np.int64) * 1024 + records["low"] * 32 + records["high"])
    words = names.lists.reduce(np.add, mixed(names.tokens["key"] + names.lists.ranks.astype(np.uint64)))
    records["key"] = np.select([records["low"] > 0, records["dimension"] > 0], [dates, amounts], words)
    records["field"] = distinct["field"].to_numpy()
    return Values(Lists.grouped(held["owner"], held["value"], count), frozen(records, VALUE), names)


def _cells(batches: Iterable[pa.RecordBatch]) -> pl.DataFrame:
    found, first = [], 0
    for batch in batches:
        lists = batch["attributes"]
        texts, starts = lists.flatten(), starts_of(pc.list_value_length(lists).fill_null(0).to_numpy())
        places = pc.indices_nonzero(texts.is_valid()).to_numpy().astype(np.int64)
        owners = np.searchsorted(starts, places, "right") - 1
        found.append(
            pl.DataFrame({"owner": owners + first, "column": places - starts[owners], "text": texts.drop_null()})
        )
        first += len(batch)
    return pl.concat(found)


def write_attributes(arrays: ArrayFolder, batches: Iterable[pa.RecordBatch], count: int, attributes: int) -> None:
    held, records, names = read_values(_cells(batches), count)
    own = records[held.items]
    cells = pl.DataFrame(
        {"entity": held.owners, "value": held.items, "field": own["field"], "key": own["key"]}
        | {"amount": own["amount"] * own["size"]}
    ).unique(["entity", "field", "key"], keep="first", maintain_order=True)
    keys = pl.DataFrame({"field": records["field"], "key": records["key"]})
    records = records.copy()
    records["holders"] = keys.join(
        cells.group_by(keys.columns).len(), on=keys.columns, how="left", maintain_order="left"
    )["len"]
    arrays.append_lists("held", Lists.grouped(cells["entity"], cells["value"], count))
    arrays.append("held.records", records.view(np.uint8))
    store_names(arrays, "heldtokens", names)
    by_key = Keys.of(cells["key"].to_numpy(), cells["entity"].to_numpy())
    arrays.append("holders.hashes", by_key.hashes)
    arrays.append("holders.items", by_key.items)

    filled, quantiles = np.zeros(2 * attributes), np.zeros((2 * attributes, QUANTILES))
    samples = [np.zeros(0, np.int32)] * len(filled)
    for (field,), own_cells in cells.group_by("field"):
        filled[field], amounts = own_cells["entity"].n_unique(), own_cells["amount"].drop_nans().to_numpy()
        samples[field] = own_cells["value"].gather_every(len(own_cells) // SAMPLED + 1).to_numpy()
        if len(amounts):
            quantiles[field] = np.quantile(amounts, np.linspace(0, 1, QUANTILES))
    arrays.append_lists("samples", Lists(starts_of(list(map(len, samples))), np.concatenate(samples)))
    arrays.append("filled.values", filled)
    arrays.append("quantiles.records", quantiles.view(np.uint8))
    words = Counts.of(pl.DataFrame({"key": names.tokens["key"]}).group_by("key").len())
    arrays.append("heldwords.hashes", words.keys)
    arrays.append("heldwords.values", words.rows)


def open_attributes(arrays: ArrayFolder) -> KBAttributes:
    return KBAttributes(
        Values(arrays.lists("held"), arrays["held.records"].view(VALUE), stored_names(arrays, "heldtokens")),
        Keys(arrays["holders.hashes"], arrays["holders.items"]),
        arrays.lists("samples"),
        arrays["filled.values"],
        arrays["quantiles.records"].view(np.float64).reshape(-1, QUANTILES),
        Counts(arrays["heldwords.hashes"], arrays["heldwords.values"].reshape(-1, 1)),
    )
