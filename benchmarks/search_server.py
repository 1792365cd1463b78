"""In-process BM25F against the server at TABEL_ES_URL, on the same plain queries."""

import data
import numpy as np

from tabel_cli.retrieval import bm25f, elasticsearch
from tabel_cli.training.recipe.examples import documents_in, labelled_of


def main():
    arguments = data.parser(__doc__).parse_args()
    index, workspace = data.wiki_index(arguments), data.fresh(arguments.work / "server")
    _, indexing = data.timed(lambda: elasticsearch.ensure_indexed(index))
    tables = data.tables_of(arguments, "dev")
    queries = labelled_of(documents_in(tables), index).shard.mentions["mention"].unique().sort()
    searches = {
        "bm25f": lambda: bm25f.search(index, queries, 10)[0],
        "elasticsearch": lambda: elasticsearch.search(index, queries, 10),
    }
    found, rows = {}, []
    for name, search in searches.items():
        search()
        found[name], seconds = data.timed(search)
        data.tabel(
            "link",
            tables,
            "--kb",
            index.folder.parent,
            "--backend",
            name,
            "--out",
            workspace / "links.csv",
            "-w",
            workspace,
        )
        metrics, overlap = data.evaluated(workspace), np.mean(found["bm25f"].among(found[name]))
        rows.append(
            {
                "back end": name,
                "plain queries/s": round(len(queries) / seconds),
                "top 10 shared, %": round(100 * overlap, 1),
            }
            | {"recall@50": metrics["recall_at"]["50"], "inkb_accuracy": metrics["inkb_accuracy"]}
        )
    rows[-1]["seconds to fill the server"] = round(indexing)
    data.show("search server", rows, arguments.work)


if __name__ == "__main__":
    main()
