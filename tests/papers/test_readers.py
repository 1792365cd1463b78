"""LaTeX, TEI and S2abEL's archive."""

import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabel_cli import TabelError
from tabel_cli.formats import read_documents
from tabel_cli.tables.inputs import TableInput

MAIN = r"""\documentclass{article}
\newcommand{\ours}{Quill\xspace}
\newcommand{\big}[1]{#1-large}
\title{\ours: a reader}
\begin{document}
We compare with Marten~\citep[p.~2]{marten}. % not \cite{hidden}
\input{parts/results}
\bibliography{refs}
\end{document}"""
RESULTS = r"""\begin{table}\caption{Results on Owls.}
\begin{tabular}{l|cc}\toprule
\multirow{2}{*}{Model} & \multicolumn{2}{c}{Owls} \\ \cmidrule(lr){2-3}
 & dev & test \\ \midrule
\big{Marten} \cite{marten,vole} & 1.5 & 2\% \\
\ours & \textbf{3} & $4^*$ \\
\end{tabular}\end{table}"""
BBL = r"""\begin{thebibliography}{2}
\bibitem[{Vale(2019)}]{vole} Ann Vale. 2019. \newblock Voles. \newblock arXiv:1901.00002.
\bibitem{marten} Bo Marsh and Cy Dale. 2018. \newblock {M}arten networks. \newblock In Proc.
\end{thebibliography}"""
BIB = """@article{marten, title={{M}arten networks}, author={Marsh, Bo and Dale, Cy}, year=2018}
@misc{vole, title="Voles", author="Ann Vale", year={2019}, eprint={1901.00002}}"""
TEI = """<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><title>Quill</title></teiHeader><text><body>
<div><p>We use Marten <ref type="bibr" target="#b0">[1]</ref>.</p></div>
<figure type="table"><figDesc>Results.</figDesc><table><row><cell cols="2">Model</cell></row>
<row><cell>Marten</cell><cell>1.5</cell></row></table></figure></body><back><listBibl><biblStruct xml:id="b0">
<title>Marten networks</title><surname>Marsh</surname><date when="2018-01"/></biblStruct>
</listBibl></back></text></TEI>"""


def read(name):
    return list(read_documents(TableInput((Path(name),))))


def write_source(results=RESULTS, bibliography=("main.bbl", BBL)):
    Path("paper/parts").mkdir(parents=True, exist_ok=True)
    for name, text in (("main.tex", MAIN), ("parts/results.tex", results), bibliography):
        Path("paper", name).write_text(text, encoding="utf-8")


@pytest.mark.parametrize("bibliography", [("main.bbl", BBL), ("refs.bib", BIB)])
@pytest.mark.parametrize("given_as", ["paper", "paper/main.tex", "paper.tar.gz", "paper.zip"])
def test_latex(given_as, bibliography):
    write_source(bibliography=bibliography)
    for kind in ("gztar", "zip"):
        shutil.make_archive("paper", kind, "paper")
    (paper,) = read(given_as)
    references = {one.key: one for one in paper.references}
    marten, vole = (f"<ref id='bib-bib{n}'>[{n}]</ref>" for n in (references[key].number for key in ("marten", "vole")))
    assert (paper.title.replace(" :", ":"), paper.tables[0].caption) == ("Quill: a reader", "Results on Owls.")
    assert paper.tables[0].rows == [
        ["Model", "Owls", "Owls"],
        ["Model", "dev", "test"],
        [f"Marten-large {marten} {vole}", "1.5", "2%"],
        ["Quill", "<bold>3</bold>", "4*"],
    ]
    assert {key: (one.title, one.author, one.year, one.arxiv_id) for key, one in references.items()} == {
        "marten": ("Marten networks", "Marsh", "2018", ""),
        "vole": ("Voles", "Vale", "2019", "1901.00002"),
    }
    assert marten in paper.paragraphs[0]


def test_a_table_that_cannot_be_parsed_is_named_and_the_rest_go_on(tabel):
    write_source(r"\begin{tabular}{ll} a & {b \\ c & d \end{tabular}" + RESULTS)
    result = tabel("ingest", "paper")
    assert "paper/table_01 is left out" in result.err
    assert "1 table(s)" in result.out


@pytest.mark.parametrize("given_as", ["paper", "paper/main.tex"])
def test_nothing_outside_the_source_is_read(given_as):
    Path("outside.tex").write_text("PRIVATE")
    write_source(r"\input{../outside} \input{link} " + rf"\input{{{Path('outside.tex').resolve()}}}" + RESULTS)
    Path("paper/link.tex").symlink_to("../outside.tex")
    (paper,) = read(given_as)
    assert paper.tables
    assert "PRIVATE" not in str(paper)


def test_macros_that_multiply_are_refused():
    letters = "abcdefgh"
    macros = "".join(rf"\def\m{one}{{{(chr(92) + 'm' + chr(ord(one) + 1) + ' ' * 200) * 30}}}" for one in letters)
    write_source(macros + r"\ma")
    with pytest.raises(TabelError, match="macros expand"):
        read("paper")


@given(at=st.integers(0, len(RESULTS)), cut=st.integers(0, 9), put=st.text("{}[]$&\\#%^_ a1", max_size=4))
def test_a_spoilt_table_is_a_grid_or_is_left_out(at, cut, put):
    write_source(RESULTS[:at] + put + RESULTS[at + cut :])
    assert all(len(set(map(len, table.rows))) == 1 for table in read("paper")[0].tables)


def test_tei():
    Path("quill.tei.xml").write_text(TEI)
    (paper,) = read("quill.tei.xml")
    assert (paper.id, paper.title, paper.paragraphs) == (
        "quill",
        "Quill",
        ["We use Marten <ref id='bib-bib1'>[1]</ref>."],
    )
    assert (paper.tables[0].rows, paper.tables[0].caption) == ([["Model", "Model"], ["Marten", "1.5"]], "Results.")
    assert [(one.title, one.author, one.year) for one in paper.references] == [("Marten networks", "Marsh", "2018")]


def test_s2abels_archive_reads_as_its_folder(science):
    shutil.make_archive("release", "gztar", science / "papers")
    packed, plain = (
        [(table.rows, table.labels) for one in read(path) for table in one.tables]
        for path in ("release.tar.gz", science / "papers")
    )
    assert packed == plain
    assert len(plain[0][1]) == 18


def test_a_paper_is_linked_with_the_shipped_model(tabel, science):
    links = tabel.link(science / "papers", "--kb", science / "kb", "--report", "review.html").head(7)
    assert links["cell_type"].to_list() == ["dataset"] * 2 + ["method"] * 5
    assert links["source"].to_list() == [5, 6, 1, 2, 3, 4, 0]
    assert links["entity_name"].to_list() == [*(mention.split()[0] for mention in links["mention"][:6]), None]
    assert "source" in tabel("explain", links["table_id"][0], 1, 0, "--json").json["candidates"][0]["evidence"]
