"""Each reader, writer and command on a tiny and a large job, from the command line and from Python."""

import data
import lists
import polars as pl

import tabel_cli
from tabel_cli.output.workbook import NewSheet, write_workbook

SIZES = {"10 rows": 10, "30,000 rows": 30_000}


def write(frame, path):
    plain = frame.select(pl.all().str.replace_all(r"[<&|\\]", " ")).iter_rows()
    match path.suffix:
        case ".xlsx":
            write_workbook(path, [NewSheet("one", [frame.columns, *frame.iter_rows()])])
        case ".html":
            path.write_text("<table>" + "".join("<tr><td>" + "<td>".join(row) for row in [frame.columns, *plain]))
        case ".md":
            path.write_text("".join(f"|{'|'.join(row)}|\n" for row in [frame.columns, "-" * frame.width, *plain]))
        case ending:
            {".csv": frame.write_csv, ".parquet": frame.write_parquet, ".jsonl": frame.write_ndjson}[ending](path)
    return path


def times(arguments, rows):
    kb, table, _ = lists.job(arguments, rows, rows)
    folder = data.fresh(arguments.work / "interfaces")
    folder.mkdir()

    def command(*words):
        return data.tabel(*words, "-w", folder / "work")[1]

    for ending in ("csv", "xlsx", "parquet", "jsonl"):
        yield f"index .{ending}", command("index", write(kb, folder / f"kb.{ending}"))
    for ending in ("csv", "parquet", "html", "md", "xlsx"):
        data.fresh(folder / "work" / "ingest")
        yield f"ingest .{ending}", command("ingest", write(table, folder / f"table.{ending}"))
    for stage in ("classify-cells", "match-sources", "retrieve", "disambiguate", "link-rows-cols"):
        yield stage, command(stage)
    for layout, ending in (
        ("links", "csv"),
        ("links", "parquet"),
        ("links", "xlsx"),
        ("table", "csv"),
        ("table", "xlsx"),
        ("candidates", "csv"),
    ):
        yield f"export {layout} .{ending}", command("export", folder / f"out.{ending}", "--layout", layout)
    yield from (
        ("explain", command("explain", "table", 3, 0)),
        ("report", command("report", folder / "review.html")),
        ("status", command("status")),
    )
    yield (
        "link",
        data.tabel(
            "link", folder / "table.csv", "--kb", folder / "kb.csv", "--out", folder / "out.csv", "-w", folder / "new"
        )[1],
    )
    tabel_cli.link(table.head(5), kb.head(5))
    yield "Python: link, second call", data.timed(lambda: tabel_cli.link(table, kb))[1]
    yield "Python: index", data.timed(lambda: tabel_cli.index(kb, folder / "index"))[1]


if __name__ == "__main__":
    given = data.parser(__doc__).parse_args()
    columns = {size: dict(times(given, rows)) for size, rows in SIZES.items()}
    table = [
        {"seconds": job} | {size: round(column[job], 2) for size, column in columns.items()}
        for job in columns["10 rows"]
    ]
    data.show("interfaces", table, given.work)
