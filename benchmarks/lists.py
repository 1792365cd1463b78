"""A table against the user's own list: the time of a small and a large job."""

from random import Random

import data
import polars as pl

from tabel_cli.training.recipe.variants import CHANGES


def job(arguments, rows, names):
    """A list of real names with a zip code each, and a table that has half of its names changed in some way."""
    random, kb = Random(rows), pl.read_parquet(arguments.data / "wiki" / "kb" / "*.parquet", columns=["id", "name"])
    kb = kb.sample(names, seed=rows).with_columns(
        zip=pl.Series([f"{random.randrange(10**5):05}" for _ in range(names)])
    )
    table = kb.sample(rows, with_replacement=rows > names, shuffle=True, seed=1)
    written = [random.choice(CHANGES)(name, random) if random.random() < 0.5 else name for name in table["name"]]
    return kb, table.select(customer=pl.Series(written), zip="zip"), table["id"]


def times(arguments):
    work = arguments.work
    for rows, names in ((100, 1000), (180_000, 220_000)):
        kb, table, right = job(arguments, rows, names)
        kb.write_csv(work / "list.csv")
        table.write_csv(work / "orders.csv")
        files = work / "orders.csv", "--kb", work / "list.csv", "--out", work / "links.parquet"
        _, seconds, peak = data.tabel("link", *files, "-w", data.fresh(work / "orders"))
        links = pl.read_parquet(work / "links.parquet")
        share = (links["entity_id"] == right[links["row"]]).sum() / rows
        yield {
            "rows": rows,
            "names": names,
            "seconds": round(seconds, 1),
            "peak GB": round(peak, 2),
            "right, %": round(100 * share, 1),
        }


if __name__ == "__main__":
    given = data.parser(__doc__).parse_args()
    data.show("list jobs", list(times(given)), given.work)
