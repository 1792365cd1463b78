"""DBpedia and SKOS triples. A subject with a label is an entity."""

import re
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

import polars as pl
import pyoxigraph as rdf

from tabel_cli.errors import TabelError
from tabel_cli.files import reading, suffix
from tabel_cli.kb.entities import BATCH, PLACE
from tabel_cli.kb.inputs import KBInput
from tabel_cli.tables.table import page_key, title_key

_RDFS, _SKOS = "http://www.w3.org/2000/01/rdf-schema#", "http://www.w3.org/2004/02/skos/core#"
_DBO, _DBR = "http://dbpedia.org/ontology/", "http://dbpedia.org/resource/"
_FIELDS = {
    _SKOS + "prefLabel": "preferred",
    _RDFS + "label": "label",
    _SKOS + "altLabel": "alias",
    _SKOS + "hiddenLabel": "alias",
    _SKOS + "notation": "alias",
    _SKOS + "definition": "description",
    _RDFS + "comment": "description",
    _SKOS + "scopeNote": "abstract",
    _DBO + "abstract": "abstract",
    _DBO + "wikiPageID": "page",
    _DBO + "wikiPageRedirects": "redirect",
    "http://www.w3.org/1999/02/22-rdf-syntax-ns#type": "type",
}
_GROUPS = 16  # subjects are gathered one group at a time, to bound memory


def read(paths: list[Path], format: str, options: KBInput) -> Iterator[pl.DataFrame]:
    facts = (fact for path in paths for fact in _facts(path, options.language.lower()))
    with tempfile.TemporaryDirectory() as folder:
        count = 0
        while batch := list(islice(facts, 5 * BATCH)):
            frame = pl.DataFrame(batch, dict.fromkeys(("id", "field", "value"), pl.String), orient="row")
            frame.write_parquet(Path(folder, f"{count:06}.parquet"))
            count += 1
        groups = _GROUPS if count > 4 else min(count, 1)
        group_of = pl.col("id").str.encode("hex").str.slice(-4).str.to_integer(base=16) % 251 % groups
        for group in range(groups):
            entities = _entities(pl.scan_parquet(Path(folder, "*.parquet")).filter(group_of == group))
            yield from entities.with_columns(pl.lit(str(paths[0])).alias(PLACE)).iter_slices(BATCH)


def _facts(path: Path, language: str) -> Iterator[tuple[str, str, str]]:
    syntax = rdf.RdfFormat.RDF_XML if suffix(path) == ".rdf" else rdf.RdfFormat.TURTLE
    with reading(path) as stream:
        try:
            for triple in rdf.parse(stream, syntax, lenient=True):
                field, value = _FIELDS.get(triple.predicate.value), triple.object
                if not field or not isinstance(triple.subject, rdf.NamedNode) or isinstance(value, rdf.Triple):
                    continue
                tag = value.language if isinstance(value, rdf.Literal) else None
                if field == "redirect":
                    yield value.value, "alias", _title(triple.subject.value).replace("_", " ")
                elif field == "type":
                    yield triple.subject.value, field, re.split("[/#]", value.value)[-1]
                    continue
                if not tag or language in (tag.lower(), tag.lower().partition("-")[0]):
                    yield triple.subject.value, field, value.value
                if field == "label" and triple.subject.value.startswith(_DBR):
                    yield triple.subject.value, "key", title_key(_title(triple.subject.value))
        except SyntaxError as error:
            raise TabelError(f"{path} line {error.lineno}: not valid RDF ({error.msg})") from error


def _title(uri: str) -> str:
    return unquote(uri.removeprefix(_DBR))


def _entities(facts: pl.LazyFrame) -> pl.DataFrame:
    def values(field: str) -> pl.Expr:
        return pl.col("value").filter(pl.col("field") == field)

    return (
        facts.group_by("id")
        .agg(
            name=pl.coalesce(values("preferred").min(), values("label").min()),
            aliases=values("alias").unique().sort(),
            description=pl.coalesce(values("description").min(), values("abstract").min()),
            types=values("type").unique().sort(),
            keys=values("key").append(page_key("") + values("page")).unique().sort(),
            redirects=values("redirect").len(),
        )
        .filter(pl.col("name").is_not_null(), pl.col("redirects") == 0)
        .drop("redirects")
        .sort("id")
        .collect()
    )
