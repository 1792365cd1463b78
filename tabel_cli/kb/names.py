"""The KB's names and aliases as people read them, with what finds them by their letters and what parts them."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from tabel_cli import text
from tabel_cli.kb.arrays import ArrayFolder
from tabel_cli.kb.forms import ALIAS, NAME, UNQUALIFIED, Keys
from tabel_cli.kernels import Array, Lists, frozen, kernel, starts_of
from tabel_cli.progress import track
from tabel_cli.text.letters import GRAMS, TRIGRAMS, consonant_keys, gram_at, spans_of
from tabel_cli.text.names import TOKEN, Names, meanings, name_keys, read_names

_PRIOR_NAMES = 20  # so that a letter's weight in a tiny KB depends little on chance


class Counts(NamedTuple):
    """A row of figures for each of some sorted keys, and a last row for all other keys."""

    keys: Array
    rows: Array

    @staticmethod
    def of(frame: pl.DataFrame) -> "Counts":
        """From a frame whose first column is the key."""
        frame = frame.sort(pl.first())
        rows = frame[:, 1:].to_numpy().astype(np.float32)
        return Counts(frame[:, 0].to_numpy(), np.vstack([rows, np.zeros(frame.width - 1, np.float32)]))

    def find(self, keys: Array) -> Array:
        places = np.searchsorted(self.keys, keys)
        known = self.keys.take(places, mode="clip") == keys if len(self.keys) else False
        return self.rows[np.where(known, places, -1)]


class Letters(NamedTuple):
    """What the kernels know of the forms' letters."""

    owned: Array  # entity e has the forms owned[e] to owned[e + 1], its name first
    owners: Array
    spans: Array  # form f is spelt chars[spans[f]:spans[f + 1]]
    chars: Array
    keys: Array  # (forms, 2): by its reading, and by its consonants
    weights: Array  # by run of letters: the square of its idf
    norms: Array  # by form


class KBNames(NamedTuple):
    forms: Names
    kinds: Array
    letters: Letters
    postings: Lists  # by trigram: the forms that have it
    by_key: Keys
    # By token: the forms that have it, those that add it to another's, and those with a sibling in its place.
    words: Counts


def store_names(arrays: ArrayFolder, name: str, names: Names) -> None:
    arrays.append_offsets(f"{name}.starts", names.starts)
    arrays.append(f"{name}.records", names.tokens.view(np.uint8))
    arrays.append_offsets(f"{name}.edges", names.edges)
    arrays.append(f"{name}.chars", names.chars)


def stored_names(arrays: ArrayFolder, name: str) -> Names:
    tokens = arrays[f"{name}.records"].view(TOKEN)
    return Names(arrays[f"{name}.starts"], tokens, arrays[f"{name}.edges"], arrays[f"{name}.chars"])


def open_names(arrays: ArrayFolder) -> KBNames:
    letters = Letters(
        arrays["named.starts"],
        arrays["named.items"],
        arrays["letters.starts"],
        arrays["tokens.chars"],
        arrays["named.hashes"].reshape(-1, 2),
        arrays["grams.values"],
        arrays["letters.values"],
    )
    return KBNames(
        stored_names(arrays, "tokens"),
        arrays["named.kinds"],
        letters,
        arrays.lists("grams"),
        Keys(arrays["readings.hashes"], arrays["readings.items"]),
        Counts(arrays["parting.hashes"], arrays["parting.values"].reshape(-1, 3)),
    )


def _forms(entities: pl.DataFrame) -> pl.DataFrame:
    numbered, name = entities.with_row_index("entity"), pl.col("name")
    kinds = {
        NAME: numbered.select("entity", text=name),
        UNQUALIFIED: numbered.select("entity", text=text.unqualified(name)),
        ALIAS: numbered.select("entity", text="aliases").explode("text", empty_as_null=False).drop_nulls(),
    }
    forms = pl.concat(frame.with_columns(kind=pl.lit(kind, pl.UInt8)) for kind, frame in kinds.items())
    return forms.unique(["entity", "text"], keep="first", maintain_order=True).sort("entity", maintain_order=True)


