import bz2
import json
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pytest
from worlds import PWC, write_lines

from tabel_cli import TabelError
from tabel_cli.kb.inputs import KBInput
from tabel_cli.kb.store import current_index

FIELDS = ("id", "name", "aliases", "description", "types", "popularity", "attributes")
ORM = ("007", "Lake Orm", ["Orm", "Ormsee"], "A lake", ["lake"], 1200, ["00982"])


def entities(name, fields=FIELDS, **options):
    index = current_index(KBInput((Path(name),), **options), Path("index"))
    return index.take(np.arange(len(index)), fields).rows()


def test_each_tabular_format_gives_the_same_entity():
    record = dict(zip((*FIELDS[:-1], "zip"), (*ORM[:-1], "00982"), strict=True))
    write_lines("kb.jsonl", [record])
    Path("kb.json").write_text(json.dumps([record], indent=2))
    pl.DataFrame([record]).write_parquet("kb.parquet")
    rows = [["ID", "Name", "Aliases", "description", "types", "popularity", "zip"]]
    rows.append(["007", "Lake Orm", "Orm | Ormsee", "A lake", "lake", "1,200", "00982"])
    Path("kb.csv").write_text("Our lakes\n\n" + "\n".join(map(";".join, rows)))
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save("kb.xlsx")
    for ending in ("jsonl", "json", "parquet", "csv", "xlsx"):
        assert entities(f"kb.{ending}") == [ORM]


def test_columns_under_other_headers():
    Path("kb.csv").write_text("SKU,Title,Short,Old\n1a,Lake Orm,Orm,Ormsee\n")
    options = {"id_column": "sku", "name_column": "title", "alias_columns": ("Short", "Old")}
    assert entities("kb.csv", FIELDS[:3], **options) == [("1a", "Lake Orm", ["Orm", "Ormsee"])]


def item(number, labels, kind):
    snak = {"snaktype": "value", "datavalue": {"value": {"id": kind}}}
    named = {code: {"language": code, "value": label} for code, label in labels.items()}
    return {"type": "item", "id": f"Q{number}", "labels": named, "aliases": [], "claims": {"P31": [{"mainsnak": snak}]}}


def test_wikidata_with_language_and_type_filters():
    items = [item(1, {"en": "Lake Orm", "de": "Ormsee"}, "Q23397"), item(2, {"mul": "Ada Kerr"}, "Q5")]
    items += [item(3, {"en": "Orm"}, "Q4167410"), item(4, {"fr": "Lac"}, "Q23397")]
    dump = "[\n" + ",\n".join(map(json.dumps, items)) + "\n"
    Path("all.json.bz2").write_bytes(bz2.compress(f"{dump}]\n".encode()))
    assert entities("all.json.bz2", FIELDS[:2]) == [("Q1", "Lake Orm"), ("Q2", "Ada Kerr")]
    assert entities("all.json.bz2", FIELDS[:2], language="de", types=("Q23397",)) == [("Q1", "Ormsee")]
    Path("cut.json").write_text(dump)
    with pytest.raises(TabelError, match="cut off"):
        entities("cut.json")


def test_skos_and_dbpedia_triples():
    Path("kb.ttl").write_text("""@prefix s: <http://www.w3.org/2004/02/skos/core#> .
        @prefix r: <http://www.w3.org/2000/01/rdf-schema#> . @prefix d: <http://dbpedia.org/resource/> .
        <urn:1> s:prefLabel "Tay"@en, "Tatha"@gd ; s:altLabel "Loch Tay"@en ; s:definition "A loch" .
        d:Lake_Orm r:label "Lake Orm"@en ; r:comment "A lake"@en .
        d:Orm_See r:label "Orm See"@en ; <http://dbpedia.org/ontology/wikiPageRedirects> d:Lake_Orm .""")
    assert entities("kb.ttl", FIELDS[:4]) == [
        ("http://dbpedia.org/resource/Lake_Orm", "Lake Orm", ["Orm See"], "A lake"),
        ("urn:1", "Tay", ["Loch Tay"], "A loch"),
    ]


def test_papers_with_code_relates_papers_to_entities():
    Path("pwc").mkdir()
    paper = {"title": "Foo Networks", "url": f"{PWC}/paper/foo"}
    method = {"url": f"{PWC}/method/foo", "name": "FooNet", "full_name": "Foo Network", "paper": paper, "num_papers": 2}
    papers = [{"paper_url": paper["url"], "arxiv_id": "1901.00002", "title": paper["title"], "methods": []}]
    papers.append({"paper_url": f"{PWC}/paper/bar", "title": "Bar", "methods": [method]})
    for name, records in (("methods", [method]), ("papers-with-abstracts", papers)):
        Path("pwc", f"{name}.json").write_text(json.dumps(records))
    ((types, introduced_by, used_by),) = entities("pwc", ("types", "introduced_by", "used_by"))
    assert types == ["method"]
    assert set(introduced_by) == {f"url:{PWC}/paper/foo", "title:foo networks", "arxiv:1901.00002"}
    assert "title:bar" in used_by
