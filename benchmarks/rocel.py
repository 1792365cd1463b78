"""Train and score RoCEL: a `quick` run, a `long` one, or the paper's `ablations`."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import data
import numpy as np
import polars as pl

BASE, BUILTIN = "R-C", "builtin"
ABLATIONS = {
    BASE: "",
    "no warm-up": "--variant none",
    "R-S": "--variant R-S",
    "R-SC": "--variant R-SC",
    "no metadata": "--without metadata",
    "no headers": "--without headers",
    "no row": "--without row",
    "no column": "--without column",
    "column read as text": "--column-encoder attention",
    "row as a set": "--row-encoder set",
    **{
        f"text only, {layout}": f"--without column --layout {layout}" for layout in ("one-column", "cross", "multi-row")
    },
    **{f"{tokens} tokens": f"--max-tokens {tokens}" for tokens in (16, 64)},
}
# For each plan: its models, their budget, and the sets that score them.
PLANS = {
    "quick": ({BASE: "", BUILTIN: ""}, "--max-mentions 8000 --epochs 1", ["dev"]),
    "long": (
        {BASE: "", "R-C with cell scores": "--cell-scores", BUILTIN: ""},
        "--epochs 1 --batch-size 32 --rate 1e-4 --rerank 10 --entity-tokens 32",
        data.WEB_SETS,
    ),
    "ablations": (ABLATIONS, "--max-mentions 3000 --epochs 1 --batch-size 32 --rate 1e-4", ["dev"]),
}


def run(arguments, name, options, sets):
    """Yields, for each set, its figures and its judged cells."""
    folder, model, training = arguments.work / "rocel" / arguments.plan / name.replace(" ", "-"), BUILTIN, 0
    if name != BUILTIN:
        if not (folder / "train").exists():
            shutil.copytree(arguments.work / "rocel" / "train", folder / "train")
        model = folder / "model"
        options = "--encoder", arguments.encoder, *options, "--out", model
        _, training, _ = data.tabel("train", "rocel", *options, "-w", folder / "train")
    for one in sets:
        workspace, links = data.fresh(folder / one), folder / f"{one}.parquet"
        shutil.copytree(arguments.work / "rocel" / one, workspace)
        _, seconds, _ = data.tabel("link-rows-cols", "--model", model, "-w", workspace)
        data.tabel("export", links, "-w", workspace)
        cells, metrics = data.judged(links, arguments.data / "wiki" / one / "gold.csv"), data.evaluated(workspace)
        figures = {"model": name, "set": one} | {key: metrics[key] for key in ("inkb_accuracy", "accuracy")}
        yield figures | {"training s": round(training), "mentions/s": round(len(cells) / seconds)}, cells


def interval(cells, base):
    """The gain in `inkb_accuracy` over the base model, with a 95% interval from resampling whole tables."""
    tables = (
        cells.with_columns(gain=pl.col("top").cast(int) - base["top"])
        .group_by("table_id")
        .agg(pl.col("gain", "in_kb").sum())
    )
    gains, sizes = tables.sort("table_id").drop("table_id").to_numpy().T
    drawn = np.random.default_rng(0).integers(len(sizes), size=(2000, len(sizes)))
    low, high = np.percentile(100 * gains[drawn].sum(1) / sizes[drawn].sum(1), [2.5, 97.5])
    return f"{100 * gains.sum() / sizes.sum():+.1f} [{low:+.1f}, {high:+.1f}]"


def main():
    parser = data.parser(__doc__)
    parser.add_argument("plan", choices=PLANS)
    parser.add_argument("--encoder", default=data.MINILM)
    parser.add_argument("--budget", help="options of `tabel train`, in place of the plan's")
    parser.add_argument("--jobs", type=int, default=1, help="models trained at once; run `tabel encode` first")
    arguments = parser.parse_args()
    models, budget, sets = PLANS[arguments.plan]
    index = data.wiki_index(arguments).folder.parent
    for name in ("train", *sets):
        workspace = arguments.work / "rocel" / name
        data.tabel("ingest", data.tables_of(arguments, name), "--kb", index, "-w", workspace)
        data.tabel("disambiguate", "-w", workspace)
    budget = arguments.budget or budget
    with ThreadPoolExecutor(arguments.jobs) as pool:
        found = pool.map(lambda name: list(run(arguments, name, f"{budget} {models[name]}".split(), sets)), models)
        results = [result for own in found for result in own]
    bases = {figures["set"]: cells for figures, cells in results if figures["model"] == BASE}
    rows = [figures | {f"against {BASE}": interval(cells, bases[figures["set"]])} for figures, cells in results]
    data.show(f"RoCEL {arguments.plan}", rows, arguments.work)


if __name__ == "__main__":
    main()
