"""Whole papers, linked by the shipped model and by one of release 0.1.1."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest
from worlds import PWC

from tabel_cli import Linker, link
from tabel_cli.papers.builtin.variants import COPY, with_variants
from tabel_cli.papers.spotting import LEFT_OUT

ENTITIES = {"dataset": ["OWL15k", "OWL15k-237", "BirdTabs-1M", "WrenQA"], "method": ["MartenNet", "VOLE-2", "StoatNet"]}


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pwc")
    for kind, names in ENTITIES.items():
        records = [{"url": f"{PWC}/{kind}/{name}", "name": name, "description": f"A {kind}."} for name in names]
        (folder / f"{kind}s.json").write_text(json.dumps(records))
    return folder


def paper(caption, *rows):
    lines = r" \\ ".join(" & ".join(row.split("|")) for row in rows)
    Path("paper.tex").write_text(
        rf"\documentclass{{article}}\title{{Quill}}\begin{{document}}We compare the methods MartenNet and VOLE-2. "
        rf"We report {caption}\begin{{table}}\caption{{{caption}}}\begin{{tabular}}{{l}}{lines}\end{{tabular}}"
        r"\end{table}\end{document}"
    )
    return "paper.tex"


def scores(header, methods=("MartenNet", "VOLE-2", "Ours")):
    return header, *(method + f"|7{at}.5" * header.count("|") for at, method in enumerate(methods))


@pytest.mark.parametrize(
    ("caption", "header", "expected"),
    [
        ("Results on OWL15k.", "Model|OWL15K-237", ["OWL15k-237"]),
        ("Results on BirdTabs-1M.", "Model|BirdTabs-1M|BirdTabNet", ["BirdTabs-1M", None]),
        ("Results on the WrenQA dataset.", "Model|Dev Acc|Test Acc", ["WrenQA", "WrenQA"]),
        ("Results on the WrenQA dataset.", "Model|R@1|Top 5|5-shot|Params", [None] * 4),
    ],
)
def test_headers(kb, caption, header, expected):
    links = Linker(kb).link(paper(caption, *scores(header)))
    found = dict(links.filter(row=0).select("col", "entity_name").iter_rows())
    assert [found.get(col) for col in range(1, len(expected) + 1)] == expected


def test_a_later_version_is_not_the_method(kb):
    methods = "MartenNet", "MartenNet-3", "VOLE-2", "VOLE-3"
    links = Linker(kb).link(paper("Results on WrenQA.", *scores("Model|WrenQA (EM)", methods)))
    assert links.filter(pl.col("row") > 0)["entity_name"].to_list() == ["MartenNet", None, "VOLE-2", None]
    assert links.filter(row=0)["cell_type"].to_list() == ["dataset&metric"]


def test_each_number_has_its_method_dataset_and_metric(kb):
    rows = (
        "Model|Params|OWL15k|WrenQA",
        "Model|Params|MRR|EM/F1",
        r"MartenNet|12|$.5_{\pm.1}$|70.1/80.2",
        "Ours|14|-|71/-",
    )
    found = link(paper("Results.", *rows), kb, layout="results")
    assert found.select("row", "col", "method", "dataset", "metric", "value").rows() == [
        (2, 2, "MartenNet", "OWL15k", "MRR", 0.5),
        (2, 3, "MartenNet", "WrenQA", "EM", 70.1),
        (2, 3, "MartenNet", "WrenQA", "F1", 80.2),
        (3, 3, "Ours", "WrenQA", "EM", 71),
    ]
    assert found["method_id"].to_list() == [f"{PWC}/method/MartenNet"] * 3 + [None]
    assert found["dataset_id"][0] == f"{PWC}/dataset/OWL15k"


def test_the_caption_gives_what_the_headers_lack(tabel, kb):
    source = paper("Accuracy on WrenQA.", *scores("Model|k=1"))
    found = tabel.link(source, "--kb", kb, "--layout", "results")
    assert set(found.select("dataset_id", "metric").rows()) == {(f"{PWC}/dataset/WrenQA", "Accuracy")}
    assert found["value"].to_list() == [70.5, 71.5, 72.5]


def test_a_model_of_the_first_release_still_links(science):
    """It was trained by `tabel train builtin` of 0.1.1 on these papers."""
    shutil.unpack_archive(Path(__file__).parent / "model-0.1.1.tar.xz", "model", filter="data")
    links = Linker(science / "kb", models="model").link(science / "papers").head(7)
    assert links["entity_name"].to_list() == [*(mention.split()[0] for mention in links["mention"][:6]), None]


def test_a_copy_keeps_each_label_on_its_cell_unless_the_entity_is_left_out():
    ids = [f"p{at}" for at in range(20)]
    papers = pl.DataFrame({"paper_id": ids, "paragraphs": [["Text"]] * 20})
    rows = [[["Model", "F1"], ["Marten", "1"], ["Vole", "2"]]] * 20
    tables = pl.DataFrame({"table_id": ids, "paper_id": ids, "caption": "Owls", "first_row": 0, "rows": rows})
    labels = [(one, 2, 0, "method", [7], [1]) for one in ids] + [(one, 0, 1, "metric", None, None) for one in ids]
    gold = pl.DataFrame(labels, ["table_id", "row", "col", "cell_type", "answers", "sources"], orient="row")
    frames, varied = with_variants(papers, tables, gold.cast({"row": pl.Int32, "col": pl.Int32}))

    copies = varied.filter(pl.col("table_id").str.ends_with(COPY), cell_type="method").join(
        frames["ingest"], on="table_id"
    )
    assert {grid[row][col] for grid, row, col in copies.select("rows", "row", "col").iter_rows()} == {"Vole"}
    assert set(copies.select("row", "caption").rows()) == {(2, ""), (0, "Owls")}
    lacking = frames["papers"]["paper_id"][frames[LEFT_OUT]["paper"]]
    assert 0 < len(lacking) < 20
    assert set(lacking) == set(copies.filter(pl.col("answers").list.len() == 0)["paper_id"])
    assert varied.filter(decoy="dataset").select("cell_type", "answers").rows() == [("metric", [])] * 20