def write_names(arrays: ArrayFolder, batches: Any, count: int) -> None:
    """`batches` are frames of `name` and `aliases`, of `count` entities in all."""
    first = 0
    with track("read names", count, "entities") as advance:
        for entities in batches:
            forms = _forms(entities)
            names = read_names(forms["text"].to_list())
            store_names(arrays, "tokens", names)
            arrays.append_offsets("named.starts", starts_of(np.bincount(forms["entity"], minlength=len(entities))))
            arrays.append("named.items", forms["entity"].to_numpy() + first)
            arrays.append("named.kinds", forms["kind"].to_numpy())
            arrays.append("named.hashes", np.stack([name_keys(names), consonant_keys(names)], axis=1))
            arrays.append_offsets("letters.starts", spans_of(names))
            first += len(entities)
            advance(len(entities))
    keys = arrays["named.hashes"]
    by_key = Keys.of(keys[keys > 0], np.flatnonzero(keys) // 2)
    arrays.append("readings.hashes", by_key.hashes)
    arrays.append("readings.items", by_key.items)
    _write_grams(arrays)
    _write_siblings(arrays)


def _write_grams(arrays: ArrayFolder) -> None:
    spans, chars = arrays["letters.starts"], arrays["tokens.chars"]
    holders, norms, last = np.zeros(GRAMS, np.int64), np.zeros(len(spans) - 1, np.float32), np.full(GRAMS, -1)
    _visit(spans, chars, np.zeros(GRAMS, np.float32), last.copy(), holders, np.zeros(0, np.int32), norms)
    weights = (1 + np.log((len(norms) + _PRIOR_NAMES) / (holders + 1 + _PRIOR_NAMES / 10))).astype(np.float32) ** 2
    starts = starts_of(holders[:TRIGRAMS])
    items = np.zeros(starts[-1], np.int32)
    _visit(spans, chars, weights, last, np.resize(starts, GRAMS), items, norms)
    arrays.append_lists("grams", Lists(starts, items))
    arrays.append("grams.values", weights)
    arrays.append("letters.values", np.sqrt(norms) + 1e-6)


@kernel
def _visit(spans: Array, chars: Array, weights: Array, last: Array, cursors: Array, items: Array, norms: Array) -> None:
    """Go through each form's distinct runs of letters: to count them while `items` is empty, and then to file them."""
    for form in range(len(norms)):
        for at in range(2 * spans[form], 2 * spans[form + 1]):
            gram = gram_at(chars, at >> 1, at & 1)
            if gram >= 0 and last[gram] != form:
                last[gram] = form
                norms[form] += weights[gram]
                if gram < TRIGRAMS and len(items):
                    items[cursors[gram]] = form
                cursors[gram] += 1


def frames(names: Names, entities: Array, wanted: Array) -> pl.DataFrame:
    """A row for each token of the `wanted` names: its `key`, `form`, `entity`, and the key of the other tokens."""
    own, owners = meanings(names), names.lists.owners
    whole = names.lists.reduce(np.add, own)[owners]
    found = {"key": names.tokens["key"], "form": owners.astype(np.int32), "entity": entities[owners]}
    frame = pl.DataFrame(found | {"meaning": own, "frame": whole - own}).with_row_index("token")
    return frame.filter(wanted[owners] & (own != 0))


def with_siblings(tokens: pl.DataFrame) -> pl.DataFrame:
    """`siblings`: the other entities' names that have another token in its place. `added`: whether one has none."""
    framed = tokens.filter(pl.col("frame") != 0)
    shared = framed.filter(pl.col("frame").is_duplicated())
    others = shared.group_by("frame").agg(siblings=pl.min_horizontal(pl.col("meaning", "entity").n_unique()) - 1)
    forms = tokens.unique("form", keep="first").group_by(frame=pl.col("frame") + pl.col("meaning"))
    wholes = forms.agg(low=pl.min("entity"), high=pl.max("entity"))
    return (
        tokens.join(others, on="frame", how="left", maintain_order="left")
        .join(wholes, on="frame", how="left", maintain_order="left")
        .with_columns(
            pl.col("siblings").fill_null(0),
            added=((pl.col("low") != pl.col("entity")) | (pl.col("high") != pl.col("entity"))).fill_null(False),
        )
        .drop("low", "high")
    )


def _write_siblings(arrays: ArrayFolder) -> None:
    names = stored_names(arrays, "tokens")
    tokens = with_siblings(frames(names, arrays["named.items"], arrays["named.kinds"] != UNQUALIFIED))
    if len(tokens):
        stored = np.memmap(arrays.folder / "tokens.records", TOKEN, "r+")
        stored["siblings"][tokens["token"].to_numpy()] = tokens["siblings"].clip(0, 255).to_numpy()
        stored.flush()
    words = Counts.of(tokens.group_by("key").agg(pl.len(), pl.sum("added"), (pl.col("siblings") > 0).sum()))
    arrays.append("parting.hashes", frozen(words.keys, np.uint64))
    arrays.append("parting.values", words.rows)
