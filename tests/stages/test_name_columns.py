"""Which columns and cells are mentions."""

import pytest

FIRMS = ["Harbor Energy", "Quill Health Care", "Marten Materials", "Vole Energy", "Alder Utilities", "Birch Foods"]
KB = "id,name,city\n" + "".join(f"f{at},{name},Town{'abcdef'[at]}\n" for at, name in enumerate(FIRMS))


def test_categories_and_attributes_are_evidence_and_the_run_says_so(tabel):
    rows = (f"{name.split(' ', 1)[1]},{name},Town{'abcdef'[at]}\n" for at, name in enumerate(FIRMS))
    assert tabel.ids(KB, "sector,firm,seat\n" + "".join(rows)) == [f"f{at}" for at in range(6)]
    said = tabel("link", "table.csv", "--kb", "kb.csv", "-w", "new").err
    assert 'table: linked "firm"; evidence from "seat" (as the KB\'s "city"), "sector"' in said


def test_a_column_of_names_is_linked_though_an_attribute_has_its_header(tabel):
    kb = "id,name,country\nn,Norway,\np,Peru,\nk,Kenya,\no,Oslo,Norway\n"
    assert tabel.ids(kb, "country,motto\nNorway,Alt for Norge\nPeru,Firme y feliz\nKenya,Harambee\n") == ["n", "p", "k"]


def test_a_second_column_that_the_kb_knows_in_part_is_linked_too(tabel):
    sellers = [*FIRMS[:3], "Zed", "Yarrow", "Xeno"]
    tabel.ids(
        KB, "buyer,seller\n" + "".join(f"{one},{other}\n" for one, other in zip(FIRMS[::-1], sellers, strict=True))
    )
    assert tabel.links.filter(col=1)["entity_id"].to_list() == ["f0", "f1", "f2", None, None, None]


@pytest.mark.parametrize("options", [[], ["--column", "firm"]])
def test_placeholders_and_totals_are_no_mentions(tabel, options):
    kb = KB + "n,North Atlantic,\nt,Total SE,\nu,Unknown Pleasures,\n"
    table = "firm,sum\nVole Energy,1\nN/A,2\nTBD,3\nunknown,4\n—,5\nSubtotal,15\nBirch Foods,1\nTOTAL,16\n"
    assert tabel.ids(kb, table, *options) == ["f3", "f5"]


def test_a_kb_may_have_such_a_word_as_a_name(tabel):
    table = "firm\nTotal\nNone\nVole Energy\nTotal\n"
    assert tabel.ids(KB + "t,Total,\nn,None,\n", table) == ["t", "n", "f3"]


def test_a_column_that_shares_its_texts_with_a_linked_one_is_linked_too(tabel):
    table = "home,away\nVole Energy,Zed\nZed,Yarrow\nYarrow,Xeno\nBirch Foods,Vole Energy\nQuill Health Care,Zed\n"
    assert tabel.ids(KB, table)[1::2] == [None, None, None, "f3", None]
