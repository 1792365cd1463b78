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
    for indent in (None, 2):
        Path("saved.json").write_text(json.dumps(items, indent=indent))
        assert entities("saved.json", FIELDS[:1]) == [("Q1",), ("Q2",)]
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


def test_papers_with_codes_parquet_archive_and_its_placeholder_year():
    paper = {"title": "Foo Networks", "url": f"{PWC}/paper/foo"}
    methods = [
        {"url": f"{PWC}/method/{name}", "name": name, "paper": own, "introduced_year": year}
        for name, own, year in (("foo", paper, 2000), ("bar", None, 2017))
    ]
    pl.DataFrame(methods).write_parquet("train-00000-of-00001.parquet")
    foo, bar = entities("train-00000-of-00001.parquet", ("types", "year", "introduced_by"))
    assert (foo, bar) == ((["method"], None, [f"url:{PWC}/paper/foo", "title:foo networks"]), (["method"], 2017, []))


def test_records_with_a_title_and_a_text_need_not_be_blinks():
    write_lines("kb.jsonl", [{"key": "k1", "title": "Lake Orm", "text": "A lake"}])
    assert entities("kb.jsonl", FIELDS[:2], id_column="key", name_column="title") == [("k1", "Lake Orm")]
    with pytest.raises(TabelError, match="choose one with --name-column"):
        entities("kb.jsonl")
    with pytest.raises(TabelError, match="blink has no columns to choose"):
        entities("kb.jsonl", format="blink", id_column="key")


PREFIXES = """@prefix s: <http://www.w3.org/2004/02/skos/core#> . @prefix x: <http://www.w3.org/2008/05/skos-xl#> .
    @prefix r: <http://www.w3.org/2000/01/rdf-schema#> . @prefix o: <http://www.w3.org/2002/07/owl#> .
    @prefix v: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> . @prefix : <urn:> .
    """


def test_a_thesaurus():
    Path("kb.ttl").write_text(f"""{PREFIXES}
        :all a s:ConceptScheme ; s:prefLabel "Waters" . :some a s:Collection ; s:prefLabel "Small ones" .
        :a s:prefLabel "harbor"@en-US, "harbour"@en ; r:label "haven" ; s:definition :note .
        :note v:value "A shelter"@en, "Un abri"@fr ; r:label "A note" .
        :b x:prefLabel :label ; x:altLabel [ x:literalForm "loch"@en ] ; s:definition [ v:value "Still water" ] .
        :label a x:Label ; x:literalForm "lake"@en ; r:label "lake" .
        :c s:prefLabel "mere" ; o:deprecated true . :d s:prefLabel "pond" ; o:deprecated false ; s:definition :no .""")
    assert entities("kb.ttl", FIELDS[:4]) == [
        ("urn:a", "harbour", ["harbor", "haven"], "A shelter"),
        ("urn:b", "lake", ["loch"], "Still water"),
        ("urn:d", "pond", [], None),
    ]


def test_another_languages_dbpedia_with_a_bad_iri(caplog):
    lines = ['<http://fr.dbpedia.org/resource/Sète> r:label "Sète"@fr .', '<urn:a\\q> r:label "x"@fr .']
    lines.append("<http://fr.dbpedia.org/resource/Port_de_Cette> <http://dbpedia.org/ontology/wikiPageRedirects>")
    Path("kb.ttl").write_text(PREFIXES + "\n".join(lines) + " <http://fr.dbpedia.org/resource/Sète> .", "utf-8")
    assert entities("kb.ttl", FIELDS[1:3], language="fr") == [("Sète", ["Port de Cette"])]
    assert "1 statement(s) with a bad escape are left out; see line 5" in caplog.text
    with pytest.raises(TabelError, match="choose among fr with --language"):
        entities("kb.ttl")
    Path("kb.ttl").write_text(PREFIXES + ':a r:label "cut o')
    with pytest.raises(TabelError, match="line 4: not valid RDF"):
        entities("kb.ttl")


@pytest.mark.parametrize(
    ("text", "option", "value"),
    [
        ("id,name;x\n1,Orm;y\n", "--kb-separator", ";"),
        ("by,me\na,b,c,d,e\nf,g,h,i,j\nk,l,m,n,o\n", "--kb-header-row", "2"),
        ("1,Orm\n2,Tay\n", "--kb-header-row", "1"),
    ],
)
def test_an_error_names_an_option_that_every_command_has(tabel, text, option, value):
    Path("kb.csv").write_text(text)
    Path("t.csv").write_text("lake\nOrm\n")
    for command in (["index", "kb.csv"], ["link", "t.csv", "--kb", "kb.csv"]):
        assert option in tabel.error(*command)
        assert 'no column "name"; the columns are' in tabel.error(*command, option, value)


def test_a_kb_without_a_header():
    Path("kb.csv").write_text("1,Orm\n2,Tay\n")
    assert entities("kb.csv", FIELDS[:2], id_column="0", name_column="1") == [("1", "Orm"), ("2", "Tay")]
