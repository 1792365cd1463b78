"""LaTeX as it prints, and which files are papers."""

import shutil
from pathlib import Path

import pytest

from tabel_cli.formats import read_documents
from tabel_cli.tables.inputs import TableInput

PLAIN = [["Model", "F1"], ["Marten", "1"], ["Vole", "2"]]
BODY = r"Marten & 1 \\ Vole & 2"


def document(body, title="Owls", preamble=""):
    return rf"\documentclass{{article}}{preamble}\title{{{title}}}\begin{{document}}{body}\end{{document}}"


def tabular(first):
    return rf"\begin{{tabular}}{{ll}} {first} & F1 \\ {BODY} \end{{tabular}}"


def read(name):
    return list(read_documents(TableInput((Path(name),))))


def tables(body, preamble=""):
    Path("paper.tex").write_text(document(body, preamble=preamble), encoding="utf-8")
    return read("paper.tex")[0].tables


@pytest.mark.parametrize(
    ("latex", "printed"),
    [
        (r"\ours large", "Quill large"),
        (r"\ours-large, \textbf{\ours} (new)", "Quill-large, <bold>Quill</bold> (new)"),
        (r"$71.5_{2.4}$", "71.5_2.4"),
        (r"\textbf{71.5}$_{2.4}$", "<bold>71.5</bold>_2.4"),
        (r"71.5\textsubscript{2.4}", "71.5_2.4"),
        (r"71.5{\tiny 2.4}", "71.5_2.4"),
        (r"$71.5_{\pm 2.4}$", "71.5±2.4"),
        (r"71.5\textsuperscript{2}", "71.5"),
        (r"$3\times10^{-18}$", "3×10^-18"),
        (r"10\textsuperscript{6}", "10^6"),
        (r"Quill$_{\text{base}}$", "Quill base"),
        (r"AP\ensuremath{_{50}}", "AP50"),
        (r"\verb|a_b & 5%|", "a_b & 5%"),
        (r"\SI{3}{\percent}", "3%"),
        (r"\gls{rnn}", "RNN"),
        (r"[CLS] pooling", "[CLS] pooling"),
    ],
)
@pytest.mark.parametrize("end", [r"\\", r"\\ [0.5ex]", r"\\*[-2pt]", r"\tabularnewline [\smallskipamount]"])
def test_a_cell_reads_as_it_prints(latex, printed, end):
    preamble = r"\newcommand{\ours}{Quill\xspace}\newacronym{rnn}{RNN}{recurrent network}"
    (table,) = tables(rf"\begin{{tabular}}{{ll}} Model & F1 {end} {latex} & 1 \end{{tabular}}", preamble)
    assert table.rows == [["Model", "F1"], [printed, "1"]]


@pytest.mark.parametrize(
    "latex",
    [
        r"\begin{longtable}{ll}\caption{Owls}\\ Model & F1 \\ \endfirsthead \caption{More}\\ Model & F1 \\ \endhead"
        r" \multicolumn{2}{r}{Continued} \\ \endfoot The & end \\ \endlastfoot BODY \end{longtable}",
        r"\begin{longtable}{ll}\caption{Owls}\\ Model & F1 \\ \endhead BODY \end{longtable}",
        r"\begin{table}\caption{Owls}\begin{tabu} to \linewidth {XX} Model & F1 \\ BODY \end{tabu}\end{table}",
        r"\begin{longtblr}[caption={Owls}]{colspec={ll}} \SetRow{gray} Model & F1 \\ BODY \end{longtblr}",
        r"\begin{deluxetable*}{ll}\tablecaption{Owls}\tablehead{\colhead{Model} & \colhead{F1}}"
        r"\startdata BODY \enddata\tablecomments{None}\end{deluxetable*}",
    ],
)
def test_other_environments_give_the_plain_table(latex):
    (table,) = tables(latex.replace("BODY", BODY))
    assert (table.rows, table.caption) == (PLAIN, "Owls")


@pytest.mark.parametrize(("name", "span"), [("tblr", r"\SetCell[r=2,c=2]{c} A"), ("NiceTabular", r"\Block{2-2}{A}")])
def test_a_block_fills_the_cells_that_it_covers(name, span):
    (table,) = tables(rf"\begin{{{name}}}{{lll}} {span} & & 1 \\ & & 2 \end{{{name}}}")
    assert table.rows == [["A", "A", "1"], ["A", "A", "2"]]


def test_a_table_in_an_unknown_form_is_named(tabel):
    tables(r"\begin{table}\caption{Owls}\includegraphics{owls}\end{table}" + tabular("Model"))
    assert 'the table "Owls" is left out' in tabel("ingest", "paper.tex").err


@pytest.mark.parametrize(
    ("latex", "shown"),
    [
        (r"\iffalse <A> \else <B> \fi <C>", "BC"),
        (r"\iftrue <A> \else <B> \fi <C>", "AC"),
        (r"\iffalse \ifx a b <A> \else <B> \fi <C> \else <D> \fi", "D"),
        (r"\iffalse \newif\ifnew $a \iff b$ \ifthenelse{x}{y}{z} <A> \fi <B>", "B"),
        (r"\ifnew <A> \else \iffalse <B> \fi \fi <C>", "AC"),
    ],
)
def test_conditionals(latex, shown):
    for name in "ABCD":
        latex = latex.replace(f"<{name}>", tabular(name))
    assert "".join(table.rows[0][0] for table in tables(latex)) == shown


@pytest.mark.parametrize("given_as", ["source", "source.zip"])
@pytest.mark.parametrize(
    ("main", "other", "title"),
    [("main", "acl", "Owls"), ("nips_template", "acl", "Formatting Instructions"), ("owls", "rebuttal", "Owls")],
)
def test_a_template_is_not_taken_for_the_paper(tabel, given_as, main, other, title):
    Path("source").mkdir()
    Path("source/results.tex").write_text(tabular("Model"))
    Path(f"source/{main}.tex").write_text(document(r"\input{results}"))
    Path(f"source/{other}.tex").write_text(document(tabular("Style") + " Keep the margins." * 50, title))
    shutil.make_archive("source", "zip", "source")
    assert [(paper.id, paper.tables[0].rows) for paper in read(given_as)] == [("source", PLAIN)]
    assert f"and not {other}.tex" in tabel("ingest", given_as).err


def test_a_folder_of_one_file_papers_reads_as_those_files():
    Path("papers").mkdir()
    names = [f"papers/210{at}.00001.tex" for at in range(1, 4)]
    for name in names:
        Path(name).write_text(document(tabular(name[7:11]), name))
    assert read("papers") == [read(name)[0] for name in names]
