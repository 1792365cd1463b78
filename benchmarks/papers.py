"""The built-in models for papers: S2abEL's protocol, whole papers, the LaTeX reader, and speed."""

import json
import re
import shutil
from collections import Counter
from random import Random

import data
import peers
import polars as pl

from tabel_cli.files import json_records
from tabel_cli.papers import markup
from tabel_cli.training.recipe.examples import documents_in, index_of, labelled_of

KEYS = ["typing_micro_f1", "source_accuracy", "inkb_accuracy", "inkb_hit_at_1", "outkb_f1", "overall_accuracy"]
BERT_BASE, SAMPLE = "google-bert/bert-base-uncased", 24


def summary(metrics):
    return {key: metrics[key] for key in KEYS} | {"recall@50": metrics["recall_at"]["50"]}


def ingested(arguments):
    sci, workspace = arguments.data / "sci", arguments.work / "sci"
    data.tabel("ingest", sci / "labelled", "--kb", sci / "kb", "-w", workspace)
    return workspace


def folds(arguments):
    workspace, rows = ingested(arguments), []
    runs = ["--fold all", "--fold nli", "--fold all --gold-types"]
    runs += [
        f"--fold all --without {name}"
        for name in ("position", "row", "column", "text", "source")
        if arguments.ablations
    ]
    for options in runs:
        plot = ["--plot", arguments.work / "threshold-sweep.png"] * (not rows)
        metrics, seconds = data.timed(lambda: data.evaluated(workspace, *options.split(), *plot))  # noqa: B023
        if not rows:
            for name in ("types", "backends"):
                data.show(f"paper {name}", [{name: key} | row for key, row in metrics[name].items()], arguments.work)
        rows.append({"evaluate": options, **summary(metrics), "seconds": round(seconds)})
    return rows


def bare(arguments):
    """The `nli` fold without text and captions, as S2abEL released its papers: in training too."""
    sci, folder = arguments.data / "sci", data.fresh(arguments.work / "sci-bare")
    shutil.copytree(sci / "labelled", folder / "labelled", copy_function=shutil.copyfile)
    records = (record for _, record in json_records(sci / "labelled" / "papers.jsonl", "utf-8"))
    lines = (json.dumps(record | {"text": [], "captions": {}}) for record in records)
    (folder / "labelled" / "papers.jsonl").write_text("\n".join(lines), encoding="utf-8")
    data.tabel("ingest", folder / "labelled", "--kb", sci / "kb", "-w", folder / "work")
    return [summary(data.evaluated(folder / "work", "--fold", "nli"))]


def whole(arguments):
    """Every link of the LaTeX samples. Texts match by their letters and digits, and count by their best link."""
    samples, out = arguments.data / "samples", arguments.work / "whole.parquet"
    workspace = data.fresh(arguments.work / "whole")
    data.tabel("link", samples / "latex", "--kb", arguments.data / "sci" / "kb", "--out", out, "-w", workspace)

    def keyed(frame, column):
        key = pl.col(column).str.to_lowercase().str.replace_all(r"\[[^\]]*\]|[\W_]", "")
        return frame.with_columns(key=key).unique(["table_id", "key"], keep="first")

    gold = pl.read_csv(samples / "latex-gold.csv", infer_schema=False).rename({"entity_id": "gold"})
    links = pl.read_parquet(out).drop_nulls("entity_id").sort("score", descending=True)
    cells = keyed(gold, "text").join(keyed(links, "mention"), on=["table_id", "key"], how="left")
    right, sure = (
        pl.col("gold").str.split(" ").list.contains(pl.col("entity_id")).fill_null(False),
        pl.col("score") >= 0.8,
    )
    shares = {
        "precision": right.sum() / pl.col("entity_id").count(),
        "recall": right.sum() / pl.col("gold").count(),
        "right from 0.8": (right & sure).sum() / sure.sum(),
    }
    return cells.select(**{name: (100 * share).round(1) for name, share in shares.items()}).to_dicts()


