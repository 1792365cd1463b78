"""Accuracy, calibration and robustness of the default on web tables."""

from random import Random

import data
import polars as pl
from matplotlib.figure import Figure

from tabel_cli.evaluation.links import link_metrics
from tabel_cli.evaluation.scoring import count
from tabel_cli.linker import Linker
from tabel_cli.training.recipe.examples import documents_in, labelled_of
from tabel_cli.training.recipe.web import with_typos, without_context


def accuracy(arguments, axes):
    for name in ("dev", *data.WEB_SETS):
        workspace, links = data.fresh(arguments.work / name), arguments.work / f"{name}.parquet"
        data.tabel(
            "link",
            data.tables_of(arguments, name),
            "--kb",
            arguments.work / "wiki-index",
            "--out",
            links,
            "-w",
            workspace,
        )
        final, alone = data.evaluated(workspace), data.evaluated(workspace, "--stage", "disambiguate")
        cells = data.judged(links, arguments.data / "wiki" / name / "gold.csv")
        bins = (
            cells.group_by(bin=(pl.col("score") * 10).floor().clip(0, 9)).agg(pl.col("score", "top").mean()).sort("bin")
        )
        axes.plot(bins["score"], bins["top"], marker="o", label=name)
        yield {
            "set": name,
            "recall@50": final["recall_at"]["50"],
            **{key: final[key] for key in ("inkb_accuracy", "accuracy", "link_f1", "nil_f1")},
            "disambiguate alone": f"{alone['inkb_accuracy']} / {alone['accuracy']}",
            "right at 0.9 or more": round(100 * cells.filter(pl.col("score") >= 0.9)["top"].mean(), 1),
        }


def robustness(arguments, index):
    tables, random, linker = documents_in(data.tables_of(arguments, "dev")), Random(1), Linker(index)
    harms = {
        "as it is": lambda table: table,
        "a typo in every mention of four characters or more": lambda table: with_typos(table, random),
        "no headers or titles": without_context,
    }
    for name, harm in harms.items():
        metrics = link_metrics(count(labelled_of(list(map(harm, tables)), index), linker, "link-rows-cols"))
        yield {"dev": name, "inkb_accuracy": metrics["inkb_accuracy"], "accuracy": metrics["accuracy"]}


def main():
    arguments = data.parser(__doc__).parse_args()
    index, figure = data.wiki_index(arguments), Figure(figsize=(4.6, 4), dpi=110, layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color="0.7", linestyle="--")
    data.show("web tables", list(accuracy(arguments, axes)), arguments.work)
    axes.set(xlabel="score, in ten bins", ylabel="share whose best candidate is right")
    axes.legend()
    figure.savefig(arguments.work / "results" / "reliability.png")
    data.show("robustness", list(robustness(arguments, index)), arguments.work)


if __name__ == "__main__":
    main()
