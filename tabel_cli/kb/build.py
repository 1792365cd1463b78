"""Build an index from KB files, in steps that survive an interruption."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from tabel_cli import text
from tabel_cli.errors import TabelError
from tabel_cli.kb import embedding, profiles
from tabel_cli.kb.arrays import ArrayFolder
from tabel_cli.kb.classes import store_tree
from tabel_cli.kb.entities import ATTRIBUTE, BATCH, NUMBERED, PLACE, SCHEMA, TREE
from tabel_cli.kb.forms import (
    CODED_WORDS,
    MINOR_WORDS,
    TYPO_BYTES,
    Keys,
    code_names,
    form_keys,
    forms_of,
    spelling_hashes,
    typo_keys,
)
from tabel_cli.kb.index import ENTITIES, READINGS, VECTOR_INDEX, Index, type_codes
from tabel_cli.kb.inputs import KBInput
from tabel_cli.kb.postings import invert
from tabel_cli.kb.readers import read_entities
from tabel_cli.kb.vectors import write_vector_index
from tabel_cli.kernels import Lists, flattened, frozen, hashes, starts_of, utf8
from tabel_cli.progress import track

MAX_DESCRIPTION_WORDS = 400
_TYPE_WORDS = 3
_FAMOUS = 10_000  # entities
Entries = dict[str, Any]  # what a step adds to the index's manifest


def steps(source: KBInput) -> dict[str, Callable[[Index], Entries]]:
    """In order. Each gets the index as far as it is built."""
    return {
        "entities": lambda index: _store_entities(index, source),
        "words": _store_words,
        "postings": _store_postings,
        "vectors": _store_vectors,
        READINGS: lambda index: index.write_readings(index.arrays),
    }


@dataclass
class _Seen:
    """Besides the entities. It grows as the files are read."""

    attributes: dict[str, None] = field(default_factory=dict)
    tree: list[pl.DataFrame] = field(default_factory=list)
    numbered: bool = False


def _complete(source: KBInput, seen: _Seen) -> Iterator[pl.DataFrame]:
    """The readers' frames of entities, with all columns."""
    attributes = seen.attributes
    for frame in read_entities(source):
        if frame.schema == TREE:
            seen.tree.append(frame)
            continue
        seen.numbered |= NUMBERED in frame.columns
        attributes |= dict.fromkeys(name for name in frame.columns if name.startswith(ATTRIBUTE))
        missing = [name for name in (*SCHEMA, *attributes) if name not in frame.columns]
        frame = frame.with_columns(pl.lit(None, SCHEMA.get(name, pl.String)).alias(name) for name in missing)
        values = pl.concat_list(list(attributes)) if attributes else pl.lit([], pl.List(pl.String))
        frame = frame.cast(SCHEMA).with_columns(attributes=values).select(*SCHEMA, "attributes", PLACE)
        frame = frame.with_columns(pl.col("id", "name").str.strip_chars().fill_null(""))
        frame = frame.filter((pl.col("id") != "") | (pl.col("name") != ""))
        for place in frame.filter(pl.col("id") == "")[PLACE].head(1):
            raise TabelError(f"{place}: the id is empty; every entity needs one")
        if source.types:
            wanted = pl.element().str.to_lowercase().is_in([name.lower() for name in source.types])
            frame = frame.filter(pl.col("types").list.eval(wanted).list.any())
        yield frame


def _store_entities(index: Index, source: KBInput) -> Entries:
    seen = _Seen()
    id_hashes, popularity = [], []
    described = aliased = 0
    schema = pl.DataFrame(schema={**SCHEMA, "attributes": pl.List(pl.String)}).to_arrow().schema
    with (
        (index.folder / ENTITIES).open("wb") as stream,
        pa.ipc.new_file(stream, schema) as writer,
        track("read entities", None, "entities") as advance,
    ):
        for frame in _complete(source, seen):
            writer.write_table(frame.drop(PLACE).rechunk().to_arrow())
            id_hashes.append(hashes(frame["id"]))
            popularity.append(frame["popularity"].fill_nan(None).fill_null(0).to_numpy())
            described += int((frame["description"].str.len_bytes() > 0).sum())
            aliased += int((frame["aliases"].list.len() > 0).sum())
            advance(len(frame))
    count = sum(map(len, id_hashes))
    if not count:
        filtered = f" of type {', '.join(source.types)}" if source.types else ""
        raise TabelError(f"{', '.join(map(str, source.paths))}: the KB has no entities{filtered}")
    ordered = np.sort(np.concatenate(id_hashes))
    _refuse_repeats(source, ordered[1:][ordered[1:] == ordered[:-1]])
    # How few entities are as popular: the same scale for link counts, page views or sales.
    amounts = np.concatenate(popularity)
    index.arrays.append("popularity.values", np.log(count / (count - np.searchsorted(np.sort(amounts), amounts))))
    store_tree(index, seen.tree)
    names = [name.removeprefix(ATTRIBUTE) for name in seen.attributes]
    shares = {"described": described / count, "aliased": aliased / count}
    return {"entities": count, "attributes": names, NUMBERED: seen.numbered} | shares


def _refuse_repeats(source: KBInput, suspects: np.ndarray) -> None:
    """Only hashes were kept, so read the files again to name the places."""
    places: dict[str, str] = {}
    for frame in _complete(source, _Seen()) if len(suspects) else []:
        for entity_id, place in frame.filter(np.isin(hashes(frame["id"]), suspects)).select("id", PLACE).iter_rows():
            if entity_id in places:
                raise TabelError(f'{place}: id "{entity_id}" is also on {places[entity_id]}; ids must be unique')
            places[entity_id] = place


