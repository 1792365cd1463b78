"""DBpedia and SKOS triples. A subject with a label is an entity."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

import polars as pl
import pyoxigraph as rdf

from tabel_cli.errors import TabelError
from tabel_cli.files import reading, suffix
from tabel_cli.kb.entities import BATCH, PLACE, RELATIONS, TREE
from tabel_cli.kb.inputs import KBInput
from tabel_cli.kb.readers.relations import with_relations
from tabel_cli.progress import log
from tabel_cli.tables.inputs import printable
from tabel_cli.tables.table import page_key, title_key

_RDF, _RDFS = "http://www.w3.org/1999/02/22-rdf-syntax-ns#", "http://www.w3.org/2000/01/rdf-schema#"
_SKOS, _XL = "http://www.w3.org/2004/02/skos/core#", "http://www.w3.org/2008/05/skos-xl#"
_OWL, _DBO = "http://www.w3.org/2002/07/owl#", "http://dbpedia.org/ontology/"
_DBR = "http://dbpedia.org/resource/"
_LABELS = {"prefLabel": "preferred", "altLabel": "alias", "hiddenLabel": "alias"}
_FIELDS = {vocabulary + name: field for vocabulary in (_SKOS, _XL) for name, field in _LABELS.items()} | {
    _RDFS + "label": "label",
    _SKOS + "notation": "alias",
    _SKOS + "definition": "description",
    _RDFS + "comment": "description",
    _SKOS + "scopeNote": "abstract",
    _DBO + "abstract": "abstract",
    _DBO + "wikiPageID": "page",
    _DBO + "wikiPageRedirects": "redirect",
    _OWL + "deprecated": "deprecated",
    _RDF + "type": "type",
    _RDF + "value": "text",  # of a node that stands for a label or a definition
    _XL + "literalForm": "text",
    "http://data.europa.eu/esco/model#nodeLiteral": "text",
}
_NO_ENTITIES = {
    *(_SKOS + name for name in ("ConceptScheme", "Collection", "OrderedCollection")),
    *(_OWL + name for name in ("Ontology", "DeprecatedClass", "ObjectProperty", "DatatypeProperty")),
    *(_OWL + "AnnotationProperty", _RDF + "Property", _XL + "Label"),
}
# These tie pages and vocabularies together, and say nothing of the entity.
_NO_RELATIONS = re.compile(r"wikiPage.*|sameAs|seeAlso|isDefinedBy|subject|inScheme|topConceptOf|.*Match")
_SCHEMA = {"id": pl.String, "field": pl.String, "value": pl.String, "rank": pl.Int8, "is_node": pl.Boolean}
_GROUPS = 16  # subjects are gathered one group at a time, to bound memory
Fact = tuple[str, str, str, int, bool]  # as in the schema; of an entity's values, those of the lowest rank are best


def read(paths: list[Path], format: str, options: KBInput) -> Iterator[pl.DataFrame]:
    tree: list[tuple[str, str]] = []
    yield from with_relations(_entities(paths, options, tree))
    if tree:
        yield pl.DataFrame(tree, TREE, orient="row")


def _entities(paths: list[Path], options: KBInput, tree: list[tuple[str, str]]) -> Iterator[pl.DataFrame]:
    languages: Counter[str] = Counter()
    facts = (fact for path in paths for fact in _facts(path, options.language.lower(), languages, tree))
    place, kept, foreign = printable(paths[0]), 0, 0
    with tempfile.TemporaryDirectory() as folder:
        count = 0
        while batch := list(islice(facts, 5 * BATCH)):
            pl.DataFrame(batch, _SCHEMA, orient="row").write_parquet(Path(folder, f"{count:06}.parquet"))
            count += 1
        groups = _GROUPS if count > 4 else min(count, 1)
        group_of = pl.col("id").str.encode("hex").str.slice(-4).str.to_integer(base=16) % 251 % groups
        for group in range(groups):
            subjects = _subjects(_with_node_texts(pl.scan_parquet(Path(folder, "*.parquet")), group_of == group))
            entities = subjects.drop_nulls("name").with_columns(pl.lit(place).alias(PLACE))
            kept, foreign = kept + len(entities), foreign + len(subjects) - len(entities)
            yield from entities.iter_slices(BATCH)
    if foreign:
        others = ", ".join(tag for tag, _ in languages.most_common(8))
        message = f'{place}: {foreign:,} subject(s) have no label in "{options.language}"'
        if not kept:
            raise TabelError(f"{message}; choose among {others} with --language")
        log.warning(f"{message}, and are left out; --language chooses another")


def _triples(path: Path) -> Iterator[rdf.Quad]:
    """The dumps hold IRIs with escapes that Turtle forbids. The parser goes on at the next statement."""
    syntax = rdf.RdfFormat.RDF_XML if suffix(path) == ".rdf" else rdf.RdfFormat.TURTLE
    bad_lines: dict[int | None, None] = {}
    with reading(path) as stream:
        triples = rdf.parse(stream, syntax, lenient=True, rename_blank_nodes=True)
        while True:
            try:
                yield from triples
                break
            except SyntaxError as error:
                if "escape" not in error.msg or syntax != rdf.RdfFormat.TURTLE:
                    line = f" line {error.lineno}" if error.lineno else ""
                    raise TabelError(f"{printable(path)}{line}: not valid RDF ({error.msg})") from error
                bad_lines[error.lineno] = None
    if bad_lines:
        lines = ", ".join(map(str, islice(bad_lines, 5)))
        log.warning(
            f"{printable(path)}: {len(bad_lines):,} statement(s) with a bad escape are left out; see line {lines}"
        )


def _facts(path: Path, language: str, others: Counter[str], tree: list[tuple[str, str]]) -> Iterator[Fact]:
    for triple in _triples(path):
        field, subject, value = _FIELDS.get(triple.predicate.value), triple.subject, triple.object
        if not field and isinstance(subject, rdf.NamedNode) and isinstance(value, rdf.NamedNode):
            name = _local_name(triple.predicate.value)
            if name == "subClassOf":
                tree.append((_local_name(subject.value), _local_name(value.value)))
            elif name and name != "id" and not _NO_RELATIONS.fullmatch(name):
                yield subject.value, "relation", f"{name} {value.value}", 0, False
        if not field or isinstance(subject, rdf.Triple) or isinstance(value, rdf.Triple):
            continue
        own = subject.value
        if isinstance(subject, rdf.BlankNode) and field != "text":
            continue
        if field == "redirect":
            yield value.value, "alias", _title(own).replace("_", " "), 0, False
            yield own, "excluded", "", 0, False
        elif field == "type" and value.value not in _NO_ENTITIES:
            yield own, field, _local_name(value.value), 0, False
        elif field in ("type", "deprecated"):
            if value.value not in ("false", "0"):
                yield own, "excluded", "", 0, False
        elif not isinstance(value, rdf.Literal):
            yield own, field, value.value, 0, True
        elif not (tag := (value.language or "").lower()) or language in (tag, tag.partition("-")[0]):
            yield own, field, value.value, 0 if tag == language else 1 if tag else 2, False
            if field == "label" and own.startswith(_DBR):
                yield own, "key", title_key(_title(own)), 0, False
        elif field in ("preferred", "label", "text"):
            others[tag] += 1
            yield own, "foreign text" if field == "text" else "foreign", "", 0, False


def _local_name(uri: str) -> str:
    return uri[max(uri.rfind("/"), uri.rfind("#")) + 1 :]


def _title(uri: str) -> str:
    """In any language's DBpedia."""
    return unquote(uri.partition("/resource/")[2] or _local_name(uri))


