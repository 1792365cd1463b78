"""arXiv's HTML, JATS, and what GROBID makes of a PDF."""

from pathlib import Path

import pytest

from tabel_cli.formats import read_documents
from tabel_cli.tables.inputs import TableInput

POWER = """<math><semantics><msup><mn>10</mn><mn>20</mn></msup>
<annotation encoding="application/x-tex">10^{20}</annotation></semantics></math>"""
CITE = '<cite class="ltx_cite">(Marsh, <a href="https://arxiv.org/html/2101.00001v1#bib.bib7">2018</a>)</cite>'
HTML = f"""<html><body><div class="ltx_page_main"><article class="ltx_document">
<h1 class="ltx_title ltx_title_document">Quill</h1>
<div class="ltx_abstract"><h6 class="ltx_title_abstract">Abstract</h6><p class="ltx_p">We read.</p></div>
<p class="ltx_p">We use Marten {CITE}.<span class="ltx_note">1 A footnote.</span></p>
<table class="ltx_equation ltx_eqn_table"><tr><td>a</td><td>(1)</td></tr><tr><td>b</td><td>(2)</td></tr></table>
<figure class="ltx_table"><figcaption class="ltx_caption"><span class="ltx_tag">Table 1: </span>Results.</figcaption>
<table class="ltx_tabular"><tr class="ltx_tr"><th class="ltx_td" rowspan="2">Model</th>
<th class="ltx_td" colspan="2">Owls</th></tr><tr class="ltx_tr"><td class="ltx_td">F1</td><td class="ltx_td">
<table class="ltx_tabular"><tr class="ltx_tr"><td class="ltx_td">Total</td></tr>
<tr class="ltx_tr"><td class="ltx_td">cost
</td></tr></table></td></tr><tr class="ltx_tr"><td class="ltx_td">Marten<sub>base</sub> {CITE}</td>
<td class="ltx_td"><span class="ltx_font_bold">1.5</span><sup>2</sup></td><td class="ltx_td">{POWER}</td></tr>
</table></figure><ul class="ltx_bibliography"><li class="ltx_bibitem" id="bib.bib7"><span class="ltx_tag">[1]</span>
<span class="ltx_bibblock">Bo Marsh and Cy Dale. 2018.</span>
<span class="ltx_bibblock">Marten networks.</span></li></ul>
</article></div></body></html>"""
XREF = '[<xref ref-type="bibr" rid="B7">1</xref>]'
JATS = f"""<!DOCTYPE article PUBLIC "-//NLM//DTD JATS" "JATS-archivearticle1.dtd"><article><front><article-meta>
<title-group><article-title>Quill</article-title></title-group><abstract><p>We&nbsp;read.</p></abstract>
</article-meta></front><body><sec><p>We use Marten {XREF}.<table-wrap><label>Table 1</label>
<caption><p>Results.</p></caption><table><thead><tr><th rowspan="2">Model</th><th colspan="2">Owls</th></tr>
<tr><th>F1</th><th>Total<break/>cost</th></tr></thead><tbody><tr><td>Marten<sub>base</sub> {XREF}</td>
<td><bold>1.5</bold><xref ref-type="table-fn" rid="a">2</xref></td><td><inline-formula><alternatives>
<tex-math>10^{{20}}</tex-math>{POWER}</alternatives></inline-formula></td></tr></tbody></table>
</table-wrap></p></sec></body>
<back><ref-list><ref id="B7"><element-citation><name><surname>Marsh</surname></name><article-title>Marten networks
</article-title><source>Proc.</source><year>2018</year></element-citation></ref></ref-list></back></article>"""


def read(name, content):
    Path("in").mkdir()
    Path("in", name).write_text(content, encoding="utf-8")
    papers = [list(read_documents(TableInput((path,)))) for path in (Path("in"), Path("in", name))]
    assert papers[0] == papers[1]
    return papers[0][0]


@pytest.mark.parametrize(("name", "content"), [("quill.html", HTML), ("quill.xml", JATS), ("quill.nxml", JATS)])
def test_each_format_gives_the_same_paper(name, content):
    paper, cited = read(name, content), "<ref id='bib-bib1'>[1]</ref>"
    assert (paper.id, paper.title, paper.abstract) == ("quill", "Quill", "We read.")
    assert paper.paragraphs == [f"We use Marten {cited}."]
    assert [(one.title, one.author, one.year) for one in paper.references] == [("Marten networks", "Marsh", "2018")]
    rows = [
        ["Model", "Owls", "Owls"],
        ["Model", "F1", "Total cost"],
        [f"Marten base {cited}", "<bold>1.5</bold>", "10^20"],
    ]
    assert [(table.caption, table.rows) for table in paper.tables] == [("Results.", rows)]


def test_grobids_run_together_cells_and_lost_tables_are_rebuilt():
    paper = read(
        "quill.tei.xml",
        """<TEI><text><body><div><p>It rose from 1.5 to 2.5, as we show in this Marten 3M 1.5 Vole 4M 2.5 Quill 5M 3.5
        and so on.</p></div><figure type="table"><table><row><cell>Model</cell><cell>Dev Test</cell></row>
        <row><cell>Marten</cell><cell>1.5 2.5</cell></row></table></figure></body></text></TEI>""",
    )
    assert [table.rows for table in paper.tables] == [
        [["Model", "Dev", "Test"], ["Marten", "1.5", "2.5"]],
        [["", "", ""], ["Marten", "3M", "1.5"], ["Vole", "4M", "2.5"], ["Quill", "5M", "3.5"]],
    ]


@pytest.mark.parametrize("name", ["paper.pdf", "2101.00001v1"])
def test_the_error_for_a_pdf_says_how_to_get_tei(tabel, name):
    Path(name).write_bytes(b"%PDF-1.5\n")
    assert "GROBID" in tabel.error("ingest", name)


def test_papers_without_text_say_so(tabel):
    Path("papers.jsonl").write_text('{"arxiv_id": "1", "tables": {"1/a": [["Model", "Test"], ["Marten", "1"]]}}')
    assert '1 have no "text" and 1 have no "captions"' in tabel("ingest", "papers.jsonl").err
