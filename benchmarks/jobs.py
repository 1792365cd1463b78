"""Names in two columns, duplicates, and column types and relations, each beside its peer."""

import data
import lists
import numpy as np
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from tabel_cli.evaluation.links import precision_recall_f1

FEBRL = "lists/report/febrl-split"


def read(path):
    return pl.read_csv(path, infer_schema=False)


def pair_metrics(clusters, entities):
    """Of all the pairs of rows whose entity is known."""
    rows = pl.DataFrame({"cluster": clusters, "entity": entities}).drop_nulls("entity")
    sizes = (rows.group_by(key).len()["len"].cast(int) for key in (["cluster", "entity"], "cluster", "entity"))
    return precision_recall_f1(*((size * (size - 1) // 2).sum() for size in sizes))


def entities_of(folder, rows):
    gold = read(folder / "gold.csv").cast({"row": int})
    return pl.DataFrame({"row": range(rows)}).join(gold, on="row", how="left", maintain_order="left")["entity_id"]


def deduped(arguments, table, column):
    table.write_csv(arguments.work / "rows.csv")
    data.tabel("dedupe", arguments.work / "rows.csv", "--column", column, "--out", arguments.work / "clusters.parquet")
    return pl.read_parquet(arguments.work / "clusters.parquet")["cluster"]


def splink_clusters(people):
    """With comparisons and blocking chosen by hand, and weights learnt without labels, at 0.5 and at 0.95."""
    import splink.comparison_library as compare
    from splink import DuckDBAPI, Linker, SettingsCreator, block_on

    settings = SettingsCreator(
        link_type="dedupe_only",
        comparisons=[
            *map(compare.NameComparison, ("given_name", "surname")),
            *map(compare.JaroWinklerAtThresholds, ("address_1", "address_2", "suburb")),
            *map(compare.DamerauLevenshteinAtThresholds, ("date_of_birth", "postcode")),
            *map(compare.ExactMatch, ("street_number", "state")),
        ],
        blocking_rules_to_generate_predictions=[
            *map(block_on, ("given_name", "surname", "date_of_birth", "postcode", "address_1"))
        ],
    )
    linker = Linker(DuckDBAPI().register(people.with_row_index("unique_id").to_arrow()), settings, log_level="ERROR")
    linker.training.estimate_probability_two_random_records_match([block_on("surname", "date_of_birth")], recall=0.6)
    linker.training.estimate_u_using_random_sampling(max_pairs=1e6, seed=0)
    for column in ("date_of_birth", "postcode"):
        linker.training.estimate_parameters_using_expectation_maximisation(block_on(column))
    pairs = linker.inference.predict(threshold_match_probability=0.1)
    for threshold in (0.5, 0.95):
        found = linker.clustering.cluster_pairwise_predictions_at_threshold(pairs, threshold).as_duckdbpyrelation()
        yield threshold, [cluster for (cluster,) in found.order("unique_id").select("cluster_id").fetchall()]


def tfidf_clusters(texts):
    """Letter 2- and 3-grams, and connected components at each threshold."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectors = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 3)).fit_transform(texts.fill_null(""))
    cosines = (vectors @ vectors.T).toarray()
    return (connected_components(coo_array(cosines >= threshold))[1] for threshold in np.arange(0.3, 1, 0.01))


def split_names(arguments):
    folder, links = arguments.data / FEBRL, arguments.work / "links.parquet"
    names = "--column", "given_name+surname", "--name-column", "given_name", "--name-column", "surname"
    workspace = data.fresh(arguments.work / "jobs")
    options = "--gold", folder / "gold.csv", "--out", links, "-w", workspace
    data.tabel("link", folder / "table.csv", "--kb", folder / "kb.csv", *names, *options)
    metrics = data.evaluated(workspace)
    yield "link febrl-split", "tabel", {name: metrics[f"link_{name}"] for name in ("precision", "recall", "f1")}


def people(arguments):
    kb, table = (read(arguments.data / FEBRL / name) for name in ("kb.csv", "table.csv"))
    alone = pl.Series([f"none {row}" for row in range(len(table))])
    entities = kb["id"].append(entities_of(arguments.data / FEBRL, len(table)).fill_null(alone))
    rows = pl.concat([kb.drop("id"), table])
    yield "dedupe febrl-split", "tabel", pair_metrics(deduped(arguments, rows, "given_name+surname"), entities)
    for threshold, clusters in splink_clusters(rows) if arguments.peers else ():
        yield "dedupe febrl-split", f"Splink at {threshold}", pair_metrics(clusters, entities)


def tables(arguments):
    """All rows are clustered. Those that are NIL do not count, as their labels do not say which are the same."""
    for name in ("settlements", "wdc-products"):
        folder = arguments.data / "lists" / "fit" / name
        table = read(folder / "table.csv")
        entities = entities_of(folder, len(table))
        yield f"dedupe {name}", "tabel", pair_metrics(deduped(arguments, table, "name"), entities)
        whole = table.select(pl.concat_str(pl.all(), separator=" ", ignore_nulls=True)).to_series()
        for what, texts in {"name": table["name"], "row": whole}.items() if arguments.peers else ():
            found = (pair_metrics(clusters, entities) for clusters in tfidf_clusters(texts))
            yield f"dedupe {name}", f"TF-IDF of the {what}, best threshold", max(found, key=lambda one: one["f1"])


def columns(arguments):
    folder, workspace = arguments.data / "columns", data.fresh(arguments.work / "jobs")
    data.tabel(
        "index",
        folder / "kb.parquet",
        folder / "subclass.csv",
        "--out",
        arguments.work / "columns-index",
        "-w",
        workspace,
    )
    data.tabel("ingest", folder / "tables", "-w", workspace)
    metrics = data.evaluated(workspace, "--cta", folder / "cta.csv", "--cpa", folder / "cpa.csv")
    for task, own in metrics.items():
        yield task.upper(), "tabel", {name: own[name] for name in ("precision", "recall", "f1")}


def times(arguments, rows=200_000):
    """The file is a list and a table of its names, half of them changed. `link` gets as many rows and names."""
    work = arguments.work
    kb, table, _ = lists.job(arguments, rows, rows)
    kb.write_csv(work / "list.csv")
    table.write_csv(work / "orders.csv")
    kb, table, right = lists.job(arguments, rows // 2, rows // 2)
    pl.concat([kb.select(customer="name", zip="zip"), table]).write_csv(work / "rows.csv")
    jobs = {
        "link": (work / "orders.csv", "--kb", work / "list.csv", "-w", data.fresh(work / "jobs")),
        "dedupe": (work / "rows.csv",),
    }
    for command, files in jobs.items():
        _, seconds, peak = data.tabel(command, *files, "--column", "customer", "--out", work / "out.parquet")
        found = {"job": f"{command} {rows:,} rows", "seconds": round(seconds, 1), "peak GB": round(peak, 2)}
        if command == "dedupe":
            found["pair F1"] = pair_metrics(pl.read_parquet(work / "out.parquet")["cluster"], kb["id"].append(right))[
                "f1"
            ]
        yield found


if __name__ == "__main__":
    parts = {part.__name__: part for part in (split_names, people, tables, columns)}
    parser = data.parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts), help="some of the accuracy figures")
    parser.add_argument("--no-peers", dest="peers", action="store_false")
    parser.add_argument("--time", nargs="?", type=int, const=200_000, metavar="ROWS", help="only time dedupe and link")
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    if given.time:
        data.show("dedupe time", list(times(given, given.time)), given.work)
    else:
        found = [{"job": job, "by": by} | metrics for name in given.only for job, by, metrics in parts[name](given)]
        data.show("jobs", found, given.work)