def _store_words(index: Index) -> Entries:
    arrays = index.arrays
    vocabulary = pl.DataFrame({"word": MINOR_WORDS}).with_row_index("id")

    def as_ids(lists: pl.Series) -> Lists:
        nonlocal vocabulary
        words = flattened(lists).to_frame("word")
        new = words.unique(maintain_order=True).join(vocabulary, on="word", how="anti", maintain_order="left")
        vocabulary = pl.concat([vocabulary, new.with_row_index("id", len(vocabulary))], rechunk=True)
        ids = words.join(vocabulary, on="word", how="left", maintain_order="left")["id"]
        return Lists(starts_of(lists.list.len()), frozen(ids.to_numpy(), np.int32))

    type_words = pl.col("types").list.head(_TYPE_WORDS).list.join(" ").str.replace_all(r"(\p{Ll})(\p{Lu})", "$1 $2")
    description = pl.concat_str(
        pl.col("attributes").list.join(" "),
        "description",
        type_words.str.replace_all(r"Q\d+", ""),
        separator=" ",
        ignore_nulls=True,
    ).str.head(10 * MAX_DESCRIPTION_WORDS)
    with track("split words", len(index), "entities") as advance:
        for entities in index.batches():
            # A number in a cell never means the KB's row of that number.
            forms = forms_of(entities.with_columns(id="name") if index.manifest.get(NUMBERED) else entities)
            arrays.append_offsets("owned.starts", starts_of(np.bincount(forms["entity"], minlength=len(entities))))
            arrays.append("forms.kinds", forms["kind"].to_numpy())
            arrays.append("forms.hashes", spelling_hashes(forms["text"]))
            arrays.append_lists("forms", as_ids(forms["words"]))
            spelt = utf8(flattened(forms["words"]))
            arrays.append_offsets("forms.edges", spelt.starts)
            arrays.append("forms.chars", spelt.items)
            descriptions = text.split(entities.select(description).to_series()).list.head(MAX_DESCRIPTION_WORDS)
            arrays.append_lists("facts", as_ids(descriptions))
            types = entities["types"].list.drop_nulls()
            arrays.append_lists("types", Lists(starts_of(types.list.len()), type_codes(flattened(types))))
            advance(len(entities))
    _store_keys(arrays, "words", Keys.of(hashes(vocabulary["word"]), np.arange(len(vocabulary))))
    spelt = utf8(vocabulary["word"])
    arrays.append("words.edges", spelt.starts)
    arrays.append("words.chars", spelt.items)
    return {"words": len(vocabulary)}


def _store_keys(arrays: ArrayFolder, name: str, keys: Keys) -> None:
    arrays.append(f"{name}.hashes", keys.hashes)
    arrays.append(f"{name}.items", keys.items)


def _store_postings(index: Index) -> Entries:
    arrays, count = index.arrays, index.manifest["words"]
    postings, idf = invert(index.form_starts, index.kinds, index.forms, index.descriptions, count)
    arrays.append_lists("postings", Lists(postings.starts, postings.items))
    arrays.append("postings.values", postings.values)
    arrays.append("idf.values", idf)
    named = np.diff(postings.starts)[::2] > 0
    del postings

    keys = np.zeros((len(index.kinds), 3), np.uint64)
    form_keys(index.forms, index.spellings, keys)
    owners = np.repeat(np.arange(len(index), dtype=np.int32), np.diff(index.form_starts))
    codes, letters = np.zeros((len(index), CODED_WORDS), np.uint16), np.zeros(len(index), np.uint64)
    code_names(
        index.form_starts, index.forms, arrays["popularity.values"] >= np.log(len(index) / _FAMOUS), codes, letters
    )
    arrays.append("name.codes", codes)
    owners = np.concatenate([np.repeat(owners, (keys > 0).sum(axis=1)), np.flatnonzero(letters)], dtype=np.int32)
    _store_keys(arrays, "names", Keys.of(np.concatenate([keys[keys > 0], letters[letters > 0]]), owners))

    word = pl.col("word")
    fit = word.str.len_bytes().is_between(TYPO_BYTES[0], TYPO_BYTES[-1]) & ~word.str.contains(r"^\p{N}")
    words = index.words.to_frame().with_row_index().filter(pl.Series(named) & fit)
    spelt = utf8(words["word"])
    _store_keys(arrays, "typos", Keys.of(typo_keys(spelt), np.repeat(words["index"].to_numpy(), spelt.lengths + 1)))
    return {}


def _store_vectors(index: Index) -> Entries:
    # Copies, so that queries are embedded as the entities were, in any release.
    for name in (*embedding.FILES, profiles.FILE):
        shutil.copyfile(embedding.SHIPPED / name, index.folder / name)
    pieces = index.embedding.pieces(index.words)
    holders = np.diff(index.postings.starts[::2])
    index.arrays.append("rarity.values", index.rarity_of(holders, index.embedding.frequency(pieces)))
    with track("embed", len(index), "entities") as advance:
        for first in range(0, len(index), BATCH):
            last = min(first + BATCH, len(index))
            names = Lists(index.forms.starts, index.forms.items).take(index.form_starts[first:last])
            vectors = [
                index.embedding.embed(words, pieces) for words in (index.descriptions.between(first, last), names)
            ]
            vectors.append(index.profiler.of_entities(*vectors))
            for name, matrix in zip(("fact", "name", "profile"), vectors, strict=True):
                index.arrays.append(f"{name}.vectors", matrix)
            advance(last - first)
    write_vector_index(index.name_vectors, index.folder / VECTOR_INDEX)
    return {"embedding": embedding.embedding_digest(index.folder)}
