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
# For each plan: its models, with the base first, their budget, and the sets that score them.
PLANS = {
    "quick": ({BASE: "", BUILTIN: ""}, "--max-mentions 8000 --epochs 1", ["dev"]),
    "long": (
        {BASE: "", "R-C with cell scores": "--cell-scores", BUILTIN: ""},
        "--epochs 2 --batch-size 32 --rate 1.5e-4 --rerank 10 --entity-tokens 32",
        data.WEB_SETS,
    ),
    "ablations": (ABLATIONS, "--max-mentions 3000 --epochs 1 --batch-size 32 --rate 1e-4", ["dev"]),
}


def trained(arguments, name, options):
    """The model, and the seconds that its training took."""
    if name == BUILTIN:
        return BUILTIN, 0
    folder = arguments.work / "rocel" / arguments.plan / name.replace(" ", "-")
    if not (folder / "train").exists():
        shutil.copytree(arguments.work / "rocel" / "train", folder / "train")
    options = "--encoder", arguments.encoder, *options, "--out", folder / "model"
    return folder / "model", data.tabel("train", "rocel", *options, "-w", folder / "train")[1]


def scored(arguments, model, name):
    """A set's figures and its judged cells. The first run also encodes the entities that are not yet cached."""
    workspace, links = arguments.work / "rocel" / "scored", arguments.work / "rocel" / "links.parquet"
    seconds = []
    for _ in range(2):
        shutil.copytree(arguments.work / "rocel" / name, data.fresh(workspace))
        seconds.append(data.tabel("link-rows-cols", "--model", model, "-w", workspace)[1])
    data.tabel("export", links, "-w", workspace)
    cells, metrics = data.judged(links, arguments.data / "wiki" / name / "gold.csv"), data.evaluated(workspace)
    figures = {key: metrics[key] for key in ("inkb_accuracy", "accuracy")}
    return figures | {"first run s": round(seconds[0]), "mentions/s": round(len(cells) / seconds[1])}, cells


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
        found = list(pool.map(lambda name: trained(arguments, name, f"{budget} {models[name]}".split()), models))
    rows, bases = [], {}
    for name, (model, seconds) in zip(models, found, strict=True):
        for one in sets:
            figures, cells = scored(arguments, model, one)
            gain = interval(cells, bases.setdefault(one, cells))
            rows.append({"model": name, "set": one, "training s": round(seconds), **figures, f"against {BASE}": gain})
    data.show(f"RoCEL {arguments.plan}", rows, arguments.work)


if __name__ == "__main__":
    main()
