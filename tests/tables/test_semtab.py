from pathlib import Path

import pytest
from saved_files import read

from tabel_cli import TabelError

TABLE = "0,1\nBrest,14\n,\n\nCork,9\n0,1\nVigo,21\n"
ENTITY = "http://www.wikidata.org/entity/"


def marked(targets, table=TABLE, **options):
    Path("targets.csv").write_text(targets)
    return [cell.text for cell in read("t.csv", table, targets=Path("targets.csv"), **options)[0].marked]


@pytest.mark.parametrize(
    ("targets", "options"),
    [
        ("t,1,0\nt,2,0\nt,4,0\nt,6,0\n", {}),
        ("t,0,1\nt,0,4\nt,0,6\n", {}),
        ('"t","0","1"\n"t","0","4"\n"t","0","6"\n', {"semtab_order": "col,row"}),
        ("tab_id;col_id;row_id\nt;0;1\nt;0;4\nt;0;6\n", {}),
    ],
)
def test_targets_count_every_row_of_the_file(targets, options):
    assert marked(targets, **options) == ["Brest", "Cork", "Vigo"]


def test_a_target_in_row_0_means_that_there_is_no_header():
    assert marked("t,0,0\nt,1,0\n", "Brest\nCork\n") == ["Brest", "Cork"]


def test_an_order_that_does_not_fit_names_the_option():
    with pytest.raises(TabelError, match="no row 1, column 4; if its order is table,col,row, give --semtab-order"):
        marked("t,1,4\n")
    assert marked("t,1,4\n", semtab_order="col,row") == ["9"]


@pytest.mark.parametrize(
    ("own", "gold"),
    [
        ("Q12193", f"{ENTITY}Q12193"),
        (f"{ENTITY}Q12193", "Q12193"),
        ("https://www.wikidata.org/wiki/Q12193", f"{ENTITY}Q1 {ENTITY}Q12193"),
        ("Brest_(Finistère)/Port", "http://dbpedia.org/resource/Brest_(Finist%C3%A8re)/Port"),
        ("http://dbpedia.org/resource/Brest", "http://dbpedia.org/resource/brest"),
        ("http://example.org/ports#b", "b"),
        ("port of brest", "port of brest"),
    ],
)
def test_gold_matches_across_a_prefix(tabel, own, gold):
    Path("gold.csv").write_text(f"table,1,0,{gold}\n", encoding="utf-8")
    assert tabel.ids(f"id,name\n{own},Brest\nother,Cork\n", "port\nBrest\n", "--gold", "gold.csv") == [own]
    metrics = tabel("evaluate", "--json").json
    assert (metrics["accuracy"], metrics["inkb_accuracy"]) == (100, 100)


@pytest.mark.parametrize("gold", ["Q7", "http://example.org/towns/1"])
def test_gold_that_shares_no_id_with_the_kb(tabel, gold):
    Path("gold.csv").write_text(f"table,1,0,{gold}\n")
    tabel.ids("id,name\nhttp://example.org/ports/1,Brest\n", "port\nBrest\n", "--gold", "gold.csv")
    assert f'share no id with the KB: they have ids such as "{gold}"' in tabel.error("evaluate")


def test_a_gold_id_that_the_kb_lacks_is_nil(tabel):
    Path("gold.csv").write_text("Checked in May\nTable_ID;Row;Col;Entity_ID\ntable;0.0;0;b\ntable;1;0;gone\n")
    tabel.ids("id,name\nb,Brest\n", "port\nBrest\nQuuxhaven\n", "--gold", "gold.csv")
    result = tabel("evaluate", "--json")
    assert (result.json["accuracy"], 'lacks 1 gold id(s), such as "gone"' in result.err) == (100, True)


@pytest.mark.parametrize("prefix", ["", ENTITY])
def test_an_id_in_a_cell_matches_across_a_prefix(tabel, prefix):
    cells = ["Q12193", f"{ENTITY}Q12193", "https://www.wikidata.org/wiki/Q12193", "wd:Q12193", f"{ENTITY}Q12194"]
    kb = f"id,name\n{prefix}Q12193,Brest\n{prefix}Q36647,Cork\n"
    assert tabel.ids(kb, "\n".join(["item", *cells]), "--column", "item") == [f"{prefix}Q12193"] * 4 + [None]


@pytest.mark.parametrize("own", ["12", "http://example.org/ports/12"])
def test_another_sites_page_is_no_id(tabel, own):
    assert tabel.ids(f"id,name\n{own},Brest\n", "page\nhttp://example.com/shop/12\n", "--column", "page") == [None]


@pytest.mark.parametrize(
    ("cells", "gold", "options", "answer"),
    [
        ("table,4,0", None, [], "table,4,0,Q36647"),
        ("table,0,4", None, [], "table,0,4,Q36647"),
        ("table,4,0", f"{ENTITY}Q1", [], f"table,4,0,{ENTITY}Q36647"),
        ("table,4,0", None, ["--id-prefix", ENTITY], f"table,4,0,{ENTITY}Q36647"),
    ],
)
def test_a_submission_answers_the_targets_in_their_own_terms(tabel, cells, gold, options, answer):
    Path("targets.csv").write_text(cells)
    Path("gold.csv").write_text(f"{cells},{gold}")
    options = [*options, "--targets", "targets.csv", *(["--gold", "gold.csv"] if gold else [])]
    tabel.ids("id,name\nQ12193,Brest\nQ36647,Cork\n", TABLE, *options)
    tabel("export", "answers.csv", "--layout", "semtab")
    assert Path("answers.csv").read_text() == f"{answer}\n"
