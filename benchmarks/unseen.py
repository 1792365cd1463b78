"""Accuracy on lists that the model was not fitted on, beside a letter TF-IDF script. The labelled column is named."""

import data
import numpy as np
import peers
import polars as pl

GROUPS = {"lists": "lists/report", "names": "names/report", "records": "records"}
ADAPTED = ["records/amazon-google", *(f"lists/report/{name}" for name in ("occupations-de", "dblp-scholar", "mammals"))]
SPLIT_NAMES = "febrl-split"  # the same people as febrl-joined


def figures(cells):
    in_kb, top, linked = pl.col("in_kb"), pl.col("top"), pl.col("entity_id").is_not_null()
    sure = linked & (pl.col("score") >= 0.9)
    shares = cells.select(
        inkb_accuracy=top.sum() / in_kb.sum(),
        link_f1=2 * (top & linked).sum() / (linked.sum() + in_kb.sum()),
        sure_precision=((top & sure).sum() / sure.sum()).fill_nan(1),
        sure_recall=(top & sure).sum() / in_kb.sum(),
    )
    return (100 * shares).row(0, named=True)


def tfidf(folder, cells):
    """With the threshold that is best on the answers."""
    kb, table = (pl.read_csv(folder / f"{name}.csv", infer_schema=False) for name in ("kb", "table"))
    ids, cosines = peers.letter_tfidf(kb, table[:, cells["col"][0]].gather(cells["row"]).fill_null(""))
    top = cells["gold"].str.split(" ").list.contains(ids).fill_null(False).to_numpy()[np.argsort(-cosines)]
    in_kb, linked = cells["in_kb"].sum(), np.arange(1, len(top) + 1)
    f1 = (2 * top.cumsum() / (linked + in_kb))[np.diff(np.sort(-cosines), append=1) > 0]
    return {"TF-IDF inkb_accuracy": 100 * top.sum() / in_kb, "TF-IDF link_f1": 100 * f1.max()}


def linked(arguments, tables, kb, gold, *options):
    out, workspace = arguments.work / "links.parquet", data.fresh(arguments.work / "unseen")
    _, seconds, _ = data.tabel("link", tables, "--kb", kb, *options, "--out", out, "-w", workspace)
    return data.judged(out, gold), seconds


def lists(arguments, group):
    for folder in sorted(one for one in (arguments.data / GROUPS[group]).iterdir() if one.name != SPLIT_NAMES):
        column = pl.read_csv(folder / "gold.csv", n_rows=1)["col"][0]
        cells, seconds = linked(
            arguments, folder / "table.csv", folder / "kb.csv", folder / "gold.csv", "--column", column
        )
        yield {"set": folder.name, **figures(cells), **tfidf(folder, cells), "seconds": seconds}


def columns(arguments):
    folder = arguments.data / "columns"
    cells, seconds = linked(arguments, folder / "tables", folder / "kb.parquet", folder / "gold.csv")
    yield {"set": "columns, with no column named", **figures(cells), "seconds": seconds}


def adapted(arguments):
    """The decisions are 60 of the 180 most doubtful texts that occur once. The other cells are scored."""
    decisions, model = arguments.work / "decisions.csv", arguments.work / "adapted"
    for folder in (arguments.data / name for name in ADAPTED):
        column = pl.read_csv(folder / "gold.csv", n_rows=1)["col"][0]
        job = folder / "table.csv", folder / "kb.csv", folder / "gold.csv", "--column", column
        before, _ = linked(arguments, *job)
        once = before.drop_nulls("mention").unique("mention", keep="none", maintain_order=True)
        decided = once.sort((pl.col("score") - 0.5).abs()).head(180).sample(60, seed=0)
        decided.select("mention", entity_id=pl.col("gold").str.split(" ").list.first()).write_csv(decisions)
        data.tabel(
            "train", "builtin", "--decisions", decisions, "-o", data.fresh(model), "-w", arguments.work / "unseen"
        )
        runs = {"link_f1 before": before, "after": linked(arguments, *job, "--model", model)[0]}
        others = {name: cells.join(decided, on="row", how="anti") for name, cells in runs.items()}
        yield {"set": folder.name} | {name: figures(cells)["link_f1"] for name, cells in others.items()}


def main():
    parser = data.parser(__doc__)
    others = {"columns": columns, "adapted": adapted}
    parser.add_argument("--only", choices=[*GROUPS, *others])
    arguments = parser.parse_args()
    for group in [arguments.only] if arguments.only else [*GROUPS, *others]:
        rows = pl.DataFrame(others[group](arguments) if group in others else lists(arguments, group))
        if len(rows) > 1:
            rows = rows.vstack(rows.mean().with_columns(set=pl.lit("mean")))
        data.show(f"unseen {group}", rows.with_columns(pl.exclude("set").round(1)).to_dicts(), arguments.work)


if __name__ == "__main__":
    main()