def citations(arguments):
    """A cited cell counts as tied if a cell that the reader found has its text and cites just its keys."""
    counts = Counter()

    def letters(text):
        return re.sub(r"[\W_]", "", markup.STYLE.sub("", markup.REFERENCE.sub("", text))).lower()

    for _, record in json_records(arguments.data / "sci" / "latex-citations.jsonl.gz", "utf-8"):
        source = arguments.work / "latex" / f"{record['arxiv_id']}.tex"
        source.parent.mkdir(exist_ok=True)
        source.write_text(record["latex"], encoding="utf-8")
        found = set()
        for paper in documents_in(source):
            keys = {one.number: one.key for one in paper.references}
            for cell in (cell for table in paper.tables for row in table.rows for cell in row):
                found.add((letters(cell), frozenset(keys[int(number)] for number in markup.CITATION.findall(cell))))
        for cell in record["cited_cells"]:
            texts = [text for text, keys in found if keys == set(cell["keys"])]
            counts.update(cells=1, tied=any(letters(cell["text"]) in text for text in texts))
    return [
        {"cited cells": counts["cells"], "tied to the right keys, %": round(100 * counts["tied"] / counts["cells"], 1)}
    ]


def speed(arguments):
    """The paper's pipeline is timed on a sample of each of its four kinds of input, and scaled to their number."""
    from tabel_cli.models.neural.encoder import Encoder
    from tabel_cli.papers.s2abel.inputs import Inputs
    from tabel_cli.papers.s2abel.models import grid_rows

    sci, work = arguments.data / "sci", arguments.work
    _, seconds, _ = data.tabel(
        "link",
        sci / "unlabelled",
        "--kb",
        sci / "kb",
        "--out",
        work / "papers.csv",
        "-w",
        data.fresh(work / "unlabelled"),
    )
    index = index_of(sci / "kb", work / "unlabelled" / "kb")
    shard = labelled_of(documents_in(sci / "unlabelled"), index).shard
    inputs, random = Inputs(Encoder(BERT_BASE, "mean"), shard, 512), Random(0)
    filled = (inputs.grid["content"] != "").arg_true().to_list()
    is_entity = shard.mentions["cell_type"].is_in(["method", "dataset", "dataset&metric"])
    mentions = grid_rows(shard, shard.mentions.filter(is_entity)).to_list()
    uncited = inputs.grid.with_row_index()[mentions].filter(pl.col("cited").list.len() == 0)
    sources = [
        (cell, paper, one)
        for cell, paper in uncited.select("index", "paper").iter_rows()
        for one in inputs.papers[paper].sources
    ]
    candidates = shard["retrieve"].with_columns(cell=grid_rows(shard, shard.mentions)).filter(is_entity)
    pairs = candidates.explode("candidates", empty_as_null=False).select("cell", "candidates")
    drawn = pairs.sample(SAMPLE, seed=0)
    entities = inputs.entities(index, drawn["candidates"].to_numpy())
    samples = {
        "ctc": (len(filled), map(inputs.cell, random.sample(filled, SAMPLE))),
        "asm": (
            len(sources),
            (inputs.cell(cell) | inputs.source(*rest) for cell, *rest in random.sample(sources, SAMPLE)),
        ),
        "dr": (len(mentions), map(inputs.cell, random.sample(mentions, SAMPLE))),
        "ed": (len(pairs), (inputs.cell(cell) | entity for cell, entity in zip(drawn["cell"], entities, strict=True))),
    }
    theirs = sum(
        count / SAMPLE * peers.plain_encoder_loop(BERT_BASE, [inputs.sequence(layout, one).ids for one in sample], 1)[1]
        for layout, (count, sample) in samples.items()
    )
    rates = {
        "tabel, cells/s": round(len(filled) / seconds),
        "BERT-base pipeline, cells/s": round(len(filled) / theirs, 2),
    }
    return [{"cells": len(filled), **rates, "ratio": round(theirs / seconds)}]


def main():
    parser = data.parser(__doc__)
    parser.add_argument("--ablations", action="store_true", help="also leave out each kind of evidence")
    parser.add_argument("--only", choices=["folds", "bare", "whole", "citations", "speed"])
    arguments = parser.parse_args()
    for part in (folds, bare, whole, citations, speed):
        if arguments.only in (None, part.__name__):
            data.show(f"paper {part.__name__}", part(arguments), arguments.work)


if __name__ == "__main__":
    main()