def _with_node_texts(facts: pl.LazyFrame, chosen: pl.Expr) -> pl.LazyFrame:
    """The `chosen` facts. Where a label or a definition is a node, its text takes the node's place."""
    field = pl.col("field")
    nodes = facts.filter(chosen, "is_node").select("id", "field", node="value")
    texts = facts.filter(field.is_in(["text", "foreign text"])).select("value", "rank", node="id", kind="field")
    resolved = nodes.join(texts, on="node").filter((pl.col("kind") == "text") | (field == "preferred"))
    resolved = resolved.with_columns(field=pl.when(pl.col("kind") == "text").then(field).otherwise(pl.lit("foreign")))
    parts = facts.filter("is_node").select(id="value").join(texts.select(id="node"), on="id", how="semi").filter(chosen)
    own = facts.filter(chosen, ~pl.col("is_node")).join(parts, on="id", how="anti")
    return pl.concat(frame.select("id", "field", "value", "rank") for frame in (own, resolved))


def _subjects(facts: pl.LazyFrame) -> pl.DataFrame:
    """The `name` is null for those that have labels only in other languages."""

    def values(*fields: str) -> pl.Expr:
        return pl.col("value").filter(pl.col("field").is_in(fields))

    return (
        facts.sort("rank", "value")
        .group_by("id")
        .agg(
            values("relation").alias(RELATIONS),
            name=pl.coalesce(values("preferred").first(), values("label").first()),
            aliases=values("alias", "preferred", "label").unique().sort(),
            description=pl.coalesce(values("description").first(), values("abstract").first()),
            types=values("type").unique().sort(),
            keys=values("key").append(page_key("") + values("page")).unique().sort(),
            is_entity=(values("excluded").len() == 0) & (values("preferred", "label", "foreign").len() > 0),
        )
        .filter("is_entity")
        .drop("is_entity")
        .with_columns(pl.col("aliases").list.set_difference(pl.concat_list("name")).list.sort())
        .sort("id")
        .collect()
    )
