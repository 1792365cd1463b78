"""Column types and relations, and the class trees and relations that KBs bring."""

import json
from pathlib import Path

import polars as pl
import pytest

import tabel_cli

TOWNS = {"Ormby": ("City", "Norvia"), "Tayport": ("Town", "Sudland"), "Wyeford": ("Village", "Norvia")}
TABLE = "place,in,visits\n" + "".join(f"{name},{land},7\n" for name, (_, land) in TOWNS.items())
PARENTS = {"City": "Settlement", "Town": "Settlement", "Village": "Settlement", "Settlement": "Place"}


def write_sheets():
    Path("kb.csv").write_text("id,name,types,country\n" + "".join(f"{a},{a},{b},{c}\n" for a, (b, c) in TOWNS.items()))
    Path("tree.csv").write_text("type,parent\n" + "".join(f"{a},{b}\n" for a, b in PARENTS.items()))
    return ["kb.csv", "tree.csv"], "Settlement", "country"


def write_turtle():
    lines = ["@prefix : <http://example.org/> . @prefix s: <http://www.w3.org/2000/01/rdf-schema#> ."]
    lines += [f':{name} s:label "{name}" ; a :{kind} ; :country :x{land} .' for name, (kind, land) in TOWNS.items()]
    lines += [f':x{land} s:label "{land}" .' for land in ("Norvia", "Sudland")]
    Path("kb.ttl").write_text("\n".join([*lines, *(f":{a} s:subClassOf :{b} ." for a, b in PARENTS.items())]))
    return ["kb.ttl"], "Settlement", "country"


def write_wikidata():
    names = [*TOWNS, "Norvia", "Sudland", *PARENTS, "Place"]
    ids = {name: f"Q{at}" for at, name in enumerate(names, 1)}

    def item(name, **claims):
        snak = {key: {"snaktype": "value", "datavalue": {"value": {"id": ids[to]}}} for key, to in claims.items()}
        own = {"labels": {"en": {"value": name}}, "claims": {key: [{"mainsnak": one}] for key, one in snak.items()}}
        return json.dumps({"type": "item", "id": ids[name]} | own)

    items = [item(name, P31=kind, P17=land) for name, (kind, land) in TOWNS.items()]
    items += [item(name, P279=parent) for name, parent in (PARENTS | {"Place": "Place"}).items()]
    Path("kb.json").write_text("[\n" + ",\n".join([*items, item("Norvia"), item("Sudland")]) + "\n]\n")
    return ["kb.json"], ids["Settlement"], "P17"


@pytest.mark.parametrize("write", [write_sheets, write_turtle, write_wikidata])
def test_a_column_gets_the_narrowest_common_type_and_its_relations(write):
    kb, kind, relation = write()
    Path("t.csv").write_text(TABLE)
    options = {"columns": "place", "workspace": "work"}
    types = tabel_cli.link("t.csv", kb, layout="column-types", **options)
    assert types.columns == ["table_id", "col", "type", "score"]
    assert types.drop("score").rows() == [("t", 0, kind)]
    relations = tabel_cli.link("t.csv", kb, layout="column-relations", **options)
    assert relations.columns == ["table_id", "subject_col", "col", "property", "score"]
    assert relations.drop("score").rows() == [("t", 0, 1, relation)]


def test_a_relation_tells_namesakes_apart():
    write_turtle()
    with Path("kb.ttl").open("a") as stream:
        stream.write('\n:other s:label "Ormby" ; a :City ; :country :xSudland .')
    links = tabel_cli.link(
        pl.DataFrame({"place": ["Ormby"] * 2, "country": ["Sudland", "Norvia"]}), "kb.ttl", columns=0
    )
    assert links["entity_id"].to_list() == ["http://example.org/other", "http://example.org/Ormby"]


def test_the_stage_resumes_and_speaks_semtab(tabel):
    write_sheets()
    for name in ("t", "u"):
        Path(f"{name}.csv").write_text(TABLE)
    tabel.link("t.csv", "u.csv", "--kb", "kb.csv", "--kb", "tree.csv", "--column", "place", "--shard-size", 1)
    assert "annotate-columns: 2 of 2" in tabel("annotate-columns").err
    Path("tabel-work/annotate-columns/00001.parquet").unlink()
    assert tabel("status", "--json").json["stages"]["annotate-columns"]["missing"] == 1
    assert "annotate-columns: 1 of 2" in tabel("annotate-columns").err

    Path("cta.csv").write_text("t,0,http://dbpedia.org/ontology/Settlement\nu,0,City\nu,2,Number\n")
    Path("cpa.csv").write_text("table_id,subject_col,col,property\nu,0,1,state country\n")
    metrics = tabel("evaluate", "--cta", "cta.csv", "--cpa", "cpa.csv", "--json").json
    assert [metrics["cta"][name] for name in ("precision", "recall", "approximate_precision")] == [50, 33.3, 90]
    assert metrics["cpa"]["f1"] == 100
    tabel("export", "answers.csv", "--layout", "semtab-cpa", "--column-targets", "cpa.csv")
    assert Path("answers.csv").read_text() == "u,0,1,country\n"
    assert "is an input" in tabel.error("export", "cta.csv", "--layout", "semtab-cta", "--column-targets", "cta.csv")
    assert "cta.csv line 1: not a line of" in tabel.error("evaluate", "--cpa", "cta.csv")


@pytest.mark.parametrize(("header", "attribute"), [("Country", "country"), ("Ruling state", "rulingState")])
def test_the_header_tells_attributes_with_the_same_values_apart(header, attribute):
    lands = [land for _, land in TOWNS.values()]
    kb = pl.DataFrame({"id": list(TOWNS), "name": list(TOWNS), "country": lands, "rulingState": lands})
    table = pl.DataFrame({"place": list(TOWNS), f"{header} today": lands})
    assert tabel_cli.link(table, kb, layout="column-relations", columns="place")["property"].to_list() == [attribute]
