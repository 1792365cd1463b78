"""Time and memory at ten times the usual size: of the tables, of one table, and of the KB."""

import gzip
import json
from itertools import cycle

import data
import lists
import polars as pl


def write_tables(arguments, mentions, out):
    """`wiki/train` over and over, under new ids."""
    lines = gzip.decompress(data.tables_of(arguments, "train").read_bytes()).splitlines()
    with out.open("w") as stream:
        for number, line in enumerate(cycle(lines)):
            table = json.loads(line) | {"_id": f"t{number}"}
            stream.write(json.dumps(table) + "\n")
            mentions -= sum(bool(cell.get("surfaceLinks")) for row in table["tableData"] for cell in row)
            if mentions <= 0:
                break
    return out


def write_kb(arguments, count, out):
    """The real KB, and copies whose names have a made-up word added."""
    kb = pl.read_parquet(arguments.data / "wiki" / "kb" / "*.parquet")
    out.mkdir(exist_ok=True)
    for copy, first in enumerate(range(0, count, len(kb))):
        word = pl.col("name").str.extract(r"(\w+)").fill_null("").str.reverse().shuffle(copy)
        changed = kb.with_columns(
            id=pl.col("id") + f"#{copy}", name=pl.col("name") + " " + word, popularity=0 * pl.col("popularity")
        )
        (changed if copy else kb).head(count - first).write_parquet(out / f"{copy}.parquet")
    return out


def runs(arguments):
    work, index = arguments.work, data.wiki_index(arguments).folder.parent

    def link(tables, kb):
        return data.tabel("link", tables, "--kb", kb, "--out", work / "links.parquet", "-w", data.fresh(work / "scale"))

    for mentions in (100_000, 1_000_000):
        yield f"link {mentions:,} mentions", link(write_tables(arguments, mentions, work / "many.jsonl"), index)
        if mentions == 100_000:
            yield "report of those", data.tabel("report", work / "review.html", "-w", work / "scale")
    for rows in (20_000, 200_000):
        lists.job(arguments, rows, rows)[1].write_csv(work / "long.csv")
        yield f"link one table of {rows:,} rows", link(work / "long.csv", index)
    large = data.fresh(work / "large-index")
    yield (
        "index 6,000,000 entities",
        data.tabel("index", write_kb(arguments, 6_000_000, work / "large"), "--out", large, "-w", work / "scale"),
    )
    yield "link wikilinks-r to them", link(data.tables_of(arguments, "wikilinks-r"), large)
    data.fresh(large)


if __name__ == "__main__":
    given = data.parser(__doc__).parse_args()
    rows = [
        {"job": job, "seconds": round(seconds, 1), "peak GB": round(peak, 2)} for job, (_, seconds, peak) in runs(given)
    ]
    data.show("scale", rows, given.work)
