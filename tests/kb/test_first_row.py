"""A first row that holds names of the KB is data."""

from pathlib import Path

import pytest

from tabel_cli import Linker
from tabel_cli.kb import first_row

KB = "id,name,types\nb,Brest,port\ns,Sète,port\nc,Cork,port\nh,Hafen,word\n"


@pytest.mark.parametrize(
    ("table", "ids"),
    [
        ("Brest\nCork\n", ["b", "c"]),
        ("SETE\nCork\n", ["s", "c"]),
        ("Brest,Bretagne\nCork,Munster\n", ["b", "c"]),
        ("Reiseziel\nCork\n", ["c"]),
        ("Wo,,Was\nZiel,Gebiet,Thema\nCork,,\n", ["c"]),
        ("Ziel,,Thema\nBrest,Nord,Fisch\nCork,,\n", ["b", "c"]),
        ("hafen\nCork\n", ["c"]),
        ("Brest,Cork\n12,14\n9,7\n", []),
    ],
)
def test_the_kb_tells_a_header_from_data(tabel, table, ids):
    tabel.ids(KB, table)
    for links in (tabel.links, Linker("kb.csv").link("table.csv")):
        assert links.filter(col=0).select("row", "entity_id").rows() == list(enumerate(ids))


def test_in_an_encyclopedia_the_first_name_must_be_of_its_columns_type(tabel, monkeypatch):
    monkeypatch.setattr(first_row, "_LIST_ENTITIES", 1)
    assert tabel.ids(KB, "Hafen\nCork\n") == ["c"]
    assert tabel.ids(KB, "Brest\nCork\n") == ["b", "c"]


def test_a_kb_that_comes_after_ingest_counts_and_the_table_layout_agrees(tabel):
    Path("kb.csv").write_text(KB, encoding="utf-8")
    Path("t.csv").write_text("Brest\nCork\n")
    tabel("ingest", "t.csv")
    tabel("link-rows-cols", "--kb", "kb.csv")
    assert "reading the tables" not in tabel("export", "out.csv", "--layout", "table").err
    assert [line[:7] for line in Path("out.csv").read_text("utf-8-sig").splitlines()] == ["Brest,b", "Cork,c,"]


def test_the_option_has_the_last_word(tabel):
    assert tabel.ids(KB, "Brest\nCork\n", "--header-row", 1) == ["c"]
